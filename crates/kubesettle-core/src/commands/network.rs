//! A wait for a TCP port or a URL, as a Zarf package has them. The driver makes the attempts.

use crate::session::request::{Reply, Request};
use crate::session::{Ending, Session};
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
    let ending = match session.within_limits(reach).await {
        Ok(Reply::Reached) => {
            session.notify(Update::notice(format!("{name} answers")));
            Ending::without_cause(Outcome::Settled)
        }
        Ok(other) => Ending::new(Outcome::Failed, format!("cannot wait for {name}: {}", other.into_refusal())),
        Err(ending) if ending.outcome == Outcome::TimedOut => {
            let error = last_error.as_deref().unwrap_or("there was no answer in time");
            Ending::new(Outcome::TimedOut, format!("{name} is not ready: {error}"))
        }
        Err(halt) => halt,
    };
    ending.into_report(Vec::new(), None)
}
