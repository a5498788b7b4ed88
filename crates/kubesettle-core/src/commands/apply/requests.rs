//! Sends the requests of the objects whose turn it is.

use std::sync::Arc;

use super::Apply;
use super::entry::{Action, Entry, Stage};
use crate::Change;
use crate::model::object::Object;
use crate::model::pin::Write;
use crate::model::resource::CONFIG_MAPS;
use crate::model::time::Now;
use crate::ordering::group::WriteGroup;
use crate::session::reactive::CommandOutput;
use crate::session::request::{ApplyRequest, DeleteRequest, Request, RequestId, Unanswered};
use crate::task::apply::{Planned, Precheck, Unchanged};
use crate::task::delete::Cascade;
use crate::tracker::{Existing, Tracker};

impl Apply {
    pub(super) fn send_writes(&mut self, tracker: &mut Tracker, outputs: &mut Vec<CommandOutput>, now: Now) {
        loop {
            if self.config_changes.has_unlisted() && self.refused.is_none() && !self.is_writing_configuration() {
                self.config_changes.list_readers(outputs);
            }
            // A pod that a later write starts has the new configuration, and must not be in that list.
            if self.config_changes.is_listing() || !self.send_due_writes(tracker, outputs, now) {
                return;
            }
        }
    }

    /// Whether the group of kinds with the ConfigMaps and Secrets has its turn. One list serves all of its writes.
    fn is_writing_configuration(&self) -> bool {
        let mut current = self.schedule.in_flight().chain(self.schedule.due(None));
        current
            .any(|index| WriteGroup::of(&self.entries[index].planned.target.resource) == WriteGroup::of(&CONFIG_MAPS))
    }

    /// Returns whether an object has needed no request, so that there is room for another.
    fn send_due_writes(&mut self, tracker: &mut Tracker, outputs: &mut Vec<CommandOutput>, now: Now) -> bool {
        let actions = self.schedule.send(self.last_rank(), |index| {
            let entry = &mut self.entries[index];
            if let Some(id) = entry.tracked {
                tracker.start_limit(id, now.moment);
            }
            entry.next_action(tracker)
        });
        let mut has_made_room = false;
        for (index, next) in actions {
            let request = match next {
                Action::Write(existing) => Request::Apply(self.apply_request(index, existing)),
                Action::Remove(live) => Request::Delete(self.delete_request(index, &live)),
                Action::Follow(live) => {
                    self.wait_without_writing(index, live, None, tracker, now);
                    has_made_room = true;
                    continue;
                }
                Action::SkipWrite(live) => {
                    self.skip_write(index, live, tracker, now);
                    has_made_room = true;
                    continue;
                }
                Action::ReadEvents => {
                    let Entry { planned: Planned { target, started, .. }, stage, .. } = &mut self.entries[index];
                    *stage = Stage::ReadingEvents(Unanswered::default());
                    outputs.extend(started.as_ref().map(|started| started.read_events(target, RequestId(index))));
                    continue;
                }
                Action::Decide(verdict) => {
                    self.decide(index, verdict, None, tracker);
                    has_made_room = true;
                    continue;
                }
            };
            outputs.push(CommandOutput::Send(RequestId(index), Box::new(request)));
        }
        has_made_room
    }

    fn apply_request(&mut self, index: usize, existing: Existing) -> ApplyRequest {
        if let Existing::Present(live) = &existing {
            self.entries[index].planned.keep_scaled_replicas(live.json());
        }
        let Entry { planned: Planned { target, body, precheck, autoscaling, .. }, stage, .. } =
            &mut self.entries[index];
        let was_absent = matches!(existing, Existing::Absent);
        let (read_first, before) = match existing {
            Existing::Present(live) => {
                // kubectl may have applied it since the check.
                let needs_a_take_over = live.managers().iter().any(|manager| self.ownership.takes_over(&manager.name));
                (*precheck != Precheck::Plain || needs_a_take_over, Some(live))
            }
            Existing::Absent => (false, None),
            Existing::NotYetListed | Existing::Unreadable(_) => (true, None),
        };
        *stage = Stage::Sent { before, was_absent, unanswered: Unanswered::default() };
        ApplyRequest {
            target: target.clone(),
            body: body.clone(),
            ownership: self.ownership.clone(),
            dry_run: self.dry_run,
            read_first,
            autoscaling: *autoscaling,
            was_refused_before: *precheck == Precheck::NeedsEarlierWrite,
            has_changed_crd_or_quota: self.prerequisites.has_changed_one_of(target),
            has_new_kind_or_namespace: self.prerequisites.writes_one_of(target),
        }
    }

    /// Deletes in the foreground, so that its pods have gone before the new ones start.
    fn delete_request(&mut self, index: usize, live: &Object) -> DeleteRequest {
        let entry = &mut self.entries[index];
        entry.stage = Stage::Removing(live.uid().clone(), Unanswered::default());
        let target = entry.planned.target.clone();
        let uid = live.metadata()["uid"].as_str().map(str::to_owned);
        DeleteRequest { target, uid, cascade: Cascade::Foreground, grace_period: None, dry_run: false }
    }

    /// Pins an object as if our write had returned it, so that a later change by someone else still supersedes it.
    fn skip_write(&mut self, index: usize, live: Arc<Object>, tracker: &mut Tracker, now: Now) {
        let write = self.entries[index].planned.unchanged().map(|Unchanged { fields, .. }| Write {
            ownership: self.ownership.clone(),
            fields: fields.clone(),
            before: Some(live.clone()),
            created: false,
            is_by_caller: false,
        });
        self.wait_without_writing(index, live, write, tracker, now);
    }

    /// Waits for an object that exists. `write` is as for [`Tracker::pin`].
    fn wait_without_writing(
        &mut self,
        index: usize,
        live: Arc<Object>,
        write: Option<Write>,
        tracker: &mut Tracker,
        now: Now,
    ) {
        let entry = &mut self.entries[index];
        if let Some(id) = entry.tracked {
            tracker.pin(id, live, write, now);
        }
        entry.stage = Stage::Written(Change::Unchanged);
        self.schedule.finish(index);
    }
}
