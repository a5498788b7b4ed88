//! What holds up the target itself, as opposed to one of its pods.

use std::time::Duration;

use super::pod::PodDiagnosis;
use super::symptom::{FailFastPolicy, LogSource, MayBeFixedBy, Outlook, Symptom};
use super::{DiagnosisInput, placement};
use crate::Cause;
use crate::model::object::Object;
use crate::model::resource::{CLAIMS, DEPLOYMENTS, JOBS, SERVICES, STATEFUL_SETS};
use crate::model::views::job::Job;
use crate::model::views::load_balancer_address;
use crate::model::views::pod::Pod;
use crate::model::views::probe::ProbeKind;
use crate::model::views::service::Service;
use crate::model::views::workload::{DEFAULT_PROGRESS_DEADLINE, Deployment, StatefulSet, Workload};
use crate::rules::{Context, Pods, RoutingFault, Rule, staleness};
use crate::status::ObservedGeneration;

/// A pod that has been unready for longer is not just slow to start.
const MAX_START_OF_AN_OLD_POD: Duration = DEFAULT_PROGRESS_DEADLINE;

/// What shows that no controller has looked at the newest spec, if anything does.
pub fn neglect(cx: &Context<'_>) -> Option<String> {
    let object = cx.object();
    let status = object.status();
    let is_blank = status.as_object().is_none_or(|fields| fields.is_empty());
    if !cx.resource.is_built_in() {
        return if is_blank {
            Some("it has no status".to_owned())
        } else {
            staleness(ObservedGeneration::newest_in(status), cx).map(|it| format!("its status is {it}"))
        };
    }
    if *cx.resource == JOBS {
        return is_blank.then(|| "it has no status".to_owned());
    }
    let is_workload = Rule::of(cx.resource).pods.is_some() && object.spec()["template"].is_object();
    let observed = Workload(object).observed_generation();
    let generation = object.generation().filter(|generation| is_workload && observed < *generation)?;
    Some(format!("its status is for generation {observed}, and the object is at {generation}"))
}

pub fn unobserved(evidence: String, cx: &Context<'_>) -> Symptom {
    let next_step = if cx.resource.is_built_in() {
        "check that kube-controller-manager runs and has a leader".to_owned()
    } else {
        format!(
            "check that the operator for {} runs, and that it watches this namespace",
            cx.resource.definition_name()
        )
    };
    let is_new = cx.object().generation() <= Some(1) || cx.object().status().is_null();
    let summary = if is_new { "no controller has looked at it" } else { "no controller has looked at its newest spec" };
    Symptom::new(Cause::NotObserved, summary, next_step).showing([evidence])
}

/// The symptom that only the target's own kind can have.
pub fn of_kind(exhibits: &DiagnosisInput<'_>, pods: &Pods<'_>) -> Option<Symptom> {
    let (resource, object) = (exhibits.cx.resource, exhibits.cx.object());
    let is_ingress = resource.is("networking.k8s.io", "Ingress");
    if *resource == DEPLOYMENTS {
        past_deadline(object, exhibits)
    } else if *resource == STATEFUL_SETS {
        behind_old_pod(exhibits, pods)
    } else if *resource == CLAIMS {
        placement::unbound(object, exhibits).filter(|it| exhibits.is_overdue || it.finding.evidence.len() > 1)
    } else if *resource == SERVICES && Service(object).lacks_address()
        || is_ingress && load_balancer_address(object.status()).is_none()
    {
        let controller = if is_ingress { "the controller of its ingress class" } else { "a load balancer controller" };
        let next_step = format!("check that {controller} runs, and what its log says");
        exhibits.is_overdue.then(|| Symptom::new(Cause::NoAddress, "no controller has given it an address", next_step))
    } else {
        None
    }
}

/// Time alone mends no port and no selector, so those get no patience. Another target may yet bring the pods.
pub fn misrouted(fault: RoutingFault, summary: &str) -> Symptom {
    let (next_step, patience) = match fault {
        RoutingFault::UnknownPort => ("give the targetPort the name or the number of one of the containers' ports", 0),
        RoutingFault::CutOff => ("make the Service's selector and the labels of its pods agree again", 0),
        RoutingFault::NoSelector => ("put the selector back, or give the Service an EndpointSlice", 1),
    };
    Symptom::new(Cause::NoEndpoints, summary, next_step)
        .doomed(FailFastPolicy { patience, ..FailFastPolicy::new(MayBeFixedBy::AnyPodOrResource) })
}

fn past_deadline(deployment: &Object, exhibits: &DiagnosisInput<'_>) -> Option<Symptom> {
    let exceeded = Deployment(deployment).exceeded_deadline()?;
    let summary =
        format!("the rollout has made no progress within its deadline of {:?}", Deployment(deployment).deadline());
    let next_step = "mend what holds up its pods; if they only need longer, raise spec.progressDeadlineSeconds";
    let symptom = Symptom::new(Cause::ProgressDeadline, summary, next_step).showing([exceeded.message()]);
    // The condition stays until a pod becomes ready, also after a write that has mended what held the pods up.
    Some(symptom.doomed(FailFastPolicy::new(if exhibits.follows_a_change {
        MayBeFixedBy::AnyPod
    } else {
        MayBeFixedBy::OtherTargets
    })))
}

/// With ordered pods the controller replaces none until all are ready, even if the update is what would mend them.
fn behind_old_pod(exhibits: &DiagnosisInput<'_>, pods: &Pods<'_>) -> Option<Symptom> {
    let set = StatefulSet(exhibits.cx.object());
    if !set.is_ordered() || !pods.draining.is_empty() {
        return None;
    }
    let old = pods.old.iter().map(|seen| Pod(&seen.object)).filter(|pod| set.index_of(pod.0).is_some());
    let (pod, own) = old.filter(|pod| !pod.is_ready()).find_map(|pod| {
        let own = PodDiagnosis::new(pod, exhibits).symptoms().into_iter().next();
        (own.is_some() || exhibits.is_overdue).then_some((pod, own))
    })?;
    let (name, namespace) = (pod.0.name(), pod.0.namespace().unwrap_or_default());
    let summary = format!("the update waits for pod {name} of an earlier revision, which is not ready");
    let next_step = format!("delete that pod, so that it is made anew: kubectl delete pod {name} -n {namespace}");
    let symptom = Symptom::new(Cause::BlockedByOldPod, summary, next_step).of_pod(pod);
    let outlook = match own.as_ref().map(|own| own.outlook) {
        Some(Outlook::Doomed(doom)) => Outlook::Doomed(doom),
        // The patience leaves time for someone to delete the pod.
        Some(Outlook::Terminal) => Outlook::Doomed(FailFastPolicy::new(MayBeFixedBy::Nothing)),
        Some(Outlook::MayResolve) if !is_given_time_to_start(pod, exhibits) => {
            Outlook::Doomed(FailFastPolicy::new(MayBeFixedBy::AnyPod))
        }
        _ if exhibits.cx.now.is_past(pod.last_changed_at(), MAX_START_OF_AN_OLD_POD) => {
            Outlook::Doomed(FailFastPolicy::new(MayBeFixedBy::AnyPod))
        }
        _ => Outlook::MayResolve,
    };
    Some(symptom.with_outlook(outlook).showing(own.map(|own| format!("in the old pod, {}", own.finding.summary))))
}

/// Whether its own spec allows for its not being ready yet: by an init container, a startup probe or an initial delay.
fn is_given_time_to_start(pod: Pod<'_>, exhibits: &DiagnosisInput<'_>) -> bool {
    pod.containers().filter(|container| container.is_running() && !container.is_ready()).any(|container| {
        let delay = container.timing(ProbeKind::Readiness).map(|timing| timing.initial_delay).unwrap_or_default();
        !container.keeps_running()
            || container.awaited_probe() == Some(ProbeKind::Startup)
            || !exhibits.cx.now.is_past(container.running_since(), delay)
    })
}

/// For a Job whose pods do not show why it failed.
pub fn failed_job(job: &Object, pods: &Pods<'_>) -> Option<Symptom> {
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
    // The controller is deleting the pods that were still at work, so this is the last chance to read one.
    let mut at_work = pods.current.iter().chain(&pods.draining).map(|seen| Pod(&seen.object));
    let log = at_work
        .find_map(|pod| Some(LogSource::of(pod, pod.containers().find(|it| it.is_running() && !it.is_sidecar())?)));
    Some(Symptom { log, ..Symptom::new(Cause::FailedJob, summary, next_step) })
}

pub fn held_by_finalizers(object: &Object) -> Option<Symptom> {
    let finalizers: Vec<_> = object.finalizers().collect();
    let next_step = "check the controller that owns the finalizer; removing it by hand skips that clean-up";
    (object.is_terminating() && !finalizers.is_empty())
        .then(|| Symptom::new(Cause::Finalizer, format!("its deletion waits for {}", finalizers.join(", ")), next_step))
}
