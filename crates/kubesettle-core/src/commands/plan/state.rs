//! What a plan keeps in its ConfigMap. Every later version must read what any earlier one wrote.
//!
//! A new field needs a default. Any other change needs a new [`VERSION`], with the old one still read.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::json::{Json, text};
use crate::report::step::{ON_FAILURE, StoredStatus};
use crate::session::store::Stored;
use crate::task::apply::Started;
use crate::task::plan::Step;
use crate::{Outcome, Report, StepReport, StepStatus};

const VERSION: u64 = 1;
const STATE_KEY: &str = "state";
/// Each parameter that was given has a key of its own that begins with this.
pub const PARAMETER_PREFIX: &str = "param.";

/// The name of a plan's ConfigMap and Lease.
pub fn state_name(plan: &str) -> String {
    format!("kubesettle-plan-{plan}")
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct State {
    pub version: u64,
    /// Who last wrote it.
    pub runner: String,
    /// By `PHASE/STEP`.
    pub steps: BTreeMap<String, Record>,
    /// Whether the plan has failed, and its `onFailure` steps have not all been run.
    #[serde(default)]
    pub is_failing: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Action {
    Apply,
    Delete,
    Wait,
    Scale,
    Swap,
}

/// What is known of one step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Record {
    #[serde(with = "StoredStatus")]
    pub status: StepStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// Of all that the step is made from.
    pub digest: String,
    /// Names its run, from when it begins until it changes.
    pub run: Option<String>,
    pub action: Option<Action>,
    /// The objects that it has written and no earlier step has written since, as `NAMESPACE KIND.GROUP/NAME`.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub touches: BTreeSet<String>,
    /// The Jobs among them that have run, or for a deletion the objects that have gone.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub finished: BTreeSet<String>,
    /// The Jobs that were started and have not been seen to succeed, if a TTL can remove them or they have failed.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub started: BTreeMap<String, Started>,
    /// For a wait: the Jobs that an earlier step has written again since it was last complete.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub rewritten: BTreeSet<String>,
    /// Whether this run of it has ever been complete.
    pub has_completed: bool,
    /// Whether an earlier step that bears on it has been run again since.
    pub is_reopened: bool,
    /// For a swap: how many replicas it last moved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total: Option<u32>,
}

/// Why a plan cannot go on from its stored state.
#[derive(Debug, thiserror::Error)]
pub enum StateError {
    /// A later version has written it.
    #[error("the state in configmap/{name} has format {version}; upgrade kubesettle to read it")]
    LaterFormat {
        /// The ConfigMap's name.
        name: String,
        /// The version of the format.
        version: u64,
    },
    /// It cannot be parsed.
    #[error("the state in configmap/{name} is damaged; --restart runs every step again")]
    Damaged {
        /// The ConfigMap's name.
        name: String,
    },
    /// This parameter is no longer stored with the value that the steps were rendered with.
    #[error("another runner has just changed the parameter {0}; run the plan again")]
    ParameterChanged(String),
}

/// The content of a plan's ConfigMap.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StoredPlan {
    /// The parameters that were given, as opposed to defaults. None is secret.
    pub parameters: BTreeMap<String, String>,
    pub(crate) state: State,
}

impl StoredPlan {
    /// With `forgets_steps`, a state that is damaged counts as none. One from a later version is never overwritten.
    pub fn read(config_map: &Json, forgets_steps: bool) -> Result<Self, StateError> {
        let name = text(&config_map["metadata"]["name"]);
        let data = &config_map["data"];
        let loose: serde_json::Value = serde_json::from_str(text(&data[STATE_KEY])).unwrap_or_default();
        if let Some(version) = loose["version"].as_u64().filter(|version| *version > VERSION) {
            return Err(StateError::LaterFormat { name: name.to_owned(), version });
        }
        let state = match serde_json::from_value(loose) {
            _ if forgets_steps => State::default(),
            Ok(state) => state,
            Err(_) => return Err(StateError::Damaged { name: name.to_owned() }),
        };
        let entries = data.as_object().into_iter().flatten();
        let given = entries.filter_map(|(key, value)| Some((key.strip_prefix(PARAMETER_PREFIX)?, value.as_str()?)));
        Ok(Self { parameters: given.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(), state })
    }

    /// Whether a run of the step has begun.
    pub fn has_begun(&self, step: &Step) -> bool {
        self.state.steps.get(&step.key()).is_some_and(|record| record.run.is_some() && record.digest == step.digest)
    }

    pub(super) fn step_report(&self, phase: &str, name: &str) -> StepReport {
        let record = self.state.steps.get(&format!("{phase}/{name}"));
        let (status, message) = record.map(|record| (record.status, record.message.clone())).unwrap_or_default();
        StepReport { phase: phase.to_owned(), name: name.to_owned(), status, message }
    }

    /// Where these steps, each a phase and a name, stood when the plan last ran.
    pub fn report(&self, plan: &str, steps: &[(String, String)]) -> Report {
        let steps: Vec<_> = steps.iter().map(|(phase, name)| self.step_report(phase, name)).collect();
        let statuses = steps.iter().filter(|step| step.phase != ON_FAILURE).map(|step| step.status);
        let outcome = match StepStatus::of_all(statuses) {
            StepStatus::Complete => Outcome::Settled,
            StepStatus::FatalError => Outcome::Failed,
            _ => Outcome::Unsettled,
        };
        Report { plan: Some(plan.to_owned()), steps, ..Report::without_objects(outcome, String::new()) }
    }
}

impl Stored for StoredPlan {
    const DESCRIPTION: &'static str = "the plan's state";

    fn to_data(&self) -> Json {
        let state = serde_json::to_string(&State { version: VERSION, ..self.state.clone() }).unwrap_or_default();
        let given = self.parameters.iter().map(|(name, value)| (format!("{PARAMETER_PREFIX}{name}"), value.clone()));
        given.chain([(STATE_KEY.to_owned(), state)]).collect()
    }

    fn last_writer(config_map: &Json) -> Option<String> {
        Self::read(config_map, false).ok().map(|plan| plan.state.runner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::json;

    /// This text must stay as it is.
    const FORMAT_1: &str = r#"{"version":1,"runner":"ci-4f2a","steps":{"deploy/db":{"status":"FATAL_ERROR","message":"job.batch/migrate has failed","digest":"ab","run":"ci-4f2a-0","action":"apply","touches":["shop job.batch/migrate","shop job.batch/seed"],"finished":["shop job.batch/seed"],"hasCompleted":true,"isReopened":true,"total":3}},"isFailing":true}"#;

    fn read(state: &str, forgets_steps: bool) -> Result<StoredPlan, StateError> {
        StoredPlan::read(&json!({"metadata": {"name": "p"}, "data": {"state": state, "param.v": "2"}}), forgets_steps)
    }

    #[test]
    fn format_1_is_read_whole_and_written_alike() {
        let stored = read(FORMAT_1, false).unwrap();
        assert_eq!(stored.to_data(), json!({"state": FORMAT_1, "param.v": "2"}));
        assert_eq!(stored.report("p", &[("deploy".into(), "db".into())]).outcome, Outcome::Failed);
    }

    #[test]
    fn a_damaged_state_can_be_given_up_and_a_later_format_cannot() {
        assert!(read("{", false).unwrap_err().to_string().contains("is damaged"));
        assert_eq!(read("{", true).unwrap().parameters["v"], "2");
        assert!(read(r#"{"version": 2}"#, true).unwrap_err().to_string().contains("has format 2; upgrade"));
    }
}
