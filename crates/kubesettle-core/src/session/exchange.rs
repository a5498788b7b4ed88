//! What passes between a command and the driver, and how each input finds the part of the command that asked for it.
//!
//! Each part numbers its own requests and streams. The driver sees other ids, which are unique in the whole command.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::mpsc::{Receiver, Sender, channel};

use super::request::{Reply, Request, RequestId};
use super::routes::Routes;
use super::{Ending, Session};
use crate::Outcome;
use crate::diagnoser::logs::LogEvent;
use crate::model::cluster::ClusterId;
use crate::model::time::{Moment, Now};
use crate::tracker::Effect;
use crate::tracker::stream::{Observation, StreamId};

/// What the driver gives a command.
pub enum Input {
    /// A stream has reported something.
    Observed(StreamId, Observation),
    /// A read of a log has reported something.
    Logged(StreamId, LogEvent),
    /// A request has a reply, which need not be its last.
    Replied(RequestId, Reply),
    /// The command cannot go on, for this reason, and trying again will not help.
    Halted(Outcome, String),
}

/// What a command asks of the driver.
pub enum Output {
    /// Open or close a stream, or tell the user something.
    Effect(Effect),
    /// Send this.
    Send(RequestId, Box<Request>),
    /// Make no further attempt at that request.
    Cancel(RequestId),
    /// Send no write after this time, other than to a Lease, until a later time is given.
    Permit(Moment),
    /// Send new connections to these pods.
    Route(Routes),
    /// Do this in the cluster of the members, and not in the command's own.
    InMembersCluster(Box<Self>),
}

impl Output {
    fn in_cluster(self, cluster: ClusterId) -> Self {
        match cluster {
            ClusterId::Own => self,
            ClusterId::Members => Self::InMembersCluster(Box::new(self)),
        }
    }

    /// The cluster that it is for, and what is to be done there.
    pub fn parts(&self) -> (ClusterId, &Self) {
        match self {
            Self::InMembersCluster(output) => (ClusterId::Members, output),
            output => (ClusterId::Own, output),
        }
    }

    /// Like [`Self::parts`].
    pub fn into_parts(self) -> (ClusterId, Self) {
        match self {
            Self::InMembersCluster(output) => (ClusterId::Members, *output),
            output => (ClusterId::Own, output),
        }
    }
}

/// An input for one stream.
pub enum StreamEvent {
    Observed(Observation),
    Logged(LogEvent),
}

/// The state that all sessions of one command share with its `Run`.
#[derive(Default)]
pub struct Exchange {
    pub now: Now,
    /// Whether all inputs that have arrived have been handled, so that decisions may be taken.
    pub is_advancing: bool,
    /// Counts the waits that have ended. Polling goes on until a poll ends none.
    pub changes: u64,
    /// The earliest time that a future has asked to be woken at.
    pub wake: Moment,
    pub halt: Option<Ending>,
    pub last_reply_at: Moment,
    /// Until when each lock that has been taken lets the command write, by the key of its Lease.
    pub permits: BTreeMap<String, Moment>,
    pub outputs: Vec<Output>,
    last_id: usize,
    /// By the driver's id: the sender's own id, and where it takes its replies.
    requests: HashMap<RequestId, (RequestId, Sender<IncomingReply>)>,
    streams: HashMap<StreamId, (StreamId, Sender<IncomingEvent>)>,
}

/// An event, with the tracker's id of its stream and the time at which it arrived.
type IncomingEvent = (StreamId, StreamEvent, Now);

struct IncomingReply {
    id: RequestId,
    own_id: RequestId,
    reply: Reply,
}

impl Exchange {
    /// An input for a request or a stream that has been dropped is ignored.
    pub fn deliver(&mut self, input: Input) {
        match input {
            Input::Observed(id, observation) => self.deliver_event(id, StreamEvent::Observed(observation)),
            Input::Logged(id, event) => self.deliver_event(id, StreamEvent::Logged(event)),
            Input::Replied(id, reply) => self.deliver_reply(id, reply),
            Input::Halted(outcome, reason) => self.halt = Some(Ending::new(outcome, reason)),
        }
    }

    fn deliver_event(&self, id: StreamId, event: StreamEvent) {
        if let Some((own_id, sender)) = self.streams.get(&id) {
            drop(sender.send((*own_id, event, self.now)));
        }
    }

    fn deliver_reply(&mut self, id: RequestId, reply: Reply) {
        let Some((own_id, sender)) = self.requests.get(&id) else { return };
        let is_final = reply.is_final();
        drop(sender.send(IncomingReply { id, own_id: *own_id, reply }));
        if is_final {
            self.requests.remove(&id);
            self.last_reply_at = self.now.moment;
        }
    }

    /// Leaves out what has been cancelled before the driver got it. Above all, such a write must not be started.
    pub fn take_outputs(&mut self) -> Vec<Output> {
        let mut outputs = std::mem::take(&mut self.outputs);
        let mut cancelled = HashSet::new();
        let mut closed = HashSet::new();
        for output in &outputs {
            match output {
                Output::Cancel(id) => _ = cancelled.insert(*id),
                Output::Effect(Effect::Close(id)) => _ = closed.insert(*id),
                _ => {}
            }
        }
        // An id that is removed from its set here takes its `Cancel` or `Close` with it.
        outputs.retain(|output| match output.parts().1 {
            Output::Send(id, _) => !cancelled.remove(id),
            Output::Cancel(id) => cancelled.contains(id),
            Output::Effect(Effect::Open(id, _) | Effect::ReadLog(id, _)) => !closed.remove(id),
            Output::Effect(Effect::Close(id)) => closed.contains(id),
            _ => true,
        });
        outputs
    }

    fn next_id(&mut self) -> usize {
        self.last_id += 1;
        self.last_id
    }
}

/// The requests of one part of a command. Dropping it cancels those that have no final reply.
pub struct Requests {
    session: Session,
    unanswered: BTreeSet<RequestId>,
    sender: Sender<IncomingReply>,
    replies: Receiver<IncomingReply>,
}

impl Requests {
    pub fn new(session: &Session) -> Self {
        let (sender, replies) = channel();
        Self { session: session.clone(), unanswered: BTreeSet::new(), sender, replies }
    }

    /// Its replies will have `own_id`.
    pub fn send(&mut self, own_id: RequestId, request: Request) {
        self.send_to(self.session.cluster, own_id, request);
    }

    /// Like [`Self::send`], whichever cluster the session is for.
    pub fn send_to(&mut self, cluster: ClusterId, own_id: RequestId, request: Request) {
        self.session.exchange.with(|exchange| {
            let id = RequestId(exchange.next_id());
            exchange.requests.insert(id, (own_id, self.sender.clone()));
            exchange.outputs.push(Output::Send(id, Box::new(request)).in_cluster(cluster));
            self.unanswered.insert(id);
        });
    }

    pub fn take_reply(&mut self) -> Option<(RequestId, Reply)> {
        let IncomingReply { id, own_id, reply } = self.replies.try_recv().ok()?;
        if reply.is_final() {
            self.unanswered.remove(&id);
        }
        Some((own_id, reply))
    }
}

impl Drop for Requests {
    fn drop(&mut self) {
        self.session.exchange.with(|exchange| {
            for id in &self.unanswered {
                if exchange.requests.remove(id).is_some() {
                    exchange.outputs.push(Output::Cancel(*id));
                }
            }
        });
    }
}

/// The streams of one tracker. Dropping it closes them.
pub struct Streams {
    session: Session,
    /// The driver's id of each open stream, by the tracker's.
    ids: BTreeMap<StreamId, StreamId>,
    sender: Sender<IncomingEvent>,
    events: Receiver<IncomingEvent>,
}

impl Streams {
    pub fn new(session: &Session) -> Self {
        let (sender, events) = channel();
        Self { session: session.clone(), ids: BTreeMap::new(), sender, events }
    }

    /// Passes an effect of the tracker on to the driver.
    pub fn forward(&mut self, effect: Effect) {
        let effect = match effect {
            Effect::Open(own_id, interest) => Effect::Open(self.register(own_id), interest),
            Effect::ReadLog(own_id, request) => Effect::ReadLog(self.register(own_id), request),
            Effect::Close(own_id) => return self.close(own_id),
            Effect::Update(update) => return self.session.notify(update),
            Effect::ReadSecrets(_) => effect,
        };
        self.session.emit(Output::Effect(effect).in_cluster(self.session.cluster));
    }

    pub fn take_event(&mut self) -> Option<IncomingEvent> {
        self.events.try_recv().ok()
    }

    pub fn close_all(&mut self) {
        while let Some(own_id) = self.ids.keys().next() {
            self.close(*own_id);
        }
    }

    fn register(&mut self, own_id: StreamId) -> StreamId {
        self.session.exchange.with(|exchange| {
            let id = StreamId::relayed(exchange.next_id());
            exchange.streams.insert(id, (own_id, self.sender.clone()));
            self.ids.insert(own_id, id);
            id
        })
    }

    fn close(&mut self, own_id: StreamId) {
        let Some(id) = self.ids.remove(&own_id) else { return };
        self.session.exchange.with(|exchange| {
            exchange.streams.remove(&id);
            exchange.outputs.push(Output::Effect(Effect::Close(id)));
        });
    }
}

impl Drop for Streams {
    fn drop(&mut self) {
        self.close_all();
    }
}
