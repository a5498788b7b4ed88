//! `apply` and `diff` for a chart.

use super::operation::{OnUpdate, Success};
use super::release::deploy::{self, Input};
use super::{Cluster, Operation, preview};
use crate::{ApplyOptions, Chart, Diff, Error, InputError, ReleaseOptions, Report};

impl Cluster {
    /// Has the `helm` on `PATH` render a chart, and deploys the result as the release in [`ApplyOptions::release`].
    ///
    /// Helm reads this cluster with this login, and writes nothing. The chart's `crds` folder is applied, and is never
    /// pruned or rolled back.
    ///
    /// ```no_run
    /// # async fn deploy(cluster: kubesettle::Cluster) -> Result<(), kubesettle::Error> {
    /// let mut options = kubesettle::ApplyOptions::default();
    /// options.release = Some(kubesettle::ReleaseOptions::new("shop"));
    /// cluster.apply_chart(&kubesettle::Chart::new("charts/shop"), &options).await?;
    /// # Ok(())
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if Helm is missing or too old, if it cannot render the chart, or if the cluster was made from
    /// the caller's own client. [`Error::Failed`] if Helm has a release of that name, unless
    /// [`ApplyOptions::take_over`] has `helm`. Otherwise as for [`apply`](Self::apply).
    pub fn apply_chart(&self, chart: &Chart, options: &ApplyOptions) -> Operation {
        Operation::new(Success::Settled, |on_update| apply(self.clone(), chart.clone(), options.clone(), on_update))
    }

    /// Says what [`apply_chart`](Self::apply_chart) would change with the same arguments. It writes nothing.
    ///
    /// # Errors
    ///
    /// As for `apply_chart` and [`diff`](Self::diff).
    pub fn diff_chart(&self, chart: &Chart, options: &ApplyOptions) -> Operation<Diff> {
        Operation::of(|on_update| diff(self.clone(), chart.clone(), options.clone(), on_update))
    }
}

async fn apply(
    cluster: Cluster,
    chart: Chart,
    options: ApplyOptions,
    on_update: OnUpdate,
) -> Result<Report, InputError> {
    let goal = options.goal()?;
    deploy::deploy(cluster, Input::Chart(chart), &options, release_in(&options)?, goal, on_update).await
}

async fn diff(cluster: Cluster, chart: Chart, options: ApplyOptions, on_update: OnUpdate) -> Result<Diff, Error> {
    preview::refuse_recording(&options.wait)?;
    deploy::diff(cluster, Input::Chart(chart), &options, release_in(&options)?, on_update).await
}

fn release_in(options: &ApplyOptions) -> Result<&ReleaseOptions, InputError> {
    options
        .release
        .as_ref()
        .ok_or_else(|| InputError::new("a chart is rendered for a release, so it needs --release NAME"))
}
