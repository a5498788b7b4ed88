//! A wait for a TCP port or a URL, as a Zarf package has them. The driver makes the attempts.

use crate::session::request::{Reply, Request};
use crate::session::{Either, Ending, Session, first};
use crate::task::network::Endpoint;
use crate::{Outcome, Report, Update};

pub async fn wait(session: &Session, endpoint: Endpoint) -> Report {
    let name = endpoint.name.clone();
    let mut last_error = None;
    let reach = session.send(Request::Reach(endpoint), |reply| {
        if let Reply::Retrying(error) = reply
            && last_error.as_ref() != Some(&error)
        {
            session.notify(Update::notice(format!("waiting for {name}: {error}")));
            last_error = Some(error);
        }
    });
    let stopped = session.until_true(|| session.is_halted() || session.has_reached(session.settings().deadline));
    let result = first(reach, stopped).await;
    let ending = match result {
        Either::Left(Reply::Reached) => {
            session.notify(Update::notice(format!("{name} answers")));
            Ending::without_cause(Outcome::Settled)
        }
        Either::Left(other) => {
            Ending::new(Outcome::Failed, format!("cannot wait for {name}: {}", other.into_refusal()))
        }
        Either::Right(()) => session.halt().unwrap_or_else(|| {
            let error = last_error.as_deref().unwrap_or("no answer came in time");
            Ending::new(Outcome::TimedOut, format!("{name} is not ready: {error}"))
        }),
    };
    ending.into_report(Vec::new(), None)
}
