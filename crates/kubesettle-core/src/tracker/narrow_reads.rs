//! Lists of a few objects, which show whether a large stream is up to date about them.
//!
//! No verdict rests on such a list. It only spares the stream from being listed again.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Outbox;
use super::stream::{Observation, Stream, StreamId};
use crate::model::interest::{Filter, Interest};
use crate::model::object::{Object, ResourceVersion};
use crate::model::store::Store;
use crate::model::time::{Moment, Tick};

/// At most this many label selectors share one request.
const MAX_MERGED_SELECTORS: usize = 32;

/// One request, and the interests that it answers.
pub struct NarrowRequest<'a> {
    request: Interest,
    interests: Vec<&'a Interest>,
}

/// The requests for these interests of one stream, which must be sorted.
pub fn requests<'a>(stream: &Stream, interests: impl IntoIterator<Item = &'a Interest>) -> Vec<NarrowRequest<'a>> {
    // The objects must be trimmed as those of the stream are, or they could not be compared.
    let request = |interest: &Interest, filter| Interest {
        namespace: interest.namespace.clone(),
        filter,
        ..stream.interest.clone()
    };
    let mut requests = Vec::new();
    // Selectors with different keys have no narrow selector in common.
    let mut by_keys = BTreeMap::<_, Vec<_>>::new();
    for interest in interests {
        if let Filter::Labels(selector) = &interest.filter {
            let keys: Vec<_> = selector.required_labels().map(|(key, _)| key).collect();
            by_keys.entry((&interest.namespace, keys)).or_default().push(interest);
        } else {
            let request = request(interest, interest.filter.clone());
            requests.push(NarrowRequest { request, interests: vec![interest] });
        }
    }
    for interests in by_keys.values().flat_map(|alike| alike.chunks(MAX_MERGED_SELECTORS)) {
        let [first, rest @ ..] = interests else { continue };
        let filter = rest.iter().fold(first.filter.clone(), |merged, next| merged.merge(&next.filter));
        requests.push(NarrowRequest { request: request(first, filter), interests: interests.to_vec() });
    }
    requests
}

pub enum NarrowRead {
    UnderWay(Vec<Arc<Object>>),
    Ended(Box<NarrowList>),
    Failed,
}

pub struct NarrowList {
    pub ended: Tick,
    pub ended_at: Moment,
    position: ResourceVersion,
    store: Store,
}

impl NarrowList {
    /// Whether the stream's objects of this interest are as new as this list's, or newer.
    pub fn confirms(&self, stream: &Stream, interest: &Interest) -> bool {
        let objects = |store: &'_ Store| -> Vec<Arc<Object>> {
            store.of_interest(interest).into_iter().map(|seen| seen.object.clone()).collect()
        };
        stream.is_past(&self.position) || objects(&stream.store) == objects(&self.store)
    }
}

#[derive(Default)]
pub struct NarrowReads {
    reads: BTreeMap<StreamId, NarrowRead>,
    /// The last read of each interest.
    by_interest: BTreeMap<Interest, StreamId>,
    under_way: usize,
    /// When a stream that is behind a list has had long enough to catch up.
    pub wake: Option<Moment>,
}

impl NarrowReads {
    pub fn start(&mut self, narrow: NarrowRequest<'_>, outbox: &mut Outbox) {
        let id = outbox.open(narrow.request);
        self.reads.insert(id, NarrowRead::UnderWay(Vec::new()));
        self.by_interest.extend(narrow.interests.into_iter().map(|interest| (interest.clone(), id)));
        self.under_way += 1;
    }

    /// Forgets all reads, and stops those that are under way.
    pub fn clear(&mut self, outbox: &mut Outbox) {
        for (id, read) in std::mem::take(self).reads {
            if matches!(read, NarrowRead::UnderWay(_)) {
                outbox.close(id);
            }
        }
    }

    pub fn contains(&self, id: StreamId) -> bool {
        self.reads.contains_key(&id)
    }

    pub fn is_any_under_way(&self) -> bool {
        self.under_way > 0
    }

    /// The read of this interest, if one began after `since`.
    pub fn after(&self, since: Tick, interest: &Interest) -> Option<&NarrowRead> {
        self.reads.get(self.by_interest.get(interest).filter(|id| id.0 > since)?)
    }

    /// Closes the read as soon as its list has ended or failed, so that no watch follows.
    pub fn observe(&mut self, id: StreamId, observation: Observation, now: Moment, outbox: &mut Outbox) {
        let tick = outbox.next_tick();
        let Some(read) = self.reads.get_mut(&id) else { return };
        let NarrowRead::UnderWay(objects) = read else { return };
        *read = match observation {
            Observation::ListStarted => return objects.clear(),
            Observation::Seen(object) => return objects.push(object),
            Observation::ListEnded(position) => {
                let mut store = Store::default();
                store.replace_all(std::mem::take(objects), now);
                NarrowRead::Ended(Box::new(NarrowList { ended: tick, ended_at: now, position, store }))
            }
            Observation::Disconnected(_) | Observation::Denied(_) | Observation::Unserved => NarrowRead::Failed,
            Observation::Deleted(_) | Observation::Resumed | Observation::Polling(_) => return,
        };
        self.under_way -= 1;
        outbox.close(id);
    }
}
