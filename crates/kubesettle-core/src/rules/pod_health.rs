//! Whether one pod counts as ready, and if not, why.

use std::time::Duration;

use super::Context;
use crate::time::Moment;
use crate::tracker::store::Seen;
use crate::views::pod::{Container, Exit, Pod};

/// Container times are rounded down to whole seconds.
const ROUNDING: Duration = Duration::from_secs(1);
/// A run shorter than this that ended is taken for a crash that may well repeat.
const SHORT_RUN: Duration = Duration::from_secs(60);
/// How much longer than a crashed run the next must last: the rounding, and the time the kubelet takes to notice.
const CRASH_MARGIN: Duration = Duration::from_secs(2);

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
    let unprobed = pod.containers().filter(|container| container.keeps_running() && !container.has_readiness_probe());
    let (due, container) =
        unprobed.map(|container| (proven_at(container, seen, cx), container)).max_by_key(|(due, _)| *due)?;
    (due > cx.now.moment).then(|| {
        let crashed = if short_last_run(container).is_some() { " and stopped soon after its last start" } else { "" };
        let uptime = needed_uptime(container, cx);
        Shortfall {
            reason: format!(
                "must stay up for {uptime:?}, as container {} has no readiness probe{crashed}",
                container.name()
            ),
            is_trouble: !crashed.is_empty(),
            wake: Some(due),
        }
    })
}

fn short_last_run(container: Container<'_>) -> Option<Duration> {
    container.last_exit()?.ran_for().filter(|run| *run < SHORT_RUN)
}

fn needed_uptime(container: Container<'_>, cx: &Context<'_>) -> Duration {
    short_last_run(container).map(|run| run + CRASH_MARGIN).unwrap_or_default().max(cx.criteria.min_uptime)
}

/// When a running container with no probe will have run for long enough.
fn proven_at(container: Container<'_>, seen: &Seen, cx: &Context<'_>) -> Moment {
    let uptime = needed_uptime(container, cx);
    // The node's clock gives the start. If it is ahead, having watched the container run is proof too;
    // if it is behind, the pod's creation, which the server stamped, is the earliest possible start.
    let by_watching = seen.at + uptime;
    let start = container.running_since().map(|start| Pod(&seen.object).created_at().unwrap_or(start).max(start));
    let by_server = start.and_then(|start| cx.now.when_server_passes(start, uptime.saturating_add(ROUNDING)));
    by_server.map_or(by_watching, |due| due.min(by_watching))
}

fn trouble(pod: Pod<'_>) -> Option<String> {
    if let Some(condition) = pod.scheduling_obstacle() {
        return Some(format!("is not scheduled: {}", condition.explanation()));
    }
    pod.containers().filter(|container| !(container.is_ready() && container.is_running())).find_map(|container| {
        let name = container.name();
        let exit = container.exit().filter(|exit| container.keeps_running() || exit.code() != 0);
        // Between restarts the kubelet alternates between reporting the exit and the back-off.
        let backing_off = container.obstacle().is_some_and(|obstacle| obstacle.starts_with("CrashLoopBackOff"));
        match exit.or_else(|| container.last_exit().filter(|_| backing_off)) {
            Some(exit) => Some(format!("is down: {}", describe_exit(container, exit))),
            None => Some(format!("cannot start container {name}: {}", container.obstacle()?)),
        }
    })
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
