//! Spells an object as the server would store it, where the live object shows how. It stands in for a dry run.
//!
//! When in doubt a value stays as the manifest has it. A difference that is none does less harm than a hidden one.

use crate::json::{Json, items};
use crate::model::resource::Resource;
use crate::rules::{Position, is_stored_as};

/// The defaults of the replicas, and those inside the lists and maps that an apply replaces whole, from `defaults.go` of
/// each API group. The merge keeps all other defaults, since no manager owns them.
fn is_default(name: &str, value: &Json) -> bool {
    match name {
        "apiGroup" => *value == "rbac.authorization.k8s.io",
        "apiVersion" => *value == "v1",
        "creationTimestamp" => value.is_null(),
        "defaultMode" => value.as_u64() == Some(0o644),
        "divisor" => *value == "0",
        "expirationSeconds" => value.as_u64() == Some(3600),
        "kind" => *value == "PersistentVolumeClaim",
        "protocol" => *value == "TCP",
        "replicas" => value.as_u64() == Some(1),
        "scope" => *value == "*",
        "status" => value["phase"] == "Pending",
        "volumeMode" => *value == "Filesystem",
        _ => false,
    }
}

/// `expected` is the live object with the manifest merged in.
pub fn as_stored(expected: &Json, live: &Json, resource: &Resource) -> Json {
    respell(expected, live, Position::TOP, resource)
}

/// Returns null for a value that the server leaves out.
fn respell(asked: &Json, found: &Json, position: Position<'_>, resource: &Resource) -> Json {
    if asked == found || found.is_null() && is_left_out(asked, position, resource) {
        return found.clone();
    }
    match asked {
        Json::Object(fields) => {
            let mut stored = Vec::new();
            for (name, field) in fields {
                let respelled = respell(field, &found[name], position.field(name), resource);
                if !respelled.is_null() || field.is_null() {
                    stored.push((name, respelled));
                }
            }
            for (name, field) in found.as_object().into_iter().flatten() {
                let has_defaults = resource.is_built_in() && !position.field(name).is_in_a_free_map();
                if has_defaults && !fields.contains_key(name) && is_default(name, field) {
                    stored.push((name, field.clone()));
                }
            }
            stored.into_iter().collect()
        }
        Json::Array(list) => {
            let respell_item = |(index, item): (usize, &Json)| {
                let has_its_name = |other: &&Json| item["name"].is_string() && other["name"] == item["name"];
                match items(found).iter().find(has_its_name).or(items(found).get(index)) {
                    Some(other) => respell(item, other, position, resource),
                    None => item.clone(),
                }
            };
            list.iter().enumerate().map(respell_item).collect()
        }
        _ if is_stored_as(asked, found, position, resource) => found.clone(),
        _ => asked.clone(),
    }
}

/// Other empty maps have a meaning, such as `emptyDir: {}`, or a selector that selects everything.
fn is_left_out(value: &Json, position: Position<'_>, resource: &Resource) -> bool {
    const MAPS: [&str; 8] =
        ["annotations", "binaryData", "data", "labels", "limits", "matchLabels", "nodeSelector", "requests"];
    let is_metadata = position.depth == 2 && position.parent == "metadata";
    let is_empty = match value {
        Json::Array(list) => list.is_empty(),
        Json::Object(map) => map.is_empty() && MAPS.contains(&position.name),
        _ => false,
    };
    is_empty && (resource.is_built_in() || is_metadata)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::json;
    use crate::model::resource::{DEPLOYMENTS, SECRETS};

    #[test]
    fn another_spelling_of_what_is_stored_is_no_difference() {
        for (expected, live) in [
            (json!({"resources": {"requests": {"cpu": 0.01}}}), json!({"resources": {"requests": {"cpu": "10m"}}})),
            (json!({"ports": [{"port": 80}]}), json!({"ports": [{"port": 80, "protocol": "TCP"}]})),
            (json!({"env": [{"name": "A", "value": ""}], "args": []}), json!({"env": [{"name": "A"}]})),
            (json!({"hostNetwork": false, "nodeSelector": {}, "externalIPs": []}), json!({})),
            (json!({"clusterIP": ""}), json!({"clusterIP": "10.0.0.7"})),
        ] {
            assert_eq!(as_stored(&expected, &live, &DEPLOYMENTS), live);
        }
        let live = json!({"data": {"a": "MTIz"}});
        assert_eq!(as_stored(&json!({"data": {"a": "MT\nIz"}}), &live, &SECRETS), live);
    }

    #[test]
    fn a_real_difference_stays() {
        for (expected, live) in [
            (json!({"resources": {"requests": {"cpu": "1"}}}), json!({"resources": {"requests": {"cpu": "10m"}}})),
            (json!({"ports": [{"port": 80}]}), json!({"ports": [{"port": 80, "protocol": "UDP"}]})),
            (json!({"from": [{"podSelector": {}}]}), json!({"from": [{}]})),
            (json!({"selector": {"a": "1"}}), json!({"selector": {"a": "1", "protocol": "TCP"}})),
            (json!({"image": "nginx"}), json!({"image": "nginx:latest"})),
            (json!({"data": {"a": ""}}), json!({"data": {"a": "b"}})),
            (json!({"data": {"a": ""}}), json!({"data": {}})),
            (json!({"replicas": 0, "args": ["a", ""]}), json!({"args": ["a"]})),
        ] {
            assert_eq!(as_stored(&expected, &live, &DEPLOYMENTS), expected);
        }
    }
}
