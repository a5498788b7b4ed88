//! Keeps the annotations of `restart-on-change` whose loss would restart pods, when a manifest no longer asks for it.

use crate::json::Json;
use crate::model::annotations::{CONFIG_BASELINE, CONFIG_KEY, CONFIG_STAMP};
use crate::model::field_path::FieldPath;
use crate::model::fieldset::FieldSet;
use crate::model::resource::{Resource, SECRETS};

/// Copies them from the live object into the body, if they are among `ours`, the fields that the write would remove.
pub fn keep(resource: &Resource, live: &Json, ours: &FieldSet, body: &mut Json) {
    let names: &[&str] = if *resource == SECRETS {
        &["metadata", "annotations", CONFIG_KEY]
    } else if resource.group == "apps" && body["metadata"]["annotations"][CONFIG_BASELINE].is_null() {
        &["spec", "template", "metadata", "annotations", CONFIG_STAMP]
    } else {
        return;
    };
    let value = names.iter().fold(live, |parent, name| &parent[name]);
    if value.is_null() {
        return;
    }
    let path = FieldPath::of(names);
    if ours.contains(&path) && !path.is_set_in(body) {
        *names.iter().fold(body, |parent, name| &mut parent[name]) = value.clone();
    }
}
