//! The workloads that are judged in the background, for the targets that have found them.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::reference::ObjectKey;
use crate::model::resource::PODS;
use crate::rules::DependencyStatus;
use crate::spec::target::TargetSpec;
use crate::tracker::streams::NotSynced;
use crate::tracker::target::{Origin, Role, Target};
use crate::tracker::{TargetId, Tracker};

#[derive(Default)]
pub struct Followed {
    by_key: BTreeMap<ObjectKey, TargetId>,
    followers: BTreeMap<TargetId, Followers>,
    /// The workloads whose last selected pod has gone during a rollout. The selection waits for them in its place.
    between_pods: BTreeSet<TargetId>,
}

#[derive(Default)]
struct Followers {
    ids: BTreeSet<TargetId>,
    /// The workload's state when they were last judged for a change to it.
    last_state: Option<WorkloadState>,
}

/// All that the verdict of a pod takes from its workload.
#[derive(Clone, Copy, PartialEq)]
struct WorkloadState {
    is_synced: bool,
    is_rolling_out: bool,
    has_failed: bool,
}

impl Tracker {
    /// Makes these the workloads that the target follows. A workload that has lost all followers is removed.
    pub(super) fn follow_workloads(&mut self, follower: TargetId, workloads: Vec<TargetSpec>) {
        let mut ids = BTreeSet::new();
        for spec in workloads {
            let key = spec.object_key();
            let id = match self.followed.by_key.get(&key) {
                Some(id) => *id,
                None => self.add_target(spec, Origin::Followed, Role::Background),
            };
            self.followed.by_key.insert(key, id);
            self.followed.followers.entry(id).or_default().ids.insert(follower);
            self.followed.between_pods.remove(&id);
            ids.insert(id);
        }
        let Some(target) = self.targets.get_mut(follower) else { return };
        let is_pod = target.spec.resource == PODS;
        let former = std::mem::replace(&mut target.found.workloads, ids.clone());
        for id in former.difference(&ids) {
            let followers = &mut self.followed.followers.entry(*id).or_default().ids;
            followers.remove(&follower);
            if !followers.is_empty() {
                continue;
            }
            if is_pod && self.target(*id).is_some_and(Target::is_rolling_out) {
                self.followed.between_pods.insert(*id);
            } else {
                self.remove_workload(*id);
            }
        }
    }

    fn remove_workload(&mut self, id: TargetId) {
        self.followed.followers.remove(&id);
        self.followed.between_pods.remove(&id);
        if let Some(spec) = self.remove_target(id) {
            self.followed.by_key.remove(&spec.object_key());
        }
    }

    /// A workload whose next pod the selection waits for, if there is one.
    pub(in crate::tracker) fn workload_between_pods(&self) -> Option<&Target> {
        self.target(*self.followed.between_pods.first()?)
    }

    /// The follower's workloads, or an error if one that we may read cannot be judged just now.
    pub(in crate::tracker) fn workloads_as_dependencies(
        &self,
        follower: TargetId,
    ) -> Result<Vec<DependencyStatus>, NotSynced> {
        let as_dependency = |workload: &Target| match &workload.not_synced {
            None | Some(NotSynced::Denied(_)) => Ok(workload.as_dependency()),
            Some(reason) => Err(reason.clone()),
        };
        self.targets.workloads_of(follower).map(as_dependency).collect()
    }

    /// The targets to judge again now that this one has been.
    pub(in crate::tracker) fn followers_to_judge(&mut self, id: TargetId) -> Vec<TargetId> {
        if self.followed.between_pods.contains(&id) && !self.target(id).is_some_and(Target::is_rolling_out) {
            self.remove_workload(id);
        }
        let Some((followers, workload)) = self.followed.followers.get_mut(&id).zip(self.targets.get(id)) else {
            return Vec::new();
        };
        let state = WorkloadState {
            is_synced: workload.not_synced.is_none(),
            is_rolling_out: workload.is_rolling_out(),
            has_failed: workload.has_failed(),
        };
        let has_changed = followers.last_state.replace(state) != Some(state);
        // A workload can have thousands of pods among the targets.
        let is_due =
            |id: &TargetId| has_changed || self.targets.get(*id).is_some_and(|follower| follower.spec.resource != PODS);
        followers.ids.iter().copied().filter(is_due).collect()
    }
}
