//! Runs one command over a tracker and a diagnoser of its own, up to its deadline.

use std::time::Duration;

use super::request::{Reply, RequestId};
use crate::commands::{Input, Machine, Output, Settings};
use crate::diagnoser::Diagnoser;
use crate::model::pin::Pin;
use crate::model::time::{Moment, Now};
use crate::tracker::Tracker;
use crate::{ObjectReport, Outcome, Report};

/// Once the outcome is decided, the last events and logs get this long to arrive, but never past the deadline.
const MAX_CLOSING_TIME: Duration = Duration::from_secs(10);

/// The part of a run that differs from one command to the next.
pub(crate) trait Command {
    /// Adds its first targets.
    fn begin(&mut self, tracker: &mut Tracker, now: Moment);

    /// Handles a reply to one of its requests.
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

/// How a command ends.
struct Ending {
    outcome: Outcome,
    /// A cause that belongs to no single object.
    cause: Option<String>,
}

/// One command with its tracker, its diagnoser and its deadline.
///
/// It runs in two phases. Until the outcome is decided, the tracker and the command take turns. Then the verdicts
/// stand, and the diagnoser gathers the last evidence for the report.
pub(crate) struct Tracked<C> {
    pub command: C,
    tracker: Tracker,
    diagnoser: Diagnoser,
    deadline: Moment,
    last_step: Moment,
    /// How the driver has said that the command must end.
    halted: Option<Ending>,
    /// Once it is decided, with the time until which evidence is still gathered.
    ending: Option<(Ending, Moment)>,
}

impl<C: Command> Tracked<C> {
    pub fn new(mut command: C, Settings { criteria, deadline, follows_logs, .. }: Settings, now: Moment) -> Self {
        let mut tracker = Tracker::new(criteria, deadline);
        command.begin(&mut tracker, now);
        let diagnoser = Diagnoser::new(deadline, follows_logs);
        Self { command, tracker, diagnoser, deadline, last_step: now, halted: None, ending: None }
    }

    fn deadline(&self) -> Moment {
        if self.command.is_open_ended() { Moment(Duration::MAX) } else { self.deadline }
    }

    /// Brings the verdicts and their diagnoses up to date.
    fn judge(&mut self, now: Now) {
        self.tracker.advance(now, |tracker, judged| self.diagnoser.advance(tracker, judged, now));
    }

    /// Lets the command act on fresh verdicts, until it ends or leaves the tracker nothing to do.
    fn step(&mut self, outputs: &mut Vec<Output>, now: Now) -> Option<Outcome> {
        loop {
            self.judge(now);
            let outcome = self.command.step(&mut self.tracker, outputs, now);
            self.diagnoser.sync_with(&mut self.tracker);
            if outcome.is_some() || !self.tracker.has_work() {
                return outcome;
            }
        }
    }

    /// How the command ends, if it does now. `outcome` is what the command itself says.
    fn decide(&self, outcome: Option<Outcome>, halted: Option<Ending>, now: Now) -> Option<Ending> {
        let tracker = &self.tracker;
        let (outcome, cause) = match (outcome, halted) {
            (Some(Outcome::Settled), _) => (Outcome::Settled, None),
            (None | Some(Outcome::Unreachable), Some(halted)) => return Some(halted),
            (Some(Outcome::Failed), _) => (Outcome::Failed, tracker.unmatched()),
            (Some(outcome), _) => (outcome, tracker.obstacle()),
            (None, None) if now.moment >= self.deadline() => {
                // A single check runs out of time only if the cluster does not answer.
                let late = if tracker.is_one_look { Outcome::Unreachable } else { Outcome::TimedOut };
                (tracker.foregone_outcome().unwrap_or(late), tracker.obstacle())
            }
            (None, None) => {
                let cause = tracker.overdue(now.moment)?;
                (tracker.foregone_outcome().unwrap_or(Outcome::TimedOut), Some(cause))
            }
        };
        Some(Ending { outcome, cause })
    }

    fn report(&self, Ending { outcome, cause }: Ending, now: Now) -> Report {
        Report {
            outcome,
            cause: if outcome == Outcome::Settled { None } else { cause.or_else(|| self.command.cause()) },
            objects: self.command.reports(&self.tracker),
            plan: None,
            steps: Vec::new(),
            elapsed: now.moment.0,
            recording_error: None,
        }
    }
}

impl<C: Command + Send> Machine for Tracked<C> {
    fn handle(&mut self, input: Input, now: Now) {
        match input {
            Input::Observed(id, observation) if self.tracker.has_stream(id) => {
                self.tracker.observe(id, observation, now)
            }
            Input::Observed(id, observation) => self.diagnoser.observe(id, observation, &mut self.tracker, now),
            Input::Logged(id, event) => self.diagnoser.handle_log(id, event, &mut self.tracker, now),
            Input::Replied(id, reply) => {
                self.command.on_reply(id, reply, &mut self.tracker, now);
                self.diagnoser.sync_with(&mut self.tracker);
            }
            Input::Halted(outcome, reason) => {
                let cause = if reason.is_empty() { None } else { Some(reason) };
                self.halted = Some(Ending { outcome, cause });
            }
        }
        if self.tracker.is_checking_stability() && self.ending.is_none() {
            self.judge(now);
        }
    }

    fn advance(&mut self, now: Now) -> (Vec<Output>, Option<Report>) {
        let mut outputs = Vec::new();
        self.last_step = now.moment;
        let halted = self.halted.take();
        let is_halted = halted.is_some();
        if self.ending.is_none() {
            let outcome = self.step(&mut outputs, now);
            let limit = self.deadline.min(now.moment + MAX_CLOSING_TIME);
            self.ending = self.decide(outcome, halted, now).map(|ending| (ending, limit));
        }
        let mut report = None;
        if let Some((ending, limit)) = self.ending.take() {
            let is_out_of_time = is_halted || ending.outcome == Outcome::Unreachable || limit <= now.moment;
            if self.diagnoser.close(&mut self.tracker, is_out_of_time, now) {
                report = Some(self.report(ending, now));
            } else {
                self.ending = Some((ending, limit));
            }
        }
        outputs.extend(self.tracker.take_effects().into_iter().map(Output::Effect));
        (outputs, report)
    }

    fn next_wake(&self) -> Moment {
        if let Some((_, limit)) = &self.ending {
            return *limit;
        }
        let wakes = [self.tracker.next_wake(), self.diagnoser.next_wake(), self.command.next_wake(self.last_step)];
        wakes.into_iter().flatten().fold(self.deadline(), Moment::min)
    }

    fn pins(&self) -> Vec<(String, Pin)> {
        let targets = self.tracker.targets().filter(|(_, target)| !target.is_background());
        targets.filter_map(|(_, target)| Some((target.spec.reference().key(), target.pin.clone()?))).collect()
    }
}
