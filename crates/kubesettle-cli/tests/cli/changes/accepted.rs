//! What kubectl or Helm deploys is deployed, and deployed again.

use serde_json::{Value, json};
use testkit::Stage::Run;

use super::{idle, with_env};
use crate::support::manifests::{Edit, config, crashing, job, object, pod, template};
use crate::support::{Bench, until};

#[test]
fn a_null_in_a_custom_resource_is_dropped_only_where_the_schema_has_no_use_for_it() {
    let bench = Bench::new();
    let text = json!({"type": "string"});
    let note = bench.note_with_schema(json!({"type": "object", "properties": {
        "size": {"type": "integer"},
        "limits": {"type": "object", "additionalProperties": text},
        "rules": {"type": "array", "items": {"type": "object", "properties": {"name": text, "host": text}}},
        "values": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
    }}));
    let spec = json!({"size": null, "limits": {"a.b": null, "c": "1"}, "rules": [{"name": "a", "host": null}], "values": {"x": null}});
    for _ in 0..2 {
        bench.apply(&[&note.clone().with("spec", spec.clone()), &config("beside", json!({}))]).exits(0);
        assert_eq!(
            bench.live(&note)["spec"],
            json!({"limits": {"c": "1"}, "rules": [{"name": "a"}], "values": {"x": null}})
        );
    }
    bench.apply(&[&note.clone().with("spec", json!({"size": 1, "limits": null}))]).exits(0);
    assert_eq!(bench.live(&note)["spec"], json!({"size": 1}));
}

#[test]
fn a_map_in_a_custom_resource_can_be_emptied_in_one_change() {
    let bench = Bench::new();
    let note = bench.note_with_schema(json!({"type": "object", "properties": {
        "size": {"type": "integer"},
        "limits": {"type": "object", "properties": {"cpu": {"type": "string"}}},
        "values": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
    }}));
    let specs = [
        json!({"size": 1, "limits": {"cpu": "1"}, "values": {"a": {"b": 1}}}),
        json!({"size": 2, "limits": {}, "values": {"a": {}}}),
        json!({}),
    ];
    for (generation, spec) in (1..).zip(specs) {
        for flags in ["--dry-run=server", "", ""] {
            bench.apply_with(flags, &[&note.clone().with("spec", spec.clone())]).exits(0);
        }
        let live = bench.live(&note);
        assert_eq!((&live["spec"], &live["metadata"]["generation"]), (&spec, &json!(generation)));
    }
}

#[test]
fn an_exported_manifest_can_be_applied_again_and_to_a_cluster_that_lacks_it() {
    let bench = Bench::new();
    let web = idle(template("v1"));
    bench.apply(&[&web]).exits(0);
    let exported = bench.live(&web);
    assert!(exported["metadata"]["managedFields"].is_array());
    for image in ["v2", "v3"] {
        bench.apply(&[&exported.clone().with("spec/template/spec/containers/0/image", image)]).exits(0);
        assert_eq!(bench.pod_spec()["containers"][0]["image"], image);
    }
    bench.run("delete deployment/web").exits(0);
    bench.apply(&[&exported]).exits(0).results(&["deployment.apps/web created, ready"]);
}

#[test]
fn of_a_variable_that_is_listed_twice_the_last_counts() {
    let bench = Bench::new();
    let variable = |name: &str, value: &str| json!({"name": name, "value": value});
    let web = with_env(json!([variable("A", "1"), variable("B", "$(A) $$(A)"), variable("A", "$(A)2")]));
    let web = web.with("spec/template/spec/imagePullSecrets", json!([{"name": "pull"}, {"name": "pull"}]));
    bench.kubectl_with("create", &[&web]);
    for _ in 0..2 {
        let mut run = bench.apply(&[&web, &config("beside", json!({}))]);
        run.says("warning: container app lists the variable A more than once").exits(0);
        assert_eq!(bench.pod_spec()["containers"][0]["env"], json!([variable("B", "1 $$(A)"), variable("A", "12")]));
    }
}

#[test]
fn an_object_that_is_also_a_hook_exists_for_the_hooks_and_ends_as_its_ordinary_manifest() {
    for hooks_value in ["ordinary", "for the hook"] {
        let bench = Bench::new();
        let ordinary = config("settings", json!({"a": "ordinary"}));
        let hook = |object: Value, weight| {
            object.annotated("helm.sh/hook", "pre-install,pre-upgrade").annotated("helm.sh/hook-weight", weight)
        };
        let early = hook(ordinary.clone().with("data/a", hooks_value), "-1");
        let migrate = hook(job(template("v1").held_at(Run)), "0");
        let mut run = bench.apply(&[&ordinary, &early, &migrate]);
        run.says("job.batch/migrate created");
        assert_eq!(bench.live(&ordinary)["data"]["a"], hooks_value);
        until("the hook has a pod", || !bench.pods().is_empty());
        bench.release(Run);
        run.exits(0);
        let live = bench.live(&ordinary);
        assert_eq!((&live["data"], &live["metadata"]["annotations"]), (&ordinary["data"], &Value::Null));
        bench.run("delete -f app.yaml -o name").exits(0).results(&["configmap/settings", "job.batch/migrate"]);
    }
}

#[test]
fn with_a_helm_event_helms_hook_annotation_counts_and_not_argos() {
    for argos in ["Sync", "Skip"] {
        let bench = Bench::new();
        let account = object("v1", "ServiceAccount", "app", json!({}));
        let migrate =
            job(crashing("no")).annotated("helm.sh/hook", "pre-upgrade").annotated("argocd.argoproj.io/hook", argos);
        bench.apply_with("--helm-event upgrade", &[&migrate, &account]).exits(1).error_has("job.batch/migrate");
        assert!(!bench.exists(&account), "{argos}");
    }
}

#[test]
fn an_empty_map_gets_the_defaults_of_its_schema() {
    let bench = Bench::new();
    let tls = json!({"type": "object", "properties": {"mode": {"type": "string", "default": "strict"}}});
    let note = bench.note_with_schema(json!({"type": "object", "properties": {"tls": tls}}));
    bench.kubectl_with("create", &[&note.clone().with("spec/tls", json!({}))]);
    for (tls, mode) in
        [(json!({}), "strict"), (json!({"mode": "off"}), "off"), (json!({}), "strict"), (json!({}), "strict")]
    {
        bench.apply(&[&note.clone().with("spec/tls", tls)]).exits(0);
        assert_eq!(bench.live(&note)["spec"], json!({"tls": {"mode": mode}}));
    }
}

#[test]
fn what_admission_has_filled_in_does_not_keep_an_unchanged_manifest_from_being_applied() {
    let bench = Bench::new();
    let limits = json!({"spec": {"limits": [{"type": "Container", "default": {"cpu": "1"}}]}});
    bench.create(&object("v1", "LimitRange", "defaults", limits));
    let ports = json!([{"containerPort": 80}, {"containerPort": 80, "protocol": "TCP", "name": "http"}]);
    let solo = pod("solo", template("v1"));
    let pvc =
        json!({"accessModes": ["ReadWriteOnce"], "volumeName": null, "resources": {"requests": {"storage": "1Gi"}}});
    let pvc = object("v1", "PersistentVolumeClaim", "data", json!({"spec": pvc}));
    bench.kubectl_with("create", &[&solo, &pvc]);
    bench.patch_as("binder", &pvc, json!({"spec": {"volumeName": "chosen"}}));
    assert!(bench.live(&solo)["spec"]["containers"][0]["resources"]["limits"].is_object());
    let web = idle(template("v1").with("spec/containers/0/ports", ports));
    for _ in 0..2 {
        bench.apply_with("--for create", &[&solo, &pvc, &web]).exits(0);
    }
    assert_eq!(
        bench.pod_spec()["containers"][0]["ports"],
        json!([{"containerPort": 80, "protocol": "TCP", "name": "http"}])
    );
}
