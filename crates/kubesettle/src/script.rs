//! What each step of a plan or a Zarf package is to do, and how that becomes a task once the step's turn has come.

use std::collections::{BTreeSet, HashSet};

use kubesettle_core::internal::{DeleteSettings, Goal, Ownership, ScaleOrder, Step, Subjects, Task};

use crate::manifest::Picked;
use crate::resolve::{IfUnserved, LateKinds, Resolver, Setback};
use crate::{HelmEvent, InputError, Location, Manifests, SwapOptions, Targets};

/// Objects, in this namespace if not in the step's.
pub struct Group(pub Option<String>, pub Targets);

pub enum Action {
    Apply(Manifests, Option<HelmEvent>, Ownership),
    Delete(Vec<Group>),
    Wait(Vec<Group>, Goal),
    Scale((String, String), ScaleOrder),
    Swap([(String, String); 2], Box<SwapOptions>),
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
            Action::Delete(groups) | Action::Wait(groups, _) => (None, &groups[..]),
            Action::Scale(..) | Action::Swap(..) => (None, &[][..]),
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
            Action::Delete(groups) => {
                let subjects =
                    subjects(resolver.with_goal(Goal::Gone { once_created: false }), groups, IfUnserved::GoOn).await?;
                Task::Delete { subjects, settings: DeleteSettings::default() }
            }
            Action::Wait(groups, goal) => {
                let if_unserved = if goal.is_gone() { IfUnserved::GoOn } else { resolver.if_unserved() };
                Task::Wait {
                    subjects: subjects(resolver.with_goal(goal.clone()), groups, if_unserved).await?,
                    looks_once: false,
                }
            }
            Action::Scale(object, order) => resolver.scale(std::slice::from_ref(object), order.clone()).await?,
            Action::Swap(workloads, options) => resolver.swap(workloads, options).await?,
        })
    }
}

/// A selection is the only group of its step.
async fn subjects(resolver: Resolver, groups: &[Group], if_unserved: IfUnserved) -> Result<Subjects, Setback> {
    let (mut all, mut known) = (Vec::new(), HashSet::new());
    for Group(namespace, targets) in groups {
        match resolver.clone().in_namespace(namespace.as_deref())?.subjects(targets, if_unserved).await? {
            Subjects::Objects(objects) => all.extend(objects.into_iter().filter(|it| known.insert(it.reference()))),
            selected => return Ok(selected),
        }
    }
    Ok(Subjects::Objects(all))
}

impl Script {
    /// `run` names this run of the step. A fault that has no place of its own is pointed at the step.
    pub async fn task(&self, resolver: Resolver, step: usize, run: &str) -> Result<Task, Setback> {
        let recipe = self.0.get(step).ok_or_else(|| InputError::new("there is no such step"))?;
        recipe.task(resolver, run).await.map_err(|setback| match setback {
            Setback::Input(error) => Setback::Input(error.or_at(&recipe.location)),
            Setback::UnknownKind(error) => Setback::UnknownKind(error.or_at(&recipe.location)),
            other => other,
        })
    }

    /// Finds the faults of all steps before the first is run.
    ///
    /// A kind may be unknown if an earlier step can bring it, or if the step only waits.
    pub async fn check(&self, resolver: &Resolver, steps: &[Step]) -> Result<(), Setback> {
        let mut touched: Vec<BTreeSet<String>> = Vec::new();
        for (index, (step, recipe)) in steps.iter().zip(&self.0).enumerate() {
            let may_come = !step.after.is_empty() || step.is_on_failure() || matches!(recipe.action, Action::Wait(..));
            let resolver =
                resolver.clone().with_late_kinds(if may_come { LateKinds::Assume } else { LateKinds::Refuse });
            let touches = match self.task(resolver, index, &step.key()).await {
                Err(Setback::UnknownKind(_)) if may_come => BTreeSet::new(),
                task => task?.touches(),
            };
            let is_beside = |other: &usize| !step.is_on_failure() && step.after.binary_search(other).is_err();
            let shared = (0..index)
                .filter(is_beside)
                .find_map(|other| Some((other, touches.intersection(&touched[other]).next()?)));
            if let Some((other, object)) = shared {
                let object = object.rsplit(' ').next().unwrap_or_default();
                let message = format!(
                    "steps {} and {} run side by side, and both write {object}",
                    steps[other].key(),
                    step.key()
                );
                return Err(InputError::at(recipe.location.clone(), message).into());
            }
            touched.push(touches);
        }
        Ok(())
    }
}
