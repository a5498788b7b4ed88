//! What happens to an object after its write.

use proptest::prelude::*;

use super::cluster::Cluster;
use super::fixtures::{
    Edit, at_second, job, pod_of, release, replica_set, service, slice, stopping, terminating, true_condition, unready,
};
use super::timeline::{DEADLINE, Recordings, Start, Timeline};
use crate::Outcome::{Failed, Settled, TimedOut};
use crate::json::{Json, json};
use crate::model::resource::{DEPLOYMENTS, ENDPOINT_SLICES, JOBS, PODS, REPLICA_SETS, SERVICES};

const READY: &str = "web: 1 of 1 pod ready";

/// What the write of release 2 returns: the new spec, with the status and revision of release 1.
fn just_written() -> Json {
    release(1).set("/spec", release(2)["spec"].clone()).set("/metadata/generation", 2)
}

fn update(setup: impl Start) -> Timeline {
    let mut run = setup.apply([(DEPLOYMENTS, release(2))]);
    run.accept(just_written());
    run
}

impl Timeline {
    /// The controller rolls release 2 out on this pod, and tells the old one to stop.
    fn roll_out(&mut self, new: Json) -> &mut Self {
        let old = stopping(pod_of(1, "old"), self.moment.0.as_secs() as i64, 30);
        self.put(REPLICA_SETS, replica_set(2)).put(PODS, new).put(PODS, old);
        self.put(DEPLOYMENTS, release(2))
    }
}

#[test]
fn a_status_from_before_the_write_does_not_count_however_slow_the_controller() {
    let mut run = update(Cluster::serving());
    run.at(300).waits("the controller has not seen generation 2 yet");
    run.roll_out(unready(pod_of(2, "new"))).waits("pod new is running, but container app is not ready");
    run.put(PODS, pod_of(2, "new")).waits("1 old pod (old) still running");
    run.remove(PODS, pod_of(1, "old")).ends(Settled, &[READY]);
}

#[test]
fn a_watch_that_is_behind_the_write_is_neither_a_success_nor_a_rollback() {
    let mut run = Cluster::serving().apply([(DEPLOYMENTS, release(2))]);
    run.lag(DEPLOYMENTS).accept(just_written());
    run.at(30).put(PODS, pod_of(1, "old")).waits("the controller has not seen generation 2 yet");
    run.catch_up(DEPLOYMENTS).waits("the controller has not seen generation 2 yet");
}

#[test]
fn a_container_with_no_probe_passes_only_by_outliving_its_crash() {
    let state = |state: Json| {
        let unprobed = pod_of(2, "new").set("/spec/containers/0/readinessProbe", Json::Null);
        unprobed.set("/status/containerStatuses/0/state", state)
    };
    let running = |since: i64| state(json!({"running": {"startedAt": at_second(since)}}));
    let crash = json!({"terminated": {"exitCode": 1, "startedAt": at_second(0), "finishedAt": at_second(4)}});

    let mut run = update(Cluster::serving());
    run.roll_out(running(0)).remove(PODS, pod_of(1, "old")).at(4).waits("must stay up for 5s");
    run.put(PODS, state(crash.clone())).at(20).waits("exited with code 1");
    run.put(PODS, running(20).set("/status/containerStatuses/0/lastState", crash));
    run.at(25).waits("must stay up for 6s");
    run.at(26).ends(Settled, &[READY]);
}

#[test]
fn someone_elses_release_fails_the_wait() {
    for (theirs, why) in [
        (1, "web: superseded: someone else rolled it back"),
        (3, "web: superseded: someone else changed spec.template.spec.containers[app].image"),
    ] {
        let theirs = release(theirs).set("/metadata/generation", 3).set("/status/observedGeneration", 3);
        update(Cluster::serving()).at(3).put(DEPLOYMENTS, theirs).ends(Failed, &[why]);
    }
}

#[test]
fn an_added_field_is_another_release_only_if_a_deploy_tool_added_it() {
    for (manager, outcome) in
        [("us", Some(Failed)), ("kubectl", Some(Failed)), ("kubectl-set", None), ("reloader", None)]
    {
        let added = just_written()
            .set("/metadata/generation", 3)
            .set("/spec/template/spec/containers/0/env", json!([{"name": "A"}]))
            .set("/metadata/managedFields", json!([{"manager": manager, "time": at_second(3)}]));
        let mut run = update(Cluster::serving());
        assert_eq!(run.put(DEPLOYMENTS, added).outcome(), outcome);
    }
}

#[test]
fn an_old_pod_is_no_proof_when_the_workload_is_scaled_to_zero_after_the_write() {
    let scaled_only = just_written().set("/status/observedGeneration", 2).set("/status/updatedReplicas", 0);
    let mut run = update(Cluster::serving());
    run.put(DEPLOYMENTS, scaled_only.clone()).put(DEPLOYMENTS, scaled_only.set("/spec/replicas", 0));
    run.ends(
        Failed,
        &["web: scaled to zero before any new pod was ready, so nothing has shown that this version works"],
    );
}

#[test]
fn a_service_and_its_workload_share_the_minute_for_old_pods() {
    let cluster = Cluster::serving().with(ENDPOINT_SLICES, slice(&[("old", false), ("new", true)]));
    let mut run = cluster.apply([(DEPLOYMENTS, release(2)), (SERVICES, service())]);
    run.accept(service()).accept(just_written()).roll_out(pod_of(2, "new")).at(60);
    run.ends(Settled, &["web: 1 of 1 pod ready [undrained]", "web: it routes to 1 pod [undrained]"]);
}

#[test]
fn a_restart_and_a_change_of_replicas_are_followed() {
    let restarted = release(3)
        .set("/spec", release(2)["spec"].clone())
        .set("/spec/template/metadata/annotations", json!({"restartedAt": "now"}))
        .set("/spec/replicas", 2)
        .set("/status", json!({"observedGeneration": 3, "replicas": 2, "updatedReplicas": 2, "availableReplicas": 2}));
    let mut run = update(Cluster::serving());
    run.put(DEPLOYMENTS, restarted).put(REPLICA_SETS, replica_set(3)).remove(PODS, pod_of(1, "old"));
    run.put(PODS, pod_of(3, "a")).waits("1 of 2 pods ready");
    run.put(PODS, pod_of(3, "b")).ends(Settled, &["web: 2 of 2 pods ready"]);
}

#[test]
fn a_deleted_target_has_failed_even_if_another_takes_its_name() {
    let gone = ["web: it was deleted during the wait"];
    update(Cluster::serving()).remove(DEPLOYMENTS, just_written()).ends(Failed, &gone);
    update(Cluster::serving()).put(DEPLOYMENTS, release(2).set("/metadata/uid", "another")).ends(Failed, &gone);
}

#[test]
fn a_job_that_its_ttl_removes_is_judged_by_its_last_state() {
    let job = || job().set("/spec/ttlSecondsAfterFinished", 0);
    let complete = job().set("/status", json!({"succeeded": 1, "conditions": [true_condition("Complete", "")]}));
    let start = || Cluster::default().apply([(JOBS, job())]);

    start().accept(job()).remove(JOBS, job()).ends(Failed, &["migrate: it was deleted during the wait"]);
    start().accept(job()).remove(JOBS, complete.clone()).ends(Settled, &["migrate: complete, 1 pod succeeded"]);

    let mut overtaken = start();
    let late_reply = overtaken.commit(job());
    overtaken.remove(JOBS, complete).reply(late_reply).ends(Settled, &["migrate: complete, 1 pod succeeded"]);
}

#[test]
fn a_service_waits_for_its_workload_and_then_for_its_slices() {
    let cluster = Cluster::serving().with(SERVICES, service()).with(ENDPOINT_SLICES, slice(&[("old", true)]));
    let mut run = cluster.apply([(DEPLOYMENTS, release(2)), (SERVICES, service())]);
    run.accept(service()).waits("waiting for deployment.apps/web");
    run.accept(just_written()).roll_out(pod_of(2, "new")).remove(PODS, pod_of(1, "old"));
    run.at(200).waits("do not route to 1 ready pod (new) yet");
    run.put(ENDPOINT_SLICES, slice(&[("new", true)])).ends(Settled, &[READY, "web: it routes to 1 pod"]);
}

#[test]
fn readiness_that_is_lost_is_taken_back() {
    let complete = job().set("/status/conditions", json!([true_condition("Complete", "")]));
    let mut run = Cluster::serving().apply([(DEPLOYMENTS, release(1)), (JOBS, job())]);
    run.accept(release(1)).accept(job()).put(PODS, unready(pod_of(1, "old"))).put(JOBS, complete);
    run.at(DEADLINE).ends(
        TimedOut,
        &[
            "web: 0 of 1 pod ready; pod old is running, but container app is not ready",
            "migrate: complete, 0 pods succeeded",
        ],
    );
}

#[test]
fn a_success_that_only_lagging_streams_show_is_not_reported() {
    let mut run = update(Cluster::serving());
    run.put(REPLICA_SETS, replica_set(2)).put(PODS, pod_of(2, "new")).remove(PODS, pod_of(1, "old"));
    run.lag(PODS).put(PODS, unready(pod_of(2, "new"))).reads.clear();
    run.put(DEPLOYMENTS, release(2)).waits("container app is not ready");
    assert_eq!(run.reads, ["deployments/web", "pods app=web", "replicasets app=web"]);
}

proptest! {
    #![proptest_config(crate::seeded(500))]

    #[test]
    fn success_is_reported_only_while_true_and_always_in_the_end(
        steps in prop::collection::vec(0..13u8, 0..40),
        recordings in Recordings::sampled(),
    ) {
        let mut run = update(Cluster::serving().with_recordings(recordings));
        let mut observed = false;
        let mut has_replica_set = false;
        let mut new_is_ready = false;
        let mut old_is_gone = false;
        // The last steps finish the rollout and let every stream catch up.
        for step in steps.into_iter().chain([0, 1, 2, 5, 9, 10, 11]) {
            match step {
                0 => { observed = true; run.put(DEPLOYMENTS, release(2)) }
                1 => { has_replica_set = true; run.put(REPLICA_SETS, replica_set(2)) }
                2 => { new_is_ready = true; run.put(PODS, pod_of(2, "new")) }
                3 => { new_is_ready = false; run.put(PODS, unready(pod_of(2, "new"))) }
                4 => { old_is_gone = false; run.put(PODS, terminating(pod_of(1, "old"))) }
                5 => { old_is_gone = true; run.remove(PODS, pod_of(1, "old")) }
                6..9 => run.lag([DEPLOYMENTS, REPLICA_SETS, PODS][usize::from(step - 6)].clone()),
                9..12 => run.catch_up([DEPLOYMENTS, REPLICA_SETS, PODS][usize::from(step - 9)].clone()),
                _ => { let next = run.moment.0.as_secs() + 1; run.at(next) }
            };
            if run.report.is_some() {
                prop_assert!(observed && has_replica_set && new_is_ready && old_is_gone);
                break;
            }
        }
        run.ends(Settled, &[READY]);
    }
}
