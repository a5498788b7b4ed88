//! The values of Secrets live only in Secrets, and each kind of change to a release can be replayed without them.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::*;
use crate::outputs::in_github_actions;
use crate::support::until;

const EARLIER: &str = "earlier-c0rrect-h0rse";
const CURRENT: &str = "current-battery-staple";
const PODS_OWN: &str = "vault-tr0ub4dor";

#[track_caller]
fn assert_no_value(text: &str) {
    for value in [EARLIER, CURRENT, PODS_OWN] {
        assert!(!text.contains(value) && !text.contains(&BASE64_STANDARD.encode(value)), "{value} is in:\n{text}");
    }
    // Every gzip stream begins with these bytes: here in base64, and as a list of numbers.
    assert!(!text.contains("H4sI") && !text.contains("[31,139,8"), "{text}");
}

/// Runs a command with every kind of output, and replays its recording. Returns its stderr.
#[track_caller]
fn run_and_check(bench: &Bench<'_>, words: &str, flags: &str, code: i32, meanwhile: impl FnOnce()) -> String {
    let mut run = in_github_actions(bench, &format!("{words} -v -o json --junit out.xml --record run.jsonl {flags}"));
    meanwhile();
    let printed = run.exits(code);
    let files = ["out.xml", "summary.md", "run.jsonl"].map(|name| bench.read(name));
    files.iter().chain([&printed.stdout, &printed.stderr]).for_each(|text| assert_no_value(text));

    let replayed = bench.run("replay run.jsonl -o json").exits(code).stdout;
    assert_eq!(result(&parse(&replayed)), result(&parse(&printed.stdout)), "{words}");
    printed.stderr
}

/// What a replay must repeat. Its texts can differ, as a recording leaves some out.
fn result(report: &Value) -> Value {
    let verdict = |object: &Value| json!([object["name"], object["change"], object["state"], object["settled"]]);
    let verdicts: Value = report["objects"].as_array().into_iter().flatten().map(verdict).collect();
    let release = &report["release"];
    let rollback = release["rollback"].is_object().then(|| result(&release["rollback"]));
    json!([report["outcome"], verdicts, release["revision"], release["stages"], rollback])
}

/// Ends a pod that no node runs, so that no manifest needs to have what the pod says.
fn fail_with(bench: &Bench<'_>, pod: &Value, last_words: &str) {
    until("the pod exists", || bench.exists(pod));
    let state = json!({"terminated": {"exitCode": 1, "message": last_words}});
    let container =
        json!({"name": "app", "image": "v1", "imageID": "", "ready": false, "restartCount": 0, "state": state});
    bench.report(pod, json!({"phase": "Failed", "containerStatuses": [container]}));
}

fn check_the_life_of_a_release(flags: &str) {
    let bench = Bench::new();
    bench.create(&secret("vault", PODS_OWN));
    let apply = "apply -f app.yaml --release shop --atomic";
    bench.manifest(&[&secret("login", EARLIER), &settings("1")]);
    run_and_check(&bench, apply, flags, 0, || {});

    let using_both = json!([{"secretRef": {"name": "vault"}}, {"secretRef": {"name": "login"}}]);
    let check = pod("check", template("v1").with("spec/containers/0/envFrom", using_both))
        .with("spec/schedulerName", "none")
        .with("spec/restartPolicy", "Never");
    bench.manifest(&[&secret("login", CURRENT), &settings("2"), &check]);
    let fail = || fail_with(&bench, &check, &format!("tried {EARLIER}, {CURRENT} and {PODS_OWN}"));
    assert_has(&run_and_check(&bench, apply, flags, 1, fail), "tried [hidden], [hidden] and [hidden]");
    assert_has(&bench.run("history shop --revision 2").exits(0).stdout, "tried [hidden], [hidden] and [hidden]");

    bench.manifest(&[&secret("login", CURRENT), &secret("second", CURRENT), &settings("4")]);
    run_and_check(&bench, apply, flags, 0, || {});
    run_and_check(&bench, "rollback shop", flags, 0, || {});
    run_and_check(&bench, "wait --release shop", flags, 0, || {});
    for words in ["history -o json", "history shop --manifests", "history shop --revision 2 --manifests -o json"] {
        assert_no_value(&bench.run(words).exits(0).stdout);
    }
    assert_no_value(&bench.kubectl("get configmaps,leases,events -o json --show-managed-fields"));
    bench.list("v1", "Secret").iter().for_each(|secret| assert_no_value(&secret["metadata"].to_string()));
    run_and_check(&bench, "delete --release shop", flags, 0, || {});
}

#[test]
fn no_value_reaches_an_output_or_a_recording() {
    check_the_life_of_a_release("");
}

#[test]
fn no_value_reaches_a_recording_with_details() {
    check_the_life_of_a_release("--record-details");
}

/// The pods of the revision before can still be running with its values.
#[test]
fn a_log_is_stored_without_the_values_of_its_pod_and_of_the_revision_before() {
    let bench = Bench::new();
    bench.create(&secret("vault", PODS_OWN));
    deploy(&bench, "", &[&secret("login", EARLIER)]).exits(0);
    let check = failing_pod("check", &format!("tried {EARLIER}, {CURRENT} and {PODS_OWN}"))
        .with("spec/containers/0/envFrom", json!([{"secretRef": {"name": "vault"}}]));
    let deployed = deploy(&bench, "", &[&secret("login", CURRENT), &check]).exits(1).stderr;
    let [stored, status] = [("history shop --revision 2", 0), ("status --release shop", 1)]
        .map(|(words, code)| bench.run(words).exits(code).stdout);
    for text in [deployed, stored, status] {
        assert_no_value(&text);
        assert_has(&text, "| tried [hidden], [hidden] and [hidden]");
    }
}
