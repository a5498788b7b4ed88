//! What each step of a plan would change, on top of what the steps before it would.

use std::future::ready;

use kubesettle_core::internal::commands::{PlanDryRun, StoredPlan};
use kubesettle_core::internal::diff::{ObjectChange, Preview, StepName};
use kubesettle_core::internal::json::Json;
use kubesettle_core::internal::model::NAMESPACES;
use kubesettle_core::internal::spec::TargetSpec;
use kubesettle_core::internal::task::{DeleteSettings, Live, PlanSpec, PlanStorage, ReleaseAction, SwapSpec, Task};
use kubesettle_core::internal::tracker::Subjects;

use super::Cluster;
use super::steps::{StepTasks, task_or_located_error};
use crate::client::api::{Discovery, EarlyExit};
use crate::client::check::{DryRuns, EarlierSteps, WriteCheck};
use crate::client::resolve::{LateKinds, ResolveError};
use crate::{DiffAction, Outcome, State, WaitOptions, WarningName};

pub struct PlanPreview<'a> {
    pub cluster: &'a Cluster,
    pub steps: &'a StepTasks,
    pub discovery: &'a Discovery,
    pub options: &'a WaitOptions,
}

impl PlanPreview<'_> {
    pub async fn changes(&self, plan: &PlanSpec, stored: &StoredPlan) -> Result<Preview, ResolveError> {
        let mut dry_run = PlanDryRun::new(plan, stored);
        if dry_run.is_failing() {
            let cause = "the next run would only finish the onFailure steps of the last one, and then fail";
            return Err(ResolveError::Cluster(EarlyExit(Outcome::Failed, cause.to_owned())));
        }
        let plain_check = || WriteCheck::new(&self.steps.transport, self.discovery, self.steps.concurrency);
        if let Some(PlanStorage { namespace, .. }) = &plan.storage
            && plain_check().read_targets(&[TargetSpec::named(NAMESPACES, "", namespace)]).await? == [Live::Absent]
        {
            let cause = format!(
                "namespace {namespace} does not exist, so it cannot hold the plan's state; create it, or give --state-namespace"
            );
            return Err(ResolveError::Cluster(EarlyExit(Outcome::Failed, cause)));
        }
        let mut all = Preview::default();
        let mut earlier_steps = EarlierSteps::default();
        for (index, step) in plan.steps.iter().enumerate().filter(|(_, step)| !step.is_on_failure()) {
            let check = WriteCheck { earlier_steps: Some(&earlier_steps), ..plain_check() };
            let Preview { changes, unread, .. } = self.step(index, &mut dry_run, &check).await?;
            all.unread.extend(unread);
            for mut change in changes {
                earlier_steps.note(&change);
                change.step = Some(StepName { index, key: step.key() });
                all.changes.push(change);
            }
        }
        Ok(all)
    }

    async fn step(
        &self,
        index: usize,
        dry_run: &mut PlanDryRun<'_>,
        check: &WriteCheck<'_>,
    ) -> Result<Preview, ResolveError> {
        if let Some((tasks, settings)) = self.steps.releases.of_step(index) {
            let unread = tasks.read_for_diff(self.discovery).await?;
            let Some(Task::Release(spec)) = dry_run.remainder(index, tasks.task(ReleaseAction::Deploy(*settings)))
            else {
                return Ok(Preview::default());
            };
            return Ok(tasks.diff(&spec, unread, check).await?.0);
        }
        let resolver = self.steps.resolver.clone().with_late_kinds(LateKinds::Assume);
        let task = task_or_located_error(&self.steps.script.0[index], resolver, &dry_run.run_name(index)).await?;
        let changes = match dry_run.remainder(index, task) {
            Some(Task::Apply { objects, ownership, .. }) => {
                check.preview_apply(objects, &ownership, DryRuns::Always).await?
            }
            Some(Task::Delete { subjects: Subjects::Objects(targets), settings }) => {
                self.deletions(targets, settings, check).await?
            }
            Some(Task::Scale { targets, spec }) => {
                let live = check.read_targets(&targets).await?;
                targets
                    .into_iter()
                    .zip(live)
                    .map(|(target, live)| scaling(target, live, spec.replicas as u64, check))
                    .collect()
            }
            Some(Task::Swap(swap)) => swapping(*swap, check).await?,
            _ => Vec::new(),
        };
        Ok(Preview { changes, ..Preview::default() })
    }

    /// A `delete` that only reads decides what is kept or refused.
    async fn deletions(
        &self,
        targets: Vec<TargetSpec>,
        settings: DeleteSettings,
        check: &WriteCheck<'_>,
    ) -> Result<Vec<ObjectChange>, ResolveError> {
        let (driver, _) = self.cluster.begin_without_conditions(self.options)?;
        let subjects = Subjects::Objects(targets.clone());
        let task = Task::Delete { subjects, settings: DeleteSettings { read_only: true, ..settings } };
        let report = driver.run(ready(Ok(task)), drop).await?;
        if !matches!(report.outcome, Outcome::Settled | Outcome::Failed) {
            return Err(ResolveError::Cluster(EarlyExit(report.outcome, report.cause.unwrap_or_default())));
        }
        let mut changes = check.preview_deletions(targets, DiffAction::Delete, DryRuns::Always).await?;
        for change in &mut changes {
            let reference = change.target.reference();
            let Some(object) = report.objects.iter().find(|object| object.object == reference) else { continue };
            if let Some(kept) = object.warnings.iter().find(|warning| warning.name == WarningName::Kept) {
                *change = ObjectChange::kept(change.target.clone(), change.before.clone(), kept.message.clone());
            } else if object.state == State::Failed {
                change.refuse(object.message.clone());
            }
        }
        Ok(changes)
    }
}

fn scaling(target: TargetSpec, live: Live, replicas: u64, check: &WriteCheck<'_>) -> ObjectChange {
    ObjectChange::of_scaling(target, live, replicas, check.earlier_steps.is_some_and(EarlierSteps::may_create_anything))
}

async fn swapping(swap: SwapSpec, check: &WriteCheck<'_>) -> Result<Vec<ObjectChange>, ResolveError> {
    let mut live = check.read_targets(&[swap.old.clone(), swap.new.clone()]).await?.into_iter();
    let [old, new] = [live.next(), live.next()].map(|live| live.unwrap_or(Live::Unknown));
    let replicas = |live: &Live| {
        let object = if let Live::Present(object) = live { object } else { &Json::Null };
        object["spec"]["replicas"].as_u64().and_then(|count| count.try_into().ok()).unwrap_or_default()
    };
    let total = swap.replicas.unwrap_or(swap.default_total([replicas(&old), replicas(&new)]));
    let mut changes = vec![scaling(swap.old, old, 0, check), scaling(swap.new, new, total.into(), check)];
    // A swap that cannot begin moves no replica.
    if changes.iter().any(|change| change.action == DiffAction::Refuse) {
        changes.retain(|change| change.action == DiffAction::Refuse);
    }
    Ok(changes)
}
