//! Goes through a plan's steps as a run would, on a copy of its state, to find what each has left to do.

use super::state::{State, StoredPlan};
use crate::StepStatus;
use crate::task::Task;
use crate::task::plan::PlanSpec;

/// A run in which every step succeeds, and nothing is written.
pub struct PlanDryRun<'a> {
    plan: &'a PlanSpec,
    state: State,
}

impl<'a> PlanDryRun<'a> {
    /// Starts from the stored state.
    pub fn new(plan: &'a PlanSpec, stored: &StoredPlan) -> Self {
        let mut state = stored.state.clone();
        state.reconcile(plan);
        Self { plan, state }
    }

    /// Whether a run would only finish the `onFailure` steps of the last one, and then fail.
    pub fn is_failing(&self) -> bool {
        self.state.is_failing
    }

    /// The name of the step's run, which a step that has begun before keeps.
    pub fn run_name(&self, index: usize) -> String {
        let stored = self.state.steps.get(&self.plan.steps[index].key()).and_then(|record| record.run.clone());
        stored.unwrap_or_else(|| format!("dry-run-{index}"))
    }

    /// What is left of the step's task. Call it for each step in turn.
    pub fn remainder(&mut self, index: usize, task: Task) -> Option<Task> {
        let remainder = self.state.begin(self.plan, index, self.run_name(index), task, |other| other < index);
        let record = self.state.record(&self.plan.steps[index]);
        record.status = StepStatus::Complete;
        record.complete();
        remainder
    }
}
