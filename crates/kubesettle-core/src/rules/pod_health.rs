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
    let on_trial = pod.containers().filter(|container| container.keeps_running()).filter_map(|container| {
        let crashed_run = crashed_run(container, cx);
        let unprobed = (!container.has_readiness_probe()).then_some(cx.criteria.min_uptime);
        let uptime = crashed_run.map(|run| run + CRASH_MARGIN).max(unprobed)?;
        Some((proven_at(container, uptime, seen, cx), container, uptime, crashed_run.is_some()))
    });
    let (due, container, uptime, has_crashed) = on_trial.max_by_key(|(due, ..)| *due)?;
    let why = if has_crashed { "stopped soon after its last start" } else { "has no readiness probe" };
    (due > cx.now.moment).then(|| Shortfall {
        reason: format!("must stay up for {uptime:?}, as container {} {why}", container.name()),
        is_trouble: has_crashed,
        wake: Some(due),
    })
}

/// The container as it was before our write, if the target is its Pod and it had another image then.
pub fn before_image_change<'a>(container: Container<'_>, cx: &Context<'a>) -> Option<Container<'a>> {
    Pod(cx.pin.before()?).container(container.name()).filter(|before| before.image() != container.image())
}

/// A container in a crash loop is ready for a while in each round, probe or no probe.
fn crashed_run(container: Container<'_>, cx: &Context<'_>) -> Option<Duration> {
    let was_replaced = before_image_change(container, cx).is_some_and(|it| it.instance() == container.last_instance());
    container.last_exit()?.ran_for().filter(|run| *run < SHORT_RUN && !was_replaced)
}

/// When a running container will have been up for that long.
fn proven_at(container: Container<'_>, uptime: Duration, seen: &Seen, cx: &Context<'_>) -> Moment {
    // The node's clock gives the start. If it is ahead, having watched the container run is proof too;
    // if it is behind, the pod's creation, which the server stamped, is the earliest possible start.
    let by_watching = seen.at + uptime;
    let start = container.running_since().map(|start| seen.object.created_at().unwrap_or(start).max(start));
    let by_server = start.and_then(|start| cx.now.when_server_passes(start, uptime.saturating_add(ROUNDING)));
    by_server.map_or(by_watching, |due| due.min(by_watching))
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
