//! The targets, with the indexes that spare a pass over all of them.

use std::collections::{BTreeMap, BTreeSet};

use super::TargetId;
use super::streams::NotSynced;
use super::target::Target;
use crate::model::resource::Resource;

#[derive(Default)]
pub struct Targets {
    by_id: BTreeMap<TargetId, Box<Target>>,
    /// How many targets there are of each resource that has any.
    counts: BTreeMap<Resource, usize>,
    /// The targets that keep the command from succeeding.
    unsettled: BTreeSet<TargetId>,
    // The targets that cannot be judged just now, by the reason.
    pending: BTreeSet<TargetId>,
    disconnected: BTreeSet<TargetId>,
    denied: BTreeSet<TargetId>,
}

impl Targets {
    pub fn insert(&mut self, target: Target) {
        let id = target.id;
        if !target.is_background() {
            self.unsettled.insert(id);
        }
        *self.counts.entry(target.spec.resource.clone()).or_default() += 1;
        self.by_id.insert(id, Box::new(target));
        self.index_sync_state(id);
    }

    pub fn remove(&mut self, id: TargetId) -> Option<Box<Target>> {
        let target = self.by_id.remove(&id)?;
        self.unsettled.remove(&id);
        self.index_sync_state(id);
        if let Some(count) = self.counts.get_mut(&target.spec.resource) {
            *count -= 1;
            if *count == 0 {
                self.counts.remove(&target.spec.resource);
            }
        }
        Some(target)
    }

    pub fn get(&self, id: TargetId) -> Option<&Target> {
        self.by_id.get(&id).map(Box::as_ref)
    }

    pub fn get_mut(&mut self, id: TargetId) -> Option<&mut Target> {
        self.by_id.get_mut(&id).map(Box::as_mut)
    }

    /// In the order in which they were added.
    pub fn iter(&self) -> impl Iterator<Item = &Target> {
        self.by_id.values().map(Box::as_ref)
    }

    pub fn len(&self) -> usize {
        self.by_id.len()
    }

    pub fn has_any_of(&self, resource: &Resource) -> bool {
        self.counts.contains_key(resource)
    }

    /// The workloads that this target follows.
    pub fn workloads_of(&self, follower: TargetId) -> impl Iterator<Item = &Target> {
        self.get(follower).into_iter().flat_map(|target| &target.found.workloads).filter_map(|id| self.get(*id))
    }

    pub fn unsettled(&self) -> &BTreeSet<TargetId> {
        &self.unsettled
    }

    pub fn mark_unsettled(&mut self, id: TargetId) {
        self.unsettled.insert(id);
    }

    pub fn mark_settled(&mut self, id: TargetId) {
        self.unsettled.remove(&id);
    }

    /// Call this whenever the target's `not_synced` may have changed.
    pub fn index_sync_state(&mut self, id: TargetId) {
        let reason = self.by_id.get(&id).and_then(|target| target.not_synced.as_ref());
        for (ids, is_member) in [
            (&mut self.pending, matches!(reason, Some(NotSynced::Pending))),
            (&mut self.disconnected, matches!(reason, Some(NotSynced::Disconnected(_)))),
            (&mut self.denied, matches!(reason, Some(NotSynced::Denied(_)))),
        ] {
            if is_member {
                ids.insert(id);
            } else {
                ids.remove(&id);
            }
        }
    }

    /// Why targets cannot be judged just now, with one example for each kind of reason.
    pub fn not_synced_reasons(&self) -> impl Iterator<Item = &NotSynced> {
        let examples = [&self.pending, &self.disconnected, &self.denied].into_iter().filter_map(BTreeSet::first);
        examples.filter_map(|id| self.get(*id)?.not_synced.as_ref())
    }
}
