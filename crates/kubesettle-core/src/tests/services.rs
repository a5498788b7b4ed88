//! Services and selected pods, with workloads that the command does not name.

use super::cluster::Cluster;
use super::fixtures::{
    Edit, crashed, kind, labelled, new_pod, object, pod, pod_of, release, replica_set, service, slice, stopping,
    true_condition, unready, wait_task,
};
use super::timeline::{Start, Timeline};
use crate::Outcome::{Failed, Settled};
use crate::json::{Json, json};
use crate::model::resource::{DEPLOYMENTS, ENDPOINT_SLICES, PODS, REPLICA_SETS, SERVICES};
use crate::spec::goal::Goal;

/// The pod with the fields by which its Deployment is found.
fn traceable(pod: Json, revision: u32) -> Json {
    let owner = "/metadata/ownerReferences/0";
    pod.set(&format!("{owner}/apiVersion"), "apps/v1")
        .set(&format!("{owner}/name"), format!("web-{revision}"))
        .set("/metadata/labels/pod-template-hash", revision.to_string())
}

fn old() -> Json {
    traceable(pod_of(1, "old"), 1)
}

fn progressing(deployment: Json, reason: &str) -> Json {
    deployment.set("/status/conditions", json!([true_condition("Progressing", reason)]))
}

fn serving() -> Cluster {
    let cluster = Cluster::serving().with(DEPLOYMENTS, progressing(release(1), "NewReplicaSetAvailable"));
    cluster.with(PODS, old()).with(SERVICES, service()).with(ENDPOINT_SLICES, slice(&[("old", true)]))
}

/// Someone has written release 2, whose pod is not ready.
fn in_a_rollout() -> Cluster {
    let cluster = serving().with(DEPLOYMENTS, progressing(release(2), "ReplicaSetUpdated"));
    cluster.with(REPLICA_SETS, replica_set(2))
}

fn finish(run: &mut Timeline) -> &mut Timeline {
    run.put(PODS, traceable(new_pod("new"), 2)).remove(PODS, old()).put(ENDPOINT_SLICES, slice(&[("new", true)]));
    run.put(DEPLOYMENTS, progressing(release(2), "NewReplicaSetAvailable"))
}

#[test]
fn a_service_alone_waits_for_the_rollout_behind_it() {
    let mut run = in_a_rollout().wait(SERVICES, "web");
    run.runs_until(100).waits("waiting for deployment.apps/web: 0 of 1 new pod ready");
    finish(&mut run).ends(Settled, &["web: it routes to 1 pod"]);
}

#[test]
fn a_service_finds_a_workload_that_has_no_pod_just_now() {
    let mut cluster = in_a_rollout().with(ENDPOINT_SLICES, slice(&[]));
    cluster.remove(&PODS, old());
    let mut run = cluster.wait(SERVICES, "web");
    run.runs_until(100).waits("waiting for deployment.apps/web");
    finish(&mut run).ends(Settled, &["web: it routes to 1 pod"]);
}

#[test]
fn a_workload_is_waited_for_while_it_recreates_its_only_pod_beside_others() {
    let recreating = progressing(release(2), "NewReplicaSetAvailable")
        .set("/metadata/annotations", release(1)["metadata"]["annotations"].clone())
        .set(
            "/status",
            json!({"observedGeneration": 2, "conditions": [true_condition("Progressing", "NewReplicaSetAvailable")]}),
        );
    let cluster = || {
        let cluster = serving().with(DEPLOYMENTS, recreating.clone()).with(PODS, stopping(old(), 0, 30));
        cluster.with(PODS, pod("other")).with(ENDPOINT_SLICES, slice(&[("other", true)]))
    };
    let by_label = wait_task(labelled(PODS, Goal::Settled));
    for mut run in [cluster().wait(SERVICES, "web"), cluster().start(by_label)] {
        run.at(8).remove(PODS, old()).runs_until(100).put(REPLICA_SETS, replica_set(2));
        run.put(PODS, traceable(new_pod("new"), 2)).put(ENDPOINT_SLICES, slice(&[("other", true), ("new", true)]));
        run.runs_until(110).put(DEPLOYMENTS, progressing(release(2), "NewReplicaSetAvailable"));
        assert_eq!(run.outcome(), Some(Settled));
    }
}

#[test]
fn a_service_fails_with_the_cause_if_the_rollout_behind_it_fails() {
    let mut run = in_a_rollout().with(PODS, crashed(traceable(new_pod("new"), 2), 0)).wait(SERVICES, "web");
    run.fails_at(60);
    assert_eq!(run.summaries(), ["container app crashes with exit code 1"]);
}

#[test]
fn a_crashing_pod_or_a_pause_is_not_a_rollout_in_progress() {
    let crashing = serving().with(PODS, crashed(traceable(pod_of(1, "crashing"), 1), 0));
    let crashing =
        crashing.with(DEPLOYMENTS, progressing(release(1), "NewReplicaSetAvailable").set("/spec/replicas", 2));
    let paused =
        progressing(release(2), "DeploymentPaused").set("/spec/paused", true).set("/status/updatedReplicas", 0);
    for cluster in [crashing, in_a_rollout().with(DEPLOYMENTS, paused)] {
        cluster.wait(SERVICES, "web").ends(Settled, &["web: it routes to 1 pod"]);
    }
    let forbidden = in_a_rollout().denying("deployments");
    forbidden.wait(SERVICES, "web").ends(Settled, &["web: it routes to 1 pod [skipped-check]"]);
}

#[test]
fn selected_pods_wait_for_their_rollout_unless_a_condition_is_given() {
    let wait = |goal| in_a_rollout().start(wait_task(labelled(PODS, goal)));
    let mut run = wait(Goal::Settled);
    run.runs_until(100).waits("waiting for the rollout of deployment.apps/web");
    finish(&mut run).ends(Settled, &["new: the pod is ready"]);
    wait(Goal::Settled).put(PODS, crashed(traceable(new_pod("new"), 2), 0)).fails_at(60);

    assert_eq!(wait(Goal::Holds(vec!["condition=Ready".parse().unwrap()])).outcome(), Some(Settled));
}

#[test]
fn a_new_selector_fails_if_it_leaves_ready_pods_for_none() {
    let mistyped = || service().set("/spec/selector/app", "wbe");
    let write = |cluster: Cluster, others: Vec<_>| {
        let mut run = cluster.apply([(SERVICES, mistyped())].into_iter().chain(others));
        run.accept(mistyped()).put(ENDPOINT_SLICES, slice(&[]));
        run
    };
    write(serving(), vec![]).ends(Failed, &["web: it had ready pods, and its new selector app=wbe matches no pod"]);
    write(serving().with(PODS, unready(old())), vec![]).ends(Settled, &["web: no endpoints [no-endpoints]"]);

    // A custom resource's operator may yet create the pods.
    let widgets = kind("example.com", "Widget");
    let widget = object("one", json!({}));
    let ready = |status: &str| widget.clone().set("/status/conditions", json!([{"type": "Ready", "status": status}]));
    let mut run = write(serving(), vec![(widgets.clone(), widget.clone())]);
    run.accept(ready("False")).runs_until(100).remove(PODS, old()).runs_until(200);
    assert_eq!(run.put(widgets, ready("True")).outcome(), Some(Failed));
}
