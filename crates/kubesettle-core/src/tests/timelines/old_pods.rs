//! How long an old pod that is stopping holds up a rollout.

use super::trouble::{at, rolling_out};
use super::{Cluster, DEADLINE, Timeline, pod_of};
use crate::Outcome::{Settled, TimedOut};
use crate::Strictness;
use crate::json::{Json, json};
use crate::model::resource::{NODES, PODS};
use crate::tests::fixtures::{Edit, false_condition, stopping, true_condition};

const UNDRAINED: &str = "web: 1 of 1 pod ready [undrained]";

/// Told to stop as the timeline began.
fn old(grace_period: i64) -> Json {
    stopping(pod_of(1, "old"), 0, grace_period).set("/spec/nodeName", "node-a")
}

fn beside(cluster: Cluster, old: Json) -> Timeline {
    rolling_out(cluster.with(PODS, old), pod_of(2, "new"))
}

fn node(ready: &str) -> Json {
    json!({"metadata": {"name": "node-a"}, "status": {"conditions": [{"type": "Ready", "status": ready}]}})
}

#[test]
fn an_old_pod_gets_its_whole_grace_period_unless_that_is_a_deliberate_drain() {
    for (grace_period, passes_at) in [(30, 60), (90, 120), (300, 330), (301, 60), (3600, 60)] {
        let mut run = beside(Cluster::default().with(NODES, node("True")), old(grace_period));
        run.goes_on_until(passes_at - 1).waits("1 old pod (old) still running");
        run.at(passes_at).ends(Settled, &[UNDRAINED]);
    }
}

#[test]
fn a_pod_that_goes_within_its_grace_period_leaves_no_warning_and_needs_no_right_to_nodes() {
    let mut run = beside(Cluster::default().denying("nodes"), old(90));
    run.goes_on_until(80).remove(PODS, old(90)).ends(Settled, &["web: 1 of 1 pod ready"]);
}

#[test]
fn a_pod_on_a_lost_node_is_not_waited_for() {
    let mut run = beside(Cluster::default().with(NODES, node("True")), old(200));
    assert!(!run.goes_on_until(9).lists.iter().any(|list| list.starts_with("nodes")));
    run.at(20).put(NODES, node("False")).goes_on_until(40).put(NODES, node("Unknown")).ends(Settled, &[UNDRAINED]);

    beside(Cluster::default(), old(200)).goes_on_until(9).at(10).ends(Settled, &[UNDRAINED]);

    let with_ready = |ready: Json| {
        old(200).set(
            "/status/conditions",
            json!([ready.set("/lastTransitionTime", at(5)), true_condition("ContainersReady", "")]),
        )
    };
    let mut run = beside(Cluster::default().denying("nodes"), old(200));
    run.put(PODS, with_ready(false_condition("Ready", "ReadinessGatesNotReady"))).goes_on_until(50);
    run.put(PODS, with_ready(false_condition("Ready", ""))).ends(Settled, &[UNDRAINED]);
}

#[test]
fn a_strict_wait_outlasts_any_old_pod() {
    let mut cluster = Cluster::default();
    cluster.criteria.strictness = Strictness::Strict;
    let mut run = beside(cluster, old(3600));
    run.at(DEADLINE).ends(TimedOut, &["web: 1 old pod (old) still running (strict about undrained)"]);
}
