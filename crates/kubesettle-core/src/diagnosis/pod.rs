//! Diagnoses one pod that does not count as ready, from its placement down to each container.

use super::cutoff::Cutoff;
use super::events::{Unexplained, quote};
use super::problem::{FailFastPolicy, MayBeFixedBy, Problem, Severity};
use super::{DiagnosisInput, exit, image, missing_reference, placement, probe};
use crate::Cause;
use crate::model::views::container_output::{PodOutput, slow_node_message};
use crate::model::views::event::Event;
use crate::model::views::pod::{Container, Pod};
use crate::model::views::workload::Workload;

/// The events that only repeat what a pod's state shows, or that a problem quotes.
const EXPLAINED_REASONS: [&str; 12] = [
    "BackOff",
    "ErrImageNeverPull",
    "Evicted",
    "Failed",
    "FailedAttachVolume",
    "FailedMapVolume",
    "FailedMount",
    "FailedScheduling",
    "FailedToRetrieveImagePullSecret",
    "InspectFailed",
    "Preempting",
    "Unhealthy",
];
/// These events hold up no pod. At most they explain what a running program does.
const HARMLESS_REASONS: [&str; 3] = ["DNSConfigForming", "MissingClusterDNS", "ProbeWarning"];
/// These events are over once the pod has its network.
const SANDBOX_REASONS: [&str; 2] = ["FailedCreatePodSandBox", "NetworkNotReady"];
const MAX_OTHER_EVENTS: usize = 3;

/// A pod with its events.
pub struct PodDiagnosis<'a> {
    pub pod: Pod<'a>,
    /// Newest first, and of any age: each is used only where the pod's state shows that it still holds.
    pub events: Vec<Event<'a>>,
    pub input: &'a DiagnosisInput<'a>,
}

impl<'a> PodDiagnosis<'a> {
    pub fn new(pod: Pod<'a>, input: &'a DiagnosisInput<'a>) -> Self {
        Self { pod, events: input.events.about(pod.0), input }
    }

    pub fn problems(&self) -> Vec<Problem> {
        let of_pod = placement::eviction(self.pod).or_else(|| placement::unmounted(self));
        let mut problems = match of_pod {
            Some(problem) => vec![problem],
            None if !self.pod.is_scheduled() && !self.pod.has_ended() => placement::unscheduled(self),
            None => self.pod.containers().filter_map(|container| self.of_container(container)).collect(),
        };
        if problems.is_empty() && self.input.has_waited_long(self.pod.0) {
            problems.extend(placement::stalled(self.pod));
        }
        if let Some(first) = problems.first_mut() {
            let mut others: Vec<_> =
                self.other_events().filter(|event| first.log.is_some() || !is_harmless(*event)).collect();
            others.sort_by_key(|event| event.reason());
            others.dedup_by_key(|event| event.reason());
            first
                .finding
                .evidence
                .extend(others.into_iter().take(MAX_OTHER_EVENTS).map(|event| format!("also {}", quote(event))));
        }
        problems.into_iter().map(|problem| problem.of_pod(self.pod)).collect()
    }

    pub fn output(&self) -> Option<PodOutput> {
        PodOutput::of(self.pod, self.events.iter().map(|event| event.0.json()))
    }

    /// For a pod with no problem, the events that may be what holds it up.
    pub fn unexplained(&self) -> impl Iterator<Item = Unexplained<'a>> {
        let name = self.pod.0.name();
        self.other_events().filter(|event| !is_harmless(*event)).map(move |event| Unexplained {
            kind: "Pod",
            name,
            event,
        })
    }

    fn other_events(&self) -> impl Iterator<Item = Event<'a>> {
        let cutoff = Cutoff::at_our_write(self.input.cx);
        self.events.iter().copied().filter(move |event| {
            let is_over = SANDBOX_REASONS.contains(&event.reason()) && self.pod.has_ip();
            event.is_warning()
                && !EXPLAINED_REASONS.contains(&event.reason())
                && !is_over
                && cutoff.admits_event(*event, self.pod.0)
        })
    }

    fn of_container(&self, container: Container<'_>) -> Option<Problem> {
        image::diagnose(self, container)
            .or_else(|| not_created(container))
            .or_else(|| exit::diagnose(self, container))
            .or_else(|| probe::diagnose(self, container))
    }

    /// Whether a container with no problem of its own is still starting. Another in the pod may be waiting for it.
    pub fn has_starting_container(&self) -> bool {
        let is_healthy =
            |container| self.of_container(container).is_none_or(|problem| problem.severity == Severity::MayResolve);
        self.pod.containers().any(|container| container.is_running() && !container.is_ready() && is_healthy(container))
    }

    /// The newest event with one of these reasons.
    pub fn newest(&self, reasons: &[&str]) -> Option<Event<'a>> {
        self.events.iter().copied().find(|event| reasons.contains(&event.reason()))
    }

    pub fn events_of<'b>(&'b self, container: Container<'b>, reason: &'b str) -> impl Iterator<Item = Event<'b>> {
        self.events.iter().copied().filter(move |event| event.reason() == reason && event.concerns(container.name()))
    }

    /// Whether the target's own spec gives the container this image.
    pub fn is_asked_to_run(&self, container: Container<'_>) -> bool {
        let target = self.input.cx.object();
        target.uid() == self.pod.0.uid() || Workload(target).has_image(container.name(), container.image())
    }
}

fn is_harmless(event: Event<'_>) -> bool {
    HARMLESS_REASONS.contains(&event.reason())
}

fn not_created(container: Container<'_>) -> Option<Problem> {
    let (reason, message) = container.waiting().filter(|(reason, _)| reason.starts_with("CreateContainer"))?;
    let evidence = [format!("{}: {reason}: {message}", container.title())];
    Some(match missing_reference::from_message(message) {
        Some(problem) => problem
            .with_evidence(evidence)
            .failing_if_persistent(FailFastPolicy::new(MayBeFixedBy::TargetsOwnPodsOrOperators)),
        None if slow_node_message(message).is_some() => {
            let summary = format!("the node is slow to create {}", container.title());
            Problem::new(Cause::CannotStart, summary, "give it time, and check the load on the node's disks")
                .with_evidence(evidence)
        }
        None => {
            let next_step = "fix what the message names, in the container's spec or in its image";
            Problem::new(Cause::CannotStart, format!("{} cannot be created", container.title()), next_step)
                .with_evidence(evidence)
                .failing_if_persistent(FailFastPolicy::new(MayBeFixedBy::Nothing))
        }
    })
}
