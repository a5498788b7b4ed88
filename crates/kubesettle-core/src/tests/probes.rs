//! Containers that are Ready at once, and that a probe may yet kill.

use std::time::Duration;

use super::cluster::Cluster;
use super::fixtures::{
    CONTAINER_STATUS, Edit, at_second, event, new_pod, release, replica_set, restarted, true_condition, unready,
};
use super::timeline::{Start, Timeline};
use crate::Outcome::Settled;
use crate::json::{Json, json};
use crate::model::resource::{DEPLOYMENTS, EVENTS, PODS, REPLICA_SETS};
use crate::session::request::Reply;

const READY: &str = "web: 1 of 1 pod ready";

fn liveness(delay: u32, period: u32) -> Json {
    json!({"livenessProbe": {"initialDelaySeconds": delay, "periodSeconds": period}})
}

/// An apply of release 2, whose container has these probes and began to run at the start.
fn with_probes(cluster: Cluster, probes: Json, edit: impl FnOnce(Json) -> Json) -> Timeline {
    let container = probes.set("/name", "app").set("/image", "web:2");
    let release = release(2).set("/spec/template/spec/containers/0", container.clone());
    let mut run = cluster.apply([(DEPLOYMENTS, release.clone())]);
    let pod = edit(restarted(new_pod("a"), 0).set("/spec/containers/0", container));
    run.accept(release).put(REPLICA_SETS, replica_set(2)).put(PODS, pod);
    run
}

fn failure(probe: &str, second: i64, times: u32) -> Json {
    event("a", "Unhealthy", &format!("{probe} probe failed: refused"), second).set("/count", times)
}

#[test]
fn success_waits_for_the_first_liveness_probe() {
    let with_readiness = liveness(30, 10).set("/readinessProbe", json!({}));
    assert!(with_probes(Cluster::default(), with_readiness, |pod| pod).report.is_some());
    for (cluster, probes, passes_at) in [
        (Cluster::default(), liveness(30, 10), 41),
        (Cluster::default(), liveness(0, 1), 5),
        (Cluster::default(), liveness(600, 10), 120),
        (Cluster::default().denying("events"), liveness(30, 10), 71),
        (Cluster::default(), json!({"startupProbe": {"initialDelaySeconds": 9}}), 20),
    ] {
        with_probes(cluster, probes, |pod| pod).runs_until(passes_at - 1).at(passes_at).ends(Settled, &[READY]);
    }
}

#[test]
fn the_wait_for_a_liveness_probe_begins_once_the_startup_probe_has_passed() {
    let probes = liveness(0, 10).set("/startupProbe", json!({"periodSeconds": 60}));
    let mut run = with_probes(Cluster::default(), probes, unready);
    let ready =
        ["Ready", "ContainersReady"].map(|name| true_condition(name, "").set("/lastTransitionTime", at_second(50)));
    let pod = run.cluster.get(&PODS, "a").unwrap().clone();
    run.at(50)
        .put(PODS, pod.set("/status/conditions", ready.to_vec()).set(&format!("{CONTAINER_STATUS}/started"), true));
    run.runs_until(60).at(61).ends(Settled, &[READY]);
}

#[test]
fn after_a_failure_the_container_must_outlast_the_threshold() {
    for (event, passes_at) in [
        (failure("Liveness", 10, 1), 16),
        // Three failures may have begun the container's grace period of 30 s.
        (failure("Liveness", 10, 3), 46),
        (failure("Startup", 10, 1), 11),
        (failure("Liveness", -5, 9), 11),
    ] {
        let mut run = with_probes(Cluster::default(), liveness(8, 2), |pod| pod);
        run.at(10).put(EVENTS, event).runs_until(passes_at - 1).at(passes_at).ends(Settled, &[READY]);
    }
}

#[test]
fn a_date_header_that_is_ahead_of_the_stamp_on_our_write_does_not_count_as_uptime() {
    let mut cluster = Cluster::default();
    cluster.age = Duration::from_secs(3600);
    let mut run = cluster.apply([(DEPLOYMENTS, release(2))]);
    let mut reply = run.commit(release(2));
    if let Reply::Applied(applied) = &mut reply {
        applied.object["metadata"]["managedFields"][0]["time"] = at_second(0).into();
    }
    let unprobed = restarted(new_pod("a"), 0).set("/spec/containers/0/readinessProbe", Json::Null);
    run.reply(reply).put(REPLICA_SETS, replica_set(2)).put(PODS, unprobed);
    run.runs_until(4).at(5).ends(Settled, &[READY]);
}
