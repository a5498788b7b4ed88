//! `diff`.

use kubesettle_core::internal::diff::Preview;
use kubesettle_core::internal::spec::Goal;

use super::operation::OnUpdate;
use super::release::deploy::Input;
use super::{Cluster, Operation, preview, release};
use crate::client::check::{DryRuns, WriteCheck};
use crate::client::schema::SchemaCheck;
use crate::input::manifest::redactor;
use crate::{ApplyOptions, Diff, Error, Manifests};

impl Cluster {
    /// Says what [`apply`](Self::apply) would change with the same arguments, and what would follow. It writes nothing.
    ///
    /// ```no_run
    /// # async fn review(cluster: kubesettle::Cluster, manifests: kubesettle::Manifests) -> Result<(), kubesettle::Error> {
    /// let mut options = kubesettle::ApplyOptions::default();
    /// let diff = cluster.diff(&manifests, &options).await?;
    /// for consequence in &diff.consequences {
    ///     println!("{}", consequence.message);
    /// }
    /// if let Some(digest) = diff.digest {
    ///     // Once someone has approved it:
    ///     options.expect = Some(digest);
    ///     cluster.apply(&manifests, &options).await?;
    /// }
    /// # Ok(())
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// A write that would be refused is no error, so read [`Diff::is_refused`]. [`Error::Failed`] means that the state
    /// of the release would stop the whole deploy, as a damaged record does.
    pub fn diff(&self, manifests: &Manifests, options: &ApplyOptions) -> Operation<Diff> {
        Operation::of(|on_update| diff(self.clone(), manifests.clone(), options.clone(), on_update))
    }
}

async fn diff(
    cluster: Cluster,
    manifests: Manifests,
    options: ApplyOptions,
    on_update: OnUpdate,
) -> Result<Diff, Error> {
    preview::refuse_recording(&options.wait)?;
    if let Some(release) = &options.release {
        return release::deploy::diff(cluster, Input::Manifests(manifests), &options, release, on_update).await;
    }
    let ownership = options.ownership()?;
    let (mut driver, resolver) = cluster.begin(Some(&manifests), &options.wait, Goal::Settled)?;
    let resolver = resolver.with_restart_on_change(options.restart_on_change);
    let concurrency = driver.limit_writes(options.concurrency);
    let mut picked = manifests.to_write(options.helm_event)?;
    driver.notes = std::mem::take(&mut picked.notes);
    let mut schemas = SchemaCheck::of(manifests.objects()?);
    let (discovery, timeout) = (driver.discovery(), driver.timeout());
    let changes = async {
        let objects = resolver.writes(&picked, preview::RUN).await?;
        schemas.include(&objects, &ownership.manager, true);
        schemas.run(&cluster.transport, timeout, concurrency).await?;
        let check = WriteCheck::new(&cluster.transport, &discovery, concurrency);
        let changes = check.preview_apply(objects, &ownership, DryRuns::Always).await?;
        let preview = Preview { changes, ..Preview::default() };
        let digest = preview::digest_of(&preview, &redactor([&manifests], []));
        Ok((preview, digest))
    };
    preview::run(driver, resolver.namespace(), changes, on_update).await
}
