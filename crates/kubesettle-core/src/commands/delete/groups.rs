//! Sends the deletions of one group, and waits until that group has gone before it begins the next.

use std::collections::HashSet;

use super::entry::{Entry, Stage};
use super::keep::cascade_for;
use super::order::{Item, WorkloadNeeds};
use super::{Delete, Phase, order};
use crate::model::resource::{CRDS, PVCS};
use crate::model::time::Now;
use crate::rules::Verdict;
use crate::session::contents::has_a_controllers_finalizer;
use crate::session::reactive::CommandOutput;
use crate::session::request::{DeleteRequest, Request, RequestId, Unanswered};
use crate::spec::annotations::WaitAnnotations;
use crate::task::delete::DeleteSettings;
use crate::tracker::removal::gone;
use crate::tracker::target::Target;
use crate::tracker::{GateRound, Tracker};
use crate::{Change, Outcome, Update, WarningName};

impl Delete {
    pub(super) fn put_in_order(&mut self, tracker: &Tracker) {
        let listed = self.queued_uids(tracker);
        let item = |(index, entry): (usize, _)| Item {
            index,
            target: &self.entries[index].target,
            needs_a_controller: needs_a_controller(entry, &listed, tracker),
            live: self.entries[index].live(tracker),
        };
        let items: Vec<_> = self.queued().map(item).collect();
        let needs = WorkloadNeeds::among(&items);
        let early_pvcs = items.iter().filter(|item| item.target.resource == PVCS && item.goes_early(&needs));
        let early_pvcs = early_pvcs.map(|item| item.index).collect();
        self.later = order::groups(&items, &needs);
        self.early_pvcs = early_pvcs;
        self.phase = Phase::Deleting;
    }

    /// Deletes group after group, as far as it can now. Returns the outcome, if there is one.
    pub(super) fn delete_groups(
        &mut self,
        tracker: &mut Tracker,
        outputs: &mut Vec<CommandOutput>,
        now: Now,
    ) -> Option<Outcome> {
        loop {
            if self.send_deletions(tracker, outputs, now) {
                continue;
            }
            if self.refused && !self.settings.dry_run {
                let awaits_answer = |index: usize| self.entries[index].awaits_first_answer();
                return if self.schedule.in_flight().any(awaits_answer) { None } else { Some(Outcome::Failed) };
            }
            if !self.schedule.is_idle() {
                return None;
            }
            match self.conclude_group(tracker, now)? {
                Outcome::Settled if self.later.is_empty() => break,
                Outcome::Settled => self.begin_next_group(tracker),
                other => return Some(other),
            }
        }
        let has_failed =
            self.entries.iter().any(|entry| matches!(&entry.stage, Stage::Done(report) if !report.settled));
        Some(if has_failed { Outcome::Failed } else { Outcome::Settled })
    }

    /// Returns whether any were due.
    fn send_deletions(&mut self, tracker: &mut Tracker, outputs: &mut Vec<CommandOutput>, now: Now) -> bool {
        let DeleteSettings { grace_period, dry_run, read_only, .. } = self.settings;
        let due = self.schedule.send(None, |_| Some(()));
        for &(index, ()) in &due {
            let entry = &mut self.entries[index];
            let has_left_its_release = match (&self.membership, entry.live(tracker)) {
                (Some(membership), Some(live)) => !membership.includes(&entry.target.object_key(), live),
                _ => false,
            };
            match tracker.target(entry.id).and_then(|target| target.pin.as_ref()) {
                None => self.on_deleted(index, None, tracker, now),
                Some(_) if has_left_its_release => {
                    let warning = "someone else has taken it over, or made it again";
                    let verdict = Verdict::unjudged("it was not deleted").warn(WarningName::Kept, warning);
                    entry.decide(verdict, None, tracker, now);
                    self.schedule.finish(index);
                }
                Some(_) if read_only => self.on_deleted(index, Some(self.change()), tracker, now),
                Some(pin) => {
                    let asked = self.settings.cascade;
                    let cascade = tracker.target(entry.id).map_or(asked, |target| cascade_for(target, asked));
                    let uid = pin.object.metadata()["uid"].as_str().map(str::to_owned);
                    let request = DeleteRequest { target: entry.target.clone(), uid, cascade, grace_period, dry_run };
                    outputs.push(CommandOutput::Send(RequestId(index), Box::new(Request::Delete(request))));
                    entry.stage = Stage::Sent(Unanswered::default());
                    tracker.start_limit(entry.id, now.moment);
                }
            }
        }
        !due.is_empty()
    }

    pub(super) fn on_deleted(&mut self, index: usize, change: Option<Change>, tracker: &mut Tracker, now: Now) {
        let entry = &mut self.entries[index];
        self.schedule.finish(index);
        let DeleteSettings { dry_run, read_only, no_wait, .. } = self.settings;
        let is_real = !dry_run && !read_only;
        if is_real && let Some(change) = change {
            tracker.notify(Update::Written { object: entry.target.reference(), change });
        }
        if is_real && !no_wait && !tracker.target(entry.id).is_some_and(is_skipped) {
            entry.stage = Stage::Waiting(change);
            // Only the deletion of its namespace may free it, so it must not hold that up.
            let is_a_volume = entry.target.resource.kind.starts_with("PersistentVolume");
            if is_a_volume && !self.later.is_empty() && !self.early_pvcs.contains(&index) {
                self.deferred_volumes.push(index);
            } else {
                self.wait_for(index, tracker);
            }
            return;
        }
        let unawaited = "it was deleted and not waited for";
        let verdict = if change.is_none() {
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
        self.awaited.push(index);
        self.awaited_ids.push(id);
        tracker.move_to_foreground(id);
    }

    /// How the wait for the present group ends, if it does now. Once the group has gone, it is no longer watched.
    fn conclude_group(&mut self, tracker: &mut Tracker, now: Now) -> Option<Outcome> {
        if self.awaited.is_empty() {
            return Some(Outcome::Settled);
        }
        let outcome = tracker.conclude_group(&self.awaited_ids, &mut self.round, now)?;
        if outcome != Outcome::Settled {
            return Some(outcome);
        }
        self.awaited_ids.clear();
        self.round = GateRound::default();
        for index in std::mem::take(&mut self.awaited) {
            let entry = &mut self.entries[index];
            if let Some(report) = entry.report(tracker) {
                entry.stage = Stage::Done(Box::new(report));
            }
            tracker.remove_target(entry.id);
        }
        Some(Outcome::Settled)
    }

    fn begin_next_group(&mut self, tracker: &mut Tracker) {
        for index in self.later.pop().unwrap_or_default() {
            self.schedule.queue((), index);
        }
        if self.later.is_empty() {
            for index in std::mem::take(&mut self.deferred_volumes) {
                self.wait_for(index, tracker);
            }
        }
    }
}

fn needs_a_controller(entry: &Entry, listed: &HashSet<&str>, tracker: &Tracker) -> bool {
    entry.live(tracker).is_some_and(has_a_controllers_finalizer)
        || entry.contents.as_ref().is_some_and(|contents| {
            if entry.target.resource == CRDS {
                contents.has_any_besides(listed)
            } else {
                !contents.finalized(&entry.target.name, listed).is_empty()
            }
        })
}

/// Whether an annotation says not to wait for its deletion.
fn is_skipped(target: &Target) -> bool {
    let live = target
        .live
        .as_ref()
        .and_then(|live| WaitAnnotations::of_live(live.object.metadata(), &target.spec.resource).ok());
    target.spec.wait_annotations.skips.delete || live.is_some_and(|wait_annotations| wait_annotations.skips.delete)
}
