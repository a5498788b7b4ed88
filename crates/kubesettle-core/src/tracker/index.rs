//! Finds the few targets that something may concern, without going through all of them.

use std::collections::BTreeSet;

use super::TargetId;
use crate::model::index_key::IndexKey;

#[derive(Default)]
pub struct Index(BTreeSet<(IndexKey, TargetId)>);

impl Index {
    pub fn insert(&mut self, marks: impl IntoIterator<Item = IndexKey>, target: TargetId) {
        self.0.extend(marks.into_iter().map(|mark| (mark, target)));
    }

    pub fn remove(&mut self, marks: impl IntoIterator<Item = IndexKey>, target: TargetId) {
        for mark in marks {
            self.0.remove(&(mark, target));
        }
    }

    /// In the order in which they became targets.
    pub fn get(&self, mark: IndexKey) -> impl Iterator<Item = TargetId> + use<'_> {
        self.0.range((mark, TargetId::FIRST)..).take_while(move |(it, _)| *it == mark).map(|(_, id)| *id)
    }

    /// A label such as `release=shop` can be on everything, and would make each target a candidate.
    pub fn rarest(&self, marks: impl IntoIterator<Item = IndexKey>) -> Option<IndexKey> {
        // In step, so that only as many are counted as the rarest has.
        let mut counts: Vec<_> = marks.into_iter().map(|mark| (mark, self.get(mark))).collect();
        while counts.len() > 1 {
            if let Some(rarest) =
                counts.iter_mut().find_map(|(mark, targets)| targets.next().is_none().then_some(*mark))
            {
                return Some(rarest);
            }
        }
        counts.first().map(|(mark, _)| *mark)
    }
}
