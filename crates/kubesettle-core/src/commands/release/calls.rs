//! Asks the driver for a release's record and manifests.

use std::time::Duration;

use crate::model::time::Moment;
use crate::session::release::{Inspected, ReleaseCall, ReleaseRequest, Writes, WritesRequest};
use crate::session::request::{Reply, Request};
use crate::session::{Either, Ending, Session, Shared, first};
use crate::task::release::ReleaseSpec;
use crate::task::release::record::{Member, Record};
use crate::{Outcome, Update};

/// After an interrupt or the deadline, the last requests get this long. If they are not answered, the next run goes on
/// from an earlier record, once the Lease has expired.
const GRACE_PERIOD: Duration = Duration::from_secs(3);
/// What is not cleaned in this time is left to the next run.
const CLEANING_LIMIT: Duration = Duration::from_secs(10);

pub struct Calls<'a> {
    session: Session,
    spec: &'a ReleaseSpec,
    last_retry: Shared<Option<String>>,
}

/// Ends shortly after `deadline` or an interrupt, and at once if the cluster cannot be reached.
pub async fn out_of_time(session: &Session, deadline: Moment) {
    session.until_true(|| session.is_halted() || session.has_reached(deadline)).await;
    if session.halt().is_none_or(|halt| halt.outcome != Outcome::Unreachable) {
        session.sleep_until(session.now().moment + GRACE_PERIOD).await;
    }
}

impl<'a> Calls<'a> {
    pub fn new(session: &Session, spec: &'a ReleaseSpec) -> Self {
        Self { session: session.clone(), spec, last_retry: Shared::default() }
    }

    pub async fn load(&self) -> Result<Record, Ending> {
        into_record(self.call(ReleaseCall::Load, "read the record").await?)
    }

    pub async fn save(&self, record: &Record) -> Result<Record, Ending> {
        into_record(self.call(ReleaseCall::Save(Box::new(record.clone())), "save the record").await?)
    }

    /// Saves how a change has ended, also after an interrupt or the deadline.
    pub async fn save_ending(&self, record: &Record) -> Result<Record, Ending> {
        let save = self.send(ReleaseCall::Save(Box::new(record.clone())));
        match first(save, out_of_time(&self.session, self.session.settings().deadline)).await {
            Either::Left(reply) => into_record(reply),
            Either::Right(()) => {
                let outcome = self.session.halt().map_or(Outcome::TimedOut, |halt| halt.outcome);
                Err(Ending::new(outcome, self.unanswered("save the record")))
            }
        }
    }

    /// Old manifests that stay do no harm, so a failure is only a notice.
    pub async fn clean(&self) {
        let limit = self.session.sleep_until(self.session.now().moment + CLEANING_LIMIT);
        let clean = self.call(ReleaseCall::Clean, "delete the old manifests");
        if let Either::Left(Ok(Reply::Refused(reason))) = first(clean, limit).await {
            self.session.notify(Update::notice(reason));
        }
    }

    pub async fn remove(&self) -> Result<(), Ending> {
        match self.call(ReleaseCall::Remove, "delete the record").await? {
            Reply::Deleted => Ok(()),
            other => Err(refused(other)),
        }
    }

    pub async fn prepare(&self, request: WritesRequest) -> Result<Writes, Ending> {
        match self.call(ReleaseCall::Prepare(request), "check the writes").await? {
            Reply::Writes(writes) => Ok(*writes),
            other => Err(refused(other)),
        }
    }

    pub async fn inspect(&self, members: &[Member]) -> Result<Vec<Inspected>, Ending> {
        match self.call(ReleaseCall::Inspect(members.to_vec()), "read the members").await? {
            Reply::Inspected(found) if found.len() == members.len() => Ok(found),
            other => Err(refused(other)),
        }
    }

    /// `purpose` completes "cannot …" if the time runs out.
    async fn call(&self, call: ReleaseCall, purpose: &str) -> Result<Reply, Ending> {
        // A request that is made after an interrupt or the deadline is cancelled before the driver gets it.
        self.session.all_inputs_handled().await;
        let reply = self.session.within_limits(self.send(call)).await;
        self.session.all_inputs_handled().await;
        reply.map_err(|ending| Ending { cause: ending.cause.or_else(|| Some(self.unanswered(purpose))), ..ending })
    }

    async fn send(&self, call: ReleaseCall) -> Reply {
        let request = Request::Release(ReleaseRequest { id: self.spec.id.clone(), call });
        let on_interim = |reply| match reply {
            Reply::Retrying(reason) if self.last_retry.get().as_ref() != Some(&reason) => {
                self.session.notify(Update::notice(&reason));
                self.last_retry.set(Some(reason));
            }
            Reply::Note(note) => self.session.notify(Update::notice(note)),
            _ => {}
        };
        self.session.send(request, on_interim).await
    }

    fn unanswered(&self, purpose: &str) -> String {
        let silence = || format!("cannot {purpose} of {}: the server has not answered", self.spec.id);
        self.last_retry.get().unwrap_or_else(silence)
    }
}

fn into_record(reply: Reply) -> Result<Record, Ending> {
    match reply {
        Reply::Record(record) => Ok(*record),
        other => Err(refused(other)),
    }
}

fn refused(reply: Reply) -> Ending {
    Ending::new(Outcome::Failed, reply.into_refusal())
}
