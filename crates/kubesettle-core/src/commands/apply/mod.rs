//! `apply`: writes each object when its turn has come, pins what the write returns, and waits.
//!
//! Each object is an [`Entry`]. The [`Gates`] hold it back until what it depends on has settled. The [`Schedule`] then
//! gives it its turn, [`requests`] sends the write, and [`replies`] hands the result to the tracker. A request's id is
//! the index of its entry.
//!
//! [`config_changes`] finds the containers that run while their configuration is changed, and once all has settled
//! [`stale_config`] names those that are left.

mod config_changes;
mod entry;
mod gate_status;
mod gates;
mod prerequisites;
mod replies;
mod requests;
pub mod stale_config;
pub mod started;

use std::collections::HashSet;
use std::num::NonZeroU16;
use std::sync::Arc;

use self::config_changes::ConfigChanges;
use self::entry::{Entry, Stage};
use self::gates::Gates;
use self::prerequisites::Prerequisites;
use self::stale_config::StaleConfig;
use super::namespaces::NamespaceCheck;
use super::schedule::Schedule;
use crate::json::Json;
use crate::model::ownership::Ownership;
use crate::model::time::{Moment, Now};
use crate::ordering::Wave;
use crate::ordering::group::WriteGroup;
use crate::rules::Verdict;
use crate::session::Progress;
use crate::session::reactive::{Command, CommandOutput};
use crate::session::request::{Reply, RequestId};
use crate::task::apply::Planned;
use crate::tracker::Tracker;
use crate::tracker::target::{Origin, Role};
use crate::{Change, ObjectReport, Outcome};

/// The state of an apply.
pub struct Apply {
    entries: Vec<Entry>,
    ownership: Arc<Ownership>,
    dry_run: bool,
    prerequisites: Prerequisites,
    namespace_check: NamespaceCheck,
    config_changes: ConfigChanges,
    /// The fields that the last write came to own. The next has mostly the same, and shares their memory.
    last_fields: Json,
    gates: Gates,
    schedule: Schedule<(Wave, WriteGroup)>,
    /// The rank of the first write that was refused.
    refused: Option<(Wave, WriteGroup)>,
    /// Whether the check before the first write has found a write that would be refused.
    has_failed_its_check: bool,
    has_started_a_job: bool,
    /// The [`Progress::JobEnded`] that have yet to be emitted.
    job_endings: Vec<Progress>,
}

impl Apply {
    /// An apply of these objects. A dry run has the server check each write, and waits for nothing.
    pub fn new(objects: Vec<Planned>, ownership: Ownership, dry_run: bool, concurrency: NonZeroU16) -> Self {
        let prerequisites = Prerequisites::among(&objects);
        let entries: Vec<_> = objects.into_iter().map(Entry::new).collect();
        Self {
            prerequisites,
            namespace_check: NamespaceCheck::default(),
            config_changes: ConfigChanges::new(StaleConfig::default()),
            last_fields: Json::Null,
            has_failed_its_check: entries.iter().any(|entry| matches!(entry.stage, Stage::Decided(..))),
            gates: Gates::new(&entries),
            schedule: Schedule::new(concurrency),
            entries,
            ownership: Arc::new(ownership),
            dry_run,
            refused: None,
            has_started_a_job: false,
            job_endings: Vec::new(),
        }
    }

    /// Has the apply note in `found` the containers that have read what it changes, for [`StaleConfig::check`].
    pub fn noting_readers_in(self, found: &StaleConfig) -> Self {
        Self { config_changes: ConfigChanges::new(found.clone()), ..self }
    }

    /// For a dry run of a command that would first create this namespace.
    pub fn expect_namespace(&mut self, name: &str) {
        self.prerequisites.add_namespace(name);
    }

    /// The ids of its requests are below this number.
    pub fn object_count(&self) -> usize {
        self.entries.len()
    }

    fn track(&mut self, index: usize, tracker: &mut Tracker) {
        let entry = &mut self.entries[index];
        if entry.tracked.is_none() && !self.dry_run && matches!(entry.stage, Stage::Gated) {
            let id = tracker.add_target(entry.planned.target.clone(), Origin::Written, Role::Reported);
            tracker.hold_back(id);
            if entry.planned.unchanged().is_some() {
                tracker.expect_unchanged(id);
            }
            entry.tracked = Some(id);
            self.gates.note_tracked(index, id);
        }
    }

    /// Queues objects that have passed their gates.
    fn release(&mut self, objects: Vec<usize>, tracker: &mut Tracker) {
        for index in objects {
            self.track(index, tracker);
            let entry = &mut self.entries[index];
            if let Some(id) = entry.tracked {
                tracker.stop_holding_back(id);
            }
            entry.stage = Stage::Queued;
            self.schedule.queue(entry.planned.rank(), index);
            self.gates.note_released(index);
        }
    }

    /// A Job can change any object, and a watch may not show that yet. So a fresh list decides which writes can be spared.
    fn reread_unchanged_after_a_job(&mut self, released: &[usize], tracker: &mut Tracker, now: Now) {
        if !self.has_started_a_job {
            return;
        }
        let unchanged = released.iter().map(|index| &self.entries[*index].planned);
        let unchanged = unchanged.filter(|planned| planned.unchanged().is_some());
        let resources: HashSet<_> = unchanged.map(|planned| &planned.target.resource).collect();
        if !resources.is_empty() {
            tracker.reread(|stream| resources.contains(&stream.interest.resource), now);
        }
    }

    /// A refusal stops the later groups, so that a workload is not rolled out without its configuration.
    /// A dry run changes nothing, so it goes on and reports every refusal.
    fn last_rank(&self) -> Option<(Wave, WriteGroup)> {
        if self.dry_run { None } else { self.refused }
    }

    fn refuse_objects_in(&mut self, namespaces: &HashSet<String>) {
        for Entry { planned, stage, .. } in &mut self.entries {
            if planned.target.namespace.as_ref().is_some_and(|namespace| namespaces.contains(namespace)) {
                *stage = Stage::Decided(Verdict::failed("it was not written, as its namespace is being deleted"), None);
            }
        }
    }

    /// Ends an entry with a verdict that does not come from the tracker.
    fn decide(&mut self, index: usize, verdict: Verdict, change: Option<Change>, tracker: &mut Tracker) {
        let rank = self.schedule.finish(index);
        let entry = &mut self.entries[index];
        if verdict.settled {
            if let Some(id) = entry.tracked.take() {
                tracker.remove_target(id);
            }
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

    /// Whether a failed apply may end now. Writes under way get their answer, so that the report says what was written.
    /// Retries are not waited for, unless we have deleted the object to make room.
    fn may_end(&self) -> bool {
        let must_be_sent = |entry: &Entry| entry.replaced.is_some() || matches!(entry.stage, Stage::Queued);
        let must_be_answered = |entry: &Entry| entry.replaced.is_some() || !entry.is_retrying();
        !self.schedule.due(self.last_rank()).any(|index| must_be_sent(&self.entries[index]))
            && !self.schedule.in_flight().any(|index| must_be_answered(&self.entries[index]))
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
        let foreign = namespaces.filter(|name| !self.prerequisites.writes_namespace(name)).collect();
        self.namespace_check = NamespaceCheck::begin(foreign, tracker);
        let free = if self.dry_run { self.gates.open_all() } else { self.gates.begin_wave(&self.entries) };
        self.release(free, tracker);
    }

    fn on_reply(&mut self, RequestId(index): RequestId, reply: Reply, tracker: &mut Tracker, now: Now) {
        self.handle_reply(index, reply, tracker, now);
    }

    fn step(&mut self, tracker: &mut Tracker, outputs: &mut Vec<CommandOutput>, now: Now) -> Option<Outcome> {
        outputs.extend(self.job_endings.drain(..).map(CommandOutput::Progress));
        if self.has_failed_its_check {
            return Some(Outcome::Failed);
        }
        let terminating = self.namespace_check.terminating(tracker)?;
        if !terminating.is_empty() {
            self.refuse_objects_in(&terminating);
            return Some(Outcome::Failed);
        }
        // Whatever blocks a write shows in the stream of its object, and any change there has its target judged.
        for index in self.gates.take_judged(tracker) {
            self.schedule.wake(self.entries[index].planned.rank(), index);
        }
        self.send_writes(tracker, outputs, now);
        if self.last_rank().is_some() {
            return if self.may_end() { Some(Outcome::Failed) } else { None };
        }
        if self.schedule.is_idle() {
            self.prerequisites.reread_changed_kinds(tracker, now);
        }
        if !self.gates.are_all_open() && tracker.certain_outcome().is_none() {
            let released = self.gates.open(&self.entries, self.schedule.is_idle(), tracker, now);
            self.reread_unchanged_after_a_job(&released, tracker, now);
            self.release(released, tracker);
        }
        if !self.schedule.is_idle() || !self.gates.are_all_open() {
            // What is retried may be waiting for the very object that has failed.
            let outcome = tracker.early_outcome()?;
            return if self.may_end() { Some(outcome) } else { None };
        }
        if self.dry_run {
            return Some(if self.refused.is_some() { Outcome::Failed } else { Outcome::Settled });
        }
        if self.config_changes.is_listing() {
            return None;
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
