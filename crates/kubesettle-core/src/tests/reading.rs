//! Waits with no write, and streams that break or are refused.

use super::cluster::Cluster;
use super::fixtures::{Edit, labelled, pod, pod_of, release, replica_set, target_of, unready, wait_task};
use super::timeline::{DEADLINE, Start, Timeline};
use crate::Outcome::{Failed, Settled, TimedOut, Unreachable};
use crate::json::Json;
use crate::model::resource::{DEPLOYMENTS, PODS, REPLICA_SETS};
use crate::spec::goal::Goal;
use crate::tracker::stream::Observation;
use crate::{Criteria, Strictness, Update};

const READY: &str = "web: 1 of 1 pod ready";

fn starting() -> Cluster {
    Cluster::serving().with(PODS, unready(pod_of(1, "old")))
}

fn select(cluster: Cluster) -> Timeline {
    cluster.start(wait_task(labelled(PODS, Goal::Settled)))
}

#[test]
fn an_object_that_has_already_settled_is_read_once() {
    let run = Cluster::serving().wait(DEPLOYMENTS, "web");
    run.ends(Settled, &[READY]);
    assert_eq!(run.reads, ["deployments/web", "pods app=web", "replicasets app=web"]);
}

#[test]
fn an_idle_wait_reads_only_the_evidence_and_sleeps_until_its_last_check() {
    let mut run = starting().wait(DEPLOYMENTS, "web");
    assert_eq!(run.at(1).reads.len(), 3);
    assert_eq!(run.at(20).next_wake().0.as_secs(), DEADLINE - 2);
    run.at(DEADLINE).ends(TimedOut, &["web: 0 of 1 pod ready; pod old is running, but container app is not ready"]);
    assert_eq!(
        run.reads[3..],
        ["events", "logs/old", "pods app=web", "deployments/web", "replicasets app=web", "logs/old"]
    );
}

#[test]
fn no_timeout_rests_on_a_watch_that_has_gone_quiet() {
    let mut run = starting().wait(DEPLOYMENTS, "web");
    run.lag(PODS).put(PODS, pod_of(1, "old")).runs_until(DEADLINE - 3);
    run.at(DEADLINE).ends(Settled, &[READY]);
}

#[test]
fn a_polled_stream_says_so_once_and_its_verdict_stands_between_polls() {
    let mut run = starting().wait(DEPLOYMENTS, "web");
    run.lag(PODS).at(5).updates.clear();
    for _ in 0..3 {
        run.inject(PODS, Observation::Polling("forbidden".into())).inject(PODS, Observation::ListStarted);
    }
    assert!(
        matches!(&run.updates[..], [Update::Notice { message, .. }] if message == "cannot watch pods: forbidden; polling instead")
    );
}

#[test]
fn a_wait_with_no_write_follows_the_newest_spec() {
    let mut run = starting().wait(DEPLOYMENTS, "web");
    run.put(DEPLOYMENTS, release(2)).put(PODS, pod_of(1, "old")).waits("1 old pod not yet stopped");
    run.put(REPLICA_SETS, replica_set(2)).put(PODS, pod_of(2, "new")).remove(PODS, pod_of(1, "old"));
    run.ends(Settled, &[READY]);
}

#[test]
fn an_absent_object_is_named_at_once_and_waited_for() {
    let mut run = Cluster::default().wait(PODS, "late");
    run.waits("it does not exist").at(90).put(PODS, pod("late")).ends(Settled, &["late: the pod is ready"]);
}

#[test]
fn a_container_that_outlives_its_grace_period_is_not_being_replaced() {
    let aliased = pod("a").set("/spec/containers/0/image", "alias:1").set("/metadata/generation", 2);
    let mut run = Cluster::default().with(PODS, aliased).wait(PODS, "a");
    run.at(39).waits("has not been restarted").at(40).ends(Settled, &["a: the pod is ready"]);
}

#[test]
fn an_empty_selection_is_no_success() {
    let mut run = select(Cluster::default());
    let report = run.waits("there are no pods with labels app=web").at(DEADLINE).ends(TimedOut, &[]);
    assert_eq!(report.cause.as_deref(), Some("there are no pods with labels app=web"));
}

#[test]
fn a_selection_follows_its_members() {
    let mut run = select(Cluster::default().with(PODS, unready(pod("a"))).with(PODS, unready(pod("b"))));
    run.put(PODS, unready(pod("c"))).remove(PODS, pod("a")).put(PODS, pod("b").set("/metadata/labels/app", "db"));
    run.waits("no longer selected").put(PODS, pod("c")).ends(Settled, &["c: the pod is ready"]);
}

#[test]
fn nothing_passes_while_a_stream_that_it_depends_on_is_down() {
    let cut = || {
        let mut run = starting().wait(DEPLOYMENTS, "web");
        run.inject(REPLICA_SETS, Observation::Disconnected("reset".into())).put(PODS, pod_of(1, "old"));
        run.at(100).waits("cannot read replicasets: reset");
        run
    };
    cut().inject(REPLICA_SETS, Observation::Resumed).ends(Settled, &[READY]);
    let last_seen = "last seen: 0 of 1 pod ready; pod old is running, but container app is not ready";
    cut().at(DEADLINE).ends(TimedOut, &[&format!("web: cannot read replicasets: reset; {last_seen}")]);
}

#[test]
fn a_check_that_the_permissions_do_not_allow_is_named() {
    let forbidden = || Cluster::serving().denying("pods");
    forbidden().wait(DEPLOYMENTS, "web").ends(Settled, &["web: 1 of 1 pod ready [skipped-check]"]);

    let strict = forbidden().with_criteria(Criteria { strictness: Strictness::Strict, ..Criteria::default() });
    strict.wait(DEPLOYMENTS, "web").ends(Failed, &["web: cannot read pods: forbidden (strict about skipped-check)"]);

    forbidden().wait(PODS, "old").ends(Unreachable, &["old: cannot read pods: forbidden"]);
    select(forbidden()).ends(Unreachable, &[]);
}

#[test]
fn many_namespaces_share_one_stream_unless_that_is_refused() {
    let pods: Vec<Json> = (0..10).map(|n| pod("a").set("/metadata/namespace", format!("ns{n}"))).collect();
    for (cluster, lists) in [(Cluster::default(), 1), (Cluster::default().denying("*/pods"), 11)] {
        let cluster = cluster.with_all(pods.iter().map(|pod| (PODS, pod.clone())));
        let run = cluster.wait_for(pods.iter().map(|pod| target_of(&PODS, pod)).collect());
        run.ends(Settled, &["a: the pod is ready"; 10]);
        assert_eq!(run.reads.len(), lists);
    }
}

#[test]
fn a_connection_that_keeps_breaking_is_mentioned_twice_a_minute_and_a_new_reason_at_once() {
    let mut run = starting().wait(DEPLOYMENTS, "web");
    for second in 0..60 {
        run.at(second).inject(PODS, Observation::Disconnected("reset".into())).inject(PODS, Observation::Resumed);
    }
    run.inject(PODS, Observation::Disconnected("reset".into()))
        .inject(PODS, Observation::Disconnected("refused".into()));
    assert_eq!(run.updates.iter().filter(|update| matches!(update, Update::Notice { object: None, .. })).count(), 3);
    run.waits("cannot read pods: refused");
}
