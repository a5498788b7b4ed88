//! `--for`, and the annotations that say how to wait.

use serde_json::json;
use testkit::Stage::{Pull, Run};
use testkit::exit_code_annotation;

use crate::support::Bench;
use crate::support::manifests::{Edit, condition, config, custom, deployment, job, object, service, template};

#[test]
fn all_conditions_must_hold_at_one_moment_and_for_the_present_generation() {
    let bench = Bench::new();
    let (notes, note) = custom(&bench.group());
    let both = "--for condition=Synced --for jsonpath={.status.url} --timeout 10m";
    let mut run = bench.apply_with("--for create", &[&notes, &note]);
    run.exits(0);
    run = bench.run(&format!("wait notes.{}/one {both}", bench.group()));
    run.says("it has no condition Synced; {.status.url} is not set");
    bench.report(&note, json!({"conditions": [condition("Synced", "True", 1)]}));
    run.says("progressing: {.status.url} is not set");
    bench.report(&note, json!({"conditions": [condition("Synced", "False", 1)], "url": "db.test"}));
    run.says("progressing: condition Synced is False");
    bench.patch(&note, json!({"spec": {"size": 2}}));
    bench.report(&note, json!({"conditions": [condition("Synced", "True", 1)]}));
    run.says("condition Synced is True, but only for generation 1, and the object is at 2");
    bench.report(&note, json!({"conditions": [condition("Synced", "True", 2)]}));
    let met = format!("note.{}/one condition met", bench.group());
    run.exits(0).results(&[&met, &met]);
}

#[test]
fn an_annotation_replaces_the_rule_for_an_apply_and_for_a_later_wait() {
    let bench = Bench::new();
    let rfc = r#"["jsonpath={$.data[?@=='b' || @=='c']}", "jsonpath={.data[\"x.y\"]}=1"]"#;
    for (name, key, value) in
        [("ours", "kubesettle/wait-for", r"jsonpath={.data.x\.y}=1"), ("theirs", "pulumi.com/waitFor", rfc)]
    {
        let settings = config(name, json!({"a": "b"})).annotated(key, value);
        let mut apply = bench.apply(&[&settings]);
        apply.says("is not set");
        let mut wait = bench.run(&format!("wait configmap/{name}"));
        wait.says("is not set");
        bench.patch(&settings, json!({"data": {"x.y": "1"}}));
        apply.exits(0);
        wait.exits(0);
    }
}

#[test]
fn a_wait_can_be_skipped_for_one_kind_of_write_alone() {
    let bench = Bench::new();
    let broken = |image, key, value| deployment(template(image).held_at(Pull)).annotated(key, value);
    bench.apply(&[&broken("v1", "kubesettle/skip-wait", "create"), &service("web")]).exits(0).results(&[
        "deployment.apps/web created, unknown [skipped-wait]",
        "service/web created, unknown [skipped-wait]",
    ]);
    bench.apply(&[&broken("v2", "kubesettle/skip-wait", "create")]).says("ErrImagePull");
    bench.apply_with("--strict", &[&broken("v3", "pulumi.com/skipAwait", "true")]).exits(0);
    bench.run("wait -f app.yaml").exits(0);
    bench.run("wait deployment/web").says("ErrImagePull");
}

#[test]
fn an_objects_own_limit_ends_the_command() {
    for (key, value) in [("kubesettle/timeout", "2s"), ("pulumi.com/timeoutSeconds", "2")] {
        let stuck = deployment(template("v1").held_at(Pull)).annotated(key, value);
        Bench::new().apply(&[&stuck]).exits(3).error_has("deployment.apps/web has its own limit of 2s");
    }
}

#[test]
fn a_job_that_has_failed_will_never_be_complete() {
    let bench = Bench::new();
    bench.create(&job(template("v1").scripted(Run.release()).scripted(exit_code_annotation(3))));
    bench
        .run("wait job/migrate --for condition=complete --timeout 1h")
        .exits(1)
        .error_has("that is final: BackoffLimitExceeded");
    bench.run("wait job/migrate --for condition=failed --timeout 1h").exits(0);
}

#[test]
fn a_condition_can_test_a_secret_without_showing_it() {
    let bench = Bench::new();
    let secret = object("v1", "Secret", "db", json!({"data": {"pin": "aHVudGVyMg=="}}));
    bench.create(&secret);
    for (flags, code) in [
        ("jsonpath={.data.pin}", 0),
        ("jsonpath={.data.pin}=aHVudGVyMg== -o json", 0),
        ("jsonpath={.data.pin}=b3RoZXI= -o json", 1),
        ("jsonpath={.data.pin}=true", 1),
        ("create -o jsonpath={.data.pin}", 2),
        ("create -o yaml", 2),
    ] {
        let printed = bench.run(&format!("wait secret/db --timeout 0 --for {flags}")).exits(code);
        let all = printed.stdout + &printed.stderr;
        assert!(!all.contains("aHVudGVyMg") && !all.contains("b3RoZXI"), "{all}");
    }
}
