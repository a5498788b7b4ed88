//! The status of a plan's steps.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The phase of the steps that run when a plan fails.
pub const ON_FAILURE: &str = "onFailure";

/// How far a step has got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum StepStatus {
    /// It has not begun, or has changed since it last ran.
    #[default]
    Pending,
    /// It is running, or its runner was stopped.
    InProgress,
    /// What it wrote has settled.
    Complete,
    /// It ran out of time or was cut short. The same command may succeed if it is run again.
    Error,
    /// A write was refused, or an object cannot settle.
    FatalError,
}

/// The stored form, which keeps serde out of the public interface.
#[derive(Serialize, Deserialize)]
#[serde(remote = "StepStatus", rename_all = "SCREAMING_SNAKE_CASE")]
pub enum StoredStatus {
    Pending,
    InProgress,
    Complete,
    Error,
    FatalError,
}

impl StepStatus {
    /// The status of a phase or a plan that has these steps.
    pub fn of_all(steps: impl IntoIterator<Item = Self>) -> Self {
        let statuses: Vec<_> = steps.into_iter().collect();
        if statuses.contains(&Self::FatalError) {
            Self::FatalError
        } else if statuses.contains(&Self::Error) {
            Self::Error
        } else if statuses.iter().all(|status| *status == Self::Complete) {
            Self::Complete
        } else if statuses.iter().all(|status| *status == Self::Pending) {
            Self::Pending
        } else {
            Self::InProgress
        }
    }
}

impl fmt::Display for StepStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pending => "PENDING",
            Self::InProgress => "IN_PROGRESS",
            Self::Complete => "COMPLETE",
            Self::Error => "ERROR",
            Self::FatalError => "FATAL_ERROR",
        })
    }
}

/// One step of a plan, or one check of a Zarf component.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StepReport {
    /// Its phase or component. It is `onFailure` for the steps that run when a plan fails.
    pub phase: String,
    /// Its name within the phase or component.
    pub name: String,
    /// How far it has got.
    pub status: StepStatus,
    /// What became of it, where the status does not say. It quotes nothing from the cluster.
    pub message: Option<String>,
}
