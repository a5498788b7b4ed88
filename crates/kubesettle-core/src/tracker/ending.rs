//! When a wait is over, and what holds it up.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::confirmation::{Confirmation, Round, Step, is_owner};
use super::stream::{Health, Stream};
use super::streams::NotSynced;
use super::{TargetId, Tracker};
use crate::model::time::{Moment, Now};
use crate::{Outcome, Update};

/// This long before a limit runs out the streams are listed again, which leaves time to confirm a success.
const LAST_READING: Duration = Duration::from_secs(2);

/// How far `--stable-for` has got.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Stability {
    #[default]
    Unsettled,
    ProvenAt(Moment),
    Proven,
}

impl Tracker {
    pub fn looks_settled(&self) -> bool {
        self.unsettled.is_empty()
            && self.selection.blind.is_none()
            && !self.selection.is_unmatched()
            && self.workload_between_pods().is_none()
    }

    /// Why targets or the selection cannot be judged just now, with one example for each kind of reason.
    pub fn blind_spots(&self) -> impl Iterator<Item = &NotSynced> {
        self.blind_targets.examples().filter_map(|id| self.target(id)?.blind.as_ref()).chain(&self.selection.blind)
    }

    /// The outcome, if waiting longer cannot change it.
    pub fn dead_end(&self) -> Option<Outcome> {
        let goes_on = self.dead_end == Some(Outcome::Failed) && !self.criteria.fail_fast && !self.is_one_look;
        self.foregone_outcome().filter(|_| !goes_on || self.is_all_lost())
    }

    fn is_all_lost(&self) -> bool {
        let may_be_lost = |id: &TargetId| {
            self.reliances.of(*id).is_some() || self.target(*id).is_none_or(|it| it.has_failed() || it.is_held_back)
        };
        // The last of the targets is usually the last to settle, so the search is seldom repeated.
        let known = self.still_awaited.get().filter(|id| self.unsettled.contains(id) && !may_be_lost(id));
        let awaited = known.or_else(|| self.unsettled.iter().rev().copied().find(|id| !may_be_lost(id)));
        self.still_awaited.set(awaited);
        awaited.is_none() && self.unsettled.is_subset(&self.lost())
    }

    /// The targets that have failed or will then never be written, and those that rely on them.
    fn lost(&self) -> BTreeSet<TargetId> {
        let failed =
            self.targets.iter().filter(|(_, target)| target.has_failed() || target.is_held_back).map(|(id, _)| *id);
        self.with_their_fronts(failed.collect())
    }

    /// The outcome that waiting cannot change, even if other targets are still waited for.
    pub fn foregone_outcome(&self) -> Option<Outcome> {
        self.dead_end.or(matches!(self.selection.blind, Some(NotSynced::Denied(_))).then_some(Outcome::Unreachable))
    }

    /// How the wait ends, if it does now. Asking starts the reads that confirm a success.
    pub fn conclude(&mut self, now: Now) -> Option<Outcome> {
        if !self.needs_only_confirming(now.moment) {
            return self.dead_end();
        }
        if self.confirmation.awaited.is_any_under_way(&self.streams) {
            return None;
        }
        let is_owner = |stream: &Stream| is_owner(stream, |resource| self.target_counts.contains_key(resource));
        let step = self.confirmation.step(self.streams.all(), is_owner, self.tick, now.moment);
        self.take_step(step, now).then_some(Outcome::Settled)
    }

    /// Whether all has settled for long enough, if fresh reads bear that out.
    pub(super) fn needs_only_confirming(&mut self, now: Moment) -> bool {
        self.dead_end().is_none() && self.looks_settled() && !self.has_work() && self.is_stable(now)
    }

    /// Whether all that these targets' verdicts rest on has been read since the round began. Asking starts the reads.
    pub fn has_reread(&mut self, ids: &[TargetId], Round(round): &mut Round, now: Now) -> bool {
        if self.has_work() {
            return false;
        }
        let confirmation = round.get_or_insert_with(|| Confirmation::since(self.tick.next()));
        let targets: Vec<_> = self.with_their_backends(ids).iter().filter_map(|id| self.target(*id)).collect();
        let interests = targets.iter().flat_map(|target| target.interests());
        let streams: BTreeMap<_, _> =
            interests.filter_map(|it| self.streams.serving(it)).map(|it| (it.id, it)).collect();
        let resources: BTreeSet<_> = targets.iter().map(|target| &target.spec.resource).collect();
        let is_owner = |stream: &Stream| is_owner(stream, |resource| resources.contains(resource));
        let step = confirmation.step(streams.into_values(), is_owner, self.tick, now.moment);
        self.take_step(step, now)
    }

    fn take_step(&mut self, step: Step, now: Now) -> bool {
        let Step::Relist(stale) = step else { return true };
        for id in stale {
            self.streams.reopen(id, &mut self.tick, now.moment, &mut self.effects);
        }
        false
    }

    fn is_stable(&mut self, now: Moment) -> bool {
        let needed = self.criteria.stable_for;
        match self.stability {
            Stability::Unsettled if needed.is_zero() || self.is_one_look => self.stability = Stability::Proven,
            Stability::Unsettled => {
                self.notify(Update::notice(format!("all has settled, and must now stay so for {needed:?}")));
                self.stability = Stability::ProvenAt(now + needed);
            }
            Stability::ProvenAt(due) if due <= now => {
                // A watch that has been quiet for all that time may be a dead one.
                self.confirmation.restart(self.tick.next());
                self.stability = Stability::Proven;
            }
            Stability::ProvenAt(_) | Stability::Proven => {}
        }
        self.stability == Stability::Proven
    }

    /// Whether a lapse must be noticed even if the next observation mends it.
    pub fn is_proving_stability(&self) -> bool {
        matches!(self.stability, Stability::ProvenAt(_))
    }

    /// Starts the target's own time limit, if it has one. It runs until the target first settles.
    pub fn start_limit(&mut self, id: TargetId, now: Moment) {
        if let Some(limit) = self.targets.get(&id).filter(|it| !it.is_settled()).and_then(|it| it.spec.limit) {
            self.limits.start(id, limit, now);
        }
    }

    /// A quiet watch may be a dead one that has missed the last event, so no timeout rests on a watch alone.
    pub(super) fn read_before_timing_out(&mut self, now: Now) {
        if self.next_reading().is_some_and(|due| due <= now.moment) {
            self.last_reading = now.moment;
            let is_old = |stream: &Stream| stream.opened_at + LAST_READING <= now.moment;
            self.reread(|stream| stream.health == Health::Live && stream.listed.is_some() && is_old(stream), now);
        }
    }

    fn next_reading(&self) -> Option<Moment> {
        let last_covered = self.last_reading + LAST_READING;
        let next_limit = self.limits.ends_from(last_covered).find(|end| *end > last_covered);
        let ends = next_limit.into_iter().chain([self.deadline]);
        ends.map(|end| Moment(end.0.saturating_sub(LAST_READING))).filter(|due| *due > self.last_reading).min()
    }

    /// Names a target whose own limit has run out.
    pub fn overdue(&self, now: Moment) -> Option<String> {
        let (id, limit) = self.limits.overdue(now)?;
        Some(format!("{} has its own limit of {limit:?}", self.target(id)?.spec.reference()))
    }

    pub fn unmatched(&self) -> Option<String> {
        self.selection.unmatched()
    }

    /// What holds up the wait that no target's report shows.
    pub fn obstacle(&self) -> Option<String> {
        match (&self.selection.blind, self.stability) {
            (Some(NotSynced::Disconnected(reason) | NotSynced::Denied(reason)), _) => Some(reason.clone()),
            (Some(NotSynced::Pending), _) => Some("the selected objects have not been listed".to_owned()),
            (None, Stability::Unsettled) => match self.workload_between_pods() {
                Some(workload) => Some(format!("the rollout of {} has made no new pod", workload.spec.reference())),
                None => self.unmatched(),
            },
            (None, Stability::ProvenAt(_)) => {
                Some(format!("all had settled, but not yet for {:?}", self.criteria.stable_for))
            }
            (None, Stability::Proven) => Some("all looked settled, but no fresh read confirmed it".to_owned()),
        }
    }

    pub fn next_wake(&self) -> Option<Moment> {
        let stable = if let Stability::ProvenAt(due) = self.stability { Some(due) } else { None };
        let limits = self.limits.ends_from(Moment::default()).next();
        self.wakes
            .first()
            .map(|(due, _)| *due)
            .into_iter()
            .chain(self.resting.first().map(|(due, _)| *due))
            .chain(stable)
            .chain(limits)
            .chain(self.next_reading())
            .chain(self.narrow_reads.wake)
            .chain(self.diagnoser.next_wake())
            .min()
    }
}
