//! The order of kinds within a wave. A group is written side by side, once the group before has been accepted.

use crate::model::resource::Resource;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    Foundations,
    /// What the server or a controller looks up as soon as a binding, token Secret, claim or Ingress is written.
    Referents,
    Configuration,
    Workloads,
    /// After the workloads, which may be what serves them.
    Admission,
    CustomResources,
}

impl Group {
    pub fn of(resource: &Resource) -> Self {
        match (&*resource.group, &*resource.kind) {
            ("apps.openshift.io", "DeploymentConfig") => Self::Workloads,
            _ if !resource.is_built_in() => Self::CustomResources,
            (_, "Namespace" | "CustomResourceDefinition") => Self::Foundations,
            (_, "ServiceAccount" | "Role" | "ClusterRole" | "StorageClass" | "IngressClass") => Self::Referents,
            ("apps" | "batch" | "autoscaling", _) | (_, "Pod" | "ReplicationController") => Self::Workloads,
            ("admissionregistration.k8s.io" | "apiregistration.k8s.io", _) => Self::Admission,
            _ => Self::Configuration,
        }
    }
}
