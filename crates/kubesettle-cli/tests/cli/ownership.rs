//! Switching to kubesettle from other tools, and sharing an object with them.

use serde_json::{Value, json};

use crate::support::Bench;
use crate::support::manifests::{Edit, config, deployment, service, template, workload};

#[test]
fn what_kubectl_applied_is_taken_over_in_one_rollout() {
    for kubectl in ["apply", "apply --server-side"] {
        let bench = Bench::new();
        let with_debug = template("v1").with("spec/containers/0/env", json!([{"name": "DEBUG", "value": "1"}]));
        bench.manifest(&[&deployment(with_debug), &service("web")]);
        bench.kubectl(&format!("{kubectl} -f app.yaml"));
        bench.kubectl("rollout restart deployment/web");
        bench.kubectl("scale deployment/web --replicas 2");
        let web = deployment(template("v2"));
        let address = || bench.live(&service("web"))["spec"]["clusterIP"].clone();
        let address_before = address();

        bench.apply(&[&web, &service("web")]).exits(0);
        let live = bench.live(&web);
        assert_eq!(live["spec"]["template"]["spec"]["containers"][0]["env"], Value::Null, "{kubectl}");
        assert!(live["spec"]["template"]["metadata"]["annotations"]["kubectl.kubernetes.io/restartedAt"].is_string());
        assert_eq!((bench.pods(), address()), (vec!["v2".to_owned(); 2], address_before));
        let images = bench.kubectl("get replicasets -o jsonpath={..image}");
        assert_eq!(images.matches("v2").count(), 1, "{images}");
    }
}

#[test]
fn against_kubectls_other_commands_only_the_fields_that_conflict_are_won() {
    let bench = Bench::new();
    let settings = config("settings", json!({"a": "ours"}));
    bench.apply(&[&settings]).exits(0);
    bench.kubectl(r#"patch configmap settings -p {"data":{"a":"theirs","b":"theirs"}}"#);
    bench.apply(&[&settings]).exits(0);
    assert_eq!(bench.live(&settings)["data"], json!({"a": "ours", "b": "theirs"}));
}

#[test]
fn another_managers_field_is_taken_only_when_asked() {
    for (flags, code, data) in [
        ("", 1, json!({"a": "theirs", "b": "theirs"})),
        ("--take-over other", 1, json!({"a": "theirs", "b": "theirs"})),
        ("--take-over helm --dry-run=server", 0, json!({"a": "theirs", "b": "theirs"})),
        ("--force-conflicts", 0, json!({"a": "ours", "b": "theirs"})),
        ("--take-over helm", 0, json!({"a": "ours"})),
        ("--field-manager helm", 0, json!({"a": "ours"})),
    ] {
        let bench = Bench::new();
        let ours = config("settings", json!({"a": "ours"}));
        bench.manifest(&[&config("settings", json!({"a": "theirs", "b": "theirs"}))]);
        bench.kubectl("apply --server-side --field-manager helm -f app.yaml");
        let printed = bench.apply_with(flags, &[&ours]).exits(code);
        if code == 1 {
            printed.error_has(r#""helm" owns data.a"#).error_has("--force-conflicts").error_has("--take-over helm");
        }
        assert_eq!(bench.live(&ours)["data"], data, "{flags}");
    }
}

#[test]
fn replicas_that_a_script_has_set_are_not_reset_unasked() {
    let bench = Bench::new();
    let web = workload("Deployment", template("v1")).with("spec/replicas", 1);
    bench.apply(&[&web]).exits(0);
    let scale = format!("{}/scale?fieldManager=night-shift", bench.path(&web));
    bench.api.patch(&scale, &json!({"spec": {"replicas": 2}})).unwrap();
    let printed = bench.apply(&[&web]).exits(1).error_has(r#""night-shift" owns spec.replicas"#);
    printed.error_has("--force-conflicts").error_has("remove that from the manifest");
    bench.apply(&[&workload("Deployment", template("v1"))]).exits(0);
    assert_eq!(bench.pods(), ["v1"; 2]);
}

#[test]
fn an_object_that_admission_now_rejects_can_still_be_taken_over_and_fixed() {
    let bench = Bench::new();
    let bad = config("settings", json!({"a": "bad", "b": "x"}));
    let good = config("settings", json!({"a": "good"}));
    bench.manifest(&[&bad]);
    bench.kubectl("apply -f app.yaml");
    bench.admit_only("!has(object.data) || !('a' in object.data) || object.data.a != 'bad'", &bad, "a is bad");
    bench.apply(&[&good]).exits(0);
    assert_eq!(bench.live(&good)["data"], good["data"]);
}

#[test]
fn the_default_strategy_can_be_left_and_returned_to() {
    for (kind, field, other) in [("Deployment", "strategy", "Recreate"), ("StatefulSet", "updateStrategy", "OnDelete")]
    {
        let bench = Bench::new();
        let usual = workload(kind, template("v1"));
        let switched = usual.clone().with(&format!("spec/{field}/type"), other);
        for (flags, manifest, strategy) in [
            ("", &usual, "RollingUpdate"),
            ("--dry-run=server", &switched, "RollingUpdate"),
            ("", &switched, other),
            ("", &usual, "RollingUpdate"),
        ] {
            bench.apply_with(flags, &[manifest]).exits(0);
            assert_eq!(bench.live(&usual)["spec"][field]["type"], strategy);
        }
    }
}

#[test]
fn a_resource_version_in_the_manifest_is_a_precondition() {
    let bench = Bench::new();
    let settings = config("settings", json!({"a": "1"}));
    bench.manifest(&[&settings]);
    bench.kubectl("apply -f app.yaml");
    let version = bench.live(&settings)["metadata"]["resourceVersion"].clone();
    let guarded = settings.with("data/a", "2").with("metadata/resourceVersion", version);
    bench.apply(&[&guarded]).exits(0);
    bench.apply(&[&guarded]).exits(1).error_has("the object has been modified");
}
