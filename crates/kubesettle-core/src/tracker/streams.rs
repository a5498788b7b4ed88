//! Keeps a few streams open that cover every interest.

use std::collections::{BTreeMap, BTreeSet};

use super::Outbox;
use super::stream::{Health, Stream, StreamId};
use crate::model::interest::{Filter, Interest, Sharing, plan_streams};
use crate::model::object::Detail;
use crate::model::resource::Resource;
use crate::model::store::InterestAndStore;
use crate::model::time::Moment;

/// Why no verdict can be given just now.
#[derive(Clone, Debug, PartialEq)]
pub enum NotSynced {
    /// The write has not returned, or a list has not ended.
    Pending,
    Disconnected(String),
    /// We may not read the target itself.
    Denied(String),
}

/// A resource in one namespace or, with `None`, in all of them.
pub type ResourceScope = (Resource, Option<String>);

#[derive(Default)]
pub struct Streams {
    by_id: BTreeMap<StreamId, Box<Stream>>,
    by_resource: BTreeMap<Resource, Watched>,
    /// The resources whose interests have changed since they were last planned.
    unplanned: BTreeMap<Resource, Changes>,
}

#[derive(Default)]
struct Watched {
    /// Each interest, with the number of its holders.
    interests: BTreeMap<Interest, usize>,
    holder_count: usize,
    /// The open streams of each namespace. Cluster-wide ones are under `None`.
    streams: BTreeMap<Option<String>, Vec<StreamId>>,
    sharing: Sharing,
}

/// What a plan must consider. All other interests are served already.
#[derive(Default)]
struct Changes {
    /// The namespaces in which an interest was added or released, or a stream was refused.
    namespaces: BTreeSet<Option<String>>,
    has_unserved_interest: bool,
}

impl Watched {
    /// The interests with exactly this namespace.
    fn interests_in<'a>(
        &'a self,
        resource: &Resource,
        namespace: &'a Option<String>,
    ) -> impl Iterator<Item = &'a Interest> + use<'a> {
        let lowest = Interest::new(resource.clone(), None, Filter::Name(String::new()), Detail::Metadata);
        let from_lowest = self.interests.range(Interest { namespace: namespace.clone(), ..lowest }..);
        from_lowest.map(|(interest, _)| interest).take_while(move |interest| interest.namespace == *namespace)
    }

    fn needs(&self, stream: &Interest) -> bool {
        let is_served = |interest: &Interest| self.sharing.serves(stream, interest);
        if stream.namespace.is_none() && !self.sharing.keeps_namespaces_apart() {
            return self.interests.keys().any(is_served);
        }
        self.interests_in(&stream.resource, &stream.namespace).any(is_served)
    }
}

impl Streams {
    /// Adds a holder to the interest. No stream is opened until [`Self::plan`].
    pub fn want(&mut self, interest: &Interest) {
        let watched = self.by_resource.entry(interest.resource.clone()).or_default();
        let holders = watched.interests.entry(interest.clone()).or_default();
        *holders += 1;
        watched.holder_count += 1;
        if *holders == 1 {
            let is_unserved = self.serving(interest).is_none();
            self.note_change(interest).has_unserved_interest |= is_unserved;
        }
    }

    pub fn release(&mut self, interest: &Interest) {
        let Some(watched) = self.by_resource.get_mut(&interest.resource) else { return };
        let Some(holders) = watched.interests.get_mut(interest) else { return };
        *holders -= 1;
        watched.holder_count -= 1;
        if *holders == 0 {
            watched.interests.remove(interest);
            self.note_change(interest);
        }
    }

    fn note_change(&mut self, interest: &Interest) -> &mut Changes {
        let changes = self.unplanned.entry(interest.resource.clone()).or_default();
        if !changes.namespaces.contains(&interest.namespace) {
            changes.namespaces.insert(interest.namespace.clone());
        }
        changes
    }

    /// The open stream that covers the interest, whatever its health.
    pub fn serving(&self, interest: &Interest) -> Option<&Stream> {
        let watched = self.by_resource.get(&interest.resource)?;
        let serves = |stream: &&Stream| watched.sharing.serves(&stream.interest, interest);
        // A cluster-wide stream can be refused where one for the namespace is not.
        let in_its_namespace = self.open_in(watched, &interest.namespace).find(serves);
        in_its_namespace.or_else(|| self.open_in(watched, &None).find(serves))
    }

    fn open_in<'a>(
        &'a self,
        watched: &'a Watched,
        namespace: &Option<String>,
    ) -> impl Iterator<Item = &'a Stream> + use<'a> {
        watched.streams.get(namespace).into_iter().flatten().filter_map(|id| self.get(*id))
    }

    /// How many holders the interests in this resource have together.
    pub fn holder_count(&self, resource: &Resource) -> usize {
        self.by_resource.get(resource).map_or(0, |watched| watched.holder_count)
    }

    /// The stream behind an interest, if a verdict may rest on it.
    pub fn synced(&self, interest: &Interest) -> Result<&Stream, NotSynced> {
        let stream = self.serving(interest).ok_or(NotSynced::Pending)?;
        let cannot_read = |reason| format!("cannot read {}: {reason}", interest.resource.plural);
        match &stream.health {
            Health::Live | Health::Unserved => Ok(stream),
            Health::Listing => Err(NotSynced::Pending),
            Health::Down(reason) => Err(NotSynced::Disconnected(cannot_read(reason))),
            Health::Denied(reason) => Err(NotSynced::Denied(cannot_read(reason))),
        }
    }

    /// Whether the first list of this interest has yet to end, one way or the other.
    pub fn is_pending(&self, interest: &Interest) -> bool {
        self.serving(interest).is_none_or(|stream| stream.health == Health::Listing)
    }

    /// The kinds that the server serves. None, until discovery is wanted and has been read.
    pub fn served_kinds(&self) -> Vec<Resource> {
        let entries = self.synced(&Interest::discovery()).into_iter().flat_map(|stream| stream.store.all());
        entries.map(|entry| Resource::from_discovery_entry(entry.object.json())).collect()
    }

    /// The stores behind these interests, and the reason for each that we may not read.
    pub fn stores<'a>(
        &'a self,
        interests: impl IntoIterator<Item = &'a Interest>,
    ) -> Result<(Vec<InterestAndStore<'a>>, Vec<String>), NotSynced> {
        let mut stores = Vec::new();
        let mut refusals = Vec::new();
        for interest in interests {
            match self.synced(interest) {
                Err(NotSynced::Denied(reason)) => refusals.push(reason),
                other => stores.push((interest, &other?.store)),
            }
        }
        Ok((stores, refusals))
    }

    pub fn all(&self) -> impl Iterator<Item = &Stream> {
        let ids = self.by_resource.values().flat_map(|watched| watched.streams.values().flatten());
        ids.filter_map(|id| self.get(*id))
    }

    /// The streams that can hold objects of this namespace. With `None`, all streams.
    pub fn covering(&self, namespace: Option<&str>) -> Vec<&Stream> {
        if namespace.is_none() {
            return self.all().collect();
        }
        let namespace = namespace.map(str::to_owned);
        let of_resource = |watched| self.open_in(watched, &None).chain(self.open_in(watched, &namespace));
        self.by_resource.values().flat_map(of_resource).collect()
    }

    /// Whether a first list is under way, or may be about to be.
    pub fn is_listing(&self) -> bool {
        let is_unread =
            |stream: &Stream| matches!(stream.health, Health::Listing | Health::Down(_)) && stream.listed.is_none();
        !self.unplanned.is_empty() || self.all().any(is_unread)
    }

    pub fn get(&self, id: StreamId) -> Option<&Stream> {
        self.by_id.get(&id).map(|stream| &**stream)
    }

    pub fn get_mut(&mut self, id: StreamId) -> Option<&mut Stream> {
        self.by_id.get_mut(&id).map(|stream| &mut **stream)
    }

    /// Has narrower streams take over from one that was refused. Returns whether there are any to try.
    pub fn fall_back_from(&mut self, refused: &Interest) -> bool {
        let Some(watched) = self.by_resource.get_mut(&refused.resource) else { return false };
        let mut sharing = std::mem::take(&mut watched.sharing);
        let narrows = sharing.narrow(refused, watched.interests_in(&refused.resource, &refused.namespace));
        watched.sharing = sharing;
        if !narrows {
            return false;
        }
        let changes = self.unplanned.entry(refused.resource.clone()).or_default();
        changes.has_unserved_interest = true;
        changes.namespaces.insert(refused.namespace.clone());
        if refused.namespace.is_none() {
            changes.namespaces.extend(watched.interests.keys().map(|interest| interest.namespace.clone()));
        }
        true
    }

    pub fn reopen_all(&mut self, ids: Vec<StreamId>, now: Moment, outbox: &mut Outbox) {
        for id in ids {
            self.reopen(id, now, outbox);
        }
    }

    /// Has the stream listed again, under a new id.
    pub fn reopen(&mut self, id: StreamId, now: Moment, outbox: &mut Outbox) {
        let Some(mut stream) = self.by_id.remove(&id) else { return };
        outbox.close(id);
        stream.reopen(outbox.open(stream.interest.clone()), now);
        let watched = self.by_resource.get_mut(&stream.interest.resource);
        let siblings = watched.and_then(|watched| watched.streams.get_mut(&stream.interest.namespace));
        if let Some(entry) = siblings.into_iter().flatten().find(|sibling| **sibling == id) {
            *entry = stream.id;
        }
        self.by_id.insert(stream.id, stream);
    }

    /// Opens and closes streams to match the interests. Returns where an interest may have got another stream.
    pub fn plan(&mut self, now: Moment, outbox: &mut Outbox) -> Vec<ResourceScope> {
        let mut replanned = Vec::new();
        for (resource, changes) in std::mem::take(&mut self.unplanned) {
            for Plan { namespace, is_new, close, open } in self.plans(&resource, changes) {
                for id in close {
                    self.close(id, outbox);
                }
                for interest in open {
                    self.open(interest, now, outbox);
                }
                if is_new {
                    replanned.push((resource.clone(), namespace));
                }
            }
        }
        replanned
    }

    /// One plan for the resource, or one for each changed namespace where namespaces cannot share a stream.
    fn plans(&self, resource: &Resource, changes: Changes) -> Vec<Plan> {
        let Some(watched) = self.by_resource.get(resource) else { return Vec::new() };
        let is_unserved = |interest: &Interest| self.serving(interest).is_none();
        if !watched.sharing.keeps_namespaces_apart() {
            let open: Vec<_> = watched.streams.values().flatten().filter_map(|id| self.get(*id)).collect();
            if changes.has_unserved_interest && watched.interests.keys().any(is_unserved) {
                return vec![Plan::replacing(&open, plan_streams(watched.interests.keys(), &watched.sharing), None)];
            }
            return vec![Plan::closing_unneeded(&open, watched)];
        }
        let plan_namespace = |namespace: &Option<String>| {
            let open: Vec<_> = self.open_in(watched, namespace).collect();
            let interests = || watched.interests_in(resource, namespace);
            if changes.has_unserved_interest && interests().any(is_unserved) {
                return Plan::replacing(&open, plan_streams(interests(), &watched.sharing), namespace.clone());
            }
            Plan::closing_unneeded(&open, watched)
        };
        changes.namespaces.iter().map(plan_namespace).collect()
    }

    fn open(&mut self, interest: Interest, now: Moment, outbox: &mut Outbox) {
        let stream = Stream::new(outbox.open(interest.clone()), interest, now);
        let watched = self.by_resource.entry(stream.interest.resource.clone()).or_default();
        watched.streams.entry(stream.interest.namespace.clone()).or_default().push(stream.id);
        self.by_id.insert(stream.id, Box::new(stream));
    }

    fn close(&mut self, id: StreamId, outbox: &mut Outbox) {
        let Some(stream) = self.by_id.remove(&id) else { return };
        outbox.close(id);
        let Some(watched) = self.by_resource.get_mut(&stream.interest.resource) else { return };
        let Some(siblings) = watched.streams.get_mut(&stream.interest.namespace) else { return };
        siblings.retain(|sibling| *sibling != id);
        if siblings.is_empty() {
            watched.streams.remove(&stream.interest.namespace);
        }
    }
}

/// How the streams of one resource change.
struct Plan {
    /// `None` if it is about all namespaces.
    namespace: Option<String>,
    /// Whether the streams were planned from scratch.
    is_new: bool,
    close: Vec<StreamId>,
    open: Vec<Interest>,
}

impl Plan {
    fn replacing(open: &[&Stream], mut planned: Vec<Interest>, namespace: Option<String>) -> Self {
        let close = open.iter().filter(|stream| !planned.contains(&stream.interest)).map(|stream| stream.id).collect();
        planned.retain(|interest| !open.iter().any(|stream| stream.interest == *interest));
        Self { namespace, is_new: true, close, open: planned }
    }

    /// A stream that is wider than it now needs to be is kept: narrowing it would cost a list.
    fn closing_unneeded(open: &[&Stream], watched: &Watched) -> Self {
        let close = open.iter().filter(|stream| !watched.needs(&stream.interest)).map(|stream| stream.id).collect();
        Self { namespace: None, is_new: false, close, open: Vec::new() }
    }
}
