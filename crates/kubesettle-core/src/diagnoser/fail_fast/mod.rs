//! The fail-fast policy: decides when trouble has lasted long enough to fail a target.
//!
//! A target with a problem that is unlikely to pass has a [`Clock`], which runs out after the patience. Progress of any
//! target restarts it. It is paused while another target, a *helper*, may still fix the problem.

mod clock;
mod pending;
mod running;

use std::collections::BTreeMap;
use std::time::Duration;

use self::clock::Clock;
use self::pending::{Help, PendingDependencies};
use self::running::RunningClocks;
use super::Phase;
use crate::diagnosis::Diagnosis;
use crate::diagnosis::problem::Severity;
use crate::model::time::{Moment, Now};
use crate::rules::Verdict;
use crate::tracker::target::Target;
use crate::tracker::{Round, TargetId, Tracker};
use crate::{Criteria, State, Update};

#[derive(Default)]
pub struct FailFast {
    clocks: BTreeMap<TargetId, Box<Clock>>,
    running: RunningClocks,
    pending: PendingDependencies,
    /// The last write that changed something, or the last step forward of any target.
    last_progress: Option<Now>,
    /// The reads that come before a failure for lack of progress.
    round: Round,
}

impl FailFast {
    pub fn note_progress(&mut self, now: Now) {
        self.last_progress = Some(now);
    }

    pub fn forget(&mut self, id: TargetId) {
        self.clocks.remove(&id);
        self.pending.set(id, Help::default());
        self.running.remove(id);
    }

    /// Stops the target's clock, which still remembers how far the target has got.
    pub fn note_settled(&mut self, id: TargetId) {
        if let Some(clock) = self.clocks.get_mut(&id) {
            clock.stop();
        }
        self.pending.set(id, Help::default());
    }

    /// Notes a target that cannot be diagnosed yet. It may still be what another is waiting for.
    pub fn note_unseen(&mut self, target: &Target) {
        self.pending.set(target.id, Help::of_unseen(target));
    }

    /// Notes the diagnosis of an unsettled target. Returns whether a problem calls for it to fail at once.
    pub fn note_diagnosis(
        &mut self,
        target: &Target,
        verdict: &Verdict,
        diagnosis: &Diagnosis<'_>,
        criteria: &Criteria,
        now: Now,
    ) -> bool {
        let mut policies = Vec::new();
        let mut is_terminal = false;
        for problem in &diagnosis.problems {
            match problem.severity {
                Severity::MayResolve => {}
                Severity::FailsIfPersistent(policy) => policies.push(policy),
                Severity::Terminal => is_terminal = true,
            }
        }
        self.pending.set(target.id, Help::of(target, verdict, diagnosis, &policies));
        let clock = self.clocks.entry(target.id).or_default();
        if clock.note_progress(diagnosis.progress) {
            self.last_progress = Some(now);
        }
        if !criteria.fail_fast || !may_fail_early(target, verdict) {
            clock.stop();
            return false;
        }
        clock.note_problems(policies, diagnosis.has_pod_in_progress, now.moment);
        is_terminal
    }

    /// Call this at the end of each examination. After a stale one the clock cannot run out.
    pub fn note_examined(&mut self, id: TargetId, is_stale: bool) {
        match self.clocks.get_mut(&id) {
            Some(clock) if clock.is_running() => {
                clock.is_stale = is_stale;
                self.running.note_examined(id);
            }
            _ => self.running.remove(id),
        }
    }

    pub fn next_wake(&self) -> Option<Moment> {
        self.running.next_failure()
    }

    /// The targets that are out of patience, each with the patience that it had.
    pub fn overdue(&mut self, tracker: &mut Tracker, phase: Phase, now: Now) -> Vec<(TargetId, Duration)> {
        let (view, outbox) = tracker.inspect();
        if phase != Phase::Waiting || view.checks_once {
            self.running = RunningClocks::default();
        }
        let mut overdue = Vec::new();
        for id in self.running.take_due(&self.pending, now.moment) {
            let target = view.target(id).filter(|target| !target.has_failed());
            let (Some(target), Some(clock)) = (target, self.clocks.get_mut(&id)) else {
                self.running.remove(id);
                continue;
            };
            let helper = clock.update_pauses(id, &self.pending, now);
            if let Some(helper) = helper
                && clock.name_helper(helper)
                && let Some(helper) = view.target(helper).map(|helper| helper.spec.reference())
            {
                let notice = format!("it is given more time, as it may need {helper}, which has not settled");
                outbox.notify(Update::notice_about(target.spec.reference(), notice));
            }
            let failure = clock.runs_out(self.last_progress, view.criteria.patience);
            if let Some((due, patience)) = failure
                && due <= now.moment
            {
                overdue.push((id, patience));
            }
            let names_helpers = helper.is_some() && clock.may_name_helpers();
            self.running.note_reading(id, failure.map(|(due, _)| due), names_helpers, now.moment);
        }
        overdue
    }

    /// Fails these targets once fresh reads still show them as overdue. A watch that shows no progress may be dead.
    pub fn fail_once_confirmed(&mut self, overdue: Vec<(TargetId, Duration)>, tracker: &mut Tracker, now: Now) {
        let ids: Vec<_> = overdue.iter().map(|(id, _)| *id).collect();
        if !ids.is_empty() && !tracker.has_reread(&ids, &mut self.round, now) {
            return;
        }
        self.round = Round::default();
        for (id, patience) in overdue {
            self.fail(id, patience, tracker);
        }
    }

    /// Fails a target that has had this much patience.
    pub fn fail(&mut self, id: TargetId, patience: Duration, tracker: &mut Tracker) {
        self.pending.set(id, Help::default());
        let prefix = if patience.is_zero() { String::new() } else { format!("no progress for {patience:?}; ") };
        tracker.fail(id, &prefix);
    }
}

fn may_fail_early(target: &Target, verdict: &Verdict) -> bool {
    verdict.state == State::Progressing
        // A condition of the user's may be about the very trouble, and the wait for it is theirs to end.
        && target.is_judged_by_its_rule()
        // Pods that are on their way out need not work.
        && !target.scaling.as_ref().is_some_and(|scaling| scaling.is_leaving)
}
