//! When a wait is over, and what holds it up.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::confirmation::{Confirmation, Round, Step, is_owner};
use super::deadlines::RELIST_MARGIN;
use super::stream::{Health, Stream};
use super::streams::NotSynced;
use super::target::Target;
use super::{Outbox, TargetId, Tracker};
use crate::model::time::{Moment, Now};
use crate::{Outcome, Update};

/// What is known of the outcome so far.
#[derive(Default)]
pub struct WaitState {
    stability: Stability,
    /// Set once waiting longer cannot lead to a success.
    failure: Option<Outcome>,
    /// After a failure, a target that was last found to be still worth waiting for.
    still_awaited: Cell<Option<TargetId>>,
    /// Whether a user's expression or script has run past its limits, so that the command has failed.
    pub has_overrun: bool,
    /// Whether the outcome is decided, so that the verdicts must stay as they are.
    pub is_frozen: bool,
}

/// How far `--stable-for` has got.
#[derive(Clone, Copy, Default, PartialEq)]
enum Stability {
    #[default]
    Unsettled,
    /// All has settled, and must stay so until then.
    StableAt(Moment),
    Stable,
}

impl WaitState {
    pub fn note_verdict(&mut self, target: &Target) {
        if target.has_failed() {
            self.fail();
        } else if matches!(target.not_synced, Some(NotSynced::Denied(_))) {
            self.failure.get_or_insert(Outcome::Unreachable);
        }
    }

    pub fn fail(&mut self) {
        self.failure = Some(Outcome::Failed);
    }

    pub fn may_succeed(&self) -> bool {
        self.failure.is_none()
    }

    pub fn note_unsettled(&mut self) {
        self.stability = Stability::Unsettled;
    }

    pub fn next_wake(&self) -> Option<Moment> {
        if let Stability::StableAt(due) = self.stability { Some(due) } else { None }
    }

    /// Whether all has been settled for as long as is `needed`. Call it only while all looks settled.
    fn is_stable(
        &mut self,
        needed: Duration,
        now: Moment,
        confirmation: &mut Confirmation,
        outbox: &mut Outbox,
    ) -> bool {
        match self.stability {
            Stability::Unsettled if needed.is_zero() => self.stability = Stability::Stable,
            Stability::Unsettled => {
                outbox.notify(Update::notice(format!("all has settled, and must now stay so for {needed:?}")));
                self.stability = Stability::StableAt(now + needed);
            }
            Stability::StableAt(due) if due <= now => {
                // A watch that has been quiet for all that time may be a dead one.
                confirmation.restart(outbox.next_tick());
                self.stability = Stability::Stable;
            }
            Stability::StableAt(_) | Stability::Stable => {}
        }
        self.stability == Stability::Stable
    }
}

impl Tracker {
    /// Whether the present verdicts add up to a success. Fresh reads have yet to confirm that.
    pub fn looks_settled(&self) -> bool {
        self.targets.unsettled().is_empty()
            && self.selection.not_synced.is_none()
            && !self.selection.is_unmatched()
            && self.workload_between_pods().is_none()
    }

    /// Why targets or the selection cannot be judged just now, with one example for each kind of reason.
    pub fn not_synced_reasons(&self) -> impl Iterator<Item = &NotSynced> {
        self.targets.not_synced_reasons().chain(&self.selection.not_synced)
    }

    /// The outcome of a wait that cannot succeed, once no target is left that is worth waiting for.
    pub fn early_outcome(&self) -> Option<Outcome> {
        let outcome = self.certain_outcome()?;
        let waits_for_the_rest = outcome == Outcome::Failed && !self.criteria.fail_fast && !self.checks_once;
        if waits_for_the_rest && self.may_any_settle() { None } else { Some(outcome) }
    }

    /// The outcome that waiting cannot change, even if other targets are still waited for.
    pub fn certain_outcome(&self) -> Option<Outcome> {
        match (self.wait.failure, &self.selection.not_synced) {
            (None, Some(NotSynced::Denied(_))) => Some(Outcome::Unreachable),
            (failure, _) => failure,
        }
    }

    /// Whether an unsettled target is left that the failures do not keep from settling.
    fn may_any_settle(&self) -> bool {
        // After a failure, what is held back will never be written.
        let cannot_settle = |target: &Target| target.has_failed() || target.is_held_back;
        let may_settle_alone = |id: &TargetId| {
            self.graph.of(*id).is_none() && self.target(*id).is_some_and(|target| !cannot_settle(target))
        };
        let unsettled = self.targets.unsettled();
        // The last of the targets is usually the last to settle, so the search is seldom repeated.
        let known = self.wait.still_awaited.get().filter(|id| unsettled.contains(id) && may_settle_alone(id));
        let awaited = known.or_else(|| unsettled.iter().rev().copied().find(may_settle_alone));
        self.wait.still_awaited.set(awaited);
        if awaited.is_some() {
            return true;
        }
        let failed = self.targets.iter().filter(|target| cannot_settle(target)).map(|target| target.id).collect();
        !unsettled.is_subset(&self.graph.with_dependents(failed, &self.targets))
    }

    /// How the wait ends, if it does now. Asking starts the reads that confirm a success.
    pub fn conclude(&mut self, now: Now) -> Option<Outcome> {
        if !self.needs_only_confirming(now.moment) {
            return self.early_outcome();
        }
        if self.confirmation.awaited.is_any_under_way(&self.watches.streams) {
            return None;
        }
        let is_owner = |stream: &Stream| is_owner(stream, |resource| self.targets.has_any_of(resource));
        let step = self.confirmation.step(self.watches.streams.all(), is_owner, self.outbox.tick(), now.moment);
        if self.take_step(step, now) { Some(Outcome::Settled) } else { None }
    }

    /// Whether all has been settled for long enough, if fresh reads bear that out.
    pub(super) fn needs_only_confirming(&mut self, now: Moment) -> bool {
        if self.early_outcome().is_some() || !self.looks_settled() || self.has_work() {
            return false;
        }
        let needed = if self.checks_once { Duration::ZERO } else { self.criteria.stable_for };
        self.wait.is_stable(needed, now, &mut self.confirmation, &mut self.outbox)
    }

    /// Whether all that these targets' verdicts rest on has been read since the round began. Asking starts the reads.
    pub fn has_reread(&mut self, ids: &[TargetId], Round(round): &mut Round, now: Now) -> bool {
        if self.has_work() {
            return false;
        }
        let confirmation = round.get_or_insert_with(|| Confirmation::since(self.outbox.next_tick()));
        let targets = self.graph.with_dependencies(ids, &self.targets);
        let interests = targets.iter().flat_map(|target| target.interests());
        let streams = interests.filter_map(|interest| self.watches.streams.serving(interest));
        let streams: BTreeMap<_, _> = streams.map(|stream| (stream.id, stream)).collect();
        let resources: BTreeSet<_> = targets.iter().map(|target| &target.spec.resource).collect();
        let is_owner = |stream: &Stream| is_owner(stream, |resource| resources.contains(resource));
        let step = confirmation.step(streams.into_values(), is_owner, self.outbox.tick(), now.moment);
        self.take_step(step, now)
    }

    /// Returns whether the round is confirmed.
    fn take_step(&mut self, step: Step, now: Now) -> bool {
        let Step::Relist(stale) = step else { return true };
        self.watches.streams.reopen_all(stale, now.moment, &mut self.outbox);
        false
    }

    /// Whether `--stable-for` is running, so that a lapse must be noticed even if the next observation ends it.
    pub fn is_checking_stability(&self) -> bool {
        matches!(self.wait.stability, Stability::StableAt(_))
    }

    /// Starts the target's own time limit, if it has one. It runs until the target first settles.
    pub fn start_limit(&mut self, id: TargetId, now: Moment) {
        if let Some(target) = self.targets.get(id)
            && let Some(limit) = target.spec.limit
            && !target.is_settled()
        {
            self.deadlines.start_limit(id, limit, now);
        }
    }

    /// A quiet watch may be a dead one that has missed the last event, so no timeout rests on a watch alone.
    pub(super) fn relist_before_timeout(&mut self, now: Now) {
        if self.deadlines.take_relist(now.moment) {
            let is_old = |stream: &Stream| stream.opened_at + RELIST_MARGIN <= now.moment;
            self.reread(|stream| stream.health == Health::Live && stream.listed.is_some() && is_old(stream), now);
        }
    }

    /// Names a target whose own limit has run out.
    pub fn overdue(&self, now: Moment) -> Option<String> {
        let (id, limit) = self.deadlines.overdue(now)?;
        Some(format!("{} has its own limit of {limit:?}", self.target(id)?.spec.reference()))
    }

    /// Says what the selection looks for, if nothing matches it.
    pub fn unmatched(&self) -> Option<String> {
        self.selection.unmatched()
    }

    /// What holds up the wait that no target's report shows.
    pub fn obstacle(&self) -> Option<String> {
        match (&self.selection.not_synced, self.wait.stability) {
            (Some(NotSynced::Disconnected(reason) | NotSynced::Denied(reason)), _) => Some(reason.clone()),
            (Some(NotSynced::Pending), _) => Some("the selected objects have not been listed".to_owned()),
            (None, Stability::Unsettled) => match self.workload_between_pods() {
                Some(workload) => Some(format!("the rollout of {} has made no new pod", workload.spec.reference())),
                None => self.unmatched(),
            },
            (None, Stability::StableAt(_)) => {
                Some(format!("all had settled, but not yet for {:?}", self.criteria.stable_for))
            }
            (None, Stability::Stable) => Some("all looked settled, but no fresh read confirmed it".to_owned()),
        }
    }
}
