//! `wait --zarf`.

use std::sync::Arc;

use kubesettle_core::internal::commands::StoredPlan;
use kubesettle_core::internal::task::Task;

use super::operation::{OnUpdate, Success};
use super::release::steps::StepReleases;
use super::steps::{StepTasks, default_timeout};
use super::{Cluster, Operation};
use crate::client::schema::SchemaCheck;
use crate::input::manifest::redactor;
use crate::{InputError, Report, WaitOptions, ZarfChecks};

impl Cluster {
    /// Waits for a Zarf package's checks, one after the other. It writes nothing.
    ///
    /// # Errors
    ///
    /// If the input is invalid, or a check fails or runs out of time. The [report](crate::Error::report) has a step for each.
    pub fn wait_for_zarf(&self, checks: &ZarfChecks, options: &WaitOptions) -> Operation {
        Operation::new(Success::Settled, |on_update| wait(self.clone(), checks.clone(), options.clone(), on_update))
    }
}

async fn wait(
    cluster: Cluster,
    checks: ZarfChecks,
    options: WaitOptions,
    on_update: OnUpdate,
) -> Result<Report, InputError> {
    let (mut driver, resolver) = cluster.begin_without_conditions(&options)?;
    driver.redactor = Arc::new(redactor([], checks.secrets));
    driver.set_timeout(options.timeout.unwrap_or_else(|| default_timeout(&checks.plan_spec)));
    let concurrency = driver.limit_writes(None);
    let steps = Arc::new(StepTasks {
        script: checks.script,
        resolver,
        releases: StepReleases::default(),
        transport: cluster.transport,
        concurrency,
    });
    driver.extension = steps.clone();
    let no_state = StoredPlan::default();
    let mut no_writes = SchemaCheck::of([]);
    let timeout = driver.timeout();
    let task =
        async { Ok(Task::Plan(Box::new(steps.check(checks.plan_spec, &no_state, &mut no_writes, timeout).await?))) };
    driver.run(task, on_update).await
}
