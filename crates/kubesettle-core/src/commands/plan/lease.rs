//! Keeps two runners of a plan apart.
//!
//! The holder stops writing well before anyone else may take the Lease, so the two need not share a clock.

use std::time::Duration;

use crate::commands::Output;
use crate::json::{Json, json, text, timestamp};
use crate::model::time::{Moment, Now};
use crate::session::child::Numbers;
use crate::session::request::{Reply, RequestId, Verb};
use crate::spec::target::TargetSpec;

/// For how long after a renewal nobody else takes it.
const DURATION: Duration = Duration::from_secs(15);
/// For how long after sending a renewal that was accepted we write.
const GOOD_FOR: Duration = Duration::from_secs(10);
const RENEW_EVERY: Duration = Duration::from_secs(3);
const LOOK_EVERY: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Read,
    Create,
    Claim,
    Release,
}

enum Knowledge {
    Unread,
    Absent,
    /// As it was last read or written, when it was ours or free to take.
    Takeable(Json),
}

pub struct Lease {
    target: TargetSpec,
    runner: String,
    knowledge: Knowledge,
    /// With the time at which it was first sent.
    request: Option<(RequestId, Purpose, Moment)>,
    due: Moment,
    /// `Some` once it has been ours.
    good_until: Option<Moment>,
    permitted_until: Option<Moment>,
    /// The version of another runner's Lease, and since when we have seen that.
    unchanged: Option<(Json, Moment)>,
    is_released: bool,
    /// What keeps us from having it, and whether the user has been told.
    obstacle: Option<(String, bool)>,
    /// Why it never will be ours, or no longer is.
    pub failure: Option<String>,
}

impl Lease {
    pub fn new(target: TargetSpec, runner: String) -> Self {
        let (request, due, good_until, permitted_until, unchanged, is_released, obstacle, failure) = Default::default();
        let knowledge = Knowledge::Unread;
        Self {
            target,
            runner,
            knowledge,
            request,
            due,
            good_until,
            permitted_until,
            unchanged,
            is_released,
            obstacle,
            failure,
        }
    }

    pub fn is_held(&self, now: Moment) -> bool {
        self.failure.is_none() && self.good_until.is_some_and(|until| now < until)
    }

    pub fn obstacle(&self) -> String {
        let unanswered = || format!("the server has not answered about {}", self.target.reference());
        self.obstacle.as_ref().map_or_else(unanswered, |(obstacle, _)| obstacle.clone())
    }

    /// Takes it, and keeps it.
    pub fn hold(&mut self, numbers: &mut Numbers, outputs: &mut Vec<Output>, now: Now) {
        if let Some((obstacle, is_told @ false)) = &mut self.obstacle {
            outputs.push(Output::notice(format!("{obstacle}; waiting")));
            *is_told = true;
        }
        if let Some(until) = self.good_until.filter(|until| Some(*until) != self.permitted_until) {
            outputs.push(Output::Permit(*self.permitted_until.insert(until)));
        }
        // Its answer would be of no use by now.
        if let Some((id, ..)) = self.request.take_if(|(.., sent)| *sent + GOOD_FOR <= now.moment) {
            outputs.push(Output::Cancel(id));
            self.knowledge = Knowledge::Unread;
        }
        if self.request.is_some() || self.failure.is_some() || now.moment < self.due {
            return;
        }
        let renewed = now.server.map(|time| format!("{time:.6}"));
        let spec =
            json!({"holderIdentity": self.runner, "leaseDurationSeconds": DURATION.as_secs(), "renewTime": renewed});
        let (purpose, verb) = match &self.knowledge {
            Knowledge::Unread => (Purpose::Read, Verb::Get),
            Knowledge::Absent => {
                (Purpose::Create, Verb::Create(self.content(&json!({"name": self.target.name}), spec)))
            }
            Knowledge::Takeable(lease) => (Purpose::Claim, Verb::Replace(self.content(&lease["metadata"], spec))),
        };
        self.send(purpose, verb, numbers, outputs, now);
    }

    /// Gives it up, so that the next runner need not wait. Returns whether that is done.
    pub fn release(&mut self, numbers: &mut Numbers, outputs: &mut Vec<Output>, now: Now) -> bool {
        if self.is_released || self.failure.is_some() || self.good_until.is_none() {
            return true;
        }
        match &self.knowledge {
            _ if self.request.is_some() => {}
            Knowledge::Takeable(lease) => {
                let verb = Verb::Replace(self.content(&lease["metadata"], json!({})));
                self.send(Purpose::Release, verb, numbers, outputs, now);
            }
            _ => self.send(Purpose::Read, Verb::Get, numbers, outputs, now),
        }
        false
    }

    fn content(&self, metadata: &Json, spec: Json) -> Json {
        json!({"apiVersion": self.target.resource.api_version(), "kind": "Lease", "metadata": metadata, "spec": spec})
    }

    fn send(&mut self, purpose: Purpose, verb: Verb, numbers: &mut Numbers, outputs: &mut Vec<Output>, now: Now) {
        let id = numbers.request();
        outputs.push(verb.on(&self.target, id));
        self.request = Some((id, purpose, now.moment));
    }

    pub fn awaits(&self, id: RequestId) -> bool {
        self.request.is_some_and(|(ours, ..)| ours == id)
    }

    pub fn on_reply(&mut self, reply: Reply, now: Now) {
        let name = self.target.reference();
        if let Reply::Retrying(error) = &reply {
            self.note_obstacle(format!("cannot take {name}: {error}"));
        }
        let Some((_, purpose, sent)) = self.request.take_if(|_| reply.is_final()) else { return };
        self.knowledge = Knowledge::Unread;
        match (purpose, reply) {
            (Purpose::Release, reply) => self.is_released = !matches!(reply, Reply::Conflict),
            (Purpose::Read, Reply::Answered(lease)) => self.read(lease, now),
            (_, Reply::Answered(lease)) => {
                (self.good_until, self.due, self.obstacle) = (Some(sent + GOOD_FOR), sent + RENEW_EVERY, None);
                self.knowledge = Knowledge::Takeable(lease);
            }
            (Purpose::Read, Reply::Missing(_)) if self.good_until.is_none() => self.knowledge = Knowledge::Absent,
            (Purpose::Read, Reply::Missing(_)) => {
                self.failure = Some(format!("{name} was deleted, so this runner has stopped"))
            }
            (_, Reply::Conflict) | (Purpose::Claim, Reply::Missing(_)) => {}
            (_, Reply::Missing(reason)) => {
                self.failure =
                    Some(format!("cannot keep the plan's state: {reason}; create it, or give --state-namespace"));
            }
            (_, other) => self.failure = Some(format!("cannot take {name}: {}", other.into_refusal())),
        }
    }

    fn read(&mut self, lease: Json, now: Now) {
        let (name, spec, version) = (self.target.reference(), &lease["spec"], &lease["metadata"]["resourceVersion"]);
        let holder = text(&spec["holderIdentity"]);
        if holder != self.runner && self.good_until.is_some() {
            let taker = if holder.is_empty() { "another runner" } else { holder };
            return self.failure = Some(format!("{name} was lost to {taker}, so this runner has stopped"));
        }
        let since = self.unchanged.take().filter(|(seen, _)| seen == version).map_or(now.moment, |(_, since)| since);
        self.unchanged = Some((version.clone(), since));
        let duration = spec["leaseDurationSeconds"].as_u64().map_or(DURATION, Duration::from_secs);
        let by_server = timestamp(&spec["renewTime"]).and_then(|renewed| now.when_server_passes(renewed, duration));
        let has_expired = by_server.into_iter().chain([since + duration]).any(|expiry| expiry <= now.moment);
        if holder.is_empty() || holder == self.runner || has_expired {
            self.knowledge = Knowledge::Takeable(lease);
        } else {
            self.note_obstacle(format!("another runner, {holder}, holds {name}"));
            self.due = now.moment + LOOK_EVERY;
        }
    }

    fn note_obstacle(&mut self, obstacle: String) {
        if self.obstacle.as_ref().is_none_or(|(known, _)| *known != obstacle) {
            self.obstacle = Some((obstacle, false));
        }
    }

    pub fn next_wake(&self, now: Moment) -> Option<Moment> {
        let own = self.request.map_or(self.due, |(.., sent)| sent + GOOD_FOR);
        self.good_until.into_iter().chain([own]).filter(|wake| *wake > now).min()
    }
}
