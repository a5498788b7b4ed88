//! Each rule against the real controllers.

use serde_json::{Value, json};
use testkit::Stage::{Pull, Run, Start, Stop};
use testkit::{LocalCluster, exit_code_annotation};

use crate::support::manifests::{Edit, deployment, job, object, pod, template, workload};
use crate::support::{Bench, CLUSTER, until};

fn unprobed() -> Value {
    template("v1").with("spec/containers/0/readinessProbe", Value::Null)
}

#[test]
fn a_status_from_before_the_write_does_not_count_while_the_controller_sleeps() {
    let cluster = LocalCluster::start().unwrap();
    let bench = Bench::on(cluster.api(), cluster.kubeconfig());
    bench.apply(&[&deployment(template("v1"))]).exits(0);
    let start = || {
        let mut update = bench.apply(&[&deployment(template("v2"))]);
        update.says("the controller has not seen generation 2 yet");
        update
    };
    cluster.with_controllers_paused(start).unwrap().exits(0).results(&["deployment.apps/web configured, ready"]);
    assert_eq!(bench.pods(), ["v2"]);
}

#[test]
fn a_deployment_waits_for_its_new_pods_and_then_for_the_old_to_go() {
    let bench = Bench::new();
    bench.apply(&[&deployment(template("v1").held_at(Stop))]).exits(0).results(&["deployment.apps/web created, ready"]);
    let mut update = bench.apply(&[&deployment(template("v2").held_at(Start))]);
    update.says("container app is not ready");
    assert_eq!(bench.pods(), ["v1", "v2 unready"]);
    bench.release(Start);
    update.says("still running");
    assert_eq!(bench.pods(), ["v1 stopping", "v2"]);
    bench.release(Stop);
    update.exits(0).results(&["deployment.apps/web configured, ready"]);
    assert_eq!(bench.pods(), ["v2"]);
}

#[test]
fn minimum_availability_with_no_ready_pod_is_not_enough() {
    let bench = Bench::new();
    let web = deployment(template("v1").held_at(Start)).with("spec/strategy/rollingUpdate/maxUnavailable", 1);
    let mut run = bench.apply(&[&web]);
    run.says("container app is not ready");
    bench.kubectl("wait deployment/web --for condition=Available --timeout 2m");
    bench.run("status deployment/web").exits(3);
    bench.release(Start);
    run.exits(0);
}

#[test]
fn a_template_that_admission_alters_is_still_our_release() {
    let bench = Bench::new();
    let rule = json!({"apiGroups": ["apps"], "apiVersions": ["v1"], "operations": ["*"], "resources": ["deployments"]});
    let hook = json!({
        "name": "limits.example.com", "clientConfig": CLUSTER.start_webhook().unwrap(), "rules": [rule],
        "namespaceSelector": bench.namespace_selector(), "sideEffects": "None", "admissionReviewVersions": ["v1"],
    });
    let hooks = json!({"webhooks": [hook]});
    let hooks = object("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", &bench.namespace, hooks);
    let web = |image| deployment(template(image).with("spec/containers/0/resources/limits/cpu", "1"));
    // Its manifest is then the same as the object, and must still be written.
    bench.apply(&[&web("v1")]).exits(0);
    bench.create(&hooks);
    let limit = |deployment: Value| {
        deployment["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"]["cpu"].clone()
    };
    let probe = format!("{}?dryRun=All", bench.collection("apps/v1", "Deployment"));
    until("admission alters it", || {
        bench
            .api
            .create(&probe, &web("v1").with("metadata/name", "probe"))
            .is_ok_and(|deployment| limit(deployment) == "123m")
    });
    for image in ["v1", "v2"] {
        bench.apply(&[&web(image)]).exits(0);
        assert_eq!((bench.pods(), limit(bench.live(&web(image)))), (vec![image.to_owned()], json!("123m")));
    }
    bench.delete(&hooks);
}

#[test]
fn a_quota_that_leaves_no_pod_to_look_at_is_named_early_or_at_the_timeout() {
    let bench = Bench::new();
    bench.apply(&[&object("v1", "ResourceQuota", "none", json!({"spec": {"hard": {"pods": "0"}}}))]).exits(0);
    bench.apply_with("--patience 1s", &[&deployment(template("v1"))]).exits(1).error_has("quota none refuses new pods");
    let printed = bench.run("wait deployment/web --no-fail-fast --timeout 10s").exits(3);
    printed.error_has("timed out").error_has("0 of 1 pod ready").error_has("exceeded quota: none");
}

#[test]
fn a_daemon_set_counts_only_its_updated_pods() {
    let bench = Bench::new();
    bench.apply(&[&workload("DaemonSet", template("v1").held_at(Stop))]).exits(0);
    let mut update = bench.apply(&[&workload("DaemonSet", template("v2"))]);
    update.says("0 of 2 new pods ready; 1 old pod not yet stopped; 1 old pod");
    assert_eq!(bench.pods(), ["v1", "v1 stopping"]);
    bench.release(Stop);
    update.exits(0);
    assert_eq!(bench.pods(), ["v2", "v2"]);
}

#[test]
fn a_stateful_set_updates_only_what_its_strategy_says() {
    for (strategy, pods, result) in [
        (json!({"type": "RollingUpdate"}), ["v2", "v2"], "ready"),
        (json!({"rollingUpdate": {"partition": 1}}), ["v1", "v2"], "ready"),
        (json!({"type": "OnDelete"}), ["v1", "v1"], "ready [outdated]"),
    ] {
        let bench = Bench::new();
        let set = |image| {
            workload("StatefulSet", template(image))
                .with("spec/replicas", 2)
                .with("spec/updateStrategy", strategy.clone())
        };
        bench.apply(&[&set("v1")]).exits(0);
        bench.apply(&[&set("v2")]).exits(0).results(&[&format!("statefulset.apps/web configured, {result}")]);
        assert_eq!(bench.pods(), pods);
    }
}

#[test]
fn surplus_pods_are_drained() {
    for kind in ["ReplicaSet", "ReplicationController"] {
        let bench = Bench::new();
        let set = |replicas: u32| workload(kind, template("v1").held_at(Stop)).with("spec/replicas", replicas);
        bench.apply(&[&set(2)]).exits(0);
        let mut shrink = bench.apply(&[&set(1)]);
        shrink.says("still running");
        bench.release(Stop);
        shrink.exits(0);
        assert_eq!(bench.pods(), ["v1"], "{kind}");
    }
}

#[test]
fn a_state_that_the_manifest_asks_for_does_not_hang() {
    let bench = Bench::new();
    let nowhere = template("v1").with("spec/nodeSelector/gpu", "some");
    let objects = [
        &workload("StatefulSet", template("v1")).with("spec/replicas", 0),
        &workload("DaemonSet", nowhere),
        &deployment(template("v1")).with("spec/paused", true),
        &job(template("v1")).with("spec/suspend", true),
    ];
    bench.apply_with("--strict", &objects).exits(0).results(&[
        "statefulset.apps/web created, ready",
        "daemonset.apps/web created, ready",
        "deployment.apps/web created, suspended [suspended]",
        "job.batch/migrate created, suspended [suspended]",
    ]);
}

#[test]
fn a_job_must_complete() {
    for (ttl, exit_code, state) in [(Value::Null, 0, "ready"), (json!(0), 0, "ready"), (Value::Null, 1, "failed")] {
        let bench = Bench::new();
        let job =
            job(template("v1").scripted(exit_code_annotation(exit_code))).with("spec/ttlSecondsAfterFinished", ttl);
        let mut run = bench.apply(&[&job]);
        run.says("0 of 1 pod succeeded, 1 active");
        bench.release(Run);
        run.exits(exit_code.into()).results(&[&format!("job.batch/migrate created, {state}")]);
    }
}

#[test]
fn a_pod_is_ready_on_its_new_image_only_after_a_restart() {
    let bench = Bench::new();
    bench.apply(&[&pod("solo", template("v1").held_at(Stop))]).exits(0);
    let updated = pod("solo", template("v2").held_at(Stop));
    let mut update = bench.apply(&[&updated]);
    update.says("container app has not been restarted with v2 yet");
    bench.release(Stop);
    update.exits(0);
    assert_eq!(bench.live(&updated)["status"]["containerStatuses"][0]["image"], "v2");
}

#[test]
fn a_pod_that_fails_ends_the_wait() {
    let bench = Bench::new();
    let crashing =
        unprobed().scripted(exit_code_annotation(7)).scripted(Run.release()).with("spec/restartPolicy", "Never");
    let mut run = bench.apply_with("--min-uptime 1h", &[&pod("solo", crashing)]);
    run.exits(1).error_has("pod/solo (app.yaml:2): the pod has failed: container app exited with code 7");
}

#[test]
fn a_container_with_no_probe_does_not_pass_for_having_started() {
    let bench = Bench::new();
    let mut run = bench.apply_with("-v --min-uptime 1h", &[&deployment(unprobed().scripted(exit_code_annotation(3)))]);
    run.says("must stay up for 3600s, as container app has no readiness probe");
    bench.release(Run);
    run.says("is down: container app exited with code 3 after");
}

#[test]
fn a_rollback_by_someone_else_fails_the_wait() {
    let bench = Bench::new();
    bench.apply(&[&deployment(template("v1"))]).exits(0);
    let mut update = bench.apply(&[&deployment(template("v2").held_at(Start))]);
    update.says("container app is not ready");
    bench.kubectl("rollout undo deployment/web");
    update.exits(1).results(&["deployment.apps/web configured, failed"]).error_has("superseded: someone else");
}

#[test]
fn another_release_that_only_adds_a_field_fails_the_wait_too() {
    let bench = Bench::new();
    let broken = template("v1").held_at(Start);
    let mut first = bench.apply(&[&deployment(broken.clone().with("spec/hostname", "extra"))]);
    first.says("container app is not ready");
    bench.apply(&[&deployment(broken.clone())]).says("1 old pod not yet stopped");
    first.exits(1).error_has("superseded");

    let mut retry = bench.apply_with("-v", &[&deployment(broken)]);
    retry.says("deployment.apps/web unchanged");
    bench.kubectl("rollout undo deployment/web");
    retry.exits(1).error_has("superseded: someone else deployed another version");
}

#[test]
fn a_change_of_replicas_and_a_restart_are_followed() {
    let bench = Bench::new();
    let mut run = bench.apply(&[&deployment(template("v1").held_at(Start))]);
    run.says("0 of 1 pod ready");
    bench.kubectl("scale deployment/web --replicas 2");
    run.says("0 of 2 pods ready");
    bench.kubectl("rollout restart deployment/web");
    run.says("0 of 2 new pods ready");
    until("the restart has finished", || {
        bench.release(Start);
        bench.list("apps/v1", "ReplicaSet").iter().filter(|set| set["status"]["replicas"] != 0).count() == 1
            && bench.pods() == ["v1", "v1"]
    });
    run.exits(0);
}

#[test]
fn being_deleted_or_emptied_during_the_wait_is_a_failure() {
    for (interference, cause) in [
        ("delete deployment/web", "it was deleted during the wait"),
        ("scale deployment/web --replicas 0", "scaled to zero before any new pod was ready"),
    ] {
        let bench = Bench::new();
        let mut run = bench.apply(&[&deployment(template("v1").held_at(Pull))]);
        run.says("ErrImagePull");
        bench.kubectl(interference);
        run.exits(1).error_has(cause);
    }
}
