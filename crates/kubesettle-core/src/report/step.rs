//! Where a step of a plan stands.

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
    /// It ran out of time or was cut short. The same command may yet get through.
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
        let all: Vec<_> = steps.into_iter().collect();
        let worst = [Self::FatalError, Self::Error].into_iter().find(|status| all.contains(status));
        let shared = [Self::Complete, Self::Pending].into_iter().find(|status| all.iter().all(|it| it == status));
        worst.or(shared).unwrap_or(Self::InProgress)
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
    /// Its name within that.
    pub name: String,
    /// How far it has got.
    pub status: StepStatus,
    /// What became of it, where the status does not say. It quotes nothing from the cluster.
    pub message: Option<String>,
}
