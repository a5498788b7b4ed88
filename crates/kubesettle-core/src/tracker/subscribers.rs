//! Which targets have an interest in which objects.

use std::collections::BTreeMap;

use super::TargetId;
use super::index::{Index, Mark};
use super::interest::{Filter, Interest};
use crate::api::object::{Object, Uid};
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
        self.remove_marks(&interest.resource, marks(interest), target);
    }

    pub fn add_marks(&mut self, resource: &Resource, marks: impl IntoIterator<Item = Mark>, target: TargetId) {
        self.0.entry(resource.clone()).or_default().insert(marks, target);
    }

    pub fn remove_marks(&mut self, resource: &Resource, marks: impl IntoIterator<Item = Mark>, target: TargetId) {
        if let Some(index) = self.0.get_mut(resource) {
            index.remove(marks, target);
        }
    }

    pub fn of_resource(&self, resource: &Resource) -> impl Iterator<Item = TargetId> {
        self.0.get(resource).into_iter().flat_map(Index::all)
    }

    /// The targets that a change to this object may concern.
    pub fn of_object(&self, resource: &Resource, object: &Object) -> impl Iterator<Item = TargetId> {
        let namespace = object.namespace();
        let marks = Mark::all_of(namespace, object.labels()).chain([Mark::name(namespace, object.name())]);
        let marks = marks.chain(object.owners().filter_map(|owner| Some(Mark::owner(&Uid::read(&owner["uid"])?))));
        let index = self.0.get(resource);
        marks.chain(namespace.map(|_| Mark::any(None))).filter_map(move |mark| Some(index?.get(mark))).flatten()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::object::Detail;
    use crate::api::resource::PODS;
    use crate::fixtures::{Edit, NAMESPACE, pod};
    use crate::json::json;
    use crate::tracker::Tick;

    #[test]
    fn a_label_that_all_have_does_not_make_all_concerned() {
        let interest = |number: u64| {
            let labels = format!("chart=shop,name=app-{number},release=shop").parse().unwrap();
            Interest::new(PODS, Some(NAMESPACE), Filter::Labels(labels), Detail::Related)
        };
        let mut subscribers = Subscribers::default();
        (0..100).for_each(|number| subscribers.add(&interest(number), TargetId(Tick(number))));
        let labels = json!({"chart": "shop", "name": "app-50", "release": "shop"});
        let object = Object::new(pod("a").set("/metadata/labels", labels), &PODS, Detail::Related);
        let concerned: Vec<_> = subscribers.of_object(&PODS, &object).collect();
        assert!(concerned.contains(&TargetId(Tick(50))) && concerned.len() <= 3, "{concerned:?}");

        (0..100).for_each(|number| subscribers.remove(&interest(number), TargetId(Tick(number))));
        assert_eq!(subscribers.of_resource(&PODS).count(), 0);
    }
}
