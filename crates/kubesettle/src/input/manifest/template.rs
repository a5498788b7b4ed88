//! Finds the `{{ }}` of a template that has not been rendered.
//!
//! In quotes it is valid YAML, and as data it is common: alerts, workflows and charts' values have templates of their
//! own. So it counts only in fields where it can never be meant.

use kubesettle_core::internal::json::Json;

use super::Manifest;
use crate::yaml::TEMPLATE_HINT;
use crate::yaml::node::{Content, Fault, Node};

/// In Kubernetes' own kinds, these name something or have a syntax without braces.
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
/// These hold anything, under any key.
const FREE_FIELDS: [&str; 8] =
    ["annotations", "data", "openAPIV3Schema", "options", "parameters", "status", "stringData", "volumeAttributes"];
/// A program can take a template in its environment, but hardly one that reads these.
const HELM_OBJECTS: [&str; 3] = [".Values.", ".Release.", ".Chart."];

/// Checks the fields that every kind has.
pub fn check_identity(object: &Node) -> Result<(), Fault> {
    let metadata = object.field("metadata").filter(|metadata| metadata.field("uid").is_none());
    let mut fields = Vec::from(["apiVersion", "kind"].map(|name| (name, object.field(name))));
    fields.extend(["name", "generateName", "namespace"].map(|name| (name, metadata.and_then(|it| it.field(name)))));
    if let Some(Node { content: Content::Map(labels), .. }) = metadata.and_then(|it| it.field("labels")) {
        fields.extend(labels.values().map(|label| ("this label", Some(label))));
    }
    let mut present = fields.into_iter().filter_map(|(name, field)| Some((name, field?)));
    match present.find(|(_, field)| field.text().is_some_and(has_action)) {
        Some((name, field)) => Err(fault(name, field.line)),
        None => Ok(()),
    }
}

/// Checks the rest, if it is of one of Kubernetes' own kinds. What was saved from a cluster is taken as it is.
pub fn check_fields(manifest: &Manifest) -> Result<(), Fault> {
    let is_checked = manifest.guess_resource().is_built_in() && manifest.body["metadata"]["uid"].is_null();
    match is_checked.then(|| find(&manifest.body, "", "")).flatten() {
        Some((name, value)) => Err(fault(name, manifest.location_of(value).line)),
        None => Ok(()),
    }
}

/// `value` is that of the field `name`, or an item of it. That field is in turn in the field `outer`.
fn find<'a>(value: &'a Json, name: &'a str, outer: &'a str) -> Option<(&'a str, &'a Json)> {
    match value {
        Json::String(text) if has_action(text) => match (outer, name) {
            _ if LABEL_MAPS.contains(&outer) => Some(("this label", value)),
            ("env", "value") => HELM_OBJECTS.iter().any(|it| text.contains(it)).then_some((name, value)),
            _ => PLAIN_FIELDS.contains(&name).then_some((name, value)),
        },
        Json::Array(items) => items.iter().find_map(|item| find(item, name, outer)),
        Json::Object(fields) if !FREE_FIELDS.contains(&name) => {
            fields.iter().find_map(|(inner, field)| find(field, inner, name))
        }
        _ => None,
    }
}

fn has_action(text: &str) -> bool {
    text.split_once("{{").is_some_and(|(_, rest)| rest.contains("}}"))
}

fn fault(what: &str, line: usize) -> Fault {
    Fault::new(line, format!("{what} has {{{{ }}}} in it; {TEMPLATE_HINT}"))
}
