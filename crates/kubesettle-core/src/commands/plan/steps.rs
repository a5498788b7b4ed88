//! Runs a plan's steps in their order, each as a command of its own.

use std::collections::BTreeSet;
use std::time::Duration;

use super::expectations::Expectations;
use super::final_check::FinalCheck;
use super::state::{Action, StoredPlan};
use super::summary;
use super::summary::Summary;
use crate::commands::apply::Apply;
use crate::commands::apply::stale_config::StaleConfig;
use crate::model::time::Moment;
use crate::report::DISCOVERY_UNANSWERED;
use crate::session::request::{PrepareRequest, Reply, Request};
use crate::session::store::StateStore;
use crate::session::{Either, Ending, Progress, Session, Settings, Shared, alongside, first, join_all, reactive};
use crate::task::Task;
use crate::task::apply::Planned;
use crate::task::plan::{PlanSpec, Step};
use crate::{Criteria, Outcome, Report, StepReport, StepStatus, Update, commands};

/// An `onFailure` step has time of its own, as the plan's may be used up.
const ON_FAILURE_LIMIT: Duration = Duration::from_secs(300);

/// How far a step has got in this run.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Waiting,
    Running,
    Done,
}

/// One run through the steps, from the state in the store.
pub struct Steps<'a> {
    session: &'a Session,
    spec: &'a PlanSpec,
    store: &'a StateStore<StoredPlan>,
    summary: &'a Shared<Summary>,
    stages: Shared<Vec<Stage>>,
    /// How the first step that did not succeed has ended.
    failure: Shared<Option<Ending>>,
    expectations: Shared<Expectations>,
    stale_config: StaleConfig,
}

impl<'a> Steps<'a> {
    pub fn new(
        session: &'a Session,
        spec: &'a PlanSpec,
        store: &'a StateStore<StoredPlan>,
        summary: &'a Shared<Summary>,
    ) -> Self {
        let stages = Shared::new(vec![Stage::Waiting; spec.steps.len()]);
        Self {
            session,
            spec,
            store,
            summary,
            stages,
            failure: Shared::default(),
            expectations: Shared::default(),
            stale_config: StaleConfig::default(),
        }
    }

    pub async fn run(&self) -> Ending {
        self.store.update(|plan| plan.state.reconcile(self.spec));
        self.failure.set(self.failure_of_last_run());
        let (on_failure, regular): (Vec<_>, Vec<_>) =
            (0..self.spec.steps.len()).partition(|index| self.spec.steps[*index].is_on_failure());

        self.run_all(&regular).await;
        let has_succeeded =
            !self.has_failed() && self.are_done(&regular) && self.check_all_again().await && self.check_config().await;
        if self.is_failing() {
            self.run_all(&on_failure).await;
            if !self.session.is_halted() {
                self.store.update(|plan| plan.state.is_failing = false);
            }
        }
        let outcome = if has_succeeded { Outcome::Settled } else { Outcome::Interrupted };
        self.failure.get().unwrap_or(Ending::without_cause(outcome))
    }

    /// The failure whose `onFailure` steps the last run has left unfinished, if there is one.
    fn failure_of_last_run(&self) -> Option<Ending> {
        if !self.is_failing() {
            return None;
        }
        let with_status =
            |status| (0..self.spec.steps.len()).map(|index| self.report(index)).find(|step| step.status == status);
        let (outcome, StepReport { phase, name, .. }) = match with_status(StepStatus::FatalError) {
            Some(step) => (Outcome::Failed, step),
            None => (Outcome::TimedOut, with_status(StepStatus::Error)?),
        };
        Some(Ending::new(
            outcome,
            format!("step {phase}/{name} of the previous run, whose onFailure steps were unfinished"),
        ))
    }

    async fn run_all(&self, indexes: &[usize]) {
        join_all(indexes.iter().map(|index| self.run_step(*index)).collect()).await;
    }

    async fn run_step(&self, index: usize) {
        let step = &self.spec.steps[index];
        let called_off = self.session.until_true(|| self.is_called_off(step));
        let prepared = first(called_off, self.prepare_in_turn(index)).await;
        let report = match prepared {
            Either::Left(()) => return self.set_stage(index, Stage::Waiting),
            Either::Right(Prepared::Skipped) => return self.set_stage(index, Stage::Done),
            Either::Right(Prepared::Ended(ending)) => ending.into_report(Vec::new(), None),
            Either::Right(Prepared::Ready { task, deadline }) => self.execute(index, *task, deadline).await,
        };
        self.finish(index, report);
        self.set_stage(index, Stage::Done);
    }

    /// Waits for the steps before, gets the step's task, and saves that the step has begun. Nothing else is written.
    async fn prepare_in_turn(&self, index: usize) -> Prepared {
        let step = &self.spec.steps[index];
        self.session.until_true(|| self.are_done(&step.after)).await;
        let has_ended = !matches!(self.report(index).status, StepStatus::Pending | StepStatus::InProgress);
        if step.is_on_failure() && has_ended {
            return Prepared::Skipped;
        }
        self.set_stage(index, Stage::Running);
        let deadline = self.deadline_of(step);
        let run = self.run_name(index);
        let task = match self.fetch_task(index, &run, deadline).await {
            Ok(task) => task,
            Err(ending) => return Prepared::Ended(ending),
        };

        let stages = self.stages.get();
        let has_begun = |other: usize| stages[other] != Stage::Waiting;
        let earlier_obstacle = self.store.obstacle();
        let Some(task) = self.store.update(|plan| plan.state.begin(self.spec, index, run, *task, has_begun)) else {
            return Prepared::Ended(Ending::without_cause(Outcome::Settled));
        };
        if self.session.has_reached(deadline) {
            let cause = earlier_obstacle.as_deref().unwrap_or("no time was left for it");
            return Prepared::Ended(Ending::new(Outcome::TimedOut, cause));
        }
        self.session.until_true(|| self.store.is_saved() || self.session.has_reached(deadline)).await;
        match self.store.obstacle() {
            Some(obstacle) => Prepared::Ended(Ending::new(Outcome::TimedOut, obstacle)),
            None => Prepared::Ready { task: Box::new(task), deadline },
        }
    }

    fn deadline_of(&self, step: &Step) -> Moment {
        let now = self.session.now().moment;
        if step.is_on_failure() {
            now + step.timeout.unwrap_or(ON_FAILURE_LIMIT)
        } else {
            self.session.settings().deadline.min(now + step.timeout.unwrap_or(Duration::MAX))
        }
    }

    /// Names this run of the step, and stays the same when it is resumed.
    fn run_name(&self, index: usize) -> String {
        let stored = self.store.read(|plan| plan.state.steps.get(&self.spec.steps[index].key())?.run.clone());
        let runner = self.spec.storage.as_ref().map_or("", |storage| &storage.runner);
        stored.unwrap_or_else(|| format!("{runner}-{index}"))
    }

    /// The driver works the task out only now, since earlier steps may have added the kinds that it needs.
    async fn fetch_task(&self, index: usize, run: &str, deadline: Moment) -> Result<Box<Task>, Ending> {
        let may_have_lost_kinds = self.store.read(|plan| plan.state.may_have_lost_kinds(self.spec, index));
        let request = Request::Prepare(PrepareRequest { step: index, run: run.to_owned(), may_have_lost_kinds });
        let mut last_notice = None;
        let reply = self.session.send(request, |reply| {
            if let Reply::Retrying(notice) | Reply::Warning(notice) = reply
                && last_notice.as_ref() != Some(&notice)
            {
                self.session.notify(Update::notice(&notice));
                last_notice = Some(notice);
            }
        });
        let reply = first(reply, self.session.sleep_until(deadline)).await;
        self.session.all_inputs_handled().await;
        match reply {
            Either::Left(Reply::Prepared(task)) => Ok(task),
            Either::Left(other) => Err(Ending::new(Outcome::Failed, other.into_refusal())),
            Either::Right(()) => {
                Err(Ending::new(Outcome::TimedOut, last_notice.as_deref().unwrap_or(DISCOVERY_UNANSWERED)))
            }
        }
    }

    /// Runs the step's command, and stores what it achieves on the way.
    async fn execute(&self, index: usize, task: Task, deadline: Moment) -> Report {
        let step = &self.spec.steps[index];
        self.announce(index);
        self.expectations.with(|expectations| expectations.note_step(index, &task));
        let jobs = Shared::new(task.jobs());
        let session = self.session.for_step(deadline);

        // A swap or a release that is cut short would stay half done, though it has promised not to.
        let goes_back = task.goes_back_after_a_failure();
        let may_be_interrupted = session.settings().criteria.fail_fast && !goes_back;
        let interrupt = async {
            self.session.until_true(|| may_be_interrupted && self.is_called_off(step)).await;
            session.interrupt_step();
        };
        let store_progress = async {
            loop {
                self.note_progress(index, &jobs, self.session.until(|| session.take_progress()).await);
            }
        };
        let command = match task {
            Task::Apply { objects, ownership, dry_run } => {
                let apply = Apply::new(objects, ownership, dry_run, session.settings().concurrency);
                commands::react(&session, apply.noting_readers_in(&self.stale_config))
            }
            // A release that can roll back must know of stale pods while it still can.
            Task::Release(spec) if !goes_back => {
                Box::pin(commands::release::release(&session, *spec, Some(self.stale_config.clone())))
            }
            other => commands::run(&session, other),
        };
        let report = alongside(interrupt, alongside(store_progress, command)).await;
        self.session.all_inputs_handled().await;

        while let Some(progress) = session.take_progress() {
            self.note_progress(index, &jobs, progress);
        }
        if report.outcome == Outcome::Settled {
            self.store.update(|plan| plan.state.record(step).note_success(&report.objects, &jobs.get()));
        }
        report
    }

    fn announce(&self, index: usize) {
        let mut report = self.report(index);
        if report.status == StepStatus::Complete {
            report.status = StepStatus::InProgress;
            report.message = Some("it was complete, and is checked again".to_owned());
        }
        self.session.notify(Update::Step(report));
    }

    fn note_progress(&self, index: usize, jobs: &Shared<BTreeSet<String>>, progress: Progress) {
        let step = &self.spec.steps[index];
        self.store.update_if(|StoredPlan { state, .. }| {
            let is_wait = state.record(step).action == Some(Action::Wait);
            match progress {
                Progress::Judged(report) if is_wait => state.note_awaited(&report),
                Progress::Judged(report) => jobs.with(|jobs| state.record(step).note_verdict(&report, jobs)),
                Progress::JobEnded { job, has_succeeded: true } => state.record(step).note_finished(&job),
                Progress::JobEnded { job, has_succeeded: false } => state.record(step).note_failed(&job),
                Progress::SwapTotal(total) => state.record(step).total.replace(total) != Some(total),
                Progress::Writing(objects, ownership) => {
                    let once =
                        objects.iter().filter(|planned| planned.target.runs_once() && !planned.is_for_each_revision());
                    jobs.with(|jobs| jobs.extend(once.map(Planned::job_key)));
                    self.expectations.with(|expectations| expectations.note_writes(index, &objects, &ownership));
                    false
                }
                Progress::Pinned(pins) => {
                    self.expectations.with(|expectations| expectations.note_pins(index, pins));
                    false
                }
            }
        });
    }

    /// What an early step has left ready can fail or be undone while the later ones run. Returns whether nothing has.
    async fn check_all_again(&self) -> bool {
        let expected = self.expectations.with(|expectations| expectations.to_check());
        if expected.is_empty() {
            return true;
        }
        if self.session.is_halted() {
            return false;
        }
        self.session.notify(Update::notice("checking that everything is still settled"));
        let settings = self.session.settings().clone();
        // Admission may have changed what the manifests give, so objects are compared with what was written.
        let criteria = Criteria { must_exist: true, any_revision: true, ..settings.criteria };
        let mut check = FinalCheck::new(expected);
        let report = reactive::run(&self.session.with_settings(Settings { criteria, ..settings }), &mut check).await;
        if report.outcome == Outcome::Settled {
            self.summary.with(|summary| summary.add(report.objects));
            return true;
        }
        let unsettled_step = self.expectations.with(|expectations| expectations.step_to_blame(&report.objects));
        self.finish(check.first_undone_step().unwrap_or(unsettled_step), report);
        false
    }

    /// A later step may replace the pods that have an old configuration, so they are named only after the last.
    /// Returns whether the plan still succeeds.
    async fn check_config(&self) -> bool {
        let objects = self.summary.with(std::mem::take).objects;
        let mut report = Ending::without_cause(Outcome::Settled).into_report(objects, None);
        self.stale_config.check(self.session, &mut report).await;
        if report.outcome == Outcome::Settled {
            self.summary.with(|summary| summary.add(report.objects));
            return true;
        }
        let step = self.expectations.with(|expectations| expectations.step_to_blame(&report.objects));
        self.finish(step, report);
        false
    }

    /// Stores how the step has ended, and tells the user.
    fn finish(&self, index: usize, Report { outcome, cause, objects, release, .. }: Report) {
        let step = &self.spec.steps[index];
        // A step that was stopped with the whole plan stays in progress, and the next run goes on with it.
        let is_plan_halted = outcome == Outcome::Interrupted && self.session.is_halted();
        self.store.update(|plan| {
            let record = plan.state.record(step);
            if !is_plan_halted {
                (record.status, record.message) = summary::status(outcome, &objects);
            }
            if outcome == Outcome::Settled {
                record.complete();
            }
        });
        let cause = cause.map(|cause| format!("step {}: {cause}", step.key()));
        if outcome != Outcome::Settled && !self.has_failed() {
            self.failure.set(Some(Ending::new(outcome, cause.unwrap_or_else(|| format!("step {}", step.key())))));
            self.summary.with(|summary| summary.failed_release = release);
            let has_on_failure = self.spec.steps.iter().any(Step::is_on_failure);
            let is_failing = has_on_failure && matches!(outcome, Outcome::Failed | Outcome::TimedOut);
            self.store.update(|plan| plan.state.is_failing = is_failing);
        } else if let Some(cause) = cause {
            self.session.notify(Update::notice(cause));
        }
        self.session.notify(Update::Step(self.report(index)));
        self.summary.with(|summary| summary.add(objects));
    }

    fn is_called_off(&self, step: &Step) -> bool {
        self.session.is_halted() || self.has_failed() && !step.is_on_failure()
    }

    fn has_failed(&self) -> bool {
        self.failure.with(|failure| failure.is_some())
    }

    /// Whether `onFailure` steps are due.
    fn is_failing(&self) -> bool {
        self.store.read(|plan| plan.state.is_failing)
    }

    fn are_done(&self, indexes: &[usize]) -> bool {
        // The last is the likeliest not to be.
        self.stages.with(|stages| indexes.iter().rev().all(|index| stages[*index] == Stage::Done))
    }

    fn set_stage(&self, index: usize, stage: Stage) {
        self.stages.with(|stages| stages[index] = stage);
    }

    fn report(&self, index: usize) -> StepReport {
        let step = &self.spec.steps[index];
        self.store.read(|plan| plan.step_report(&step.phase, &step.name))
    }
}

enum Prepared {
    Ready {
        task: Box<Task>,
        deadline: Moment,
    },
    /// It has failed already, or has nothing left to do.
    Ended(Ending),
    /// It is an `onFailure` step that an earlier run has finished.
    Skipped,
}
