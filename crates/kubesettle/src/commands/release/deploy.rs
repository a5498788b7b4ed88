//! `apply --release`, and its diff.

use std::sync::Arc;
use std::time::Duration;

use kubesettle_core::internal::spec::{Goal, HookEvent};
use kubesettle_core::internal::task::{DeploySettings, Record, ReleaseAction};

use super::release_id;
use super::tasks::ReleaseTasks;
use crate::client::api::Discovery;
use crate::client::check::WriteCheck;
use crate::client::resolve::ResolveError;
use crate::client::schema::SchemaCheck;
use crate::commands::operation::OnUpdate;
use crate::commands::{Cluster, preview};
use crate::driver::Driver;
use crate::input::manifest::StoredSettings;
use crate::{ApplyOptions, Diff, Error, InputError, Manifests, ReleaseOptions, Report};

pub async fn deploy(
    cluster: Cluster,
    manifests: Manifests,
    options: &ApplyOptions,
    release: &ReleaseOptions,
    goal: Goal,
    on_update: OnUpdate,
) -> Result<Report, InputError> {
    let (driver, deploy) = Deploy::begin(&cluster, &manifests, options, release, goal)?;
    let Deploy { tasks, discovery, settings, .. } = &deploy;
    let mut schemas = SchemaCheck::of(manifests.all());
    let task = async {
        let record = tasks.read_ahead(discovery).await?;
        deploy.check_schemas(&record, &mut schemas).await?;
        if let Some(digest) = &options.expect {
            tasks.approve(tasks.spec(ReleaseAction::Deploy(*settings)), digest.clone(), discovery).await?;
        }
        Ok(tasks.task(ReleaseAction::Deploy(*settings)))
    };
    let report = driver.run(task, on_update).await?;
    let has_written = report.release.as_ref().is_some_and(|release| release.revision.is_some());
    schemas.review(report, !has_written)
}

pub async fn diff(
    cluster: Cluster,
    manifests: Manifests,
    options: &ApplyOptions,
    release: &ReleaseOptions,
    on_update: OnUpdate,
) -> Result<Diff, Error> {
    let (driver, deploy) = Deploy::begin(&cluster, &manifests, options, release, Goal::Settled)?;
    let Deploy { tasks, discovery, settings, .. } = &deploy;
    let changes = async {
        let unread = tasks.read_for_diff(discovery).await?;
        deploy.check_schemas(&tasks.store.record().await, &mut SchemaCheck::of(manifests.all())).await?;
        tasks.diff(&tasks.spec(ReleaseAction::Deploy(*settings)), unread, &tasks.write_check(discovery)).await
    };
    preview::run(driver, &tasks.store.id.namespace, changes, on_update).await
}

/// What a deploy and its diff begin with.
struct Deploy<'a> {
    manifests: &'a Manifests,
    tasks: Arc<ReleaseTasks>,
    settings: DeploySettings,
    discovery: Discovery,
    field_manager: &'a str,
    timeout: Duration,
}

impl<'a> Deploy<'a> {
    fn begin(
        cluster: &Cluster,
        manifests: &'a Manifests,
        options: &'a ApplyOptions,
        release: &ReleaseOptions,
        goal: Goal,
    ) -> Result<(Driver, Self), InputError> {
        let ownership = options.ownership()?;
        manifests.check_whole_release(release.test)?;
        let (mut driver, resolver) = cluster.begin(Some(manifests), &options.wait, goal)?;
        let resolver = resolver.with_restart_on_change(options.restart_on_change);
        driver.limit_writes(options.concurrency);
        let timeout = driver.timeout();
        let id = release_id(&release.name, resolver.namespace())?;
        let settings = deploy_settings(manifests, options, release, &id.namespace, timeout);
        driver.notes = manifests.file_notes();

        let tasks = ReleaseTasks::new(id, &driver, resolver);
        let tasks = Arc::new(tasks.deploying(manifests.clone(), StoredSettings::default(), ownership, release));
        driver.extension = tasks.clone();
        let discovery = driver.discovery();
        Ok((driver, Self { manifests, tasks, settings, discovery, field_manager: &options.field_manager, timeout }))
    }

    async fn check_schemas(&self, record: &Record, schemas: &mut SchemaCheck<'_>) -> Result<(), ResolveError> {
        let Self { manifests, tasks, settings, discovery, field_manager, timeout } = self;
        let objects = tasks.resolve(manifests, settings.event_for(record), "check", discovery).await?;
        schemas.include(&objects, field_manager, true);
        // The deploy may be what adds the kind of a test.
        if settings.runs_tests
            && let Ok(tests) = tasks.resolve(manifests, HookEvent::Test, "check", discovery).await
        {
            schemas.include(&tests, field_manager, false);
        }
        let WriteCheck { transport, concurrency, .. } = tasks.write_check(discovery);
        schemas.run(transport, *timeout, concurrency).await
    }
}

/// A rollback gets the `timeout` again.
pub fn deploy_settings(
    manifests: &Manifests,
    options: &ApplyOptions,
    release: &ReleaseOptions,
    namespace: &str,
    timeout: Duration,
) -> DeploySettings {
    // The record must be stored before the first write, so it cannot wait for a Namespace that is among the manifests.
    let has_its_namespace = manifests.all().any(|manifest| manifest.is_core("Namespace") && manifest.name == namespace);
    DeploySettings {
        event: options.helm_event,
        prune: release.prune,
        runs_tests: release.test,
        rollback_within: if release.rollback_on_failure { Some(timeout) } else { None },
        creates_namespace: release.create_namespace || has_its_namespace,
        dry_run: options.dry_run,
    }
}
