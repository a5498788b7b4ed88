//! The state machine that turns observations and time into verdicts.

mod confirmation;
mod ending;
pub mod goal;
mod index;
pub mod inquiry;
pub mod interest;
mod judgement;
pub mod members;
mod notices;
mod pace;
pub mod pin;
mod reliance;
pub mod removal;
pub mod selection;
pub mod spec;
pub mod store;
pub mod stream;
pub mod streams;
mod subscribers;
pub mod target;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use self::confirmation::Confirmation;
pub use self::confirmation::Round;
use self::ending::Stability;
use self::inquiry::Inquiry;
use self::inquiry::logs::LogRequest;
use self::interest::Interest;
use self::judgement::Sight;
use self::notices::Notices;
use self::pin::{Pin, Write};
use self::reliance::Reliances;
use self::selection::Selection;
use self::spec::TargetSpec;
use self::stream::{Health, Impact, Observation, Stream, StreamId};
use self::streams::{Blind, Streams};
use self::subscribers::Subscribers;
use self::target::{Origin, Target};
use crate::api::object::Object;
use crate::api::resource::{DISCOVERY, PODS};
use crate::json::Json;
use crate::rules::Scaling;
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
    /// Tell the user.
    Update(Update),
}

/// What is known of a target's object before it is written.
pub enum Existing {
    NotYetListed,
    Unreadable(Blind),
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
    selection: Selection,
    streams: Streams,
    subscribers: Subscribers,
    confirmation: Confirmation,
    pub inquiry: Inquiry,
    /// The targets to judge again. Only these are looked at, so the work follows the changes.
    dirty: BTreeSet<TargetId>,
    /// Those that keep the command from succeeding.
    unsettled: BTreeSet<TargetId>,
    /// Those that are dirty, but are not judged again until then.
    resting: BTreeSet<(Moment, TargetId)>,
    reliances: Reliances,
    wakes: BTreeSet<(Moment, TargetId)>,
    /// The targets' own limits that are running: when each ends, and how long it is.
    limits: BTreeMap<TargetId, (Moment, Duration)>,
    stability: Stability,
    deadline: Moment,
    /// When the streams were last listed again because a limit was about to run out.
    last_reading: Moment,
    notices: Notices,
    /// Set once waiting longer cannot help.
    dead_end: Option<Outcome>,
    /// Whether a user's expression or script has run past its limits, so that the command has failed.
    has_overrun: bool,
    effects: Vec<Effect>,
}

impl Tracker {
    pub fn new(criteria: Criteria, deadline: Moment) -> Self {
        Self { criteria, deadline, inquiry: Inquiry::new(deadline), ..Self::default() }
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
        self.targets.insert(id, Box::new(target));
        self.dirty.insert(id);
        id
    }

    /// Gives a target that was set aside its say in the outcome.
    pub fn take_up(&mut self, id: TargetId) {
        let Some(target) = self.targets.get_mut(&id) else { return };
        // With no verdict to compare with, the next one is told to the user.
        (target.is_aside, target.verdict, target.blind) = (false, None, Some(Blind::Pending));
        self.confirmation.restart(self.tick.next());
        self.unsettled.insert(id);
        self.dirty.insert(id);
    }

    /// Takes away a target's say in the outcome, and ends the inquiry into it.
    pub fn set_aside(&mut self, id: TargetId) {
        if let Some(target) = self.targets.get_mut(&id).filter(|target| !target.is_aside) {
            target.is_aside = true;
            self.unsettled.remove(&id);
            self.inquiry.forget(id, std::mem::take(&mut target.case));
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
        let target = self.targets.remove(&id)?;
        self.streams.release(&target.own);
        self.subscribers.remove(&target.spec.interest(), id);
        self.unsettled.remove(&id);
        self.limits.remove(&id);
        self.inquiry.forget(id, target.case);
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
            self.inquiry.note_write(now);
        }
        target.pin(Pin { object, at, moment: now.moment, write });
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
            Err(Blind::Pending) => Existing::NotYetListed,
            Err(blind) => Existing::Unreadable(blind),
        }
    }

    pub fn observe(&mut self, id: StreamId, observation: Observation, now: Now) {
        let Some(stream) = self.streams.get_mut(id) else { return self.observe_evidence(id, observation, now) };
        if self.inquiry.is_closing {
            return;
        }
        let (tick, resource) = (self.tick.next(), stream.interest.resource.clone());
        let notice = self.notices.of(&resource, &observation, now.moment);
        self.effects.extend(notice.map(|notice| Effect::Update(Update::Notice(None, notice))));
        // Unlike the first, a later list comes in no order to those of the other streams.
        if matches!(observation, Observation::ListEnded(_)) && stream.listed.is_some() {
            self.confirmation.note_evidence(None, tick);
        }
        let is_deletion = matches!(observation, Observation::Deleted(_));
        match stream.observe(observation, tick, now.moment) {
            Impact::None => {}
            Impact::All => {
                if matches!(stream.health, Health::Denied(_)) {
                    let refused = stream.interest.clone();
                    self.streams.fall_back_from(&refused);
                }
                self.selection.note_list(&resource);
                self.dirty.extend(self.subscribers.of_resource(&resource));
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

    /// Judges whatever the observations and the time since the last call may have changed.
    pub fn advance(&mut self, now: Now) {
        while let Some(&(_, id)) = self.wakes.first().filter(|(due, _)| *due <= now.moment) {
            self.wakes.pop_first();
            self.wake(id, now);
        }
        self.end_rests(now.moment);
        self.read_before_timing_out(now);
        self.update_selection(now);
        let mut followed = BTreeSet::new();
        // Following a target can add another.
        while let Some(id) = self.dirty.pop_first() {
            self.follow(id, now);
            followed.insert(id);
        }
        for resource in self.streams.plan(&mut self.tick, now.moment, &mut self.effects) {
            followed.extend(self.subscribers.of_resource(&resource));
            self.selection.note_list(&resource);
        }
        let judged = self.judge_with_their_fronts(followed, now);
        self.inquire(judged, now);
        if !self.looks_settled() {
            self.confirmation.note_unsettled(self.tick.next());
            self.stability = Stability::Unsettled;
        }
    }

    fn wake(&mut self, id: TargetId, now: Now) {
        self.dirty.insert(id);
        self.confirmation.note_evidence(None, self.tick.next());
        // Discovery cannot be watched, so it is read again whenever a target that waits on it wakes.
        let polled = self.targets.get(&id).and_then(|target| target.related.iter().find(|it| it.resource == DISCOVERY));
        let stream = polled.and_then(|interest| self.streams.serving(interest));
        if let Some(stream) = stream.filter(|stream| stream.listed.is_some()).map(|stream| stream.id) {
            self.streams.reopen(stream, &mut self.tick, now.moment, &mut self.effects);
        }
    }

    fn follow(&mut self, id: TargetId, now: Now) {
        let Some(target) = self.targets.get_mut(&id) else { return };
        loop {
            if let Some(stream) = self.streams.serving(&target.own) {
                target.follow(stream, &self.criteria, self.tick, now);
            }
            let Some(deeper) = target.deeper_interest() else { break };
            self.streams.want(&deeper);
            self.streams.release(&std::mem::replace(&mut target.own, deeper));
        }
        let wanted = target.wanted_interests(&self.streams);
        self.set_related(id, wanted);
        self.update_reliance(id);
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

    fn judge_with_their_fronts(&mut self, changed: BTreeSet<TargetId>, now: Now) -> Vec<TargetId> {
        let mut due: BTreeSet<_> = changed.into_iter().map(|id| (self.reliances.turn(id), id)).collect();
        let mut judged = Vec::new();
        while let Some((turn, id)) = due.pop_first() {
            self.judge(id, now);
            judged.push(id);
            let mut fronts = self.fronts_of(id);
            // A Service can have thousands of pods among the targets.
            if !self.is_one_look && self.target(id).is_some_and(|target| target.spec.resource == PODS) {
                fronts.retain(|front| !self.puts_off(*front, now.moment));
            }
            fronts.extend(self.reliances.note_standing(id, self.targets.get(&id).map(|target| &**target)));
            due.extend(fronts.into_iter().map(|id| (self.reliances.turn(id), id)).filter(|(later, _)| *later > turn));
        }
        judged
    }

    fn judge(&mut self, id: TargetId, now: Now) {
        let backends: Vec<_> = self.backends_of(id).into_iter().map(Target::as_backend).collect();
        let Some(target) = self.targets.get_mut(&id) else { return };
        let wake = |target: &Target| {
            let wake = target.verdict.as_ref().filter(|_| target.blind.is_none())?.wake?;
            Some((wake.max(target.rests_until), id))
        };
        if let Some(wake) = wake(target) {
            self.wakes.remove(&wake);
        }
        let (streams, criteria, is_one_look) = (&self.streams, &self.criteria, self.is_one_look);
        let sight = Sight { streams, backends: &backends, criteria, is_one_look, now };
        let has_changed = target.judge(&sight, &mut self.has_overrun);
        target.rests_until = now.moment + pace::rest(target, streams);
        self.wakes.extend(wake(target));
        self.take_verdict(id, has_changed);
    }

    /// Lets a target's verdict have its say in the outcome.
    fn take_verdict(&mut self, id: TargetId, has_changed: bool) {
        let Some(target) = self.targets.get(&id).filter(|target| !target.is_aside) else { return };
        if has_changed {
            self.effects.push(Effect::Update(Update::Judged(Box::new(target.report()))));
        }
        if target.is_settled() {
            self.unsettled.remove(&id);
            self.limits.remove(&id);
        } else {
            self.unsettled.insert(id);
        }
        if target.has_failed() {
            self.dead_end = Some(Outcome::Failed);
        } else if matches!(target.blind, Some(Blind::Denied(_))) {
            self.dead_end.get_or_insert(Outcome::Unreachable);
        }
    }

    /// Whether [`Self::advance`] has something to do without further news.
    pub fn has_work(&self) -> bool {
        !self.dirty.is_empty() || self.selection.has_work()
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
