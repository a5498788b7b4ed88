//! The order of deletions: the reverse of that of writes, except that a controller outlives what needs it.
//!
//! Nothing says which workload is the controller of a finalizer, so what has one goes before all of them.

use std::collections::BTreeMap;

use crate::api::object::Object;
use crate::api::resource::CLAIMS;
use crate::json::Json;
use crate::ordering::group::Group;
use crate::tracker::spec::TargetSpec;
use crate::views::items;

/// Whether it has a finalizer that the control plane itself does not remove. A load balancer's is a cloud controller's.
pub fn has_a_controllers_finalizer(object: &Object) -> bool {
    const BUILT_IN: [&str; 5] = [
        "orphan",
        "foregroundDeletion",
        "kubernetes.io",
        "batch.kubernetes.io",
        "customresourcecleanup.apiextensions.k8s.io",
    ];
    object.finalizers().any(|finalizer| !BUILT_IN.contains(&finalizer.split('/').next().unwrap_or_default()))
}

/// An object to delete.
pub struct Item<'a> {
    pub index: usize,
    pub target: &'a TargetSpec,
    /// Whether it, or something that goes with it, cannot go without a controller.
    pub needs_a_controller: bool,
    pub live: Option<&'a Object>,
}

impl Item<'_> {
    /// Whether it is deleted before the workloads among these.
    pub fn goes_early_among(&self, all: &[Self]) -> bool {
        self.needs_a_controller && !all.iter().any(|other| self.is_needed_by(other) && other.target.has_pods())
    }

    /// Whether it is the workload's namespace, or a volume that cannot go before the workload's pods.
    fn is_needed_by(&self, workload: &Self) -> bool {
        let Self { target, .. } = self;
        if target.resource != CLAIMS {
            return target.resource.is("", "PersistentVolume") || target.holds(workload.target);
        }
        let spec = workload.live.map_or(&Json::Null, Object::spec);
        let volumes = [&spec["volumes"], &spec["template"]["spec"]["volumes"]].into_iter().flat_map(items);
        let mut claims = volumes.map(|volume| &volume["persistentVolumeClaim"]["claimName"]);
        target.namespace == workload.target.namespace
            && (claims.any(|claim| *claim == target.name) || spec["volumeClaimTemplates"].is_array())
    }
}

/// The indexes of each group. The last group is deleted first.
pub fn groups(items: &[Item<'_>]) -> Vec<Vec<usize>> {
    let rank = |item: &Item<'_>| (item.target.tier, Group::of(&item.target.resource));
    let workloads: Vec<_> = items.iter().filter(|item| item.target.has_pods()).collect();
    let first_workloads = workloads.iter().map(|item| rank(item)).max();
    let last_workloads = workloads.iter().map(|item| rank(item)).min();
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for item in items {
        let own = rank(item);
        // It was waited for before the workloads of later waves were written, so its controller is not among those.
        let has_an_earlier_controller = own.1 >= Group::Workloads && last_workloads.is_some_and(|last| last < own);
        let is_early = item.goes_early_among(items);
        let place = match first_workloads {
            Some(first) if is_early && own <= first => {
                // A workload that has a finalizer may still be the controller of the other objects.
                let ahead = Some((!item.target.has_pods(), own));
                (if has_an_earlier_controller { own } else { first }, ahead)
            }
            _ => (own, None),
        };
        groups.entry(place).or_default().push(item.index);
    }
    groups.into_values().collect()
}
