//! The steps of a plan, and where its state is kept.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::report::step::ON_FAILURE;

/// A plan, without the tasks of its steps.
#[derive(Clone)]
pub struct PlanSpec {
    /// In the order given, with those of `onFailure` last.
    pub steps: Vec<Step>,
    /// `None` if nothing is written, so that there is no state to keep.
    pub storage: Option<PlanStorage>,
}

/// One step of a [`PlanSpec`].
#[derive(Clone)]
pub struct Step {
    /// The name of its phase.
    pub phase: String,
    /// Its name in that phase.
    pub name: String,
    /// The steps that must be done first, by their index.
    pub after: Vec<usize>,
    /// The step's own time limit.
    pub timeout: Option<Duration>,
    /// Changes whenever what it would do changes.
    pub digest: String,
    /// The keys of the objects that it is expected to write.
    pub touches: BTreeSet<String>,
}

impl Step {
    /// `PHASE/STEP`.
    pub fn key(&self) -> String {
        format!("{}/{}", self.phase, self.name)
    }

    /// Whether it runs only when the plan fails.
    pub fn is_on_failure(&self) -> bool {
        self.phase == ON_FAILURE
    }
}

/// Where and with what a plan's state is kept.
#[derive(Clone)]
pub struct PlanStorage {
    /// The name of the plan.
    pub plan: String,
    /// The namespace of its ConfigMap and Lease.
    pub namespace: String,
    /// Names this process among all that may run the plan.
    pub runner: String,
    /// The parameters to store.
    pub parameters: BTreeMap<String, String>,
    /// The parameters that were left to the state. Each must still be stored as it is in `parameters`, or not at all.
    pub inherited: Vec<String>,
    /// Whether every step runs again.
    pub restarts: bool,
}
