//! The targets that cannot be judged just now, by the reason.

use std::collections::BTreeSet;

use super::TargetId;
use super::streams::NotSynced;

#[derive(Default)]
pub struct BlindTargets {
    pending: BTreeSet<TargetId>,
    disconnected: BTreeSet<TargetId>,
    denied: BTreeSet<TargetId>,
}

impl BlindTargets {
    /// With `None`, the target can be judged or is no longer one.
    pub fn set(&mut self, id: TargetId, blind: Option<&NotSynced>) {
        for (targets, is_member) in [
            (&mut self.pending, matches!(blind, Some(NotSynced::Pending))),
            (&mut self.disconnected, matches!(blind, Some(NotSynced::Disconnected(_)))),
            (&mut self.denied, matches!(blind, Some(NotSynced::Denied(_)))),
        ] {
            if is_member {
                targets.insert(id);
            } else {
                targets.remove(&id);
            }
        }
    }

    /// One target for each reason that any has.
    pub fn examples(&self) -> impl Iterator<Item = TargetId> {
        [&self.pending, &self.disconnected, &self.denied].into_iter().filter_map(|targets| targets.first().copied())
    }
}
