//! A Deployment has settled when every wanted replica is updated and available, and the old pods have gone.

use super::pods::{Pods, pods_through};
use super::rollout::Rollout;
use super::{Context, Related, Rule, Verdict, rollout};
use crate::State;
use crate::model::object::Object;
use crate::model::resource::{DEPLOYMENTS, PODS, REPLICA_SETS};
use crate::model::views::workload::{Deployment, Workload, deployment_revision};

pub const RULE: Rule = Rule {
    related: |_, live, pinned| rollout::related(live, pinned, children(live)),
    dependents: children,
    ..rollout::rule(judge, pods)
}
.reading(&[
    "status.observedGeneration",
    "spec.replicas",
    "status.replicas",
    "status.updatedReplicas",
    "status.availableReplicas",
    "status.conditions",
]);

fn children(deployment: &Object) -> Related {
    rollout::children(deployment, &[REPLICA_SETS, PODS])
}

fn judge(cx: &Context<'_>) -> Verdict {
    let deployment = Deployment(cx.object());
    let mut verdict = Rollout::of(Workload(cx.object()), pods(cx)).judge(cx);
    if verdict.state != State::Progressing || rollout::unobserved(cx).is_some() {
        return verdict;
    }
    if deployment.is_paused() {
        let is_in_manifest = cx.manifest.is_some_and(|manifest| Deployment(manifest).is_paused());
        // A pause stops only a change of template. Pods that are already updated still become ready.
        let counts = Workload(cx.object()).counts();
        if is_in_manifest || counts.updated < counts.total || counts.total == 0 {
            return Verdict::suspended(is_in_manifest, "the rollout is paused");
        }
    }
    if let Some(exceeded) = deployment.exceeded_deadline() {
        verdict.message = format!("the progress deadline has passed; {}", verdict.message);
        // A deadline that passed before this wait says nothing of what has been fixed since.
        if Deployment(&cx.pin.object).exceeded_deadline() != Some(exceeded) {
            return Verdict::failed(&verdict.message).quoting(&verdict);
        }
    }
    verdict
}

fn pods<'a>(cx: &Context<'a>) -> Option<Pods<'a>> {
    // The controller gives the highest revision to the ReplicaSet with the present template, also on a rollback.
    pods_through(&REPLICA_SETS, cx, |sets| {
        let newest = sets.into_iter().max_by_key(|set| deployment_revision(set));
        newest.filter(|set| deployment_revision(set) >= deployment_revision(cx.object()))
    })
}

/// What `rollout status` adds to the verdict on a Deployment.
pub fn judge_rollout_status(verdict: Verdict, revision: Option<u64>, cx: &Context<'_>) -> Verdict {
    if *cx.resource != DEPLOYMENTS || rollout::unobserved(cx).is_some() {
        return verdict;
    }
    if let Some((desired, running)) = revision.zip(deployment_revision(cx.object()))
        && desired != running
    {
        return Verdict::failed(format!("revision {desired} was asked for, but it is at revision {running}"));
    }
    // That command has no timeout by default, so even a deadline from before the wait must end it.
    if !verdict.settled && Deployment(cx.object()).exceeded_deadline().is_some() {
        return Verdict::failed(&verdict.message).quoting(&verdict);
    }
    verdict
}

#[cfg(test)]
mod tests {
    use crate::json::{Json, json};
    use crate::model::resource::{AUTOSCALERS, DEPLOYMENTS, PODS, REPLICA_SETS};
    use crate::tests::fixtures::{
        Edit, RuleTest, deployment, object, owned, pod, replica_set, terminating, true_condition, unready,
    };

    fn new(name: &str) -> Json {
        owned(pod(name), "ReplicaSet", "web-2")
    }

    fn old(name: &str) -> Json {
        owned(pod(name), "ReplicaSet", "web-1")
    }

    fn scene(deployment: Json, pods: Vec<Json>) -> RuleTest {
        let foreign = owned(replica_set(9), "Deployment", "other");
        RuleTest::of(DEPLOYMENTS, deployment)
            .with(REPLICA_SETS, [replica_set(1), replica_set(2), foreign])
            .with(PODS, pods)
    }

    #[test]
    fn table() {
        let done = || deployment(2, 1);
        let quota = json!([true_condition("ReplicaFailure", "exceeded quota")]);
        for (deployment, pods, expected) in [
            (done(), vec![new("b")], "ready: 1 of 1 pod ready"),
            (deployment(2, 0), vec![], "ready: no pods wanted"),
            (
                done().set("/metadata/generation", 3),
                vec![new("b")],
                "progressing: the controller has not seen generation 3 yet",
            ),
            (done(), vec![old("a")], "progressing: 0 of 1 new pod ready; 1 old pod not yet stopped"),
            (
                done(),
                vec![old("a"), unready(new("b"))],
                "progressing: 0 of 1 new pod ready; 1 old pod not yet stopped; pod b is running, but container app is not ready",
            ),
            (done(), vec![old("a"), new("b")], "progressing: 1 of 1 new pod ready; 1 old pod not yet stopped"),
            (done(), vec![new("b"), new("c")], "progressing: 1 of 1 pod ready; 1 surplus pod not yet stopped"),
            (done(), vec![terminating(new("b"))], "progressing: 0 of 1 new pod ready; 1 old pod (b) stopping"),
            (done(), vec![terminating(old("a")), new("b")], "ready: 1 of 1 pod ready [undrained]"),
            (
                done(),
                vec![terminating(owned(pod("a"), "ReplicaSet", "deleted")), new("b")],
                "ready: 1 of 1 pod ready [undrained]",
            ),
            (done(), vec![old("evicted").set("/status/phase", "Failed"), new("b")], "ready: 1 of 1 pod ready"),
            (
                done(),
                vec![terminating(owned(pod("x"), "ReplicaSet", "web-9")), pod("bare"), new("b")],
                "ready: 1 of 1 pod ready",
            ),
            (
                done().set("/status/updatedReplicas", 0),
                vec![new("b")],
                "progressing: the controller reports 0 of 1 pod updated",
            ),
            (done().set("/status/replicas", 2), vec![new("b")], "progressing: the controller reports 1 pod too many"),
            (
                done().set("/status/availableReplicas", 0),
                vec![new("b")],
                "progressing: the controller reports 0 of 1 pod available",
            ),
            // The current ReplicaSet is not in view yet, so the newest one that is must not stand in for it.
            (deployment(3, 1), vec![new("b")], "progressing: 0 of 1 new pod ready; 1 old pod not yet stopped"),
            (done().set("/status/conditions", quota), vec![], "progressing: 0 of 1 pod ready; exceeded quota"),
        ] {
            scene(deployment, pods).gives(expected);
        }
    }

    #[test]
    fn a_pause_passes_only_if_asked_for_or_nothing_is_left_to_do() {
        let paused = deployment(2, 1).set("/spec/paused", true);
        let pending = paused.clone().set("/status/updatedReplicas", 0);
        scene(paused.clone(), vec![new("b")]).gives("ready: 1 of 1 pod ready");
        scene(paused.clone(), vec![]).gives("progressing: 0 of 1 pod ready");
        scene(pending.clone(), vec![new("b")]).gives("suspended: the rollout is paused; waiting for it to be resumed");
        scene(pending, vec![new("b")]).manifest(paused).gives("suspended: the rollout is paused [suspended]");
    }

    #[test]
    fn only_a_deadline_that_passes_during_the_wait_fails_it() {
        let late = json!([{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}]);
        let stuck = || scene(deployment(2, 1).set("/status/conditions", late.clone()), vec![]);
        stuck().gives("progressing: the progress deadline has passed; 0 of 1 pod ready");
        stuck().pinned(deployment(2, 1)).gives("failed: the progress deadline has passed; 0 of 1 pod ready");
    }

    #[test]
    fn being_scaled_to_zero_proves_nothing() {
        let emptied = || scene(deployment(2, 0), vec![]).pinned(deployment(2, 1));
        let autoscaler =
            |name: &str| object("hpa", json!({"spec": {"scaleTargetRef": {"kind": "Deployment", "name": name}}}));
        let failed =
            "failed: scaled to zero before any new pod was ready, so nothing has shown that this version works";
        emptied().with(AUTOSCALERS, [autoscaler("other")]).gives(failed);
        emptied().with(AUTOSCALERS, [autoscaler("web")]).gives("ready: no pods wanted [scaled-to-zero]");
        emptied().after_a_working_pod().gives("ready: no pods wanted");
    }

    #[test]
    fn without_the_pods_the_status_decides() {
        RuleTest::of(DEPLOYMENTS, deployment(2, 3)).gives("ready: 3 of 3 pods ready");
        RuleTest::of(DEPLOYMENTS, deployment(2, 3).set("/status/updatedReplicas", 1))
            .gives("progressing: the controller reports 1 of 3 pods updated");
        RuleTest::of(DEPLOYMENTS, deployment(2, 3).set("/status/terminatingReplicas", 1))
            .gives("ready: 3 of 3 pods ready [undrained]");
    }

    #[test]
    fn without_the_replica_sets_the_pods_still_count() {
        let of = |set: &str, pod: Json| owned(pod, "ReplicaSet", set).set("/metadata/ownerReferences/0/name", set);
        for (other, expected) in [
            (unready(of("web-2", pod("a"))), "progressing: pod a is running, but container app is not ready"),
            (terminating(of("web-1", pod("a"))), "ready: 1 of 1 pod ready [undrained]"),
            (unready(of("web-canary-1", pod("a"))), "ready: 1 of 1 pod ready"),
        ] {
            RuleTest::of(DEPLOYMENTS, deployment(2, 1)).with(PODS, [other, of("web-2", pod("b"))]).gives(expected);
        }
    }
}
