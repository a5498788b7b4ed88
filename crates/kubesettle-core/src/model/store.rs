//! The objects that one stream has delivered.

use std::cell::OnceCell;
use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::Hash;
use std::sync::Arc;

use super::index_key::{IndexKey, index_keys_of};
use super::interest::{Filter, Interest};
use super::labels::{Selector, pairs};
use super::object::{Object, Uid};
use super::resource::{group_of, is_built_in_group};
use super::time::Moment;
use super::views::pod::Pod;
use super::views::storage::Pvc;
use super::views::workload::Workload;
use crate::json::text;

/// One version of an object, and when we first had it.
#[derive(Clone, Debug)]
pub struct Seen {
    pub object: Arc<Object>,
    pub at: Moment,
}

/// `NAMESPACE/NAME`. Indexes are ordered by it, so that messages name the same pod each time.
type Key = Arc<str>;

fn key(namespace: Option<&str>, name: &str) -> Key {
    [namespace.unwrap_or_default(), "/", name].concat().into()
}

/// A set of keys. Most entries of an index have one key, and a `BTreeSet` of one has room for eleven.
#[derive(Default)]
struct Keys {
    only: Option<Key>,
    several: BTreeSet<Key>,
}

static NO_KEYS: Keys = Keys { only: None, several: BTreeSet::new() };

impl Keys {
    fn insert(&mut self, key: Key) {
        if self.len() == 0 {
            self.only = Some(key);
        } else {
            self.several.extend(self.only.take());
            self.several.insert(key);
        }
    }

    fn remove(&mut self, key: &Key) {
        self.only.take_if(|only| only == key);
        self.several.remove(key);
    }

    fn len(&self) -> usize {
        usize::from(self.only.is_some()) + self.several.len()
    }

    fn iter(&self) -> impl Iterator<Item = &Key> {
        self.only.iter().chain(&self.several)
    }
}

/// The latest version of each object of a stream, with indexes to find related objects.
#[derive(Default)]
pub struct Store {
    objects: BTreeMap<Key, Seen>,
    by_uid: HashMap<Uid, Key>,
    by_owner: HashMap<Uid, Keys>,
    by_other_reference: HashMap<Uid, Keys>,
    by_label: HashMap<IndexKey, Keys>,
    /// Built when it is first asked for, since few commands need it.
    by_reference: OnceCell<HashMap<IndexKey, Keys>>,
    /// How many objects each namespace has.
    namespace_sizes: HashMap<IndexKey, usize>,
    /// For each namespace, the group and kind of each custom resource that has been seen to own an object.
    custom_owner_kinds: HashMap<String, BTreeSet<(String, String)>>,
    custom_owner_kind_count: usize,
}

impl Store {
    pub fn get(&self, namespace: Option<&str>, name: &str) -> Option<&Seen> {
        self.objects.get(&key(namespace, name))
    }

    pub fn len(&self) -> usize {
        self.objects.len()
    }

    pub fn contains(&self, uid: &Uid) -> bool {
        self.by_uid.contains_key(uid)
    }

    /// The objects that have any of these keys of a reference, in the order of their names.
    pub fn referring_to_any(&self, index_keys: impl IntoIterator<Item = IndexKey>) -> Vec<&Seen> {
        let keys: BTreeSet<_> =
            index_keys.into_iter().flat_map(|index_key| self.keys_referring_to(index_key).iter()).collect();
        keys.into_iter().filter_map(|key| self.objects.get(key)).collect()
    }

    /// The pods that use this PVC, in the order of their names.
    pub fn users_of(&self, pvc: &Object) -> Vec<Pod<'_>> {
        let mut pods = self.referring_to_any([IndexKey::pvc(pvc.namespace(), pvc.name())]);
        pods.extend(pvc.controller_uid().and_then(|owner| self.objects.get(self.by_uid.get(&owner)?)));
        pods.sort_by_key(|pod| pod.object.name());
        pods.dedup_by_key(|pod| pod.object.name());
        pods.into_iter().map(|pod| Pod(&pod.object)).filter(|pod| Pvc(pvc).is_used_by(*pod)).collect()
    }

    /// The workloads whose pods this selector matches.
    pub fn select_workloads(&self, namespace: Option<&str>, selector: &Selector) -> Vec<&Seen> {
        let index_keys = selector.required_labels().map(|label| IndexKey::pod_label(namespace, label));
        let mut workloads = match index_keys.min_by_key(|index_key| self.keys_referring_to(*index_key).len()) {
            Some(rarest) => self.referring_to_any([rarest]),
            None => self.all_in(namespace).collect(),
        };
        workloads.retain(|Seen { object, .. }| {
            object.namespace() == namespace && selector.matches(Workload(object).template_labels())
        });
        workloads
    }

    fn keys_referring_to(&self, index_key: IndexKey) -> &Keys {
        let build = || {
            let mut index = HashMap::new();
            for (key, seen) in &self.objects {
                index_references(&mut index, &seen.object, key);
            }
            index
        };
        self.by_reference.get_or_init(build).get(&index_key).unwrap_or(&NO_KEYS)
    }

    pub fn all(&self) -> impl Iterator<Item = &Seen> {
        self.objects.values()
    }

    pub fn all_in(&self, namespace: Option<&str>) -> impl Iterator<Item = &Seen> {
        let prefix = key(namespace, "");
        self.objects.range(prefix.clone()..).take_while(move |(key, _)| key.starts_with(&*prefix)).map(|(_, seen)| seen)
    }

    pub fn custom_owner_kinds(&self, namespace: &str) -> impl Iterator<Item = (&str, &str)> {
        self.custom_owner_kinds.get(namespace).into_iter().flatten().map(|(group, kind)| (&**group, &**kind))
    }

    /// The number of [custom owner kinds](Self::custom_owner_kinds) over all namespaces.
    pub fn custom_owner_kind_count(&self) -> usize {
        self.custom_owner_kind_count
    }

    pub fn owned_by<'a>(&'a self, owner: &Object) -> impl Iterator<Item = &'a Seen> + use<'a> {
        self.owned_by_uid(owner.uid())
    }

    pub fn owned_by_uid<'a>(&'a self, owner: &Uid) -> impl Iterator<Item = &'a Seen> + use<'a> {
        self.by_owner.get(owner).into_iter().flat_map(Keys::iter).filter_map(|key| self.objects.get(key))
    }

    /// What that object owns, as their controller or not, and the events about it.
    pub fn related_to<'a>(&'a self, uid: &Uid) -> impl Iterator<Item = &'a Seen> + use<'a> {
        let others =
            self.by_other_reference.get(uid).into_iter().flat_map(Keys::iter).filter_map(|key| self.objects.get(key));
        self.owned_by_uid(uid).chain(others)
    }

    pub fn select(&self, namespace: Option<&str>, selector: &Selector) -> Vec<&Seen> {
        let matches = |seen: &&Seen| seen.object.namespace() == namespace && selector.matches(seen.object.labels());
        match self.candidates(namespace, selector) {
            Some(keys) => keys.iter().filter_map(|key| self.objects.get(key)).filter(matches).collect(),
            None => self.all_in(namespace).filter(matches).collect(),
        }
    }

    /// The objects of an interest, in the order of their names. Its field selector is not tested.
    pub fn of_interest(&self, interest: &Interest) -> Vec<&Seen> {
        match (&interest.filter, interest.namespace.as_deref()) {
            (_, None) if interest.resource.namespaced => {
                self.all().filter(|seen| interest.includes(&seen.object)).collect()
            }
            (Filter::Name(name), namespace) => Vec::from_iter(self.get(namespace, name)),
            (Filter::Labels(selector), namespace) => self.select(namespace, selector),
        }
    }

    /// How many objects must be checked to find those of this interest.
    pub fn cost_of(&self, interest: &Interest) -> usize {
        let Filter::Labels(selector) = &interest.filter else { return 1 };
        match (self.candidates(interest.namespace.as_deref(), selector), &interest.namespace) {
            (Some(keys), _) => keys.len(),
            (None, Some(namespace)) => self.namespace_sizes.get(&IndexKey::any(Some(namespace))).copied().unwrap_or(0),
            (None, None) => self.len(),
        }
    }

    /// The objects with the selector's rarest label. `None` if it requires no label, so that the index is of no help.
    fn candidates(&self, namespace: Option<&str>, selector: &Selector) -> Option<&Keys> {
        let with_label = |label| self.by_label.get(&IndexKey::label(namespace, label)).unwrap_or(&NO_KEYS);
        selector.required_labels().map(with_label).min_by_key(|keys| keys.len())
    }

    /// Adds an object, and returns the version that it replaces.
    pub fn insert(&mut self, object: Arc<Object>, now: Moment) -> Option<Seen> {
        let previous = self.remove(&object);
        let at = match &previous {
            Some(previous) if previous.object == object => previous.at,
            _ => now,
        };
        let key = key(object.namespace(), object.name());
        self.by_uid.insert(object.uid().clone(), key.clone());
        if let Some(owner) = object.controller_uid() {
            self.by_owner.entry(owner).or_default().insert(key.clone());
        }
        for uid in object.other_references().filter_map(|reference| Uid::read(&reference["uid"])) {
            self.by_other_reference.entry(uid).or_default().insert(key.clone());
        }
        for label in pairs(object.labels()) {
            self.by_label.entry(IndexKey::label(object.namespace(), label)).or_default().insert(key.clone());
        }
        if let Some(index) = self.by_reference.get_mut() {
            index_references(index, &object, &key);
        }
        for owner in object.owners() {
            let group = group_of(text(&owner["apiVersion"]));
            if !is_built_in_group(group) {
                let kinds =
                    self.custom_owner_kinds.entry(object.namespace().unwrap_or_default().to_owned()).or_default();
                if kinds.insert((group.to_owned(), text(&owner["kind"]).to_owned())) {
                    self.custom_owner_kind_count += 1;
                }
            }
        }
        *self.namespace_sizes.entry(IndexKey::any(object.namespace())).or_default() += 1;
        self.objects.insert(key, Seen { object, at });
        previous
    }

    /// Removes whatever has this object's name.
    pub fn remove(&mut self, object: &Object) -> Option<Seen> {
        let key = key(object.namespace(), object.name());
        let removed = self.objects.remove(&key)?;
        self.by_uid.remove(removed.object.uid());
        if let Entry::Occupied(mut size) = self.namespace_sizes.entry(IndexKey::any(object.namespace())) {
            *size.get_mut() -= 1;
            if *size.get() == 0 {
                size.remove();
            }
        }
        if let Some(owner) = removed.object.controller_uid() {
            unindex(&mut self.by_owner, &owner, &key);
        }
        for uid in removed.object.other_references().filter_map(|reference| Uid::read(&reference["uid"])) {
            unindex(&mut self.by_other_reference, &uid, &key);
        }
        for label in pairs(removed.object.labels()) {
            unindex(&mut self.by_label, &IndexKey::label(object.namespace(), label), &key);
        }
        if let Some(index) = self.by_reference.get_mut() {
            for index_key in index_keys_of(&removed.object) {
                unindex(index, &index_key, &key);
            }
        }
        Some(removed)
    }

    /// Makes the store hold exactly what a list returned.
    pub fn replace_all(&mut self, listed: Vec<Arc<Object>>, now: Moment) {
        let previous = std::mem::take(self);
        for object in listed {
            let unchanged = previous.get(object.namespace(), object.name()).filter(|stored| stored.object == object);
            self.insert(object, unchanged.map_or(now, |stored| stored.at));
        }
    }
}

fn index_references(index: &mut HashMap<IndexKey, Keys>, object: &Object, key: &Key) {
    for index_key in index_keys_of(object) {
        index.entry(index_key).or_default().insert(key.clone());
    }
}

/// Takes `member` out of an index, and drops the entry when it is empty so that the index does not grow for ever.
fn unindex<Term: Eq + Hash>(index: &mut HashMap<Term, Keys>, entry: &Term, member: &Key) {
    let Some(members) = index.get_mut(entry) else { return };
    members.remove(member);
    if members.len() == 0 {
        index.remove(entry);
    }
}

/// An interest and the store that holds its objects, perhaps among others.
pub type InterestAndStore<'a> = (&'a Interest, &'a Store);
