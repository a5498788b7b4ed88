//! Confirms a gate by fresh reads, at a cost that follows the targets behind the gate and not all targets.
//!
//! The order is that of `confirmation`: the targets first, then what they own. A stream that serves many other
//! targets is not listed again. Only the objects that the gate rests on are, and the stream must agree with that list.
//! If it does not soon agree, its watch lags or is dead, and it is listed again as a whole.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::confirmation::{AwaitedLists, is_owner};
use super::narrow_reads::{NarrowRead, NarrowRequest};
use super::stream::{Health, Stream, StreamId};
use super::streams::Streams;
use super::target::Target;
use super::{TargetId, Tracker, narrow_reads};
use crate::Outcome;
use crate::model::interest::Interest;
use crate::model::pin::Pin;
use crate::model::resource::DISCOVERY;
use crate::model::time::{Moment, Now, Tick};

/// A request is taken to cost as much as this many objects in a list.
const REQUEST_COST: usize = 32;
/// How long a watch may take to deliver what a narrow list has shown.
const MAX_WATCH_LAG: Duration = Duration::from_millis(250);
/// A watch that has been quiet for longer may be dead, and would hold up the objects behind the gate.
const MAX_SILENCE: Duration = Duration::from_secs(5);

/// The fresh reads for one gate. Drop it as soon as the gate no longer looks open.
#[derive(Default)]
pub struct GateRound {
    /// Reads that began before this do not count.
    since: Option<Tick>,
    awaited: AwaitedLists,
}

/// What a gate rests on in one stream.
struct StreamUse<'a> {
    stream: &'a Stream,
    interests: BTreeSet<&'a Interest>,
    /// The pins of the targets that the stream delivers.
    pins: Vec<&'a Pin>,
}

enum Freshness<'a> {
    /// As of a read that ended then.
    Fresh(Tick),
    BeingListed,
    /// It has until then to agree with the narrow lists.
    Behind(Moment),
    NeedsList,
    NeedsNarrowReads(Vec<NarrowRequest<'a>>),
}

impl Tracker {
    /// Whether all that these targets' verdicts rest on has been read since the round began. Asking starts the reads.
    pub fn confirms_gate(&mut self, ids: &[TargetId], round: &mut GateRound, now: Now) -> bool {
        if self.has_work() {
            return false;
        }
        if round.since.is_none() {
            self.narrow_reads.clear(&mut self.outbox);
        }
        let mut since = *round.since.get_or_insert_with(|| self.outbox.next_tick());
        if self.narrow_reads.is_any_under_way() || round.awaited.is_any_under_way(&self.watches.streams) {
            return false;
        }
        let targets = self.graph.with_dependencies(ids, &self.targets);
        let resources: BTreeSet<_> = targets.iter().map(|target| &target.spec.resource).collect();
        let (owners, owned): (Vec<_>, Vec<_>) = stream_uses(&targets, &self.watches.streams)
            .partition(|used| is_owner(used.stream, |resource| resources.contains(resource)));
        let mut stale = Vec::new();
        let mut is_confirmed = true;
        for group in [owners, owned] {
            let mut last_read = since;
            for used in &group {
                match self.freshness(used, since, now.moment) {
                    Freshness::Fresh(ended) => {
                        last_read = last_read.max(ended);
                        continue;
                    }
                    Freshness::BeingListed => round.awaited.push(used.stream.id),
                    Freshness::Behind(until) => {
                        self.narrow_reads.wake = self.narrow_reads.wake.into_iter().chain([until]).min();
                    }
                    Freshness::NeedsList => stale.push(used.stream.id),
                    Freshness::NeedsNarrowReads(requests) => {
                        for request in requests {
                            self.narrow_reads.start(request, &mut self.outbox);
                        }
                    }
                }
                is_confirmed = false;
            }
            if !is_confirmed {
                break;
            }
            since = last_read;
        }
        self.watches.streams.reopen_all(stale, now.moment, &mut self.outbox);
        if is_confirmed {
            self.narrow_reads.clear(&mut self.outbox);
        }
        is_confirmed
    }

    /// As [`Self::conclude`], where these are the only targets that are not in the background.
    pub fn conclude_group(&mut self, ids: &[TargetId], round: &mut GateRound, now: Now) -> Option<Outcome> {
        if ids.len().saturating_mul(REQUEST_COST) >= self.targets.len() {
            return self.conclude(now);
        }
        if !self.needs_only_confirming(now.moment) {
            *round = GateRound::default();
            return self.early_outcome();
        }
        let needs_no_read = round.since.is_none() && self.confirmation.rests_on_one_stream(self.watches.streams.all());
        if needs_no_read || self.confirms_gate(ids, round, now) { Some(Outcome::Settled) } else { None }
    }

    fn freshness<'a>(&self, used: &StreamUse<'a>, since: Tick, now: Moment) -> Freshness<'a> {
        let StreamUse { stream, interests, pins } = used;
        if stream.id.0 > since {
            return stream.listed.map_or(Freshness::BeingListed, Freshness::Fresh);
        }
        if !stream.is_watched() || stream.interest.resource == DISCOVERY || stream.delivered_at + MAX_SILENCE < now {
            return Freshness::NeedsList;
        }
        let mut unread = Vec::new();
        let mut lists = Vec::new();
        for interest in interests.iter().copied() {
            match self.narrow_reads.after(since, interest) {
                None => unread.push(interest),
                Some(NarrowRead::Ended(list)) => lists.push((interest, list)),
                Some(NarrowRead::UnderWay(_)) => return Freshness::BeingListed,
                Some(NarrowRead::Failed) => return Freshness::NeedsList,
            }
        }
        let last_list = lists.iter().map(|(_, list)| list).max_by_key(|list| list.ended);
        let (Some(last_list), []) = (last_list, &unread[..]) else { return self.cheapest_read(stream, unread) };
        // A verdict rests on the pin until the stream has reached it, even if the object has been deleted since.
        if pins.iter().all(|pin| stream.has_reached(pin))
            && lists.iter().all(|(interest, list)| list.confirms(stream, interest))
        {
            return Freshness::Fresh(last_list.ended);
        }
        let until = last_list.ended_at + MAX_WATCH_LAG;
        if now < until { Freshness::Behind(until) } else { Freshness::NeedsList }
    }

    fn cheapest_read<'a>(&self, stream: &Stream, interests: Vec<&'a Interest>) -> Freshness<'a> {
        let objects: usize = interests.iter().map(|interest| stream.store.cost_of(interest)).sum();
        let requests = narrow_reads::requests(stream, interests);
        // After a list of the whole stream, each holder of an interest is judged again.
        let whole_cost = stream.store.len() + self.watches.streams.holder_count(&stream.interest.resource);
        if requests.len() * REQUEST_COST + objects < whole_cost {
            Freshness::NeedsNarrowReads(requests)
        } else {
            Freshness::NeedsList
        }
    }
}

/// What these targets read in each stream, leaving out the streams that are refused.
fn stream_uses<'a>(targets: &[&'a Target], streams: &'a Streams) -> impl Iterator<Item = StreamUse<'a>> + use<'a> {
    let mut by_stream = BTreeMap::<StreamId, StreamUse<'a>>::new();
    for target in targets {
        for interest in target.interests() {
            let Some(stream) = streams.serving(interest) else { continue };
            let new = || StreamUse { stream, interests: BTreeSet::new(), pins: Vec::new() };
            let used = by_stream.entry(stream.id).or_insert_with(new);
            used.interests.insert(interest);
            if *interest == target.own {
                used.pins.extend(&target.pin);
            }
        }
    }
    by_stream.into_values().filter(|used| !matches!(used.stream.health, Health::Denied(_)))
}
