//! The keys by which stores and the tracker find the objects that may be related to each other.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::labels::{Selector, pairs};
use super::object::{Object, Uid};
use super::views::pod::Pod;
use super::views::workload::Workload;
use crate::json::{Json, text};

/// The hash of something that an object has, such as a name or a label.
///
/// A lookup gives only candidates, which the caller then checks, so a collision does no harm.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct IndexKey(u64);

impl IndexKey {
    fn of(what: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        what.hash(&mut hasher);
        Self(hasher.finish())
    }

    /// The key of the object with this name.
    pub fn name(namespace: Option<&str>, name: &str) -> Self {
        Self::of((namespace, name))
    }

    /// The key of each object with this label.
    pub fn label(namespace: Option<&str>, key_and_value: (&str, &str)) -> Self {
        Self::of((namespace, key_and_value))
    }

    /// The key of each object that has this owner.
    pub fn owner(uid: &Uid) -> Self {
        Self::of(uid)
    }

    /// The key of each pod that mounts this PVC.
    pub fn pvc(namespace: Option<&str>, name: &str) -> Self {
        Self::of(("claim", namespace, name))
    }

    /// The key of each workload whose pods have this label, and of each Service whose selector has it.
    pub fn pod_label(namespace: Option<&str>, key_and_value: (&str, &str)) -> Self {
        Self::of(("pod label", namespace, key_and_value))
    }

    /// The key of each object that, by its own name or its controller's, may descend from one with this name.
    pub fn family(namespace: Option<&str>, name: &str) -> Self {
        Self::of(("family", namespace, name))
    }

    /// The key of every object in this namespace.
    pub fn any(namespace: Option<&str>) -> Self {
        Self::of(namespace)
    }

    /// The key of each of these labels, and the key of the namespace.
    pub fn all_of(namespace: Option<&str>, labels: &Json) -> impl Iterator<Item = Self> {
        pairs(labels).map(move |label| Self::label(namespace, label)).chain([Self::any(namespace)])
    }

    /// The keys that every object has which the selector matches. There is at least one.
    pub fn required_by(namespace: Option<&str>, selector: &Selector) -> Vec<Self> {
        let labels: Vec<_> = selector.required_labels().map(|label| Self::label(namespace, label)).collect();
        if labels.is_empty() { vec![Self::any(namespace)] } else { labels }
    }
}

/// The keys of all that this object refers to. A key too many only adds a candidate to a lookup.
pub fn index_keys_of(object: &Object) -> Vec<IndexKey> {
    let namespace = object.namespace();
    let mut keys: Vec<_> = Pod(object).pvc_names().map(|pvc| IndexKey::pvc(namespace, pvc)).collect();

    let pod_labels = pairs(Workload(object).template_labels()).chain(pairs(&object.spec()["selector"]));
    keys.extend(pod_labels.map(|label| IndexKey::pod_label(namespace, label)));

    let controller = object.controller().map(|owner| text(&owner["name"]));
    let ancestors = [controller, controller.and_then(without_suffix), without_suffix(object.name())];
    keys.extend(ancestors.into_iter().flatten().map(|name| IndexKey::family(namespace, name)));
    keys
}

/// A Deployment names each ReplicaSet after itself and a hash.
fn without_suffix(name: &str) -> Option<&str> {
    name.rsplit_once('-').map(|(stem, _)| stem)
}
