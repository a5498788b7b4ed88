//! Targets whose verdict depends on other targets, such as a Service on its Deployment.

use std::collections::BTreeSet;

use super::spec::TargetSpec;
use super::target::{Origin, Target};
use super::{TargetId, Tracker};
use crate::api::resource::WELL_KNOWN;
use crate::rules::{Link, Reliance};

fn is_linked(link: &Link, target: &Target) -> bool {
    let TargetSpec { resource, namespace, name, .. } = &target.spec;
    *name == link.name && resource.is(&link.group, &link.kind) && namespace.as_ref() == Some(&link.namespace)
}

impl Tracker {
    pub(super) fn update_reliance(&mut self, id: TargetId) {
        let Some(target) = self.targets.get(&id) else { return };
        let Some(reliance) = target.reliance() else { return drop(self.fronts.remove(&id)) };
        // It cannot be judged without that workload, so one that the command does not name is judged on the side.
        if let Reliance::Workload(link) = &reliance
            && target.pin.is_some()
            && !self.targets.values().any(|target| is_linked(link, target))
            && let Some((resource, _)) = WELL_KNOWN.iter().find(|(it, _)| it.is(&link.group, &link.kind))
        {
            self.add(TargetSpec::named(resource.clone(), &link.namespace, &link.name), Origin::Named, true);
        }
        self.fronts.insert(id, reliance);
    }

    /// Those of the candidates that `front` relies on.
    pub(super) fn backends_among<'a>(
        &'a self,
        front: TargetId,
        candidates: impl Iterator<Item = &'a TargetId>,
    ) -> impl Iterator<Item = &'a Target> {
        let front = self.fronts.get(&front).zip(self.targets.get(&front));
        let candidates = candidates.take(if front.is_some() { usize::MAX } else { 0 });
        candidates.filter_map(|id| self.targets.get(id)).filter(move |target| match front {
            Some((Reliance::Pods(selector), front)) => {
                !target.is_aside
                    && front.spec.namespace == target.spec.namespace
                    && target.pod_labels().is_some_and(|labels| selector.matches(labels))
            }
            Some((Reliance::AnyWorkload, _)) => {
                !target.is_aside && !target.is_held_back && target.pod_labels().is_some()
            }
            Some((Reliance::Services(links), _)) => links.iter().any(|link| is_linked(link, target)),
            Some((Reliance::Workload(link), _)) => is_linked(link, target),
            None => false,
        })
    }

    /// The targets that `front` is judged by. A Service does without those that are held back, if it has others.
    pub(super) fn backends_of(&self, front: TargetId) -> Vec<&Target> {
        let mut backends: Vec<_> = self.backends_among(front, self.targets.keys()).collect();
        if matches!(self.fronts.get(&front), Some(Reliance::Pods(_))) && backends.iter().any(|it| !it.is_held_back) {
            backends.retain(|backend| !backend.is_held_back);
        }
        backends
    }

    /// These targets, and all that their verdicts rest on.
    pub(super) fn with_their_backends(&self, ids: &[TargetId]) -> BTreeSet<TargetId> {
        let (mut all, mut unvisited): (BTreeSet<_>, _) = (ids.iter().copied().collect(), ids.to_vec());
        while let Some(front) = unvisited.pop() {
            unvisited.extend(self.backends_of(front).iter().map(|backend| backend.id).filter(|id| all.insert(*id)));
        }
        all
    }

    /// The targets that are held back, and without which this one cannot settle.
    pub fn held_back_behind(&self, front: TargetId) -> Vec<TargetId> {
        let is_held_back = |id: &TargetId| self.targets.get(id).is_some_and(|target| target.is_held_back);
        self.with_their_backends(&[front]).into_iter().filter(is_held_back).collect()
    }

    /// These targets and all that rely on them, each after those that it relies on.
    pub(super) fn with_their_fronts(&self, changed: BTreeSet<TargetId>) -> Vec<TargetId> {
        let mut ordered: Vec<_> = changed.iter().filter(|id| !self.fronts.contains_key(id)).copied().collect();
        // What is relied on by name can itself rely on pods or workloads.
        for by_name in [false, true] {
            let is_due = |(id, reliance): &(&TargetId, &Reliance)| {
                matches!(reliance, Reliance::Services(_) | Reliance::Workload(_)) == by_name
                    && (changed.contains(id) || self.backends_among(**id, ordered.iter()).next().is_some())
            };
            let due: Vec<_> = self.fronts.iter().filter(is_due).map(|(id, _)| *id).collect();
            ordered.extend(due);
        }
        ordered
    }
}
