//! Commands as state machines over the tracker. Replies, observations and time go in; requests come out.

pub mod apply;
mod change;
pub mod delete;
mod keeping;
mod namespaces;
mod order;
pub mod request;
pub mod task;
#[cfg(test)]
mod timelines;
pub mod wait;

use std::time::Duration;

use self::request::{Reply, Request, RequestId};
use self::task::Task;
use crate::time::{Moment, Now};
use crate::tracker::inquiry::logs::LogNews;
use crate::tracker::stream::{Observation, StreamId};
use crate::tracker::{Effect, Tracker};
use crate::{Criteria, ObjectReport, Outcome, Report};

/// Once the outcome is decided, the last events and logs get this long to arrive, but never past the deadline.
const CLOSING_LIMIT: Duration = Duration::from_secs(10);

/// The part of a run that differs from one command to the next.
trait Command {
    /// Adds its first targets.
    fn begin(&mut self, tracker: &mut Tracker);

    /// Takes news of one of its requests.
    fn on_reply(&mut self, _id: RequestId, _reply: Reply, _tracker: &mut Tracker, _now: Now) {}

    /// Acts on the present verdicts, and says how the command ends if it does now.
    fn step(&mut self, tracker: &mut Tracker, outputs: &mut Vec<Output>, now: Now) -> Option<Outcome>;

    /// Where each of its objects stands.
    fn reports(&self, tracker: &Tracker) -> Vec<ObjectReport>;
}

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
}

/// An outcome, and a cause that belongs to no single object.
type Ending = (Outcome, Option<String>);

/// One command with its tracker and deadline.
pub struct Run {
    command: Box<dyn Command + Send>,
    tracker: Tracker,
    deadline: Moment,
    halted: Option<(Outcome, String)>,
    /// Once it is decided, with the time until which evidence is still gathered.
    ending: Option<(Ending, Moment)>,
}

impl Run {
    /// Begins the command.
    pub fn new(task: Task, Settings { criteria, deadline, follows_logs }: Settings) -> Self {
        let mut tracker = Tracker::new(criteria, deadline);
        (tracker.is_one_look, tracker.inquiry.follows_logs) = (task.looks_once(), follows_logs);
        let mut command = task.into_command();
        command.begin(&mut tracker);
        Self { command, tracker, deadline, halted: None, ending: None }
    }

    /// Takes an input. Nothing is judged until [`Self::advance`], so a burst of inputs costs one judgement.
    pub fn handle(&mut self, input: Input, now: Now) {
        match input {
            Input::Observed(stream, observation) => self.tracker.observe(stream, observation, now),
            Input::Logged(read, news) => self.tracker.hear_log(read, news, now),
            Input::Replied(id, reply) => self.command.on_reply(id, reply, &mut self.tracker, now),
            Input::Halted(outcome, reason) => self.halted = Some((outcome, reason)),
        }
        if self.tracker.is_proving_stability() && self.ending.is_none() {
            self.tracker.advance(now);
        }
    }

    /// Acts on the inputs so far and on the time. A report ends the run.
    pub fn advance(&mut self, now: Now) -> (Vec<Output>, Option<Report>) {
        let mut outputs = Vec::new();
        let halted = self.halted.take();
        let is_halted = halted.is_some();
        if self.ending.is_none() {
            let limit = self.deadline.min(now.moment + CLOSING_LIMIT);
            self.ending = self.decide(halted, &mut outputs, now).map(|ending| (ending, limit));
        }
        let ending = self.ending.take_if(|((outcome, _), limit)| {
            let is_out_of_time = is_halted || *outcome == Outcome::Unreachable || *limit <= now.moment;
            self.tracker.close(is_out_of_time, now)
        });
        outputs.extend(self.tracker.take_effects().into_iter().map(Output::Effect));
        let report = |((outcome, cause), _)| Report {
            outcome,
            cause,
            objects: self.command.reports(&self.tracker),
            elapsed: now.moment.0,
        };
        (outputs, ending.map(report))
    }

    fn decide(&mut self, halted: Option<(Outcome, String)>, outputs: &mut Vec<Output>, now: Now) -> Option<Ending> {
        let outcome = loop {
            self.tracker.advance(now);
            let outcome = self.command.step(&mut self.tracker, outputs, now);
            if outcome.is_some() || !self.tracker.has_work() {
                break outcome;
            }
        };
        match (outcome, halted) {
            (Some(Outcome::Settled), _) => Some((Outcome::Settled, None)),
            (None | Some(Outcome::Unreachable), Some((outcome, reason))) => {
                Some((outcome, Some(reason).filter(|reason| !reason.is_empty())))
            }
            (Some(Outcome::Failed), _) => Some((Outcome::Failed, self.tracker.unmatched())),
            (Some(outcome), _) => Some((outcome, self.tracker.obstacle())),
            (None, None) if now.moment >= self.deadline => {
                // One look runs out of time only if the cluster does not answer.
                let late = if self.tracker.is_one_look { Outcome::Unreachable } else { Outcome::TimedOut };
                Some((self.tracker.foregone_outcome().unwrap_or(late), self.tracker.obstacle()))
            }
            (None, None) => {
                let cause = self.tracker.overdue(now.moment)?;
                Some((self.tracker.foregone_outcome().unwrap_or(Outcome::TimedOut), Some(cause)))
            }
        }
    }

    /// When to call [`Self::advance`] even if nothing arrives.
    pub fn next_wake(&self) -> Moment {
        match self.ending {
            Some((_, limit)) => limit,
            None => self.tracker.next_wake().map_or(self.deadline, |wake| wake.min(self.deadline)),
        }
    }
}
