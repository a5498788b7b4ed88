//! One object on its way through a delete.

use crate::model::object::Object;
use crate::model::time::Now;
use crate::rules::{History, Verdict, apply_policy};
use crate::session::contents::Contents;
use crate::session::request::Unanswered;
use crate::spec::target::TargetSpec;
use crate::tracker::{TargetId, Tracker};
use crate::{Change, ObjectReport};

pub enum Stage {
    /// What would go with it is being read.
    ReadingContents(Unanswered),
    Queued,
    /// The server has yet to answer the deletion.
    Sent(Unanswered),
    /// The tracker waits for it to go. There is no change if it had gone before we came.
    Waiting(Option<Change>),
    Done(Box<ObjectReport>),
}

pub struct Entry {
    pub id: TargetId,
    pub target: TargetSpec,
    pub stage: Stage,
    /// What would go with it, if it is a namespace or a CRD.
    pub contents: Option<Contents>,
    /// Whether the command does not list it, and deletes it only so that its namespace can go.
    pub is_implied: bool,
}

impl Entry {
    pub fn new(id: TargetId, target: TargetSpec) -> Self {
        Self { id, target, stage: Stage::Queued, contents: None, is_implied: false }
    }

    /// Ends the entry with a verdict that does not come from the tracker.
    pub fn decide(&mut self, verdict: Verdict, change: Option<Change>, tracker: &mut Tracker, now: Now) {
        let verdict = apply_policy(verdict, &tracker.criteria().strictness, &mut History::default(), now.moment);
        self.stage = Stage::Done(Box::new(ObjectReport { change, ..self.target.report(verdict) }));
        tracker.remove_target(self.id);
    }

    /// Whether its deletion has been sent, and is not being retried.
    pub fn awaits_first_answer(&self) -> bool {
        matches!(&self.stage, Stage::Sent(unanswered) if !unanswered.is_retrying())
    }

    pub fn live<'a>(&self, tracker: &'a Tracker) -> Option<&'a Object> {
        Some(&tracker.target(self.id)?.live.as_ref()?.object)
    }

    pub fn unchecked_warning(&self) -> Option<String> {
        let unread = self.contents.as_ref()?.unread.as_ref()?;
        Some(format!("not all of its contents could be checked for a keep marker: {unread}"))
    }

    /// `None` while its turn has not come.
    pub fn report(&self, tracker: &Tracker) -> Option<ObjectReport> {
        Some(match (&self.stage, tracker.target(self.id)) {
            (Stage::Done(report), _) => (**report).clone(),
            (Stage::Waiting(change), Some(target)) => ObjectReport { change: *change, ..target.report() },
            (Stage::Sent(unanswered), _) => self.target.report(unanswered.verdict("deletion")),
            (Stage::ReadingContents(unanswered), _) => self.target.report(unanswered.verdict("read of its contents")),
            _ => return None,
        })
    }
}
