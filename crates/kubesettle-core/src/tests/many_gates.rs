//! Many waves and dependencies: a gate reads only what it depends on, and is as safe as if it read everything.

use std::time::Duration;

use super::cluster::Cluster;
use super::fixtures::{
    Edit, delete_task, deployment, object, owned, pod, renamed, replica_set, service, target_of, unready,
};
use super::timeline::{Start, Timeline};
use crate::Outcome::Failed;
use crate::json::{Json, json};
use crate::model::annotations::{DEPENDS_ON, WAVE};
use crate::model::resource::{CONFIG_MAPS, DEPLOYMENTS, PODS, REPLICA_SETS, Resource, SERVICES};
use crate::model::time::Moment;
use crate::spec::goal::Goal;
use crate::tracker::selection::Subjects;
use crate::tracker::stream::Observation;

/// Enough for a list of one object to be cheaper than a list of all.
const MANY: usize = 40;

fn name(number: usize) -> String {
    format!("app-{number}")
}

fn annotated(mut object: Json, key: &str, value: impl ToString) -> Json {
    object["metadata"]["annotations"][key] = value.to_string().into();
    object
}

fn config(number: usize) -> Json {
    object(&name(number), json!({}))
}

/// A Deployment that has rolled out one pod, with its ReplicaSet and that pod.
fn app(number: usize) -> [(Resource, Json); 3] {
    let name = name(number);
    let set_name = format!("{name}-1");
    let named = |object: Json, own_name: &str| renamed(object, own_name).set("/metadata/labels/app", &*name);
    let workload = named(deployment(1, 1), &name).set("/spec/selector/matchLabels/app", &*name);
    [
        (DEPLOYMENTS, workload.set("/spec/template/metadata/labels/app", &*name)),
        (REPLICA_SETS, owned(named(replica_set(1), &set_name), "Deployment", &name)),
        (PODS, owned(named(pod(""), &format!("{set_name}-a")), "ReplicaSet", &set_name)),
    ]
}

fn workload(number: usize) -> Json {
    app(number)[0].1.clone()
}

fn app_pod(number: usize) -> Json {
    app(number)[2].1.clone()
}

fn with_apps(count: usize) -> Cluster {
    Cluster::default().with_all((0..count).flat_map(app))
}

fn apps_in_waves(count: usize) -> Timeline {
    with_apps(count).apply((0..count).map(|number| (DEPLOYMENTS, annotated(workload(number), WAVE, number))))
}

fn configs_in_waves() -> Timeline {
    Cluster::default().apply((0..MANY).map(|number| (CONFIG_MAPS, annotated(config(number), WAVE, number))))
}

/// Each Deployment is a group of its own, and `app-0` goes first.
fn delete_apps_one_by_one(count: usize) -> Timeline {
    let target = |number| {
        let mut target = target_of(&DEPLOYMENTS, &workload(number));
        target.goal = Goal::Gone { once_created: false };
        target.tier = count - number;
        target
    };
    let subjects = Subjects::Objects((0..count).map(target).collect());
    with_apps(count).start(delete_task(subjects))
}

impl Timeline {
    fn remove_all(&mut self, objects: impl IntoIterator<Item = (Resource, Json)>) -> &mut Self {
        for (resource, object) in objects {
            self.remove(resource, object);
        }
        self
    }

    fn names_being_deleted(&self) -> Vec<&str> {
        self.deletions().into_iter().map(|request| &*request.target.name).collect()
    }

    fn take_reads(&mut self) -> Vec<String> {
        std::mem::take(&mut self.reads)
    }
}

fn reads_of_app(number: usize) -> [String; 3] {
    ["deployments/", "pods app=", "replicasets app="].map(|prefix| format!("{prefix}{}", name(number)))
}

fn sorted(mut lists: Vec<String>) -> Vec<String> {
    lists.sort();
    lists
}

#[test]
fn each_of_many_waves_or_dependencies_reads_only_its_own_objects() {
    let link = |number: usize| match number.checked_sub(1) {
        Some(previous) => annotated(workload(number), DEPENDS_ON, format!("deployment/{}", name(previous))),
        None => workload(number),
    };
    let chain = with_apps(MANY).apply((0..MANY).map(|number| (DEPLOYMENTS, link(number))));
    for mut run in [apps_in_waves(MANY), chain] {
        run.take_reads();
        for number in 0..MANY - 1 {
            assert_eq!(run.being_applied(), [format!("deployment.apps/{}", name(number))]);
            let lists = run.accept_as_sent().take_reads();
            assert_eq!(lists[0], reads_of_app(number)[0]);
            assert_eq!(sorted(lists), reads_of_app(number));
            assert_eq!(run.watches.len(), 3);
        }
        run.accept_as_sent().ends_settled();
    }
}

#[test]
fn a_gate_among_many_stays_closed_if_a_lagging_watch_hides_that_readiness_was_lost() {
    let regressions = [(DEPLOYMENTS, workload(0).set("/status/availableReplicas", 0)), (PODS, unready(app_pod(0)))];
    for (resource, regression) in regressions {
        let mut run = apps_in_waves(MANY);
        let reply = run.commit(workload(0));
        run.advance().lag(resource.clone()).put(resource, regression);
        assert_eq!(run.reply(reply).being_applied(), [""; 0]);
        assert_eq!(run.at(1).waits("0 of 1 pod").being_applied(), [""; 0]);
    }
}

#[test]
fn a_gate_among_many_stays_closed_if_its_object_was_deleted_before_the_watch_showed_it() {
    let mut run = configs_in_waves();
    let reply = run.lag(CONFIG_MAPS).commit(config(0));
    run.remove(CONFIG_MAPS, config(0)).reply(reply).at(20);
    assert_eq!(run.being_applied(), [""; 0]);
    assert_eq!(run.outcome(), Some(Failed));
}

#[test]
fn a_watch_gets_a_moment_to_catch_up_and_is_then_replaced() {
    let mut run = configs_in_waves();
    run.take_reads();
    run.lag(CONFIG_MAPS).accept_as_sent().until(Moment(Duration::from_millis(100)));
    assert_eq!(run.being_applied(), [""; 0]);
    assert_eq!(run.catch_up(CONFIG_MAPS).being_applied(), ["configmap/app-1"]);
    assert_eq!(run.take_reads(), ["configmaps/app-0"]);

    assert_eq!(run.lag(CONFIG_MAPS).accept_as_sent().at(1).being_applied(), ["configmap/app-2"]);
    assert_eq!(run.take_reads(), ["configmaps/app-1", "configmaps"]);
}

#[test]
fn a_gate_replaces_a_watch_that_has_been_quiet_for_long() {
    for (seconds, is_replaced) in [(4, false), (6, true)] {
        let mut run = apps_in_waves(MANY);
        let reply = run.commit(workload(0));
        run.advance().at(seconds).take_reads();
        let lists = run.reply(reply).take_reads();
        assert_eq!(lists.iter().any(|list| list == "deployments"), is_replaced, "{lists:?}");
    }
}

#[test]
fn a_stream_that_is_polled_is_listed_as_a_whole() {
    let mut run = configs_in_waves();
    run.inject(CONFIG_MAPS, Observation::Polling("no watch".into())).take_reads();
    assert_eq!(run.accept_as_sent().take_reads(), ["configmaps"]);
}

#[test]
fn a_service_that_an_earlier_gate_exempted_counts_for_the_gate_after_its_workload() {
    let service = service().set("/spec/selector/app", name(0)).set("/spec/type", "LoadBalancer");
    let mut run = with_apps(1).apply([
        (SERVICES, service),
        (CONFIG_MAPS, annotated(config(1), WAVE, 1)),
        (DEPLOYMENTS, annotated(workload(0), WAVE, 2)),
        (CONFIG_MAPS, annotated(config(3), WAVE, 3)),
    ]);
    assert_eq!(run.accept_as_sent().accept_as_sent().being_applied(), ["deployment.apps/app-0"]);
    assert_eq!(run.accept_as_sent().at(30).being_applied(), [""; 0]);
}

#[test]
fn an_object_with_many_dependencies_waits_for_one_that_is_no_longer_ready() {
    let all = Vec::from_iter((0..3).map(|number| format!("deployment/{}", name(number)))).join(",");
    let workloads = (0..3).map(|number| (DEPLOYMENTS, workload(number)));
    let mut run = with_apps(3).apply(workloads.chain([(CONFIG_MAPS, annotated(config(9), DEPENDS_ON, all))]));
    run.accept_as_sent().accept_as_sent().put(PODS, unready(app_pod(0)));
    assert_eq!(run.accept_as_sent().being_applied(), [""; 0]);
    assert_eq!(run.put(PODS, app_pod(0)).being_applied(), ["configmap/app-9"]);
}

#[test]
fn each_of_many_groups_of_a_delete_reads_only_its_own_objects() {
    let mut run = delete_apps_one_by_one(MANY);
    run.take_reads();
    for number in 0..4 {
        assert_eq!(run.names_being_deleted(), [name(number)]);
        assert_eq!(sorted(run.accept_deletion().remove_all(app(number)).take_reads()), reads_of_app(number));
    }
    for number in 4..MANY {
        run.accept_deletion().remove_all(app(number));
    }
    run.ends_settled();
}

#[test]
fn a_group_among_many_waits_for_a_pod_that_a_lagging_watch_has_not_shown() {
    let late = app_pod(0).set("/metadata/name", "late").set("/metadata/uid", "uid-late");
    let mut run = delete_apps_one_by_one(MANY);
    run.remove(PODS, app_pod(0)).lag(PODS).put(PODS, late.clone());
    run.accept_deletion().remove_all(app(0).into_iter().take(2));
    assert_eq!(run.at(1).waits("1 pod (late) remains").names_being_deleted(), [""; 0]);
    assert_eq!(run.catch_up(PODS).remove(PODS, late).names_being_deleted(), ["app-1"]);
}
