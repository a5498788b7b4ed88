//! Order, retries, refusals and dry runs.

use serde_json::json;

use crate::support::manifests::{Edit, config, custom, deployment, finalized, object, pod, template};
use crate::support::{Bench, Invocation};

const WARMING_UP: &str = "not yet ready to handle request";

#[test]
fn admission_that_is_not_ready_is_retried_and_its_last_error_shown_at_the_deadline() {
    let bench = Bench::new();
    let web = deployment(template("v1"));
    let hold = bench.admit_only("false", &web, WARMING_UP);
    bench.apply_with("--timeout 10s", &[&web]).exits(3).error_has("the last error was").error_has(WARMING_UP);

    let mut run = bench.apply(&[&web]);
    run.says(WARMING_UP);
    bench.delete(&hold);
    run.exits(0).results(&["deployment.apps/web created, ready"]);
}

#[test]
fn a_webhook_that_cannot_be_called_is_retried() {
    let bench = Bench::new();
    let settings = config("settings", json!({}));
    let webhook = json!({"webhooks": [{
        "name": "absent.example.com", "sideEffects": "None", "admissionReviewVersions": ["v1"],
        "clientConfig": {"service": {"namespace": bench.namespace, "name": "absent"}},
        "namespaceSelector": bench.namespace_selector(),
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"], "operations": ["CREATE"]}],
    }]});
    let webhook =
        object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", &bench.namespace, webhook);
    bench.create(&webhook);
    bench.until_refused(&settings, "failed calling webhook");
    let mut run = bench.apply(&[&settings]);
    run.says("failed calling webhook");
    bench.delete(&webhook);
    run.exits(0);
}

#[test]
fn a_denial_is_final_and_keeps_the_workloads_from_being_written() {
    let bench = Bench::new();
    let web = deployment(template("v1"));
    let settings = config("settings", json!({}));
    bench.admit_only("false", &settings, "it must be signed");
    let printed =
        bench.apply(&[&web, &settings]).exits(1).error_has("configmap/settings (app.yaml:4): the write was refused");
    let printed =
        printed.error_has("it must be signed").error_has("deployment.apps/web (app.yaml:2): it was not written");
    assert!(!printed.stderr.contains("trying again") && !bench.exists(&web));
}

#[test]
fn a_manifest_that_does_not_fit_its_schema_is_not_retried() {
    let bench = Bench::new();
    let misspelt = deployment(template("v1")).with("spec/replcas", 3);
    bench.apply(&[&misspelt]).exits(2).error_has("app.yaml:2: Deployment web: unknown field spec.replcas");
    for (field, value, cause) in [
        ("spec/template/spec/containers/0/resources/limits/cpu", json!("lots"), "quantities must match"),
        ("spec/replicas", json!(-1), "must be greater than or equal to 0"),
    ] {
        bench
            .apply(&[&deployment(template("v1")).with(field, value)])
            .exits(1)
            .error_has("(app.yaml:2)")
            .error_has(cause);
    }
}

#[test]
fn a_namespace_and_a_kind_can_be_used_in_the_command_that_makes_them() {
    let mut bench = Bench::new();
    let fresh = format!("{}-new", bench.namespace);
    let group = format!("{fresh}.example.com");
    let (definition, note) = custom(&group);
    let solo = pod("solo", template("v1"));
    let namespace = object("v1", "Namespace", &fresh, json!({}));
    bench.manifest(&[&note, &solo, &definition, &namespace]);
    let apply = |flags| Invocation::start(&mut bench.kubesettle(&format!("apply -f app.yaml -n {fresh} {flags}")));

    apply("--dry-run=server").exits(0).results(&[
        &format!("note.{group}/one unknown [skipped-check]"),
        "pod/solo unknown [skipped-check]",
        &format!("customresourcedefinition.apiextensions.k8s.io/notes.{group} created (server dry run)"),
        &format!("namespace/{fresh} created (server dry run)"),
    ]);
    assert!(!bench.exists(&namespace));

    assert!(
        apply("")
            .exits(0)
            .stdout
            .starts_with(&format!("note.{group}/one created, unknown [unknown]\npod/solo created, ready"))
    );
    apply("--strict").exits(1).error_has("it has no status, so only its existence was checked");
    bench.namespace = fresh;
    assert_eq!(bench.live(&note)["spec"]["size"], 1);
    bench.run(&format!("wait notes.{group}/one")).exits(0);
}

#[test]
fn each_write_is_reported_as_what_it_changed() {
    let bench = Bench::new();
    let settings = |value: &str| config("settings", json!({"a": value}));
    for (flags, value, result) in [
        ("--dry-run=server", "1", "created (server dry run)"),
        ("", "1", "created, ready"),
        ("", "1", "unchanged, ready"),
        ("--dry-run=server", "1", "unchanged (server dry run)"),
        ("--dry-run=server", "2", "configured (server dry run)"),
        ("--dry-run=none", "2", "configured, ready"),
    ] {
        bench.apply_with(flags, &[&settings(value)]).exits(0).results(&[&format!("configmap/settings {result}")]);
    }
}

#[test]
fn odd_names_and_characters_arrive_unchanged() {
    let bench = Bench::new();
    let text = json!({"a": "next\u{85}line \u{7f} \u{2028} \u{feff} 😀 \"q\" \\ yes", "b": "0644"});
    let role = object("rbac.authorization.k8s.io/v1", "Role", "a:b, c=d?#&+", json!({}));
    // As JSON on its own, since YAML cannot hold those characters bare.
    bench.file("odd.json", format!("{}{role}", config("odd", text.clone())));
    bench.run("apply -f odd.json --strict").exits(0);
    assert_eq!(bench.live(&config("odd", json!({})))["data"], text);
    bench.run("wait -f odd.json --strict").exits(0);
}

#[test]
fn a_secrets_values_never_reach_the_output() {
    let bench = Bench::new();
    let secret = |values| object("v1", "Secret", "login", json!({"stringData": values}));
    bench.apply(&[&secret(json!({"old": "x", "password": "swordfish"}))]).exits(0);
    bench.apply(&[&secret(json!({"password": "swordfish"}))]).exits(0);
    assert_eq!(bench.live(&secret(json!({})))["data"], json!({"password": "c3dvcmRmaXNo"}));

    bench.admit_only("false", &secret(json!({})), "hunter2 (aHVudGVyMg==) is too weak");
    let printed =
        bench.apply(&[&secret(json!({"password": "hunter2"}))]).exits(1).error_has("[hidden] ([hidden]) is too weak");
    assert!(!printed.stderr.contains("hunter2"));
}

#[test]
fn the_servers_warnings_are_passed_on() {
    let bench = Bench::new();
    let dated = pod("solo", template("v1")).with("spec/nodeSelector", json!({"beta.kubernetes.io/os": "linux"}));
    bench.apply_with("--dry-run=server", &[&dated]).says("pod/solo: the server warns: spec.nodeSelector").exits(0);
}

#[test]
fn an_object_that_is_being_deleted_is_written_once_it_has_gone() {
    let bench = Bench::new();
    let settings = config("settings", json!({"a": "new"})).with("immutable", true);
    bench.create(&finalized(settings.clone().with("data/a", "old")));
    bench.delete(&settings);
    bench.apply_with("--timeout 10s", &[&settings]).exits(3).error_has("held by the finalizer example.com/backup");

    let mut run = bench.apply(&[&settings]);
    run.says("it will be written once it has gone");
    bench.remove_finalizers(&settings);
    run.exits(0).results(&["configmap/settings created, ready"]);
    assert_eq!(bench.live(&settings)["data"]["a"], "new");
}

#[test]
fn nothing_is_written_to_a_namespace_that_is_being_deleted() {
    let bench = Bench::new();
    let held = finalized(config("held", json!({})));
    bench.apply(&[&held]).exits(0);
    bench.delete(&object("v1", "Namespace", &bench.namespace, json!({})));
    bench.apply(&[&held]).exits(1).error_has("it was not written, as its namespace is being deleted");
    bench.remove_finalizers(&held);
}

#[test]
fn a_field_or_a_quota_can_be_added_and_used_in_one_command() {
    let bench = Bench::new();
    let (notes, note) = custom(&bench.group());
    let mut fields = json!({});
    for round in 1..=5 {
        fields[format!("f{round}")] = json!({"type": "integer"});
        let schema = json!({"type": "object", "properties": {"spec": {"type": "object", "properties": fields}}});
        let notes = notes.clone().with("spec/versions/0/schema/openAPIV3Schema", schema);
        let note = note.clone().with("spec", json!({format!("f{round}"): 1}));
        let quota = object("v1", "ResourceQuota", "pods", json!({"spec": {"hard": {"pods": round.to_string()}}}));
        bench.apply_with("--for create", &[&notes, &note, &quota, &pod(&format!("p{round}"), template("v1"))]).exits(0);
    }
}
