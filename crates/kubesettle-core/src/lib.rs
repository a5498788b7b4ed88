//! The judgement behind kubesettle: what "settled" means for each kind, and the state machines that wait for it.
//!
//! Nothing here does I/O or is async, and the time is passed in. The `kubesettle` crate feeds it what the cluster says.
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

mod annotations;
mod api;
mod command;
mod condition;
mod criteria;
mod diagnosis;
mod error;
#[cfg(test)]
mod fixtures;
mod json;
mod jsonpath;
mod ordering;
mod program;
mod recording;
mod redaction;
mod report;
mod rulebook;
mod rules;
mod snapshot;
mod time;
mod tracker;
mod views;
mod write;

pub use api::reference::ObjectRef;
pub use command::request::Cascade;
pub use command::swap::pace::{Allowance, SwapStrategy};
pub use condition::Condition;
pub use criteria::{Criteria, Strictness};
pub use error::{InputError, InputErrorKind};
pub use ordering::cues::HelmEvent;
pub use report::finding::{Cause, Finding, Logs};
pub use report::grounds::{Field, Grounds};
pub use report::step::{StepReport, StepStatus};
pub use report::update::{ForwardedPort, Update};
pub use report::warning::{Warning, WarningName};
pub use report::{Basis, Change, Location, ObjectReport, Outcome, Report, State};
pub use rulebook::{Readiness, Rules};
pub use snapshot::Snapshot;

/// What kubesettle's own crates share. It changes without notice.
#[doc(hidden)]
pub mod internal {
    pub use crate::annotations::{Directives, SKIP_WAIT, WAIT_FOR};
    pub use crate::api::labels::Selector;
    pub use crate::api::object::{Detail, Object, ResourceVersion};
    pub use crate::api::ownership::{Ownership, UPDATE_MANAGER};
    pub use crate::api::resource::{
        AUTOSCALERS, CLAIMS, CONFIG_MAPS, DEFINITIONS, DISCOVERY, NAMESPACES, Resource, SECRETS, WELL_KNOWN,
        is_built_in_group, usual_plural,
    };
    pub use crate::api::trim::Arrival;
    pub use crate::command::apply::planned::{Forecast, Planned, RUN, Replacement};
    pub use crate::command::change::has_same_content;
    pub use crate::command::delete::DeleteSettings;
    pub use crate::command::delete::contents::{Content, Contents};
    pub use crate::command::forward::{RemotePort, Route, Routes};
    pub use crate::command::network::{Endpoint, Probe};
    pub use crate::command::plan::state::{StoredPlan, state_name};
    pub use crate::command::plan::{Keeping, Outline, Step};
    pub use crate::command::request::{
        Applied, ApplyRequest, ContentsRequest, DeleteRequest, PlainRequest, Reply, Request, RequestId, Verb,
    };
    pub use crate::command::scale::ScaleOrder;
    pub use crate::command::swap::{SWAP, SwapOrder};
    pub use crate::command::task::Task;
    pub use crate::command::{DEFAULT_CONCURRENCY, Input, Output, Run, Settings};
    pub use crate::json::{Json, Map, Sieve, json};
    pub use crate::jsonpath::Template;
    pub use crate::ordering::cues::{Cues, DEPENDS_ON, Hook, Precedence, RECREATE, WAVE};
    pub use crate::ordering::{Disorder, IfMissing, Phase, Place, Unplaced, arrange, tiers};
    pub use crate::recording::{Recorder, Recording};
    pub use crate::redaction::{Redactor, STRUCTURAL_FIELDS};
    pub use crate::report::SILENT_DISCOVERY;
    pub use crate::report::finding::{PodLine, Standing};
    pub use crate::report::step::ON_FAILURE;
    pub use crate::rulebook::{Body, Entry, RuleError, RuleSource, WrittenRule};
    pub use crate::rules::{counted, named};
    pub use crate::snapshot::{Kind, look_at};
    pub use crate::time::{Moment, Now};
    pub use crate::tracker::Effect;
    pub use crate::tracker::goal::Goal;
    pub use crate::tracker::inquiry::logs::{LogNews, LogRequest};
    pub use crate::tracker::interest::{Filter, Interest};
    pub use crate::tracker::selection::{Scope, Subjects};
    pub use crate::tracker::spec::TargetSpec;
    pub use crate::tracker::stream::{Observation, StreamId};
    pub use crate::views::container_output::PodOutput;
    pub use crate::views::quantity::amount;
    pub use crate::views::run::is_custom_run;
    pub use crate::views::workload::deletes_claims;
    pub use crate::views::{items, text};
    pub use crate::write::{Autoscaling, Obstacle, ScaleTarget, Subject, WritePlan, clean_manifest};
}

#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
