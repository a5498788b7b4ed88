//! `apply`.

use kubesettle_core::internal::diff::Preview;
use kubesettle_core::internal::task::Task;

use super::operation::{OnUpdate, Success};
use super::release::deploy::Input;
use super::{Cluster, DEFAULT_TIMEOUT, Operation, preview, release};
use crate::client::check::{DryRuns, WriteCheck};
use crate::client::schema::SchemaCheck;
use crate::input::manifest::redactor;
use crate::util::digest::run_name;
use crate::{ApplyOptions, InputError, Manifests, Report};

impl Cluster {
    /// Writes the objects with a server-side apply, in the order that they need, and waits until what was written has
    /// settled. With [`ApplyOptions::release`], it then prunes what the release no longer has.
    ///
    /// ```no_run
    /// # async fn deploy(cluster: kubesettle::Cluster) -> Result<(), kubesettle::Error> {
    /// let mut manifests = kubesettle::Manifests::default();
    /// manifests.read_path("app.yaml")?;
    /// let mut options = kubesettle::ApplyOptions::default();
    /// options.wait.timeout = Some(std::time::Duration::from_secs(120));
    /// let report = cluster.apply(&manifests, &options).await?;
    /// println!("{} objects have settled", report.objects.len());
    /// # Ok(())
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Input`](crate::Error::Input) if the manifests or options are invalid, in which case nothing was written.
    /// Any outcome other than settled is an error too, and its [report](crate::Error::report) says what was written.
    pub fn apply(&self, manifests: &Manifests, options: &ApplyOptions) -> Operation {
        Operation::new(Success::Settled, |on_update| apply(self.clone(), manifests.clone(), options.clone(), on_update))
    }
}

async fn apply(
    cluster: Cluster,
    manifests: Manifests,
    options: ApplyOptions,
    on_update: OnUpdate,
) -> Result<Report, InputError> {
    let ownership = options.ownership()?;
    let goal = options.goal()?;
    if let Some(release) = &options.release {
        return release::deploy::deploy(cluster, Input::Manifests(manifests), &options, release, goal, on_update).await;
    }
    let (mut driver, resolver) = cluster.begin(Some(&manifests), &options.wait, goal)?;
    let resolver = resolver.with_restart_on_change(options.restart_on_change);
    let concurrency = driver.limit_writes(options.concurrency);
    let mut picked = manifests.to_write(options.helm_event)?;
    driver.notes = std::mem::take(&mut picked.notes);
    let mut check = SchemaCheck::of(manifests.objects()?);
    // A single write needs no check first, as its refusal changes nothing. A hook does: its previous run is deleted first.
    let checks_itself =
        options.dry_run || matches!(picked.objects[..], [ref only] if only.ordering_annotations.hook.is_none());
    let discovery = driver.discovery();
    let mut refusal_means_no_write = checks_itself;
    let task = async {
        let objects = resolver.writes(&picked, &run_name()).await?;
        if !checks_itself {
            check.include(&objects, &ownership.manager, true);
            check.run(&cluster.transport, options.wait.timeout.unwrap_or(DEFAULT_TIMEOUT), concurrency).await?;
        }
        let write_check = WriteCheck::new(&cluster.transport, &discovery, concurrency);
        if let Some(expected) = &options.expect {
            let objects = resolver.writes(&picked, preview::RUN).await?;
            let changes = write_check.preview_apply(objects, &ownership, DryRuns::Never).await?;
            preview::check_digest(&Preview { changes, ..Preview::default() }, &redactor([&manifests], []), expected)?;
        }
        let mut task = Task::Apply { objects, ownership, dry_run: options.dry_run };
        write_check.run(&mut task).await?;
        refusal_means_no_write |= task.would_be_refused();
        Ok(task)
    };
    let report = driver.run(task, on_update).await?;
    check.review(report, refusal_means_no_write)
}
