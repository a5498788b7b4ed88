//! Finds the targets that a changed object may concern, without going through all of them.

use std::collections::{BTreeSet, HashMap};

use super::TargetId;
use super::interest::{Filter, Interest};
use super::store::unindex;
use crate::api::labels::pairs;
use crate::api::object::Object;
use crate::api::resource::Resource;

/// Something that every object of an interest has.
#[derive(PartialEq, Eq, Hash)]
enum Mark {
    Name(String),
    Label(String, String),
    Any,
}

#[derive(Default)]
pub struct Subscribers(HashMap<Resource, ByNamespaceAndMark>);

type ByNamespaceAndMark = HashMap<(Option<String>, Mark), BTreeSet<TargetId>>;

impl Subscribers {
    fn entry(interest: &Interest) -> (Option<String>, Mark) {
        let mark = match &interest.filter {
            Filter::Name(name) => Mark::Name(name.clone()),
            Filter::Labels(selector) => selector
                .required_labels()
                .last()
                .map_or(Mark::Any, |(key, value)| Mark::Label(key.into(), value.into())),
        };
        (interest.namespace.clone(), mark)
    }

    pub fn add(&mut self, interest: &Interest, target: TargetId) {
        self.0.entry(interest.resource.clone()).or_default().entry(Self::entry(interest)).or_default().insert(target);
    }

    pub fn remove(&mut self, interest: &Interest, target: TargetId) {
        if let Some(index) = self.0.get_mut(&interest.resource) {
            unindex(index, &Self::entry(interest), &target);
        }
    }

    pub fn of_resource(&self, resource: &Resource) -> impl Iterator<Item = TargetId> {
        self.0.get(resource).into_iter().flat_map(HashMap::values).flatten().copied()
    }

    pub fn of_object(&self, resource: &Resource, object: &Object) -> impl Iterator<Item = TargetId> {
        let labels = pairs(object.labels()).map(|(key, value)| Mark::Label(key.into(), value.into()));
        let marks = labels.chain([Mark::Name(object.name().into()), Mark::Any]);
        let index = self.0.get(resource);
        let in_any_namespace = object.namespace().map(|_| (None, Mark::Any));
        let entries = marks.map(|mark| (object.namespace().map(str::to_owned), mark)).chain(in_any_namespace);
        entries.filter_map(move |entry| index?.get(&entry)).flatten().copied()
    }
}
