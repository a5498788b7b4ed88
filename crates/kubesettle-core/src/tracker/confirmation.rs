//! Decides whether "everything looks settled" can be believed.
//!
//! Streams lag independently, so their contents together may show a state that the cluster was never in. Success
//! stands once every stream has been listed since the last piece of evidence that was not itself a list, with the
//! targets' streams before those of the objects that they own. A wait on something that has already settled reads
//! in that order anyway, and so costs no second round.

use std::time::Duration;

use super::stream::{Health, Stream, StreamId};
use super::streams::Streams;
use crate::model::resource::{PODS, Resource};
use crate::model::time::{Moment, Tick};

/// Lists are read again if we have gone by watches alone for longer than this, since a quiet watch may be a dead one.
const FRESH_FOR: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Confirmation {
    /// Lists that began before this do not count.
    since: Tick,
    /// The stream whose event was the last evidence, if an event was.
    last_event: Option<StreamId>,
    /// Whether everything has looked settled without a break since the round began.
    under_way: bool,
    pub awaited: AwaitedLists,
}

/// The streams that a round has found being listed. Until their lists have ended, it need not check any other.
#[derive(Default)]
pub struct AwaitedLists(Vec<StreamId>);

impl AwaitedLists {
    pub fn push(&mut self, id: StreamId) {
        self.0.push(id);
    }

    pub fn is_any_under_way(&mut self, streams: &Streams) -> bool {
        while let Some(id) = self.0.last() {
            if streams.get(*id).is_some_and(Stream::is_being_listed) {
                return true;
            }
            self.0.pop();
        }
        false
    }
}

/// The fresh reads that one decision rests on. Drop it as soon as that decision no longer looks right.
#[derive(Default)]
pub struct Round(pub(super) Option<Confirmation>);

pub enum Step {
    Confirmed,
    /// List these again, if any, and ask again when a list has ended.
    Relist(Vec<StreamId>),
}

/// Whether the stream is that of the targets themselves. Pods own nothing, so they are read after the workloads.
pub fn is_owner(stream: &Stream, has_target: impl Fn(&Resource) -> bool) -> bool {
    stream.interest.resource != PODS && has_target(&stream.interest.resource)
}

/// Whether there has been a long gap between the lists, or since the last.
///
/// The time that a large list needs is no gap: to read it again would take as long, and it would be no fresher.
fn has_been_idle(streams: &[&Stream], now: Moment) -> bool {
    let mut reads: Vec<_> = streams.iter().map(|stream| (stream.opened_at, stream.read_until)).collect();
    reads.sort();
    let mut busy_until = reads.first().map_or(now, |(began, _)| *began);
    for (began, ended) in reads {
        if busy_until + FRESH_FOR < began {
            return true;
        }
        busy_until = busy_until.max(ended);
    }
    busy_until + FRESH_FOR < now
}

impl Confirmation {
    /// A verdict may have changed through an event or, with `None`, the passing of time.
    ///
    /// During a round this changes nothing, or a busy namespace could put off the answer for ever.
    pub fn note_evidence(&mut self, event_on: Option<StreamId>, tick: Tick) {
        if !self.under_way {
            self.since = tick;
            self.last_event = event_on;
        }
    }

    pub fn since(tick: Tick) -> Self {
        Self { since: tick, ..Self::default() }
    }

    pub fn restart(&mut self, tick: Tick) {
        *self = Self::since(tick);
    }

    pub fn note_unsettled(&mut self, tick: Tick) {
        if self.under_way {
            self.restart(tick);
        }
    }

    /// Whether the last evidence was an event of the only stream. Each of its events shows a state that really was.
    pub fn rests_on_one_stream<'a>(&self, streams: impl Iterator<Item = &'a Stream>) -> bool {
        let mut readable = streams.filter(|stream| !matches!(stream.health, Health::Denied(_)));
        let is_unbroken = |stream: &Stream| self.last_event == Some(stream.id) && !stream.interrupted;
        !self.under_way && readable.next().is_some_and(is_unbroken) && readable.next().is_none()
    }

    /// Call while everything looks settled.
    pub fn step<'a>(
        &mut self,
        streams: impl Iterator<Item = &'a Stream>,
        is_owner: impl Fn(&Stream) -> bool,
        tick: Tick,
        now: Moment,
    ) -> Step {
        let streams: Vec<_> = streams.filter(|stream| !matches!(stream.health, Health::Denied(_))).collect();
        if self.rests_on_one_stream(streams.iter().copied()) {
            return Step::Confirmed;
        }
        if !self.under_way {
            if has_been_idle(&streams, now) {
                self.since = tick;
            }
            self.under_way = true;
        }
        let (owners, owned): (Vec<&Stream>, Vec<&Stream>) = streams.into_iter().partition(|stream| is_owner(stream));
        let mut since = self.since;
        for group in [owners, owned] {
            let stale: Vec<_> = group.iter().map(|stream| stream.id).filter(|id| id.0 <= since).collect();
            let listed: Option<Vec<Tick>> = group.iter().map(|stream| stream.listed).collect();
            match listed {
                Some(listed) if stale.is_empty() => since = listed.into_iter().fold(since, Tick::max),
                _ => {
                    self.awaited = AwaitedLists(group.iter().map(|stream| stream.id).collect());
                    return Step::Relist(stale);
                }
            }
        }
        Step::Confirmed
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::interest::Interest;
    use crate::model::object::{Detail, ResourceVersion};
    use crate::model::resource::{DEPLOYMENTS, PODS};
    use crate::tests::fixtures::pod;
    use crate::tracker::stream::Observation;

    #[test]
    fn what_a_target_owns_is_listed_only_after_the_targets_list_has_ended() {
        let listed = |resource, opened, ended| {
            let interest = Interest::all(resource, None, Detail::Related);
            let mut stream = Stream::new(StreamId(Tick(opened)), interest, Moment::default());
            stream.listed = Some(Tick(ended));
            stream
        };
        let to_relist = |streams: [Stream; 2]| {
            let is_owner = |stream: &Stream| stream.interest.resource == DEPLOYMENTS;
            match Confirmation::since(Tick(5)).step(streams.iter(), is_owner, Tick(20), Moment::default()) {
                Step::Relist(ids) => Some(ids),
                Step::Confirmed => None,
            }
        };
        assert_eq!(to_relist([listed(DEPLOYMENTS, 1, 3), listed(PODS, 2, 4)]), Some(vec![StreamId(Tick(1))]));
        assert_eq!(to_relist([listed(DEPLOYMENTS, 6, 8), listed(PODS, 7, 9)]), Some(vec![StreamId(Tick(7))]));
        assert_eq!(to_relist([listed(DEPLOYMENTS, 6, 8), listed(PODS, 9, 10)]), None);
    }

    #[test]
    fn only_the_time_that_lists_need_for_their_size_keeps_them_fresh() {
        let at = |seconds| Moment(Duration::from_secs(seconds));
        let read = |began, ended, objects: usize, breaks: bool| {
            let mut stream = Stream::new(StreamId(Tick(0)), Interest::all(PODS, None, Detail::Related), at(began));
            let mut observations = if breaks { vec![Observation::Disconnected(String::new())] } else { Vec::new() };
            observations.push(Observation::ListStarted);
            observations.extend(vec![Observation::Seen(stream.interest.read(pod("a"))); objects]);
            observations.push(Observation::ListEnded(ResourceVersion::default()));
            for observation in observations {
                stream.observe(observation, Tick(1), at(ended));
            }
            stream
        };
        for (case, owners, owned, now, is_stale) in [
            ("large", read(0, 3, 3000, false), read(3, 6, 3000, false), 7, false),
            ("idle after", read(0, 3, 3000, false), read(3, 6, 3000, false), 9, true),
            ("idle between", read(0, 1, 3000, false), read(4, 5, 3000, false), 5, true),
            ("retried", read(0, 0, 1, false), read(0, 3, 3000, true), 3, true),
            ("stalled", read(0, 0, 1, false), read(0, 3, 1, false), 3, true),
        ] {
            assert_eq!(has_been_idle(&[&owned, &owners], at(now)), is_stale, "{case}");
        }
    }
}
