//! Applies Kubernetes objects and waits until they have truly settled.
//!
//! ```no_run
//! use kubesettle::{ApplyOptions, Cluster, ConnectOptions, Manifests, Outcome};
//!
//! # async fn deploy() -> Result<(), Box<dyn std::error::Error>> {
//! let mut manifests = Manifests::default();
//! manifests.read_path("app.yaml", false)?;
//! let cluster = Cluster::new(&ConnectOptions::default())?;
//! let report = cluster.apply(&manifests, &ApplyOptions::default(), |update| eprintln!("{update:?}")).await?;
//! assert_eq!(report.outcome, Outcome::Settled);
//! # Ok(())
//! # }
//! ```
//!
//! The futures need a tokio runtime. Dropping one stops all that it started.

mod api;
mod cluster;
mod connect;
mod digest;
mod driver;
mod duration;
mod error;
mod interrupt;
mod lock;
mod logs;
mod manifest;
mod options;
mod plan;
mod recording;
mod resolve;
mod rule_files;
mod saved;
mod schema;
mod script;
mod spelling;
mod stream;
mod tasks;
mod tunnel;
mod write;
mod zarf;

pub use cluster::Cluster;
pub use connect::ConnectOptions;
pub use error::{ConnectError, InputError};
pub use interrupt::Interrupt;
pub use kubesettle_core::{
    Allowance, Basis, Cascade, Cause, Change, Condition, Criteria, Field, Finding, Grounds, HelmEvent, Location, Logs,
    ObjectRef, ObjectReport, Outcome, Report, Rules, State, StepReport, StepStatus, Strictness, SwapStrategy,
    SyntaxError, UnknownWarning, Update, Warning, WarningName,
};
pub use manifest::Manifests;
pub use options::{
    ApplyOptions, DeleteOptions, ForwardOptions, PlanOptions, ScaleOptions, Selection, SwapOptions, Targets,
    WaitOptions,
};
pub use plan::Plan;
pub use recording::{RecordOptions, Recording};
pub use rule_files::read_rules;
pub use tunnel::PortMapping;
pub use zarf::ZarfChecks;

/// What the command-line crate shares with this one. It changes without notice.
#[doc(hidden)]
pub mod internal {
    pub use kubesettle_core::internal::{Json, ON_FAILURE, PodLine, Standing, Task, Template, counted, named};

    pub use crate::duration::parse_duration;
    pub use crate::manifest::read_stream;
    pub use crate::plan::render_offline;
}

#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
