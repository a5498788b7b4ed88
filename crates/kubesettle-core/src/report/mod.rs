//! What a command tells its caller, while it runs and when it ends.

pub mod finding;
pub mod grounds;
mod json;
mod line;
pub mod step;
pub mod update;
pub mod warning;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use crate::error::Location;
use crate::json::Json;
use crate::model::object::Object;
use crate::{Finding, Grounds, ObjectRef, StepReport, Warning};

/// The cause when the time runs out before the objects are known, and no request has failed.
pub const SILENT_DISCOVERY: &str = "the server has not said which kinds it serves";

/// Where an object stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum State {
    /// What was asked for is true.
    Ready,
    /// It is not true yet.
    Progressing,
    /// It will not become true.
    Failed,
    /// The object is paused or suspended.
    Suspended,
    /// The object is being deleted.
    Terminating,
    /// The object does not exist.
    Absent,
    /// There is no evidence either way.
    Unknown,
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Ready => "ready",
            Self::Progressing => "progressing",
            Self::Failed => "failed",
            Self::Suspended => "suspended",
            Self::Terminating => "terminating",
            Self::Absent => "absent",
            Self::Unknown => "unknown",
        })
    }
}

/// What a verdict rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Basis {
    /// Our own rule for the kind.
    BuiltIn,
    /// A condition that the user gave.
    UserCondition,
    /// A rule that the user gave.
    UserRule,
    /// The catalogue's rule for a well-known operator.
    Catalogue,
    /// The fields by which most custom resources report their state.
    Convention,
    /// No rule was applied.
    Assumed,
}

impl fmt::Display for Basis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::BuiltIn => "built-in",
            Self::UserCondition => "user-condition",
            Self::UserRule => "user-rule",
            Self::Catalogue => "catalogue",
            Self::Convention => "convention",
            Self::Assumed => "assumed",
        })
    }
}

/// What a write did to its object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// It did not exist before.
    Created,
    /// It existed, and differs now.
    Configured,
    /// It already was as the manifest has it.
    Unchanged,
    /// It has been asked to go.
    Deleted,
    /// It was deleted and created again.
    Recreated,
    /// Its number of replicas was changed.
    Scaled,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Created => "created",
            Self::Configured => "configured",
            Self::Unchanged => "unchanged",
            Self::Deleted => "deleted",
            Self::Recreated => "recreated",
            Self::Scaled => "scaled",
        })
    }
}

/// The verdict on one object. It displays as one line for a log.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ObjectReport {
    /// Which object.
    pub object: ObjectRef,
    /// Where its manifest begins, if it came from one.
    pub location: Option<Location>,
    /// What this command's write did, or in a dry run would do. `None` if no write was accepted.
    pub change: Option<Change>,
    /// Whether it lets the command succeed. A `suspended` or `unknown` object can, with a warning, and an
    /// `absent` one does where it was to go.
    pub settled: bool,
    /// Where it stands.
    pub state: State,
    /// What the verdict rests on.
    pub basis: Basis,
    /// Which rule decided, and on which fields. `None` if it did not come to that, as for an object that is absent.
    pub grounds: Option<Grounds>,
    /// What was seen, or what is awaited. It can quote text from the cluster.
    pub message: String,
    /// The doubts that it passed with.
    pub warnings: Vec<Warning>,
    /// Why it has not settled, with the gravest cause first.
    pub findings: Vec<Finding>,
    /// How long after the start of the command it was last found to have settled, if it was waited for and has.
    pub settled_after: Option<Duration>,
    pub(crate) last_seen: Option<Arc<Object>>,
}

impl ObjectReport {
    /// As much of the object as was kept, if it was ever seen.
    #[doc(hidden)]
    pub fn last_seen(&self) -> Option<&Json> {
        self.last_seen.as_deref().map(Object::json)
    }
}

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// Every object settled, at one moment. For a dry run: every write would be accepted.
    Settled,
    /// A write was refused, or an object cannot settle.
    Failed,
    /// The time ran out.
    TimedOut,
    /// A single look found that it has not settled yet.
    Unsettled,
    /// The cluster could not be reached, logged in to or read.
    Unreachable,
    /// The caller ended it first.
    Interrupted,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Settled => "settled",
            Self::Failed => "failed",
            Self::TimedOut => "timed-out",
            Self::Unsettled => "unsettled",
            Self::Unreachable => "unreachable",
            Self::Interrupted => "interrupted",
        })
    }
}

/// The result of a command. It displays as one line for a log.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// How it ended.
    pub outcome: Outcome,
    /// A cause that belongs to no single object, such as a lost connection or a selector that matches nothing.
    pub cause: Option<String>,
    /// Each object, in the order given.
    pub objects: Vec<ObjectReport>,
    /// The name of the plan, if the command ran one.
    pub plan: Option<String>,
    /// The steps of a plan or a Zarf package, in the order given.
    pub steps: Vec<StepReport>,
    /// How long the command took.
    pub elapsed: Duration,
    /// Why the recording is not complete, if one was asked for and is not. This does not change the outcome.
    pub recording_error: Option<String>,
}

impl Report {
    /// The report of a command that ended before it knew its objects. An empty cause is none.
    #[doc(hidden)]
    pub fn without_objects(outcome: Outcome, cause: String) -> Self {
        Self {
            outcome,
            cause: Some(cause).filter(|cause| !cause.is_empty()),
            objects: Vec::new(),
            plan: None,
            steps: Vec::new(),
            elapsed: Duration::ZERO,
            recording_error: None,
        }
    }
}
