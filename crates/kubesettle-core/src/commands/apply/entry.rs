//! One object on its way through an apply, and what must happen before it can be written.

use std::sync::Arc;

use super::planned::{Forecast, Part, Planned, RUN, Replacement};
use crate::json::text;
use crate::model::object::{Object, Uid};
use crate::model::resource::{JOBS, PODS};
use crate::model::views::job::Job;
use crate::model::views::pod::Pod;
use crate::model::views::run::{Run, is_backup};
use crate::model::views::workload::StatefulSet;
use crate::ordering::Phase;
use crate::rules::Verdict;
use crate::session::request::Unanswered;
use crate::tracker::removal::being_deleted;
use crate::tracker::streams::NotSynced;
use crate::tracker::{Existing, TargetId, Tracker};
use crate::{Change, ObjectReport, State, Update};

pub enum Stage {
    /// It waits for its wave, or for other objects to settle.
    Gated,
    Queued,
    /// An object of its name is in the way. This says how.
    Held(State, String),
    /// The object that it replaces is being asked to go.
    Removing(Uid, Unanswered),
    /// An earlier run has started it and it has gone, so its events are being read.
    ReadingEvents(Unanswered),
    Sent {
        before: Option<Arc<Object>>,
        was_absent: bool,
        unanswered: Unanswered,
    },
    Written(Change),
    /// It ended without a wait: refused, or checked by a dry run.
    Decided(Verdict, Option<Change>),
    LeftOut,
}

/// What is to be done for an object whose turn it is.
pub enum Move {
    Write(Existing),
    Remove(Arc<Object>),
    /// Wait for this Job of an earlier run. A write could meet its removal, and create it again.
    Follow(Arc<Object>),
    ReadEvents,
    Decide(Verdict),
}

pub struct Entry {
    pub planned: Planned,
    pub tracked: Option<TargetId>,
    pub stage: Stage,
    /// Whether the server has refused to change the object that exists.
    pub is_in_the_way: bool,
    /// The object that we have deleted to make room for it.
    pub replaced: Option<Uid>,
}

fn is_only_held_by_its_pods(object: &Object) -> bool {
    object.is_terminating() && object.finalizers().all(|finalizer| finalizer == "foregroundDeletion")
}

impl Entry {
    pub fn new(planned: Planned) -> Self {
        let stage = match &planned.forecast {
            _ if planned.part == Part::Nothing => Stage::LeftOut,
            Forecast::Refused(reason) => {
                Stage::Decided(Verdict::failed(format!("the write would be refused: {reason}")), None)
            }
            _ => Stage::Gated,
        };
        Self { planned, tracked: None, stage, is_in_the_way: false, replaced: None }
    }

    /// `None` while it must wait.
    pub fn next_move(&mut self, tracker: &mut Tracker) -> Option<Move> {
        let Some(target) = self.tracked.and_then(|id| tracker.target(id)) else {
            return Some(Move::Write(Existing::Unreadable(NotSynced::Pending)));
        };
        let is_hook = matches!(self.planned.replacement, Replacement::EachRun(_));
        if let Some(started) = &self.planned.started {
            match tracker.existing(&target.spec) {
                Existing::Absent => return Some(Move::ReadEvents),
                Existing::Present(live) if started.is(&live) && !(is_hook && Run(&live).has_failed()) => {
                    // One that has failed and is being deleted is written again once it has gone.
                    if !(started.has_failed && live.is_terminating()) {
                        return Some(Move::Follow(live));
                    }
                }
                Existing::Present(_) => self.planned.started = None,
                Existing::NotYetListed | Existing::Unreadable(_) => {}
            }
        }
        let must_know = self.is_in_the_way || is_hook || self.planned.started.is_some();
        let once_gone = |doomed| format!("{}; it will be written once it has gone", being_deleted(doomed));
        // A write waits for its kind's list, which shows whose fields it meets and puts the watch ahead of it.
        let (state, message) = match (target.live.as_ref().filter(|_| !target.is_gone), tracker.existing(&target.spec))
        {
            (Some(written), _) => (State::Terminating, once_gone(&written.object)),
            (None, Existing::Present(live))
                if self.replaced.as_ref() == Some(live.uid()) && is_only_held_by_its_pods(&live) =>
            {
                (State::Terminating, "the one before is being deleted; it will be written once it has gone".to_owned())
            }
            (None, Existing::Present(live)) if live.is_terminating() => (State::Terminating, once_gone(&live.clone())),
            (None, Existing::Present(live)) if self.replaced.as_ref() == Some(live.uid()) => return None,
            (None, Existing::Present(live)) if must_know => match self.meet(live) {
                Some(next) => return Some(next),
                None => {
                    let running =
                        "an earlier run has not finished; it will be replaced once it has, or has been deleted";
                    (State::Progressing, running.to_owned())
                }
            },
            (None, Existing::Unreadable(NotSynced::Denied(reason))) if must_know => {
                return Some(Move::Decide(Verdict::failed(format!("it cannot be replaced safely: {reason}"))));
            }
            (None, Existing::Unreadable(_)) if must_know => return None,
            (None, Existing::NotYetListed) => return None,
            (None, existing) => return Some(Move::Write(existing)),
        };
        if !matches!(&self.stage, Stage::Held(_, told) if *told == message) {
            tracker.notify(Update::notice_about(self.planned.target.reference(), message.clone()));
            self.stage = Stage::Held(state, message);
        }
        None
    }

    /// What to do about an object that may have to be replaced. `None` while it is still running.
    fn meet(&self, live: Arc<Object>) -> Option<Move> {
        let Planned { target, place, replacement, .. } = &self.planned;
        let (is_running, has_failed) = match &target.resource {
            it if *it == JOBS => (Job(&live).is_running(), Job(&live).failure().is_some()),
            it if *it == PODS && target.runs_once() => (!Pod(&live).has_ended(), Pod(&live).has_failed()),
            _ if target.runs_once() => (Run(&live).may_be_running(), Run(&live).has_failed()),
            _ => (false, false),
        };
        if let (Replacement::EachRun(run), false) = (replacement, self.is_in_the_way) {
            let is_of = |phase| text(&live.annotations()[RUN]) == Replacement::stamp(run, phase);
            if [Phase::Main, Phase::Post].into_iter().any(|later| later > place.wave.phase && is_of(later)) {
                return Some(Move::Decide(Verdict::ready("it has run, and has been started again for a later phase")));
            }
            if is_of(place.wave.phase) && !has_failed {
                return Some(Move::Write(Existing::Present(live)));
            }
            if is_backup(&target.resource.kind) {
                return Some(Move::Decide(Verdict::failed(
                    "it has run before, and deleting it to run it again could delete data; give it a generateName",
                )));
            }
        }
        if StatefulSet(&live).deletes_claims("whenDeleted") {
            return Some(Move::Decide(Verdict::failed(
                "it was not recreated, as deleting it would delete its volumes",
            )));
        }
        (!is_running).then_some(Move::Remove(live))
    }

    /// The verdict on an object that the server will not change, and that we will not replace.
    pub fn unchangeable(&self, reason: &str) -> Verdict {
        let reason = if self.is_in_the_way { reason.to_owned() } else { self.planned.with_recreate_advice(reason) };
        Verdict::failed(format!("the write was refused: {reason}"))
    }

    pub fn is_retrying(&self) -> bool {
        match &self.stage {
            Stage::Sent { unanswered, .. } | Stage::Removing(_, unanswered) | Stage::ReadingEvents(unanswered) => {
                unanswered.is_retrying()
            }
            _ => false,
        }
    }

    /// `gate` says what a gated object waits for.
    pub fn report(&self, tracker: &Tracker, gate: impl FnOnce() -> Option<String>) -> Option<ObjectReport> {
        let target = &self.planned.target;
        let unwritten = |message: String| target.report(Verdict::unsettled(State::Unknown, message));
        Some(match &self.stage {
            Stage::Gated => {
                unwritten(gate().map_or("it was not written".to_owned(), |it| format!("it was not written, as {it}")))
            }
            Stage::Queued if self.replaced.is_some() => unwritten("it was deleted, and not created again".to_owned()),
            Stage::Queued => unwritten("it was not written".to_owned()),
            Stage::Held(state, message) => target.report(Verdict::unsettled(*state, message)),
            Stage::Removing(_, unanswered) => target.report(unanswered.verdict("deletion")),
            Stage::ReadingEvents(unanswered) => target.report(unanswered.verdict("read of its events")),
            Stage::Sent { unanswered, .. } => target.report(unanswered.verdict("write")),
            Stage::Decided(verdict, change) => ObjectReport { change: *change, ..target.report(verdict.clone()) },
            Stage::Written(change) => ObjectReport { change: Some(*change), ..tracker.target(self.tracked?)?.report() },
            Stage::LeftOut => return None,
        })
    }
}
