//! Whether one pod counts as ready, and if not, why.

use super::phrases::counted;
use super::{Context, Verdict, uptime};
use crate::model::store::Seen;
use crate::model::time::Moment;
use crate::model::views::container_output::{may_quote_secrets, secret_names};
use crate::model::views::pod::{Container, Exit, Pod};

/// Why a pod does not count as ready yet.
pub struct NotReady {
    /// Continues "pod NAME …".
    pub reason: String,
    /// Whether something has gone wrong, as opposed to an ordinary start.
    pub is_error: bool,
    /// When the pod will count as ready, if nothing else happens.
    pub wake: Option<Moment>,
}

/// `None` if the pod counts as ready.
pub fn why_not_ready(seen: &Seen, cx: &Context<'_>) -> Option<NotReady> {
    let pod = Pod(&seen.object);
    // The condition can trail the containers' own states.
    let has_stopped_container =
        || pod.containers().any(|container| container.keeps_running() && !container.is_running());
    if pod.is_ready() && !has_stopped_container() {
        return uptime::awaited(seen, cx);
    }
    Some(match describe_error(pod) {
        Some(reason) => NotReady { reason, is_error: true, wake: None },
        None => NotReady { reason: describe_startup(pod), is_error: false, wake: None },
    })
}

/// The verdict on a target that waits for the first of these pods that is not ready, if there is one.
pub fn first_not_ready(pods: &[&Seen], cx: &Context<'_>) -> Option<Verdict> {
    pods.iter().find_map(|pod| {
        let NotReady { reason, wake, .. } = why_not_ready(pod, cx)?;
        Some(Verdict { wake, ..Verdict::progressing(format!("pod {} {reason}", pod.object.name())) })
    })
}

/// The container as it was before our write, if the target is its Pod and it had another image then.
pub fn before_image_change<'a>(container: Container<'_>, cx: &Context<'a>) -> Option<Container<'a>> {
    Pod(cx.pin.before()?).container(container.name()).filter(|before| before.image() != container.image())
}

/// What has gone wrong with the pod, if anything. Continues "pod NAME …".
pub fn describe_error(pod: Pod<'_>) -> Option<String> {
    if let Some(condition) = pod.scheduling_obstacle() {
        return Some(format!("is not scheduled: {}", condition.explanation()));
    }
    for container in pod.containers().filter(|container| !(container.is_ready() && container.is_running())) {
        let mut exit = container.exit().filter(|exit| exit.code() != 0 || !pod.lets_finish(container));
        // Between restarts the kubelet alternates between reporting the exit and the back-off.
        if matches!(container.waiting(), Some(("CrashLoopBackOff", _))) {
            exit = exit.or(container.last_exit());
        }
        if let Some(exit) = exit {
            return Some(format!("is down: {}", describe_exit(container, exit)));
        }
        if let Some(obstacle) = obstacle(pod, container) {
            return Some(format!("cannot start container {}: {obstacle}", container.name()));
        }
    }
    None
}

/// Only the diagnosis has a pod's Secrets read, so a verdict does without a message that may quote one.
fn obstacle(pod: Pod<'_>, container: Container<'_>) -> Option<String> {
    match container.waiting() {
        Some((reason, _)) if may_quote_secrets(reason) && !secret_names(pod.0.spec()).is_empty() => {
            Some(reason.to_owned())
        }
        _ => container.obstacle(),
    }
}

pub fn describe_exit(container: Container<'_>, exit: Exit<'_>) -> String {
    let reason = exit.special_reason().map(|reason| format!(" ({reason})")).unwrap_or_default();
    let restarts = match container.restarts() {
        0 => String::new(),
        restarts => format!(" after {}", counted(restarts, "restart")),
    };
    format!("container {} exited with code {}{reason}{restarts}", container.name(), exit.code())
}

fn describe_startup(pod: Pod<'_>) -> String {
    let Some(container) = pod.containers().find(|container| !container.is_ready()) else {
        return match pod.closed_readiness_gate() {
            Some(gate) => format!("waits for its readiness gate {gate}"),
            None => "is not reported ready".to_owned(),
        };
    };
    match (container.is_running(), container.keeps_running()) {
        (false, _) => "is starting".to_owned(),
        (true, false) => format!("is running init container {}", container.name()),
        (true, true) => format!("is running, but container {} is not ready", container.name()),
    }
}
