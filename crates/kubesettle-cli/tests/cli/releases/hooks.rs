//! Which hooks a release runs, and when it deletes them.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::*;
use crate::faults::start_proxy;
use crate::support::manifests::{deployment, job};
use crate::support::until;

const APPLY: &str = "apply -f app.yaml --release shop";
const HELM_POLICY: &str = "helm.sh/hook-delete-policy";
const ARGO_POLICY: &str = "argocd.argoproj.io/hook-delete-policy";

/// A ConfigMap that is named after its event.
fn hook(key: &str, event: &str) -> Value {
    empty_config(&event.to_lowercase()).annotated(key, event)
}

/// Gives every object something new, since a hook that is not a workload is written only if it has changed.
fn write_manifests(bench: &Bench<'_>, version: &str, objects: &[Value]) {
    let changed: Vec<_> = objects.iter().map(|object| object.clone().annotated("version", version)).collect();
    bench.manifest(&changed.iter().collect::<Vec<_>>());
}

/// The names of the objects that the command has applied, in order.
fn applied_by(bench: &Bench<'_>, words: &str, code: i32) -> Vec<String> {
    let (proxy, through) = start_proxy();
    bench.run(&format!("{words} {through}")).exits(code);
    member_writes(&proxy).iter().filter_map(|write| Some(write.strip_prefix("patch ")?.to_owned())).collect()
}

#[test]
fn each_of_helms_hooks_runs_at_its_own_event() {
    let bench = Bench::new();
    let mut objects = vec![settings("1"), hook(HELM_HOOK, "test")];
    for event in ["install", "upgrade", "rollback", "delete"] {
        objects.extend(["pre", "post"].map(|when| hook(HELM_HOOK, &format!("{when}-{event}"))));
    }
    write_manifests(&bench, "1", &objects);
    assert_eq!(applied_by(&bench, APPLY, 0), ["pre-install", "settings", "post-install"]);
    write_manifests(&bench, "2", &objects);
    assert_eq!(applied_by(&bench, &format!("{APPLY} --test"), 0), ["pre-upgrade", "settings", "post-upgrade", "test"]);
    assert_eq!(applied_by(&bench, "rollback shop", 0), ["pre-rollback", "settings", "post-rollback"]);
    assert_eq!(applied_by(&bench, "delete --release shop", 0), ["pre-delete", "post-delete"]);
    assert_eq!(config_maps(&bench), [""; 0]);
}

#[test]
fn the_hooks_of_an_install_run_again_until_a_revision_has_settled_and_a_pod_runs_each_time() {
    let bench = Bench::new();
    let hooks = [hook(HELM_HOOK, "pre-install"), passing_pod("migrate").annotated(HELM_HOOK, "pre-upgrade")];
    deploy(&bench, "", &[&hooks[0], &hooks[1], &failing_pod("check", "no")]).exits(1);
    write_manifests(&bench, "2", &[&hooks[..], &[settings("1")]].concat());
    assert_eq!(applied_by(&bench, APPLY, 0), ["pre-install", "settings"]);
    for _ in 0..2 {
        assert_eq!(applied_by(&bench, APPLY, 0), ["migrate"]);
    }
}

#[test]
fn argos_hooks_run_for_a_sync_for_a_failed_one_and_for_a_deletion() {
    let bench = Bench::new();
    let hooks = ["PreSync", "PostSync", "SyncFail", "PostDelete"].map(|event| hook(ARGO_HOOK, event));
    write_manifests(&bench, "1", &[&hooks[..], &[settings("1")]].concat());
    assert_eq!(applied_by(&bench, APPLY, 0), ["presync", "settings", "postsync"]);
    write_manifests(&bench, "2", &[&hooks[..], &[failing_pod("check", "no")]].concat());
    assert_eq!(applied_by(&bench, APPLY, 1), ["presync", "check", "syncfail"]);
    assert_eq!(applied_by(&bench, "delete --release shop", 0), ["postdelete"]);
}

#[test]
fn a_hook_is_deleted_as_its_policy_says_and_only_after_its_log_was_read() {
    let bench = Bench::new();
    let helm = |object: Value, policy| object.annotated(HELM_HOOK, "pre-install").annotated(HELM_POLICY, policy);
    let argo = |object: Value, policy| object.annotated(ARGO_HOOK, "PreSync").annotated(ARGO_POLICY, policy);
    let hooks = [
        helm(empty_config("helm-succeeded"), "hook-succeeded"),
        helm(empty_config("helm-failed"), "hook-failed"),
        helm(empty_config("helm-before"), "before-hook-creation"),
        helm(claim("data"), "hook-succeeded"),
        argo(empty_config("argo-succeeded"), "HookSucceeded"),
    ];
    let deploy_with =
        |last: &Value| deploy(&bench, "", &hooks.iter().chain([last, &settings("1")]).collect::<Vec<_>>());

    let migration = helm(job(crashing("table orders is locked")), "hook-failed").annotated("helm.sh/hook-weight", "9");
    deploy_with(&migration).exits(1).error_has("| table orders is locked");
    assert!(!bench.exists(&migration) && bench.list("v1", "Pod").is_empty());
    // For Argo CD, a hook has succeeded only once the whole sync has.
    assert_eq!(config_maps(&bench), ["argo-succeeded", "helm-before", "helm-failed"]);
    assert_has(&bench.run("history shop --revision 1").exits(0).stdout, "| table orders is locked");

    let check = argo(failing_pod("check", "no quorum"), "HookFailed").annotated(ARGO_HOOK, "PostSync");
    deploy_with(&check).exits(1).error_has("| no quorum");
    assert!(!bench.exists(&check));

    let migration = helm(passing_pod("migrate"), "hook-succeeded");
    deploy_with(&migration).exits(0);
    assert!(!bench.exists(&migration) && is_intact(&bench, &claim("data")));
    assert_eq!(config_maps(&bench), ["helm-before", "helm-failed", "settings"]);
}

#[test]
fn a_failed_test_fails_the_revision_before_anything_is_pruned() {
    let bench = Bench::new();
    let printed = deploy(&bench, "--test", &[&settings("1"), &empty_config("old")]).exits(0);
    assert_has(&printed.stderr, "the manifests have no test hook");
    let old_uid = uid(&bench, &empty_config("old"));
    let test = failing_pod("smoke", "expected 200, got 500").annotated(HELM_HOOK, "test");

    let printed = deploy(&bench, "--test --atomic", &[&settings("2"), &test]).exits(1);
    assert_has(&printed.stdout, "release shop, revision 2: apply settled, test failed");
    printed.error_has("| expected 200, got 500").error_has("rolled back to revision 1");
    assert_eq!((live_version(&bench), uid(&bench, &empty_config("old"))), ("1".to_owned(), old_uid));

    deploy(&bench, "", &[&settings("2"), &test]).exits(0);
    assert!(!bench.exists(&test));
}

#[test]
fn a_failed_hook_stops_a_deletion_unless_hooks_are_left_out() {
    let bench = Bench::new();
    let backup = failing_pod("backup", "the bucket is full").annotated(HELM_HOOK, "pre-delete");
    deploy(&bench, "", &[&settings("1"), &backup, &hook(HELM_HOOK, "post-delete")]).exits(0);
    bench.run("delete --release shop").exits(1).error_has("| the bucket is full");
    assert_eq!(config_maps(&bench), ["settings"]);
    assert_eq!(applied_by(&bench, "delete --release shop --no-hooks", 0), [""; 0]);
    assert_eq!(config_maps(&bench), [""; 0]);
    assert!(!bench.exists(&backup) && !bench.exists(&record_secret()));
}

#[test]
fn a_release_that_adopts_a_running_workload_is_an_upgrade() {
    let bench = Bench::new();
    let web = deployment(template("v1")).with("spec/replicas", 0);
    bench.create(&web);
    write_manifests(&bench, "1", &[hook(HELM_HOOK, "pre-install"), hook(HELM_HOOK, "pre-upgrade"), web]);
    bench.run(APPLY).exits(0);
    assert_eq!(config_maps(&bench), ["pre-upgrade"]);
}

#[test]
fn an_earlier_hook_is_replaced_if_it_has_not_started_and_waited_for_while_it_runs() {
    let bench = Bench::new();
    let migration = |template| job(template).annotated(HELM_HOOK, "pre-install");
    let interrupt_at = |template, is_reached: fn(&Value) -> bool| {
        let mut run = deploy(&bench, "", &[&migration(template), &settings("1")]);
        until("the hook's pod has got that far", || bench.list("v1", "Pod").iter().any(is_reached));
        run.signal(Signal::INT).exits(130);
    };
    let unschedulable = template("v1").with("spec/nodeSelector", json!({"no": "node"}));
    interrupt_at(unschedulable, |pod| pod["spec"]["nodeSelector"].is_object());
    interrupt_at(template("v1").held_at(Run), |pod| {
        pod["status"]["containerStatuses"][0]["state"]["running"].is_object()
    });

    let mut next = deploy(&bench, "", &[&migration(template("v2").scripted(Run.release())), &settings("1")]);
    next.says("an earlier run has not finished");
    bench.release(Run);
    next.exits(0);
}
