//! Runs a plan's steps in their order, each as a command of its own.

use std::collections::BTreeSet;
use std::time::Duration;

use super::finale::Finale;
use super::state::{Action, StoredPlan};
use super::summary::Summary;
use super::{PlanSpec, Step, summary};
use crate::commands::task::Task;
use crate::commands::{Input, Machine, Output, Settings};
use crate::model::time::{Moment, Now};
use crate::report::SILENT_DISCOVERY;
use crate::session::child::{Child, Numbers};
use crate::session::request::{Reply, Request, RequestId};
use crate::tracker::Effect;
use crate::{Outcome, Report, StepReport, StepStatus, Update};

/// An `onFailure` step has time of its own, as the plan's may be used up.
const ON_FAILURE_LIMIT: Duration = Duration::from_secs(300);

enum Progress {
    Waiting,
    /// Its task is being worked out. `trouble` is what has kept that from ending.
    Preparing {
        request: RequestId,
        run: String,
        deadline: Moment,
        trouble: Option<String>,
    },
    Prepared {
        answer: Result<Box<Task>, String>,
        run: String,
        deadline: Moment,
    },
    /// Nothing is written until the state says that the step has begun.
    Recording {
        task: Box<Task>,
        deadline: Moment,
    },
    Running {
        child: Child,
        jobs: BTreeSet<String>,
        is_swap: bool,
        is_stopped: bool,
    },
    Done,
}

pub struct Steps {
    outline: PlanSpec,
    settings: Settings,
    progress: Vec<Progress>,
    pub plan: StoredPlan,
    /// Whether `plan` has changed since this was last cleared.
    pub has_changed: bool,
    /// The first step that did not succeed.
    failure: Option<(Outcome, String)>,
    is_halted: bool,
    finale: Finale,
    pub summary: Summary,
}

impl Steps {
    pub fn new(outline: PlanSpec, settings: Settings) -> Self {
        let progress = outline.steps.iter().map(|_| Progress::Waiting).collect();
        let (plan, has_changed, failure, is_halted, finale, summary) = Default::default();
        Self { outline, settings, progress, plan, has_changed, failure, is_halted, finale, summary }
    }

    /// Starts from these records.
    pub fn resume(&mut self, plan: StoredPlan) {
        (self.plan, self.has_changed) = (plan, true);
        self.plan.state.reconcile(&self.outline);
        let has_failed = |it: &StepReport| matches!(it.status, StepStatus::Error | StepStatus::FatalError);
        let failed = self.reports().into_iter().filter(has_failed).min_by_key(|it| it.status != StepStatus::FatalError);
        self.failure =
            failed.filter(|_| self.plan.state.is_failing).map(|StepReport { phase, name, status, .. }| {
                let outcome = if status == StepStatus::Error { Outcome::TimedOut } else { Outcome::Failed };
                (outcome, format!("step {phase}/{name} of the run before, whose onFailure steps were unfinished"))
            });
    }

    /// Stops every step where it stands, and says nothing of it in the records.
    pub fn abandon(&mut self, outputs: &mut Vec<Output>) {
        std::mem::take(&mut self.finale).child.iter_mut().for_each(|child| child.stop(outputs));
        for progress in &mut self.progress {
            match std::mem::replace(progress, Progress::Waiting) {
                Progress::Preparing { request, .. } => outputs.push(Output::Cancel(request)),
                Progress::Running { mut child, .. } => child.stop(outputs),
                _ => {}
            }
        }
    }

    pub fn handle(&mut self, mut input: Input, outputs: &mut Vec<Output>, now: Now) {
        self.is_halted |= matches!(input, Input::Halted(..));
        if let Some(child) = &mut self.finale.child {
            return drop(child.handle(input, now));
        }
        for progress in &mut self.progress {
            input = match (&mut *progress, input) {
                (Progress::Running { child, .. }, input) => match child.handle(input, now) {
                    Some(input) => input,
                    None => return,
                },
                (Progress::Preparing { request, run, deadline, trouble }, Input::Replied(id, reply))
                    if id == *request =>
                {
                    let answer = match reply {
                        Reply::Retrying(text) | Reply::Warning(text) => {
                            outputs.extend((trouble.as_ref() != Some(&text)).then(|| Output::notice(&text)));
                            return *trouble = Some(text);
                        }
                        Reply::Prepared(task) => Ok(task),
                        other => Err(other.into_refusal()),
                    };
                    return *progress = Progress::Prepared { answer, run: run.clone(), deadline: *deadline };
                }
                (_, input) => input,
            };
        }
    }

    /// `unsaved` says why the records are not safe yet, if they are not. Gives the outcome once nothing more will run.
    pub fn advance(
        &mut self,
        unsaved: Option<String>,
        numbers: &mut Numbers,
        outputs: &mut Vec<Output>,
        now: Now,
    ) -> Option<(Outcome, Option<String>)> {
        // A step that ends can let an earlier one of a parallel phase be stopped, or a later one begin.
        while (0..self.progress.len()).fold(false, |has_moved, index| {
            let before = std::mem::replace(&mut self.progress[index], Progress::Waiting);
            let stage = std::mem::discriminant(&before);
            self.progress[index] = self.advance_step(index, before, unsaved.as_deref(), numbers, outputs, now);
            has_moved || stage != std::mem::discriminant(&self.progress[index])
        }) {}
        if self.progress.iter().any(|it| !matches!(it, Progress::Waiting | Progress::Done)) {
            return None;
        }
        let is_done = |(step, progress): (&Step, &Progress)| step.is_on_failure() || matches!(progress, Progress::Done);
        let is_through = self.failure.is_none() && self.outline.steps.iter().zip(&self.progress).all(is_done);
        if is_through && self.finale.is_due() && (!self.is_halted || self.finale.child.is_some()) {
            match self.finale.advance(&self.settings, numbers, outputs, now)? {
                (report, _) if report.outcome == Outcome::Settled => self.summary.add(report.objects),
                (report, step) => self.finish(step, report, outputs),
            }
            return self.advance(unsaved, numbers, outputs, now);
        }
        if self.plan.state.is_failing && !self.is_halted {
            (self.plan.state.is_failing, self.has_changed) = (false, true);
        }
        Some(match self.failure.clone() {
            Some((outcome, cause)) => (outcome, Some(cause)),
            None if is_through && !self.finale.is_due() => (Outcome::Settled, None),
            None => (Outcome::Interrupted, None),
        })
    }

    fn may_begin(&self, index: usize) -> bool {
        let step = &self.outline.steps[index];
        let is_at_rest = |(it, progress): (&Step, &Progress)| {
            it.is_on_failure() || matches!(progress, Progress::Waiting | Progress::Done)
        };
        let has_its_turn = match step.is_on_failure() {
            true => self.plan.state.is_failing && self.outline.steps.iter().zip(&self.progress).all(is_at_rest),
            false => self.failure.is_none(),
        };
        has_its_turn
            && !self.is_halted
            && step.after.iter().all(|other| matches!(self.progress[*other], Progress::Done))
    }

    fn advance_step(
        &mut self,
        index: usize,
        progress: Progress,
        unsaved: Option<&str>,
        numbers: &mut Numbers,
        outputs: &mut Vec<Output>,
        now: Now,
    ) -> Progress {
        let step = &self.outline.steps[index];
        let is_called_off = self.is_halted || self.failure.is_some() && !step.is_on_failure();
        let late = |cause: &str| Report::without_objects(Outcome::TimedOut, cause.to_owned());
        let report = match progress {
            Progress::Waiting if self.may_begin(index) => return self.prepare(index, numbers, outputs, now),
            Progress::Preparing { request, deadline, trouble, .. } if is_called_off || deadline <= now.moment => {
                outputs.push(Output::Cancel(request));
                if is_called_off {
                    return Progress::Waiting;
                }
                late(trouble.as_deref().unwrap_or(SILENT_DISCOVERY))
            }
            Progress::Prepared { .. } | Progress::Recording { .. } if is_called_off => return Progress::Waiting,
            Progress::Prepared { answer: Err(reason), .. } => Report::without_objects(Outcome::Failed, reason),
            Progress::Prepared { answer: Ok(task), run, deadline } => {
                let has_begun = |other: usize| !matches!(self.progress[other], Progress::Waiting);
                let rest = self.plan.state.begin(&self.outline, index, run, *task, has_begun);
                self.has_changed = true;
                match rest {
                    Some(task) => return Progress::Recording { task: Box::new(task), deadline },
                    None => Report::without_objects(Outcome::Settled, String::new()),
                }
            }
            Progress::Recording { task, deadline } if unsaved.is_none() && !self.has_changed => {
                return self.start(index, *task, deadline, outputs, now);
            }
            Progress::Recording { deadline, .. } if deadline <= now.moment => {
                late(unsaved.unwrap_or("no time was left for it"))
            }
            Progress::Running { mut child, jobs, is_swap, mut is_stopped } => {
                // A swap that is cut short would leave both workloads half scaled.
                if is_called_off && !self.is_halted && !is_swap && self.settings.criteria.fail_fast && !is_stopped {
                    child.handle(Input::Halted(Outcome::Interrupted, String::new()), now);
                    is_stopped = true;
                }
                let known = outputs.len();
                let report = child.advance(numbers, outputs, now);
                self.note_achievements(index, &jobs, &outputs[known..], report.as_ref());
                match report {
                    Some(report) => {
                        self.finale.note_pins(index, child.machine.pins());
                        report
                    }
                    None => return Progress::Running { child, jobs, is_swap, is_stopped },
                }
            }
            other => return other,
        };
        self.finish(index, report, outputs);
        Progress::Done
    }

    fn prepare(&mut self, index: usize, numbers: &mut Numbers, outputs: &mut Vec<Output>, now: Now) -> Progress {
        let step = &self.outline.steps[index];
        let record = self.plan.state.record(step);
        let has_ended = !matches!(record.status, StepStatus::Pending | StepStatus::InProgress);
        if step.is_on_failure() && has_ended {
            return Progress::Done;
        }
        let runner = self.outline.keeping.as_ref().map_or("", |keeping| &keeping.runner);
        let run = record.run.clone().unwrap_or_else(|| format!("{runner}-{index}"));
        let deadline = match step.is_on_failure() {
            true => now.moment + step.timeout.unwrap_or(ON_FAILURE_LIMIT),
            false => self.settings.deadline.min(now.moment + step.timeout.unwrap_or(Duration::MAX)),
        };
        let (request, may_have_lost_kinds) =
            (numbers.request(), self.plan.state.may_have_lost_kinds(&self.outline, index));
        outputs.push(Output::Send(
            request,
            Box::new(Request::Prepare { step: index, run: run.clone(), may_have_lost_kinds }),
        ));
        Progress::Preparing { request, run, deadline, trouble: None }
    }

    fn start(&mut self, index: usize, task: Task, deadline: Moment, outputs: &mut Vec<Output>, now: Now) -> Progress {
        let mut report = self.report(index);
        if report.status == StepStatus::Complete {
            (report.status, report.message) =
                (StepStatus::InProgress, Some("it was complete, and is checked again".to_owned()));
        }
        outputs.push(Output::Effect(Effect::Update(Update::Step(report))));
        self.finale.note(index, &task);
        let (jobs, is_swap) = (task.jobs(), matches!(task, Task::Swap(_)));
        let child = Child::new(task.start(Settings { deadline, ..self.settings.clone() }, now.moment));
        Progress::Running { child, jobs, is_swap, is_stopped: false }
    }

    /// Puts what a step's command has found out into the records.
    fn note_achievements(&mut self, index: usize, jobs: &BTreeSet<String>, told: &[Output], end: Option<&Report>) {
        let (state, step) = (&mut self.plan.state, &self.outline.steps[index]);
        let is_wait = state.record(step).action == Some(Action::Wait);
        for output in told {
            self.has_changed |= match output {
                Output::Effect(Effect::Update(Update::Judged(report))) if is_wait => state.note_awaited(report),
                Output::Effect(Effect::Update(Update::Judged(report))) => state.record(step).note_verdict(report, jobs),
                Output::JobEnded { job, has_succeeded: true } => state.record(step).note_finished(job),
                Output::JobEnded { job, has_succeeded: false } => state.record(step).note_failed(job),
                Output::Swapping(total) => state.record(step).total.replace(*total) != Some(*total),
                _ => false,
            };
        }
        if let Some(end) = end.filter(|end| end.outcome == Outcome::Settled) {
            self.has_changed |= state.record(step).note_success(&end.objects, jobs);
        }
    }

    fn finish(&mut self, index: usize, Report { outcome, cause, objects, .. }: Report, outputs: &mut Vec<Output>) {
        let step = &self.outline.steps[index];
        let record = self.plan.state.record(step);
        if outcome != Outcome::Interrupted || !self.is_halted {
            (record.status, record.message) = summary::status(outcome, &objects);
        }
        self.has_changed = true;
        if outcome == Outcome::Settled {
            record.complete();
        }
        if outcome != Outcome::Settled && self.failure.is_none() {
            let place = format!("step {}", step.key());
            self.failure = Some((outcome, cause.as_ref().map_or(place.clone(), |cause| format!("{place}: {cause}"))));
            self.plan.state.is_failing = matches!(outcome, Outcome::Failed | Outcome::TimedOut)
                && self.outline.steps.iter().any(Step::is_on_failure);
        } else if let Some(cause) = cause {
            outputs.push(Output::notice(format!("step {}: {cause}", step.key())));
        }
        outputs.push(Output::Effect(Effect::Update(Update::Step(self.report(index)))));
        self.summary.add(objects);
    }

    fn report(&self, index: usize) -> StepReport {
        let step = &self.outline.steps[index];
        self.plan.step_report(&step.phase, &step.name)
    }

    pub fn reports(&self) -> Vec<StepReport> {
        (0..self.progress.len()).map(|index| self.report(index)).collect()
    }

    pub fn next_wake(&self) -> Option<Moment> {
        let wake = |progress: &Progress| match progress {
            Progress::Preparing { deadline, .. } | Progress::Recording { deadline, .. } => Some(*deadline),
            Progress::Running { child, .. } => Some(child.machine.next_wake()),
            _ => None,
        };
        self.progress.iter().filter_map(wake).chain(self.finale.child.as_ref().map(|it| it.machine.next_wake())).min()
    }
}
