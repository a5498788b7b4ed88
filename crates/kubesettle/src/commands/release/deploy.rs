//! `apply --release`.

use std::sync::Arc;
use std::time::Duration;

use kubesettle_core::internal::spec::{Goal, HookEvent};
use kubesettle_core::internal::task::{DeploySettings, ReleaseAction};

use super::release_id;
use super::tasks::ReleaseTasks;
use crate::client::schema::SchemaCheck;
use crate::commands::Cluster;
use crate::commands::operation::OnUpdate;
use crate::input::manifest::StoredSettings;
use crate::{ApplyOptions, InputError, Manifests, ReleaseOptions, Report};

pub async fn deploy(
    cluster: Cluster,
    manifests: Manifests,
    options: &ApplyOptions,
    release: &ReleaseOptions,
    goal: Goal,
    on_update: OnUpdate,
) -> Result<Report, InputError> {
    let ownership = options.ownership()?;
    manifests.check_whole_release(release.test)?;
    let (mut driver, resolver) = cluster.begin(Some(&manifests), &options.wait, goal)?;
    let resolver = resolver.with_restart_on_change(options.restart_on_change);
    let concurrency = driver.limit_writes(options.concurrency);
    let timeout = driver.timeout();
    let id = release_id(&release.name, resolver.namespace())?;
    let settings = deploy_settings(&manifests, options, release, &id.namespace, timeout);
    driver.notes = manifests.file_notes();

    let tasks = ReleaseTasks::new(id, &driver, resolver);
    let tasks = Arc::new(tasks.deploying(manifests.clone(), StoredSettings::default(), ownership.clone(), release));
    driver.extension = tasks.clone();

    let mut check = SchemaCheck::of(manifests.all());
    let discovery = driver.discovery();
    let task = async {
        let record = tasks.read_ahead(&discovery).await?;
        let objects = tasks.resolve(&manifests, settings.event_for(&record), "check", &discovery).await?;
        check.include(&objects, &ownership.manager, true);
        if release.test {
            // The deploy may be what adds the kind of a test.
            if let Ok(tests) = tasks.resolve(&manifests, HookEvent::Test, "check", &discovery).await {
                check.include(&tests, &ownership.manager, false);
            }
        }
        check.run(&cluster.transport, timeout, concurrency).await?;
        Ok(tasks.task(ReleaseAction::Deploy(settings)))
    };
    let report = driver.run(task, on_update).await?;
    let has_written = report.release.as_ref().is_some_and(|release| release.revision.is_some());
    check.review(report, !has_written)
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
