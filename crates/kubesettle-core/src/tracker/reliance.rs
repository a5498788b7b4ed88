//! Targets whose verdict depends on other targets, such as a Service on its Deployment.

use std::collections::{BTreeMap, BTreeSet};

use super::index::Index;
use super::target::{Origin, Target};
use super::{TargetId, Tracker};
use crate::model::index_key::IndexKey;
use crate::model::reference::Link;
use crate::model::resource::WELL_KNOWN;
use crate::model::time::Moment;
use crate::rules::Reliance;
use crate::spec::target::TargetSpec;

/// A front is a target that relies on others, which are its backends.
#[derive(Default)]
pub struct Reliances {
    /// Each with the marks under which it is in `asking`.
    fronts: BTreeMap<TargetId, (Reliance, Vec<IndexKey>)>,
    asking: Index,
    /// Every target, with the marks of its name and of its pods' labels, under which it is in `offering`.
    offers: BTreeMap<TargetId, Vec<IndexKey>>,
    offering: Index,
    /// Those that rely on any workload.
    operands: BTreeSet<TargetId>,
    /// Those of them that have been written or read. Until then, no workload has a bearing on their verdicts.
    pinned_operands: BTreeSet<TargetId>,
    /// The workloads that they rely on, each with its standing. The last stands for all.
    workloads: BTreeSet<(Standing, TargetId)>,
    standings: BTreeMap<TargetId, Standing>,
}

/// In the order of how long a workload keeps its operands waiting.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    SettledAt(Option<Moment>),
    Unsettled,
}

fn is_linked(link: &Link, target: &Target) -> bool {
    let TargetSpec { resource, namespace, name, .. } = &target.spec;
    target.origin != Origin::Followed
        && *name == link.name
        && resource.is(&link.group, &link.kind)
        && namespace.as_ref() == Some(&link.namespace)
}

fn relies_on(front: &Target, reliance: &Reliance, target: &Target) -> bool {
    match reliance {
        Reliance::Pods(selector) => {
            !target.is_aside
                && front.spec.namespace == target.spec.namespace
                && target.pod_labels().is_some_and(|labels| selector.matches(labels))
        }
        Reliance::AnyWorkload => may_be_an_operator(target),
        Reliance::Services(links) => links.iter().any(|link| is_linked(link, target)),
        Reliance::Workload(link) => is_linked(link, target),
        Reliance::Dependencies(all) => all.objects.iter().any(|it| is_linked(&it.link, target)),
    }
}

fn may_be_an_operator(target: &Target) -> bool {
    !target.is_aside && !target.is_held_back && target.pod_labels().is_some()
}

/// Each of the front's backends has one of these. `index` says which label tells the most.
fn wanted_marks(front: &Target, reliance: &Reliance, index: &Index) -> Vec<IndexKey> {
    let by_name = |link: &Link| IndexKey::name(Some(&link.namespace), &link.name);
    match reliance {
        Reliance::Pods(selector) => {
            Vec::from_iter(index.rarest(IndexKey::required_by(front.spec.namespace.as_deref(), selector)))
        }
        Reliance::AnyWorkload => Vec::new(),
        Reliance::Services(links) => links.iter().map(by_name).collect(),
        Reliance::Workload(link) => vec![by_name(link)],
        Reliance::Dependencies(all) => all.objects.iter().map(|it| by_name(&it.link)).collect(),
    }
}

impl Reliances {
    /// Brings up to date what a target offers to others. With `None`, it is no longer one.
    ///
    /// Returns the fronts that may have lost or gained it as a backend.
    pub fn offer(&mut self, id: TargetId, target: Option<&Target>) -> Vec<TargetId> {
        let marks = target.map(|target| {
            let namespace = target.spec.namespace.as_deref();
            let labels = target.pod_labels().into_iter().flat_map(|labels| IndexKey::all_of(namespace, labels));
            labels.chain([IndexKey::name(namespace, &target.spec.name)]).collect::<Vec<_>>()
        });
        if self.offers.get(&id) == marks.as_ref() {
            return Vec::new();
        }
        let former = self.offers.remove(&id).unwrap_or_default();
        self.offering.remove(former.iter().copied(), id);
        self.offering.insert(marks.iter().flatten().copied(), id);
        let fronts = former.iter().chain(marks.iter().flatten()).flat_map(|mark| self.asking.get(*mark)).collect();
        self.offers.extend(marks.map(|marks| (id, marks)));
        fronts
    }

    /// Brings up to date what a target relies on.
    pub fn ask(&mut self, id: TargetId, asked: Option<(&Target, Reliance)>) {
        self.asking.remove(self.fronts.remove(&id).into_iter().flat_map(|(_, marks)| marks), id);
        self.operands.remove(&id);
        self.pinned_operands.remove(&id);
        let Some((front, reliance)) = asked else { return };
        let marks = wanted_marks(front, &reliance, &self.asking);
        self.asking.insert(marks.iter().copied(), id);
        if matches!(reliance, Reliance::AnyWorkload) {
            self.operands.insert(id);
            if front.pin.is_some() {
                self.pinned_operands.insert(id);
            }
        }
        self.fronts.insert(id, (reliance, marks));
    }

    /// Takes note of where a target stands now. Returns the fronts that rely on any workload, if that is news to them.
    pub fn note_standing(&mut self, id: TargetId, target: Option<&Target>) -> impl Iterator<Item = TargetId> {
        let before = self.workloads.last().map(|(standing, _)| *standing);
        if let Some(former) = self.standings.remove(&id) {
            self.workloads.remove(&(former, id));
        }
        if let Some(workload) = target.filter(|target| may_be_an_operator(target)) {
            let standing =
                if workload.is_settled() { Standing::SettledAt(workload.settled_at) } else { Standing::Unsettled };
            self.standings.insert(id, standing);
            self.workloads.insert((standing, id));
        }
        let is_news = before != self.workloads.last().map(|(standing, _)| *standing);
        is_news.then_some(&self.pinned_operands).into_iter().flatten().copied()
    }

    pub fn of(&self, front: TargetId) -> Option<&Reliance> {
        self.fronts.get(&front).map(|(reliance, _)| reliance)
    }

    /// Fronts are judged after their backends. What is relied on by name can itself rely on pods or workloads.
    pub fn turn(&self, id: TargetId) -> usize {
        match self.of(id) {
            None => 0,
            Some(Reliance::Pods(_) | Reliance::AnyWorkload) => 1,
            Some(Reliance::Dependencies(all)) if !all.is_chain => 2,
            Some(Reliance::Dependencies(_)) => 3,
            Some(Reliance::Services(_) | Reliance::Workload(_)) => 4,
        }
    }
}

impl Tracker {
    pub(super) fn update_reliance(&mut self, id: TargetId) {
        let target = self.targets.get(&id).map(|target| &**target);
        self.dirty.extend(self.reliances.offer(id, target));
        self.reliances.ask(id, target.and_then(|target| Some((target, target.reliance()?))));
        // It cannot be judged without that workload, so one that the command does not name is judged on the side.
        if let Some(Reliance::Workload(link)) = self.reliances.of(id)
            && target.is_some_and(|target| target.pin.is_some())
            && self.backends_of(id).is_empty()
            && let Some((resource, _)) = WELL_KNOWN.iter().find(|(it, _)| it.is(&link.group, &link.kind))
        {
            self.add(TargetSpec::named(resource.clone(), &link.namespace, &link.name), Origin::Named, true);
        }
        for spec in self.untracked_dependencies(id) {
            self.add(spec, Origin::Dependency, true);
        }
    }

    /// Those that are read whether or not the command names them, and that are not being read yet.
    fn untracked_dependencies(&self, id: TargetId) -> Vec<TargetSpec> {
        let Some(Reliance::Dependencies(all)) = self.reliances.of(id) else { return Vec::new() };
        if self.target(id).is_none_or(|target| target.pin.is_none()) {
            return Vec::new();
        }
        let tracked = self.backends_of(id);
        let untracked = all.objects.iter().filter(|it| !tracked.iter().any(|target| is_linked(&it.link, target)));
        untracked
            .filter_map(|it| Some(TargetSpec::named(it.resource.clone()?, &it.link.namespace, &it.link.name)))
            .collect()
    }

    /// The targets that `front` is judged by. A Service does without those that are held back, if it has others.
    ///
    /// Of all the workloads, the one that keeps it waiting the longest stands for the rest.
    pub(super) fn backends_of(&self, front: TargetId) -> Vec<&Target> {
        let Some((front, reliance)) = self.targets.get(&front).zip(self.reliances.of(front)) else { return Vec::new() };
        let Reliances { offering, workloads, .. } = &self.reliances;
        let marked = wanted_marks(front, reliance, offering).into_iter().flat_map(|mark| offering.get(mark));
        let slowest = workloads.last().filter(|_| matches!(reliance, Reliance::AnyWorkload)).map(|(_, id)| *id);
        let candidates = marked.chain(slowest).collect::<BTreeSet<_>>().into_iter();
        let mut backends: Vec<_> =
            candidates.filter_map(|id| self.target(id)).filter(|it| relies_on(front, reliance, it)).collect();
        if matches!(reliance, Reliance::Pods(_)) && backends.iter().any(|it| !it.is_held_back) {
            backends.retain(|backend| !backend.is_held_back);
        }
        backends
    }

    /// The targets that rely on this one by its name or by its pods.
    pub(super) fn fronts_of(&self, backend: TargetId) -> Vec<TargetId> {
        let Some(target) = self.targets.get(&backend) else { return Vec::new() };
        let Reliances { offers, asking, .. } = &self.reliances;
        let relies = |front: &TargetId| {
            let front = self.targets.get(front).zip(self.reliances.of(*front));
            front.is_some_and(|(front, reliance)| relies_on(front, reliance, target))
        };
        offers.get(&backend).into_iter().flatten().flat_map(|mark| asking.get(*mark)).filter(relies).collect()
    }

    /// These targets, and all that their verdicts rest on.
    pub(super) fn with_their_backends(&self, ids: &[TargetId]) -> BTreeSet<TargetId> {
        let mut workloads = self.reliances.standings.keys().copied();
        reach(ids.iter().copied().collect(), |front| {
            let mut backends: Vec<_> = match self.reliances.of(front) {
                Some(Reliance::AnyWorkload) => workloads.by_ref().collect(),
                _ => self.backends_of(front).iter().map(|backend| backend.id).collect(),
            };
            backends.extend(self.workloads_of(front).map(|workload| workload.id));
            backends
        })
    }

    /// These targets, and all that rely on them.
    pub(super) fn with_their_fronts(&self, ids: BTreeSet<TargetId>) -> BTreeSet<TargetId> {
        let mut operands = self.reliances.operands.iter().copied();
        reach(ids, |backend| {
            let mut fronts = self.fronts_of(backend);
            fronts
                .extend(self.reliances.standings.contains_key(&backend).then_some(&mut operands).into_iter().flatten());
            fronts
        })
    }

    /// The targets that are held back, and without which this one cannot settle.
    pub fn held_back_behind(&self, front: TargetId) -> Vec<TargetId> {
        // No workload that is held back counts as an operator.
        let backends = |front| self.backends_of(front).iter().map(|backend| backend.id).collect();
        let is_held_back = |id: &TargetId| self.targets.get(id).is_some_and(|target| target.is_held_back);
        reach([front].into(), backends).into_iter().filter(is_held_back).collect()
    }
}

fn reach(mut all: BTreeSet<TargetId>, mut next: impl FnMut(TargetId) -> Vec<TargetId>) -> BTreeSet<TargetId> {
    let mut unvisited = Vec::from_iter(all.iter().copied());
    while let Some(id) = unvisited.pop() {
        unvisited.extend(next(id).into_iter().filter(|id| all.insert(*id)));
    }
    all
}
