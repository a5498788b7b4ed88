//! The judgement behind kubesettle: what "settled" means for each kind, and the state machines that wait for it.
//!
//! Nothing here does I/O or needs an async runtime, and the time is passed in. The `kubesettle` crate feeds it what the cluster says.
//!
//! On its own, this crate is for code that must not wait, such as an operator's reconcile loop. A [`Snapshot`] judges one
//! object as it is now:
//!
//! ```
//! use std::time::SystemTime;
//!
//! use kubesettle_core::{Criteria, Snapshot, State};
//!
//! let certificate = serde_json::json!({
//!     "apiVersion": "cert-manager.io/v1", "kind": "Certificate",
//!     "metadata": {"namespace": "shop", "name": "web", "generation": 2},
//!     "status": {"conditions": [{"type": "Ready", "status": "True", "observedGeneration": 1}]},
//! });
//! let verdict = Snapshot::new(&certificate)?.judge(&Criteria::default(), SystemTime::now())?;
//! // It was ready before its spec changed.
//! assert_eq!((verdict.settled, verdict.state), (false, State::Progressing));
//! # Ok::<(), kubesettle_core::InputError>(())
//! ```
//!
//! The feature `lua` lets rules be Argo CD's health checks. It needs a C compiler.

mod commands;
mod diagnoser;
mod diagnosis;
mod diff;
mod error;
mod expr;
#[doc(hidden)]
pub mod internal;
mod json;
mod model;
mod ordering;
mod recording;
mod redaction;
mod report;
mod rules;
mod session;
mod snapshot;
mod spec;
mod status;
mod task;
#[cfg(test)]
mod tests;
mod tracker;
mod write;

pub use crate::diff::digest::DiffDigest;
pub use crate::diff::result::{Consequence, ConsequenceKind, Diff, DiffAction, FieldChange, ObjectDiff};
pub use crate::error::{InputError, InputErrorKind, Location};
pub use crate::expr::condition::Condition;
pub use crate::model::reference::ObjectRef;
pub use crate::report::finding::{Cause, Finding, Logs};
pub use crate::report::grounds::Grounds;
pub use crate::report::helm::{HelmReport, HelmStatus};
pub use crate::report::release::{ReleaseReport, RevisionStatus, Stage, StageReport};
pub use crate::report::step::{StepReport, StepStatus};
pub use crate::report::update::{ForwardedPort, Update};
pub use crate::report::warning::{Warning, WarningName};
pub use crate::report::{Basis, Change, ObjectReport, Outcome, Report, State};
pub use crate::rules::criteria::{Criteria, Strictness};
pub use crate::rules::rulebook::{Readiness, Rules};
pub use crate::snapshot::Snapshot;
pub use crate::spec::annotations::HelmEvent;
pub use crate::status::Field;
pub use crate::task::delete::Cascade;
pub use crate::task::release::Prune;
pub use crate::task::swap::{Allowance, SwapStrategy};

#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
