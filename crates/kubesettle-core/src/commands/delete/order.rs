//! The order of deletions: the reverse of that of writes, except that a controller outlives what needs it.
//!
//! Nothing says which workload is the controller of a finalizer, so what has one goes before all of them.

use std::collections::{BTreeMap, HashSet};

use crate::json::items;
use crate::model::object::Object;
use crate::model::resource::{CRDS, NAMESPACES, PVCS};
use crate::ordering::group::WriteGroup;
use crate::spec::target::TargetSpec;

/// An object to delete.
pub struct Item<'a> {
    pub index: usize,
    pub target: &'a TargetSpec,
    /// Whether it, or something that goes with it, cannot go without a controller.
    pub needs_a_controller: bool,
    pub live: Option<&'a Object>,
}

impl Item<'_> {
    /// Whether it is deleted before the workloads.
    pub fn goes_early(&self, needs: &WorkloadNeeds<'_>) -> bool {
        self.needs_a_controller && !needs.includes(self.target)
    }
}

/// What cannot go before the workloads: their namespaces and CRDs, and the volumes that their pods may use.
#[derive(Default)]
pub struct WorkloadNeeds<'a> {
    has_workload: bool,
    namespaces: HashSet<&'a str>,
    definitions: HashSet<String>,
    /// The PVCs that the workloads use, by namespace and name.
    pvcs: HashSet<(Option<&'a str>, &'a str)>,
    /// The namespaces in which any PVC may come from a StatefulSet's template.
    namespaces_with_pvc_templates: HashSet<Option<&'a str>>,
}

impl<'a> WorkloadNeeds<'a> {
    pub fn among(all: &[Item<'a>]) -> Self {
        let mut needs = Self::default();
        for Item { target, live, .. } in all.iter().filter(|item| item.target.has_pods()) {
            let namespace = target.namespace.as_deref();
            needs.has_workload = true;
            needs.namespaces.extend(namespace);
            needs.definitions.insert(target.resource.crd_name());
            let Some(spec) = live.map(Object::spec) else { continue };
            let volumes = [&spec["volumes"], &spec["template"]["spec"]["volumes"]].into_iter().flat_map(items);
            let pvcs = volumes.filter_map(|volume| volume["persistentVolumeClaim"]["claimName"].as_str());
            needs.pvcs.extend(pvcs.map(|name| (namespace, name)));
            if spec["volumeClaimTemplates"].is_array() {
                needs.namespaces_with_pvc_templates.insert(namespace);
            }
        }
        needs
    }

    fn includes(&self, target: &TargetSpec) -> bool {
        let namespace = target.namespace.as_deref();
        let name = &*target.name;
        match &target.resource {
            resource if *resource == NAMESPACES => self.namespaces.contains(name),
            resource if *resource == CRDS => self.definitions.contains(name),
            resource if *resource == PVCS => {
                self.pvcs.contains(&(namespace, name)) || self.namespaces_with_pvc_templates.contains(&namespace)
            }
            resource => self.has_workload && resource.is("", "PersistentVolume"),
        }
    }
}

/// The indexes of each group. The last group is deleted first.
pub fn groups(items: &[Item<'_>], needs: &WorkloadNeeds<'_>) -> Vec<Vec<usize>> {
    let rank = |item: &Item<'_>| (item.target.tier, WriteGroup::of(&item.target.resource));
    let workloads: Vec<_> = items.iter().filter(|item| item.target.has_pods()).collect();
    let first_workloads = workloads.iter().map(|item| rank(item)).max();
    let last_workloads = workloads.iter().map(|item| rank(item)).min();
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for item in items {
        let own @ (_, group) = rank(item);
        // It was waited for before the workloads of later waves were written, so its controller is not among those.
        let has_an_earlier_controller = group >= WriteGroup::Workloads && last_workloads.is_some_and(|last| last < own);
        let is_early = item.goes_early(needs);
        let position = match first_workloads {
            Some(first) if is_early && own <= first => {
                // A workload that has a finalizer may still be the controller of the other objects.
                let ahead = Some((!item.target.has_pods(), own));
                (if has_an_earlier_controller { own } else { first }, ahead)
            }
            _ => (own, None),
        };
        groups.entry(position).or_default().push(item.index);
    }
    groups.into_values().collect()
}
