//! Goes through a target's pods and their owners, and collects the problems of each.

use std::collections::HashMap;

use super::cutoff::Cutoff;
use super::events::Unexplained;
use super::pod::PodDiagnosis;
use super::problem::Severity;
use super::{Diagnosis, DiagnosisInput, Owner, admission, exit, image, placement};
use crate::Cause;
use crate::model::object::Object;
use crate::model::resource::{JOBS, PODS, PVCS, SERVICES};
use crate::model::store::Seen;
use crate::model::views::job::Job;
use crate::model::views::pod::Pod;
use crate::model::views::workload::deployment_revision;
use crate::report::finding::PodLineState;
use crate::rules::{Pods, Rule, why_not_ready};

/// Whether a pod belongs to the target's present spec.
#[derive(Clone, Copy, PartialEq)]
enum Revision {
    Current,
    Earlier,
}

impl<'a> Diagnosis<'a> {
    /// Returns the pods' events that no problem explains.
    pub(super) fn add_pods(&mut self, pods: &Pods<'a>, input: &'a DiagnosisInput<'a>) -> Vec<Unexplained<'a>> {
        let mut unexplained = Vec::new();
        for seen in &pods.current {
            self.add_active_pod(seen, Revision::Current, input, &mut unexplained);
        }
        for seen in &pods.kept {
            self.add_active_pod(seen, Revision::Earlier, input, &mut unexplained);
        }
        for seen in &pods.ended {
            self.add_ended_pod(seen, input);
        }
        for pod in pods.old.iter().map(|seen| Pod(&seen.object)) {
            self.add_line(pod, PodLineState::Leaving, "is of an earlier revision");
        }
        for pod in pods.draining.iter().map(|seen| Pod(&seen.object)) {
            self.add_line(pod, PodLineState::Leaving, "is stopping");
            self.has_pod_in_progress |= !pod.is_past_grace_period(input.cx.now.server);
            self.problems.extend(placement::eviction(pod).map(|problem| problem.of_pod(pod)));
            unexplained.extend(self.diagnose_pod(pod, input).unexplained());
        }
        unexplained
    }

    /// Adds a pod that has not ended, and is meant to stay.
    fn add_active_pod(
        &mut self,
        seen: &'a Seen,
        revision: Revision,
        input: &'a DiagnosisInput<'a>,
        unexplained: &mut Vec<Unexplained<'a>>,
    ) {
        let pod = Pod(&seen.object);
        let not_ready = why_not_ready(seen, input.cx);
        if revision == Revision::Current {
            self.progress.pods += usize::from(not_ready.is_none());
            self.progress.init_containers += pod.finished_init_containers();
            self.pods.push(seen);
        }
        let is_job_pod = pod.belongs_to_a_job();
        match not_ready {
            None if !is_job_pod => return self.add_line(pod, PodLineState::Ready, "is ready"),
            Some(not_ready) if not_ready.is_error => self.add_line(pod, PodLineState::Troubled, &not_ready.reason),
            Some(not_ready) if !(is_job_pod && pod.is_ready()) => {
                self.add_line(pod, PodLineState::Busy, &not_ready.reason)
            }
            _ => self.add_line(pod, PodLineState::Busy, "is running"),
        }
        self.remember_errors(pod);

        let pod_diagnosis = self.diagnose_pod(pod, input);
        let found = pod_diagnosis.problems();
        if found.is_empty() {
            unexplained.extend(pod_diagnosis.unexplained());
        }
        let can_fail = found.iter().any(|problem| problem.severity != Severity::MayResolve);
        self.has_pod_in_progress |= if can_fail { pod_diagnosis.has_starting_container() } else { pod.is_scheduled() };
        for problem in found {
            self.problems.push(match revision {
                Revision::Current => problem,
                Revision::Earlier if *input.cx.resource == SERVICES => problem.never_failing(),
                Revision::Earlier => problem.never_failing().with_evidence(["the pod is older than the current spec"]),
            });
        }
    }

    fn add_ended_pod(&mut self, seen: &'a Seen, input: &'a DiagnosisInput<'a>) {
        let cx = input.cx;
        let pod = Pod(&seen.object);
        let is_relevant = cx.object().uid() == pod.0.uid()
            || *cx.resource == JOBS
            || Cutoff::at_spec_change(cx).admits(pod.last_changed_at());
        if !is_relevant {
            return;
        }
        self.pods.push(seen);
        if pod.has_failed() {
            self.add_line(pod, PodLineState::Troubled, "has failed");
            for problem in self.diagnose_pod(pod, input).problems() {
                self.problems.push(problem.never_failing());
            }
        }
    }

    /// Adds what the target, its current ReplicaSet and its descendants other than pods show.
    pub(super) fn add_owners(
        &mut self,
        pods: &Pods<'a>,
        input: &'a DiagnosisInput<'a>,
        unexplained: &mut Vec<Unexplained<'a>>,
    ) {
        let cx = input.cx;
        let mut newest_pods = HashMap::new();
        for pod in [&pods.current, &pods.kept, &pods.ended].into_iter().flatten().map(|seen| &seen.object) {
            let newest = newest_pods.entry(pod.controller_uid()).or_default();
            *newest = pod.created_at().max(*newest);
        }
        let descendants = input.descendants.iter().map(|(resource, seen)| (*resource, &*seen.object));
        let cutoff = Cutoff::at_our_write(cx);
        for (resource, object) in [(cx.resource, cx.object())].into_iter().chain(pods.set).chain(descendants) {
            if *resource == PODS || is_superseded_set(object, input) {
                continue;
            }
            let kind = &*resource.kind;
            let is_target = object.uid() == cx.object().uid();
            let newest_pod = newest_pods.get(&Some(object.uid().clone())).copied().flatten();
            let creates_pods = Rule::of(resource).pods.is_some();
            // The current ReplicaSet speaks for its Deployment.
            if creates_pods
                && !(is_target && (pods.set.is_some() || self.is_unobserved))
                && let Some(problem) = admission::diagnose(&Owner { kind, object, newest_pod }, input)
            {
                let can_fail =
                    is_target || pods.set.is_some() || Cutoff::at_spec_change(cx).admits(object.created_at());
                self.problems.push(if can_fail { problem } else { problem.never_failing() });
            }
            if *resource == PVCS && !is_target && input.is_overdue && !self.has(Cause::UnboundClaim) {
                self.problems.extend(placement::unbound_pvc(object, input));
            }
            if is_target && *resource == JOBS && Job(object).failure().is_some() {
                // The events of a failed Job only repeat its status.
                continue;
            }
            for event in input.events.warnings_about(object) {
                let is_new = cutoff.admits(event.last_seen()) || !is_target && cutoff.admits_event(event, object);
                if is_new && !(creates_pods && event.reason() == "FailedCreate") {
                    unexplained.push(Unexplained { kind, name: object.name(), event });
                }
            }
        }
    }

    /// Also notes what the pod's containers have written, as its problems and events may quote that.
    fn diagnose_pod(&mut self, pod: Pod<'a>, input: &'a DiagnosisInput<'a>) -> PodDiagnosis<'a> {
        let pod_diagnosis = PodDiagnosis::new(pod, input);
        self.pod_outputs.extend(pod_diagnosis.output());
        pod_diagnosis
    }

    fn remember_errors(&mut self, pod: Pod<'_>) {
        for container in pod.containers() {
            if let Some(error) = image::pull_error(container) {
                self.last_errors.insert(container.image().to_owned(), error.to_owned());
            }
            if let Some(error) = exit::hook_error(container) {
                self.last_errors.insert(exit::hook_key(container), error.to_owned());
            }
        }
    }

    fn has(&self, cause: Cause) -> bool {
        self.problems.iter().any(|problem| problem.finding.cause == cause)
    }

    fn add_line(&mut self, pod: Pod<'a>, state: PodLineState, message: &str) {
        self.standings.entry((state, message.to_owned())).or_default().push(pod.0.name());
    }
}

/// Whether the object is a ReplicaSet among the descendants whose Deployment has moved on to another.
fn is_superseded_set(object: &Object, input: &DiagnosisInput<'_>) -> bool {
    let Some((revision, owner)) = deployment_revision(object).zip(object.controller_uid()) else { return false };
    let mut descendants = input.descendants.iter().map(|(_, seen)| &seen.object);
    descendants.any(|descendant| *descendant.uid() == owner && deployment_revision(descendant) > Some(revision))
}
