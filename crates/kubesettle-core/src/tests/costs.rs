//! How much a command reads and judges, and what it must not miss by doing less.

use std::time::Duration;

use super::cluster::Cluster;
use super::fixtures::{
    Edit, ago, deployment, from_manifest, labelled, object, pod, pod_of, release, renamed, replica_set, service,
    target_of, terminating, unready, wait_task,
};
use super::timeline::{DEADLINE, Start};
use crate::Outcome::Settled;
use crate::Update;
use crate::json::json;
use crate::model::resource::{DEPLOYMENTS, EVENTS, PODS, REPLICA_SETS, SERVICES};
use crate::model::time::Moment;
use crate::spec::goal::Goal;

#[test]
fn a_manifest_does_not_have_its_pods_read_twice() {
    let run = Cluster::serving().wait_for(vec![from_manifest(&DEPLOYMENTS, &release(1))]);
    run.ends(Settled, &["web: 1 of 1 pod ready"]);
    assert_eq!(run.reads, ["deployments/web", "pods app=web", "replicasets app=web"]);
}

#[test]
fn replica_sets_are_read_only_while_there_is_a_pod_to_assign_to_a_revision() {
    let scaled_down = || Cluster::serving().with(DEPLOYMENTS, deployment(1, 0));
    let run = Cluster::default().with(DEPLOYMENTS, deployment(1, 0)).wait(DEPLOYMENTS, "web");
    run.ends(Settled, &["web: no pods wanted"]);
    assert_eq!(run.reads, ["deployments/web", "pods app=web"]);

    scaled_down().wait(DEPLOYMENTS, "web").waits("1 surplus pod not yet stopped");
    let stopping = terminating(pod_of(1, "old"));
    let mut run = scaled_down().with(PODS, stopping.clone()).wait(DEPLOYMENTS, "web");
    run.waits("old").remove(PODS, stopping).ends(Settled, &["web: no pods wanted"]);
}

#[test]
fn the_watches_do_not_grow_with_the_targets_or_their_namespaces() {
    let watches = |namespaces: usize, in_each: usize| {
        let stuck = |number: usize| {
            let name = format!("app-{number}");
            let object = renamed(deployment(1, 1), &name).set("/spec/selector/matchLabels/app", name);
            object.set("/metadata/namespace", format!("shop-{}", number % namespaces))
        };
        let objects: Vec<_> = (0..namespaces * in_each).map(stuck).collect();
        let cluster = Cluster::default().with_all(objects.iter().map(|object| (DEPLOYMENTS, object.clone())));
        let mut run = cluster.wait_for(objects.iter().map(|object| target_of(&DEPLOYMENTS, object)).collect());
        run.at(20).waits("0 of 1 pod ready").watches.len()
    };
    assert_eq!([watches(1, 1), watches(1, 200), watches(8, 10), watches(9, 10), watches(100, 1)], [4, 4, 32, 4, 4]);
}

#[test]
fn a_large_rollout_is_judged_in_steps_and_its_end_is_not_missed() {
    let pods: Vec<_> = (0..200).map(|number| pod_of(1, &format!("pod-{number}"))).collect();
    let cluster = Cluster::default().with(DEPLOYMENTS, deployment(1, 200)).with(REPLICA_SETS, replica_set(1));
    let mut run = cluster.with_all(pods.iter().map(|pod| (PODS, unready(pod.clone())))).wait(DEPLOYMENTS, "web");
    for (number, pod) in (1..).zip(pods) {
        run.until(Moment(Duration::from_micros(990 * number))).put(PODS, pod);
    }
    let verdicts = run.updates.iter().filter(|update| matches!(update, Update::Judged(_))).count();
    assert_eq!((verdicts, &run.report), (10, &None));
    let report = run.at(1).ends(Settled, &["web: 200 of 200 pods ready"]);
    assert_eq!(report.elapsed, Duration::from_millis(200));
}

#[test]
fn a_service_finds_its_own_workload_among_others_with_a_label_in_common() {
    let labels = |name: &str| json!({"app.kubernetes.io/instance": "shop", "component": name});
    let pair = |name: &str| {
        let workload = renamed(deployment(1, 0), name).set("/spec/template/metadata/labels", labels(name));
        let workload = workload.set("/status/observedGeneration", if name == "b" { 1 } else { 2 });
        [(SERVICES, renamed(service(), name).set("/spec/selector", labels(name))), (DEPLOYMENTS, workload)]
    };
    let objects: Vec<_> = ["a", "b", "c"].into_iter().flat_map(pair).collect();
    let targets = objects.iter().map(|(resource, object)| target_of(resource, object)).collect();
    let cluster = Cluster::default().with_all(objects.clone());
    let mut run = cluster.wait_for(targets);
    run.updates.clear();
    run.put(DEPLOYMENTS, objects[3].1.clone().set("/status/observedGeneration", 2));
    let judged = run.updates.iter().filter_map(|update| match update {
        Update::Judged(report) => Some(&report.object),
        _ => None,
    });
    assert_eq!(judged.map(ToString::to_string).collect::<Vec<_>>(), ["deployment.apps/b", "service/b"]);
    assert_eq!(run.outcome(), Some(Settled));
}

#[test]
fn a_member_of_a_selection_that_is_replaced_between_two_checks_is_waited_for_again() {
    let cluster = Cluster::default().with(PODS, pod("a")).with(PODS, unready(pod("b")));
    let mut run = cluster.start(wait_task(labelled(PODS, Goal::Settled)));
    let successor = pod("a").set("/metadata/uid", "another");
    run.lag(PODS).remove(PODS, pod("a")).put(PODS, unready(successor.clone())).put(PODS, pod("b")).catch_up(PODS);
    assert_eq!(run.report, None);
    let report = run.put(PODS, successor).report.as_ref().unwrap();
    assert_eq!((report.outcome, report.objects.len()), (Settled, 2));
}

#[test]
fn only_the_newest_events_about_other_objects_are_kept() {
    let warning = |about: &str, age: i64| {
        let fields = json!({"type": "Warning", "reason": about, "message": "it is odd", "lastTimestamp": ago(age)});
        object(&format!("about-{about}"), fields)
            .set("/involvedObject", json!({"kind": "Pod", "uid": format!("uid-{about}")}))
    };
    let starting = |name: &str| unready(pod_of(1, name)).set("/metadata/creationTimestamp", ago(5000));
    let is_quoted = |name: &str| {
        let cluster = Cluster::serving().with(DEPLOYMENTS, deployment(1, 2)).with(EVENTS, warning("old", 4000));
        let cluster = cluster.with_all((0..600).map(|age| (EVENTS, warning(&format!("stray-{age}"), age))));
        let mut run = cluster.wait(DEPLOYMENTS, "web");
        run.at(10).put(PODS, starting(name)).at(DEADLINE);
        format!("{:?}", run.report.unwrap().objects[0].findings).contains(&format!("event {name}:"))
    };
    assert_eq!(["old", "stray-0", "stray-599"].map(is_quoted), [true, true, false]);
}
