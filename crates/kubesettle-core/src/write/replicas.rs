//! Decides whether the replica count is the manifest's or an autoscaler's.

use super::WritePlanner;
use super::managed_fields::{Entry, ManagedFields};
use crate::json::{Json, text};
use crate::model::field_path::FieldPath;
use crate::model::ownership::UNKNOWN_MANAGER;
use crate::model::resource::Resource;

/// The manager that a HorizontalPodAutoscaler writes as.
const AUTOSCALER_MANAGER: &str = "kube-controller-manager";

/// Whether an autoscaler has an object as its target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Autoscaling {
    /// No autoscaler targets it.
    Off,
    /// An autoscaler targets it.
    On {
        /// The fewest replicas that it allows.
        minimum: u64,
    },
    /// The user may not list autoscalers.
    Unknown,
}

/// What a HorizontalPodAutoscaler, or a ScaledObject of KEDA's, scales.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ScaleTarget {
    namespace: String,
    kind: String,
    name: String,
}

impl ScaleTarget {
    /// The object of this kind and name.
    pub fn new(resource: &Resource, namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.to_owned(), kind: resource.kind.to_string(), name: name.to_owned() }
    }

    /// The target of an object of this resource, and how that is scaled. `None` if it is not an autoscaler.
    pub fn of_autoscaler(resource: &Resource, autoscaler: &Json) -> Option<(Self, Autoscaling)> {
        let spec = &autoscaler["spec"];
        let minimum = match (&*resource.group, &*resource.kind) {
            ("autoscaling", "HorizontalPodAutoscaler") => spec["minReplicas"].as_u64().unwrap_or(1),
            ("keda.sh", "ScaledObject") => spec["minReplicaCount"].as_u64().unwrap_or(0),
            _ => return None,
        };
        let target = Self {
            namespace: text(&autoscaler["metadata"]["namespace"]).to_owned(),
            kind: spec["scaleTargetRef"]["kind"].as_str().unwrap_or("Deployment").to_owned(),
            name: text(&spec["scaleTargetRef"]["name"]).to_owned(),
        };
        Some((target, Autoscaling::On { minimum }))
    }
}

/// What a write does with the replica count.
#[derive(Clone, Copy, PartialEq)]
pub enum ReplicaDecision {
    /// The write treats it as any other field.
    AsUsual,
    /// It stays at this number.
    KeepLive(u64),
    /// The manifest's count is written, though an autoscaler has set another.
    ForceManifest,
}

pub fn path() -> FieldPath {
    FieldPath::of(&["spec", "replicas"])
}

impl WritePlanner<'_> {
    /// Whether the plan depends on there being an autoscaler, which takes a request to find out.
    pub fn may_change_replicas(&self) -> bool {
        let Some(live) = self.live["spec"]["replicas"].as_u64() else { return false };
        match self.manifest["spec"]["replicas"].as_u64() {
            Some(desired) => desired != live && desired != 0,
            None => {
                let is_the_default = live == 1 && self.resource.is_built_in();
                let may_be_ours = |entry: &Entry| {
                    entry.is_for_main_resource() && (self.is_by_user(entry) || entry.manager() == UNKNOWN_MANAGER)
                };
                !is_the_default && ManagedFields::of(self.live).owners(&path()).any(may_be_ours)
            }
        }
    }

    /// Whether the entry is that of a manifest or of a person's command.
    fn is_by_user(&self, entry: &Entry) -> bool {
        self.ownership.wins_unforced_against(entry.manager()) && !entry.has_unknown_author()
    }

    /// `is_from_a_manifest` says whether an earlier manifest set the count that the object has.
    pub(super) fn decide_replicas(
        &self,
        managers: &ManagedFields,
        is_from_a_manifest: bool,
        autoscaling: Autoscaling,
    ) -> ReplicaDecision {
        let Some(live) = self.live["spec"]["replicas"].as_u64() else { return ReplicaDecision::AsUsual };
        let path = path();
        let owners: Vec<_> = managers.owners(&path).collect();
        let is_by_user = !owners.is_empty() && owners.iter().all(|entry| self.is_by_user(entry));
        let was_scaled = owners.iter().any(|entry| entry.is_scale_subresource() && !self.is_by_user(entry));
        let was_autoscaled = owners.iter().any(|entry| entry.manager() == AUTOSCALER_MANAGER);
        match (self.manifest["spec"]["replicas"].as_u64(), autoscaling) {
            (Some(desired), _) if desired == live => ReplicaDecision::AsUsual,
            (Some(0), _) if was_scaled => ReplicaDecision::ForceManifest,
            (Some(0), _) => ReplicaDecision::AsUsual,
            // An autoscaler does not start a workload that was set to zero.
            (_, _) if live == 0 && !was_scaled => ReplicaDecision::AsUsual,
            (Some(desired), Autoscaling::On { minimum }) if !is_by_user || desired < minimum => {
                ReplicaDecision::KeepLive(live)
            }
            (Some(_), Autoscaling::Unknown) if was_autoscaled => ReplicaDecision::KeepLive(live),
            // The autoscaler has been deleted, and only its entry remains.
            (Some(_), Autoscaling::Off) if was_autoscaled => ReplicaDecision::ForceManifest,
            (None, Autoscaling::On { .. } | Autoscaling::Unknown) if is_from_a_manifest => {
                ReplicaDecision::KeepLive(live)
            }
            _ => ReplicaDecision::AsUsual,
        }
    }
}

/// The note that tells the user why the count stays.
pub fn note(count: u64, autoscaling: Autoscaling) -> String {
    match autoscaling {
        Autoscaling::Unknown => {
            format!(
                "spec.replicas stays at {count}: an autoscaler may own it, and there is no RBAC permission to list autoscalers"
            )
        }
        _ => format!("spec.replicas stays at {count}: it is left to its autoscaler"),
    }
}
