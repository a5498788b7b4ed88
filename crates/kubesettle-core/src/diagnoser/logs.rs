//! Asks for containers' logs: the last lines of one that a finding is about, and with `--logs` all of the new ones.
//!
//! The last lines of a log that is followed are kept, and stand in for a tail that can no longer be read.

use std::collections::{BTreeMap, BTreeSet};

use crate::diagnosis::problem::LogSource;
use crate::model::object::Uid;
use crate::model::views::pod::Pod;
use crate::tracker::stream::StreamId;
use crate::tracker::{LogRequest, Outbox, TargetId};
use crate::{Finding, Logs, ObjectRef, Update};

const TAIL_LINES: usize = 20;
/// Each log that is followed costs a connection through the API server to a node.
const MAX_FOLLOWED: usize = 16;

/// What a read of a log reports.
#[derive(Clone, Debug)]
pub enum LogEvent {
    /// These lines came.
    Lines(Vec<String>),
    /// The log has ended.
    Ended,
    /// The rest of the log cannot be read, for this reason.
    Unavailable(String),
}

/// Identifies the log tail of one finding. The lines are kept when the finding moves to another pod or cause.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct TailKey {
    target: TargetId,
    container: String,
    exit_code: Option<i64>,
    /// Tells apart the findings that agree in the other fields.
    ordinal: usize,
}

impl TailKey {
    /// The first key for this source that is not in `taken`, to which it is added.
    pub fn next(target: TargetId, source: &LogSource, taken: &mut Vec<Self>) -> Self {
        let mut key = Self { target, container: source.container.clone(), exit_code: source.exit_code, ordinal: 0 };
        while taken.contains(&key) {
            key.ordinal += 1;
        }
        taken.push(key.clone());
        key
    }
}

struct Tail {
    source: LogSource,
    /// Whether it was asked for as the command was ending.
    is_final: bool,
    read: StreamId,
    incoming: Vec<String>,
    /// A pod can go at any time, and its log with it, so lines once read are kept until better ones come.
    result: Option<TailResult>,
}

enum TailResult {
    Lines(Logs),
    /// The log cannot be read, for this reason.
    Unavailable(String),
}

/// Why a log is followed.
#[derive(Clone, Copy, PartialEq)]
pub enum Following {
    /// The user is shown each line.
    ToShow,
    /// The pod may be deleted before its last lines could be read.
    ToKeep,
}

enum Read {
    Tail(TailKey),
    Follow { object: ObjectRef, instance: Instance, pod: String, will_end: bool, purpose: Following },
}

/// A pod, a container of it, and its number of restarts.
type Instance = (Uid, String, usize);

#[derive(Default)]
pub struct LogReader {
    tails: BTreeMap<TailKey, Tail>,
    followed: BTreeSet<Instance>,
    /// The end of each log that has been followed, by the names of its pod and its container.
    last_lines: BTreeMap<(String, String), Vec<String>>,
    reads: BTreeMap<StreamId, Read>,
    has_reported_limit: bool,
    has_reported_failure: bool,
}

fn request(source: &LogSource) -> LogRequest {
    let LogSource { namespace, pod, secrets, container, is_previous: previous, .. } = source.clone();
    LogRequest { namespace, pod, secrets, container, previous, follow: false, tail: Some(TAIL_LINES) }
}

fn keep_last(kept: &mut Vec<String>, new: &[String]) {
    kept.extend_from_slice(new);
    kept.drain(..kept.len().saturating_sub(TAIL_LINES));
}

impl LogReader {
    /// Reads the last lines, unless those of this very instance have been asked for and cannot have grown.
    pub fn want_tail(&mut self, key: &TailKey, source: &LogSource, is_final: bool, outbox: &mut Outbox) {
        let is_up_to_date =
            |tail: &Tail| tail.source == *source && (source.exit_code.is_some() || tail.is_final || !is_final);
        if self.tails.get(key).is_some_and(|tail| is_up_to_date(tail) || self.reads.contains_key(&tail.read)) {
            return;
        }
        let read = outbox.read_log(request(source));
        let result = self.tails.remove(key).and_then(|tail| tail.result);
        self.reads.insert(read, Read::Tail(key.clone()));
        self.tails.insert(key.clone(), Tail { source: source.clone(), is_final, read, incoming: Vec::new(), result });
    }

    pub fn add_tail(&self, key: &TailKey, finding: &mut Finding) {
        let Some(Tail { source: LogSource { pod, container, .. }, result, .. }) = self.tails.get(key) else { return };
        let has_lines = matches!(result, Some(TailResult::Lines(logs)) if !logs.lines.is_empty());
        if !has_lines && let Some(lines) = self.last_lines.get(&(pod.clone(), container.clone())) {
            finding.logs = Some(Logs { pod: pod.clone(), container: container.clone(), lines: lines.clone() });
            return;
        }
        match result {
            Some(TailResult::Lines(logs)) if logs.lines.is_empty() => {
                finding.evidence.push("its log is empty".to_owned())
            }
            Some(TailResult::Lines(logs)) => finding.logs = Some(logs.clone()),
            Some(TailResult::Unavailable(reason)) => finding.evidence.push(format!("its log cannot be read: {reason}")),
            None => {}
        }
    }

    /// Follows each instance in the pod that has started. Of a pod that is not new, the earlier lines are left out.
    pub fn follow(&mut self, object: &ObjectRef, pod: Pod<'_>, is_new: bool, purpose: Following, outbox: &mut Outbox) {
        for container in pod.containers().filter(|container| container.has_started()) {
            let instance = (pod.0.uid().clone(), container.name().to_owned(), container.restarts());
            let has_end = (purpose == Following::ToShow && pod.belongs_to_a_job()) || !container.is_running();
            let mut following = 0;
            for read in self.reads.values_mut() {
                if let Read::Follow { instance: followed, will_end, .. } = read {
                    following += 1;
                    *will_end |= has_end && *followed == instance;
                }
            }
            if self.followed.contains(&instance) {
                continue;
            }
            if following >= MAX_FOLLOWED {
                if purpose == Following::ToShow && !self.has_reported_limit {
                    self.has_reported_limit = true;
                    outbox.notify(Update::notice(format!(
                        "the logs of only {MAX_FOLLOWED} containers are followed at a time"
                    )));
                }
                return;
            }
            let tail = if is_new { None } else { Some(TAIL_LINES) };
            let id = outbox.read_log(LogRequest { follow: true, tail, ..request(&LogSource::of(pod, container)) });
            self.followed.insert(instance.clone());
            let pod = pod.0.name().to_owned();
            self.reads.insert(id, Read::Follow { object: object.clone(), instance, pod, will_end: has_end, purpose });
        }
    }

    /// Returns an update that the user should get at once.
    pub fn handle(&mut self, id: StreamId, event: LogEvent) -> Option<Update> {
        match (event, self.reads.get(&id)?) {
            (LogEvent::Lines(lines), Read::Follow { object, instance: (_, container, _), pod, purpose, .. }) => {
                keep_last(self.last_lines.entry((pod.clone(), container.clone())).or_default(), &lines);
                if *purpose == Following::ToKeep {
                    return None;
                }
                Some(Update::Logged {
                    object: object.clone(),
                    logs: Logs { pod: pod.clone(), container: container.clone(), lines },
                })
            }
            (LogEvent::Lines(lines), Read::Tail(key)) => {
                keep_last(&mut self.tails.get_mut(key)?.incoming, &lines);
                None
            }
            (LogEvent::Ended, _) => self.end(id, None),
            (LogEvent::Unavailable(reason), _) => self.end(id, Some(reason)),
        }
    }

    fn end(&mut self, id: StreamId, failure: Option<String>) -> Option<Update> {
        let tail = match self.reads.remove(&id)? {
            Read::Tail(key) => self.tails.get_mut(&key)?,
            Read::Follow { purpose: Following::ToKeep, .. } => return None,
            Read::Follow { pod, .. } => {
                let reason = failure?;
                if self.has_reported_failure {
                    return None;
                }
                self.has_reported_failure = true;
                return Some(Update::notice(format!("cannot follow the log of {pod}: {reason}")));
            }
        };
        let lines = std::mem::take(&mut tail.incoming);
        let has_lines = matches!(&tail.result, Some(TailResult::Lines(logs)) if !logs.lines.is_empty());
        if !has_lines || failure.is_none() && !lines.is_empty() {
            let logs = Logs { pod: tail.source.pod.clone(), container: tail.source.container.clone(), lines };
            tail.result = Some(failure.map_or(TailResult::Lines(logs), TailResult::Unavailable));
        }
        None
    }

    pub fn is_reading_a_tail(&self) -> bool {
        self.reads.values().any(|read| matches!(read, Read::Tail(_)))
    }

    /// Whether a log is followed that will end by itself, so that the report should wait for its last lines.
    pub fn is_following_to_an_end(&self) -> bool {
        self.reads.values().any(|read| matches!(read, Read::Follow { will_end: true, .. }))
    }
}
