//! Decides from a plan's records what is left for a step to do.
//!
//! Each object belongs to the last step that touched it. A step that has begun before writes and checks again the objects
//! that are still its own, apart from Jobs that have finished, so going on never rolls back what a later step has done.

use std::collections::{BTreeMap, BTreeSet};

use super::state::{Action, Record, State};
use super::{Outline, Step};
use crate::api::resource::{DEFINITIONS, JOBS, NAMESPACES, PODS};
use crate::command::apply::planned::Part;
use crate::command::task::Task;
use crate::rules::{Reliance, Rule};
use crate::tracker::selection::Subjects;
use crate::tracker::spec::TargetSpec;
use crate::{ObjectReport, StepStatus};

fn key(target: &TargetSpec) -> String {
    target.reference().key()
}

impl Task {
    /// The keys of the objects that it writes.
    pub fn touches(&self) -> BTreeSet<String> {
        match self {
            Self::Apply { objects, .. } => objects.iter().map(|planned| key(&planned.target)).collect(),
            Self::Delete { subjects: Subjects::Objects(targets), .. } | Self::Scale { targets, .. } => {
                targets.iter().map(key).collect()
            }
            Self::Swap(order) => [key(&order.old), key(&order.new)].into(),
            _ => BTreeSet::new(),
        }
    }

    fn action(&self) -> Action {
        match self {
            Self::Apply { .. } => Action::Apply,
            Self::Delete { .. } => Action::Delete,
            Self::Scale { .. } => Action::Scale,
            Self::Swap(_) => Action::Swap,
            _ => Action::Wait,
        }
    }

    /// For each object that runs once, how many times it is listed. A hook of two phases is there twice.
    pub(super) fn jobs(&self) -> BTreeMap<String, usize> {
        let mut jobs = BTreeMap::new();
        if let Self::Apply { objects, .. } = self {
            for planned in objects.iter().filter(|planned| planned.target.runs_once()) {
                *jobs.entry(key(&planned.target)).or_default() += 1;
            }
        }
        jobs
    }
}

/// Whether a Job or Pod has done its work, as opposed to being ready or let off.
pub fn has_finished(report: &ObjectReport) -> bool {
    let has_succeeded = || report.last_seen().is_some_and(|pod| pod["status"]["phase"] == "Succeeded");
    report.settled && report.state == crate::State::Ready && (report.object.kind != *PODS.kind || has_succeeded())
}

impl State {
    pub(super) fn record(&mut self, step: &Step) -> &mut Record {
        self.steps.entry(step.key()).or_default()
    }

    /// Fits the records to the plan as it is now. A step that has changed is pending again.
    pub(super) fn reconcile(&mut self, outline: &Outline) {
        let mut before = std::mem::take(&mut self.steps);
        let is_same = |step: &Step| before.get(&step.key()).is_some_and(|record| record.digest == step.digest);
        // Whoever has changed the plan has moved on from its failure.
        self.is_failing &= outline.steps.iter().all(is_same);
        for step in &outline.steps {
            let mut record = before.remove(&step.key()).unwrap_or_default();
            if record.digest != step.digest || step.is_on_failure() && !self.is_failing {
                // Until it runs again, its objects must not fall back to an earlier step.
                let Record { action, touches, .. } = record;
                record = Record { digest: step.digest.clone(), action, touches, ..Record::default() };
            }
            self.steps.insert(step.key(), record);
        }
    }

    /// Notes that the step begins, and gives what is left of its task. `has_begun` says which steps this runner has begun.
    pub(super) fn begin(
        &mut self,
        outline: &Outline,
        index: usize,
        run: String,
        task: Task,
        has_begun: impl Fn(usize) -> bool,
    ) -> Option<Task> {
        let step = &outline.steps[index];
        let task = if self.record(step).run.is_none() {
            let touches = task.touches();
            for (other, later) in outline.steps.iter().enumerate().filter(|(_, it)| !it.is_on_failure()) {
                let record = self.record(later);
                if other > index || step.is_on_failure() {
                    record.touches.retain(|key| !touches.contains(key));
                    record.finished.retain(|key| !touches.contains(key));
                }
                // What it waited for may depend on this step, so its gate closes again.
                if other > index && record.action == Some(Action::Wait) && !has_begun(other) {
                    (record.status, record.run, record.message) = (StepStatus::Pending, None, None);
                }
            }
            let record = self.record(step);
            (record.run, record.action, record.touches) = (Some(run), Some(task.action()), touches);
            task
        } else {
            let later = outline.steps[index + 1..].iter().filter(|it| !it.is_on_failure());
            let later: Vec<_> = later.filter_map(|it| self.steps.get(&it.key())).collect();
            let rest = remainder(task, self.steps.get(&step.key())?, &later)?;
            self.record(step).touches.extend(rest.touches());
            rest
        };
        let record = self.record(step);
        // A check leaves a step complete, unless it finds otherwise.
        if record.status != StepStatus::Complete || task.action() == Action::Delete {
            (record.status, record.message) = (StepStatus::InProgress, None);
        }
        Some(task)
    }
}

/// What a step that has begun before must still write and check.
fn remainder(mut task: Task, record: &Record, later: &[&Record]) -> Option<Task> {
    let is_ours = |target: &TargetSpec| {
        let namespace = target.namespace.as_ref().map(|name| key(&TargetSpec::named(NAMESPACES, "", name)));
        let definition = key(&TargetSpec::named(DEFINITIONS, "", &target.resource.definition_name()));
        let (own, containers): (_, Vec<_>) = (key(target), namespace.into_iter().chain([definition]).collect());
        let deletes_it =
            |it: &Record| it.action == Some(Action::Delete) && containers.iter().any(|key| it.touches.contains(key));
        !later.iter().any(|it| it.touches.contains(&own) || deletes_it(it))
    };
    let is_complete = record.status == StepStatus::Complete;
    let is_left = match &mut task {
        Task::Apply { objects, .. } => {
            let has_work_ahead = later.iter().any(|it| it.status != StepStatus::Complete);
            for planned in objects.iter_mut() {
                planned.part = match &planned.target {
                    it if !is_ours(it) || record.finished.contains(&key(it)) => Part::Nothing,
                    // The pods that it would wait for may be the very ones that a later step is about to mend.
                    it if is_complete && has_work_ahead && fronts_pods(it) => Part::WriteOnly,
                    _ => Part::WriteAndWait,
                };
            }
            objects.iter().any(|planned| planned.part != Part::Nothing)
        }
        // What it has deleted cannot come back, and an object that has the name now is another.
        Task::Delete { subjects: Subjects::Objects(targets), .. } => {
            targets.retain(|it| is_ours(it) && !(is_complete && record.touches.contains(&key(it))));
            !targets.is_empty()
        }
        Task::Wait { subjects: Subjects::Objects(targets), .. } if is_complete => {
            targets.retain(|it| is_ours(it) && it.resource != JOBS && !it.goal.is_gone());
            !targets.is_empty()
        }
        // There is no telling which of the selected objects a later step has touched.
        Task::Wait { .. } if is_complete => later.iter().all(|it| it.touches.is_empty()),
        Task::Scale { targets, .. } => {
            targets.retain(is_ours);
            !targets.is_empty()
        }
        Task::Swap(order) if !is_ours(&order.old) || !is_ours(&order.new) => {
            let targets: Vec<_> = [&order.old, &order.new].into_iter().filter(|it| is_ours(it)).cloned().collect();
            return (!targets.is_empty())
                .then(|| Task::Wait { subjects: Subjects::Objects(targets), looks_once: false });
        }
        _ => true,
    };
    is_left.then_some(task)
}

fn fronts_pods(target: &TargetSpec) -> bool {
    let reliance = target.manifest.as_deref().and_then(Rule::of(&target.resource).relies_on);
    matches!(reliance, Some(Reliance::Pods(_) | Reliance::Workload(_)))
}
