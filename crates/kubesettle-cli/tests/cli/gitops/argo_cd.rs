//! The stages of a wait for an Application, and how it ends early.

use serde_json::json;
use testkit::Stage::Start;

use super::{Application, NEW, OLD};
use crate::faults::start_proxy;
use crate::support::manifests::{Edit, config, crashing, deployment, job, template};
use crate::support::{Bench, LONG_AGO, until};

#[test]
fn a_commit_is_seen_then_applied_and_then_its_pods_settle_with_no_write_and_the_same_in_a_replay() {
    let bench = Bench::new();
    let (proxy, through) = start_proxy();
    let web = deployment(template("v2").held_at(Start));
    let shop = Application::create(&bench, "shop", OLD, &[&web]);
    let mut run =
        bench.run(&format!("wait application/shop --commit {} --record run.jsonl -o json {through}", &NEW[..9]));
    run.says(&format!("Argo CD has {}, and not {}", &OLD[..12], &NEW[..9]));

    shop.report(json!({
        "sync": {"status": "OutOfSync", "revision": NEW},
        "operationState": {"phase": "Running", "operation": {"sync": {"revision": NEW}}},
    }));
    run.says(&format!("Argo CD is applying {}", &NEW[..9]));
    bench.create(&web);
    shop.report(json!({"sync": {"status": "Synced"}, "operationState": {"phase": "Succeeded"}}));
    run.says("waiting for its members").says("container app is not ready");
    bench.run(&format!("status application/shop --commit {NEW}")).exits(3);
    bench.release(Start);
    let live = run.exits(0);
    assert_eq!(bench.pods(), ["v2"]);
    assert!(proxy.requests(|request| !["get", "list", "watch"].contains(&request.verb())).is_empty());
    assert_eq!(bench.run("replay run.jsonl -o json").exits(0).stdout, live.stdout);
}

#[test]
fn a_hook_that_fails_and_is_deleted_has_its_log_in_the_report_and_gets_the_patience_while_a_retry_is_to_come() {
    let bench = Bench::new();
    let migrate = job(crashing("a column is missing"));
    let shop = Application::create(&bench, "shop", NEW, &[]);
    let hook = Application::entries(&bench, &[&migrate]).remove(0);
    shop.report(json!({
        "sync": {"status": "OutOfSync"},
        "resources": [hook.clone().with("hook", true)],
        "operationState": {"phase": "Running", "startedAt": LONG_AGO, "operation": {"sync": {"revision": NEW}}},
    }));
    bench.create(&migrate);
    let mut run = bench.run(&format!("wait application/shop --commit {NEW} -v"));
    run.says("a column is missing");
    until("the hook has failed", || bench.live(&migrate)["status"]["conditions"].to_string().contains("\"Failed\""));
    bench.kubectl("delete job migrate --cascade=foreground");

    let result = hook.with("hookType", "PreSync").with("hookPhase", "Failed").with("message", "it has failed");
    let retrying = json!({"message": "Retrying attempt #1", "syncResult": {"revision": NEW, "resources": [result]}});
    shop.report(json!({"resources": null, "operationState": retrying}));
    run.says("progressing: Argo CD cannot apply");
    bench.run(&format!("wait application/shop --commit {NEW} --patience 1s")).exits(1).error_has("no progress for 1s");
    shop.report(json!({"operationState": {"phase": "Failed", "message": "no attempt is left"}}));
    run.exits(1).error_has("no attempt is left; PreSync hook job.batch/migrate").error_has("| a column is missing");
}

#[test]
fn an_error_counts_only_if_it_is_new_or_outlasts_a_refresh_and_shows_no_secret_that_it_quotes() {
    let bench = Bench::new();
    let shop = Application::create(&bench, "shop", OLD, &[]);
    let message = r#"app.yaml: 'Kind' is missing in '{"apiVersion":"v1","stringData":{"dsn":"swordfish"}}'"#;
    let error = json!({"type": "ComparisonError", "message": message, "lastTransitionTime": LONG_AGO});
    shop.report(json!({"sync": {"status": "Unknown", "revision": "main"}, "conditions": [error]}));
    let wait = format!("wait application/shop --commit {NEW} --patience 0s");
    bench.run(&format!("{wait} --timeout 2s")).exits(3).error_has("may fix an earlier error");

    let mut run = bench.run(&format!("{wait} --refresh --record run.jsonl"));
    shop.answer_refresh();
    let printed = run.exits(1).error_has("cannot render or compare it: app.yaml");
    assert!(!printed.stderr.contains("swordfish") && !bench.read("run.jsonl").contains("swordfish"));
}

#[test]
fn a_sync_that_is_held_back_on_purpose_is_named_and_waited_for() {
    let bench = Bench::new();
    let shop = Application::create(&bench, "shop", OLD, &[]);
    shop.create_project(json!([{"kind": "deny", "schedule": "0 18 * * 5", "duration": "60h"}]));
    let mut run = bench.run(&format!("wait application/shop --commit {NEW} --patience 0s"));
    run.says("a sync window may then hold it back");
    shop.compare(NEW, "OutOfSync");
    run.says(r#"the sync window is closed: project default has deny at "0 18 * * 5" for 60h"#);
    shop.patch(json!({"spec": {"syncPolicy": null}}));
    run.says("automatic sync is off");
    shop.compare(NEW, "Synced");
    run.exits(0);
}

#[test]
fn a_selector_waits_until_each_application_has_the_commit() {
    let bench = Bench::new();
    let applications = ["api", "web"].map(|name| Application::create(&bench, name, OLD, &[]));
    applications[0].compare(NEW, "Synced");
    let mut run = bench.run(&format!("wait applications --all --commit {NEW}"));
    run.says("application.argoproj.io/web progressing");
    applications[1].compare(NEW, "Synced");
    run.exits(0).results(&["application.argoproj.io/api ready", "application.argoproj.io/web ready"]);
}

#[test]
fn what_cannot_be_a_wait_for_a_commit_is_refused() {
    let bench = Bench::new();
    bench.create(&config("settings", json!({})));
    for (words, error) in [
        (format!("wait configmap/settings --commit {NEW}"), "deploy a commit, and not configmaps"),
        ("wait application/shop --commit=".to_owned(), "cannot be a commit"),
        (format!("wait application/shop --commit {NEW} --for condition=Ready"), "cannot be used with"),
        ("status application/shop --members-context absent".to_owned(), "--members-context"),
    ] {
        bench.run(&words).exits(2).error_has(error);
    }
}
