//! The state machine that turns observations and time into verdicts.

mod confirmation;
pub mod interest;
pub mod pin;
mod selection;
pub mod spec;
pub mod store;
pub mod stream;
mod streams;
mod subscribers;
pub mod target;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use self::confirmation::{Confirmation, Step};
use self::interest::Interest;
use self::pin::{Pin, Write};
use self::selection::Selection;
use self::spec::TargetSpec;
use self::stream::{Health, Impact, Observation, Stream, StreamId};
use self::streams::Streams;
use self::subscribers::Subscribers;
use self::target::{Blind, PinnedBy, Target, in_view};
use crate::api::object::Object;
use crate::api::resource::PODS;
use crate::rules::Backend;
use crate::time::{Moment, Now};
use crate::{Criteria, ObjectReport, Outcome, Update};

/// Orders what happens inside the tracker, where two things can share a moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tick(u64);

impl Tick {
    fn next(&mut self) -> Self {
        self.0 += 1;
        *self
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TargetId(Tick);

/// What the tracker asks of the driver.
#[derive(Debug)]
pub enum Effect {
    /// List these objects, never from a stale cache, and then watch them.
    Open(StreamId, Interest),
    /// Stop that.
    Close(StreamId),
    /// Tell the user.
    Update(Update),
}

/// What is known of a target's object before it is written.
pub enum Existing {
    NotYetListed,
    Unreadable,
    Absent,
    Present(Arc<Object>),
}

#[derive(Default)]
pub struct Tracker {
    criteria: Criteria,
    tick: Tick,
    targets: BTreeMap<TargetId, Target>,
    selections: Vec<Selection>,
    streams: Streams,
    subscribers: Subscribers,
    confirmation: Confirmation,
    /// The targets to judge again. Only these are looked at, so the work follows the changes.
    dirty: BTreeSet<TargetId>,
    unsettled: BTreeSet<TargetId>,
    /// The targets whose verdict depends on other targets, such as a Service on its Deployment.
    fronts: BTreeSet<TargetId>,
    wakes: BTreeSet<(Moment, TargetId)>,
    /// Set once waiting longer cannot help.
    dead_end: Option<Outcome>,
    effects: Vec<Effect>,
}

impl Tracker {
    pub fn new(criteria: Criteria) -> Self {
        Self { criteria, ..Self::default() }
    }

    pub fn criteria(&self) -> &Criteria {
        &self.criteria
    }

    pub fn add(&mut self, spec: TargetSpec, pinned_by: PinnedBy) -> TargetId {
        let own = spec.interest();
        self.insert(Target::new(spec, own, pinned_by))
    }

    fn insert(&mut self, target: Target) -> TargetId {
        let id = TargetId(self.tick.next());
        self.streams.want(&target.own);
        self.subscribers.add(&target.spec.interest(), id);
        self.targets.insert(id, target);
        self.unsettled.insert(id);
        self.dirty.insert(id);
        id
    }

    fn retire(&mut self, id: TargetId) -> Option<TargetSpec> {
        self.set_related(id, Vec::new());
        let target = self.targets.remove(&id)?;
        self.streams.release(&target.own);
        self.subscribers.remove(&target.spec.interest(), id);
        self.unsettled.remove(&id);
        self.fronts.remove(&id);
        self.dirty.extend(&self.fronts);
        Some(target.spec)
    }

    /// Measures the target against what a write returned, and forgets all that came before.
    pub fn pin(&mut self, id: TargetId, object: Arc<Object>, write: Write, now: Now) {
        let Some(target) = self.targets.get_mut(&id) else { return };
        let at = self.tick.next();
        target.pin(Pin { object, at, write: Some(write) }, now);
        self.confirmation.restart(at);
        self.unsettled.insert(id);
        self.dirty.insert(id);
    }

    pub fn existing(&self, spec: &TargetSpec) -> Existing {
        match in_view(&self.streams, &spec.interest()) {
            Ok(stream) => {
                let held = stream.store.get(spec.namespace.as_deref(), &spec.name);
                held.map_or(Existing::Absent, |held| Existing::Present(held.object.clone()))
            }
            Err(Blind::Pending) => Existing::NotYetListed,
            Err(_) => Existing::Unreadable,
        }
    }

    pub fn observe(&mut self, id: StreamId, observation: Observation, now: Now) {
        let Some(stream) = self.streams.get_mut(id) else { return };
        let (tick, resource) = (self.tick.next(), stream.interest.resource.clone());
        if let Observation::Disconnected(reason) = &observation
            && !matches!(stream.health, Health::Down(_))
        {
            let notice = format!("cannot read {}: {reason}; trying again", resource.plural);
            self.effects.push(Effect::Update(Update::Notice(None, notice)));
        }
        let is_deletion = matches!(observation, Observation::Deleted(_));
        let (concerned, is_event): (Vec<_>, _) = match stream.observe(observation, tick, now.moment) {
            Impact::None => return,
            Impact::All => {
                if matches!(stream.health, Health::Denied(_)) && stream.interest.spans_namespaces() {
                    self.streams.fall_back_to_namespaces(&resource);
                }
                (self.subscribers.of_resource(&resource).collect(), false)
            }
            Impact::Object(object, previous) => {
                let versions = [Some(&object), previous.as_ref()].into_iter().flatten();
                let concerned: Vec<_> = versions.flat_map(|it| self.subscribers.of_object(&resource, it)).collect();
                for id in concerned.iter().filter(|_| is_deletion) {
                    if let Some(target) = self.targets.get_mut(id).filter(|target| target.spec.resource == resource) {
                        target.note_deletion(&object, now);
                    }
                }
                (concerned, true)
            }
        };
        let mut matters = !concerned.is_empty();
        for selection in self.selections.iter_mut().filter(|selection| selection.interest.resource == resource) {
            (selection.is_stale, matters) = (true, true);
        }
        if is_event && matters {
            self.confirmation.note_evidence(Some(id), tick);
        }
        self.dirty.extend(concerned);
    }

    /// Judges whatever the observations and the time since the last call may have changed.
    pub fn advance(&mut self, now: Now) {
        while let Some(&(_, id)) = self.wakes.first().filter(|(due, _)| *due <= now.moment) {
            self.wakes.pop_first();
            self.dirty.insert(id);
            self.confirmation.note_evidence(None, self.tick.next());
        }
        self.update_selections();
        for id in self.dirty.clone() {
            self.follow(id);
        }
        for resource in self.streams.plan(&mut self.tick, now.moment, &mut self.effects) {
            self.dirty.extend(self.subscribers.of_resource(&resource));
        }
        let (mut fronts, others): (BTreeSet<_>, BTreeSet<_>) =
            std::mem::take(&mut self.dirty).into_iter().partition(|id| self.fronts.contains(id));
        for id in &others {
            self.judge(*id, now);
        }
        fronts.extend(self.fronts.iter().filter(|front| self.backends_among(**front, others.iter()).next().is_some()));
        for id in fronts {
            self.judge(id, now);
        }
        if !self.looks_settled() {
            self.confirmation.note_unsettled(self.tick.next());
        }
    }

    fn follow(&mut self, id: TargetId) {
        let Some(target) = self.targets.get_mut(&id) else { return };
        if let Some(stream) = self.streams.serving(&target.own) {
            target.follow(stream, self.tick);
        }
        if target.backend_selector().is_some() {
            self.fronts.insert(id);
        }
        let wanted = target.wanted_interests();
        self.set_related(id, wanted);
    }

    fn set_related(&mut self, id: TargetId, wanted: Vec<Interest>) {
        let Some(target) = self.targets.get_mut(&id).filter(|target| target.related != wanted) else { return };
        for interest in std::mem::replace(&mut target.related, wanted) {
            self.streams.release(&interest);
            self.subscribers.remove(&interest, id);
        }
        for interest in &target.related {
            self.streams.want(interest);
            self.subscribers.add(interest, id);
        }
    }

    /// Those of the candidates whose pods `front` selects.
    fn backends_among<'a>(
        &'a self,
        front: TargetId,
        candidates: impl Iterator<Item = &'a TargetId>,
    ) -> impl Iterator<Item = &'a Target> {
        let front = self.targets.get(&front).and_then(|front| Some((&front.spec.namespace, front.backend_selector()?)));
        let candidates = candidates.take(if front.is_some() { usize::MAX } else { 0 });
        candidates.filter_map(|id| self.targets.get(id)).filter(move |target| {
            front.as_ref().zip(target.pod_labels()).is_some_and(|((namespace, selector), labels)| {
                **namespace == target.spec.namespace && selector.matches(labels)
            })
        })
    }

    fn judge(&mut self, id: TargetId, now: Now) {
        let as_backend = |target: &Target| Backend {
            object: target.spec.reference(),
            settled: target.verdict.as_ref().is_some_and(|verdict| verdict.settled),
            draining_since: target.draining_since(),
        };
        let backends: Vec<_> = self.backends_among(id, self.targets.keys()).map(as_backend).collect();
        let Some(target) = self.targets.get_mut(&id) else { return };
        let wake = |target: &Target| Some((target.verdict.as_ref().filter(|_| target.blind.is_none())?.wake?, id));
        if let Some(wake) = wake(target) {
            self.wakes.remove(&wake);
        }
        if target.judge(&self.streams, &backends, &self.criteria, now) {
            self.effects.push(Effect::Update(Update::Judged(Box::new(target.report()))));
        }
        self.wakes.extend(wake(target));
        if target.is_settled() {
            self.unsettled.remove(&id);
        } else {
            self.unsettled.insert(id);
        }
        if target.has_failed() {
            self.dead_end = Some(Outcome::Failed);
        } else if matches!(target.blind, Some(Blind::Denied(_))) {
            self.dead_end.get_or_insert(Outcome::Unreachable);
        }
    }

    fn looks_settled(&self) -> bool {
        self.unsettled.is_empty() && !self.targets.is_empty() && self.selections.iter().all(|it| it.blind.is_none())
    }

    /// How the wait ends, if it does now. Asking starts the reads that confirm a success.
    pub fn conclude(&mut self, now: Now) -> Option<Outcome> {
        if self.selections.iter().any(|selection| matches!(selection.blind, Some(Blind::Denied(_)))) {
            self.dead_end.get_or_insert(Outcome::Unreachable);
        }
        if self.dead_end.is_some() || !self.looks_settled() {
            return self.dead_end;
        }
        // Pods own nothing, so even as targets they are read after the workloads.
        let resources: BTreeSet<_> = self.targets.values().map(|target| &target.spec.resource).collect();
        let is_owner =
            |stream: &Stream| stream.interest.resource != PODS && resources.contains(&stream.interest.resource);
        match self.confirmation.step(self.streams.all(), is_owner, self.tick, now.moment) {
            Step::Confirmed => Some(Outcome::Settled),
            Step::Relist(stale) => {
                for id in stale {
                    self.streams.reopen(id, &mut self.tick, now.moment, &mut self.effects);
                }
                None
            }
        }
    }

    /// What holds up the wait that no target's report shows.
    pub fn obstacle(&self) -> Option<String> {
        let unreadable = self.selections.iter().find_map(|selection| match selection.blind.as_ref()? {
            Blind::Disconnected(reason) | Blind::Denied(reason) => Some(reason.clone()),
            Blind::Pending => Some(format!("the {} have not been listed", selection.interest.resource.plural)),
        });
        let unconfirmed =
            || self.looks_settled().then(|| "all looked settled, but no fresh read confirmed it".to_owned());
        unreadable.or_else(|| self.unmatched()).or_else(unconfirmed)
    }

    pub fn has_work(&self) -> bool {
        !self.dirty.is_empty()
    }

    pub fn next_wake(&self) -> Option<Moment> {
        self.wakes.first().map(|(due, _)| *due)
    }

    pub fn report(&self, id: TargetId) -> Option<ObjectReport> {
        self.targets.get(&id).map(Target::report)
    }

    pub fn reports(&self) -> Vec<ObjectReport> {
        self.targets.values().map(Target::report).collect()
    }

    pub fn notify(&mut self, update: Update) {
        self.effects.push(Effect::Update(update));
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }
}
