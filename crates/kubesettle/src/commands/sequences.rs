//! How `scale`, `swap`, plans and the port-forward get from their arguments to a task for the driver.

use std::sync::Arc;
use std::time::Duration;

use kubesettle_core::internal::commands::{PlanSpec, ScaleOrder, StoredPlan, state_name};
use kubesettle_core::internal::model::CONFIG_MAPS;
use kubesettle_core::internal::session::{PlainRequest, Reply, Verb};
use kubesettle_core::internal::spec::{Goal, TargetSpec};

use super::{Cluster, DEFAULT_TIMEOUT};
use crate::client::api::{Halt, LatestResourceVersions};
use crate::client::resolve::{ResolveError, Resolver};
use crate::client::schema::SchemaCheck;
use crate::client::tunnel::ListenConfig;
use crate::client::write;
use crate::driver::{Driver, Opening};
use crate::input::manifest::redactor;
use crate::{
    ForwardOptions, InputError, ObjectName, Outcome, Plan, PlanOptions, PortMapping, Report, ScaleOptions, SwapOptions,
    Update, WaitOptions, ZarfChecks,
};

impl Cluster {
    pub(super) async fn drive_scale(
        &self,
        objects: &[ObjectName],
        options: &ScaleOptions,
        on_update: impl FnMut(Update),
    ) -> Result<Report, InputError> {
        if options.resource_version.is_some() && objects.len() > 1 {
            return Err(InputError::new("a resource version belongs to one object"));
        }
        let (replicas, current) = (options.replicas as usize, options.current_replicas.map(|it| it as usize));
        let order = ScaleOrder { replicas, current, version: options.resource_version.clone() };
        let (driver, resolver) = self.begin_by_rules(&options.wait)?;
        driver.run(resolver.scale(objects, order), on_update).await
    }

    pub(super) async fn drive_swap(
        &self,
        workloads: &[ObjectName; 2],
        options: &SwapOptions,
        on_update: impl FnMut(Update),
    ) -> Result<Report, InputError> {
        let (driver, resolver) = self.begin_by_rules(&options.wait)?;
        driver.run(resolver.swap(workloads, options), on_update).await
    }

    pub(super) async fn drive_plan(
        &self,
        plan: &Plan,
        options: &PlanOptions,
        mut on_update: impl FnMut(Update),
    ) -> Result<Report, InputError> {
        if options.apply.dry_run {
            return Err(InputError::new("a plan has no dry run, as its steps rest on each other"));
        }
        let (given, wait) = (plan.given(options)?, &options.apply.wait);
        let (mut driver, resolver) = self.begin_by_rules(wait)?;
        let (namespace, state) = (resolver.namespace(), self.state_of(plan, options, &resolver)?);
        let stored = match self.read_state(&mut driver, &state, options.restart, &mut on_update).await? {
            Opening::Ready(stored) => stored,
            Opening::Ended(report) => return Ok(report),
        };
        let state_namespace = state.namespace.as_deref().unwrap_or(namespace);
        let rendered = plan.render(options, [namespace, state_namespace], &given, &stored.parameters)?;
        let (outline, script) = (rendered.outline, Arc::new(rendered.script));
        (driver.redactor, driver.notes) = (Arc::new(rendered.redactor), rendered.notes);
        let timeout = wait.timeout.unwrap_or_else(|| default_timeout(&outline));
        driver.follow(script.clone(), resolver.clone(), timeout);
        let concurrency = driver.limit_writes(options.apply.concurrency);
        let mut check = SchemaCheck::of(script.written());
        let task = async {
            let task = script.check(&resolver, outline, &stored, &mut check).await?;
            check.run(&self.transport, timeout, concurrency).await.map(|()| task)
        };
        let report = driver.run(task, on_update).await?;
        check.review(report, false)
    }

    pub(super) async fn read_plan_status(
        &self,
        plan: &Plan,
        options: &PlanOptions,
        mut on_update: impl FnMut(Update),
    ) -> Result<Report, InputError> {
        let (mut driver, resolver) = self.begin_by_rules(&options.apply.wait)?;
        let state = self.state_of(plan, options, &resolver)?;
        Ok(match self.read_state(&mut driver, &state, false, &mut on_update).await? {
            Opening::Ready(stored) => stored.report(plan.name(), &plan.step_names()),
            Opening::Ended(report) => report,
        })
    }

    pub(super) async fn drive_zarf(
        &self,
        checks: &ZarfChecks,
        options: &WaitOptions,
        on_update: impl FnMut(Update),
    ) -> Result<Report, InputError> {
        let (mut driver, resolver) = self.begin_by_rules(options)?;
        driver.redactor = Arc::new(redactor([], checks.secrets.clone()));
        driver.follow(
            checks.script.clone(),
            resolver.clone(),
            options.timeout.unwrap_or_else(|| default_timeout(&checks.outline)),
        );
        let (stored, mut no_writes) = (StoredPlan::default(), SchemaCheck::of([]));
        driver.run(checks.script.check(&resolver, checks.outline.clone(), &stored, &mut no_writes), on_update).await
    }

    pub(super) async fn drive_forward(
        &self,
        object: &ObjectName,
        ports: &[PortMapping],
        options: &ForwardOptions,
        on_update: impl FnMut(Update),
    ) -> Result<Report, InputError> {
        if ports.is_empty() || options.wait.record.is_some() {
            return Err(InputError::new(if ports.is_empty() {
                "say which ports to forward"
            } else {
                "a port-forward cannot be recorded"
            }));
        }
        let (mut driver, resolver) = self.begin_by_rules(&options.wait)?;
        let (namespace, patience) = (resolver.namespace().to_owned(), options.wait.timeout.unwrap_or(DEFAULT_TIMEOUT));
        driver.entrance = Some(ListenConfig {
            namespace,
            addresses: options.addresses.clone(),
            ports: ports.to_vec(),
            patience,
            finish: options.finish.clone(),
        });
        driver.run(resolver.forward(object, ports), on_update).await
    }

    fn begin_by_rules(&self, options: &WaitOptions) -> Result<(Driver, Resolver), InputError> {
        if !options.conditions.is_empty() {
            return Err(InputError::new("this command takes no conditions"));
        }
        self.begin(None, options, options.criteria.clone(), Goal::Settled)
    }

    fn state_of(&self, plan: &Plan, options: &PlanOptions, resolver: &Resolver) -> Result<TargetSpec, InputError> {
        let resolver = resolver.clone().in_namespace(options.state_namespace.as_deref())?;
        Ok(TargetSpec::named(CONFIG_MAPS, resolver.namespace(), &state_name(plan.name())))
    }

    async fn read_state(
        &self,
        driver: &mut Driver,
        target: &TargetSpec,
        forgets_steps: bool,
        on_update: &mut impl FnMut(Update),
    ) -> Result<Opening<StoredPlan>, InputError> {
        let (request, discovery) =
            (PlainRequest { target: target.clone(), is_scale: false, verb: Verb::Get }, driver.discovery());
        let cannot_read = |reason| format!("cannot read the plan's state in {}: {reason}", target.reference());
        let read = async {
            let mut last = None;
            let hear = |reply| match reply {
                Reply::Retrying(reason) => discovery.tell_of(cannot_read(reason), "trying again"),
                other => last = Some(other),
            };
            write::plain(&self.transport, &LatestResourceVersions::default(), None, &request, hear).await?;
            match last {
                Some(Reply::Answered(found)) => {
                    Ok(StoredPlan::read(&found, forgets_steps).map_err(|error| InputError::new(error.to_string()))?)
                }
                Some(Reply::Refused(reason)) => {
                    Err(ResolveError::Cluster(Halt(Outcome::Unreachable, cannot_read(reason))))
                }
                _ => Ok(StoredPlan::default()),
            }
        };
        driver.open(read, on_update).await
    }
}

/// Steps that ask for more time than usual get it.
fn default_timeout(outline: &PlanSpec) -> Duration {
    let limits = outline.steps.iter().filter(|step| !step.is_on_failure()).filter_map(|step| step.timeout);
    limits.fold(Duration::ZERO, Duration::saturating_add).max(DEFAULT_TIMEOUT)
}
