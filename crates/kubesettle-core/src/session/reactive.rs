//! Commands that react to each reply and verdict. They handle thousands of objects at once, with no future for each.

use std::future::poll_fn;
use std::task::Poll;

use super::request::{Reply, Request, RequestId};
use super::routes::Routes;
use super::tracking::Tracking;
use super::{Output, Progress, Requests, Session};
use crate::model::time::{Moment, Now};
use crate::tracker::Tracker;
use crate::{ObjectReport, Outcome, Report};

/// What a [`Command`] asks for.
pub enum CommandOutput {
    /// Send this. The command chooses the id, and gets it back with each reply.
    Send(RequestId, Box<Request>),
    /// Send new connections to these pods.
    Route(Routes),
    /// Report this to the plan that runs the command, if there is one.
    Progress(Progress),
}

/// A command that is a state machine over a tracker.
pub trait Command {
    /// Adds its first targets.
    fn begin(&mut self, tracker: &mut Tracker, now: Moment);

    /// Takes a reply to one of its requests.
    fn on_reply(&mut self, _id: RequestId, _reply: Reply, _tracker: &mut Tracker, _now: Now) {}

    /// Acts on the present verdicts, and says how the command ends if it does now.
    fn step(&mut self, tracker: &mut Tracker, outputs: &mut Vec<CommandOutput>, now: Now) -> Option<Outcome>;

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

/// Runs the command over a tracker of its own.
pub async fn run(session: &Session, command: &mut impl Command) -> Report {
    let tracking = Tracking::new(session);
    let mut requests = Requests::new(session);
    tracking.with_tracker(|tracker| command.begin(tracker, session.started_at));
    let work = poll_fn(|_| {
        while let Some((id, reply)) = requests.take_reply() {
            tracking.with_tracker(|tracker| command.on_reply(id, reply, tracker, session.now()));
        }
        if session.is_advancing() && tracking.is_working() {
            step(command, &tracking, &mut requests);
        }
        // It goes on taking replies after it has given its outcome.
        Poll::Pending
    });
    let ending = tracking.run(work).await;
    ending.into_report(tracking.with_tracker(|tracker| command.reports(tracker)), command.cause())
}

fn step(command: &mut impl Command, tracking: &Tracking, requests: &mut Requests) {
    let session = tracking.session();
    let now = session.now();
    let mut outputs = Vec::new();
    let outcome = tracking.with_tracker(|tracker| command.step(tracker, &mut outputs, now));
    for output in outputs {
        match output {
            CommandOutput::Send(id, request) => requests.send(id, *request),
            CommandOutput::Route(routes) => session.emit(Output::Route(routes)),
            CommandOutput::Progress(progress) => session.report_progress(|| progress),
        }
    }
    if command.is_open_ended() {
        tracking.lift_deadline();
    }
    if let Some(outcome) = outcome {
        tracking.finish(outcome);
    } else if let Some(wake) = command.next_wake(now.moment) {
        session.wake_at(wake);
    }
}
