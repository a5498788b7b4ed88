//! What each step of a plan or a Zarf package is to do.

use kubesettle_core::internal::commands::{DeleteSettings, Endpoint, ScaleOrder};
use kubesettle_core::internal::model::Ownership;
use kubesettle_core::internal::spec::Goal;

use super::manifest::{Manifest, Picked};
use crate::yaml::Document;
use crate::{HelmEvent, InputError, Location, Manifests, ObjectName, Report, StepStatus, SwapOptions, Targets};

/// Each step lists all those before it.
const MAX_STEPS: usize = 1000;

/// Whether the step from this source may follow so many others.
pub fn check_room_for_step(earlier: usize, source: &Document) -> Result<(), InputError> {
    if earlier < MAX_STEPS {
        Ok(())
    } else {
        Err(source.fault(format!("with this, there are more than {MAX_STEPS} steps")))
    }
}

/// Objects, in this namespace if not in the step's.
pub struct Group(pub Option<String>, pub Targets);

pub enum Action {
    Apply(Manifests, Option<HelmEvent>, Ownership),
    Delete(Vec<Group>, DeleteSettings),
    Wait(Vec<Group>, Goal),
    Reach(Endpoint),
    Scale(ObjectName, ScaleOrder),
    Swap([ObjectName; 2], Box<SwapOptions>),
}

pub struct StepSpec {
    pub location: Location,
    /// In place of the command's.
    pub namespace: Option<String>,
    pub action: Action,
}

/// One recipe for each step of an outline.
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

    /// What it takes of each set of manifests.
    pub fn picked(&self) -> Result<Vec<Picked<'_>>, InputError> {
        let event = if let Action::Apply(_, event, _) = self.action { Some(event) } else { None };
        self.manifests().map(|it| event.map_or_else(|| it.to_find(), |event| it.to_write(event))).collect()
    }
}

impl Script {
    /// The manifests of the steps that apply.
    pub fn written(&self) -> impl Iterator<Item = &Manifest> {
        let applies = self.0.iter().filter(|recipe| matches!(recipe.action, Action::Apply(..)));
        applies.flat_map(StepSpec::manifests).flat_map(|manifests| manifests.objects().unwrap_or_default())
    }

    /// Whether the step that has run out of time is a network wait.
    pub fn has_stopped_at_network_wait(&self, report: &Report) -> bool {
        let mut steps = self.0.iter().zip(&report.steps);
        steps.any(|(recipe, step)| step.status == StepStatus::Error && matches!(recipe.action, Action::Reach(_)))
    }
}
