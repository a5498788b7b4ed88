//! The objects that are only read, such as the source of a Kustomization.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::questions::{ClusterObject, Questions};
use crate::model::object::Object;
use crate::rules::Verdict;
use crate::session::two_clusters::Trackers;
use crate::tracker::TargetId;
use crate::tracker::streams::NotSynced;
use crate::tracker::target::{Origin, Role};

#[derive(Default)]
pub struct Links(BTreeMap<ClusterObject, TargetId>);

impl Links {
    /// The object, or `None` if it does not exist. It is watched from the first call on.
    pub fn read(
        &mut self,
        key: &ClusterObject,
        trackers: &mut Trackers<'_>,
        questions: &mut Questions,
    ) -> Result<Option<Arc<Object>>, NotSynced> {
        let tracker = &mut trackers[key.0];
        if let Some(target) = self.id(key).and_then(|id| tracker.target(id)) {
            return match &target.not_synced {
                Some(reason) => Err(reason.clone()),
                None => Ok(target.live.as_ref().filter(|_| !target.is_gone).map(|live| live.object.clone())),
            };
        }
        if key.1.name.is_empty() || key.1.kind.is_empty() {
            return Ok(None);
        }
        let Some(spec) = questions.resolve(key)? else { return Ok(None) };
        let id = tracker.add_target(spec, Origin::Member, Role::Background);
        // The rule of its kind would also look for workloads that it owns.
        tracker.give_verdict(id, Some(Verdict::ready("it has been read")));
        self.0.insert(key.clone(), id);
        Err(NotSynced::Pending)
    }

    pub fn id(&self, key: &ClusterObject) -> Option<TargetId> {
        self.0.get(key).copied()
    }
}
