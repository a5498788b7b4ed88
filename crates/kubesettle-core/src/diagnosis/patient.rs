//! Examines one pod that does not count, from its placement down to each container.

use super::symptom::{Cure, Doom, Symptom};
use super::{Exhibits, exit, image, placement, probe, reference};
use crate::Cause;
use crate::views::event::Event;
use crate::views::pod::{Container, Pod};
use crate::views::workload::Workload;

/// The events that only repeat what a pod's state shows, or that a symptom quotes.
pub const EXPLAINED_REASONS: [&str; 13] = [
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
    "ProbeWarning",
    "Unhealthy",
    "Preempting",
];

pub struct Patient<'a> {
    pub pod: Pod<'a>,
    /// Newest first, and of any age: each is used only where the pod's state shows that it still holds.
    pub events: Vec<Event<'a>>,
    pub exhibits: &'a Exhibits<'a>,
}

impl<'a> Patient<'a> {
    pub fn new(pod: Pod<'a>, exhibits: &'a Exhibits<'a>) -> Self {
        Self { pod, events: exhibits.events.about(pod.0), exhibits }
    }

    pub fn symptoms(&self) -> Vec<Symptom> {
        let of_pod = placement::eviction(self.pod).or_else(|| placement::unmounted(self));
        let symptoms = match of_pod {
            Some(symptom) => vec![symptom],
            None if !self.pod.is_scheduled() && !self.pod.has_ended() => placement::unscheduled(self),
            None => self.pod.containers().filter_map(|container| self.of_container(container)).collect(),
        };
        symptoms.into_iter().map(|symptom| symptom.of_pod(self.pod)).collect()
    }

    fn of_container(&self, container: Container<'_>) -> Option<Symptom> {
        image::symptom(self, container)
            .or_else(|| not_created(container))
            .or_else(|| exit::symptom(self, container))
            .or_else(|| probe::symptom(self, container))
    }

    pub fn newest(&self, reasons: &[&str]) -> Option<Event<'a>> {
        self.events.iter().copied().find(|event| reasons.contains(&event.reason()))
    }

    pub fn events_of<'b>(
        &'b self,
        container: Container<'b>,
        reason: &'b str,
    ) -> impl Iterator<Item = Event<'b>> + Clone {
        self.events.iter().copied().filter(move |event| event.reason() == reason && event.concerns(container.name()))
    }

    /// Whether the target's own spec gives the container this image.
    pub fn is_asked_to_run(&self, container: Container<'_>) -> bool {
        let target = self.exhibits.cx.object();
        target.uid() == self.pod.0.uid() || Workload(target).has_image(container.name(), container.image())
    }
}

fn not_created(container: Container<'_>) -> Option<Symptom> {
    let (reason, message) = container.waiting().filter(|(reason, _)| reason.starts_with("CreateContainer"))?;
    let evidence = [format!("{}: {reason}: {message}", container.title())];
    Some(match reference::missing(message) {
        Some(symptom) => symptom.showing(evidence).doomed(Doom::new(Cure::AnyPodOrResource)),
        None => {
            let next_step = "mend what the message names, in the container's spec or in its image";
            Symptom::new(Cause::CannotStart, format!("{} cannot be created", container.title()), next_step)
                .showing(evidence)
                .doomed(Doom::new(Cure::Nothing))
        }
    })
}
