//! The workloads that are judged on the side, for the targets that have found them.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::resource::PODS;
use crate::rules::Backend;
use crate::spec::target::TargetSpec;
use crate::tracker::streams::NotSynced;
use crate::tracker::target::{Origin, Target};
use crate::tracker::{TargetId, Tracker};

#[derive(Default)]
pub struct Followed {
    by_key: BTreeMap<String, TargetId>,
    followers: BTreeMap<TargetId, Followers>,
    /// Those whose last selected pod has gone during a rollout. The selection waits for them in its place.
    between_pods: BTreeSet<TargetId>,
}

#[derive(Default)]
struct Followers {
    ids: BTreeSet<TargetId>,
    /// When they were last judged for a change to the workload.
    last_standing: Option<Standing>,
}

/// All that the verdict of a pod takes from its workload.
#[derive(Clone, Copy, PartialEq)]
struct Standing {
    is_blind: bool,
    is_rolling_out: bool,
    has_failed: bool,
}

impl Tracker {
    /// Makes these the workloads that the target follows. One that no target follows any more is retired.
    pub(super) fn follow_workloads(&mut self, follower: TargetId, workloads: Vec<TargetSpec>) {
        let mut ids = BTreeSet::new();
        for spec in workloads {
            let key = spec.reference().key();
            let id = match self.followed.by_key.get(&key) {
                Some(id) => *id,
                None => self.add(spec, Origin::Followed, true),
            };
            self.followed.by_key.insert(key, id);
            self.followed.followers.entry(id).or_default().ids.insert(follower);
            self.followed.between_pods.remove(&id);
            ids.insert(id);
        }
        let Some(target) = self.targets.get_mut(&follower) else { return };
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
                self.retire_workload(*id);
            }
        }
    }

    fn retire_workload(&mut self, id: TargetId) {
        self.followed.followers.remove(&id);
        self.followed.between_pods.remove(&id);
        if let Some(spec) = self.retire(id) {
            self.followed.by_key.remove(&spec.reference().key());
        }
    }

    /// A workload whose next pod the selection waits for, if there is one.
    pub(in crate::tracker) fn workload_between_pods(&self) -> Option<&Target> {
        self.target(*self.followed.between_pods.first()?)
    }

    pub(in crate::tracker) fn workloads_of(&self, follower: TargetId) -> impl Iterator<Item = &Target> {
        self.target(follower).into_iter().flat_map(|target| &target.found.workloads).filter_map(|id| self.target(*id))
    }

    /// The follower's workloads, or an error if one that we may read cannot be judged just now.
    pub(in crate::tracker) fn workloads_as_backends(&self, follower: TargetId) -> Result<Vec<Backend>, NotSynced> {
        let as_backend = |workload: &Target| match &workload.blind {
            None | Some(NotSynced::Denied(_)) => Ok(workload.as_backend()),
            Some(blind) => Err(blind.clone()),
        };
        self.workloads_of(follower).map(as_backend).collect()
    }

    /// The targets to judge again now that this one has been.
    pub(in crate::tracker) fn followers_to_judge(&mut self, id: TargetId) -> Vec<TargetId> {
        if self.followed.between_pods.contains(&id) && !self.target(id).is_some_and(Target::is_rolling_out) {
            self.retire_workload(id);
        }
        let Some((followers, workload)) = self.followed.followers.get_mut(&id).zip(self.targets.get(&id)) else {
            return Vec::new();
        };
        let standing = Standing {
            is_blind: workload.blind.is_some(),
            is_rolling_out: workload.is_rolling_out(),
            has_failed: workload.has_failed(),
        };
        let is_news = followers.last_standing.replace(standing) != Some(standing);
        // A workload can have thousands of pods among the targets.
        let is_due = |id: &TargetId| is_news || self.targets.get(id).is_some_and(|it| it.spec.resource != PODS);
        followers.ids.iter().copied().filter(is_due).collect()
    }
}
