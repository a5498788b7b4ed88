//! Custom resources whose status says less than the truth, or says it too soon.

use super::trouble::{at, crashed, new};
use super::{Cluster, Reply, Timeline, pod_of, release};
use crate::Outcome::{Failed, Settled};
use crate::json::{Json, json};
use crate::model::resource::{DEPLOYMENTS, DISCOVERY, PODS, REPLICA_SETS, Resource, STATEFUL_SETS};
use crate::tests::fixtures::{
    Edit, kind, object, owned, pod, replica_set, stopping, true_condition, unready, workload,
};

const READY: &str = "one: condition Ready is True";

fn widgets() -> Resource {
    kind("example.com", "Widget")
}

/// At this generation of its spec, with one true condition that names no generation.
fn widget(generation: u32, condition: &str) -> Json {
    let fields = json!({"spec": {"size": generation}, "status": {"conditions": [true_condition(condition, "")]}});
    let written_at = at(if generation == 1 { -1000 } else { 0 });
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

fn widgets_own(object: Json) -> Json {
    owned_by(object, "example.com/v1", "Widget", "one")
}

/// Our write has given it a second spec as the timeline began, and its status is still the first's.
fn changed(cluster: Cluster) -> Timeline {
    let mut run = cluster.with(widgets(), widget(1, "Ready")).apply([(widgets(), widget(2, "Ready"))]);
    let object = run.change(&widgets(), widget(2, "Ready"));
    run.reply(Reply::Applied(super::Applied { object, created: false, before: None }));
    run
}

fn with_a_deployment() -> Cluster {
    Cluster::serving().with(DEPLOYMENTS, widgets_own(release(1)))
}

#[test]
fn a_success_or_a_failure_after_a_change_must_hold() {
    let mut run = changed(Cluster::default());
    run.at(1).put(widgets(), observed(widget(2, "Ready"))).at(2).waits("must hold for 2s");
    run.put(widgets(), observed(widget(2, "Stalled"))).goes_on_until(3);
    run.put(widgets(), observed(widget(2, "Ready"))).goes_on_until(4).at(5).ends(Settled, &[READY]);

    let mut run = changed(Cluster::default());
    run.put(widgets(), observed(widget(2, "Stalled"))).at(2).ends(Failed, &["one: condition Stalled is True"]);
}

#[test]
fn what_is_new_or_was_changed_long_ago_counts_at_once() {
    let mut run = Cluster::default().apply([(widgets(), widget(1, "Ready"))]);
    run.accept(observed(widget(1, "Ready"))).ends(Settled, &[READY]);
    for (second, is_held) in [(-1, true), (-10, false), (-100, false)] {
        let managed = json!([{"time": at(second), "fieldsV1": {"f:spec": {}}}]);
        let live = observed(widget(2, "Ready")).set("/metadata/managedFields", managed);
        assert_eq!(Cluster::default().with(widgets(), live).wait(widgets(), "one").report.is_none(), is_held);
    }
}

#[test]
fn an_undated_status_gets_30_s_unless_the_operator_is_seen_to_act() {
    let undated = "one: condition Ready is True [undated]";
    changed(with_a_deployment()).goes_on_until(29).at(30).ends(Settled, &[undated]);

    let mut run = changed(with_a_deployment());
    let rewritten = widgets_own(release(2)).set("/metadata/managedFields", json!([{"manager": "it", "time": at(1)}]));
    run.at(1).put(DEPLOYMENTS, rewritten).put(REPLICA_SETS, replica_set(2)).at(10).put(PODS, new("new"));
    run.remove(PODS, pod_of(1, "old")).goes_on_until(11).at(12).ends(Settled, &[undated]);
}

#[test]
fn it_waits_for_its_workloads_whatever_its_status_says() {
    let mut run = changed(with_a_deployment());
    run.put(widgets(), observed(widget(2, "Ready"))).at(1).put(DEPLOYMENTS, widgets_own(release(2)));
    run.put(REPLICA_SETS, replica_set(2)).put(PODS, unready(new("new"))).goes_on_until(200);
    run.waits("waiting for deployment.apps/web: 0 of 1 new pod ready");
    run.put(PODS, new("new")).remove(PODS, pod_of(1, "old")).at(202).ends(Settled, &[READY]);
}

#[test]
fn a_crash_in_its_workload_fails_it_with_the_cause() {
    let cluster =
        with_a_deployment().with(PODS, crashed(pod_of(1, "old").set("/metadata/creationTimestamp", at(-10)), 0));
    let mut run = cluster.with(widgets(), widget(1, "Ready")).wait(widgets(), "one");
    run.fails_at(62);
    assert_eq!(run.summaries(), ["container app crashes with exit code 1"]);
}

#[test]
fn its_operator_may_scale_a_workload_to_zero_or_delete_it() {
    let held = || {
        let cluster = with_a_deployment().with(PODS, unready(pod_of(1, "old"))).with(widgets(), widget(1, "Ready"));
        let mut run = cluster.wait(widgets(), "one");
        run.remove(PODS, pod_of(1, "old")).waits("waiting for deployment.apps/web");
        run
    };
    let at_zero = widgets_own(release(1)).set("/spec/replicas", 0).set("/status", json!({"observedGeneration": 1}));
    held().put(DEPLOYMENTS, at_zero).ends(Settled, &[READY]);
    held().remove(DEPLOYMENTS, widgets_own(release(1))).ends(Settled, &[READY]);
}

#[test]
fn pods_that_it_has_yet_to_replace_hold_it_after_a_change() {
    let member = |revision: &str| {
        owned(pod("web-0"), "StatefulSet", "web").set("/metadata/labels/controller-revision-hash", revision)
    };
    let set = widgets_own(workload(1)).set("/spec/updateStrategy/type", "OnDelete").set("/status/updateRevision", "r2");
    let written_at = |second| {
        let set = set.clone().set("/metadata/managedFields", json!([{"manager": "it", "time": at(second)}]));
        Cluster::default().with(STATEFUL_SETS, set).with(PODS, member("r1"))
    };
    let mut run = changed(written_at(0));
    run.put(widgets(), observed(widget(2, "Ready"))).goes_on_until(100).waits("run an earlier template");
    run.put(PODS, member("r2")).at(102).ends(Settled, &[READY]);

    let mut run = changed(written_at(-100));
    run.put(widgets(), observed(widget(2, "Ready"))).at(2).ends(Settled, &["one: condition Ready is True [outdated]"]);
}

#[test]
fn its_pods_are_found_through_another_kind_of_its_project() {
    let sets = kind("core.example.com", "PodSet");
    let member = || owned_by(pod("a"), "core.example.com/v1", "PodSet", "set");
    let finished = widgets_own(unready(pod("job"))).set("/spec/restartPolicy", "Never");
    let cluster = Cluster::default().with(DISCOVERY, sets.to_discovery_entry()).with(PODS, finished);
    let cluster = cluster.with(sets, widgets_own(object("set", json!({})))).with(PODS, unready(member()));
    let mut run =
        cluster.with(PODS, unready(pod("of-another"))).with(widgets(), widget(1, "Ready")).wait(widgets(), "one");
    run.waits("pod a is running, but container app is not ready");
    run.put(PODS, stopping(member(), 0, 30)).waits("1 old pod (a) still running");
    run.put(PODS, member()).ends(Settled, &[READY]);
}

#[test]
fn its_pods_are_found_through_an_object_of_its_own_kind() {
    let inner = widgets_own(object("inner", json!({})));
    let member = owned_by(unready(pod("a")), "example.com/v1", "Widget", "inner");
    let cluster = Cluster::default().with(widgets(), inner).with(PODS, member).with(widgets(), widget(1, "Ready"));
    cluster.wait(widgets(), "one").waits("pod a is running, but container app is not ready");
}

#[test]
fn workloads_that_may_not_be_read_are_a_skipped_check() {
    let cluster = Cluster::default().denying("statefulsets").with(widgets(), widget(1, "Ready"));
    cluster.wait(widgets(), "one").ends(Settled, &["one: condition Ready is True [skipped-check]"]);
}
