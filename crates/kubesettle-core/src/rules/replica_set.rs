//! A ReplicaSet or ReplicationController has settled when the wanted pods are available and the rest have gone.

use super::pods::{Pods, own_pods};
use super::rollout::Rollout;
use super::{Context, Rule, Verdict, rollout};
use crate::model::object::Object;
use crate::model::views::pod::{Pod, is_same_image};
use crate::model::views::workload::{Counts, Workload};

pub const RULE: Rule = rollout::rule(judge, pods).reading(&[
    "status.observedGeneration",
    "spec.replicas",
    "status.replicas",
    "status.availableReplicas",
]);

fn pods<'a>(cx: &Context<'a>) -> Option<Pods<'a>> {
    let workload = Workload(cx.object());
    // These kinds record no revision on their pods, so only its images or its age can show that a pod is outdated.
    let changed_at = cx.pin.template_changed_at();
    let is_current = |pod: &Object| {
        let runs =
            |(name, image)| Pod(pod).container(name).is_some_and(|container| is_same_image(container.image(), image));
        let is_older = pod.created_at().is_some_and(|created| Some(created) < changed_at);
        workload.images().all(runs) && !is_older
    };
    own_pods(cx).map(|pods| Pods::current_or_kept(pods, is_current))
}

fn judge(cx: &Context<'_>) -> Verdict {
    let workload = Workload(cx.object());
    let rollout = Rollout {
        counts: Counts { updated: workload.wanted(), ..workload.counts() },
        outdated_because: Some("this kind does not replace its pods when the template changes"),
        ..Rollout::of(workload, pods(cx))
    };
    rollout.judge(cx)
}

#[cfg(test)]
mod tests {
    use crate::json::{Json, json};
    use crate::model::resource::{PODS, REPLICA_SETS, REPLICATION_CONTROLLERS};
    use crate::tests::fixtures::{Edit, RuleTest, ago, owned, pod, terminating, workload};

    #[test]
    fn table() {
        let member = |name| owned(pod(name), "ReplicaSet", "web");
        let set = |wanted| workload(wanted).set("/status/updatedReplicas", Json::Null);
        for (set, pods, expected) in [
            (set(1), vec![member("a")], "ready: 1 of 1 pod ready"),
            (set(0), vec![], "ready: no pods wanted"),
            (
                set(1).set("/metadata/generation", 3),
                vec![member("a")],
                "progressing: the controller has not seen generation 3 yet",
            ),
            (set(2), vec![member("a"), pod("not-ours")], "progressing: 1 of 2 pods ready"),
            (set(1), vec![member("a"), member("b")], "progressing: 1 of 1 pod ready; 1 surplus pod not yet stopped"),
            (set(0), vec![terminating(member("a"))], "ready: no pods wanted [undrained]"),
            (
                set(1).set("/status/availableReplicas", 0),
                vec![member("a")],
                "progressing: the controller reports 0 of 1 pod available",
            ),
            (set(1), vec![member("a").set("/spec/containers/0/image", "web:0")], "ready: 1 of 1 pod ready [outdated]"),
        ] {
            for resource in [REPLICA_SETS, REPLICATION_CONTROLLERS] {
                RuleTest::of(resource, set.clone()).with(PODS, pods.clone()).gives(expected);
            }
        }
    }

    #[test]
    fn a_pod_from_before_our_change_of_template_is_outdated() {
        let written = workload(1)
            .set("/spec/template/spec/containers/0/args", json!(["new"]))
            .set("/metadata/managedFields", json!([{"manager": "us", "time": ago(5)}]));
        for (age, expected) in [(6, "ready: 1 of 1 pod ready [outdated]"), (5, "ready: 1 of 1 pod ready")] {
            let member = owned(pod("a"), "ReplicaSet", "web").set("/metadata/creationTimestamp", ago(age));
            RuleTest::of(REPLICA_SETS, written.clone()).before(workload(1)).with(PODS, [member]).gives(expected);
        }
    }

    #[test]
    fn a_deployment_may_empty_its_replica_set() {
        let emptied = RuleTest::of(REPLICA_SETS, owned(workload(0), "Deployment", "owner"));
        emptied.pinned(workload(1)).with(PODS, []).gives("ready: no pods wanted");
    }
}
