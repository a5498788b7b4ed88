//! Which evidence is read, which of it counts, and how it is reported.

use super::cluster::Cluster;
use super::fixtures::{
    CONTAINER_STATUS, Edit, at_second, check_once_task, crashed, event, false_condition, job, kind, new_pod, object,
    owned, pod, pod_of, release, replica_set, target_of, true_condition, unready, waiting,
};
use super::timeline::{Start, Timeline, rolling_out};
use crate::Outcome::{Failed, Interrupted, Settled, Unsettled};
use crate::json::{Json, json};
use crate::model::resource::{DEPLOYMENTS, DISCOVERY, EVENTS, JOBS, PODS, REPLICA_SETS, Resource};
use crate::recording::Recording;
use crate::session::Input;
use crate::tracker::stream::Observation;
use crate::{Cause, Update};

const CRASHES: &str = "container app crashes with exit code 1";

fn widgets() -> Resource {
    kind("example.com", "Widget")
}

fn widget(generation: u32) -> Json {
    let status = json!({"conditions": [false_condition("Ready", "Busy")]});
    object("one", json!({"spec": {"size": generation}, "status": status})).set("/metadata/generation", generation)
}

fn logs_read(run: &Timeline) -> Vec<&str> {
    run.reads.iter().map(String::as_str).filter(|list| list.starts_with("logs/")).collect()
}

#[test]
fn two_hundred_pods_with_one_cause_are_one_finding_and_one_read_of_a_log() {
    let names = || (100..300).map(|n| format!("p{n}"));
    let cluster = Cluster::serving().with_all(names().map(|name| (PODS, crashed(pod_of(1, &name), 0))));
    let mut run = cluster
        .with_log("p100", "boom")
        .with(DEPLOYMENTS, release(1).set("/spec/replicas", 201))
        .wait(DEPLOYMENTS, "web");
    let [finding] = run.at(30).findings() else { panic!("{:?}", run.summaries()) };
    assert_eq!((finding.cause, &finding.pods), (Cause::CrashLoop, &names().collect()));
    assert_eq!(finding.logs.as_ref().unwrap().lines, ["boom"]);
    assert_eq!(logs_read(&run), ["logs/p100 previous"]);
}

#[test]
fn two_causes_with_one_exit_code_each_read_their_own_log_once() {
    let killed =
        crashed(pod_of(1, "b"), 0).set(&format!("{CONTAINER_STATUS}/lastState/terminated/reason"), "OOMKilled");
    let cluster = Cluster::serving().with(PODS, crashed(pod_of(1, "old"), 0)).with(PODS, killed);
    assert_eq!(logs_read(cluster.wait(DEPLOYMENTS, "web").at(30)), ["logs/b previous", "logs/old previous"]);
}

#[test]
fn events_count_by_uid_from_the_second_of_the_write_and_repeats_are_merged() {
    let of_same_name = event("one", "OfAnEarlierObject", "x", 0).set("/involvedObject/uid", "uid-earlier");
    let cluster = Cluster::default().with(widgets(), widget(1)).with(EVENTS, event("one", "FromBefore", "x", -1));
    let mut run = cluster.with(EVENTS, of_same_name).apply([(widgets(), widget(2))]);
    run.accept(widget(2)).put(EVENTS, event("one", "Fine", "x", 1).set("/type", "Normal"));
    run.put(EVENTS, event("one", "NoKey", "key a is missing", 0).set("/count", 4));
    let in_series = json!({"count": 2, "lastObservedTime": at_second(3)});
    run.put(EVENTS, event("one", "NoKey", "key b is missing", -9).set("/series", in_series));
    assert_eq!(run.at(5).summaries(), ["NoKey: key b is missing"]);
    assert_eq!(run.findings()[0].evidence, ["a Warning event of widget one (6 times)", "earlier: key a is missing"]);
}

#[test]
fn a_custom_resource_is_diagnosed_through_its_descendants_of_any_kind() {
    let orders = Resource { plural: "orders".into(), ..kind("example.com", "Order") };
    let of_kind = |child: Json| child.set("/metadata/ownerReferences/0/apiVersion", "example.com/v1");
    // An owner need not be the controller.
    let order = owned(object("order", json!({})), "Widget", "one").set("/metadata/ownerReferences/0/controller", false);
    let cluster = Cluster::default()
        .with(DISCOVERY, orders.to_discovery_entry())
        .with(orders, order)
        .with(DEPLOYMENTS, of_kind(owned(release(2), "Order", "order")))
        .with(REPLICA_SETS, replica_set(2))
        .with(PODS, crashed(new_pod("ours"), 0))
        .with(PODS, waiting(pod("stranger"), "ErrImagePull", "not found"))
        .with(EVENTS, event("order", "Denied", "no account", 0));
    let mut run = cluster.apply([(widgets(), widget(1))]);
    assert_eq!(run.accept(widget(1)).at(5).summaries(), [CRASHES, "Denied: no account"]);
    assert_eq!(run.at(70).outcome(), Some(Failed));
}

#[test]
fn a_pod_from_before_a_custom_resources_change_is_shown_and_does_not_fail_it() {
    let old = owned(crashed(pod("old"), 5), "Widget", "one").set("/metadata/creationTimestamp", at_second(-100));
    let mut run = Cluster::default().with(widgets(), widget(1)).with(PODS, old).apply([(widgets(), widget(2))]);
    let managed = json!([{"manager": "us", "time": at_second(0), "fieldsV1": {"f:spec": {}}}]);
    run.accept(widget(2)).put(widgets(), widget(2).set("/metadata/managedFields", managed));
    assert_eq!(run.runs_until(500).summaries(), [CRASHES]);
}

#[test]
fn a_controller_that_has_not_seen_the_spec_is_named_only_after_a_while() {
    let mut run = Cluster::serving().apply([(DEPLOYMENTS, release(2))]);
    run.accept(release(2).set("/status/observedGeneration", 1));
    assert_eq!(run.at(9).summaries(), [""; 0]);
    assert_eq!(run.at(10).summaries(), ["no controller has observed its newest spec"]);
}

#[test]
fn a_job_keeps_the_log_of_a_pod_that_was_deleted_as_it_failed() {
    let member = owned(crashed(pod("a"), 0), "Job", "migrate").set("/metadata/labels/job-name", "migrate");
    let running = job().set("/status", json!({"startTime": at_second(0), "active": 1}));
    let cluster = Cluster::default().with_log("a", "no such table").with(JOBS, running).with(PODS, member.clone());
    let mut run = cluster.wait(JOBS, "migrate");
    run.at(1).cluster.logs.clear();
    run.remove(PODS, member).put(JOBS, job().set("/status/conditions", json!([true_condition("Failed", "Limit")])));
    let findings = &run.ends(Failed, &["migrate: Limit"]).objects[0].findings;
    assert_eq!((findings.len(), &*findings[0].logs.as_ref().unwrap().lines[0]), (1, "no such table"));
}

#[test]
fn an_eviction_is_remembered_after_its_pod_has_gone_and_forgotten_on_success() {
    let evicted =
        new_pod("a").set("/status", json!({"phase": "Failed", "reason": "Evicted", "message": "low on memory"}));
    let mut run = rolling_out(Cluster::default(), evicted.clone());
    run.remove(PODS, evicted).put(PODS, unready(new_pod("b")));
    assert_eq!(run.findings()[0].evidence, ["Evicted: low on memory"]);
    assert_eq!(run.put(PODS, new_pod("b")).ends(Settled, &["web: 1 of 1 pod ready"]).objects[0].findings, []);
}

#[test]
fn a_failing_hook_is_named_with_its_error_after_the_status_no_longer_has_it() {
    let in_hook = waiting(crashed(new_pod("a"), 0), "PostStartHookError", "exited with 1: no cache");
    let mut run = rolling_out(Cluster::default(), in_hook);
    run.put(EVENTS, event("a", "FailedPostStartHook", "PostStartHook failed", 1))
        .at(5)
        .put(PODS, crashed(new_pod("a"), 0));
    assert_eq!(run.summaries(), ["container app is restarted because its postStart hook fails"]);
    assert_eq!(run.findings()[0].evidence[0], "exited with 1: no cache");
}

#[test]
fn a_silent_node_and_a_closed_readiness_gate_are_named_after_a_while() {
    let stranded = new_pod("a").set("/spec/nodeName", "ghost").set("/status", json!({"phase": "Pending"}));
    let gated =
        new_pod("a").set("/spec/readinessGates", json!([{"conditionType": "lb"}])).set("/status/conditions", json!([]));
    for (pod, summary) in
        [(stranded, "node ghost has not picked up the pod"), (gated, "the pod waits for its readiness gate lb")]
    {
        let mut run = rolling_out(Cluster::default(), pod);
        assert_eq!(run.at(9).summaries(), [""; 0]);
        assert_eq!(run.runs_until(500).summaries(), [summary]);
    }
}

#[test]
fn a_sidecar_that_is_shut_down_is_not_named_as_the_cause() {
    let exit = |code: u32| json!({"terminated": {"exitCode": code}});
    let failed = unready(pod("a")).set("/status/phase", "Failed").set(&format!("{CONTAINER_STATUS}/state"), exit(3));
    let failed = failed
        .set("/spec/restartPolicy", "Never")
        .set("/spec/initContainers", json!([{"name": "proxy", "restartPolicy": "Always"}]))
        .set("/status/initContainerStatuses", json!([{"name": "proxy", "state": exit(137)}]));
    assert_eq!(
        Cluster::default().with(PODS, failed).wait(PODS, "a").summaries(),
        ["container app failed with exit code 3"]
    );
}

#[test]
fn evidence_that_cannot_be_read_or_lags_changes_no_verdict() {
    let mut run = rolling_out(Cluster::default().denying("events"), unready(new_pod("a")));
    run.at(5)
        .waits("the diagnosis has no events, as they cannot be read")
        .put(PODS, new_pod("a"))
        .ends(Settled, &["web: 1 of 1 pod ready"]);

    let mut run = rolling_out(Cluster::default(), unready(new_pod("a")));
    run.at(5).inject(EVENTS, Observation::Disconnected("reset".into()));
    run.put(PODS, new_pod("a")).ends(Settled, &["web: 1 of 1 pod ready"]);
    assert_eq!(run.reads.iter().filter(|list| *list == "events").count(), 1);
}

#[test]
fn a_single_check_and_an_interrupted_wait_have_their_findings() {
    let looping = || Cluster::serving().with_log("old", "boom").with(PODS, crashed(pod_of(1, "old"), 0));
    let message = ["web: 0 of 1 pod ready; pod old is down: container app exited with code 1"];
    let check = looping().start(check_once_task(vec![target_of(&DEPLOYMENTS, &release(1))]));
    assert!(check.ends(Unsettled, &message).objects[0].findings[0].logs.is_some());

    let mut run = looping().wait(DEPLOYMENTS, "web");
    run.at(5).handle(Input::Halted(Interrupted, String::new()));
    assert!(run.advance().ends(Interrupted, &message).objects[0].findings[0].logs.is_some());
}

#[test]
fn only_the_new_pods_logs_are_followed_and_each_instance_once() {
    let cluster = Cluster::serving().with_log("a", "hello");
    let mut run = rolling_out(cluster.following_logs(), unready(new_pod("a")));
    run.put(PODS, new_pod("a")).put(PODS, new_pod("a").set(&format!("{CONTAINER_STATUS}/restartCount"), 1));
    assert_eq!(logs_read(&run), ["logs/a", "logs/a"]);
    assert_eq!(run.updates.iter().filter(|update| matches!(update, Update::Logged { .. })).count(), 2);
}

/// A later version that replays a recording asks for other streams, at other times. The edits here have that effect.
#[test]
fn a_recording_is_judged_again_under_other_rules() {
    let mut run = rolling_out(Cluster::default(), crashed(new_pod("a"), 0));
    run.at(40).put(PODS, new_pod("a")).ends(Settled, &["web: 1 of 1 pod ready"]);
    let replayed = |from: &str, to: &str| {
        assert!(run.recording().contains(from));
        let report = Recording::parse(&run.recording().replace(from, to)).unwrap().replay(|_, _| {});
        (report.outcome, report.elapsed.as_secs())
    };
    assert_eq!(replayed(r#""patience":60000"#, r#""patience":25000"#), (Failed, 25));
    assert_eq!(replayed(r#""stableFor":0"#, r#""stableFor":9000000000"#), (Unsettled, 40));
    assert_eq!(replayed(r#""labels":"app=web""#, r#""labels":"""#), (Settled, 40));
    assert_eq!(replayed("type=Warning", "type=Other"), (Settled, 40));
}
