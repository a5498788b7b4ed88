//! Conventions, the catalogue, and users' rules.

use serde_json::{Value, json};
use testkit::Stage::Start;

use crate::support::manifests::{Edit, condition, config, crashing, custom, definition, deployment, object, template};
use crate::support::{Bench, Invocation};

#[test]
fn a_custom_resource_waits_for_a_ready_condition_about_its_own_generation() {
    let bench = Bench::new();
    let (notes, note) = custom(&bench.group());
    let column =
        json!([{"name": "Ready", "type": "string", "jsonPath": r#".status.conditions[?(@.type=="Ready")].status"#}]);
    let mut run = bench.apply(&[&note, &notes.with("spec/versions/0/additionalPrinterColumns", column)]);
    run.says("no controller has reported its Ready condition yet");
    bench.report(&note, json!({"conditions": [condition("Ready", "True", 1)]}));
    run.exits(0);

    let mut run = bench.apply(&[&note.clone().with("spec/size", 2).with("spec/replicas", 1)]);
    run.says("but only for generation 1, and the object is at 2");
    bench.patch(&note, json!({"spec": {"replicas": 4}}));
    run.says("the object is at 3");
    bench.patch(&note, json!({"spec": {"size": 9}}));
    run.exits(1).error_has("superseded: someone else changed spec.size");
}

#[test]
fn a_custom_resource_that_says_ready_still_waits_for_its_workloads() {
    let bench = Bench::new();
    let (notes, note) = custom(&bench.group());
    bench.apply(&[&notes]).exits(0);
    bench.create(&note);
    bench.report(&note, json!({"conditions": [condition("Ready", "True", 1)]}));
    let uid = &bench.live(&note)["metadata"]["uid"];
    let owners = json!([{"apiVersion": note["apiVersion"], "kind": "Note", "name": "one", "uid": uid}]);
    let owned = deployment(template("v1").held_at(Start)).with("metadata/ownerReferences", owners);
    bench.create(&owned);
    let mut run = bench.apply(&[&note]);
    run.says("waiting for deployment.apps/web: 0 of 1 pod ready; pod");
    bench.release(Start);
    run.exits(0);

    bench.patch(&owned, json!({"spec": {"template": crashing("no such table")}}));
    bench.run("wait -f app.yaml --patience 1s").exits(1).error_has("no such table");
}

#[test]
fn a_list_kind_can_have_any_name() {
    let bench = Bench::new();
    let (notes, note) = custom(&bench.group());
    bench.apply(&[&notes.with("spec/names/listKind", "Notebook")]).exits(0);
    bench.create(&note);
    bench.report(&note, json!({"conditions": [condition("Ready", "True", 1)]}));
    bench.apply(&[&note]).exits(0);

    let path = format!("/apis/{}/v1/namespaces/{}/notes", bench.group(), bench.namespace);
    bench.file("saved.json", bench.kubectl(&format!("get --raw {path}")));
    assert!(bench.run("status --local -f saved.json").exits(0).stdout.contains("condition Ready is True"));
    bench.run("delete -f app.yaml").exits(0);
}

#[test]
fn a_custom_resource_that_shows_no_status_passes_as_unknown() {
    let bench = Bench::new();
    let (notes, note) = custom(&bench.group());
    let printed = bench.apply(&[&notes, &note]).exits(0);
    assert!(
        printed.stdout.ends_with("/one created, unknown [unknown]\n") && printed.stderr.contains("kubesettle/wait-for")
    );
    bench.run("wait -f app.yaml --strict").exits(1).error_has("(strict about unknown)");
}

#[test]
fn a_phase_that_its_crd_shows_is_waited_for_through_a_failure() {
    let bench = Bench::new();
    let (notes, note) = custom(&bench.group());
    let column = json!([{"name": "Status", "type": "string", "jsonPath": ".status.mood"}]);
    let mut run = bench.apply(&[&note, &notes.with("spec/versions/0/additionalPrinterColumns", column)]);
    run.says("its CRD shows that one will come");
    bench.report(&note, json!({"mood": "CreateFailed", "message": "no disk"}));
    run.says("progressing: status.mood is CreateFailed: no disk");
    bench.report(&note, json!({"mood": "Running"}));
    run.exits(0);
    bench.run(&format!("status -v note.{}/one", bench.group())).exits(0).results(&[
        &format!("note.{}/one ready: status.mood is Running", bench.group()),
        "  decided by the conventions",
        "    status.mood is Running",
    ]);
}

#[test]
fn the_catalogue_knows_that_a_status_will_come_and_which_failures_are_final() {
    let bench = Bench::new();
    let request = object("cert-manager.io/v1", "CertificateRequest", "web", json!({"spec": {}}));
    let mut run = bench.apply(&[&definition("cert-manager.io", "CertificateRequest"), &request]);
    run.says("no controller has reported its Ready condition yet");
    bench.report(&request, json!({"conditions": [condition("Ready", "False", 1).with("reason", "Failed")]}));
    run.exits(1).error_has("condition Ready is False: Failed");
    for (flags, code, basis) in [("", 1, "catalogue"), ("--no-catalogue", 3, "convention")] {
        let printed = bench.run(&format!("status certificaterequest/web -o json {flags}")).exits(code);
        assert_eq!(serde_json::from_str::<Value>(&printed.stdout).unwrap()["objects"][0]["basis"], basis);
    }
}

#[test]
fn a_helm_release_waits_for_its_chart_to_follow_a_source_that_has_moved() {
    let bench = Bench::new();
    let sources = "source.toolkit.fluxcd.io";
    let releases = "helm.toolkit.fluxcd.io";
    crate::gitops::define_kinds();
    let from_git = json!({"sourceRef": {"kind": "GitRepository", "name": "web"}});
    let flux = |group: &str, kind, spec: Value| object(&format!("{group}/v1"), kind, "web", json!({"spec": spec}));
    let git = flux(sources, "GitRepository", json!({"ref": {"tag": "v2"}}));
    let chart = flux(sources, "HelmChart", from_git.clone());
    let release = flux(releases, "HelmRelease", json!({"chart": {"spec": from_git}}));
    let ready =
        |status: Value| status.with("observedGeneration", 1).with("conditions", json!([condition("Ready", "True", 1)]));
    let built = |from: &str, version: &str| {
        ready(json!({"observedSourceArtifactRevision": from, "artifact": {"revision": version}}))
    };
    for object in [&git, &chart, &release] {
        bench.create(object);
    }
    let name = format!("{}/web", bench.live(&chart)["metadata"]["namespace"].as_str().unwrap());
    let installed = |version: &str| ready(json!({"helmChart": name, "history": [{"chartVersion": version}]}));
    bench.report(&git, ready(json!({"artifact": {"revision": "v2@sha1:bb"}})));
    bench.report(&chart, built("v1@sha1:aa", "1.0.0"));
    bench.report(&release, installed("1.0.0"));

    let mut run = bench.apply(&[&git, &release]);
    run.says("it is on v1@sha1:aa");
    bench.report(&chart, built("v2@sha1:bb", "2.0.0"));
    run.says("it is on 1.0.0");
    bench.run("status helmrelease/web").exits(3);
    bench.report(&release, installed("2.0.0"));
    run.exits(0);
    bench.run("status helmrelease/web").exits(0);
}

#[test]
fn the_success_of_a_canary_before_does_not_pass_a_new_image() {
    let bench = Bench::new();
    let spec = json!({"targetRef": {"kind": "Deployment", "name": "web"}});
    let canary = object("flagger.app/v1", "Canary", "web", json!({"spec": spec}));
    let canaries = definition("flagger.app", "Canary");
    let target = |image| deployment(template(image)).with("spec/replicas", 0);
    let mut run = bench.apply(&[&canaries, &canary, &target("v1")]);
    run.says("it has no status yet");
    bench.report(&canary, json!({"phase": "Initialized"}));
    run.exits(0);

    let mut run = bench.apply(&[&canary, &target("v2")]);
    run.says("Flagger has not seen the change to its target yet");
    bench.report(&canary, json!({"phase": "Failed"}));
    run.exits(1).error_has("status.phase is Failed");
}

fn flux_rule(bench: &Bench<'_>) {
    let rule = json!({"apiVersion": format!("{}/v1", bench.group()), "kind": "Note", "failed": "status.done < 0", "current": "status.done == spec.size"});
    bench.file("rules.yaml", json!([rule]));
}

fn argo_script(bench: &Bench<'_>, script: &str) {
    let key = format!("resource.customizations.health.{}_Note", bench.group());
    bench.file("rules.yaml", config("argocd-cm", json!({key: script})));
}

#[test]
fn a_users_rule_in_either_language_decides_and_replays_alike() {
    const SCRIPT: &str = "local done = obj.status.done
        return {status = done < 0 and 'Degraded' or done == obj.spec.size and 'Healthy' or 'Progressing', message = done}";
    for (is_lua, error) in [(false, "no such key: status"), (true, "line 1: attempt to index field 'status'")] {
        let bench = Bench::new();
        let (notes, note) = custom(&bench.group());
        if is_lua {
            argo_script(&bench, SCRIPT)
        } else {
            flux_rule(&bench)
        }
        bench.apply(&[&notes]).exits(0);
        bench.manifest(&[&note]);
        bench.kubectl("apply -f app.yaml");
        bench.run("wait -f app.yaml --rules rules.yaml --timeout 3s").exits(3).error_has(error);

        bench.report(&note, json!({"done": 1, "observedGeneration": 1}));
        let mut run =
            bench.apply_with("--rules rules.yaml --record run.jsonl -o json", &[&note.clone().with("spec/size", 2)]);
        run.says("progressing");
        bench.report(&note, json!({"done": 2, "observedGeneration": 1}));
        run.says("for generation 1, and the object is at 2");
        bench.report(&note, json!({"done": 2, "observedGeneration": 2}));
        let live = run.exits(0).stdout;
        assert!(live.contains(r#""basis": "user-rule""#), "{live}");
        assert_eq!(Invocation::start(&mut bench.kubesettle("replay run.jsonl -o json")).exits(0).stdout, live);

        bench.report(&note, json!({"done": -1, "observedGeneration": 2}));
        bench.run("wait -f app.yaml --rules rules.yaml").exits(1).error_has("-1");
    }
}

#[test]
fn a_rule_that_does_not_compile_is_refused_before_any_write() {
    let bench = Bench::new();
    let settings = config("settings", json!({}));
    bench.file("flux.yaml", "- apiVersion: example.com/v1\n  current: status.ready &&\n");
    argo_script(&bench, "return {");
    for (flags, error) in [
        ("--rules flux.yaml", "flux.yaml:2: current: did not expect the end"),
        ("--rules rules.yaml", "rules.yaml:1: unexpected symbol near <eof>"),
        ("--for cel=self.ready", "--for: there is no self"),
    ] {
        bench.apply_with(flags, &[&settings]).exits(2).error_has(error);
    }
    assert!(!bench.exists(&settings));
}

#[test]
fn a_script_that_runs_away_fails_the_command_and_is_not_run_again() {
    let bench = Bench::new();
    let (notes, note) = custom(&bench.group());
    argo_script(&bench, "while true do end");
    bench.apply(&[&notes]).exits(0);
    bench.manifest(&[&note, &note.clone().with("metadata/name", "two")]);
    bench.kubectl("apply -f app.yaml");
    let printed = bench.run("status -f app.yaml --rules rules.yaml").exits(1).stdout;
    assert!(
        printed.contains("failed: its health check gave no answer") && printed.contains("failed: it was not judged"),
        "{printed}"
    );
}

#[test]
fn a_rule_for_a_built_in_kind_sees_all_of_the_object() {
    let bench = Bench::new();
    bench.file("rules.yaml", "- {apiVersion: v1, kind: ConfigMap, current: \"!has(data.lock)\"}");
    let settings = config("settings", json!({"lock": "on", "size": "1"}));
    let mut run = bench.apply_with("--rules rules.yaml", &[&settings]);
    run.says("progressing: data.lock is on");
    bench.run("status configmaps --field-selector metadata.name=settings --rules rules.yaml").exits(3);
    bench.patch(&settings, json!({"data": {"lock": null}}));
    run.exits(0);
}

#[test]
fn an_expression_on_a_secret_is_tested_without_showing_a_value() {
    let bench = Bench::new();
    let secret = object("v1", "Secret", "login", json!({"stringData": {"password": "first-value"}}));
    bench.create(&secret);
    let mut run =
        bench.run("wait secret/login -v --record run.jsonl --for cel=base64.decode(data.password)==b'second-value'");
    run.says("the expression is not true");
    bench.patch(&secret, json!({"stringData": {"password": "second-value"}}));
    let printed = run.exits(0);
    let all = [printed.stdout, printed.stderr, bench.read("run.jsonl")].concat();
    assert!(["first-value", "second-value", "Zmlyc3Q", "c2Vjb25k"].iter().all(|value| !all.contains(value)), "{all}");
    Invocation::start(&mut bench.kubesettle("replay run.jsonl")).exits(0);
}
