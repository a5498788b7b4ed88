//! A refusal gives its cause, and advice that works.

use serde_json::{Value, json};

use super::{secret, with_env};
use crate::support::manifests::{Edit, config, object, template, workload};
use crate::support::{Bench, until};

const RECREATE: &str = "kubesettle/recreate";

#[test]
fn a_hand_edit_that_makes_the_manifest_invalid_is_named_with_the_flag_that_removes_it() {
    let bench = Bench::new();
    let web = with_env(json!([{"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}]));
    let web = web.annotated(RECREATE, "true");
    bench.apply(&[&web]).exits(0);
    bench.kubectl("set env deployment/web NODE=by-hand");
    bench.kubectl("rollout restart deployment/web");
    let printed =
        bench.apply(&[&web]).exits(1).error_has("what \"kubectl-set\" has set").error_has("--take-over kubectl-set");
    assert!(!printed.stderr.contains("kubectl-rollout"), "{}", printed.stderr);
    bench.apply_with("--take-over kubectl-set", &[&web]).exits(0).results(&["deployment.apps/web configured, ready"]);
    assert_eq!(bench.pod_spec()["containers"][0]["env"][0]["value"], Value::Null);
}

#[test]
fn an_object_that_is_too_large_for_etcd_is_not_retried() {
    let bench = Bench::new();
    let note = bench.note_with_schema(json!({"type": "object", "properties": {"text": {"type": "string"}}}));
    for (size, cause) in [(1_800_000, "too large"), (2_500_000, "larger than max")] {
        let printed = bench.apply(&[&note.clone().with("spec/text", "x".repeat(size))]).exits(1).error_has(cause);
        assert!(!printed.stderr.contains("trying again"));
    }
}

#[test]
fn helms_notices_are_named() {
    let bench = Bench::new();
    let notices = "Pulled: registry.example.com/charts/shop:1.0.0\nDigest: sha256:0\n";
    for manifest in
        [format!("---\n{}", config("a", json!({}))), "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}".into()]
    {
        bench.file("app.yaml", format!("{notices}{manifest}"));
        bench
            .run("apply -f app.yaml")
            .exits(2)
            .error_has("app.yaml:1: \"Pulled:\" and \"Digest:\" are notices that Helm");
    }
}

#[test]
fn recreate_is_advised_and_works_whatever_words_the_kind_has_for_an_immutable_field() {
    let bench = Bench::new();
    let class = object("storage.k8s.io/v1", "StorageClass", &bench.namespace, json!({"provisioner": "example.com/a"}));
    let priority = object("scheduling.k8s.io/v1", "PriorityClass", &bench.namespace, json!({"value": 1}));
    let rule = json!([{"rule": "self == oldSelf", "message": "pick one and stay with it"}]);
    let zone = json!({"type": "string", "maxLength": 9, "x-kubernetes-validations": rule});
    let note = bench.note_with_schema(json!({"type": "object", "properties": {"zone": zone}})).with("spec/zone", "a");
    for (before, field, value) in [
        (&class, "provisioner", json!("example.com/b")),
        (&class, "reclaimPolicy", json!("Retain")),
        (&priority, "value", json!(2)),
        (&note, "spec/zone", json!("b")),
    ] {
        bench.apply(&[before]).exits(0);
        let after = before.clone().with(field, value.clone());
        bench.apply(&[&after]).exits(1).error_has(RECREATE);
        assert!(bench.apply(&[&after.annotated(RECREATE, "true")]).exits(0).stdout.contains("recreated"));
        assert_eq!(bench.live(before).pointer(&format!("/{field}")), Some(&value));
        bench.delete(before);
    }
}

#[test]
fn a_policy_against_a_change_is_not_got_around_by_recreating() {
    let bench = Bench::new();
    let settings = config("settings", json!({"a": "1"})).annotated(RECREATE, "true");
    bench.apply(&[&settings]).exits(0);
    let rule = "object.metadata.name != 'probe' && (oldObject == null || object.data == oldObject.data)";
    bench.admit_only(rule, &config("probe", json!({})), "there is a change freeze");
    bench.apply(&[&settings.clone().with("data/a", "2")]).exits(1).error_has("there is a change freeze");
    assert_eq!(bench.live(&settings)["data"]["a"], "1");
}

#[test]
fn recreating_a_stateful_set_is_advised_only_once_its_pvcs_have_grown() {
    let bench = Bench::new();
    let pvc = |name: &str, size: &str| {
        let spec = json!({"accessModes": ["ReadWriteOnce"], "storageClassName": "", "resources": {"requests": {"storage": size}}});
        object("v1", "PersistentVolumeClaim", name, json!({"spec": spec}))
    };
    let set = |size| {
        let set = workload("StatefulSet", template("v1")).with("spec/replicas", 0);
        set.with("spec/volumeClaimTemplates", json!([pvc("data", size)]))
    };
    bench.apply(&[&set("1Gi")]).exits(0);
    bench.create(&pvc("data-web-0", "1Gi"));
    for larger in [set("2Gi"), set("2Gi").annotated(RECREATE, "true")] {
        let printed = bench.apply(&[&larger]).exits(1).error_has("cannot resize its PVCs").error_has("data-web-0");
        assert!(!printed.stderr.contains(RECREATE));
    }
    bench.delete(&pvc("data-web-0", ""));
    until("the claim has gone", || !bench.exists(&pvc("data-web-0", "")));
    bench.create(&pvc("data-web-0", "2048Mi"));
    bench.apply(&[&set("2Gi")]).exits(1).error_has(RECREATE);
}

#[test]
fn a_secret_is_not_recreated_without_its_hand_made_keys() {
    let bench = Bench::new();
    bench.kubectl("create secret generic login --from-literal token=1");
    let typed = secret(json!({"user": "a"})).with("type", "example.com/login").annotated(RECREATE, "true");
    bench.apply(&[&typed]).exits(1).error_has("recreating it would lose 1 key (token)");
    assert_eq!(bench.live(&typed)["data"], json!({"token": "MQ=="}));
}
