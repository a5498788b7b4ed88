//! Turns a command and its inputs into the lines of a recording.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;

use super::format::{self, Entry, Feed, FeedId, Nanos, News};
use super::mask::Mask;
use crate::api::object::Object;
use crate::api::resource::Resource;
use crate::command::delete::DeleteSettings;
use crate::command::request::{Applied, Reply, RequestId};
use crate::command::task::Task;
use crate::command::{Input, Output, Settings};
use crate::condition::Reading;
use crate::redaction::Redactor;
use crate::time::{Moment, Now};
use crate::tracker::Effect;
use crate::tracker::goal::Goal;
use crate::tracker::inquiry::logs::{LogNews, LogRequest};
use crate::tracker::interest::{Filter, Interest};
use crate::tracker::selection::Subjects;
use crate::tracker::spec::TargetSpec;
use crate::tracker::stream::{Observation, StreamId};
use crate::{Cascade, Condition, Outcome, Strictness};

/// Gathers lines, for the driver to take and write.
pub struct Recorder {
    mask: Mask,
    lines: String,
    feeds: HashMap<StreamId, (FeedId, Source)>,
    feeds_opened: FeedId,
    writes: HashMap<RequestId, (String, Resource)>,
}

#[derive(Clone)]
enum Source {
    Watch(Resource),
    Log { follow: bool },
}

pub(super) fn nanos(duration: Duration) -> Nanos {
    duration.as_nanos().try_into().unwrap_or(Nanos::MAX)
}

/// How a reply names the object that was written.
pub(super) fn write_key(target: &TargetSpec) -> String {
    format!("{} {}", target.namespace.as_deref().unwrap_or_default(), target.reference())
}

pub(super) fn resource(resource: &Resource) -> format::Resource {
    let Resource { group, version, kind, plural, namespaced } = resource;
    let [group, version, kind, plural] = [group, version, kind, plural].map(ToString::to_string);
    format::Resource { group, version, kind, plural, namespaced: *namespaced }
}

impl Recorder {
    /// Begins with the command itself. `namespace` is the one that goes without saying.
    pub fn new(
        task: &Task,
        settings: &Settings,
        namespace: &str,
        redactor: Arc<Redactor>,
        keeps_details: bool,
    ) -> Self {
        let (lines, feeds, feeds_opened, writes) = Default::default();
        let mut recorder = Self { mask: Mask::new(redactor, keeps_details), lines, feeds, feeds_opened, writes };
        let Settings { criteria, deadline, follows_logs } = settings;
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
            },
            task: recorder.task(task),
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
                        LogNews::Lines(lines) => News::Lines(lines.iter().map(|line| self.mask.text(line)).collect()),
                        LogNews::Ended if is_kept || follow => News::Ended,
                        LogNews::Ended => News::Denied("it was left out of the recording".to_owned()),
                        LogNews::Unavailable(reason) => News::Denied(self.mask.text(reason)),
                    },
                )
            }
            Input::Replied(id, reply) => {
                let Some((key, resource)) = self.writes.get(id).cloned() else { return };
                Entry::Reply(key, self.reply(reply, &resource))
            }
            Input::Halted(outcome, reason) => {
                let halt = match outcome {
                    Outcome::Interrupted => format::Halt::Interrupted,
                    Outcome::Unreachable => format::Halt::Unreachable,
                    _ => format::Halt::Failed,
                };
                Entry::Halt(halt, self.mask.text(reason))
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
                    self.writes.insert(*id, (write_key(request.target()), request.target().resource.clone()));
                    continue;
                }
                Output::Effect(Effect::Update(_)) => continue,
            };
            self.feeds_opened += 1;
            self.feeds.insert(*id, (self.feeds_opened, source));
            opened.push((self.feeds_opened, feed));
        }
        let server = now.server.map(|time| time.to_string());
        self.push(&Entry::Step(format::Step { at: nanos(now.moment.0), server, wake: nanos(wake.0), opened, closed }));
        std::mem::take(&mut self.lines)
    }

    fn push(&mut self, line: &impl Serialize) {
        // Only a map whose keys are not text can fail, and the format has none.
        self.lines.push_str(&serde_json::to_string(line).unwrap_or_default());
        self.lines.push('\n');
    }

    fn task(&mut self, task: &Task) -> format::Task {
        match task {
            Task::Apply { objects, ownership, dry_run } => format::Task::Apply {
                targets: objects.iter().map(|planned| self.target(&planned.target, planned.kind_is_new)).collect(),
                manager: ownership.manager.clone(),
                take_over: ownership.take_over.clone(),
                force: ownership.force,
                dry_run: *dry_run,
            },
            Task::Wait { subjects, looks_once } => {
                format::Task::Wait { subjects: self.subjects(subjects), looks_once: *looks_once }
            }
            Task::Delete { subjects, settings } => {
                let DeleteSettings { cascade, minds_absence, dry_run, read_only, no_wait, .. } = *settings;
                let (subjects, orphans) = (self.subjects(subjects), cascade == Cascade::Orphan);
                format::Task::Delete { subjects, orphans, minds_absence, dry_run, read_only, no_wait }
            }
        }
    }

    fn subjects(&mut self, subjects: &Subjects) -> format::Subjects {
        match subjects {
            Subjects::Objects(specs) => {
                format::Subjects::Objects(specs.iter().map(|it| self.target(it, false)).collect())
            }
            Subjects::Selected(resources, scope, goal) => {
                let most_private = resources.iter().max_by_key(|resource| resource.is("", "Secret"));
                format::Subjects::Selected {
                    resources: resources.iter().map(resource).collect(),
                    namespace: scope.namespace.clone(),
                    labels: self.mask.selector(&scope.labels),
                    fields: scope.fields.clone(),
                    goal: most_private.map_or(format::Goal::Settled, |resource| self.goal(goal, resource)),
                }
            }
        }
    }

    fn target(&mut self, spec: &TargetSpec, kind_is_new: bool) -> format::Target {
        let skips = spec.directives.skips;
        format::Target {
            resource: resource(&spec.resource),
            namespace: spec.namespace.clone(),
            name: spec.name.clone(),
            goal: self.goal(&spec.goal, &spec.resource),
            wait_for: spec.directives.conditions.iter().map(|it| self.condition(it, &spec.resource)).collect(),
            skips: [skips.create, skips.update, skips.delete],
            limit: spec.limit.map(nanos),
            manifest: spec.manifest.as_ref().map(|manifest| self.mask.object(manifest.json(), &spec.resource)),
            location: spec.location.clone().map(|location| (location.file, location.line)),
            kind_is_new,
        }
    }

    fn goal(&mut self, goal: &Goal, resource: &Resource) -> format::Goal {
        match *goal {
            Goal::Settled => format::Goal::Settled,
            Goal::RolledOut { revision } => format::Goal::RolledOut { revision },
            Goal::Holds(ref all) => format::Goal::Holds(all.iter().map(|it| self.condition(it, resource)).collect()),
            Goal::Gone { once_created } => format::Goal::Gone { once_created },
        }
    }

    fn condition(&mut self, condition: &Condition, resource: &Resource) -> format::Condition {
        format::Condition { source: self.mask.condition(condition, resource), rfc9535: condition.is_rfc9535() }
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
            Observation::Disconnected(reason) => News::Disconnected(self.mask.text(reason)),
            Observation::Resumed => News::Resumed,
            Observation::Denied(reason) => News::Denied(self.mask.text(reason)),
            Observation::Unserved => News::Unserved,
        }
    }

    fn object(&mut self, object: &Object, resource: &Resource) -> format::Object {
        let text = |time: Option<jiff::Timestamp>| time.map(|time| time.to_string());
        let reading = |(condition, reading): &(Condition, Reading)| {
            let reading = match reading {
                Reading::Met(_) => format::Reading::Met,
                Reading::Unmet(reason) => format::Reading::Unmet(self.mask.text(reason)),
                Reading::Misfit(reason) => format::Reading::Misfit(self.mask.text(reason)),
            };
            (self.condition(condition, resource), reading)
        };
        format::Object {
            readings: object.readings().iter().map(reading).collect(),
            json: self.mask.object(object.json(), resource),
            resource_version: object.version().0.clone(),
            managers: object.managers().iter().map(|manager| (manager.name.clone(), text(manager.wrote_at))).collect(),
            spec_written_at: text(object.authorship().spec_written_at),
            status_written_at: text(object.authorship().status_written_at),
            status_moves_generation: object.authorship().status_moves_generation,
        }
    }

    fn reply(&mut self, reply: &Reply, resource: &Resource) -> format::Reply {
        match reply {
            Reply::Applied(Applied { object, created, before }) => format::Reply::Applied {
                object: self.mask.object(object, resource),
                created: *created,
                before: before.as_ref().map(|before| self.mask.object(before, resource)),
            },
            Reply::Deleted => format::Reply::Deleted,
            Reply::Uncheckable => format::Reply::Uncheckable,
            Reply::Refused(reason) => format::Reply::Refused(self.mask.text(reason)),
            Reply::Retrying(reason) => format::Reply::Retrying(self.mask.text(reason)),
            Reply::Warning(warning) => format::Reply::Warning(self.mask.text(warning)),
        }
    }
}
