//! `delete`: deletes group by group, in the reverse of the order of writes, and waits until each has gone.
//!
//! A group must be gone before the next is touched: an operator that is deleted too soon never removes its finalizers.
//!
//! It first reads the objects, and [`checks`] what would go with them. Then it deletes the [`groups`]. Each object is
//! an [`Entry`], whose index is the id of its requests.

mod checks;
mod entry;
mod groups;
mod keep;
mod membership;
mod order;

use std::collections::HashSet;
use std::num::NonZeroU16;

use self::entry::{Entry, Stage};
pub use self::membership::Membership;
use super::schedule::Schedule;
use crate::json::text;
use crate::model::time::{Moment, Now};
use crate::rules::Verdict;
use crate::session::reactive::{Command, CommandOutput};
use crate::session::request::{Reply, RequestId};
use crate::task::delete::DeleteSettings;
use crate::tracker::selection::Subjects;
use crate::tracker::streams::NotSynced;
use crate::tracker::target::Role;
use crate::tracker::{GateRound, TargetId, Tracker};
use crate::{Change, ObjectReport, Outcome, State, Warning, WarningName};

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// Until every object has been read there are no entries.
    Reading,
    /// What would go with each namespace and CRD is being read.
    ReadingContents,
    /// What must leave a namespace ahead of its controller is being read.
    ReadingImplied,
    /// Something would be lost, so nothing is deleted.
    Refused,
    Deleting,
}

/// The state of a delete.
pub struct Delete {
    subjects: Option<Subjects>,
    settings: DeleteSettings,
    /// Whether the objects were chosen by a selector, and not one by one.
    are_selected: bool,
    /// Set if a release deletes its own members.
    membership: Option<Membership>,
    phase: Phase,
    entries: Vec<Entry>,
    /// How many entries wait for the read of their contents.
    unread_contents: usize,
    /// The groups to come, last first.
    later: Vec<Vec<usize>>,
    schedule: Schedule<()>,
    /// The entries of the present group that are waited for.
    awaited: Vec<usize>,
    /// The targets of these entries.
    awaited_ids: Vec<TargetId>,
    /// The reads that confirm that they have gone.
    round: GateRound,
    /// PVCs and volumes that have been deleted, and are waited for with the last group.
    deferred_volumes: Vec<usize>,
    /// PVCs that need a controller and that no workload uses. They are waited for with their own group.
    early_pvcs: HashSet<usize>,
    /// Whether the server has refused a deletion.
    refused: bool,
}

impl Delete {
    /// A delete of these objects, whose goal must be to be gone.
    pub fn new(subjects: Subjects, settings: DeleteSettings, concurrency: NonZeroU16) -> Self {
        Self {
            are_selected: matches!(subjects, Subjects::Selected(..)),
            subjects: Some(subjects),
            settings,
            membership: None,
            phase: Phase::Reading,
            entries: Vec::new(),
            unread_contents: 0,
            later: Vec::new(),
            schedule: Schedule::new(concurrency),
            awaited: Vec::new(),
            awaited_ids: Vec::new(),
            round: GateRound::default(),
            deferred_volumes: Vec::new(),
            early_pvcs: HashSet::new(),
            refused: false,
        }
    }

    /// Has it delete only objects that are still these members.
    pub fn of_members(self, membership: Membership) -> Self {
        Self { membership: Some(membership), ..self }
    }

    /// What a deletion is reported as.
    fn change(&self) -> Change {
        self.membership.as_ref().map_or(Change::Deleted, |membership| membership.change)
    }

    fn queued(&self) -> impl Iterator<Item = (usize, &Entry)> {
        self.entries.iter().enumerate().filter(|(_, entry)| matches!(entry.stage, Stage::Queued))
    }

    fn queued_uids<'a>(&self, tracker: &'a Tracker) -> HashSet<&'a str> {
        self.queued().filter_map(|(_, entry)| Some(text(&entry.live(tracker)?.metadata()["uid"]))).collect()
    }
}

impl Command for Delete {
    fn begin(&mut self, tracker: &mut Tracker, now: Moment) {
        if let Some(subjects) = self.subjects.take() {
            tracker.add_subjects(subjects, Role::Background, now);
        }
    }

    fn on_reply(&mut self, RequestId(index): RequestId, reply: Reply, tracker: &mut Tracker, now: Now) {
        let Some(entry) = self.entries.get_mut(index) else { return };
        let was_reading_contents = matches!(entry.stage, Stage::ReadingContents(_));
        let (Stage::Sent(unanswered) | Stage::ReadingContents(unanswered)) = &mut entry.stage else { return };
        match unanswered.handle(reply, &entry.target, tracker) {
            Some(Reply::Contents(contents)) => {
                entry.contents = Some(contents);
                entry.stage = Stage::Queued;
            }
            Some(Reply::Deleted) => self.on_deleted(index, Some(self.change()), tracker, now),
            Some(Reply::Refused(_)) if entry.is_implied => {
                entry.decide(Verdict::unjudged("it is deleted with its namespace"), None, tracker, now);
                self.schedule.finish(index);
            }
            Some(Reply::Refused(reason)) => {
                entry.decide(Verdict::failed(format!("the deletion was refused: {reason}")), None, tracker, now);
                self.schedule.finish(index);
                self.refused = true;
            }
            _ => {}
        }
        if was_reading_contents && !matches!(self.entries[index].stage, Stage::ReadingContents(_)) {
            self.unread_contents -= 1;
        }
    }

    fn step(&mut self, tracker: &mut Tracker, outputs: &mut Vec<CommandOutput>, now: Now) -> Option<Outcome> {
        if self.phase == Phase::Reading {
            // Only an object that has been read shows its UID, its keep marker and its children.
            if tracker.not_synced_reasons().any(|reason| matches!(reason, NotSynced::Denied(_))) {
                return Some(Outcome::Unreachable);
            }
            if tracker.has_work() || tracker.not_synced_reasons().next().is_some() {
                return None;
            }
            self.read_contents(tracker, outputs, now);
        }
        if self.phase == Phase::ReadingContents {
            if self.unread_contents > 0 {
                return None;
            }
            self.check_contents(tracker, now);
        }
        if self.phase == Phase::ReadingImplied {
            if tracker.has_work() || tracker.not_synced_reasons().any(|reason| !matches!(reason, NotSynced::Denied(_)))
            {
                return None;
            }
            self.put_in_order(tracker);
        }
        if self.phase == Phase::Refused {
            return Some(Outcome::Failed);
        }
        self.delete_groups(tracker, outputs, now)
    }

    fn reports(&self, tracker: &Tracker) -> Vec<ObjectReport> {
        let obstacle = match self.phase {
            Phase::Reading => return tracker.targets().map(|(_, target)| target.report()).collect(),
            Phase::ReadingContents | Phase::ReadingImplied => "the contents of a namespace or a CRD are not known yet",
            Phase::Refused => "another deletion would remove more than was asked for",
            Phase::Deleting => "other objects must be deleted first",
        };
        let report = |entry: &Entry| {
            let mut report = entry.report(tracker).unwrap_or_else(|| {
                let verdict = Verdict::unsettled(State::Unknown, format!("it was not deleted, as {obstacle}"));
                entry.target.report(Verdict { waits_for_others: true, ..verdict })
            });
            if report.settled && !self.settings.with_contents {
                report.warnings.extend(
                    entry.unchecked_warning().map(|message| Warning { name: WarningName::SkippedCheck, message }),
                );
            }
            report
        };
        self.entries.iter().map(report).collect()
    }
}
