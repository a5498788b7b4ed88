//! An update of a whole object, as a JSON patch. Unlike a `PUT`, that needs no permission that an apply does not.

use std::collections::BTreeSet;

use kubesettle_core::internal::json::{Json, json};

/// The operations that turn one object into the other.
pub fn operations(from: &Json, to: &Json) -> Vec<Json> {
    let mut operations = changed_fields("", from, to);
    operations.extend(changed_fields("/metadata", &from["metadata"], &to["metadata"]));
    operations
}

fn changed_fields(parent: &str, from: &Json, to: &Json) -> Vec<Json> {
    let names: BTreeSet<_> =
        [from, to].into_iter().filter_map(Json::as_object).flat_map(|fields| fields.keys()).collect();
    let is_changed = |name: &&str| !["metadata", "resourceVersion"].contains(name) && from[*name] != to[*name];
    let operation = |name: &str| {
        let path = format!("{parent}/{}", name.replace('~', "~0").replace('/', "~1"));
        match to.get(name) {
            Some(value) => json!({"op": "add", "path": path, "value": value}),
            None => json!({"op": "remove", "path": path}),
        }
    };
    names.into_iter().filter(is_changed).map(operation).collect()
}

/// The manifest without the user's precondition, for a dry run that is not about the object's present version.
pub fn without_precondition(manifest: &Json) -> Json {
    let mut manifest = manifest.clone();
    if let Some(metadata) = manifest["metadata"].as_object_mut() {
        metadata.remove("resourceVersion");
    }
    manifest
}

/// Replacing the version, where testing it would give 422, makes a lost race an ordinary conflict.
pub fn precondition(version: &str) -> Json {
    json!({"op": "replace", "path": "/metadata/resourceVersion", "value": version})
}
