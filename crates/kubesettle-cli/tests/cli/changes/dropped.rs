//! What the manifest no longer says goes, whoever wrote the object before.

use serde_json::{Value, json};

use super::{idle, secret, with_env};
use crate::support::manifests::{Edit, config, definition, object, service, template};
use crate::support::{Bench, until};

#[test]
fn a_service_account_goes_or_changes_under_either_of_its_names() {
    let bench = Bench::new();
    let with = |field: &str, account: &str| idle(template("v1").with(&format!("spec/{field}"), account));
    for (manifest, expected) in [
        (with("serviceAccountName", "a"), json!("a")),
        (idle(template("v1")), Value::Null),
        (with("serviceAccount", "b"), json!("b")),
        (with("serviceAccount", "c"), json!("c")),
        (with("serviceAccountName", ""), Value::Null),
    ] {
        bench.apply(&[&manifest]).exits(0);
        let pod = bench.pod_spec();
        assert_eq!([&pod["serviceAccountName"], &pod["serviceAccount"]], [&expected; 2], "{manifest}");
    }

    bench.kubectl_with("apply --server-side --field-manager kubesettle", &[&with("serviceAccountName", "left")]);
    bench.kubectl_with("apply --server-side --field-manager kubesettle", &[&idle(template("v1"))]);
    assert_eq!(bench.pod_spec()["serviceAccountName"], "left");
    bench.apply(&[&idle(template("v1"))]).exits(0);
    assert_eq!(bench.pod_spec()["serviceAccountName"], Value::Null);
}

#[test]
fn a_port_from_kubectl_create_or_expose_is_replaced_and_a_dry_run_knows_it() {
    for command in ["create service clusterip web --tcp 80", "expose deployment web --port 80"] {
        let bench = Bench::new();
        bench.create(&idle(template("v1")));
        bench.kubectl(command);
        let web = service("web").with("spec/ports", json!([{"port": 81}]));
        let before = bench.live(&web);
        bench.apply_with("--dry-run=server", &[&web]).exits(0).results(&["service/web configured (server dry run)"]);
        assert_eq!(bench.live(&web), before);
        bench.apply_with("--for create", &[&web, &config("beside", json!({}))]).exits(0);
        let spec = &bench.live(&web)["spec"];
        assert_eq!(spec["ports"], json!([{"port": 81, "protocol": "TCP", "targetPort": 81}]), "{command}");
        assert_eq!(spec["clusterIP"], before["spec"]["clusterIP"]);
    }
}

#[test]
fn a_secret_loses_a_dropped_key_and_every_copy_of_an_old_password() {
    let bench = Bench::new();
    bench.kubectl_with("apply", &[&secret(json!({"password": "first"}))]);
    bench.kubectl_with("apply --server-side", &[&secret(json!({"password": "tr0ub4dor", "token": "t"}))]);
    assert!(bench.live(&secret(json!({})))["metadata"].to_string().contains("tr0ub4dor"));
    bench.apply(&[&secret(json!({"password": "third"}))]).exits(0);
    let live = bench.live(&secret(json!({})));
    assert_eq!((&live["data"], &live["metadata"]["annotations"]), (&json!({"password": "dGhpcmQ="}), &Value::Null));
}

#[test]
fn without_managed_fields_the_last_applied_annotation_or_the_kind_decides() {
    let bench = Bench::new();
    let settings = config("settings", json!({"mode": "a", "legacy": "1"}));
    let web = with_env(json!([{"name": "DEBUG", "value": "1"}]));
    bench.kubectl_with("apply", &[&settings]);
    bench.patch(&settings, json!({"data": {"by-hand": "1"}}));
    bench.create(&web);
    bench.kubectl("rollout restart deployment/web");
    [&settings, &web].into_iter().for_each(|manifest| bench.clear_managed_fields(manifest));
    for _ in 0..2 {
        let web = idle(template("v1").with("spec/containers/0/readinessProbe", Value::Null));
        bench.apply(&[&config("settings", json!({"mode": "b"})), &web]).exits(0);
        assert_eq!(bench.live(&settings)["data"], json!({"mode": "b", "by-hand": "1"}));
        let container = &bench.pod_spec()["containers"][0];
        assert_eq!([&container["env"], &container["readinessProbe"]], [&Value::Null; 2]);
        assert!(bench.live(&web)["spec"]["template"]["metadata"]["annotations"].is_object());
    }
}

#[test]
fn a_field_that_another_api_version_names_differently_goes() {
    for earlier in [&["apply"][..], &["create"], &["ours"], &["apply", "another in v2"]] {
        let bench = Bench::new();
        let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
        let spec = json!({"spec": {"scaleTargetRef": target, "maxReplicas": 5}});
        let [v1, v2] = ["v1", "v2"]
            .map(|version| object(&format!("autoscaling/{version}"), "HorizontalPodAutoscaler", "web", spec.clone()));
        let v1 = v1.with("spec/targetCPUUtilizationPercentage", 30).with("spec/minReplicas", 2);
        for step in earlier {
            match *step {
                "ours" => drop(bench.apply_with("--for create", &[&v1]).exits(0)),
                "another in v2" => {
                    let labelled = v2.clone().with("metadata/labels/old", "yes");
                    bench.api.apply(&bench.path(&v2), &labelled).unwrap();
                }
                command => bench.kubectl_with(command, &[&v1]),
            }
        }
        bench.apply_with("--for create --take-over testkit", &[&v2]).exits(0);
        let live = bench.live(&v2);
        let utilization = &live["spec"]["metrics"][0]["resource"]["target"]["averageUtilization"];
        assert_eq!([utilization, &live["spec"]["minReplicas"]], [80, 1], "{earlier:?}");
        assert_eq!(live["metadata"]["labels"], Value::Null, "{earlier:?}");
    }
}

#[test]
fn what_an_older_api_version_has_no_field_for_goes() {
    let bench = Bench::new();
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    let spec = json!({"spec": {"scaleTargetRef": target, "maxReplicas": 5}});
    let [v1, v2] = ["v1", "v2"]
        .map(|version| object(&format!("autoscaling/{version}"), "HorizontalPodAutoscaler", "web", spec.clone()));
    let memory = json!({"name": "memory", "target": {"type": "Utilization", "averageUtilization": 40}});
    let v2 = v2.with("spec/metrics", json!([{"type": "Resource", "resource": memory}]));
    bench.apply_with("--for create", &[&v2.clone().with("spec/behavior/scaleDown/selectPolicy", "Disabled")]).exits(0);
    bench.apply_with("--for create", &[&v1]).exits(0);
    let spec = &bench.live(&v2)["spec"];
    assert_eq!([&spec["metrics"][0]["resource"]["name"], &spec["behavior"]], [&json!("cpu"), &Value::Null]);
}

#[test]
fn a_field_goes_though_the_version_that_wrote_it_is_no_longer_served() {
    let bench = Bench::new();
    let notes = definition(&bench.group(), "Note");
    let version = |name: &str, is_current: bool| {
        notes["spec"]["versions"][0].clone().with("name", name).with("storage", is_current)
    };
    let note =
        |version: &str, spec| object(&format!("{}/{version}", bench.group()), "Note", "one", json!({"spec": spec}));
    let both = notes.clone().with("spec/versions", json!([version("v1alpha1", false), version("v1", true)]));
    bench.apply(&[&both, &note("v1alpha1", json!({"a": 1, "b": 2}))]).exits(0);
    bench.patch_as("operator", &note("v1alpha1", json!({})), json!({"spec": {"theirs": 3}}));
    bench.apply(&[&notes]).exits(0);
    until("v1alpha1 has gone", || !bench.exists(&note("v1alpha1", json!({}))));
    let new = note("v1", json!({"a": 1}));
    bench.apply(&[&new]).exits(0);
    assert_eq!(bench.live(&new)["spec"], json!({"a": 1, "theirs": 3}));
}

#[test]
fn the_default_pull_policy_follows_the_tag() {
    let bench = Bench::new();
    for (image, policy) in [("app:1", "IfNotPresent"), ("app:latest", "Always"), ("host:5000/app:2", "IfNotPresent")] {
        bench.apply(&[&idle(template(image))]).exits(0);
        assert_eq!(bench.pod_spec()["containers"][0]["imagePullPolicy"], policy, "{image}");
    }
}

#[test]
fn a_service_that_the_server_would_keep_headless_fails_or_is_recreated() {
    let bench = Bench::new();
    let web = service("web");
    let apply = |web: &Value| bench.apply_with("--for create", &[web]);
    apply(&web.clone().with("spec/clusterIP", "None").with("spec/ipFamilyPolicy", "PreferDualStack")).exits(0);
    apply(&web.clone().with("spec/clusterIP", "None")).exits(0);
    assert_eq!(bench.live(&web)["spec"]["ipFamilyPolicy"], "SingleStack");
    apply(&web).exits(1).error_has("spec.clusterIP").error_has("kubesettle/recreate");
    apply(&web.clone().annotated("kubesettle/recreate", "true")).exits(0);
    assert_ne!(bench.live(&web)["spec"]["clusterIP"], "None");
}

#[test]
fn a_dropped_field_that_has_a_second_owner_goes_fails_or_is_handed_over() {
    for (manager, flags, code, stays) in [
        ("kubectl-edit", "", 0, false),
        ("helm", "", 1, true),
        ("helm", "--force-conflicts", 0, false),
        ("helm", "--take-over helm", 0, false),
        ("operator", "", 0, true),
    ] {
        let bench = Bench::new();
        let settings = config("settings", json!({"a": "1"}));
        bench.apply(&[&settings]).exits(0);
        bench.patch_as(manager, &settings, json!({"data": {"b": "2"}}));
        bench.apply(&[&settings.clone().with("data/b", "2")]).exits(0);
        let printed = bench.apply_with(flags, &[&settings]).exits(code);
        assert_eq!(bench.live(&settings)["data"]["b"].is_string(), stays, "{manager} {flags}");
        let remark = format!("data.b is no longer in the manifest, but \"{manager}\" also owns it");
        assert_eq!(printed.stderr.contains(&remark), stays, "{}", printed.stderr);
    }
}

#[test]
fn a_default_that_follows_from_other_fields_is_worked_out_again() {
    let bench = Bench::new();
    let policy = object("networking.k8s.io/v1", "NetworkPolicy", "closed", json!({"spec": {"podSelector": {}}}));
    let with_egress = policy.clone().with("spec/egress", json!([{"ports": [{"port": 53}]}]));
    for (manifest, types) in
        [(&policy, json!(["Ingress"])), (&with_egress, json!(["Ingress", "Egress"])), (&policy, json!(["Ingress"]))]
    {
        bench.apply(&[manifest]).exits(0);
        assert_eq!(bench.live(&policy)["spec"]["policyTypes"], types);
    }
    for volume in [json!({"name": "v"}), json!({"name": "v", "secret": {"secretName": "login"}})] {
        bench.apply(&[&idle(template("v1").with("spec/volumes", json!([volume])))]).exits(0);
    }
    assert_eq!(bench.pod_spec()["volumes"][0]["emptyDir"], Value::Null);
}

#[test]
fn a_field_is_still_a_manifests_after_a_hand_edit_or_an_undo() {
    let bench = Bench::new();
    let settings = config("settings", json!({"b": "1"}));
    bench.kubectl_with("apply", &[&settings.clone().with("data/a", "1")]);
    bench.patch_as("kubectl-edit", &settings, json!({"data": {"a": "2", "c": "3"}}));
    bench.apply(&[&settings, &with_env(json!([{"name": "DEBUG", "value": "1"}]))]).exits(0);
    assert_eq!(bench.live(&settings)["data"], json!({"b": "1", "c": "3"}));

    bench.apply(&[&idle(template("v2"))]).exits(0);
    bench.kubectl("rollout undo deployment/web");
    assert_eq!(bench.pod_spec()["containers"][0]["env"][0]["name"], "DEBUG");
    bench.apply(&[&idle(template("v3"))]).exits(0);
    assert_eq!(bench.pod_spec()["containers"][0]["env"], Value::Null);
}
