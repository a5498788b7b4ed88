//! Deletions, and waits for them.

use proptest::prelude::*;

use super::{
    Cluster, DEADLINE, Goal, Input, Observation, Reply, Subjects, Task, Timeline, labelled, pod_of, release, spec,
};
use crate::Outcome::{Failed, Settled, TimedOut};
use crate::commands::delete::DeleteSettings;
use crate::json::{Json, json};
use crate::model::resource::{DEPLOYMENTS, JOBS, PODS, REPLICA_SETS, Resource};
use crate::tests::fixtures::{Edit, kind, object, owned, pod, replica_set, terminating};

const GONE: Goal = Goal::Gone { once_created: false };

fn to_go(objects: &[(Resource, Json)], goal: Goal) -> Subjects {
    let mut targets: Vec<_> = objects.iter().map(|(resource, object)| spec(resource, object)).collect();
    targets.iter_mut().for_each(|target| target.goal = goal.clone());
    Subjects::Objects(targets)
}

fn delete(cluster: Cluster, objects: &[(Resource, Json)]) -> Timeline {
    cluster.start(Task::Delete { subjects: to_go(objects, GONE), settings: DeleteSettings::default() })
}

fn config() -> (Resource, Json) {
    (kind("", "ConfigMap"), object("settings", json!({})))
}

impl Timeline {
    /// The UIDs in the deletions that have no answer yet.
    fn asked(&self) -> Vec<&str> {
        self.deletions.iter().filter_map(|(_, request)| request.uid.as_deref()).collect()
    }

    fn answer(&mut self, reply: Reply) -> &mut Self {
        let (id, _) = self.deletions.remove(0);
        self.run.handle(Input::Replied(id, reply), self.now());
        self.advance()
    }
}

#[test]
fn a_group_is_deleted_only_once_the_one_before_has_gone_with_its_pods() {
    let mut run = delete(Cluster::serving().with(config().0, config().1), &[config(), (DEPLOYMENTS, release(1))]);
    assert_eq!(run.asked(), ["uid-web"]);
    run.answer(Reply::Deleted).remove(DEPLOYMENTS, release(1));
    run.waits("it is gone, but 1 replicaset (web-1) remains; 1 pod (old) remains");
    assert_eq!(run.remove(REPLICA_SETS, replica_set(1)).at(300).waits("but 1 pod (old) remains").asked(), [""; 0]);
    assert_eq!(run.remove(PODS, pod_of(1, "old")).asked(), ["uid-settings"]);
    run.answer(Reply::Deleted)
        .remove(config().0, config().1)
        .ends(Settled, &["settings: it is gone", "web: it is gone"]);
}

#[test]
fn a_pod_that_a_lagging_watch_has_not_shown_is_still_waited_for() {
    let cluster = Cluster::default().with(DEPLOYMENTS, release(1)).with(REPLICA_SETS, replica_set(1));
    let mut run = delete(cluster, &[(DEPLOYMENTS, release(1))]);
    run.lag(PODS).put(PODS, pod_of(1, "late")).answer(Reply::Deleted);
    run.remove(DEPLOYMENTS, release(1)).remove(REPLICA_SETS, replica_set(1)).waits("1 pod (late) remains");
}

#[test]
fn what_is_orphaned_shared_or_a_successors_is_not_waited_for() {
    let shared = json!([{"uid": "uid-web-1", "controller": true}, {"uid": "another"}]);
    let successor = release(1).set("/metadata/uid", "uid-successor");
    let start = || delete(Cluster::serving(), &[(DEPLOYMENTS, release(1))]);

    let orphan = replica_set(1).set("/metadata/ownerReferences", Json::Null);
    start()
        .answer(Reply::Deleted)
        .put(REPLICA_SETS, orphan)
        .remove(DEPLOYMENTS, release(1))
        .ends(Settled, &["web: it is gone"]);

    let mut run = start();
    run.answer(Reply::Deleted).put(PODS, pod("old").set("/metadata/ownerReferences", shared));
    run.remove(DEPLOYMENTS, release(1)).remove(REPLICA_SETS, replica_set(1)).ends(Settled, &["web: it is gone"]);

    let mut run = start();
    run.answer(Reply::Deleted).put(DEPLOYMENTS, successor).waits("it is gone, but");
    run.put(REPLICA_SETS, owned(replica_set(1), "Deployment", "successor"));
    run.ends(Settled, &["web: it is gone, and a new object has its name"]);
}

#[test]
fn a_cron_jobs_pods_are_found_through_its_jobs_even_after_those_have_gone() {
    let cron = (kind("batch", "CronJob"), object("report", json!({})));
    let job = owned(object("report-29", json!({})), "CronJob", "report");
    let owner = json!([{"apiVersion": "batch/v1", "kind": "Job", "name": "report-29", "uid": "uid-report-29", "controller": true}]);
    let member = pod("a").set("/metadata/labels/job-name", "report-29").set("/metadata/ownerReferences", owner);
    let cluster =
        Cluster::default().with(cron.0.clone(), cron.1.clone()).with(JOBS, job.clone()).with(PODS, member.clone());
    let mut run = delete(cluster, std::slice::from_ref(&cron));
    run.answer(Reply::Deleted).remove(cron.0.clone(), cron.1.clone()).remove(JOBS, job).waits("1 pod (a) remains");

    let mut again = delete(Cluster::default().with(PODS, member.clone()), &[cron]);
    again.waits("1 pod (a) remains").remove(PODS, member).ends(Settled, &["report: it was already gone"]);
}

#[test]
fn a_stuck_or_refused_deletion_says_what_was_left_alone() {
    let start = || delete(Cluster::serving().with(config().0, config().1), &[config(), (DEPLOYMENTS, release(1))]);
    let untouched = "settings: it was not deleted, as others must go first";
    start().answer(Reply::Refused("no".into())).ends(Failed, &[untouched, "web: the deletion was refused: no"]);

    let held = terminating(pod_of(1, "old")).set("/metadata/finalizers", json!(["a/b", "c/d"]));
    let mut run = start();
    run.answer(Reply::Deleted).remove(DEPLOYMENTS, release(1)).remove(REPLICA_SETS, replica_set(1)).put(PODS, held);
    run.at(DEADLINE)
        .ends(TimedOut, &[untouched, "web: it is gone, but 1 pod (old) remains, held by the finalizers a/b, c/d"]);
}

#[test]
fn a_selection_that_is_to_go_is_chosen_once_and_losing_a_label_is_not_going() {
    let mut run =
        Cluster::default().with(PODS, pod("a")).start(Task::Wait { subjects: labelled(PODS, GONE), looks_once: false });
    let relabelled = pod("a").set("/metadata/labels/app", "db");
    run.put(PODS, pod("replacement")).put(PODS, relabelled.clone()).at(100).waits("it still exists");
    run.remove(PODS, relabelled).ends(Settled, &["a: it is gone"]);
    Cluster::default().start(Task::Wait { subjects: labelled(PODS, GONE), looks_once: false }).ends(Settled, &[]);
}

#[test]
fn create_and_delete_together_wait_for_one_and_then_the_other() {
    let goal = || Goal::Gone { once_created: true };
    for subjects in [to_go(&[(PODS, pod("a"))], goal()), labelled(PODS, goal())] {
        let mut run = Cluster::default().start(Task::Wait { subjects, looks_once: false });
        run.waits("to appear").put(PODS, pod("a")).waits("it still exists");
        run.remove(PODS, pod("a")).ends(Settled, &["a: it is gone"]);
    }
}

#[test]
fn a_broken_watch_is_no_sign_that_an_object_has_gone() {
    let (resource, settings) = config();
    let mut run = delete(Cluster::default().with(resource.clone(), settings), &[config()]);
    run.answer(Reply::Deleted).tell(resource, Observation::Disconnected("404".into())).at(DEADLINE);
    run.ends(TimedOut, &["settings: cannot read things: 404; last seen: it still exists"]);
}

proptest! {
    #![proptest_config(crate::seeded(500))]

    #[test]
    fn a_deletion_succeeds_only_once_all_has_gone_and_always_in_the_end(steps in prop::collection::vec(0..12u8, 0..30)) {
        let mut run = delete(Cluster::serving(), &[(DEPLOYMENTS, release(1))]);
        let kinds = [DEPLOYMENTS, REPLICA_SETS, PODS];
        // The last steps remove everything and let every stream catch up.
        for step in steps.into_iter().chain([0, 1, 2, 3, 4, 9, 10, 11]) {
            let has = |resource: Resource| run.cluster.objects.keys().any(|(it, _)| *it == resource);
            match step {
                0 if !run.deletions.is_empty() => run.answer(Reply::Deleted),
                1 => run.remove(DEPLOYMENTS, release(1)),
                2 => run.remove(REPLICA_SETS, replica_set(1)),
                3 => run.remove(PODS, pod_of(1, "old")),
                4 => run.remove(PODS, pod_of(1, "late")),
                5 if has(REPLICA_SETS) => run.put(PODS, pod_of(1, "late")),
                6..9 => run.lag(kinds[usize::from(step - 6)].clone()),
                9..12 => run.catch_up(kinds[usize::from(step - 9)].clone()),
                _ => &mut run,
            };
            if run.report.is_some() {
                prop_assert!(run.cluster.objects.is_empty());
                break;
            }
        }
        run.ends(Settled, &["web: it is gone"]);
    }
}
