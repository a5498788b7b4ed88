//! Chooses few objects that together have every field of the input, with every type that it is given.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;

use kubesettle_core::internal::json::Json;
use kubesettle_core::internal::model::Resource;

/// Maps whose keys are the user's own, in any kind.
const USER_KEYED_MAPS: [&str; 4] = ["annotations", "labels", "matchLabels", "nodeSelector"];

/// The hashes of the paths, each with a type, that the objects so far have.
#[derive(Default)]
pub struct Sample(HashSet<u64>);

impl Sample {
    /// Adds the object, and returns whether it has a field or a type that no earlier object had.
    pub fn insert(&mut self, resource: &Resource, body: &Json) -> bool {
        let known = self.0.len();
        self.visit(resource, "", hash((&resource.group, &resource.version, &resource.kind)), body);
        self.0.len() > known
    }

    fn visit(&mut self, resource: &Resource, name: &str, path: u64, value: &Json) {
        self.0.insert(hash((path, discriminant(value))));
        match value {
            Json::Array(items) => items.iter().for_each(|item| self.visit(resource, "", hash(path), item)),
            // A schema has the same fields at every depth.
            Json::Object(fields) if name == "properties" && resource.kind == "CustomResourceDefinition" => {
                fields.values().for_each(|field| self.visit(resource, "", hash(name), field));
            }
            Json::Object(fields) if has_user_keys(resource, name) => {
                fields.values().for_each(|field| self.visit(resource, "", hash(path), field));
            }
            Json::Object(fields) => {
                fields.iter().for_each(|(name, field)| self.visit(resource, name, hash((path, name)), field));
            }
            _ => {}
        }
    }
}

fn has_user_keys(resource: &Resource, name: &str) -> bool {
    match (&*resource.group, &*resource.kind, name) {
        ("", "ConfigMap" | "Secret", "data" | "stringData" | "binaryData") => true,
        ("", "Service" | "ReplicationController", "selector") => true,
        _ => USER_KEYED_MAPS.contains(&name),
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use kubesettle_core::internal::json::json;
    use kubesettle_core::internal::model::CONFIG_MAPS;

    use super::*;

    #[test]
    fn only_a_new_field_type_or_kind_adds_to_it() {
        let maps = CONFIG_MAPS;
        let notes = Resource { kind: "Note".into(), ..CONFIG_MAPS };
        let mut sample = Sample::default();
        for (resource, body, is_new) in [
            (&maps, json!({"metadata": {"name": "a", "labels": {"a": "1"}}, "data": {"a": "1"}}), true),
            (&maps, json!({"metadata": {"name": "b", "labels": {"b": "2"}}, "data": {"b": "2", "c": "3"}}), false),
            (&maps, json!({"metadata": {"name": "c", "lables": {}}}), true),
            (&maps, json!({"data": {"d": 4}}), true),
            (&notes, json!({"data": {"a": "1"}}), true),
            (&notes, json!({"data": {"b": "1"}}), true),
            (&notes, json!({"list": [{"a": 1}, {"b": 2}]}), true),
            (&notes, json!({"list": [{"b": 3, "a": 4}]}), false),
            (&notes, json!({"list": [{"a": "1"}]}), true),
        ] {
            assert_eq!(sample.insert(resource, &body), is_new, "{body}");
        }
    }
}
