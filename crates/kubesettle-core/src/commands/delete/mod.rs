//! `delete`: deletes group by group, in the reverse of the order of writes, and waits until each has gone.
//!
//! A group must be gone before the next is touched: an operator that is deleted too soon never lifts its finalizers.

pub mod contents;
mod keeping;
mod order;

use std::collections::HashSet;
use std::num::NonZeroU16;

use self::contents::Contents;
use self::keeping::{cascade_for, reasons_to_keep};
use self::order::{Item, WorkloadNeeds, has_a_controllers_finalizer};
use super::schedule::Schedule;
use super::{Command, Output};
use crate::json::text;
use crate::model::object::Object;
use crate::model::resource::{CLAIMS, DEFINITIONS, NAMESPACES, Resource};
use crate::model::time::{Moment, Now};
use crate::rules::{History, Verdict, apply_policy};
use crate::session::request::{Cascade, ContentsRequest, DeleteRequest, Reply, Request, RequestId, Unanswered};
use crate::spec::annotations::WaitAnnotations;
use crate::spec::goal::Goal;
use crate::spec::target::TargetSpec;
use crate::tracker::removal::gone;
use crate::tracker::selection::Subjects;
use crate::tracker::streams::NotSynced;
use crate::tracker::target::{Origin, Role, Target};
use crate::tracker::{GateRound, TargetId, Tracker};
use crate::{Change, ObjectReport, Outcome, State, Update, Warning, WarningName};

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
    /// Whether a namespace or a CRD may take anything along.
    pub with_contents: bool,
}

enum Stage {
    /// What would go with it is being read.
    Examined(Unanswered),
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
    /// Of a namespace or a CRD.
    contents: Option<Contents>,
    /// Whether the command does not list it, and deletes it only so that its namespace can go.
    is_implied: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    /// Until every object has been read there are no entries.
    Reading,
    Examining,
    /// What must leave a namespace ahead of its controller is being read.
    Adding,
    /// Something would be lost, so nothing is deleted.
    Declined,
    Deleting,
}

/// The state of a delete.
pub struct Delete {
    subjects: Option<Subjects>,
    settings: DeleteSettings,
    /// Whether the objects were chosen by a selector, and not one by one.
    are_selected: bool,
    progress: Progress,
    entries: Vec<Entry>,
    /// How many of them wait for the read of their contents.
    unexamined: usize,
    /// The groups to come, last first.
    later: Vec<Vec<usize>>,
    schedule: Schedule<()>,
    /// The entries of the present group that are waited for.
    going: Vec<usize>,
    /// Their targets, and the reads that confirm that those have gone.
    going_ids: Vec<TargetId>,
    round: GateRound,
    /// Claims and volumes that have been deleted, and are waited for with the last group.
    lingering: Vec<usize>,
    /// Claims that need a controller and that no workload uses. They are waited for with their own group.
    early_claims: HashSet<usize>,
    refused: bool,
}

impl Delete {
    /// A delete of these objects, whose goal must be to be gone.
    pub fn new(subjects: Subjects, settings: DeleteSettings, concurrency: NonZeroU16) -> Self {
        Self {
            are_selected: matches!(subjects, Subjects::Selected(..)),
            subjects: Some(subjects),
            settings,
            progress: Progress::Reading,
            entries: Vec::new(),
            unexamined: 0,
            later: Vec::new(),
            schedule: Schedule::new(concurrency),
            going: Vec::new(),
            going_ids: Vec::new(),
            round: GateRound::default(),
            lingering: Vec::new(),
            early_claims: HashSet::new(),
            refused: false,
        }
    }

    /// Sets aside what is absent or kept, and asks what would go with each namespace and CRD among the rest.
    fn examine(&mut self, tracker: &mut Tracker, outputs: &mut Vec<Output>, now: Now) {
        let (ids, targets): (Vec<_>, Vec<_>) = tracker.targets().unzip();
        let decide = |(target, kept_because): (&&Target, Option<String>)| match (&target.pin, kept_because) {
            (None, _) if self.settings.minds_absence => Some(Verdict::unsettled(State::Absent, "it does not exist")),
            (Some(_), Some(reason)) => Some(Verdict::unjudged("it was not deleted").warn(WarningName::Kept, reason)),
            _ => None,
        };
        let decided: Vec<_> =
            targets.iter().zip(reasons_to_keep(&targets, self.settings.cascade)).map(decide).collect();
        let entry = |(id, target): (TargetId, &Target)| Entry::new(id, target.spec.clone());
        let mut entries: Vec<_> = ids.into_iter().zip(targets).map(entry).collect();
        for (entry, verdict) in entries.iter_mut().zip(decided) {
            if let Some(verdict) = verdict {
                entry.decide(verdict, None, tracker, now);
            }
        }
        for (index, entry) in entries.iter_mut().enumerate() {
            let Some(live) = entry.live(tracker).filter(|live| !live.is_terminating()) else { continue };
            let holder = entry.target.clone();
            let request = match &holder.resource {
                it if *it == NAMESPACES => ContentsRequest::OfNamespace(holder),
                it if *it == DEFINITIONS => ContentsRequest::OfDefinition(holder, Resource::stored_by(live.json())),
                _ => continue,
            };
            outputs.push(Output::Send(RequestId(index), Box::new(Request::Contents(request))));
            entry.stage = Stage::Examined(Unanswered::default());
            self.unexamined += 1;
        }
        self.entries = entries;
        self.progress = Progress::Examining;
    }

    fn queued(&self) -> impl Iterator<Item = (usize, &Entry)> {
        self.entries.iter().enumerate().filter(|(_, entry)| matches!(entry.stage, Stage::Queued))
    }

    fn queued_uids<'a>(&self, tracker: &'a Tracker) -> HashSet<&'a str> {
        self.queued().filter_map(|(_, entry)| Some(text(&entry.live(tracker)?.metadata()["uid"]))).collect()
    }

    /// Declines if anything would be lost by implication.
    fn check_contents(&mut self, tracker: &mut Tracker, now: Now) {
        let mut deleted = self.queued_uids(tracker);
        if self.settings.cascade != Cascade::Orphan {
            let all_contents = || self.queued().filter_map(|(_, entry)| entry.contents.as_ref());
            let mut has_grown = true;
            while has_grown {
                has_grown = false;
                for contents in all_contents() {
                    has_grown |= contents.add_dependents(&mut deleted);
                }
            }
        }
        let refusal = |(index, entry)| Some((index, self.refusal(entry, &deleted, tracker, now)?));
        let refusals: Vec<_> = self.queued().filter_map(refusal).collect();
        if refusals.is_empty() {
            self.add_finalized_contents(tracker);
            self.progress = Progress::Adding;
            return;
        }
        for (index, verdict) in refusals {
            self.entries[index].decide(verdict, None, tracker, now);
        }
        self.progress = Progress::Declined;
    }

    /// A namespace goes after its workloads, so what needs one of those as its controller must be deleted on its own.
    fn add_finalized_contents(&mut self, tracker: &mut Tracker) {
        let DeleteSettings { dry_run, read_only, no_wait, .. } = self.settings;
        if dry_run || read_only || no_wait {
            return;
        }
        let listed = self.queued_uids(tracker);
        let workloads = self.queued().map(|(_, entry)| &entry.target).filter(|target| target.has_pods());
        let with_workloads: HashSet<_> = workloads.filter_map(|target| target.namespace.as_ref()).collect();
        let mut added = Vec::new();
        for (_, Entry { target: namespace, contents, .. }) in self.queued() {
            if let Some(contents) = contents
                && namespace.resource == NAMESPACES
                && with_workloads.contains(&namespace.name)
            {
                // Pods go with their owners, and a claim may be in use by any of them.
                let finalized = contents.finalized(&namespace.name, &listed).into_iter();
                added.extend(finalized.filter(|it| !it.resource.is("", "Pod") && it.resource != CLAIMS));
            }
        }
        for mut target in added {
            target.goal = Goal::Gone { once_created: false };
            let id = tracker.add_target(target.clone(), Origin::Named, Role::Background);
            self.entries.push(Entry { is_implied: true, ..Entry::new(id, target) });
        }
    }

    fn put_in_order(&mut self, tracker: &Tracker) {
        let listed = self.queued_uids(tracker);
        let item = |(index, entry): (usize, _)| Item {
            index,
            target: &self.entries[index].target,
            needs_a_controller: needs_a_controller(entry, &listed, tracker),
            live: self.entries[index].live(tracker),
        };
        let items: Vec<_> = self.queued().map(item).collect();
        let needs = WorkloadNeeds::among(&items);
        let early_claims = items.iter().filter(|item| item.target.resource == CLAIMS && item.goes_early(&needs));
        let early_claims = early_claims.map(|item| item.index).collect();
        self.later = order::groups(&items, &needs);
        self.early_claims = early_claims;
        self.progress = Progress::Deleting;
    }

    /// `deleted` has the UIDs of the objects that the command lists, and of those that only they own.
    fn refusal(&self, entry: &Entry, deleted: &HashSet<&str>, tracker: &Tracker, now: Now) -> Option<Verdict> {
        if self.settings.with_contents {
            return None;
        }
        let contents = entry.contents.as_ref()?;
        // Whoever names a CRD, as whoever names a namespace, means its contents too.
        let must_list_all =
            entry.target.resource == DEFINITIONS && (entry.target.manifest.is_some() || self.are_selected);
        let lost = if must_list_all { contents.besides(deleted) } else { None };
        let problem = match (lost.or(contents.marked()), &contents.unread) {
            (Some(lost), _) => format!("that would also delete {lost}"),
            (None, Some(unread)) if must_list_all => format!("its instances cannot be read: {unread}"),
            (None, _) => {
                let verdict = Verdict::unjudged("it was not deleted").warn(WarningName::SkippedCheck, entry.doubt()?);
                let verdict =
                    apply_policy(verdict, &tracker.criteria().strictness, &mut History::default(), now.moment);
                return (!verdict.settled).then_some(verdict);
            }
        };
        Some(Verdict::failed(format!(
            "it was not deleted, as {problem}; --with-contents deletes it with all that it holds"
        )))
    }

    /// Returns whether any were due.
    fn send_deletions(&mut self, tracker: &mut Tracker, outputs: &mut Vec<Output>, now: Now) -> bool {
        let DeleteSettings { grace_period, dry_run, read_only, .. } = self.settings;
        let due = self.schedule.send(None, |_| Some(()));
        for &(index, ()) in &due {
            let entry = &mut self.entries[index];
            match tracker.target(entry.id).and_then(|target| target.pin.as_ref()) {
                None => self.accepted(index, None, tracker, now),
                Some(_) if read_only => self.accepted(index, Some(Change::Deleted), tracker, now),
                Some(pin) => {
                    let asked = self.settings.cascade;
                    let cascade = tracker.target(entry.id).map_or(asked, |target| cascade_for(target, asked));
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
            let is_a_volume = entry.target.resource.kind.starts_with("PersistentVolume");
            if is_a_volume && !self.later.is_empty() && !self.early_claims.contains(&index) {
                return self.lingering.push(index);
            }
            return self.wait_for(index, tracker);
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

    fn wait_for(&mut self, index: usize, tracker: &mut Tracker) {
        let id = self.entries[index].id;
        self.going.push(index);
        self.going_ids.push(id);
        tracker.move_to_foreground(id);
    }

    /// Whether the present group has gone. Once it has, it is no longer watched.
    fn passes_gate(&mut self, tracker: &mut Tracker, now: Now) -> Result<bool, Outcome> {
        if self.going.is_empty() {
            return Ok(true);
        }
        match tracker.conclude_group(&self.going_ids, &mut self.round, now) {
            None => return Ok(false),
            Some(Outcome::Settled) => {}
            Some(other) => return Err(other),
        }
        self.going_ids.clear();
        self.round = GateRound::default();
        for index in std::mem::take(&mut self.going) {
            let entry = &mut self.entries[index];
            if let Some(report) = entry.report(tracker) {
                entry.stage = Stage::Done(Box::new(report));
            }
            tracker.retire(entry.id);
        }
        Ok(true)
    }

    fn begin_next_group(&mut self, tracker: &mut Tracker) {
        self.later.pop().into_iter().flatten().for_each(|index| self.schedule.queue((), index));
        if self.later.is_empty() {
            for index in std::mem::take(&mut self.lingering) {
                self.wait_for(index, tracker);
            }
        }
    }

    fn stages(&self) -> impl Iterator<Item = &Stage> {
        self.entries.iter().map(|entry| &entry.stage)
    }
}

fn needs_a_controller(entry: &Entry, listed: &HashSet<&str>, tracker: &Tracker) -> bool {
    entry.live(tracker).is_some_and(has_a_controllers_finalizer)
        || entry.contents.as_ref().is_some_and(|contents| {
            if entry.target.resource == DEFINITIONS {
                contents.has_any_besides(listed)
            } else {
                !contents.finalized(&entry.target.name, listed).is_empty()
            }
        })
}

fn is_skipped(target: &Target) -> bool {
    let live =
        target.live.as_ref().and_then(|it| WaitAnnotations::of_live(it.object.metadata(), &target.spec.resource).ok());
    target.spec.directives.skips.delete || live.is_some_and(|directives| directives.skips.delete)
}

impl Entry {
    fn new(id: TargetId, target: TargetSpec) -> Self {
        Self { id, target, stage: Stage::Queued, contents: None, is_implied: false }
    }

    fn decide(&mut self, verdict: Verdict, change: Option<Change>, tracker: &mut Tracker, now: Now) {
        let verdict = apply_policy(verdict, &tracker.criteria().strictness, &mut History::default(), now.moment);
        self.stage = Stage::Done(Box::new(ObjectReport { change, ..self.target.report(verdict) }));
        tracker.retire(self.id);
    }

    fn live<'a>(&self, tracker: &'a Tracker) -> Option<&'a Object> {
        Some(&tracker.target(self.id)?.live.as_ref()?.object)
    }

    fn doubt(&self) -> Option<String> {
        let unread = self.contents.as_ref()?.unread.as_ref()?;
        Some(format!("not all that goes with it could be checked for a keep marker: {unread}"))
    }

    /// `None` while its turn has not come.
    fn report(&self, tracker: &Tracker) -> Option<ObjectReport> {
        Some(match (&self.stage, tracker.target(self.id)) {
            (Stage::Done(report), _) => (**report).clone(),
            (Stage::Going(change), Some(target)) => ObjectReport { change: *change, ..target.report() },
            (Stage::Sent(unanswered), _) => self.target.report(unanswered.verdict("deletion")),
            (Stage::Examined(unanswered), _) => self.target.report(unanswered.verdict("read of its contents")),
            _ => return None,
        })
    }
}

impl Command for Delete {
    fn begin(&mut self, tracker: &mut Tracker, now: Moment) {
        if let Some(subjects) = self.subjects.take() {
            tracker.add_subjects(subjects, Role::Background, now);
        }
    }

    fn on_reply(&mut self, RequestId(index): RequestId, reply: Reply, tracker: &mut Tracker, now: Now) {
        let Some(entry) = self.entries.get_mut(index) else { return };
        let was_examined = matches!(entry.stage, Stage::Examined(_));
        let (Stage::Sent(unanswered) | Stage::Examined(unanswered)) = &mut entry.stage else { return };
        match unanswered.hear(reply, &entry.target, tracker) {
            Some(Reply::Contents(contents)) => {
                entry.contents = Some(contents);
                entry.stage = Stage::Queued;
            }
            Some(Reply::Deleted) => self.accepted(index, Some(Change::Deleted), tracker, now),
            Some(Reply::Refused(_)) if entry.is_implied => {
                entry.decide(Verdict::unjudged("it goes with its namespace"), None, tracker, now);
                self.schedule.finish(index);
            }
            Some(Reply::Refused(reason)) => {
                entry.decide(Verdict::failed(format!("the deletion was refused: {reason}")), None, tracker, now);
                self.schedule.finish(index);
                self.refused = true;
            }
            _ => {}
        }
        if was_examined && !matches!(self.entries[index].stage, Stage::Examined(_)) {
            self.unexamined -= 1;
        }
    }

    fn step(&mut self, tracker: &mut Tracker, outputs: &mut Vec<Output>, now: Now) -> Option<Outcome> {
        if self.progress == Progress::Reading {
            // Only an object that has been read shows its UID, its keep marker and its children.
            if tracker.blind_spots().any(|blind| matches!(blind, NotSynced::Denied(_))) {
                return Some(Outcome::Unreachable);
            }
            if tracker.has_work() || tracker.blind_spots().next().is_some() {
                return None;
            }
            self.examine(tracker, outputs, now);
        }
        if self.progress == Progress::Examining {
            if self.unexamined > 0 {
                return None;
            }
            self.check_contents(tracker, now);
        }
        if self.progress == Progress::Adding {
            if tracker.has_work() || tracker.blind_spots().any(|blind| !matches!(blind, NotSynced::Denied(_))) {
                return None;
            }
            self.put_in_order(tracker);
        }
        if self.progress == Progress::Declined {
            return Some(Outcome::Failed);
        }
        loop {
            if self.send_deletions(tracker, outputs, now) {
                continue;
            }
            if self.refused && !self.settings.dry_run {
                let awaits_answer =
                    |index: usize| matches!(&self.entries[index].stage, Stage::Sent(it) if !it.is_retrying());
                return (!self.schedule.in_flight().any(awaits_answer)).then_some(Outcome::Failed);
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
        let obstacle = match self.progress {
            Progress::Reading => return tracker.targets().map(|(_, target)| target.report()).collect(),
            Progress::Examining | Progress::Adding => "what would go with a namespace or a CRD is not known yet",
            Progress::Declined => "another deletion would destroy too much",
            Progress::Deleting => "others must go first",
        };
        let report = |entry: &Entry| {
            let mut report = entry.report(tracker).unwrap_or_else(|| {
                entry.target.report(Verdict::unsettled(State::Unknown, format!("it was not deleted, as {obstacle}")))
            });
            if report.settled && !self.settings.with_contents {
                report
                    .warnings
                    .extend(entry.doubt().map(|message| Warning { name: WarningName::SkippedCheck, message }));
            }
            report
        };
        self.entries.iter().map(report).collect()
    }
}
