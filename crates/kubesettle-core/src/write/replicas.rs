//! Decides whether the replica count is the manifest's or an autoscaler's.

use super::Subject;
use super::managers::{Entry, Managers};
use crate::json::{Json, text};
use crate::model::field_path::FieldPath;
use crate::model::ownership::UNKNOWN_MANAGER;
use crate::model::resource::Resource;

/// The manager that a HorizontalPodAutoscaler writes as.
const AUTOSCALER_MANAGER: &str = "kube-controller-manager";

/// Whether an autoscaler has an object as its target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Autoscaling {
    /// None has.
    Off,
    /// One has.
    On {
        /// The fewest replicas that it allows.
        minimum: u64,
    },
    /// The account may not list autoscalers.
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

    /// The target of an object of this resource, and how that is scaled. `None` if it is no autoscaler.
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

#[derive(Clone, Copy, PartialEq)]
pub enum Count {
    /// The write treats it as any other field.
    AsUsual,
    /// It stays at this number.
    Left(u64),
    /// The manifest's is written, though an autoscaler has set another.
    Reclaimed,
}

pub fn path() -> FieldPath {
    FieldPath::of(&["spec", "replicas"])
}

impl Subject<'_> {
    /// Whether the plan depends on there being an autoscaler, which takes a request to find out.
    pub fn may_change_replicas(&self) -> bool {
        let Some(live) = self.live["spec"]["replicas"].as_u64() else { return false };
        match self.manifest["spec"]["replicas"].as_u64() {
            Some(asked) => asked != live && asked != 0,
            None => {
                let is_the_default = live == 1 && self.resource.is_built_in();
                let may_be_ours =
                    |entry: &Entry| entry.is_main() && (self.is_by_hand(entry) || entry.manager() == UNKNOWN_MANAGER);
                !is_the_default && Managers::of(self.live).owners(&path()).any(may_be_ours)
            }
        }
    }

    /// Whether the entry is that of a manifest or of a person's command.
    fn is_by_hand(&self, entry: &Entry) -> bool {
        self.ownership.wins_unforced_against(entry.manager()) && !entry.has_no_author()
    }

    /// `is_from_a_manifest` says whether an earlier manifest set the count that the object has.
    pub(super) fn count(&self, managers: &Managers, is_from_a_manifest: bool, autoscaling: Autoscaling) -> Count {
        let Some(live) = self.live["spec"]["replicas"].as_u64() else { return Count::AsUsual };
        let path = path();
        let owners: Vec<_> = managers.owners(&path).collect();
        let is_by_hand = !owners.is_empty() && owners.iter().all(|entry| self.is_by_hand(entry));
        let was_scaled = owners.iter().any(|entry| entry.is_through_scale() && !self.is_by_hand(entry));
        let was_autoscaled = owners.iter().any(|entry| entry.manager() == AUTOSCALER_MANAGER);
        match (self.manifest["spec"]["replicas"].as_u64(), autoscaling) {
            (Some(asked), _) if asked == live => Count::AsUsual,
            (Some(0), _) if was_scaled => Count::Reclaimed,
            (Some(0), _) => Count::AsUsual,
            // An autoscaler does not start a workload that was set to zero.
            (_, _) if live == 0 && !was_scaled => Count::AsUsual,
            (Some(asked), Autoscaling::On { minimum }) if !is_by_hand || asked < minimum => Count::Left(live),
            (Some(_), Autoscaling::Unknown) if was_autoscaled => Count::Left(live),
            // The autoscaler has been deleted, and only its entry remains.
            (Some(_), Autoscaling::Off) if was_autoscaled => Count::Reclaimed,
            (None, Autoscaling::On { .. } | Autoscaling::Unknown) if is_from_a_manifest => Count::Left(live),
            _ => Count::AsUsual,
        }
    }
}

/// Says why the count stays.
pub fn note(count: u64, autoscaling: Autoscaling) -> String {
    match autoscaling {
        Autoscaling::Unknown => {
            format!("spec.replicas stays at {count}: an autoscaler may own it, and this account may not list those")
        }
        _ => format!("spec.replicas stays at {count}: it is left to its autoscaler"),
    }
}
