//! The ConfigMaps, Secrets and ServiceAccount that a pod needs in order to start or restart.

use super::pod::container_specs;
use crate::json::{Json, items};
use crate::model::resource::{CONFIG_MAPS, PVCS, Resource, SECRETS, SERVICE_ACCOUNTS};

/// The kinds that [`pod_references`] returns. All are in the core group.
const KINDS: [&str; 3] = ["ConfigMap", "Secret", "ServiceAccount"];

/// Whether a pod's spec can refer to objects of this resource as its configuration.
pub fn is_pod_configuration(resource: &Resource) -> bool {
    KINDS.iter().any(|kind| resource.is("", kind))
}

/// The kind and name of each object that this pod spec refers to. One object can be there several times.
pub fn pod_references(spec: &Json) -> Vec<(&'static str, &str)> {
    let mut config_maps = Vec::new();
    let mut secrets = Vec::from_iter(items(&spec["imagePullSecrets"]).iter().map(|secret| &secret["name"]));
    for container in container_specs(spec).chain(items(&spec["ephemeralContainers"])) {
        for variable in items(&container["env"]) {
            config_maps.push(&variable["valueFrom"]["configMapKeyRef"]["name"]);
            secrets.push(&variable["valueFrom"]["secretKeyRef"]["name"]);
        }
        for source in items(&container["envFrom"]) {
            config_maps.push(&source["configMapRef"]["name"]);
            secrets.push(&source["secretRef"]["name"]);
        }
    }
    for volume in items(&spec["volumes"]) {
        config_maps.push(&volume["configMap"]["name"]);
        for source in items(&volume["projected"]["sources"]) {
            config_maps.push(&source["configMap"]["name"]);
            secrets.push(&source["secret"]["name"]);
        }
        // Each type of volume has its own field, and these are the three names that they give to a Secret.
        for (_, source) in volume.as_object().into_iter().flatten() {
            secrets.push(&source["secretName"]);
            secrets.push(&source["secretRef"]["name"]);
            secrets.push(&source["nodePublishSecretRef"]["name"]);
        }
    }
    let mut references = Vec::new();
    for (kind, names) in KINDS.into_iter().zip([config_maps, secrets, vec![&spec["serviceAccountName"]]]) {
        references.extend(names.into_iter().filter_map(Json::as_str).map(|name| (kind, name)));
    }
    references
}

/// An object, or a key of one, without which a pod does not start.
#[derive(Debug, PartialEq)]
pub struct Requirement<'a> {
    pub resource: Resource,
    pub name: &'a str,
    pub key: Option<&'a str>,
}

/// All that a pod with this spec must have. A missing pull secret is left out, as the pull may work without it.
pub fn requirements(spec: &Json) -> Vec<Requirement<'_>> {
    // Each is a kind, a reference to an object of that kind, and a key.
    let mut references = Vec::new();
    for container in container_specs(spec) {
        for source in items(&container["env"]).iter().map(|variable| &variable["valueFrom"]) {
            references.push((CONFIG_MAPS, &source["configMapKeyRef"], source["configMapKeyRef"]["key"].as_str()));
            references.push((SECRETS, &source["secretKeyRef"], source["secretKeyRef"]["key"].as_str()));
        }
        for source in items(&container["envFrom"]) {
            references.push((CONFIG_MAPS, &source["configMapRef"], None));
            references.push((SECRETS, &source["secretRef"], None));
        }
    }
    for volume in items(&spec["volumes"]) {
        references.push((PVCS, &volume["persistentVolumeClaim"], None));
        // The kubelet sets up only the volumes that a container mounts.
        let mut mounts = container_specs(spec).flat_map(|container| items(&container["volumeMounts"]));
        if !mounts.any(|mount| mount["name"] == volume["name"]) {
            continue;
        }
        for source in items(&volume["projected"]["sources"]).iter().chain([volume]) {
            for (resource, reference) in [(CONFIG_MAPS, &source["configMap"]), (SECRETS, &source["secret"])] {
                references.push((resource.clone(), reference, None));
                let keys = items(&reference["items"]).iter().map(|item| item["key"].as_str());
                references.extend(keys.map(|key| (resource.clone(), reference, key)));
            }
        }
    }
    let mut required = Vec::new();
    for (resource, reference, key) in references.into_iter().filter(|(_, reference, _)| reference["optional"] != true) {
        let name = ["name", "secretName", "claimName"].iter().find_map(|field| reference[field].as_str());
        required.extend(name.map(|name| Requirement { resource, name, key }));
    }
    let account = spec["serviceAccountName"].as_str().filter(|name| !name.is_empty());
    required.extend(account.map(|name| Requirement { resource: SERVICE_ACCOUNTS, name, key: None }));
    required
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::json;

    #[test]
    fn each_way_to_refer_to_configuration_is_found() {
        let spec = json!({
            "serviceAccountName": "account",
            "imagePullSecrets": [{"name": "pull"}],
            "initContainers": [{"envFrom": [{"configMapRef": {"name": "all"}}, {"secretRef": {"name": "all"}}]}],
            "containers": [{"env": [{"valueFrom": {"configMapKeyRef": {"name": "key"}}}, {"value": "x"}]}],
            "ephemeralContainers": [{"env": [{"valueFrom": {"secretKeyRef": {"name": "key"}}}]}],
            "volumes": [
                {"name": "a", "configMap": {"name": "volume"}},
                {"secret": {"secretName": "volume"}},
                {"csi": {"nodePublishSecretRef": {"name": "csi"}}},
                {"rbd": {"secretRef": {"name": "rbd"}}},
                {"projected": {"sources": [{"configMap": {"name": "projected"}}, {"secret": {"name": "projected"}}]}},
            ],
        });
        let names = |wanted: &str| {
            let references = pod_references(&spec).into_iter().filter(|(kind, _)| *kind == wanted);
            references.map(|(_, name)| name).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(names("ConfigMap"), "all key volume projected");
        assert_eq!(names("Secret"), "pull all key volume csi rbd projected");
        assert_eq!(names("ServiceAccount"), "account");
    }
}
