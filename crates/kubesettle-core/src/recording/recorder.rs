//! Turns a command and its inputs into the lines of a recording.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;

use super::convert::{nanos, request_key};
use super::format;
use super::format::{Entry, Feed, FeedEvent, FeedId};
use super::mask::Mask;
use crate::model::resource::Resource;
use crate::model::time::{Moment, Now};
use crate::redaction::Redactor;
use crate::rules::rulebook::Body;
use crate::session::request::RequestId;
use crate::session::{Input, Output, Settings};
use crate::task::Task;
use crate::tracker::Effect;
use crate::tracker::stream::StreamId;
use crate::{Condition, Criteria, InputError};

/// Collects the lines of a recording, for the driver to take and write.
pub struct Recorder {
    mask: Mask,
    /// The lines that the driver has not taken yet.
    lines: String,
    feeds: HashMap<StreamId, (FeedId, FeedKind)>,
    last_feed_id: FeedId,
    requests: HashMap<RequestId, SentRequest>,
}

enum FeedKind {
    Watch(Resource),
    Log { follow: bool },
}

struct SentRequest {
    key: String,
    /// The resource of its target, which decides how the reply is masked.
    resource: Option<Resource>,
}

impl Recorder {
    /// Checks that a command can be recorded.
    ///
    /// # Errors
    ///
    /// If a rule or a condition is a Rust function, which a replay could not run.
    pub fn check(criteria: &Criteria, conditions: &[Condition]) -> Result<(), InputError> {
        let has_a_function = conditions.iter().any(|condition| condition.function().is_some())
            || criteria.rules.sources().any(|source| matches!(source.body, Body::Function(_)));
        if has_a_function {
            return Err(InputError::new("a command with a rule or condition in Rust cannot be recorded"));
        }
        Ok(())
    }

    /// Starts a recording with its header. `namespace` is the default namespace.
    pub fn new(
        task: &Task,
        settings: &Settings,
        namespace: &str,
        redactor: Arc<Redactor>,
        keeps_details: bool,
    ) -> Self {
        let mut mask = Mask::new(redactor, keeps_details, settings.criteria.clone());
        let header = format::Header {
            format: format::NAME.to_owned(),
            version: format::VERSION,
            producer: env!("CARGO_PKG_VERSION").to_owned(),
            namespace: namespace.to_owned(),
            settings: format::Settings::record(settings, &mut mask),
            task: format::Task::record(task, &mut mask),
            has_plan_checks: true,
        };
        let mut recorder =
            Self { mask, lines: String::new(), feeds: HashMap::new(), last_feed_id: 0, requests: HashMap::new() };
        recorder.push(&header);
        recorder
    }

    /// Records an input. Call it before the step that handles the input.
    pub fn input(&mut self, input: &Input) {
        if let Some(entry) = self.entry_for(input) {
            self.push(&entry);
        }
    }

    /// Records a step, with those of its outputs that are carried out. Returns the lines since the previous step.
    pub fn step(&mut self, now: Now, outputs: &[Output], wake: Moment) -> String {
        let mut opened = Vec::new();
        let mut closed = Vec::new();
        for (cluster, output) in outputs.iter().map(Output::parts) {
            match output {
                Output::Effect(Effect::Open(id, interest)) => {
                    let feed_id = self.open_feed(*id, FeedKind::Watch(interest.resource.clone()));
                    opened.push((feed_id, Feed::record_watch(interest, &mut self.mask).in_cluster(cluster)));
                }
                Output::Effect(Effect::ReadLog(id, request)) => {
                    let feed_id = self.open_feed(*id, FeedKind::Log { follow: request.follow });
                    opened.push((feed_id, Feed::record_log(request).in_cluster(cluster)));
                }
                Output::Effect(Effect::Close(id)) => {
                    if let Some((feed_id, _)) = self.feeds.remove(id) {
                        closed.push(feed_id);
                    }
                }
                Output::Send(id, request) => {
                    let resource = request.target().map(|target| target.resource.clone());
                    self.requests.insert(*id, SentRequest { key: request_key(cluster, request), resource });
                }
                Output::Cancel(id) => {
                    self.requests.remove(id);
                }
                Output::Effect(Effect::Update(_) | Effect::ReadSecrets(_))
                | Output::Permit(_)
                | Output::Route(_)
                | Output::InMembersCluster(_) => {}
            }
        }
        self.push(&Entry::Step(format::Step {
            at: nanos(now.moment.0),
            server: now.server.map(|time| time.to_string()),
            server_lead: nanos(now.server_lead),
            wake: nanos(wake.0),
            opened,
            closed,
        }));
        self.take_lines()
    }

    /// Returns the lines that have not been taken yet.
    pub fn take_lines(&mut self) -> String {
        std::mem::take(&mut self.lines)
    }

    /// Returns `None` if the input is left out, or belongs to a closed feed or a cancelled request.
    fn entry_for(&mut self, input: &Input) -> Option<Entry> {
        let mask = &mut self.mask;
        match input {
            Input::Observed(id, observation) => {
                let (feed_id, FeedKind::Watch(resource)) = self.feeds.get(id)? else { return None };
                Some(Entry::Feed(*feed_id, FeedEvent::record_watch(observation, resource, mask)))
            }
            Input::Logged(id, event) => {
                let (feed_id, FeedKind::Log { follow }) = self.feeds.get(id)? else { return None };
                Some(Entry::Feed(*feed_id, FeedEvent::record_log(event, *follow, mask)?))
            }
            Input::Replied(id, reply) => {
                let SentRequest { key, resource } = self.requests.get(id)?;
                Some(Entry::Reply(key.clone(), format::Reply::record(reply, resource.as_ref(), mask)))
            }
            Input::Halted(outcome, reason) => Some(Entry::Halt(format::Halt::record(*outcome), mask.message(reason))),
        }
    }

    fn open_feed(&mut self, id: StreamId, kind: FeedKind) -> FeedId {
        self.last_feed_id += 1;
        self.feeds.insert(id, (self.last_feed_id, kind));
        self.last_feed_id
    }

    fn push(&mut self, line: &impl Serialize) {
        // Only a map whose keys are not strings can fail, and the format has none.
        self.lines.push_str(&serde_json::to_string(line).unwrap_or_default());
        self.lines.push('\n');
    }
}
