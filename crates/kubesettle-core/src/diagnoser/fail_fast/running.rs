//! The targets whose clocks are running, and which of these clocks must be read again.
//!
//! A clock is read when its target has been examined, when what pauses it may have changed, and when any is due.
//! Progress elsewhere only puts a failure off, so it needs no reading until then.

use std::collections::BTreeSet;

use super::pending::PendingDependencies;
use crate::model::time::Moment;
use crate::tracker::TargetId;

#[derive(Default)]
pub struct RunningClocks {
    all: BTreeSet<TargetId>,
    /// The targets that have been examined since their clocks were last read.
    examined: BTreeSet<TargetId>,
    /// The targets that have a helper, and would name their next helper to the user.
    naming_helpers: BTreeSet<TargetId>,
    /// As of the last reading.
    first_helpers: [Option<TargetId>; 3],
    /// No target runs out of patience before then, unless its clock is read again first.
    next_failure: Option<Moment>,
    is_any_overdue: bool,
}

impl RunningClocks {
    pub fn note_examined(&mut self, id: TargetId) {
        self.all.insert(id);
        self.examined.insert(id);
    }

    pub fn remove(&mut self, id: TargetId) {
        self.all.remove(&id);
        self.examined.remove(&id);
        self.naming_helpers.remove(&id);
        if self.all.is_empty() {
            self.next_failure = None;
        }
    }

    pub fn next_failure(&self) -> Option<Moment> {
        self.next_failure
    }

    /// The targets whose clocks must be read now. Give each result to [`Self::note_reading`].
    pub fn take_due(&mut self, pending: &PendingDependencies, now: Moment) -> BTreeSet<TargetId> {
        let mut due = std::mem::take(&mut self.examined);
        let helpers = pending.first_helpers();
        let former = std::mem::replace(&mut self.first_helpers, helpers);
        let may_all_have_changed = helpers.map(|id| id.is_some()) != former.map(|id| id.is_some());
        if may_all_have_changed || self.is_any_overdue || self.next_failure.is_some_and(|next| next <= now) {
            due.clone_from(&self.all);
        } else if helpers != former {
            due.extend(&self.naming_helpers);
        }
        // A target cannot help itself, so the first helper depends on the second.
        due.extend(helpers.into_iter().chain(former).flatten().filter(|id| self.all.contains(id)));
        if due.len() == self.all.len() {
            self.next_failure = None;
            self.is_any_overdue = false;
        }
        due
    }

    /// `failure` is when the target fails if nothing changes.
    pub fn note_reading(&mut self, id: TargetId, failure: Option<Moment>, names_helpers: bool, now: Moment) {
        match failure {
            Some(failure) if failure <= now => self.is_any_overdue = true,
            Some(failure) => self.next_failure = Some(self.next_failure.map_or(failure, |next| next.min(failure))),
            None => {}
        }
        if names_helpers {
            self.naming_helpers.insert(id);
        } else {
            self.naming_helpers.remove(&id);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn all_clocks_are_read_only_when_one_is_due_or_help_comes_or_goes() {
        let at = |seconds| Moment(Duration::from_secs(seconds));
        let id = TargetId::numbered;
        let readings = |running: &mut RunningClocks, pending: &PendingDependencies, now| {
            let due = running.take_due(pending, at(now));
            due.iter().for_each(|id| running.note_reading(*id, Some(at(30)), false, at(now)));
            due.len()
        };
        let mut running = RunningClocks::default();
        let mut pending = PendingDependencies::default();
        (0..100).for_each(|number| running.note_examined(id(number)));
        assert_eq!([0, 1].map(|now| readings(&mut running, &pending, now)), [100, 0]);
        running.note_examined(id(7));
        assert_eq!(readings(&mut running, &pending, 2), 1);

        pending.under_way.extend([id(200), id(201)]);
        assert_eq!(readings(&mut running, &pending, 3), 100);
        pending.under_way.pop_first();
        assert_eq!(readings(&mut running, &pending, 4), 0);
        pending.under_way.pop_first();
        assert_eq!([5, 29, 30, 30].map(|now| readings(&mut running, &pending, now)), [100, 0, 100, 100]);
    }
}
