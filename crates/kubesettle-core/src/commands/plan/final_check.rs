//! Waits until all that a plan has written is settled at one moment, and fails if someone has undone any of it.

use std::sync::Arc;

use super::expected::{Comparison, Expected, Undone};
use crate::commands::{Command, Output};
use crate::json::items;
use crate::model::object::{Detail, Object, ResourceVersion};
use crate::model::resource::AUTOSCALERS;
use crate::model::time::{Moment, Now};
use crate::model::views::autoscaler::Autoscaler;
use crate::rules::Verdict;
use crate::session::request::{Reply, Request, RequestId, Unanswered, Verb};
use crate::spec::target::TargetSpec;
use crate::tracker::streams::NotSynced;
use crate::tracker::target::Origin;
use crate::tracker::{Existing, TargetId, Tracker};
use crate::{ObjectReport, Outcome};

struct Member {
    expected: Expected,
    id: Option<TargetId>,
    /// The last version that has been compared.
    compared: Option<ResourceVersion>,
    undone: Option<Undone>,
}

/// The one request that is out.
struct Question {
    member: usize,
    live: Arc<Object>,
    /// For a list of autoscalers: what has happened unless one of them scales the object.
    rescaled: Option<Undone>,
    unanswered: Unanswered,
}

pub struct FinalCheck {
    members: Vec<Member>,
    question: Option<Question>,
}

impl FinalCheck {
    pub fn new(all: Vec<Expected>) -> Self {
        let member = |expected| Member { expected, id: None, compared: None, undone: None };
        Self { members: all.into_iter().map(member).collect(), question: None }
    }

    pub fn first_undone_step(&self) -> Option<usize> {
        self.members.iter().filter_map(|member| Some(member.undone.as_ref()?.0)).min()
    }

    /// Compares the versions that are new. Returns whether none is left to read or compare.
    fn compare_all(&mut self, tracker: &Tracker, outputs: &mut Vec<Output>) -> bool {
        let mut are_all_read = true;
        for (index, member) in self.members.iter_mut().enumerate().filter(|(_, member)| member.undone.is_none()) {
            let Some(live) = member.id.and_then(|id| Some(&tracker.target(id)?.live.as_ref()?.object)) else {
                are_all_read &= !matches!(tracker.existing(&member.expected.target), Existing::NotYetListed);
                continue;
            };
            if member.compared.as_ref() == Some(live.version()) {
                continue;
            }
            let (request, rescaled) = match member.expected.compare(live) {
                Comparison::Kept => {
                    member.compared = Some(live.version().clone());
                    continue;
                }
                Comparison::Undone(undone) => {
                    member.undone = Some(undone);
                    continue;
                }
                Comparison::Rescaled(undone) => {
                    let autoscalers = TargetSpec::named(AUTOSCALERS, live.namespace().unwrap_or("default"), "");
                    (Verb::List.on(&autoscalers, RequestId(index)), Some(undone))
                }
                Comparison::Edited(dry_run) => {
                    (Output::Send(RequestId(index), Box::new(Request::Apply(*dry_run))), None)
                }
            };
            if self.question.is_none() {
                outputs.push(request);
                let unanswered = Unanswered::default();
                self.question = Some(Question { member: index, live: live.clone(), rescaled, unanswered });
            }
        }
        are_all_read && self.question.is_none()
    }
}

fn is_autoscaled(target: &TargetSpec, live: &Object, autoscalers: &Reply) -> bool {
    let Reply::Answered(list) = autoscalers else { return false };
    let mut all = items(&list["items"]).iter().map(|item| Object::new(item.clone(), &AUTOSCALERS, Detail::Related));
    all.any(|autoscaler| Autoscaler(&autoscaler).scales(&target.resource, live))
}

impl Command for FinalCheck {
    fn begin(&mut self, tracker: &mut Tracker, now: Moment) {
        for Member { expected, id, .. } in &mut self.members {
            let added = tracker.add(expected.target.clone(), Origin::Named, !expected.must_settle);
            tracker.start_limit(added, now);
            *id = Some(added);
        }
    }

    fn on_reply(&mut self, _id: RequestId, reply: Reply, tracker: &mut Tracker, _now: Now) {
        let Some(question) = &mut self.question else { return };
        let member = &mut self.members[question.member];
        // The step has shown the warnings and notes of this manifest.
        if matches!(reply, Reply::Warning(_) | Reply::Note(_)) {
            return;
        }
        let Some(reply) = question.unanswered.hear(reply, &member.expected.target, tracker) else { return };
        let Some(Question { live, rescaled, .. }) = self.question.take() else { return };
        member.undone = match rescaled {
            Some(_) if is_autoscaled(&member.expected.target, &live, &reply) => None,
            Some(undone) => Some(undone),
            None => member.expected.after_dry_run(reply, &live),
        };
        member.compared = Some(live.version().clone());
    }

    fn step(&mut self, tracker: &mut Tracker, outputs: &mut Vec<Output>, now: Now) -> Option<Outcome> {
        let is_compared = self.compare_all(tracker, outputs);
        let is_undone = self.first_undone_step().is_some();
        if is_undone || tracker.dead_end().is_some() {
            // What is about to be read belongs in the report, also beside a failure.
            let is_asking = self.question.as_ref().is_some_and(|question| !question.unanswered.is_retrying());
            if is_asking || tracker.has_work() || tracker.blind_spots().any(|blind| *blind == NotSynced::Pending) {
                return None;
            }
            return if is_undone { Some(Outcome::Failed) } else { tracker.dead_end() };
        }
        if is_compared { tracker.conclude(now) } else { None }
    }

    fn cause(&self) -> Option<String> {
        let question = self.question.as_ref()?;
        let object = self.members[question.member].expected.target.reference();
        Some(question.unanswered.verdict(&format!("check of {object}")).message)
    }

    fn reports(&self, tracker: &Tracker) -> Vec<ObjectReport> {
        let mut reports = tracker.reports();
        for member in &self.members {
            let Some((_, how)) = &member.undone else { continue };
            let failure = member.expected.target.report(Verdict::failed(how));
            match reports.iter_mut().find(|report| report.object == failure.object) {
                Some(report) => *report = failure,
                None => reports.push(failure),
            }
        }
        reports
    }
}
