//! Judges one target: first the checks that every kind shares, then its goal.

use super::removal;
use super::stream::Health;
use super::streams::{NotSynced, Streams};
use super::target::{Judge, Origin, Target};
use crate::model::object::{Detail, Object};
use crate::model::pin::Pin;
use crate::model::resource::{EVENTS, NODES};
use crate::model::time::Now;
use crate::rules::{
    Context, DependencyStatus, Rule, Verdict, after_owned, after_rollouts, apply_policy, debounce, has_operator_acted,
    judge_conditions, judge_rollout_status, unless_cut_off,
};
use crate::spec::annotations::WaitAnnotations;
use crate::spec::goal::Goal;
use crate::{Basis, Condition, Criteria, State, Strictness, WarningName};

/// All that a judgement may draw on beside the target.
pub struct EvalContext<'a> {
    pub streams: &'a Streams,
    pub dependencies: &'a [DependencyStatus],
    pub criteria: &'a Criteria,
    pub checks_once: bool,
    pub now: Now,
}

/// The workloads that a target follows, or why one of them cannot be judged.
type Workloads = Result<Vec<DependencyStatus>, NotSynced>;

impl Target {
    /// Returns whether a user would see a change. A failure is final.
    pub fn judge(&mut self, eval: &EvalContext<'_>, workloads: &Workloads, has_overrun: &mut bool) -> bool {
        if self.has_failed() {
            return false;
        }
        let runs_users_code = self.spec.conditions().iter().any(Condition::is_cel)
            || self.spec.custom_rules.iter().any(|rule| rule.is_user_rule());
        // Using up the limits again for each of many objects would hold the command past its deadline.
        let result = if *has_overrun && runs_users_code && self.pin.is_some() && !self.is_settled() {
            Ok(Verdict::failed("it was not judged, since a rule exceeded its limits on another object"))
        } else {
            self.evaluate(eval, workloads)
        };
        let verdict = match result {
            Ok(verdict) if verdict.state == State::Failed && self.may_be_outdated(eval.streams) => {
                self.has_deferred_failure = true;
                self.not_synced = Some(NotSynced::Pending);
                return false;
            }
            Ok(verdict) => verdict,
            Err(reason) => {
                self.not_synced = Some(reason);
                return false;
            }
        };
        *has_overrun |= verdict.has_overrun;
        // Its follower takes over the warnings, and is as strict about them as was asked.
        let strictness = if self.origin == Origin::Followed { &Strictness::Lenient } else { &eval.criteria.strictness };
        let verdict = apply_policy(verdict, strictness, &mut self.history, eval.now.moment);
        let last = self.verdict.replace(verdict.clone());
        if verdict.settled && last.as_ref().is_some_and(|last| !last.settled) {
            self.settled_at = Some(eval.now.moment);
        }
        self.settled_since = if verdict.settled { self.settled_since.or(Some(eval.now.moment)) } else { None };
        self.not_synced = None;
        !last.is_some_and(|last| last.looks_the_same_as(&verdict))
    }

    fn evaluate(&mut self, eval: &EvalContext<'_>, workloads: &Workloads) -> Result<Verdict, NotSynced> {
        let &EvalContext { streams, dependencies, criteria, checks_once, now } = eval;
        let mut refusals = Vec::new();
        let is_written = self.pin.as_ref().is_some_and(|pin| !pin.object.is_terminating());
        match (streams.synced(&self.own), self.origin) {
            (_, Origin::Written) if self.pin.is_none() => return Err(NotSynced::Pending),
            (_, Origin::Written) if is_written && self.is_skipped() => {}
            // The write's reply shows that it exists, and for such a kind that is all there is to know.
            (Err(NotSynced::Denied(reason)), Origin::Written) if is_written && self.own.detail == Detail::Metadata => {
                refusals.push(reason)
            }
            (Err(reason), _) => return Err(reason),
            (Ok(stream), Origin::Written) if stream.health == Health::Unserved => {
                return Err(NotSynced::Disconnected(format!(
                    "the cluster does not serve {}",
                    self.spec.resource.plural
                )));
            }
            (Ok(stream), _) if self.pin.is_none() => {
                let present =
                    self.stored_in(stream).and_then(|stored| self.verdict_if_not_current(&stored.object, criteria));
                if let Some(verdict) = present.or_else(|| self.absent(stream.health == Health::Unserved, eval)) {
                    return Ok(verdict);
                }
            }
            (Ok(_), _) => {}
        }
        if self.spec.goal.is_gone() {
            return removal::judge(self, streams);
        }
        let (Some(pin), Some(live)) = (&self.pin, &self.live) else { return Err(NotSynced::Pending) };
        self.history.note(&live.object, &pin.object);
        if let Some(verdict) = self.common_checks(pin, &live.object, criteria) {
            return Ok(verdict);
        }
        if let Judge::Command(verdict) = &self.judge {
            return verdict.as_deref().cloned().ok_or(NotSynced::Pending);
        }
        // The old pods that it lists are its workloads', so the time already spent on them counts.
        let spent_by_dependencies = dependencies.iter().filter_map(|dependency| dependency.draining_since);
        self.history.draining_since = spent_by_dependencies.chain(self.history.draining_since).min();
        if let Ok(workloads) = workloads
            && self.follows_what_it_owns()
        {
            self.history.has_operator_acted |= has_operator_acted(&live.object, workloads, &self.found.pods);
        }
        // Where these cannot be read the wait is longer, and no check is left out.
        let (optional, needed): (Vec<_>, Vec<_>) =
            self.related.iter().partition(|interest| [EVENTS, NODES].contains(&interest.resource));
        let (mut related, unreadable) = streams.stores(needed)?;
        related.extend(streams.stores(optional)?.0);
        // To `rollout status` a manifest only gives names, so it cannot excuse a pause.
        let is_rollout_status = matches!(self.spec.goal, Goal::RolledOut { .. });
        let manifest = match self.origin {
            _ if is_rollout_status => None,
            // We have no manifest of a member, but its live object shows whether the pause is from one.
            Origin::Member if live.object.authorship().is_paused_by_its_manifest => Some(&*live.object),
            _ => self.spec.manifest.as_deref(),
        };
        let resource = &self.spec.resource;
        let history = self.history;
        let cx = Context { resource, live, pin, manifest, history, related, dependencies, criteria, checks_once, now };
        let verdict = match (&self.spec.goal, self.spec.conditions()) {
            (Goal::RolledOut { revision }, _) => judge_rollout_status(self.rule.decide(&cx), *revision, &cx),
            (_, []) => self.rule.decide_after(&self.spec.custom_rules, &cx),
            (_, conditions) => judge_conditions(conditions, self.stands_in_for_kubectl(), &cx),
        };
        if verdict.basis != Basis::UserRule {
            refusals.extend(unreadable);
        }
        let mut verdict = self.after_workloads_and_services(verdict, workloads, &mut refusals, streams, &cx)?;
        if self.must_be_steady() {
            verdict = debounce(verdict, &mut self.history, &cx);
        }
        let verdict = match &self.scaling {
            Some(scaling) => scaling.judge(verdict, self.rule, &cx),
            None => verdict,
        };
        if self.is_gone && !verdict.settled && verdict.state != State::Failed {
            return Ok(Verdict::failed(format!("it was deleted during the wait; last seen: {}", verdict.message))
                .quoting(&verdict));
        }
        Ok(verdict.with_skipped_checks(refusals))
    }

    fn after_workloads_and_services(
        &self,
        verdict: Verdict,
        workloads: &Workloads,
        refusals: &mut Vec<String>,
        streams: &Streams,
        cx: &Context<'_>,
    ) -> Result<Verdict, NotSynced> {
        let workloads = match workloads {
            Ok(workloads) => workloads,
            Err(reason) if verdict.settled => return Err(reason.clone()),
            Err(_) => return Ok(verdict),
        };
        refusals.extend(workloads.iter().find_map(|workload| workload.refusal.clone()));
        if !self.follows_what_it_owns() {
            return Ok(unless_cut_off(after_rollouts(verdict, workloads, cx), &self.found.services, cx));
        }
        if verdict.settled {
            let (_, unreadable) = streams.stores(&self.found.interests)?;
            // Most custom resources own no workload, and are saved with none.
            if !cx.criteria.judges_saved_objects {
                refusals.extend(unreadable.into_iter().next());
            }
        }
        Ok(after_owned(verdict, workloads, &self.found.pods, cx))
    }

    fn stands_in_for_kubectl(&self) -> bool {
        matches!(self.spec.goal, Goal::Holds(_)) && self.origin != Origin::Written
    }

    /// Whether its verdict rests on the status of an operator that may yet revise it.
    fn must_be_steady(&self) -> bool {
        let conditions = self.spec.conditions();
        let reads_status = conditions.is_empty() || conditions.iter().any(Condition::reads_status);
        Rule::is_by_convention(&self.spec.resource) && reads_status && !self.stands_in_for_kubectl() && !self.is_gone
    }

    /// The verdict on a target that has not been seen, unless its absence is the goal.
    fn absent(&self, is_unserved: bool, eval: &EvalContext<'_>) -> Option<Verdict> {
        let absent = if is_unserved { "the cluster does not serve its kind" } else { "it does not exist" };
        let is_written_by_helm = self.spec.helm_write.as_ref().is_some_and(|write| write.is_over());
        match self.spec.goal {
            _ if eval.criteria.must_exist && self.origin.is_given_by_the_user() => Some(Verdict::failed(absent)),
            Goal::Gone { once_created: false } => None,
            Goal::Settled if self.is_hook() => {
                let warning = "it is a hook, which may have run and been deleted, or not apply to this release";
                Some(Verdict::unjudged(absent).warn(WarningName::SkippedWait, warning))
            }
            _ if (is_written_by_helm || self.origin == Origin::Member) && self.spec.runs_once() => {
                let warning = "it may have run and been removed, so its result is not known";
                Some(Verdict::unjudged(absent).warn(WarningName::SkippedWait, warning))
            }
            _ if is_written_by_helm => Some(Verdict::failed(format!("{absent}, though Helm's revision has it"))),
            _ if eval.checks_once => Some(Verdict::unsettled(State::Absent, absent)),
            _ => Some(Verdict::unsettled(State::Absent, format!("{absent}; waiting for it to appear"))),
        }
    }

    /// The verdict, if a check that every kind shares decides it.
    fn common_checks(&self, pin: &Pin, live: &Object, criteria: &Criteria) -> Option<Verdict> {
        // A write to an object that is being deleted is lost with it. Our own is made again once the object has gone.
        if let Some(write) = &pin.write
            && pin.object.is_terminating()
        {
            let state = if write.is_by_caller { State::Failed } else { State::Terminating };
            return Some(Verdict::unsettled(state, removal::being_deleted(live)));
        }
        if self.is_skipped() {
            return Some(Verdict::skipped("it was not waited for"));
        }
        if self.is_gone && !self.expires(live) {
            return Some(Verdict::failed("it was deleted during the wait"));
        }
        if let Some(verdict) = self.verdict_if_not_current(live, criteria) {
            return Some(verdict);
        }
        if matches!(self.spec.goal, Goal::Settled)
            && self.spec.manifest.is_none()
            && self.origin != Origin::Followed
            && let Err(error) = WaitAnnotations::of_live(pin.object.metadata(), &self.spec.resource)
        {
            let cause = error.to_string().lines().next().unwrap_or_default().to_owned();
            return Some(Verdict::failed(format!("it has an invalid annotation {cause}")));
        }
        let change = pin.superseded_by(live, (self.rule.release)(live)?)?;
        Some(Verdict::failed(format!("superseded: {change}")))
    }
}
