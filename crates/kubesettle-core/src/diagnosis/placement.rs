//! A pod that cannot get a node or its volumes, or has lost its node.

use std::time::Duration;

use super::events::quote;
use super::pod::PodDiagnosis;
use super::problem::{FailFastPolicy, MayBeFixedBy, Problem, Retry};
use super::{DiagnosisInput, missing_reference};
use crate::Cause;
use crate::model::object::Object;
use crate::model::views::pod::Pod;
use crate::model::views::storage::Pvc;
use crate::status::with_reason;

/// Nothing reports that a mount has worked at last, so only a failure this recent shows that it has not.
const MAX_AGE_OF_A_MOUNT_FAILURE: Duration = Duration::from_secs(10);

pub fn eviction(pod: Pod<'_>) -> Option<Problem> {
    let (reason, message) = pod.disruption()?;
    let (summary, next_step) = match reason {
        "Evicted" | "TerminationByKubelet" => {
            ("the node evicted the pod", "raise the request or limit that the message names, or make the pod use less")
        }
        "PreemptionByScheduler" | "Preempting" => {
            ("the pod was preempted by one of higher priority", "add capacity, or give it a higher priority class")
        }
        _ => ("the pod was removed from its node", "check the node, and whether it is being drained or is full"),
    };
    Some(Problem::new(Cause::Eviction, summary, next_step).with_evidence([with_reason(reason, message)]))
}

pub fn unscheduled(diagnosis: &PodDiagnosis<'_>) -> Vec<Problem> {
    let input = diagnosis.input;
    let Some(obstacle) = diagnosis.pod.scheduling_obstacle() else {
        // While a volume is provisioned for its first pod, the scheduler says nothing at all.
        let mut found = Vec::new();
        if input.is_overdue {
            found.extend(pvcs_of(diagnosis).filter_map(|(_, pvc)| unbound_pvc(pvc?, input)));
        }
        if found.is_empty() && input.has_waited_long(diagnosis.pod.0) {
            let next_step = "check that the scheduler runs, and the pod's schedulerName";
            found.push(Problem::new(Cause::Unschedulable, "no scheduler has picked up the pod", next_step));
        }
        return found;
    };
    let message = obstacle.message();
    let blames_pvcs = message.to_lowercase().contains("persistentvolumeclaim") || message.contains("binding volumes");
    if blames_pvcs {
        let of_pvc = |(name, pvc)| match pvc {
            Some(pvc) => unbound_pvc(pvc, input),
            None => Some(Problem::new(
                Cause::UnboundClaim,
                format!("PVC {name} does not exist"),
                missing_reference::CREATE_IT,
            )),
        };
        let found: Vec<_> = pvcs_of(diagnosis).filter_map(of_pvc).collect();
        if !found.is_empty() {
            return found;
        }
    }
    // What follows the first sentence is why neither preemption nor anything else would make room.
    let (reasons, rest) = message.split_once(". ").unwrap_or((message, ""));
    let next_step = if obstacle.reason() == "SchedulingGated" {
        "have the controller that set its schedulingGates remove them"
    } else if blames_pvcs {
        "check the PVCs that it uses, and their storage class"
    } else if reasons.contains("Insufficient") {
        "lower its resource requests, or add nodes"
    } else {
        "compare its node selector, affinity, spread constraints and tolerations with the nodes, or add nodes"
    };
    let summary = with_reason("the pod cannot be scheduled", reasons.trim_end_matches('.'));
    let problem = Problem::new(Cause::Unschedulable, summary, next_step).grouped_by(next_step);
    vec![problem.with_evidence(rest.find("preemption: ").map(|start| &rest[start..]))]
}

/// The name of each PVC that the pod uses, with the PVC if it exists. Empty if the PVCs have not been read.
fn pvcs_of<'a>(diagnosis: &PodDiagnosis<'a>) -> impl Iterator<Item = (&'a str, Option<&'a Object>)> {
    let pod = diagnosis.pod;
    let store = diagnosis.input.claims;
    pod.pvc_names().filter_map(move |name| Some((name, store?.get(pod.0.namespace(), name).map(|seen| &*seen.object))))
}

/// The problem of a PVC that has no volume, whether it is the target or a pod needs it.
pub fn unbound_pvc(object: &Object, input: &DiagnosisInput<'_>) -> Option<Problem> {
    let pvc = Pvc(object);
    if pvc.phase() == "Bound" {
        return None;
    }
    let (request, next_step) = match pvc.class_name() {
        _ if !pvc.volume_name().is_empty() => (
            format!("the volume {}", pvc.volume_name()),
            "check that this volume exists, is free and fits the PVC".to_owned(),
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
    let problem = Problem::new(Cause::UnboundClaim, format!("PVC {} is not bound", object.name()), next_step);
    let newest = input.events.warnings_about(object).into_iter().next();
    // A StatefulSet has a PVC for each pod.
    Some(
        problem.grouped_by(&request).with_evidence([format!("it asks for {request}")]).with_evidence(newest.map(quote)),
    )
}

/// The problem of a pod that is overdue, and whose containers have none.
pub fn stalled(pod: Pod<'_>) -> Option<Problem> {
    if let Some(node) = pod.silent_node() {
        let next_step = "check that the node exists and is ready, and that its kubelet runs";
        return Some(
            Problem::new(Cause::CannotStart, format!("node {node} has not picked up the pod"), next_step)
                .grouped_by("node"),
        );
    }
    if !pod.containers().all(|container| container.is_ready()) {
        return None;
    }
    let gate = pod.closed_readiness_gate()?;
    let next_step = "check the controller that sets this condition, such as a load balancer's";
    Some(
        Problem::new(Cause::ReadinessGate, format!("the pod waits for its readiness gate {gate}"), next_step)
            .grouped_by("gate"),
    )
}

pub fn unmounted(diagnosis: &PodDiagnosis<'_>) -> Option<Problem> {
    let newest = diagnosis.newest(&["FailedMount", "FailedAttachVolume", "FailedMapVolume"])?;
    if !diagnosis.pod.awaits_sandbox() {
        return None;
    }
    // A general notice of a timeout comes between the specific ones.
    for &event in diagnosis.events.iter().filter(|event| event.reason() == "FailedMount").take(2) {
        if let Some(problem) = missing_reference::from_message(event.message()) {
            let retry =
                Retry::possible_if(diagnosis.input.cx.now.is_past(event.last_seen(), MAX_AGE_OF_A_MOUNT_FAILURE));
            let policy = FailFastPolicy { retry, ..FailFastPolicy::new(MayBeFixedBy::TargetsOwnPodsOrOperators) };
            return Some(problem.with_evidence([quote(event)]).failing_if_persistent(policy));
        }
    }
    let volume = newest.message().split_once("for volume \"").and_then(|(_, rest)| rest.split('"').next());
    let volume = volume.map_or("a volume".to_owned(), |name| format!("volume {name}"));
    let verb = if newest.reason() == "FailedAttachVolume" { "attached" } else { "mounted" };
    let next_step = "check the volume's source and its driver, and whether another node still holds it";
    let problem = Problem::new(Cause::VolumeNotMounted, format!("{volume} cannot be {verb}"), next_step);
    Some(problem.grouped_by(verb).with_evidence([quote(newest)]))
}
