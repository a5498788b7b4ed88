//! Finds the Services that lose a workload's pods because our write has changed their labels or ports.

use std::sync::Arc;

use crate::model::index_key::IndexKey;
use crate::model::interest::{Filter, Interest};
use crate::model::labels::{Selector, pairs};
use crate::model::object::{Detail, Object};
use crate::model::resource::{PODS, SERVICES};
use crate::model::store::{Seen, Store};
use crate::model::views::service::Service;
use crate::model::views::workload::{DaemonSet, Workload};
use crate::tracker::target::Target;
use crate::tracker::{TargetId, Tracker};

/// A workload whose pods served before our write, and have lost a label or the name of a port by it.
struct PodTemplateChange<'a> {
    before: Workload<'a>,
    now: Workload<'a>,
}

impl<'a> PodTemplateChange<'a> {
    fn of(target: &'a Target) -> Option<Self> {
        let before = Workload(target.pin.as_ref()?.before()?);
        let now = Workload(&target.live.as_ref()?.object);
        let change = Self { before, now };
        let was_serving = before.counts().available > 0 || DaemonSet(before.0).counts().available > 0;
        let has_lost_a_label = pairs(before.template_labels()).any(|(key, value)| now.template_labels()[key] != value);
        let has_lost_something = has_lost_a_label || before.named_ports().any(|port| change.has_lost(port));
        if target.rule.pods.is_some() && was_serving && now.wanted() > 0 && has_lost_something {
            Some(change)
        } else {
            None
        }
    }

    fn has_lost(&self, port: (&str, &str)) -> bool {
        self.before.named_ports().any(|old| old == port) && !self.now.named_ports().any(|new| new == port)
    }

    /// The Services that it may affect. Unless a port is lost, their selectors have a label that is lost.
    fn candidates<'s>(&self, services: &'s Store) -> Vec<&'s Seen> {
        let namespace = self.now.0.namespace();
        let has_lost_a_port = self.before.named_ports().any(|port| self.has_lost(port));
        let labels = pairs(self.before.template_labels())
            .filter(|(key, value)| has_lost_a_port || self.now.template_labels()[*key] != *value);
        let mut candidates = services.referring_to_any(labels.map(|label| IndexKey::pod_label(namespace, label)));
        candidates.retain(|service| service.object.namespace() == namespace);
        candidates
    }

    fn affects(&self, service: Service<'_>, selector: &Selector) -> bool {
        selector.matches(self.before.template_labels())
            && (!selector.matches(self.now.template_labels())
                || service.named_target_ports().any(|port| self.has_lost(port)))
    }
}

impl Tracker {
    /// Returns what must be read to find them, and to see whether they have other pods.
    pub(super) fn search_affected_services(&mut self, id: TargetId) -> Vec<Interest> {
        let Some(target) = self.target(id) else { return Vec::new() };
        let mut interests = Vec::new();
        let mut services = Vec::new();
        if let Some(change) = PodTemplateChange::of(target) {
            let all = target.interest_in_namespace(SERVICES, Filter::all(), Detail::Related);
            let candidates = self.watches.streams.serving(&all).map(|stream| change.candidates(&stream.store));
            for service in candidates.unwrap_or_default() {
                let Some(selector) = Service(&service.object).selector() else { continue };
                if change.affects(Service(&service.object), &selector) && !self.is_yet_to_be_written(&service.object) {
                    interests.push(target.interest_in_namespace(PODS, Filter::Labels(selector), Detail::Related));
                    services.push(Arc::clone(&service.object));
                }
            }
            interests.push(all);
        }
        if let Some(target) = self.targets.get_mut(id) {
            target.found.services = services;
        }
        interests
    }

    fn is_yet_to_be_written(&self, service: &Object) -> bool {
        let is_unwritten = |target: &Target| {
            target.spec.resource == SERVICES && target.spec.name == service.name() && target.pin.is_none()
        };
        self.watches.subscribers.of_object(&SERVICES, service).filter_map(|id| self.target(id)).any(is_unwritten)
    }
}
