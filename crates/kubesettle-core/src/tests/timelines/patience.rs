//! When trouble ends a wait, and when it must not.

use proptest::prelude::*;

use super::trouble::{STATUS, at, crashed, event, lacking_a_secret, new, restarted, rolling_out, waiting};
use super::{Cluster, DEADLINE, Goal, Timeline, pod_of, release, spec};
use crate::Outcome::{Failed, Settled, TimedOut};
use crate::json::{Json, json};
use crate::model::resource::{DEPLOYMENTS, EVENTS, JOBS, PODS, REPLICA_SETS, Resource, SERVICES, STATEFUL_SETS};
use crate::tests::fixtures::{
    Edit, job, kind, object, owned, pod, replica_set, service, terminating, true_condition, unready, workload,
};
use crate::tracker::stream::Observation;

const NOT_FOUND: &str = "failed to resolve reference: not found";
const DOWN: &str = "dial tcp 192.0.2.9:443: connection refused";

fn outcome(run: &mut Timeline) -> Option<crate::Outcome> {
    run.report.as_ref().map(|report| report.outcome)
}

fn with_patience_off() -> Cluster {
    let mut cluster = Cluster::default();
    cluster.criteria.fail_fast = false;
    cluster
}

/// Waits for the Deployment with this pod, and for another object.
fn beside(cluster: Cluster, troubled: Json, resource: Resource, other: Json) -> Timeline {
    let targets = vec![spec(&DEPLOYMENTS, &release(2)), spec(&resource, &other)];
    let cluster = cluster.with(DEPLOYMENTS, release(2)).with(REPLICA_SETS, replica_set(2)).with(PODS, troubled);
    cluster.with(resource, other).wait_for(targets)
}

fn database() -> Json {
    pod("db").set("/metadata/labels/app", "db")
}

fn refusing(set: Json) -> Json {
    let refusal = true_condition("ReplicaFailure", "FailedCreate").set("/lastTransitionTime", at(0));
    set.set(
        "/status/conditions",
        json!([refusal.set("/message", r#"pods "x" is forbidden: exceeded quota: small, used"#)]),
    )
}

#[test]
fn each_class_ends_when_it_should() {
    let unschedulable = json!({"conditions": [{"type": "PodScheduled", "status": "False", "message": "no room"}]});
    let killed = |pod: Json| pod.set(&format!("{STATUS}/lastState/terminated/reason"), "OOMKilled");
    for (pod, fails_at) in [
        (crashed(new("a"), 0), Some(60)),
        (killed(crashed(new("a"), 0)), Some(60)),
        (lacking_a_secret(new("a")), Some(60)),
        (waiting(new("a"), "ErrImagePull", NOT_FOUND), Some(60)),
        (waiting(new("a"), "ErrImagePull", "pull access denied"), Some(60)),
        (waiting(new("a"), "ErrImagePull", DOWN), Some(180)),
        (
            waiting(new("a"), "ErrImagePull", "429 Too Many Requests - toomanyrequests: access denied for now"),
            Some(180),
        ),
        (waiting(new("a"), "ErrImagePull", "an error of no known kind"), Some(180)),
        (waiting(new("a"), "CreateContainerError", "no command specified"), Some(60)),
        (waiting(new("a"), "CreateContainerError", "context deadline exceeded"), None),
        (unready(new("a")), None),
        (waiting(new("a"), "ContainerCreating", ""), None),
        (new("a").set("/status", unschedulable), None),
        (new("a").set("/status", json!({"phase": "Failed", "reason": "Evicted"})), None),
    ] {
        let mut run = rolling_out(Cluster::default(), pod.clone());
        match fails_at {
            Some(second) => run.fails_at(second),
            None => assert_eq!(outcome(run.at(DEADLINE)), Some(TimedOut), "{pod}"),
        }
        assert_eq!(outcome(rolling_out(with_patience_off(), pod).at(DEADLINE)), Some(TimedOut));
    }
}

#[test]
fn an_invalid_image_name_fails_at_once_only_if_it_is_the_one_that_was_written() {
    let invalid = |image: &str| {
        waiting(new("a"), "InvalidImageName", &format!("couldn't parse {image:?}"))
            .set("/spec/containers/0/image", image)
    };
    assert_eq!(outcome(&mut rolling_out(Cluster::default(), invalid("web:2"))), Some(Failed));
    rolling_out(Cluster::default(), invalid("WEB")).goes_on_until(59);
}

#[test]
fn patience_starts_at_the_first_symptom_and_a_restart_is_no_progress() {
    let mut run = rolling_out(Cluster::default(), unready(new("a")));
    run.at(100).put(PODS, crashed(new("a"), 99));
    run.at(130).put(PODS, restarted(crashed(new("a"), 99), 130)).at(131).put(PODS, crashed(new("a"), 130));
    run.fails_at(160);
}

#[test]
fn an_instance_that_is_running_when_the_patience_ends_gets_its_chance() {
    let retried = || {
        let mut run = rolling_out(Cluster::default(), crashed(new("a"), 0));
        run.at(59).put(PODS, restarted(crashed(new("a"), 0), 59)).goes_on_until(61);
        run
    };
    assert_eq!(outcome(retried().put(PODS, crashed(new("a"), 59))), Some(Failed));
    let up = restarted(new("a"), 59).set(
        &format!("{STATUS}/lastState"),
        crashed(new("a"), 0)["status"]["containerStatuses"][0]["lastState"].clone(),
    );
    retried().goes_on_until(400).put(PODS, up).ends(Settled, &["web: 1 of 1 pod ready"]);
}

#[test]
fn more_ready_pods_and_finished_init_containers_are_progress() {
    let with_init = |state: Json| {
        let pod = lacking_a_secret(new("b")).set("/spec/initContainers", json!([{"name": "init"}]));
        pod.set("/status/initContainerStatuses", json!([{"name": "init", "state": state}]))
    };
    let three = release(2).set("/spec/replicas", 3);
    let mut run = rolling_out(Cluster::default(), lacking_a_secret(new("a")));
    run.put(DEPLOYMENTS, three).at(50).put(PODS, new("c"));
    // Coming back to as many as before is none.
    run.at(70).remove(PODS, new("c")).at(80).put(PODS, new("d"));
    run.at(100).put(PODS, with_init(json!({"terminated": {"exitCode": 0}})));
    run.fails_at(160);
}

#[test]
fn the_pods_of_the_release_before_do_not_count_against_its_fix() {
    let broken = waiting(pod_of(1, "old"), "InvalidImageName", r#"couldn't parse "web:1""#);
    for old in [crashed(pod_of(1, "old"), -5), broken] {
        let mut run = Cluster::serving().with(PODS, old.clone()).apply([(DEPLOYMENTS, release(2))]);
        run.accept(release(1).set("/spec", release(2)["spec"].clone()).set("/metadata/generation", 2))
            .goes_on_until(200);
        // It has been scaled, and has no new revision yet.
        let scaled = release(2).set("/metadata", release(1)["metadata"].clone()).set("/metadata/generation", 2);
        run.put(DEPLOYMENTS, scaled.set("/status/updatedReplicas", 0)).goes_on_until(400);
        run.put(DEPLOYMENTS, release(2)).put(REPLICA_SETS, replica_set(2)).put(PODS, unready(new("a")));
        run.goes_on_until(500).put(PODS, new("a")).remove(PODS, old).ends(Settled, &["web: 1 of 1 pod ready"]);
    }
}

#[test]
fn a_stateful_set_behind_an_old_pod_fails_if_that_pod_is_broken() {
    let behind = |pod: Json| {
        let old = owned(pod, "StatefulSet", "web").set("/metadata/labels/controller-revision-hash", "r1");
        let set = workload(1).set("/status/updateRevision", "r2");
        Cluster::default().with(STATEFUL_SETS, set).with(PODS, old).wait(STATEFUL_SETS, "web")
    };
    let made_at = |second| pod("web-0").set("/metadata/creationTimestamp", at(second));
    let mut run = behind(crashed(made_at(0), 0));
    run.fails_at(60);
    assert_eq!(run.summaries(), ["the update waits for pod web-0 of an earlier revision, which is not ready"]);
    behind(waiting(made_at(0), "InvalidImageName", "")).fails_at(60);
    behind(unready(made_at(0))).fails_at(70);
    let starting = |pod: Json| {
        unready(pod).set("/spec/containers/0/startupProbe", json!({})).set(&format!("{STATUS}/started"), false)
    };
    behind(starting(made_at(0))).goes_on_until(500);
    behind(starting(made_at(-3600))).fails_at(70);
}

#[test]
fn the_clock_is_held_while_another_target_is_on_its_way_and_then_needs_a_new_attempt() {
    let held = || {
        let mut run = beside(Cluster::default(), crashed(new("a"), 0), PODS, unready(database()));
        run.waits("it may need pod/db").at(150).put(PODS, crashed(new("a"), 150));
        // The next restart is far off, and may well work.
        run.goes_on_until(200).put(PODS, database()).goes_on_until(310);
        run
    };
    assert_eq!(outcome(held().put(PODS, new("a"))), Some(Settled));
    assert_eq!(outcome(held().put(PODS, crashed(new("a"), 309))), Some(Failed));
    held().fails_at(530);
}

#[test]
fn the_clock_is_not_held_by_what_cannot_help() {
    beside(Cluster::default(), crashed(new("a"), 0), SERVICES, service()).fails_at(60);
    beside(Cluster::default(), crashed(new("a"), 0), PODS, crashed(database(), 0)).fails_at(60);
    beside(Cluster::default(), waiting(new("a"), "ErrImagePull", NOT_FOUND), PODS, unready(database())).fails_at(60);
}

#[test]
fn a_custom_resource_with_no_controller_yet_holds_the_clock_only_for_a_missing_secret() {
    let awaited =
        || object("login", json!({})).set("/metadata/annotations", json!({"kubesettle/wait-for": "condition=Ready"}));
    let sealed = || kind("example.com", "SealedSecret");
    beside(Cluster::default(), crashed(new("a"), 0), sealed(), awaited()).fails_at(60);

    let mut run = beside(Cluster::default(), lacking_a_secret(new("a")), sealed(), awaited());
    run.goes_on_until(200).put(sealed(), awaited().set("/status/conditions", json!([true_condition("Ready", "")])));
    run.fails_at(260);
}

#[test]
fn a_write_that_may_have_mended_an_old_crash_loop_waits_for_the_next_restart() {
    let looping = || Cluster::serving().with(PODS, crashed(pod_of(1, "old"), -100));
    looping().wait(DEPLOYMENTS, "web").fails_at(60);

    let settings = || (kind("", "ConfigMap"), object("settings", json!({})));
    let mut run = looping().apply([settings(), (DEPLOYMENTS, release(1))]);
    run.accept(settings().1).accept(release(1)).goes_on_until(200);
    assert_eq!(outcome(run.put(PODS, pod_of(1, "old"))), Some(Settled));
}

#[test]
fn a_slow_pull_after_a_failed_one_is_not_failed() {
    let mut run = rolling_out(Cluster::default(), waiting(new("a"), "ErrImagePull", NOT_FOUND));
    run.put(EVENTS, event("a", "Failed", "Failed to pull image", 1));
    run.at(10).put(PODS, waiting(new("a"), "ImagePullBackOff", "Back-off pulling image"));
    assert_eq!(run.summaries(), ["image web:1 was not found"], "the error outlasts the message that had it");
    run.at(40).put(EVENTS, event("a", "Pulling", "", 40).set("/type", "Normal")).goes_on_until(300);
    assert_eq!(outcome(run.put(EVENTS, event("a", "Failed", "Failed to pull image", 300))), Some(Failed));
}

#[test]
fn a_volume_fails_the_wait_only_just_after_a_failed_mount() {
    let creating = waiting(new("a"), "ContainerCreating", "").set("/status/phase", "Pending").set("/status/podIP", "");
    let failure = |second| event("a", "FailedMount", r#"SetUp failed for volume "v" : secret "db" not found"#, second);
    let mut run = rolling_out(Cluster::default(), creating);
    run.put(EVENTS, failure(0)).at(32).put(EVENTS, failure(32)).goes_on_until(200);
    assert_eq!(outcome(run.put(EVENTS, failure(200))), Some(Failed));
}

#[test]
fn a_quota_fails_a_rollout_only_once_nothing_is_left_to_free_it() {
    let two = || release(2).set("/spec/replicas", 2);
    let mut run = rolling_out(Cluster::default(), unready(new("a")));
    run.put(DEPLOYMENTS, two()).put(REPLICA_SETS, refusing(replica_set(2))).goes_on_until(200);
    let stopping = terminating(pod_of(1, "old")).set("/metadata/deletionTimestamp", at(900));
    run.put(PODS, stopping.clone()).put(PODS, new("a")).goes_on_until(300).remove(PODS, stopping);
    run.at(330).put(EVENTS, event("web-2", "FailedCreate", "x is forbidden: exceeded quota: small", 330)).fails_at(360);

    // The Deployment's condition can be a copy of an old ReplicaSet's.
    let cluster = Cluster::default().with(REPLICA_SETS, refusing(replica_set(1))).with(REPLICA_SETS, replica_set(2));
    let mut run = cluster.with(DEPLOYMENTS, refusing(two())).with(PODS, new("a")).wait(DEPLOYMENTS, "web");
    run.goes_on_until(500);
}

#[test]
fn a_refusal_that_is_known_only_from_an_event_is_over_once_a_pod_is_created() {
    let refused = || {
        let set = workload(2).set("/status/updateRevision", "r2");
        let refusal = event("web", "FailedCreate", r#"pods "web-0" is forbidden: exceeded quota: small"#, 0);
        Cluster::default().with(STATEFUL_SETS, set).with(EVENTS, refusal).wait(STATEFUL_SETS, "web")
    };
    refused().fails_at(62);
    let first = owned(pod("web-0"), "StatefulSet", "web").set("/metadata/labels/controller-revision-hash", "r2");
    refused().at(5).put(PODS, first.set("/metadata/creationTimestamp", at(0))).goes_on_until(500);
}

#[test]
fn a_progress_deadline_from_before_the_wait_gets_the_patience() {
    let late = json!([{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}]);
    let cluster = Cluster::serving().with(DEPLOYMENTS, release(1).set("/status/conditions", late));
    cluster.with(PODS, unready(pod_of(1, "old"))).wait(DEPLOYMENTS, "web").fails_at(60);
}

#[test]
fn a_job_keeps_its_own_count_of_crashes_but_not_of_a_missing_image() {
    let running = |pod: Json| {
        let pod = owned(pod, "Job", "migrate").set("/metadata/labels/job-name", "migrate");
        let job = job().set("/status", json!({"startTime": at(0), "active": 1}));
        Cluster::default().with(JOBS, job).with(PODS, pod).wait(JOBS, "migrate")
    };
    running(crashed(pod("a"), 0)).goes_on_until(500);
    running(waiting(pod("a"), "ErrImagePull", NOT_FOUND)).fails_at(60);
}

#[test]
fn a_condition_of_the_users_is_diagnosed_and_never_failed_early() {
    let mut target = spec(&DEPLOYMENTS, &release(1));
    target.goal = Goal::Holds(vec!["condition=Available".parse().unwrap()]);
    let mut run = Cluster::serving().with(PODS, crashed(pod_of(1, "old"), 0)).wait_for(vec![target]);
    assert_eq!(run.goes_on_until(500).summaries(), ["container app crashes with exit code 1"]);
}

#[test]
fn nothing_fails_on_what_was_seen_before_a_disconnection() {
    let mut run = rolling_out(Cluster::default(), crashed(new("a"), 0));
    run.at(10).tell(PODS, Observation::Disconnected("reset".into())).goes_on_until(300);
    assert_eq!(outcome(run.tell(PODS, Observation::Resumed)), Some(Failed));
}

#[test]
fn without_fail_fast_a_failure_lets_the_others_finish() {
    let failed = || job().set("/status/conditions", json!([true_condition("Failed", "Why")]));
    let mut run = beside(with_patience_off(), unready(new("a")), JOBS, failed());
    run.goes_on_until(100).put(PODS, new("a")).ends(Failed, &["web: 1 of 1 pod ready", "migrate: Why"]);
    assert_eq!(outcome(beside(with_patience_off(), unready(new("a")), JOBS, failed()).at(DEADLINE)), Some(Failed));
    assert_eq!(outcome(&mut beside(Cluster::default(), unready(new("a")), JOBS, failed())), Some(Failed));
}

#[test]
fn an_old_progress_deadline_does_not_fail_the_write_that_mends_its_cause() {
    let late = json!([{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}]);
    let (stuck, settings) = (release(1).set("/status/conditions", late), object("settings", json!({})));
    let cluster = Cluster::serving().with(DEPLOYMENTS, stuck.clone()).with(PODS, crashed(pod_of(1, "old"), -100));
    let mut run = cluster.apply([(kind("", "ConfigMap"), settings.clone()), (DEPLOYMENTS, release(1))]);
    run.accept(settings).accept(stuck).goes_on_until(200).put(PODS, unready(pod_of(1, "old"))).goes_on_until(500);
}

#[test]
fn a_crash_loop_waits_for_a_dependency_whose_own_trouble_may_pass() {
    let mut run = beside(Cluster::default(), crashed(new("a"), 0), PODS, waiting(database(), "ErrImagePull", DOWN));
    run.goes_on_until(170).put(PODS, unready(database())).goes_on_until(500);

    // It does not hold the other's clock in turn.
    beside(Cluster::default(), crashed(new("a"), 0), PODS, lacking_a_secret(database())).fails_at(60);
}

#[test]
fn a_crash_loop_waits_for_another_container_of_its_pod() {
    let with_proxy = |is_ready: bool| {
        let mut pod = crashed(new("a"), 0).set("/spec/containers", json!([{"name": "app"}, {"name": "proxy"}]));
        let proxy = json!({"name": "proxy", "ready": is_ready, "state": {"running": {}}});
        pod["status"]["containerStatuses"].push(proxy);
        rolling_out(Cluster::default(), pod)
    };
    with_proxy(false).goes_on_until(500);
    with_proxy(true).fails_at(60);
}

#[test]
fn a_container_that_is_killed_and_never_seen_down_fails_with_its_first_restart_after_the_patience() {
    let running = |start: i64| {
        let exit = json!({"terminated": {"exitCode": 137, "startedAt": at(start - 50), "finishedAt": at(start)}});
        restarted(unready(new("a")), start).set(&format!("{STATUS}/lastState"), exit)
    };
    let mut run = rolling_out(Cluster::default(), unready(new("a")));
    run.at(50).put(PODS, running(50)).at(100).put(PODS, running(100)).goes_on_until(150);
    assert_eq!(outcome(run.put(PODS, running(150))), Some(Failed));
}

#[test]
fn a_registry_that_was_down_fails_the_wait_only_while_the_kubelet_says_that_it_still_is() {
    let mut run = rolling_out(Cluster::default(), waiting(new("a"), "ErrImagePull", DOWN));
    run.at(10).put(PODS, waiting(new("a"), "ImagePullBackOff", "")).goes_on_until(300);
    assert_eq!(outcome(run.put(EVENTS, event("a", "Failed", "Error: ImagePullBackOff", 300))), Some(Failed));
}

#[test]
fn a_registry_that_comes_back_clears_the_suspicion() {
    let mut run = rolling_out(Cluster::default(), waiting(new("a"), "ErrImagePull", DOWN));
    run.goes_on_until(120).put(PODS, unready(new("a"))).goes_on_until(400);
    assert_eq!(outcome(run.put(PODS, new("a"))), Some(Settled));
}

#[test]
fn a_preempted_pod_is_waited_out_until_its_replacement_is_ready() {
    let marked =
        unready(new("a")).set("/status/conditions/0", true_condition("DisruptionTarget", "PreemptionByScheduler"));
    let ended = terminating(marked).set("/status/phase", "Failed");
    let mut run = rolling_out(Cluster::default(), ended.clone());
    run.goes_on_until(300).remove(PODS, ended);
    assert_eq!(outcome(run.put(PODS, new("b"))), Some(Settled));
}

#[test]
fn no_early_failure_rests_on_a_watch_that_has_gone_quiet() {
    let mut run = rolling_out(Cluster::default(), lacking_a_secret(new("a")));
    run.at(30).lag(PODS).put(PODS, new("a")).goes_on_until(59);
    assert_eq!(outcome(run.at(61)), Some(Settled));
}

#[test]
fn a_refused_pull_waits_for_a_custom_resource_that_may_create_its_login() {
    let cluster = Cluster::default().with(EVENTS, event("a", "FailedToRetrieveImagePullSecret", "regcred", 0));
    let unsealed = object("login", json!({"status": {"conditions": [{"type": "Ready", "status": "False"}]}}));
    let refused = waiting(new("a"), "ErrImagePull", "unauthorized");
    beside(cluster, refused, kind("example.com", "SealedSecret"), unsealed).goes_on_until(500);
}

#[test]
fn a_custom_resource_that_only_waits_for_the_workloads_does_not_hold_their_clock() {
    for (troubled, status) in [(lacking_a_secret(new("a")), Json::Null), (crashed(new("a"), 0), json!({"seen": 1}))] {
        let monitor = object("monitor", json!({"status": status}));
        beside(Cluster::default(), troubled, kind("example.com", "ServiceMonitor"), monitor).fails_at(60);
    }
}

#[test]
fn a_quota_is_waited_out_while_a_ready_pod_is_on_probation_and_is_named_by_its_latest_refusal() {
    let two = release(2).set("/spec/replicas", 2).set("/spec/minReadySeconds", 300).set("/status/readyReplicas", 2);
    let mut run = rolling_out(Cluster::default(), unready(new("a")));
    run.put(DEPLOYMENTS, two).put(REPLICA_SETS, refusing(replica_set(2))).put(PODS, new("a")).goes_on_until(500);
    assert_eq!(run.summaries(), ["quota small refuses new pods"]);
    run.put(EVENTS, event("web-2", "FailedCreate", "x is forbidden: violates PodSecurity", 500));
    assert_eq!(run.summaries(), ["admission refuses new pods"]);
}

#[test]
fn a_custom_resource_does_not_fail_on_pods_that_cannot_be_watched() {
    let (widgets, widget) = (kind("example.com", "Widget"), object("one", json!({})));
    let widget = widget.set("/status/conditions", json!([{"type": "Ready", "status": "False"}]));
    let cluster =
        Cluster::default().with(widgets.clone(), widget).with(PODS, owned(crashed(pod("a"), 0), "Widget", "one"));
    let mut run = cluster.wait(widgets, "one");
    run.at(10).tell(PODS, Observation::Disconnected("reset".into())).goes_on_until(300);
    assert_eq!(outcome(run.tell(PODS, Observation::Resumed)), Some(Failed));
}

proptest! {
    #![proptest_config(crate::seeded(64))]

    /// However slow it is, a pod fails its rollout only in trouble that has lasted for the whole patience.
    #[test]
    fn only_lasting_trouble_fails(steps in prop::collection::vec((1..50u64, 0..5usize), 1..10)) {
        let mut run = rolling_out(Cluster::default(), unready(new("a")));
        let (mut now, mut troubled_since) = (0, None);
        for (pause, state) in steps {
            now += pause;
            let is_due = troubled_since.is_some_and(|since| since + 60 <= now);
            prop_assert_eq!(outcome(run.at(now)), is_due.then_some(Failed));
            if is_due {
                break;
            }
            let states = [
                unready(new("a")),
                waiting(new("a"), "ContainerCreating", ""),
                crashed(new("a"), now.cast_signed()),
                lacking_a_secret(new("a")),
                waiting(new("a"), "ErrImagePull", NOT_FOUND),
            ];
            troubled_since = (state >= 2).then(|| troubled_since.unwrap_or(now));
            run.put(PODS, states[state].clone());
        }
    }
}
