//! Waves, dependencies, hooks, and objects that are created again.

use super::cluster::Cluster;
use super::fixtures::{
    Edit, at_second, job, kind, object, pod, pod_of, release, replica_set, service, terminating, true_condition,
    unready,
};
use super::timeline::{Start, Timeline};
use crate::Outcome::{Failed, Settled};
use crate::json::{Json, json};
use crate::model::annotations::{DEPENDS_ON, RECREATE, WAVE};
use crate::model::resource::{CONFIG_MAPS, DEPLOYMENTS, JOBS, PODS, REPLICA_SETS, Resource, SERVICES};
use crate::session::request::Reply;
use crate::{Change, Criteria};

fn annotated(object: Json, key: &str, value: &str) -> Json {
    object.set("/metadata/annotations", json!({key: value}))
}

fn config(name: &str, key: &str, value: &str) -> (Resource, Json) {
    (CONFIG_MAPS, annotated(object(name, json!({})), key, value))
}

fn hook() -> Json {
    annotated(job(), "argocd.argoproj.io/hook", "PreSync")
}

fn ended(job: Json, how: &str) -> Json {
    job.set("/status", json!({"succeeded": 1, "conditions": [true_condition(how, "Because")]}))
}

fn starting(cluster: Cluster, later: (Resource, Json)) -> Timeline {
    let mut run = cluster.apply([later, (DEPLOYMENTS, release(1))]);
    run.accept(release(1)).put(REPLICA_SETS, replica_set(1)).put(PODS, unready(pod_of(1, "a")));
    run
}

impl Timeline {
    /// Accepts the oldest deletion and removes the object. Asserts that nothing is written while it is terminating.
    fn finish_deletion(&mut self, resource: Resource, object: Json) -> &mut Self {
        assert_eq!(self.accept_deletion().put(resource.clone(), terminating(object.clone())).being_applied(), [""; 0]);
        self.remove(resource, object)
    }
}

#[test]
fn a_wave_or_a_dependency_waits_for_readiness_and_a_gate_then_stays_open() {
    for later in [config("after", WAVE, "1"), config("after", DEPENDS_ON, "deployment/web")] {
        let mut run = starting(Cluster::default(), later.clone());
        assert_eq!(run.at(30).being_applied(), [""; 0]);
        assert_eq!(run.put(PODS, pod_of(1, "a")).being_applied(), ["configmap/after"]);
        run.put(PODS, unready(pod_of(1, "a"))).accept(later.1).waits("it exists");
        run.put(PODS, pod_of(1, "a")).ends(Settled, &["after: it exists", "web: 1 of 1 pod ready"]);
    }
}

#[test]
fn a_gate_does_not_open_on_a_stream_that_lags() {
    let mut run = starting(Cluster::default(), config("after", WAVE, "1"));
    run.lag(DEPLOYMENTS).put(DEPLOYMENTS, release(1).set("/status/availableReplicas", 0));
    assert_eq!(run.put(PODS, pod_of(1, "a")).waits("0 of 1 pod available").being_applied(), [""; 0]);
}

#[test]
fn an_object_with_no_dependency_is_not_held_up_by_one_that_has_some() {
    let widget = (kind("example.com", "Widget"), object("w", json!({})));
    let mut run = Cluster::default().apply([config("after", DEPENDS_ON, "job/migrate"), (JOBS, job()), widget]);
    assert_eq!(run.accept(job()).being_applied(), ["widget.example.com/w"]);
}

#[test]
fn a_failed_wave_stops_the_later_ones_with_or_without_failing_fast() {
    for fail_fast in [true, false] {
        let setup = Cluster::default().with_criteria(Criteria { fail_fast, ..Criteria::default() });
        let later = [(DEPLOYMENTS, annotated(release(1), WAVE, "1")), config("c", DEPENDS_ON, "job/migrate")];
        let mut run = setup.apply(later.into_iter().chain([(JOBS, job())]));
        run.accept(job()).put(JOBS, ended(job(), "Failed")).ends(
            Failed,
            &[
                "web: it was not written, as wave 0 has not settled",
                "c: it was not written, as job.batch/migrate has not settled",
                "migrate: Because",
            ],
        );
    }
}

#[test]
fn a_workload_of_a_later_wave_gives_a_crash_loop_no_more_time() {
    let other = annotated(release(1), WAVE, "1").set("/metadata/name", "later");
    let mut run = starting(Cluster::default(), (DEPLOYMENTS, other));
    let exit = json!({"terminated": {"exitCode": 1, "finishedAt": at_second(1)}});
    let status = json!({"name": "app", "restartCount": 3, "state": exit, "lastState": exit});
    run.at(1).put(PODS, unready(pod_of(1, "a")).set("/status/containerStatuses/0", status)).at(400);
    assert_eq!(run.outcome(), Some(Failed));
}

#[test]
fn a_service_does_not_hold_up_the_workload_that_would_fix_it() {
    for (key, value) in [(WAVE, "1"), (DEPENDS_ON, "service/web")] {
        let cluster = Cluster::default().with(PODS, unready(pod("broken")));
        let mut run = cluster.apply([(SERVICES, service()), (DEPLOYMENTS, annotated(release(1), key, value))]);
        assert_eq!(run.accept(service()).being_applied(), ["deployment.apps/web"]);
    }
}

#[test]
fn a_service_is_exempt_only_from_the_gates_that_its_workload_waits_behind() {
    let web = (DEPLOYMENTS, annotated(release(1), DEPENDS_ON, "job/migrate"));
    let mut run =
        Cluster::default().apply([(SERVICES, service()), web, (JOBS, job()), config("c", DEPENDS_ON, "service/web")]);
    assert_eq!(run.accept(service()).accept(job()).being_applied(), [""; 0]);
    assert_eq!(run.put(JOBS, ended(job(), "Complete")).being_applied(), ["deployment.apps/web"]);
}

#[test]
fn a_hook_that_is_running_is_waited_for_and_then_runs_again() {
    let earlier = hook().set("/metadata/uid", "earlier").set("/status/active", 1);
    let mut run = Cluster::default().with(JOBS, earlier.clone()).apply([(JOBS, hook())]);
    assert!(run.at(100).waits("an earlier run has not finished").deletions().is_empty());
    run.put(JOBS, ended(earlier.clone(), "Complete"));
    assert_eq!(run.deletions()[0].uid.as_deref(), Some("earlier"));
    run.finish_deletion(JOBS, earlier).accept(hook()).waits("has not started it yet");
    let report = run.put(JOBS, ended(hook(), "Complete")).ends(Settled, &["migrate: complete, 1 pod succeeded"]);
    assert_eq!(report.objects[0].change, Some(Change::Recreated));
}

#[test]
fn a_hook_is_not_written_where_an_earlier_run_cannot_be_seen() {
    let run = Cluster::default().denying("jobs").apply([(JOBS, hook())]);
    run.ends(Failed, &["migrate: it cannot be replaced safely: cannot read jobs: forbidden"]);
}

#[test]
fn a_hook_pod_must_succeed_and_not_only_be_ready() {
    let hook = annotated(pod("p"), "argocd.argoproj.io/hook", "Sync").set("/spec/restartPolicy", "Never");
    let mut run = Cluster::default().apply([(PODS, hook.clone())]);
    run.accept(hook.clone()).waits("as a hook it must succeed");
    run.put(PODS, hook.set("/status/phase", "Succeeded")).ends(Settled, &["p: the pod has succeeded"]);
}

#[test]
fn only_an_annotation_lets_an_immutable_object_be_replaced_and_only_once() {
    let earlier = ended(job(), "Complete");
    let immutable = || Reply::Immutable("spec: field is immutable".into());
    let refused = "migrate: the write was refused: spec: field is immutable";
    let advice = r#"; with the annotation kubesettle/recreate: "true" it would be deleted and created again"#;
    let mut run = Cluster::default().with(JOBS, earlier.clone()).apply([(JOBS, job())]);
    run.reply(immutable()).ends(Failed, &[&format!("{refused}{advice}")]);

    let mut run = Cluster::default().with(JOBS, earlier.clone()).apply([(JOBS, annotated(job(), RECREATE, "true"))]);
    run.reply(immutable()).finish_deletion(JOBS, earlier).reply(immutable()).ends(Failed, &[refused]);
}

#[test]
fn an_object_that_was_deleted_to_be_replaced_is_created_again_even_if_another_write_is_refused() {
    let earlier = ended(hook(), "Complete");
    let other = hook().set("/metadata/name", "other");
    let mut run = Cluster::default().with(JOBS, earlier.clone()).apply([(JOBS, hook()), (JOBS, other)]);
    run.reply(Reply::Refused("no".into())).finish_deletion(JOBS, earlier);
    assert_eq!((run.being_applied(), &run.report), (vec!["job.batch/migrate".to_owned()], &None));
}
