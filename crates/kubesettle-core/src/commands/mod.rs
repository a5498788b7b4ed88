//! Commands as state machines over the tracker. Replies, observations and time go in; requests come out.

pub mod apply;
pub mod change;
pub mod delete;
pub mod forward;
mod namespaces;
pub mod network;
pub mod plan;
pub mod scale;
mod scaler;
mod schedule;
pub mod swap;
pub mod task;
pub mod wait;

use std::num::NonZeroU16;

use self::forward::Routes;
use self::task::Task;
use crate::model::pin::Pin;
use crate::model::time::{Moment, Now};
use crate::session::request::{Reply, Request, RequestId};
use crate::session::tracked::Command;
use crate::tracker::Effect;
use crate::tracker::diagnoser::logs::LogNews;
use crate::tracker::stream::{Observation, StreamId};
use crate::{Criteria, Outcome, Report, Update};

/// What the driver tells a run.
pub enum Input {
    /// A stream has reported something.
    Observed(StreamId, Observation),
    /// There is news of a read of a log.
    Logged(StreamId, LogNews),
    /// There is news of a request.
    Replied(RequestId, Reply),
    /// The command cannot go on, for this reason, and trying again will not help.
    Halted(Outcome, String),
}

/// What a run asks of the driver.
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
    /// A swap has settled on this total. Only a plan has a use for that.
    Swapping(u32),
    /// The events of a Job that has gone show how it ended. This too is for a plan.
    JobEnded {
        /// Its key in the plan's state.
        job: String,
        /// Otherwise it has failed.
        has_succeeded: bool,
    },
}

impl Output {
    fn notice(text: impl Into<String>) -> Self {
        Self::Effect(Effect::Update(Update::notice(text)))
    }
}

/// What every command is run with.
#[derive(Clone)]
pub struct Settings {
    /// How much evidence "settled" needs.
    pub criteria: Criteria,
    /// The limit for the whole command.
    pub deadline: Moment,
    /// Whether to follow the logs of new pods.
    pub follows_logs: bool,
    /// How many writes may be under way at once.
    pub concurrency: NonZeroU16,
}

/// More makes a small API server no faster, and is soon throttled by a large one.
pub const DEFAULT_CONCURRENCY: NonZeroU16 = NonZeroU16::new(16).unwrap();

/// A command under way. It has one tracker, or is made of other commands.
pub trait Machine: Send {
    fn handle(&mut self, input: Input, now: Now);

    fn advance(&mut self, now: Now) -> (Vec<Output>, Option<Report>);

    fn next_wake(&self) -> Moment;

    /// What each of its objects was measured against, by the object's key.
    fn pins(&self) -> Vec<(String, Pin)> {
        Vec::new()
    }
}

/// The command that the driver runs.
pub struct Run(Box<dyn Machine>);

impl Run {
    /// Begins the command.
    pub fn new(task: Task, settings: Settings) -> Self {
        Self(task.start(settings, Moment::default()))
    }

    /// Takes an input. Nothing is judged until [`Self::advance`], so a burst of inputs costs one judgement.
    pub fn handle(&mut self, input: Input, now: Now) {
        self.0.handle(input, now);
    }

    /// Acts on the inputs so far and on the time. A report ends the run.
    pub fn advance(&mut self, now: Now) -> (Vec<Output>, Option<Report>) {
        self.0.advance(now)
    }

    /// When to call [`Self::advance`] even if nothing arrives.
    pub fn next_wake(&self) -> Moment {
        self.0.next_wake()
    }
}
