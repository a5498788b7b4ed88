//! A rule's answer.

use std::sync::Arc;

use super::ReplicaCounts;
use super::dependency::DependencyStatus;
use super::drain::Drain;
use crate::model::time::Moment;
use crate::{Basis, Grounds, State, Warning, WarningName};

/// Why a Service routes to no pod.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RoutingError {
    /// No selected pod has the port that a `targetPort` names.
    UnknownPort,
    /// Our write has left a Service that had ready pods with none.
    CutOff,
    /// Our write has dropped the selector of a Service that had ready pods. Hand-written endpoints may yet come.
    NoSelector,
}

/// What a rule says of one version of an object.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// Whether the wait for the object is over. A settled verdict is also called a pass.
    pub settled: bool,
    pub state: State,
    pub basis: Basis,
    /// The rule and the fields that decided, or `None` if no rule ran. `Rule::decide` adds those of a built-in rule.
    pub grounds: Option<Arc<Grounds>>,
    pub message: String,
    /// The pod that the message names as an example, after `; pod `.
    pub example_pod: Option<String>,
    /// The server's reason for refusing the object's write, if it has.
    pub refusal: Option<String>,
    pub warnings: Vec<Warning>,
    /// When time alone can change the answer.
    pub wake: Option<Moment>,
    /// Whether a pod of the current revision counts as ready.
    pub has_working_pod: bool,
    /// Whether the target is a workload whose pods are being replaced, or are starting for the first time.
    pub is_rolling_out: bool,
    /// Whether the target is a workload that has settled with pods of an earlier template.
    pub has_outdated_pods: bool,
    /// Why a Service leads nowhere, where only another target could still fix that.
    pub routing_error: Option<RoutingError>,
    /// Whether the target is a Service with no ready endpoint.
    pub has_no_ready_endpoint: bool,
    /// Whether the target lacks only a grace period, which begins once the command's workloads have settled.
    pub awaits_workloads: bool,
    /// Whether the target is held up only by other targets, which have reports of their own.
    pub waits_for_others: bool,
    /// Whether the target passes, or will, only because its controller has had time to say more.
    pub is_provisional: bool,
    /// Whether the rule knows that a custom resource's status describes the present spec, and not the previous one.
    pub is_dated: bool,
    /// Whether the target failed because a user's expression or script ran past its limits.
    pub has_overrun: bool,
    /// The wait for the target's old pods, if nothing else is left to wait for.
    pub drain: Option<Box<Drain>>,
    /// The pod counts of a workload that is being scaled, once its controller has seen the replicas that we have set.
    pub replica_counts: Option<Box<ReplicaCounts>>,
}

impl Verdict {
    pub fn unsettled(state: State, message: impl Into<String>) -> Self {
        Self {
            settled: false,
            state,
            basis: Basis::BuiltIn,
            grounds: None,
            message: message.into(),
            example_pod: None,
            refusal: None,
            warnings: Vec::new(),
            wake: None,
            has_working_pod: false,
            is_rolling_out: false,
            has_outdated_pods: false,
            routing_error: None,
            has_no_ready_endpoint: false,
            awaits_workloads: false,
            waits_for_others: false,
            is_provisional: false,
            is_dated: false,
            has_overrun: false,
            drain: None,
            replica_counts: None,
        }
    }

    pub fn ready(message: impl Into<String>) -> Self {
        Self { settled: true, ..Self::unsettled(State::Ready, message) }
    }

    pub fn progressing(message: impl Into<String>) -> Self {
        Self::unsettled(State::Progressing, message)
    }

    /// For a target that has nothing wrong with it, while `dependency` has not settled.
    pub fn waiting_for(dependency: &DependencyStatus) -> Self {
        let message = format!("waiting for {}", dependency.object);
        Self { waits_for_others: !dependency.is_implicit, ..Self::progressing(message) }
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::unsettled(State::Failed, message)
    }

    pub fn misrouted(error: RoutingError, message: impl Into<String>) -> Self {
        Self { routing_error: Some(error), ..Self::progressing(message) }
    }

    /// A failure because a user's expression or script ran past its limits.
    pub fn overrun(message: impl Into<String>) -> Self {
        Self { has_overrun: true, ..Self::failed(message) }
    }

    /// A pass that rests on no evidence.
    pub fn unjudged(message: impl Into<String>) -> Self {
        Self { state: State::Unknown, basis: Basis::Assumed, ..Self::ready(message) }
    }

    /// A pass because an annotation asks that there be no wait.
    pub fn skipped(message: impl Into<String>) -> Self {
        Self::unjudged(message).warn(WarningName::SkippedWait, "an annotation says not to wait for it")
    }

    pub fn with_grounds(self, basis: Basis, grounds: Grounds) -> Self {
        Self { basis, grounds: Some(Arc::new(grounds)), ..self }
    }

    /// Takes the basis and grounds of the verdict that this one replaces.
    pub fn with_grounds_of(self, other: &Self) -> Self {
        Self { basis: other.basis, grounds: other.grounds.clone(), ..self }
    }

    /// For a verdict whose message quotes that of `other`.
    pub fn quoting(self, other: &Self) -> Self {
        Self { example_pod: other.example_pod.clone(), ..self }
    }

    /// Adds the server's reason for refusing the write, which the message quotes.
    pub fn with_refusal(self, reason: &str) -> Self {
        Self { refusal: Some(reason.to_owned()), ..self }
    }

    /// Asks to be judged again at `wake`, even if no object changes.
    pub fn until(self, wake: Moment) -> Self {
        Self { wake: Some(wake), ..self }
    }

    /// Adds a warning for each reason why something could not be read.
    pub fn with_skipped_checks(self, reasons: Vec<String>) -> Self {
        reasons.into_iter().fold(self, |verdict, reason| verdict.warn(WarningName::SkippedCheck, reason))
    }

    /// A pause passes only if the manifest asks for it. `how` says what is paused.
    pub fn suspended(is_in_manifest: bool, how: &str) -> Self {
        if !is_in_manifest {
            return Self::awaiting_resume(how);
        }
        Self { state: State::Suspended, ..Self::ready(how) }
            .warn(WarningName::Suspended, format!("{how}, as the manifest asks, so nothing shows that it works"))
    }

    /// Someone else's pause may be lifted, so it is waited on.
    pub fn awaiting_resume(how: &str) -> Self {
        Self::unsettled(State::Suspended, format!("{how}; waiting for it to be resumed"))
    }

    /// Adds a warning to a pass. An unsettled verdict has none.
    pub fn warn(mut self, name: WarningName, message: impl Into<String>) -> Self {
        if self.settled {
            self.warnings.push(Warning { name, message: message.into() });
        }
        self
    }

    /// Whether a user would see no difference between the two.
    pub fn looks_the_same_as(&self, other: &Self) -> bool {
        self.settled == other.settled
            && self.state == other.state
            && self.message == other.message
            && self.warnings == other.warnings
    }
}
