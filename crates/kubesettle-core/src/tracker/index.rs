//! Finds the few targets that something may affect, without going through all of them.

use std::collections::BTreeSet;

use super::TargetId;
use crate::model::index_key::IndexKey;

#[derive(Default)]
pub struct Index(BTreeSet<(IndexKey, TargetId)>);

impl Index {
    pub fn insert(&mut self, keys: impl IntoIterator<Item = IndexKey>, target: TargetId) {
        self.0.extend(keys.into_iter().map(|key| (key, target)));
    }

    pub fn remove(&mut self, keys: impl IntoIterator<Item = IndexKey>, target: TargetId) {
        for key in keys {
            self.0.remove(&(key, target));
        }
    }

    /// In the order in which they became targets.
    pub fn get(&self, key: IndexKey) -> impl Iterator<Item = TargetId> + use<'_> {
        self.0.range((key, TargetId::FIRST)..).take_while(move |(other, _)| *other == key).map(|(_, id)| *id)
    }

    /// The key that the fewest targets have.
    ///
    /// A label such as `release=shop` can be on everything, and would make each target a candidate.
    pub fn rarest(&self, keys: impl IntoIterator<Item = IndexKey>) -> Option<IndexKey> {
        // In step, so that only as many are counted as the rarest has.
        let mut counts: Vec<_> = keys.into_iter().map(|key| (key, self.get(key))).collect();
        while counts.len() > 1 {
            for (key, targets) in &mut counts {
                if targets.next().is_none() {
                    return Some(*key);
                }
            }
        }
        counts.first().map(|(key, _)| *key)
    }
}
