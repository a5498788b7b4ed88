//! An API server in memory: objects, their versions, and a log of the changes.
//!
//! A [`Watch`] lists and follows it, and [`Cluster::serve`] answers requests. Nothing changes in it by itself. A test
//! either makes each change, or runs the simulated [`controllers`] or [`rollout`] on it.

pub mod controllers;
mod requests;
pub mod rollout;
mod unreliable_stream;
mod watch;

use std::collections::BTreeMap;
use std::time::Duration;

pub use self::unreliable_stream::UnreliableStream;
pub use self::watch::Watch;
use super::fixtures::{Edit, NAMESPACE, pod_of, release, replica_set};
use crate::json::{Json, text};
use crate::model::interest::Interest;
use crate::model::resource::{DEPLOYMENTS, PODS, REPLICA_SETS, Resource};

#[derive(Clone, Default)]
pub struct Cluster {
    objects: BTreeMap<Resource, BTreeMap<Key, Json>>,
    /// Every change so far. An event's resource version is its position here, counted from 1.
    events: Vec<WatchEvent>,
    denied_lists: Vec<String>,
    /// What each pod's containers have printed, by the pod's name.
    pub logs: BTreeMap<String, Vec<String>>,
    /// How far the server's clock is past [`START`](super::fixtures::START) when a command begins.
    pub age: Duration,
}

/// An object's namespace and name.
type Key = (String, String);

#[derive(Clone)]
struct WatchEvent {
    resource: Resource,
    object: Json,
    /// The version that it replaces. A watch needs it to see that an object has stopped matching.
    previous: Option<Json>,
    is_deletion: bool,
}

fn key(object: &Json) -> Key {
    let metadata = &object["metadata"];
    (text(&metadata["namespace"]).to_owned(), text(&metadata["name"]).to_owned())
}

impl Cluster {
    /// A cluster with release 1 fully rolled out, on the pod `old`.
    pub fn serving() -> Self {
        Self::default().with(DEPLOYMENTS, release(1)).with(REPLICA_SETS, replica_set(1)).with(PODS, pod_of(1, "old"))
    }

    pub fn with(mut self, resource: Resource, object: Json) -> Self {
        self.put(&resource, object);
        self
    }

    pub fn with_all(mut self, objects: impl IntoIterator<Item = (Resource, Json)>) -> Self {
        for (resource, object) in objects {
            self.put(&resource, object);
        }
        self
    }

    pub fn with_log(mut self, pod: &str, line: &str) -> Self {
        self.logs.entry(pod.to_owned()).or_default().push(line.to_owned());
        self
    }

    /// Refuses to list this plural. With `*/` before it, refuses only to list it across namespaces.
    pub fn denying(mut self, plural: &str) -> Self {
        self.denied_lists.push(plural.to_owned());
        self
    }

    pub fn denies(&self, interest: &Interest) -> bool {
        self.denied_lists.iter().any(|denied| match denied.strip_prefix("*/") {
            Some(plural) => interest.resource.plural == plural && interest.namespace.is_none(),
            None => interest.resource.plural == *denied,
        })
    }

    /// The resource version of the latest change.
    pub fn version(&self) -> usize {
        self.events.len()
    }

    pub fn object_count(&self) -> usize {
        self.objects.values().map(BTreeMap::len).sum()
    }

    /// The object of this name in [`NAMESPACE`].
    pub fn get(&self, resource: &Resource, name: &str) -> Option<&Json> {
        self.objects.get(resource)?.get(&(NAMESPACE.to_owned(), name.to_owned()))
    }

    /// The objects of one kind, ordered by namespace and name.
    pub fn all<'a>(&'a self, resource: &Resource) -> impl Iterator<Item = &'a Json> + use<'a> {
        self.objects.get(resource).into_iter().flat_map(BTreeMap::values)
    }

    /// The objects of all kinds.
    pub fn everything(&self) -> impl Iterator<Item = (&Resource, &Json)> {
        self.objects.iter().flat_map(|(resource, objects)| objects.values().map(move |object| (resource, object)))
    }

    /// Creates or replaces the object. Returns it as stored, with its new resource version.
    pub fn put(&mut self, resource: &Resource, object: Json) -> Json {
        let object = self.with_next_version(object);
        let previous = self.objects.entry(resource.clone()).or_default().insert(key(&object), object.clone());
        let resource = resource.clone();
        self.events.push(WatchEvent { resource, object: object.clone(), previous, is_deletion: false });
        object
    }

    /// Deletes the object of this name. Watches get `last_state` as its last state.
    pub fn remove(&mut self, resource: &Resource, last_state: Json) {
        let object = self.with_next_version(last_state);
        let previous = self.objects.entry(resource.clone()).or_default().remove(&key(&object));
        self.events.push(WatchEvent { resource: resource.clone(), object, previous, is_deletion: true });
    }

    fn with_next_version(&self, object: Json) -> Json {
        object.set("/metadata/resourceVersion", (self.version() + 1).to_string())
    }
}
