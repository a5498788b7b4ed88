//! A StatefulSet has settled when every pod at or above the partition is updated, and all are ready.

use super::pods::{Pods, Role, own_pods};
use super::rollout::Rollout;
use super::{Context, Rule, Verdict, rollout};
use crate::model::object::Object;
use crate::model::views::workload::{StatefulSet, Workload, revision_hash};

pub const RULE: Rule = rollout::rule(judge, pods).reading(&[
    "status.observedGeneration",
    "spec.replicas",
    "status.replicas",
    "status.updatedReplicas",
    "status.availableReplicas",
    "status.updateRevision",
]);

fn pods<'a>(cx: &Context<'a>) -> Option<Pods<'a>> {
    let set = StatefulSet(cx.object());
    let workload = Workload(cx.object());
    let role = |pod: &Object| match set.index_of(pod) {
        Some(_) if revision_hash(pod) == Some(set.update_revision()) => Role::Current,
        Some(index) if index < set.partition() || workload.updates_on_delete() => Role::Kept,
        _ => Role::Old,
    };
    own_pods(cx).map(|pods| Pods::sort(pods, role))
}

fn judge(cx: &Context<'_>) -> Verdict {
    let set = StatefulSet(cx.object());
    let workload = Workload(cx.object());
    let wanted_updated = workload.wanted().saturating_sub(set.partition());
    let verdict = Rollout { wanted_updated, ..Rollout::of(workload, pods(cx)) }.unless_on_delete(workload).judge(cx);
    // Someone else's partition is a pause, which they may lift.
    let is_above_manifest = cx.manifest.is_some_and(|manifest| StatefulSet(manifest).partition() < set.partition());
    if verdict.has_outdated_pods && is_above_manifest && !workload.updates_on_delete() {
        return Verdict::awaiting_resume("a partition that the manifest does not have holds the update back");
    }
    verdict
}

#[cfg(test)]
mod tests {
    use crate::json::Json;
    use crate::model::resource::{PODS, STATEFUL_SETS};
    use crate::tests::fixtures::{Edit, RuleTest, owned, pod, terminating, unready, workload};

    #[test]
    fn table() {
        let member = |ordinal: u32, revision: &str| {
            owned(pod(&format!("web-{ordinal}")), "StatefulSet", "web")
                .set("/metadata/labels/controller-revision-hash", revision)
        };
        let old = |ordinal| member(ordinal, "r1");
        let new = |ordinal| member(ordinal, "r2");
        let updated =
            |count: u32| workload(2).set("/status/updateRevision", "r2").set("/status/updatedReplicas", count);
        let partition = |set: Json, at: u32| set.set("/spec/updateStrategy/rollingUpdate/partition", at);
        let on_delete = |set: Json| set.set("/spec/updateStrategy/type", "OnDelete");
        let held = "ready: 2 of 2 pods ready, 1 held back by the partition";
        for (set, pods, expected) in [
            (updated(2), vec![new(0), new(1)], "ready: 2 of 2 pods ready"),
            (
                updated(2).set("/metadata/generation", 3),
                vec![new(0), new(1)],
                "progressing: the controller has not seen generation 3 yet",
            ),
            (updated(1), vec![old(0), new(1)], "progressing: 1 of 2 new pods ready; 1 old pod not yet stopped"),
            (
                updated(1),
                vec![terminating(old(0)), new(1)],
                "progressing: 1 of 2 new pods ready; 1 old pod (web-0) stopping",
            ),
            (updated(2), vec![new(0), new(2)], "progressing: 1 of 2 new pods ready; 1 old pod not yet stopped"),
            (updated(2), vec![new(0), new(1), terminating(new(2))], "ready: 2 of 2 pods ready [undrained]"),
            (partition(updated(1), 1), vec![old(0), new(1)], held),
            (partition(updated(1), 1).set("/spec/ordinals/start", 5), vec![old(5), new(6)], held),
            (
                partition(updated(1), 1),
                vec![new(0), old(1)],
                "progressing: 1 of 2 new pods ready; 1 old pod not yet stopped",
            ),
            (
                partition(updated(1), 1),
                vec![unready(old(0)), new(1)],
                "progressing: 1 of 2 pods ready; pod web-0 is running, but container app is not ready",
            ),
            (partition(updated(2), 1), vec![new(0), new(1)], "ready: 2 of 2 pods ready"),
            (partition(updated(0), 9), vec![old(0), old(1)], "ready: 2 of 2 pods ready, 2 held back by the partition"),
            (on_delete(updated(2)), vec![new(0), new(1)], "ready: 2 of 2 pods ready"),
            (on_delete(updated(0)), vec![old(0), old(1)], "ready: 2 of 2 pods ready [outdated]"),
            (on_delete(updated(0)), vec![old(0)], "progressing: 1 of 2 pods ready"),
        ] {
            RuleTest::of(STATEFUL_SETS, set).with(PODS, pods).gives(expected);
        }

        let partitioned = || RuleTest::of(STATEFUL_SETS, partition(updated(1), 1)).with(PODS, [old(0), new(1)]);
        partitioned().manifest(partition(workload(2), 1)).gives(held);
        partitioned().manifest(workload(2)).gives("suspended: a partition that the manifest does not have holds the update back; waiting for it to be resumed");
    }
}
