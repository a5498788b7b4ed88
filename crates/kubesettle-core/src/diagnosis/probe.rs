//! A container that runs, and is not ready or not done.

use jiff::Timestamp;

use super::events::repeats;
use super::pod::PodDiagnosis;
use super::symptom::{LogSource, Symptom};
use crate::Cause;
use crate::model::views::pod::Container;
use crate::model::views::probe::ProbeKind;

pub struct Failure<'a> {
    pub kind: ProbeKind,
    answer: &'a str,
    times: usize,
}

impl Failure<'_> {
    pub fn evidence(&self) -> String {
        let answer = if self.answer.is_empty() { "it gave no output" } else { self.answer };
        format!("the probe failed{}: {answer}", repeats(self.times))
    }
}

/// Those that the kubelet has reported since the instance started, newest first.
pub fn failures<'a>(
    patient: &'a PodDiagnosis<'_>,
    container: Container<'a>,
    since: Option<Timestamp>,
) -> impl Iterator<Item = Failure<'a>> {
    patient.events_of(container, "Unhealthy").filter(move |event| event.last_seen() >= since).filter_map(|event| {
        let (kind, answer) = ProbeKind::of_message(event.message())?;
        Some(Failure { kind, answer, times: event.times() })
    })
}

pub fn symptom(patient: &PodDiagnosis<'_>, container: Container<'_>) -> Option<Symptom> {
    let (name, is_overdue) = (container.title(), patient.exhibits.is_overdue);
    if !container.is_running() {
        return None;
    }
    let log = LogSource::of(patient.pod, container);
    if !container.keeps_running() || !container.is_sidecar() && patient.pod.belongs_to_a_job() {
        let next_step = "see in its log what it is doing or waiting for; if it only needs longer, raise the timeout";
        let symptom = Symptom::new(Cause::StillRunning, format!("{name} has not finished"), next_step);
        return (is_overdue && patient.exhibits.is_last_look).then(|| symptom.with_log(log));
    }
    if container.is_ready() {
        return None;
    }
    let next_step = "check that the probe fits the program, and whether the program is waiting for something";
    let symptom = |kind, verb| {
        let summary = format!("the {} of {name} {verb}", container.describe_probe(kind));
        Symptom::new(Cause::FailingProbe, summary, next_step).grouped_by(&format!("{name} {kind}"))
    };
    let symptom = match failures(patient, container, container.running_since()).next() {
        Some(failure) => symptom(failure.kind, "fails").showing([failure.evidence()]),
        None => symptom(container.awaited_probe().filter(|_| is_overdue)?, "has not passed"),
    };
    // Most probes fail a few times as a healthy program starts, and that is worth no request.
    Some(if is_overdue || patient.exhibits.is_last_look { symptom.with_log(log) } else { symptom })
}
