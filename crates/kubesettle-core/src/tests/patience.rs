//! When a failing pod ends a wait before its timeout, and when it must not.

use proptest::prelude::*;

use super::cluster::Cluster;
use super::fixtures::{
    CONTAINER_STATUS, Edit, at_second, crashed, event, job, kind, missing_a_secret, new_pod, object, owned, pod,
    pod_of, release, replica_set, restarted, service, target_of, terminating, true_condition, unready, waiting,
    workload,
};
use super::timeline::{DEADLINE, Setup, Start, Timeline, rolling_out};
use crate::Criteria;
use crate::Outcome::{Failed, Settled, TimedOut};
use crate::json::{Json, json};
use crate::model::resource::{DEPLOYMENTS, EVENTS, JOBS, PODS, REPLICA_SETS, Resource, SERVICES, STATEFUL_SETS};
use crate::spec::goal::Goal;
use crate::spec::target::TargetSpec;
use crate::tracker::stream::Observation;

const NOT_FOUND: &str = "failed to resolve reference: not found";
const DOWN: &str = "dial tcp 192.0.2.9:443: connection refused";

fn without_fail_fast(cluster: Cluster) -> Setup {
    cluster.with_criteria(Criteria { fail_fast: false, ..Criteria::default() })
}

/// Adds release 2 with this pod, and another object. Returns the Deployment and that object as targets.
fn two_targets(cluster: Cluster, pod: Json, resource: Resource, other: Json) -> (Cluster, Vec<TargetSpec>) {
    let targets = vec![target_of(&DEPLOYMENTS, &release(2)), target_of(&resource, &other)];
    let cluster = cluster.with(DEPLOYMENTS, release(2)).with(REPLICA_SETS, replica_set(2)).with(PODS, pod);
    (cluster.with(resource, other), targets)
}

fn wait_for_both(cluster: Cluster, pod: Json, resource: Resource, other: Json) -> Timeline {
    let (cluster, targets) = two_targets(cluster, pod, resource, other);
    cluster.wait_for(targets)
}

fn database() -> Json {
    pod("db").set("/metadata/labels/app", "db")
}

fn refusing(set: Json) -> Json {
    let refusal = true_condition("ReplicaFailure", "FailedCreate").set("/lastTransitionTime", at_second(0));
    set.set(
        "/status/conditions",
        json!([refusal.set("/message", r#"pods "x" is forbidden: exceeded quota: small, used"#)]),
    )
}

#[test]
fn each_kind_of_error_fails_after_its_own_patience_or_never() {
    let unschedulable = json!({"conditions": [{"type": "PodScheduled", "status": "False", "message": "no room"}]});
    let killed = |pod: Json| pod.set(&format!("{CONTAINER_STATUS}/lastState/terminated/reason"), "OOMKilled");
    for (pod, fails_at) in [
        (crashed(new_pod("a"), 0), Some(60)),
        (killed(crashed(new_pod("a"), 0)), Some(60)),
        (missing_a_secret(new_pod("a")), Some(60)),
        (waiting(new_pod("a"), "ErrImagePull", NOT_FOUND), Some(60)),
        (waiting(new_pod("a"), "ErrImagePull", "pull access denied"), Some(60)),
        (waiting(new_pod("a"), "ErrImagePull", DOWN), Some(180)),
        (
            waiting(new_pod("a"), "ErrImagePull", "429 Too Many Requests - toomanyrequests: access denied for now"),
            Some(180),
        ),
        (waiting(new_pod("a"), "ErrImagePull", "an error of no known kind"), Some(180)),
        (waiting(new_pod("a"), "CreateContainerError", "no command specified"), Some(60)),
        (waiting(new_pod("a"), "CreateContainerError", "context deadline exceeded"), None),
        (unready(new_pod("a")), None),
        (waiting(new_pod("a"), "ContainerCreating", ""), None),
        (new_pod("a").set("/status", unschedulable), None),
        (new_pod("a").set("/status", json!({"phase": "Failed", "reason": "Evicted"})), None),
    ] {
        let mut run = rolling_out(Cluster::default(), pod.clone());
        match fails_at {
            Some(second) => run.fails_at(second),
            None => assert_eq!(run.at(DEADLINE).outcome(), Some(TimedOut), "{pod}"),
        }
        assert_eq!(rolling_out(without_fail_fast(Cluster::default()), pod).at(DEADLINE).outcome(), Some(TimedOut));
    }
}

#[test]
fn an_invalid_image_name_fails_at_once_only_if_it_is_the_one_that_was_written() {
    let invalid = |image: &str| {
        waiting(new_pod("a"), "InvalidImageName", &format!("couldn't parse {image:?}"))
            .set("/spec/containers/0/image", image)
    };
    assert_eq!(rolling_out(Cluster::default(), invalid("web:2")).outcome(), Some(Failed));
    rolling_out(Cluster::default(), invalid("WEB")).runs_until(59);
}

#[test]
fn patience_starts_at_the_first_symptom_and_a_restart_is_no_progress() {
    let mut run = rolling_out(Cluster::default(), unready(new_pod("a")));
    run.at(100).put(PODS, crashed(new_pod("a"), 99));
    run.at(130).put(PODS, restarted(crashed(new_pod("a"), 99), 130)).at(131).put(PODS, crashed(new_pod("a"), 130));
    run.fails_at(160);
}

#[test]
fn a_container_that_is_running_when_the_patience_ends_is_waited_for() {
    let retried = || {
        let mut run = rolling_out(Cluster::default(), crashed(new_pod("a"), 0));
        run.at(59).put(PODS, restarted(crashed(new_pod("a"), 0), 59)).runs_until(61);
        run
    };
    assert_eq!(retried().put(PODS, crashed(new_pod("a"), 59)).outcome(), Some(Failed));
    let up = restarted(new_pod("a"), 59).set(
        &format!("{CONTAINER_STATUS}/lastState"),
        crashed(new_pod("a"), 0)["status"]["containerStatuses"][0]["lastState"].clone(),
    );
    retried().runs_until(400).put(PODS, up).ends(Settled, &["web: 1 of 1 pod ready"]);
}

#[test]
fn more_ready_pods_and_finished_init_containers_are_progress() {
    let with_init = |state: Json| {
        let pod = missing_a_secret(new_pod("b")).set("/spec/initContainers", json!([{"name": "init"}]));
        pod.set("/status/initContainerStatuses", json!([{"name": "init", "state": state}]))
    };
    let three = release(2).set("/spec/replicas", 3);
    let mut run = rolling_out(Cluster::default(), missing_a_secret(new_pod("a")));
    run.put(DEPLOYMENTS, three).at(50).put(PODS, new_pod("c"));
    // Getting back to as many ready pods as before is not progress.
    run.at(70).remove(PODS, new_pod("c")).at(80).put(PODS, new_pod("d"));
    run.at(100).put(PODS, with_init(json!({"terminated": {"exitCode": 0}})));
    run.fails_at(160);
}

#[test]
fn the_pods_of_the_previous_release_do_not_count_against_its_fix() {
    let broken = waiting(pod_of(1, "old"), "InvalidImageName", r#"couldn't parse "web:1""#);
    for old in [crashed(pod_of(1, "old"), -5), broken] {
        let mut run = Cluster::serving().with(PODS, old.clone()).apply([(DEPLOYMENTS, release(2))]);
        run.accept(release(1).set("/spec", release(2)["spec"].clone()).set("/metadata/generation", 2)).runs_until(200);
        // The Deployment has been scaled, and has no new revision yet.
        let scaled = release(2).set("/metadata", release(1)["metadata"].clone()).set("/metadata/generation", 2);
        run.put(DEPLOYMENTS, scaled.set("/status/updatedReplicas", 0)).runs_until(400);
        run.put(DEPLOYMENTS, release(2)).put(REPLICA_SETS, replica_set(2)).put(PODS, unready(new_pod("a")));
        run.runs_until(500).put(PODS, new_pod("a")).remove(PODS, old).ends(Settled, &["web: 1 of 1 pod ready"]);
    }
}

#[test]
fn a_stateful_set_behind_an_old_pod_fails_if_that_pod_is_broken() {
    let behind = |pod: Json| {
        let old = owned(pod, "StatefulSet", "web").set("/metadata/labels/controller-revision-hash", "r1");
        let set = workload(1).set("/status/updateRevision", "r2");
        Cluster::default().with(STATEFUL_SETS, set).with(PODS, old).wait(STATEFUL_SETS, "web")
    };
    let made_at = |second| pod("web-0").set("/metadata/creationTimestamp", at_second(second));
    let mut run = behind(crashed(made_at(0), 0));
    run.fails_at(60);
    assert_eq!(run.summaries(), ["the update waits for pod web-0 of an earlier revision, which is not ready"]);
    behind(waiting(made_at(0), "InvalidImageName", "")).fails_at(60);
    behind(unready(made_at(0))).fails_at(70);
    let starting = |pod: Json| {
        unready(pod)
            .set("/spec/containers/0/startupProbe", json!({}))
            .set(&format!("{CONTAINER_STATUS}/started"), false)
    };
    behind(starting(made_at(0))).runs_until(500);
    behind(starting(made_at(-3600))).fails_at(70);
}

#[test]
fn the_patience_is_paused_while_another_target_is_progressing_and_then_needs_a_new_attempt() {
    let paused = || {
        let mut run = wait_for_both(Cluster::default(), crashed(new_pod("a"), 0), PODS, unready(database()));
        run.waits("it may need pod/db").at(150).put(PODS, crashed(new_pod("a"), 150));
        // The next restart is far off, and may well work.
        run.runs_until(200).put(PODS, database()).runs_until(310);
        run
    };
    assert_eq!(paused().put(PODS, new_pod("a")).outcome(), Some(Settled));
    assert_eq!(paused().put(PODS, crashed(new_pod("a"), 309)).outcome(), Some(Failed));
    paused().fails_at(530);
}

#[test]
fn the_patience_is_not_paused_by_a_target_that_cannot_help() {
    wait_for_both(Cluster::default(), crashed(new_pod("a"), 0), SERVICES, service()).fails_at(60);
    wait_for_both(Cluster::default(), crashed(new_pod("a"), 0), PODS, crashed(database(), 0)).fails_at(60);
    wait_for_both(Cluster::default(), waiting(new_pod("a"), "ErrImagePull", NOT_FOUND), PODS, unready(database()))
        .fails_at(60);
}

#[test]
fn a_custom_resource_with_no_controller_yet_pauses_the_patience_only_for_a_missing_secret() {
    let awaited =
        || object("login", json!({})).set("/metadata/annotations", json!({"kubesettle/wait-for": "condition=Ready"}));
    let sealed = || kind("example.com", "SealedSecret");
    wait_for_both(Cluster::default(), crashed(new_pod("a"), 0), sealed(), awaited()).fails_at(60);

    let mut run = wait_for_both(Cluster::default(), missing_a_secret(new_pod("a")), sealed(), awaited());
    run.runs_until(200).put(sealed(), awaited().set("/status/conditions", json!([true_condition("Ready", "")])));
    run.fails_at(260);
}

#[test]
fn a_write_that_may_have_fixed_an_old_crash_loop_waits_for_the_next_restart() {
    let looping = || Cluster::serving().with(PODS, crashed(pod_of(1, "old"), -100));
    looping().wait(DEPLOYMENTS, "web").fails_at(60);

    let settings = || (kind("", "ConfigMap"), object("settings", json!({})));
    let mut run = looping().apply([settings(), (DEPLOYMENTS, release(1))]);
    run.accept(settings().1).accept(release(1)).runs_until(200);
    assert_eq!(run.put(PODS, pod_of(1, "old")).outcome(), Some(Settled));
}

#[test]
fn a_slow_pull_after_a_failed_one_is_not_failed() {
    let mut run = rolling_out(Cluster::default(), waiting(new_pod("a"), "ErrImagePull", NOT_FOUND));
    run.put(EVENTS, event("a", "Failed", "Failed to pull image", 1));
    run.at(10).put(PODS, waiting(new_pod("a"), "ImagePullBackOff", "Back-off pulling image"));
    assert_eq!(run.summaries(), ["image web:1 was not found"], "the error outlasts the message that had it");
    run.at(40).put(EVENTS, event("a", "Pulling", "", 40).set("/type", "Normal")).runs_until(300);
    assert_eq!(run.put(EVENTS, event("a", "Failed", "Failed to pull image", 300)).outcome(), Some(Failed));
}

#[test]
fn a_volume_fails_the_wait_only_just_after_a_failed_mount() {
    let creating =
        waiting(new_pod("a"), "ContainerCreating", "").set("/status/phase", "Pending").set("/status/podIP", "");
    let failure = |second| event("a", "FailedMount", r#"SetUp failed for volume "v" : secret "db" not found"#, second);
    let mut run = rolling_out(Cluster::default(), creating);
    run.put(EVENTS, failure(0)).at(32).put(EVENTS, failure(32)).runs_until(200);
    assert_eq!(run.put(EVENTS, failure(200)).outcome(), Some(Failed));
}

#[test]
fn a_quota_fails_a_rollout_only_once_nothing_is_left_to_free_it() {
    let two = || release(2).set("/spec/replicas", 2);
    let mut run = rolling_out(Cluster::default(), unready(new_pod("a")));
    run.put(DEPLOYMENTS, two()).put(REPLICA_SETS, refusing(replica_set(2))).runs_until(200);
    let stopping = terminating(pod_of(1, "old")).set("/metadata/deletionTimestamp", at_second(900));
    run.put(PODS, stopping.clone()).put(PODS, new_pod("a")).runs_until(300).remove(PODS, stopping);
    run.at(330).put(EVENTS, event("web-2", "FailedCreate", "x is forbidden: exceeded quota: small", 330)).fails_at(360);

    // The Deployment's condition can be a copy of an old ReplicaSet's.
    let cluster = Cluster::default().with(REPLICA_SETS, refusing(replica_set(1))).with(REPLICA_SETS, replica_set(2));
    let mut run = cluster.with(DEPLOYMENTS, refusing(two())).with(PODS, new_pod("a")).wait(DEPLOYMENTS, "web");
    run.runs_until(500);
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
    refused().at(5).put(PODS, first.set("/metadata/creationTimestamp", at_second(0))).runs_until(500);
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
        let job = job().set("/status", json!({"startTime": at_second(0), "active": 1}));
        Cluster::default().with(JOBS, job).with(PODS, pod).wait(JOBS, "migrate")
    };
    running(crashed(pod("a"), 0)).runs_until(500);
    running(waiting(pod("a"), "ErrImagePull", NOT_FOUND)).fails_at(60);
}

#[test]
fn a_wait_for_a_condition_is_diagnosed_and_never_failed_early() {
    let mut target = target_of(&DEPLOYMENTS, &release(1));
    target.goal = Goal::Holds(vec!["condition=Available".parse().unwrap()]);
    let mut run = Cluster::serving().with(PODS, crashed(pod_of(1, "old"), 0)).wait_for(vec![target]);
    assert_eq!(run.runs_until(500).summaries(), ["container app crashes with exit code 1"]);
}

#[test]
fn nothing_fails_on_what_was_seen_before_a_disconnection() {
    let mut run = rolling_out(Cluster::default(), crashed(new_pod("a"), 0));
    run.at(10).inject(PODS, Observation::Disconnected("reset".into())).runs_until(300);
    assert_eq!(run.inject(PODS, Observation::Resumed).outcome(), Some(Failed));
}

#[test]
fn without_fail_fast_a_failure_lets_the_others_finish() {
    let failed = || job().set("/status/conditions", json!([true_condition("Failed", "Why")]));
    let start = || {
        let (cluster, targets) = two_targets(Cluster::default(), unready(new_pod("a")), JOBS, failed());
        without_fail_fast(cluster).wait_for(targets)
    };
    start().runs_until(100).put(PODS, new_pod("a")).ends(Failed, &["web: 1 of 1 pod ready", "migrate: Why"]);
    assert_eq!(start().at(DEADLINE).outcome(), Some(Failed));
    assert_eq!(wait_for_both(Cluster::default(), unready(new_pod("a")), JOBS, failed()).outcome(), Some(Failed));
}

#[test]
fn an_old_progress_deadline_does_not_fail_the_write_that_fixes_its_cause() {
    let late = json!([{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}]);
    let stuck = release(1).set("/status/conditions", late);
    let settings = object("settings", json!({}));
    let cluster = Cluster::serving().with(DEPLOYMENTS, stuck.clone()).with(PODS, crashed(pod_of(1, "old"), -100));
    let mut run = cluster.apply([(kind("", "ConfigMap"), settings.clone()), (DEPLOYMENTS, release(1))]);
    run.accept(settings).accept(stuck).runs_until(200).put(PODS, unready(pod_of(1, "old"))).runs_until(500);
}

#[test]
fn a_crash_loop_waits_for_a_dependency_whose_own_error_may_pass() {
    let mut run =
        wait_for_both(Cluster::default(), crashed(new_pod("a"), 0), PODS, waiting(database(), "ErrImagePull", DOWN));
    run.runs_until(170).put(PODS, unready(database())).runs_until(500);

    // The crash loop does not pause the patience of the dependency in turn.
    wait_for_both(Cluster::default(), crashed(new_pod("a"), 0), PODS, missing_a_secret(database())).fails_at(60);
}

#[test]
fn a_crash_loop_waits_for_another_container_of_its_pod() {
    let with_proxy = |is_ready: bool| {
        let mut pod = crashed(new_pod("a"), 0).set("/spec/containers", json!([{"name": "app"}, {"name": "proxy"}]));
        let proxy = json!({"name": "proxy", "ready": is_ready, "state": {"running": {}}});
        pod["status"]["containerStatuses"].push(proxy);
        rolling_out(Cluster::default(), pod)
    };
    with_proxy(false).runs_until(500);
    with_proxy(true).fails_at(60);
}

#[test]
fn a_container_that_is_killed_and_never_seen_down_fails_with_its_first_restart_after_the_patience() {
    let running = |start: i64| {
        let exit = json!({"terminated": {"exitCode": 137, "startedAt": at_second(start - 50), "finishedAt": at_second(start)}});
        restarted(unready(new_pod("a")), start).set(&format!("{CONTAINER_STATUS}/lastState"), exit)
    };
    let mut run = rolling_out(Cluster::default(), unready(new_pod("a")));
    run.at(50).put(PODS, running(50)).at(100).put(PODS, running(100)).runs_until(150);
    assert_eq!(run.put(PODS, running(150)).outcome(), Some(Failed));
}

#[test]
fn a_registry_that_was_down_fails_the_wait_only_while_the_kubelet_says_that_it_still_is() {
    let mut run = rolling_out(Cluster::default(), waiting(new_pod("a"), "ErrImagePull", DOWN));
    run.at(10).put(PODS, waiting(new_pod("a"), "ImagePullBackOff", "")).runs_until(300);
    assert_eq!(run.put(EVENTS, event("a", "Failed", "Error: ImagePullBackOff", 300)).outcome(), Some(Failed));
}

#[test]
fn a_registry_that_comes_back_ends_the_patience_without_a_failure() {
    let mut run = rolling_out(Cluster::default(), waiting(new_pod("a"), "ErrImagePull", DOWN));
    run.runs_until(120).put(PODS, unready(new_pod("a"))).runs_until(400);
    assert_eq!(run.put(PODS, new_pod("a")).outcome(), Some(Settled));
}

#[test]
fn a_preempted_pod_is_waited_out_until_its_replacement_is_ready() {
    let marked =
        unready(new_pod("a")).set("/status/conditions/0", true_condition("DisruptionTarget", "PreemptionByScheduler"));
    let ended = terminating(marked).set("/status/phase", "Failed");
    let mut run = rolling_out(Cluster::default(), ended.clone());
    run.runs_until(300).remove(PODS, ended);
    assert_eq!(run.put(PODS, new_pod("b")).outcome(), Some(Settled));
}

#[test]
fn no_early_failure_rests_on_a_watch_that_has_gone_quiet() {
    let mut run = rolling_out(Cluster::default(), missing_a_secret(new_pod("a")));
    run.at(30).lag(PODS).put(PODS, new_pod("a")).runs_until(59);
    assert_eq!(run.at(61).outcome(), Some(Settled));
}

#[test]
fn a_refused_pull_waits_for_a_custom_resource_that_may_create_its_login() {
    let cluster = Cluster::default().with(EVENTS, event("a", "FailedToRetrieveImagePullSecret", "regcred", 0));
    let unsealed = object("login", json!({"status": {"conditions": [{"type": "Ready", "status": "False"}]}}));
    let refused = waiting(new_pod("a"), "ErrImagePull", "unauthorized");
    wait_for_both(cluster, refused, kind("example.com", "SealedSecret"), unsealed).runs_until(500);
}

#[test]
fn a_custom_resource_that_only_waits_for_the_workloads_does_not_pause_their_patience() {
    for (failing, status) in
        [(missing_a_secret(new_pod("a")), Json::Null), (crashed(new_pod("a"), 0), json!({"seen": 1}))]
    {
        let monitor = object("monitor", json!({"status": status}));
        wait_for_both(Cluster::default(), failing, kind("example.com", "ServiceMonitor"), monitor).fails_at(60);
    }
}

#[test]
fn a_quota_is_waited_out_while_a_ready_pod_is_not_yet_available_and_is_named_by_its_latest_refusal() {
    let two = release(2).set("/spec/replicas", 2).set("/spec/minReadySeconds", 300).set("/status/readyReplicas", 2);
    let mut run = rolling_out(Cluster::default(), unready(new_pod("a")));
    run.put(DEPLOYMENTS, two).put(REPLICA_SETS, refusing(replica_set(2))).put(PODS, new_pod("a")).runs_until(500);
    assert_eq!(run.summaries(), ["quota small refuses new pods"]);
    run.put(EVENTS, event("web-2", "FailedCreate", "x is forbidden: violates PodSecurity", 500));
    assert_eq!(run.summaries(), ["admission refuses new pods"]);
}

#[test]
fn a_custom_resource_does_not_fail_on_pods_that_cannot_be_watched() {
    let widgets = kind("example.com", "Widget");
    let widget = object("one", json!({})).set("/status/conditions", json!([{"type": "Ready", "status": "False"}]));
    let cluster =
        Cluster::default().with(widgets.clone(), widget).with(PODS, owned(crashed(pod("a"), 0), "Widget", "one"));
    let mut run = cluster.wait(widgets, "one");
    run.at(10).inject(PODS, Observation::Disconnected("reset".into())).runs_until(300);
    assert_eq!(run.inject(PODS, Observation::Resumed).outcome(), Some(Failed));
}

proptest! {
    #![proptest_config(crate::seeded(64))]

    /// However slow it is, a pod fails its rollout only with an error that has lasted for the whole patience.
    #[test]
    fn only_a_lasting_error_fails(steps in prop::collection::vec((1..50u64, 0..5usize), 1..10)) {
        let mut run = rolling_out(Cluster::default(), unready(new_pod("a")));
        let mut now = 0;
        let mut failing_since = None;
        for (pause, state) in steps {
            now += pause;
            let is_due = failing_since.is_some_and(|since| since + 60 <= now);
            prop_assert_eq!(run.at(now).outcome(), if is_due { Some(Failed) } else { None });
            if is_due {
                break;
            }
            let states = [
                unready(new_pod("a")),
                waiting(new_pod("a"), "ContainerCreating", ""),
                crashed(new_pod("a"), now.cast_signed()),
                missing_a_secret(new_pod("a")),
                waiting(new_pod("a"), "ErrImagePull", NOT_FOUND),
            ];
            failing_since = if state >= 2 { failing_since.or(Some(now)) } else { None };
            run.put(PODS, states[state].clone());
        }
    }
}
