//! Measures one target's patience.

use std::collections::BTreeSet;
use std::time::Duration;

use super::pending::PendingDependencies;
use crate::diagnosis::Progress;
use crate::diagnosis::problem::{FailFastPolicy, MayBeFixedBy, Retry};
use crate::model::time::{Moment, Now, ROUNDING};
use crate::tracker::TargetId;

const MAX_NAMED_HELPERS: usize = 3;

#[derive(Default)]
pub struct Clock {
    /// One for each problem that fails the target if it lasts.
    policies: Vec<FailFastPolicy>,
    has_pod_in_progress: bool,
    /// `None` while there is no such problem.
    started_at: Option<Moment>,
    best_progress: Option<Progress>,
    pauses: Vec<Pause>,
    /// The helpers that the user has been told of.
    named_helpers: BTreeSet<TargetId>,
    /// Whether the last examination lacked evidence, so that the clock must not run out on what came before.
    pub is_stale: bool,
}

/// The clock does not run for a problem while something that may fix it is under way.
struct Pause {
    fixed_by: MayBeFixedBy,
    is_active: bool,
    /// When it was last seen to be active, or to have ended.
    updated_at: Now,
}

impl Clock {
    /// Returns whether the target has got further than ever before.
    pub fn note_progress(&mut self, progress: Progress) -> bool {
        let before = self.best_progress.unwrap_or(progress);
        let best = Progress {
            pods: before.pods.max(progress.pods),
            init_containers: before.init_containers.max(progress.init_containers),
        };
        self.best_progress = Some(best);
        best != before
    }

    pub fn note_problems(&mut self, policies: Vec<FailFastPolicy>, has_pod_in_progress: bool, now: Moment) {
        if policies.is_empty() {
            return self.stop();
        }
        self.started_at.get_or_insert(now);
        self.policies = policies;
        self.has_pod_in_progress = has_pod_in_progress;
    }

    pub fn stop(&mut self) {
        self.started_at = None;
        self.policies = Vec::new();
    }

    pub fn is_running(&self) -> bool {
        self.started_at.is_some()
    }

    /// Pauses the clock for each problem that may yet be fixed. Returns a helper that is a reason for that.
    pub fn update_pauses(&mut self, id: TargetId, pending: &PendingDependencies, now: Now) -> Option<TargetId> {
        let fixes: BTreeSet<_> = self.policies.iter().map(|policy| policy.fixed_by).collect();
        self.pauses.retain(|pause| fixes.contains(&pause.fixed_by));
        for &fixed_by in &fixes {
            let own_pod_may_help = fixed_by >= MayBeFixedBy::TargetsOrOwnPods && self.has_pod_in_progress;
            let is_active = own_pod_may_help || pending.helper(id, fixed_by).is_some();
            let updated = Pause { fixed_by, is_active, updated_at: now };
            match self.pauses.iter_mut().find(|pause| pause.fixed_by == fixed_by) {
                Some(pause) if is_active || pause.is_active => *pause = updated,
                None if is_active => self.pauses.push(updated),
                _ => {}
            }
        }
        pending.helper(id, *fixes.first()?)
    }

    pub fn may_name_helpers(&self) -> bool {
        self.named_helpers.len() < MAX_NAMED_HELPERS
    }

    /// Returns whether the user should be told of this helper, which is so only once.
    pub fn name_helper(&mut self, helper: TargetId) -> bool {
        self.may_name_helpers() && self.named_helpers.insert(helper)
    }

    /// When the target fails if nothing changes, and after how long a patience.
    pub fn runs_out(&self, last_progress: Option<Now>, patience: Duration) -> Option<(Moment, Duration)> {
        if self.is_stale {
            return None;
        }
        self.policies.iter().filter_map(|policy| self.runs_out_for(policy, last_progress, patience)).min()
    }

    fn runs_out_for(
        &self,
        policy: &FailFastPolicy,
        last_progress: Option<Now>,
        patience: Duration,
    ) -> Option<(Moment, Duration)> {
        let pause = self.pauses.iter().find(|pause| pause.fixed_by == policy.fixed_by);
        if policy.retry == Retry::Possible || pause.is_some_and(|pause| pause.is_active) {
            return None;
        }
        let patience = patience.saturating_mul(policy.patience_factor);
        let mut due = self.started_at? + patience;
        let pause_ended = pause.map(|pause| pause.updated_at);
        if let Some(change) = pause_ended.into_iter().chain(last_progress).max_by_key(|at| at.moment) {
            due = due.max(change.moment + patience);
            // What is backing off has not been tried since the change that may have fixed it.
            if policy.last_attempt_at.and_then(|at| at.checked_add(ROUNDING).ok()) < change.server {
                due = due.max(change.moment + policy.max_back_off);
            }
        }
        match policy.retry {
            // The instance that is running when the patience ends gets its chance, and a later one does not.
            Retry::Since(start) if start < due => None,
            _ => Some((due, patience)),
        }
    }
}
