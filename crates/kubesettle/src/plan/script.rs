//! What each step of a plan or a Zarf package is to do, and how that becomes a task once the step's turn has come.

use std::collections::{BTreeSet, HashSet};

use kubesettle_core::internal::{
    DeleteSettings, Endpoint, Goal, Outline, Ownership, ScaleOrder, Step, StoredPlan, Subjects, Task,
};

use crate::manifest::{Document, Manifest, Picked};
use crate::resolve::{IfUnserved, LateKinds, Resolver, Setback};
use crate::schema::SchemaCheck;
use crate::{HelmEvent, InputError, Location, Manifests, ObjectName, Report, StepStatus, SwapOptions, Targets};

/// Each step lists all those before it.
const MOST_STEPS: usize = 1000;

/// Whether the step from this source may follow so many others.
pub fn check_room_for_step(earlier: usize, source: &Document) -> Result<(), InputError> {
    if earlier < MOST_STEPS {
        Ok(())
    } else {
        Err(source.fault(format!("with this, there are more than {MOST_STEPS} steps")))
    }
}

/// Objects, in this namespace if not in the step's.
pub struct Group(pub Option<String>, pub Targets);

pub enum Action {
    Apply(Manifests, Option<HelmEvent>, Ownership),
    Delete(Vec<Group>, DeleteSettings),
    Wait(Vec<Group>, Goal),
    Reach(Endpoint),
    Scale(ObjectName, ScaleOrder),
    Swap([ObjectName; 2], Box<SwapOptions>),
}

pub struct Recipe {
    pub location: Location,
    /// In place of the command's.
    pub namespace: Option<String>,
    pub action: Action,
}

/// One recipe for each step of an outline.
pub struct Script(pub Vec<Recipe>);

impl Recipe {
    pub fn manifests(&self) -> impl Iterator<Item = &Manifests> {
        let (applied, groups) = match &self.action {
            Action::Apply(manifests, ..) => (Some(manifests), &[][..]),
            Action::Delete(groups, _) | Action::Wait(groups, _) => (None, &groups[..]),
            Action::Reach(_) | Action::Scale(..) | Action::Swap(..) => (None, &[][..]),
        };
        applied.into_iter().chain(groups.iter().filter_map(|Group(_, targets)| targets.manifests()))
    }

    /// What it takes of each set of manifests.
    pub fn picked(&self) -> Result<Vec<Picked<'_>>, InputError> {
        let event = if let Action::Apply(_, event, _) = self.action { Some(event) } else { None };
        self.manifests().map(|it| event.map_or_else(|| it.to_find(), |event| it.to_write(event))).collect()
    }

    async fn task(&self, resolver: Resolver, run: &str) -> Result<Task, Setback> {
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
async fn subjects(resolver: Resolver, groups: &[Group], if_unserved: IfUnserved) -> Result<Subjects, Setback> {
    let (mut all, mut known) = (Vec::new(), HashSet::new());
    for Group(namespace, targets) in groups {
        match resolver.clone().in_namespace(namespace.as_deref())?.subjects(targets, if_unserved).await {
            Ok(Subjects::Objects(objects)) => all.extend(objects.into_iter().filter(|it| known.insert(it.reference()))),
            Err(Setback::UnknownKind(_)) if resolver.assumes_kinds() => {}
            other => return other,
        }
    }
    Ok(Subjects::Objects(all))
}

impl Script {
    /// The manifests of the steps that apply.
    pub fn written(&self) -> impl Iterator<Item = &Manifest> {
        let applies = self.0.iter().filter(|recipe| matches!(recipe.action, Action::Apply(..)));
        applies.flat_map(Recipe::manifests).flat_map(|manifests| manifests.objects().unwrap_or_default())
    }

    /// Whether the step that has run out of time is a network wait.
    pub fn has_stopped_at_network_wait(&self, report: &Report) -> bool {
        let mut steps = self.0.iter().zip(&report.steps);
        steps.any(|(recipe, step)| step.status == StepStatus::Error && matches!(recipe.action, Action::Reach(_)))
    }

    /// `run` names this run of the step. A fault that has no place of its own is pointed at the step.
    pub async fn task(&self, resolver: Resolver, step: usize, run: &str) -> Result<Task, Setback> {
        let (recipe, assumes_kinds) =
            (self.0.get(step).ok_or_else(|| InputError::new("there is no such step"))?, resolver.assumes_kinds());
        match recipe.task(resolver, run).await {
            Err(Setback::UnknownKind(_)) if assumes_kinds => {
                Ok(Task::Wait { subjects: Subjects::Objects(Vec::new()), looks_once: false })
            }
            Err(Setback::Input(error) | Setback::UnknownKind(error)) => Err(error.or_at(&recipe.location).into()),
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
        mut outline: Outline,
        stored: &StoredPlan,
        schemas: &mut SchemaCheck<'_>,
    ) -> Result<Task, Setback> {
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
