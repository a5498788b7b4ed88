//! What each step of a plan or a Zarf package is to do, and how that becomes a task once the step's turn has come.

use std::collections::{BTreeSet, HashSet};

use kubesettle_core::internal::commands::{PlanSpec, Step, StoredPlan, Task};
use kubesettle_core::internal::spec::Goal;
use kubesettle_core::internal::tracker::Subjects;

use super::{IfUnserved, LateKinds, ResolveError, Resolver};
use crate::InputError;
use crate::client::schema::SchemaCheck;
use crate::input::steps::{Action, Group, Script, StepSpec};

impl StepSpec {
    async fn task(&self, resolver: Resolver, run: &str) -> Result<Task, ResolveError> {
        let resolver = resolver.in_namespace(self.namespace.as_deref())?;
        Ok(match &self.action {
            Action::Apply(manifests, event, ownership) => {
                let objects = resolver.writes(&manifests.to_write(*event)?, run).await?;
                Task::Apply { objects, ownership: ownership.clone(), dry_run: false }
            }
            Action::Delete(groups, settings) => {
                let subjects =
                    subjects(resolver.with_goal(Goal::Gone { once_created: false }), groups, IfUnserved::GoOn).await?;
                Task::Delete { subjects, settings: *settings }
            }
            Action::Wait(groups, goal) => {
                let if_unserved = if goal.is_gone() { IfUnserved::GoOn } else { resolver.if_unserved() };
                Task::Wait {
                    subjects: subjects(resolver.with_goal(goal.clone()), groups, if_unserved).await?,
                    looks_once: false,
                }
            }
            Action::Reach(endpoint) => Task::Reach(endpoint.clone()),
            Action::Scale(object, order) => resolver.scale(std::slice::from_ref(object), order.clone()).await?,
            Action::Swap(workloads, options) => resolver.swap(workloads, options).await?,
        })
    }
}

/// A selection is the only group of its step.
async fn subjects(resolver: Resolver, groups: &[Group], if_unserved: IfUnserved) -> Result<Subjects, ResolveError> {
    let (mut all, mut known) = (Vec::new(), HashSet::new());
    for Group(namespace, targets) in groups {
        match resolver.clone().in_namespace(namespace.as_deref())?.subjects(targets, if_unserved).await {
            Ok(Subjects::Objects(objects)) => all.extend(objects.into_iter().filter(|it| known.insert(it.reference()))),
            Err(ResolveError::UnknownKind(_)) if resolver.assumes_kinds() => {}
            other => return other,
        }
    }
    Ok(Subjects::Objects(all))
}

impl Script {
    /// `run` names this run of the step. A fault that has no place of its own is pointed at the step.
    pub async fn task(&self, resolver: Resolver, step: usize, run: &str) -> Result<Task, ResolveError> {
        let (recipe, assumes_kinds) =
            (self.0.get(step).ok_or_else(|| InputError::new("there is no such step"))?, resolver.assumes_kinds());
        match recipe.task(resolver, run).await {
            Err(ResolveError::UnknownKind(_)) if assumes_kinds => {
                Ok(Task::Wait { subjects: Subjects::Objects(Vec::new()), looks_once: false })
            }
            Err(ResolveError::Input(error) | ResolveError::UnknownKind(error)) => {
                Err(error.or_at(&recipe.location).into())
            }
            other => other,
        }
    }

    /// Finds the faults of all steps before the first is run, and gives the task that runs them. What they write is
    /// added to `schemas`.
    ///
    /// A kind may be unknown if an earlier step can bring it, a later one can have removed it, or the step only waits.
    pub async fn check(
        &self,
        resolver: &Resolver,
        mut outline: PlanSpec,
        stored: &StoredPlan,
        schemas: &mut SchemaCheck<'_>,
    ) -> Result<Task, ResolveError> {
        let mut awaited_jobs = Vec::new();
        for (index, recipe) in self.0.iter().enumerate() {
            let (before, [step, ..]) = outline.steps.split_at_mut(index) else { break };
            let may_lack = !step.after.is_empty()
                || step.is_on_failure()
                || stored.has_begun(step)
                || matches!(recipe.action, Action::Wait(..));
            let resolver =
                resolver.clone().with_late_kinds(if may_lack { LateKinds::Assume } else { LateKinds::Refuse });
            let task = self.task(resolver, index, &step.key()).await?;
            if let Task::Apply { objects, ownership, .. } = &task {
                schemas.include(objects, &ownership.manager, step.after.is_empty() && !step.is_on_failure());
            }
            step.touches = task.touches();
            awaited_jobs.push(task.awaited_jobs());
            let is_beside =
                |(other, _): &(usize, &Step)| !step.is_on_failure() && step.after.binary_search(other).is_err();
            let mut beside = before.iter().enumerate().filter(is_beside);
            if let Some((other, object)) =
                beside.find_map(|(_, other)| Some((other, step.touches.intersection(&other.touches).next()?)))
            {
                let object = object.rsplit(' ').next().unwrap_or_default();
                let message =
                    format!("steps {} and {} run side by side, and both write {object}", other.key(), step.key());
                return Err(InputError::at(recipe.location.clone(), message).into());
            }
        }
        for (index, jobs) in awaited_jobs.iter().enumerate() {
            put_after_writers(&mut outline.steps, index, jobs)
                .map_err(|message| InputError::at(self.0[index].location.clone(), message))?;
        }
        Ok(Task::Plan(Box::new(outline)))
    }
}

/// Has a wait for these Jobs follow the steps beside it that write them. It would otherwise see the run before.
fn put_after_writers(steps: &mut [Step], wait: usize, jobs: &BTreeSet<String>) -> Result<(), String> {
    for writer in 0..steps.len() {
        let Some(job) = steps[writer].touches.intersection(jobs).next() else { continue };
        let are_ordered = steps[wait].after.contains(&writer) || steps[writer].after.contains(&wait);
        if are_ordered || steps[wait].is_on_failure() || steps[writer].is_on_failure() {
            continue;
        }
        if writer > wait {
            let job = job.rsplit(' ').next().unwrap_or_default();
            let (wait, writer) = (steps[wait].key(), steps[writer].key());
            return Err(format!("step {wait} waits for {job}, so it must come after step {writer}, which writes it"));
        }
        steps[wait].after.push(writer);
    }
    Ok(())
}
