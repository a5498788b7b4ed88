//! Flux's `healthCheckExprs`.

use kubesettle_core::internal::rules::Entry;

use super::Found;
use crate::InputError;
use crate::yaml::Document;

/// Whether it is meant as one, even if it is faulty. A manifest has metadata.
pub fn is_rule(document: &Document) -> bool {
    let has_any = |keys: &[&str]| keys.iter().any(|key| document.field(key).is_some());
    let is_manifest = has_any(&["metadata", "items", "resources", "patches", "spec"]);
    has_any(&["current", "awaits", "inProgress", "failed"]) && !is_manifest
        || has_any(&["group", "apiVersion"]) && has_only_text(document)
}

fn has_only_text(document: &Document) -> bool {
    let is_kustomize = document.text("apiVersion").is_some_and(|it| it.starts_with("kustomize.config.k8s.io/"));
    !is_kustomize
        && document.field("name").is_none()
        && document.as_map().is_some_and(|fields| fields.iter().all(|(_, it)| it.as_text().is_some()))
}

pub fn read_list(list: &Document, found: &mut Found) -> Result<(), InputError> {
    let items = list
        .as_list()
        .ok_or_else(|| list.fault(format!("expected a list of rules, but this is {}", list.describe())))?;
    items.iter().try_for_each(|item| read_rule(item, found))
}

pub fn read_rule(item: &Document, found: &mut Found) -> Result<(), InputError> {
    let place = |key: Option<&str>| key.map_or_else(|| item.location(), |key| item.at(key).location());
    let source = item.parse::<Entry>()?.to_source(item.location().to_string());
    found.add(source.map_err(|error| InputError::at(place(error.key), error.message))?, |key, _| place(key))
}
