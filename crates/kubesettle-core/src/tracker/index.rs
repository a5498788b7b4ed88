//! Finds the few targets that something may concern, without going through all of them.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::TargetId;
use crate::api::labels::{Selector, pairs};
use crate::api::object::Uid;
use crate::json::Json;

/// Something that an object has, as a hash. Two that collide only give a candidate too many.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mark(u64);

impl Mark {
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

#[derive(Default)]
pub struct Index(BTreeSet<(Mark, TargetId)>);

impl Index {
    pub fn insert(&mut self, marks: impl IntoIterator<Item = Mark>, target: TargetId) {
        self.0.extend(marks.into_iter().map(|mark| (mark, target)));
    }

    pub fn remove(&mut self, marks: impl IntoIterator<Item = Mark>, target: TargetId) {
        for mark in marks {
            self.0.remove(&(mark, target));
        }
    }

    /// In the order in which they became targets.
    pub fn get(&self, mark: Mark) -> impl Iterator<Item = TargetId> + use<'_> {
        self.0.range((mark, TargetId::FIRST)..).take_while(move |(it, _)| *it == mark).map(|(_, id)| *id)
    }

    /// A label such as `release=shop` can be on everything, and would make each target a candidate.
    pub fn rarest(&self, marks: impl IntoIterator<Item = Mark>) -> Option<Mark> {
        // In step, so that only as many are counted as the rarest has.
        let mut counts: Vec<_> = marks.into_iter().map(|mark| (mark, self.get(mark))).collect();
        while counts.len() > 1 {
            if let Some(rarest) =
                counts.iter_mut().find_map(|(mark, targets)| targets.next().is_none().then_some(*mark))
            {
                return Some(rarest);
            }
        }
        counts.first().map(|(mark, _)| *mark)
    }
}
