//! Drops the parts of an object that no rule or diagnosis reads, as it arrives.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, LazyLock};

use super::annotations::{
    ARGO_HOOK, ARGO_OPTIONS, DEPLOYMENT_REVISION, FLUX_APPLY, FLUX_PRUNE, FLUX_RECONCILE, HELM_HOOK, HELM_POLICY,
    HELM_RELEASE_NAME, HELM_RELEASE_NAMESPACE, IS_DEFAULT_INGRESS_CLASS, KAPP_EXISTS, KAPP_NOOP, KAPP_STRATEGY,
    PULUMI_PROPAGATION, PULUMI_SKIP_WAIT, PULUMI_WAIT_FOR, RELEASE, SERVICE_ACCOUNT_NAME, SKIP_WAIT, WAIT_FOR,
};
use super::object::Detail;
use super::resource::{
    AUTOSCALERS, CONTROLLER_REVISIONS, CRDS, DAEMON_SETS, DEPLOYMENTS, DISCOVERY, ENDPOINT_SLICES, EVENTS, NODES, PODS,
    PVCS, REPLICA_SETS, REPLICATION_CONTROLLERS, Resource, SERVICES, STATEFUL_SETS, STORAGE_CLASSES,
};
use crate::json::{FieldAction, FieldFilter, Json, text};

/// The fields to keep. An empty list keeps the whole value, and a list applies to each item of an array.
struct Keep(&'static [(&'static str, Keep)]);

impl Keep {
    fn of(&self, name: &str) -> Option<&'static Self> {
        self.0.iter().find(|(kept, _)| *kept == name).map(|(_, inner)| inner)
    }
}

const ALL: Keep = Keep(&[]);
const NAME: Keep = Keep(&[("name", ALL)]);

const METADATA: Keep = Keep(&[
    ("name", ALL),
    ("namespace", ALL),
    ("uid", ALL),
    ("generation", ALL),
    ("creationTimestamp", ALL),
    ("deletionTimestamp", ALL),
    ("deletionGracePeriodSeconds", ALL),
    ("finalizers", ALL),
    ("labels", ALL),
    ("ownerReferences", ALL),
    ("annotations", ANNOTATIONS),
]);
const ANNOTATIONS: Keep = Keep(&[
    (DEPLOYMENT_REVISION, ALL),
    (IS_DEFAULT_INGRESS_CLASS, ALL),
    (SERVICE_ACCOUNT_NAME, ALL),
    (RELEASE, ALL),
    (WAIT_FOR, ALL),
    (SKIP_WAIT, ALL),
    (PULUMI_WAIT_FOR, ALL),
    (PULUMI_SKIP_WAIT, ALL),
    (HELM_POLICY, ALL),
    (HELM_RELEASE_NAME, ALL),
    (HELM_RELEASE_NAMESPACE, ALL),
    (ARGO_OPTIONS, ALL),
    (HELM_HOOK, ALL),
    (ARGO_HOOK, ALL),
    (PULUMI_PROPAGATION, ALL),
    (KAPP_STRATEGY, ALL),
    (KAPP_EXISTS, ALL),
    (KAPP_NOOP, ALL),
    (FLUX_PRUNE, ALL),
    (FLUX_RECONCILE, ALL),
    (FLUX_APPLY, ALL),
]);
const PROBE: Keep = Keep(&[
    ("httpGet", Keep(&[("port", ALL), ("path", ALL)])),
    ("tcpSocket", ALL),
    ("grpc", ALL),
    ("exec", ALL),
    ("initialDelaySeconds", ALL),
    ("periodSeconds", ALL),
    ("timeoutSeconds", ALL),
    ("failureThreshold", ALL),
    ("terminationGracePeriodSeconds", ALL),
]);
const CONTAINERS: Keep = Keep(&[
    ("name", ALL),
    ("image", ALL),
    ("ports", ALL),
    ("env", Keep(&[("valueFrom", Keep(&[("secretKeyRef", NAME)]))])),
    ("envFrom", Keep(&[("secretRef", NAME)])),
    ("restartPolicy", ALL),
    ("readinessProbe", PROBE),
    ("livenessProbe", PROBE),
    ("startupProbe", PROBE),
    ("resources", Keep(&[("limits", Keep(&[("memory", ALL)]))])),
]);
const CONTAINER_STATUSES: Keep =
    Keep(&[("name", ALL), ("ready", ALL), ("started", ALL), ("restartCount", ALL), ("state", ALL), ("lastState", ALL)]);
const VOLUMES: Keep = Keep(&[
    ("persistentVolumeClaim", ALL),
    ("secret", Keep(&[("secretName", ALL)])),
    ("projected", Keep(&[("sources", Keep(&[("secret", NAME)]))])),
]);
const POD_SPEC: Keep = Keep(&[
    ("containers", CONTAINERS),
    ("initContainers", CONTAINERS),
    ("nodeName", ALL),
    ("restartPolicy", ALL),
    ("readinessGates", ALL),
    ("terminationGracePeriodSeconds", ALL),
    ("volumes", VOLUMES),
]);
const POD_STATUS: Keep = Keep(&[
    ("phase", ALL),
    ("reason", ALL),
    ("message", ALL),
    ("podIP", ALL),
    ("conditions", ALL),
    ("containerStatuses", CONTAINER_STATUSES),
    ("initContainerStatuses", CONTAINER_STATUSES),
]);

const CONDITIONS: Keep = Keep(&[("conditions", ALL)]);
const EVENT: Keep = Keep(&[
    ("metadata", METADATA),
    ("involvedObject", Keep(&[("apiVersion", ALL), ("kind", ALL), ("uid", ALL), ("fieldPath", ALL)])),
    ("type", ALL),
    ("reason", ALL),
    ("message", ALL),
    ("count", ALL),
    ("series", ALL),
    ("eventTime", ALL),
    ("lastTimestamp", ALL),
]);

const TEMPLATE_LABELS: Keep = Keep(&[("template", Keep(&[("metadata", Keep(&[("labels", ALL)]))]))]);
const WORKLOAD: Keep = Keep(&[("metadata", METADATA), ("spec", TEMPLATE_LABELS)]);

const BARE: Keep = Keep(&[("metadata", METADATA)]);
/// What is kept of each kind at [`Detail::Related`]. Only the kind's name is compared, not its group or version.
const RELATED: &[(Resource, Keep)] = &[
    (PODS, Keep(&[("metadata", METADATA), ("spec", POD_SPEC), ("status", POD_STATUS)])),
    (
        REPLICATION_CONTROLLERS,
        Keep(&[
            ("metadata", METADATA),
            ("spec", Keep(&[("template", Keep(&[("spec", POD_SPEC)]))])),
            ("status", CONDITIONS),
        ]),
    ),
    (REPLICA_SETS, Keep(&[("metadata", METADATA), ("status", CONDITIONS)])),
    (DEPLOYMENTS, WORKLOAD),
    (STATEFUL_SETS, WORKLOAD),
    (DAEMON_SETS, WORKLOAD),
    (SERVICES, Keep(&[("metadata", METADATA), ("spec", Keep(&[("type", ALL), ("selector", ALL), ("ports", ALL)]))])),
    (EVENTS, EVENT),
    (NODES, Keep(&[("metadata", METADATA), ("status", CONDITIONS)])),
    (
        PVCS,
        Keep(&[
            ("metadata", METADATA),
            ("spec", Keep(&[("storageClassName", ALL), ("volumeName", ALL)])),
            ("status", Keep(&[("phase", ALL)])),
        ]),
    ),
    (CONTROLLER_REVISIONS, Keep(&[("metadata", METADATA), ("revision", ALL)])),
    (
        ENDPOINT_SLICES,
        Keep(&[
            ("metadata", METADATA),
            ("ports", ALL),
            ("endpoints", Keep(&[("conditions", ALL), ("targetRef", ALL)])),
        ]),
    ),
    (AUTOSCALERS, Keep(&[("metadata", METADATA), ("spec", Keep(&[("scaleTargetRef", ALL)]))])),
    (STORAGE_CLASSES, Keep(&[("metadata", METADATA), ("volumeBindingMode", ALL), ("provisioner", ALL)])),
    (
        CRDS,
        Keep(&[
            ("metadata", METADATA),
            ("spec", Keep(&[("versions", Keep(&[("name", ALL), ("additionalPrinterColumns", ALL)]))])),
        ]),
    ),
    (DISCOVERY, ALL),
];

/// Whether this annotation is kept at every level of detail, because a rule or a command reads it.
pub fn is_kept_annotation(key: &str) -> bool {
    ANNOTATIONS.0.iter().any(|(read, _)| *read == key)
}

fn kept(resource: &Resource, detail: Detail) -> &'static Keep {
    match detail {
        Detail::Metadata => &BARE,
        Detail::Related => {
            RELATED.iter().find(|(known, _)| known.kind == resource.kind).map_or(&BARE, |(_, keep)| keep)
        }
        Detail::Full => &ALL,
    }
}

/// Leaves out of a page of a list, or a watch's event, most of what `trim` would drop, before it is even parsed.
#[derive(Clone, Copy)]
pub struct TrimFilter(Position);

/// Where in the reply the parser is.
#[derive(Clone, Copy)]
enum Position {
    Reply(&'static Keep),
    Object(&'static Keep),
    Metadata,
    ManagedFields,
    /// Only whether a manager has fields in the status is read, and which it has at the top of the spec.
    FieldSet,
    SpecFields,
    Within(&'static Keep),
}

/// A watch sends its error in place of an object.
const FIELDS_OF_AN_ERROR: [&str; 5] = ["kind", "code", "reason", "message", "details"];

impl TrimFilter {
    /// The filter for objects of this resource that are kept in this detail.
    pub fn of(resource: &Resource, detail: Detail) -> Self {
        Self(Position::Reply(kept(resource, detail)))
    }
}

impl FieldFilter for TrimFilter {
    fn field(self, name: &str) -> FieldAction<Self> {
        FieldAction::Filter(Self(match (self.0, name) {
            (Position::Reply(keep), "items" | "object") => Position::Object(keep),
            (Position::Object(_), "metadata") => Position::Metadata,
            (Position::Object(_), _) if FIELDS_OF_AN_ERROR.contains(&name) => Position::Within(&ALL),
            (Position::Metadata, "managedFields") => Position::ManagedFields,
            (Position::ManagedFields, "fieldsV1") => Position::FieldSet,
            (Position::FieldSet, "f:spec") => Position::SpecFields,
            (Position::FieldSet | Position::SpecFields, _) => return FieldAction::Empty,
            (Position::Object(keep) | Position::Within(keep), _) if !keep.0.is_empty() => match keep.of(name) {
                Some(inner) => Position::Within(inner),
                None => return FieldAction::Drop,
            },
            _ => Position::Within(&ALL),
        }))
    }
}

/// Drops what is not kept of this resource at this detail.
pub fn trim(json: &mut Json, resource: &Resource, detail: Detail) {
    match detail {
        Detail::Metadata | Detail::Related => retain(json, kept(resource, detail)),
        Detail::Full if resource.is("", "Secret") => hide_secret(json),
        Detail::Full => {
            if let Some(metadata) = json.get_mut("metadata").and_then(Json::as_object_mut) {
                metadata.remove("managedFields");
            }
        }
    }
}

/// Hides a Secret's values and most of its annotations, as `kubectl apply` and others copy the values into one.
fn hide_secret(secret: &mut Json) {
    let mut annotations = secret["metadata"]["annotations"].clone();
    retain(secret, &Keep(&[("metadata", METADATA), ("type", ALL), ("immutable", ALL), ("data", ALL)]));
    if let Some(data) = secret.get_mut("data") {
        // Base64 means the same with line breaks and without.
        let hidden = |value: &Json| {
            value.as_str().map_or(Json::Null, |encoded| fingerprint(&encoded.replace(['\n', '\r'], "")).into())
        };
        *data = data.as_object().into_iter().flatten().map(|(key, value)| (key, hidden(value))).collect();
    }
    if let Some(fields) = annotations.as_object_mut() {
        for (_, value) in fields.iter_mut().filter(|(key, _)| !is_kept_annotation(key)) {
            *value = fingerprint(text(value)).into();
        }
        secret["metadata"]["annotations"] = annotations;
    }
}

/// Shows only whether two values are equal, or one is empty. Its key never leaves the process, so no guess can be tested.
fn fingerprint(value: &str) -> String {
    static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    if value.is_empty() { String::new() } else { format!("hidden-{:016x}", KEY.hash_one(value)) }
}

fn retain(json: &mut Json, keep: &Keep) {
    match json {
        _ if keep.0.is_empty() => {}
        Json::Array(items) => {
            for item in Arc::make_mut(items) {
                retain(item, keep);
            }
        }
        Json::Object(fields) => fields.retain(|name, value| {
            let Some(inner) = keep.of(name) else { return false };
            retain(value, inner);
            true
        }),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::json;
    use crate::model::object::Object;
    use crate::model::resource::{SECRETS, namespaced};
    use crate::tests::fixtures::{Edit, pod};

    fn trimmed(mut json: Json, resource: &Resource, detail: Detail) -> Json {
        trim(&mut json, resource, detail);
        json
    }

    #[test]
    fn a_target_loses_only_its_managed_fields() {
        let object = json!({"metadata": {"annotations": {"a": "b"}, "managedFields": [{}]}, "spec": {"x": 1}});
        let expected = json!({"metadata": {"annotations": {"a": "b"}}, "spec": {"x": 1}});
        assert_eq!(trimmed(object, &DEPLOYMENTS, Detail::Full), expected);
    }

    #[test]
    fn a_related_pod_loses_what_no_rule_reads() {
        let pod = json!({"spec": {"tolerations": [{}], "containers": [{"name": "app", "env": [{"value": "x"}]}]}});
        assert_eq!(
            trimmed(pod, &PODS, Detail::Related),
            json!({"spec": {"containers": [{"name": "app", "env": [{}]}]}})
        );
    }

    #[test]
    fn what_is_not_parsed_makes_no_difference_to_the_object() {
        let fields = json!({"f:spec": {"f:containers": {}}, "f:status": {"f:phase": {}}});
        let entry = json!({"manager": "helm", "time": "2030-01-01T00:00:00Z", "fieldsV1": fields});
        let object = pod("a").set("/metadata/managedFields", json!([entry])).set("/metadata/resourceVersion", "7");
        let object = object.set("/spec/metadata/managedFields", json!([entry])).set("/spec/items", json!([{"a": 1}]));
        let page = json!({"metadata": {"continue": "next"}, "items": [object]}).to_string();
        for resource in [PODS, DEPLOYMENTS, namespaced("example.com", "v1", "Widget", "widgets")] {
            for detail in [Detail::Metadata, Detail::Related, Detail::Full] {
                let parsed = Json::parse(page.as_bytes(), TrimFilter::of(&resource, detail)).unwrap();
                assert!(parsed["metadata"]["continue"] == "next" && parsed.to_string().len() < page.len());
                let [filtered, whole] =
                    [&parsed["items"][0], &object].map(|json| Object::new(json.clone(), &resource, detail));
                assert_eq!(filtered, whole);
            }
        }
    }

    #[test]
    fn an_error_in_a_watch_is_parsed_whole() {
        let status =
            json!({"kind": "Status", "code": 504, "message": "late", "details": {"causes": [{"reason": "x"}]}});
        let event = json!({"type": "ERROR", "object": status});
        assert_eq!(Json::parse(event.to_string().as_bytes(), TrimFilter::of(&PODS, Detail::Metadata)), Some(event));
    }

    #[test]
    fn a_secret_keeps_no_value_at_any_detail() {
        let secret = json!({
            "metadata": {"name": "db", "annotations": {"copy": "hunter2"}},
            "data": {"a": "hunter2"},
            "stringData": {"b": "hunter2"},
        });
        for detail in [Detail::Metadata, Detail::Related, Detail::Full] {
            let kept = trimmed(secret.clone(), &SECRETS, detail);
            assert!(kept["metadata"]["name"] == "db" && !kept.to_string().contains("hunter2"), "{kept}");
        }
    }
}
