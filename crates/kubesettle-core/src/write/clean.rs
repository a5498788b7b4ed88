//! Turns a manifest that kubectl would take into one that a server-side apply takes, with the same meaning.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::previous_manifest::LAST_APPLIED;
use crate::json::{Json, Map, items, text};
use crate::model::annotations::{DEPLOYMENT_REVISION, TEMPLATE_GENERATION};
use crate::model::field_path::FieldPath;
use crate::model::resource::{CRDS, Resource};

/// The server sets these. A manifest that has one was exported from a cluster.
pub const SERVER_FIELDS: [&str; 7] = [
    "uid",
    "creationTimestamp",
    "generation",
    "managedFields",
    "selfLink",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
];
/// The server, a controller or kubectl sets these.
pub const SERVER_ANNOTATIONS: [&str; 3] = [LAST_APPLIED, DEPLOYMENT_REVISION, TEMPLATE_GENERATION];

/// In these maps a null is a key with an empty value.
const USER_KEYED_MAPS: [&str; 8] =
    ["labels", "annotations", "data", "binaryData", "matchLabels", "nodeSelector", "selector", "parameters"];

pub const CONTAINER_LISTS: [&str; 2] = ["initContainers", "containers"];

/// Rewrites the manifest. Returns a warning for each thing that its author may not have meant.
pub fn clean_manifest(resource: &Resource, manifest: &mut Json) -> Vec<String> {
    remove_server_fields(manifest);
    move_string_data(resource, manifest);
    // A CRD's schema can have a null for a default.
    if resource.is_built_in() && *resource != CRDS && has_null(manifest) {
        remove_nulls(manifest);
    }
    rewrite_list(&mut manifest["metadata"], "finalizers", without_equal_items);
    if resource.is("", "ServiceAccount") {
        rewrite_list(manifest, "secrets", without_equal_items);
    }
    let mut warnings = Vec::new();
    if let Some(pod) = pod_spec_path(resource).and_then(|names| manifest.at_mut(names)) {
        merge_repeated_items(pod, &mut warnings);
    }
    warnings
}

/// The path to the pod spec of a built-in kind that has one.
pub fn pod_spec_path(resource: &Resource) -> Option<&'static [&'static str]> {
    match (&*resource.group, &*resource.kind) {
        ("", "Pod") => Some(&["spec"]),
        ("", "PodTemplate") => Some(&["template", "spec"]),
        ("batch", "CronJob") => Some(&["spec", "jobTemplate", "spec", "template", "spec"]),
        ("apps", _) | ("batch", "Job") | ("", "ReplicationController") | ("apps.openshift.io", "DeploymentConfig") => {
            Some(&["spec", "template", "spec"])
        }
        _ => None,
    }
}

fn remove_server_fields(manifest: &mut Json) {
    for name in SERVER_ANNOTATIONS {
        FieldPath::of(&["metadata", "annotations", name]).remove_from(manifest);
    }
    let Some(metadata) = manifest.get_mut("metadata").and_then(Json::as_object_mut) else { return };
    // A resourceVersion that stands alone was put there as a precondition. In an export it is only out of date.
    let is_export = SERVER_FIELDS.iter().any(|name| metadata.get(name).is_some_and(|value| !value.is_null()));
    metadata.retain(|name, _| !(SERVER_FIELDS.contains(&name) || (is_export && name == "resourceVersion")));
}

/// [`remove_nulls`] copies every map that the manifest shares with another value, even if it finds no null to remove.
fn has_null(value: &Json) -> bool {
    match value {
        Json::Array(items) => items.iter().any(has_null),
        Json::Object(fields) => fields.values().any(has_null),
        _ => value.is_null(),
    }
}

/// To kubectl a null is a field that is left out. An apply would own it, and remove what the server has put there.
fn remove_nulls(value: &mut Json) {
    value.as_array_mut().into_iter().flatten().for_each(remove_nulls);
    let Some(fields) = value.as_object_mut() else { return };
    fields.retain(|name, field| {
        if !USER_KEYED_MAPS.contains(&name) {
            remove_nulls(field);
        }
        !field.is_null()
    });
}

/// Turns `stringData` into `data`. The server would too, but then nobody owns the key and it can never be removed.
pub fn move_string_data(resource: &Resource, manifest: &mut Json) {
    if !resource.is("", "Secret") {
        return;
    }
    let Some(secret) = manifest.as_object_mut() else { return };
    let Some(Json::Object(plain)) = secret.remove("stringData") else { return };
    let mut data = if let Some(Json::Object(data)) = secret.remove("data") { data } else { Map::default() };
    data.extend(plain.iter().map(|(key, value)| (key, BASE64_STANDARD.encode(text(value)).into())));
    secret.insert("data", data.into());
}

/// A server-side apply refuses a list in which two items have the same key.
fn merge_repeated_items(pod: &mut Json, warnings: &mut Vec<String>) {
    rewrite_list(pod, "imagePullSecrets", without_equal_items);
    rewrite_list(pod, "hostAliases", with_one_item_for_each_address);
    for list in CONTAINER_LISTS {
        for container in pod.get_mut(list).and_then(Json::as_array_mut).unwrap_or_default() {
            let name = text(&container["name"]).to_owned();
            rewrite_list(container, "ports", with_one_item_for_each_port);
            rewrite_list(container, "env", |env| {
                let (env, repeated) = with_last_of_each_variable(env);
                warnings.extend(repeated.iter().map(|variable| {
                    format!("container {name} lists the variable {variable} more than once, and the last value is used")
                }));
                env
            });
        }
    }
}

fn rewrite_list(parent: &mut Json, name: &str, rewrite: impl FnOnce(&[Json]) -> Vec<Json>) {
    if let Json::Array(list) = &parent[name] {
        parent[name] = rewrite(list).into();
    }
}

fn without_equal_items(list: &[Json]) -> Vec<Json> {
    let is_first = |(index, item): &(usize, &Json)| !list[..*index].contains(item);
    list.iter().enumerate().filter(is_first).map(|(_, item)| item.clone()).collect()
}

/// Two items that give one port different names, or other different values, both stay.
fn with_one_item_for_each_port(ports: &[Json]) -> Vec<Json> {
    let key = |port: &Json| (port["containerPort"].as_u64(), port["protocol"].as_str().unwrap_or("TCP").to_owned());
    let mut merged = Vec::<Json>::new();
    for port in ports {
        let fields = || port.as_object().into_iter().flatten();
        let agrees = |first: &&mut Json| {
            key(first) == key(port) && fields().all(|(name, value)| first[name].is_null() || first[name] == *value)
        };
        match merged.iter_mut().find(agrees) {
            Some(first) => fields().for_each(|(name, value)| first[name] = value.clone()),
            None => merged.push(port.clone()),
        }
    }
    merged
}

fn with_one_item_for_each_address(aliases: &[Json]) -> Vec<Json> {
    let mut merged = Vec::<Json>::new();
    for alias in aliases {
        match merged.iter_mut().find(|first| first["ip"] == alias["ip"]) {
            Some(first) => {
                first["hostnames"] = [items(&first["hostnames"]), items(&alias["hostnames"])].concat().into();
            }
            None => merged.push(alias.clone()),
        }
    }
    merged
}

/// Keeps the last definition of each variable. Also returns the names that were repeated.
///
/// A `$(NAME)` before the last definition means the earlier value, which is put in its place. Where that value is
/// not plain text, both definitions stay, and the server refuses them.
fn with_last_of_each_variable(env: &[Json]) -> (Vec<Json>, Vec<String>) {
    let mut env = env.to_vec();
    let mut repeated = Vec::new();
    let mut index = 0;
    while let Some((first, later)) = env[index..].split_first_mut() {
        let name = text(&first["name"]).to_owned();
        let value = text(&first["value"]);
        let reference = format!("$({name})");
        let next = later.iter().position(|other| other["name"] == name);
        let readers = &mut later[..next.map_or(0, |next| next + 1)];
        let is_read = readers.iter().any(|reader| text(&reader["value"]).contains(&reference));
        let is_plain = first["valueFrom"].is_null() && !value.contains('$');
        if next.is_none() || (is_read && !is_plain) {
            index += 1;
            continue;
        }
        for reader in readers.iter_mut().filter(|reader| text(&reader["value"]).contains(&reference)) {
            // `$$` is an escaped dollar, which begins no reference.
            let parts: Vec<_> =
                text(&reader["value"]).split("$$").map(|part| part.replace(&reference, value)).collect();
            reader["value"] = parts.join("$$").into();
        }
        env.remove(index);
        if !repeated.contains(&name) {
            repeated.push(name);
        }
    }
    (env, repeated)
}
