//! The ConfigMaps and Secrets that a container reads only when it starts: through `env`, `envFrom` or a `subPath`.
//!
//! The kubelet keeps any other mounted file up to date.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::pod::container_specs;
use crate::json::{Json, items, text};
use crate::model::resource::{CONFIG_MAPS, Resource, SECRETS};

/// The fields that hold the values of a ConfigMap or a Secret, as the server stores it.
const CONTENT_FIELDS: [&str; 2] = ["data", "binaryData"];

/// A ConfigMap or a Secret in some namespace. It displays as `configmap/NAME` or `secret/NAME`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConfigName {
    /// Otherwise it is a ConfigMap.
    pub is_secret: bool,
    /// The object's name.
    pub name: String,
}

impl ConfigName {
    /// `None` for any other kind.
    pub fn of(resource: &Resource, name: &str) -> Option<Self> {
        is_config(resource).then(|| Self { is_secret: *resource == SECRETS, name: name.to_owned() })
    }

    /// Its kind.
    pub fn resource(&self) -> Resource {
        if self.is_secret { SECRETS } else { CONFIG_MAPS }
    }
}

impl fmt::Display for ConfigName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", if self.is_secret { "secret" } else { "configmap" }, self.name)
    }
}

/// Whether it is the resource of ConfigMaps or of Secrets.
pub fn is_config(resource: &Resource) -> bool {
    *resource == CONFIG_MAPS || *resource == SECRETS
}

/// One reference of a container to a ConfigMap or a Secret.
#[derive(Clone, Debug, PartialEq)]
pub struct StartupRead {
    /// What it refers to.
    pub config: ConfigName,
    /// `None` for all keys.
    pub key: Option<String>,
    /// Whether the container starts without it.
    pub is_optional: bool,
}

impl StartupRead {
    /// `None` if the reference is not set.
    fn new(reference: &Json, is_secret: bool, key: Option<&str>) -> Option<Self> {
        let name = reference["name"].as_str().or(reference["secretName"].as_str())?;
        Some(Self {
            config: ConfigName { is_secret, name: name.to_owned() },
            key: key.map(str::to_owned),
            is_optional: reference["optional"] == true,
        })
    }
}

/// What the containers of a pod's or a template's spec read at start.
pub fn startup_reads(pod_spec: &Json) -> Vec<StartupRead> {
    container_specs(pod_spec).flat_map(|container| reads_of_container(container, pod_spec)).collect()
}

pub fn reads_of_container(container: &Json, pod_spec: &Json) -> Vec<StartupRead> {
    let mut reads = Vec::new();
    for variable in items(&container["env"]) {
        for (field, is_secret) in [("configMapKeyRef", false), ("secretKeyRef", true)] {
            let reference = &variable["valueFrom"][field];
            reads.extend(StartupRead::new(reference, is_secret, Some(text(&reference["key"]))));
        }
    }
    for source in items(&container["envFrom"]) {
        reads.extend(StartupRead::new(&source["configMapRef"], false, None));
        reads.extend(StartupRead::new(&source["secretRef"], true, None));
    }
    for mount in items(&container["volumeMounts"]) {
        let path = match (text(&mount["subPath"]), text(&mount["subPathExpr"])) {
            ("", "") => continue,
            // Only the kubelet knows the values of the variables, so any file may be meant.
            ("", expression) if expression.contains("$(") => None,
            ("", path) | (path, _) => Some(path),
        };
        for volume in items(&pod_spec["volumes"]).iter().filter(|volume| volume["name"] == mount["name"]) {
            reads.extend(reads_of_volume(volume, path));
        }
    }
    reads
}

/// The keys whose files are at or below this path of the volume. With no path, all of them.
fn reads_of_volume(volume: &Json, path: Option<&str>) -> Vec<StartupRead> {
    let path = path.map(normalized);
    let projected = items(&volume["projected"]["sources"]);
    let mut reads = Vec::new();
    for source in projected.iter().chain([volume]) {
        for (reference, is_secret) in [(&source["configMap"], false), (&source["secret"], true)] {
            let files = items(&reference["items"]);
            if files.is_empty() {
                let read = StartupRead::new(reference, is_secret, path);
                // The file may come from another source of the volume, so this one need not have the key.
                reads.extend(
                    read.map(|read| StartupRead { is_optional: read.is_optional || projected.len() > 1, ..read }),
                );
            }
            for file in files.iter().filter(|file| path.is_none_or(|path| is_within(text(&file["path"]), path))) {
                reads.extend(StartupRead::new(reference, is_secret, Some(text(&file["key"]))));
            }
        }
    }
    reads
}

fn normalized(path: &str) -> &str {
    path.trim_start_matches("./").trim_end_matches('/')
}

fn is_within(file: &str, path: &str) -> bool {
    normalized(file).strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The values of a ConfigMap or a Secret by their keys. Those of a Secret and of `binaryData` are in base64.
pub fn config_values(config: &Json) -> BTreeMap<&str, &str> {
    let entries = CONTENT_FIELDS.iter().filter_map(|field| config[field].as_object()).flatten();
    entries.map(|(key, value)| (key, text(value))).collect()
}

/// A ConfigMap or a Secret with nothing but its values.
pub fn config_content(config: &Json) -> Json {
    CONTENT_FIELDS.into_iter().map(|field| (field, config[field].clone())).collect()
}

/// The keys that were added, removed or given another value.
pub fn changed_keys(before: &Json, after: &Json) -> BTreeSet<String> {
    if CONTENT_FIELDS.iter().all(|field| before[field] == after[field]) {
        return BTreeSet::new();
    }
    let (before, after) = (config_values(before), config_values(after));
    let keys = before.keys().chain(after.keys());
    keys.filter(|key| before.get(*key) != after.get(*key)).map(|key| (*key).to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::json;

    fn reads(spec: &Json) -> String {
        let describe = |StartupRead { config, key, is_optional }| {
            format!("{config}:{}{}", key.as_deref().unwrap_or("*"), if is_optional { "?" } else { "" })
        };
        startup_reads(spec).into_iter().map(describe).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn variables_are_read_at_start() {
        let spec = json!({
            "initContainers": [{"envFrom": [{"configMapRef": {"name": "a"}}, {"secretRef": {"name": "b", "optional": true}}]}],
            "containers": [{"env": [{"value": "x"}, {"valueFrom": {"secretKeyRef": {"name": "c", "key": "k"}}}]}],
        });
        assert_eq!(reads(&spec), "configmap/a:* secret/b:*? secret/c:k");
    }

    #[test]
    fn a_mount_is_read_at_start_only_with_a_sub_path() {
        let whole = json!({"name": "v", "configMap": {"name": "a"}});
        let files = json!([{"key": "k", "path": "etc/one"}, {"key": "l", "path": "etcetera"}]);
        let chosen = json!({"name": "v", "secret": {"secretName": "b", "items": files}});
        let sources = json!([{"configMap": {"name": "a"}}, {"secret": {"name": "b", "items": files}}]);
        let projected = json!({"name": "v", "projected": {"sources": sources}});
        for (volume, mount, expected) in [
            (&whole, json!({"name": "v"}), ""),
            (&whole, json!({"name": "other", "subPath": "k"}), ""),
            (&whole, json!({"name": "v", "subPath": "k"}), "configmap/a:k"),
            (&whole, json!({"name": "v", "subPathExpr": "k"}), "configmap/a:k"),
            (&whole, json!({"name": "v", "subPathExpr": "$(FILE)"}), "configmap/a:*"),
            (&chosen, json!({"name": "v", "subPath": "etc/"}), "secret/b:k"),
            (&chosen, json!({"name": "v", "subPathExpr": "$(FILE)"}), "secret/b:k secret/b:l"),
            (&projected, json!({"name": "v", "subPath": "etcetera"}), "configmap/a:etcetera? secret/b:l"),
        ] {
            let spec = json!({"containers": [{"volumeMounts": [mount]}], "volumes": [volume]});
            assert_eq!(reads(&spec), expected, "{spec}");
        }
    }

    #[test]
    fn a_key_has_changed_if_it_was_added_removed_or_given_another_value() {
        let before = json!({"data": {"same": "1", "other": "1", "removed": ""}});
        let after = json!({"data": {"same": "1", "other": "2"}, "binaryData": {"added": "AA=="}});
        assert_eq!(Vec::from_iter(changed_keys(&before, &after)), ["added", "other", "removed"]);
        assert!(changed_keys(&json!({"data": {}}), &json!({"metadata": {"labels": {"a": "b"}}})).is_empty());
    }
}
