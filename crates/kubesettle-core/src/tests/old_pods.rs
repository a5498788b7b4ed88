//! How long an old pod that is stopping holds up a rollout.

use super::cluster::Cluster;
use super::fixtures::{Edit, at_second, false_condition, pod_of, stopping, true_condition};
use super::timeline::{DEADLINE, Start, Timeline, rolling_out};
use crate::Outcome::{Settled, TimedOut};
use crate::json::{Json, json};
use crate::model::resource::{NODES, PODS};
use crate::{Criteria, Strictness};

const UNDRAINED: &str = "web: 1 of 1 pod ready [undrained]";

/// An old pod that was told to stop at the start.
fn old(grace_period: i64) -> Json {
    stopping(pod_of(1, "old"), 0, grace_period).set("/spec/nodeName", "node-a")
}

fn rolling_out_beside(cluster: Cluster, old: Json) -> Timeline {
    rolling_out(cluster.with(PODS, old), pod_of(2, "new"))
}

fn node(ready: &str) -> Json {
    json!({"metadata": {"name": "node-a"}, "status": {"conditions": [{"type": "Ready", "status": ready}]}})
}

#[test]
fn an_old_pod_gets_its_whole_grace_period_unless_that_is_a_deliberate_drain() {
    for (grace_period, passes_at) in [(30, 60), (90, 120), (300, 330), (301, 60), (3600, 60)] {
        let mut run = rolling_out_beside(Cluster::default().with(NODES, node("True")), old(grace_period));
        run.runs_until(passes_at - 1).waits("1 old pod (old) still running");
        run.at(passes_at).ends(Settled, &[UNDRAINED]);
    }
}

#[test]
fn a_pod_that_goes_within_its_grace_period_leaves_no_warning_and_needs_no_permission_to_read_nodes() {
    let mut run = rolling_out_beside(Cluster::default().denying("nodes"), old(90));
    run.runs_until(80).remove(PODS, old(90)).ends(Settled, &["web: 1 of 1 pod ready"]);
}

#[test]
fn a_pod_on_a_lost_node_is_not_waited_for() {
    let mut run = rolling_out_beside(Cluster::default().with(NODES, node("True")), old(200));
    assert!(!run.runs_until(9).reads.iter().any(|list| list.starts_with("nodes")));
    run.at(20).put(NODES, node("False")).runs_until(40).put(NODES, node("Unknown")).ends(Settled, &[UNDRAINED]);

    rolling_out_beside(Cluster::default(), old(200)).runs_until(9).at(10).ends(Settled, &[UNDRAINED]);

    let with_ready = |ready: Json| {
        old(200).set(
            "/status/conditions",
            json!([ready.set("/lastTransitionTime", at_second(5)), true_condition("ContainersReady", "")]),
        )
    };
    let mut run = rolling_out_beside(Cluster::default().denying("nodes"), old(200));
    run.put(PODS, with_ready(false_condition("Ready", "ReadinessGatesNotReady"))).runs_until(50);
    run.put(PODS, with_ready(false_condition("Ready", ""))).ends(Settled, &[UNDRAINED]);
}

#[test]
fn a_strict_wait_outlasts_any_old_pod() {
    let strict = Criteria { strictness: Strictness::Strict, ..Criteria::default() };
    let mut run = rolling_out(Cluster::default().with(PODS, old(3600)).with_criteria(strict), pod_of(2, "new"));
    run.at(DEADLINE).ends(TimedOut, &["web: 1 old pod (old) still running (strict about undrained)"]);
}
