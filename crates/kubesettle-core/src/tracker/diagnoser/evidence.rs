//! The streams that only explain a wait: events, and the objects that no rule reads.
//!
//! They are kept apart from the streams behind verdicts, so that none can delay a success, break one or fake one.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use crate::diagnosis::{EventStores, Events};
use crate::json::text;
use crate::model::interest::Interest;
use crate::model::object::{Detail, Object, Uid};
use crate::model::resource::{
    CLAIMS, DAEMON_SETS, DEPLOYMENTS, EVENTS, JOBS, PODS, REPLICA_SETS, Resource, STATEFUL_SETS,
};
use crate::model::store::{Seen, Store};
use crate::model::views::event::Event;
use crate::tracker::stream::{Health, Stream};
use crate::tracker::streams::Streams;

/// In one namespace, no more custom kinds than this are read to find what a custom resource owns.
const MAX_LINKING_KINDS: usize = 16;

/// Of the events about objects that are not held, a stream keeps the newest. Their objects may be about to arrive.
const MAX_STRAY_EVENTS: usize = 500;

const WORKLOADS: [Resource; 4] = [DEPLOYMENTS, STATEFUL_SETS, DAEMON_SETS, JOBS];

/// One stream serves every target and pod of a namespace. Events about an object with no namespace go to `default`.
fn events(namespace: Option<&str>, fields: &str) -> Interest {
    Interest { fields: fields.to_owned(), ..Interest::all(EVENTS, namespace.or(Some("default")), Detail::Related) }
}

pub fn warnings(namespace: Option<&str>) -> Interest {
    events(namespace, "type=Warning")
}

/// These show that a pull is under way while the pod's state still shows the failure of the one before.
pub fn pulls(namespace: Option<&str>) -> Interest {
    events(namespace, "reason=Pulling")
}

pub fn claims(namespace: Option<&str>) -> Interest {
    Interest::all(CLAIMS, namespace, Detail::Related)
}

/// Where to look for what a custom resource owns. Nothing says which labels an operator gives to that.
pub fn family(namespace: Option<&str>) -> Vec<Interest> {
    let workloads = WORKLOADS.map(|resource| Interest::all(resource, namespace, Detail::Metadata));
    // Pods are never read across the cluster. They are looked for where a workload of the family is found.
    let rest = [REPLICA_SETS, PODS, CLAIMS].map(|resource| Interest::all(resource, namespace, Detail::Related));
    workloads.into_iter().chain(rest.into_iter().filter(|_| namespace.is_some())).chain([warnings(namespace)]).collect()
}

/// The custom kinds that may stand between a custom resource and a pod or an event, as these name them.
pub fn links(streams: &Streams, namespaces: &BTreeSet<String>) -> BTreeSet<Interest> {
    let mut kinds = BTreeMap::<&str, BTreeSet<_>>::new();
    for Seen { object, .. } in streams.all().filter(|_| !namespaces.is_empty()).flat_map(|stream| stream.store.all()) {
        let Some(namespace) = object.namespace().filter(|it| namespaces.contains(*it)) else { continue };
        let ties = object.controller().into_iter().chain(object.other_ties());
        let named = ties.filter_map(|tie| Some((text(&tie["apiVersion"]).split_once('/')?.0, text(&tie["kind"]))));
        for kind in named.filter(|(group, _)| group.contains('.')) {
            kinds.entry(namespace).or_default().insert(kind);
        }
    }
    if kinds.is_empty() {
        return BTreeSet::new();
    }
    let mut served = streams.served_kinds();
    served.retain(|it| it.namespaced && !it.is_built_in());
    served.sort_by(|a, b| (&a.group, &a.kind).cmp(&(&b.group, &b.kind)));
    served.dedup_by(|a, b| a.is(&b.group, &b.kind));
    let linking = kinds.iter().flat_map(|(namespace, kinds)| {
        let named = served.iter().filter(|it| kinds.contains(&(&*it.group, &*it.kind))).take(MAX_LINKING_KINDS);
        named.map(|resource| Interest::all(resource.clone(), Some(namespace), Detail::Metadata))
    });
    linking.chain([Interest::discovery()]).collect()
}

pub fn descendants<'a>(streams: &'a Streams, root: &'a Object) -> Vec<(&'a Resource, &'a Seen)> {
    let (mut found, mut unexamined, mut known) = (Vec::new(), vec![root], HashSet::from([root.uid()]));
    while let Some(owner) = unexamined.pop() {
        // An owner that has a namespace can own objects only there.
        let covering = streams.covering(owner.namespace());
        for Stream { interest, store, .. } in covering.into_iter().filter(|it| it.interest.resource != EVENTS) {
            for seen in store.tied_to(owner.uid()).filter(|seen| known.insert(seen.object.uid())) {
                found.push((&interest.resource, seen));
                unexamined.push(&seen.object);
            }
        }
    }
    found
}

impl EventStores for Streams {
    fn event_stores(&self, namespace: Option<&str>) -> Vec<&Store> {
        let streams = self.covering(namespace).into_iter();
        streams.filter(|stream| stream.interest.resource == EVENTS).map(|stream| &stream.store).collect()
    }
}

pub fn all_events(streams: &Streams) -> Events<'_> {
    Events(streams)
}

/// Keeps a noisy namespace from filling the memory. The server cannot select the events of many objects.
pub fn forget_stray_events(evidence: &mut Streams, main: &Streams) {
    // What is being listed may be what they are about.
    if [&*evidence, main].into_iter().any(Streams::is_listing) {
        return;
    }
    let is_stray = |event: &&Arc<Object>| {
        let about = Uid::read(&event.json()["involvedObject"]["uid"]);
        let mut covering = evidence.covering(event.namespace()).into_iter().chain(main.covering(event.namespace()));
        about.is_none_or(|uid| !covering.any(|stream| stream.store.contains(&uid)))
    };
    let crowded = evidence.all().filter(|it| it.interest.resource == EVENTS && it.store.len() > MAX_STRAY_EVENTS);
    let surplus = crowded.flat_map(|stream| {
        let mut strays: Vec<_> = stream.store.all().map(|seen| &seen.object).filter(is_stray).collect();
        strays.sort_by_cached_key(|event| Reverse(Event(event).last_seen()));
        strays.into_iter().skip(MAX_STRAY_EVENTS).map(|event| (stream.id, event.clone()))
    });
    for (id, event) in surplus.collect::<Vec<_>>() {
        evidence.get_mut(id).map(|stream| stream.store.remove(&event));
    }
}

/// Whether its first list has yet to end, one way or the other.
pub fn is_pending(streams: &Streams, interest: &Interest) -> bool {
    streams.serving(interest).is_none_or(|stream| stream.health == Health::Listing)
}

/// Whether what is held of these objects may have changed since. An event, once it has happened, does not.
pub fn is_outdated(streams: &Streams, interest: &Interest) -> bool {
    interest.resource != EVENTS && streams.serving(interest).is_some_and(|it| matches!(it.health, Health::Down(_)))
}

/// Adds to the interests that are wanted on one holder's account.
pub fn add(streams: &mut Streams, held: &mut BTreeSet<Interest>, wanted: impl IntoIterator<Item = Interest>) {
    for interest in wanted {
        if !held.contains(&interest) {
            streams.want(&interest);
            held.insert(interest);
        }
    }
}

/// Makes `held` the interests that are wanted on its holder's account.
pub fn replace(streams: &mut Streams, held: &mut BTreeSet<Interest>, wanted: BTreeSet<Interest>) {
    if *held != wanted {
        wanted.iter().for_each(|interest| streams.want(interest));
        std::mem::replace(held, wanted).iter().for_each(|interest| streams.release(interest));
    }
}
