//! Decides when trouble has lasted long enough to fail a target.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::State;
use crate::diagnosis::symptom::{FailFastPolicy, MayBeFixedBy, Retry};
use crate::diagnosis::{Diagnosis, Progress};
use crate::model::time::{Moment, Now, ROUNDING};
use crate::rules::Verdict;
use crate::tracker::TargetId;
use crate::tracker::target::Target;

/// What the targets of a command may still do for each other.
#[derive(Default)]
pub struct PendingDependencies {
    /// The last write that changed something, or the last step forward of any target.
    pub last_progress: Option<Now>,
    /// Whether there has been such a write.
    pub follows_a_change: bool,
    /// The targets that have not settled and show no sign that they will not.
    pub under_way: BTreeSet<TargetId>,
    /// Those, and the ones that are in trouble other than a crash loop.
    pub not_crashing: BTreeSet<TargetId>,
    /// Any of these may yet create a Secret.
    pub unsettled_resources: BTreeSet<TargetId>,
}

/// One target's part in the [`PendingDependencies`].
#[derive(Clone, Copy, Default)]
pub struct Promise {
    pub is_under_way: bool,
    pub is_not_crashing: bool,
    pub is_unsettled_resource: bool,
}

impl Promise {
    /// For a target that cannot be diagnosed yet. It may still be what another is waiting for.
    pub fn of_unseen(target: &Target) -> Self {
        Self {
            is_under_way: target.runs_pods(),
            is_not_crashing: false,
            is_unsettled_resource: target.has_unknown_family(),
        }
    }

    pub fn of(target: &Target, verdict: &Verdict, diagnosis: &Diagnosis<'_>, dooms: &[FailFastPolicy]) -> Self {
        // One that waits for the workloads cannot be what they wait for.
        let is_awaited = verdict.state == State::Progressing && !verdict.awaits_workloads;
        let may_help = is_awaited && (target.runs_pods() || target.has_unknown_family() && !diagnosis.is_neglected);
        Self {
            is_under_way: may_help && (dooms.is_empty() || diagnosis.has_pod_under_way),
            is_not_crashing: may_help && dooms.iter().all(|doom| doom.cure != MayBeFixedBy::AnyDependency),
            is_unsettled_resource: is_awaited && target.has_unknown_family(),
        }
    }
}

impl PendingDependencies {
    /// Another target that may yet cure a symptom of this one.
    pub fn helper(&self, id: TargetId, cure: MayBeFixedBy) -> Option<TargetId> {
        let under_way = self.under_way.iter().filter(|_| cure >= MayBeFixedBy::OtherTargets);
        let resources = self.unsettled_resources.iter().filter(|_| cure == MayBeFixedBy::AnyPodOrResource);
        let dependencies = self.not_crashing.iter().filter(|_| cure == MayBeFixedBy::AnyDependency);
        under_way.chain(resources).chain(dependencies).copied().find(|other| *other != id)
    }

    /// The first target of each kind of help. Any other target's helper is among them.
    pub fn first_helpers(&self) -> [Option<TargetId>; 3] {
        [&self.under_way, &self.unsettled_resources, &self.not_crashing].map(|targets| targets.first().copied())
    }

    pub fn set(&mut self, id: TargetId, promise: Promise) {
        for (set, is_member) in [
            (&mut self.under_way, promise.is_under_way),
            (&mut self.not_crashing, promise.is_not_crashing),
            (&mut self.unsettled_resources, promise.is_unsettled_resource),
        ] {
            if is_member {
                set.insert(id)
            } else {
                set.remove(&id)
            };
        }
    }
}

/// One target's clock.
#[derive(Default)]
pub struct Clock {
    dooms: Vec<FailFastPolicy>,
    has_pod_under_way: bool,
    first_symptom: Option<Moment>,
    best: Option<Progress>,
    /// For each kind of cure: whether one is in sight, and when that was last so.
    holds: Vec<(MayBeFixedBy, bool, Now)>,
}

impl Clock {
    /// Returns whether the target has got further than ever before.
    pub fn note_progress(&mut self, progress: Progress) -> bool {
        let before = self.best.unwrap_or(progress);
        let best = Progress {
            pods: before.pods.max(progress.pods),
            init_containers: before.init_containers.max(progress.init_containers),
        };
        self.best = Some(best);
        best != before
    }

    pub fn note_symptoms(&mut self, dooms: Vec<FailFastPolicy>, has_pod_under_way: bool, now: Moment) {
        self.first_symptom = (!dooms.is_empty()).then(|| self.first_symptom.unwrap_or(now));
        (self.dooms, self.has_pod_under_way) = (dooms, has_pod_under_way);
    }

    pub fn is_running(&self) -> bool {
        self.first_symptom.is_some()
    }

    /// Holds the clock for each symptom that may yet be cured. Returns another target that is a reason for that.
    pub fn hold(&mut self, id: TargetId, hopes: &PendingDependencies, now: Now) -> Option<TargetId> {
        let cures: BTreeSet<_> = self.dooms.iter().map(|doom| doom.cure).collect();
        self.holds.retain(|(cure, ..)| cures.contains(cure));
        for cure in cures.iter().copied() {
            let is_held = hopes.helper(id, cure).is_some() || cure >= MayBeFixedBy::AnyPod && self.has_pod_under_way;
            match self.holds.iter_mut().find(|(held, ..)| *held == cure) {
                Some(hold) if is_held || hold.1 => *hold = (cure, is_held, now),
                None if is_held => self.holds.push((cure, true, now)),
                _ => {}
            }
        }
        hopes.helper(id, *cures.first()?)
    }

    /// When the target fails if nothing changes, and after how long a patience.
    pub fn due(&self, hopes: &PendingDependencies, patience: Duration) -> Option<(Moment, Duration)> {
        let first_symptom = self.first_symptom?;
        let due = |doom: &FailFastPolicy| {
            let hold = self.holds.iter().find(|(cure, ..)| *cure == doom.cure);
            if doom.retry == Retry::Possible || hold.is_some_and(|(_, is_held, _)| *is_held) {
                return None;
            }
            let change = hold.map(|(.., at)| *at).into_iter().chain(hopes.last_progress).max_by_key(|at| at.moment);
            let patience = patience.saturating_mul(doom.patience);
            let due = change.map_or(first_symptom, |change| change.moment.max(first_symptom)) + patience;
            // What is backing off has not been tried since the change that may have cured it.
            let untried =
                change.filter(|change| doom.tried_at.and_then(|at| at.checked_add(ROUNDING).ok()) < change.server);
            let due = untried.map_or(due, |change| due.max(change.moment + doom.longest_back_off));
            // The instance that is running when the patience ends gets its chance, and a later one does not.
            (!matches!(doom.retry, Retry::Since(start) if start < due)).then_some((due, patience))
        };
        self.dooms.iter().filter_map(due).min()
    }
}
