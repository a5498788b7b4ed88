//! A kind as the API serves it.

use std::borrow::Cow;

use crate::json::{Json, items, json, text};

/// One version of one kind, with what is needed to address it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Resource {
    /// Empty for the core group.
    pub group: Cow<'static, str>,
    /// Such as `v1`.
    pub version: Cow<'static, str>,
    /// Such as `Deployment`.
    pub kind: Cow<'static, str>,
    /// The name in URLs, such as `deployments`.
    pub plural: Cow<'static, str>,
    /// Whether its objects live in namespaces.
    pub namespaced: bool,
}

impl Resource {
    /// What a kind most likely is, where no server can tell.
    pub fn guess(group: &str, version: &str, kind: &str, namespaced: bool) -> Self {
        let plural = usual_plural(kind).into();
        let [group, version, kind] = [group, version, kind].map(|text| text.to_owned().into());
        Self { group, version, kind, plural, namespaced }
    }

    /// As a manifest has it, such as `apps/v1`.
    pub fn api_version(&self) -> String {
        if self.group.is_empty() { self.version.to_string() } else { format!("{}/{}", self.group, self.version) }
    }

    /// Whether this is any version of that kind.
    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.group == group && self.kind == kind
    }

    /// The object that stands for it in [`DISCOVERY`].
    pub fn to_discovery_entry(&self) -> Json {
        let Self { group, version, kind, plural, namespaced } = self;
        let spec =
            json!({"group": group, "version": version, "kind": kind, "plural": plural, "namespaced": namespaced});
        json!({"metadata": {"name": self.discovery_name()}, "spec": spec})
    }

    pub(crate) fn from_discovery_entry(entry: &Json) -> Self {
        let spec = &entry["spec"];
        let [group, version, kind, plural] =
            ["group", "version", "kind", "plural"].map(|field| text(&spec[field]).to_owned().into());
        Self { group, version, kind, plural, namespaced: spec["namespaced"] == true }
    }

    /// The name of its CustomResourceDefinition, if it has one.
    pub fn definition_name(&self) -> String {
        format!("{}.{}", self.plural, self.group)
    }

    pub(crate) fn discovery_name(&self) -> String {
        format!("{}.{}.{}", self.plural, self.version, self.group)
    }

    /// The resources that a CustomResourceDefinition makes the server serve, one for each version.
    pub fn defined_by(definition: &Json) -> Vec<Self> {
        let spec = &definition["spec"];
        let text = |json: &Json| json.as_str().map(|text| text.to_owned().into());
        let versions = items(&spec["versions"]).iter().filter(|version| version["served"] == true);
        let resources = versions.filter_map(|version| {
            Some(Self {
                group: text(&spec["group"])?,
                version: text(&version["name"])?,
                kind: text(&spec["names"]["kind"])?,
                plural: text(&spec["names"]["plural"])?,
                namespaced: spec["scope"] == "Namespaced",
            })
        });
        resources.collect()
    }

    /// A CRD's storage version, which can be read without a conversion webhook, or else any version that it serves.
    pub(crate) fn stored_by(definition: &Json) -> Option<Self> {
        let stored = items(&definition["spec"]["versions"]).iter().find(|version| version["storage"] == true);
        let is_stored = |resource: &Self| stored.is_some_and(|version| version["name"] == *resource.version);
        Self::defined_by(definition).into_iter().max_by_key(is_stored)
    }

    /// Whether deleting one of its objects can delete data that no manifest brings back.
    pub fn holds_data(&self) -> bool {
        self.is_built_in()
            && ["PersistentVolumeClaim", "PersistentVolume", "Namespace", "CustomResourceDefinition"]
                .contains(&&*self.kind)
    }

    /// Whether Kubernetes itself serves this kind.
    pub fn is_built_in(&self) -> bool {
        is_built_in_group(&self.group)
    }
}

/// Whether Kubernetes itself serves this group. Some under `k8s.io`, such as Gateway API's, are add-ons.
pub fn is_built_in_group(group: &str) -> bool {
    match group.strip_suffix(".k8s.io") {
        Some(short) => BUILT_IN_GROUPS.contains(&short),
        // A CRD's group must have a dot.
        None => !group.contains('.'),
    }
}

/// The plural that a kind has by convention.
pub fn usual_plural(kind: &str) -> String {
    let singular = kind.to_lowercase();
    match singular.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o', 'u'])) {
        Some(stem) => format!("{stem}ies"),
        None if singular.ends_with("endpoints") => singular,
        None if ["s", "x", "ch", "sh"].iter().any(|ending| singular.ends_with(ending)) => singular + "es",
        None => singular + "s",
    }
}

/// The group in an `apiVersion`, which is empty for the core group.
pub fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

const BUILT_IN_GROUPS: [&str; 16] = [
    "admissionregistration",
    "apiextensions",
    "apiregistration",
    "authentication",
    "authorization",
    "certificates",
    "coordination",
    "discovery",
    "events",
    "flowcontrol.apiserver",
    "networking",
    "node",
    "rbac.authorization",
    "resource",
    "scheduling",
    "storage",
];

pub(crate) const fn namespaced(
    group: &'static str,
    version: &'static str,
    kind: &'static str,
    plural: &'static str,
) -> Resource {
    use Cow::Borrowed;
    Resource {
        group: Borrowed(group),
        version: Borrowed(version),
        kind: Borrowed(kind),
        plural: Borrowed(plural),
        namespaced: true,
    }
}

const fn cluster_wide(group: &'static str, kind: &'static str, plural: &'static str) -> Resource {
    let mut resource = namespaced(group, "v1", kind, plural);
    resource.namespaced = false;
    resource
}

/// Namespaces.
pub const NAMESPACES: Resource = cluster_wide("", "Namespace", "namespaces");
pub const NODES: Resource = cluster_wide("", "Node", "nodes");
pub const STORAGE_CLASSES: Resource = cluster_wide("storage.k8s.io", "StorageClass", "storageclasses");
pub const INGRESS_CLASSES: Resource = cluster_wide("networking.k8s.io", "IngressClass", "ingressclasses");
/// CustomResourceDefinitions.
pub const DEFINITIONS: Resource =
    cluster_wide("apiextensions.k8s.io", "CustomResourceDefinition", "customresourcedefinitions");
/// Stands for the server's list of what it serves, with one object for each resource. It cannot be watched.
pub const DISCOVERY: Resource = cluster_wide("", "APIResource", "the served kinds");
pub const PODS: Resource = namespaced("", "v1", "Pod", "pods");
pub const EVENTS: Resource = namespaced("", "v1", "Event", "events");
/// PersistentVolumeClaims.
pub const CLAIMS: Resource = namespaced("", "v1", "PersistentVolumeClaim", "persistentvolumeclaims");
pub const SERVICES: Resource = namespaced("", "v1", "Service", "services");
pub const REPLICATION_CONTROLLERS: Resource = namespaced("", "v1", "ReplicationController", "replicationcontrollers");
pub const DEPLOYMENTS: Resource = namespaced("apps", "v1", "Deployment", "deployments");
pub const DAEMON_SETS: Resource = namespaced("apps", "v1", "DaemonSet", "daemonsets");
pub const STATEFUL_SETS: Resource = namespaced("apps", "v1", "StatefulSet", "statefulsets");
pub const REPLICA_SETS: Resource = namespaced("apps", "v1", "ReplicaSet", "replicasets");
pub const CONTROLLER_REVISIONS: Resource = namespaced("apps", "v1", "ControllerRevision", "controllerrevisions");
pub const JOBS: Resource = namespaced("batch", "v1", "Job", "jobs");
pub const ENDPOINT_SLICES: Resource = namespaced("discovery.k8s.io", "v1", "EndpointSlice", "endpointslices");
/// Where a plan keeps its state.
pub const CONFIG_MAPS: Resource = namespaced("", "v1", "ConfigMap", "configmaps");
/// Their values are hidden in all output.
pub const SECRETS: Resource = namespaced("", "v1", "Secret", "secrets");
pub const LEASES: Resource = namespaced("coordination.k8s.io", "v1", "Lease", "leases");
/// HorizontalPodAutoscalers.
pub const AUTOSCALERS: Resource =
    namespaced("autoscaling", "v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers");

/// Resources that every conformant cluster serves, with their short names. They need no discovery request.
pub const WELL_KNOWN: &[(Resource, &[&str])] = &[
    (PODS, &["po"]),
    (SERVICES, &["svc"]),
    (REPLICATION_CONTROLLERS, &["rc"]),
    (DEPLOYMENTS, &["deploy"]),
    (DAEMON_SETS, &["ds"]),
    (STATEFUL_SETS, &["sts"]),
    (REPLICA_SETS, &["rs"]),
    (JOBS, &[]),
];
