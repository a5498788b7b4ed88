//! `diff --release` and `rollback --dry-run`.

use serde_json::{Value, json};

use super::{CHANGE, JsonDiff, NO_CHANGE, NONE, REFUSED, helm_hook, quick_job, web, with_container};
use crate::faults::start_proxy;
use crate::releases::{assert_has, claim, config_maps, deploy, empty_config, failing_pod, parse, revisions, settings};
use crate::support::manifests::{Edit, finalized, object};
use crate::support::{Bench, LONG_AGO};

const RELEASE: &str = "--release shop";

#[test]
fn it_names_what_is_pruned_kept_and_adopted_and_writes_nothing() {
    let bench = Bench::new();
    let (proxy, through) = start_proxy();
    deploy(&bench, "", &[&settings("1"), &empty_config("old"), &claim("data"), &web("v1", 2)]).exits(0);
    bench.create(&empty_config("theirs"));
    let next = [&settings("1"), &empty_config("theirs")];
    let diff = bench.json_diff(&format!("{RELEASE} {through}"), &next, CHANGE);
    assert_eq!(
        diff.lines("effect"),
        [
            "configmap/theirs is adopted by the release",
            "configmap/old is pruned",
            "deployment.apps/web is pruned, with its 2 pods",
            "persistentvolumeclaim/data is kept: deleting a PersistentVolumeClaim can delete data",
        ]
    );
    assert_eq!(diff.changes(), ["adopt theirs", "prune old", "prune web", "keep data"]);
    assert_eq!(proxy.requests(|request| request.resource() == "leases").len(), 0);
    assert_eq!((config_maps(&bench).len(), bench.pods().len(), revisions(&bench).len()), (3, 2, 1));
    let unpruned = bench.json_diff(&format!("{RELEASE} --no-prune"), &next, CHANGE);
    assert_has(&unpruned.lines("effect").join("\n"), "configmap/old is kept: this run does not prune");

    deploy(&bench, "", &next).exits(0);
    assert_has(&bench.diff(RELEASE, &next).exits(NO_CHANGE).stderr, "note: persistentvolumeclaim/data is kept");
}

#[test]
fn configuration_is_pruned_only_if_its_pods_are_replaced() {
    let bench = Bench::new();
    let reader = |name: &str| with_container(web("v1", 1), "envFrom", json!([{"configMapRef": {"name": name}}]));
    deploy(&bench, "", &[&empty_config("hash-1"), &reader("hash-1")]).exits(0);
    let changes = |objects: &[&Value]| bench.json_diff(RELEASE, objects, CHANGE).changes();
    assert_eq!(changes(&[&empty_config("hash-2"), &reader("hash-2")]), ["create hash-2", "update web", "prune hash-1"]);
    assert_eq!(changes(&[&reader("hash-1")]), ["keep hash-1"]);
    assert_eq!(changes(&[&empty_config("hash-2"), &reader("hash-2").with("spec/paused", true)])[2], "keep hash-1");
}

#[test]
fn hooks_are_listed_apart_and_are_no_change_under_a_new_name_or_after_their_deletion() {
    let bench = Bench::new();
    let migrate =
        |name: &str, image| helm_hook(quick_job(image).with("metadata/name", name), "pre-install,pre-upgrade");
    let account = helm_hook(object("v1", "ServiceAccount", "migrate", json!({})), "pre-install,pre-upgrade")
        .annotated("helm.sh/hook-delete-policy", "hook-succeeded");
    let seed = helm_hook(quick_job("v1").with("metadata/name", "seed"), "post-install");
    let test = helm_hook(quick_job("v1").with("metadata/name", "test"), "test");
    let chart = |name, image| [settings("1"), account.clone(), migrate(name, image), seed.clone(), test.clone()];
    let effects = |flags: &str, objects: &[Value; 5], code| {
        bench.json_diff(&format!("{RELEASE} {flags}"), &objects.each_ref(), code).lines("effect").join(" | ")
    };
    assert_eq!(effects("", &chart("migrate-a", "v1"), CHANGE), "job.batch/migrate-a runs | job.batch/seed runs");
    deploy(&bench, "", &chart("migrate-a", "v1").each_ref()).exits(0);
    assert_eq!(
        effects("--test", &chart("migrate-b", "v1"), NO_CHANGE),
        "job.batch/migrate-b runs | job.batch/test runs | job.batch/migrate-a is pruned"
    );
    assert_eq!(bench.json_diff(RELEASE, &[&settings("1"), &account, &seed], CHANGE).changes(), ["prune migrate-a"]);
    let changed = bench.json_diff(RELEASE, &chart("migrate-a", "v2").each_ref(), CHANGE);
    assert_eq!(
        changed.fields(&migrate("migrate-a", "")),
        [r#"spec.template.spec.containers[name=app].image: "v1" -> "v2""#]
    );
}

#[test]
fn after_a_failed_revision_the_live_objects_count_and_not_the_record() {
    let bench = Bench::new();
    deploy(&bench, "", &[&settings("1")]).exits(0);
    deploy(&bench, "", &[&settings("2"), &failing_pod("bad", "no")]).exits(1);
    assert_eq!(bench.json_diff(RELEASE, &[&settings("1")], CHANGE).changes(), ["update settings", "prune bad"]);

    let diff = JsonDiff(parse(&bench.run("rollback shop --dry-run -o json").exits(0).stdout));
    assert_eq!(diff.lines("effect"), ["the release goes back to revision 1", "pod/bad is pruned"]);
    assert_eq!(diff.fields(&settings("")), [r#"data.version: "2" -> "1""#]);
    bench.run("rollback shop --to 9 --dry-run").exits(1).error_has("has no revision 9");
    assert_eq!(revisions(&bench), ["1 settled", "2 failed"]);
}

#[test]
fn a_rollback_gives_pods_their_own_configuration_back() {
    let bench = Bench::new();
    let reader = with_container(web("v1", 1), "envFrom", json!([{"configMapRef": {"name": "settings"}}]));
    deploy(&bench, "", &[&settings("1"), &reader]).exits(0);
    // The start of a container and that of a revision have only whole seconds, and come from two clocks.
    bench.report(&bench.list("v1", "Pod")[0], json!({"containerStatuses": [{
        "name": "app", "image": "v1", "imageID": "", "ready": true, "restartCount": 0, "state": {"running": {"startedAt": LONG_AGO}},
    }]}));
    deploy(&bench, "", &[&settings("2"), &reader]).exits(0);
    let diff = JsonDiff(parse(&bench.run("rollback shop --dry-run -o json").exits(0).stdout));
    assert_eq!(diff.lines("effect"), ["the release goes back to revision 1"]);
}

#[test]
fn what_would_stop_the_release_is_exit_code_5() {
    let bench = Bench::new();
    deploy(&bench, "", &[&settings("1")]).exits(0);
    let diff = bench.json_diff("--release other", &[&settings("1")], REFUSED);
    assert_has(diff.lines("refusal")[0], "it belongs to release");
    assert_eq!(bench.json_diff("--release other --take-ownership", &[&settings("1")], CHANGE).lines("refusal"), NONE);
    let only_hooks = helm_hook(finalized(empty_config("hook")), "pre-upgrade");
    bench.diff(RELEASE, &[&only_hooks]).exits(REFUSED).error_has("only hooks");
}
