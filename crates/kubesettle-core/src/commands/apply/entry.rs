//! One object on its way through an apply, and what must happen before it can be written.

use std::sync::Arc;

use crate::json::text;
use crate::model::annotations::RUN;
use crate::model::object::{Object, Uid};
use crate::model::resource::{JOBS, PODS};
use crate::model::views::job::Job;
use crate::model::views::pod::Pod;
use crate::model::views::run::{Run, is_backup};
use crate::model::views::workload::StatefulSet;
use crate::ordering::Phase;
use crate::rules::Verdict;
use crate::session::request::Unanswered;
use crate::task::apply::{ApplyMode, BACKUP_HAS_RUN, Planned, Precheck, Replacement};
use crate::tracker::removal::being_deleted;
use crate::tracker::streams::NotSynced;
use crate::tracker::{Existing, TargetId, Tracker};
use crate::{Change, ObjectReport, State, Update};

pub enum Stage {
    /// It waits for its wave, or for other objects to settle.
    Gated,
    /// It waits for its turn in the schedule.
    Queued,
    /// An object of its name is in the way. The state and the message say how.
    Blocked(State, String),
    /// The object that it replaces is being deleted, and the server has yet to answer.
    Removing(Uid, Unanswered),
    /// An earlier run has started it and it has gone, so its events are being read.
    ReadingEvents(Unanswered),
    /// The server has yet to answer the write.
    Sent { before: Option<Arc<Object>>, was_absent: bool, unanswered: Unanswered },
    /// The tracker waits for it.
    Written(Change),
    /// It ended without a wait: refused, or checked by a dry run.
    Decided(Verdict, Option<Change>),
    /// It is neither written nor reported.
    LeftOut,
}

/// What is to be done for an object whose turn it is.
pub enum Action {
    Write(Existing),
    /// The object is still as a release's check has found it: unchanged.
    SkipWrite(Arc<Object>),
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
    pub is_immutable: bool,
    /// The object that we have deleted to make room for it.
    pub replaced: Option<Uid>,
}

fn is_only_held_by_its_pods(object: &Object) -> bool {
    object.is_terminating() && object.finalizers().all(|finalizer| finalizer == "foregroundDeletion")
}

impl Entry {
    pub fn new(planned: Planned) -> Self {
        let stage = match &planned.precheck {
            _ if planned.mode == ApplyMode::Nothing => Stage::LeftOut,
            Precheck::Refused(reason) => Stage::Decided(
                Verdict::failed(format!("the write would be refused: {reason}")).with_refusal(reason),
                None,
            ),
            _ => Stage::Gated,
        };
        Self { planned, tracked: None, stage, is_immutable: false, replaced: None }
    }

    /// What to do now that it is its turn. `None` while it must wait.
    pub fn next_action(&mut self, tracker: &mut Tracker) -> Option<Action> {
        let Some(target) = self.tracked.and_then(|id| tracker.target(id)) else {
            return Some(Action::Write(Existing::Unreadable(NotSynced::Pending)));
        };
        let is_hook = matches!(self.planned.replacement, Replacement::EachRun(_));
        if let Some(started) = &self.planned.started {
            match tracker.existing(&target.spec) {
                Existing::Absent => return Some(Action::ReadEvents),
                Existing::Present(live) if started.is(&live) && !(is_hook && Run(&live).has_failed()) => {
                    // A Job that has failed and is being deleted is written again once it has gone.
                    if !(started.has_failed && live.is_terminating()) {
                        return Some(Action::Follow(live));
                    }
                }
                Existing::Present(_) => self.planned.started = None,
                Existing::NotYetListed | Existing::Unreadable(_) => {}
            }
        }
        let may_need_replacing = self.is_immutable || is_hook || self.planned.started.is_some();
        let once_gone = |live: &Object| format!("{}; it will be written once it has gone", being_deleted(live));
        // A write waits for its kind's list, which shows whose fields it meets and puts the watch ahead of it.
        let (state, message) = match (target.existing_object(), tracker.existing(&target.spec)) {
            (Some(written), _) => (State::Terminating, once_gone(written)),
            (None, Existing::Present(live))
                if self.replaced.as_ref() == Some(live.uid()) && is_only_held_by_its_pods(&live) =>
            {
                (
                    State::Terminating,
                    "the previous object is being deleted; it will be written once it has gone".to_owned(),
                )
            }
            (None, Existing::Present(live)) if live.is_terminating() => (State::Terminating, once_gone(&live)),
            (None, Existing::Present(live)) if self.replaced.as_ref() == Some(live.uid()) => return None,
            (None, Existing::Present(live)) if may_need_replacing => match self.action_on_existing(live) {
                Some(next) => return Some(next),
                None => {
                    let running =
                        "an earlier run has not finished; it will be replaced once it has, or has been deleted";
                    (State::Progressing, running.to_owned())
                }
            },
            (None, Existing::Unreadable(NotSynced::Denied(reason))) if may_need_replacing => {
                return Some(Action::Decide(Verdict::failed(format!("it cannot be replaced safely: {reason}"))));
            }
            (None, Existing::Unreadable(_)) if may_need_replacing => return None,
            (None, Existing::NotYetListed) => return None,
            (None, Existing::Present(live))
                if self.planned.unchanged().is_some_and(|unchanged| unchanged.version == live.version().0) =>
            {
                return Some(Action::SkipWrite(live));
            }
            (None, existing) => return Some(Action::Write(existing)),
        };
        if !matches!(&self.stage, Stage::Blocked(_, reported) if *reported == message) {
            tracker.notify(Update::notice_about(self.planned.target.reference(), message.clone()));
            self.stage = Stage::Blocked(state, message);
        }
        None
    }

    /// What to do about an object that may have to be replaced. `None` while it is still running.
    fn action_on_existing(&self, live: Arc<Object>) -> Option<Action> {
        let Planned { target, order, replacement, .. } = &self.planned;
        let (is_running, has_failed) = match &target.resource {
            kind if *kind == JOBS => (Job(&live).is_running(), Job(&live).failure().is_some()),
            kind if *kind == PODS && target.runs_once() => (!Pod(&live).has_ended(), Pod(&live).has_failed()),
            _ if target.runs_once() => (Run(&live).may_be_running(), Run(&live).has_failed()),
            _ => (false, false),
        };
        if let Replacement::EachRun(run) = replacement
            && !self.is_immutable
        {
            let is_of = |phase| text(&live.annotations()[RUN]) == Replacement::stamp(run, phase);
            if [Phase::Main, Phase::Post].into_iter().any(|later| later > order.wave.phase && is_of(later)) {
                return Some(Action::Decide(Verdict::ready(
                    "it has run, and has been started again for a later phase",
                )));
            }
            if is_of(order.wave.phase) && !has_failed {
                return Some(Action::Write(Existing::Present(live)));
            }
            if is_backup(&target.resource.kind) {
                return Some(Action::Decide(Verdict::failed(BACKUP_HAS_RUN)));
            }
        }
        if StatefulSet(&live).deletes_pvcs("whenDeleted") {
            return Some(Action::Decide(Verdict::failed(
                "it was not recreated, as deleting it would delete its volumes",
            )));
        }
        let is_stuck = self.planned.stuck_at.as_ref() == Some(&live.version().0);
        if is_running && !is_stuck { None } else { Some(Action::Remove(live)) }
    }

    /// The verdict on an object that the server will not change, and that we will not replace.
    pub fn unchangeable(&self, reason: &str) -> Verdict {
        let reason = if self.is_immutable { reason.to_owned() } else { self.planned.with_recreate_advice(reason) };
        Verdict::failed(format!("the write was refused: {reason}")).with_refusal(&reason)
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
        let unknown = |message: String| target.report(Verdict::unsettled(State::Unknown, message));
        let unwritten = |message| ObjectReport { waits_for_others: true, is_unwritten: true, ..unknown(message) };
        Some(match &self.stage {
            Stage::Gated => unwritten(
                gate().map_or("it was not written".to_owned(), |reason| format!("it was not written, as {reason}")),
            ),
            Stage::Queued if self.replaced.is_some() => unknown("it was deleted, and not created again".to_owned()),
            Stage::Queued => unwritten("it was not written".to_owned()),
            Stage::Blocked(state, message) => target.report(Verdict::unsettled(*state, message)),
            Stage::Removing(_, unanswered) => target.report(unanswered.verdict("deletion")),
            Stage::ReadingEvents(unanswered) => target.report(unanswered.verdict("read of its events")),
            Stage::Sent { unanswered, .. } => target.report(unanswered.verdict("write")),
            Stage::Decided(verdict, change) => ObjectReport { change: *change, ..target.report(verdict.clone()) },
            Stage::Written(change) => ObjectReport { change: Some(*change), ..tracker.target(self.tracked?)?.report() },
            Stage::LeftOut => return None,
        })
    }
}
