//! Runs one command over a tracker of its own, up to its deadline.

use std::time::Duration;

use super::request::{Reply, RequestId};
use crate::commands::{Input, Machine, Output, Settings};
use crate::model::pin::Pin;
use crate::model::time::{Moment, Now};
use crate::tracker::Tracker;
use crate::{ObjectReport, Outcome, Report};

/// Once the outcome is decided, the last events and logs get this long to arrive, but never past the deadline.
const CLOSING_LIMIT: Duration = Duration::from_secs(10);

/// The part of a run that differs from one command to the next.
pub(crate) trait Command {
    /// Adds its first targets.
    fn begin(&mut self, tracker: &mut Tracker, now: Moment);

    /// Takes news of one of its requests.
    fn on_reply(&mut self, _id: RequestId, _reply: Reply, _tracker: &mut Tracker, _now: Now) {}

    /// Acts on the present verdicts, and says how the command ends if it does now.
    fn step(&mut self, tracker: &mut Tracker, outputs: &mut Vec<Output>, now: Now) -> Option<Outcome>;

    /// When time alone gives it something to do.
    fn next_wake(&self, _now: Moment) -> Option<Moment> {
        None
    }

    /// Whether it has got past all that the deadline limits.
    fn is_open_ended(&self) -> bool {
        false
    }

    /// Why it has not succeeded, where no object's report shows that.
    fn cause(&self) -> Option<String> {
        None
    }

    /// Where each of its objects stands.
    fn reports(&self, tracker: &Tracker) -> Vec<ObjectReport>;
}

/// An outcome, and a cause that belongs to no single object.
type Ending = (Outcome, Option<String>);

/// One command with its tracker and deadline.
pub(crate) struct Tracked<C> {
    pub command: C,
    tracker: Tracker,
    deadline: Moment,
    last_step: Moment,
    halted: Option<(Outcome, String)>,
    /// Once it is decided, with the time until which evidence is still gathered.
    ending: Option<(Ending, Moment)>,
}

impl<C: Command> Tracked<C> {
    pub fn new(mut command: C, Settings { criteria, deadline, follows_logs, .. }: Settings, now: Moment) -> Self {
        let mut tracker = Tracker::new(criteria, deadline);
        tracker.diagnoser.follows_logs = follows_logs;
        command.begin(&mut tracker, now);
        Self { command, tracker, deadline, last_step: now, halted: None, ending: None }
    }

    fn deadline(&self) -> Moment {
        if self.command.is_open_ended() { Moment(Duration::MAX) } else { self.deadline }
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
            (None, None) if now.moment >= self.deadline() => {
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
}

impl<C: Command + Send> Machine for Tracked<C> {
    fn handle(&mut self, input: Input, now: Now) {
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

    fn advance(&mut self, now: Now) -> (Vec<Output>, Option<Report>) {
        let mut outputs = Vec::new();
        self.last_step = now.moment;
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
        let report = |((outcome, cause), _): (Ending, _)| Report {
            outcome,
            cause: if outcome == Outcome::Settled { None } else { cause.or_else(|| self.command.cause()) },
            objects: self.command.reports(&self.tracker),
            plan: None,
            steps: Vec::new(),
            elapsed: now.moment.0,
            recording_error: None,
        };
        (outputs, ending.map(report))
    }

    fn next_wake(&self) -> Moment {
        let wakes = self.tracker.next_wake().into_iter().chain(self.command.next_wake(self.last_step));
        self.ending.as_ref().map_or_else(|| wakes.fold(self.deadline(), Moment::min), |(_, limit)| *limit)
    }

    fn pins(&self) -> Vec<(String, Pin)> {
        let targets = self.tracker.targets().filter(|(_, target)| !target.is_aside);
        targets.filter_map(|(_, target)| Some((target.spec.reference().key(), target.pin.clone()?))).collect()
    }
}
