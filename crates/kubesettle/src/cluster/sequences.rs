//! The commands that are made of several steps, and the port-forward.

use std::sync::Arc;
use std::time::Duration;

use kubesettle_core::internal::{
    CONFIG_MAPS, Goal, Outline, PlainRequest, Reply, ScaleOrder, StoredPlan, TargetSpec, Verb, state_name,
};

use super::{Cluster, DEFAULT_TIMEOUT};
use crate::api::{Halt, Horizon};
use crate::driver::{Driver, Opening};
use crate::resolve::{Resolver, Setback};
use crate::schema::SchemaCheck;
use crate::tunnel::Entrance;
use crate::{
    ForwardOptions, InputError, Outcome, Plan, PlanOptions, PortMapping, Report, ScaleOptions, SwapOptions, Update,
    WaitOptions, ZarfChecks, write,
};

impl Cluster {
    /// Sets the replicas of each of these pairs of kind and name, and waits until it has that many ready pods.
    pub async fn scale(
        &self,
        objects: &[(String, String)],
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

    /// Moves the replicas of the first workload to the second. Each is a pair of kind and name.
    ///
    /// If the second fails or times out, the first is restored, which can take time beyond the timeout.
    pub async fn swap(
        &self,
        workloads: &[(String, String); 2],
        options: &SwapOptions,
        on_update: impl FnMut(Update),
    ) -> Result<Report, InputError> {
        let (driver, resolver) = self.begin_by_rules(&options.wait)?;
        driver.run(resolver.swap(workloads, options), on_update).await
    }

    /// Runs a plan, or goes on with it. An error means that nothing was written.
    pub async fn run(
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
        let stored = match self.read_state(&mut driver, &state, options.restarts, &mut on_update).await? {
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

    /// Says where each step stood when the plan last ran. It looks at no object, and needs no parameter.
    pub async fn plan_status(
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

    /// Waits for a Zarf package's checks, one after the other. It writes nothing.
    pub async fn wait_for_zarf(
        &self,
        checks: &ZarfChecks,
        options: &WaitOptions,
        on_update: impl FnMut(Update),
    ) -> Result<Report, InputError> {
        let (mut driver, resolver) = self.begin_by_rules(options)?;
        driver.notes.clone_from(&checks.notes);
        driver.follow(
            checks.script.clone(),
            resolver.clone(),
            options.timeout.unwrap_or_else(|| default_timeout(&checks.outline)),
        );
        let (stored, mut no_writes) = (StoredPlan::default(), SchemaCheck::of([]));
        driver.run(checks.script.check(&resolver, checks.outline.clone(), &stored, &mut no_writes), on_update).await
    }

    /// Forwards local ports to a ready pod of the object with this kind and name, and moves on when that pod goes.
    ///
    /// [`Update::Listening`] says when it has begun. The timeout limits only the wait for a pod, so it goes on until it
    /// is interrupted or fails.
    pub async fn port_forward(
        &self,
        object: &(String, String),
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
        driver.entrance = Some(Entrance {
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
            write::plain(&self.transport, &Horizon::default(), None, &request, hear).await?;
            match last {
                Some(Reply::Answered(found)) => Ok(StoredPlan::read(&found, forgets_steps).map_err(InputError::new)?),
                Some(Reply::Refused(reason)) => Err(Setback::Cluster(Halt(Outcome::Unreachable, cannot_read(reason)))),
                _ => Ok(StoredPlan::default()),
            }
        };
        driver.open(read, on_update).await
    }
}

/// Steps that ask for more time than usual get it.
fn default_timeout(outline: &Outline) -> Duration {
    let limits = outline.steps.iter().filter(|step| !step.is_on_failure()).filter_map(|step| step.timeout);
    limits.fold(Duration::ZERO, Duration::saturating_add).max(DEFAULT_TIMEOUT)
}
