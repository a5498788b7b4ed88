//! The command's deadline, and the targets' own time limits that are running.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::TargetId;
use crate::model::time::Moment;

/// This long before time runs out the streams are listed again, which leaves time to confirm a success.
pub const RELIST_MARGIN: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Deadlines {
    of_command: Moment,
    /// When each target's limit ends, and how long it is.
    by_target: BTreeMap<TargetId, (Moment, Duration)>,
    by_end: BTreeSet<(Moment, TargetId)>,
    /// When the streams were last listed again because time was about to run out.
    last_relist: Moment,
}

impl Deadlines {
    pub fn new(of_command: Moment) -> Self {
        Self { of_command, ..Self::default() }
    }

    pub fn of_command(&self) -> Moment {
        self.of_command
    }

    /// A limit that is running already stays as it is.
    pub fn start_limit(&mut self, id: TargetId, limit: Duration, now: Moment) {
        let (end, _) = *self.by_target.entry(id).or_insert((now + limit, limit));
        self.by_end.insert((end, id));
    }

    pub fn remove_limit(&mut self, id: TargetId) {
        if let Some((end, _)) = self.by_target.remove(&id) {
            self.by_end.remove(&(end, id));
        }
    }

    /// The first of the targets whose limits have run out, with its limit.
    pub fn overdue(&self, now: Moment) -> Option<(TargetId, Duration)> {
        let id = self.by_end.iter().take_while(|(end, _)| *end <= now).map(|(_, id)| *id).min()?;
        self.by_target.get(&id).map(|(_, limit)| (id, *limit))
    }

    /// Whether the streams must be listed again now. It is true once for each time that is about to run out.
    pub fn take_relist(&mut self, now: Moment) -> bool {
        let is_due = self.next_relist().is_some_and(|due| due <= now);
        if is_due {
            self.last_relist = now;
        }
        is_due
    }

    fn next_relist(&self) -> Option<Moment> {
        let last_covered = self.last_relist + RELIST_MARGIN;
        let mut later_ends = self.by_end.range((last_covered, TargetId::FIRST)..).map(|(end, _)| *end);
        let next_limit = later_ends.find(|end| *end > last_covered);
        let ends = next_limit.into_iter().chain([self.of_command]);
        ends.map(|end| Moment(end.0.saturating_sub(RELIST_MARGIN))).filter(|due| *due > self.last_relist).min()
    }

    pub fn next_wake(&self) -> Option<Moment> {
        let next_limit = self.by_end.first().map(|(end, _)| *end);
        next_limit.into_iter().chain(self.next_relist()).min()
    }
}
