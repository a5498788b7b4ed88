//! Turns the steps of a plan or a Zarf package into tasks: all of them as a check before the run, and each in its turn.

use std::collections::{BTreeSet, HashSet};
use std::num::NonZeroU16;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use kubesettle_core::internal::commands::StoredPlan;
use kubesettle_core::internal::json::Json;
use kubesettle_core::internal::model::{ObjectKey, Ownership};
use kubesettle_core::internal::session::{PrepareRequest, ReleaseRequest, Reply};
use kubesettle_core::internal::spec::{Goal, HookEvent};
use kubesettle_core::internal::task::{PlanSpec, Step, Task};
use kubesettle_core::internal::tracker::Subjects;

use super::release::steps::StepReleases;
use super::{DEFAULT_TIMEOUT, scale, swap};
use crate::client::api::{Discovery, Transport};
use crate::client::check::WriteCheck;
use crate::client::resolve::{IfUnserved, LateKinds, ResolveError, Resolver};
use crate::client::schema::SchemaCheck;
use crate::driver::Extension;
use crate::input::steps::{Action, Group, Script, StepSpec};
use crate::{InputError, Report};

pub struct StepTasks {
    pub script: Arc<Script>,
    pub resolver: Resolver,
    pub releases: StepReleases,
    pub transport: Arc<Transport>,
    pub concurrency: NonZeroU16,
}

/// Steps that ask for more time than usual get it.
pub fn default_timeout(plan: &PlanSpec) -> Duration {
    let limits = plan.steps.iter().filter(|step| !step.is_on_failure()).filter_map(|step| step.timeout);
    limits.fold(Duration::ZERO, Duration::saturating_add).max(DEFAULT_TIMEOUT)
}

impl Extension for StepTasks {
    fn prepare_step(&self, request: PrepareRequest, discovery: Discovery) -> BoxFuture<'_, Result<Task, ResolveError>> {
        let late_kinds = if request.may_have_lost_kinds { LateKinds::Assume } else { LateKinds::Await };
        let resolver = self.resolver.clone().with_late_kinds(late_kinds).with_discovery(discovery.clone());
        let prepare = async move {
            if let Some(task) = self.releases.task(request.step, &discovery).await? {
                return Ok(task);
            }
            let spec = self.script.0.get(request.step).ok_or_else(|| InputError::new("there is no such step"))?;
            let mut task = task_or_located_error(spec, resolver, &request.run).await?;
            let check = WriteCheck::new(&self.transport, &discovery, self.concurrency);
            check.run(&mut task).await?;
            Ok(task)
        };
        prepare.boxed()
    }

    fn answer_release(
        &self,
        request: ReleaseRequest,
        discovery: Discovery,
    ) -> BoxFuture<'_, Result<Reply, ResolveError>> {
        match self.releases.get(&request.id) {
            Some(release) => release.answer_release(request, discovery),
            None => async { Err(InputError::new("no step deploys this release").into()) }.boxed(),
        }
    }

    fn note_write(&self, manifest: &Json, ownership: &Ownership, written: &Json) {
        self.releases.note_write(manifest, ownership, written);
    }

    /// A network wait that comes first can run out of time before the cluster has been asked anything.
    fn was_waiting_for_cluster(&self, report: &Report) -> bool {
        !self.script.has_stopped_at_network_wait(report)
    }
}

impl StepTasks {
    /// Finds the errors of all steps before the first is run, and completes the plan with what each step writes. That
    /// is also added to `schemas`. `timeout` is that of the whole command.
    pub async fn check(
        &self,
        mut plan: PlanSpec,
        stored: &StoredPlan,
        schemas: &mut SchemaCheck<'_>,
        timeout: Duration,
    ) -> Result<PlanSpec, ResolveError> {
        let mut awaited_jobs = Vec::new();
        for (index, spec) in self.script.0.iter().enumerate() {
            let (earlier, [step, ..]) = plan.steps.split_at_mut(index) else { break };
            let is_first = step.after.is_empty() && !step.is_on_failure();
            // An earlier step can bring a kind, a later one can have removed it, and a wait can wait for it.
            let may_lack_kinds = !is_first || stored.has_begun(step) || matches!(spec.action, Action::Wait(..));
            let late_kinds = if may_lack_kinds { LateKinds::Assume } else { LateKinds::Refuse };
            let task =
                task_or_located_error(spec, self.resolver.clone().with_late_kinds(late_kinds), &step.key()).await?;
            if let Task::Apply { objects, ownership, .. } = &task {
                schemas.include(objects, &ownership.manager, is_first);
            }
            step.touches = task.touches();
            awaited_jobs.push(task.awaited_jobs());
            check_parallel_writes(step, earlier).map_err(|error| error.or_at(&spec.location))?;
        }
        for (index, (jobs, spec)) in awaited_jobs.iter().zip(&self.script.0).enumerate() {
            put_after_writers(&mut plan.steps, index, jobs).map_err(|error| error.or_at(&spec.location))?;
        }
        schemas.run(&self.transport, timeout, self.concurrency).await?;
        Ok(plan)
    }
}

/// `run` names this run of the step. An error that has no location of its own is pointed at the step.
pub async fn task_or_located_error(spec: &StepSpec, resolver: Resolver, run: &str) -> Result<Task, ResolveError> {
    let assumes_kinds = resolver.assumes_kinds();
    match task(spec, resolver, run).await {
        Err(ResolveError::UnknownKind(_)) if assumes_kinds => {
            Ok(Task::Wait { subjects: Subjects::Objects(Vec::new()), checks_once: false })
        }
        Err(ResolveError::Input(error) | ResolveError::UnknownKind(error)) => Err(error.or_at(&spec.location).into()),
        other => other,
    }
}

async fn task(spec: &StepSpec, resolver: Resolver, run: &str) -> Result<Task, ResolveError> {
    let resolver = resolver.in_namespace(spec.namespace.as_deref())?;
    match &spec.action {
        Action::Apply(manifests, event, ownership) => {
            let objects = resolver.writes(&manifests.to_write(*event)?, run).await?;
            Ok(Task::Apply { objects, ownership: ownership.clone(), dry_run: false })
        }
        // Only the check before the run comes here, to find the step's errors and the objects that it writes.
        Action::Release(step) => {
            let event = step.options.helm_event.map_or(HookEvent::Install, HookEvent::from);
            let objects = resolver.allowing_other_namespaces().writes(&step.manifests.for_event(event)?, run).await?;
            Ok(Task::Apply { objects, ownership: step.options.ownership()?, dry_run: false })
        }
        Action::Delete(groups, settings) => {
            let resolver = resolver.with_goal(Goal::Gone { once_created: false });
            Ok(Task::Delete { subjects: subjects(resolver, groups, IfUnserved::DoNotWait).await?, settings: *settings })
        }
        Action::Wait(groups, goal) => {
            let if_unserved = if goal.is_gone() { IfUnserved::DoNotWait } else { resolver.if_unserved() };
            let subjects = subjects(resolver.with_goal(goal.clone()), groups, if_unserved).await?;
            Ok(Task::Wait { subjects, checks_once: false })
        }
        Action::Reach(endpoint) => Ok(Task::Reach(endpoint.clone())),
        Action::Scale(object, spec) => scale::task(&resolver, std::slice::from_ref(object), spec.clone()).await,
        Action::Swap(workloads, options) => swap::task(&resolver, workloads, options).await,
    }
}

/// A selection is the only group of its step.
async fn subjects(resolver: Resolver, groups: &[Group], if_unserved: IfUnserved) -> Result<Subjects, ResolveError> {
    let mut all = Vec::new();
    let mut known = HashSet::new();
    for Group(namespace, targets) in groups {
        match resolver.clone().in_namespace(namespace.as_deref())?.subjects(targets, if_unserved).await {
            Ok(Subjects::Objects(objects)) => {
                all.extend(objects.into_iter().filter(|target| known.insert(target.reference())))
            }
            Err(ResolveError::UnknownKind(_)) if resolver.assumes_kinds() => {}
            other => return other,
        }
    }
    Ok(Subjects::Objects(all))
}

/// Refuses a step that writes the same object as one of the `earlier` steps that it does not wait for.
fn check_parallel_writes(step: &Step, earlier: &[Step]) -> Result<(), InputError> {
    for (index, other) in earlier.iter().enumerate() {
        let is_parallel = !step.is_on_failure() && step.after.binary_search(&index).is_err();
        if is_parallel && let Some(object) = step.touches.intersection(&other.touches).next() {
            let object = ObjectKey::display_of_stored(object);
            let message = format!("steps {} and {} run in parallel, and both write {object}", other.key(), step.key());
            return Err(InputError::new(message));
        }
    }
    Ok(())
}

/// Has a wait for these Jobs follow the steps beside it that write them. It would otherwise see their previous run.
fn put_after_writers(steps: &mut [Step], wait: usize, jobs: &BTreeSet<String>) -> Result<(), InputError> {
    for writer in 0..steps.len() {
        let Some(job) = steps[writer].touches.intersection(jobs).next() else { continue };
        let are_ordered = steps[wait].after.contains(&writer) || steps[writer].after.contains(&wait);
        if are_ordered || steps[wait].is_on_failure() || steps[writer].is_on_failure() {
            continue;
        }
        if writer > wait {
            let job = ObjectKey::display_of_stored(job);
            return Err(InputError::new(format!(
                "step {} waits for {job}, so it must come after step {}, which writes it",
                steps[wait].key(),
                steps[writer].key()
            )));
        }
        steps[wait].after.push(writer);
    }
    Ok(())
}
