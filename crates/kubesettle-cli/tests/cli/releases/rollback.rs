//! `rollback`, and `--rollback-on-failure`.

use rustix::process::Signal;
use serde_json::{Value, json};
use testkit::Stage::Start;

use super::*;
use crate::support::manifests::{deployment, workload};
use crate::support::until;

#[test]
fn a_rollback_passes_over_failed_revisions_unless_it_is_told_which() {
    let bench = Bench::new();
    bench.run("rollback shop").exits(1).error_has("there is no release shop");
    assert!(!bench.exists(&lease()));
    deploy(&bench, "", &[&settings("1")]).exits(0);
    bench.run("rollback shop").exits(1).error_has("has no settled revision before revision 1");
    deploy(&bench, "", &[&settings("2"), &empty_config("second")]).exits(0);
    deploy(&bench, "", &[&settings("3"), &failing_pod("check", "no")]).exits(1);
    deploy(&bench, "", &[&settings("4"), &empty_config("fourth")]).exits(0);

    let printed = bench.run("rollback shop").exits(0);
    assert_has(&printed.stdout, "release shop, revision 5 (rollback to 2): apply settled, prune settled");
    assert_eq!(live_version(&bench), "2");
    assert_eq!(config_maps(&bench), ["second", "settings"]);

    bench.run("rollback shop --to 9").exits(1).error_has("has no revision 9; it has 1, 2, 3, 4, 5");
    bench.run("rollback shop --to 1 --no-prune").exits(0);
    assert_eq!(live_version(&bench), "1");
    assert_eq!(config_maps(&bench), ["second", "settings"]);
    assert_eq!(revisions(&bench)[2..], ["3 failed", "4 settled", "5 settled to 2", "6 settled to 1"]);
}

#[test]
fn a_failed_deploy_is_diagnosed_before_it_is_rolled_back_and_still_fails() {
    let bench = Bench::new();
    deploy(&bench, "", &[&deployment(template("good")), &empty_config("dropped")]).exits(0);
    let broken = [&deployment(crashing("cannot parse the licence")), &empty_config("added")];
    let printed = deploy(&bench, "--rollback-on-failure --patience 1s", &broken).exits(1);
    let printed = printed.error_has("| cannot parse the licence").error_has("rolled back to revision 1");
    assert_has(&printed.stdout, "release shop, revision 3 (rollback to 1): apply settled, prune settled");
    assert_eq!(bench.pods(), ["good"]);
    assert_eq!(config_maps(&bench), ["dropped"]);
    assert_eq!(revisions(&bench), ["1 settled", "2 failed", "3 settled to 1"]);
    assert_has(&bench.run("history shop --revision 2").exits(0).stdout, "| cannot parse the licence");
}

#[test]
fn a_rollback_that_fails_too_is_reported_as_such() {
    let bench = Bench::new();
    let check = failing_pod("check", "the schema is too new").annotated(HELM_HOOK, "pre-rollback");
    deploy(&bench, "", &[&settings("1"), &check]).exits(0);
    let printed = deploy(&bench, "--atomic", &[&settings("2"), &failing_pod("broken", "no licence")]).exits(1);
    for part in ["| no licence", "| the schema is too new", "NOT rolled back to revision 1"] {
        assert_has(&printed.stderr, part);
    }
    assert_eq!(live_version(&bench), "2");
    assert_eq!(revisions(&bench), ["1 settled", "2 failed", "3 failed to 1"]);
}

#[test]
fn the_broken_pod_of_a_stateful_set_is_deleted_on_the_way_back() {
    let bench = Bench::new();
    deploy(&bench, "", &[&workload("StatefulSet", template("good"))]).exits(0);
    let broken = workload("StatefulSet", crashing("no licence"));
    deploy(&bench, "--patience 1s", &[&broken]).exits(1);
    assert_has(&bench.run("rollback shop").exits(0).stderr, "deleted pod web-0");
    assert_eq!(bench.pods(), ["good"]);
}

#[test]
fn a_failed_first_revision_removes_only_what_it_created_and_no_data() {
    let bench = Bench::new();
    let earlier = empty_config("earlier");
    bench.create(&earlier);
    let objects = [&earlier, &settings("1"), &claim("data"), &failing_pod("check", "no licence")];
    let printed = deploy(&bench, "--atomic", &objects).exits(1).error_has("| no licence");
    assert_has(&printed.stderr, "it was there before the release");
    assert_eq!(config_maps(&bench), ["earlier"]);
    assert!(is_intact(&bench, &claim("data")) && !bench.exists(objects[3]));
    assert_eq!(revisions(&bench), ["1 failed"]);
}

#[test]
fn a_claim_that_has_grown_is_left_and_the_rest_goes_back() {
    let bench = Bench::new();
    let class = json!({"provisioner": "example.com/none", "allowVolumeExpansion": true});
    let class = object("storage.k8s.io/v1", "StorageClass", &bench.namespace, class);
    let spec = json!({
        "capacity": {"storage": "5Gi"}, "accessModes": ["ReadWriteOnce"], "storageClassName": bench.namespace,
        "hostPath": {"path": "/data"},
    });
    let volume = object("v1", "PersistentVolume", &bench.namespace, json!({"spec": spec}));
    bench.create(&class);
    bench.create(&volume);
    until("the volume is available", || bench.live(&volume)["status"]["phase"] == "Available");
    let sized = |size: &str| {
        claim("data").with("spec/storageClassName", &*bench.namespace).with("spec/resources/requests/storage", size)
    };
    deploy(&bench, "", &[&settings("1"), &sized("1Gi")]).exits(0);
    until("the claim is bound", || bench.live(&claim("data"))["status"]["phase"] == "Bound");
    deploy(&bench, "", &[&settings("2"), &sized("2Gi")]).exits(0);

    let printed = bench.run("rollback shop").exits(0);
    assert_has(&printed.stderr, "not-rolled-back");
    assert_has(&printed.stdout, "persistentvolumeclaim/data");
    assert_eq!(live_version(&bench), "1");
    assert_eq!(bench.live(&claim("data"))["spec"]["resources"]["requests"]["storage"], "2Gi");
    bench.run("status --release shop").exits(0);
}

#[test]
fn a_rollback_writes_a_kept_object_and_removes_the_fields_of_the_later_revision() {
    let bench = Bench::new();
    let kept = empty_config("kept").annotated("helm.sh/resource-policy", "keep");
    deploy(&bench, "", &[&settings("1"), &kept]).exits(0);
    let kept_uid = uid(&bench, &kept);
    deploy(&bench, "", &[&settings("2").with("data/added", "yes").with("metadata/labels/added", "yes")]).exits(0);
    bench.patch(&settings(""), json!({"data": {"theirs": "yes"}}));

    assert!(!bench.run("rollback shop").exits(0).stderr.contains("warning"));
    let live = bench.live(&settings(""));
    assert_eq!([&live["data"], &live["metadata"]["labels"]], [&json!({"version": "1", "theirs": "yes"}), &Value::Null]);
    assert_eq!(uid(&bench, &kept), kept_uid);
}

#[test]
fn a_rollback_follows_a_killed_deploy_once_its_lease_has_expired() {
    let bench = Bench::new();
    deploy(&bench, "", &[&settings("1")]).exits(0);
    let mut killed = deploy(&bench, "", &[&settings("2"), &pod("held", template("v1").held_at(Start))]);
    killed.says("container app is not ready");
    let holder = bench.live(&lease())["spec"]["holderIdentity"].take();
    let mut rollback = bench.run("rollback shop");
    rollback.says(holder.as_str().unwrap());
    kill(&bench, killed);
    rollback.exits(0);
    assert_eq!(live_version(&bench), "1");
    assert_eq!(members(&bench), ["settings"]);
    assert_eq!(revisions(&bench), ["1 settled", "2 interrupted", "3 settled to 1"]);
}

#[test]
fn a_count_that_an_autoscaler_owns_is_left_on_the_way_there_and_back() {
    let bench = Bench::new();
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    let spec = json!({"spec": {"scaleTargetRef": target, "maxReplicas": 5}});
    let autoscaler =
        object("autoscaling/v2", "HorizontalPodAutoscaler", "web", spec).annotated("kubesettle/skip-wait", "true");
    let web = |version: &str| deployment(template("v1")).with("spec/replicas", 1).annotated("version", version);
    deploy(&bench, "", &[&web("1"), &autoscaler]).exits(0);
    let scale = format!("{}/scale?fieldManager=kube-controller-manager", bench.path(&web("")));
    bench.api.patch(&scale, &json!({"spec": {"replicas": 2}})).unwrap();

    bench.manifest(&[&web("2"), &autoscaler]);
    for (words, version) in [("apply -f app.yaml --release shop", "2"), ("rollback shop", "1")] {
        assert_has(&bench.run(words).exits(0).stderr, "autoscaler");
        let live = bench.live(&web(""));
        assert_eq!(json!([live["spec"]["replicas"], live["metadata"]["annotations"]["version"]]), json!([2, version]));
    }
}

#[test]
fn a_rollback_that_was_interrupted_goes_to_the_same_revision_when_it_is_run_again() {
    let bench = Bench::new();
    let hook = pod("restore", template("v1").held_at(Run)).with("spec/restartPolicy", "Never");
    let hook = hook.annotated(HELM_HOOK, "post-rollback");
    deploy(&bench, "", &[&settings("1"), &hook]).exits(0);
    deploy(&bench, "", &[&settings("2")]).exits(0);
    bench.run("rollback shop").says("pod/restore created").signal(Signal::INT).exits(130);
    bench.delete(&hook);
    until("the hook has gone", || !bench.exists(&hook));

    let mut again = bench.run("rollback shop");
    again.says("pod/restore created");
    bench.release(Run);
    again.exits(0);
    assert_eq!(revisions(&bench), ["1 settled", "2 settled", "3 interrupted to 1", "4 settled to 1"]);
}

#[test]
fn a_failed_first_revision_does_not_claim_to_have_restored_a_workload_that_it_adopted() {
    let bench = Bench::new();
    let web = |image| deployment(template(image)).with("spec/replicas", 0);
    bench.apply(&[&web("v1")]).exits(0);
    let printed = deploy(&bench, "--atomic", &[&web("v2"), &failing_pod("check", "no")]).exits(1);
    assert_has(&printed.stderr, "NOT rolled back");
    assert_has(&printed.stderr, "deployment.apps/web: it was there before the release");
    assert!(is_intact(&bench, &web("v2")) && bench.pods().is_empty());
}

#[test]
fn configuration_that_is_a_hook_goes_back_if_a_workload_reads_it() {
    let bench = Bench::new();
    let hook = |version| settings(version).annotated(HELM_HOOK, "pre-install,pre-upgrade");
    let template = template("v1").with("spec/containers/0/envFrom", json!([{"configMapRef": {"name": "settings"}}]));
    let web = deployment(template).with("spec/replicas", 0);
    deploy(&bench, "", &[&hook("1"), &web]).exits(0);
    deploy(&bench, "", &[&hook("2"), &web]).exits(0);
    bench.run("rollback shop").exits(0);
    assert_eq!(live_version(&bench), "1");
}

#[test]
fn a_deploy_that_reverts_a_failed_one_does_not_call_the_surviving_pods_stale() {
    let bench = Bench::new();
    let template = template("v1").with("spec/containers/0/envFrom", json!([{"configMapRef": {"name": "settings"}}]));
    let web = deployment(template).with("spec/replicas", 1);
    deploy(&bench, "", &[&settings("1"), &web]).exits(0);
    // The record's times are the server's, in whole seconds, and can be behind a pod's.
    let started_at =
        bench.list("v1", "Pod")[0]["status"]["containerStatuses"][0]["state"]["running"]["startedAt"].clone();
    until("a revision starts after the pod", || {
        deploy(&bench, "", &[&settings("1"), &web]).exits(0);
        history(&bench)["revisions"].as_array().unwrap().last().unwrap()["startedAt"].as_str() >= started_at.as_str()
    });
    deploy(&bench, "", &[&settings("2"), &web, &failing_pod("check", "no")]).exits(1);
    deploy(&bench, "--strict=stale-config", &[&settings("1"), &web]).exits(0);
    deploy(&bench, "--strict=stale-config", &[&settings("3"), &web]).exits(1).error_has("has not reached");
}
