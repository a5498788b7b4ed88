//! Decides when trouble has lasted long enough to fail a target.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::diagnosis::Progress;
use crate::diagnosis::symptom::{Cure, Doom};
use crate::time::{Moment, Now};
use crate::tracker::TargetId;

/// Times in objects are rounded down to whole seconds.
const ROUNDING: Duration = Duration::from_secs(1);

/// What the targets of a command may still do for each other.
#[derive(Default)]
pub struct Hopes {
    /// The last write that changed something, or the last step forward of any target.
    pub last_progress: Option<Now>,
    /// The targets that have not settled and show no sign that they will not.
    pub under_way: BTreeSet<TargetId>,
    /// Any of these may yet create a Secret.
    pub unsettled_resources: BTreeSet<TargetId>,
}

impl Hopes {
    /// Another target that may yet cure a symptom of this one.
    pub fn helper(&self, id: TargetId, cure: Cure) -> Option<TargetId> {
        let under_way = self.under_way.iter().filter(|_| cure >= Cure::OtherTargets);
        let resources = self.unsettled_resources.iter().filter(|_| cure >= Cure::AnyPodOrResource);
        under_way.chain(resources).copied().find(|other| *other != id)
    }
}

/// One target's clock.
#[derive(Default)]
pub struct Clock {
    dooms: Vec<Doom>,
    has_pod_under_way: bool,
    first_symptom: Option<Moment>,
    best: Option<Progress>,
    /// For each kind of cure: whether one is in sight, and when that was last so.
    holds: Vec<(Cure, bool, Now)>,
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

    pub fn note_symptoms(&mut self, dooms: Vec<Doom>, has_pod_under_way: bool, now: Moment) {
        self.first_symptom = (!dooms.is_empty()).then(|| self.first_symptom.unwrap_or(now));
        (self.dooms, self.has_pod_under_way) = (dooms, has_pod_under_way);
    }

    pub fn is_running(&self) -> bool {
        self.first_symptom.is_some()
    }

    /// Holds the clock for each symptom that may yet be cured. Returns another target that is a reason for that.
    pub fn hold(&mut self, id: TargetId, hopes: &Hopes, now: Now) -> Option<TargetId> {
        let cures: BTreeSet<_> = self.dooms.iter().map(|doom| doom.cure).collect();
        self.holds.retain(|(cure, ..)| cures.contains(cure));
        for cure in cures.iter().copied() {
            let is_held = hopes.helper(id, cure).is_some() || cure >= Cure::AnyPod && self.has_pod_under_way;
            match self.holds.iter_mut().find(|(held, ..)| *held == cure) {
                Some(hold) if is_held || hold.1 => *hold = (cure, is_held, now),
                None if is_held => self.holds.push((cure, true, now)),
                _ => {}
            }
        }
        hopes.helper(id, *cures.first()?)
    }

    /// When the target fails if nothing changes, and after how long a patience.
    pub fn due(&self, hopes: &Hopes, patience: Duration) -> Option<(Moment, Duration)> {
        let first_symptom = self.first_symptom?;
        let due = |doom: &Doom| {
            let hold = self.holds.iter().find(|(cure, ..)| *cure == doom.cure);
            if doom.is_retrying || hold.is_some_and(|(_, is_held, _)| *is_held) {
                return None;
            }
            let change = hold.map(|(.., at)| *at).into_iter().chain(hopes.last_progress).max_by_key(|at| at.moment);
            let patience = patience.saturating_mul(doom.patience);
            let due = change.map_or(first_symptom, |change| change.moment.max(first_symptom)) + patience;
            // What is backing off has not been tried since the change that may have cured it.
            let untried =
                change.filter(|change| doom.tried_at.and_then(|at| at.checked_add(ROUNDING).ok()) < change.server);
            Some((untried.map_or(due, |change| due.max(change.moment + doom.longest_back_off)), patience))
        };
        self.dooms.iter().filter_map(due).min()
    }
}
