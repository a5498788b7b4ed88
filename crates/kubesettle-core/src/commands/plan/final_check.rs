//! Waits until all that a plan has written is settled at one moment, and fails if someone has undone any of it.

use std::sync::Arc;

use super::expected::{Comparison, Expected, Undone};
use crate::commands::autoscalers;
use crate::model::object::{Object, ResourceVersion};
use crate::model::time::{Moment, Now};
use crate::rules::Verdict;
use crate::session::reactive::{Command, CommandOutput};
use crate::session::request::{Reply, Request, RequestId, Unanswered};
use crate::spec::target::TargetSpec;
use crate::tracker::streams::NotSynced;
use crate::tracker::target::{Origin, Role};
use crate::tracker::{Existing, TargetId, Tracker};
use crate::{ObjectReport, Outcome};

struct CheckedObject {
    expected: Expected,
    id: Option<TargetId>,
    /// The last version that has been compared.
    compared: Option<ResourceVersion>,
    undone: Option<Undone>,
}

/// The one request that is under way.
struct PendingCheck {
    object: usize,
    live: Arc<Object>,
    /// For a list of autoscalers: what has happened unless one of them scales the object.
    rescaled: Option<Undone>,
    unanswered: Unanswered,
}

pub struct FinalCheck {
    objects: Vec<CheckedObject>,
    pending: Option<PendingCheck>,
}

impl FinalCheck {
    pub fn new(all: Vec<Expected>) -> Self {
        let object = |expected| CheckedObject { expected, id: None, compared: None, undone: None };
        Self { objects: all.into_iter().map(object).collect(), pending: None }
    }

    pub fn first_undone_step(&self) -> Option<usize> {
        self.objects.iter().filter_map(|object| Some(object.undone.as_ref()?.0)).min()
    }

    /// Compares the versions that are new. Returns whether none is left to read or compare.
    fn compare_all(&mut self, tracker: &Tracker, outputs: &mut Vec<CommandOutput>) -> bool {
        let mut are_all_read = true;
        for (index, object) in self.objects.iter_mut().enumerate().filter(|(_, object)| object.undone.is_none()) {
            let Some(live) = object.id.and_then(|id| Some(&tracker.target(id)?.live.as_ref()?.object)) else {
                are_all_read &= !matches!(tracker.existing(&object.expected.target), Existing::NotYetListed);
                continue;
            };
            if object.compared.as_ref() == Some(live.version()) {
                continue;
            }
            let (request, rescaled) = match object.expected.compare(live) {
                Comparison::Kept => {
                    object.compared = Some(live.version().clone());
                    continue;
                }
                Comparison::Undone(undone) => {
                    object.undone = Some(undone);
                    continue;
                }
                Comparison::Rescaled(undone) => {
                    (Request::Plain(autoscalers::list_request(live.namespace())), Some(undone))
                }
                Comparison::Edited(dry_run) => (Request::Apply(*dry_run), None),
            };
            if self.pending.is_none() {
                outputs.push(CommandOutput::Send(RequestId(index), Box::new(request)));
                let unanswered = Unanswered::default();
                self.pending = Some(PendingCheck { object: index, live: live.clone(), rescaled, unanswered });
            }
        }
        are_all_read && self.pending.is_none()
    }
}

fn is_autoscaled(target: &TargetSpec, live: &Object, reply: &Reply) -> bool {
    let Reply::Answered(list) = reply else { return false };
    autoscalers::find(list, &target.resource, live).is_some()
}

impl Command for FinalCheck {
    fn begin(&mut self, tracker: &mut Tracker, now: Moment) {
        for CheckedObject { expected, id, .. } in &mut self.objects {
            let added = tracker.add_target(
                expected.target.clone(),
                Origin::Named,
                if expected.must_settle { Role::Reported } else { Role::Background },
            );
            tracker.start_limit(added, now);
            *id = Some(added);
        }
    }

    fn on_reply(&mut self, _id: RequestId, reply: Reply, tracker: &mut Tracker, _now: Now) {
        let Some(pending) = &mut self.pending else { return };
        let object = &mut self.objects[pending.object];
        // The step has shown the warnings and notes of this manifest.
        if matches!(reply, Reply::Warning(_) | Reply::Note(_)) {
            return;
        }
        let Some(reply) = pending.unanswered.handle(reply, &object.expected.target, tracker) else { return };
        let Some(PendingCheck { live, rescaled, .. }) = self.pending.take() else { return };
        object.undone = match rescaled {
            Some(_) if is_autoscaled(&object.expected.target, &live, &reply) => None,
            Some(undone) => Some(undone),
            None => object.expected.after_dry_run(reply, &live),
        };
        object.compared = Some(live.version().clone());
    }

    fn step(&mut self, tracker: &mut Tracker, outputs: &mut Vec<CommandOutput>, now: Now) -> Option<Outcome> {
        let is_compared = self.compare_all(tracker, outputs);
        let is_undone = self.first_undone_step().is_some();
        if is_undone || tracker.early_outcome().is_some() {
            // What is about to be read belongs in the report, also beside a failure.
            let awaits_reply = self.pending.as_ref().is_some_and(|pending| !pending.unanswered.is_retrying());
            if awaits_reply
                || tracker.has_work()
                || tracker.not_synced_reasons().any(|not_synced| *not_synced == NotSynced::Pending)
            {
                return None;
            }
            return if is_undone { Some(Outcome::Failed) } else { tracker.early_outcome() };
        }
        if is_compared { tracker.conclude(now) } else { None }
    }

    fn cause(&self) -> Option<String> {
        let pending = self.pending.as_ref()?;
        let checked = self.objects[pending.object].expected.target.reference();
        Some(pending.unanswered.verdict(&format!("check of {checked}")).message)
    }

    fn reports(&self, tracker: &Tracker) -> Vec<ObjectReport> {
        let mut reports = tracker.reports();
        for object in &self.objects {
            let Some((_, how)) = &object.undone else { continue };
            let failure = object.expected.target.report(Verdict::failed(how));
            match reports.iter_mut().find(|report| report.object == failure.object) {
                Some(report) => *report = failure,
                None => reports.push(failure),
            }
        }
        reports
    }
}
