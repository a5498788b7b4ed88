//! The table of facts about the kinds that Kubernetes itself serves, up to 1.37 and with the alpha ones.
//!
//! A plain fact about a built-in kind belongs in its row of [`BUILT_IN_KINDS`]. How a kind is judged is in `rules`.

/// The order of kinds within a wave. A group is written concurrently, once the previous group has been accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum WriteGroup {
    /// Namespaces and CRDs, without which other objects cannot be created.
    Foundations,
    /// What the server or a controller looks up as soon as a binding, token Secret, PVC or Ingress is written.
    Prerequisites,
    /// Every built-in kind that is in no other group.
    Configuration,
    /// The kinds that run or scale pods.
    Workloads,
    /// Webhooks, admission policies and API services. They come after the workloads, which may be what serves them.
    Admission,
    /// The kinds that are not built in.
    CustomResources,
}

/// One row of [`BUILT_IN_KINDS`].
#[derive(Clone, Copy, Debug)]
pub struct BuiltInKind {
    /// Empty for the core group.
    pub group: &'static str,
    /// Such as `Deployment`.
    pub kind: &'static str,
    /// The versions that we assume where discovery cannot be read, the preferred one first.
    ///
    /// If there are none, only the kind's name is known, and `plural` and `namespaced` mean nothing.
    pub versions: &'static [&'static str],
    /// The name in URLs, such as `deployments`.
    pub plural: &'static str,
    /// Whether its objects live in namespaces.
    pub namespaced: bool,
    /// Such as `deploy`.
    pub short_names: &'static [&'static str],
    /// Whether it is used without a discovery request. Every conformant cluster must serve such a kind.
    pub well_known: bool,
    /// When it is written within a wave. With `None`, that follows from `runs_pods` and from its API group.
    pub write_group: Option<WriteGroup>,
    /// Whether deleting one of its objects can delete data that no manifest brings back.
    pub holds_data: bool,
    /// Whether it is a pod, or has a pod template at `spec.template`.
    pub runs_pods: bool,
    /// Whether its controller rolls out a new pod template, so that `kubectl rollout status` takes it.
    pub rolls_out: bool,
    /// Whether `spec.replicas` says how many pods it should have.
    pub has_replicas: bool,
    /// Whether Pulumi's `skipAwait` annotation also skips the wait for its deletion.
    pub pulumi_skips_delete: bool,
}

const CORE: &str = "";
const ADMISSION: &str = "admissionregistration.k8s.io";
const AUTHENTICATION: &str = "authentication.k8s.io";
const AUTHORIZATION: &str = "authorization.k8s.io";
const CERTIFICATES: &str = "certificates.k8s.io";
const COORDINATION: &str = "coordination.k8s.io";
const FLOW_CONTROL: &str = "flowcontrol.apiserver.k8s.io";
const NETWORKING: &str = "networking.k8s.io";
const RBAC: &str = "rbac.authorization.k8s.io";
const RESOURCE: &str = "resource.k8s.io";
const SCHEDULING: &str = "scheduling.k8s.io";
const STORAGE: &str = "storage.k8s.io";

/// Every built-in kind. As in discovery, an earlier row has priority, so `Event` alone means the core group's.
#[rustfmt::skip]
pub const BUILT_IN_KINDS: &[BuiltInKind] = &[
    namespaced(CORE, "ConfigMap", "configmaps").short(&["cm"]),
    namespaced(CORE, "Endpoints", "endpoints").short(&["ep"]),
    namespaced(CORE, "Event", "events").short(&["ev"]),
    namespaced(CORE, "LimitRange", "limitranges").short(&["limits"]),
    cluster_wide(CORE, "Namespace", "namespaces").short(&["ns"])
        .written_with(WriteGroup::Foundations).holds_data().pulumi_skips_delete(),
    cluster_wide(CORE, "Node", "nodes").short(&["no"]),
    namespaced(CORE, "PersistentVolumeClaim", "persistentvolumeclaims").short(&["pvc"]).holds_data(),
    cluster_wide(CORE, "PersistentVolume", "persistentvolumes").short(&["pv"]).holds_data(),
    namespaced(CORE, "Pod", "pods").short(&["po"]).well_known().runs_pods().pulumi_skips_delete(),
    namespaced(CORE, "PodTemplate", "podtemplates"),
    namespaced(CORE, "ReplicationController", "replicationcontrollers").short(&["rc"])
        .well_known().runs_pods().has_replicas().pulumi_skips_delete(),
    namespaced(CORE, "ResourceQuota", "resourcequotas").short(&["quota"]),
    namespaced(CORE, "Secret", "secrets"),
    namespaced(CORE, "ServiceAccount", "serviceaccounts").short(&["sa"]).written_with(WriteGroup::Prerequisites),
    namespaced(CORE, "Service", "services").short(&["svc"]).well_known(),

    namespaced("apps", "ControllerRevision", "controllerrevisions"),
    namespaced("apps", "DaemonSet", "daemonsets").short(&["ds"])
        .well_known().runs_pods().rolls_out().pulumi_skips_delete(),
    namespaced("apps", "Deployment", "deployments").short(&["deploy"])
        .well_known().runs_pods().rolls_out().has_replicas().pulumi_skips_delete(),
    namespaced("apps", "ReplicaSet", "replicasets").short(&["rs"]).well_known().runs_pods().has_replicas(),
    namespaced("apps", "StatefulSet", "statefulsets").short(&["sts"])
        .well_known().runs_pods().rolls_out().has_replicas().pulumi_skips_delete(),
    namespaced("autoscaling", "HorizontalPodAutoscaler", "horizontalpodautoscalers").short(&["hpa"])
        .versions(&["v2", "v1"]),
    namespaced("batch", "CronJob", "cronjobs").short(&["cj"]),
    namespaced("batch", "Job", "jobs").well_known().runs_pods().pulumi_skips_delete(),
    namespaced("policy", "PodDisruptionBudget", "poddisruptionbudgets").short(&["pdb"]),

    cluster_wide(NETWORKING, "IngressClass", "ingressclasses").written_with(WriteGroup::Prerequisites),
    namespaced(NETWORKING, "Ingress", "ingresses").short(&["ing"]),
    namespaced(NETWORKING, "NetworkPolicy", "networkpolicies").short(&["netpol"]),
    cluster_wide(RBAC, "ClusterRoleBinding", "clusterrolebindings"),
    cluster_wide(RBAC, "ClusterRole", "clusterroles").written_with(WriteGroup::Prerequisites),
    namespaced(RBAC, "RoleBinding", "rolebindings"),
    namespaced(RBAC, "Role", "roles").written_with(WriteGroup::Prerequisites),
    cluster_wide(STORAGE, "CSIDriver", "csidrivers"),
    cluster_wide(STORAGE, "StorageClass", "storageclasses").short(&["sc"]).written_with(WriteGroup::Prerequisites),
    cluster_wide(ADMISSION, "MutatingWebhookConfiguration", "mutatingwebhookconfigurations"),
    cluster_wide(ADMISSION, "ValidatingWebhookConfiguration", "validatingwebhookconfigurations"),
    cluster_wide("apiextensions.k8s.io", "CustomResourceDefinition", "customresourcedefinitions").short(&["crd"])
        .written_with(WriteGroup::Foundations).holds_data(),
    cluster_wide("apiregistration.k8s.io", "APIService", "apiservices"),
    cluster_wide(SCHEDULING, "PriorityClass", "priorityclasses").short(&["pc"]),
    namespaced(COORDINATION, "Lease", "leases"),
    namespaced("discovery.k8s.io", "EndpointSlice", "endpointslices"),

    // These are known only by name, so that a misspelt kind can be told from them when no server can be asked.
    name_only(CORE, "Binding"),
    name_only(CORE, "ComponentStatus"),
    name_only(ADMISSION, "MutatingAdmissionPolicy"),
    name_only(ADMISSION, "MutatingAdmissionPolicyBinding"),
    name_only(ADMISSION, "ValidatingAdmissionPolicy"),
    name_only(ADMISSION, "ValidatingAdmissionPolicyBinding"),
    name_only(AUTHENTICATION, "SelfSubjectReview"),
    name_only(AUTHENTICATION, "TokenRequest"),
    name_only(AUTHENTICATION, "TokenReview"),
    name_only(AUTHORIZATION, "LocalSubjectAccessReview"),
    name_only(AUTHORIZATION, "SelfSubjectAccessReview"),
    name_only(AUTHORIZATION, "SelfSubjectRulesReview"),
    name_only(AUTHORIZATION, "SubjectAccessReview"),
    name_only("autoscaling", "Scale"),
    name_only(CERTIFICATES, "CertificateSigningRequest"),
    name_only(CERTIFICATES, "ClusterTrustBundle"),
    name_only(CERTIFICATES, "PodCertificateRequest"),
    name_only(COORDINATION, "LeaseCandidate"),
    name_only("events.k8s.io", "Event"),
    name_only(FLOW_CONTROL, "FlowSchema"),
    name_only(FLOW_CONTROL, "PriorityLevelConfiguration"),
    name_only(NETWORKING, "IPAddress"),
    name_only(NETWORKING, "ServiceCIDR"),
    name_only("node.k8s.io", "RuntimeClass"),
    name_only("policy", "Eviction"),
    name_only(RESOURCE, "DeviceClass"),
    name_only(RESOURCE, "DeviceTaintRule"),
    name_only(RESOURCE, "ResourceClaim"),
    name_only(RESOURCE, "ResourceClaimTemplate"),
    name_only(RESOURCE, "ResourcePoolStatusRequest"),
    name_only(RESOURCE, "ResourceSlice"),
    name_only(SCHEDULING, "CompositePodGroup"),
    name_only(SCHEDULING, "PodGroup"),
    name_only(SCHEDULING, "Workload"),
    name_only(STORAGE, "CSINode"),
    name_only(STORAGE, "CSIStorageCapacity"),
    name_only(STORAGE, "VolumeAttachment"),
    name_only(STORAGE, "VolumeAttributesClass"),
];

impl BuiltInKind {
    /// The row of this kind in this API group.
    pub fn find(group: &str, kind: &str) -> Option<&'static Self> {
        BUILT_IN_KINDS.iter().find(|row| row.kind == kind && row.group == group)
    }

    /// The first row of this kind, in any API group.
    pub fn named(kind: &str) -> Option<&'static Self> {
        BUILT_IN_KINDS.iter().find(|row| row.kind == kind)
    }

    /// The rows of this API group.
    pub fn in_group(group: &str) -> impl Iterator<Item = &'static Self> {
        BUILT_IN_KINDS.iter().filter(move |row| row.group == group)
    }

    /// Like [`Self::named`], for use in a constant. A kind that has no row stops the build.
    pub(super) const fn named_in_const(kind: &str) -> &'static Self {
        let mut index = 0;
        // `==` on text cannot be used in a constant.
        while !BUILT_IN_KINDS[index].kind.eq_ignore_ascii_case(kind) {
            index += 1;
        }
        &BUILT_IN_KINDS[index]
    }
}

/// Whether Kubernetes itself serves this group. Some under `k8s.io`, such as Gateway API's, are add-ons.
pub fn is_built_in_group(group: &str) -> bool {
    if group.ends_with(".k8s.io") {
        return BuiltInKind::in_group(group).next().is_some();
    }
    // A CRD's group must have a dot.
    !group.contains('.')
}

const fn name_only(group: &'static str, kind: &'static str) -> BuiltInKind {
    BuiltInKind {
        group,
        kind,
        versions: &[],
        plural: "",
        namespaced: false,
        short_names: &[],
        well_known: false,
        write_group: None,
        holds_data: false,
        runs_pods: false,
        rolls_out: false,
        has_replicas: false,
        pulumi_skips_delete: false,
    }
}

const fn cluster_wide(group: &'static str, kind: &'static str, plural: &'static str) -> BuiltInKind {
    BuiltInKind { versions: &["v1"], plural, ..name_only(group, kind) }
}

const fn namespaced(group: &'static str, kind: &'static str, plural: &'static str) -> BuiltInKind {
    BuiltInKind { namespaced: true, ..cluster_wide(group, kind, plural) }
}

/// Each of these sets one column of a row.
impl BuiltInKind {
    const fn versions(self, versions: &'static [&'static str]) -> Self {
        Self { versions, ..self }
    }

    const fn short(self, short_names: &'static [&'static str]) -> Self {
        Self { short_names, ..self }
    }

    const fn written_with(self, group: WriteGroup) -> Self {
        Self { write_group: Some(group), ..self }
    }

    const fn well_known(self) -> Self {
        Self { well_known: true, ..self }
    }

    const fn holds_data(self) -> Self {
        Self { holds_data: true, ..self }
    }

    const fn runs_pods(self) -> Self {
        Self { runs_pods: true, ..self }
    }

    const fn rolls_out(self) -> Self {
        Self { rolls_out: true, ..self }
    }

    const fn has_replicas(self) -> Self {
        Self { has_replicas: true, ..self }
    }

    const fn pulumi_skips_delete(self) -> Self {
        Self { pulumi_skips_delete: true, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::resource::usual_plural;

    #[test]
    fn each_kind_has_one_row_with_its_usual_plural() {
        for row in BUILT_IN_KINDS {
            let rows = BuiltInKind::in_group(row.group).filter(|other| other.kind == row.kind);
            assert_eq!(rows.count(), 1, "{row:?}");
            assert!(is_built_in_group(row.group), "{row:?}");
            assert!(row.versions.is_empty() || row.plural == usual_plural(row.kind), "{row:?}");
        }
    }
}
