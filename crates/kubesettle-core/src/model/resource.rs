//! A kind as the API serves it.

use std::sync::LazyLock;

pub use super::kinds::is_built_in_group;
use super::kinds::{BUILT_IN_KINDS, BuiltInKind};
use crate::json::{Json, Text, items, json, text};

/// One version of one kind, with what is needed to address it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Resource {
    /// Empty for the core group.
    pub group: Text,
    /// Such as `v1`.
    pub version: Text,
    /// Such as `Deployment`.
    pub kind: Text,
    /// The name in URLs, such as `deployments`.
    pub plural: Text,
    /// Whether its objects live in namespaces.
    pub namespaced: bool,
}

impl Resource {
    /// What a kind most likely is, where no server can tell.
    pub fn guess(group: &str, version: &str, kind: &str, namespaced: bool) -> Self {
        Self {
            group: group.into(),
            version: version.into(),
            kind: kind.into(),
            plural: usual_plural(kind).into(),
            namespaced,
        }
    }

    /// This version of a built-in kind.
    pub const fn of_built_in(kind: &BuiltInKind, version: &'static str) -> Self {
        let mut resource = namespaced(kind.group, version, kind.kind, kind.plural);
        resource.namespaced = kind.namespaced;
        resource
    }

    /// The `apiVersion` of its objects, such as `apps/v1`.
    pub fn api_version(&self) -> String {
        if self.group.is_empty() { self.version.to_string() } else { format!("{}/{}", self.group, self.version) }
    }

    /// Whether this is any version of that kind.
    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind == kind && self.group == group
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
        let field = |name: &str| text(&spec[name]).into();
        Self {
            group: field("group"),
            version: field("version"),
            kind: field("kind"),
            plural: field("plural"),
            namespaced: spec["namespaced"] == true,
        }
    }

    /// The name of its CustomResourceDefinition, if it has one.
    pub fn crd_name(&self) -> String {
        format!("{}.{}", self.plural, self.group)
    }

    pub(crate) fn discovery_name(&self) -> String {
        format!("{}.{}.{}", self.plural, self.version, self.group)
    }

    /// The resources that a CustomResourceDefinition makes the server serve, one for each version.
    pub fn defined_by(definition: &Json) -> Vec<Self> {
        let spec = &definition["spec"];
        let text = |json: &Json| json.as_str().map(|text| text.into());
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
        self.built_in_kind().is_some_and(|kind| kind.holds_data)
    }

    /// Its row in the table of built-in kinds, if it has one.
    pub fn built_in_kind(&self) -> Option<&'static BuiltInKind> {
        BuiltInKind::find(&self.group, &self.kind)
    }

    /// Whether Kubernetes itself serves this kind.
    pub fn is_built_in(&self) -> bool {
        is_built_in_group(&self.group)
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

pub(crate) const fn namespaced(
    group: &'static str,
    version: &'static str,
    kind: &'static str,
    plural: &'static str,
) -> Resource {
    Resource {
        // The empty literal points to no memory, and profiles show time in `memcmp` for it. An inline text has a buffer.
        group: if group.is_empty() { Text::new_inline("") } else { Text::new_static(group) },
        version: Text::new_static(version),
        kind: Text::new_static(kind),
        plural: Text::new_static(plural),
        namespaced: true,
    }
}

/// The preferred version of the built-in kind with this name.
const fn built_in(kind: &str) -> Resource {
    let kind = BuiltInKind::named_in_const(kind);
    Resource::of_built_in(kind, kind.versions[0])
}

/// Namespaces.
pub const NAMESPACES: Resource = built_in("Namespace");
pub const NODES: Resource = built_in("Node");
pub const STORAGE_CLASSES: Resource = built_in("StorageClass");
pub const INGRESS_CLASSES: Resource = built_in("IngressClass");
/// CustomResourceDefinitions.
pub const CRDS: Resource = built_in("CustomResourceDefinition");
/// Stands for the server's list of what it serves, with one object for each resource. It cannot be watched.
pub const DISCOVERY: Resource = {
    let mut resource = namespaced("", "v1", "APIResource", "the served kinds");
    resource.namespaced = false;
    resource
};
/// Pods.
pub const PODS: Resource = built_in("Pod");
pub const EVENTS: Resource = built_in("Event");
/// PersistentVolumeClaims.
pub const PVCS: Resource = built_in("PersistentVolumeClaim");
/// PersistentVolumes.
pub const VOLUMES: Resource = built_in("PersistentVolume");
pub const SERVICE_ACCOUNTS: Resource = built_in("ServiceAccount");
pub const RESOURCE_QUOTAS: Resource = built_in("ResourceQuota");
pub const SERVICES: Resource = built_in("Service");
pub const REPLICATION_CONTROLLERS: Resource = built_in("ReplicationController");
pub const DEPLOYMENTS: Resource = built_in("Deployment");
pub const DAEMON_SETS: Resource = built_in("DaemonSet");
/// StatefulSets.
pub const STATEFUL_SETS: Resource = built_in("StatefulSet");
pub const REPLICA_SETS: Resource = built_in("ReplicaSet");
pub const CONTROLLER_REVISIONS: Resource = built_in("ControllerRevision");
/// Jobs.
pub const JOBS: Resource = built_in("Job");
pub const ENDPOINT_SLICES: Resource = built_in("EndpointSlice");
/// ConfigMaps.
pub const CONFIG_MAPS: Resource = built_in("ConfigMap");
/// Secrets, whose values are hidden in all output.
pub const SECRETS: Resource = built_in("Secret");
/// Leases.
pub const LEASES: Resource = built_in("Lease");
/// HorizontalPodAutoscalers.
pub const AUTOSCALERS: Resource = built_in("HorizontalPodAutoscaler");

/// Resources that every conformant cluster serves, with their short names. They need no discovery request.
pub static WELL_KNOWN: LazyLock<Vec<(Resource, &[&str])>> = LazyLock::new(|| {
    let kinds = BUILT_IN_KINDS.iter().filter(|kind| kind.well_known);
    kinds.map(|kind| (Resource::of_built_in(kind, kind.versions[0]), kind.short_names)).collect()
});
