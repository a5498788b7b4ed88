//! The kinds of Kubernetes itself, for an account that may not read discovery.

use kubesettle_core::internal::model::{Resource, usual_plural};

use super::Served;

/// Each API version with its kinds. A `*` marks one that has no namespace, and a short name follows a `:`.
const KINDS: [(&str, &str, &str); 15] = [
    (
        "",
        "v1",
        "ConfigMap:cm Endpoints:ep Event:ev LimitRange:limits *Namespace:ns *Node:no PersistentVolumeClaim:pvc \
         *PersistentVolume:pv Pod:po PodTemplate ReplicationController:rc ResourceQuota:quota Secret ServiceAccount:sa \
         Service:svc",
    ),
    ("apps", "v1", "ControllerRevision DaemonSet:ds Deployment:deploy ReplicaSet:rs StatefulSet:sts"),
    ("autoscaling", "v2", "HorizontalPodAutoscaler:hpa"),
    ("autoscaling", "v1", "HorizontalPodAutoscaler:hpa"),
    ("batch", "v1", "CronJob:cj Job"),
    ("policy", "v1", "PodDisruptionBudget:pdb"),
    ("networking.k8s.io", "v1", "*IngressClass Ingress:ing NetworkPolicy:netpol"),
    ("rbac.authorization.k8s.io", "v1", "*ClusterRoleBinding *ClusterRole RoleBinding Role"),
    ("storage.k8s.io", "v1", "*CSIDriver *StorageClass:sc"),
    ("admissionregistration.k8s.io", "v1", "*MutatingWebhookConfiguration *ValidatingWebhookConfiguration"),
    ("apiextensions.k8s.io", "v1", "*CustomResourceDefinition:crd"),
    ("apiregistration.k8s.io", "v1", "*APIService"),
    ("scheduling.k8s.io", "v1", "*PriorityClass:pc"),
    ("coordination.k8s.io", "v1", "Lease"),
    ("discovery.k8s.io", "v1", "EndpointSlice"),
];

pub fn all() -> impl Iterator<Item = Served> {
    KINDS.into_iter().flat_map(|(group, version, kinds)| {
        kinds.split_whitespace().map(move |entry| {
            let mut names = entry.trim_start_matches('*').split(':');
            let kind = names.next().unwrap_or_default();
            let (plural, namespaced) = (usual_plural(kind).into(), !entry.starts_with('*'));
            Served {
                resource: Resource {
                    group: group.into(),
                    version: version.into(),
                    kind: kind.into(),
                    plural,
                    namespaced,
                },
                singular: kind.to_lowercase(),
                short_names: names.map(str::to_owned).collect(),
                categories: Vec::new(),
            }
        })
    })
}

#[cfg(test)]
mod tests {
    use kubesettle_core::internal::json::{Json, items};

    use super::*;

    #[test]
    fn the_table_agrees_with_a_real_server() {
        let cluster = testkit::LocalCluster::start().unwrap();
        for Served { resource, short_names, .. } in all() {
            let root = if resource.group.is_empty() { "api" } else { "apis" };
            let served = Json::from(cluster.api().get(&format!("/{root}/{}", resource.api_version())).unwrap());
            let entry = items(&served["resources"]).iter().find(|it| it["name"] == *resource.plural);
            let entry = entry.unwrap_or_else(|| panic!("{} is not served", resource.plural));
            assert!(entry["kind"] == *resource.kind && entry["namespaced"] == resource.namespaced, "{entry}");
            assert!(short_names.iter().all(|name| items(&entry["shortNames"]).iter().any(|it| it == name)), "{entry}");
        }
    }
}
