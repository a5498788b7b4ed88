//! `apply`: writes each object, pins what the write returns, and waits.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;

use super::change::change;
use super::namespaces::NamespaceCheck;
use super::order::{Group, Schedule};
use super::request::{ApplyRequest, Reply, Request, RequestId, Unanswered};
use super::{Command, Output};
use crate::api::object::Object;
use crate::api::ownership::Ownership;
use crate::api::resource::DEFINITIONS;
use crate::rules::{History, Verdict, apply_policy};
use crate::time::Now;
use crate::tracker::pin::Write;
use crate::tracker::removal::being_deleted;
use crate::tracker::spec::TargetSpec;
use crate::tracker::target::Origin;
use crate::tracker::{Existing, TargetId, Tracker};
use crate::{Change, ObjectReport, Outcome, State, Update, WarningName};

/// An object to write.
pub struct Planned {
    /// Which object.
    pub target: TargetSpec,
    /// Its manifest.
    pub body: Value,
    /// Whether a CRD of this same command will make the server serve its kind.
    pub kind_is_new: bool,
}

enum Stage {
    Queued,
    /// An object of its name is being deleted, and would take the write with it. This says what holds that up.
    Held(String),
    Sent {
        before: Option<Arc<Object>>,
        unanswered: Unanswered,
    },
    Written(Change),
    /// It ended without a wait: refused, or checked by a dry run.
    Decided(Verdict, Option<Change>),
}

struct Entry {
    planned: Planned,
    tracked: Option<TargetId>,
    stage: Stage,
}

/// The state of an apply.
pub struct Apply {
    entries: Vec<Entry>,
    ownership: Arc<Ownership>,
    dry_run: bool,
    own_namespaces: HashSet<String>,
    /// The names of the CRDs among the objects.
    own_definitions: HashSet<String>,
    namespace_check: NamespaceCheck,
    /// The CRDs, and the namespaces of the quotas, that this command has changed.
    just_changed: HashSet<String>,
    schedule: Schedule,
    refused: bool,
}

impl Apply {
    /// An apply of these objects. A dry run has the server check each write, and waits for nothing.
    pub fn new(objects: Vec<Planned>, ownership: Ownership, dry_run: bool) -> Self {
        let targets = || objects.iter().map(|planned| &planned.target);
        let names = |kind: &str| targets().filter(|it| it.resource.kind == kind).map(|it| it.name.clone()).collect();
        Self {
            own_namespaces: names("Namespace"),
            own_definitions: names(&DEFINITIONS.kind),
            namespace_check: NamespaceCheck::default(),
            just_changed: HashSet::new(),
            schedule: Schedule::new(targets().map(|target| Group::of(&target.resource)).enumerate()),
            entries: objects
                .into_iter()
                .map(|planned| Entry { planned, tracked: None, stage: Stage::Queued })
                .collect(),
            ownership: Arc::new(ownership),
            dry_run,
            refused: false,
        }
    }

    fn track(&mut self, index: usize, tracker: &mut Tracker) -> Option<TargetId> {
        let entry = &mut self.entries[index];
        if entry.tracked.is_none() && !self.dry_run {
            entry.tracked = Some(tracker.add(entry.planned.target.clone(), Origin::Written, false));
        }
        entry.tracked
    }

    /// A refusal stops the later groups, so that a workload is not rolled out without its configuration.
    /// A dry run changes nothing, so it goes on and reports every refusal.
    fn is_halted(&self) -> bool {
        self.refused && !self.dry_run
    }

    fn refuse_objects_in(&mut self, namespaces: &HashSet<String>) {
        for Entry { planned, stage, .. } in &mut self.entries {
            if planned.target.namespace.as_ref().is_some_and(|it| namespaces.contains(it)) {
                *stage = Stage::Decided(Verdict::failed("it was not written, as its namespace is being deleted"), None);
            }
        }
        self.refused = true;
    }

    fn send_writes(&mut self, tracker: &mut Tracker, outputs: &mut Vec<Output>, now: Now) {
        if self.schedule.is_idle() && !self.is_halted() {
            for index in self.schedule.advance() {
                if let Some(id) = self.track(index, tracker) {
                    tracker.start_limit(id, now.moment);
                }
            }
        }
        for (index, existing) in self.schedule.send(|index| self.entries[index].clearance(tracker)) {
            outputs.push(Output::Send(RequestId(index), Box::new(Request::Apply(self.request(index, existing)))));
        }
    }

    fn request(&mut self, index: usize, existing: Existing) -> ApplyRequest {
        let Entry { planned: Planned { target, body, .. }, stage, .. } = &mut self.entries[index];
        let (read_first, before) = match existing {
            Existing::Present(live) => {
                (live.managers().iter().any(|it| self.ownership.takes_over(&it.name)), Some(live))
            }
            Existing::Absent => (false, None),
            Existing::NotYetListed | Existing::Unreadable => (true, None),
        };
        *stage = Stage::Sent { before, unanswered: Unanswered::default() };
        let definition = target.resource.definition_name();
        ApplyRequest {
            target: target.clone(),
            body: body.clone(),
            ownership: self.ownership.clone(),
            dry_run: self.dry_run,
            read_first,
            follows_a_change: self.just_changed.contains(&definition)
                || target.namespace.as_ref().is_some_and(|it| self.just_changed.contains(it)),
            rests_on_this_run: self.own_definitions.contains(&definition)
                || target.namespace.as_ref().is_some_and(|it| self.own_namespaces.contains(it)),
        }
    }

    /// Writes under way get their answer, so that the report says what was written. Retries are not sat out.
    fn has_come_to_rest(&self) -> bool {
        let stage = |index: &usize| &self.entries[*index].stage;
        let can_send =
            !self.schedule.is_full() && self.schedule.queued.iter().any(|it| matches!(stage(it), Stage::Queued));
        let is_retrying = |index| matches!(stage(index), Stage::Sent { unanswered, .. } if unanswered.is_retrying());
        !can_send && self.schedule.in_flight.iter().all(is_retrying)
    }
}

impl Entry {
    /// What the write will meet, if it can be sent now.
    fn clearance(&mut self, tracker: &mut Tracker) -> Option<Existing> {
        let Some(target) = self.tracked.and_then(|id| tracker.target(id)) else { return Some(Existing::Unreadable) };
        // A write waits for its kind's list, which shows whose fields it meets and puts the watch ahead of it.
        let doomed = match (target.live.as_ref().filter(|_| !target.is_gone), tracker.existing(&target.spec)) {
            (Some(written), _) => being_deleted(&written.object),
            (None, Existing::Present(live)) if live.is_terminating() => being_deleted(&live),
            (None, Existing::NotYetListed) => return None,
            (None, existing) => return Some(existing),
        };
        let message = format!("{doomed}; it will be written once it has gone");
        if !matches!(&self.stage, Stage::Held(told) if *told == message) {
            tracker.notify(Update::Notice(Some(self.planned.target.reference()), message.clone()));
            self.stage = Stage::Held(message);
        }
        None
    }
}

impl Command for Apply {
    fn begin(&mut self, tracker: &mut Tracker) {
        // All at once, so that each stream is planned a single time. A kind that is not served yet cannot be listed.
        for index in 0..self.entries.len() {
            if !self.entries[index].planned.kind_is_new {
                self.track(index, tracker);
            }
        }
        let written = self.entries.iter().filter(|_| !self.dry_run);
        let namespaces = written.filter_map(|entry| entry.planned.target.namespace.as_deref());
        self.namespace_check =
            NamespaceCheck::begin(namespaces.filter(|it| !self.own_namespaces.contains(*it)).collect(), tracker);
    }

    fn on_reply(&mut self, RequestId(index): RequestId, reply: Reply, tracker: &mut Tracker, now: Now) {
        let Some(Entry { planned: Planned { target, body, .. }, tracked, stage }) = self.entries.get_mut(index) else {
            return;
        };
        let Stage::Sent { before, unanswered } = stage else { return };
        *stage = match (unanswered.hear(reply, target, tracker), *tracked) {
            (Some(Reply::Refused(reason)), _) => {
                Stage::Decided(Verdict::failed(format!("the write was refused: {reason}")), None)
            }
            (Some(Reply::Uncheckable), _) => {
                let doubt = "the server cannot check it until its namespace or CRD has really been written";
                let verdict = Verdict::unjudged("it was not checked").warn(WarningName::SkippedCheck, doubt);
                let verdict =
                    apply_policy(verdict, &tracker.criteria().strictness, &mut History::default(), now.moment);
                Stage::Decided(verdict, None)
            }
            (Some(Reply::Applied(applied)), None) => {
                Stage::Decided(Verdict::unjudged("the server would accept it"), Some(change(&applied, None)))
            }
            (Some(Reply::Applied(applied)), Some(id)) => {
                let (change, created) = (change(&applied, before.as_deref()), applied.created);
                let fields = self.ownership.our_fields(&applied.object).clone();
                let before = applied.before.map(|read| target.read(read)).or(before.take()).filter(|_| !created);
                let object = target.read(applied.object);
                let is_doomed = object.is_terminating();
                tracker.pin(id, object, Write { ownership: self.ownership.clone(), fields, before, created }, now);
                if is_doomed {
                    self.schedule.queued.insert(index);
                    Stage::Queued
                } else {
                    body.take();
                    match (change, &*target.resource.kind) {
                        (Change::Configured, "CustomResourceDefinition") => {
                            self.just_changed.extend([target.name.clone()])
                        }
                        (Change::Configured, "ResourceQuota") => self.just_changed.extend(target.namespace.clone()),
                        _ => {}
                    }
                    tracker.notify(Update::Written(target.reference(), change));
                    Stage::Written(change)
                }
            }
            _ => return,
        };
        self.refused |= matches!(stage, Stage::Decided(verdict, _) if !verdict.settled);
        self.schedule.in_flight.remove(&index);
    }

    fn step(&mut self, tracker: &mut Tracker, outputs: &mut Vec<Output>, now: Now) -> Option<Outcome> {
        let doomed = self.namespace_check.doomed(tracker)?;
        if !doomed.is_empty() {
            self.refuse_objects_in(&doomed);
        }
        self.send_writes(tracker, outputs, now);
        if self.is_halted() {
            return self.has_come_to_rest().then_some(Outcome::Failed);
        }
        if !self.schedule.is_done() {
            // What is retried may be waiting for the very object that has failed, such as its CRD.
            return tracker.dead_end().filter(|_| self.has_come_to_rest());
        }
        if self.dry_run {
            return Some(if self.refused { Outcome::Failed } else { Outcome::Settled });
        }
        // A watch from before a CRD's change drops the fields that are new.
        let changed = std::mem::take(&mut self.just_changed);
        if !changed.is_empty() {
            tracker.reread(|resource| changed.contains(&resource.definition_name()), now);
        }
        tracker.conclude(now)
    }

    fn reports(&self, tracker: &Tracker) -> Vec<ObjectReport> {
        let report = |entry: &Entry| {
            let target = &entry.planned.target;
            Some(match &entry.stage {
                Stage::Queued => target.report(Verdict::unsettled(State::Unknown, "it was not written")),
                Stage::Held(message) => target.report(Verdict::unsettled(State::Terminating, message)),
                Stage::Sent { unanswered, .. } => target.report(unanswered.verdict("write")),
                Stage::Decided(verdict, change) => ObjectReport { change: *change, ..target.report(verdict.clone()) },
                Stage::Written(change) => {
                    ObjectReport { change: Some(*change), ..tracker.target(entry.tracked?)?.report() }
                }
            })
        };
        self.entries.iter().filter_map(report).collect()
    }
}
