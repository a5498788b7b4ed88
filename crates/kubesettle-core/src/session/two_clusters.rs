//! A reactive command that has a tracker for each of two clusters.

use std::future::{pending, poll_fn};
use std::task::Poll;

use super::request::{Reply, RequestId};
use super::tracking::Tracking;
use super::{Ending, Requests, Session, join};
use crate::model::cluster::PerCluster;
use crate::model::time::{Moment, Now};
use crate::tracker::Tracker;
use crate::{ObjectReport, Outcome, Report};

pub type Trackers<'a> = PerCluster<&'a mut Tracker>;

/// As [`reactive::Command`](super::reactive::Command).
pub trait Command {
    /// Adds its first targets.
    fn begin(&mut self, trackers: &mut Trackers<'_>, now: Moment);

    /// Takes a reply to one of its requests.
    fn on_reply(&mut self, id: RequestId, reply: Reply, trackers: &mut Trackers<'_>, now: Now);

    /// Acts on the present verdicts, and says how the command ends if it does now.
    fn step(&mut self, trackers: &mut Trackers<'_>, requests: &mut Requests, now: Now) -> Option<Outcome>;

    /// When time alone gives it something to do.
    fn next_wake(&self, now: Moment) -> Option<Moment>;

    /// Where each of its objects stands.
    fn reports(&self, trackers: &Trackers<'_>) -> Vec<ObjectReport>;
}

pub async fn run(session: &Session, command: &mut impl Command) -> Report {
    let trackings = PerCluster::from_fn(|cluster| Tracking::new(&Session { cluster, ..session.clone() }));
    let mut requests = Requests::new(session);
    with_trackers(&trackings, |trackers| command.begin(trackers, session.started_at));
    let work = poll_fn(|_| {
        while let Some((id, reply)) = requests.take_reply() {
            with_trackers(&trackings, |trackers| command.on_reply(id, reply, trackers, session.now()));
        }
        if session.is_advancing() && trackings.own.is_working() {
            step(command, &trackings, &mut requests);
        }
        Poll::Pending
    });
    // The members' tracker is polled second, so that it passes on the effects that a step has caused in it.
    let (own, members) = join(trackings.own.run(work), trackings.members.run(pending())).await;
    first_cause(own, members).into_report(with_trackers(&trackings, |trackers| command.reports(trackers)), None)
}

fn with_trackers<T>(trackings: &PerCluster<Tracking>, access: impl FnOnce(&mut Trackers<'_>) -> T) -> T {
    trackings.own.with_tracker(|own| trackings.members.with_tracker(|members| access(&mut PerCluster { own, members })))
}

fn step(command: &mut impl Command, trackings: &PerCluster<Tracking>, requests: &mut Requests) {
    let session = trackings.own.session();
    let now = session.now();
    trackings.members.catch_up();
    if let Some(outcome) = with_trackers(trackings, |trackers| command.step(trackers, requests, now)) {
        trackings.iter().for_each(|tracking| tracking.finish(outcome));
        return;
    }
    if trackings.members.with_tracker(|tracker| tracker.has_work()) {
        session.note_change();
    }
    if let Some(wake) = command.next_wake(now.moment) {
        session.wake_at(wake);
    }
}

/// The two differ only at a time limit, when each has given the outcome of its own targets.
fn first_cause(own: Ending, members: Ending) -> Ending {
    match own.outcome {
        Outcome::TimedOut if members.outcome != Outcome::TimedOut => members,
        _ => own,
    }
}
