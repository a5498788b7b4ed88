//! The state machine that turns observations and time into verdicts.

mod advance;
mod blind_targets;
mod confirmation;
pub mod diagnoser;
mod ending;
mod gate;
mod index;
mod judgement;
mod limits;
pub mod members;
mod narrow_reads;
mod notices;
mod pace;
pub mod references;
mod reliance;
pub mod removal;
pub mod search;
pub mod selection;
pub mod stream;
pub mod streams;
mod subscribers;
pub mod target;
#[cfg(test)]
mod tests;

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use self::blind_targets::BlindTargets;
use self::confirmation::Confirmation;
pub use self::confirmation::Round;
use self::diagnoser::Diagnoser;
use self::diagnoser::logs::LogRequest;
use self::ending::Stability;
pub use self::gate::GateRound;
use self::limits::Limits;
use self::narrow_reads::NarrowReads;
use self::notices::Notices;
use self::reliance::Reliances;
use self::search::Followed;
use self::selection::Selection;
use self::stream::{Health, Impact, Observation, Stream, StreamId};
use self::streams::{NotSynced, Streams};
use self::subscribers::Subscribers;
use self::target::{Origin, Target};
use crate::json::Json;
use crate::model::interest::Interest;
use crate::model::object::Object;
use crate::model::pin::{Pin, Write};
use crate::model::resource::Resource;
use crate::model::time::Tick;
use crate::model::time::{Moment, Now};
use crate::model::views::container_output::PodOutput;
use crate::rules::Scaling;
use crate::spec::target::TargetSpec;
use crate::{Criteria, ObjectReport, Outcome, Update};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TargetId(Tick);

impl TargetId {
    /// Sorts before every other.
    const FIRST: Self = Self(Tick(0));
}

/// What the tracker asks of the driver.
#[derive(Debug)]
pub enum Effect {
    /// List these objects, never from a stale cache, and then watch them.
    Open(StreamId, Box<Interest>),
    /// Stop that.
    Close(StreamId),
    /// Read this log, once.
    ReadLog(StreamId, LogRequest),
    /// Learn the values of a pod's Secrets before passing on any later update or the report, which may quote the pod.
    ReadSecrets(Box<PodOutput>),
    /// Tell the user.
    Update(Update),
}

/// What is known of a target's object before it is written.
pub enum Existing {
    NotYetListed,
    Unreadable(NotSynced),
    Absent,
    Present(Arc<Object>),
}

#[derive(Default)]
pub struct Tracker {
    criteria: Criteria,
    /// Whether the command ends with the first verdicts, so that nothing can be given time.
    pub is_one_look: bool,
    tick: Tick,
    targets: BTreeMap<TargetId, Box<Target>>,
    /// How many targets there are of each resource that has any.
    target_counts: BTreeMap<Resource, usize>,
    blind_targets: BlindTargets,
    selection: Selection,
    streams: Streams,
    subscribers: Subscribers,
    confirmation: Confirmation,
    narrow_reads: NarrowReads,
    pub diagnoser: Diagnoser,
    /// The targets to judge again. Only these are looked at, so the work follows the changes.
    dirty: BTreeSet<TargetId>,
    /// Those that keep the command from succeeding.
    unsettled: BTreeSet<TargetId>,
    /// Those that are dirty, but are not judged again until then.
    resting: BTreeSet<(Moment, TargetId)>,
    /// `None` unless the command asks which targets have been judged.
    recently_judged: Option<BTreeSet<TargetId>>,
    reliances: Reliances,
    followed: Followed,
    wakes: BTreeSet<(Moment, TargetId)>,
    limits: Limits,
    stability: Stability,
    deadline: Moment,
    /// When the streams were last listed again because a limit was about to run out.
    last_reading: Moment,
    notices: Notices,
    /// Set once waiting longer cannot help.
    dead_end: Option<Outcome>,
    /// After a failure, a target that was last found to be still worth waiting for.
    still_awaited: Cell<Option<TargetId>>,
    /// Whether a user's expression or script has run past its limits, so that the command has failed.
    has_overrun: bool,
    effects: Vec<Effect>,
}

impl Tracker {
    pub fn new(criteria: Criteria, deadline: Moment) -> Self {
        Self { criteria, deadline, diagnoser: Diagnoser::new(deadline), ..Self::default() }
    }

    pub fn criteria(&self) -> &Criteria {
        &self.criteria
    }

    pub fn add(&mut self, spec: TargetSpec, origin: Origin, is_aside: bool) -> TargetId {
        self.insert(spec, None, origin, is_aside)
    }

    /// `selection` is the interest that delivers it, unless that is one in its name.
    fn insert(&mut self, spec: TargetSpec, selection: Option<Interest>, origin: Origin, is_aside: bool) -> TargetId {
        let (id, spec) = (TargetId(self.tick.next()), spec.judged_by(&self.criteria));
        let own = selection.unwrap_or_else(|| spec.interest());
        let mut target = Target::new(id, spec, own, origin);
        target.is_aside = is_aside;
        self.streams.want(&target.own);
        self.subscribers.add(&target.spec.interest(), id);
        self.unsettled.extend((!target.is_aside).then_some(id));
        self.reliances.offer(id, Some(&target));
        *self.target_counts.entry(target.spec.resource.clone()).or_default() += 1;
        self.blind_targets.set(id, target.blind.as_ref());
        self.targets.insert(id, Box::new(target));
        self.dirty.insert(id);
        id
    }

    /// Gives a target that was set aside its say in the outcome.
    pub fn take_up(&mut self, id: TargetId) {
        let Some(target) = self.targets.get_mut(&id) else { return };
        // With no verdict to compare with, the next one is told to the user.
        (target.is_aside, target.verdict, target.blind) = (false, None, Some(NotSynced::Pending));
        self.blind_targets.set(id, target.blind.as_ref());
        self.confirmation.restart(self.tick.next());
        self.unsettled.insert(id);
        self.dirty.insert(id);
    }

    /// Takes away a target's say in the outcome, and ends the inquiry into it.
    pub fn set_aside(&mut self, id: TargetId) {
        if let Some(target) = self.targets.get_mut(&id).filter(|target| !target.is_aside) {
            target.is_aside = true;
            self.unsettled.remove(&id);
            self.diagnoser.forget(id, std::mem::take(&mut target.case));
            self.dirty.extend(self.reliances.note_standing(id, None));
        }
    }

    /// Says whether the target's write waits for other targets.
    pub fn hold_back(&mut self, id: TargetId, is_held_back: bool) {
        if let Some(target) = self.targets.get_mut(&id) {
            target.is_held_back = is_held_back;
            self.dirty.insert(id);
        }
    }

    /// Judges the target by these replicas from now on.
    pub fn expect_replicas(&mut self, id: TargetId, scaling: Scaling) {
        if let Some(target) = self.targets.get_mut(&id) {
            target.scaling = Some(scaling);
            self.dirty.insert(id);
        }
    }

    /// Stops tracking a target, and says which it was.
    pub fn retire(&mut self, id: TargetId) -> Option<TargetSpec> {
        self.set_related(id, Vec::new());
        self.forget_found(id);
        let target = self.targets.remove(&id)?;
        self.streams.release(&target.own);
        self.subscribers.remove(&target.spec.interest(), id);
        self.unsettled.remove(&id);
        self.limits.remove(id);
        self.blind_targets.set(id, None);
        if let Some(count) = self.target_counts.get_mut(&target.spec.resource) {
            *count -= 1;
            if *count == 0 {
                self.target_counts.remove(&target.spec.resource);
            }
        }
        self.diagnoser.forget(id, target.case);
        self.update_reliance(id);
        self.dirty.extend(self.reliances.note_standing(id, None));
        Some(target.spec)
    }

    /// Measures the target against what a write returned, and forgets all that came before.
    ///
    /// With no `write`, the object was read after a write to a subresource, and its newest spec is followed.
    pub fn pin(&mut self, id: TargetId, object: Arc<Object>, write: Option<Write>, now: Now) {
        let Some(target) = self.targets.get_mut(&id) else { return };
        let at = self.tick.next();
        if write.as_ref().and_then(|it| it.before.as_ref()).is_none_or(|before| before.version() != object.version()) {
            self.diagnoser.note_write(now);
        }
        target.pin(Pin { object, at, moment: now.moment, write });
        self.blind_targets.set(id, target.blind.as_ref());
        self.confirmation.restart(at);
        self.unsettled.insert(id);
        self.dirty.insert(id);
    }

    /// Takes in the target's object from a reply, keeping as much of it as its rules need.
    pub fn read(&self, id: TargetId, json: Json) -> Option<Arc<Object>> {
        let target = self.targets.get(&id)?;
        let held = self.streams.serving(&target.own).and_then(|stream| target.held(stream));
        let mut object = target.spec.interest().read(json);
        object.share_with(held.map(|held| &held.object));
        Some(object)
    }

    /// Lists and watches these streams afresh.
    pub fn reread(&mut self, is_due: impl Fn(&Stream) -> bool, now: Now) {
        let due: Vec<_> = self.streams.all().filter(|it| is_due(it)).map(|it| it.id).collect();
        for id in due {
            self.streams.reopen(id, &mut self.tick, now.moment, &mut self.effects);
        }
    }

    pub fn target(&self, id: TargetId) -> Option<&Target> {
        self.targets.get(&id).map(|target| &**target)
    }

    pub fn targets(&self) -> impl Iterator<Item = (TargetId, &Target)> {
        self.targets.iter().map(|(id, target)| (*id, &**target))
    }

    pub fn existing(&self, spec: &TargetSpec) -> Existing {
        match self.streams.in_view(&spec.interest()) {
            Ok(stream) => {
                let held = stream.store.get(spec.namespace.as_deref(), &spec.name);
                held.map_or(Existing::Absent, |held| Existing::Present(held.object.clone()))
            }
            Err(NotSynced::Pending) => Existing::NotYetListed,
            Err(blind) => Existing::Unreadable(blind),
        }
    }

    pub fn observe(&mut self, id: StreamId, observation: Observation, now: Now) {
        if self.narrow_reads.contains(id) {
            return self.narrow_reads.observe(id, observation, self.tick.next(), now.moment, &mut self.effects);
        }
        let Some(stream) = self.streams.get_mut(id) else { return self.observe_evidence(id, observation, now) };
        if self.diagnoser.is_closing {
            return;
        }
        let (tick, resource) = (self.tick.next(), stream.interest.resource.clone());
        let notice = self.notices.of(&resource, &observation, now.moment);
        self.effects.extend(notice.map(|notice| Effect::Update(Update::notice(notice))));
        // Unlike the first, a later list comes in no order to those of the other streams.
        if matches!(observation, Observation::ListEnded(_)) && stream.listed.is_some() {
            self.confirmation.note_evidence(None, tick);
        }
        let is_deletion = matches!(observation, Observation::Deleted(_));
        let owner_kinds = stream.store.custom_owner_kind_count();
        let impact = stream.observe(observation, tick, now.moment);
        // An owner of a kind that has not been read may itself belong to a target.
        if let Impact::Object(object, _) = &impact
            && stream.store.custom_owner_kind_count() > owner_kinds
        {
            self.dirty.extend(self.subscribers.of_namespace(&resource, object.namespace()));
        }
        match impact {
            Impact::None => {}
            Impact::All => {
                self.dirty.extend(self.subscribers.of_namespace(&resource, stream.interest.namespace.as_deref()));
                if matches!(stream.health, Health::Denied(_)) {
                    let refused = stream.interest.clone();
                    self.streams.fall_back_from(&refused);
                }
                self.selection.note_list(&resource);
            }
            Impact::Object(object, previous) => {
                let versions = [Some(&object), previous.as_ref()].into_iter().flatten();
                let concerned: BTreeSet<_> =
                    versions.clone().flat_map(|it| self.subscribers.of_object(&resource, it)).collect();
                for id in concerned.iter().filter(|_| is_deletion) {
                    if let Some(target) = self.targets.get_mut(id).filter(|target| target.spec.resource == resource) {
                        target.note_deletion(&object, now);
                    }
                }
                if self.selection.note_event(&resource, versions) || !concerned.is_empty() {
                    self.confirmation.note_evidence(Some(id), tick);
                }
                concerned.into_iter().for_each(|id| self.touch(id, now.moment));
            }
        }
    }

    /// Of the targets that have a say: as they were given, or if selected by kind and name.
    pub fn reports(&self) -> Vec<ObjectReport> {
        let mut targets: Vec<_> = self.targets().map(|(_, target)| target).filter(|target| !target.is_aside).collect();
        targets.sort_by_cached_key(|Target { spec, .. }| {
            let kind = self.selection.kind_of(&spec.resource)?;
            Some((kind, format!("{}/{}", spec.namespace.as_deref().unwrap_or_default(), spec.name)))
        });
        targets.into_iter().map(Target::report).collect()
    }

    pub fn notify(&mut self, update: Update) {
        self.effects.push(Effect::Update(update));
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }
}
