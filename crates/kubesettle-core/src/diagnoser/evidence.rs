//! The streams that only explain a wait: events, and the objects that no rule reads.
//!
//! They are kept apart from the tracker's streams, so that none can delay a success, break one or fake one.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use crate::Update;
use crate::diagnosis::{EventStores, Events};
use crate::json::text;
use crate::model::interest::Interest;
use crate::model::object::{Detail, Object, Uid};
use crate::model::resource::{EVENTS, JOBS, PVCS, Resource};
use crate::model::store::{Seen, Store};
use crate::model::time::Moment;
use crate::model::views::event::Event;
use crate::tracker::Outbox;
use crate::tracker::search::workloads_and_pods;
use crate::tracker::stream::{Health, Impact, Observation, Stream, StreamId};
use crate::tracker::streams::Streams;

/// In one namespace, no more custom kinds than this are read to find what a custom resource owns.
const MAX_OWNER_KINDS: usize = 16;

/// Of the events about objects that are not held, a stream keeps the newest. Their objects may be about to arrive.
const MAX_STRAY_EVENTS: usize = 500;

/// One stream serves every target and pod of a namespace. Events about an object with no namespace go to `default`.
fn events(namespace: Option<&str>, fields: &str) -> Interest {
    Interest { fields: fields.into(), ..Interest::all(EVENTS, namespace.or(Some("default")), Detail::Related) }
}

pub fn warnings(namespace: Option<&str>) -> Interest {
    events(namespace, "type=Warning")
}

/// These events show that a pull is under way while the pod's state still shows the failure of the previous pull.
pub fn pulls(namespace: Option<&str>) -> Interest {
    events(namespace, "reason=Pulling")
}

pub fn pvcs(namespace: Option<&str>) -> Interest {
    Interest::all(PVCS, namespace, Detail::Related)
}

/// Where to look for what a custom resource owns: where its verdict does, and among Jobs, PVCs and events.
pub fn possible_descendants(namespace: Option<&str>) -> Vec<Interest> {
    let mut interests = workloads_and_pods(namespace);
    interests.extend([Interest::all(JOBS, namespace, Detail::Metadata), warnings(namespace)]);
    if namespace.is_some() {
        interests.push(pvcs(namespace));
    }
    interests
}

#[derive(Default)]
pub struct Evidence {
    streams: Streams,
    /// Where a custom resource's descendants are looked for.
    descendant_namespaces: BTreeSet<String>,
    /// The custom kinds that are read there, as they may stand between a custom resource and a pod or an event.
    owner_kinds: BTreeSet<Interest>,
    has_reported_denied_events: bool,
}

impl Evidence {
    pub fn streams(&self) -> &Streams {
        &self.streams
    }

    /// Adds to the interests that are `held` for one target.
    pub fn want(&mut self, held: &mut BTreeSet<Interest>, wanted: impl IntoIterator<Item = Interest>) {
        for interest in wanted {
            if !held.contains(&interest) {
                self.streams.want(&interest);
                held.insert(interest);
            }
        }
    }

    /// Releases all the interests that are `held` for one target.
    pub fn release(&mut self, held: &mut BTreeSet<Interest>) {
        for interest in std::mem::take(held) {
            self.streams.release(&interest);
        }
    }

    /// Opens and closes streams to match the interests.
    pub fn plan(&mut self, now: Moment, outbox: &mut Outbox) {
        self.streams.plan(now, outbox);
    }

    /// Returns whether the evidence has changed.
    pub fn observe(&mut self, id: StreamId, observation: Observation, now: Moment, outbox: &mut Outbox) -> bool {
        let Some(stream) = self.streams.get_mut(id) else { return false };
        if matches!(stream.observe(observation, outbox.next_tick(), now), Impact::None) {
            return false;
        }
        if let Health::Denied(reason) = stream.health.clone() {
            let refused = stream.interest.clone();
            let has_fallback = self.streams.fall_back_from(&refused);
            if !has_fallback && refused.resource == EVENTS && !self.has_reported_denied_events {
                self.has_reported_denied_events = true;
                outbox.notify(Update::notice(format!("the diagnosis has no events, as they cannot be read: {reason}")));
            }
        }
        true
    }

    pub fn is_listing(&self) -> bool {
        self.streams.all().any(|stream| stream.health == Health::Listing)
    }

    /// Whether what is held of these objects may have changed since. An event, once it has happened, does not.
    pub fn is_outdated(&self, interest: &Interest) -> bool {
        interest.resource != EVENTS
            && self.streams.serving(interest).is_some_and(|stream| matches!(stream.health, Health::Down(_)))
    }

    pub fn events(&self) -> Events<'_> {
        Events(self)
    }

    /// `None` unless they have been read.
    pub fn pvcs_in(&self, namespace: Option<&str>) -> Option<&Store> {
        self.streams.synced(&pvcs(namespace)).ok().map(|stream| &stream.store)
    }

    /// All that the object owns, to any depth.
    pub fn descendants<'a>(&'a self, root: &'a Object) -> Vec<(&'a Resource, &'a Seen)> {
        let mut found = Vec::new();
        let mut unvisited = vec![root];
        let mut known = HashSet::from([root.uid()]);
        while let Some(owner) = unvisited.pop() {
            // An owner that has a namespace can own objects only there.
            for Stream { interest, store, .. } in self.streams.covering(owner.namespace()) {
                if interest.resource == EVENTS {
                    continue;
                }
                for seen in store.related_to(owner.uid()) {
                    if known.insert(seen.object.uid()) {
                        found.push((&interest.resource, seen));
                        unvisited.push(&seen.object);
                    }
                }
            }
        }
        found
    }

    /// Has the custom kinds read that own something in this namespace, from the end of the review on.
    pub fn follow_owners_in(&mut self, namespace: Option<&str>) {
        self.descendant_namespaces.extend(namespace.map(str::to_owned));
    }

    /// The examinations of a review say again where descendants are looked for.
    pub fn begin_review(&mut self) {
        self.descendant_namespaces.clear();
    }

    pub fn end_review(&mut self, tracker_streams: &Streams) {
        let wanted = self.wanted_owner_kinds();
        if self.owner_kinds != wanted {
            for interest in &wanted {
                self.streams.want(interest);
            }
            for interest in std::mem::replace(&mut self.owner_kinds, wanted) {
                self.streams.release(&interest);
            }
        }
        self.forget_stray_events(tracker_streams);
    }

    /// The custom kinds that the objects and events in `descendant_namespaces` refer to.
    fn wanted_owner_kinds(&self) -> BTreeSet<Interest> {
        if self.descendant_namespaces.is_empty() {
            return BTreeSet::new();
        }
        let mut kinds = BTreeMap::<&str, BTreeSet<_>>::new();
        for Seen { object, .. } in self.streams.all().flat_map(|stream| stream.store.all()) {
            let Some(namespace) = object.namespace().filter(|name| self.descendant_namespaces.contains(*name)) else {
                continue;
            };
            for reference in object.controller().into_iter().chain(object.other_references()) {
                if let Some((group, _)) = text(&reference["apiVersion"]).split_once('/')
                    && group.contains('.')
                {
                    kinds.entry(namespace).or_default().insert((group, text(&reference["kind"])));
                }
            }
        }
        if kinds.is_empty() {
            return BTreeSet::new();
        }
        let mut served = self.streams.served_kinds();
        served.retain(|resource| resource.namespaced && !resource.is_built_in());
        served.sort_by(|a, b| (&a.group, &a.kind).cmp(&(&b.group, &b.kind)));
        served.dedup_by(|a, b| a.is(&b.group, &b.kind));
        let mut wanted = BTreeSet::from([Interest::discovery()]);
        for (namespace, kinds) in kinds {
            let named = served.iter().filter(|resource| kinds.contains(&(&*resource.group, &*resource.kind)));
            for resource in named.take(MAX_OWNER_KINDS) {
                wanted.insert(Interest::all(resource.clone(), Some(namespace), Detail::Metadata));
            }
        }
        wanted
    }

    /// Keeps a noisy namespace from filling the memory. The server cannot select the events of many objects.
    fn forget_stray_events(&mut self, tracker_streams: &Streams) {
        let all_streams = [&self.streams, tracker_streams];
        // The objects that are being listed may be what the events are about.
        if all_streams.into_iter().any(Streams::is_listing) {
            return;
        }
        let is_stray = |event: &&Arc<Object>| {
            let Some(uid) = Uid::read(&event.json()["involvedObject"]["uid"]) else { return true };
            let mut covering = all_streams.into_iter().flat_map(|streams| streams.covering(event.namespace()));
            !covering.any(|stream| stream.store.contains(&uid))
        };
        let mut surplus = Vec::new();
        for stream in self.streams.all() {
            if stream.interest.resource == EVENTS && stream.store.len() > MAX_STRAY_EVENTS {
                let mut strays: Vec<_> = stream.store.all().map(|seen| &seen.object).filter(is_stray).collect();
                strays.sort_by_cached_key(|event| Reverse(Event(event).last_seen()));
                surplus.extend(strays.into_iter().skip(MAX_STRAY_EVENTS).map(|event| (stream.id, event.clone())));
            }
        }
        for (id, event) in surplus {
            if let Some(stream) = self.streams.get_mut(id) {
                stream.store.remove(&event);
            }
        }
    }
}

impl EventStores for Evidence {
    fn event_stores(&self, namespace: Option<&str>) -> Vec<&Store> {
        let streams = self.streams.covering(namespace).into_iter();
        streams.filter(|stream| stream.interest.resource == EVENTS).map(|stream| &stream.store).collect()
    }
}
