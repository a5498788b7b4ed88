//! An image that the node cannot get.

use std::time::Duration;

use super::events::quote;
use super::pod::PodDiagnosis;
use super::symptom::{FailFastPolicy, KUBELET_BACK_OFF, MayBeFixedBy, OUTAGE_PATIENCE, Outlook, Retry, Symptom};
use crate::Cause;
use crate::model::views::pod::Container;

/// The kubelet reports a back-off each time that it looks at the pod, unless it is busy pulling.
const BACK_OFF_IS_REPEATED_WITHIN: Duration = Duration::from_secs(30);

// Runtimes pass on what the registry or the network says, so only the words tell these apart.
const UNREACHABLE: [&str; 8] =
    ["toomanyrequests", "too many requests", "rate limit", "qps exceeded", "dial tcp", "timeout", "tls:", "x509:"];
const DENIED: [&str; 6] =
    ["denied", "unauthorized", "forbidden", "authentication required", "authorization failed", "no basic auth"];
const ABSENT: [&str; 5] = ["not found", "notfound", "manifest unknown", "name unknown", "does not exist"];
const OTHER_PLATFORM: [&str; 3] = ["no match for platform", "no matching manifest", "no image found in"];

pub fn symptom(patient: &PodDiagnosis<'_>, container: Container<'_>) -> Option<Symptom> {
    let (image, (reason, message)) = (container.image(), container.waiting()?);
    match reason {
        "InvalidImageName" => {
            let next_step = "correct the image in the manifest; look for capitals, spaces or an empty variable";
            let symptom =
                Symptom::new(Cause::InvalidImageName, format!("{image:?} is not a valid image name"), next_step);
            // The status can be about the image before, and the pod about the template before.
            let is_certain = message.contains(&format!("{image:?}")) && patient.is_asked_to_run(container);
            let outlook = if is_certain {
                Outlook::Terminal
            } else {
                Outlook::Doomed(FailFastPolicy::new(MayBeFixedBy::Nothing))
            };
            Some(symptom.showing([format!("container {}: {message}", container.name())]).with_outlook(outlook))
        }
        "ErrImageNeverPull" => {
            let summary = format!("image {image} is not on the node, and imagePullPolicy is Never");
            let symptom = Symptom::new(Cause::ImagePull, summary, "load the image onto the nodes, or let them pull it");
            Some(symptom.doomed(FailFastPolicy::new(MayBeFixedBy::Nothing)))
        }
        _ => (reason == "ImagePullBackOff" || pull_error(container).is_some()).then(|| failed_pull(patient, container)),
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

fn failed_pull(patient: &PodDiagnosis<'_>, container: Container<'_>) -> Symptom {
    let image = container.image();
    let attempt =
        patient.events_of(container, "Failed").find(|event| event.message().starts_with("Failed to pull image"));
    let error = pull_error(container)
        .or_else(|| patient.exhibits.last_errors.get(image).map(String::as_str))
        .or_else(|| attempt.map(|event| event.message()))
        .unwrap_or_default();
    // The image's own name may hold any of the words.
    let words = error.replace(image, "").to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
    let (problem, next_step, patience) = if says(&OTHER_PLATFORM) {
        ("has no build for the node's platform", "build it for that platform, or select other nodes", 1)
    } else if says(&DENIED) && !says(&UNREACHABLE) {
        ("is refused by its registry", "check the repository's name, and the pod's imagePullSecrets", 1)
    } else if says(&ABSENT) && !says(&UNREACHABLE) {
        ("was not found", "check its name and tag, and that it has been pushed", 1)
    } else {
        ("cannot be pulled", "check that the nodes can reach the registry, and its rate limits", OUTAGE_PATIENCE)
    };
    // The state goes on showing the last failure for as long as the next pull takes, also of another container.
    let [last_pull, last_failure] = ["Pulling", "Failed"].map(|reason| patient.newest(&[reason])?.last_seen());
    let is_pulling = last_failure.is_some() && last_pull > last_failure;
    // Events can be dropped or unreadable. A registry is likely to come back, so silence is then taken for a pull.
    let is_silent = container.waiting().is_some_and(|(reason, _)| reason == "ImagePullBackOff")
        && patient.exhibits.cx.now.is_past(last_failure, BACK_OFF_IS_REPEATED_WITHIN);
    let retry = Retry::possible_if(is_pulling || patience == OUTAGE_PATIENCE && is_silent);
    let missing_login = patient.newest(&["FailedToRetrieveImagePullSecret"]);
    let cure = if missing_login.is_some() { MayBeFixedBy::AnyPodOrResource } else { MayBeFixedBy::Nothing };
    let doom = FailFastPolicy { patience, retry, ..FailFastPolicy::new(cure) };
    let tried_at = attempt.and_then(|event| event.last_seen()).max(patient.pod.0.created_at());
    Symptom::new(Cause::ImagePull, format!("image {image} {problem}"), next_step)
        .showing((!error.is_empty()).then(|| format!("container {}: {error}", container.name())))
        .showing(missing_login.map(quote))
        .doomed(doom.backing_off(tried_at, KUBELET_BACK_OFF))
}
