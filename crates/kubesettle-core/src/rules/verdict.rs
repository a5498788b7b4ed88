//! A rule's answer.

use std::sync::Arc;

use super::ReplicaCounts;
use super::drain::Drain;
use crate::model::time::Moment;
use crate::{Basis, Grounds, State, Warning, WarningName};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RoutingFault {
    /// No selected pod has the port that a `targetPort` names.
    UnknownPort,
    /// Our write has left a Service that had ready pods with none.
    CutOff,
    /// The same, by dropping its selector. Endpoints that are written by hand may be about to come.
    NoSelector,
}

#[derive(Clone, Debug)]
pub struct Verdict {
    pub settled: bool,
    pub state: State,
    pub basis: Basis,
    /// `None` if it did not come to a rule. A built-in one gets them from `Rule::decide`.
    pub grounds: Option<Arc<Grounds>>,
    pub message: String,
    pub warnings: Vec<Warning>,
    /// When time alone can change the answer.
    pub wake: Option<Moment>,
    /// Whether a pod of the current revision counts as ready.
    pub has_working_pod: bool,
    /// Whether it is a workload whose pods are being replaced, or are starting for the first time.
    pub is_rolling_out: bool,
    /// Whether it is a workload that has settled with pods of an earlier template.
    pub has_outdated_pods: bool,
    /// Why a Service leads nowhere, where only another target could still mend that.
    pub routing_fault: Option<RoutingFault>,
    /// Whether it is a Service with no ready endpoint.
    pub serves_nothing: bool,
    /// Whether it lacks only a grace period, which begins once the command's workloads have settled.
    pub awaits_workloads: bool,
    /// Whether it passes, or will, only because its controller has had time to say more.
    pub is_provisional: bool,
    /// Whether the rule can tell that a custom resource's status describes the present spec, and not the one before.
    pub is_dated: bool,
    /// Whether it failed because a user's expression or script ran past its limits.
    pub has_overrun: bool,
    /// The wait for its old pods, if all else holds.
    pub drain: Option<Box<Drain>>,
    /// For a workload that is being scaled, once its controller has seen the replicas that we have set.
    pub census: Option<Box<ReplicaCounts>>,
}

impl Verdict {
    pub fn unsettled(state: State, message: impl Into<String>) -> Self {
        Self {
            settled: false,
            state,
            basis: Basis::BuiltIn,
            grounds: None,
            message: message.into(),
            warnings: Vec::new(),
            wake: None,
            has_working_pod: false,
            is_rolling_out: false,
            has_outdated_pods: false,
            routing_fault: None,
            serves_nothing: false,
            awaits_workloads: false,
            is_provisional: false,
            is_dated: false,
            has_overrun: false,
            drain: None,
            census: None,
        }
    }

    pub fn ready(message: impl Into<String>) -> Self {
        Self { settled: true, ..Self::unsettled(State::Ready, message) }
    }

    pub fn progressing(message: impl Into<String>) -> Self {
        Self::unsettled(State::Progressing, message)
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::unsettled(State::Failed, message)
    }

    pub fn misrouted(fault: RoutingFault, message: impl Into<String>) -> Self {
        Self { routing_fault: Some(fault), ..Self::progressing(message) }
    }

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

    pub fn resting_on(self, basis: Basis, grounds: Grounds) -> Self {
        Self { basis, grounds: Some(Arc::new(grounds)), ..self }
    }

    /// This verdict, as what became of the other.
    pub fn in_place_of(self, other: &Self) -> Self {
        Self { basis: other.basis, grounds: other.grounds.clone(), ..self }
    }

    pub fn until(self, wake: Moment) -> Self {
        Self { wake: Some(wake), ..self }
    }

    /// Adds a doubt for each reason why something could not be read.
    pub fn without_checks(self, reasons: Vec<String>) -> Self {
        reasons.into_iter().fold(self, |verdict, reason| verdict.warn(WarningName::SkippedCheck, reason))
    }

    /// A pause passes only if the manifest asks for it. Anyone else's may be lifted, so it is waited on.
    pub fn suspended(asked_for: bool, how: &str) -> Self {
        if asked_for {
            Self { state: State::Suspended, ..Self::ready(how) }
                .warn(WarningName::Suspended, format!("{how}, as the manifest asks, so nothing shows that it works"))
        } else {
            Self::unsettled(State::Suspended, format!("{how}; waiting for it to be resumed"))
        }
    }

    /// Adds a doubt to a pass. An unsettled verdict has none.
    pub fn warn(mut self, name: WarningName, message: impl Into<String>) -> Self {
        if self.settled {
            self.warnings.push(Warning { name, message: message.into() });
        }
        self
    }

    /// Whether a user would see no difference between the two.
    pub fn reads_as(&self, other: &Self) -> bool {
        (self.settled, self.state, &self.message, &self.warnings)
            == (other.settled, other.state, &other.message, &other.warnings)
    }
}

/// Such as "1 old pod" or "3 old pods".
pub fn counted(count: usize, noun: &str) -> String {
    let ending = if noun.ends_with('s') { "es" } else { "s" };
    format!("{count} {noun}{}", if count == 1 { "" } else { ending })
}

/// A count with the first few names, such as "4 old pods (a, b, c, …)".
pub fn named<'a>(names: impl IntoIterator<Item = &'a str>, noun: &str) -> String {
    const SHOWN: usize = 3;
    let mut names: Vec<_> = names.into_iter().collect();
    let count = names.len();
    if count > SHOWN {
        names.truncate(SHOWN);
        names.push("…");
    }
    format!("{} ({})", counted(count, noun), names.join(", "))
}
