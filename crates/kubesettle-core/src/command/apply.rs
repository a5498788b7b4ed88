//! `apply`: writes each object, pins what the write returns, and waits.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use serde_json::Value;

use super::order::Group;
use super::request::{Applied, ApplyRequest, Reply, Request, RequestId};
use super::{Command, Output};
use crate::api::object::Object;
use crate::api::ownership::Ownership;
use crate::rules::{History, Verdict, apply_policy};
use crate::time::Now;
use crate::tracker::pin::Write;
use crate::tracker::spec::TargetSpec;
use crate::tracker::target::PinnedBy;
use crate::tracker::{Existing, TargetId, Tracker};
use crate::{Basis, Change, ObjectReport, Outcome, State, Update, WarningName};

const MOST_WRITES_IN_FLIGHT: usize = 16;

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
    Sent {
        before: Option<Arc<Object>>,
        last_error: Option<String>,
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
    /// Indexes into `entries`: of the groups to come, of the present group's unsent writes, and of those sent.
    later: BTreeMap<Group, Vec<usize>>,
    queued: BTreeSet<usize>,
    in_flight: BTreeSet<usize>,
    refused: bool,
}

impl Apply {
    /// An apply of these objects. A dry run has the server check each write, and waits for nothing.
    pub fn new(objects: Vec<Planned>, ownership: Ownership, dry_run: bool) -> Self {
        let mut later = BTreeMap::<_, Vec<_>>::new();
        for (index, planned) in objects.iter().enumerate() {
            later.entry(Group::of(&planned.target.resource)).or_default().push(index);
        }
        let namespaces = objects.iter().map(|planned| &planned.target).filter(|it| it.resource.is("", "Namespace"));
        Self {
            own_namespaces: namespaces.map(|namespace| namespace.name.clone()).collect(),
            entries: objects
                .into_iter()
                .map(|planned| Entry { planned, tracked: None, stage: Stage::Queued })
                .collect(),
            ownership: Arc::new(ownership),
            dry_run,
            later,
            queued: BTreeSet::new(),
            in_flight: BTreeSet::new(),
            refused: false,
        }
    }

    fn track(&mut self, index: usize, tracker: &mut Tracker) {
        let entry = &mut self.entries[index];
        if entry.tracked.is_none() && !self.dry_run {
            entry.tracked = Some(tracker.add(entry.planned.target.clone(), PinnedBy::Write));
        }
    }

    /// A refusal stops the later groups, so that a workload is not rolled out without its configuration.
    /// A dry run changes nothing, so it goes on and reports every refusal.
    fn is_halted(&self) -> bool {
        self.refused && !self.dry_run
    }

    fn send_writes(&mut self, tracker: &mut Tracker, outputs: &mut Vec<Output>) {
        if self.queued.is_empty() && self.in_flight.is_empty() && !self.is_halted() {
            for index in self.later.pop_first().into_iter().flat_map(|(_, group)| group) {
                self.track(index, tracker);
                self.queued.insert(index);
            }
        }
        // A write waits for its kind's list, which shows whose fields it meets and puts the watch ahead of it.
        let existing = |index: &usize| match tracker.existing(&self.entries[*index].planned.target) {
            _ if self.dry_run => Some((*index, Existing::Unreadable)),
            Existing::NotYetListed => None,
            known => Some((*index, known)),
        };
        let sendable: Vec<_> =
            self.queued.iter().filter_map(existing).take(MOST_WRITES_IN_FLIGHT - self.in_flight.len()).collect();
        for (index, existing) in sendable {
            self.queued.remove(&index);
            self.in_flight.insert(index);
            outputs.push(Output::Send(RequestId(index), Box::new(Request::Apply(self.request(index, existing)))));
        }
    }

    fn request(&mut self, index: usize, existing: Existing) -> ApplyRequest {
        let Entry { planned, stage, .. } = &mut self.entries[index];
        let (read_first, before) = match existing {
            Existing::Present(live) => {
                (live.managers().iter().any(|it| self.ownership.takes_over(&it.name)), Some(live))
            }
            Existing::Absent => (false, None),
            Existing::NotYetListed | Existing::Unreadable => (true, None),
        };
        *stage = Stage::Sent { before, last_error: None };
        let in_own_namespace = planned.target.namespace.as_ref().is_some_and(|it| self.own_namespaces.contains(it));
        ApplyRequest {
            target: planned.target.clone(),
            body: planned.body.take(),
            ownership: self.ownership.clone(),
            dry_run: self.dry_run,
            read_first,
            rests_on_this_run: planned.kind_is_new || in_own_namespace,
        }
    }

    fn is_retrying(&self, index: usize) -> bool {
        matches!(self.entries[index].stage, Stage::Sent { last_error: Some(_), .. })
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
    }

    fn on_reply(&mut self, RequestId(index): RequestId, reply: Reply, tracker: &mut Tracker, now: Now) {
        let Some(Entry { planned: Planned { target, .. }, tracked, stage }) = self.entries.get_mut(index) else {
            return;
        };
        let Stage::Sent { before, last_error } = stage else { return };
        let notice = |text: String| Update::Notice(Some(target.reference()), text);
        let unjudged =
            |message: &str| Verdict { state: State::Unknown, basis: Basis::Assumed, ..Verdict::ready(message) };
        *stage = match reply {
            Reply::Warning(warning) => return tracker.notify(notice(format!("the server warns: {warning}"))),
            Reply::Retrying(error) => {
                if last_error.as_ref() != Some(&error) {
                    tracker.notify(notice(format!("not written yet: {error}; trying again")));
                }
                return *last_error = Some(error);
            }
            Reply::Refused(reason) => Stage::Decided(Verdict::failed(format!("the write was refused: {reason}")), None),
            Reply::Uncheckable => {
                let doubt = "the server cannot check it until its namespace or CRD has really been written";
                let verdict = unjudged("it was not checked").warn(WarningName::SkippedCheck, doubt);
                let verdict =
                    apply_policy(verdict, &tracker.criteria().strictness, &mut History::default(), now.moment);
                Stage::Decided(verdict, None)
            }
            Reply::Applied(applied) => {
                let change = change(&applied, before.as_deref());
                if let Some(id) = tracked {
                    let fields = self.ownership.our_fields(&applied.object).clone();
                    let before =
                        applied.before.map(|read| target.read(read)).or(before.take()).filter(|_| !applied.created);
                    tracker.notify(Update::Written(target.reference(), change));
                    tracker.pin(
                        *id,
                        target.read(applied.object),
                        Write { ownership: self.ownership.clone(), fields, before },
                        now,
                    );
                    Stage::Written(change)
                } else {
                    Stage::Decided(unjudged("the server would accept it"), Some(change))
                }
            }
        };
        self.refused |= matches!(stage, Stage::Decided(verdict, _) if !verdict.settled);
        self.in_flight.remove(&index);
    }

    fn step(&mut self, tracker: &mut Tracker, outputs: &mut Vec<Output>, now: Now) -> Option<Outcome> {
        self.send_writes(tracker, outputs);
        if self.is_halted() {
            // Writes under way get their answer, so that the report says what was written. Retries are not sat out.
            let can_send = !self.queued.is_empty() && self.in_flight.len() < MOST_WRITES_IN_FLIGHT;
            return (!can_send && self.in_flight.iter().all(|index| self.is_retrying(*index)))
                .then_some(Outcome::Failed);
        }
        if !(self.in_flight.is_empty() && self.queued.is_empty() && self.later.is_empty()) {
            return None;
        }
        if self.dry_run {
            return Some(if self.refused { Outcome::Failed } else { Outcome::Settled });
        }
        tracker.conclude(now)
    }

    fn reports(&self, tracker: &Tracker) -> Vec<ObjectReport> {
        let report = |entry: &Entry| {
            let target = &entry.planned.target;
            let unwritten = |message: &str| Some(target.report(Verdict::unsettled(State::Unknown, message)));
            match &entry.stage {
                Stage::Queued => unwritten("it was not written"),
                Stage::Sent { last_error: None, .. } => unwritten("the server has not answered the write"),
                Stage::Sent { last_error: Some(error), .. } => {
                    unwritten(&format!("the write has not been accepted; the last error was: {error}"))
                }
                Stage::Decided(verdict, change) => {
                    Some(ObjectReport { change: *change, ..target.report(verdict.clone()) })
                }
                Stage::Written(change) => {
                    Some(ObjectReport { change: Some(*change), ..tracker.report(entry.tracked?)? })
                }
            }
        };
        self.entries.iter().filter_map(report).collect()
    }
}

fn change(applied: &Applied, listed: Option<&Object>) -> Change {
    let after = &applied.object;
    // The version alone will not do: a dry run keeps it, and a controller's status update moves it.
    let is_unchanged = match (&applied.before, listed) {
        (Some(before), _) => has_same_content(before, after),
        (None, Some(before)) => {
            after["metadata"]["resourceVersion"] == before.version().0 || has_same_content(before.json(), after)
        }
        (None, None) => false,
    };
    match (applied.created, is_unchanged) {
        (true, _) => Change::Created,
        (false, true) => Change::Unchanged,
        (false, false) => Change::Configured,
    }
}

fn has_same_content(a: &Value, b: &Value) -> bool {
    fn content(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
        let fields = object.as_object().into_iter().flatten();
        fields.filter(|(name, _)| !["apiVersion", "kind", "metadata", "status"].contains(&name.as_str()))
    }
    let metadata = ["labels", "annotations", "finalizers", "ownerReferences"];
    content(a).eq(content(b)) && metadata.iter().all(|field| a["metadata"][field] == b["metadata"][field])
}
