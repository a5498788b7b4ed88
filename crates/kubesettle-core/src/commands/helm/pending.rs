//! Watches the hooks and the members of a revision while Helm is at work on it.
//!
//! A failure is final, and can get Helm stopped. So an object is only read at first, as a background target, and is
//! judged once it is this revision's. Otherwise the broken state that Helm is about to fix would count against it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use super::helm_write;
use crate::model::time::{Moment, Now};
use crate::session::reactive::{Command, CommandOutput};
use crate::session::request::{Reply, Request, RequestId};
use crate::spec::helm_write::{HelmWrite, WriteProgress};
use crate::spec::target::TargetSpec;
use crate::task::helm::{HelmState, HelmUpdate, HelmWait, HookProgress};
use crate::tracker::streams::NotSynced;
use crate::tracker::target::{Origin, Role, Target};
use crate::tracker::{Existing, TargetId, Tracker};
use crate::{ObjectReport, Outcome, Update};

/// Helm's record does not say when its writes are done. They count as done after this long with no hook and no write.
const WRITES_DONE_AFTER: Duration = Duration::from_secs(10);
/// Helm's default for each of its own waits.
const HELM_TIMEOUT: Duration = Duration::from_secs(300);

pub struct WhilePending<'a> {
    spec: &'a HelmWait,
    /// The latest update, with the members of the first.
    helm: HelmUpdate,
    /// Set once the revision exists.
    write: Option<Arc<HelmWrite>>,
    needs_update: bool,
    has_answer: bool,
    last_retry: Option<String>,
    /// The hooks and members that are read, and not judged yet.
    unjudged: BTreeSet<TargetId>,
    hooks: BTreeSet<TargetId>,
    /// The last report with findings of each unsettled target. Helm's rollback or delete policy takes the evidence away.
    diagnosed: BTreeMap<TargetId, ObjectReport>,
    /// Since when Helm has not changed its record, written an object or had a hook running.
    idle_since: Option<Moment>,
    /// Since when none of the objects that it has written is unsettled.
    settled_since: Option<Moment>,
    next_wake: Option<Moment>,
    /// The reports of the hooks, once Helm has deployed the revision and the targets have been removed.
    finished_hooks: Option<Vec<ObjectReport>>,
}

impl<'a> WhilePending<'a> {
    pub fn new(spec: &'a HelmWait) -> Self {
        Self {
            spec,
            helm: HelmUpdate { message: "Helm's record has not been read".to_owned(), ..HelmUpdate::default() },
            write: None,
            needs_update: true,
            has_answer: false,
            last_retry: None,
            unjudged: BTreeSet::new(),
            hooks: BTreeSet::new(),
            diagnosed: BTreeMap::new(),
            idle_since: None,
            settled_since: None,
            next_wake: None,
            finished_hooks: None,
        }
    }

    /// The revision and its members, if this part has ended because Helm has deployed it.
    pub fn into_deployed(self) -> Option<HelmUpdate> {
        if self.finished_hooks.is_some() { Some(self.helm) } else { None }
    }

    fn take_update(&mut self, mut update: HelmUpdate, tracker: &mut Tracker) {
        if update.message != self.helm.message && update.state != HelmState::Failed {
            tracker.notify(Update::notice(&update.message));
        }
        if update.state != HelmState::Absent && update.state != HelmState::Deployed {
            let new_write = || Arc::new(helm_write(self.spec, &update, WriteProgress::UnderWay));
            let write = self.write.get_or_insert_with(new_write).clone();
            for hook in update.hooks.drain(..) {
                self.add_hook(hook, tracker);
            }
            for member in &update.members {
                let member = TargetSpec { helm_write: Some(write.clone()), ..member.clone() };
                self.unjudged.insert(tracker.add_target(member, Origin::Named, Role::Background));
            }
        }
        update.members.append(&mut self.helm.members);
        self.needs_update = matches!(update.state, HelmState::Absent | HelmState::Pending) && !self.spec.checks_once;
        self.helm = update;
        self.idle_since = None;
    }

    /// A hook that runs both before and after the writes is a new object the second time.
    fn add_hook(&mut self, hook: TargetSpec, tracker: &mut Tracker) {
        let is_earlier_run =
            |id: &TargetId| tracker.target(*id).is_some_and(|other| other.spec.object_key() == hook.object_key());
        if let Some(earlier) = self.hooks.iter().copied().find(is_earlier_run) {
            self.hooks.remove(&earlier);
            self.unjudged.remove(&earlier);
            tracker.remove_target(earlier);
        }
        let id = tracker.add_target(TargetSpec { keeps_its_log: true, ..hook }, Origin::Named, Role::Background);
        self.hooks.insert(id);
        self.unjudged.insert(id);
    }

    /// The target is added again, since it may have been pinned to an object from before Helm's write, or have failed on it.
    fn start_judging(&mut self, id: TargetId, tracker: &mut Tracker) {
        self.unjudged.remove(&id);
        let Some(spec) = tracker.target(id).map(|target| target.spec.clone()) else { return };
        let new_id = tracker.add_target(spec, Origin::Named, Role::Reported);
        tracker.remove_target(id);
        if self.hooks.remove(&id) {
            self.hooks.insert(new_id);
        }
    }

    fn judge_what_helm_has_written(&mut self, tracker: &mut Tracker) {
        for id in tracker.take_judged() {
            if !self.unjudged.contains(&id) {
                continue;
            }
            let Some(target) = tracker.target(id) else { continue };
            let is_written = match (tracker.existing(&target.spec), &self.write) {
                // Times are in whole seconds. With hooks to wait for first, a write in Helm's first second is not its own.
                (Existing::Present(live), Some(write))
                    if self.helm.pre_hooks != HookProgress::None && !self.hooks.contains(&id) =>
                {
                    live.last_written_at() > write.began_at
                }
                (Existing::Present(live), Some(write)) => write.may_have_written(&live) && !live.is_terminating(),
                // An object that we may not read is judged at once, so that the report names it.
                (Existing::Unreadable(NotSynced::Denied(_)), _) => true,
                _ => false,
            };
            if is_written {
                self.start_judging(id, tracker);
                self.idle_since = None;
            }
        }
    }

    fn judge_all_members(&mut self, tracker: &mut Tracker) {
        for id in &self.unjudged - &self.hooks {
            self.start_judging(id, tracker);
        }
    }

    fn keep_diagnoses(&mut self, tracker: &mut Tracker) {
        let (view, _) = tracker.inspect();
        self.diagnosed.retain(|id, _| view.unsettled().contains(id));
        for target in view.unsettled().iter().filter_map(|id| view.target(*id)) {
            let is_kept = |kept: &ObjectReport| kept.findings == target.findings && !target.has_failed();
            let is_new = !target.findings.is_empty() && !self.diagnosed.get(&target.id).is_some_and(is_kept);
            if is_new && target.is_current(view.criteria) {
                self.diagnosed.insert(target.id, target.report());
            }
        }
    }

    /// Notes whether Helm has a hook or a member to wait for.
    fn note_activity(&mut self, tracker: &mut Tracker, now: Moment) {
        let (view, _) = tracker.inspect();
        let runs_a_hook = self.helm.runs_a_nameless_hook || !self.hooks.is_disjoint(view.unsettled());
        self.idle_since = if runs_a_hook { None } else { self.idle_since.or(Some(now)) };
        let mut unsettled = view.unsettled().iter().filter_map(|id| view.target(*id));
        let awaits_one = unsettled.any(|target| target.not_synced.is_some() || target.is_current(view.criteria));
        self.settled_since = if awaits_one { None } else { self.settled_since.or(Some(now)) };
    }

    fn step_while_pending(&mut self, tracker: &mut Tracker, now: Moment) -> Option<Outcome> {
        match tracker.early_outcome() {
            // An object that we may not read is no reason to stop Helm. The wait for the members reports that object.
            Some(Outcome::Unreachable) if self.spec.runs_helm => {}
            Some(outcome) => return Some(outcome),
            None => {}
        }
        self.note_activity(tracker, now);
        let idle_since = self.idle_since?;
        let writes_done_at = idle_since + WRITES_DONE_AFTER;
        if now < writes_done_at {
            self.next_wake = Some(writes_done_at);
            return None;
        }
        if self.helm.pre_hooks != HookProgress::NotAllStarted && !self.unjudged.is_subset(&self.hooks) {
            self.judge_all_members(tracker);
            return None;
        }
        if self.spec.runs_helm || !tracker.criteria().fail_fast {
            return None;
        }
        // Helm's record does not show whether Helm is running. If it were, it would have gone on, with nothing to wait for.
        let may_be_deleting_a_hook = [self.helm.pre_hooks, self.helm.post_hooks].contains(&HookProgress::NotAllStarted);
        let patience =
            tracker.criteria().patience.max(if may_be_deleting_a_hook { HELM_TIMEOUT } else { WRITES_DONE_AFTER });
        let abandoned_at = idle_since.max(self.settled_since?) + patience;
        if now < abandoned_at {
            self.next_wake = Some(abandoned_at);
            return None;
        }
        self.helm.message += &format!(", and Helm has done nothing for {patience:?}");
        Some(Outcome::Failed)
    }

    /// Ends with this outcome, once each member has a verdict for the report.
    fn end_with(&mut self, outcome: Outcome, tracker: &mut Tracker) -> Option<Outcome> {
        let is_listing = |target: &Target| target.not_synced == Some(NotSynced::Pending);
        if tracker.has_work() || tracker.targets().any(|(_, target)| is_listing(target)) {
            return None;
        }
        self.judge_all_members(tracker);
        if tracker.has_work() { None } else { Some(outcome) }
    }

    /// Keeps the reports of the hooks and removes all targets, so that none is diagnosed before the wait for the members.
    fn end_as_deployed(&mut self, tracker: &mut Tracker) -> Outcome {
        let hooks = self.hooks.difference(&self.unjudged).filter_map(|id| tracker.target(*id));
        self.finished_hooks = Some(hooks.filter(|hook| hook.is_settled()).map(Target::report).collect());
        for id in tracker.targets().map(|(id, _)| id).collect::<Vec<_>>() {
            tracker.remove_target(id);
        }
        Outcome::Settled
    }
}

impl Command for WhilePending<'_> {
    fn begin(&mut self, tracker: &mut Tracker, _now: Moment) {
        tracker.checks_once = self.spec.checks_once;
        // The tracker notes which targets it judges only after the first call.
        tracker.take_judged();
    }

    fn on_reply(&mut self, _id: RequestId, reply: Reply, tracker: &mut Tracker, _now: Now) {
        match reply {
            Reply::Helm(update) => {
                self.has_answer = true;
                self.last_retry = None;
                self.take_update(*update, tracker);
            }
            Reply::Retrying(reason) if self.last_retry.as_ref() != Some(&reason) => {
                tracker.notify(Update::notice(&reason));
                self.last_retry = Some(reason);
            }
            reply if reply.is_final() => {
                self.last_retry = None;
                self.helm.state = HelmState::Failed;
                self.helm.message = reply.into_refusal();
            }
            _ => {}
        }
    }

    fn step(&mut self, tracker: &mut Tracker, outputs: &mut Vec<CommandOutput>, now: Now) -> Option<Outcome> {
        if std::mem::take(&mut self.needs_update) {
            outputs.push(CommandOutput::Send(RequestId(0), Box::new(Request::HelmUpdate)));
        }
        self.next_wake = None;
        self.judge_what_helm_has_written(tracker);
        self.keep_diagnoses(tracker);
        match self.helm.state {
            HelmState::Absent if self.has_answer && self.spec.checks_once => Some(Outcome::Unsettled),
            HelmState::Absent => None,
            HelmState::Pending if self.spec.checks_once => {
                let outcome = tracker.certain_outcome().unwrap_or(Outcome::Unsettled);
                self.end_with(outcome, tracker)
            }
            HelmState::Pending => self.step_while_pending(tracker, now.moment),
            HelmState::Failed => self.end_with(Outcome::Failed, tracker),
            // A hook that was seen to fail counts, whatever Helm has made of it.
            HelmState::Deployed if tracker.certain_outcome() == Some(Outcome::Failed) => Some(Outcome::Failed),
            HelmState::Deployed => Some(self.end_as_deployed(tracker)),
        }
    }

    fn next_wake(&self, _now: Moment) -> Option<Moment> {
        self.next_wake
    }

    fn cause(&self) -> Option<String> {
        Some(self.last_retry.as_ref().unwrap_or(&self.helm.message).clone())
    }

    fn reports(&self, tracker: &Tracker) -> Vec<ObjectReport> {
        if let Some(hooks) = &self.finished_hooks {
            return hooks.clone();
        }
        let mut reports = Vec::new();
        for (id, target) in tracker.targets().filter(|(_, target)| !target.is_background()) {
            let is_current = target.is_current(tracker.criteria());
            let has_evidence = is_current && !target.findings.is_empty();
            match self.diagnosed.get(&id) {
                Some(earlier) if !has_evidence => reports.push(earlier.clone()),
                // A revision that has failed is not waiting for what Helm never wrote, or has taken back.
                _ if !is_current && self.helm.state == HelmState::Failed => {}
                _ => reports.push(target.report()),
            }
        }
        reports
    }
}
