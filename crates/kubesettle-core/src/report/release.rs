//! What a command has done to a release.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Outcome, Report};

/// The part of a [`Report`] that is about a release. What was pruned or kept is among the report's objects.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReleaseReport {
    /// The release's name.
    pub name: String,
    /// The namespace of its record.
    pub namespace: String,
    /// The revision that the command has added. `None` if it has added none.
    pub revision: Option<u32>,
    /// The revision whose manifests were deployed again, if this is a rollback.
    pub rollback_to: Option<u32>,
    /// The stages that have run, in their order.
    pub stages: Vec<StageReport>,
    /// The report of the rollback that has followed a failure. It does not change the outcome of the deploy.
    pub rollback: Option<Report>,
    /// The notes of the chart, once it has settled. The values of its Secrets are hidden.
    pub notes: Option<String>,
}

/// One stage of a change to a release.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StageReport {
    /// Which stage.
    pub stage: Stage,
    /// `None` while it runs.
    pub outcome: Option<Outcome>,
}

/// The parts of a change to a release. One that has nothing to do is left out. It displays as a stable name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// The objects and the hooks of a deploy are written and waited for.
    Apply,
    /// The test hooks run.
    Test,
    /// The objects that have left the manifests are deleted.
    Prune,
    /// Hooks are deleted, as their delete policies ask.
    HookCleanup,
    /// Argo CD's `SyncFail` hooks run.
    FailureHooks,
    /// The hooks that come before a deletion run.
    PreDeleteHooks,
    /// The release's objects are deleted.
    Delete,
    /// The hooks that follow a deletion run.
    PostDeleteHooks,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Apply => "apply",
            Self::Test => "test",
            Self::Prune => "prune",
            Self::HookCleanup => "hook-cleanup",
            Self::FailureHooks => "failure-hooks",
            Self::PreDeleteHooks => "pre-delete-hooks",
            Self::Delete => "delete",
            Self::PostDeleteHooks => "post-delete-hooks",
        })
    }
}

impl fmt::Display for StageReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.outcome {
            Some(outcome) => write!(f, "{} {outcome}", self.stage),
            None => write!(f, "{} started", self.stage),
        }
    }
}

/// How a revision of a release has ended. It displays as a stable name, such as `timed-out`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RevisionStatus {
    /// It is being deployed, or its runner was killed and no other has come since.
    #[default]
    InProgress,
    /// Its objects settled, its tests passed, and the prune was finished.
    Settled,
    /// Its objects settled and its tests passed, but not all that it had to delete has gone.
    Unpruned,
    /// A write was refused, or an object, a hook or a test failed.
    Failed,
    /// The time ran out.
    TimedOut,
    /// Its runner was stopped, or lost the cluster.
    Interrupted,
}

/// The stored form, which keeps serde out of the public interface.
#[derive(Serialize, Deserialize)]
#[serde(remote = "RevisionStatus", rename_all = "kebab-case")]
pub enum StoredStatus {
    InProgress,
    Settled,
    Unpruned,
    Failed,
    TimedOut,
    Interrupted,
}

impl RevisionStatus {
    /// Whether its manifests were seen to work, so that a rollback may choose it.
    pub fn has_settled(self) -> bool {
        matches!(self, Self::Settled | Self::Unpruned)
    }

    pub(crate) fn of(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Settled => Self::Settled,
            Outcome::Failed => Self::Failed,
            Outcome::TimedOut => Self::TimedOut,
            Outcome::Unsettled | Outcome::Unreachable | Outcome::Interrupted => Self::Interrupted,
        }
    }
}

impl fmt::Display for RevisionStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::InProgress => "in-progress",
            Self::Settled => "settled",
            Self::Unpruned => "unpruned",
            Self::Failed => "failed",
            Self::TimedOut => "timed-out",
            Self::Interrupted => "interrupted",
        })
    }
}
