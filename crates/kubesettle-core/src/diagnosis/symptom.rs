//! One sign of trouble, and what it means for the wait.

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
pub const OUTAGE_PATIENCE: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outlook {
    /// It is only a reason for waiting.
    MayResolve,
    /// The target fails if it lasts.
    Doomed(FailFastPolicy),
    /// The target fails at once.
    Terminal,
}

/// How much benefit of the doubt a symptom gets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FailFastPolicy {
    /// How many times the patience.
    pub patience: u32,
    pub cure: MayBeFixedBy,
    pub retry: Retry,
    /// When the attempt began that last failed. One from before the latest progress proves nothing.
    pub tried_at: Option<Timestamp>,
    /// By when there must have been a new attempt, seen or not.
    pub longest_back_off: Duration,
}

impl FailFastPolicy {
    /// For something that is tried again every few seconds.
    pub fn new(cure: MayBeFixedBy) -> Self {
        Self { patience: 1, cure, retry: Retry::None, tried_at: None, longest_back_off: Duration::ZERO }
    }

    pub fn backing_off(self, tried_at: Option<Timestamp>, longest_back_off: Duration) -> Self {
        Self { tried_at, longest_back_off, ..self }
    }
}

/// Whether another attempt is under way, which may be the one that works.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Retry {
    None,
    /// One may be, and no end of it can be foreseen.
    Possible,
    /// A container has been running since then. One that a probe kills is started again at once, and is never seen down.
    Since(Moment),
}

impl Retry {
    pub fn possible_if(is_possible: bool) -> Self {
        if is_possible { Self::Possible } else { Self::None }
    }
}

/// What, among the objects of the command, could make a symptom go away.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MayBeFixedBy {
    Nothing,
    /// Another target that is still on its way.
    OtherTargets,
    /// That, or one of the target's own pods.
    AnyPod,
    /// That, or a custom resource, even one that no controller has taken up yet.
    AnyPodOrResource,
    /// Another target that is on its way or in trouble of another kind, or one of the target's own pods.
    /// That trouble has a clock of its own, which this symptom does not hold in turn.
    AnyDependency,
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

#[derive(Clone, Debug)]
pub struct Symptom {
    pub finding: Finding,
    /// Symptoms with the same cause and group are one finding.
    pub group: String,
    pub outlook: Outlook,
    pub log: Option<LogSource>,
}

impl Symptom {
    pub fn new(cause: Cause, summary: impl Into<String>, next_step: impl Into<String>) -> Self {
        let (summary, next_step) = (summary.into(), next_step.into());
        let group = summary.clone();
        let finding = Finding { cause, summary, pods: Vec::new(), evidence: Vec::new(), logs: None, next_step };
        Self { finding, group, outlook: Outlook::MayResolve, log: None }
    }

    /// For a summary that differs from pod to pod.
    pub fn grouped_by(self, group: &str) -> Self {
        Self { group: group.to_owned(), ..self }
    }

    /// Empty lines are left out.
    pub fn showing(mut self, evidence: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.finding.evidence.extend(evidence.into_iter().map(Into::into).filter(|line| !line.is_empty()));
        self
    }

    pub fn with_log(self, source: LogSource) -> Self {
        Self { log: Some(source), ..self }
    }

    pub fn with_outlook(self, outlook: Outlook) -> Self {
        Self { outlook, ..self }
    }

    pub fn doomed(self, doom: FailFastPolicy) -> Self {
        self.with_outlook(Outlook::Doomed(doom))
    }

    pub fn of_pod(mut self, pod: Pod<'_>) -> Self {
        self.finding.pods = vec![pod.0.name().to_owned()];
        self
    }
}

/// One symptom for each cause and group, with all of its pods. The gravest causes come first.
pub fn fold(mut symptoms: Vec<Symptom>) -> Vec<Symptom> {
    symptoms.sort_by(|a, b| (a.finding.cause, &a.group).cmp(&(b.finding.cause, &b.group)));
    symptoms.dedup_by(|later, first| {
        let is_alike = later.finding.cause == first.finding.cause && later.group == first.group;
        if is_alike && first.finding.pods.last() != later.finding.pods.last() {
            first.finding.pods.append(&mut later.finding.pods);
        }
        is_alike
    });
    symptoms
}
