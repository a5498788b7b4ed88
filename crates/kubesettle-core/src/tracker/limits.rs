//! The targets' own time limits that are running.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::TargetId;
use crate::model::time::Moment;

#[derive(Default)]
pub struct Limits {
    /// When each ends, and how long it is.
    by_target: BTreeMap<TargetId, (Moment, Duration)>,
    by_end: BTreeSet<(Moment, TargetId)>,
}

impl Limits {
    /// A limit that is running already stays as it is.
    pub fn start(&mut self, id: TargetId, limit: Duration, now: Moment) {
        let (end, _) = *self.by_target.entry(id).or_insert((now + limit, limit));
        self.by_end.insert((end, id));
    }

    pub fn remove(&mut self, id: TargetId) {
        if let Some((end, _)) = self.by_target.remove(&id) {
            self.by_end.remove(&(end, id));
        }
    }

    /// When each limit ends, in order, leaving out those that end before `earliest`.
    pub fn ends_from(&self, earliest: Moment) -> impl Iterator<Item = Moment> {
        self.by_end.range((earliest, TargetId::FIRST)..).map(|(end, _)| *end)
    }

    /// The first of the targets whose limits have run out, with its limit.
    pub fn overdue(&self, now: Moment) -> Option<(TargetId, Duration)> {
        let id = self.by_end.iter().take_while(|(end, _)| *end <= now).map(|(_, id)| *id).min()?;
        self.by_target.get(&id).map(|(_, limit)| (id, *limit))
    }
}
