//! Drives one tracker for a command, up to the command's deadline, and decides how the command ends.

use std::future::{pending, poll_fn};
use std::pin::{Pin, pin};
use std::task::Poll;
use std::time::Duration;

use super::exchange::{StreamEvent, Streams};
use super::request::{PlainRequest, Request, RequestError, Unanswered};
use super::{Ending, Progress, Session, Shared};
use crate::Outcome;
use crate::diagnoser::Diagnoser;
use crate::json::Json;
use crate::model::time::{Moment, Now};
use crate::spec::target::TargetSpec;
use crate::tracker::Tracker;

/// Once the outcome is decided, the last events and logs get this long to arrive, but never past the deadline.
const MAX_CLOSING_TIME: Duration = Duration::from_secs(10);

/// A tracker with its diagnoser and its streams. A command adds its targets, and then does its work within [`Tracking::run`].
pub struct Tracking {
    session: Session,
    tracker: Shared<Tracker>,
    diagnoser: Shared<Diagnoser>,
    streams: Shared<Streams>,
    stage: Shared<Stage>,
    /// The session's deadline, unless the command has lifted it.
    deadline: Shared<Moment>,
}

#[derive(Clone)]
enum Stage {
    Working,
    /// The work has given its outcome.
    Finished(Outcome),
    /// The verdicts are frozen, and evidence for the diagnosis is gathered until that moment at most.
    Closing(Ending, Moment),
}

impl Tracking {
    pub fn new(session: &Session) -> Self {
        let settings = session.settings();
        Self {
            session: session.clone(),
            tracker: Shared::new(Tracker::new(settings.criteria.clone(), settings.deadline)),
            diagnoser: Shared::new(Diagnoser::new(settings.deadline, settings.follows_logs)),
            streams: Shared::new(Streams::new(session)),
            stage: Shared::new(Stage::Working),
            deadline: Shared::new(settings.deadline),
        }
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    pub fn with_tracker<T>(&self, access: impl FnOnce(&mut Tracker) -> T) -> T {
        self.with_both(|tracker, diagnoser| {
            let result = access(tracker);
            diagnoser.sync_with(tracker);
            result
        })
    }

    fn with_both<T>(&self, access: impl FnOnce(&mut Tracker, &mut Diagnoser) -> T) -> T {
        self.tracker.with(|tracker| self.diagnoser.with(|diagnoser| access(tracker, diagnoser)))
    }

    /// Brings the verdicts and their diagnoses up to date.
    fn judge(&self, now: Now) {
        self.with_both(|tracker, diagnoser| {
            tracker.advance(now, |tracker, judged| diagnoser.advance(tracker, judged, now))
        });
    }

    /// Brings the verdicts up to date, for work that [`Self::run`] does not poll.
    pub(super) fn catch_up(&self) {
        self.take_events();
        self.judge(self.session.now());
    }

    /// Waits until `check` returns a value. It is called only when all verdicts are up to date.
    pub async fn until<T>(&self, mut check: impl FnMut(&mut Tracker, Now) -> Option<T>) -> T {
        let check = || {
            if !self.is_working() {
                return None;
            }
            let now = self.session.now();
            self.with_tracker(|tracker| if tracker.has_work() { None } else { check(tracker, now) })
        };
        self.session.until(check).await
    }

    /// Waits until all verdicts are up to date. If they decide the outcome, it never returns.
    pub async fn all_judged(&self) {
        self.until(|_, _| Some(())).await;
    }

    /// Sends a request, and tells the user of its retries and warnings as notices about `subject`.
    ///
    /// `unanswered` keeps the last error, for the report. Once the outcome is decided, nothing more is sent.
    pub async fn send(
        &self,
        request: PlainRequest,
        subject: &TargetSpec,
        unanswered: &Shared<Unanswered>,
    ) -> Result<Json, RequestError> {
        if !self.is_working() {
            return pending().await;
        }
        unanswered.set(Unanswered::default());
        let on_interim = |reply| {
            self.with_tracker(|tracker| unanswered.with(|unanswered| unanswered.handle(reply, subject, tracker)));
        };
        self.session.send(Request::Plain(request), on_interim).await.into_object()
    }

    /// Gives the outcome, unless there is one. Requests that are under way still get their replies until the end.
    pub fn finish(&self, outcome: Outcome) {
        if self.is_working() {
            self.stage.set(Stage::Finished(outcome));
        }
    }

    /// For a command that has got past all that the deadline limits.
    pub fn lift_deadline(&self) {
        self.deadline.set(Moment(Duration::MAX));
    }

    /// Runs `work` until it gives an outcome, time runs out or the command is halted, and then closes the streams.
    pub async fn run(&self, work: impl Future<Output = Outcome>) -> Ending {
        let mut work = pin!(async {
            self.finish(work.await);
            pending::<()>().await;
        });
        let ending = poll_fn(|_| {
            self.take_events();
            let is_advancing = self.session.is_advancing();
            if is_advancing && !self.is_closing() {
                self.judge_and_poll(work.as_mut());
            } else {
                let _ = self.session.poll_until_stalled(|context| work.as_mut().poll(context));
            }
            if is_advancing { self.poll_ending(self.session.now()) } else { Poll::Pending }
        })
        .await;
        self.streams.with(Streams::close_all);
        self.session.report_progress(|| self.pins());
        self.session.note_change();
        ending
    }

    pub(super) fn is_working(&self) -> bool {
        self.stage.with(|stage| matches!(stage, Stage::Working))
    }

    fn is_closing(&self) -> bool {
        self.stage.with(|stage| matches!(stage, Stage::Closing(..)))
    }

    fn take_events(&self) {
        while let Some((id, event, now)) = self.streams.with(Streams::take_event) {
            self.with_both(|tracker, diagnoser| match event {
                StreamEvent::Observed(observation) if tracker.has_stream(id) => tracker.observe(id, observation, now),
                StreamEvent::Observed(observation) => diagnoser.observe(id, observation, tracker, now),
                StreamEvent::Logged(event) => diagnoser.handle_log(id, event, tracker, now),
            });
            // With `--stable-for`, a lapse counts even if the next event ends it.
            if self.tracker.with(|tracker| tracker.is_checking_stability()) && !self.is_closing() {
                self.judge(now);
            }
        }
    }

    /// Brings the verdicts up to date and lets the work act on them, in turn, until neither has more to do.
    fn judge_and_poll(&self, mut work: Pin<&mut impl Future<Output = ()>>) {
        let now = self.session.now();
        let _ = self.session.poll_until_stalled(|context| {
            self.judge(now);
            let _ = work.as_mut().poll(context);
            if !self.is_working() {
                return Poll::Ready(());
            }
            if self.with_tracker(|tracker| tracker.has_work()) {
                self.session.note_change();
            }
            Poll::Pending
        });
    }

    fn poll_ending(&self, now: Now) -> Poll<Ending> {
        if !self.is_closing()
            && let Some(ending) = self.with_tracker(|tracker| self.decide(tracker, now.moment))
        {
            let limit = self.session.settings().deadline.min(now.moment + MAX_CLOSING_TIME);
            self.stage.set(Stage::Closing(ending, limit));
        }
        let mut poll = Poll::Pending;
        if let Stage::Closing(ending, limit) = self.stage.get() {
            let is_out_of_time =
                self.session.is_halted() || ending.outcome == Outcome::Unreachable || self.session.has_reached(limit);
            if self.with_both(|tracker, diagnoser| diagnoser.close(tracker, is_out_of_time, now)) {
                poll = Poll::Ready(ending);
            }
        } else {
            self.session.wake_at(self.deadline.get());
            let wakes = self.with_both(|tracker, diagnoser| [tracker.next_wake(), diagnoser.next_wake()]);
            for wake in wakes.into_iter().flatten() {
                self.session.wake_at(wake);
            }
        }
        for effect in self.with_tracker(Tracker::take_effects) {
            self.streams.with(|streams| streams.forward(effect));
        }
        poll
    }

    fn decide(&self, tracker: &Tracker, now: Moment) -> Option<Ending> {
        let outcome = match self.stage.get() {
            Stage::Finished(outcome) => Some(outcome),
            Stage::Working | Stage::Closing(..) => None,
        };
        let (outcome, cause) = match (outcome, self.session.halt()) {
            (Some(Outcome::Settled), _) => (Outcome::Settled, None),
            (None | Some(Outcome::Unreachable), Some(halt)) => return Some(halt),
            (Some(Outcome::Failed), _) => (Outcome::Failed, tracker.unmatched()),
            (Some(outcome), _) => (outcome, tracker.obstacle()),
            (None, None) if now >= self.deadline.get() => {
                // A single check runs out of time only if the cluster does not answer.
                let late = if tracker.checks_once { Outcome::Unreachable } else { Outcome::TimedOut };
                (tracker.certain_outcome().unwrap_or(late), tracker.obstacle())
            }
            (None, None) => {
                let cause = tracker.overdue(now)?;
                (tracker.certain_outcome().unwrap_or(Outcome::TimedOut), Some(cause))
            }
        };
        Some(Ending { outcome, cause })
    }

    fn pins(&self) -> Progress {
        self.with_tracker(|tracker| {
            let targets = tracker.targets().map(|(_, target)| target).filter(|target| !target.is_background());
            let pins = targets.filter_map(|target| Some((target.spec.stored_key(), target.pin.clone()?)));
            Progress::Pinned(pins.collect())
        })
    }
}
