//! Which targets have an interest in which objects.

use std::collections::BTreeMap;

use super::TargetId;
use super::index::{Index, Mark};
use super::interest::{Filter, Interest};
use crate::api::object::Object;
use crate::api::resource::Resource;

#[derive(Default)]
pub struct Subscribers(BTreeMap<Resource, Index>);

/// Those that every object of the interest has.
fn marks(interest: &Interest) -> Vec<Mark> {
    match (&interest.filter, interest.namespace.as_deref()) {
        (Filter::Name(name), namespace) => vec![Mark::name(namespace, name)],
        (Filter::Labels(_), None) => vec![Mark::any(None)],
        (Filter::Labels(selector), namespace) => Mark::required_by(namespace, selector),
    }
}

impl Subscribers {
    pub fn add(&mut self, interest: &Interest, target: TargetId) {
        let index = self.0.entry(interest.resource.clone()).or_default();
        index.insert(index.rarest(marks(interest)), target);
    }

    pub fn remove(&mut self, interest: &Interest, target: TargetId) {
        self.0.get_mut(&interest.resource).into_iter().for_each(|index| index.remove(marks(interest), target));
    }

    pub fn of_resource(&self, resource: &Resource) -> impl Iterator<Item = TargetId> {
        self.0.get(resource).into_iter().flat_map(Index::all)
    }

    /// The targets that a change to this object may concern.
    pub fn of_object(&self, resource: &Resource, object: &Object) -> impl Iterator<Item = TargetId> {
        let namespace = object.namespace();
        let marks = Mark::all_of(namespace, object.labels()).chain([Mark::name(namespace, object.name())]);
        let index = self.0.get(resource);
        marks.chain(namespace.map(|_| Mark::any(None))).filter_map(move |mark| Some(index?.get(mark))).flatten()
    }
}
