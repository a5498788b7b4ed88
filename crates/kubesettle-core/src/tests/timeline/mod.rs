//! Drives one command against a [`Cluster`], on a clock that the test owns.
//!
//! A test begins with a method of [`Start`]. It then changes the cluster, answers requests and moves the clock, and
//! checks what the command has said in between. A [`simulation`] takes those steps by itself, in a random order.

mod assertions;
mod recorded;
mod setup;
pub mod simulation;

use std::collections::BTreeMap;
use std::time::Duration;

use self::recorded::RecordedRun;
pub use self::recorded::Recordings;
pub use self::setup::{DEADLINE, Delivery, Setup, Start, rolling_out};
use super::cluster::{Cluster, Watch};
use super::fixtures::{START, applied_by_us, describe};
use crate::diagnoser::logs::LogEvent;
use crate::json::Json;
use crate::model::interest::Interest;
use crate::model::resource::Resource;
use crate::model::time::{Moment, Now};
use crate::session::request::{ApplyRequest, DeleteRequest, Reply, Request, RequestId};
use crate::session::routes::Routes;
use crate::session::{Input, Output};
use crate::task::Task;
use crate::tracker::stream::{Observation, StreamId};
use crate::tracker::{Effect, LogRequest};
use crate::{Report, Update};

/// A running command, with its cluster and its clock.
pub struct Timeline {
    pub cluster: Cluster,
    run: RecordedRun,
    pub moment: Moment,
    delivery: Delivery,
    pub watches: BTreeMap<StreamId, Watch>,
    /// The resources whose watch events are held back. Their lists are still current.
    lagging: Vec<Resource>,
    /// The requests that have no final reply yet, oldest first.
    pub requests: Vec<(RequestId, Request)>,
    /// Whether the command has been given an input since it last advanced.
    pub has_new_input: bool,
    /// The time after which the command has asked that no write be sent.
    permit: Option<Moment>,
    pub routes: Option<Routes>,
    pub updates: Vec<Update>,
    /// Every list and log that the command has asked for, such as `pods app=web` or `logs/a`.
    pub reads: Vec<String>,
    pub report: Option<Report>,
}

/// The part of the driver.
impl Timeline {
    fn new(Setup { cluster, settings, delivery, recordings }: Setup, task: Task) -> Self {
        Self {
            cluster,
            run: RecordedRun::new(task, settings, recordings),
            moment: Moment::default(),
            delivery,
            watches: BTreeMap::new(),
            lagging: Vec::new(),
            requests: Vec::new(),
            has_new_input: false,
            permit: None,
            routes: None,
            updates: Vec::new(),
            reads: Vec::new(),
            report: None,
        }
    }

    fn now(&self) -> Now {
        Now::new(self.moment, Some(START + self.cluster.age + self.moment.0))
    }

    pub fn next_wake(&self) -> Moment {
        self.run.next_wake()
    }

    /// Gives the command an input, which it acts on when it next advances.
    pub fn handle(&mut self, input: Input) -> &mut Self {
        self.run.handle(input, self.now());
        self.has_new_input = true;
        self
    }

    pub fn observe(&mut self, id: StreamId, observations: Vec<Observation>) {
        for observation in observations {
            self.handle(Input::Observed(id, observation));
        }
    }

    /// Delivers the watch events and advances the command, until it has nothing more to do at this moment.
    pub fn advance(&mut self) -> &mut Self {
        while self.report.is_none() {
            self.deliver_events();
            if !self.advance_once() {
                break;
            }
        }
        self
    }

    /// Advances the command and carries out its outputs. Returns whether it had any.
    pub fn advance_once(&mut self) -> bool {
        self.has_new_input = false;
        let (outputs, report) = self.run.advance(self.now());
        self.report = report;
        let had_outputs = !outputs.is_empty();
        for output in outputs {
            self.carry_out(output);
        }
        had_outputs
    }

    fn carry_out(&mut self, output: Output) {
        match output {
            Output::Effect(Effect::Open(id, interest)) => self.open(id, *interest),
            Output::Effect(Effect::Close(id)) => drop(self.watches.remove(&id)),
            Output::Effect(Effect::ReadLog(id, request)) => self.read_log(id, &request),
            Output::Effect(Effect::Update(update)) => self.updates.push(update),
            Output::Send(id, request) => self.requests.push((id, *request)),
            Output::Cancel(id) => self.requests.retain(|(sent, _)| *sent != id),
            Output::Permit(until) => self.permit = Some(until),
            Output::Route(routes) => self.routes = Some(routes),
            _ => {}
        }
    }

    fn open(&mut self, id: StreamId, interest: Interest) {
        self.reads.push(describe(&interest));
        if self.cluster.denies(&interest) {
            self.handle(Input::Observed(id, Observation::Denied("forbidden".into())));
            return;
        }
        let mut watch = Watch::new(interest);
        if self.delivery == Delivery::Immediate {
            let list = watch.list(&self.cluster);
            self.observe(id, list);
        }
        self.watches.insert(id, watch);
    }

    fn deliver_events(&mut self) {
        let mut deliveries = Vec::new();
        for (id, watch) in &mut self.watches {
            if self.delivery == Delivery::Immediate && !self.lagging.contains(&watch.interest.resource) {
                deliveries.push((*id, watch.take_events(&self.cluster)));
            }
        }
        for (id, events) in deliveries {
            self.observe(id, events);
        }
    }

    fn read_log(&mut self, id: StreamId, request: &LogRequest) {
        self.reads.push(format!("logs/{}{}", request.pod, if request.previous { " previous" } else { "" }));
        match self.cluster.logs.get(&request.pod).cloned() {
            Some(lines) => {
                self.handle(Input::Logged(id, LogEvent::Lines(lines))).handle(Input::Logged(id, LogEvent::Ended))
            }
            None => self.handle(Input::Logged(id, LogEvent::Unavailable("no such pod".into()))),
        };
    }
}

/// The clock, the objects and the streams. After each of these steps the command has had its turn.
impl Timeline {
    /// Moves the clock to this second.
    pub fn at(&mut self, second: u64) -> &mut Self {
        self.until(Moment(Duration::from_secs(second)))
    }

    /// Moves the clock, and wakes the command only when it has asked to be woken.
    pub fn until(&mut self, until: Moment) -> &mut Self {
        while self.report.is_none() && self.next_wake() <= until {
            self.moment = self.next_wake();
            self.advance();
        }
        self.moment = until;
        self
    }

    pub fn put(&mut self, resource: Resource, object: Json) -> &mut Self {
        self.cluster.put(&resource, object);
        self.advance()
    }

    pub fn remove(&mut self, resource: Resource, last_state: Json) -> &mut Self {
        self.cluster.remove(&resource, last_state);
        self.advance()
    }

    /// Holds back the watch events of this resource until [`Self::catch_up`].
    pub fn lag(&mut self, resource: Resource) -> &mut Self {
        self.lagging.push(resource);
        self
    }

    pub fn catch_up(&mut self, resource: Resource) -> &mut Self {
        self.lagging.retain(|lagging| *lagging != resource);
        self.advance()
    }

    /// Makes every stream of this resource report the observation.
    pub fn inject(&mut self, resource: Resource, observation: Observation) -> &mut Self {
        let watches = self.watches.iter().filter(|(_, watch)| watch.interest.resource == resource);
        let ids: Vec<_> = watches.map(|(id, _)| *id).collect();
        for id in ids {
            self.handle(Input::Observed(id, observation.clone()));
        }
        self.advance()
    }
}

/// The requests, and the replies that a test chooses for them.
impl Timeline {
    /// The applies that have no final reply, oldest first.
    pub fn applies(&self) -> Vec<&ApplyRequest> {
        let applies = self.requests.iter().filter_map(|(_, request)| match request {
            Request::Apply(apply) => Some(apply),
            _ => None,
        });
        applies.collect()
    }

    /// The objects of [`Self::applies`], such as `configmap/a`.
    pub fn being_applied(&self) -> Vec<String> {
        self.applies().iter().map(|apply| apply.target.reference().to_string()).collect()
    }

    /// The deletions that have no final reply, oldest first.
    pub fn deletions(&self) -> Vec<&DeleteRequest> {
        let deletions = self.requests.iter().filter_map(|(_, request)| match request {
            Request::Delete(delete) => Some(delete),
            _ => None,
        });
        deletions.collect()
    }

    /// Replies to the oldest apply.
    pub fn reply(&mut self, reply: Reply) -> &mut Self {
        self.reply_to_oldest(|request| matches!(request, Request::Apply(_)), reply)
    }

    /// Replies to the oldest deletion. The object stays until the test removes it.
    pub fn reply_to_deletion(&mut self, reply: Reply) -> &mut Self {
        self.reply_to_oldest(|request| matches!(request, Request::Delete(_)), reply)
    }

    pub fn accept_deletion(&mut self) -> &mut Self {
        self.reply_to_deletion(Reply::Deleted)
    }

    /// Stores the result of the oldest apply. Returns the reply, for the test to deliver later.
    pub fn commit(&mut self, result: Json) -> Reply {
        let resource = self.applies()[0].target.resource.clone();
        self.cluster.apply_as(&resource, applied_by_us(result))
    }

    /// Stores the result of the oldest apply, and replies with it.
    pub fn accept(&mut self, result: Json) -> &mut Self {
        let reply = self.commit(result);
        self.reply(reply)
    }

    pub fn accept_as_sent(&mut self) -> &mut Self {
        let body = self.applies()[0].body.clone();
        self.accept(body)
    }

    fn reply_to_oldest(&mut self, matches: impl Fn(&Request) -> bool, reply: Reply) -> &mut Self {
        let index = self.requests.iter().position(|(_, request)| matches(request)).expect("no such request is pending");
        let id = self.requests[index].0;
        if reply.is_final() {
            self.requests.remove(index);
        }
        self.handle(Input::Replied(id, reply)).advance()
    }
}
