//! What holds up the target itself, as opposed to one of its pods.

use std::time::Duration;

use super::pod::PodDiagnosis;
use super::problem::{FailFastPolicy, LogSource, MayBeFixedBy, Problem, Severity};
use super::{DiagnosisInput, placement};
use crate::Cause;
use crate::model::object::Object;
use crate::model::resource::{DEPLOYMENTS, JOBS, PVCS, SERVICES, STATEFUL_SETS};
use crate::model::views::job::Job;
use crate::model::views::load_balancer_address;
use crate::model::views::pod::Pod;
use crate::model::views::probe::ProbeKind;
use crate::model::views::service::Service;
use crate::model::views::workload::{DEFAULT_PROGRESS_DEADLINE, Deployment, StatefulSet, Workload};
use crate::rules::{Context, Pods, RoutingError, Rule, generation_mismatch, staleness};
use crate::status::ObservedGeneration;

/// A pod that has been unready for longer is not just slow to start.
const MAX_START_OF_AN_OLD_POD: Duration = DEFAULT_PROGRESS_DEADLINE;

/// What shows that no controller has observed the newest spec, if anything does.
pub fn unobserved_evidence(cx: &Context<'_>) -> Option<String> {
    let object = cx.object();
    let status = object.status();
    let is_custom = !cx.resource.is_built_in();
    let is_blank = status.as_object().is_none_or(|fields| fields.is_empty());
    if is_blank && (is_custom || *cx.resource == JOBS) {
        return Some("it has no status".to_owned());
    }
    if is_custom {
        return Some(format!("its status is {}", staleness(ObservedGeneration::newest_in(status), cx)?));
    }
    let is_workload = Rule::of(cx.resource).pods.is_some() && object.spec()["template"].is_object();
    let observed = Workload(object).observed_generation();
    let generation = object.generation()?;
    if is_workload && *cx.resource != JOBS && observed < generation {
        return Some(format!("its status is {}", generation_mismatch(observed, generation)));
    }
    None
}

pub fn unobserved(evidence: String, cx: &Context<'_>) -> Problem {
    let next_step = if cx.resource.is_built_in() {
        "check that kube-controller-manager runs and has a leader".to_owned()
    } else {
        format!("check that the operator for {} runs, and that it watches this namespace", cx.resource.crd_name())
    };
    let is_new = cx.object().generation() <= Some(1) || cx.object().status().is_null();
    let summary = if is_new { "no controller has observed it" } else { "no controller has observed its newest spec" };
    Problem::new(Cause::NotObserved, summary, next_step).with_evidence([evidence])
}

/// The problem that only the target's own kind can have.
pub fn of_kind(input: &DiagnosisInput<'_>, pods: &Pods<'_>) -> Option<Problem> {
    let resource = input.cx.resource;
    let object = input.cx.object();
    if *resource == DEPLOYMENTS {
        return past_deadline(object, input);
    }
    if *resource == STATEFUL_SETS {
        return behind_old_pod(input, pods);
    }
    if *resource == PVCS && (input.is_overdue || !input.events.warnings_about(object).is_empty()) {
        return placement::unbound_pvc(object, input);
    }
    if !input.is_overdue {
        return None;
    }
    if *resource == SERVICES && Service(object).lacks_address() {
        return Some(no_address("a load balancer controller"));
    }
    if resource.is("networking.k8s.io", "Ingress") && load_balancer_address(object.status()).is_none() {
        return Some(no_address("the controller of its ingress class"));
    }
    None
}

fn no_address(controller: &str) -> Problem {
    let next_step = format!("check that {controller} runs, and what its log says");
    Problem::new(Cause::NoAddress, "no controller has given it an address", next_step)
}

/// Time alone fixes no port and no selector, so those get no patience. Another target may yet bring the pods.
pub fn misrouted(error: RoutingError, summary: &str) -> Problem {
    let (next_step, patience_factor) = match error {
        RoutingError::UnknownPort => ("give the targetPort the name or the number of one of the containers' ports", 0),
        RoutingError::CutOff => ("make the Service's selector match the labels of its pods again", 0),
        RoutingError::NoSelector => ("put the selector back, or give the Service an EndpointSlice", 1),
    };
    Problem::new(Cause::NoEndpoints, summary, next_step).failing_if_persistent(
        FailFastPolicy::new(MayBeFixedBy::TargetsOwnPodsOrOperators).with_patience_factor(patience_factor),
    )
}

fn past_deadline(deployment: &Object, input: &DiagnosisInput<'_>) -> Option<Problem> {
    let exceeded = Deployment(deployment).exceeded_deadline()?;
    let summary =
        format!("the rollout has made no progress within its deadline of {:?}", Deployment(deployment).deadline());
    let next_step = "fix what holds up its pods; if they only need longer, raise spec.progressDeadlineSeconds";
    let problem = Problem::new(Cause::ProgressDeadline, summary, next_step).with_evidence([exceeded.message()]);
    // The condition stays until a pod becomes ready, also after a write that has fixed what held the pods up.
    let fixed_by =
        if input.follows_a_change { MayBeFixedBy::TargetsOrOwnPods } else { MayBeFixedBy::ProgressingTargets };
    Some(problem.failing_if_persistent(FailFastPolicy::new(fixed_by)))
}

/// With ordered pods the controller replaces none until all are ready, even if the update is what would fix them.
fn behind_old_pod(input: &DiagnosisInput<'_>, pods: &Pods<'_>) -> Option<Problem> {
    let set = StatefulSet(input.cx.object());
    if !set.is_ordered() || !pods.draining.is_empty() {
        return None;
    }
    let old = pods.old.iter().map(|seen| Pod(&seen.object)).filter(|pod| set.index_of(pod.0).is_some());
    let (pod, own) = old.filter(|pod| !pod.is_ready()).find_map(|pod| {
        let own = PodDiagnosis::new(pod, input).problems().into_iter().next();
        if own.is_some() || input.is_overdue { Some((pod, own)) } else { None }
    })?;
    let name = pod.0.name();
    let namespace = pod.0.namespace().unwrap_or_default();
    let summary = format!("the update waits for pod {name} of an earlier revision, which is not ready");
    let next_step = format!("delete that pod, so that it is recreated: kubectl delete pod {name} -n {namespace}");
    let problem = Problem::new(Cause::BlockedByOldPod, summary, next_step).of_pod(pod);
    let severity = match own.as_ref().map(|own| own.severity) {
        Some(Severity::FailsIfPersistent(policy)) => Severity::FailsIfPersistent(policy),
        // The patience leaves time for someone to delete the pod.
        Some(Severity::Terminal) => Severity::FailsIfPersistent(FailFastPolicy::new(MayBeFixedBy::Nothing)),
        Some(Severity::MayResolve) if !is_given_time_to_start(pod, input) => {
            Severity::FailsIfPersistent(FailFastPolicy::new(MayBeFixedBy::TargetsOrOwnPods))
        }
        _ if input.cx.now.is_past(pod.last_changed_at(), MAX_START_OF_AN_OLD_POD) => {
            Severity::FailsIfPersistent(FailFastPolicy::new(MayBeFixedBy::TargetsOrOwnPods))
        }
        _ => Severity::MayResolve,
    };
    Some(
        problem
            .with_severity(severity)
            .with_evidence(own.map(|own| format!("in the old pod, {}", own.finding.summary))),
    )
}

/// Whether the pod's spec explains why it is not ready yet: by an init container, a startup probe or an initial delay.
fn is_given_time_to_start(pod: Pod<'_>, input: &DiagnosisInput<'_>) -> bool {
    pod.containers().filter(|container| container.is_running() && !container.is_ready()).any(|container| {
        let delay = container.timing(ProbeKind::Readiness).map(|timing| timing.initial_delay).unwrap_or_default();
        !container.keeps_running()
            || container.awaited_probe() == Some(ProbeKind::Startup)
            || !input.cx.now.is_past(container.running_since(), delay)
    })
}

/// The problem of a Job whose pods do not show why it failed.
pub fn failed_job(job: &Object, pods: &Pods<'_>) -> Option<Problem> {
    let failure = Job(job).failure()?;
    let (summary, next_step) = match failure.reason() {
        "DeadlineExceeded" => {
            ("the Job ran past its deadline", "raise spec.activeDeadlineSeconds, or find what slowed it down")
        }
        _ => (
            "the Job has failed, and no pod shows why",
            "run it with restartPolicy: Never and no short TTL, to keep its pods",
        ),
    };
    // The controller is deleting the pods that were still running, so this is the last chance to read one.
    let mut running = pods.current.iter().chain(&pods.draining).map(|seen| Pod(&seen.object));
    let log = running.find_map(|pod| {
        let container = pod.containers().find(|container| container.is_running() && !container.is_sidecar())?;
        Some(LogSource::of(pod, container))
    });
    Some(Problem { log, ..Problem::new(Cause::FailedJob, summary, next_step) })
}

pub fn held_by_finalizers(object: &Object) -> Option<Problem> {
    let finalizers: Vec<_> = object.finalizers().collect();
    if !object.is_terminating() || finalizers.is_empty() {
        return None;
    }
    let next_step = "check the controller that owns the finalizer; removing it by hand skips that clean-up";
    Some(Problem::new(Cause::Finalizer, format!("its deletion waits for {}", finalizers.join(", ")), next_step))
}
