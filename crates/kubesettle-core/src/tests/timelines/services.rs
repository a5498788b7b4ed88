//! Services and selected pods, with workloads that the command does not name.

use super::trouble::{crashed, new};
use super::{Cluster, Goal, Task, Timeline, labelled, pod_of, release};
use crate::Outcome::{Failed, Settled};
use crate::json::{Json, json};
use crate::model::resource::{DEPLOYMENTS, ENDPOINT_SLICES, PODS, REPLICA_SETS, SERVICES};
use crate::tests::fixtures::{Edit, kind, object, pod, replica_set, service, slice, stopping, true_condition, unready};

/// With all that names its Deployment.
fn named(pod: Json, revision: u32) -> Json {
    let owner = "/metadata/ownerReferences/0";
    pod.set(&format!("{owner}/apiVersion"), "apps/v1")
        .set(&format!("{owner}/name"), format!("web-{revision}"))
        .set("/metadata/labels/pod-template-hash", revision.to_string())
}

fn old() -> Json {
    named(pod_of(1, "old"), 1)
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
    run.put(PODS, named(new("new"), 2)).remove(PODS, old()).put(ENDPOINT_SLICES, slice(&[("new", true)]));
    run.put(DEPLOYMENTS, progressing(release(2), "NewReplicaSetAvailable"))
}

#[test]
fn a_service_alone_waits_for_the_rollout_behind_it() {
    let mut run = in_a_rollout().wait(SERVICES, "web");
    run.goes_on_until(100).waits("waiting for deployment.apps/web: 0 of 1 new pod ready");
    finish(&mut run).ends(Settled, &["web: it routes to 1 pod"]);
}

#[test]
fn it_finds_a_workload_that_has_no_pod_just_now() {
    let mut cluster = in_a_rollout().with(ENDPOINT_SLICES, slice(&[]));
    cluster.objects.retain(|(resource, _), _| *resource != PODS);
    let mut run = cluster.wait(SERVICES, "web");
    run.goes_on_until(100).waits("waiting for deployment.apps/web");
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
    let by_label = Task::Wait { subjects: labelled(PODS, Goal::Settled), looks_once: false };
    for mut run in [cluster().wait(SERVICES, "web"), cluster().start(by_label)] {
        run.at(8).remove(PODS, old()).goes_on_until(100).put(REPLICA_SETS, replica_set(2));
        run.put(PODS, named(new("new"), 2)).put(ENDPOINT_SLICES, slice(&[("other", true), ("new", true)]));
        run.goes_on_until(110).put(DEPLOYMENTS, progressing(release(2), "NewReplicaSetAvailable"));
        assert_eq!(run.report.as_ref().map(|report| report.outcome), Some(Settled));
    }
}

#[test]
fn it_fails_with_the_cause_if_that_rollout_is_doomed() {
    let mut run = in_a_rollout().with(PODS, crashed(named(new("new"), 2), 0)).wait(SERVICES, "web");
    run.fails_at(60);
    assert_eq!(run.summaries(), ["container app crashes with exit code 1"]);
}

#[test]
fn a_sick_pod_or_a_pause_is_no_rollout_under_way() {
    let sick = serving().with(PODS, crashed(named(pod_of(1, "sick"), 1), 0));
    let sick = sick.with(DEPLOYMENTS, progressing(release(1), "NewReplicaSetAvailable").set("/spec/replicas", 2));
    let paused =
        progressing(release(2), "DeploymentPaused").set("/spec/paused", true).set("/status/updatedReplicas", 0);
    for cluster in [sick, in_a_rollout().with(DEPLOYMENTS, paused)] {
        cluster.wait(SERVICES, "web").ends(Settled, &["web: it routes to 1 pod"]);
    }
    let blind = in_a_rollout().denying("deployments");
    blind.wait(SERVICES, "web").ends(Settled, &["web: it routes to 1 pod [skipped-check]"]);
}

#[test]
fn selected_pods_wait_for_their_rollout_unless_a_condition_is_given() {
    let wait = |goal| in_a_rollout().start(Task::Wait { subjects: labelled(PODS, goal), looks_once: false });
    let mut run = wait(Goal::Settled);
    run.goes_on_until(100).waits("waiting for the rollout of deployment.apps/web");
    finish(&mut run).ends(Settled, &["new: the pod is ready"]);
    wait(Goal::Settled).put(PODS, crashed(named(new("new"), 2), 0)).fails_at(60);

    let mut run = wait(Goal::Holds(vec!["condition=Ready".parse().unwrap()]));
    assert_eq!(run.report.take().map(|report| report.outcome), Some(Settled));
}

#[test]
fn a_new_selector_fails_if_it_leaves_ready_pods_for_none() {
    let slipped = || service().set("/spec/selector/app", "wbe");
    let write = |cluster: Cluster, others: Vec<_>| {
        let mut run = cluster.apply([(SERVICES, slipped())].into_iter().chain(others));
        run.accept(slipped()).put(ENDPOINT_SLICES, slice(&[]));
        run
    };
    write(serving(), vec![]).ends(Failed, &["web: it had ready pods, and its new selector app=wbe matches no pod"]);
    write(serving().with(PODS, unready(old())), vec![]).ends(Settled, &["web: no endpoints [no-endpoints]"]);

    // Its operator may yet make the pods.
    let (widgets, widget) = (kind("example.com", "Widget"), object("one", json!({})));
    let ready = |status: &str| widget.clone().set("/status/conditions", json!([{"type": "Ready", "status": status}]));
    let mut run = write(serving(), vec![(widgets.clone(), widget.clone())]);
    run.accept(ready("False")).goes_on_until(100).remove(PODS, old()).goes_on_until(200);
    assert_eq!(run.put(widgets, ready("True")).report.as_ref().map(|report| report.outcome), Some(Failed));
}
