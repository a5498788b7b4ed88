//! Which targets must be judged again, and when. Only these are checked, so the work follows the changes.

use std::collections::BTreeSet;

use super::TargetId;
use crate::model::time::Moment;

#[derive(Default)]
pub struct JudgeQueue {
    /// The targets to judge at the next `advance`.
    due: BTreeSet<TargetId>,
    /// The targets that an event has touched while they were throttled, each with the end of that.
    deferred: BTreeSet<(Moment, TargetId)>,
    /// When time alone may change a verdict.
    wakes: BTreeSet<(Moment, TargetId)>,
    /// `None` unless the command asks which targets have been judged.
    recently_judged: Option<BTreeSet<TargetId>>,
}

impl JudgeQueue {
    pub fn push(&mut self, id: TargetId) {
        self.due.insert(id);
    }

    pub fn extend(&mut self, ids: impl IntoIterator<Item = TargetId>) {
        self.due.extend(ids);
    }

    pub fn pop(&mut self) -> Option<TargetId> {
        self.due.pop_first()
    }

    pub fn has_due(&self) -> bool {
        !self.due.is_empty()
    }

    pub fn defer(&mut self, id: TargetId, until: Moment) {
        self.deferred.insert((until, id));
    }

    /// Queues the deferred targets whose time has come.
    pub fn release_deferred(&mut self, now: Moment) {
        while let Some(id) = pop_due(&mut self.deferred, now) {
            self.push(id);
        }
    }

    /// Replaces the time at which the target wakes.
    pub fn move_wake(&mut self, id: TargetId, from: Option<Moment>, to: Option<Moment>) {
        if let Some(from) = from {
            self.wakes.remove(&(from, id));
        }
        if let Some(to) = to {
            self.wakes.insert((to, id));
        }
    }

    /// Queues one target whose time to wake has come, and returns it.
    pub fn wake_one(&mut self, now: Moment) -> Option<TargetId> {
        let id = pop_due(&mut self.wakes, now)?;
        self.push(id);
        Some(id)
    }

    pub fn next_wake(&self) -> Option<Moment> {
        [&self.wakes, &self.deferred].into_iter().filter_map(BTreeSet::first).map(|(due, _)| *due).min()
    }

    pub fn note_judged(&mut self, ids: &[TargetId]) {
        if let Some(recently_judged) = &mut self.recently_judged {
            recently_judged.extend(ids);
        }
    }

    pub fn take_judged(&mut self) -> BTreeSet<TargetId> {
        self.recently_judged.replace(BTreeSet::new()).unwrap_or_default()
    }
}

fn pop_due(timers: &mut BTreeSet<(Moment, TargetId)>, now: Moment) -> Option<TargetId> {
    let &(due, id) = timers.first()?;
    if due > now {
        return None;
    }
    timers.pop_first();
    Some(id)
}
