//! Failing early, and the evidence that the real API server and controllers give.

use serde_json::{Value, json};
use testkit::Stage::Start;

use crate::support::manifests::{Edit, crashing, custom, deployment, job, pod, service, template};
use crate::support::{Bench, FAR_AHEAD, LONG_AGO};

#[test]
fn a_crash_loop_ends_early_with_its_log_and_the_fix_goes_through() {
    let bench = Bench::new();
    let broken = deployment(crashing("starting\nbad port 42\n")).with("spec/replicas", 3);
    let failed = bench.apply_with("--patience 3s", &[&broken, &service("web")]).exits(1);
    failed
        .error_has("no progress for 3s")
        .error_has("cause: container app crashes with exit code 1")
        .error_has("| bad port 42");

    let look = bench.run("status deploy/web").exits(3).stdout;
    assert!(look.contains("cause: container app crashes") && look.contains("| bad port 42"), "{look}");

    // With no patience at all, any symptom that was held against the fix would end it.
    let mut fix = bench.apply_with("--patience 0s", &[&deployment(template("v2").held_at(Start))]);
    fix.says("container app is not ready");
    bench.release(Start);
    fix.exits(0);
}

#[test]
fn without_fail_fast_a_crash_loop_is_waited_out() {
    let bench = Bench::new();
    bench.apply_with("--patience 0s", &[&deployment(crashing("boom"))]).exits(1);
    bench
        .run("wait deploy/web --patience 0s --no-fail-fast --timeout 10s")
        .exits(3)
        .error_has("crashes with exit code 1");
}

#[test]
fn a_failed_job_comes_with_its_pods_log() {
    Bench::new()
        .apply(&[&job(crashing("no such table\n"))])
        .exits(1)
        .error_has("exit code 1")
        .error_has("| no such table");
}

#[test]
fn pods_that_are_targets_share_one_finding() {
    let bench = Bench::new();
    let pods: Vec<_> =
        (0..5).map(|n| pod(&format!("p{n}"), crashing("boom").with("spec/restartPolicy", "Never"))).collect();
    let printed = bench.apply_with("--no-fail-fast", &pods.iter().collect::<Vec<_>>()).exits(1);
    let printed = printed.error_has("and 2 more with the same cause").error_has("in 5 pods (p0, p1, p2, …)");
    assert_eq!(printed.stderr.matches("cause: ").count(), 1);
}

#[test]
fn a_custom_resource_shows_its_own_events_and_the_trouble_of_what_it_owns() {
    let bench = Bench::new();
    let (definition, note) = custom(&bench.group());
    bench.apply(&[&definition, &note.clone().annotated("kubesettle/skip-wait", "true")]).exits(0);
    bench.warn_about(&note, "Stale", "from the release before", LONG_AGO);

    let mut run = bench.apply_with("--for condition=Ready", &[&note.clone().with("spec/size", 2)]);
    run.says("configured");
    bench.warn_about(&note, "NoLicence", "the key has expired", FAR_AHEAD);
    let uid = &bench.live(&note)["metadata"]["uid"];
    let owner = json!([{"apiVersion": note["apiVersion"], "kind": "Note", "name": "one", "uid": uid}]);
    bench.create(&pod("stranger", crashing("not ours")));
    run.says("NoLicence: the key has expired");
    bench.create(&deployment(crashing("no licence")).with("metadata/ownerReferences", owner));
    run.says("container app crashes with exit code 1");

    let printed =
        run.signal(rustix::process::Signal::TERM).exits(143).error_has("the key has expired").error_has("in pod web-");
    assert!(!printed.stderr.contains("release before") && !printed.stderr.contains("stranger"), "{}", printed.stderr);
}

#[test]
fn a_user_that_may_read_no_events_or_logs_still_gets_the_cause() {
    let mut bench = Bench::new();
    bench.log_in_with(json!({"token": bench.token(&["jobs", "pods"])}));
    let printed = bench.apply_with("-o json", &[&job(crashing("boom"))]).says("the diagnosis has no events").exits(1);
    let finding = &serde_json::from_str::<Value>(&printed.stdout).unwrap()["objects"][0]["findings"][0];
    assert_eq!((&finding["cause"], &finding["logs"]), (&json!("failed-pod"), &Value::Null));
    printed.error_has("its log cannot be read: ").error_has("pods/log");
}
