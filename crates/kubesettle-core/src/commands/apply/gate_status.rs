//! What an object means for a gate that it is part of.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::entry::{Entry, Stage};
use crate::Change;
use crate::model::time::Moment;
use crate::rules::Verdict;
use crate::tracker::{TargetId, Tracker};

/// The API server learns of a webhook and its endpoints from caches. Until it has, a write can slip past it.
const WEBHOOK_DELAY: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub enum GateStatus {
    /// It has settled, as this target shows if it has one.
    Passed(Option<TargetId>),
    /// It cannot settle before these objects have been written, as a Service cannot before its workload.
    Needs(Vec<usize>),
    Unsettled,
}

#[derive(Default)]
pub struct GateStatuses {
    /// The index of each target's entry.
    indexes: BTreeMap<TargetId, usize>,
    /// When time alone changes the status of an entry.
    wakes: BTreeSet<(Moment, usize)>,
}

impl GateStatuses {
    pub fn note_tracked(&mut self, index: usize, id: TargetId) {
        self.indexes.insert(id, index);
    }

    pub fn index_of(&self, id: TargetId) -> Option<usize> {
        self.indexes.get(&id).copied()
    }

    pub fn next_wake(&self, now: Moment) -> Option<Moment> {
        self.wakes.iter().map(|(due, _)| *due).find(|due| *due > now)
    }

    /// The entries whose time has come.
    pub fn take_woken(&mut self, now: Moment) -> Vec<usize> {
        self.wakes.extract_if(..=(now, usize::MAX), |_| true).map(|(_, index)| index).collect()
    }

    pub fn of(&mut self, index: usize, entries: &[Entry], tracker: &Tracker, now: Moment) -> GateStatus {
        let entry = &entries[index];
        let (change, target) = match (&entry.stage, entry.tracked.and_then(|id| tracker.target(id))) {
            (Stage::LeftOut | Stage::Decided(Verdict { settled: true, .. }, _), _) => return GateStatus::Passed(None),
            (Stage::Written(change), Some(target)) => (*change, target),
            _ => return GateStatus::Unsettled,
        };
        if !target.is_settled() {
            let held_back = tracker.held_back_dependencies(target.id);
            let unwritten: Vec<_> = held_back.into_iter().filter_map(|id| self.index_of(id)).collect();
            return if unwritten.is_empty() { GateStatus::Unsettled } else { GateStatus::Needs(unwritten) };
        }
        let is_new = target.spec.is_webhook() && (change != Change::Unchanged || target.settled_at.is_some());
        if is_new
            && let Some(since) = target.settled_since
            && since + WEBHOOK_DELAY > now
        {
            self.wakes.insert((since + WEBHOOK_DELAY, index));
            return GateStatus::Unsettled;
        }
        GateStatus::Passed(Some(target.id))
    }
}
