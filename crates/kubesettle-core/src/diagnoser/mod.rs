//! Finds out why targets have not settled, and fails those that will not. It can never make one pass.
//!
//! The [`Diagnoser`] runs beside a [`Tracker`], which it sees through [`crate::tracker::inspect`]. To *examine* a
//! target is to read its [`evidence`], have `diagnosis` find the problems in it, fetch the [`logs`] that they point to,
//! and attach the findings to the target's report. The problems also go to [`fail_fast`], which decides when to give
//! up.
//!
//! A target is examined whenever it has been judged. New evidence leads to a *review*, which examines all unsettled
//! targets, at the pace that [`schedule`] allows.

mod evidence;
mod examination;
mod fail_fast;
pub mod logs;
mod schedule;
mod state;

use std::collections::BTreeMap;
use std::time::Duration;

use self::evidence::Evidence;
use self::examination::Examination;
use self::fail_fast::FailFast;
use self::logs::{LogEvent, LogReader};
use self::schedule::Schedule;
use self::state::TargetState;
use crate::model::time::{Moment, Now};
use crate::tracker::inspect::TargetEvent;
use crate::tracker::stream::{Observation, StreamId};
use crate::tracker::{TargetId, Tracker};

/// A target with more pods changes too often to be examined each time, and waits for the next review.
const MAX_PODS_EXAMINED_AT_ONCE: usize = 20;

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Waiting,
    /// The outcome is decided. The verdicts stand, and only evidence is still gathered.
    Closing,
    /// Evidence that has not arrived must be done without.
    OutOfTime,
}

pub struct Diagnoser {
    follows_logs: bool,
    phase: Phase,
    /// Whether the command has changed any object.
    follows_a_change: bool,
    states: BTreeMap<TargetId, Box<TargetState>>,
    evidence: Evidence,
    logs: LogReader,
    schedule: Schedule,
    fail_fast: FailFast,
}

impl Diagnoser {
    pub fn new(deadline: Moment, follows_logs: bool) -> Self {
        Self {
            follows_logs,
            phase: Phase::Waiting,
            follows_a_change: false,
            states: BTreeMap::new(),
            evidence: Evidence::default(),
            logs: LogReader::default(),
            schedule: Schedule::new(deadline),
            fail_fast: FailFast::default(),
        }
    }

    /// Takes in the changes to the tracker's targets. Call it after a command has had the tracker.
    pub fn sync_with(&mut self, tracker: &mut Tracker) {
        for event in tracker.take_events() {
            match event {
                TargetEvent::Changed(at) => {
                    self.follows_a_change = true;
                    self.fail_fast.note_progress(at);
                }
                TargetEvent::Dropped(id) => {
                    if let Some(mut state) = self.states.remove(&id) {
                        self.evidence.release(&mut state.interests);
                    }
                    self.fail_fast.forget(id);
                }
            }
        }
    }

    /// Takes in what a stream has delivered, if that is one of the diagnoser's.
    pub fn observe(&mut self, id: StreamId, observation: Observation, tracker: &mut Tracker, now: Now) {
        let (_, outbox) = tracker.inspect();
        if self.evidence.observe(id, observation, now.moment, outbox) {
            self.request_review(now.moment);
        }
    }

    pub fn handle_log(&mut self, id: StreamId, event: LogEvent, tracker: &mut Tracker, now: Now) {
        if !matches!(event, LogEvent::Lines(_)) {
            self.request_review(now.moment);
        }
        if let Some(update) = self.logs.handle(id, event) {
            tracker.notify(update);
        }
    }

    /// Examines the targets that have just been judged, or all if a review is due, and fails those out of patience.
    pub fn advance(&mut self, tracker: &mut Tracker, mut judged: Vec<TargetId>, now: Now) {
        self.sync_with(tracker);
        let (view, _) = tracker.inspect();
        let judged_count = judged.len();
        judged.retain(|id| {
            self.pod_count(*id) <= MAX_PODS_EXAMINED_AT_ONCE
                || view.target(*id).is_none_or(|target| target.is_settled())
        });
        if judged.len() < judged_count {
            self.request_review(now.moment);
        }
        judged.extend(self.schedule.take_due_targets(now.moment).intersection(view.unsettled()));
        let is_review_due = self.schedule.is_review_due(now.moment);
        if is_review_due {
            self.review(tracker, now);
        } else {
            for id in judged {
                self.examine(id, tracker, now);
            }
        }

        let mut overdue = self.fail_fast.overdue(tracker, self.phase, now);
        // Time alone can have changed a diagnosis, so a failure rests only on new ones.
        if !overdue.is_empty() && !is_review_due {
            self.review(tracker, now);
            overdue = self.fail_fast.overdue(tracker, self.phase, now);
        }
        self.fail_fast.fail_once_confirmed(overdue, tracker, now);
        let (_, outbox) = tracker.inspect();
        self.evidence.plan(now.moment, outbox);
    }

    /// Once the outcome is decided, gathers the last evidence in place of [`Self::advance`].
    ///
    /// Returns whether all of it is in. Out of time, it makes do with what it has.
    pub fn close(&mut self, tracker: &mut Tracker, is_out_of_time: bool, now: Now) -> bool {
        let is_settled = tracker.looks_settled();
        if is_settled && !self.follows_logs {
            return true;
        }
        if self.phase == Phase::Waiting || is_out_of_time {
            self.schedule.review_by(now.moment);
        }
        self.phase = if is_out_of_time { Phase::OutOfTime } else { Phase::Closing };
        tracker.freeze();
        self.advance(tracker, Vec::new(), now);
        let awaits_logs = self.logs.is_following_to_an_end() || !is_settled && self.logs.is_reading_a_tail();
        is_out_of_time || !self.evidence.is_listing() && !awaits_logs
    }

    /// When to call [`Self::advance`] even if nothing arrives.
    pub fn next_wake(&self) -> Option<Moment> {
        self.schedule.next_wake().into_iter().chain(self.fail_fast.next_wake()).min()
    }

    fn request_review(&mut self, now: Moment) {
        if self.phase == Phase::Waiting {
            self.schedule.review_after_pause(now);
        } else {
            self.schedule.review_by(now);
        }
    }

    /// As of the target's last examination.
    fn pod_count(&self, id: TargetId) -> usize {
        self.states.get(&id).map_or(0, |state| state.pod_count())
    }

    /// Examines every target that is unsettled, or whose logs may have to be followed.
    fn review(&mut self, tracker: &mut Tracker, now: Now) {
        let (view, _) = tracker.inspect();
        let ids: Vec<_> = if self.follows_logs {
            view.targets().map(|target| target.id).collect()
        } else {
            view.unsettled().iter().copied().collect()
        };
        let pods: usize = ids.iter().map(|id| self.pod_count(*id)).sum();
        self.schedule.note_review(ids.len() + pods, now.moment);
        self.evidence.begin_review();
        for id in ids {
            self.examine(id, tracker, now);
        }
        let (view, _) = tracker.inspect();
        self.evidence.end_review(view.streams);
    }

    fn examine(&mut self, id: TargetId, tracker: &mut Tracker, now: Now) {
        let (view, outbox) = tracker.inspect();
        let Some(target) = view.target(id) else { return };
        if target.is_background() || target.is_held_back || target.is_judged_by_command() {
            return;
        }
        let examination = Examination {
            target,
            view,
            now,
            phase: self.phase,
            follows_logs: self.follows_logs,
            follows_a_change: self.follows_a_change,
            state: self.states.entry(id).or_default(),
            logs: &mut self.logs,
            schedule: &mut self.schedule,
            fail_fast: &mut self.fail_fast,
            outbox,
        };
        let result = examination.run(&mut self.evidence);
        if let Some(findings) = result.new_findings {
            tracker.set_findings(id, findings);
        }
        self.fail_fast.note_examined(id, result.is_stale);
        if result.is_terminal && !result.is_stale && self.phase == Phase::Waiting {
            self.fail_fast.fail(id, Duration::ZERO, tracker);
        }
    }
}
