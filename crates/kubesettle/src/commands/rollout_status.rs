//! `rollout status`: a wait for workloads only, by their rules and not by their annotations.

use kubesettle_core::internal::model::Resource;
use kubesettle_core::internal::spec::Goal;
use kubesettle_core::internal::tracker::Subjects;

use super::wait::Until;
use super::{Cluster, Operation};
use crate::client::api::EarlyExit;
use crate::client::resolve::ResolveError;
use crate::{Outcome, Targets, WaitOptions};

impl Cluster {
    /// What `rollout status` runs.
    #[doc(hidden)]
    pub fn rollout_status(
        &self,
        targets: Targets,
        options: &WaitOptions,
        revision: Option<u64>,
        checks_once: bool,
    ) -> Operation {
        let until = if checks_once { Until::FirstVerdicts } else { Until::Settled };
        self.wait_for(targets, options, Ok(Goal::RolledOut { revision }), until)
    }
}

fn rolls_out(resource: &Resource) -> bool {
    resource.built_in_kind().is_some_and(|kind| kind.rolls_out) || resource.is("apps.openshift.io", "DeploymentConfig")
}

/// Manifests may hold other objects beside the workloads. Naming another kind is a mistake.
pub fn keep_workloads(subjects: &mut Subjects, targets: &Targets) -> Result<(), ResolveError> {
    let other = match subjects {
        Subjects::Objects(specs) => {
            if targets.manifests().is_some() && specs.iter().any(|spec| rolls_out(&spec.resource)) {
                specs.retain(|spec| rolls_out(&spec.resource));
            }
            specs.iter().map(|spec| &spec.resource).find(|resource| !rolls_out(resource))
        }
        Subjects::Selected(resources, ..) => resources.iter().find(|resource| !rolls_out(resource)),
    };
    let Some(other) = other else { return Ok(()) };
    Err(ResolveError::Cluster(EarlyExit(
        Outcome::Failed,
        format!("a {} has no rollout; use `wait` for it", other.kind),
    )))
}
