//! The cluster as it would be after the changes.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

use super::facts::Facts;
use super::rollout::Rollout;
use crate::DiffAction;
use crate::diff::change::ObjectChange;
use crate::json::{Json, text};
use crate::model::reference::ObjectKey;
use crate::model::resource::{PODS, Resource};
use crate::task::readers::{workload_name, workload_of};

/// What a release does differently from a plain apply.
#[derive(Clone, Copy, Default)]
pub struct Settings {
    /// Whether objects are pruned before the first write, which makes room for the new pods.
    pub prunes_first: bool,
    /// For a rollback: the containers that had started by this time have the configuration that it restores.
    pub restores_configuration_of: Option<Timestamp>,
}

pub struct Outlook<'a> {
    pub changes: &'a [ObjectChange],
    pub settings: Settings,
    pub facts: &'a Facts,
    /// One for each change to an object that has pods, in their order.
    pub rollouts: Vec<Rollout<'a>>,
    /// The changes to each object, in their order. A hook, or an object of a plan, can have several.
    by_key: HashMap<ObjectKey, Vec<&'a ObjectChange>>,
    /// The namespace and name of each workload none of whose present pods is left.
    without_old_pods: HashSet<(&'a str, String)>,
}

impl<'a> Outlook<'a> {
    pub fn new(changes: &'a [ObjectChange], settings: Settings, facts: &'a Facts) -> Self {
        let mut by_key = HashMap::<_, Vec<_>>::new();
        for change in changes {
            by_key.entry(change.target.object_key()).or_default().push(change);
        }
        for changes in by_key.values_mut() {
            changes.sort_by_key(|change| change.step_and_wave());
        }
        let rollouts: Vec<_> = changes.iter().filter_map(Rollout::of).collect();
        let without_old_pods = rollouts.iter().filter(|rollout| rollout.ends_all_pods).map(Rollout::id).collect();
        Self { changes, settings, facts, rollouts, by_key, without_old_pods }
    }

    pub fn changes_to(&self, resource: &Resource, namespace: &str, name: &str) -> &[&'a ObjectChange] {
        let namespace = if resource.namespaced { Some(namespace) } else { None };
        let key = ObjectKey::new(&resource.group, &resource.kind, namespace, name);
        self.by_key.get(&key).map(Vec::as_slice).unwrap_or_default()
    }

    /// The changes to objects of this namespace.
    pub fn changes_in(&self, namespace: &str) -> impl Iterator<Item = &'a ObjectChange> {
        self.changes.iter().filter(move |change| change.target.namespace.as_deref() == Some(namespace))
    }

    /// The objects of this kind and namespace afterwards. The error is why they cannot be listed.
    pub fn objects_after(&self, resource: &Resource, namespace: &str) -> Result<Vec<&'a Json>, &'a str> {
        let is_untouched =
            |object: &&Json| self.changes_to(resource, namespace, text(&object["metadata"]["name"])).is_empty();
        let mut objects: Vec<_> = self.facts.list(resource, namespace)?.iter().filter(is_untouched).collect();
        for change in self.changes_in(namespace).filter(|change| change.target.resource == *resource) {
            let last = self.changes_to(resource, namespace, &change.target.name).last();
            if last.is_some_and(|last| std::ptr::eq(*last, change)) && !change.after.is_null() {
                objects.push(&change.after);
            }
        }
        Ok(objects)
    }

    /// Whether pods are stopped before this rollout needs room for its own.
    pub fn makes_room_before(&self, later: &Rollout<'_>) -> bool {
        self.rollouts.iter().any(|other| {
            let is_earlier = match other.change.action {
                DiffAction::Prune => self.settings.prunes_first,
                _ => other.change.step_and_wave() <= later.change.step_and_wave(),
            };
            is_earlier && other.namespace == later.namespace && other.wanted < other.present
        })
    }

    /// The pods that are there now and still will be. The error is why they cannot be listed.
    pub fn remaining_pods(&self, namespace: &str) -> Result<Vec<&'a Json>, &'a str> {
        let remains = |pod: &&Json| {
            pod["metadata"]["deletionTimestamp"].is_null()
                && !self.without_old_pods.contains(&(namespace, owner_of(pod)))
        };
        Ok(self.facts.list(&PODS, namespace)?.iter().filter(remains).collect())
    }
}

/// Such as `deployment/web`, or `pod/solo` for a pod that nothing controls.
pub fn owner_of(pod: &Json) -> String {
    workload_of(&pod["metadata"]).unwrap_or_else(|| workload_name("Pod", text(&pod["metadata"]["name"])))
}
