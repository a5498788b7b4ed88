//! Finds out why targets have not settled, and fails those that will not. It can never make one pass.

mod case;
mod evidence;
mod examination;
pub mod logs;
mod patience;
mod suspects;

use std::collections::BTreeSet;
use std::time::Duration;

pub use self::case::Case;
use self::examination::Subject;
use self::logs::{LogNews, LogReader, Requests};
use self::patience::{PendingDependencies, Promise};
use self::suspects::Suspects;
use super::judgement::EvalContext;
use super::stream::{Health, Impact, Observation, StreamId};
use super::streams::Streams;
use super::target::Target;
use super::{Round, TargetId, Tracker, pace};
use crate::Update;
use crate::model::interest::Interest;
use crate::model::resource::{EVENTS, SERVICES};
use crate::model::time::{Moment, Now};
use crate::rules::Verdict;

/// The last evidence is asked for this long before the deadline, so that the report is not late.
const LAST_LOOK: Duration = Duration::from_secs(1);
/// A target with more pods changes too often to be examined each time, and waits for the next review.
const MAX_PODS_EXAMINED_AT_ONCE: usize = 20;
const MAX_HELPERS_NAMED: usize = 3;

#[derive(Default)]
pub struct Diagnoser {
    pub follows_logs: bool,
    /// Whether the outcome is decided. The verdicts then stand, and only evidence is still gathered.
    pub is_closing: bool,
    /// Whether evidence that has not arrived must be done without.
    is_out_of_time: bool,
    last_look_at: Moment,
    evidence: Streams,
    /// Where a custom resource's descendants are looked for, and the custom kinds that are read for that.
    family_namespaces: BTreeSet<String>,
    links: BTreeSet<Interest>,
    logs: LogReader,
    hopes: PendingDependencies,
    suspects: Suspects,
    /// The reads that come before a failure for lack of progress.
    round: Round,
    /// However busy a namespace is, all targets are not examined again before then.
    rests_until: Moment,
    next_review: Option<Moment>,
    /// When time alone calls for a target to be examined.
    appointments: BTreeSet<(Moment, TargetId)>,
    has_told_of_events: bool,
}

impl Diagnoser {
    pub fn new(deadline: Moment) -> Self {
        let last_look_at = Moment(deadline.0.saturating_sub(LAST_LOOK.min(deadline.0 / 2)));
        Self { last_look_at, next_review: Some(last_look_at), ..Self::default() }
    }

    pub fn note_write(&mut self, now: Now) {
        (self.hopes.last_progress, self.hopes.follows_a_change) = (Some(now), true);
    }

    pub fn forget(&mut self, id: TargetId, mut case: Case) {
        evidence::replace(&mut self.evidence, &mut case.evidence, BTreeSet::new());
        self.hopes.set(id, Promise::default());
        self.suspects.remove(id);
    }

    pub fn next_wake(&self) -> Option<Moment> {
        self.next_review.into_iter().chain(self.suspects.next_failure()).chain(self.next_appointment()).min()
    }

    fn next_appointment(&self) -> Option<Moment> {
        self.appointments.first().map(|(due, _)| self.rests_until.max(*due))
    }

    /// Takes the targets whose appointments have come. They come in batches, at the pace of the reviews.
    fn keep_appointments(&mut self, now: Moment) -> BTreeSet<TargetId> {
        if self.next_appointment().is_none_or(|due| due > now) {
            return BTreeSet::new();
        }
        let later = self.appointments.split_off(&(now + Duration::from_nanos(1), TargetId::FIRST));
        let come = std::mem::replace(&mut self.appointments, later);
        self.rests_until = now + pace::between_reviews(come.len());
        come.into_iter().map(|(_, id)| id).collect()
    }

    fn is_last_look(&self, sight: &EvalContext<'_>) -> bool {
        self.is_closing || sight.is_one_look || self.last_look_at <= sight.now.moment
    }

    fn review_by(&mut self, due: Moment) {
        let due = if self.is_closing { due } else { due.max(self.rests_until) };
        self.next_review = Some(self.next_review.map_or(due, |next| next.min(due)));
    }
}

impl Tracker {
    pub(super) fn observe_evidence(&mut self, id: StreamId, observation: Observation, now: Now) {
        let Some(stream) = self.diagnoser.evidence.get_mut(id) else { return };
        if matches!(stream.observe(observation, self.tick.next(), now.moment), Impact::None) {
            return;
        }
        if let Health::Denied(reason) = stream.health.clone() {
            let refused = stream.interest.clone();
            if !self.diagnoser.evidence.fall_back_from(&refused)
                && refused.resource == EVENTS
                && !std::mem::replace(&mut self.diagnoser.has_told_of_events, true)
            {
                self.notify(Update::notice(format!("the diagnosis goes without events: {reason}")));
            }
        }
        self.diagnoser.review_by(now.moment);
    }

    pub fn hear_log(&mut self, id: StreamId, news: LogNews, now: Now) {
        if !matches!(news, LogNews::Lines(_)) {
            self.diagnoser.review_by(now.moment);
        }
        if let Some(update) = self.diagnoser.logs.hear(id, news) {
            self.notify(update);
        }
    }

    /// Examines the targets that have just been judged, or all if that is due, and fails those that are out of hope.
    pub(super) fn inquire(&mut self, mut judged: Vec<TargetId>, now: Now) {
        let is_costly = |target: &Target| !target.is_settled() && target.case.pod_count() > MAX_PODS_EXAMINED_AT_ONCE;
        if judged.extract_if(.., |id| self.target(*id).is_some_and(is_costly)).count() > 0 {
            self.diagnoser.review_by(now.moment);
        }
        judged.extend(self.diagnoser.keep_appointments(now.moment).intersection(&self.unsettled));
        let is_due = self.diagnoser.next_review.is_some_and(|due| due <= now.moment);
        if is_due {
            self.review(now);
        } else {
            judged.into_iter().for_each(|id| self.examine(id, now));
        }
        let mut overdue = self.out_of_patience(now);
        // Time alone can have changed a diagnosis, so a failure rests only on new ones.
        if !overdue.is_empty() && !is_due {
            self.review(now);
            overdue = self.out_of_patience(now);
        }
        if self.is_confirmed(overdue.iter().map(|(id, _)| *id).collect(), now) {
            for (id, patience) in overdue {
                let preface =
                    if patience.is_zero() { String::new() } else { format!("no progress for {patience:?}; ") };
                self.give_up(id, &preface);
            }
        }
        self.diagnoser.evidence.plan(&mut self.tick, now.moment, &mut self.effects);
    }

    /// Whether fresh reads still show these targets as out of patience. A watch that shows no progress may be dead.
    fn is_confirmed(&mut self, overdue: Vec<TargetId>, now: Now) -> bool {
        let mut round = std::mem::take(&mut self.diagnoser.round);
        if !overdue.is_empty() && !self.has_reread(&overdue, &mut round, now) {
            self.diagnoser.round = round;
            return false;
        }
        true
    }

    fn review(&mut self, now: Now) {
        let diagnoser = &mut self.diagnoser;
        diagnoser.next_review = Some(diagnoser.last_look_at).filter(|at| *at > now.moment);
        diagnoser.family_namespaces.clear();
        let ids: Vec<_> = match diagnoser.follows_logs {
            true => self.targets.keys().copied().collect(),
            false => self.unsettled.iter().copied().collect(),
        };
        let pods: usize = ids.iter().filter_map(|id| self.targets.get(id)).map(|it| it.case.pod_count()).sum();
        diagnoser.rests_until = now.moment + pace::between_reviews(ids.len() + pods);
        ids.into_iter().for_each(|id| self.examine(id, now));
        let Diagnoser { evidence, family_namespaces, links, .. } = &mut self.diagnoser;
        let wanted = evidence::links(evidence, family_namespaces);
        evidence::replace(evidence, links, wanted);
        evidence::forget_stray_events(evidence, &self.streams);
    }

    fn examine(&mut self, id: TargetId, now: Now) {
        let has_a_say = |target: &&mut Box<Target>| !target.is_aside && !target.is_held_back;
        let Some(mut case) = self.targets.get_mut(&id).filter(has_a_say).map(|it| std::mem::take(&mut it.case)) else {
            return;
        };
        // A diagnosis asks only whether there are any.
        let backends: Vec<_> = match self.unsettled.contains(&id) || self.diagnoser.follows_logs {
            true => self.backends_of(id).into_iter().take(1).map(Target::as_backend).collect(),
            false => Vec::new(),
        };
        let (streams, criteria, is_one_look) = (&self.streams, &self.criteria, self.is_one_look);
        let sight = &EvalContext { streams, backends: &backends, criteria, is_one_look, now };
        let Some(target) = self.targets.get(&id) else { return };
        // A Service gets the diagnosis of the workload that it waits for, as that workload has no report.
        let mut workloads = target.found.workloads.iter().filter_map(|id| self.targets.get(id));
        let rolling = workloads.find(|it| target.spec.resource == SERVICES && it.is_rolling_out());
        let subject = Subject { id, target, examined: rolling.unwrap_or(target), case: &mut case, sight };
        let requests = &mut Requests { tick: &mut self.tick, effects: &mut self.effects };
        let must_fail = self.diagnoser.examine(subject, requests);
        self.diagnoser.suspects.note_examined(id, case.clock.is_running());
        if let Some(target) = self.targets.get_mut(&id) {
            target.case = case;
        }
        if must_fail {
            self.give_up(id, "");
        }
    }

    /// The targets that are, each with the patience that it had.
    fn out_of_patience(&mut self, now: Now) -> Vec<(TargetId, Duration)> {
        let Diagnoser { suspects, hopes, is_closing, .. } = &mut self.diagnoser;
        if *is_closing || self.is_one_look {
            *suspects = Suspects::default();
        }
        let (mut overdue, mut holds) = (Vec::new(), Vec::new());
        for id in suspects.take_due(hopes, now.moment) {
            let target = self.targets.get_mut(&id).filter(|it| !it.has_failed());
            let Some(Target { case, spec, .. }) = target.map(|it| &mut **it) else {
                suspects.remove(id);
                continue;
            };
            let helper = case.clock.hold(id, hopes, now);
            if let Some(helper) =
                helper.filter(|it| case.named_helpers.len() < MAX_HELPERS_NAMED && case.named_helpers.insert(*it))
            {
                holds.push((spec.reference(), helper));
            }
            let failure = case.clock.due(hopes, self.criteria.patience).filter(|_| !case.is_stale);
            if let Some((due, patience)) = failure
                && due <= now.moment
            {
                overdue.push((id, patience));
            }
            let names_helpers = helper.is_some() && case.named_helpers.len() < MAX_HELPERS_NAMED;
            suspects.note_reading(id, failure.map(|(due, _)| due), names_helpers, now.moment);
        }
        for (object, helper) in holds {
            let Some(helper) = self.targets.get(&helper).map(|helper| helper.spec.reference()) else { continue };
            self.notify(Update::notice_about(
                object,
                format!("it is given more time, as it may need {helper}, which has not settled"),
            ));
        }
        overdue
    }

    /// Fails the target with its last message, after the `preface`.
    fn give_up(&mut self, id: TargetId, preface: &str) {
        let Some(target) = self.targets.get_mut(&id) else { return };
        let failed =
            |last: &Verdict| Verdict { basis: last.basis, ..Verdict::failed(format!("{preface}{}", last.message)) };
        target.verdict = target.verdict.as_ref().map(failed);
        self.diagnoser.hopes.set(id, Promise::default());
        self.take_verdict(id, true);
    }

    /// Gathers the last evidence, and says whether all of it is in. Once out of time, it makes do.
    pub fn close(&mut self, is_out_of_time: bool, now: Now) -> bool {
        let is_settled = self.looks_settled();
        if is_settled && !self.diagnoser.follows_logs {
            return true;
        }
        if !std::mem::replace(&mut self.diagnoser.is_closing, true) || is_out_of_time {
            self.diagnoser.next_review = Some(now.moment);
        }
        self.diagnoser.is_out_of_time = is_out_of_time;
        self.inquire(Vec::new(), now);
        let is_listing = self.diagnoser.evidence.all().any(|stream| stream.health == Health::Listing);
        is_out_of_time || !is_listing && !self.diagnoser.logs.is_reading(!is_settled)
    }
}
