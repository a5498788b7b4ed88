//! Keeps a few streams open that cover every interest.

use std::collections::{BTreeMap, BTreeSet};

use super::interest::{Interest, Sharing, plan_streams};
use super::store::Store;
use super::stream::{Health, Stream, StreamId};
use super::{Effect, Tick};
use crate::api::resource::Resource;
use crate::time::Moment;

/// Why no verdict can be given just now.
#[derive(Clone, Debug, PartialEq)]
pub enum Blind {
    /// The write has not returned, or a list has not ended.
    Pending,
    Disconnected(String),
    /// We may not read the target itself.
    Denied(String),
}

/// An interest and the store that holds its objects, perhaps among others.
pub type Held<'a> = (&'a Interest, &'a Store);

#[derive(Default)]
pub struct Streams {
    by_resource: BTreeMap<Resource, Watched>,
    /// The resources whose interests have changed since they were last planned.
    unplanned: BTreeSet<Resource>,
}

#[derive(Default)]
struct Watched {
    /// Each interest, with the number of its holders.
    interests: BTreeMap<Interest, usize>,
    streams: Vec<Stream>,
    sharing: Sharing,
}

impl Streams {
    pub fn want(&mut self, interest: &Interest) {
        let holders = self
            .by_resource
            .entry(interest.resource.clone())
            .or_default()
            .interests
            .entry(interest.clone())
            .or_default();
        *holders += 1;
        if *holders == 1 {
            self.unplanned.insert(interest.resource.clone());
        }
    }

    pub fn release(&mut self, interest: &Interest) {
        let Some(watched) = self.by_resource.get_mut(&interest.resource) else { return };
        let Some(holders) = watched.interests.get_mut(interest) else { return };
        *holders -= 1;
        if *holders == 0 {
            watched.interests.remove(interest);
            self.unplanned.insert(interest.resource.clone());
        }
    }

    pub fn serving(&self, interest: &Interest) -> Option<&Stream> {
        let Watched { streams, sharing, .. } = self.by_resource.get(&interest.resource)?;
        let serving = streams.iter().filter(|stream| sharing.serves(&stream.interest, interest));
        // A cluster-wide stream can be refused where one for the namespace is not.
        serving.min_by_key(|it| it.interest.namespace.is_none())
    }

    /// The stream behind an interest, if a verdict may rest on it.
    pub fn in_view(&self, interest: &Interest) -> Result<&Stream, Blind> {
        let stream = self.serving(interest).ok_or(Blind::Pending)?;
        let cannot_read = |reason| format!("cannot read {}: {reason}", interest.resource.plural);
        match &stream.health {
            Health::Live | Health::Unserved => Ok(stream),
            Health::Listing => Err(Blind::Pending),
            Health::Down(reason) => Err(Blind::Disconnected(cannot_read(reason))),
            Health::Denied(reason) => Err(Blind::Denied(cannot_read(reason))),
        }
    }

    /// The kinds that the server serves. None, until discovery is wanted and has been read.
    pub fn served_kinds(&self) -> Vec<Resource> {
        let entries = self.in_view(&Interest::discovery()).into_iter().flat_map(|stream| stream.store.all());
        entries.map(|entry| Resource::from_discovery_entry(entry.object.json())).collect()
    }

    /// The stores behind these interests, and the reason for each that we may not read.
    pub fn stores<'a>(
        &'a self,
        interests: impl IntoIterator<Item = &'a Interest>,
    ) -> Result<(Vec<Held<'a>>, Vec<String>), Blind> {
        let (mut stores, mut refusals) = (Vec::new(), Vec::new());
        for interest in interests {
            match self.in_view(interest) {
                Err(Blind::Denied(reason)) => refusals.push(reason),
                other => stores.push((interest, &other?.store)),
            }
        }
        Ok((stores, refusals))
    }

    pub fn all(&self) -> impl Iterator<Item = &Stream> {
        self.by_resource.values().flat_map(|watched| &watched.streams)
    }

    /// Whether a first list is under way, or may be about to be.
    pub fn is_listing(&self) -> bool {
        let is_unread = |it: &Stream| matches!(it.health, Health::Listing | Health::Down(_)) && it.listed.is_none();
        !self.unplanned.is_empty() || self.all().any(is_unread)
    }

    pub fn get_mut(&mut self, id: StreamId) -> Option<&mut Stream> {
        self.by_resource.values_mut().flat_map(|watched| &mut watched.streams).find(|stream| stream.id == id)
    }

    /// Has narrower streams take over from one that was refused. Returns whether there are any to try.
    pub fn fall_back_from(&mut self, refused: &Interest) -> bool {
        let Some(Watched { interests, sharing, .. }) = self.by_resource.get_mut(&refused.resource) else {
            return false;
        };
        let narrows = sharing.narrow(refused, interests.keys());
        self.unplanned.extend(narrows.then(|| refused.resource.clone()));
        narrows
    }

    pub fn reopen(&mut self, id: StreamId, tick: &mut Tick, now: Moment, effects: &mut Vec<Effect>) {
        if let Some(stream) = self.get_mut(id) {
            stream.reopen(StreamId(tick.next()), now);
            effects.extend([Effect::Close(id), Effect::Open(stream.id, Box::new(stream.interest.clone()))]);
        }
    }

    /// Opens and closes streams to match the interests. Returns the resources for which it opened any.
    pub fn plan(&mut self, tick: &mut Tick, now: Moment, effects: &mut Vec<Effect>) -> Vec<Resource> {
        let mut reopened = Vec::new();
        for resource in std::mem::take(&mut self.unplanned) {
            let Some(Watched { interests, streams, sharing }) = self.by_resource.get_mut(&resource) else {
                continue;
            };
            // A stream that is wider than it now needs to be is kept: narrowing it would cost a list.
            let open = || streams.iter().map(|stream| &stream.interest);
            let planned = if interests.keys().all(|interest| open().any(|open| sharing.serves(open, interest))) {
                open().filter(|open| interests.keys().any(|it| sharing.serves(open, it))).cloned().collect()
            } else {
                reopened.push(resource);
                plan_streams(interests.keys(), sharing)
            };
            effects.extend(streams.extract_if(.., |it| !planned.contains(&it.interest)).map(|it| Effect::Close(it.id)));
            for interest in planned {
                if !streams.iter().any(|stream| stream.interest == interest) {
                    let id = StreamId(tick.next());
                    effects.push(Effect::Open(id, Box::new(interest.clone())));
                    streams.push(Stream::new(id, interest, now));
                }
            }
        }
        reopened
    }
}
