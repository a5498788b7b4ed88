//! A controller whose pods the API server refuses, so that there is no pod to look at.

use std::time::Duration;

use super::events::Horizon;
use super::symptom::{FailFastPolicy, MayBeFixedBy, OUTAGE_PATIENCE, Symptom};
use super::{DiagnosisInput, Owner, reference};
use crate::Cause;
use crate::model::views::event::Event;
use crate::model::views::workload::Workload;

/// A controller's longest pause between attempts.
const CONTROLLER_BACK_OFF: Duration = Duration::from_secs(1000);

pub fn symptom(owner: &Owner<'_>, exhibits: &DiagnosisInput<'_>) -> Option<Symptom> {
    let Owner { kind, object, newest_pod } = *owner;
    let event = exhibits.events.warnings_about(object).into_iter().find(|event| event.reason() == "FailedCreate");
    let tried_at = event.and_then(|event| event.last_seen());
    let condition = Workload(object).replica_failure().filter(|failure| failure.reason() == "FailedCreate");
    let message = match (kind, condition) {
        // The condition keeps the words of the first refusal, whatever the later ones say.
        (_, Some(failure)) => {
            event.filter(|_| tried_at >= failure.changed_at()).map_or(failure.message(), Event::message)
        }
        ("ReplicaSet" | "ReplicationController" | "Deployment", None) => return None,
        // The other kinds have no such condition. Their event stands until a pod is created after all.
        _ => event.filter(|_| tried_at > newest_pod && Horizon::of_spec(exhibits.cx).admits(tried_at))?.message(),
    };
    let refusal = message.split_once(" is forbidden: ").map_or(message, |(_, refusal)| refusal);
    let (symptom, cure, patience) = if let Some(symptom) = reference::missing(refusal) {
        (symptom, MayBeFixedBy::AnyPodOrResource, 1)
    } else if let Some(quota) =
        ["exceeded quota: ", "failed quota: "].into_iter().find_map(|it| refusal.strip_prefix(it))
    {
        let name = quota.split([',', ':']).next().unwrap_or_default();
        let next_step = if refusal.starts_with("failed") {
            "give each container the requests and limits that the quota counts"
        } else if kind == "ReplicaSet" {
            "raise the quota, or lower the requests or replicas; a rolling update also needs room for its surge"
        } else {
            "raise the quota, free some of it, or lower the requests"
        };
        (Symptom::new(Cause::Quota, format!("quota {name} refuses new pods"), next_step), MayBeFixedBy::AnyPod, 1)
    } else if refusal.contains("failed calling webhook") {
        let (summary, next_step) = ("an admission webhook for pods cannot be called", "check the webhook's own pods");
        (Symptom::new(Cause::Admission, summary, next_step), MayBeFixedBy::AnyPod, OUTAGE_PATIENCE)
    } else {
        let next_step = "change the pod template so that it meets the rule that the message names";
        (Symptom::new(Cause::Admission, "admission refuses new pods", next_step), MayBeFixedBy::OtherTargets, 1)
    };
    let symptom = symptom.showing([format!("{} {}: {refusal}", kind.to_lowercase(), object.name())]);
    // A Deployment's own condition may be a copy from an old ReplicaSet.
    if kind == "Deployment" {
        return Some(symptom);
    }
    let tried_at = tried_at.max(condition.and_then(|failure| failure.changed_at()));
    Some(
        symptom.doomed(
            FailFastPolicy { patience, ..FailFastPolicy::new(cure) }.backing_off(tried_at, CONTROLLER_BACK_OFF),
        ),
    )
}
