//! `apply`: writes each object when its turn has come, pins what the write returns, and waits.

mod entry;
mod gates;
pub mod planned;
mod standing;
pub mod started;

use std::collections::HashSet;
use std::num::NonZeroU16;
use std::sync::Arc;

use self::entry::{Entry, Move, Stage};
use self::gates::Gates;
use self::planned::{Forecast, Part, Planned, Replacement};
use super::change::change;
use super::namespaces::NamespaceCheck;
use super::schedule::Schedule;
use super::{Command, Output};
use crate::json::Json;
use crate::model::object::Object;
use crate::model::ownership::Ownership;
use crate::model::pin::Write;
use crate::model::resource::DEFINITIONS;
use crate::model::time::{Moment, Now};
use crate::model::views::workload::Workload;
use crate::ordering::Wave;
use crate::ordering::group::Group;
use crate::rules::{History, Verdict, apply_policy};
use crate::session::request::{Applied, ApplyRequest, Cascade, DeleteRequest, Reply, Request, RequestId, Unanswered};
use crate::tracker::target::{Origin, Role};
use crate::tracker::{Existing, Tracker};
use crate::{Change, ObjectReport, Outcome, State, Update, WarningName};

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
    /// The CRDs that have changed since the objects of their kinds were last listed.
    unread_changes: HashSet<String>,
    /// Those that the last write came to own. The next has mostly the same.
    last_fields: Json,
    gates: Gates,
    schedule: Schedule<(Wave, Group)>,
    /// The rank of the first write that was refused.
    refused: Option<(Wave, Group)>,
    /// Whether the check before the first write has found one that would be refused.
    has_failed_its_check: bool,
    /// What a plan has yet to be told.
    job_endings: Vec<Output>,
}

impl Apply {
    /// An apply of these objects. A dry run has the server check each write, and waits for nothing.
    pub fn new(objects: Vec<Planned>, ownership: Ownership, dry_run: bool, concurrency: NonZeroU16) -> Self {
        let targets = || objects.iter().map(|planned| &planned.target);
        let names = |kind: &str| targets().filter(|it| it.resource.kind == kind).map(|it| it.name.clone()).collect();
        let (own_namespaces, own_definitions) = (names("Namespace"), names(&DEFINITIONS.kind));
        let entries: Vec<_> = objects.into_iter().map(Entry::new).collect();
        Self {
            own_namespaces,
            own_definitions,
            namespace_check: NamespaceCheck::default(),
            just_changed: HashSet::new(),
            unread_changes: HashSet::new(),
            last_fields: Json::Null,
            has_failed_its_check: entries.iter().any(|entry| matches!(entry.stage, Stage::Decided(..))),
            gates: Gates::new(&entries),
            schedule: Schedule::new(concurrency),
            entries,
            ownership: Arc::new(ownership),
            dry_run,
            refused: None,
            job_endings: Vec::new(),
        }
    }

    fn track(&mut self, index: usize, tracker: &mut Tracker) {
        let entry = &mut self.entries[index];
        if entry.tracked.is_none() && !self.dry_run && matches!(entry.stage, Stage::Gated) {
            let id = tracker.add_target(entry.planned.target.clone(), Origin::Written, Role::Reported);
            tracker.hold_back(id);
            entry.tracked = Some(id);
            self.gates.note_tracked(index, id);
        }
    }

    fn release(&mut self, objects: Vec<usize>, tracker: &mut Tracker) {
        for index in objects {
            self.track(index, tracker);
            let entry = &mut self.entries[index];
            entry.tracked.iter().for_each(|id| tracker.stop_holding_back(*id));
            entry.stage = Stage::Queued;
            self.schedule.queue(entry.planned.rank(), index);
            self.gates.note_released(index);
        }
    }

    /// A refusal stops the later groups, so that a workload is not rolled out without its configuration.
    /// A dry run changes nothing, so it goes on and reports every refusal.
    fn last_rank(&self) -> Option<(Wave, Group)> {
        self.refused.filter(|_| !self.dry_run)
    }

    fn refuse_objects_in(&mut self, namespaces: &HashSet<String>) {
        for Entry { planned, stage, .. } in &mut self.entries {
            if planned.target.namespace.as_ref().is_some_and(|it| namespaces.contains(it)) {
                *stage = Stage::Decided(Verdict::failed("it was not written, as its namespace is being deleted"), None);
            }
        }
    }

    fn send_writes(&mut self, tracker: &mut Tracker, outputs: &mut Vec<Output>, now: Now) {
        let moves = self.schedule.send(self.last_rank(), |index| {
            let entry = &mut self.entries[index];
            entry.tracked.iter().for_each(|id| tracker.start_limit(*id, now.moment));
            entry.next_move(tracker)
        });
        let mut has_made_room = false;
        for (index, next) in moves {
            let request = match next {
                Move::Write(existing) => Request::Apply(self.write(index, existing)),
                Move::Remove(live) => Request::Delete(self.removal(index, &live)),
                Move::Follow(live) => {
                    self.follow(index, live, tracker, now);
                    has_made_room = true;
                    continue;
                }
                Move::ReadEvents => {
                    let Entry { planned: Planned { target, started, .. }, stage, .. } = &mut self.entries[index];
                    *stage = Stage::ReadingEvents(Unanswered::default());
                    outputs.extend(started.as_ref().map(|started| started.read_events(target, RequestId(index))));
                    continue;
                }
                Move::Decide(verdict) => {
                    self.decide(index, verdict, None, tracker);
                    has_made_room = true;
                    continue;
                }
            };
            outputs.push(Output::Send(RequestId(index), Box::new(request)));
        }
        if has_made_room {
            self.send_writes(tracker, outputs, now);
        }
    }

    fn write(&mut self, index: usize, existing: Existing) -> ApplyRequest {
        let Entry { planned: Planned { target, body, part, forecast, autoscaling, .. }, stage, .. } =
            &mut self.entries[index];
        let was_absent = matches!(existing, Existing::Absent);
        let (read_first, before) = match existing {
            Existing::Present(live) => {
                // kubectl may have applied it since the check.
                let needs_a_take_over = live.managers().iter().any(|it| self.ownership.takes_over(&it.name));
                (*forecast != Forecast::Plain || needs_a_take_over, Some(live))
            }
            Existing::Absent => (false, None),
            Existing::NotYetListed | Existing::Unreadable(_) => (true, None),
        };
        // Leaving the field out would reset it, if ours is the only manager that has set it.
        if let (Part::AllButReplicas, Some(live), Some(asked)) = (*part, &before, body.at_mut(&["spec", "replicas"])) {
            *asked = Workload(live).wanted().into();
        }
        *stage = Stage::Sent { before, was_absent, unanswered: Unanswered::default() };
        let definition = target.resource.definition_name();
        ApplyRequest {
            target: target.clone(),
            body: body.clone(),
            ownership: self.ownership.clone(),
            dry_run: self.dry_run,
            read_first,
            autoscaling: *autoscaling,
            was_refused_before: *forecast == Forecast::NeedsEarlierWrite,
            follows_a_change: self.just_changed.contains(&definition)
                || target.namespace.as_ref().is_some_and(|it| self.just_changed.contains(it)),
            rests_on_this_run: self.own_definitions.contains(&definition)
                || target.namespace.as_ref().is_some_and(|it| self.own_namespaces.contains(it)),
        }
    }

    fn follow(&mut self, index: usize, live: Arc<Object>, tracker: &mut Tracker, now: Now) {
        let entry = &mut self.entries[index];
        if let Some(id) = entry.tracked {
            tracker.pin(id, live, None, now);
        }
        entry.stage = Stage::Written(Change::Unchanged);
        self.schedule.finish(index);
    }

    fn on_events(&mut self, index: usize, events: Reply, tracker: &mut Tracker) {
        let planned = &mut self.entries[index].planned;
        let Some(verdict) = planned.started.take().and_then(|started| started.verdict(events)) else {
            return self.queue_again(index);
        };
        if verdict.state != State::Unknown {
            self.job_endings.push(Output::JobEnded { job: planned.job_key(), has_succeeded: verdict.settled });
        }
        self.decide(index, verdict, None, tracker);
    }

    /// In the foreground, so that its pods have gone before the new ones start.
    fn removal(&mut self, index: usize, live: &Object) -> DeleteRequest {
        let entry = &mut self.entries[index];
        entry.stage = Stage::Removing(live.uid().clone(), Unanswered::default());
        let (target, uid) = (entry.planned.target.clone(), live.metadata()["uid"].as_str().map(str::to_owned));
        DeleteRequest { target, uid, cascade: Cascade::Foreground, grace_period: None, dry_run: false }
    }

    fn decide(&mut self, index: usize, verdict: Verdict, change: Option<Change>, tracker: &mut Tracker) {
        let (entry, rank) = (&mut self.entries[index], self.schedule.finish(index));
        if verdict.settled {
            entry.tracked.take().and_then(|id| tracker.retire(id));
        } else {
            self.refused = self.refused.or(rank);
        }
        entry.stage = Stage::Decided(verdict, change);
        self.gates.note_decided(index);
    }

    fn queue_again(&mut self, index: usize) {
        self.entries[index].stage = Stage::Queued;
        if let Some(rank) = self.schedule.finish(index) {
            self.schedule.queue(rank, index);
        }
    }

    fn accepted(&mut self, index: usize, mut applied: Applied, tracker: &mut Tracker, now: Now) {
        let Entry { planned: Planned { target, body, part, is_written_again, .. }, tracked, stage, replaced, .. } =
            &mut self.entries[index];
        let Stage::Sent { before, was_absent, unanswered } = stage else { return };
        let listed = before.take();
        // An attempt whose reply was lost has created it, so that the server calls this one an update.
        let is_first_spec = applied.object["metadata"]["generation"].as_u64().is_none_or(|generation| generation == 1);
        applied.created |= *was_absent && unanswered.is_retrying() && is_first_spec;
        let change = if replaced.is_some() { Change::Recreated } else { change(&applied, listed.as_deref()) };
        let Some(id) = *tracked else {
            return self.decide(index, Verdict::unjudged("the server would accept it"), Some(change), tracker);
        };
        let (mut fields, created) = (self.ownership.our_fields(&applied.object).clone(), applied.created);
        fields.share_with(&self.last_fields);
        self.last_fields = fields.clone();
        let before = applied.before.and_then(|read| tracker.read(id, read)).or(listed).filter(|_| !created);
        let Some(object) = tracker.read(id, applied.object) else { return };
        let is_doomed = object.is_terminating();
        let write = Write { ownership: self.ownership.clone(), fields, before, created, is_the_callers: false };
        tracker.pin(id, object, Some(write), now);
        if is_doomed {
            return self.queue_again(index);
        }
        body.take();
        match (change, &*target.resource.kind) {
            (Change::Configured, "CustomResourceDefinition") => self.just_changed.extend([target.name.clone()]),
            (Change::Configured, "ResourceQuota") => self.just_changed.extend(target.namespace.clone()),
            _ => {}
        }
        self.unread_changes.extend(self.just_changed.get(&target.resource.definition_name()).cloned());
        tracker.notify(Update::Written { object: target.reference(), change });
        if *part == Part::WriteOnly || *is_written_again {
            return self.decide(index, Verdict::unjudged("it exists"), Some(change), tracker);
        }
        *stage = Stage::Written(change);
        self.schedule.finish(index);
    }

    /// Writes under way get their answer, so that the report says what was written. Retries are not sat out,
    /// unless we have deleted the object to make room.
    fn has_come_to_rest(&self) -> bool {
        let is_owed = |entry: &Entry| entry.replaced.is_some() || matches!(entry.stage, Stage::Queued);
        let is_out = |entry: &Entry| entry.replaced.is_some() || !entry.is_retrying();
        !self.schedule.due(self.last_rank()).any(|index| is_owed(&self.entries[index]))
            && !self.schedule.in_flight().any(|index| is_out(&self.entries[index]))
    }
}

impl Command for Apply {
    fn begin(&mut self, tracker: &mut Tracker, _now: Moment) {
        if self.has_failed_its_check {
            return;
        }
        // All at once, so that each stream is planned a single time. A kind that is not served yet cannot be listed.
        for index in 0..self.entries.len() {
            if !self.entries[index].planned.kind_is_new {
                self.track(index, tracker);
            }
        }
        let written =
            self.entries.iter().filter(|entry| entry.tracked.is_some() || entry.planned.kind_is_new && !self.dry_run);
        let namespaces = written.filter_map(|entry| entry.planned.target.namespace.as_deref());
        self.namespace_check =
            NamespaceCheck::begin(namespaces.filter(|it| !self.own_namespaces.contains(*it)).collect(), tracker);
        let free = if self.dry_run { self.gates.open_all() } else { self.gates.begin_wave(&self.entries) };
        self.release(free, tracker);
    }

    fn on_reply(&mut self, RequestId(index): RequestId, reply: Reply, tracker: &mut Tracker, now: Now) {
        let Some(entry) = self.entries.get_mut(index) else { return };
        let (removed, unanswered) = match &mut entry.stage {
            Stage::Sent { unanswered, .. } | Stage::ReadingEvents(unanswered) => (None, unanswered),
            Stage::Removing(uid, unanswered) => (Some(uid.clone()), unanswered),
            _ => return,
        };
        let Some(reply) = unanswered.hear(reply, &entry.planned.target, tracker) else { return };
        if matches!(entry.stage, Stage::ReadingEvents(_)) {
            return self.on_events(index, reply, tracker);
        }
        let may_replace = entry.planned.replacement != Replacement::Never && !entry.is_in_the_way;
        let (verdict, change) = match reply {
            Reply::Applied(applied) => return self.accepted(index, applied, tracker, now),
            Reply::Deleted => {
                entry.replaced = removed;
                return self.queue_again(index);
            }
            Reply::Immutable(_) if may_replace && self.dry_run => {
                (Verdict::unjudged("it would be deleted and created again"), Some(Change::Recreated))
            }
            Reply::Immutable(_) if may_replace => {
                entry.is_in_the_way = true;
                return self.queue_again(index);
            }
            Reply::Immutable(reason) => (entry.unchangeable(&reason), None),
            Reply::Refused(reason) => {
                let noun = if removed.is_some() { "deletion of the one before" } else { "write" };
                (Verdict::failed(format!("the {noun} was refused: {reason}")), None)
            }
            Reply::Uncheckable => {
                let doubt = "the server cannot check it until its namespace or CRD has really been written";
                let verdict = Verdict::unjudged("it was not checked").warn(WarningName::SkippedCheck, doubt);
                (apply_policy(verdict, &tracker.criteria().strictness, &mut History::default(), now.moment), None)
            }
            _ => return,
        };
        self.decide(index, verdict, change, tracker);
    }

    fn step(&mut self, tracker: &mut Tracker, outputs: &mut Vec<Output>, now: Now) -> Option<Outcome> {
        outputs.append(&mut self.job_endings);
        if self.has_failed_its_check {
            return Some(Outcome::Failed);
        }
        let doomed = self.namespace_check.doomed(tracker)?;
        if !doomed.is_empty() {
            self.refuse_objects_in(&doomed);
            return Some(Outcome::Failed);
        }
        // Whatever blocks a write shows in the stream of its object, and any change there has its target judged.
        for index in self.gates.take_judged(tracker) {
            self.schedule.wake(self.entries[index].planned.rank(), index);
        }
        self.send_writes(tracker, outputs, now);
        if self.last_rank().is_some() {
            return self.has_come_to_rest().then_some(Outcome::Failed);
        }
        // A watch from before a CRD's change drops the fields that are new.
        if !self.unread_changes.is_empty() && self.schedule.is_idle() {
            let changed = std::mem::take(&mut self.unread_changes);
            tracker.reread(|stream| changed.contains(&stream.interest.resource.definition_name()), now);
        }
        if !self.gates.are_all_open() && tracker.foregone_outcome().is_none() {
            let released = self.gates.open(&self.entries, self.schedule.is_idle(), tracker, now);
            self.release(released, tracker);
        }
        if !self.schedule.is_idle() || !self.gates.are_all_open() {
            // What is retried may be waiting for the very object that has failed.
            return tracker.dead_end().filter(|_| self.has_come_to_rest());
        }
        if self.dry_run {
            return Some(if self.refused.is_some() { Outcome::Failed } else { Outcome::Settled });
        }
        tracker.conclude(now)
    }

    fn next_wake(&self, now: Moment) -> Option<Moment> {
        self.gates.next_wake(now)
    }

    fn reports(&self, tracker: &Tracker) -> Vec<ObjectReport> {
        let report = |(index, entry): (usize, &Entry)| {
            entry.report(tracker, || {
                if self.has_failed_its_check {
                    return Some("another write would be refused".to_owned());
                }
                self.gates.obstacle(index, &self.entries, tracker)
            })
        };
        self.entries.iter().enumerate().filter_map(report).collect()
    }
}
