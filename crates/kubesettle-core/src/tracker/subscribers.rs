//! Which targets have an interest in which objects.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::TargetId;
use super::index::Index;
use super::key_filter::KeyFilter;
use crate::model::index_key::{IndexKey, index_keys_of};
use crate::model::interest::{Filter, Interest};
use crate::model::object::{Object, Uid};
use crate::model::resource::Resource;

#[derive(Default)]
pub struct Subscribers(BTreeMap<Resource, OfResource>);

#[derive(Default)]
struct OfResource {
    by_object: Index,
    /// Whether a target has ever subscribed with a [`KeyFilter`].
    has_key_filters: bool,
    /// How many interests each target has in each namespace.
    by_namespace: BTreeMap<(IndexKey, TargetId), usize>,
}

/// The keys that every object of the interest has.
fn common_keys(interest: &Interest) -> Vec<IndexKey> {
    match (&interest.filter, interest.namespace.as_deref()) {
        (Filter::Name(name), namespace) => vec![IndexKey::name(namespace, name)],
        (Filter::Labels(_), None) => vec![IndexKey::any(None)],
        (Filter::Labels(selector), namespace) => IndexKey::required_by(namespace, selector),
    }
}

impl Subscribers {
    pub fn add(&mut self, interest: &Interest, target: TargetId) {
        self.add_rarest(interest, common_keys(interest), target);
    }

    pub fn add_filtered(&mut self, interest: &Interest, filter: &KeyFilter, target: TargetId) {
        self.0.entry(interest.resource.clone()).or_default().has_key_filters = true;
        match filter {
            KeyFilter::Any(keys) => self.add_keys(interest, keys, target),
            KeyFilter::All(keys) => self.add_rarest(interest, keys.clone(), target),
        }
    }

    fn add_rarest(&mut self, interest: &Interest, keys: Vec<IndexKey>, target: TargetId) {
        let index = &self.0.entry(interest.resource.clone()).or_default().by_object;
        let rarest = Vec::from_iter(index.rarest(keys));
        self.add_keys(interest, &rarest, target);
    }

    pub fn remove(&mut self, interest: &Interest, target: TargetId) {
        self.remove_keys(interest, &common_keys(interest), target);
    }

    /// Subscribes the target to those objects of the interest that have one of these keys.
    pub fn add_keys(&mut self, interest: &Interest, keys: &[IndexKey], target: TargetId) {
        if keys.is_empty() {
            return;
        }
        let subscribers = self.0.entry(interest.resource.clone()).or_default();
        subscribers.by_object.insert(keys.iter().copied(), target);
        *subscribers.by_namespace.entry((IndexKey::any(interest.namespace.as_deref()), target)).or_default() += 1;
    }

    pub fn remove_keys(&mut self, interest: &Interest, keys: &[IndexKey], target: TargetId) {
        let Some(subscribers) = self.0.get_mut(&interest.resource) else { return };
        if keys.is_empty() {
            return;
        }
        subscribers.by_object.remove(keys.iter().copied(), target);
        let key = (IndexKey::any(interest.namespace.as_deref()), target);
        if let Entry::Occupied(mut count) = subscribers.by_namespace.entry(key) {
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
            }
        }
    }

    /// The targets with an interest in this resource and namespace. With `None`, in any namespace.
    pub fn of_namespace(&self, resource: &Resource, namespace: Option<&str>) -> Vec<TargetId> {
        let Some(OfResource { by_namespace, .. }) = self.0.get(resource) else { return Vec::new() };
        if namespace.is_none() {
            return by_namespace.keys().map(|(_, target)| *target).collect();
        }
        let key = IndexKey::any(namespace);
        let entries = by_namespace.range((key, TargetId::FIRST)..).map(|(entry, _)| *entry);
        entries.take_while(|(other, _)| *other == key).map(|(_, target)| target).collect()
    }

    /// The targets that a change to this object may affect.
    pub fn of_object(&self, resource: &Resource, object: &Object) -> impl Iterator<Item = TargetId> {
        let namespace = object.namespace();
        let keys = IndexKey::all_of(namespace, object.labels()).chain([IndexKey::name(namespace, object.name())]);
        let keys = keys.chain(object.owners().filter_map(|owner| Some(IndexKey::owner(&Uid::read(&owner["uid"])?))));
        let subscribers = self.0.get(resource);
        let has_key_filters = subscribers.is_some_and(|subscribers| subscribers.has_key_filters);
        let keys = keys.chain(if has_key_filters { index_keys_of(object) } else { Vec::new() });
        let index = subscribers.map(|subscribers| &subscribers.by_object);
        keys.chain(namespace.map(|_| IndexKey::any(None))).filter_map(move |key| Some(index?.get(key))).flatten()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::json;
    use crate::model::object::Detail;
    use crate::model::resource::PODS;

    use crate::tests::fixtures::{Edit, NAMESPACE, pod};

    #[test]
    fn a_label_that_all_have_does_not_affect_every_target() {
        let interest = |number: u64| {
            let labels = format!("chart=shop,name=app-{number},release=shop").parse().unwrap();
            Interest::new(PODS, Some(NAMESPACE), Filter::Labels(labels), Detail::Related)
        };
        let mut subscribers = Subscribers::default();
        (0..100).for_each(|number| subscribers.add(&interest(number), TargetId::numbered(number)));
        let labels = json!({"chart": "shop", "name": "app-50", "release": "shop"});
        let object = Object::new(pod("a").set("/metadata/labels", labels), &PODS, Detail::Related);
        let affected: Vec<_> = subscribers.of_object(&PODS, &object).collect();
        assert!(affected.contains(&TargetId::numbered(50)) && affected.len() <= 3, "{affected:?}");

        (0..100).for_each(|number| subscribers.remove(&interest(number), TargetId::numbered(number)));
        assert_eq!(subscribers.of_object(&PODS, &object).count(), 0);
        assert_eq!(subscribers.of_namespace(&PODS, None), []);
    }
}
