//! A wait for a TCP port or a URL, as a Zarf package has them. The driver makes the attempts.

use super::{Input, Machine, Output};
use crate::model::time::{Moment, Now};
use crate::session::request::{Reply, Request, RequestId};
use crate::{Outcome, Report};

/// Something on the network that must answer.
#[derive(Clone)]
pub struct Endpoint {
    /// What users and recordings are shown. It has no password or token.
    pub name: String,
    /// How to reach it.
    pub probe: Probe,
}

/// One attempt to reach an [`Endpoint`].
#[derive(Clone)]
pub enum Probe {
    /// A connection must be accepted.
    Tcp {
        /// `HOST:PORT`.
        address: String,
    },
    /// A GET must be answered with a certain status.
    Http {
        /// With any login and query.
        url: String,
        /// The status code.
        code: u16,
    },
}

pub struct NetworkWait {
    name: String,
    deadline: Moment,
    last_error: Option<String>,
    ending: Option<(Outcome, String)>,
    outputs: Vec<Output>,
}

impl NetworkWait {
    pub fn new(endpoint: Endpoint, deadline: Moment) -> Self {
        let name = endpoint.name.clone();
        let outputs = vec![Output::Send(RequestId(0), Box::new(Request::Reach(endpoint)))];
        Self { name, deadline, last_error: None, ending: None, outputs }
    }
}

impl Machine for NetworkWait {
    fn handle(&mut self, input: Input, _now: Now) {
        let name = &self.name;
        match input {
            Input::Replied(_, Reply::Reached) => {
                self.outputs.push(Output::notice(format!("{name} answers")));
                self.ending = Some((Outcome::Settled, String::new()));
            }
            Input::Replied(_, Reply::Retrying(error)) => {
                if self.last_error.as_ref() != Some(&error) {
                    self.outputs.push(Output::notice(format!("waiting for {name}: {error}")));
                }
                self.last_error = Some(error);
            }
            Input::Replied(_, other) => {
                self.ending = Some((Outcome::Failed, format!("cannot wait for {name}: {}", other.into_refusal())));
            }
            Input::Halted(outcome, reason) => {
                self.ending.get_or_insert((outcome, reason));
            }
            Input::Observed(..) | Input::Logged(..) => {}
        }
    }

    fn advance(&mut self, now: Now) -> (Vec<Output>, Option<Report>) {
        if self.ending.is_none() && self.deadline <= now.moment {
            let error = self.last_error.as_deref().unwrap_or("no answer came in time");
            self.ending = Some((Outcome::TimedOut, format!("{} is not ready: {error}", self.name)));
        }
        let report = |(outcome, cause)| Report { elapsed: now.moment.0, ..Report::without_objects(outcome, cause) };
        (std::mem::take(&mut self.outputs), self.ending.take().map(report))
    }

    fn next_wake(&self) -> Moment {
        self.deadline
    }
}
