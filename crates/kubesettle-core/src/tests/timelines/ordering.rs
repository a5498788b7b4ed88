//! Waves, dependencies, hooks, and objects that are created again.

use super::{Cluster, Reply, Timeline, pod_of, release};
use crate::Outcome::{Failed, Settled};
use crate::json::{Json, json};
use crate::model::resource::{CONFIG_MAPS, DEPLOYMENTS, JOBS, PODS, REPLICA_SETS, Resource, SERVICES};
use crate::ordering::annotations::{DEPENDS_ON, RECREATE, WAVE};
use crate::tests::fixtures::{
    Edit, job, kind, object, pod, replica_set, service, terminating, true_condition, unready,
};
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
    /// Accepts the deletion that is out, and lets the object go.
    fn let_go(&mut self, resource: Resource, object: Json) -> &mut Self {
        let (id, _) = self.deletions.remove(0);
        self.run.handle(super::Input::Replied(id, Reply::Deleted), self.now());
        assert_eq!(self.advance().put(resource.clone(), terminating(object.clone())).unanswered(), [""; 0]);
        self.remove(resource, object)
    }
}

#[test]
fn a_wave_or_a_dependency_waits_for_readiness_and_a_gate_then_stays_open() {
    for later in [config("after", WAVE, "1"), config("after", DEPENDS_ON, "deployment/web")] {
        let mut run = starting(Cluster::default(), later.clone());
        assert_eq!(run.at(30).unanswered(), [""; 0]);
        assert_eq!(run.put(PODS, pod_of(1, "a")).unanswered(), ["configmap/after"]);
        run.put(PODS, unready(pod_of(1, "a"))).accept(later.1).waits("it exists");
        run.put(PODS, pod_of(1, "a")).ends(Settled, &["after: it exists", "web: 1 of 1 pod ready"]);
    }
}

#[test]
fn a_gate_does_not_open_on_a_stream_that_lags() {
    let mut run = starting(Cluster::default(), config("after", WAVE, "1"));
    run.lag(DEPLOYMENTS).put(DEPLOYMENTS, release(1).set("/status/availableReplicas", 0));
    assert_eq!(run.put(PODS, pod_of(1, "a")).waits("0 of 1 pod available").unanswered(), [""; 0]);
}

#[test]
fn what_has_no_dependency_is_not_held_up_by_what_has() {
    let widget = (kind("example.com", "Widget"), object("w", json!({})));
    let mut run = Cluster::default().apply([config("after", DEPENDS_ON, "job/migrate"), (JOBS, job()), widget]);
    assert_eq!(run.accept(job()).unanswered(), ["widget.example.com/w"]);
}

#[test]
fn a_failed_wave_stops_the_later_ones_with_or_without_failing_fast() {
    for fail_fast in [true, false] {
        let cluster = Cluster { criteria: Criteria { fail_fast, ..Criteria::default() }, ..Cluster::default() };
        let later = [(DEPLOYMENTS, annotated(release(1), WAVE, "1")), config("c", DEPENDS_ON, "job/migrate")];
        let mut run = cluster.apply(later.into_iter().chain([(JOBS, job())]));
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
    let exit = json!({"terminated": {"exitCode": 1, "finishedAt": crate::tests::fixtures::ago(-1)}});
    let status = json!({"name": "app", "restartCount": 3, "state": exit, "lastState": exit});
    run.at(1).put(PODS, unready(pod_of(1, "a")).set("/status/containerStatuses/0", status)).at(400);
    assert_eq!(run.report.map(|report| report.outcome), Some(Failed));
}

#[test]
fn a_service_does_not_hold_up_the_workload_that_would_mend_it() {
    for (key, value) in [(WAVE, "1"), (DEPENDS_ON, "service/web")] {
        let cluster = Cluster::default().with(PODS, unready(pod("broken")));
        let mut run = cluster.apply([(SERVICES, service()), (DEPLOYMENTS, annotated(release(1), key, value))]);
        assert_eq!(run.accept(service()).unanswered(), ["deployment.apps/web"]);
    }
}

#[test]
fn a_service_is_let_off_only_for_the_gates_that_its_workload_waits_behind() {
    let web = (DEPLOYMENTS, annotated(release(1), DEPENDS_ON, "job/migrate"));
    let mut run =
        Cluster::default().apply([(SERVICES, service()), web, (JOBS, job()), config("c", DEPENDS_ON, "service/web")]);
    assert_eq!(run.accept(service()).accept(job()).unanswered(), [""; 0]);
    assert_eq!(run.put(JOBS, ended(job(), "Complete")).unanswered(), ["deployment.apps/web"]);
}

#[test]
fn a_hook_that_is_running_is_waited_for_and_then_runs_again() {
    let earlier = hook().set("/metadata/uid", "earlier").set("/status/active", 1);
    let mut run = Cluster::default().with(JOBS, earlier.clone()).apply([(JOBS, hook())]);
    assert!(run.at(100).waits("an earlier run has not finished").deletions.is_empty());
    run.put(JOBS, ended(earlier.clone(), "Complete"));
    assert_eq!(run.deletions[0].1.uid.as_deref(), Some("earlier"));
    run.let_go(JOBS, earlier).accept(hook()).waits("has not started it yet");
    let report = run.put(JOBS, ended(hook(), "Complete")).ends(Settled, &["migrate: complete, 1 pod succeeded"]);
    assert_eq!(report.objects[0].change, Some(Change::Recreated));
}

#[test]
fn a_hook_is_not_written_where_an_earlier_run_cannot_be_seen() {
    let mut run = Cluster::default().denying("jobs").apply([(JOBS, hook())]);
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
fn only_an_annotation_lets_an_unchangeable_object_be_replaced_and_only_once() {
    let (earlier, immutable) = (ended(job(), "Complete"), || Reply::Immutable("spec: field is immutable".into()));
    let refused = "migrate: the write was refused: spec: field is immutable";
    let advice = r#"; with the annotation kubesettle/recreate: "true" it would be deleted and created again"#;
    let mut run = Cluster::default().with(JOBS, earlier.clone()).apply([(JOBS, job())]);
    run.reply(immutable()).ends(Failed, &[&format!("{refused}{advice}")]);

    let mut run = Cluster::default().with(JOBS, earlier.clone()).apply([(JOBS, annotated(job(), RECREATE, "true"))]);
    run.reply(immutable()).let_go(JOBS, earlier).reply(immutable()).ends(Failed, &[refused]);
}

#[test]
fn what_has_been_deleted_to_make_room_is_created_again_even_if_another_write_is_refused() {
    let (earlier, other) = (ended(hook(), "Complete"), hook().set("/metadata/name", "other"));
    let mut run = Cluster::default().with(JOBS, earlier.clone()).apply([(JOBS, hook()), (JOBS, other)]);
    run.reply(Reply::Refused("no".into())).let_go(JOBS, earlier);
    assert_eq!((run.unanswered(), &run.report), (vec!["job.batch/migrate".to_owned()], &None));
}
