//! The keys by which stores and the tracker find the objects that may be tied to each other.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::labels::{Selector, pairs};
use super::object::{Object, Uid};
use super::views::pod::Pod;
use super::views::workload::Workload;
use crate::json::{Json, text};

/// Something that an object has, as a hash. Two that collide only give a candidate too many.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct IndexKey(u64);

impl IndexKey {
    fn of(what: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        what.hash(&mut hasher);
        Self(hasher.finish())
    }

    pub fn name(namespace: Option<&str>, name: &str) -> Self {
        Self::of((namespace, name))
    }

    pub fn label(namespace: Option<&str>, key_and_value: (&str, &str)) -> Self {
        Self::of((namespace, key_and_value))
    }

    /// The mark of each object that has this owner.
    pub fn owner(uid: &Uid) -> Self {
        Self::of(uid)
    }

    /// The mark of each pod that mounts this claim.
    pub fn claim(namespace: Option<&str>, name: &str) -> Self {
        Self::of(("claim", namespace, name))
    }

    /// The mark of each workload whose pods have this label, and of each Service whose selector has it.
    pub fn pod_label(namespace: Option<&str>, key_and_value: (&str, &str)) -> Self {
        Self::of(("pod label", namespace, key_and_value))
    }

    /// The mark of each object that, by its own name or its controller's, may descend from one with this name.
    pub fn family(namespace: Option<&str>, name: &str) -> Self {
        Self::of(("family", namespace, name))
    }

    /// That of all that is in this namespace.
    pub fn any(namespace: Option<&str>) -> Self {
        Self::of(namespace)
    }

    /// One for each of these labels, and that of the namespace.
    pub fn all_of(namespace: Option<&str>, labels: &Json) -> impl Iterator<Item = Self> {
        pairs(labels).map(move |label| Self::label(namespace, label)).chain([Self::any(namespace)])
    }

    /// Those that each match has. There is at least one.
    pub fn required_by(namespace: Option<&str>, selector: &Selector) -> Vec<Self> {
        let labels: Vec<_> = selector.required_labels().map(|label| Self::label(namespace, label)).collect();
        if labels.is_empty() { vec![Self::any(namespace)] } else { labels }
    }
}

/// The marks of all that this object refers to. One too many only gives a candidate too many.
pub fn index_keys_of(object: &Object) -> Vec<IndexKey> {
    let namespace = object.namespace();
    let mut marks: Vec<_> = Pod(object).claim_names().map(|claim| IndexKey::claim(namespace, claim)).collect();
    let pod_labels = pairs(Workload(object).template_labels()).chain(pairs(&object.spec()["selector"]));
    marks.extend(pod_labels.map(|label| IndexKey::pod_label(namespace, label)));
    let controller = object.controller().map(|owner| text(&owner["name"]));
    let families =
        controller.into_iter().chain(controller.and_then(without_suffix)).chain(without_suffix(object.name()));
    marks.extend(families.map(|name| IndexKey::family(namespace, name)));
    marks
}

/// A Deployment names each ReplicaSet after itself and a hash.
fn without_suffix(name: &str) -> Option<&str> {
    name.rsplit_once('-').map(|(stem, _)| stem)
}
