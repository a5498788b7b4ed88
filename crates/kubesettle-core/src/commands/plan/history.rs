//! Decides from a plan's records what is left for a step to do.
//!
//! Each object belongs to the last step that touched it. A step that has begun before writes and checks again the objects
//! that are still its own, apart from Jobs that have finished, so going on never rolls back what a later step has done.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::jobs::without_stamp;
use super::state::{Action, Record, State};
use crate::StepStatus;
use crate::model::resource::{CRDS, JOBS, NAMESPACES};
use crate::rules::{Dependency, Rule};
use crate::spec::target::TargetSpec;
use crate::task::Task;
use crate::task::apply::{ApplyMode, Planned, Replacement};
use crate::task::plan::{PlanSpec, Step};
use crate::task::release::{PlanStep, Resume};
use crate::task::swap::Earlier;
use crate::tracker::selection::Subjects;

impl Task {
    /// The keys of the objects that it writes.
    pub fn touches(&self) -> BTreeSet<String> {
        match self {
            Self::Apply { objects, .. } => objects
                .iter()
                .filter(|planned| planned.mode != ApplyMode::Nothing)
                .map(|planned| planned.target.stored_key())
                .collect(),
            Self::Delete { subjects: Subjects::Objects(targets), .. } | Self::Scale { targets, .. } => {
                targets.iter().map(TargetSpec::stored_key).collect()
            }
            Self::Swap(swap) => [swap.old.stored_key(), swap.new.stored_key()].into(),
            _ => BTreeSet::new(),
        }
    }

    fn action(&self) -> Action {
        match self {
            Self::Apply { .. } | Self::Release(_) => Action::Apply,
            Self::Delete { .. } => Action::Delete,
            Self::Scale { .. } => Action::Scale,
            Self::Swap(_) => Action::Swap,
            _ => Action::Wait,
        }
    }
}

impl Record {
    pub(super) fn complete(&mut self) {
        self.has_completed = true;
        self.is_reopened = false;
        self.rewritten.clear();
        if self.action == Some(Action::Delete) {
            self.finished.clone_from(&self.touches);
        }
    }

    /// An earlier step is about to write these objects, so this one must follow it again.
    fn hand_over(&mut self, keys: &BTreeSet<String>) {
        if !self.touches.is_disjoint(keys) {
            self.touches.retain(|key| !keys.contains(key));
            self.finished.retain(|job| !keys.contains(without_stamp(job)));
            self.started.retain(|job, _| !keys.contains(without_stamp(job)));
            self.reopen();
        }
    }

    fn reopen(&mut self) {
        self.is_reopened = true;
        if self.status == StepStatus::Complete {
            self.status = StepStatus::Pending;
        }
    }

    /// Whether it has been complete, and no earlier step has been run again since.
    fn is_still_complete(&self) -> bool {
        self.has_completed && !self.is_reopened
    }

    fn deletes(&self, is_meant: impl Fn(&str) -> bool) -> bool {
        self.action == Some(Action::Delete) && self.touches.iter().any(|key| is_meant(key))
    }
}

impl State {
    pub(super) fn record(&mut self, step: &Step) -> &mut Record {
        self.steps.entry(step.key()).or_default()
    }

    fn records(&self, steps: &[Step]) -> Vec<&Record> {
        steps.iter().filter(|step| !step.is_on_failure()).filter_map(|step| self.steps.get(&step.key())).collect()
    }

    /// Fits the records to the plan as it is now. A step that has changed is pending again.
    pub(super) fn reconcile(&mut self, plan: &PlanSpec) {
        let mut before = std::mem::take(&mut self.steps);
        let is_same = |step: &Step| before.get(&step.key()).is_some_and(|record| record.digest == step.digest);
        // Whoever has changed the plan has moved on from its failure.
        self.is_failing &= plan.steps.iter().all(is_same);
        for step in &plan.steps {
            let mut record = before.remove(&step.key()).unwrap_or_default();
            if record.digest != step.digest || step.is_on_failure() && !self.is_failing {
                // Until it runs again, the objects that it still has must not fall back to an earlier step.
                let Record { action, touches, total, .. } = record;
                let touches = &touches & &step.touches;
                record = Record { digest: step.digest.clone(), action, touches, total, ..Record::default() };
            }
            self.steps.insert(step.key(), record);
        }
        for (index, step) in plan.steps.iter().enumerate().filter(|(_, step)| !step.is_on_failure()) {
            let later = self.records(&plan.steps[index + 1..]);
            if self.steps.get(&step.key()).is_some_and(|record| is_needed_again(record, &later)) {
                let record = self.record(step);
                *record = Record {
                    digest: step.digest.clone(),
                    action: record.action,
                    touches: record.touches.clone(),
                    ..Record::default()
                };
            }
        }
    }

    /// Whether the plan itself may have removed a kind that the step has already dealt with.
    pub(super) fn may_have_lost_kinds(&self, plan: &PlanSpec, index: usize) -> bool {
        let definitions = TargetSpec::named(CRDS, "", "").stored_key();
        let own = self.steps.get(&plan.steps[index].key());
        own.is_some_and(|record| record.has_completed || record.action == Some(Action::Delete) && record.run.is_some())
            && self
                .records(&plan.steps[index..])
                .iter()
                .any(|record| record.deletes(|key| key.starts_with(&definitions)))
    }

    /// Notes that the step begins, and gives what is left of its task. `has_begun` says which steps this runner has begun.
    pub(super) fn begin(
        &mut self,
        plan: &PlanSpec,
        index: usize,
        run: String,
        mut task: Task,
        has_begun: impl Fn(usize) -> bool,
    ) -> Option<Task> {
        let step = &plan.steps[index];
        let record = self.record(step);
        if let (Task::Swap(swap), Some(total)) = (&mut task, record.total) {
            swap.earlier = Some(Earlier { total, is_still_complete: record.is_still_complete() });
        }
        if let Task::Release(release) = &mut task {
            release.step = Some(PlanStep { run: run.clone(), is_complete: false, resume: None });
        }
        if record.run.is_none() {
            // A release learns its objects only once it has its lock.
            let touches = if matches!(task, Task::Release(_)) { step.touches.clone() } else { task.touches() };
            let jobs: Vec<_> = task.jobs().iter().map(|job| without_stamp(job).to_owned()).collect();
            record.run = Some(run);
            record.action = Some(task.action());
            record.touches = touches.clone();
            let follows =
                |(other, later): &(usize, &Step)| !later.is_on_failure() && (*other > index || step.is_on_failure());
            for (other, later) in plan.steps.iter().enumerate().filter(follows) {
                let record = self.record(later);
                record.hand_over(&touches);
                // What it waited for may depend on this step, so its gate closes again.
                if other > index && record.action == Some(Action::Wait) && !has_begun(other) {
                    record.reopen();
                    record.rewritten.extend(jobs.iter().cloned());
                }
            }
        } else {
            let earlier = self.records(&plan.steps[..index]);
            let later = self.records(&plan.steps[index + 1..]);
            task = ResumedStep { own: self.steps.get(&step.key())?, earlier, later }.remainder(task)?;
            self.record(step).touches.extend(task.touches());
        }
        let record = self.record(step);
        // A check leaves a step complete, unless it finds otherwise.
        if record.status != StepStatus::Complete {
            record.status = StepStatus::InProgress;
            record.message = None;
        }
        Some(task)
    }
}

/// Whether a step scales a workload for the sake of a step that has changed, as a scale to zero does before a migration.
/// A later step that has since written the workload again shows that.
fn is_needed_again(own: &Record, later: &[&Record]) -> bool {
    let from_the_change = later.iter().skip_while(|record| record.run.is_some());
    let undoes_it = |(index, record): (usize, &&Record)| {
        (index > 0 || record.action == Some(Action::Apply)) && !record.touches.is_disjoint(&own.touches)
    };
    own.action == Some(Action::Scale) && from_the_change.enumerate().any(undoes_it)
}

/// The record of a step that has begun before, among the others.
struct ResumedStep<'a> {
    own: &'a Record,
    earlier: Vec<&'a Record>,
    later: Vec<&'a Record>,
}

impl ResumedStep<'_> {
    /// The later steps that have written the object, or deleted what holds it.
    fn successors(&self, target: &TargetSpec) -> Vec<&Record> {
        let namespace = target.namespace.as_ref().map(|name| TargetSpec::named(NAMESPACES, "", name).stored_key());
        let definition = TargetSpec::named(CRDS, "", &target.resource.crd_name()).stored_key();
        let own = target.stored_key();
        let containers: Vec<_> = namespace.into_iter().chain([definition]).collect();
        let deletes_it = |record: &Record| {
            record.action == Some(Action::Delete) && containers.iter().any(|key| record.touches.contains(key))
        };
        self.later.iter().copied().filter(|record| record.touches.contains(&own) || deletes_it(record)).collect()
    }

    fn is_ours(&self, target: &TargetSpec) -> bool {
        self.successors(target).is_empty()
    }

    fn mode(&self, planned: &Planned) -> ApplyMode {
        let has_only_scaled = |record: &&Record| {
            matches!(record.action, Some(Action::Scale | Action::Swap)) && record.status == StepStatus::Complete
        };
        let has_work_ahead = || self.later.iter().any(|record| record.status != StepStatus::Complete);
        match &self.successors(&planned.target)[..] {
            _ if self.own.finished.contains(&planned.job_key()) => ApplyMode::Nothing,
            // A complete step has run all its hooks, also where its stored record does not list them.
            _ if self.own.is_still_complete() && matches!(planned.replacement, Replacement::EachRun(_)) => {
                ApplyMode::Nothing
            }
            // The pods that it would wait for may be the very ones that a later step is about to fix.
            [] if self.own.has_completed && has_work_ahead() && depends_on_pods(&planned.target) => {
                ApplyMode::WriteOnly
            }
            [] => ApplyMode::WriteAndWait,
            // Only for these kinds do we know where the manifest has its replicas.
            others if planned.target.has_pods() && others.iter().all(has_only_scaled) => ApplyMode::AllButReplicas,
            _ => ApplyMode::Nothing,
        }
    }

    fn resume(&self, planned: &mut Planned) {
        planned.mode = self.mode(planned);
        planned.started = self.own.started.get(&planned.job_key()).cloned();
    }

    /// [`Self::resume`], for a release to call once it knows its objects.
    fn for_a_release(&self) -> Resume {
        let own = self.own.clone();
        let later: Vec<Record> = self.later.iter().copied().cloned().collect();
        Arc::new(move |planned| {
            ResumedStep { own: &own, earlier: Vec::new(), later: later.iter().collect() }.resume(planned)
        })
    }

    fn is_still_awaited(&self, target: &TargetSpec) -> bool {
        let own = target.stored_key();
        let has_run = |record: &&Record| record.finished.iter().any(|job| without_stamp(job) == own);
        let is_over = if target.runs_once() {
            // This step has waited for that very run before, and a TTL may have removed it since.
            self.own.is_still_complete() || self.earlier.iter().any(has_run) && !self.own.rewritten.contains(&own)
        } else {
            self.own.is_still_complete() && target.goal.is_gone()
        };
        !self.own.has_completed || self.is_ours(target) && !is_over
    }

    /// What the step must still write and check.
    fn remainder(&self, mut task: Task) -> Option<Task> {
        let is_left = match &mut task {
            Task::Apply { objects, .. } => {
                objects.iter_mut().for_each(|planned| self.resume(planned));
                objects.iter().any(|planned| planned.mode != ApplyMode::Nothing)
            }
            Task::Release(release) => {
                if let Some(step) = &mut release.step {
                    step.is_complete = self.own.is_still_complete();
                    step.resume = Some(self.for_a_release());
                }
                true
            }
            // What it has deleted cannot come back, and an object that has the name now is another.
            Task::Delete { subjects: Subjects::Objects(targets), .. } => {
                targets.retain(|target| self.is_ours(target) && !self.own.finished.contains(&target.stored_key()));
                !targets.is_empty()
            }
            Task::Wait { subjects: Subjects::Objects(targets), .. } => {
                targets.retain(|target| self.is_still_awaited(target));
                !targets.is_empty()
            }
            // There is no telling which of the selected objects a later step has touched.
            Task::Wait { subjects: Subjects::Selected(kinds, _, goal), .. } if self.own.is_still_complete() => {
                !kinds.contains(&JOBS) && !goal.is_gone() && self.later.iter().all(|record| record.touches.is_empty())
            }
            Task::Scale { targets, .. } => {
                targets.retain(|target| self.is_ours(target));
                !targets.is_empty()
            }
            Task::Swap(swap) if !self.is_ours(&swap.old) || !self.is_ours(&swap.new) => {
                let targets: Vec<_> =
                    [&swap.old, &swap.new].into_iter().filter(|target| self.is_ours(target)).cloned().collect();
                let is_left = !targets.is_empty();
                task = Task::Wait { subjects: Subjects::Objects(targets), checks_once: false };
                is_left
            }
            _ => true,
        };
        if is_left { Some(task) } else { None }
    }
}

fn depends_on_pods(target: &TargetSpec) -> bool {
    let reliance = target.manifest.as_deref().and_then(Rule::of(&target.resource).depends_on);
    matches!(reliance, Some(Dependency::Pods(_) | Dependency::Workload(_)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const STEPS: [(&str, Action, &str); 4] = [
        ("down", Action::Scale, "shop deployment.apps/web"),
        ("migrate", Action::Apply, "shop job.batch/migrate"),
        ("up", Action::Scale, "shop deployment.apps/web"),
        ("announce", Action::Apply, "shop configmap/notice"),
    ];

    /// The steps that are pending after a complete run and a change to this one.
    fn pending_after_a_change_to(changed: &str) -> Vec<String> {
        let mut state = State::default();
        let mut steps = Vec::new();
        for (name, action, object) in STEPS {
            let step = Step {
                phase: "deploy".to_owned(),
                name: name.to_owned(),
                after: (0..steps.len()).collect(),
                timeout: None,
                digest: if name == changed { "new" } else { "old" }.to_owned(),
                touches: [object.to_owned()].into(),
            };
            *state.record(&step) = Record {
                status: StepStatus::Complete,
                digest: "old".to_owned(),
                run: Some("first".to_owned()),
                action: Some(action),
                touches: step.touches.clone(),
                has_completed: true,
                ..Record::default()
            };
            steps.push(step);
        }
        state.reconcile(&PlanSpec { steps: steps.clone(), storage: None });
        steps
            .into_iter()
            .filter(|step| state.record(step).status == StepStatus::Pending)
            .map(|step| step.name)
            .collect()
    }

    #[test]
    fn a_scale_is_repeated_only_for_a_change_before_the_step_that_undoes_it() {
        assert_eq!(pending_after_a_change_to("migrate"), ["down", "migrate"]);
        assert_eq!(pending_after_a_change_to("announce"), ["announce"]);
    }
}
