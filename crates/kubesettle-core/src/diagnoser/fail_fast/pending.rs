//! Which unsettled targets may still fix the problems of another.

use std::collections::BTreeSet;

use crate::State;
use crate::diagnosis::Diagnosis;
use crate::diagnosis::problem::{FailFastPolicy, MayBeFixedBy};
use crate::rules::Verdict;
use crate::tracker::TargetId;
use crate::tracker::target::Target;

#[derive(Default)]
pub struct PendingDependencies {
    /// The targets that have not settled and show no sign that they will not.
    pub under_way: BTreeSet<TargetId>,
    /// The targets that are under way, or in trouble other than a crash loop.
    not_crashing: BTreeSet<TargetId>,
    /// The unsettled custom resources. Any of them may yet create a Secret.
    unsettled_resources: BTreeSet<TargetId>,
}

/// Which sets of the [`PendingDependencies`] a target is in.
#[derive(Clone, Copy, Default)]
pub struct Help {
    is_under_way: bool,
    is_not_crashing: bool,
    is_unsettled_resource: bool,
}

impl Help {
    /// For a target that cannot be diagnosed yet.
    pub fn of_unseen(target: &Target) -> Self {
        if target.is_settled() || target.has_failed() {
            return Self::default();
        }
        Self {
            is_under_way: target.runs_pods(),
            is_not_crashing: false,
            is_unsettled_resource: target.has_unknown_descendants(),
        }
    }

    /// `policies` are those of the target's problems that fail it if they last.
    pub fn of(target: &Target, verdict: &Verdict, diagnosis: &Diagnosis<'_>, policies: &[FailFastPolicy]) -> Self {
        // A target that waits for the workloads cannot be what they wait for.
        if verdict.state != State::Progressing || verdict.awaits_workloads {
            return Self::default();
        }
        let may_help = target.runs_pods() || target.has_unknown_descendants() && !diagnosis.is_unobserved;
        Self {
            is_under_way: may_help && (policies.is_empty() || diagnosis.has_pod_in_progress),
            is_not_crashing: may_help
                && policies.iter().all(|policy| policy.fixed_by != MayBeFixedBy::NonCrashingTargetsOrOwnPods),
            is_unsettled_resource: target.has_unknown_descendants(),
        }
    }
}

impl PendingDependencies {
    /// Another target that may yet fix a problem of this one.
    pub fn helper(&self, id: TargetId, fixed_by: MayBeFixedBy) -> Option<TargetId> {
        let other_in = |ids: &BTreeSet<TargetId>| ids.iter().copied().find(|other| *other != id);
        match fixed_by {
            MayBeFixedBy::Nothing => None,
            MayBeFixedBy::ProgressingTargets | MayBeFixedBy::TargetsOrOwnPods => other_in(&self.under_way),
            MayBeFixedBy::TargetsOwnPodsOrOperators => {
                other_in(&self.under_way).or_else(|| other_in(&self.unsettled_resources))
            }
            MayBeFixedBy::NonCrashingTargetsOrOwnPods => {
                other_in(&self.under_way).or_else(|| other_in(&self.not_crashing))
            }
        }
    }

    /// The first target of each set. Any other target's helper is among them.
    pub fn first_helpers(&self) -> [Option<TargetId>; 3] {
        [&self.under_way, &self.unsettled_resources, &self.not_crashing].map(|ids| ids.first().copied())
    }

    pub fn set(&mut self, id: TargetId, help: Help) {
        for (ids, is_member) in [
            (&mut self.under_way, help.is_under_way),
            (&mut self.not_crashing, help.is_not_crashing),
            (&mut self.unsettled_resources, help.is_unsettled_resource),
        ] {
            if is_member {
                ids.insert(id);
            } else {
                ids.remove(&id);
            }
        }
    }
}
