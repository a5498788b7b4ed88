//! What a command reads and judges, where it could do with less or must not.

use std::time::Duration;

use super::{Cluster, Goal, Task, from_manifest, labelled, pod_of, release, spec};
use crate::Outcome::Settled;
use crate::Update;
use crate::json::{Json, json};
use crate::model::resource::{DEPLOYMENTS, EVENTS, PODS, REPLICA_SETS, SERVICES};
use crate::model::time::Moment;
use crate::tests::fixtures::{Edit, ago, deployment, object, pod, replica_set, service, terminating, unready};

fn renamed(object: Json, name: &str) -> Json {
    object.set("/metadata/name", name).set("/metadata/uid", format!("uid-{name}"))
}

#[test]
fn a_manifest_does_not_have_its_pods_read_twice() {
    let mut run = Cluster::serving().wait_for(vec![from_manifest(&DEPLOYMENTS, &release(1))]);
    run.ends(Settled, &["web: 1 of 1 pod ready"]);
    assert_eq!(run.lists, ["deployments/web", "pods app=web", "replicasets app=web"]);
}

#[test]
fn replica_sets_are_read_only_while_there_is_a_pod_to_sort() {
    let scaled_down = || Cluster::serving().with(DEPLOYMENTS, deployment(1, 0));
    let mut run = Cluster::default().with(DEPLOYMENTS, deployment(1, 0)).wait(DEPLOYMENTS, "web");
    run.ends(Settled, &["web: no pods wanted"]);
    assert_eq!(run.lists, ["deployments/web", "pods app=web"]);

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
        let cluster = objects.iter().fold(Cluster::default(), |it, object| it.with(DEPLOYMENTS, object.clone()));
        let mut run = cluster.wait_for(objects.iter().map(|object| spec(&DEPLOYMENTS, object)).collect());
        run.at(20).waits("0 of 1 pod ready").watches.len()
    };
    assert_eq!([watches(1, 1), watches(1, 200), watches(8, 10), watches(9, 10), watches(100, 1)], [4, 4, 32, 4, 4]);
}

#[test]
fn a_large_rollout_is_judged_in_steps_and_its_end_is_not_missed() {
    let pods: Vec<_> = (0..200).map(|number| pod_of(1, &format!("pod-{number}"))).collect();
    let cluster = Cluster::default().with(DEPLOYMENTS, deployment(1, 200)).with(REPLICA_SETS, replica_set(1));
    let mut run = pods.iter().fold(cluster, |it, pod| it.with(PODS, unready(pod.clone()))).wait(DEPLOYMENTS, "web");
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
    let targets = objects.iter().map(|(resource, object)| spec(resource, object)).collect();
    let cluster = objects.iter().cloned().fold(Cluster::default(), |it, (resource, object)| it.with(resource, object));
    let mut run = cluster.wait_for(targets);
    run.updates.clear();
    run.put(DEPLOYMENTS, objects[3].1.clone().set("/status/observedGeneration", 2));
    let judged = run.updates.iter().filter_map(|it| if let Update::Judged(it) = it { Some(&it.object) } else { None });
    assert_eq!(judged.map(ToString::to_string).collect::<Vec<_>>(), ["deployment.apps/b", "service/b"]);
    assert_eq!(run.report.map(|report| report.outcome), Some(Settled));
}

#[test]
fn a_member_of_a_selection_that_is_replaced_between_two_looks_is_waited_for_anew() {
    let cluster = Cluster::default().with(PODS, pod("a")).with(PODS, unready(pod("b")));
    let mut run = cluster.start(Task::Wait { subjects: labelled(PODS, Goal::Settled), looks_once: false });
    let successor = pod("a").set("/metadata/uid", "another");
    run.lag(PODS).remove(PODS, pod("a")).put(PODS, unready(successor.clone())).put(PODS, pod("b")).catch_up(PODS);
    assert_eq!(run.report, None);
    assert_eq!(run.put(PODS, successor).report.as_ref().map(|it| (it.outcome, it.objects.len())), Some((Settled, 2)));
}

#[test]
fn of_the_events_about_other_objects_only_the_newest_are_kept() {
    let warning = |about: &str, age: i64| {
        let fields = json!({"type": "Warning", "reason": about, "message": "it is odd", "lastTimestamp": ago(age)});
        object(&format!("about-{about}"), fields)
            .set("/involvedObject", json!({"kind": "Pod", "uid": format!("uid-{about}")}))
    };
    let starting = |name: &str| unready(pod_of(1, name)).set("/metadata/creationTimestamp", ago(5000));
    let is_quoted = |name: &str| {
        let cluster = Cluster::serving().with(DEPLOYMENTS, deployment(1, 2)).with(EVENTS, warning("old", 4000));
        let cluster = (0..600).fold(cluster, |it, age| it.with(EVENTS, warning(&format!("stray-{age}"), age)));
        let mut run = cluster.wait(DEPLOYMENTS, "web");
        run.at(10).put(PODS, starting(name)).at(super::DEADLINE);
        format!("{:?}", run.report.unwrap().objects[0].findings).contains(&format!("event {name}:"))
    };
    assert_eq!(["old", "stray-0", "stray-599"].map(is_quoted), [true, true, false]);
}
