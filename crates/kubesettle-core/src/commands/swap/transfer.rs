//! Moves replicas from one workload to another: the swap itself, or the way back.
//!
//! Each step is worked out from the pods as they are, and taken only once fresh reads still call for it. So it does not
//! matter where an earlier run left off.

use super::pace::Course;
use super::preflight;
use super::preflight::{Decision, Hazard, Side, SwapError};
use crate::commands::autoscalers;
use crate::commands::scaler::{Intent, Scaler, supervise};
use crate::json::{Json, json};
use crate::model::annotations::SWAP;
use crate::model::time::Now;
use crate::session::request::{Unanswered, Verb};
use crate::session::tracking::Tracking;
use crate::session::{Progress, Session, Shared, join, join_all};
use crate::task::swap::SwapSpec;
use crate::tracker::{Round, Tracker};
use crate::{Outcome, Report, Update, Warning, WarningName};

/// A swap that has got to its steps, and not through them.
#[derive(Clone, Copy)]
pub struct Unfinished {
    /// The replicas of the old and the new workload before the first step.
    before: [u32; 2],
    course: Course,
}

impl Unfinished {
    pub fn old_replicas(&self) -> usize {
        self.before[0] as usize
    }
}

/// What the report must say if the transfer is stopped now.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Reading,
    Annotating,
    Moving,
    RemovingAnnotation,
    Confirming,
}

enum Step {
    /// The replicas of the workload that shrinks and of the one that grows.
    Scale { from: [usize; 2], to: [usize; 2] },
    /// Both have the replicas that they are to end with, and have settled.
    Done,
}

pub struct Transfer<'a> {
    tracking: &'a Tracking,
    /// The old workload and the new one.
    workloads: [Scaler<'a>; 2],
    stage: Shared<Stage>,
    /// The read of the autoscalers or the write of an annotation.
    unanswered: Shared<Unanswered>,
    unreadable_autoscalers: Shared<Option<Hazard>>,
    unfinished: Shared<Option<Unfinished>>,
}

impl<'a> Transfer<'a> {
    /// Moves the replicas to the new workload.
    pub async fn forward(session: &Session, spec: &SwapSpec) -> (Report, Option<Unfinished>) {
        let tracking = Tracking::new(session);
        let transfer = Transfer::new(&tracking, spec, [Intent::Leaving, Intent::Staying]);
        let report = transfer.run(transfer.swap(spec)).await;
        (report, transfer.unfinished.get())
    }

    /// Gives both workloads the replicas that they had before the swap.
    pub async fn back(session: &Session, spec: &SwapSpec, unfinished: Unfinished) -> Report {
        let tracking = Tracking::new(session);
        // Someone may have deleted the release that was stuck, and the old one is needed all the more.
        let transfer = Transfer::new(&tracking, spec, [Intent::Staying, Intent::LeavingOrDeleted]);
        transfer.run(transfer.restore(unfinished)).await
    }

    async fn swap(&self, spec: &SwapSpec) -> Result<Outcome, SwapError> {
        let [old, new] = &self.workloads;
        let decision = self.decide(spec).await?;
        let Decision { annotation, course, needs_annotation, .. } = &decision;
        self.tracking.session().report_progress(|| Progress::SwapTotal(annotation.total));

        self.stage.set(Stage::Annotating);
        if decision.is_resumed {
            self.notify(Update::notice(format!("resuming an unfinished swap of {} replicas", annotation.total)));
        } else if *needs_annotation {
            self.annotate(old, json!(annotation).to_string().into()).await?;
        }
        if decision.has_opposite_annotation {
            self.annotate(new, Json::Null).await?;
        }

        // A swap that has failed by now has moved nothing, and so has nothing to restore.
        self.tracking.all_judged().await;
        if *needs_annotation {
            self.unfinished.set(Some(Unfinished { before: annotation.before, course: *course }));
        }
        self.move_replicas([old, new], *course).await;
        self.unfinished.set(None);

        if *needs_annotation {
            self.remove_annotation().await?;
        }
        Ok(self.confirm().await)
    }

    async fn restore(&self, Unfinished { before, course }: Unfinished) -> Result<Outcome, SwapError> {
        let [old, new] = &self.workloads;
        join(old.read(), new.read()).await;
        let goal = [before[1] as usize, before[0] as usize];
        self.move_replicas([new, old], Course { goal, drops_unready: true, ..course }).await;
        self.remove_annotation().await?;
        Ok(self.confirm().await)
    }

    fn new(tracking: &'a Tracking, spec: &SwapSpec, [old_intent, new_intent]: [Intent; 2]) -> Self {
        Self {
            tracking,
            workloads: [
                Scaler::new(tracking, spec.old.clone(), old_intent),
                Scaler::new(tracking, spec.new.clone(), new_intent),
            ],
            stage: Shared::new(Stage::Reading),
            unanswered: Shared::default(),
            unreadable_autoscalers: Shared::default(),
            unfinished: Shared::default(),
        }
    }

    async fn run(&self, work: impl Future<Output = Result<Outcome, SwapError>>) -> Report {
        let mut cause = None;
        let work = async {
            work.await.unwrap_or_else(|error| {
                cause = Some(error.to_string());
                Outcome::Failed
            })
        };
        let early_outcome = |tracker: &Tracker| match self.stage.get() {
            Stage::RemovingAnnotation | Stage::Confirming => None,
            Stage::Reading | Stage::Annotating | Stage::Moving => tracker.certain_outcome(),
        };
        let ending = supervise(self.tracking, &self.workloads, early_outcome, work).await;
        let [mut old, new] = self.workloads.each_ref().map(Scaler::report);
        if let Some(unreadable) = self.unreadable_autoscalers.get()
            && old.settled
        {
            old.warnings.push(Warning { name: WarningName::SkippedCheck, message: unreadable.to_string() });
        }
        ending.into_report(vec![old, new], cause.or_else(|| self.unanswered_request()))
    }

    fn unanswered_request(&self) -> Option<String> {
        let stage = self.stage.get();
        self.unanswered.with(|unanswered| match stage {
            Stage::Reading if unanswered.is_retrying() => Some(unanswered.verdict("read of the autoscalers").message),
            Stage::Annotating | Stage::RemovingAnnotation => {
                Some(unanswered.verdict(&format!("write of the annotation {SWAP}")).message)
            }
            Stage::Reading | Stage::Moving | Stage::Confirming => None,
        })
    }

    async fn decide(&self, spec: &SwapSpec) -> Result<Decision, SwapError> {
        let [old, new] = &self.workloads;
        let (_, autoscalers) = join(join(old.read(), new.read()), self.list_autoscalers()).await;
        let decide = |tracker: &mut Tracker, _| {
            let sides = [side(old, tracker)?, side(new, tracker)?];
            Some(preflight::decide(spec, &sides, &autoscalers, tracker.criteria()))
        };
        self.tracking.until(decide).await
    }

    async fn list_autoscalers(&self) -> Result<Json, Hazard> {
        let old = &self.workloads[0].target;
        let request = autoscalers::list_request(old.namespace.as_deref());
        let list = self.tracking.send(request, old, &self.unanswered).await;
        self.unanswered.set(Unanswered::default());
        let list = list.map_err(Hazard::UnreadableAutoscalers);
        self.unreadable_autoscalers.set(list.as_ref().err().cloned());
        list
    }

    /// `Null` removes the annotation.
    async fn annotate(&self, workload: &Scaler<'_>, value: Json) -> Result<(), SwapError> {
        let patch = Verb::Patch(json!({"metadata": {"annotations": {SWAP: value}}})).of(&workload.target);
        self.tracking.send(patch, &workload.target, &self.unanswered).await.map_err(SwapError::AnnotationRefused)?;
        Ok(())
    }

    async fn remove_annotation(&self) -> Result<(), SwapError> {
        self.stage.set(Stage::RemovingAnnotation);
        self.annotate(&self.workloads[0], Json::Null).await
    }

    /// Pods that have been lost while the annotation was removed must come back.
    async fn confirm(&self) -> Outcome {
        self.stage.set(Stage::Confirming);
        self.tracking.until(Tracker::conclude).await
    }

    /// `workloads` are the one that shrinks and the one that grows.
    async fn move_replicas(&self, workloads: [&Scaler<'_>; 2], course: Course) {
        self.stage.set(Stage::Moving);
        loop {
            let mut round = Round::default();
            let step = self.tracking.until(|tracker, now| next_step(workloads, course, &mut round, tracker, now)).await;
            let Step::Scale { from, to } = step else { return };
            let mut writes = Vec::new();
            for ((workload, from), to) in workloads.into_iter().zip(from).zip(to) {
                if from != to {
                    self.notify(Update::notice_about(
                        workload.target.reference(),
                        format!("scaling from {from} to {to}"),
                    ));
                    writes.push(workload.scale_further(to));
                }
            }
            join_all(writes).await;
        }
    }

    fn notify(&self, update: Update) {
        self.tracking.with_tracker(|tracker| tracker.notify(update));
    }
}

fn side<'a>(workload: &'a Scaler<'_>, tracker: &'a Tracker) -> Option<Side<'a>> {
    Some(Side {
        target: &workload.target,
        live: workload.live(tracker)?,
        counts: workload.counts(tracker)?,
        was_set_by_others: workload.was_set_by_others(),
    })
}

/// `None` while pods or fresh reads are waited for. `round` holds those reads for as long as a step looks possible.
fn next_step(
    [shrinking, growing]: [&Scaler<'_>; 2],
    mut course: Course,
    round: &mut Round,
    tracker: &mut Tracker,
    now: Now,
) -> Option<Step> {
    if shrinking.is_deleted() {
        course.goal[0] = 0;
    }
    let (Some(shrinking_counts), Some(growing_counts)) = (shrinking.counts(tracker), growing.counts(tracker)) else {
        *round = Round::default();
        return None;
    };
    let from = [shrinking_counts.wanted, growing_counts.wanted];
    let to = course.next(shrinking_counts, growing_counts);
    if to != from {
        let is_confirmed = tracker.has_reread(&[shrinking.id, growing.id], round, now);
        return if is_confirmed { Some(Step::Scale { from, to }) } else { None };
    }
    *round = Round::default();
    if from == course.goal && tracker.conclude(now)? == Outcome::Settled { Some(Step::Done) } else { None }
}
