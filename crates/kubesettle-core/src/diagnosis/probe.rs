//! A container that runs, and is not ready or not done.

use jiff::Timestamp;

use super::events::repeats;
use super::pod::PodDiagnosis;
use super::problem::{LogSource, Problem};
use crate::Cause;
use crate::model::views::pod::Container;
use crate::model::views::probe::ProbeKind;

pub struct Failure<'a> {
    pub kind: ProbeKind,
    output: &'a str,
    times: usize,
}

impl Failure<'_> {
    pub fn evidence(&self) -> String {
        let output = if self.output.is_empty() { "it gave no output" } else { self.output };
        format!("the probe failed{}: {output}", repeats(self.times))
    }
}

/// The failures of its probes that the kubelet has reported since the instance started, newest first.
pub fn failures<'a>(
    diagnosis: &'a PodDiagnosis<'_>,
    container: Container<'a>,
    since: Option<Timestamp>,
) -> impl Iterator<Item = Failure<'a>> {
    diagnosis.events_of(container, "Unhealthy").filter(move |event| event.last_seen() >= since).filter_map(|event| {
        let (kind, output) = ProbeKind::of_message(event.message())?;
        Some(Failure { kind, output, times: event.times() })
    })
}

pub fn diagnose(diagnosis: &PodDiagnosis<'_>, container: Container<'_>) -> Option<Problem> {
    if !container.is_running() {
        return None;
    }
    let input = diagnosis.input;
    let name = container.title();
    let log = || LogSource::of(diagnosis.pod, container);
    let is_meant_to_end = !container.keeps_running() || !container.is_sidecar() && diagnosis.pod.belongs_to_a_job();
    if is_meant_to_end && input.is_overdue && input.is_last_check {
        let next_step = "check its log for what it is doing or waiting for; if it only needs longer, raise the timeout";
        return Some(Problem::new(Cause::StillRunning, format!("{name} has not finished"), next_step).with_log(log()));
    }
    if is_meant_to_end || container.is_ready() {
        return None;
    }
    let next_step = "check that the probe fits the program, and whether the program is waiting for something";
    let of_probe = |kind, verb| {
        let summary = format!("the {} of {name} {verb}", container.describe_probe(kind));
        Problem::new(Cause::FailingProbe, summary, next_step).grouped_by(&format!("{name} {kind}"))
    };
    let problem = match failures(diagnosis, container, container.running_since()).next() {
        Some(failure) => of_probe(failure.kind, "fails").with_evidence([failure.evidence()]),
        None if input.is_overdue => of_probe(container.awaited_probe()?, "has not passed"),
        None => return None,
    };
    // Most probes fail a few times as a healthy program starts, and that is worth no request for a log.
    Some(if input.is_overdue || input.is_last_check { problem.with_log(log()) } else { problem })
}
