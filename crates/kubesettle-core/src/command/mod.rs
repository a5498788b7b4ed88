//! Commands as state machines over the tracker. Replies, observations and time go in; requests come out.

pub mod apply;
mod change;
pub mod delete;
mod keeping;
mod namespaces;
mod order;
pub mod request;
#[cfg(test)]
mod timelines;
pub mod wait;

use self::request::{Reply, Request, RequestId};
use crate::time::{Moment, Now};
use crate::tracker::stream::{Observation, StreamId};
use crate::tracker::{Effect, Tracker};
use crate::{Criteria, ObjectReport, Outcome, Report};

/// The part of a run that differs from one command to the next.
pub trait Command {
    /// Adds its first targets.
    fn begin(&mut self, tracker: &mut Tracker);

    /// Takes news of one of its requests.
    fn on_reply(&mut self, _id: RequestId, _reply: Reply, _tracker: &mut Tracker, _now: Now) {}

    /// Acts on the present verdicts, and says how the command ends if it does now.
    fn step(&mut self, tracker: &mut Tracker, outputs: &mut Vec<Output>, now: Now) -> Option<Outcome>;

    /// Whether it takes one look, and so needs no watch.
    fn looks_once(&self) -> bool {
        false
    }

    /// Where each of its objects stands.
    fn reports(&self, tracker: &Tracker) -> Vec<ObjectReport>;
}

/// What the driver tells a run.
pub enum Input {
    /// A stream has reported something.
    Observed(StreamId, Observation),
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
}

/// One command with its tracker and deadline.
pub struct Run<C> {
    command: C,
    tracker: Tracker,
    deadline: Moment,
    halted: Option<(Outcome, String)>,
}

impl<C: Command> Run<C> {
    /// Begins the command.
    pub fn new(mut command: C, criteria: Criteria, deadline: Moment) -> Self {
        let mut tracker = Tracker::new(criteria);
        tracker.is_one_look = command.looks_once();
        command.begin(&mut tracker);
        Self { command, tracker, deadline, halted: None }
    }

    /// Takes an input. Nothing is judged until [`Self::advance`], so a burst of inputs costs one judgement.
    pub fn handle(&mut self, input: Input, now: Now) {
        match input {
            Input::Observed(stream, observation) => self.tracker.observe(stream, observation, now),
            Input::Replied(id, reply) => self.command.on_reply(id, reply, &mut self.tracker, now),
            Input::Halted(outcome, reason) => self.halted = Some((outcome, reason)),
        }
        if self.tracker.is_proving_stability() {
            self.tracker.advance(now);
        }
    }

    /// Acts on the inputs so far and on the time. A report ends the run.
    pub fn advance(&mut self, now: Now) -> (Vec<Output>, Option<Report>) {
        let mut outputs = Vec::new();
        let outcome = loop {
            self.tracker.advance(now);
            let outcome = self.command.step(&mut self.tracker, &mut outputs, now);
            if outcome.is_some() || !self.tracker.has_work() {
                break outcome;
            }
        };
        outputs.extend(self.tracker.take_effects().into_iter().map(Output::Effect));
        let ending = match (outcome, self.halted.take()) {
            (Some(Outcome::Settled), _) => Some((Outcome::Settled, None)),
            (None | Some(Outcome::Unreachable), Some((outcome, reason))) => Some((outcome, Some(reason))),
            (Some(Outcome::Failed), _) => Some((Outcome::Failed, self.tracker.unmatched())),
            (Some(outcome), _) => Some((outcome, self.tracker.obstacle())),
            (None, None) if now.moment >= self.deadline => {
                // One look runs out of time only if the cluster does not answer.
                let late = if self.tracker.is_one_look { Outcome::Unreachable } else { Outcome::TimedOut };
                Some((self.tracker.dead_end().unwrap_or(late), self.tracker.obstacle()))
            }
            (None, None) => self.tracker.overdue(now.moment).map(|cause| (Outcome::TimedOut, Some(cause))),
        };
        (
            outputs,
            ending.map(|(outcome, cause)| Report { outcome, cause, objects: self.command.reports(&self.tracker) }),
        )
    }

    /// When to call [`Self::advance`] even if nothing arrives.
    pub fn next_wake(&self) -> Moment {
        self.tracker.next_wake().map_or(self.deadline, |wake| wake.min(self.deadline))
    }
}
