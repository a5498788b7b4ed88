//! Moves replicas from one workload to another: the swap itself, or the way back.
//!
//! Each step is worked out from the pods as they are, and taken only once fresh reads still call for it. So it does not
//! matter where an earlier run left off.

use super::pace::Course;
use super::survey::{Saved, Side};
use super::{SWAP, SwapOrder, survey};
use crate::commands::scaler::Scaler;
use crate::commands::{Command, Output};
use crate::json::{Json, json};
use crate::model::resource::AUTOSCALERS;
use crate::model::time::{Moment, Now};
use crate::session::request::{Reply, RequestId, Unanswered, Verb};
use crate::spec::target::TargetSpec;
use crate::tracker::{Round, Tracker};
use crate::{ObjectReport, Outcome, Update, Warning, WarningName};

const OLD: usize = 0;
const NEW: usize = 1;
/// The scalers' requests go by their places. All others are sent one at a time.
const OTHER_REQUEST: RequestId = RequestId(2);

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Surveying,
    Saving,
    Moving,
    /// All has settled, and the annotation is removed.
    Tidying,
}

pub struct Shift {
    order: SwapOrder,
    /// The old workload and the new one.
    scalers: Vec<Scaler>,
    stage: Stage,
    is_restoring: bool,
    /// Known once the survey is done.
    plan: Option<(Saved, Course)>,
    /// The list of autoscalers or the reason why there is none, once that is known.
    autoscalers: Option<Result<Json, String>>,
    /// The annotations to set, last first, each with its workload.
    notes: Vec<(usize, Json)>,
    /// The other request that is out.
    pending: Option<Unanswered>,
    is_annotated: bool,
    round: Round,
    refusal: Option<String>,
}

impl Shift {
    pub fn forward(order: SwapOrder) -> Self {
        let (scalers, plan, autoscalers, notes, pending, round, refusal) = Default::default();
        let (stage, is_restoring, is_annotated) = (Stage::Surveying, false, false);
        Self { order, scalers, stage, is_restoring, plan, autoscalers, notes, pending, is_annotated, round, refusal }
    }

    /// The way back and the old workload's replicas, if this one has got to its steps and not through them.
    pub fn reversed(&self) -> Option<(Self, u32)> {
        let (saved, course) = self.plan.clone().filter(|_| self.stage == Stage::Moving && self.is_annotated)?;
        let [old, new] = saved.before;
        let course = Course { goal: [new as usize, old as usize], drops_unready: true, ..course };
        let (stage, plan) = (Stage::Moving, Some((saved, course)));
        Some((Self { stage, plan, is_restoring: true, is_annotated: true, ..Self::forward(self.order.clone()) }, old))
    }

    /// The workload that shrinks and the one that grows.
    fn roles(&self) -> [usize; 2] {
        if self.is_restoring { [NEW, OLD] } else { [OLD, NEW] }
    }

    fn side<'a>(&'a self, index: usize, tracker: &'a Tracker) -> Option<Side<'a>> {
        let scaler = &self.scalers[index];
        let (live, census) = (scaler.live(tracker)?, scaler.census(tracker)?);
        Some(Side { target: &scaler.target, live, census, was_set_by_others: scaler.was_set_by_others })
    }

    /// Does nothing until all has been read.
    fn survey(&mut self, tracker: &mut Tracker, outputs: &mut Vec<Output>) -> Result<(), String> {
        let (Some(old), Some(new), Some(autoscalers)) =
            (self.side(OLD, tracker), self.side(NEW, tracker), &self.autoscalers)
        else {
            return Ok(());
        };
        let saved = survey::terms(&self.order, &old, &new)?;
        let (total, found) = (saved.total as usize, [old.saved()?, new.saved()?]);
        let has_steps = [old.census.wanted, new.census.wanted] != [0, total];
        let hazard = match autoscalers {
            Err(reason) if tracker.criteria().strictness.refuses(WarningName::SkippedCheck) => Some(reason.clone()),
            list => survey::hazard([&old, &new], list.as_ref().unwrap_or(&Json::Null)),
        };
        let is_resumed = survey::unfinished(&old, &new)?.is_some();
        let shrinks = self.order.replicas.is_none() && new.census.wanted > total && !is_resumed;
        let shrinks = shrinks
            .then(|| format!("{} has more replicas than the {total} of {}, and would lose some", saved.to, saved.from));
        if let Some(hazard) = hazard.or(shrinks).filter(|_| has_steps && !self.order.force) {
            return Err(format!("{hazard}; nothing was changed, and --force goes ahead all the same"));
        }
        let no_room =
            || format!("the surge and the unavailability both come to 0 of {total} replicas, so no pod can move");
        let bounds = self.order.strategy.bounds(total).ok_or_else(no_room)?;

        outputs.push(Output::Swapping(saved.total));
        self.is_annotated = has_steps || found[OLD].is_some();
        self.notes.extend(found[NEW].as_ref().filter(|it| it.to == saved.from).map(|_| (NEW, Json::Null)));
        if found[OLD].as_ref() == Some(&saved) {
            tracker.notify(Update::notice(format!("going on with an unfinished swap of {total} replicas")));
        } else if self.is_annotated {
            self.notes.push((OLD, json!(saved).to_string().into()));
        }
        (self.stage, self.plan) =
            (Stage::Saving, Some((saved, Course { goal: [0, total], bounds, drops_unready: false })));
        Ok(())
    }

    /// Returns whether all have been written.
    fn write_notes(&mut self, outputs: &mut Vec<Output>) -> bool {
        let Some((index, value)) = self.notes.last() else { return true };
        if self.pending.is_none() {
            let patch = json!({"metadata": {"annotations": {SWAP: value}}});
            outputs.push(Verb::Patch(patch).on(&self.scalers[*index].target, OTHER_REQUEST));
            self.pending = Some(Unanswered::default());
        }
        false
    }

    /// Returns whether both have the replicas that they are to end with.
    fn take_step(&mut self, course: Course, tracker: &mut Tracker, now: Now) -> bool {
        let roles = self.roles();
        let [Some(shrinking), Some(growing)] = roles.map(|index| self.scalers[index].census(tracker)) else {
            self.round = Round::default();
            return false;
        };
        let (present, next) = ([shrinking.wanted, growing.wanted], course.next(shrinking, growing));
        if next == present {
            self.round = Round::default();
        } else if tracker.has_reread(&roles.map(|index| self.scalers[index].id), &mut self.round, now) {
            self.round = Round::default();
            for ((index, from), to) in roles.into_iter().zip(present).zip(next).filter(|((_, from), to)| from != to) {
                let scaler = &mut self.scalers[index];
                tracker.notify(Update::notice_about(scaler.target.reference(), format!("scaling from {from} to {to}")));
                scaler.set(to, tracker);
            }
        }
        present == course.goal
    }
}

impl Command for Shift {
    fn begin(&mut self, tracker: &mut Tracker, _now: Moment) {
        let [shrinking, _] = self.roles();
        let targets = [self.order.old.clone(), self.order.new.clone()].into_iter().enumerate();
        self.scalers =
            targets.map(|(index, it)| Scaler::begin(it, RequestId(index), None, index == shrinking, tracker)).collect();
    }

    fn on_reply(&mut self, id: RequestId, reply: Reply, tracker: &mut Tracker, now: Now) {
        if let Some(scaler) = self.scalers.get_mut(id.0) {
            return scaler.on_reply(reply, tracker, now);
        }
        let about = &self.scalers[self.notes.last().map_or(OLD, |(index, _)| *index)].target;
        let Some(reply) = self.pending.as_mut().and_then(|it| it.hear(reply, about, tracker)) else { return };
        self.pending = None;
        match (self.stage, reply) {
            (Stage::Surveying, Reply::Answered(list)) => self.autoscalers = Some(Ok(list)),
            (Stage::Surveying, other) => {
                self.autoscalers = Some(Err(format!("cannot read the autoscalers: {}", other.into_refusal())));
            }
            (_, Reply::Answered(_)) => drop(self.notes.pop()),
            (_, other) => self.refusal = Some(format!("cannot write the annotation {SWAP}: {}", other.into_refusal())),
        }
    }

    fn step(&mut self, tracker: &mut Tracker, outputs: &mut Vec<Output>, now: Now) -> Option<Outcome> {
        self.scalers.iter_mut().for_each(|scaler| scaler.step(tracker, outputs));
        // Someone may have deleted the release that was stuck, and the old one is needed all the more.
        if let (true, Some((_, course))) = (self.is_restoring, &mut self.plan)
            && self.scalers[NEW].write_off(tracker)
        {
            course.goal[0] = 0;
        }
        let is_refused = self.refusal.is_some() || self.scalers.iter().any(|scaler| scaler.is_refused(tracker));
        let end = is_refused
            .then_some(Outcome::Failed)
            .or(tracker.foregone_outcome().filter(|_| self.stage != Stage::Tidying));
        if end.is_some() {
            return end.filter(|_| !self.scalers.iter().any(Scaler::awaits_answer));
        }
        if self.stage == Stage::Surveying {
            if self.autoscalers.is_none() && self.pending.is_none() {
                let namespace = self.order.old.namespace.as_deref().unwrap_or("default");
                outputs.push(Verb::List.on(&TargetSpec::named(AUTOSCALERS, namespace, ""), OTHER_REQUEST));
                self.pending = Some(Unanswered::default());
            }
            if let Err(refusal) = self.survey(tracker, outputs) {
                self.refusal = Some(refusal);
                return Some(Outcome::Failed);
            }
        }
        if self.stage == Stage::Saving && self.write_notes(outputs) {
            self.stage = Stage::Moving;
        }
        if let (Stage::Moving, Some((_, course))) = (self.stage, &self.plan)
            && self.take_step(*course, tracker, now)
            && tracker.conclude(now)? == Outcome::Settled
        {
            self.stage = Stage::Tidying;
            self.notes.extend(self.is_annotated.then_some((OLD, Json::Null)));
        }
        // What has been lost while the annotation was removed must come back.
        (self.stage == Stage::Tidying && self.write_notes(outputs)).then(|| tracker.conclude(now))?
    }

    fn cause(&self) -> Option<String> {
        let unanswered =
            self.pending.as_ref().filter(|it| it.is_retrying() || self.stage != Stage::Surveying).map(|pending| {
                match self.stage {
                    Stage::Surveying => pending.verdict("read of the autoscalers").message,
                    _ => pending.verdict(&format!("write of the annotation {SWAP}")).message,
                }
            });
        self.refusal.clone().or(unanswered)
    }

    fn reports(&self, tracker: &Tracker) -> Vec<ObjectReport> {
        let mut reports: Vec<_> = self.scalers.iter().map(|scaler| scaler.report(tracker)).collect();
        if let (Some(Err(reason)), Some(old)) = (&self.autoscalers, reports.first_mut().filter(|it| it.settled)) {
            old.warnings.push(Warning { name: WarningName::SkippedCheck, message: reason.clone() });
        }
        reports
    }
}
