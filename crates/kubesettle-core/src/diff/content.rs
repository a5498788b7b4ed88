//! The part of an object that a diff compares and shows.

use crate::json::{Json, items};
use crate::model::annotations::{CONFIG_BASELINE, CONFIG_KEY, RUN};
use crate::model::field_path::FieldPath;
use crate::model::resource::{Resource, SERVICES};
use crate::write::{SERVER_ANNOTATIONS, SERVER_FIELDS};

/// What we keep on an object for later runs. None of it changes what the object does.
const OUR_BOOKKEEPING: [&str; 3] = [CONFIG_BASELINE, CONFIG_KEY, RUN];

/// The object without its status, and without what the server, kubectl and we keep on it for our own use.
pub fn content(object: &Json) -> Json {
    let mut object = object.clone();
    FieldPath::of(&["status"]).remove_from(&mut object);
    let Some(metadata) = object.get_mut("metadata").and_then(Json::as_object_mut) else { return object };
    if let Some(annotations) = metadata.get_mut("annotations").and_then(Json::as_object_mut) {
        annotations.retain(|key, _| !SERVER_ANNOTATIONS.contains(&key) && !OUR_BOOKKEEPING.contains(&key));
    }
    metadata.retain(|name, value| {
        let is_empty = value.is_null() || value.as_object().is_some_and(|map| map.is_empty());
        !is_empty && !SERVER_FIELDS.contains(&name) && name != "resourceVersion"
    });
    object
}

/// The status that a manifest sets. The server stores it for a custom kind that has no status subresource.
pub fn written_status<'a>(resource: &Resource, manifest: &'a Json) -> Option<&'a Json> {
    if resource.is_built_in() { None } else { manifest.get("status") }
}

/// Removes from the result of a dry run the values that the real write would choose anew. `live` is null for a new object.
pub fn remove_generated_values(resource: &Resource, result: &mut Json, manifest: &Json, live: &Json) {
    if live.is_null()
        && let Some(uid) = result["metadata"]["uid"].as_str().map(Json::from)
    {
        // A Job has its UID in its selector and labels.
        remove_fields_with_value(result, &uid);
    }
    if *resource == SERVICES {
        remove_generated_addresses(result, manifest, live);
    }
}

/// Removes the cluster IPs and node ports that neither the manifest nor the live Service has.
pub fn remove_generated_addresses(result: &mut Json, manifest: &Json, live: &Json) {
    let known = [&manifest["spec"], &live["spec"]];
    let is_set = |value: &Json| !value.is_null() && *value != "" && value.as_u64() != Some(0);
    if !known.iter().any(|spec| is_set(&spec["clusterIP"]) || is_set(&spec["clusterIPs"][0])) {
        FieldPath::of(&["spec", "clusterIP"]).remove_from(result);
    }
    if result["spec"]["clusterIPs"][0] != result["spec"]["clusterIP"] {
        FieldPath::of(&["spec", "clusterIPs"]).remove_from(result);
    }
    if !known.iter().any(|spec| is_set(&spec["healthCheckNodePort"])) {
        FieldPath::of(&["spec", "healthCheckNodePort"]).remove_from(result);
    }
    let known_ports = known.iter().flat_map(|spec| items(&spec["ports"]));
    let node_ports: Vec<_> = known_ports.map(|port| &port["nodePort"]).collect();
    for port in result.at_mut(&["spec", "ports"]).and_then(Json::as_array_mut).unwrap_or_default() {
        if !node_ports.contains(&&port["nodePort"]) {
            FieldPath::of(&["nodePort"]).remove_from(port);
        }
    }
}

/// A map that had nothing else goes too.
fn remove_fields_with_value(json: &mut Json, value: &Json) {
    let Some(fields) = json.as_object_mut() else { return };
    fields.retain(|_, field| {
        let has_fields = |field: &Json| field.as_object().is_some_and(|map| !map.is_empty());
        let had_fields = has_fields(field);
        remove_fields_with_value(field, value);
        field != value && had_fields == has_fields(field)
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::json;
    use crate::model::resource::JOBS;

    #[test]
    fn bookkeeping_is_no_content() {
        let annotations = json!({"kubectl.kubernetes.io/last-applied-configuration": "{}", RUN: "a", CONFIG_KEY: "b"});
        let metadata = json!({"name": "a", "uid": "1", "resourceVersion": "2", "annotations": annotations});
        let object = json!({"metadata": metadata, "spec": {"a": 1}, "status": {"b": 2}});
        assert_eq!(content(&object), json!({"metadata": {"name": "a"}, "spec": {"a": 1}}));
        assert_eq!(content(&Json::Null), Json::Null);
    }

    #[test]
    fn what_a_dry_run_has_made_up_is_removed_and_what_was_asked_for_stays() {
        let mut job = json!({"metadata": {"uid": "1", "name": "a"}, "spec": {"selector": {"matchLabels": {"uid": "1"}}, "x": {}}});
        remove_generated_values(&JOBS, &mut job, &Json::Null, &Json::Null);
        assert_eq!(job, json!({"metadata": {"name": "a"}, "spec": {"x": {}}}));

        let ports = json!([{"port": 1, "nodePort": 30001}, {"port": 2, "nodePort": 30002}]);
        let result = json!({"spec": {"clusterIP": "10.0.0.0", "clusterIPs": ["10.0.0.0"], "ports": ports}});
        let mut new = result.clone();
        remove_generated_values(&SERVICES, &mut new, &json!({"spec": {"ports": [{"nodePort": 30001}]}}), &Json::Null);
        assert_eq!(new, json!({"spec": {"ports": [{"port": 1, "nodePort": 30001}, {"port": 2}]}}));
        let mut existing = result.clone();
        remove_generated_values(&SERVICES, &mut existing, &Json::Null, &result);
        assert_eq!(existing, result);
    }
}
