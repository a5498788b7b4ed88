//! The state machine that turns observations and time into verdicts.
//!
//! A [`Tracker`] holds the *targets* of one command, which are the objects that it waits for. It does no I/O and reads
//! no clock. It asks for lists and watches through [`Effect`]s, and is given their results and the time.
//!
//! # How it is driven
//!
//! `session::tracking` makes these calls, with the command's help:
//!
//! 1. **Add targets** with [`Tracker::add_target`] or [`Tracker::add_subjects`]. Each is measured against its *pin*,
//!    and nothing older than the pin counts. A command that writes an object passes the reply to [`Tracker::pin`].
//!    Any other target is pinned when it is first read.
//! 2. **Call [`Tracker::advance`].** It works out what must be watched, and judges the targets that something has
//!    touched since the last call. No other call runs a rule.
//! 3. **Ask [`Tracker::conclude`]** whether the wait is over. If the command has changed the targets meanwhile,
//!    [`Tracker::has_work`] is true: go back to step 2.
//! 4. **Carry out [`Tracker::take_effects`]**, in order: open and close streams, and pass updates on to the user.
//! 5. **Sleep** until a stream delivers something, or until [`Tracker::next_wake`]. Pass all that has arrived to
//!    [`Tracker::observe`], which only stores it, and go back to step 2.
//!
//! When there is an outcome, [`Tracker::reports`] gives the state of each target. The caller enforces the time limits:
//! the tracker wakes for a target's own limit and names the target in [`Tracker::overdue`], but never times out.
//!
//! # Confirming a success
//!
//! Streams lag independently, so together they can show a state that the cluster was never in. When all targets look
//! settled, `conclude` therefore lists the streams again and returns `None`. Keep driving: once those lists have ended,
//! and if all still looks settled, it returns [`Outcome::Settled`](crate::Outcome::Settled). See [`confirmation`].
//!
//! [`Tracker::confirms_gate`] and [`Tracker::has_reread`] do the same for a decision that rests on some of the targets.
//! All three can cause effects, so step 4 must come after them.
//!
//! # Background targets
//!
//! A target with [`Role::Background`] is watched and judged, but is not reported and has no say in the outcome. A
//! command adds one to read an object. The tracker adds its own for the objects that a verdict depends on: see
//! [`dependencies`] and [`search`].
//!
//! # What it leaves to others
//!
//! The tracker does not ask why a target is unsettled, or whether to give up on it early. [`inspect`] has the interface
//! through which a layer above can do that.

mod advance;
mod confirmation;
mod deadlines;
mod dependencies;
mod gate;
mod gitops;
mod index;
pub mod inspect;
mod judgement;
mod key_filter;
pub mod members;
mod narrow_reads;
mod notices;
mod observe;
mod outbox;
mod outcome;
mod queue;
pub mod removal;
pub mod search;
pub mod selection;
pub mod stream;
pub mod streams;
mod subscribers;
pub mod target;
mod targets;
#[cfg(test)]
mod tests;
mod throttle;
mod watches;

use std::sync::Arc;

use self::confirmation::Confirmation;
pub use self::confirmation::Round;
use self::deadlines::Deadlines;
use self::dependencies::DependencyGraph;
pub use self::gate::GateRound;
use self::inspect::TargetEvent;
use self::narrow_reads::NarrowReads;
pub use self::outbox::{Effect, LogRequest, Outbox};
use self::outcome::WaitState;
use self::queue::JudgeQueue;
use self::search::Followed;
use self::selection::Selection;
use self::stream::Stream;
use self::streams::NotSynced;
use self::target::{Judge, Origin, Role, Target};
use self::targets::Targets;
use self::watches::Watches;
use crate::json::Json;
use crate::model::interest::Interest;
use crate::model::object::Object;
use crate::model::pin::{Pin, Write};
use crate::model::time::{Moment, Now, Tick};
use crate::rules::Scaling;
use crate::spec::target::TargetSpec;
use crate::{Criteria, ObjectReport, Update};

/// Identifies a target. Ids sort in the order in which the targets were added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TargetId(Tick);

impl TargetId {
    /// Sorts before every other id.
    pub const FIRST: Self = Self(Tick(0));

    #[cfg(test)]
    pub fn numbered(number: u64) -> Self {
        Self(Tick(number))
    }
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
    pub checks_once: bool,
    /// Picks the targets whose verdicts the command gives, as they are added.
    pub is_judged_by_command: Option<fn(&TargetSpec) -> bool>,

    // What is waited for.
    targets: Targets,
    selection: Selection,
    graph: DependencyGraph,
    followed: Followed,

    // What is read, and which targets must be judged because of it.
    watches: Watches,
    queue: JudgeQueue,

    // When the wait is over.
    wait: WaitState,
    deadlines: Deadlines,
    confirmation: Confirmation,
    narrow_reads: NarrowReads,

    // What the caller has yet to take.
    outbox: Outbox,
    events: Vec<TargetEvent>,
}

impl Tracker {
    pub fn new(criteria: Criteria, deadline: Moment) -> Self {
        Self { criteria, deadlines: Deadlines::new(deadline), ..Self::default() }
    }

    pub fn criteria(&self) -> &Criteria {
        &self.criteria
    }

    /// Starts to track an object, which is watched by its name.
    pub fn add_target(&mut self, spec: TargetSpec, origin: Origin, role: Role) -> TargetId {
        self.insert(spec, None, origin, role)
    }

    /// `selection` is the interest that delivers the object, if it is not watched by its name.
    fn insert(&mut self, spec: TargetSpec, selection: Option<Interest>, origin: Origin, role: Role) -> TargetId {
        let id = TargetId(self.outbox.next_tick());
        let spec = spec.judged_by(&self.criteria);
        let own = selection.unwrap_or_else(|| spec.interest());
        let mut target = Target::new(id, spec, own, origin, role);
        if origin != Origin::Dependency && self.is_judged_by_command.is_some_and(|picks| picks(&target.spec)) {
            target.judge = Judge::Command(None);
        }
        self.watches.add_target(&target);
        self.graph.index_dependency(id, Some(&target));
        self.targets.insert(target);
        self.queue.push(id);
        id
    }

    /// Gives a background target a say in the outcome.
    pub fn move_to_foreground(&mut self, id: TargetId) {
        let Some(target) = self.targets.get_mut(id) else { return };
        target.role = Role::Reported;
        // With no verdict to compare with, the next one is emitted as an update.
        target.forget_verdict();
        self.judge_afresh(id);
        self.confirmation.restart(self.outbox.next_tick());
    }

    /// Takes away a target's say in the outcome.
    pub fn move_to_background(&mut self, id: TargetId) {
        let Some(target) = self.targets.get_mut(id) else { return };
        if target.is_background() {
            return;
        }
        target.role = Role::Background;
        target.findings = Vec::new();
        self.targets.mark_settled(id);
        self.events.push(TargetEvent::Dropped(id));
        self.queue.extend(self.graph.note_workload_state(id, None));
    }

    /// Says that the target's write waits for other targets.
    pub fn hold_back(&mut self, id: TargetId) {
        if let Some(target) = self.targets.get_mut(id) {
            target.is_held_back = true;
            self.queue.push(id);
        }
    }

    /// Leaves the target's related objects, such as its pods, unread until it is pinned.
    pub fn expect_unchanged(&mut self, id: TargetId) {
        if let Some(target) = self.targets.get_mut(id) {
            target.is_likely_unchanged = true;
        }
    }

    /// Says that the target's write no longer waits for other targets.
    pub fn stop_holding_back(&mut self, id: TargetId) {
        if let Some(target) = self.targets.get_mut(id) {
            target.is_held_back = false;
            self.queue.push(id);
        }
    }

    /// Judges the target by these replicas from now on.
    pub fn expect_replicas(&mut self, id: TargetId, scaling: Scaling) {
        if let Some(target) = self.targets.get_mut(id) {
            target.scaling = Some(scaling);
            self.queue.push(id);
        }
    }

    /// Stops tracking a target, and returns its spec.
    pub fn remove_target(&mut self, id: TargetId) -> Option<TargetSpec> {
        self.watches.set_related(self.targets.get_mut(id)?, Vec::new());
        self.forget_found(id);
        let target = self.targets.remove(id)?;
        self.watches.remove_target(&target);
        self.deadlines.remove_limit(id);
        self.events.push(TargetEvent::Dropped(id));
        self.update_dependencies(id);
        self.queue.extend(self.graph.note_workload_state(id, None));
        Some(target.spec)
    }

    /// Measures the target against what a write returned, and forgets all that came before.
    ///
    /// With no `write`, the object was read after a write to a subresource, and its newest spec is followed.
    pub fn pin(&mut self, id: TargetId, object: Arc<Object>, write: Option<Write>, now: Now) {
        let Some(target) = self.targets.get_mut(id) else { return };
        let at = self.outbox.next_tick();
        let before = write.as_ref().and_then(|write| write.before.as_ref());
        if before.is_none_or(|before| before.version() != object.version()) {
            self.events.push(TargetEvent::Changed(now));
        }
        target.pin(Pin { object, at, moment: now.moment, write });
        self.judge_afresh(id);
        self.confirmation.restart(at);
    }

    /// Counts a target that has lost its verdict as unsettled until it has been judged again.
    fn judge_afresh(&mut self, id: TargetId) {
        self.targets.index_sync_state(id);
        self.targets.mark_unsettled(id);
        self.queue.push(id);
    }

    /// Parses the target's object from a reply, keeping as much of it as its rules need.
    pub fn read(&self, id: TargetId, json: Json) -> Option<Arc<Object>> {
        let target = self.targets.get(id)?;
        let stored = self.watches.streams.serving(&target.own).and_then(|stream| target.stored_in(stream));
        let mut object = target.spec.interest().read(json);
        object.share_with(stored.map(|stored| &stored.object));
        Some(object)
    }

    /// Lists and watches afresh the streams for which `is_due` holds.
    pub fn reread(&mut self, is_due: impl Fn(&Stream) -> bool, now: Now) {
        let due = self.watches.streams.all().filter(|stream| is_due(stream)).map(|stream| stream.id).collect();
        self.watches.streams.reopen_all(due, now.moment, &mut self.outbox);
    }

    pub fn target(&self, id: TargetId) -> Option<&Target> {
        self.targets.get(id)
    }

    pub fn targets(&self) -> impl Iterator<Item = (TargetId, &Target)> {
        self.targets.iter().map(|target| (target.id, target))
    }

    /// What the stream of a target holds under its name, whether or not that is the pinned object.
    pub fn existing(&self, spec: &TargetSpec) -> Existing {
        match self.watches.streams.synced(&spec.interest()) {
            Ok(stream) => match stream.store.get(spec.namespace.as_deref(), &spec.name) {
                Some(stored) => Existing::Present(stored.object.clone()),
                None => Existing::Absent,
            },
            Err(NotSynced::Pending) => Existing::NotYetListed,
            Err(reason) => Existing::Unreadable(reason),
        }
    }

    /// The reported targets: in the order in which they were given or, if they were selected, by kind and name.
    pub fn reports(&self) -> Vec<ObjectReport> {
        let mut targets: Vec<_> = self.targets.iter().filter(|target| !target.is_background()).collect();
        targets.sort_by_cached_key(|Target { spec, .. }| {
            let kind = self.selection.kind_of(&spec.resource)?;
            Some((kind, format!("{}/{}", spec.namespace.as_deref().unwrap_or_default(), spec.name)))
        });
        targets.into_iter().map(Target::report).collect()
    }

    /// Emits an update for the user, in order with the tracker's own.
    pub fn notify(&mut self, update: Update) {
        self.outbox.notify(update);
    }

    /// What the driver must do, in order.
    pub fn take_effects(&mut self) -> Vec<Effect> {
        self.outbox.take_effects()
    }
}
