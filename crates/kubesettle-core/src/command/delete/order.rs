//! The order of deletions: the reverse of that of writes, except that a controller outlives what needs it.
//!
//! Nothing says which workload is the controller of a finalizer, so what has one goes before all of them.

use std::collections::BTreeMap;

use crate::api::object::Object;
use crate::ordering::group::Group;
use crate::tracker::spec::TargetSpec;

/// Whether it has a finalizer that Kubernetes itself does not remove.
pub fn has_a_controllers_finalizer(object: &Object) -> bool {
    object.finalizers().any(|finalizer| {
        let domain = finalizer.split('/').next().unwrap_or_default();
        let is_built_in =
            ["orphan", "foregroundDeletion", "kubernetes.io", "customresourcecleanup.apiextensions.k8s.io"]
                .contains(&domain);
        !is_built_in && !domain.ends_with(".kubernetes.io")
    })
}

/// An object to delete.
pub struct Item<'a> {
    pub index: usize,
    pub target: &'a TargetSpec,
    /// Whether it, or something that goes with it, cannot go without a controller.
    pub needs_a_controller: bool,
}

/// The indexes of each group. The last group is deleted first.
pub fn groups(items: &[Item<'_>]) -> Vec<Vec<usize>> {
    let rank = |item: &Item<'_>| (item.target.tier, Group::of(&item.target.resource));
    let workloads: Vec<_> = items.iter().filter(|item| item.target.has_pods() && !item.needs_a_controller).collect();
    let first_workloads = workloads.iter().map(|item| rank(item)).max();
    let last_workloads = workloads.iter().map(|item| rank(item)).min();
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for item in items {
        let own = rank(item);
        // A volume is freed by the end of its pods, and a namespace would take the controller along.
        let waits_for_workloads = || {
            item.target.resource.kind.starts_with("PersistentVolume")
                || workloads.iter().any(|workload| item.target.holds(workload.target))
        };
        // It was waited for before the workloads of later waves were written, so its controller is not among those.
        let has_an_earlier_controller = own.1 >= Group::Workloads && last_workloads.is_some_and(|last| last < own);
        let place = match first_workloads {
            Some(first) if item.needs_a_controller && own <= first && !waits_for_workloads() => {
                (if has_an_earlier_controller { own } else { first }, Some(own))
            }
            _ => (own, None),
        };
        groups.entry(place).or_default().push(item.index);
    }
    groups.into_values().collect()
}
