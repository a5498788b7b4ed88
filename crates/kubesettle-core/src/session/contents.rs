//! What would go with a namespace or a CRD, though the command does not list it.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::json::{Json, items, text};
use crate::model::annotations::keep_marker;
use crate::model::object::Object;
use crate::model::resource::Resource;
use crate::rules::counted;
use crate::spec::target::TargetSpec;

/// At most this many objects are named in a refusal.
const MAX_NAMED: usize = 20;

/// The objects in a namespace, or of a CRD's kind. Recordings store it as it is.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Contents {
    /// The objects that could be read.
    pub objects: Vec<Content>,
    /// Why some objects could not be read.
    pub unread: Option<String>,
}

/// One object in a namespace, or one instance of a CRD.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Content {
    /// Such as `configmap/a in shop`.
    name: String,
    uid: String,
    owners: Vec<String>,
    keep_marker: Option<String>,
    /// Only for an object that has a controller's finalizer.
    address: Option<Address>,
    is_terminating: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Address {
    /// As an entry of discovery.
    resource: Json,
    name: String,
}

impl Content {
    /// Reads the object's metadata.
    pub fn of(object: &Object, resource: &Resource) -> Self {
        let place = object.namespace().map(|namespace| format!(" in {namespace}")).unwrap_or_default();
        let owners = items(&object.metadata()["ownerReferences"]);
        // A Deployment copies its annotations to its ReplicaSets, and a Service its labels to its endpoints.
        let is_a_copy = resource.is("", "Endpoints")
            || !owners.is_empty() && ["ReplicaSet", "ControllerRevision", "EndpointSlice"].contains(&&*resource.kind);
        let address = if has_a_controllers_finalizer(object) {
            Some(Address { resource: resource.to_discovery_entry(), name: object.name().to_owned() })
        } else {
            None
        };
        Self {
            name: format!("{}/{}{place}", resource.kind.to_lowercase(), object.name()),
            uid: text(&object.metadata()["uid"]).to_owned(),
            owners: owners.iter().map(|owner| text(&owner["uid"]).to_owned()).collect(),
            keep_marker: if is_a_copy { None } else { keep_marker(object, resource) },
            address,
            is_terminating: object.is_terminating(),
        }
    }

    /// Whether it has any bearing on the deletion of its namespace.
    pub fn matters_to_its_namespace(&self) -> bool {
        self.keep_marker.is_some() || self.address.is_some()
    }
}

impl Contents {
    /// Names the objects that are marked to be kept.
    pub(crate) fn marked(&self) -> Option<String> {
        let marked = self
            .objects
            .iter()
            .filter(|content| !content.is_terminating)
            .filter_map(|content| Some(format!("{} ({})", content.name, content.keep_marker.as_ref()?)));
        list(marked.collect(), "to be kept")
    }

    /// Names the objects that are not being deleted already, and whose UIDs are not in `deleted`.
    pub(crate) fn besides(&self, deleted: &HashSet<&str>) -> Option<String> {
        let others = self.objects.iter().filter(|content| !content.is_terminating && !deleted.contains(&*content.uid));
        list(others.map(|content| content.name.clone()).collect(), "that this command does not list")
    }

    /// Adds to `deleted` the UID of each object whose owners are all in it. Returns whether there were any.
    pub(crate) fn add_dependents<'a>(&'a self, deleted: &mut HashSet<&'a str>) -> bool {
        let before = deleted.len();
        for content in self.objects.iter().filter(|content| !content.owners.is_empty()) {
            if content.owners.iter().all(|owner| deleted.contains(&**owner)) {
                deleted.insert(&content.uid);
            }
        }
        deleted.len() > before
    }

    /// The objects in this namespace that have a controller's finalizer, and that the command does not list.
    pub(crate) fn finalized(&self, namespace: &str, listed: &HashSet<&str>) -> Vec<TargetSpec> {
        let unlisted = self.objects.iter().filter(|content| !listed.contains(&*content.uid));
        let target = |Address { resource, name }: &Address| {
            TargetSpec::named(Resource::from_discovery_entry(resource), namespace, name)
        };
        unlisted.filter_map(|content| content.address.as_ref()).map(target).collect()
    }

    /// Whether there is, or may be, an object that the command does not list.
    pub(crate) fn has_any_besides(&self, listed: &HashSet<&str>) -> bool {
        self.unread.is_some() || self.objects.iter().any(|content| !listed.contains(&*content.uid))
    }
}

fn list(mut names: Vec<String>, what: &str) -> Option<String> {
    let count = names.len();
    if count == 0 {
        return None;
    }
    names.sort();
    if count > MAX_NAMED {
        names.truncate(MAX_NAMED);
        names.push(format!("and {} more", count - MAX_NAMED));
    }
    Some(format!("{} {what}: {}", counted(count, "object"), names.join(", ")))
}

/// Whether it has a finalizer that the control plane itself does not remove. A load balancer's is a cloud controller's.
pub fn has_a_controllers_finalizer(object: &Object) -> bool {
    const BUILT_IN: [&str; 5] = [
        "orphan",
        "foregroundDeletion",
        "kubernetes.io",
        "batch.kubernetes.io",
        "customresourcecleanup.apiextensions.k8s.io",
    ];
    object.finalizers().any(|finalizer| !BUILT_IN.contains(&finalizer.split('/').next().unwrap_or_default()))
}
