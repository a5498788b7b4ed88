//! A pod that cannot get a node or its volumes, or has lost its node.

use std::time::Duration;

use super::events::quote;
use super::pod::PodDiagnosis;
use super::symptom::{FailFastPolicy, MayBeFixedBy, Retry, Symptom};
use super::{DiagnosisInput, reference};
use crate::Cause;
use crate::model::object::Object;
use crate::model::views::pod::Pod;
use crate::model::views::storage::Claim;
use crate::status::with_reason;

/// Nothing reports that a mount has worked at last, so only a failure this recent shows that it has not.
const MOUNT_FAILURE_STANDS: Duration = Duration::from_secs(10);

pub fn eviction(pod: Pod<'_>) -> Option<Symptom> {
    let (reason, message) = pod.disruption()?;
    let (summary, next_step) = match reason {
        "Evicted" | "TerminationByKubelet" => {
            ("the node evicted the pod", "raise the request or limit that the message names, or make the pod use less")
        }
        "PreemptionByScheduler" | "Preempting" => {
            ("the pod was preempted by one of higher priority", "add capacity, or give it a higher priority class")
        }
        _ => ("the pod was turned off its node", "check the node, and whether it is being drained or is full"),
    };
    Some(Symptom::new(Cause::Eviction, summary, next_step).showing([with_reason(reason, message)]))
}

pub fn unscheduled(patient: &PodDiagnosis<'_>) -> Vec<Symptom> {
    let (pod, obstacle) = (patient.pod, patient.pod.scheduling_obstacle());
    let message = obstacle.map(|obstacle| obstacle.message()).unwrap_or_default();
    // While a volume is provisioned for its first pod, the scheduler says nothing at all.
    let blames_claims = message.to_lowercase().contains("persistentvolumeclaim") || message.contains("binding volumes");
    if obstacle.is_none() || blames_claims {
        let claim = |name| match patient.exhibits.claim(pod.0.namespace(), name)? {
            Some(claim) if obstacle.is_some() || patient.exhibits.is_overdue => unbound(claim, patient.exhibits),
            None if blames_claims => {
                let next_step = "create it in the pod's namespace or add it to the manifests, or correct the name";
                Some(Symptom::new(Cause::UnboundClaim, format!("claim {name} does not exist"), next_step))
            }
            _ => None,
        };
        let claims: Vec<_> = pod.claim_names().filter_map(claim).collect();
        if !claims.is_empty() {
            return claims;
        }
    }
    let Some(obstacle) = obstacle else {
        let next_step = "check that the scheduler runs, and the pod's schedulerName";
        let symptom = Symptom::new(Cause::Unschedulable, "no scheduler has taken up the pod", next_step);
        return patient.exhibits.has_waited_long(pod.0).then_some(symptom).into_iter().collect();
    };
    // What follows the first sentence is why neither preemption nor anything else would make room.
    let (reasons, remedies) = message.split_once(". ").unwrap_or((message, ""));
    let next_step = match reasons {
        _ if obstacle.reason() == "SchedulingGated" => "have the controller that set its schedulingGates lift them",
        _ if blames_claims => "check the claims that it uses, and their storage class",
        it if it.contains("Insufficient") => "lower its resource requests, or add nodes",
        _ => "compare its node selector, affinity, spread constraints and tolerations with the nodes, or add nodes",
    };
    let summary = with_reason("the pod cannot be scheduled", reasons.trim_end_matches('.'));
    let symptom = Symptom::new(Cause::Unschedulable, summary, next_step).grouped_by(next_step);
    vec![symptom.showing(remedies.find("preemption: ").map(|start| &remedies[start..]))]
}

/// The symptom of a claim that has no volume, whether it is the target or a pod needs it.
pub fn unbound(object: &Object, exhibits: &DiagnosisInput<'_>) -> Option<Symptom> {
    let claim = Some(Claim(object)).filter(|claim| claim.phase() != "Bound")?;
    let (wish, next_step) = match claim.class_name() {
        _ if !claim.volume_name().is_empty() => (
            format!("the volume {}", claim.volume_name()),
            "check that this volume exists, is free and fits the claim".to_owned(),
        ),
        Some(class) => (
            format!("a volume of storage class {class}"),
            format!("check that storage class {class} exists and that its provisioner runs"),
        ),
        None => (
            "any volume that fits, and has no storage class".to_owned(),
            "name a storage class, or create a volume that fits".to_owned(),
        ),
    };
    let symptom = Symptom::new(Cause::UnboundClaim, format!("claim {} is not bound", object.name()), next_step);
    let newest = exhibits.events.warnings_about(object).into_iter().next();
    // A StatefulSet has a claim for each pod.
    Some(symptom.grouped_by(&wish).showing([format!("it asks for {wish}")]).showing(newest.map(quote)))
}

/// For a pod that has had its time, and whose containers show no trouble.
pub fn stalled(pod: Pod<'_>) -> Option<Symptom> {
    if let Some(node) = pod.silent_node() {
        let next_step = "check that the node exists and is ready, and that its kubelet runs";
        return Some(
            Symptom::new(Cause::CannotStart, format!("node {node} has not taken up the pod"), next_step)
                .grouped_by("node"),
        );
    }
    let gate = pod.closed_readiness_gate().filter(|_| pod.containers().all(|container| container.is_ready()))?;
    let next_step = "check the controller that sets this condition, such as a load balancer's";
    Some(
        Symptom::new(Cause::ReadinessGate, format!("the pod waits for its readiness gate {gate}"), next_step)
            .grouped_by("gate"),
    )
}

pub fn unmounted(patient: &PodDiagnosis<'_>) -> Option<Symptom> {
    let event = patient.newest(&["FailedMount", "FailedAttachVolume", "FailedMapVolume"]);
    let event = event.filter(|_| patient.pod.awaits_its_sandbox())?;
    // A general notice of a timeout comes between the specific ones.
    let missing = patient.events.iter().filter(|it| it.reason() == "FailedMount").take(2).find_map(|event| {
        let retry = Retry::possible_if(patient.exhibits.cx.now.is_past(event.last_seen(), MOUNT_FAILURE_STANDS));
        let doom = FailFastPolicy { retry, ..FailFastPolicy::new(MayBeFixedBy::AnyPodOrResource) };
        Some(reference::missing(event.message())?.showing([quote(*event)]).doomed(doom))
    });
    missing.or_else(|| {
        let volume = event.message().split_once("for volume \"").and_then(|(_, rest)| rest.split('"').next());
        let volume = volume.map_or("a volume".to_owned(), |name| format!("volume {name}"));
        let verb = if event.reason() == "FailedAttachVolume" { "attached" } else { "mounted" };
        let next_step = "check the volume's source and its driver, and whether another node still holds it";
        let symptom = Symptom::new(Cause::VolumeNotMounted, format!("{volume} cannot be {verb}"), next_step);
        Some(symptom.grouped_by(verb).showing([quote(event)]))
    })
}
