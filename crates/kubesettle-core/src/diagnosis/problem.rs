//! One thing that is wrong with a target, and what it means for the wait.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;

use crate::model::object::Uid;
use crate::model::time::Moment;
use crate::model::views::container_output::secret_names;
use crate::model::views::pod::{Container, Pod};
use crate::{Cause, Finding};

/// The kubelet's longest pause between restarts or pulls, with time for the attempt.
pub const KUBELET_BACK_OFF: Duration = Duration::from_secs(330);
/// A registry or an admission webhook that is down or throttling gets this many times the patience.
pub const OUTAGE_PATIENCE_FACTOR: u32 = 3;

/// Whether a problem can fail its target before the timeout.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Severity {
    /// The problem is only a reason for waiting.
    MayResolve,
    /// The target fails if the problem lasts.
    FailsIfPersistent(FailFastPolicy),
    /// The target fails at once.
    Terminal,
}

/// How long a problem may last before its target fails.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FailFastPolicy {
    /// The user's patience is multiplied by this.
    pub patience_factor: u32,
    /// The patience does not run out while one of these may yet fix the problem.
    pub fixed_by: MayBeFixedBy,
    pub retry: Retry,
    /// When the attempt began that last failed. An attempt from before the latest progress proves nothing.
    pub last_attempt_at: Option<Timestamp>,
    /// By when there must have been a new attempt, seen or not.
    pub max_back_off: Duration,
}

impl FailFastPolicy {
    /// The policy for something that is tried again every few seconds.
    pub fn new(fixed_by: MayBeFixedBy) -> Self {
        Self { patience_factor: 1, fixed_by, retry: Retry::None, last_attempt_at: None, max_back_off: Duration::ZERO }
    }

    pub fn with_patience_factor(self, factor: u32) -> Self {
        Self { patience_factor: factor, ..self }
    }

    /// The policy for something that is tried again after ever longer pauses.
    pub fn backing_off(self, last_attempt_at: Option<Timestamp>, max_back_off: Duration) -> Self {
        Self { last_attempt_at, max_back_off, ..self }
    }
}

/// Whether another attempt is in progress, which may be the one that works.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Retry {
    None,
    /// An attempt may be in progress, and nothing says when it will end.
    Possible,
    /// A container has been running since then. If a probe kills it, it restarts at once and is never seen down.
    Since(Moment),
}

impl Retry {
    pub fn possible_if(is_possible: bool) -> Self {
        if is_possible { Self::Possible } else { Self::None }
    }
}

/// What, among the objects of the command, could make a problem go away. The tracker compares these by their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MayBeFixedBy {
    Nothing,
    /// Another target that is still making progress.
    ProgressingTargets,
    /// Such a target, or one of the target's own pods that is starting or stopping.
    TargetsOrOwnPods,
    /// Such a target or pod, or an unsettled custom resource, even one that its operator has not observed yet.
    TargetsOwnPodsOrOperators,
    /// Such a target or pod, or a target with a problem other than a crash loop. That problem has a patience of its
    /// own, which this one does not extend in turn.
    NonCrashingTargetsOrOwnPods,
}

/// The instance of a container whose last lines belong to the evidence.
#[derive(Clone, Debug, PartialEq)]
pub struct LogSource {
    pub namespace: String,
    pub pod: String,
    pub uid: Uid,
    /// The names of the Secrets that the pod uses.
    pub secrets: BTreeSet<String>,
    pub container: String,
    pub restarts: usize,
    /// Whether another instance has taken its place.
    pub is_previous: bool,
    /// `None` while it runs, and so has more to say.
    pub exit_code: Option<i64>,
}

impl LogSource {
    /// The instance that the container's present state is about.
    pub fn of(pod: Pod<'_>, container: Container<'_>) -> Self {
        Self {
            namespace: pod.0.namespace().unwrap_or_default().to_owned(),
            pod: pod.0.name().to_owned(),
            uid: pod.0.uid().clone(),
            secrets: secret_names(pod.0.spec()),
            container: container.name().to_owned(),
            restarts: container.restarts(),
            is_previous: false,
            exit_code: container.exit().map(|exit| exit.code()),
        }
    }
}

/// A finding for the user, with what the tracker needs to act on it.
#[derive(Clone, Debug)]
pub struct Problem {
    pub finding: Finding,
    /// Problems with the same cause and group are one finding.
    pub group: String,
    pub severity: Severity,
    pub log: Option<LogSource>,
}

impl Problem {
    pub fn new(cause: Cause, summary: impl Into<String>, next_step: impl Into<String>) -> Self {
        let summary = summary.into();
        let next_step = next_step.into();
        let group = summary.clone();
        let finding = Finding { cause, summary, pods: Vec::new(), evidence: Vec::new(), logs: None, next_step };
        Self { finding, group, severity: Severity::MayResolve, log: None }
    }

    /// Sets the group, for a summary that differs from pod to pod.
    pub fn grouped_by(self, group: &str) -> Self {
        Self { group: group.to_owned(), ..self }
    }

    /// Adds lines of evidence. Empty lines are left out.
    pub fn with_evidence(mut self, evidence: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.finding.evidence.extend(evidence.into_iter().map(Into::into).filter(|line| !line.is_empty()));
        self
    }

    pub fn with_log(self, source: LogSource) -> Self {
        Self { log: Some(source), ..self }
    }

    pub fn with_severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    /// Keeps the finding, but never lets it fail the target.
    pub fn never_failing(self) -> Self {
        self.with_severity(Severity::MayResolve)
    }

    pub fn failing_if_persistent(self, policy: FailFastPolicy) -> Self {
        self.with_severity(Severity::FailsIfPersistent(policy))
    }

    pub fn of_pod(mut self, pod: Pod<'_>) -> Self {
        self.finding.pods = vec![pod.0.name().to_owned()];
        self
    }
}

/// One problem for each cause and group, with all of its pods. The most severe causes come first.
pub fn fold(mut problems: Vec<Problem>) -> Vec<Problem> {
    problems.sort_by(|a, b| (a.finding.cause, &a.group).cmp(&(b.finding.cause, &b.group)));
    problems.dedup_by(|later, first| {
        let is_alike = later.finding.cause == first.finding.cause && later.group == first.group;
        if is_alike && first.finding.pods.last() != later.finding.pods.last() {
            first.finding.pods.append(&mut later.finding.pods);
        }
        is_alike
    });
    problems
}
