//! Turns a command and its inputs into the lines of a recording.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;

use super::format::{Entry, Feed, FeedId, Nanos, News};
use super::mask::Mask;
use super::tasks::describe;
use super::{format, tasks};
use crate::commands::task::Task;
use crate::commands::{Input, Output, Settings};
use crate::expr::condition::Reading;
use crate::model::interest::{Filter, Interest};
use crate::model::object::Object;
use crate::model::resource::{CONFIG_MAPS, DISCOVERY, Resource};
use crate::model::time::{Moment, Now};
use crate::redaction::Redactor;
use crate::rules::rulebook::Body;
use crate::session::request::{Applied, ContentsRequest, PlainRequest, Reply, Request, RequestId, Verb};
use crate::status::ObservedGeneration;
use crate::tracker::Effect;
use crate::tracker::diagnoser::logs::{LogNews, LogRequest};
use crate::tracker::stream::{Observation, StreamId};
use crate::{Condition, Criteria, InputError, Outcome, Strictness};

/// Gathers lines, for the driver to take and write.
pub struct Recorder {
    mask: Mask,
    lines: String,
    feeds: HashMap<StreamId, (FeedId, Source)>,
    feeds_opened: FeedId,
    writes: HashMap<RequestId, (String, Option<Resource>)>,
}

#[derive(Clone)]
enum Source {
    Watch(Resource),
    Log { follow: bool },
}

pub(super) fn nanos(duration: Duration) -> Nanos {
    duration.as_nanos().try_into().unwrap_or(Nanos::MAX)
}

/// How a reply names its request. No command has two out at once that share a name.
pub(super) fn request_key(request: &Request) -> String {
    match request {
        Request::Prepare { step, .. } => format!("step {step}"),
        Request::Reach(_) => "network".to_owned(),
        Request::Plain(PlainRequest { target, is_scale: true, .. }) => format!("{}/scale", target.reference().key()),
        Request::Plain(PlainRequest { target, verb: Verb::Patch(_), .. }) => {
            format!("{} patch", target.reference().key())
        }
        Request::Contents(ContentsRequest::OfNamespace(target) | ContentsRequest::OfDefinition(target, _)) => {
            format!("{} contents", target.reference().key())
        }
        other => other.target().map(|target| target.reference().key()).unwrap_or_default(),
    }
}

pub(super) fn resource(resource: &Resource) -> format::Resource {
    let Resource { group, version, kind, plural, namespaced } = resource;
    let [group, version, kind, plural] = [group, version, kind, plural].map(ToString::to_string);
    format::Resource { group, version, kind, plural, namespaced: *namespaced }
}

impl Recorder {
    /// Refuses what a replay could not run.
    pub fn check(criteria: &Criteria, conditions: &[Condition]) -> Result<(), InputError> {
        let has_a_function = conditions.iter().any(|condition| condition.function().is_some())
            || criteria.rules.sources().any(|source| matches!(source.body, Body::Function(_)));
        match has_a_function {
            true => Err(InputError::new("a command with a rule or condition in Rust cannot be recorded")),
            false => Ok(()),
        }
    }

    /// Begins with the command itself. `namespace` is the one that goes without saying.
    pub fn new(
        task: &Task,
        settings: &Settings,
        namespace: &str,
        redactor: Arc<Redactor>,
        keeps_details: bool,
    ) -> Self {
        let (lines, feeds, feeds_opened, writes) = Default::default();
        let mask = Mask::new(redactor, keeps_details, settings.criteria.clone());
        let mut recorder = Self { mask, lines, feeds, feeds_opened, writes };
        let Settings { criteria, deadline, follows_logs, concurrency } = settings;
        let header = format::Header {
            format: format::NAME.to_owned(),
            version: format::VERSION,
            producer: env!("CARGO_PKG_VERSION").to_owned(),
            namespace: namespace.to_owned(),
            settings: format::Settings {
                timeout: nanos(deadline.0),
                strict: match &criteria.strictness {
                    Strictness::Strict => Some(Vec::new()),
                    Strictness::About(names) if !names.is_empty() => {
                        Some(names.iter().map(ToString::to_string).collect())
                    }
                    Strictness::About(_) | Strictness::Lenient => None,
                },
                min_uptime: nanos(criteria.min_uptime),
                stable_for: nanos(criteria.stable_for),
                must_exist: criteria.must_exist,
                any_revision: criteria.any_revision,
                patience: nanos(criteria.patience),
                fail_fast: criteria.fail_fast,
                follows_logs: *follows_logs,
                concurrency: *concurrency,
                rules: criteria.rules.sources().filter_map(|source| tasks::rule(source, &mut recorder.mask)).collect(),
                no_catalogue: !criteria.use_catalogue,
            },
            task: describe(task, &mut recorder.mask),
            has_plan_checks: true,
        };
        recorder.push(&header);
        recorder
    }

    /// Notes an input, before the step that takes it.
    pub fn input(&mut self, input: &Input) {
        let entry = match input {
            Input::Observed(id, observation) => match self.feeds.get(id).cloned() {
                Some((feed, Source::Watch(resource))) => Entry::Feed(feed, self.observation(observation, &resource)),
                _ => return,
            },
            Input::Logged(id, news) => {
                let Some((feed, Source::Log { follow })) = self.feeds.get(id).cloned() else { return };
                let is_kept = self.mask.keeps_details;
                Entry::Feed(
                    feed,
                    match news {
                        LogNews::Lines(_) if !is_kept => return,
                        LogNews::Lines(lines) => {
                            News::Lines(lines.iter().map(|line| self.mask.message(line)).collect())
                        }
                        LogNews::Ended if is_kept || follow => News::Ended,
                        LogNews::Ended => News::Denied("it was left out of the recording".to_owned()),
                        LogNews::Unavailable(reason) => News::Denied(self.mask.message(reason)),
                    },
                )
            }
            Input::Replied(id, reply) => {
                let Some((key, resource)) = self.writes.get(id).cloned() else { return };
                Entry::Reply(key, self.reply(reply, resource.as_ref()))
            }
            Input::Halted(outcome, reason) => {
                let halt = match outcome {
                    Outcome::Interrupted => format::Halt::Interrupted,
                    Outcome::Unreachable => format::Halt::Unreachable,
                    _ => format::Halt::Failed,
                };
                Entry::Halt(halt, self.mask.message(reason))
            }
        };
        self.push(&entry);
    }

    /// Notes a step, with those of its outputs that are carried out. Gives the lines since the step before.
    pub fn step(&mut self, now: Now, outputs: &[Output], wake: Moment) -> String {
        let (mut opened, mut closed) = (Vec::new(), Vec::new());
        for output in outputs {
            let (id, source, feed) = match output {
                Output::Effect(Effect::Open(id, it)) => (id, Source::Watch(it.resource.clone()), self.watch(it)),
                Output::Effect(Effect::ReadLog(id, request)) => {
                    let LogRequest { namespace, pod, container, previous, follow, .. } = request.clone();
                    (id, Source::Log { follow }, Feed::Log { namespace, pod, container, previous, follow })
                }
                Output::Effect(Effect::Close(id)) => {
                    closed.extend(self.feeds.remove(id).map(|(feed, _)| feed));
                    continue;
                }
                Output::Send(id, request) => {
                    self.writes.insert(*id, (request_key(request), request.target().map(|it| it.resource.clone())));
                    continue;
                }
                Output::Cancel(id) => {
                    self.writes.remove(id);
                    continue;
                }
                Output::Effect(Effect::Update(_) | Effect::ReadSecrets(_))
                | Output::Permit(_)
                | Output::Route(_)
                | Output::Swapping(_)
                | Output::JobEnded { .. } => {
                    continue;
                }
            };
            self.feeds_opened += 1;
            self.feeds.insert(*id, (self.feeds_opened, source));
            opened.push((self.feeds_opened, feed));
        }
        let server = now.server.map(|time| time.to_string());
        self.push(&Entry::Step(format::Step {
            at: nanos(now.moment.0),
            server,
            server_lead: nanos(now.server_lead),
            wake: nanos(wake.0),
            opened,
            closed,
        }));
        self.take_lines()
    }

    /// Gives the lines that have not been given yet.
    pub fn take_lines(&mut self) -> String {
        std::mem::take(&mut self.lines)
    }

    fn push(&mut self, line: &impl Serialize) {
        // Only a map whose keys are not text can fail, and the format has none.
        self.lines.push_str(&serde_json::to_string(line).unwrap_or_default());
        self.lines.push('\n');
    }

    fn watch(&mut self, interest: &Interest) -> Feed {
        let (name, labels) = match &interest.filter {
            Filter::Name(name) => (Some(name.clone()), String::new()),
            Filter::Labels(selector) => (None, self.mask.selector(selector)),
        };
        let (namespace, fields) = (interest.namespace.clone(), interest.fields.clone());
        Feed::Watch { resource: resource(&interest.resource), namespace, name, labels, fields }
    }

    fn observation(&mut self, observation: &Observation, resource: &Resource) -> News {
        match observation {
            Observation::ListStarted => News::ListStarted,
            Observation::ListEnded(version) => News::ListEnded(version.0.clone()),
            Observation::Seen(object) => News::Seen(self.object(object, resource)),
            Observation::Deleted(object) => News::Deleted(self.object(object, resource)),
            Observation::Disconnected(reason) => News::Disconnected(self.mask.message(reason)),
            Observation::Resumed => News::Resumed,
            Observation::Polling(reason) => News::Polling(self.mask.message(reason)),
            Observation::Denied(reason) => News::Denied(self.mask.message(reason)),
            Observation::Unserved => News::Unserved,
        }
    }

    fn object(&mut self, object: &Object, resource: &Resource) -> format::Object {
        let text = |time: Option<jiff::Timestamp>| time.map(|time| time.to_string());
        let json = self.mask.object(object.json(), resource);
        let lost_readings = self.mask.lost_readings(object, &json, resource);
        let reading = |(condition, reading): &(Condition, Reading)| {
            let reading = match reading {
                Reading::Met(Some(ObservedGeneration(generation))) if !resource.is("", "Secret") => {
                    format::Reading::MetFor(*generation)
                }
                Reading::Met(_) => format::Reading::Met,
                Reading::Overrun => format::Reading::Overrun,
                Reading::Unmet(reason) => format::Reading::Unmet(self.mask.message(reason)),
                Reading::Misfit(reason) => format::Reading::Misfit(self.mask.message(reason)),
            };
            (tasks::condition(condition, resource, &mut self.mask), reading)
        };
        format::Object {
            readings: object.readings().iter().chain(&lost_readings).map(reading).collect(),
            json,
            resource_version: object.version().0.clone(),
            managers: object.managers().iter().map(|manager| (manager.name.clone(), text(manager.wrote_at))).collect(),
            spec_written_at: text(object.authorship().spec_written_at),
            status_written_at: text(object.authorship().status_written_at),
            status_moves_generation: object.authorship().status_moves_generation,
            spec_was_written_again: object.authorship().spec_was_written_again,
            replicas_are_scaled: object.authorship().replicas_are_scaled,
        }
    }

    fn reply(&mut self, reply: &Reply, resource: Option<&Resource>) -> format::Reply {
        let resource = &resource.cloned().unwrap_or(DISCOVERY);
        match reply {
            Reply::Answered(state) if *resource == CONFIG_MAPS => format::Reply::Answered(self.mask.plan_state(state)),
            Reply::Answered(object) => format::Reply::Answered(self.mask.object(object, resource)),
            Reply::Missing(reason) => format::Reply::Missing(self.mask.message(reason)),
            Reply::Contents(contents) => format::Reply::Contents(contents.clone()),
            Reply::Reached => format::Reply::Reached,
            Reply::Conflict => format::Reply::Conflict,
            Reply::Prepared(task) => format::Reply::Prepared(Box::new(describe(task, &mut self.mask))),
            Reply::Immutable(reason) => format::Reply::Immutable(self.mask.message_about_a_write(reason)),
            Reply::Applied(Applied { object, created, before }) => format::Reply::Applied {
                object: self.mask.object(object, resource),
                created: *created,
                before: before.as_ref().map(|before| self.mask.object(before, resource)),
            },
            Reply::Deleted => format::Reply::Deleted,
            Reply::Uncheckable => format::Reply::Uncheckable,
            Reply::Refused(reason) => format::Reply::Refused(self.mask.message_about_a_write(reason)),
            Reply::Retrying(reason) => format::Reply::Retrying(self.mask.message_about_a_write(reason)),
            Reply::Note(note) => format::Reply::Note(self.mask.message_about_a_write(note)),
            Reply::Warning(warning) => format::Reply::Warning(self.mask.message_about_a_write(warning)),
        }
    }
}
