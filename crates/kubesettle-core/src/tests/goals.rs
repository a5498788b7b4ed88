//! Conditions, annotations, stability, single checks, and targets that depend on others.

use std::time::Duration;

use super::cluster::Cluster;
use super::fixtures::{
    Edit, check_once_task, from_manifest, job, kind, labelled, object, owned, pod, pod_of, release, target_of,
    terminating, true_condition, unready, wait_task,
};
use super::timeline::{DEADLINE, Start, Timeline};
use crate::Criteria;
use crate::Outcome::{Failed, Settled, TimedOut, Unreachable, Unsettled};
use crate::json::{Json, json};
use crate::model::resource::{AUTOSCALERS, CRDS, DEPLOYMENTS, DISCOVERY, JOBS, PODS, Resource, namespaced};
use crate::session::request::Reply;
use crate::spec::goal::Goal;

fn wait_for(cluster: Cluster, resource: Resource, object: &Json, condition: &str) -> Timeline {
    let mut target = target_of(&resource, object);
    target.goal = Goal::Holds(vec![condition.parse().unwrap()]);
    cluster.wait_for(vec![target])
}

fn stable_for(seconds: u64) -> Timeline {
    let criteria = Criteria { stable_for: Duration::from_secs(seconds), ..Criteria::default() };
    Cluster::default().with(PODS, pod("a")).with_criteria(criteria).wait(PODS, "a")
}

#[test]
fn stability_starts_again_after_a_brief_unready_state_even_if_both_events_arrive_together() {
    let mut run = stable_for(30);
    run.at(20).lag(PODS).put(PODS, unready(pod("a"))).put(PODS, pod("a")).catch_up(PODS);
    run.at(49).waits("must now stay so for 30s").at(50).ends(Settled, &["a: the pod is ready"]);

    let cause = stable_for(DEADLINE + 1).at(DEADLINE).ends(TimedOut, &["a: the pod is ready"]).cause.clone();
    assert_eq!(cause.unwrap(), "all had settled, but not yet for 601s");
}

#[test]
fn a_watch_that_went_quiet_does_not_prove_stability() {
    let mut run = stable_for(30);
    run.put(PODS, pod("a")).lag(PODS).put(PODS, unready(pod("a"))).at(30).waits("container app is not ready");
}

#[test]
fn an_objects_own_limit_runs_only_until_it_first_settles() {
    let start = || {
        let mut limited = target_of(&PODS, &pod("a"));
        limited.limit = Some(Duration::from_secs(20));
        let cluster = Cluster::default().with(PODS, unready(pod("a")));
        cluster.wait_for(vec![limited, target_of(&PODS, &pod("b"))])
    };
    assert_eq!(start().at(19).report, None);
    assert_eq!(start().at(20).report.clone().unwrap().cause.unwrap(), "pod/a has its own limit of 20s");
    assert_eq!(start().put(PODS, pod("a")).at(30).put(PODS, unready(pod("a"))).at(100).report, None);
}

#[test]
fn a_terminating_object_meets_no_condition_and_its_successor_does() {
    let mut run = wait_for(Cluster::default().with(PODS, terminating(pod("a"))), PODS, &pod("a"), "condition=Ready");
    run.waits("it is being deleted").remove(PODS, pod("a")).waits("it does not exist");
    run.put(PODS, pod("a").set("/metadata/uid", "next")).ends(Settled, &["a: condition Ready is True"]);
}

#[test]
fn only_a_stateful_sets_pod_is_followed_to_its_replacement() {
    for (owner, outcome) in [("StatefulSet", Settled), ("ReplicaSet", Failed)] {
        let member = owned(pod("db-0"), owner, "db");
        let mut run =
            wait_for(Cluster::default().with(PODS, unready(member.clone())), PODS, &member, "condition=Ready");
        run.remove(PODS, unready(member.clone())).put(PODS, member.set("/metadata/uid", "next"));
        assert_eq!(run.report.unwrap().outcome, outcome);
    }
}

#[test]
fn a_selected_job_that_its_ttl_removes_still_counts() {
    let expiring = job().set("/spec/ttlSecondsAfterFinished", 0);
    for (end, outcome, message) in
        [("Failed", Failed, "migrate: Why"), ("Complete", Settled, "migrate: complete, 0 pods succeeded")]
    {
        let mut run = Cluster::default().with(JOBS, expiring.clone()).start(wait_task(labelled(JOBS, Goal::Settled)));
        run.remove(JOBS, expiring.clone().set("/status/conditions", json!([true_condition(end, "Why")])));
        run.ends(outcome, &[message]);
    }
}

#[test]
fn a_job_of_the_previous_release_does_not_count_and_may_be_deleted() {
    let running = |image: &str| job().set("/spec/template/spec/containers", json!([{"name": "app", "image": image}]));
    let ended = |job: Json, end| job.set("/status/conditions", json!([true_condition(end, "")]));
    let old = ended(running("v1"), "Failed");
    let mut run = Cluster::default().with(JOBS, old.clone()).wait_for(vec![from_manifest(&JOBS, &running("v2"))]);
    run.waits("the manifest asks for v2").remove(JOBS, old);
    run.put(JOBS, ended(running("v2"), "Complete").set("/metadata/uid", "next"));
    run.ends(Settled, &["migrate: complete, 0 pods succeeded"]);
}

#[test]
fn an_annotation_on_a_live_object_makes_its_watch_read_more_or_fails_it_if_invalid() {
    let settings = |condition: &str| {
        object("a", json!({"data": {"up": "no"}}))
            .set("/metadata/annotations", json!({"kubesettle/wait-for": condition}))
    };
    let configs = || kind("", "ConfigMap");
    let awaited = "jsonpath={.data.up}=yes";
    let mut run = Cluster::default().with(configs(), settings(awaited)).wait(configs(), "a");
    run.waits(r#"is "no""#).put(configs(), settings(awaited).set("/data/up", "yes"));
    run.ends(Settled, &[r#"a: {.data.up} is "yes""#]);
    let invalid = Cluster::default().with(configs(), settings("jsonpath={")).wait(configs(), "a");
    invalid.ends(
        Failed,
        &["a: it has an invalid annotation kubesettle/wait-for: expected a path, such as {.status.phase}"],
    );
}

#[test]
fn a_write_that_meets_a_deletion_is_made_again() {
    let settings = || object("a", json!({}));
    let configs = || kind("", "ConfigMap");
    let mut run = Cluster::default().with(configs(), settings()).apply([(configs(), settings())]);
    run.accept(terminating(settings())).at(100);
    assert_eq!((run.applies().len(), &run.report), (0, &None));
    run.remove(configs(), settings()).accept(settings().set("/metadata/uid", "next")).ends(Settled, &["a: it exists"]);
}

#[test]
fn a_write_that_meets_a_deletion_which_cannot_be_watched_ends_at_once() {
    let configs = kind("", "ConfigMap");
    let settings = object("a", json!({}));
    let mut run = Cluster::default().denying("things").apply([(configs, settings.clone())]);
    assert_eq!(run.accept(terminating(settings)).outcome(), Some(Unreachable));
}

#[test]
fn a_watch_that_still_uses_the_old_schema_shows_no_rollback_and_is_replaced() {
    let definition = |schema: u32| {
        let status = json!({"conditions": [true_condition("Established", "")]});
        json!({"metadata": {"name": "things.a.test"}, "spec": {"schema": schema}, "status": status})
    };
    let widget =
        |generation: u32, spec: Json| object("one", json!({"spec": spec})).set("/metadata/generation", generation);
    let widgets = kind("a.test", "Widget");
    let written = widget(2, json!({"new": 1}));
    let cluster = Cluster::default().with(CRDS, definition(1)).with(widgets.clone(), widget(1, json!({})));
    let mut run = cluster.apply([(CRDS, definition(2)), (widgets.clone(), written.clone())]);
    run.accept(definition(2)).reads.clear();
    assert!(run.applies()[0].has_changed_crd_or_quota);
    assert_eq!(run.accept(written).reads, ["things/one"]);
    assert_eq!(run.put(widgets, widget(2, json!({}))).report, None);
}

#[test]
fn a_failure_ends_the_retries_that_may_be_waiting_for_it() {
    let mut run = Cluster::default().apply([(JOBS, job()), (kind("a.test", "Widget"), object("one", json!({})))]);
    run.accept(job().set("/status/conditions", json!([true_condition("Failed", "Why")])));
    assert_eq!(run.report, None);
    run.reply(Reply::Retrying("not found".into()));
    run.ends(Failed, &["migrate: Why", "one: the write has not been accepted; the last error was: not found"]);
}

#[test]
fn an_object_that_expires_before_it_meets_its_condition_has_failed() {
    let complete = job()
        .set("/spec/ttlSecondsAfterFinished", 0)
        .set("/status/conditions", json!([true_condition("Complete", "")]));
    let mut run = wait_for(Cluster::default().with(JOBS, complete.clone()), JOBS, &complete, "condition=Other");
    run.remove(JOBS, complete);
    run.ends(Failed, &["migrate: it was deleted during the wait; last seen: it has no condition Other, only Complete"]);
}

#[test]
fn a_hook_that_someone_else_runs_may_be_absent_but_must_not_vanish_unfinished() {
    let hook = job().set("/metadata/annotations", json!({"helm.sh/hook": "pre-upgrade"}));
    let wait = |cluster: Cluster| cluster.wait_for(vec![from_manifest(&JOBS, &hook)]);
    wait(Cluster::default()).ends(Settled, &["migrate: it does not exist [skipped-wait]"]);
    for (conditions, outcome) in [(json!([true_condition("Complete", "")]), Settled), (json!([]), Failed)] {
        let mut run = wait(Cluster::default().with(JOBS, hook.clone()));
        run.remove(JOBS, hook.clone().set("/status/conditions", conditions));
        assert_eq!(run.report.unwrap().outcome, outcome);
    }
}

#[test]
fn a_pods_condition_counts_only_once_it_runs_the_written_image() {
    let asked = |pod: Json| pod.set("/metadata/annotations", json!({"kubesettle/wait-for": "condition=Ready"}));
    let written = asked(pod("a")).set("/spec/containers/0/image", "web:2");
    let mut run = Cluster::default().with(PODS, pod("a")).apply([(PODS, written.clone())]);
    run.accept(written.clone()).at(100).waits("has not been restarted with web:2");
    run.put(PODS, written.set("/status/containerStatuses/0/containerID", "second"));
    run.ends(Settled, &["a: condition Ready is True"]);
}

#[test]
fn discovery_is_read_again_until_it_lists_a_new_kind_and_then_left_alone() {
    let spec = json!({"group": "a.test", "names": {"kind": "Note", "plural": "notes"}, "versions": [{"name": "v1", "served": true}]});
    let status = json!({"conditions": [true_condition("Established", "")]});
    let definition = json!({"metadata": {"name": "notes.a.test"}, "spec": spec, "status": status});
    let cluster = Cluster::default().with(CRDS, definition.clone());
    let mut run = cluster.wait_for(vec![target_of(&CRDS, &definition), target_of(&PODS, &pod("a"))]);
    run.lag(DISCOVERY).at(60);
    assert!((20..50).contains(&run.reads.len()), "{} lists", run.reads.len());
    run.put(DISCOVERY, namespaced("a.test", "v1", "Note", "notes").to_discovery_entry())
        .at(62)
        .waits("it is established");
    let lists = run.reads.len();
    assert_eq!(run.at(500).reads.len(), lists);
}

#[test]
fn an_autoscalers_workload_is_judged_although_it_is_not_a_target() {
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    let autoscaler = object("scaler", json!({"spec": {"maxReplicas": 2, "scaleTargetRef": target}}));
    let cluster = Cluster::serving().with(PODS, unready(pod_of(1, "old"))).with(AUTOSCALERS, autoscaler);
    let mut run = cluster.wait(AUTOSCALERS, "scaler");
    run.waits("waiting for deployment.apps/web: 0 of 1 pod ready").put(PODS, pod_of(1, "old"));
    run.ends(Settled, &["scaler: its target has 1 replica, within 1 to 2 [no-metrics]"]);
}

#[test]
fn a_custom_resource_gets_time_for_a_status_once_the_operator_is_ready() {
    let widgets = kind("a.test", "Widget");
    let widget = object("one", json!({}));
    let cluster = Cluster::serving().with(PODS, unready(pod_of(1, "old")));
    let mut run = cluster.apply([(widgets, widget.clone()), (DEPLOYMENTS, release(1))]);
    run.accept(release(1)).accept(widget).at(100).put(PODS, pod_of(1, "old"));
    assert_eq!(run.at(104).report, None);
    run.at(105).ends(Settled, &["one: it exists [unknown]", "web: 1 of 1 pod ready"]);
}

#[test]
fn a_single_check_reports_on_everything_and_waits_for_nothing() {
    let check = |cluster: Cluster| {
        let targets = vec![target_of(&PODS, &pod("b")), target_of(&DEPLOYMENTS, &release(1))];
        cluster.start(check_once_task(targets))
    };
    check(Cluster::serving()).ends(Unsettled, &["b: it does not exist", "web: 1 of 1 pod ready"]);
    let failed = pod("b").set("/status", json!({"phase": "Failed"}));
    check(Cluster::serving().with(PODS, failed)).ends(Failed, &["b: the pod has failed", "web: 1 of 1 pod ready"]);
}

#[test]
fn rollout_status_ends_on_a_deadline_that_had_already_passed() {
    let late = json!([{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}]);
    let mut target = target_of(&DEPLOYMENTS, &release(1));
    target.goal = Goal::RolledOut { revision: None };
    let cluster = Cluster::default().with(DEPLOYMENTS, release(1).set("/status/conditions", late));
    cluster.wait_for(vec![target]).ends(Failed, &["web: the progress deadline has passed; 0 of 1 pod ready"]);
}
