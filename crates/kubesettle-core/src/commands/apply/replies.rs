//! Handles the replies to an apply's requests.

use super::Apply;
use super::entry::{Entry, Stage};
use crate::commands::change::change;
use crate::model::annotations::RELEASE;
use crate::model::pin::Write;
use crate::model::time::Now;
use crate::rules::{History, Verdict, apply_policy};
use crate::session::Progress;
use crate::session::request::{Applied, Reply};
use crate::task::apply::{ApplyMode, Planned, Replacement};
use crate::tracker::Tracker;
use crate::{Change, State, Update, WarningName};

impl Apply {
    pub(super) fn handle_reply(&mut self, index: usize, reply: Reply, tracker: &mut Tracker, now: Now) {
        if self.config_changes.is_listing_as(index) {
            return self.config_changes.on_reply(index, reply);
        }
        let Some(entry) = self.entries.get_mut(index) else { return };
        let (removed, unanswered) = match &mut entry.stage {
            Stage::Sent { unanswered, .. } | Stage::ReadingEvents(unanswered) => (None, unanswered),
            Stage::Removing(uid, unanswered) => (Some(uid.clone()), unanswered),
            _ => return,
        };
        let Some(reply) = unanswered.handle(reply, &entry.planned.target, tracker) else { return };
        if matches!(entry.stage, Stage::ReadingEvents(_)) {
            return self.on_events(index, reply, tracker);
        }
        let may_replace = entry.planned.replacement != Replacement::Never && !entry.is_immutable;
        let (verdict, change) = match reply {
            Reply::Applied(applied) => return self.on_applied(index, applied, tracker, now),
            Reply::Deleted => {
                entry.replaced = removed;
                return self.queue_again(index);
            }
            Reply::Immutable(_) if may_replace && self.dry_run => {
                (Verdict::unjudged("it would be deleted and created again"), Some(Change::Recreated))
            }
            Reply::Immutable(_) if may_replace => {
                entry.is_immutable = true;
                return self.queue_again(index);
            }
            Reply::Immutable(reason) => (entry.unchangeable(&reason), None),
            Reply::Refused(reason) => {
                let noun = if removed.is_some() { "deletion of the previous object" } else { "write" };
                (Verdict::failed(format!("the {noun} was refused: {reason}")).with_refusal(&reason), None)
            }
            Reply::Uncheckable => {
                let warning = "the server cannot check it until its namespace or CRD has really been written";
                let verdict = Verdict::unjudged("it was not checked").warn(WarningName::SkippedCheck, warning);
                (apply_policy(verdict, &tracker.criteria().strictness, &mut History::default(), now.moment), None)
            }
            _ => return,
        };
        self.decide(index, verdict, change, tracker);
    }

    fn on_applied(&mut self, index: usize, mut applied: Applied, tracker: &mut Tracker, now: Now) {
        let Entry { planned, tracked, stage, replaced, .. } = &mut self.entries[index];
        let Stage::Sent { before, was_absent, unanswered } = stage else { return };
        let listed = before.take();
        // An attempt whose reply was lost has created it, so that the server calls this one an update.
        let is_first_spec = applied.object["metadata"]["generation"].as_u64().is_none_or(|generation| generation == 1);
        applied.created |= *was_absent && unanswered.is_retrying() && is_first_spec;
        let change = match change(&applied, listed.as_deref()) {
            _ if replaced.is_some() => Change::Recreated,
            Change::Configured if planned.is_adopted() => Change::Adopted,
            change => change,
        };
        let Some(id) = *tracked else {
            return self.decide(index, Verdict::unjudged("the server would accept it"), Some(change), tracker);
        };
        if applied.object["metadata"]["deletionTimestamp"].is_null() {
            self.config_changes.note_write(index, planned, &applied, listed.as_deref());
        }
        let Planned { target, body, mode, is_written_again, .. } = planned;
        let created = applied.created;
        let mut fields = self.ownership.our_fields(&applied.object).clone();
        fields.share_with(&self.last_fields);
        self.last_fields = fields.clone();
        let before = if created { None } else { applied.before.and_then(|read| tracker.read(id, read)).or(listed) };
        let Some(object) = tracker.read(id, applied.object) else { return };
        let is_terminating = object.is_terminating();
        let former_release = before.as_ref().and_then(|before| before.annotations()[RELEASE].as_str());
        if let Some(release) = former_release
            && object.annotations()[RELEASE].is_null()
        {
            let notice = format!("it has left release {release}, as it was applied without --release");
            tracker.notify(Update::notice_about(target.reference(), notice));
        }
        let write = Write { ownership: self.ownership.clone(), fields, before, created, is_by_caller: false };
        tracker.pin(id, object, Some(write), now);
        if is_terminating {
            // The write is lost with the object, and is made again once that has gone.
            return self.queue_again(index);
        }
        body.take();
        self.has_started_a_job |= target.runs_once() && change != Change::Unchanged;
        self.prerequisites.note_write(target, change);
        tracker.notify(Update::Written { object: target.reference(), change });
        if *mode == ApplyMode::WriteOnly || *is_written_again {
            return self.decide(index, Verdict::unjudged("it exists"), Some(change), tracker);
        }
        *stage = Stage::Written(change);
        self.schedule.finish(index);
    }

    fn on_events(&mut self, index: usize, events: Reply, tracker: &mut Tracker) {
        let planned = &mut self.entries[index].planned;
        let Some(verdict) = planned.started.take().and_then(|started| started.verdict(events)) else {
            return self.queue_again(index);
        };
        if verdict.state != State::Unknown {
            self.job_endings.push(Progress::JobEnded { job: planned.job_key(), has_succeeded: verdict.settled });
        }
        self.decide(index, verdict, None, tracker);
    }
}
