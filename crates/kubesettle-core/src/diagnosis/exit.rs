//! A container that has stopped when it should not have.

use std::time::Duration;

use super::pod::PodDiagnosis;
use super::probe;
use super::problem::{FailFastPolicy, KUBELET_BACK_OFF, LogSource, MayBeFixedBy, Problem, Retry, Severity};
use crate::Cause;
use crate::model::views::pod::{Container, Exit};
use crate::model::views::probe::ProbeKind;
use crate::rules::{before_image_change, counted};

/// A new instance that has outlived the previous one by this much is no longer expected to go the same way.
const RECOVERY_MARGIN: Duration = Duration::from_secs(10);
/// What a process ends with when it is told to stop: its own clean exit, SIGKILL or SIGTERM.
const EXIT_CODES_OF_A_KILL: [i64; 3] = [0, 137, 143];

pub fn diagnose(diagnosis: &PodDiagnosis<'_>, container: Container<'_>) -> Option<Problem> {
    let exit = unwanted_exit(diagnosis, container)?;
    let (problem, fixed_by) = cause(diagnosis, container, exit);
    let mut problem = problem
        .with_evidence([describe(container, exit)])
        .with_severity(severity(diagnosis, container, exit, fixed_by));
    if !exit.message().is_empty() {
        problem = problem.with_evidence([format!("its termination message: {}", exit.message())]);
    }
    if exit.special_reason() == Some("StartError") {
        return Some(problem);
    }
    Some(problem.with_log(LogSource {
        is_previous: container.exit().is_none(),
        exit_code: Some(exit.code()),
        ..LogSource::of(diagnosis.pod, container)
    }))
}

fn describe(container: Container<'_>, exit: Exit<'_>) -> String {
    let reason = exit.special_reason().map(|reason| format!(" ({reason})")).unwrap_or_default();
    let ran_for = match exit.ran_for() {
        Some(Duration::ZERO) => " within a second".to_owned(),
        Some(run) => format!(" after running for {run:?}"),
        None => String::new(),
    };
    let restarts = match container.restarts() {
        0 => String::new(),
        restarts => format!(", and has had {}", counted(restarts, "restart")),
    };
    format!("it exited with code {}{reason}{ran_for}{restarts}", exit.code())
}

fn unwanted_exit<'a>(diagnosis: &PodDiagnosis<'_>, container: Container<'a>) -> Option<Exit<'a>> {
    let pod = diagnosis.pod;
    let (exit, instance) = match (container.exit(), container.waiting()) {
        (Some(exit), _) => (exit, container.instance()),
        (None, Some(("CrashLoopBackOff" | "RunContainerError" | "PostStartHookError", _))) => {
            (container.last_exit()?, container.last_instance())
        }
        // A container that is ready again is reported only while its last exit alone keeps its pod from counting.
        (None, None) if container.is_running() && (!container.is_ready() || pod.is_ready()) => {
            (container.last_exit()?, container.last_instance())
        }
        _ => return None,
    };
    let has_finished = exit.code() == 0 && pod.lets_finish(container);
    let is_shut_down = container.is_sidecar() && (pod.has_ended() || pod.has_done_its_work());
    let was_replaced =
        before_image_change(container, diagnosis.input.cx).is_some_and(|before| before.instance() == instance);
    if has_finished || is_shut_down || was_replaced { None } else { Some(exit) }
}

fn cause(diagnosis: &PodDiagnosis<'_>, container: Container<'_>, exit: Exit<'_>) -> (Problem, MayBeFixedBy) {
    let name = container.title();
    let code = exit.code();
    if exit.special_reason() == Some("OOMKilled") {
        let (summary, next_step) = match container.memory_limit() {
            Some(limit) => (
                format!("{name} is killed for exceeding its memory limit of {limit}"),
                "raise resources.limits.memory, or make the program use less",
            ),
            None => (
                format!("{name} is killed for lack of memory, and has no limit of its own"),
                "set resources.requests.memory to what it needs, so that it gets a node with room",
            ),
        };
        return (Problem::new(Cause::OutOfMemory, summary, next_step), MayBeFixedBy::Nothing);
    }
    if exit.special_reason() == Some("StartError") {
        let next_step = "check its command and mounts against what the image holds";
        return (
            Problem::new(Cause::CannotStart, format!("{name} cannot be started"), next_step),
            MayBeFixedBy::Nothing,
        );
    }
    let hook_failure =
        diagnosis.events_of(container, "FailedPostStartHook").find(|event| event.last_seen() >= exit.started_at());
    if hook_failure.is_some() || hook_error(container).is_some() {
        let error = hook_error(container).or(diagnosis.input.last_errors.get(&hook_key(container)).map(String::as_str));
        let summary = format!("{name} is restarted because its postStart hook fails");
        let next_step = "fix the hook, or remove it";
        return (
            Problem::new(Cause::CrashLoop, summary, next_step).with_evidence(error),
            MayBeFixedBy::NonCrashingTargetsOrOwnPods,
        );
    }
    let fatal_probe = probe::failures(diagnosis, container, exit.started_at())
        .find(|failure| failure.kind != ProbeKind::Readiness && EXIT_CODES_OF_A_KILL.contains(&code));
    let problem = match fatal_probe {
        Some(failure) => {
            let summary = format!("{name} is restarted because its {} fails", container.describe_probe(failure.kind));
            let next_step =
                "check that the probe fits the program; if the program is only slow, give it a longer startupProbe";
            Problem::new(Cause::FailingProbe, summary, next_step).with_evidence([failure.evidence()])
        }
        None if diagnosis.pod.has_ended() || diagnosis.pod.will_fail() => {
            Problem::new(Cause::FailedPod, format!("{name} failed with exit code {code}"), advice(code))
        }
        None if code == 0 => {
            let next_step = "keep its main process in the foreground, or run it as a Job if it is meant to end";
            Problem::new(Cause::CrashLoop, format!("{name} ends with exit code 0, and is restarted"), next_step)
        }
        None => Problem::new(Cause::CrashLoop, format!("{name} crashes with exit code {code}"), advice(code)),
    };
    (problem, MayBeFixedBy::NonCrashingTargetsOrOwnPods)
}

pub fn hook_error(container: Container<'_>) -> Option<&str> {
    container.waiting().filter(|(reason, _)| *reason == "PostStartHookError").map(|(_, message)| message)
}

/// The key of a container's postStart hook in `last_errors`.
pub fn hook_key(container: Container<'_>) -> String {
    format!("hook of {}", container.name())
}

fn advice(exit_code: i64) -> &'static str {
    match exit_code {
        126 | 127 => "check that its command is in the image and can be executed",
        137 | 143 => "it was stopped by a signal; check its memory limit, its probes and any deadline",
        139 => "it had a segmentation fault; check that the image is built for the node, or go back a release",
        _ => "fix the error in the program or its settings, or go back to a release that works",
    }
}

fn severity(
    diagnosis: &PodDiagnosis<'_>,
    container: Container<'_>,
    exit: Exit<'_>,
    fixed_by: MayBeFixedBy,
) -> Severity {
    let now = diagnosis.input.cx.now;
    let recovered_at = container.running_since().and_then(|start| {
        now.when_server_passes(start, exit.ran_for().unwrap_or_default().saturating_add(RECOVERY_MARGIN))
    });
    // A Job says itself how many failures it allows.
    if diagnosis.pod.belongs_to_a_job()
        || diagnosis.pod.has_ended()
        || recovered_at.is_some_and(|end| end <= now.moment)
    {
        return Severity::MayResolve;
    }
    let retry = match container.running_since() {
        Some(start) => now.when_server_read(start).map_or(Retry::Possible, Retry::Since),
        None => Retry::possible_if(container.is_running()),
    };
    let policy = FailFastPolicy { retry, ..FailFastPolicy::new(fixed_by) };
    // A container that could not be started has only the time of its end.
    let last_attempt_at =
        if exit.special_reason() == Some("StartError") { exit.finished_at() } else { exit.started_at() };
    Severity::FailsIfPersistent(policy.backing_off(last_attempt_at, KUBELET_BACK_OFF))
}
