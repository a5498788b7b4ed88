//! What is asked of the driver.

use std::collections::BTreeSet;

use super::stream::StreamId;
use crate::Update;
use crate::model::interest::Interest;
use crate::model::time::Tick;
use crate::model::views::container_output::PodOutput;

/// Something that the driver must do.
#[derive(Debug)]
pub enum Effect {
    /// List these objects, never from a stale cache, and then watch them.
    Open(StreamId, Box<Interest>),
    /// Stop this stream.
    Close(StreamId),
    /// Read this log, once.
    ReadLog(StreamId, LogRequest),
    /// Learn the values of a pod's Secrets before passing on any later update or the report, which may quote the pod.
    ReadSecrets(Box<PodOutput>),
    /// Pass this on to the user.
    Update(Update),
}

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
    /// Whether to read the log of the container's previous instance.
    pub previous: bool,
    /// Whether to go on until the instance ends.
    pub follow: bool,
    /// How many of the lines so far, if not all.
    pub tail: Option<usize>,
}

/// The effects that the driver has yet to take, and the counter that gives out ids.
///
/// All that takes part in one command shares one outbox, so that ids are unique and effects stay in order. A recording
/// can be replayed only if the same inputs lead to the same streams, in the same order.
#[derive(Default)]
pub struct Outbox {
    tick: Tick,
    effects: Vec<Effect>,
}

impl Outbox {
    /// The last tick that was given out.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    pub fn next_tick(&mut self) -> Tick {
        self.tick.next()
    }

    pub fn open(&mut self, interest: Interest) -> StreamId {
        let id = StreamId(self.next_tick());
        self.effects.push(Effect::Open(id, Box::new(interest)));
        id
    }

    pub fn close(&mut self, id: StreamId) {
        self.effects.push(Effect::Close(id));
    }

    pub fn read_log(&mut self, request: LogRequest) -> StreamId {
        let id = StreamId(self.next_tick());
        self.effects.push(Effect::ReadLog(id, request));
        id
    }

    pub fn read_secrets(&mut self, output: PodOutput) {
        self.effects.push(Effect::ReadSecrets(Box::new(output)));
    }

    pub fn notify(&mut self, update: Update) {
        self.effects.push(Effect::Update(update));
    }

    pub(super) fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }
}
