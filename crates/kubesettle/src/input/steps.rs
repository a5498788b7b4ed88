//! What each step of a plan or a Zarf package is to do.

use kubesettle_core::internal::model::Ownership;
use kubesettle_core::internal::spec::Goal;
use kubesettle_core::internal::task::{DeleteSettings, Endpoint, ScaleSpec};

use super::manifest::{Manifest, Picked};
use crate::yaml::Document;
use crate::{HelmEvent, InputError, Location, Manifests, ObjectName, Report, StepStatus, SwapOptions, Targets};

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
    Delete(Vec<Group>, DeleteSettings),
    Wait(Vec<Group>, Goal),
    Reach(Endpoint),
    Scale(ObjectName, ScaleSpec),
    Swap([ObjectName; 2], Box<SwapOptions>),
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
            Action::Delete(groups, _) | Action::Wait(groups, _) => (None, &groups[..]),
            Action::Reach(_) | Action::Scale(..) | Action::Swap(..) => (None, &[][..]),
        };
        applied.into_iter().chain(groups.iter().filter_map(|Group(_, targets)| targets.manifests()))
    }

    /// The objects that the step takes from each of its sets of manifests.
    pub fn picked(&self) -> Result<Vec<Picked<'_>>, InputError> {
        match self.action {
            Action::Apply(_, event, _) => self.manifests().map(|manifests| manifests.to_write(event)).collect(),
            _ => self.manifests().map(Manifests::to_find).collect(),
        }
    }
}

impl Script {
    /// The manifests of the steps that apply.
    pub fn written(&self) -> impl Iterator<Item = &Manifest> {
        let applies = self.0.iter().filter(|spec| matches!(spec.action, Action::Apply(..)));
        applies.flat_map(StepSpec::manifests).flat_map(|manifests| manifests.objects().unwrap_or_default())
    }

    /// Whether the step that has run out of time is a network wait.
    pub fn has_stopped_at_network_wait(&self, report: &Report) -> bool {
        let mut steps = self.0.iter().zip(&report.steps);
        steps.any(|(spec, step)| step.status == StepStatus::Error && matches!(spec.action, Action::Reach(_)))
    }
}
