//! The first install of a chart's `crds` folder.
//!
//! Helm creates those CRDs before it renders, so a template can ask `.Capabilities` for them. A deploy does the same.

use super::deploy::Deploy;
use crate::client::resolve::ResolveError;
use crate::commands::Cluster;
use crate::commands::operation::OnUpdate;
use crate::driver::{Driver, Prepared};
use crate::{ApplyOptions, Change, DiffAction, Error, InputError, ObjectRef, WaitOptions};

/// What a diff says where a deploy would create CRDs first.
pub const RENDERED_WITHOUT_CRDS: &str =
    "the chart was rendered before its CRDs exist, so an object that it renders only once they do is not shown";

impl Deploy<'_> {
    /// Whether the chart's `crds` folder defines a kind that the cluster does not serve.
    pub async fn lacks_crds(&self) -> Result<bool, ResolveError> {
        let (manifests, _) = self.tasks.input();
        let defined: Vec<_> = manifests.crds_folder().all().flat_map(|manifest| manifest.defines()).collect();
        for resource in defined {
            let served = self.discovery.version(&resource.group, &resource.version).await?;
            if !served.iter().any(|served| served.resource == resource) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Applies the `crds` folder and renders the chart again, if the cluster lacks a kind. Returns what it has created.
    pub async fn create_missing_crds(
        &mut self,
        cluster: &Cluster,
        driver: &mut Driver,
        on_update: &mut OnUpdate,
    ) -> Result<Prepared<Vec<ObjectRef>>, InputError> {
        match driver.prepare(self.must_create_crds(), on_update).await? {
            Prepared::Ready(true) => {}
            Prepared::Ready(false) => return Ok(Prepared::Ready(Vec::new())),
            Prepared::Ended(report) => return Ok(Prepared::Ended(report)),
        }
        let wait = WaitOptions {
            timeout: Some(driver.timeout().saturating_sub(driver.elapsed())),
            interrupt: self.options.wait.interrupt.clone(),
            ..WaitOptions::default()
        };
        let options = ApplyOptions { wait, release: None, ..self.options.clone() };
        let (manifests, _) = self.tasks.input();
        let report = match cluster.apply(&manifests.crds_folder(), &options).await {
            Ok(report) => report,
            Err(Error::Input(error)) => return Err(error),
            Err(error) => {
                return error.report().cloned().map(Prepared::Ended).ok_or_else(|| InputError::new(error.to_string()));
            }
        };
        let created = report.objects.into_iter().filter(|object| object.change == Some(Change::Created));
        let created = created.map(|object| object.object).collect();

        self.discovery = driver.discovery();
        if let Some(chart) = &self.tasks.chart {
            chart.forget_render();
        }
        let render_again = async { self.read_input(&self.tasks.store.record().await).await.map(|()| created) };
        driver.prepare(render_again, on_update).await
    }

    /// A deploy that is going to be refused must write nothing, and one with `--expect` only what was reviewed.
    async fn must_create_crds(&self) -> Result<bool, ResolveError> {
        if self.options.dry_run || self.options.expect.is_some() || !self.lacks_crds().await? {
            return Ok(false);
        }
        let (preview, _) = self.preview(None).await?;
        Ok(preview.changes.iter().all(|change| change.action != DiffAction::Refuse))
    }
}
