//! Whether one pod counts as ready, and if not, why.

use super::{Context, uptime};
use crate::model::store::Seen;
use crate::model::time::Moment;
use crate::model::views::container_output::{may_quote_secrets, secret_names};
use crate::model::views::pod::{Container, Exit, Pod};

/// Why a pod does not count yet.
pub struct Shortfall {
    /// Continues "pod NAME …".
    pub reason: String,
    /// Whether this is more than an ordinary start.
    pub is_trouble: bool,
    /// When it will count, if nothing else happens.
    pub wake: Option<Moment>,
}

pub fn shortfall(seen: &Seen, cx: &Context<'_>) -> Option<Shortfall> {
    let pod = Pod(&seen.object);
    // The condition can trail the containers' own states.
    if !pod.is_ready() || pod.containers().any(|container| container.keeps_running() && !container.is_running()) {
        let trouble = trouble(pod);
        return Some(Shortfall {
            is_trouble: trouble.is_some(),
            reason: trouble.unwrap_or_else(|| stage(pod)),
            wake: None,
        });
    }
    uptime::awaited(seen, cx)
}

/// The container as it was before our write, if the target is its Pod and it had another image then.
pub fn before_image_change<'a>(container: Container<'_>, cx: &Context<'a>) -> Option<Container<'a>> {
    Pod(cx.pin.before()?).container(container.name()).filter(|before| before.image() != container.image())
}

pub fn trouble(pod: Pod<'_>) -> Option<String> {
    if let Some(condition) = pod.scheduling_obstacle() {
        return Some(format!("is not scheduled: {}", condition.explanation()));
    }
    pod.containers().filter(|container| !(container.is_ready() && container.is_running())).find_map(|container| {
        let name = container.name();
        let exit = container.exit().filter(|exit| exit.code() != 0 || !pod.lets_finish(container));
        // Between restarts the kubelet alternates between reporting the exit and the back-off.
        let backing_off = container.obstacle().is_some_and(|obstacle| obstacle.starts_with("CrashLoopBackOff"));
        match exit.or_else(|| container.last_exit().filter(|_| backing_off)) {
            Some(exit) => Some(format!("is down: {}", describe_exit(container, exit))),
            None => Some(format!("cannot start container {name}: {}", obstacle(pod, container)?)),
        }
    })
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
        restarts => format!(" after {}", super::verdict::counted(restarts, "restart")),
    };
    format!("container {} exited with code {}{reason}{restarts}", container.name(), exit.code())
}

fn stage(pod: Pod<'_>) -> String {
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
