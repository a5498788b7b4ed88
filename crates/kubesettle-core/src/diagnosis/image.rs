//! An image that the node cannot get.

use std::time::Duration;

use super::events::quote;
use super::pod::PodDiagnosis;
use super::problem::{
    FailFastPolicy, KUBELET_BACK_OFF, MayBeFixedBy, OUTAGE_PATIENCE_FACTOR, Problem, Retry, Severity,
};
use crate::Cause;
use crate::model::views::pod::Container;

/// The kubelet reports a back-off each time that it syncs the pod, unless it is busy pulling.
const BACK_OFF_IS_REPEATED_WITHIN: Duration = Duration::from_secs(30);

// Runtimes pass on what the registry or the network says, so only the words tell these apart.
const UNREACHABLE: [&str; 8] =
    ["toomanyrequests", "too many requests", "rate limit", "qps exceeded", "dial tcp", "timeout", "tls:", "x509:"];
const DENIED: [&str; 6] =
    ["denied", "unauthorized", "forbidden", "authentication required", "authorization failed", "no basic auth"];
const ABSENT: [&str; 5] = ["not found", "notfound", "manifest unknown", "name unknown", "does not exist"];
const OTHER_PLATFORM: [&str; 3] = ["no match for platform", "no matching manifest", "no image found in"];

pub fn diagnose(diagnosis: &PodDiagnosis<'_>, container: Container<'_>) -> Option<Problem> {
    let image = container.image();
    let (reason, message) = container.waiting()?;
    match reason {
        "InvalidImageName" => {
            let next_step = "correct the image in the manifest; check for capitals, spaces or an empty variable";
            let problem =
                Problem::new(Cause::InvalidImageName, format!("{image:?} is not a valid image name"), next_step);
            // The status can be about the previous image, and the pod about the previous template.
            let is_certain = message.contains(&format!("{image:?}")) && diagnosis.is_asked_to_run(container);
            let severity = if is_certain {
                Severity::Terminal
            } else {
                Severity::FailsIfPersistent(FailFastPolicy::new(MayBeFixedBy::Nothing))
            };
            Some(problem.with_evidence([format!("container {}: {message}", container.name())]).with_severity(severity))
        }
        "ErrImageNeverPull" => {
            let summary = format!("image {image} is not on the node, and imagePullPolicy is Never");
            let problem = Problem::new(Cause::ImagePull, summary, "load the image onto the nodes, or let them pull it");
            Some(problem.failing_if_persistent(FailFastPolicy::new(MayBeFixedBy::Nothing)))
        }
        _ if reason == "ImagePullBackOff" || pull_error(container).is_some() => Some(failed_pull(diagnosis, container)),
        _ => None,
    }
}

/// The runtime's error, if the container's state has it. An older kubelet drops it from the back-off message.
pub fn pull_error(container: Container<'_>) -> Option<&str> {
    match container.waiting()? {
        ("ImagePullBackOff", message) => message.split_once("ErrImagePull: ").map(|(_, error)| error),
        ("ErrImagePull" | "RegistryUnavailable" | "ImageInspectError" | "SignatureValidationFailed", error) => {
            Some(error)
        }
        _ => None,
    }
}

fn failed_pull(diagnosis: &PodDiagnosis<'_>, container: Container<'_>) -> Problem {
    let image = container.image();
    let attempt =
        diagnosis.events_of(container, "Failed").find(|event| event.message().starts_with("Failed to pull image"));
    let error = pull_error(container)
        .or_else(|| diagnosis.input.last_errors.get(image).map(String::as_str))
        .or_else(|| attempt.map(|event| event.message()))
        .unwrap_or_default();
    // The image's own name may hold any of the words.
    let words = error.replace(image, "").to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
    let (what, next_step, patience_factor) = if says(&OTHER_PLATFORM) {
        ("has no build for the node's platform", "build it for that platform, or select other nodes", 1)
    } else if says(&DENIED) && !says(&UNREACHABLE) {
        ("is refused by its registry", "check the repository's name, and the pod's imagePullSecrets", 1)
    } else if says(&ABSENT) && !says(&UNREACHABLE) {
        ("was not found", "check its name and tag, and that it has been pushed", 1)
    } else {
        ("cannot be pulled", "check that the nodes can reach the registry, and its rate limits", OUTAGE_PATIENCE_FACTOR)
    };
    // The state goes on showing the last failure for as long as the next pull takes, also of another container.
    let [last_pull, last_failure] = ["Pulling", "Failed"].map(|reason| diagnosis.newest(&[reason])?.last_seen());
    let is_pulling = last_failure.is_some() && last_pull > last_failure;
    // Events can be dropped or unreadable. A registry is likely to come back, so silence is then taken for a pull.
    let is_silent = container.waiting().is_some_and(|(reason, _)| reason == "ImagePullBackOff")
        && diagnosis.input.cx.now.is_past(last_failure, BACK_OFF_IS_REPEATED_WITHIN);
    let retry = Retry::possible_if(is_pulling || patience_factor == OUTAGE_PATIENCE_FACTOR && is_silent);
    let missing_pull_secret = diagnosis.newest(&["FailedToRetrieveImagePullSecret"]);
    let fixed_by =
        if missing_pull_secret.is_some() { MayBeFixedBy::TargetsOwnPodsOrOperators } else { MayBeFixedBy::Nothing };
    let policy = FailFastPolicy { retry, ..FailFastPolicy::new(fixed_by) }.with_patience_factor(patience_factor);
    let last_attempt_at = attempt.and_then(|event| event.last_seen()).max(diagnosis.pod.0.created_at());
    let mut problem = Problem::new(Cause::ImagePull, format!("image {image} {what}"), next_step);
    if !error.is_empty() {
        problem = problem.with_evidence([format!("container {}: {error}", container.name())]);
    }
    problem
        .with_evidence(missing_pull_secret.map(quote))
        .failing_if_persistent(policy.backing_off(last_attempt_at, KUBELET_BACK_OFF))
}
