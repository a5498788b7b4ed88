//! `rollback`, and its diff.

use std::sync::Arc;

use kubesettle_core::internal::task::{DeploySettings, ReleaseAction};

use super::tasks::ReleaseTasks;
use super::{failure, not_found, release_id};
use crate::client::api::Discovery;
use crate::client::resolve::ResolveError;
use crate::commands::operation::{OnUpdate, Success};
use crate::commands::{Cluster, Operation, preview};
use crate::driver::Driver;
use crate::{Diff, Error, InputError, Report, RevisionStatus, RollbackOptions};

impl Cluster {
    /// Deploys the manifests of an earlier revision of a release, as a new revision, and waits until it has settled.
    ///
    /// # Errors
    ///
    /// [`Error::Failed`](crate::Error::Failed) if there is no such release or revision, in which case nothing was
    /// written. Otherwise as for [`apply`](Self::apply).
    pub fn rollback(&self, release: &str, options: &RollbackOptions) -> Operation {
        let name = release.to_owned();
        Operation::new(Success::Settled, |on_update| rollback(self.clone(), name, options.clone(), on_update))
    }

    /// Says what [`rollback`](Self::rollback) would change with the same arguments. It writes nothing.
    ///
    /// # Errors
    ///
    /// As for [`diff`](Self::diff), and [`Error::Failed`] if there is no such release or revision.
    pub fn diff_rollback(&self, release: &str, options: &RollbackOptions) -> Operation<Diff> {
        let name = release.to_owned();
        Operation::of(|on_update| diff(self.clone(), name, options.clone(), on_update))
    }
}

async fn rollback(
    cluster: Cluster,
    name: String,
    options: RollbackOptions,
    on_update: OnUpdate,
) -> Result<Report, InputError> {
    let (driver, tasks) = begin(&cluster, &name, &options)?;
    let discovery = driver.discovery();
    let task = async {
        let action = read_ahead(&tasks, &options, &discovery).await?;
        if let Some(digest) = &options.expect {
            tasks.approve(tasks.spec(action.clone()), digest.clone(), &discovery).await?;
        }
        Ok(tasks.task(action))
    };
    driver.run(task, on_update).await
}

async fn diff(cluster: Cluster, name: String, options: RollbackOptions, on_update: OnUpdate) -> Result<Diff, Error> {
    preview::refuse_recording(&options.wait)?;
    let (driver, tasks) = begin(&cluster, &name, &options)?;
    let discovery = driver.discovery();
    let changes = async {
        let action = read_ahead(&tasks, &options, &discovery).await?;
        tasks.diff(&tasks.spec(action), None, &tasks.write_check(&discovery)).await
    };
    preview::run(driver, &tasks.store.id.namespace, changes, on_update).await
}

fn begin(cluster: &Cluster, name: &str, options: &RollbackOptions) -> Result<(Driver, Arc<ReleaseTasks>), InputError> {
    let (mut driver, resolver) = cluster.begin_without_conditions(&options.wait)?;
    driver.limit_writes(options.concurrency);
    let mut tasks = ReleaseTasks::new(release_id(name, resolver.namespace())?, &driver, resolver);
    tasks.forces_conflicts = options.force_conflicts;
    tasks.takes_ownership = options.take_ownership;
    let tasks = Arc::new(tasks);
    driver.extension = tasks.clone();
    Ok((driver, tasks))
}

/// Ends the command if there is nothing to go back to.
async fn read_ahead(
    tasks: &ReleaseTasks,
    options: &RollbackOptions,
    discovery: &Discovery,
) -> Result<ReleaseAction, ResolveError> {
    let id = &tasks.store.id;
    let record = tasks.read_ahead(discovery).await?;
    if record.is_empty() {
        return Err(failure(not_found(id)));
    }
    // A deploy that is under way may yet add the revision.
    let is_busy = record.revisions.last().is_some_and(|latest| latest.status == RevisionStatus::InProgress);
    if let Err(error) = record.rollback_target(options.to)
        && !is_busy
    {
        return Err(failure(format!("{id} {error}")));
    }
    // The objects that are about to be replaced can quote the Secrets of the latest revision. If its manifests are
    // damaged, that is no reason to stay at it.
    if let Some(latest) = record.revisions.last() {
        drop(tasks.stored_manifests(latest.number, discovery).await);
    }
    let settings = DeploySettings { prune: options.prune, runs_tests: options.test, ..DeploySettings::default() };
    Ok(ReleaseAction::Rollback { to: options.to, settings })
}
