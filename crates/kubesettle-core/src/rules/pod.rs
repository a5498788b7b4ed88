//! A Pod has settled when it is ready on the applied spec, or has succeeded.

use std::time::Duration;

use super::pod_health::{before_image_change, describe_exit, why_not_ready};
use super::{Context, Pods, Rule, Verdict, staleness};
use crate::model::annotations::is_hook;
use crate::model::views::pod::{Container, Pod, is_same_image};
use crate::status::ObservedGeneration;

/// How long the kubelet may take to begin to stop a container, and to report that it has.
const KUBELET_MARGIN: Duration = Duration::from_secs(10);

/// The rest of the spec is fixed, or meant for controllers to change, as scheduling gates are.
pub const RULE: Rule = Rule {
    release: |_| Some(&["spec", "containers"]),
    pod_labels: |pod| Some(pod.labels()),
    pods: Some(|cx| Some(Pods::all_current([cx.live]))),
    ..Rule::new(judge)
}
.reading(&["status.phase", "status.conditions", "status.containerStatuses"]);

fn judge(cx: &Context<'_>) -> Verdict {
    let pod = Pod(cx.object());
    if pod.has_failed() || pod.will_fail() {
        return Verdict::failed(describe_failure(pod));
    }
    if let Some(verdict) = outdated(cx, ImageEvidence::OurWriteOrReportedName) {
        return verdict;
    }
    if pod.has_succeeded() {
        return Verdict::ready("the pod has succeeded");
    }
    if let Some(not_ready) = why_not_ready(cx.live, cx) {
        return Verdict { wake: not_ready.wake, ..Verdict::progressing(format!("the pod {}", not_ready.reason)) };
    }
    if pod.has_unobserved_change() {
        return Verdict::progressing("the kubelet has not seen the latest change yet");
    }
    if let Some(resize) = pod.unfinished_resize() {
        let message = format!("the pod does not have the resources in its spec: {}", resize.describe());
        let is_final = resize.reason() == "Infeasible" && staleness(ObservedGeneration::of(resize.0), cx).is_none();
        return if is_final { Verdict::failed(message) } else { Verdict::progressing(message) };
    }
    if pod.runs_to_completion() && cx.manifest.is_some_and(|manifest| is_hook(manifest.annotations())) {
        return Verdict::progressing("the pod is running, and as a hook it must succeed");
    }
    Verdict::ready("the pod is ready")
}

/// What may show that a container still runs its previous image.
#[derive(Clone, Copy, PartialEq)]
pub enum ImageEvidence {
    /// Our write changed the image, and the container has not been restarted since.
    OurWrite,
    /// Also the image name that the node reports, which can be a mere alias.
    OurWriteOrReportedName,
}

/// The verdict on a pod that still runs a previous image, if it does.
pub fn outdated(cx: &Context<'_>, evidence: ImageEvidence) -> Option<Verdict> {
    let pod = Pod(cx.object());
    // A container that outlives the time the kubelet has to stop it is not being replaced.
    let stop_deadline = cx.live.at + pod.grace_period() + KUBELET_MARGIN;
    let trusts_name = evidence == ImageEvidence::OurWriteOrReportedName
        && cx.now.moment < stop_deadline
        && !(pod.has_succeeded() && pod.is_observed());
    let container = pod
        .containers()
        .filter(|container| container.keeps_running() && container.instance().is_some())
        .find(|container| is_replaced_by_our_write(*container, cx) || trusts_name && may_be_outdated(*container, cx))?;
    let name = container.name();
    let image = container.image();
    if pod.has_succeeded() {
        return Some(Verdict::failed(format!("the pod had already ended, so container {name} will never run {image}")));
    }
    let waiting = Verdict::progressing(format!("container {name} has not been restarted with {image} yet"));
    Some(if trusts_name { waiting.until(stop_deadline) } else { waiting })
}

fn describe_failure(pod: Pod<'_>) -> String {
    let explanation = pod.explanation();
    if !explanation.is_empty() {
        return format!("the pod has failed: {explanation}");
    }
    for container in pod.containers().filter(|container| !container.is_sidecar()) {
        if let Some(exit) = container.exit().filter(|exit| exit.code() != 0) {
            return format!("the pod has failed: {}", describe_exit(container, exit));
        }
    }
    "the pod has failed".to_owned()
}

/// A pod stays Ready after its image is changed, until the kubelet has stopped the old container.
fn is_replaced_by_our_write(container: Container<'_>, cx: &Context<'_>) -> bool {
    let at_write = Pod(&cx.pin.object).container(container.name());
    before_image_change(container, cx).is_some()
        && at_write.is_some_and(|at_write| at_write.instance() == container.instance())
}

/// For a change that we did not see made there is only the reported name, which can also be an alias of the image.
fn may_be_outdated(container: Container<'_>, cx: &Context<'_>) -> bool {
    let pinned = Pod(&cx.pin.object).container(container.name()).filter(|pinned| pinned.image() == container.image());
    let has_restarted = pinned.is_some_and(|pinned| pinned.instance() != container.instance());
    let before_our_write = if pinned.is_some() { cx.pin.before() } else { None };
    let unseen_changes = Pod(before_our_write.unwrap_or(cx.object())).may_have_changed();
    unseen_changes && !has_restarted && !is_same_image(container.reported_image(), container.image())
}

#[cfg(test)]
mod tests {
    use crate::json::{Json, json};
    use crate::model::resource::PODS;
    use crate::tests::fixtures::{Edit, RuleTest, ago, pod, true_condition, unready};

    const STATE: &str = "/status/containerStatuses/0/state";
    const LAST_STATE: &str = "/status/containerStatuses/0/lastState";

    fn exited(code: i64, from: i64, to: i64) -> Json {
        json!({"terminated": {"exitCode": code, "startedAt": ago(from), "finishedAt": ago(to)}})
    }

    #[test]
    fn table() {
        let down = |state: Json| unready(pod("a")).set(STATE, state);
        let resizing = |reason: &str, generation: u32| {
            let pending = true_condition("PodResizePending", reason).set("/observedGeneration", generation);
            let conditions = json!([true_condition("Ready", ""), pending]);
            pod("a").set("/metadata/generation", 2).set("/status/conditions", conditions)
        };
        let unschedulable =
            json!([{"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "full"}]);
        for (pod, expected) in [
            (pod("a"), "ready: the pod is ready"),
            (pod("a").set("/status", json!({"phase": "Pending"})), "progressing: the pod is starting"),
            (unready(pod("a")), "progressing: the pod is running, but container app is not ready"),
            (
                pod("a").set("/status", json!({"conditions": unschedulable})),
                "progressing: the pod is not scheduled: Unschedulable: full",
            ),
            (
                down(json!({"waiting": {"reason": "ErrImagePull", "message": "not found"}})),
                "progressing: the pod cannot start container app: ErrImagePull: not found",
            ),
            (
                down(json!({"waiting": {"reason": "CrashLoopBackOff"}}))
                    .set(LAST_STATE, exited(3, 9, 8))
                    .set("/status/containerStatuses/0/restartCount", 2),
                "progressing: the pod is down: container app exited with code 3 after 2 restarts",
            ),
            (pod("a").set(STATE, exited(1, 9, 8)), "progressing: the pod is down: container app exited with code 1"),
            (
                pod("a")
                    .set("/spec/readinessGates", json!([{"conditionType": "lb"}]))
                    .set("/status/conditions", json!([])),
                "progressing: the pod waits for its readiness gate lb",
            ),
            (
                pod("a")
                    .set("/spec/readinessGates", json!([{"conditionType": "lb"}]))
                    .set("/status/conditions", json!([{"type": "lb", "status": "False", "message": "registering"}])),
                "progressing: the pod waits for its readiness gate lb: registering",
            ),
            (
                pod("a").set("/metadata/generation", 2).set("/status/observedGeneration", 1),
                "progressing: the kubelet has not seen the latest change yet",
            ),
            (
                resizing("Infeasible", 2),
                "failed: the pod does not have the resources in its spec: condition PodResizePending is True: Infeasible",
            ),
            (
                resizing("Infeasible", 1),
                "progressing: the pod does not have the resources in its spec: condition PodResizePending is True: Infeasible",
            ),
            (
                resizing("Deferred", 2),
                "progressing: the pod does not have the resources in its spec: condition PodResizePending is True: Deferred",
            ),
            (
                down(exited(1, 9, 8)).set("/spec/restartPolicy", "Never"),
                "failed: the pod has failed: container app exited with code 1",
            ),
            (down(exited(0, 9, 8)).set("/status/phase", "Succeeded"), "ready: the pod has succeeded"),
            (
                down(exited(7, 9, 8)).set("/status/phase", "Failed"),
                "failed: the pod has failed: container app exited with code 7",
            ),
            (
                pod("a").set("/status", json!({"phase": "Failed", "reason": "Evicted"})),
                "failed: the pod has failed: Evicted",
            ),
        ] {
            RuleTest::of(PODS, pod).gives(expected);
        }
    }

    #[test]
    fn an_init_container_must_end_and_a_sidecar_must_run() {
        let with_init = |pod: Json, is_sidecar: bool, ready: bool, state: Json| {
            let spec = json!({"name": "init", "readinessProbe": {}, "restartPolicy": is_sidecar.then_some("Always")});
            pod.set("/spec/initContainers", json!([spec]))
                .set("/status/initContainerStatuses", json!([{"name": "init", "ready": ready, "state": state}]))
        };
        let running = || json!({"running": {"startedAt": ago(100)}});
        let pending = || unready(pod("a")).set(STATE, json!({"waiting": {"reason": "PodInitializing"}}));
        let ended = |code, phase| unready(pod("a")).set(STATE, exited(code, 9, 8)).set("/status/phase", phase);
        for (pod, expected) in [
            (with_init(pending(), false, false, running()), "progressing: the pod is running init container init"),
            (
                with_init(pending(), false, false, exited(2, 9, 8)),
                "progressing: the pod is down: container init exited with code 2",
            ),
            (with_init(pod("a"), false, true, exited(0, 9, 8)), "ready: the pod is ready"),
            (with_init(pod("a"), true, true, running()), "ready: the pod is ready"),
            (
                with_init(pod("a"), true, false, exited(0, 9, 8)),
                "progressing: the pod is down: container init exited with code 0",
            ),
            (with_init(ended(0, "Succeeded"), true, false, exited(137, 9, 8)), "ready: the pod has succeeded"),
            (
                with_init(ended(3, "Failed"), true, false, exited(137, 9, 8)),
                "failed: the pod has failed: container app exited with code 3",
            ),
        ] {
            RuleTest::of(PODS, pod).gives(expected);
        }
    }

    #[test]
    fn a_container_with_no_probe_must_stay_up() {
        let up_for = |seconds: i64| {
            let unprobed = pod("a").set("/spec/containers/0/readinessProbe", Json::Null);
            unprobed.set(STATE, json!({"running": {"startedAt": ago(seconds)}}))
        };
        // The seconds until it counts, if it does not yet.
        for (case, pod, expected) in [
            ("just started", up_for(1), Some(5)),
            ("five seconds, less the rounding", up_for(5), Some(1)),
            ("long enough", up_for(6), None),
            ("the last run crashed after 20 s", up_for(10).set(LAST_STATE, exited(1, 40, 20)), Some(13)),
            ("it has outlived that run", up_for(23).set(LAST_STATE, exited(1, 50, 30)), None),
            ("the last run was long", up_for(10).set(LAST_STATE, exited(1, 500, 20)), None),
            (
                "with a probe, too",
                up_for(10).set(LAST_STATE, exited(1, 40, 20)).set("/spec", pod("a")["spec"].clone()),
                Some(13),
            ),
            ("the node's clock is ahead", up_for(-3600), Some(5)),
            ("the node's clock is behind", up_for(3600).set("/metadata/creationTimestamp", ago(2)), Some(4)),
        ] {
            let verdict = RuleTest::of(PODS, pod).verdict();
            assert_eq!(verdict.wake.map(|wake| wake.0.as_secs()), expected, "{case}");
            assert_eq!(verdict.settled, expected.is_none(), "{case}");
        }
    }

    #[test]
    fn a_pod_with_no_generation_may_have_changed_if_it_was_written_again() {
        let written_by = |writes: &[(&str, i64)]| {
            let managers: Vec<_> =
                writes.iter().map(|(part, age)| json!({"fieldsV1": {*part: {}}, "time": ago(*age)})).collect();
            let aliased = pod("a").set("/spec/containers/0/image", "web:2").set("/metadata/creationTimestamp", ago(60));
            RuleTest::of(PODS, aliased.set("/metadata/managedFields", managers))
        };
        let waiting = "progressing: container app has not been restarted with web:2 yet";
        written_by(&[("f:spec", 60)]).gives("ready: the pod is ready");
        written_by(&[("f:spec", 60), ("f:metadata", 3)]).gives("ready: the pod is ready");
        written_by(&[("f:spec", 3)]).gives(waiting);
        written_by(&[("f:spec", 60), ("f:spec", 60)]).gives(waiting);
    }

    #[test]
    fn a_changed_image_needs_a_restart() {
        let waiting = "progressing: container app has not been restarted with web:2 yet";
        let written = pod("a").set("/spec/containers/0/image", "web:2").set("/metadata/generation", 2);
        let restarted = written
            .clone()
            .set("/status/containerStatuses/0/containerID", "second")
            .set("/status/containerStatuses/0/restartCount", 1);
        let after_write = |live: &Json| RuleTest::of(PODS, live.clone()).pinned(written.clone()).before(pod("a"));

        after_write(&written).gives(waiting);
        after_write(&restarted).gives("ready: the pod is ready");
        after_write(&written.clone().set("/status/phase", "Succeeded"))
            .gives("failed: the pod had already ended, so container app will never run web:2");
        RuleTest::of(PODS, written.clone()).gives(waiting);
        let ran_as_written = written.clone().set("/status/phase", "Succeeded").set("/status/observedGeneration", 2);
        RuleTest::of(PODS, ran_as_written).gives("ready: the pod has succeeded");
        RuleTest::of(PODS, written.clone().set("/metadata/generation", 1)).gives("ready: the pod is ready");

        // The reported name stays `web:1`, as it does where both tags are one image.
        let after_a_crash = || RuleTest::of(PODS, restarted.clone());
        after_a_crash().gives(waiting);
        after_a_crash().before(restarted.clone()).gives(waiting);
        assert_eq!(after_a_crash().verdict().wake.map(|wake| wake.0.as_secs()), Some(40));
        after_a_crash().before(restarted.clone().set("/metadata/generation", 1)).gives("ready: the pod is ready");

        // Our own write ended the last run, so that was no crash.
        let ended = exited(0, 40, 10).set("/terminated/containerID", "first");
        let just_up = restarted.set(LAST_STATE, ended).set(STATE, json!({"running": {"startedAt": ago(1)}}));
        RuleTest::of(PODS, just_up).pinned(written).before(pod("a")).gives("ready: the pod is ready");
    }
}
