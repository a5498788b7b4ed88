//! Applies Kubernetes objects and waits until they have truly settled.
//!
//! ```no_run
//! use kubesettle::{ApplyOptions, Cluster, ConnectOptions, Manifests};
//!
//! # async fn deploy() -> Result<(), kubesettle::Error> {
//! let mut manifests = Manifests::default();
//! manifests.read_path("app.yaml")?;
//! let cluster = Cluster::new(&ConnectOptions::default())?;
//! cluster.apply(&manifests, &ApplyOptions::default()).await?;
//! // The new pods are ready, the old ones have gone, and the Services route to the new ones.
//! # Ok(())
//! # }
//! ```
//!
//! | to | use |
//! | --- | --- |
//! | Apply, wait, delete, scale or run a plan | The methods of [`Cluster`] |
//! | See what an apply would change, and apply only that | [`Cluster::diff`] and [`ApplyOptions::expect`] |
//! | Prune what has left the manifests, and roll back | [`ReleaseOptions`], [`Cluster::rollback`] and [`Cluster::history`] |
//! | Deploy a Helm chart | [`Chart`] and [`Cluster::apply_chart`] |
//! | Wait for what Helm deploys | [`HelmRelease`] and [`Cluster::run_helm`] |
//! | Wait until Argo CD or Flux has deployed a commit | [`Cluster::wait_for_gitops`] |
//! | Wait for an object that you have written yourself | [`Written`] |
//! | Follow the progress, or cancel | [`Operation`] |
//! | Say what ready means | [`Condition`] or [`Rules`], in the [`WaitOptions`] |
//! | Learn why it did not settle | [`Error::report`], and the [`Finding`]s in it |
//! | Judge one object without waiting | [`Snapshot`], which is also in the smaller `kubesettle-core` |
//!
//! # Features
//!
//! - `kube5` adds `Cluster::from_kube5`, which takes a `kube::Client` of kube 5.
//! - `lua` lets [`read_rules`] run Argo CD's health checks.
//!
//! As with any crate that uses kube, the final binary must turn on one version feature of `k8s-openapi`, such as `latest`.

mod client;
mod commands;
mod driver;
mod error;
mod input;
mod interrupt;
mod net;
mod options;
mod util;
mod yaml;

pub use crate::client::connect::ConnectOptions;
pub use crate::client::tunnel::PortMapping;
pub use crate::commands::{Cluster, GitOpsOptions, Operation, Release, Revision, RevisionFailure};
pub use crate::driver::recording::Recording;
pub use crate::error::{ConnectError, Error};
pub use crate::input::chart::Chart;
pub use crate::input::manifest::Manifests;
pub use crate::input::plan::Plan;
pub use crate::input::rule_files::read_rules;
pub use crate::input::targets::{HelmRelease, ObjectName, Selection, Targets, Written};
pub use crate::input::zarf::ZarfChecks;
pub use crate::interrupt::Interrupt;
pub use crate::options::{
    ApplyOptions, DeleteOptions, ForwardOptions, HistoryOptions, PlanOptions, RecordOptions, ReleaseOptions,
    RollbackOptions, ScaleOptions, SwapOptions, WaitOptions,
};
#[doc(inline)]
pub use kubesettle_core::{
    Allowance, Basis, Cascade, Cause, Change, Condition, Consequence, ConsequenceKind, Criteria, Diff, DiffAction,
    DiffDigest, Field, FieldChange, Finding, ForwardedPort, Grounds, HelmEvent, HelmReport, HelmStatus, InputError,
    InputErrorKind, Location, Logs, ObjectDiff, ObjectRef, ObjectReport, Outcome, Prune, Readiness, ReleaseReport,
    Report, RevisionStatus, Rules, Snapshot, Stage, StageReport, State, StepReport, StepStatus, Strictness,
    SwapStrategy, Update, Warning, WarningName,
};

/// What the command-line crate shares with this one. It changes without notice.
#[doc(hidden)]
pub mod internal {
    pub use kubesettle_core::internal::expr::Template;
    pub use kubesettle_core::internal::json::Json;
    pub use kubesettle_core::internal::report::{ExamplePod, ON_FAILURE, PodLine, PodLineState};
    pub use kubesettle_core::internal::rules::{counted, named};
    pub use kubesettle_core::internal::status::truncated;
    pub use kubesettle_core::internal::task::Task;

    pub use crate::client::helm::is_helm;
    pub use crate::commands::DEFAULT_TIMEOUT;
    pub use crate::input::plan::render_offline;
    pub use crate::util::duration::parse_duration;
    pub use crate::util::redact::hide_url_credentials;
    pub use crate::yaml::read_stream;
}

#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
