//! Narrows the targets of `rollout status` to the kinds that have a rollout.

use kubesettle_core::internal::model::Resource;
use kubesettle_core::internal::tracker::Subjects;

use super::ResolveError;
use crate::client::api::Halt;
use crate::{Outcome, Targets};

fn rolls_out(resource: &Resource) -> bool {
    resource.group == "apps" && ["Deployment", "DaemonSet", "StatefulSet"].contains(&&*resource.kind)
        || resource.is("apps.openshift.io", "DeploymentConfig")
}

/// Manifests may hold other objects beside the workloads. Naming another kind is a mistake.
pub fn only(mut subjects: Subjects, targets: &Targets) -> Result<Subjects, ResolveError> {
    let other = match &mut subjects {
        Subjects::Objects(specs) => {
            if targets.manifests().is_some() && specs.iter().any(|spec| rolls_out(&spec.resource)) {
                specs.retain(|spec| rolls_out(&spec.resource));
            }
            specs.iter().map(|spec| &spec.resource).find(|resource| !rolls_out(resource))
        }
        Subjects::Selected(resources, ..) => resources.iter().find(|resource| !rolls_out(resource)),
    };
    match other.map(|other| format!("a {} has no rollout; use `wait` for it", other.kind)) {
        Some(cause) => Err(ResolveError::Cluster(Halt(Outcome::Failed, cause))),
        None => Ok(subjects),
    }
}
