//! Finds the Services that lose a workload's pods because our write has changed their labels.

use std::sync::Arc;

use crate::api::labels::pairs;
use crate::api::object::{Detail, Object};
use crate::api::resource::{PODS, SERVICES};
use crate::json::Json;
use crate::tracker::interest::{Filter, Interest};
use crate::tracker::target::Target;
use crate::tracker::{TargetId, Tracker};
use crate::views::service::Service;
use crate::views::workload::{DaemonSet, Workload};

/// The labels of its pods before our write and now, if pods that served have lost a label by it.
fn relabelled(target: &Target) -> Option<(&Json, &Json)> {
    let (before, labels) = (target.pin.as_ref()?.before()?, target.pod_labels()?);
    let former = Workload(before).template_labels();
    let was_serving = Workload(before).counts().available > 0 || DaemonSet(before).counts().available > 0;
    let wants_pods = Workload(&target.live.as_ref()?.object).wanted() > 0;
    let has_lost_one = pairs(former).any(|(key, value)| labels[key] != value);
    (was_serving && wants_pods && has_lost_one).then_some((former, labels))
}

impl Tracker {
    /// Returns what must be read to find them, and to see whether they have other pods.
    pub(super) fn search_services(&mut self, id: TargetId) -> Vec<Interest> {
        let Some(target) = self.target(id) else { return Vec::new() };
        let (mut interests, mut services) = (Vec::new(), Vec::new());
        if let Some((former, labels)) = relabelled(target) {
            let all = target.interest_beside(SERVICES, Filter::all(), Detail::Related);
            let stream = self.streams.serving(&all);
            for service in stream.into_iter().flat_map(|it| it.store.all_in(target.spec.namespace.as_deref())) {
                let Some(selector) = Service(&service.object).selector() else { continue };
                if selector.matches(former) && !selector.matches(labels) && !self.is_yet_to_be_written(&service.object)
                {
                    interests.push(target.interest_beside(PODS, Filter::Labels(selector), Detail::Related));
                    services.push(Arc::clone(&service.object));
                }
            }
            interests.push(all);
        }
        if let Some(target) = self.targets.get_mut(&id) {
            target.found.services = services;
        }
        interests
    }

    fn is_yet_to_be_written(&self, service: &Object) -> bool {
        let is_unwritten =
            |it: &Target| it.spec.resource == SERVICES && it.spec.name == service.name() && it.pin.is_none();
        self.subscribers.of_object(&SERVICES, service).filter_map(|id| self.target(id)).any(is_unwritten)
    }
}
