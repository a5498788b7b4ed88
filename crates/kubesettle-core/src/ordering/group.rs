//! The order of kinds within a wave.

pub use crate::model::kinds::WriteGroup;
use crate::model::resource::Resource;

impl WriteGroup {
    /// The group in which objects of this resource are written.
    pub fn of(resource: &Resource) -> Self {
        if resource.is("apps.openshift.io", "DeploymentConfig") {
            return Self::Workloads;
        }
        if !resource.is_built_in() {
            return Self::CustomResources;
        }
        if let Some(kind) = resource.built_in_kind() {
            if let Some(group) = kind.write_group {
                return group;
            }
            if kind.runs_pods {
                return Self::Workloads;
            }
        }
        // This also serves a kind that is newer than the table.
        match &*resource.group {
            "apps" | "batch" | "autoscaling" => Self::Workloads,
            "admissionregistration.k8s.io" | "apiregistration.k8s.io" => Self::Admission,
            _ => Self::Configuration,
        }
    }
}
