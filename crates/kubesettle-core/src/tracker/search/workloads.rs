//! Finds the workloads behind a Service that is waited for alone, or behind a selected pod.

use std::collections::BTreeMap;

use crate::json::text;
use crate::model::interest::{Filter, Interest};
use crate::model::object::{Detail, Object};
use crate::model::resource::{
    DAEMON_SETS, DEPLOYMENTS, PODS, REPLICA_SETS, STATEFUL_SETS, group_of, is_built_in_group,
};
use crate::model::views::pod::Pod;
use crate::model::views::service::Service;
use crate::spec::target::TargetSpec;
use crate::tracker::streams::NotSynced;
use crate::tracker::{TargetId, Tracker};

/// The workload that rolls this pod out, as far as its own metadata tells.
pub fn workload_of(pod: &Object) -> Option<TargetSpec> {
    let owner = pod.controller()?;
    let namespace = pod.namespace()?;
    let kinds = [REPLICA_SETS, STATEFUL_SETS, DAEMON_SETS];
    let resource = kinds.into_iter().find(|resource| owner["kind"] == *resource.kind)?;
    if !is_built_in_group(group_of(text(&owner["apiVersion"]))) {
        return None;
    }
    let name = text(&owner["name"]);
    if resource != REPLICA_SETS {
        return Some(TargetSpec::named(resource, namespace, name));
    }
    // A Deployment names each ReplicaSet after itself and the hash of the template.
    let deployment = name.strip_suffix(pod.labels()["pod-template-hash"].as_str()?)?.strip_suffix('-')?;
    Some(TargetSpec::named(DEPLOYMENTS, namespace, deployment))
}

impl Tracker {
    pub(super) fn search_behind_pod(&mut self, id: TargetId) {
        let Some(target) = self.target(id) else { return };
        // A pod that is already stopping is never pinned.
        let pod = target.live.as_ref().or_else(|| target.stored_in(self.watches.streams.serving(&target.own)?));
        self.follow_workloads(id, Vec::from_iter(pod.and_then(|pod| workload_of(&pod.object))));
    }

    /// Returns what must be read beside its pods.
    pub(super) fn search_workloads_behind_service(&mut self, id: TargetId) -> Vec<Interest> {
        let mut interests = Vec::new();
        if let Ok(mut workloads) = self.workloads_behind(id, &mut interests) {
            // Between its old pod and its new one, nothing leads to a workload.
            let rolling_out = self.targets.workloads_of(id).filter(|workload| workload.is_rolling_out());
            workloads.extend(rolling_out.map(|workload| workload.spec.clone()));
            self.follow_workloads(id, workloads);
        }
        interests
    }

    fn workloads_behind(&self, id: TargetId, interests: &mut Vec<Interest>) -> Result<Vec<TargetSpec>, NotSynced> {
        let target = self.target(id).ok_or(NotSynced::Pending)?;
        let selector = target.live.as_ref().and_then(|live| Service(&live.object).selector());
        let Some(selector) = selector else { return Ok(Vec::new()) };
        if !self.graph.dependencies_of(id, &self.targets).is_empty() {
            return Ok(Vec::new());
        }
        let namespace = target.spec.namespace.as_deref();
        let pods = target.interest_in_namespace(PODS, Filter::Labels(selector.clone()), Detail::Related);
        let mut pods = self.watches.streams.synced(&pods)?.store.select(namespace, &selector);
        pods.retain(|pod| !Pod(&pod.object).has_ended());
        if !pods.is_empty() {
            let by_owner: BTreeMap<_, _> = pods.iter().map(|pod| (pod.object.controller_uid(), &pod.object)).collect();
            return Ok(by_owner.into_values().filter_map(|pod| workload_of(pod)).collect());
        }
        // A rollout can leave it with no pod for a while, as `Recreate` does.
        let kinds = [DEPLOYMENTS, STATEFUL_SETS, DAEMON_SETS];
        interests.extend(kinds.map(|resource| target.interest_in_namespace(resource, Filter::all(), Detail::Related)));
        let mut workloads = Vec::new();
        for (interest, store) in self.watches.streams.stores(&*interests)?.0 {
            let spec = |name| TargetSpec::named(interest.resource.clone(), namespace.unwrap_or_default(), name);
            workloads.extend(store.select_workloads(namespace, &selector).iter().map(|seen| spec(seen.object.name())));
        }
        Ok(workloads)
    }
}
