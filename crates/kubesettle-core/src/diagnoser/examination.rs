//! Gathers one target's evidence, has it diagnosed, and passes on the result.

use std::collections::BTreeSet;
use std::time::Duration;

use super::evidence::Evidence;
use super::fail_fast::FailFast;
use super::logs::{Following, LogReader, TailKey};
use super::schedule::Schedule;
use super::state::TargetState;
use super::{Phase, evidence};
use crate::diagnosis::problem::Problem;
use crate::diagnosis::{Diagnosis, DiagnosisInput, OVERDUE_AFTER, diagnose, diagnose_removal, misrouted};
use crate::model::interest::Interest;
use crate::model::object::{Detail, Object};
use crate::model::pin::Pin;
use crate::model::resource::{
    CONTROLLER_REVISIONS, EVENTS, JOBS, PODS, REPLICA_SETS, REPLICATION_CONTROLLERS, SERVICES,
};
use crate::model::store::Seen;
use crate::model::time::{Moment, Now};
use crate::model::views::pod::Pod;
use crate::rules::{Context, Verdict};
use crate::tracker::Outbox;
use crate::tracker::inspect::TrackerView;
use crate::tracker::target::Target;
use crate::{Cause, Finding, State, Update};

/// Most waits are over sooner, and events are kept for a while, so nothing more is read until then.
const EVIDENCE_AFTER: Duration = Duration::from_secs(2);

/// One examination of one target, with the parts of the diagnoser that it updates.
pub struct Examination<'a> {
    pub target: &'a Target,
    pub view: TrackerView<'a>,
    pub now: Now,
    pub phase: Phase,
    pub follows_logs: bool,
    pub follows_a_change: bool,
    pub state: &'a mut TargetState,
    pub logs: &'a mut LogReader,
    pub schedule: &'a mut Schedule,
    pub fail_fast: &'a mut FailFast,
    pub outbox: &'a mut Outbox,
}

#[derive(Default)]
pub struct ExaminationResult {
    /// `None` if the findings stay as they are.
    pub new_findings: Option<Vec<Finding>>,
    /// Whether the evidence is missing or may be out of date, so that no failure may rest on it.
    pub is_stale: bool,
    /// Whether a problem calls for the target to fail at once.
    pub is_terminal: bool,
}

/// The object that is diagnosed: the target, or the workload that it waits for.
struct Diagnosed<'a> {
    target: &'a Target,
    pin: &'a Pin,
    live: &'a Seen,
    is_being_deleted: bool,
    pod_interests: Vec<Interest>,
}

impl<'a> Examination<'a> {
    pub fn run(mut self, evidence: &mut Evidence) -> ExaminationResult {
        let target = self.target;
        let mut result = ExaminationResult { is_stale: target.not_synced.is_some(), ..ExaminationResult::default() };
        if target.is_settled() {
            if self.state.note_settled() {
                self.fail_fast.note_progress(self.now);
            }
            self.fail_fast.note_settled(target.id);
            result.new_findings = Some(Vec::new());
            let has_new_pods = self.state.has_become_settled || target.spec.resource == JOBS;
            if !(self.follows_logs && has_new_pods) {
                evidence.release(&mut self.state.interests);
                return result;
            }
        } else if target.verdict.is_some() {
            self.state.unsettled_since.get_or_insert(self.now.moment);
        }
        let Some(diagnosed) = self.object_to_diagnose() else {
            if target.verdict.is_none() || target.live.is_none() {
                self.fail_fast.note_unseen(target);
            }
            return result;
        };
        for delay in [EVIDENCE_AFTER, OVERDUE_AFTER] {
            if !self.has_waited(delay) {
                self.schedule.examine_at(target.id, self.unsettled_since() + delay);
            }
        }
        if self.reads_evidence() {
            self.want_evidence(&diagnosed, evidence);
        }
        if self.phase != Phase::OutOfTime && self.awaits_a_list(&diagnosed, evidence) {
            result.is_stale = true;
            return result;
        }
        result.is_stale = self.state.interests.iter().any(|interest| evidence.is_outdated(interest));
        let further = self.diagnose(&diagnosed, evidence, &mut result);
        evidence.want(&mut self.state.interests, further);
        result
    }

    fn unsettled_since(&self) -> Moment {
        self.state.unsettled_since.unwrap_or(self.now.moment)
    }

    fn has_waited(&self, duration: Duration) -> bool {
        self.unsettled_since() + duration <= self.now.moment
    }

    /// Whether the command is about to end.
    fn is_final_check(&self) -> bool {
        self.phase != Phase::Waiting || self.view.checks_once || self.schedule.is_deadline_near(self.now.moment)
    }

    fn reads_evidence(&self) -> bool {
        self.is_final_check() || self.following().is_some() || self.has_waited(EVIDENCE_AFTER)
    }

    /// Why the logs of the target's pods are followed, if they are.
    fn following(&self) -> Option<Following> {
        if self.follows_logs {
            Some(Following::ToShow)
        } else if self.target.spec.keeps_its_log {
            Some(Following::ToKeep)
        } else {
            None
        }
    }

    /// `None` if its present state is not known.
    fn object_to_diagnose(&self) -> Option<Diagnosed<'a>> {
        let mut target = self.target;
        // A Service gets the diagnosis of the workload that it waits for, as that workload has no report.
        if target.spec.resource == SERVICES {
            target = self.view.workloads_of(target.id).find(|workload| workload.is_rolling_out()).unwrap_or(target);
        }
        if self.target.not_synced.is_some() || target.not_synced.is_some() {
            return None;
        }
        let pin = target.pin.as_ref()?;
        let live = target.live.as_ref()?;
        let is_being_deleted = self.target.spec.goal.is_gone() || live.object.is_terminating() && !self.target.is_gone;
        let pod_interests = if is_being_deleted { Vec::new() } else { pod_interests(target, &live.object) };
        Some(Diagnosed { target, pin, live, is_being_deleted, pod_interests })
    }

    /// A target keeps the evidence that it has once wanted until it settles, since each new stream costs a list.
    fn want_evidence(&mut self, diagnosed: &Diagnosed<'_>, evidence: &mut Evidence) {
        let namespace = self.target.spec.namespace.as_deref();
        let tracker_delivers = |interest: &Interest| match self.phase {
            Phase::Waiting => self.view.streams.serving(interest).is_some(),
            // A frozen tracker does not finish its lists.
            Phase::Closing | Phase::OutOfTime => !self.view.streams.is_pending(interest),
        };
        let mut wanted = diagnosed.pod_interests.clone();
        wanted.retain(|interest| !tracker_delivers(interest));
        if !self.target.is_settled() {
            wanted.push(evidence::warnings(namespace));
            if self.target.has_unknown_descendants() && !diagnosed.is_being_deleted {
                wanted.extend(evidence::possible_descendants(namespace));
                evidence.follow_owners_in(namespace);
            }
        }
        evidence.want(&mut self.state.interests, wanted);
    }

    fn awaits_a_list(&self, diagnosed: &Diagnosed<'_>, evidence: &Evidence) -> bool {
        let is_pending = |interest: &Interest| evidence.streams().is_pending(interest);
        diagnosed.pod_interests.iter().any(|pods| self.view.streams.is_pending(pods) && is_pending(pods))
            || self.state.interests.iter().any(is_pending)
    }

    /// Returns the further evidence that the diagnosis shows to be worth reading.
    fn diagnose(
        &mut self,
        diagnosed: &Diagnosed<'_>,
        evidence: &Evidence,
        result: &mut ExaminationResult,
    ) -> BTreeSet<Interest> {
        let &Diagnosed { target, pin, live, is_being_deleted, ref pod_interests } = diagnosed;
        let view = self.view;
        let store = |interest| {
            let stream = view.streams.synced(interest).or_else(|_| evidence.streams().synced(interest));
            Some((interest, &stream.ok()?.store))
        };
        let probe_failures = target.related.iter().filter(|interest| interest.resource == EVENTS);
        // A diagnosis asks only whether there are any dependencies.
        let mut dependencies = Vec::new();
        if view.unsettled().contains(&self.target.id) || self.follows_logs {
            dependencies
                .extend(view.dependencies_of(self.target.id).first().map(|dependency| dependency.as_dependency()));
        }
        let cx = Context {
            resource: &target.spec.resource,
            live,
            pin,
            manifest: target.spec.manifest.as_deref(),
            history: target.history,
            related: pod_interests.iter().chain(probe_failures).filter_map(store).collect(),
            dependencies: &dependencies,
            criteria: view.criteria,
            checks_once: view.checks_once,
            now: self.now,
        };
        let last_errors = self.state.last_errors.clone();
        let needs_descendants = self.target.has_unknown_descendants() && !is_being_deleted;
        let input = DiagnosisInput {
            cx: &cx,
            events: evidence.events(),
            claims: evidence.pvcs_in(live.object.namespace()),
            descendants: if needs_descendants { evidence.descendants(&live.object) } else { Vec::new() },
            last_errors: &last_errors,
            is_overdue: self.is_overdue(&live.object),
            follows_a_change: self.follows_a_change,
            is_last_check: self.is_final_check(),
        };
        let mut diagnosis = if is_being_deleted { diagnose_removal(&input) } else { diagnose(&input) };
        let further = if self.reads_evidence() { further_evidence(&input, &diagnosis) } else { BTreeSet::new() };
        self.state.last_errors.append(&mut diagnosis.last_errors);
        if let Some(following) = self.following() {
            self.follow_logs(&diagnosis, following);
        }
        if let Some(verdict) = self.target.verdict.as_ref().filter(|verdict| !verdict.settled) {
            self.publish(verdict, diagnosis, result);
        }
        further
    }

    /// Whether the object has had long enough for a lack of change to be worth reporting.
    fn is_overdue(&self, object: &Object) -> bool {
        if self.view.checks_once {
            return self.now.is_past(object.last_written_at().max(object.created_at()), OVERDUE_AFTER);
        }
        self.has_waited(OVERDUE_AFTER) || self.schedule.is_deadline_near(self.now.moment)
    }

    fn follow_logs(&mut self, diagnosis: &Diagnosis<'_>, following: Following) {
        let object = self.target.spec.reference();
        let command_began = self.now.server_time_at(Moment::default()).map(|time| time.as_second());
        for pod in diagnosis.pods.iter().map(|seen| Pod(&seen.object)) {
            let is_new = pod.belongs_to_a_job() || pod.0.created_at().map(|time| time.as_second()) >= command_began;
            if is_new || !pod.is_ready() {
                self.logs.follow(&object, pod, is_new, following, self.outbox);
            }
        }
    }

    /// Passes the diagnosis of an unsettled target on to the user and to the fail-fast policy.
    fn publish(&mut self, verdict: &Verdict, mut diagnosis: Diagnosis<'_>, result: &mut ExaminationResult) {
        let target = self.target;
        for output in diagnosis.pod_outputs.drain(..) {
            self.outbox.read_secrets(output);
        }
        diagnosis.problems.extend(verdict.routing_error.map(|error| misrouted(error, &verdict.message)));
        if self.state.update_pod_lines(&diagnosis) {
            self.outbox.notify(Update::Pods(target.spec.reference(), self.state.pod_lines.clone()));
        }
        result.is_terminal = self.fail_fast.note_diagnosis(target, verdict, &diagnosis, self.view.criteria, self.now);

        if may_stay_unobserved(target, verdict) {
            diagnosis.problems.retain(|problem| problem.finding.cause != Cause::NotObserved);
        }
        let has_pods = !diagnosis.pods.is_empty();
        let problems = self.state.with_past_problems(diagnosis.problems, has_pods, target.spec.resource == JOBS);
        let findings = self.findings_with_logs(problems);
        if target.findings != findings {
            result.new_findings = Some(findings.clone());
            self.outbox.notify(Update::Diagnosed { object: target.spec.reference(), findings });
        }
    }

    fn findings_with_logs(&mut self, problems: Vec<Problem>) -> Vec<Finding> {
        let is_final = self.is_final_check();
        let mut keys = Vec::new();
        let mut findings = Vec::with_capacity(problems.len());
        for Problem { mut finding, log, .. } in problems {
            if let Some(source) = log {
                let key = TailKey::next(self.target.id, &source, &mut keys);
                self.logs.want_tail(&key, &source, is_final, self.outbox);
                self.logs.add_tail(&key, &mut finding);
            }
            findings.push(finding);
        }
        findings
    }
}

/// What the target's rule sorts its pods by, also where the verdict does without that. One interest for each kind.
fn pod_interests(target: &Target, object: &Object) -> Vec<Interest> {
    if target.rule.pods.is_none() {
        return Vec::new();
    }
    let mut related = (target.rule.related)(&target.spec.resource, object, object);
    related.extend((target.rule.dependents)(object));
    let mut kinds = vec![PODS, REPLICA_SETS, REPLICATION_CONTROLLERS, CONTROLLER_REVISIONS];
    let mut interests = Vec::new();
    for (resource, filter) in related {
        if let Some(position) = kinds.iter().position(|kind| *kind == resource) {
            kinds.remove(position);
            interests.push(target.interest_in_namespace(resource, filter, Detail::Related));
        }
    }
    interests
}

/// A suspension means that no controller acts on the object, and some kinds never show that one has.
fn may_stay_unobserved(target: &Target, verdict: &Verdict) -> bool {
    verdict.state == State::Suspended
        || target.spec.custom_rules.iter().any(|rule| rule.ignores_observed_generation())
            && target.live.as_ref().is_some_and(|live| !live.object.status().is_null())
}

/// What only the diagnosis shows to be worth reading.
fn further_evidence(input: &DiagnosisInput<'_>, diagnosis: &Diagnosis<'_>) -> BTreeSet<Interest> {
    let own_namespace = input.cx.object().namespace();
    let mut other_namespaces: BTreeSet<_> = input.descendants.iter().map(|(_, seen)| seen.object.namespace()).collect();
    other_namespaces.remove(&own_namespace);
    let mut wanted: BTreeSet<_> = other_namespaces.into_iter().flat_map(evidence::possible_descendants).collect();
    let pods = || diagnosis.pods.iter().map(|seen| Pod(&seen.object));
    if diagnosis.problems.iter().any(|problem| problem.finding.cause == Cause::ImagePull) {
        let namespaces: BTreeSet<_> = pods().map(|pod| pod.0.namespace()).collect();
        wanted.extend(namespaces.into_iter().map(evidence::pulls));
    }
    if own_namespace.is_some() && pods().any(|pod| !pod.is_scheduled() && pod.pvc_names().next().is_some()) {
        wanted.insert(evidence::pvcs(own_namespace));
    }
    wanted
}
