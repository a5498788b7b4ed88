//! Custom resources whose status is incomplete, or shows success too soon.

use super::cluster::Cluster;
use super::fixtures::{
    Edit, at_second, crashed, kind, new_pod, object, owned, pod, pod_of, release, replica_set, stopping,
    true_condition, unready, workload,
};
use super::timeline::{Start, Timeline};
use crate::Outcome::{Failed, Settled};
use crate::json::{Json, json};
use crate::model::resource::{DEPLOYMENTS, DISCOVERY, PODS, REPLICA_SETS, Resource, STATEFUL_SETS};

const READY: &str = "one: condition Ready is True";

fn widgets() -> Resource {
    kind("example.com", "Widget")
}

/// A Widget at this generation of its spec, with one true condition that names no generation.
fn widget(generation: u32, condition: &str) -> Json {
    let fields = json!({"spec": {"size": generation}, "status": {"conditions": [true_condition(condition, "")]}});
    let written_at = at_second(if generation == 1 { -1000 } else { 0 });
    let managed = json!([{"manager": "us", "operation": "Apply", "time": written_at, "fieldsV1": {"f:spec": {}}}]);
    object("one", fields).set("/metadata/generation", generation).set("/metadata/managedFields", managed)
}

fn observed(widget: Json) -> Json {
    let generation = widget["metadata"]["generation"].clone();
    widget.set("/status/observedGeneration", generation)
}

fn owned_by(object: Json, api_version: &str, kind: &str, name: &str) -> Json {
    owned(object, kind, name).set("/metadata/ownerReferences/0/apiVersion", api_version)
}

fn owned_by_widget(object: Json) -> Json {
    owned_by(object, "example.com/v1", "Widget", "one")
}

/// An apply that has given the Widget its second spec at the start. The status is still that of the first spec.
fn changed(cluster: Cluster) -> Timeline {
    let mut run = cluster.with(widgets(), widget(1, "Ready")).apply([(widgets(), widget(2, "Ready"))]);
    let reply = run.cluster.apply_as(&widgets(), widget(2, "Ready"));
    run.reply(reply);
    run
}

fn with_a_deployment() -> Cluster {
    Cluster::serving().with(DEPLOYMENTS, owned_by_widget(release(1)))
}

#[test]
fn a_success_or_a_failure_after_a_change_must_hold() {
    let mut run = changed(Cluster::default());
    run.at(1).put(widgets(), observed(widget(2, "Ready"))).at(2).waits("must hold for 2s");
    run.put(widgets(), observed(widget(2, "Stalled"))).runs_until(3);
    run.put(widgets(), observed(widget(2, "Ready"))).runs_until(4).at(5).ends(Settled, &[READY]);

    let mut run = changed(Cluster::default());
    run.put(widgets(), observed(widget(2, "Stalled"))).at(2).ends(Failed, &["one: condition Stalled is True"]);
}

#[test]
fn an_object_that_is_new_or_was_changed_long_ago_counts_at_once() {
    let mut run = Cluster::default().apply([(widgets(), widget(1, "Ready"))]);
    run.accept(observed(widget(1, "Ready"))).ends(Settled, &[READY]);
    for (second, is_held) in [(-1, true), (-10, false), (-100, false)] {
        let managed = json!([{"time": at_second(second), "fieldsV1": {"f:spec": {}}}]);
        let live = observed(widget(2, "Ready")).set("/metadata/managedFields", managed);
        assert_eq!(Cluster::default().with(widgets(), live).wait(widgets(), "one").report.is_none(), is_held);
    }
}

#[test]
fn an_undated_status_gets_30_s_unless_the_operator_is_seen_to_act() {
    let undated = "one: condition Ready is True [undated]";
    changed(with_a_deployment()).runs_until(29).at(30).ends(Settled, &[undated]);

    let mut run = changed(with_a_deployment());
    let rewritten =
        owned_by_widget(release(2)).set("/metadata/managedFields", json!([{"manager": "it", "time": at_second(1)}]));
    run.at(1).put(DEPLOYMENTS, rewritten).put(REPLICA_SETS, replica_set(2)).at(10).put(PODS, new_pod("new"));
    run.remove(PODS, pod_of(1, "old")).runs_until(11).at(12).ends(Settled, &[undated]);
}

#[test]
fn a_custom_resource_waits_for_its_workloads_whatever_its_status_says() {
    let mut run = changed(with_a_deployment());
    run.put(widgets(), observed(widget(2, "Ready"))).at(1).put(DEPLOYMENTS, owned_by_widget(release(2)));
    run.put(REPLICA_SETS, replica_set(2)).put(PODS, unready(new_pod("new"))).runs_until(200);
    run.waits("waiting for deployment.apps/web: 0 of 1 new pod ready");
    run.put(PODS, new_pod("new")).remove(PODS, pod_of(1, "old")).at(202).ends(Settled, &[READY]);
}

#[test]
fn a_crash_in_its_workload_fails_a_custom_resource_with_the_cause() {
    let cluster =
        with_a_deployment().with(PODS, crashed(pod_of(1, "old").set("/metadata/creationTimestamp", at_second(-10)), 0));
    let mut run = cluster.with(widgets(), widget(1, "Ready")).wait(widgets(), "one");
    run.fails_at(62);
    assert_eq!(run.summaries(), ["container app crashes with exit code 1"]);
}

#[test]
fn an_operator_may_scale_a_workload_to_zero_or_delete_it() {
    let held = || {
        let cluster = with_a_deployment().with(PODS, unready(pod_of(1, "old"))).with(widgets(), widget(1, "Ready"));
        let mut run = cluster.wait(widgets(), "one");
        run.remove(PODS, pod_of(1, "old")).waits("waiting for deployment.apps/web");
        run
    };
    let at_zero = owned_by_widget(release(1)).set("/spec/replicas", 0).set("/status", json!({"observedGeneration": 1}));
    held().put(DEPLOYMENTS, at_zero).ends(Settled, &[READY]);
    held().remove(DEPLOYMENTS, owned_by_widget(release(1))).ends(Settled, &[READY]);
}

#[test]
fn pods_that_the_operator_has_yet_to_replace_are_waited_for_after_a_change() {
    let member = |revision: &str| {
        owned(pod("web-0"), "StatefulSet", "web").set("/metadata/labels/controller-revision-hash", revision)
    };
    let set =
        owned_by_widget(workload(1)).set("/spec/updateStrategy/type", "OnDelete").set("/status/updateRevision", "r2");
    let written_at = |second| {
        let set = set.clone().set("/metadata/managedFields", json!([{"manager": "it", "time": at_second(second)}]));
        Cluster::default().with(STATEFUL_SETS, set).with(PODS, member("r1"))
    };
    let mut run = changed(written_at(0));
    run.put(widgets(), observed(widget(2, "Ready"))).runs_until(100).waits("run an earlier template");
    run.put(PODS, member("r2")).at(102).ends(Settled, &[READY]);

    let mut run = changed(written_at(-100));
    run.put(widgets(), observed(widget(2, "Ready"))).at(2).ends(Settled, &["one: condition Ready is True [outdated]"]);
}

#[test]
fn pods_are_found_through_another_kind_of_the_same_project() {
    let sets = kind("core.example.com", "PodSet");
    let member = || owned_by(pod("a"), "core.example.com/v1", "PodSet", "set");
    let finished = owned_by_widget(unready(pod("job"))).set("/spec/restartPolicy", "Never");
    let cluster = Cluster::default().with(DISCOVERY, sets.to_discovery_entry()).with(PODS, finished);
    let cluster = cluster.with(sets, owned_by_widget(object("set", json!({})))).with(PODS, unready(member()));
    let mut run =
        cluster.with(PODS, unready(pod("of-another"))).with(widgets(), widget(1, "Ready")).wait(widgets(), "one");
    run.waits("pod a is running, but container app is not ready");
    run.put(PODS, stopping(member(), 0, 30)).waits("1 old pod (a) still running");
    run.put(PODS, member()).ends(Settled, &[READY]);
}

#[test]
fn pods_are_found_through_an_object_of_the_same_kind() {
    let inner = owned_by_widget(object("inner", json!({})));
    let member = owned_by(unready(pod("a")), "example.com/v1", "Widget", "inner");
    let cluster = Cluster::default().with(widgets(), inner).with(PODS, member).with(widgets(), widget(1, "Ready"));
    cluster.wait(widgets(), "one").waits("pod a is running, but container app is not ready");
}

#[test]
fn workloads_that_may_not_be_read_are_a_skipped_check() {
    let cluster = Cluster::default().denying("statefulsets").with(widgets(), widget(1, "Ready"));
    cluster.wait(widgets(), "one").ends(Settled, &["one: condition Ready is True [skipped-check]"]);
}
