//! Separates the fields that an earlier manifest set from those that someone set by other means.

use super::clean::move_string_data;
use super::managed_fields::{Entry, Operation};
use super::{WritePlanner, replicas};
use crate::json::{Json, text};
use crate::model::field_path::{FieldPath, Step};
use crate::model::fieldset::FieldSet;
use crate::model::ownership::UNKNOWN_MANAGER;
use crate::model::resource::PODS;

/// Where `kubectl apply` keeps a copy of the manifest, with any Secret's values.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// The managers of the kubectl commands that write a whole object, from a manifest or from their flags.
const KUBECTL_CREATORS: [&str; 6] =
    ["kubectl-create", "kubectl-replace", "kubectl-expose", "kubectl-run", "kubectl-autoscale", "kubectl-last-applied"];

/// Whether anyone may add a key of their own to the map at this path.
pub fn is_open_map(path: &FieldPath) -> bool {
    matches!(path.name(), Some("metadata" | "labels" | "annotations" | "data" | "binaryData" | "spec"))
}

/// How much of what a manager owns came from a manifest.
#[derive(Clone, Copy, PartialEq)]
enum FromManifest {
    All,
    /// A Secret or ConfigMap from `kubectl create` may have been made by hand, and have the only copy of its values.
    AllButContent,
    /// The fields that the last-applied annotation lists.
    LastApplied,
    /// The last-applied fields and the pod spec, which `kubectl rollout undo` takes from an earlier manifest.
    LastAppliedAndPodSpec,
    /// Nothing records who set what, but the kind's spec has no author other than a manifest.
    Spec,
    Nothing,
}

/// What is known of the manifests that were written before this one.
pub struct PreviousManifest<'a> {
    planner: &'a WritePlanner<'a>,
    /// Null if the object has no such annotation.
    last_applied: Json,
}

impl<'a> PreviousManifest<'a> {
    pub fn of(planner: &'a WritePlanner<'a>) -> Self {
        let annotation = text(&planner.live["metadata"]["annotations"][LAST_APPLIED]);
        let mut last_applied = serde_json::from_str(annotation).unwrap_or_default();
        move_string_data(planner.resource, &mut last_applied);
        Self { planner, last_applied }
    }

    /// Removes from the entry, and returns, the fields that came from a manifest.
    pub fn extract(&self, entry: &mut Entry) -> FieldSet {
        let part = self.part_from_manifest(entry);
        let filled_by_admission = self.filled_by_admission(entry);
        let mut fields = entry.fields.extract(|path| match part {
            FromManifest::All => true,
            FromManifest::AllButContent => path.is_under(&["metadata"]) || self.was_last_applied(path),
            FromManifest::LastApplied => self.was_last_applied(path),
            FromManifest::LastAppliedAndPodSpec => {
                self.was_last_applied(path)
                    || (self.planner.resource.group == "apps" && path.is_under(&["spec", "template", "spec"]))
            }
            FromManifest::Spec => is_written_only_by_manifests(path),
            FromManifest::Nothing => false,
        });
        fields.extract(|path| filled_by_admission.contains(path));
        if self.planner.resource.is("", "Secret") { fields.into_iter().map(as_data).collect() } else { fields }
    }

    /// The maps of a Pod that were created empty. What admission has put in them can never be changed.
    fn filled_by_admission(&self, entry: &Entry) -> FieldSet {
        if *self.planner.resource != PODS {
            return FieldSet::default();
        }
        let was_created_empty = |path: &&FieldPath| {
            matches!(path.name(), Some("resources" | "securityContext"))
                && entry.fields.has_leaf(path)
                && !path.is_set_in(self.planner.manifest)
        };
        entry.fields.iter().filter(was_created_empty).cloned().collect()
    }

    fn part_from_manifest(&self, entry: &Entry) -> FromManifest {
        let WritePlanner { resource, ownership, .. } = self.planner;
        let manager = entry.manager();
        let is_named = manager == ownership.manager || ownership.take_over.iter().any(|name| name == manager);
        let holds_values = resource.is("", "Secret") || resource.is("", "ConfigMap");
        match manager {
            _ if !entry.is_for_main_resource() => FromManifest::Nothing,
            _ if is_named => FromManifest::All,
            // This is `kubectl cordon` and other imperative commands, and `kubectl apply` before 1.19.
            "kubectl" if entry.operation() == Operation::Update => FromManifest::LastAppliedAndPodSpec,
            UNKNOWN_MANAGER if self.last_applied.is_null() && self.has_a_user_written_spec() => FromManifest::Spec,
            UNKNOWN_MANAGER => FromManifest::LastApplied,
            _ if ownership.takes_over(manager) => FromManifest::All,
            _ if KUBECTL_CREATORS.contains(&manager) && holds_values => FromManifest::AllButContent,
            _ if KUBECTL_CREATORS.contains(&manager) => FromManifest::All,
            // A field of the last manifest is still the manifest's after a hand edit, as it is to `kubectl apply`.
            _ if manager.starts_with("kubectl-") => FromManifest::LastApplied,
            _ => FromManifest::Nothing,
        }
    }

    /// The defaults inside a field go with that field, as a probe's timeout does with the probe.
    fn was_last_applied(&self, path: &FieldPath) -> bool {
        let WritePlanner { manifest, live, .. } = self.planner;
        if *path == replicas::path() {
            // Otherwise it has been scaled since.
            return path.find(&self.last_applied) == path.find(live);
        }
        if let Some(value) = path.find(&self.last_applied).filter(|value| !value.is_null()) {
            let was_a_placeholder = *value == "" && path.find(live) != Some(value);
            return !is_open_map(path) && !was_a_placeholder;
        }
        let nearest = path.ancestors().find(|ancestor| ancestor.is_set_in(&self.last_applied));
        let is_in_a_list = |parent: &FieldPath| matches!(parent.find(live), Some(Json::Array(_)));
        nearest.is_some_and(|parent| !parent.is_set_in(manifest) && !is_open_map(&parent) && !is_in_a_list(&parent))
    }

    /// Whether it is a kind whose spec no controller adds to.
    fn has_a_user_written_spec(&self) -> bool {
        let WritePlanner { resource, .. } = self.planner;
        match &*resource.group {
            "apps" | "autoscaling" | "policy" | "networking.k8s.io" => true,
            "batch" => resource.kind == "CronJob",
            "" => ["Service", "LimitRange", "ResourceQuota"].contains(&&*resource.kind),
            _ => false,
        }
    }
}

/// Leaves out what `kubectl scale`, `pause` and `restart` set.
fn is_written_only_by_manifests(path: &FieldPath) -> bool {
    let by_commands: [&[&str]; 4] =
        [&["spec", "replicas"], &["spec", "paused"], &["spec", "suspend"], &["spec", "template", "metadata"]];
    path.is_under(&["spec"]) && !by_commands.iter().any(|names| path.is_under(names))
}

/// A server-side apply of `stringData` is recorded under that name, though the keys are stored in `data`.
fn as_data(path: FieldPath) -> FieldPath {
    match path.steps() {
        [Step::Field(parent), key] if parent == "stringData" => FieldPath::of(&["data"]).join(key.clone()),
        _ => path,
    }
}
