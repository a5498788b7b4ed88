//! Runs a recorded command again, with the recording in place of the cluster.
//!
//! The version that made it asks for the same feeds at the same steps, and gets the very same inputs. A later one may
//! ask for others, or at other times. It then gets whatever recorded feed covers its request, from that feed's start.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use super::format::{Entry, Feed, FeedId, News, Step};
use super::reading::Recording;
use super::recorder::{nanos, request_key};
use super::{format, reading, recorder};
use crate::commands::delete::contents::Contents;
use crate::commands::task::Task;
use crate::commands::{Input, Output, Run};
use crate::model::interest::{Filter, Interest};
use crate::model::labels::Selector;
use crate::model::object::ResourceVersion;
use crate::model::resource::CONFIG_MAPS;
use crate::model::time::{Moment, Now};
use crate::session::request::{Applied, PlainRequest, Reply, Request, RequestId, Verb};
use crate::tracker::Effect;
use crate::tracker::diagnoser::logs::{LogNews, LogRequest};
use crate::tracker::stream::{Observation, StreamId};
use crate::{Outcome, Report, Update};

const UNRECORDED: &str = "that is not in the recording";
/// Between two recorded steps. No real wait needs as many, and a damaged time must not make a replay endless.
const MAX_STEPS_OF_OUR_OWN: usize = 1000;

enum Want {
    Watch(Box<Interest>),
    Log(LogRequest),
}

impl Want {
    /// `None` if the feed cannot serve it, and otherwise whether it is the very same request.
    fn fit(&self, feed: &Feed) -> Option<bool> {
        match (self, feed) {
            (Self::Watch(ours), Feed::Watch { resource, namespace, name, labels, fields }) => {
                if recorder::resource(&ours.resource) != *resource || ours.fields != *fields {
                    return None;
                }
                let filter =
                    name.clone().map(Filter::Name).or_else(|| Selector::from_query(labels).ok().map(Filter::Labels))?;
                let theirs = Interest { namespace: namespace.clone(), filter, ..(**ours).clone() };
                theirs.covers(ours).then(|| theirs == **ours)
            }
            (Self::Log(ours), Feed::Log { namespace, pod, container, previous, follow }) => {
                let is_alike =
                    (&ours.namespace, &ours.pod, &ours.container, ours.follow) == (namespace, pod, container, *follow);
                is_alike.then_some(ours.previous == *previous)
            }
            _ => None,
        }
    }

    fn input(&self, id: StreamId, news: &News) -> Option<Input> {
        let Self::Watch(interest) = self else {
            return Some(Input::Logged(
                id,
                match news {
                    News::Lines(lines) => LogNews::Lines(lines.clone()),
                    News::Denied(reason) => LogNews::Unavailable(reason.clone()),
                    _ => LogNews::Ended,
                },
            ));
        };
        Some(Input::Observed(
            id,
            match news {
                News::ListStarted => Observation::ListStarted,
                News::ListEnded(version) => Observation::ListEnded(ResourceVersion(version.clone())),
                News::Seen(object) => Observation::Seen(Arc::new(reading::object(object, interest))),
                News::Deleted(object) => Observation::Deleted(Arc::new(reading::object(object, interest))),
                News::Disconnected(reason) => Observation::Disconnected(reason.clone()),
                News::Resumed => Observation::Resumed,
                News::Polling(reason) => Observation::Polling(reason.clone()),
                News::Denied(reason) => Observation::Denied(reason.clone()),
                News::Unserved => Observation::Unserved,
                News::Lines(_) | News::Ended => return None,
            },
        ))
    }
}

struct OpenFeed<'a> {
    feed: &'a Feed,
    so_far: Vec<&'a News>,
    followers: Vec<StreamId>,
}

struct Replay<'a, F> {
    run: Run,
    on_update: F,
    now: Now,
    wants: BTreeMap<StreamId, Want>,
    /// Those that no feed serves just now.
    unserved: Vec<StreamId>,
    feeds: BTreeMap<FeedId, OpenFeed<'a>>,
    feeds_to_come: BTreeMap<FeedId, &'a Feed>,
    writes: HashMap<String, RequestId>,
    /// The keys of all requests to which the recording has a reply.
    answered: HashSet<&'a str>,
    /// Those to writes that have not been sent yet.
    early_replies: Vec<(&'a str, &'a format::Reply)>,
    inputs: Vec<Input>,
    /// All entries, if they are of a plan that did not make all the requests that one makes today.
    earlier_plan: Option<&'a [Entry]>,
}

impl Recording {
    /// Judges it by today's rules. Each update comes with its time since the command began.
    pub fn replay(self, on_update: impl FnMut(Duration, Update)) -> Report {
        let steps =
            self.entries.iter().filter_map(|entry| if let Entry::Step(step) = entry { Some(step) } else { None });
        let feeds_to_come = steps.flat_map(|step| &step.opened).map(|(id, feed)| (*id, feed)).collect();
        let (now, wants, unserved, feeds, writes, early_replies, inputs) = Default::default();
        let keys = self.entries.iter().filter_map(|it| if let Entry::Reply(key, _) = it { Some(&**key) } else { None });
        let answered = keys.collect();
        let lacks_checks = matches!(self.task, Task::Plan(_)) && !self.has_plan_checks;
        let earlier_plan = if lacks_checks { Some(&self.entries[..]) } else { None };
        let run = Run::new(self.task, self.settings);
        let mut replay = Replay {
            run,
            on_update,
            now,
            wants,
            unserved,
            feeds,
            feeds_to_come,
            writes,
            answered,
            early_replies,
            inputs,
            earlier_plan,
        };
        let mut recorded_wake = None;
        for batch in self.entries.split_inclusive(|entry| matches!(entry, Entry::Step(_))) {
            let Some(Entry::Step(step)) = batch.last() else { break };
            let report = recorded_wake.replace(step.wake).and_then(|wake| replay.pass_time(wake, step.at));
            if let Some(report) = report.or_else(|| replay.take_step(batch, step)) {
                return report;
            }
        }
        loop {
            replay.inputs.push(Input::Halted(Outcome::Unsettled, "the recording ends before the outcome".to_owned()));
            if let Some(report) = replay.advance() {
                return report;
            }
        }
    }
}

impl<'a, F: FnMut(Duration, Update)> Replay<'a, F> {
    /// Wakes the command wherever it wants that and the recorded one did not.
    fn pass_time(&mut self, recorded_wake: format::Nanos, next_step: format::Nanos) -> Option<Report> {
        for _ in 0..MAX_STEPS_OF_OUR_OWN {
            let wake = self.run.next_wake();
            if nanos(wake.0) == recorded_wake || nanos(wake.0) >= next_step || wake <= self.now.moment {
                break;
            }
            let server = self.now.server.and_then(|server| server.checked_add(wake.0 - self.now.moment.0).ok());
            self.now = Now { moment: wake, server, ..self.now };
            if let Some(report) = self.advance().or_else(|| self.catch_up()) {
                return Some(report);
            }
        }
        None
    }

    fn take_step(&mut self, batch: &'a [Entry], step: &'a Step) -> Option<Report> {
        for entry in batch {
            match entry {
                Entry::Feed(id, news) => {
                    let Some(open) = self.feeds.get_mut(id) else { continue };
                    open.so_far.push(news);
                    self.inputs.extend(open.followers.iter().filter_map(|id| self.wants.get(id)?.input(*id, news)));
                }
                Entry::Reply(key, recorded) => self.answer(key, recorded),
                Entry::Halt(halt, reason) => {
                    let outcome = match halt {
                        format::Halt::Failed => Outcome::Failed,
                        format::Halt::Unreachable => Outcome::Unreachable,
                        format::Halt::Interrupted => Outcome::Interrupted,
                    };
                    self.inputs.push(Input::Halted(outcome, reason.clone()));
                }
                Entry::Step(_) => {}
            }
        }
        self.now = Now {
            moment: Moment(Duration::from_nanos(step.at)),
            server: reading::time(&step.server),
            server_lead: Duration::from_nanos(step.server_lead),
        };
        let report = self.advance();
        for (id, feed) in &step.opened {
            self.feeds_to_come.remove(id);
            self.feeds.insert(*id, OpenFeed { feed, so_far: Vec::new(), followers: Vec::new() });
        }
        self.unserved.extend(step.closed.iter().filter_map(|id| self.feeds.remove(id)).flat_map(|open| open.followers));
        report.or_else(|| self.catch_up())
    }

    fn advance(&mut self) -> Option<Report> {
        std::mem::take(&mut self.inputs).into_iter().for_each(|input| self.run.handle(input, self.now));
        let (outputs, report) = self.run.advance(self.now);
        let mut has_made_up_a_reply = false;
        for output in outputs {
            match output {
                Output::Effect(Effect::Update(update)) => (self.on_update)(self.now.moment.0, update),
                Output::Effect(Effect::Open(id, interest)) => self.want(id, Want::Watch(interest)),
                Output::Effect(Effect::ReadLog(id, request)) => self.want(id, Want::Log(request)),
                Output::Effect(Effect::Close(id)) => drop(self.wants.remove(&id)),
                // The version that made the recording may not have asked. It then went on as if there were none.
                Output::Send(id, request)
                    if matches!(*request, Request::Contents(_)) && !self.answered.contains(&*request_key(&request)) =>
                {
                    self.inputs.push(Input::Replied(id, Reply::Contents(Contents::default())));
                }
                Output::Send(id, request)
                    if let Some(reply) = self.earlier_plan.and_then(|entries| unrecorded_reply(&request, entries)) =>
                {
                    self.inputs.push(Input::Replied(id, reply));
                    has_made_up_a_reply = true;
                }
                Output::Send(id, request) => {
                    let key = request_key(&request);
                    self.writes.insert(key.clone(), id);
                    let early: Vec<_> = self.early_replies.extract_if(.., |(answered, _)| *answered == key).collect();
                    early.into_iter().for_each(|(key, recorded)| self.answer(key, recorded));
                }
                Output::Cancel(id) => self.writes.retain(|_, sent| *sent != id),
                Output::Effect(Effect::ReadSecrets(_))
                | Output::Permit(_)
                | Output::Route(_)
                | Output::Swapping(_)
                | Output::JobEnded { .. } => {}
            }
        }
        // The recorded plan did not wait for that reply, and may have closed its feeds in this very step.
        if has_made_up_a_reply && report.is_none() { self.advance() } else { report }
    }

    fn answer(&mut self, key: &'a str, recorded: &'a format::Reply) {
        let Some(id) = self.writes.get(key).copied() else { return self.early_replies.push((key, recorded)) };
        let reply = reply(recorded);
        if reply.is_final() {
            self.writes.remove(key);
        }
        self.inputs.push(Input::Replied(id, reply));
    }

    fn want(&mut self, id: StreamId, want: Want) {
        self.wants.insert(id, want);
        self.unserved.push(id);
    }

    /// Gives each request a feed, and the command what that feed has had so far.
    fn catch_up(&mut self) -> Option<Report> {
        for _ in 0..MAX_STEPS_OF_OUR_OWN {
            for id in std::mem::take(&mut self.unserved) {
                let Some(want) = self.wants.get(&id) else { continue };
                let fitting = self.feeds.values_mut().rev().filter_map(|open| Some((want.fit(open.feed)?, open)));
                let best =
                    fitting.max_by_key(|(is_same, open)| (*is_same, open.followers.is_empty(), open.so_far.is_empty()));
                if let Some((_, open)) = best {
                    open.followers.push(id);
                    self.inputs.extend(open.so_far.iter().filter_map(|news| want.input(id, news)));
                } else if self.feeds_to_come.values().any(|feed| want.fit(feed).is_some()) {
                    self.unserved.push(id);
                } else {
                    self.inputs.extend(want.input(id, &News::Denied(UNRECORDED.to_owned())));
                }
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
}

/// The reply to a request that the recorded plan did not make: a dry run, or a save of more than its state then had.
fn unrecorded_reply(request: &Request, entries: &[Entry]) -> Option<Reply> {
    match request {
        Request::Apply(apply) if apply.dry_run => Some(Reply::Uncheckable),
        Request::Plain(PlainRequest { target, verb: Verb::Replace(state), .. }) if target.resource == CONFIG_MAPS => {
            let key = request_key(request);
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

fn reply(recorded: &format::Reply) -> Reply {
    match recorded {
        format::Reply::Applied { object, created, before } => {
            Reply::Applied(Applied { object: object.clone(), created: *created, before: before.clone() })
        }
        format::Reply::Deleted => Reply::Deleted,
        format::Reply::Answered(object) => Reply::Answered(object.clone()),
        format::Reply::Missing(reason) => Reply::Missing(reason.clone()),
        format::Reply::Contents(contents) => Reply::Contents(contents.clone()),
        format::Reply::Reached => Reply::Reached,
        format::Reply::Conflict => Reply::Conflict,
        format::Reply::Prepared(task) => {
            reading::task(task).map_or_else(Reply::Refused, |it| Reply::Prepared(Box::new(it)))
        }
        format::Reply::Immutable(reason) => Reply::Immutable(reason.clone()),
        format::Reply::Uncheckable => Reply::Uncheckable,
        format::Reply::Refused(reason) => Reply::Refused(reason.clone()),
        format::Reply::Retrying(reason) => Reply::Retrying(reason.clone()),
        format::Reply::Note(note) => Reply::Note(note.clone()),
        format::Reply::Warning(warning) => Reply::Warning(warning.clone()),
    }
}
