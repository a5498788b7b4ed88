//! How long a container must have run before its being Ready proves anything.

use std::time::Duration;

use jiff::Timestamp;

use super::Context;
use super::pod_health::{NotReady, before_image_change};
use crate::model::object::Object;
use crate::model::resource::{EVENTS, PODS, Resource};
use crate::model::store::Seen;
use crate::model::time::{Moment, ROUNDING};
use crate::model::views::event::Event;
use crate::model::views::pod::{Container, Pod, container_specs};
use crate::model::views::probe::{ProbeKind, Timing};

/// The field selector of the events that report a failed probe.
pub const PROBE_FAILURES: &str = "reason=Unhealthy";

/// A run shorter than this that ended is taken for a crash that may well repeat.
const SHORT_RUN: Duration = Duration::from_secs(60);
/// How much longer than a crashed run the next must last: the rounding, and the time the kubelet takes to notice.
const CRASH_MARGIN: Duration = Duration::from_secs(2);
/// The longest wait for a probe that has not been seen to fail.
const MAX_WAIT_FOR_A_PROBE: Duration = Duration::from_secs(120);

/// Whether the object's pods have a container that its liveness probe can kill although it is Ready.
pub fn has_liveness_without_readiness_probe(resource: &Resource, object: &Object) -> bool {
    let spec = if *resource == PODS { object.spec() } else { &object.spec()["template"]["spec"] };
    container_specs(spec)
        .any(|container| container["livenessProbe"].is_object() && !container["readinessProbe"].is_object())
}

/// The longest of the waits that the containers of this ready pod have yet to finish.
pub fn awaited(seen: &Seen, cx: &Context<'_>) -> Option<NotReady> {
    let mut waits = Vec::new();
    for container in Pod(&seen.object).containers().filter(|container| container.keeps_running()) {
        let running = RunningContainer { container, seen, cx };
        if !container.has_readiness_probe() {
            waits.extend(running.stay_up(cx.criteria.min_uptime, None, "has no readiness probe"));
            waits.extend(running.for_startup_probe());
            waits.extend(running.for_liveness_probe());
            waits.extend(running.after_liveness_failure());
        }
        waits.extend(running.after_crash());
    }
    waits.into_iter().max_by_key(|not_ready| not_ready.wake)
}

struct RunningContainer<'a> {
    container: Container<'a>,
    seen: &'a Seen,
    cx: &'a Context<'a>,
}

impl RunningContainer<'_> {
    /// A container in a crash loop is ready for a while in each round, probe or no probe.
    fn after_crash(&self) -> Option<NotReady> {
        let before = before_image_change(self.container, self.cx);
        let was_replaced = before.is_some_and(|before| before.instance() == self.container.last_instance());
        let run = self.container.last_exit()?.ran_for().filter(|run| *run < SHORT_RUN && !was_replaced)?;
        let not_ready = self.stay_up(run + CRASH_MARGIN, None, "stopped soon after its last start")?;
        Some(NotReady { is_error: true, ..not_ready })
    }

    /// A kubelet that reports the container as started has seen that probe pass.
    fn for_startup_probe(&self) -> Option<NotReady> {
        if self.container.is_started() {
            return None;
        }
        let timing = self.container.timing(ProbeKind::Startup)?;
        self.stay_up(timing.first_result().min(MAX_WAIT_FOR_A_PROBE), None, "has yet to pass its startup probe")
    }

    fn for_liveness_probe(&self) -> Option<NotReady> {
        let timing = self.container.timing(ProbeKind::Liveness)?;
        // With no events to show a failure, only the restart would.
        let unseen_failures = if self.cx.related(&EVENTS).is_some() { Duration::ZERO } else { timing.until_restart() };
        let wait = |timing: Timing| timing.first_result().saturating_add(unseen_failures).min(MAX_WAIT_FOR_A_PROBE);
        let why = "has yet to pass its liveness probe";
        let from_start = self.stay_up(wait(timing), None, why);
        // The kubelet runs no liveness probe until the startup probe has passed.
        let started_at = self.container.timing(ProbeKind::Startup).and(Pod(&self.seen.object).containers_ready_since());
        let without_delay = Timing { initial_delay: Duration::ZERO, ..timing };
        let from_startup = started_at.and_then(|time| self.stay_up(wait(without_delay), Some(time), why));
        from_start.into_iter().chain(from_startup).max_by_key(|not_ready| not_ready.wake)
    }

    fn after_liveness_failure(&self) -> Option<NotReady> {
        let timing = self.container.timing(ProbeKind::Liveness)?;
        let is_about_this_run = |seen: &&Seen| {
            let event = Event(&seen.object);
            event.concerns(self.container.name())
                && event.last_seen() >= self.container.running_since()
                && ProbeKind::of_message(event.message()).is_some_and(|(kind, _)| kind == ProbeKind::Liveness)
        };
        let failures: Vec<_> =
            self.cx.related(&EVENTS)?.related_to(self.seen.object.uid()).filter(is_about_this_run).collect();
        let newest = failures.iter().max_by_key(|seen| Event(&seen.object).last_seen())?;
        let count = failures.iter().fold(0, |sum: usize, seen| sum.saturating_add(Event(&seen.object).times()));
        let mut wait = timing.until_restart();
        if count >= timing.failure_threshold as usize {
            // The kubelet may be stopping it already. It then probes no more, and the container stays Ready.
            wait = wait.saturating_add(timing.grace_period.unwrap_or(Pod(&self.seen.object).grace_period()));
        }
        let due = self.due(wait, Event(&newest.object).last_seen(), newest.at)?;
        let name = self.container.name();
        let reason = format!("must stay up for {wait:?} after container {name} last failed its liveness probe");
        Some(NotReady { reason, is_error: true, wake: Some(due) })
    }

    /// The wait for the container to run for `uptime`, counted from `since`, or else from its start. `None` if it has.
    fn stay_up(&self, uptime: Duration, since: Option<Timestamp>, why: &str) -> Option<NotReady> {
        let due = self.due(uptime, since.or(self.container.running_since()), self.seen.at)?;
        let reason = format!("must stay up for {uptime:?}, as container {} {why}", self.container.name());
        Some(NotReady { reason, is_error: false, wake: Some(due) })
    }

    /// When `wait` will have passed since something that the node has dated and that we saw at `seen_at`.
    fn due(&self, wait: Duration, by_node: Option<Timestamp>, seen_at: Moment) -> Option<Moment> {
        // If the node's clock is ahead, having watched for that long is proof too. If it is behind, the pod's
        // creation, which the server stamped, is the earliest possible time.
        let by_watching = seen_at + wait;
        let time = by_node.map(|time| self.seen.object.created_at().unwrap_or(time).max(time));
        let by_server = time.and_then(|time| self.cx.when_surely_past(time, wait.saturating_add(ROUNDING)));
        let due = by_server.map_or(by_watching, |by_server| by_server.min(by_watching));
        if due > self.cx.now.moment { Some(due) } else { None }
    }
}
