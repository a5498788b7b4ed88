//! `apply --release`, and its diff.

use std::sync::Arc;
use std::time::Duration;

use kubesettle_core::internal::diff::Preview;
use kubesettle_core::internal::spec::{Goal, HookEvent};
use kubesettle_core::internal::task::{DeploySettings, Planned, Record, ReleaseAction};

use super::chart::ChartInput;
use super::crds::RENDERED_WITHOUT_CRDS;
use super::release_id;
use super::tasks::ReleaseTasks;
use crate::client::api::Discovery;
use crate::client::check::WriteCheck;
use crate::client::helm::Renderer;
use crate::client::resolve::ResolveError;
use crate::client::schema::SchemaCheck;
use crate::commands::operation::OnUpdate;
use crate::commands::{Cluster, preview};
use crate::driver::{Driver, Prepared};
use crate::input::manifest::StoredSettings;
use crate::{
    ApplyOptions, Change, Chart, Diff, DiffDigest, Error, InputError, Manifests, Outcome, ReleaseOptions, Report,
};

/// What a release is deployed from.
pub enum Input {
    Manifests(Manifests),
    Chart(Chart),
}

pub async fn deploy(
    cluster: Cluster,
    input: Input,
    options: &ApplyOptions,
    release: &ReleaseOptions,
    goal: Goal,
    mut on_update: OnUpdate,
) -> Result<Report, InputError> {
    let (mut driver, mut deploy) = Deploy::begin(&cluster, input, options, release, goal)?;
    let read = async {
        let (record, ()) = tokio::join!(deploy.tasks.read_ahead(&deploy.discovery), deploy.list_built_in_kinds_ahead());
        deploy.read_input(&record?).await
    };
    if let Prepared::Ended(report) = driver.prepare(read, &mut on_update).await? {
        return Ok(report);
    }
    deploy.adapt_to_input(&mut driver);
    let created_crds = match deploy.create_missing_crds(&cluster, &mut driver, &mut on_update).await? {
        Prepared::Ready(created) => created,
        Prepared::Ended(report) => return Ok(report),
    };

    let Deploy { tasks, discovery, .. } = &deploy;
    let (manifests, _) = tasks.input();
    let settings = deploy.settings(&manifests);
    let mut schemas = SchemaCheck::of(manifests.all());
    let task = async {
        let objects = deploy.resolve(&manifests).await?;
        let schema_check = deploy.check_schemas(&manifests, &objects, &mut schemas);
        if let Some(digest) = &options.expect {
            schema_check.await?;
            tasks.approve(tasks.spec(ReleaseAction::Deploy(settings)), digest.clone(), discovery).await?;
        } else {
            let check = tasks.deploy_check(discovery);
            let ((), schema_result) = tokio::join!(check.list_ahead(&objects), schema_check);
            schema_result?;
        }
        Ok(tasks.task(ReleaseAction::Deploy(settings)))
    };
    let mut report = driver.run(task, on_update).await?;
    for object in report.objects.iter_mut().filter(|object| created_crds.contains(&object.object)) {
        object.change = Some(Change::Created);
    }
    if report.outcome == Outcome::Settled
        && !options.dry_run
        && let Some(release) = &mut report.release
    {
        release.notes = tasks.chart_notes(discovery).await;
    }
    let has_written = report.release.as_ref().is_some_and(|release| release.revision.is_some());
    schemas.review(report, !has_written && created_crds.is_empty())
}

pub async fn diff(
    cluster: Cluster,
    input: Input,
    options: &ApplyOptions,
    release: &ReleaseOptions,
    mut on_update: OnUpdate,
) -> Result<Diff, Error> {
    let (mut driver, mut deploy) = Deploy::begin(&cluster, input, options, release, Goal::Settled)?;
    let read = async {
        let unread = deploy.tasks.read_for_diff(&deploy.discovery).await?;
        deploy.read_input(&deploy.tasks.store.record().await).await?;
        Ok(unread)
    };
    let unread = match driver.prepare(read, &mut on_update).await? {
        Prepared::Ready(unread) => unread,
        Prepared::Ended(report) => return Err(Error::of(report)),
    };
    deploy.adapt_to_input(&mut driver);
    let changes = async {
        let (mut preview, digest) = deploy.preview(unread).await?;
        if deploy.lacks_crds().await? {
            preview.effects.push(RENDERED_WITHOUT_CRDS.to_owned());
        }
        Ok((preview, digest))
    };
    preview::run(driver, &deploy.tasks.store.id.namespace, changes, on_update).await
}

/// What a deploy and its diff begin with.
pub(super) struct Deploy<'a> {
    pub tasks: Arc<ReleaseTasks>,
    pub discovery: Discovery,
    pub options: &'a ApplyOptions,
    release: &'a ReleaseOptions,
    timeout: Duration,
}

impl<'a> Deploy<'a> {
    fn begin(
        cluster: &Cluster,
        input: Input,
        options: &'a ApplyOptions,
        release: &'a ReleaseOptions,
        goal: Goal,
    ) -> Result<(Driver, Self), InputError> {
        let ownership = options.ownership()?;
        let (manifests, chart) = match input {
            Input::Manifests(manifests) => {
                manifests.check_whole_release(release.test)?;
                (manifests, None)
            }
            Input::Chart(chart) => {
                let renderer = Renderer::new(chart, cluster.transport.clone())?;
                (Manifests::default(), Some(ChartInput::new(renderer, release.test)))
            }
        };
        let (mut driver, resolver) = cluster.begin(Some(&manifests), &options.wait, goal)?;
        let resolver = resolver.with_restart_on_change(options.restart_on_change);
        driver.limit_writes(options.concurrency);
        driver.notes = manifests.file_notes();

        let id = release_id(&release.name, resolver.namespace())?;
        let tasks = ReleaseTasks::new(id, &driver, resolver);
        let mut tasks = tasks.deploying(manifests, StoredSettings::default(), ownership, release);
        tasks.chart = chart;
        let tasks = Arc::new(tasks);
        driver.extension = tasks.clone();
        let deploy = Self { tasks, discovery: driver.discovery(), options, release, timeout: driver.timeout() };
        Ok((driver, deploy))
    }

    /// Reads lists for the check before the first write. For a chart there are none, as it has not been rendered yet.
    ///
    /// With `--expect` nothing is listed, because the check must read the objects after their diff has been approved.
    async fn list_built_in_kinds_ahead(&self) {
        if self.options.expect.is_none() {
            let (manifests, _) = self.tasks.input();
            let check = self.tasks.deploy_check(&self.discovery);
            check.list_built_in_kinds_ahead(&manifests, &self.tasks.store.id.namespace).await;
        }
    }

    /// Renders the chart, if there is one. It is done before the lock is taken, so that a broken chart writes nothing.
    pub async fn read_input(&self, record: &Record) -> Result<(), ResolveError> {
        let event = DeploySettings { event: self.options.helm_event, ..DeploySettings::default() }.event_for(record);
        self.tasks.render_chart(event, record, &self.discovery).await
    }

    /// A chart's own time limits, and what is taken over from Helm, are known only once they have been read.
    fn adapt_to_input(&mut self, driver: &mut Driver) {
        let (manifests, settings) = self.tasks.input();
        if self.options.wait.timeout.is_none() {
            self.timeout = self.timeout.max(manifests.longest_limit().unwrap_or_default());
            driver.set_timeout(self.timeout);
        }
        driver.notes.extend(self.tasks.take_over.get().map(|take_over| take_over.notice.clone()));
        if settings.helm_values.is_some() {
            driver.notes.push("no values were given, so those that the release had under Helm are used".to_owned());
        }
    }

    fn settings(&self, manifests: &Manifests) -> DeploySettings {
        deploy_settings(manifests, self.options, self.release, &self.tasks.store.id.namespace, self.timeout)
    }

    /// `unread` is from [`ReleaseTasks::read_for_diff`].
    pub async fn preview(&self, unread: Option<String>) -> Result<(Preview, Option<DiffDigest>), ResolveError> {
        let Self { tasks, discovery, .. } = self;
        let (manifests, _) = tasks.input();
        self.check_schemas(&manifests, &self.resolve(&manifests).await?, &mut SchemaCheck::of(manifests.all())).await?;
        let spec = tasks.spec(ReleaseAction::Deploy(self.settings(&manifests)));
        tasks.diff(&spec, unread, &tasks.write_check(discovery)).await
    }

    /// The objects that the deploy would write, for the checks before the lock is taken.
    async fn resolve(&self, manifests: &Manifests) -> Result<Vec<Planned>, ResolveError> {
        let event = self.settings(manifests).event_for(&self.tasks.store.record().await);
        self.tasks.resolve(manifests, event, "check", &self.discovery).await
    }

    async fn check_schemas(
        &self,
        manifests: &Manifests,
        objects: &[Planned],
        schemas: &mut SchemaCheck<'_>,
    ) -> Result<(), ResolveError> {
        let Self { tasks, discovery, options, timeout, .. } = self;
        let settings = self.settings(manifests);
        schemas.include(objects, &options.field_manager, true);
        // The deploy may be what adds the kind of a test.
        if settings.runs_tests
            && let Ok(tests) = tasks.resolve(manifests, HookEvent::Test, "check", discovery).await
        {
            schemas.include(&tests, &options.field_manager, false);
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
