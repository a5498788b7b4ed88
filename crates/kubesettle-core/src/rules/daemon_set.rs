//! A DaemonSet has settled when each node has an updated, available pod. A ready old pod does not count.

use super::pods::{Pods, Role, own_pods};
use super::rollout::Rollout;
use super::{Context, Rule, Verdict, rollout};
use crate::model::annotations::TEMPLATE_GENERATION;
use crate::model::object::Object;
use crate::model::resource::{CONTROLLER_REVISIONS, PODS};
use crate::model::views::workload::{DaemonSet, Workload, revision_hash, revision_number};

pub const RULE: Rule = Rule {
    related: |_, live, pinned| rollout::related(live, pinned, rollout::children(live, &[CONTROLLER_REVISIONS, PODS])),
    ..rollout::rule(judge, pods)
}
.reading(&[
    "status.observedGeneration",
    "status.desiredNumberScheduled",
    "status.updatedNumberScheduled",
    "status.numberAvailable",
    "status.numberMisscheduled",
]);

fn judge(cx: &Context<'_>) -> Verdict {
    let daemon_set = DaemonSet(cx.object());
    let rollout = Rollout {
        wanted: daemon_set.wanted(),
        wanted_updated: daemon_set.wanted(),
        tolerated: daemon_set.misscheduled(),
        counts: daemon_set.counts(),
        pods: pods(cx),
        outdated_because: None,
    };
    rollout.unless_on_delete(Workload(cx.object())).judge(cx)
}

fn pods<'a>(cx: &Context<'a>) -> Option<Pods<'a>> {
    let revisions = cx.related(&CONTROLLER_REVISIONS)?;
    let pods = own_pods(cx)?;
    let newest = revisions.owned_by(cx.object()).max_by_key(|revision| revision_number(&revision.object));
    let current = newest.and_then(|revision| revision_hash(&revision.object));
    let daemon_set = DaemonSet(cx.object());
    // A node that was tainted later keeps its pod. Once all other nodes are updated, an old pod must be one of those.
    let mut misscheduled =
        if daemon_set.counts().updated >= daemon_set.wanted() { daemon_set.misscheduled() } else { 0 };
    Some(Pods::sort(pods, |pod| {
        let has_this_template =
            newest.is_some_and(|newest| is_from_before_an_upgrade(pod, cx.object(), &newest.object));
        if current.is_some() && revision_hash(pod) == current || has_this_template {
            Role::Current
        } else if Workload(cx.object()).updates_on_delete() {
            Role::Kept
        } else if misscheduled > 0 {
            misscheduled -= 1;
            Role::Stray
        } else {
            Role::Old
        }
    }))
}

/// A newer server can store the same template differently. The controller then makes a new revision, and keeps the pods
/// that have the template's generation.
///
/// It also keeps a pod of another template that it has adopted, if that has the same number. Such a pod is older than
/// the DaemonSet, or no later revision has been made.
fn is_from_before_an_upgrade(pod: &Object, daemon_set: &Object, newest_revision: &Object) -> bool {
    let generation = &daemon_set.annotations()[TEMPLATE_GENERATION];
    generation.is_string()
        && pod.labels()["pod-template-generation"] == *generation
        && pod.created_at() >= daemon_set.created_at()
        && newest_revision.created_at() > daemon_set.created_at()
}

#[cfg(test)]
mod tests {
    use crate::json::{Json, json};
    use crate::model::resource::{CONTROLLER_REVISIONS, DAEMON_SETS, PODS};
    use crate::tests::fixtures::{Edit, RuleTest, object, owned, pod, terminating, unready, workload};

    fn of_revision(object: Json, hash: &str) -> Json {
        owned(object, "DaemonSet", "web").set("/metadata/labels/controller-revision-hash", hash)
    }

    #[test]
    fn table() {
        let nodes = |desired: u32, updated: u32, available: u32| {
            workload(0).set("/spec/replicas", Json::Null).set(
                "/status",
                json!({
                    "observedGeneration": 2, "desiredNumberScheduled": desired, "currentNumberScheduled": desired,
                    "updatedNumberScheduled": updated, "numberAvailable": available,
                }),
            )
        };
        let old = |name| of_revision(pod(name), "h1");
        let new = |name| of_revision(pod(name), "h2");
        let on_delete = |set: Json| set.set("/spec/updateStrategy/type", "OnDelete");
        let left_by = |name| owned(pod("a"), "DaemonSet", "deleted").set("/metadata/ownerReferences/0/name", name);
        let tainted = || nodes(1, 1, 1).set("/status/numberMisscheduled", 1);
        for (daemon_set, pods, expected) in [
            (nodes(2, 2, 2), vec![new("a"), new("b")], "ready: 2 of 2 pods ready"),
            (nodes(0, 0, 0).set("/status", json!({"observedGeneration": 2})), vec![], "ready: no pods wanted"),
            (
                nodes(0, 0, 0).set("/status", json!({})),
                vec![],
                "progressing: the controller has not seen generation 2 yet",
            ),
            (nodes(1, 0, 1), vec![terminating(old("a"))], "progressing: 0 of 1 new pod ready; 1 old pod (a) stopping"),
            (nodes(2, 1, 2), vec![old("a"), new("b")], "progressing: 1 of 2 new pods ready; 1 old pod not yet stopped"),
            (nodes(1, 1, 1), vec![old("a")], "progressing: 0 of 1 new pod ready; 1 old pod not yet stopped"),
            (
                nodes(1, 0, 1),
                vec![terminating(old("a")), new("b")],
                "progressing: the controller reports 0 of 1 pod updated",
            ),
            (nodes(1, 1, 0), vec![new("a")], "progressing: the controller reports 0 of 1 pod available"),
            (nodes(1, 1, 1), vec![terminating(old("a")), new("b")], "ready: 1 of 1 pod ready [undrained]"),
            (nodes(1, 1, 1), vec![terminating(left_by("web")), new("b")], "ready: 1 of 1 pod ready [undrained]"),
            (nodes(1, 1, 1), vec![terminating(left_by("other")), new("b")], "ready: 1 of 1 pod ready"),
            (tainted(), vec![unready(new("a")), new("b")], "ready: 1 of 1 pod ready"),
            (tainted(), vec![old("a"), new("b")], "ready: 1 of 1 pod ready [undrained]"),
            (on_delete(nodes(2, 1, 2)), vec![old("a"), new("b")], "ready: 2 of 2 pods ready [outdated]"),
            (
                on_delete(nodes(1, 0, 1)),
                vec![unready(old("a"))],
                "progressing: 0 of 1 pod ready; pod a is running, but container app is not ready",
            ),
        ] {
            let revisions =
                [("h2", 7), ("h1", 6)].map(|(hash, n)| of_revision(object(hash, json!({"revision": n})), hash));
            RuleTest::of(DAEMON_SETS, daemon_set)
                .with(CONTROLLER_REVISIONS, revisions)
                .with(PODS, pods)
                .gives(expected);
        }
    }

    #[test]
    fn a_pod_of_this_template_generation_is_current_unless_it_was_adopted() {
        let made =
            |object: Json, year: u32| object.set("/metadata/creationTimestamp", format!("{year}-01-01T00:00:00Z"));
        let status = json!({
            "observedGeneration": 2, "desiredNumberScheduled": 1, "currentNumberScheduled": 1,
            "updatedNumberScheduled": 1, "numberAvailable": 1,
        });
        let daemon_set = made(workload(0), 2002).set("/spec/replicas", Json::Null).set("/status", status);
        let daemon_set =
            daemon_set.set("/metadata/annotations", json!({"deprecated.daemonset.template.generation": "3"}));
        let waiting = "progressing: 0 of 1 new pod ready; 1 old pod not yet stopped";
        for (generation, pod_made, revision_made, expected) in [
            ("3", 2002, 2003, "ready: 1 of 1 pod ready"),
            ("2", 2002, 2003, waiting),
            ("3", 2001, 2003, waiting),
            ("3", 2002, 2002, waiting),
        ] {
            let pod =
                made(of_revision(pod("a"), "h1"), pod_made).set("/metadata/labels/pod-template-generation", generation);
            let revision = made(of_revision(object("h2", json!({"revision": 2})), "h2"), revision_made);
            RuleTest::of(DAEMON_SETS, daemon_set.clone())
                .with(CONTROLLER_REVISIONS, [revision])
                .with(PODS, [pod])
                .gives(expected);
        }
    }
}
