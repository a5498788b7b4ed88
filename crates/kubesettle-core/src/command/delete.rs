//! `delete`: deletes group by group, in the reverse of the order of writes, and waits until each has gone.
//!
//! A group must be gone before the next is touched: an operator that is deleted too soon never lifts its finalizers.

use std::collections::BTreeMap;
use std::num::NonZeroU16;

use super::keeping::reasons_to_keep;
use super::request::{Cascade, DeleteRequest, Reply, Request, RequestId, Unanswered};
use super::schedule::Schedule;
use super::{Command, Output};
use crate::annotations::Directives;
use crate::ordering::group::Group;
use crate::rules::{History, Verdict, apply_policy};
use crate::time::{Moment, Now};
use crate::tracker::removal::gone;
use crate::tracker::selection::Subjects;
use crate::tracker::spec::TargetSpec;
use crate::tracker::streams::Blind;
use crate::tracker::target::Target;
use crate::tracker::{TargetId, Tracker};
use crate::{Change, ObjectReport, Outcome, State, Update, WarningName};

/// How to delete.
#[derive(Clone, Copy, Default)]
pub struct DeleteSettings {
    /// What becomes of each object's children.
    pub cascade: Cascade,
    /// In seconds, in place of each object's own.
    pub grace_period: Option<u64>,
    /// Whether an object that does not exist is a failure.
    pub minds_absence: bool,
    /// Whether the server should only check each deletion.
    pub dry_run: bool,
    /// Whether no deletion is sent at all.
    pub read_only: bool,
    /// Whether to end once the deletions are accepted.
    pub no_wait: bool,
}

enum Stage {
    Queued,
    Sent(Unanswered),
    /// The tracker has the say. There is no change if it had gone before we came.
    Going(Option<Change>),
    Done(Box<ObjectReport>),
}

struct Entry {
    id: TargetId,
    target: TargetSpec,
    stage: Stage,
}

/// The state of a delete.
pub struct Delete {
    subjects: Option<Subjects>,
    settings: DeleteSettings,
    /// Whether every object has been read. Until then there are no entries.
    is_planned: bool,
    entries: Vec<Entry>,
    /// The groups to come, last first.
    later: Vec<Vec<usize>>,
    schedule: Schedule<()>,
    /// The entries of the present group that are waited for.
    going: Vec<usize>,
    /// Claims and volumes that have been deleted, and are waited for with the last group.
    lingering: Vec<usize>,
    refused: bool,
}

impl Delete {
    /// A delete of these objects, whose goal must be to be gone.
    pub fn new(subjects: Subjects, settings: DeleteSettings, concurrency: NonZeroU16) -> Self {
        let (is_planned, entries, later, going, lingering, refused) = Default::default();
        let schedule = Schedule::new(concurrency);
        Self { subjects: Some(subjects), settings, is_planned, entries, later, schedule, going, lingering, refused }
    }

    fn plan(&mut self, tracker: &mut Tracker, now: Now) {
        let (ids, targets): (Vec<_>, Vec<_>) = tracker.targets().unzip();
        let decide = |(target, kept_because): (&&Target, Option<String>)| match (&target.pin, kept_because) {
            (None, _) if self.settings.minds_absence => Some(Verdict::unsettled(State::Absent, "it does not exist")),
            (Some(_), Some(reason)) => Some(Verdict::unjudged("it was not deleted").warn(WarningName::Kept, reason)),
            _ => None,
        };
        let decided: Vec<_> =
            targets.iter().zip(reasons_to_keep(&targets, self.settings.cascade)).map(decide).collect();
        let entry = |(id, target): (TargetId, &Target)| Entry { id, target: target.spec.clone(), stage: Stage::Queued };
        let mut entries: Vec<_> = ids.into_iter().zip(targets).map(entry).collect();
        for (entry, verdict) in entries.iter_mut().zip(decided) {
            if let Some(verdict) = verdict {
                entry.decide(verdict, None, tracker, now);
            }
        }
        let queued = entries.iter().enumerate().filter(|(_, entry)| matches!(entry.stage, Stage::Queued));
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (index, Entry { target, .. }) in queued {
            groups.entry((target.tier, Group::of(&target.resource))).or_default().push(index);
        }
        self.later = groups.into_values().collect();
        (self.entries, self.is_planned) = (entries, true);
    }

    /// Returns whether any were due.
    fn send_deletions(&mut self, tracker: &mut Tracker, outputs: &mut Vec<Output>, now: Now) -> bool {
        let DeleteSettings { cascade, grace_period, dry_run, read_only, .. } = self.settings;
        let due = self.schedule.send(None, |_| Some(()));
        for &(index, ()) in &due {
            let entry = &mut self.entries[index];
            match tracker.target(entry.id).and_then(|target| target.pin.as_ref()) {
                None => self.accepted(index, None, tracker, now),
                Some(_) if read_only => self.accepted(index, Some(Change::Deleted), tracker, now),
                Some(pin) => {
                    let uid = pin.object.metadata()["uid"].as_str().map(str::to_owned);
                    let request = DeleteRequest { target: entry.target.clone(), uid, cascade, grace_period, dry_run };
                    outputs.push(Output::Send(RequestId(index), Box::new(Request::Delete(request))));
                    entry.stage = Stage::Sent(Unanswered::default());
                    tracker.start_limit(entry.id, now.moment);
                }
            }
        }
        !due.is_empty()
    }

    fn accepted(&mut self, index: usize, change: Option<Change>, tracker: &mut Tracker, now: Now) {
        let entry = &mut self.entries[index];
        self.schedule.finish(index);
        let DeleteSettings { dry_run, read_only, no_wait, .. } = self.settings;
        let is_real = !dry_run && !read_only;
        if let Some(change) = change.filter(|_| is_real) {
            tracker.notify(Update::Written { object: entry.target.reference(), change });
        }
        let unawaited = "it was deleted and not waited for";
        let verdict = if is_real && !no_wait && !tracker.target(entry.id).is_some_and(is_skipped) {
            entry.stage = Stage::Going(change);
            // Only the deletion of its namespace may free it, so it must not hold that up.
            if entry.target.resource.kind.starts_with("PersistentVolume") && !self.later.is_empty() {
                return self.lingering.push(index);
            }
            self.going.push(index);
            return tracker.take_up(entry.id);
        } else if change.is_none() {
            gone("it was already gone")
        } else if !is_real {
            Verdict::unjudged("it would be deleted")
        } else if no_wait {
            Verdict::unjudged(unawaited)
        } else {
            Verdict::skipped(unawaited)
        };
        entry.decide(verdict, change, tracker, now);
    }

    /// Whether the present group has gone. Once it has, it is no longer watched.
    fn passes_gate(&mut self, tracker: &mut Tracker, now: Now) -> Result<bool, Outcome> {
        match if self.going.is_empty() { Some(Outcome::Settled) } else { tracker.conclude(now) } {
            None => return Ok(false),
            Some(Outcome::Settled) => {}
            Some(other) => return Err(other),
        }
        for index in std::mem::take(&mut self.going) {
            let entry = &mut self.entries[index];
            entry.stage = Stage::Done(Box::new(entry.report(tracker)));
            tracker.retire(entry.id);
        }
        Ok(true)
    }

    fn begin_next_group(&mut self, tracker: &mut Tracker) {
        self.later.pop().into_iter().flatten().for_each(|index| self.schedule.queue((), index));
        if self.later.is_empty() {
            for index in self.lingering.drain(..) {
                self.going.push(index);
                tracker.take_up(self.entries[index].id);
            }
        }
    }

    fn stages(&self) -> impl Iterator<Item = &Stage> {
        self.entries.iter().map(|entry| &entry.stage)
    }
}

fn is_skipped(target: &Target) -> bool {
    let live =
        target.live.as_ref().and_then(|it| Directives::of_live(it.object.metadata(), &target.spec.resource).ok());
    target.spec.directives.skips.delete || live.is_some_and(|directives| directives.skips.delete)
}

impl Entry {
    fn decide(&mut self, verdict: Verdict, change: Option<Change>, tracker: &mut Tracker, now: Now) {
        let verdict = apply_policy(verdict, &tracker.criteria().strictness, &mut History::default(), now.moment);
        self.stage = Stage::Done(Box::new(ObjectReport { change, ..self.target.report(verdict) }));
        tracker.retire(self.id);
    }

    fn report(&self, tracker: &Tracker) -> ObjectReport {
        match (&self.stage, tracker.target(self.id)) {
            (Stage::Done(report), _) => (**report).clone(),
            (Stage::Going(change), Some(target)) => ObjectReport { change: *change, ..target.report() },
            (Stage::Sent(unanswered), _) => self.target.report(unanswered.verdict("deletion")),
            _ => self.target.report(Verdict::unsettled(State::Unknown, "it was not deleted, as others must go first")),
        }
    }
}

impl Command for Delete {
    fn begin(&mut self, tracker: &mut Tracker, now: Moment) {
        if let Some(subjects) = self.subjects.take() {
            tracker.add_subjects(subjects, true, now);
        }
    }

    fn on_reply(&mut self, RequestId(index): RequestId, reply: Reply, tracker: &mut Tracker, now: Now) {
        let Some(entry) = self.entries.get_mut(index) else { return };
        let Stage::Sent(unanswered) = &mut entry.stage else { return };
        match unanswered.hear(reply, &entry.target, tracker) {
            Some(Reply::Deleted) => self.accepted(index, Some(Change::Deleted), tracker, now),
            Some(Reply::Refused(reason)) => {
                entry.decide(Verdict::failed(format!("the deletion was refused: {reason}")), None, tracker, now);
                self.schedule.finish(index);
                self.refused = true;
            }
            _ => {}
        }
    }

    fn step(&mut self, tracker: &mut Tracker, outputs: &mut Vec<Output>, now: Now) -> Option<Outcome> {
        if !self.is_planned {
            // Only an object that has been read shows its UID, its keep marker and its children.
            if tracker.blind_spots().any(|blind| matches!(blind, Blind::Denied(_))) {
                return Some(Outcome::Unreachable);
            }
            if tracker.has_work() || tracker.blind_spots().next().is_some() {
                return None;
            }
            self.plan(tracker, now);
        }
        loop {
            if self.send_deletions(tracker, outputs, now) {
                continue;
            }
            if self.refused && !self.settings.dry_run {
                let awaits_answer = |stage: &Stage| matches!(stage, Stage::Sent(it) if !it.is_retrying());
                return (!self.stages().any(awaits_answer)).then_some(Outcome::Failed);
            }
            match self.schedule.is_idle().then(|| self.passes_gate(tracker, now))? {
                Err(outcome) => return Some(outcome),
                Ok(false) => return None,
                Ok(true) if self.later.is_empty() => break,
                Ok(true) => self.begin_next_group(tracker),
            }
        }
        let has_failed = self.stages().any(|stage| matches!(stage, Stage::Done(report) if !report.settled));
        Some(if has_failed { Outcome::Failed } else { Outcome::Settled })
    }

    fn reports(&self, tracker: &Tracker) -> Vec<ObjectReport> {
        if self.is_planned {
            self.entries.iter().map(|entry| entry.report(tracker)).collect()
        } else {
            tracker.targets().map(|(_, target)| target.report()).collect()
        }
    }
}
