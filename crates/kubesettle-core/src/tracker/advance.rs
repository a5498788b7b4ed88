//! Brings the verdicts up to date, for the targets that something has touched.

use std::collections::BTreeSet;

use super::ending::Stability;
use super::judgement::EvalContext;
use super::streams::NotSynced;
use super::target::Target;
use super::{Effect, TargetId, Tracker, pace};
use crate::model::interest::Interest;
use crate::model::resource::{DISCOVERY, PODS};
use crate::model::time::Now;
use crate::{Outcome, Update};

impl Tracker {
    /// Judges whatever the observations and the time since the last call may have changed.
    pub fn advance(&mut self, now: Now) {
        while let Some(&(_, id)) = self.wakes.first().filter(|(due, _)| *due <= now.moment) {
            self.wakes.pop_first();
            self.wake(id, now);
        }
        self.end_rests(now.moment);
        self.narrow_reads.wake.take_if(|wake| *wake <= now.moment);
        self.read_before_timing_out(now);
        self.update_selection(now);
        let mut followed = BTreeSet::new();
        // Following a target can add another.
        while let Some(id) = self.dirty.pop_first() {
            self.follow(id, now);
            followed.insert(id);
        }
        for (resource, namespace) in self.streams.plan(&mut self.tick, now.moment, &mut self.effects) {
            followed.extend(self.subscribers.of_namespace(&resource, namespace.as_deref()));
            self.selection.note_list(&resource);
        }
        let judged = self.judge_with_their_fronts(followed, now);
        if let Some(recently_judged) = &mut self.recently_judged {
            recently_judged.extend(&judged);
        }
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
        let mut wanted = target.wanted_interests(&self.streams, now.moment);
        self.update_reliance(id);
        wanted.extend(self.search(id));
        self.set_related(id, wanted);
    }

    pub(super) fn set_related(&mut self, id: TargetId, wanted: Vec<Interest>) {
        let Some(target) = self.targets.get_mut(&id) else { return };
        let concern = |(position, interest)| Some((position, target.concern_in(interest)?));
        let concerns: Vec<_> = wanted.iter().enumerate().filter_map(concern).collect();
        if target.related == wanted && target.concerns == concerns {
            return;
        }
        for interest in &wanted {
            self.streams.want(interest);
        }
        for (position, interest) in target.related.iter().enumerate() {
            self.streams.release(interest);
            match target.concern_at(position) {
                Some(concern) => self.subscribers.remove_marks(interest, concern.marks(), id),
                None => self.subscribers.remove(interest, id),
            }
        }
        target.related = wanted;
        target.concerns = concerns;
        for (position, interest) in target.related.iter().enumerate() {
            match target.concern_at(position) {
                Some(concern) => self.subscribers.add_concern(interest, concern, id),
                None => self.subscribers.add(interest, id),
            }
        }
    }

    fn judge_with_their_fronts(&mut self, changed: BTreeSet<TargetId>, now: Now) -> Vec<TargetId> {
        let mut due: BTreeSet<_> = changed.into_iter().map(|id| (self.turn(id), id)).collect();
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
            fronts.extend(self.followers_to_judge(id));
            due.extend(fronts.into_iter().map(|id| (self.turn(id), id)).filter(|(later, _)| *later > turn));
        }
        judged
    }

    /// A target is judged after its backends, and after the workloads that it follows.
    fn turn(&self, id: TargetId) -> (usize, bool) {
        (self.reliances.turn(id), self.workloads_of(id).next().is_some())
    }

    fn judge(&mut self, id: TargetId, now: Now) {
        let backends: Vec<_> = self.backends_of(id).into_iter().map(Target::as_backend).collect();
        let workloads = self.workloads_as_backends(id);
        let Some(target) = self.targets.get_mut(&id) else { return };
        let wake = |target: &Target| {
            let wake = target.verdict.as_ref().filter(|_| target.blind.is_none())?.wake?;
            Some((wake.max(target.rests_until), id))
        };
        if let Some(wake) = wake(target) {
            self.wakes.remove(&wake);
        }
        let (streams, criteria, is_one_look) = (&self.streams, &self.criteria, self.is_one_look);
        let sight = EvalContext { streams, backends: &backends, criteria, is_one_look, now };
        let has_changed = target.judge(&sight, &workloads, &mut self.has_overrun);
        target.rests_until = now.moment + pace::rest(target, streams);
        self.wakes.extend(wake(target));
        self.blind_targets.set(id, target.blind.as_ref());
        // The judgement may have found descendants, whose own children concern the target from now on.
        if target.spec.goal.is_gone() && !target.concerns.is_empty() {
            let related = target.related.clone();
            self.set_related(id, related);
        }
        self.take_verdict(id, has_changed);
    }

    /// Lets a target's verdict have its say in the outcome.
    pub(super) fn take_verdict(&mut self, id: TargetId, has_changed: bool) {
        let Some(target) = self.targets.get(&id).filter(|target| !target.is_aside) else { return };
        if has_changed {
            self.effects.push(Effect::Update(Update::Judged(Box::new(target.report()))));
        }
        if target.is_settled() {
            self.unsettled.remove(&id);
            self.limits.remove(id);
        } else {
            self.unsettled.insert(id);
        }
        if target.has_failed() {
            self.dead_end = Some(Outcome::Failed);
        } else if matches!(target.blind, Some(NotSynced::Denied(_))) {
            self.dead_end.get_or_insert(Outcome::Unreachable);
        }
    }

    /// The targets that have been judged since the last call. Until the first call none are noted.
    pub fn take_judged(&mut self) -> BTreeSet<TargetId> {
        self.recently_judged.replace(BTreeSet::new()).unwrap_or_default()
    }

    /// Whether [`Self::advance`] has something to do without further news.
    pub fn has_work(&self) -> bool {
        !self.dirty.is_empty() || self.selection.has_work()
    }
}
