//! `wait` and `status`: the judgement alone, with no write.

use crate::model::time::{Moment, Now};
use crate::session::reactive::{Command, CommandOutput};
use crate::tracker::Tracker;
use crate::tracker::selection::Subjects;
use crate::tracker::streams::NotSynced;
use crate::tracker::target::Role;
use crate::{ObjectReport, Outcome};

/// The state of a wait.
pub struct Wait {
    subjects: Option<Subjects>,
    checks_once: bool,
}

impl Wait {
    /// With `checks_once` it ends as soon as each object has a verdict.
    pub fn new(subjects: Subjects, checks_once: bool) -> Self {
        Self { subjects: Some(subjects), checks_once }
    }
}

/// Whether a target is about to be read. It belongs in the report, also beside a failure.
pub(super) fn is_still_reading(tracker: &Tracker) -> bool {
    let is_awaited = |reason: &NotSynced| {
        *reason == NotSynced::Pending || (tracker.checks_once && !matches!(reason, NotSynced::Denied(_)))
    };
    tracker.has_work() || tracker.not_synced_reasons().any(is_awaited)
}

impl Command for Wait {
    fn begin(&mut self, tracker: &mut Tracker, now: Moment) {
        tracker.checks_once = self.checks_once;
        if let Some(subjects) = self.subjects.take() {
            tracker.add_subjects(subjects, Role::Reported, now);
        }
        for id in tracker.targets().map(|(id, _)| id).collect::<Vec<_>>() {
            tracker.start_limit(id, now);
        }
    }

    fn step(&mut self, tracker: &mut Tracker, _outputs: &mut Vec<CommandOutput>, now: Now) -> Option<Outcome> {
        if (self.checks_once || tracker.early_outcome().is_some()) && is_still_reading(tracker) {
            return None;
        }
        match tracker.conclude(now) {
            None if self.checks_once && !tracker.looks_settled() => Some(Outcome::Unsettled),
            outcome => outcome,
        }
    }

    fn reports(&self, tracker: &Tracker) -> Vec<ObjectReport> {
        tracker.reports()
    }
}
