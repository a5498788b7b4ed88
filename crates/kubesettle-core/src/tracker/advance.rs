//! Brings the verdicts up to date, for the targets that something has touched.

use std::collections::BTreeSet;

use super::judgement::EvalContext;
use super::target::{Origin, Target};
use super::{TargetId, Tracker, throttle};
use crate::Update;
use crate::model::resource::{DISCOVERY, PODS};
use crate::model::time::{Moment, Now};

impl Tracker {
    /// Judges whatever the observations and the time since the last call may have changed.
    ///
    /// `after_judging` gets the targets that were judged, and may use the methods of [`super::inspect`]. Lists that it
    /// starts while a target is unsettled do not count towards confirming a later success.
    pub fn advance(&mut self, now: Now, after_judging: impl FnOnce(&mut Self, Vec<TargetId>)) {
        while let Some(id) = self.queue.wake_one(now.moment) {
            self.confirmation.note_evidence(None, self.outbox.next_tick());
            self.poll_discovery(id, now);
        }
        self.queue.release_deferred(now.moment);
        self.narrow_reads.wake.take_if(|wake| *wake <= now.moment);
        self.relist_before_timeout(now);
        self.update_selection(now);
        let mut changed = BTreeSet::new();
        // Refreshing a target can add another.
        while let Some(id) = self.queue.pop() {
            self.refresh(id, now);
            changed.insert(id);
        }
        for (resource, namespace) in self.watches.streams.plan(now.moment, &mut self.outbox) {
            changed.extend(self.watches.subscribers.of_namespace(&resource, namespace.as_deref()));
            self.selection.note_list(&resource);
        }
        let judged = self.judge_with_dependents(changed, now);
        self.queue.note_judged(&judged);
        after_judging(self, judged);
        if !self.looks_settled() {
            self.confirmation.note_unsettled(self.outbox.next_tick());
            self.wait.note_unsettled();
        }
    }

    /// Discovery cannot be watched, so it is read again whenever a target that waits on it wakes.
    fn poll_discovery(&mut self, id: TargetId, now: Now) {
        if let Some(target) = self.targets.get(id)
            && let Some(interest) = target.related.iter().find(|interest| interest.resource == DISCOVERY)
            && let Some(stream) = self.watches.streams.serving(interest)
            && stream.listed.is_some()
        {
            self.watches.streams.reopen(stream.id, now.moment, &mut self.outbox);
        }
    }

    /// Brings up to date the target's object, the targets that it depends on, and what is watched for it.
    fn refresh(&mut self, id: TargetId, now: Now) {
        let Some(target) = self.targets.get_mut(id) else { return };
        loop {
            if let Some(stream) = self.watches.streams.serving(&target.own) {
                target.sync_with(stream, &self.criteria, self.outbox.tick(), now);
            }
            let Some(deeper) = target.deeper_interest() else { break };
            self.watches.set_own(target, deeper);
        }
        let mut wanted = target.wanted_interests(&self.watches.streams, now.moment);
        self.update_dependencies(id);
        wanted.extend(self.search(id));
        if let Some(target) = self.targets.get_mut(id) {
            self.watches.set_related(target, wanted);
        }
    }

    /// Judges these targets, and then those that read their verdicts. Returns all that were judged, in order.
    fn judge_with_dependents(&mut self, changed: BTreeSet<TargetId>, now: Now) -> Vec<TargetId> {
        let mut due: BTreeSet<_> = changed.into_iter().map(|id| (self.judging_rank(id), id)).collect();
        let mut judged = Vec::new();
        while let Some((rank, id)) = due.pop_first() {
            self.judge(id, now);
            judged.push(id);
            let mut dependents = self.graph.dependents_of(id, &self.targets);
            // A Service can have thousands of pods among the targets.
            if !self.checks_once && self.target(id).is_some_and(|target| target.spec.resource == PODS) {
                dependents.retain(|dependent| !self.defer_if_throttled(*dependent, now.moment));
            }
            dependents.extend(self.graph.note_workload_state(id, self.targets.get(id)));
            dependents.extend(self.followers_to_judge(id));
            let ranked = dependents.into_iter().map(|id| (self.judging_rank(id), id));
            due.extend(ranked.filter(|(later, _)| *later > rank));
        }
        judged
    }

    /// A target is judged after its dependencies, and after the workloads that it follows.
    fn judging_rank(&self, id: TargetId) -> (usize, bool) {
        (self.graph.rank(id), self.targets.workloads_of(id).next().is_some())
    }

    fn judge(&mut self, id: TargetId, now: Now) {
        let dependencies = self.graph.dependencies_of(id, &self.targets);
        let dependencies: Vec<_> = dependencies.into_iter().map(Target::as_dependency).collect();
        let workloads = self.workloads_as_dependencies(id);
        let Some(target) = self.targets.get_mut(id) else { return };
        let former_wake = target.next_wake();
        let streams = &self.watches.streams;
        let eval = EvalContext {
            streams,
            dependencies: &dependencies,
            criteria: &self.criteria,
            checks_once: self.checks_once,
            now,
        };
        let has_changed = target.judge(&eval, &workloads, &mut self.wait.has_overrun);
        target.throttled_until = now.moment + throttle::pause_after_judging(target, streams);
        self.queue.move_wake(id, former_wake, target.next_wake());
        // The judgement may have found descendants, whose own children affect the target from now on.
        if target.spec.goal.is_gone() && !target.key_filters.is_empty() {
            let related = target.related.clone();
            self.watches.set_related(target, related);
        }
        self.targets.index_sync_state(id);
        if has_changed {
            self.emit_verdict(id);
        }
        self.count_verdict(id);
        self.reread_for_deferred_failure(id, now);
    }

    pub(super) fn emit_verdict(&mut self, id: TargetId) {
        if let Some(target) = self.targets.get(id).filter(|target| !target.is_background()) {
            self.outbox.notify(Update::Judged(Box::new(target.report())));
        }
    }

    /// Counts a target's verdict towards the outcome.
    pub(super) fn count_verdict(&mut self, id: TargetId) {
        let Some(target) = self.targets.get(id).filter(|target| !target.is_background()) else { return };
        if target.origin != Origin::Hook {
            self.wait.note_verdict(target);
        }
        if target.is_settled() {
            self.targets.mark_settled(id);
            self.deadlines.remove_limit(id);
        } else {
            self.targets.mark_unsettled(id);
        }
    }

    /// The targets that have been judged since the last call. Until the first call none are noted.
    pub fn take_judged(&mut self) -> BTreeSet<TargetId> {
        self.queue.take_judged()
    }

    /// Whether [`Self::advance`] has something to do without a further observation.
    pub fn has_work(&self) -> bool {
        self.queue.has_due() || self.selection.has_work()
    }

    /// When to call [`Self::advance`] even if nothing arrives. The command's deadline is left to the caller.
    pub fn next_wake(&self) -> Option<Moment> {
        let wakes = [self.queue.next_wake(), self.wait.next_wake(), self.deadlines.next_wake(), self.narrow_reads.wake];
        wakes.into_iter().flatten().min()
    }
}
