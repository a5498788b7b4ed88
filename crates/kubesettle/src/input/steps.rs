//! What each step of a plan or a Zarf package is to do.

use std::time::Duration;

use kubesettle_core::internal::model::Ownership;
use kubesettle_core::internal::spec::{Goal, HookEvent};
use kubesettle_core::internal::task::{DeleteSettings, Endpoint, ScaleSpec};

use super::manifest::{Manifest, Picked};
use crate::yaml::Document;
use crate::{
    ApplyOptions, HelmEvent, InputError, Location, Manifests, ObjectName, ReleaseOptions, Report, StepStatus,
    SwapOptions, Targets,
};

/// Each step lists all the steps before it, so the cost grows with the square of their number.
const MAX_STEPS: usize = 1000;

/// Fails if the step from this source would be one too many after `earlier` others.
pub fn check_room_for_step(earlier: usize, source: &Document) -> Result<(), InputError> {
    if earlier < MAX_STEPS {
        Ok(())
    } else {
        Err(source.error(format!("with this, there are more than {MAX_STEPS} steps")))
    }
}

/// Some objects, and their namespace if it is not the step's.
pub struct Group(pub Option<String>, pub Targets);

/// What a step does.
pub enum Action {
    Apply(Manifests, Option<HelmEvent>, Ownership),
    Release(Box<ReleaseStep>),
    Delete(Vec<Group>, DeleteSettings),
    Wait(Vec<Group>, Goal),
    Reach(Endpoint),
    Scale(ObjectName, ScaleSpec),
    Swap([ObjectName; 2], Box<SwapOptions>),
}

/// An apply whose manifests are the whole of a release.
pub struct ReleaseStep {
    pub manifests: Manifests,
    pub options: ApplyOptions,
    pub release: ReleaseOptions,
    /// The time for a rollback, if there is to be one.
    pub rollback_limit: Duration,
    /// The values of the plan's secret parameters.
    pub secret_values: Vec<String>,
}

/// A step as it was read, before its objects are looked up in the cluster.
pub struct StepSpec {
    pub location: Location,
    /// The namespace, in place of the command's.
    pub namespace: Option<String>,
    pub action: Action,
}

/// One `StepSpec` for each step of a `PlanSpec`, in the same order.
pub struct Script(pub Vec<StepSpec>);

impl StepSpec {
    pub fn manifests(&self) -> impl Iterator<Item = &Manifests> {
        let (applied, groups) = match &self.action {
            Action::Apply(manifests, ..) => (Some(manifests), &[][..]),
            Action::Release(step) => (Some(&step.manifests), &[][..]),
            Action::Delete(groups, _) | Action::Wait(groups, _) => (None, &groups[..]),
            Action::Reach(_) | Action::Scale(..) | Action::Swap(..) => (None, &[][..]),
        };
        applied.into_iter().chain(groups.iter().filter_map(|Group(_, targets)| targets.manifests()))
    }

    /// The objects that the step takes from each of its sets of manifests.
    pub fn picked(&self) -> Result<Vec<Picked<'_>>, InputError> {
        match &self.action {
            Action::Apply(manifests, event, _) => Ok(vec![manifests.to_write(*event)?]),
            Action::Release(step) => {
                let mut events = vec![HookEvent::Install, HookEvent::Upgrade];
                if step.release.test {
                    events.push(HookEvent::Test);
                }
                let without_notes = |picked| Picked { notes: Vec::new(), ..picked };
                events.into_iter().map(|event| step.manifests.for_event(event).map(without_notes)).collect()
            }
            _ => self.manifests().map(Manifests::to_find).collect(),
        }
    }
}

impl Script {
    /// The manifests of the steps that apply.
    pub fn written(&self) -> impl Iterator<Item = &Manifest> {
        let applies = self.0.iter().filter(|spec| matches!(spec.action, Action::Apply(..) | Action::Release(_)));
        applies.flat_map(StepSpec::manifests).flat_map(|manifests| manifests.objects().unwrap_or_default())
    }

    /// Whether the step that has run out of time is a network wait.
    pub fn has_stopped_at_network_wait(&self, report: &Report) -> bool {
        let mut steps = self.0.iter().zip(&report.steps);
        steps.any(|(spec, step)| step.status == StepStatus::Error && matches!(spec.action, Action::Reach(_)))
    }
}
