//! A controller whose pods the API server refuses, so that there is no pod to diagnose.

use std::time::Duration;

use super::cutoff::Cutoff;
use super::problem::{FailFastPolicy, MayBeFixedBy, OUTAGE_PATIENCE_FACTOR, Problem};
use super::{DiagnosisInput, Owner, missing_reference};
use crate::Cause;
use crate::model::views::event::Event;
use crate::model::views::workload::Workload;

/// A controller's longest pause between attempts.
const CONTROLLER_BACK_OFF: Duration = Duration::from_secs(1000);

pub fn diagnose(owner: &Owner<'_>, input: &DiagnosisInput<'_>) -> Option<Problem> {
    let Owner { kind, object, newest_pod } = *owner;
    let event = input.events.warnings_about(object).into_iter().find(|event| event.reason() == "FailedCreate");
    let last_attempt_at = event.and_then(|event| event.last_seen());
    let condition = Workload(object).replica_failure().filter(|failure| failure.reason() == "FailedCreate");
    let message = match condition {
        // The condition keeps the words of the first refusal, whatever the later ones say.
        Some(failure) if last_attempt_at >= failure.changed_at() => event.map_or(failure.message(), Event::message),
        Some(failure) => failure.message(),
        None if ["ReplicaSet", "ReplicationController", "Deployment"].contains(&kind) => return None,
        // The other kinds have no such condition. Their event stands until a pod is created after all.
        None if last_attempt_at > newest_pod && Cutoff::at_spec_change(input.cx).admits(last_attempt_at) => {
            event?.message()
        }
        None => return None,
    };
    let refusal = message.split_once(" is forbidden: ").map_or(message, |(_, refusal)| refusal);
    let (problem, policy) = classify(refusal, kind);
    let problem = problem.with_evidence([format!("{} {}: {refusal}", kind.to_lowercase(), object.name())]);
    // A Deployment's own condition may be a copy from an old ReplicaSet.
    if kind == "Deployment" {
        return Some(problem);
    }
    let last_attempt_at = last_attempt_at.max(condition.and_then(|failure| failure.changed_at()));
    Some(problem.failing_if_persistent(policy.backing_off(last_attempt_at, CONTROLLER_BACK_OFF)))
}

/// The problem that the API server's message shows. `kind` is that of the pods' owner.
fn classify(refusal: &str, kind: &str) -> (Problem, FailFastPolicy) {
    if let Some(problem) = missing_reference::from_message(refusal) {
        return (problem, FailFastPolicy::new(MayBeFixedBy::TargetsOwnPodsOrOperators));
    }
    if let Some(quota) = refusal.strip_prefix("exceeded quota: ").or(refusal.strip_prefix("failed quota: ")) {
        let name = quota.split([',', ':']).next().unwrap_or_default();
        let next_step = if refusal.starts_with("failed") {
            "give each container the requests and limits that the quota counts"
        } else if kind == "ReplicaSet" {
            "raise the quota, or lower the requests or replicas; a rolling update also needs room for its surge"
        } else {
            "raise the quota, free some of it, or lower the requests"
        };
        let problem = Problem::new(Cause::Quota, format!("quota {name} refuses new pods"), next_step);
        return (problem, FailFastPolicy::new(MayBeFixedBy::TargetsOrOwnPods));
    }
    if refusal.contains("failed calling webhook") {
        let summary = "an admission webhook for pods cannot be called";
        let problem = Problem::new(Cause::Admission, summary, "check the webhook's own pods");
        return (
            problem,
            FailFastPolicy::new(MayBeFixedBy::TargetsOrOwnPods).with_patience_factor(OUTAGE_PATIENCE_FACTOR),
        );
    }
    let next_step = "change the pod template so that it meets the rule that the message names";
    let problem = Problem::new(Cause::Admission, "admission refuses new pods", next_step);
    (problem, FailFastPolicy::new(MayBeFixedBy::ProgressingTargets))
}
