//! Manifests as the whole of a release, and as the text that its record stores for a revision.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use kubesettle_core::internal::json::Json;
use kubesettle_core::internal::model::{ObjectKey, Resource, pod_references};
use kubesettle_core::internal::spec::{HookEvent, TargetSpec};
use kubesettle_core::internal::write::pod_spec_path;
use serde::{Deserialize, Serialize};

use super::{Manifest, Manifests};
use crate::InputError;

/// The first line of the stored text. Each later line is one object, as JSON.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct StoredSettings {
    /// Values that the manifests have outside Secrets, and that no output may show.
    pub secret_values: Vec<String>,
    /// Whether the revision was deployed with `--restart-on-change`.
    pub restart_on_change: bool,
    /// The values of the release of Helm's that was taken over, for as long as no deploy gives others.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub helm_values: Option<serde_json::Map<String, serde_json::Value>>,
}

impl Manifests {
    /// Refuses manifests that may be only a part of the release, as the rest would be pruned.
    pub(crate) fn check_whole_release(&self, runs_tests: bool) -> Result<(), InputError> {
        if self.is_filtered {
            return Err(InputError::new(
                "a release takes all of its manifests and no selector, since whatever is left out would be pruned",
            ));
        }
        self.objects()?;
        let others = [HookEvent::Rollback, HookEvent::Failure, HookEvent::PreDelete, HookEvent::PostDelete];
        let events: Vec<_> = others.into_iter().chain(runs_tests.then_some(HookEvent::Test)).collect();
        for (hook, error) in &self.invalid_hooks {
            if events.iter().any(|event| !hook.phases(*event).is_empty()) {
                return Err(error.clone());
            }
        }
        // A hook that cannot run would otherwise be found only when it is needed.
        events.into_iter().try_for_each(|event| self.for_event(event).map(drop))
    }

    /// All the objects, with the hooks of every event.
    pub(crate) fn all(&self) -> impl Iterator<Item = &Manifest> {
        self.objects.iter().chain(&self.skipped_hooks)
    }

    /// The stored keys that the hooks may have. Only discovery could say whether their kinds have namespaces.
    pub(crate) fn hook_keys(&self, default_namespace: &str) -> BTreeSet<String> {
        let mut keys = BTreeSet::new();
        for hook in self.all().filter(|manifest| manifest.ordering_annotations.hook.is_some()) {
            for namespace in [None, Some(hook.namespace.as_deref().unwrap_or(default_namespace))] {
                keys.insert(ObjectKey::new(&hook.group, &hook.kind, namespace, &hook.name).stored_text());
            }
        }
        keys
    }

    pub(crate) fn to_stored(&self, settings: &StoredSettings) -> Vec<u8> {
        let mut text = serde_json::to_string(settings).unwrap_or_default();
        // A rollback must not take a CRD back, as its objects would lose the fields that are new.
        for manifest in self.all().filter(|manifest| !manifest.is_from_crds_folder) {
            let mut body = manifest.body.clone();
            // A precondition has been used up by the time of a rollback.
            if body["metadata"]["resourceVersion"].is_string()
                && let Some(metadata) = body["metadata"].as_object_mut()
            {
                metadata.remove("resourceVersion");
            }
            text.push('\n');
            text.push_str(&body.to_string());
        }
        text.into_bytes()
    }

    /// The line in a location is the object's position among those of the revision.
    pub(crate) fn from_stored(revision: u32, text: &[u8]) -> Result<(Self, StoredSettings), InputError> {
        let name = format!("revision {revision}");
        let (first, objects) = text.split_at(memchr::memchr(b'\n', text).map_or(text.len(), |end| end + 1));
        let settings = serde_json::from_slice(first)
            .map_err(|_| InputError::new(format!("the stored manifests of {name} have an invalid first line")))?;
        let mut manifests = Self::default();
        manifests.read_bytes(&name, objects)?;
        Ok((manifests, settings))
    }

    /// Whether each ConfigMap and Secret that both have has the same content in both.
    pub(crate) fn has_the_configuration_of(&self, other: &Self) -> bool {
        let theirs = other.configuration();
        self.configuration().iter().all(|(name, content)| theirs.get(name).is_none_or(|other| other == content))
    }

    /// The content of each ConfigMap and Secret, by its kind, namespace and name.
    fn configuration(&self) -> HashMap<(&str, Option<&str>, &str), [&Json; 3]> {
        let mut contents = HashMap::new();
        for Manifest { kind, namespace, name, body, .. } in self.all().filter(|manifest| manifest.is_configuration()) {
            let content = [&body["data"], &body["stringData"], &body["binaryData"]];
            contents.insert((&**kind, namespace.as_deref(), &**name), content);
        }
        contents
    }

    /// The kind and name of each object that the pods of the workloads refer to.
    pub(super) fn read_by_workloads(&self) -> HashSet<(&str, &str)> {
        let mut read = HashSet::new();
        for workload in self.all().filter(|manifest| manifest.ordering_annotations.hook.is_none()) {
            if let Some(path) = pod_spec_path(&workload.guess_resource()) {
                read.extend(pod_references(path.iter().fold(&workload.body, |json, field| &json[field])));
            }
        }
        read
    }

    /// Whether a deploy of these does more than write objects and wait for them.
    pub(crate) fn has_hooks(&self) -> bool {
        self.all().any(|manifest| manifest.ordering_annotations.hook.is_some())
    }

    /// Leaves out the Jobs and the like. Once they have run, a TTL can remove them and a rollback leaves them as they are.
    pub(crate) fn without_jobs(mut self) -> Self {
        Arc::make_mut(&mut self.objects).retain(|manifest| {
            let target =
                TargetSpec::named(Resource { namespaced: true, ..manifest.guess_resource() }, "", &manifest.name);
            !target.with_manifest(&manifest.body, manifest.location.clone()).runs_once()
        });
        self
    }

    /// The objects that stay in the cluster as their manifests have them.
    pub(crate) fn lasting(mut self) -> Self {
        self.skipped_hooks.clear();
        self.hook_notes.clear();
        let objects = Arc::make_mut(&mut self.objects);
        objects.retain(|manifest| manifest.ordering_annotations.hook.is_none() && !manifest.is_nameless);
        // A rollback leaves a volume that has grown.
        for claim in objects.iter_mut().filter(|manifest| manifest.is_core("PersistentVolumeClaim")) {
            if let Some(spec) = claim.body.get_mut("spec").and_then(Json::as_object_mut) {
                spec.remove("resources");
            }
        }
        self
    }
}
