//! What a command reports to its caller: updates while it runs, and a report when it ends.

mod display;
pub mod finding;
pub mod grounds;
pub mod helm;
pub mod json;
pub mod release;
pub mod step;
pub mod update;
pub mod warning;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use crate::error::Location;
use crate::json::Json;
use crate::model::object::Object;
use crate::{Finding, Grounds, HelmReport, ObjectRef, ReleaseReport, StepReport, Warning};

/// The cause when the time runs out before the objects are known, and no request has failed.
pub const DISCOVERY_UNANSWERED: &str = "the server has not said which kinds it serves";

/// The state of an object, with respect to what the command waits for.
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

/// Which kind of rule gave a verdict.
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
    /// Its deletion was accepted.
    Deleted,
    /// It was deleted and created again.
    Recreated,
    /// Its number of replicas was changed.
    Scaled,
    /// Its deletion was accepted, as it has left the manifests of its release.
    Pruned,
    /// It existed outside the release, and belongs to the release now. Its other fields may have changed too.
    Adopted,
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
            Self::Pruned => "pruned",
            Self::Adopted => "adopted",
        })
    }
}

/// The verdict on one object.
///
/// A [`Report`] has one for each object, and [`Update::Judged`](crate::Update::Judged) brings one whenever a verdict
/// changes. To decide whether the object is done, read [`settled`](Self::settled) and not [`state`](Self::state). To
/// explain why it is not, show [`message`](Self::message) and [`findings`](Self::findings).
///
/// It displays as one line for a log, with the first finding and the warnings.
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
    /// `absent` one does if it was to be deleted.
    pub settled: bool,
    /// Its state when it was last judged.
    pub state: State,
    /// Which kind of rule gave the verdict.
    pub basis: Basis,
    /// Which rule decided, and on which fields. `None` if no rule was evaluated, as for an object that is absent.
    pub grounds: Option<Grounds>,
    /// What was seen, or what is awaited. It can quote text from the cluster.
    pub message: String,
    /// What could not be confirmed, or is not quite right, though the object passed.
    pub warnings: Vec<Warning>,
    /// Why it has not settled, with the most serious cause first. It is empty if no cause is known.
    pub findings: Vec<Finding>,
    /// How long after the start of the command it was last found to have settled, if it was waited for and has.
    pub settled_after: Option<Duration>,
    pub(crate) last_seen: Option<Arc<Object>>,
    pub(crate) example_pod: Option<String>,
    pub(crate) refusal: Option<String>,
    pub(crate) waits_for_others: bool,
    pub(crate) is_unwritten: bool,
}

impl ObjectReport {
    /// As much of the object as was kept, if it was ever seen.
    #[doc(hidden)]
    pub fn last_seen(&self) -> Option<&Json> {
        self.last_seen.as_deref().map(Object::json)
    }

    /// The server's reason for refusing the object's write, if it has.
    #[doc(hidden)]
    pub fn refusal(&self) -> Option<&str> {
        self.refusal.as_deref()
    }

    /// Whether it has no problem of its own, and is held up only by other objects of the command.
    #[doc(hidden)]
    pub fn waits_for_others(&self) -> bool {
        self.waits_for_others && !self.settled && self.findings.is_empty()
    }

    /// Whether the command has ended before it was this object's turn to be written.
    #[doc(hidden)]
    pub fn is_unwritten(&self) -> bool {
        self.is_unwritten
    }

    /// The pod that the message names as an example, as in "0 of 2 pods ready; pod web-1 is not ready".
    #[doc(hidden)]
    pub fn example_pod(&self) -> Option<ExamplePod> {
        let name = self.example_pod.clone()?;
        // Other verdicts add to the message and the redactor changes it, so no position in it can be kept.
        let (summary, reason) = self.message.split_once(&format!("; pod {name} "))?;
        Some(ExamplePod { name, summary: summary.to_owned(), reason: reason.to_owned() })
    }
}

/// A message, divided at the pod that it names as an example.
pub struct ExamplePod {
    /// The pod's name.
    pub name: String,
    /// The message up to the part about the pod: "0 of 2 pods ready".
    pub summary: String,
    /// The message after the pod's name: "is not ready".
    pub reason: String,
}

/// How a command ended.
///
/// Only [`Settled`](Self::Settled) is a success. After any other outcome some writes may have been made: see
/// [`ObjectReport::change`]. It displays as in the JSON report, such as `timed-out`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// Every object settled, at one moment. For a dry run: every write would be accepted.
    Settled,
    /// A write was refused, or an object cannot settle.
    Failed,
    /// The time ran out.
    TimedOut,
    /// The command checked once, without waiting, and not everything had settled. A replay also ends so if its
    /// recording ends before the outcome.
    Unsettled,
    /// The cluster could not be reached, logged in to or read.
    Unreachable,
    /// The caller interrupted the command before it had an outcome.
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

/// The result of a command: how it ended, and the last verdict on each object.
///
/// It displays as one line for a log, which names the first few objects that have not settled. [`Report::to_json`]
/// gives all of it in a stable form for other programs.
///
/// # Examples
///
/// ```no_run
/// use kubesettle_core::{Outcome, Report};
///
/// fn explain(report: &Report) {
///     if report.outcome == Outcome::Settled {
///         return;
///     }
///     for object in report.objects.iter().filter(|object| !object.settled) {
///         eprintln!("{}: {}", object.object, object.message);
///         for finding in &object.findings {
///             eprintln!("  {}; next: {}", finding.summary, finding.next_step);
///         }
///     }
/// }
/// ```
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
    /// What was done to the release, if the command has changed one.
    pub release: Option<Box<ReleaseReport>>,
    /// What Helm has done, if the command has waited for a release of Helm's.
    pub helm: Option<Box<HelmReport>>,
    /// How long the command took.
    pub elapsed: Duration,
    /// Why the recording is not complete, if one was asked for and is not. This does not change the outcome.
    pub recording_error: Option<String>,
}

impl Report {
    /// The report of a command that ended before it knew its objects. An empty `cause` becomes `None`.
    #[doc(hidden)]
    pub fn without_objects(outcome: Outcome, cause: String) -> Self {
        Self {
            outcome,
            cause: if cause.is_empty() { None } else { Some(cause) },
            objects: Vec::new(),
            plan: None,
            steps: Vec::new(),
            release: None,
            helm: None,
            elapsed: Duration::ZERO,
            recording_error: None,
        }
    }

    /// Adds a remark to the cause, or makes it the cause.
    #[doc(hidden)]
    pub fn add_to_cause(&mut self, remark: String) {
        self.cause = Some(match self.cause.take() {
            Some(cause) => format!("{cause}; {remark}"),
            None => remark,
        });
    }
}
