//! Targets whose verdict depends on other targets, such as a Service on its Deployment.
//!
//! Such a target is a *dependent*, and the targets whose verdicts its rule reads are its *dependencies*. An *operand*
//! is a custom resource that depends on every workload of the command, since any of them may be its operator.

use std::collections::{BTreeMap, BTreeSet};

use super::index::Index;
use super::target::{Origin, Role, Target};
use super::targets::Targets;
use super::{TargetId, Tracker};
use crate::model::index_key::IndexKey;
use crate::model::reference::ObjectKey;
use crate::model::resource::WELL_KNOWN;
use crate::model::time::Moment;
use crate::rules::Dependency;
use crate::spec::target::TargetSpec;

#[derive(Default)]
pub struct DependencyGraph {
    /// What each dependent depends on, and the keys under which it is in `dependents_by_key`.
    dependents: BTreeMap<TargetId, (Dependency, Vec<IndexKey>)>,
    dependents_by_key: Index,
    /// For every target, the keys of its name and of its pods' labels, under which it is in `dependencies_by_key`.
    dependency_keys: BTreeMap<TargetId, Vec<IndexKey>>,
    dependencies_by_key: Index,
    operands: BTreeSet<TargetId>,
    /// The operands that have been written or read. Until then, no workload affects their verdicts.
    pinned_operands: BTreeSet<TargetId>,
    /// The workloads that may be operators, by their state. The last keeps the operands waiting the longest.
    workloads: BTreeSet<(WorkloadState, TargetId)>,
    workload_states: BTreeMap<TargetId, WorkloadState>,
}

/// In the order of how long a workload keeps the operands waiting.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum WorkloadState {
    SettledAt(Option<Moment>),
    Unsettled,
}

fn is_linked(link: &ObjectKey, target: &Target) -> bool {
    let TargetSpec { resource, namespace, name, .. } = &target.spec;
    target.origin != Origin::Followed
        && *name == link.name
        && resource.is(&link.group, &link.kind)
        && *namespace == link.namespace
}

fn depends_on(dependent: &Target, needed: &Dependency, target: &Target) -> bool {
    match needed {
        Dependency::Pods(selector) => {
            !target.is_background()
                && dependent.spec.namespace == target.spec.namespace
                && target.pod_labels().is_some_and(|labels| selector.matches(labels))
        }
        Dependency::AnyWorkload => may_be_an_operator(target),
        Dependency::Services(links) => links.iter().any(|link| is_linked(link, target)),
        Dependency::Workload(link) => is_linked(link, target),
        Dependency::Linked(all) => all.objects.iter().any(|object| is_linked(&object.link, target)),
    }
}

fn may_be_an_operator(target: &Target) -> bool {
    !target.is_background() && !target.is_held_back && target.pod_labels().is_some()
}

/// Each of the dependent's dependencies has one of these keys. `index` says which label is the most selective.
fn wanted_keys(dependent: &Target, needed: &Dependency, index: &Index) -> Vec<IndexKey> {
    let by_name = |link: &ObjectKey| IndexKey::name(link.namespace.as_deref(), &link.name);
    match needed {
        Dependency::Pods(selector) => {
            Vec::from_iter(index.rarest(IndexKey::required_by(dependent.spec.namespace.as_deref(), selector)))
        }
        Dependency::AnyWorkload => Vec::new(),
        Dependency::Services(links) => links.iter().map(by_name).collect(),
        Dependency::Workload(link) => vec![by_name(link)],
        Dependency::Linked(all) => all.objects.iter().map(|object| by_name(&object.link)).collect(),
    }
}

impl DependencyGraph {
    /// Updates the keys by which dependents find this target. `None` means that it has been removed.
    ///
    /// Returns the dependents that may have lost or gained it as a dependency.
    pub fn index_dependency(&mut self, id: TargetId, target: Option<&Target>) -> Vec<TargetId> {
        let keys = target.map(|target| {
            let namespace = target.spec.namespace.as_deref();
            let labels = target.pod_labels().into_iter().flat_map(|labels| IndexKey::all_of(namespace, labels));
            labels.chain([IndexKey::name(namespace, &target.spec.name)]).collect::<Vec<_>>()
        });
        if self.dependency_keys.get(&id) == keys.as_ref() {
            return Vec::new();
        }
        let former = self.dependency_keys.remove(&id).unwrap_or_default();
        self.dependencies_by_key.remove(former.iter().copied(), id);
        let all_keys = former.iter().chain(keys.iter().flatten());
        let dependents = all_keys.flat_map(|key| self.dependents_by_key.get(*key)).collect();
        if let Some(keys) = keys {
            self.dependencies_by_key.insert(keys.iter().copied(), id);
            self.dependency_keys.insert(id, keys);
        }
        dependents
    }

    /// Updates what this target depends on. `None` means that it has been removed.
    fn index_dependent(&mut self, id: TargetId, target: Option<&Target>) {
        if let Some((_, keys)) = self.dependents.remove(&id) {
            self.dependents_by_key.remove(keys, id);
        }
        self.operands.remove(&id);
        self.pinned_operands.remove(&id);
        let Some(dependent) = target else { return };
        let Some(needed) = dependent.depends_on() else { return };
        let keys = wanted_keys(dependent, &needed, &self.dependents_by_key);
        self.dependents_by_key.insert(keys.iter().copied(), id);
        if matches!(needed, Dependency::AnyWorkload) {
            self.operands.insert(id);
            if dependent.pin.is_some() {
                self.pinned_operands.insert(id);
            }
        }
        self.dependents.insert(id, (needed, keys));
    }

    /// Notes whether a target that may be an operator has settled. Returns the operands, if that affects them.
    pub fn note_workload_state(&mut self, id: TargetId, target: Option<&Target>) -> Vec<TargetId> {
        let before = self.slowest_state();
        if let Some(former) = self.workload_states.remove(&id) {
            self.workloads.remove(&(former, id));
        }
        if let Some(workload) = target.filter(|target| may_be_an_operator(target)) {
            let state = if workload.is_settled() {
                WorkloadState::SettledAt(workload.settled_at)
            } else {
                WorkloadState::Unsettled
            };
            self.workload_states.insert(id, state);
            self.workloads.insert((state, id));
        }
        if before == self.slowest_state() { Vec::new() } else { self.pinned_operands.iter().copied().collect() }
    }

    fn slowest_state(&self) -> Option<WorkloadState> {
        self.workloads.last().map(|(state, _)| *state)
    }

    /// What the target depends on, if it is a dependent.
    pub fn of(&self, id: TargetId) -> Option<&Dependency> {
        self.dependents.get(&id).map(|(needed, _)| needed)
    }

    /// Dependents are judged after their dependencies. A dependency that is found by name can depend on pods or
    /// workloads.
    pub fn rank(&self, id: TargetId) -> usize {
        match self.of(id) {
            None => 0,
            Some(Dependency::Pods(_) | Dependency::AnyWorkload) => 1,
            Some(Dependency::Linked(all)) if !all.is_chain => 2,
            Some(Dependency::Linked(_)) => 3,
            Some(Dependency::Services(_) | Dependency::Workload(_)) => 4,
        }
    }

    /// The targets that this one is judged by. A Service does without those that are held back, if it has others.
    ///
    /// For an operand, the workload that keeps it waiting the longest stands for the rest.
    pub fn dependencies_of<'a>(&self, id: TargetId, targets: &'a Targets) -> Vec<&'a Target> {
        let (Some(dependent), Some(needed)) = (targets.get(id), self.of(id)) else { return Vec::new() };
        let keys = wanted_keys(dependent, needed, &self.dependencies_by_key);
        let mut candidates: BTreeSet<_> = keys.into_iter().flat_map(|key| self.dependencies_by_key.get(key)).collect();
        if matches!(needed, Dependency::AnyWorkload) {
            candidates.extend(self.workloads.last().map(|(_, id)| *id));
        }
        let mut dependencies: Vec<_> = candidates.into_iter().filter_map(|id| targets.get(id)).collect();
        dependencies.retain(|dependency| depends_on(dependent, needed, dependency));
        if matches!(needed, Dependency::Pods(_)) && dependencies.iter().any(|dependency| !dependency.is_held_back) {
            dependencies.retain(|dependency| !dependency.is_held_back);
        }
        dependencies
    }

    fn dependency_ids(&self, id: TargetId, targets: &Targets) -> Vec<TargetId> {
        self.dependencies_of(id, targets).iter().map(|dependency| dependency.id).collect()
    }

    /// The targets that depend on this one by its name or by its pods.
    pub fn dependents_of(&self, id: TargetId, targets: &Targets) -> Vec<TargetId> {
        let Some(dependency) = targets.get(id) else { return Vec::new() };
        let is_dependent = |other: &TargetId| match (targets.get(*other), self.of(*other)) {
            (Some(dependent), Some(needed)) => depends_on(dependent, needed, dependency),
            _ => false,
        };
        let keys = self.dependency_keys.get(&id).into_iter().flatten();
        keys.flat_map(|key| self.dependents_by_key.get(*key)).filter(is_dependent).collect()
    }

    /// These targets, and all that their verdicts rest on.
    pub fn with_dependencies<'a>(&self, ids: &[TargetId], targets: &'a Targets) -> Vec<&'a Target> {
        // The first operand uses this up, so that the workloads are gone through only once.
        let mut workloads = self.workload_states.keys().copied();
        let all = reachable(ids.iter().copied().collect(), |id| {
            let mut dependencies = match self.of(id) {
                Some(Dependency::AnyWorkload) => workloads.by_ref().collect(),
                _ => self.dependency_ids(id, targets),
            };
            dependencies.extend(targets.workloads_of(id).map(|workload| workload.id));
            dependencies
        });
        all.into_iter().filter_map(|id| targets.get(id)).collect()
    }

    /// These targets, and all that depend on them.
    pub fn with_dependents(&self, ids: BTreeSet<TargetId>, targets: &Targets) -> BTreeSet<TargetId> {
        // The first workload uses this up, so that the operands are gone through only once.
        let mut operands = self.operands.iter().copied();
        reachable(ids, |id| {
            let mut dependents = self.dependents_of(id, targets);
            if self.workload_states.contains_key(&id) {
                dependents.extend(&mut operands);
            }
            dependents
        })
    }

    /// The objects that the target's rule reads and that are not targets yet, with the origin that each must get.
    fn untracked_dependencies(&self, id: TargetId, targets: &Targets) -> Vec<(TargetSpec, Origin)> {
        if targets.get(id).is_none_or(|target| target.pin.is_none()) {
            return Vec::new();
        }
        let spec = |resource, link: &ObjectKey| {
            TargetSpec::named(resource, link.namespace.as_deref().unwrap_or_default(), &link.name)
        };
        match self.of(id) {
            Some(Dependency::Workload(link)) if self.dependencies_of(id, targets).is_empty() => {
                let known = WELL_KNOWN.iter().find(|(resource, _)| resource.is(&link.group, &link.kind));
                Vec::from_iter(known.map(|(resource, _)| (spec(resource.clone(), link), Origin::Named)))
            }
            Some(Dependency::Linked(all)) => {
                let tracked = self.dependencies_of(id, targets);
                let is_tracked = |link| tracked.iter().any(|target| is_linked(link, target));
                let untracked = all.objects.iter().filter(|object| !is_tracked(&object.link));
                let specs = untracked.filter_map(|object| Some(spec(object.resource.clone()?, &object.link)));
                specs.map(|spec| (spec, Origin::Dependency)).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Tracker {
    /// Indexes the target again. A dependency that its rule cannot do without is added as a background target.
    pub(super) fn update_dependencies(&mut self, id: TargetId) {
        let target = self.targets.get(id);
        self.queue.extend(self.graph.index_dependency(id, target));
        self.graph.index_dependent(id, target);
        for (spec, origin) in self.graph.untracked_dependencies(id, &self.targets) {
            self.add_target(spec, origin, Role::Background);
        }
    }

    /// The targets that are held back, and without which this one cannot settle.
    pub fn held_back_dependencies(&self, id: TargetId) -> Vec<TargetId> {
        // No workload that is held back counts as an operator.
        let all = reachable([id].into(), |id| self.graph.dependency_ids(id, &self.targets));
        all.into_iter().filter(|id| self.target(*id).is_some_and(|target| target.is_held_back)).collect()
    }
}

/// These targets, and all that `next` leads to from them.
fn reachable(mut all: BTreeSet<TargetId>, mut next: impl FnMut(TargetId) -> Vec<TargetId>) -> BTreeSet<TargetId> {
    let mut unvisited = Vec::from_iter(all.iter().copied());
    while let Some(id) = unvisited.pop() {
        for other in next(id) {
            if all.insert(other) {
                unvisited.push(other);
            }
        }
    }
    all
}
