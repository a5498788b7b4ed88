//! Runs a recorded command again, with the recording in place of the cluster.
//!
//! The version that made the recording opens the same streams at the same steps, and gets the very same inputs. A later
//! version may open others, or at other times. Each then gets a recorded feed that covers it, from that feed's start.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use super::convert::{nanos, parse_time, request_key};
use super::format;
use super::format::{Entry, Feed, FeedEvent, FeedId, Nanos, Step};
use super::parse::Recording;
use crate::model::cluster::ClusterId;
use crate::model::interest::{Filter, Interest};
use crate::model::labels::Selector;
use crate::model::resource::CONFIG_MAPS;
use crate::model::time::{Moment, Now};
use crate::session::contents::Contents;
use crate::session::request::{PlainRequest, Reply, Request, RequestId, Verb};
use crate::session::{Input, Output, Run};
use crate::task::Task;
use crate::tracker::stream::StreamId;
use crate::tracker::{Effect, LogRequest};
use crate::{Outcome, Report, Update};

const UNRECORDED: &str = "that is not in the recording";
/// The limit on steps between two recorded ones. No real wait needs as many, and a damaged time must not make a replay
/// endless.
const MAX_EXTRA_STEPS: usize = 1000;

/// A watch or a log read that the replayed command has opened.
struct Stream {
    cluster: ClusterId,
    read: Read,
}

enum Read {
    Watch(Box<Interest>),
    Log(LogRequest),
}

/// How well a recorded feed serves a stream. The better match is the greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum FeedMatch {
    Usable,
    Exact,
}

impl Stream {
    /// Returns `None` if the feed cannot serve this stream.
    fn match_with(&self, feed: &Feed) -> Option<FeedMatch> {
        let (cluster, feed) = feed.parts();
        match (&self.read, feed) {
            _ if cluster != self.cluster => None,
            (Read::Watch(wanted), Feed::Watch { resource, namespace, name, labels, fields }) => {
                if format::Resource::record(&wanted.resource) != *resource || wanted.fields != *fields {
                    return None;
                }
                let filter = match name {
                    Some(name) => Filter::Name(name.clone()),
                    None => Filter::Labels(Selector::from_query(labels).ok()?),
                };
                let recorded = Interest { namespace: namespace.clone(), filter, ..(**wanted).clone() };
                if !recorded.covers(wanted) {
                    return None;
                }
                Some(if recorded == **wanted { FeedMatch::Exact } else { FeedMatch::Usable })
            }
            (Read::Log(wanted), Feed::Log { namespace, pod, container, previous, follow }) => {
                let is_same_container =
                    wanted.namespace == *namespace && wanted.pod == *pod && wanted.container == *container;
                if !is_same_container || wanted.follow != *follow {
                    return None;
                }
                Some(if wanted.previous == *previous { FeedMatch::Exact } else { FeedMatch::Usable })
            }
            _ => None,
        }
    }

    fn input(&self, id: StreamId, event: &FeedEvent) -> Option<Input> {
        match &self.read {
            Read::Watch(interest) => Some(Input::Observed(id, event.restore_watch(interest)?)),
            Read::Log(_) => Some(Input::Logged(id, event.restore_log())),
        }
    }
}

struct OpenFeed<'a> {
    feed: &'a Feed,
    /// The events so far, for a stream that subscribes late.
    history: Vec<&'a FeedEvent>,
    subscribers: Vec<StreamId>,
}

/// Each method that advances the command returns its report if it has ended.
struct Replay<'a, F> {
    run: Run,
    on_update: F,
    now: Now,
    /// The inputs for the next step.
    inputs: Vec<Input>,
    streams: BTreeMap<StreamId, Stream>,
    streams_without_feed: Vec<StreamId>,
    open_feeds: BTreeMap<FeedId, OpenFeed<'a>>,
    /// The feeds that later steps of the recording open.
    future_feeds: BTreeMap<FeedId, &'a Feed>,
    /// The requests in flight, by their keys.
    requests: HashMap<String, RequestId>,
    /// The keys of all requests to which the recording has a reply.
    answered_keys: HashSet<&'a str>,
    /// The replies to requests that have not been sent yet.
    early_replies: Vec<(&'a str, &'a format::Reply)>,
    /// All entries, if they are those of a plan without [`format::Header::has_plan_checks`].
    plan_without_checks: Option<&'a [Entry]>,
}

impl Recording {
    /// Runs the command again with this version's rules. Each update comes with its time since the command began.
    pub fn replay(self, on_update: impl FnMut(Duration, Update)) -> Report {
        let lacks_plan_checks = matches!(self.task, Task::Plan(_)) && !self.has_plan_checks;
        let mut replay = Replay::new(Run::new(self.task, self.settings), &self.entries, on_update);
        if lacks_plan_checks {
            replay.plan_without_checks = Some(&self.entries);
        }
        let mut recorded_wake = None;
        for batch in self.entries.split_inclusive(|entry| matches!(entry, Entry::Step(_))) {
            let Some(Entry::Step(step)) = batch.last() else { break };
            if let Some(wake) = recorded_wake
                && let Some(report) = replay.pass_time(wake, step.at)
            {
                return report;
            }
            if let Some(report) = replay.take_step(batch, step) {
                return report;
            }
            recorded_wake = Some(step.wake);
        }
        loop {
            replay.inputs.push(Input::Halted(Outcome::Unsettled, "the recording ends before the outcome".to_owned()));
            if let Some(report) = replay.advance() {
                return report;
            }
            // A plan waits a moment for the replies that would save its state, and none will come.
            replay.now.moment = replay.now.moment.max(replay.run.next_wake());
        }
    }
}

impl<'a, F: FnMut(Duration, Update)> Replay<'a, F> {
    fn new(run: Run, entries: &'a [Entry], on_update: F) -> Self {
        let mut future_feeds = BTreeMap::new();
        let mut answered_keys = HashSet::new();
        for entry in entries {
            match entry {
                Entry::Step(step) => future_feeds.extend(step.opened.iter().map(|(id, feed)| (*id, feed))),
                Entry::Reply(key, _) => {
                    answered_keys.insert(key.as_str());
                }
                Entry::Feed(..) | Entry::Halt(..) => {}
            }
        }
        Self {
            run,
            on_update,
            now: Now::default(),
            inputs: Vec::new(),
            streams: BTreeMap::new(),
            streams_without_feed: Vec::new(),
            open_feeds: BTreeMap::new(),
            future_feeds,
            requests: HashMap::new(),
            answered_keys,
            early_replies: Vec::new(),
            plan_without_checks: None,
        }
    }

    /// Wakes the command at each time before `next_step` that it asks for, and that the recorded command did not.
    fn pass_time(&mut self, recorded_wake: Nanos, next_step: Nanos) -> Option<Report> {
        for _ in 0..MAX_EXTRA_STEPS {
            let wake = self.run.next_wake();
            if nanos(wake.0) == recorded_wake || nanos(wake.0) >= next_step || wake <= self.now.moment {
                break;
            }
            let server = self.now.server.and_then(|server| server.checked_add(wake.0 - self.now.moment.0).ok());
            self.now = Now { moment: wake, server, ..self.now };
            if let Some(report) = self.advance().or_else(|| self.subscribe_streams()) {
                return Some(report);
            }
        }
        None
    }

    /// `batch` has the entries since the previous step.
    fn take_step(&mut self, batch: &'a [Entry], step: &'a Step) -> Option<Report> {
        for entry in batch {
            match entry {
                Entry::Feed(id, event) => self.queue_event(*id, event),
                Entry::Reply(key, reply) => self.queue_reply(key, reply),
                Entry::Halt(halt, reason) => self.inputs.push(Input::Halted(halt.restore(), reason.clone())),
                Entry::Step(_) => {}
            }
        }
        self.now = Now {
            moment: Moment(Duration::from_nanos(step.at)),
            server: step.server.as_deref().and_then(parse_time),
            server_lead: Duration::from_nanos(step.server_lead),
        };
        let report = self.advance();
        for (id, feed) in &step.opened {
            self.future_feeds.remove(id);
            self.open_feeds.insert(*id, OpenFeed { feed, history: Vec::new(), subscribers: Vec::new() });
        }
        for id in &step.closed {
            if let Some(closed) = self.open_feeds.remove(id) {
                self.streams_without_feed.extend(closed.subscribers);
            }
        }
        report.or_else(|| self.subscribe_streams())
    }

    /// Hands the queued inputs to the command, and stands in for the driver on its outputs.
    fn advance(&mut self) -> Option<Report> {
        for input in std::mem::take(&mut self.inputs) {
            self.run.handle(input, self.now);
        }
        let (outputs, report) = self.run.advance(self.now);
        let mut has_made_up_a_reply = false;
        for (cluster, output) in outputs.into_iter().map(Output::into_parts) {
            match output {
                Output::Effect(Effect::Update(update)) => (self.on_update)(self.now.moment.0, update),
                Output::Effect(Effect::Open(id, interest)) => {
                    self.open_stream(id, Stream { cluster, read: Read::Watch(interest) })
                }
                Output::Effect(Effect::ReadLog(id, request)) => {
                    self.open_stream(id, Stream { cluster, read: Read::Log(request) })
                }
                Output::Effect(Effect::Close(id)) => {
                    self.streams.remove(&id);
                }
                // The version that made the recording may not have asked. It then went on as if there were no contents.
                Output::Send(id, request)
                    if matches!(*request, Request::Contents(_))
                        && !self.answered_keys.contains(&*request_key(cluster, &request)) =>
                {
                    self.inputs.push(Input::Replied(id, Reply::Contents(Contents::default())));
                }
                Output::Send(id, request)
                    if let Some(reply) =
                        self.plan_without_checks.and_then(|entries| made_up_reply(&request, entries)) =>
                {
                    self.inputs.push(Input::Replied(id, reply));
                    has_made_up_a_reply = true;
                }
                Output::Send(id, request) => self.send(id, request_key(cluster, &request)),
                Output::Cancel(id) => self.requests.retain(|_, sent| *sent != id),
                Output::Effect(Effect::ReadSecrets(_))
                | Output::Permit(_)
                | Output::Route(_)
                | Output::InMembersCluster(_) => {}
            }
        }
        // The recorded plan did not wait for that reply, and may have closed its feeds in this very step.
        if has_made_up_a_reply && report.is_none() { self.advance() } else { report }
    }

    fn send(&mut self, id: RequestId, key: String) {
        self.requests.insert(key.clone(), id);
        let early: Vec<_> = self.early_replies.extract_if(.., |(answered, _)| *answered == key).collect();
        for (key, reply) in early {
            self.queue_reply(key, reply);
        }
    }

    fn queue_reply(&mut self, key: &'a str, recorded: &'a format::Reply) {
        let Some(id) = self.requests.get(key).copied() else {
            self.early_replies.push((key, recorded));
            return;
        };
        let reply = recorded.restore();
        if reply.is_final() {
            self.requests.remove(key);
        }
        self.inputs.push(Input::Replied(id, reply));
    }

    fn queue_event(&mut self, feed_id: FeedId, event: &'a FeedEvent) {
        let Some(feed) = self.open_feeds.get_mut(&feed_id) else { return };
        feed.history.push(event);
        for id in &feed.subscribers {
            if let Some(stream) = self.streams.get(id) {
                self.inputs.extend(stream.input(*id, event));
            }
        }
    }

    fn open_stream(&mut self, id: StreamId, stream: Stream) {
        self.streams.insert(id, stream);
        self.streams_without_feed.push(id);
    }

    /// Finds a feed for each stream that has none. The inputs from those can make the command open more streams.
    fn subscribe_streams(&mut self) -> Option<Report> {
        for _ in 0..MAX_EXTRA_STEPS {
            for id in std::mem::take(&mut self.streams_without_feed) {
                self.subscribe(id);
            }
            if self.inputs.is_empty() {
                break;
            }
            if let Some(report) = self.advance() {
                return Some(report);
            }
        }
        None
    }

    /// Subscribes the stream to the best open feed, and queues that feed's history. Of equals, the oldest is the best.
    fn subscribe(&mut self, id: StreamId) {
        let Some(stream) = self.streams.get(&id) else { return };
        let usable = self.open_feeds.values_mut().rev().filter_map(|open| Some((stream.match_with(open.feed)?, open)));
        let best =
            usable.max_by_key(|(quality, open)| (*quality, open.subscribers.is_empty(), open.history.is_empty()));
        if let Some((_, open)) = best {
            open.subscribers.push(id);
            self.inputs.extend(open.history.iter().filter_map(|event| stream.input(id, event)));
        } else if self.future_feeds.values().any(|feed| stream.match_with(feed).is_some()) {
            self.streams_without_feed.push(id);
        } else {
            self.inputs.extend(stream.input(id, &FeedEvent::Denied(UNRECORDED.to_owned())));
        }
    }
}

/// The reply to a request that the recorded plan did not make: a dry run, or a save of more than its state then had.
fn made_up_reply(request: &Request, entries: &[Entry]) -> Option<Reply> {
    match request {
        Request::Apply(apply) if apply.dry_run => Some(Reply::Uncheckable),
        Request::Plain(PlainRequest { target, verb: Verb::Replace(state), .. }) if target.resource == CONFIG_MAPS => {
            let key = request_key(ClusterId::Own, request);
            let is_recorded = entries.iter().any(|entry| match entry {
                Entry::Reply(other, _) if *other != key => false,
                Entry::Reply(_, format::Reply::Answered(saved)) => saved["data"] == state["data"],
                // A save that went wrong must do so again.
                Entry::Reply(_, format::Reply::Refused(_) | format::Reply::Conflict) => true,
                _ => false,
            });
            if is_recorded { None } else { Some(Reply::Answered(state.clone())) }
        }
        _ => None,
    }
}
