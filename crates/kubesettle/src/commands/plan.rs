//! `run`, its diff, and `status` for a plan.

use std::sync::Arc;

use kubesettle_core::internal::commands::{StoredPlan, state_name};
use kubesettle_core::internal::model::CONFIG_MAPS;
use kubesettle_core::internal::session::{Reply, Verb};
use kubesettle_core::internal::spec::TargetSpec;
use kubesettle_core::internal::task::{PlanSpec, Task};

use super::operation::{OnUpdate, Success};
use super::plan_preview::PlanPreview;
use super::release::steps::StepReleases;
use super::steps::{StepTasks, default_timeout};
use super::{Cluster, Operation, preview};
use crate::client::api::{Discovery, EarlyExit, LatestResourceVersions};
use crate::client::resolve::{LateKinds, ResolveError, Resolver};
use crate::client::schema::SchemaCheck;
use crate::client::write;
use crate::driver::{Driver, Prepared};
use crate::{Diff, Error, InputError, Outcome, Plan, PlanOptions, Report};

impl Cluster {
    /// Runs a plan, or goes on with it from the state that an earlier run has stored in the cluster.
    ///
    /// # Errors
    ///
    /// [`Error::Input`](crate::Error::Input) if a parameter, a step or the stored state is invalid, in which case no step
    /// was run. It is also an error if a step does not succeed, or another runner holds the plan until the timeout.
    pub fn run_plan(&self, plan: &Plan, options: &PlanOptions) -> Operation {
        Operation::new(Success::Settled, |on_update| run(self.clone(), plan.clone(), options.clone(), on_update))
    }

    /// Says what [`run_plan`](Self::run_plan) would change with the same arguments, if every step succeeds. It writes
    /// nothing, and the diff has no digest.
    ///
    /// # Errors
    ///
    /// As for [`diff`](Self::diff).
    pub fn diff_plan(&self, plan: &Plan, options: &PlanOptions) -> Operation<Diff> {
        Operation::of(|on_update| diff(self.clone(), plan.clone(), options.clone(), on_update))
    }

    /// Says where each step stood when the plan last ran. It reads no other object, and needs no parameter.
    ///
    /// # Errors
    ///
    /// Only if the state cannot be read. A plan that has failed or not finished is an answer and no error, so read the
    /// report's outcome.
    pub fn plan_status(&self, plan: &Plan, options: &PlanOptions) -> Operation {
        Operation::new(Success::Answered, |on_update| status(self.clone(), plan.clone(), options.clone(), on_update))
    }
}

async fn run(
    cluster: Cluster,
    plan: Plan,
    options: PlanOptions,
    mut on_update: OnUpdate,
) -> Result<Report, InputError> {
    if options.apply.dry_run {
        return Err(InputError::new("run_plan takes no dry_run; diff_plan says what a plan would change"));
    }
    let Begun { driver, steps, spec, stored } =
        match begin(&cluster, &plan, &options, LateKinds::Await, &mut on_update).await? {
            Prepared::Ready(begun) => begun,
            Prepared::Ended(report) => return Ok(report),
        };
    let timeout = driver.timeout();
    let mut schemas = SchemaCheck::of(steps.script.written());
    let task = async { Ok(Task::Plan(Box::new(steps.check(spec, &stored, &mut schemas, timeout).await?))) };
    let report = driver.run(task, on_update).await?;
    schemas.review(report, false)
}

async fn diff(cluster: Cluster, plan: Plan, options: PlanOptions, mut on_update: OnUpdate) -> Result<Diff, Error> {
    preview::refuse_recording(&options.apply.wait)?;
    let Begun { driver, steps, spec, stored } =
        match begin(&cluster, &plan, &options, LateKinds::Assume, &mut on_update).await? {
            Prepared::Ready(begun) => begun,
            Prepared::Ended(report) => return Err(Error::of(report)),
        };
    let (discovery, timeout) = (driver.discovery(), driver.timeout());
    let changes = async {
        let spec = steps.check(spec, &stored, &mut SchemaCheck::of(steps.script.written()), timeout).await?;
        let preview =
            PlanPreview { cluster: &cluster, steps: &steps, discovery: &discovery, options: &options.apply.wait };
        Ok((preview.changes(&spec, &stored).await?, None))
    };
    preview::run(driver, steps.resolver.namespace(), changes, on_update).await
}

/// A plan that has been rendered with the parameters in its state.
struct Begun {
    driver: Driver,
    steps: Arc<StepTasks>,
    spec: PlanSpec,
    stored: StoredPlan,
}

/// `late_kinds` is for the steps that deploy a release.
async fn begin(
    cluster: &Cluster,
    plan: &Plan,
    options: &PlanOptions,
    late_kinds: LateKinds,
    on_update: &mut OnUpdate,
) -> Result<Prepared<Begun>, InputError> {
    if options.apply.release.is_some() {
        return Err(InputError::new("a plan is not a release; name the release in the step that applies it"));
    }
    if options.apply.expect.is_some() {
        return Err(InputError::new("a plan has no digest to expect, as its steps depend on each other"));
    }
    let given = plan.given(options)?;
    let (mut driver, resolver) = cluster.begin_without_conditions(&options.apply.wait)?;
    let config_map = config_map_of(plan, options, &resolver)?;
    let read = read_state(cluster, driver.discovery(), &config_map, options.restart);
    let stored = match driver.prepare(read, on_update).await? {
        Prepared::Ready(stored) => stored,
        Prepared::Ended(report) => return Ok(Prepared::Ended(report)),
    };

    let state_namespace = config_map.namespace.as_deref().unwrap_or(resolver.namespace());
    let rendered = plan.render(options, [resolver.namespace(), state_namespace], &given, &stored.parameters)?;
    driver.set_timeout(options.apply.wait.timeout.unwrap_or_else(|| default_timeout(&rendered.plan_spec)));
    driver.redactor = Arc::new(rendered.redactor);
    driver.notes = rendered.notes;
    let concurrency = driver.limit_writes(options.apply.concurrency);
    let script = Arc::new(rendered.script);
    let resolver = resolver.with_restart_on_change(options.apply.restart_on_change);
    let releases = StepReleases::of(&script, &driver, &resolver.clone().with_late_kinds(late_kinds))?;
    let steps = Arc::new(StepTasks { script, resolver, releases, transport: cluster.transport.clone(), concurrency });
    driver.extension = steps.clone();
    Ok(Prepared::Ready(Begun { driver, steps, spec: rendered.plan_spec, stored }))
}

async fn status(
    cluster: Cluster,
    plan: Plan,
    options: PlanOptions,
    mut on_update: OnUpdate,
) -> Result<Report, InputError> {
    let (mut driver, resolver) = cluster.begin_without_conditions(&options.apply.wait)?;
    let config_map = config_map_of(&plan, &options, &resolver)?;
    let read = read_state(&cluster, driver.discovery(), &config_map, false);
    Ok(match driver.prepare(read, &mut on_update).await? {
        Prepared::Ready(stored) => stored.report(plan.name(), &plan.step_names()),
        Prepared::Ended(report) => report,
    })
}

fn config_map_of(plan: &Plan, options: &PlanOptions, resolver: &Resolver) -> Result<TargetSpec, InputError> {
    let resolver = resolver.clone().in_namespace(options.state_namespace.as_deref())?;
    Ok(TargetSpec::named(CONFIG_MAPS, resolver.namespace(), &state_name(plan.name())))
}

/// Retries are reported through `discovery`, as the driver listens there until the command has begun.
async fn read_state(
    cluster: &Cluster,
    discovery: Discovery,
    config_map: &TargetSpec,
    forgets_steps: bool,
) -> Result<StoredPlan, ResolveError> {
    let cannot_read = |reason| format!("cannot read the plan's state in {}: {reason}", config_map.reference());
    let mut last_reply = None;
    let on_reply = |reply| match reply {
        Reply::Retrying(reason) => discovery.report_delay(cannot_read(reason), "trying again"),
        other => last_reply = Some(other),
    };
    write::send_request(
        &cluster.transport,
        &LatestResourceVersions::default(),
        None,
        &Verb::Get.of(config_map),
        on_reply,
    )
    .await?;
    match last_reply {
        Some(Reply::Answered(found)) => {
            StoredPlan::read(&found, forgets_steps).map_err(|error| InputError::new(error.to_string()).into())
        }
        Some(Reply::Refused(reason)) => {
            Err(ResolveError::Cluster(EarlyExit(Outcome::Unreachable, cannot_read(reason))))
        }
        _ => Ok(StoredPlan::default()),
    }
}
