//! `status`, and the JSON report.

use serde_json::{Value, json};
use testkit::Stage::{Pull, Stop};

use crate::support::manifests::{Edit, condition, config, custom, deployment, job, service, template};
use crate::support::{Bench, Invocation};

fn report(run: &mut Invocation, code: i32) -> Value {
    serde_json::from_str(&run.exits(code).stdout).unwrap()
}

#[test]
fn a_single_check_gives_each_object_its_reason() {
    let bench = Bench::new();
    bench.apply(&[&deployment(template("v1")), &service("web")]).exits(0);
    let ready = ["deployment.apps/web ready: 1 of 1 pod ready", "service/web ready: it routes to 1 pod"];
    bench.run("status deploy,svc").exits(0).results(&ready);
    bench.run("status deploy/web cm/none").exits(3).results(&[ready[0], "configmap/none absent: it does not exist"]);
    bench.run("status jobs").exits(3).error_has("there are no jobs");

    bench.apply(&[&deployment(template("v2").held_at(Pull))]).says("ErrImagePull");
    assert!(bench.run("status -f app.yaml").exits(3).stdout.contains("ErrImagePull"));
}

#[test]
fn saved_objects_are_judged_with_no_cluster_by_as_much_as_was_saved() {
    let bench = Bench::new();
    bench.apply(&[&deployment(template("v1").held_at(Stop))]).exits(0);
    bench.apply(&[&deployment(template("v2"))]).says("still running");
    let local = |kinds: &str, code| {
        bench.file("saved.yaml", bench.kubectl(&format!("get {kinds} -o yaml")));
        let mut command = bench.kubesettle("status --local -f saved.yaml -o json");
        report(&mut Invocation::start(command.env("KUBECONFIG", "none")), code)["objects"][0].clone()
    };
    assert!(local("deploy,rs,pods", 3)["message"].as_str().unwrap().ends_with("still running"));
    assert_eq!(local("deploy", 0)["warnings"][0]["name"], "skipped-check");
    bench.release(Stop);

    let note = custom("example.com").1.with("metadata/generation", 2);
    for (status, code, state) in [
        (json!({"conditions": [condition("Ready", "True", 2)]}), 0, "ready"),
        (json!({"conditions": [condition("Ready", "True", 1)]}), 3, "progressing"),
        (json!({"conditions": [condition("Stalled", "True", 2)]}), 1, "failed"),
        (json!({"url": "x"}), 0, "unknown"),
        (Value::Null, 3, "progressing"),
    ] {
        bench.manifest(&[&note.clone().with("status", status)]);
        assert_eq!(report(&mut bench.run("status --local -f app.yaml -o json"), code)["objects"][0]["state"], state);
    }
}

#[test]
fn every_command_prints_the_same_shape_of_json() {
    let bench = Bench::new();
    let web = deployment(template("v1"));
    let expected = json!({"version": 1, "outcome": "settled", "cause": null, "objects": [{
        "apiVersion": "apps/v1", "kind": "Deployment", "namespace": bench.namespace, "name": "web",
        "state": "ready", "settled": true, "basis": "built-in", "rule": null, "fields": null,
        "message": "1 of 1 pod ready", "warnings": [],
        "findings": [], "change": "created", "location": {"file": "app.yaml", "line": 2}, "settledAfterSeconds": null,
    }], "seconds": null});
    let mut applied = report(&mut bench.apply_with("-o json", &[&web]), 0);
    let settled_after = applied["objects"][0]["settledAfterSeconds"].take().as_f64().unwrap();
    assert!(0.0 < settled_after && settled_after <= applied["seconds"].take().as_f64().unwrap());
    assert_eq!(
        applied["objects"][0]["rule"].take(),
        "the built-in rule for Deployment, which also reads replicasets, pods"
    );
    assert_eq!(applied["objects"][0]["fields"].take()[0], json!({"path": "status.observedGeneration", "value": "1"}));
    assert_eq!(applied, expected);
    for (words, code, summary) in [
        ("wait deploy/web", 0, r#"["settled","ready","built-in",null]"#),
        ("wait deploy/web --for condition=Available", 0, r#"["settled","ready","user-condition",null]"#),
        ("rollout status deploy/web", 0, r#"["settled","ready","built-in",null]"#),
        ("delete deploy/web", 0, r#"["settled","absent","built-in","deleted"]"#),
        ("status deploy/web", 3, r#"["unsettled","absent","built-in",null]"#),
        ("wait deploy/web --must-exist", 1, r#"["failed","failed","built-in",null]"#),
        ("status deploy/web --context none", 4, r#"["unreachable",null,null,null]"#),
    ] {
        let report = report(&mut bench.run(&format!("{words} -o json")), code);
        let object = &report["objects"][0];
        assert_eq!(json!([report["outcome"], object["state"], object["basis"], object["change"]]).to_string(), summary);
    }
}

#[test]
fn json_carries_no_character_that_could_steer_a_terminal() {
    let bench = Bench::new();
    bench.create(&config("odd", json!({"a": "\u{1b}\u{9b}\u{202e}"})));
    let stdout = bench.run("status cm/odd --for jsonpath={.data.a}=x -o json").exits(3).stdout;
    assert!(stdout.is_ascii() && stdout.contains(r"\u001b\u009b\u202e"), "{stdout}");
}

#[test]
fn every_saved_object_is_judged_and_none_may_be_misspelt_or_ambiguous() {
    let bench = Bench::new();
    let test = job(template("v1"))
        .annotated("helm.sh/hook", "test")
        .with("status/conditions", json!([condition("Failed", "True", 1)]));
    let one = config("a", json!({"a": "1"}));
    let other = config("a", json!({"a": "2"}));
    let misspelt = |field, value| deployment(template("v1")).with(field, value);
    for (second, code, error) in [
        (test, 1, ""),
        (other, 2, "the two differ"),
        (misspelt("kind", "deployment"), 2, r#"app.yaml:4: Kubernetes has no kind "deployment" in apps/v1"#),
        (misspelt("kind", "StatefullSet"), 2, "did you mean StatefulSet?"),
        (misspelt("apiVersion", "v1"), 2, r#"no kind "Deployment" in v1; it is in the group apps"#),
        (misspelt("apiVersion", "app/v1"), 2, "in app/v1; it is in the group apps"),
        (config("b", json!({})).with("kind", "LimitRange"), 0, ""),
    ] {
        bench.manifest(&[&one, &second]);
        bench.run("status --local -f app.yaml").exits(code).error_has(error);
    }
}
