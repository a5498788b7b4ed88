//! Finds what a hook is to be compared with. A hook runs in every deploy, so it is a change only if its manifest is.

use super::content::content;
use crate::json::{Json, text};
use crate::model::annotations::RELEASE;
use crate::model::field_path::FieldPath;
use crate::model::resource::group_of;
use crate::spec::target::TargetSpec;
use crate::write::clean_manifest;

/// The manifests of the last revision of a release that has settled, with all its hooks.
#[derive(Default)]
pub struct EarlierManifests(pub Vec<Json>);

impl EarlierManifests {
    /// Whether one of them has this object's name.
    pub(super) fn have(&self, target: &TargetSpec) -> bool {
        self.of_kind(target).any(|manifest| manifest["metadata"]["name"] == target.name)
    }

    /// The earlier and the present manifest of a hook, unless they are the same. The first is null for a new hook.
    pub(super) fn compare(&self, target: &TargetSpec, manifest: &Json) -> Option<(Json, Json)> {
        let as_written = |manifest: &Json| {
            let mut manifest = manifest.clone();
            clean_manifest(&target.resource, &mut manifest);
            FieldPath::of(&["metadata", "annotations", RELEASE]).remove_from(&mut manifest);
            FieldPath::of(&["metadata", "namespace"]).remove_from(&mut manifest);
            without_generated_name(&content(&manifest))
        };
        let present = as_written(manifest);
        let mut earlier: Vec<_> = self.of_kind(target).map(as_written).collect();
        // A chart can give a hook a new random name each time that it is rendered.
        let nameless = without_name(&present);
        if earlier.iter().any(|earlier| *earlier == present || target.runs_once() && without_name(earlier) == nameless)
        {
            return None;
        }
        let has_its_name = |earlier: &Json| {
            ["name", "generateName"].iter().all(|field| earlier["metadata"][field] == present["metadata"][field])
        };
        earlier.retain(has_its_name);
        Some((earlier.pop().unwrap_or_default(), present))
    }

    fn of_kind(&self, target: &TargetSpec) -> impl Iterator<Item = &Json> {
        self.0.iter().filter(|manifest| {
            let namespace = manifest["metadata"]["namespace"].as_str();
            let is_elsewhere = namespace.zip(target.namespace.as_deref()).is_some_and(|(one, other)| one != other);
            target.resource.is(group_of(text(&manifest["apiVersion"])), text(&manifest["kind"])) && !is_elsewhere
        })
    }
}

pub(super) fn without_generated_name(manifest: &Json) -> Json {
    if manifest["metadata"]["generateName"].is_string() { without_name(manifest) } else { manifest.clone() }
}

/// Also empties the labels that repeat the name, and the name of its pod template.
pub(super) fn without_name(manifest: &Json) -> Json {
    fn empty_each(json: &mut Json, name: &Json) {
        if json == name {
            *json = "".into();
        }
        json.as_array_mut().into_iter().flatten().for_each(|item| empty_each(item, name));
        json.fields_at_mut(&[]).for_each(|(_, field)| empty_each(field, name));
    }
    let mut nameless = manifest.clone();
    if let Some(name) = nameless["metadata"].as_object_mut().and_then(|metadata| metadata.remove("name")) {
        for labels in [&["metadata", "labels"][..], &["spec", "template", "metadata"]] {
            nameless.at_mut(labels).into_iter().for_each(|labels| empty_each(labels, &name));
        }
    }
    nameless
}
