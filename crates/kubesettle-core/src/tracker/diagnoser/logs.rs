//! Asks for containers' logs: the last lines of one that a finding is about, and with `--logs` all of the new ones.

use std::collections::{BTreeMap, BTreeSet};

use crate::diagnosis::symptom::LogSource;
use crate::model::object::Uid;
use crate::model::time::Tick;
use crate::model::views::pod::Pod;
use crate::tracker::stream::StreamId;
use crate::tracker::{Effect, TargetId};
use crate::{Finding, Logs, ObjectRef, Update};

const TAIL_LINES: usize = 20;
/// Each costs a connection through the API server to a node.
const MAX_FOLLOWED: usize = 16;

/// A read of one container's log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogRequest {
    /// The pod's namespace.
    pub namespace: String,
    /// The pod's name.
    pub pod: String,
    /// The names of the Secrets that the pod uses. Their values must be known before a line is passed on.
    pub secrets: BTreeSet<String>,
    /// The container's name.
    pub container: String,
    /// Whether the instance before the present one is meant.
    pub previous: bool,
    /// Whether to go on until the instance ends.
    pub follow: bool,
    /// How many of the lines so far, if not all.
    pub tail: Option<usize>,
}

/// What a read of a log reports.
#[derive(Clone, Debug)]
pub enum LogNews {
    /// These lines came.
    Lines(Vec<String>),
    /// There is no more.
    Ended,
    /// There is no more, for this reason.
    Unavailable(String),
}

/// Holds the lines for one of a target's findings. They stay in it when the finding moves to another pod or cause.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    target: TargetId,
    container: String,
    exit_code: Option<i64>,
    /// Among the findings that agree in all the rest.
    place: usize,
}

impl Slot {
    /// The first for this source that is not among those taken, to which it is added.
    pub fn next(target: TargetId, source: &LogSource, taken: &mut Vec<Self>) -> Self {
        let mut slot = Self { target, container: source.container.clone(), exit_code: source.exit_code, place: 0 };
        while taken.contains(&slot) {
            slot.place += 1;
        }
        taken.push(slot.clone());
        slot
    }
}

struct Tail {
    source: LogSource,
    /// Whether it was asked for as the command was ending.
    is_last: bool,
    read: StreamId,
    incoming: Vec<String>,
    /// A pod can go at any time, and its log with it, so lines once read are kept until better ones come.
    result: Option<Result<Logs, String>>,
}

enum Read {
    Tail(Slot),
    Follow { object: ObjectRef, instance: Instance, pod: String, will_end: bool },
}

/// A pod, a container of it, and its number of restarts.
type Instance = (Uid, String, usize);

#[derive(Default)]
pub struct LogReader {
    tails: BTreeMap<Slot, Tail>,
    followed: BTreeSet<Instance>,
    reads: BTreeMap<StreamId, Read>,
    told: BTreeSet<&'static str>,
}

/// The tracker's means of asking for something.
pub struct Requests<'a> {
    pub tick: &'a mut Tick,
    pub effects: &'a mut Vec<Effect>,
}

impl Requests<'_> {
    fn send(&mut self, source: &LogSource, follow: bool, tail: Option<usize>) -> StreamId {
        let LogSource { namespace, pod, secrets, container, is_previous: previous, .. } = source.clone();
        let id = StreamId(self.tick.next());
        let request = LogRequest { namespace, pod, secrets, container, previous, follow, tail };
        self.effects.push(Effect::ReadLog(id, request));
        id
    }
}

impl LogReader {
    /// Reads the last lines, unless those of this very instance have been asked for and cannot have grown.
    pub fn want_tail(&mut self, slot: &Slot, source: &LogSource, is_last: bool, requests: &mut Requests<'_>) {
        let is_up_to_date =
            |tail: &Tail| tail.source == *source && (source.exit_code.is_some() || tail.is_last >= is_last);
        if self.tails.get(slot).is_some_and(|tail| is_up_to_date(tail) || self.reads.contains_key(&tail.read)) {
            return;
        }
        let read = requests.send(source, false, Some(TAIL_LINES));
        let result = self.tails.remove(slot).and_then(|tail| tail.result);
        self.reads.insert(read, Read::Tail(slot.clone()));
        self.tails.insert(slot.clone(), Tail { source: source.clone(), is_last, read, incoming: Vec::new(), result });
    }

    pub fn add_tail(&self, slot: &Slot, finding: &mut Finding) {
        match self.tails.get(slot).and_then(|tail| tail.result.as_ref()) {
            Some(Ok(logs)) if logs.lines.is_empty() => finding.evidence.push("its log is empty".to_owned()),
            Some(Ok(logs)) => finding.logs = Some(logs.clone()),
            Some(Err(reason)) => finding.evidence.push(format!("its log cannot be read: {reason}")),
            None => {}
        }
    }

    /// Follows each instance in the pod that has started. Of a pod that is not new, the earlier lines are left out.
    pub fn follow(&mut self, object: &ObjectRef, pod: Pod<'_>, is_new: bool, requests: &mut Requests<'_>) {
        for container in pod.containers().filter(|container| container.has_started()) {
            let instance = (pod.0.uid().clone(), container.name().to_owned(), container.restarts());
            let has_end = pod.belongs_to_a_job() || !container.is_running();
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
                let notice = format!("the logs of only {MAX_FOLLOWED} containers are followed at a time");
                return requests.effects.extend(self.once("limit", notice).map(Effect::Update));
            }
            let id = requests.send(&LogSource::of(pod, container), true, (!is_new).then_some(TAIL_LINES));
            self.followed.insert(instance.clone());
            let (object, pod) = (object.clone(), pod.0.name().to_owned());
            self.reads.insert(id, Read::Follow { object, instance, pod, will_end: has_end });
        }
    }

    fn once(&mut self, topic: &'static str, notice: String) -> Option<Update> {
        self.told.insert(topic).then_some(Update::notice(notice))
    }

    /// Gives what the user should be told at once.
    pub fn hear(&mut self, id: StreamId, news: LogNews) -> Option<Update> {
        match (news, self.reads.get(&id)?) {
            (LogNews::Lines(lines), Read::Follow { object, instance: (_, container, _), pod, .. }) => {
                Some(Update::Logged {
                    object: object.clone(),
                    logs: Logs { pod: pod.clone(), container: container.clone(), lines },
                })
            }
            (LogNews::Lines(lines), Read::Tail(slot)) => {
                let incoming = &mut self.tails.get_mut(slot)?.incoming;
                incoming.extend(lines);
                incoming.drain(..incoming.len().saturating_sub(TAIL_LINES));
                None
            }
            (LogNews::Ended, _) => self.end(id, None),
            (LogNews::Unavailable(reason), _) => self.end(id, Some(reason)),
        }
    }

    fn end(&mut self, id: StreamId, failure: Option<String>) -> Option<Update> {
        let tail = match self.reads.remove(&id)? {
            Read::Tail(slot) => self.tails.get_mut(&slot)?,
            Read::Follow { pod, .. } => {
                return self.once("failure", format!("cannot follow the log of {pod}: {}", failure?));
            }
        };
        let lines = std::mem::take(&mut tail.incoming);
        let has_lines = tail.result.as_ref().is_some_and(|it| it.as_ref().is_ok_and(|logs| !logs.lines.is_empty()));
        if !has_lines || failure.is_none() && !lines.is_empty() {
            let logs = Logs { pod: tail.source.pod.clone(), container: tail.source.container.clone(), lines };
            tail.result = Some(failure.map_or(Ok(logs), Err));
        }
        None
    }

    /// Whether lines are to come that the report should wait for.
    pub fn is_reading(&self, counts_tails: bool) -> bool {
        self.reads.values().any(|read| match read {
            Read::Tail(_) => counts_tails,
            Read::Follow { will_end, .. } => *will_end,
        })
    }
}
