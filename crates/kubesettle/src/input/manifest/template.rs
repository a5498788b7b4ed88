//! Finds the `{{ }}` of a template that has not been rendered.
//!
//! In quotes it is valid YAML, and as data it is common: alerts, workflows and charts' values have templates of their
//! own. So it counts only in fields where it can never be meant.

use kubesettle_core::internal::json::Json;

use super::Manifest;
use crate::yaml::{Content, LineError, Node, TEMPLATE_HINT};

/// In Kubernetes' own kinds, these fields name something or have a syntax without braces.
const PLAIN_FIELDS: [&str; 16] = [
    "claimName",
    "host",
    "hosts",
    "image",
    "imagePullPolicy",
    "ingressClassName",
    "mountPath",
    "name",
    "namespace",
    "priorityClassName",
    "schedule",
    "secretName",
    "serviceAccountName",
    "serviceName",
    "storageClassName",
    "type",
];
const LABEL_MAPS: [&str; 4] = ["labels", "matchLabels", "nodeSelector", "selector"];
/// Fields that hold anything, under any key.
const FREE_FIELDS: [&str; 8] =
    ["annotations", "data", "openAPIV3Schema", "options", "parameters", "status", "stringData", "volumeAttributes"];
/// A program can take a template in its environment, but hardly one that reads Helm's built-in objects.
const HELM_OBJECTS: [&str; 3] = [".Values.", ".Release.", ".Chart."];

/// Checks the fields that every kind has.
pub fn check_identity(object: &Node) -> Result<(), LineError> {
    check_text("apiVersion", object.field("apiVersion"))?;
    check_text("kind", object.field("kind"))?;
    // An object with a UID was saved from a cluster, and is taken as it is.
    let Some(metadata) = object.field("metadata").filter(|metadata| metadata.field("uid").is_none()) else {
        return Ok(());
    };
    for name in ["name", "generateName", "namespace"] {
        check_text(name, metadata.field(name))?;
    }
    if let Some(Node { content: Content::Map(labels), .. }) = metadata.field("labels") {
        for label in labels.values() {
            check_text("this label", Some(label))?;
        }
    }
    Ok(())
}

fn check_text(what: &str, field: Option<&Node>) -> Result<(), LineError> {
    match field {
        Some(field) if field.text().is_some_and(has_action) => Err(unrendered(what, field.line)),
        _ => Ok(()),
    }
}

/// Checks the other fields, if it is of one of Kubernetes' own kinds. What was saved from a cluster is taken as it is.
pub fn check_fields(manifest: &Manifest) -> Result<(), LineError> {
    if !manifest.guess_resource().is_built_in() || !manifest.body["metadata"]["uid"].is_null() {
        return Ok(());
    }
    match find(&manifest.body, "", "") {
        Some((name, value)) => Err(unrendered(name, manifest.location_of(value).line)),
        None => Ok(()),
    }
}

/// The first value with a template in it, and what to call it.
///
/// `value` is that of the field `name`, or an item of it. That field is in turn in the field `outer`.
fn find<'a>(value: &'a Json, name: &'a str, outer: &'a str) -> Option<(&'a str, &'a Json)> {
    match value {
        Json::String(text) if has_action(text) => match (outer, name) {
            _ if LABEL_MAPS.contains(&outer) => Some(("this label", value)),
            ("env", "value") if HELM_OBJECTS.iter().any(|object| text.contains(object)) => Some((name, value)),
            _ if PLAIN_FIELDS.contains(&name) => Some((name, value)),
            _ => None,
        },
        Json::Array(items) => items.iter().find_map(|item| find(item, name, outer)),
        Json::Object(fields) if !FREE_FIELDS.contains(&name) => {
            fields.iter().find_map(|(inner, field)| find(field, inner, name))
        }
        _ => None,
    }
}

/// Whether the text has `{{ }}`, which Go's templates call an action.
fn has_action(text: &str) -> bool {
    text.split_once("{{").is_some_and(|(_, rest)| rest.contains("}}"))
}

fn unrendered(what: &str, line: usize) -> LineError {
    LineError::new(line, format!("{what} has {{{{ }}}} in it; {TEMPLATE_HINT}"))
}
