//! Deletions, and waits for them.

use proptest::prelude::*;

use super::cluster::Cluster;
use super::fixtures::{
    Edit, delete_task, kind, labelled, object, owned, pod, pod_of, release, replica_set, target_of, terminating,
    wait_task,
};
use super::timeline::{DEADLINE, Recordings, Start, Timeline};
use crate::Outcome::{Failed, Settled, TimedOut};
use crate::json::{Json, json};
use crate::model::resource::{DEPLOYMENTS, JOBS, PODS, REPLICA_SETS, Resource};
use crate::session::request::Reply;
use crate::spec::goal::Goal;
use crate::spec::target::TargetSpec;
use crate::tracker::selection::Subjects;
use crate::tracker::stream::Observation;

const GONE: Goal = Goal::Gone { once_created: false };

fn with_goal(objects: &[(Resource, Json)], goal: Goal) -> Subjects {
    let targets =
        objects.iter().map(|(resource, object)| TargetSpec { goal: goal.clone(), ..target_of(resource, object) });
    Subjects::Objects(targets.collect())
}

fn delete(setup: impl Start, objects: &[(Resource, Json)]) -> Timeline {
    setup.start(delete_task(with_goal(objects, GONE)))
}

fn config() -> (Resource, Json) {
    (kind("", "ConfigMap"), object("settings", json!({})))
}

impl Timeline {
    fn uids_being_deleted(&self) -> Vec<&str> {
        self.deletions().into_iter().filter_map(|request| request.uid.as_deref()).collect()
    }
}

#[test]
fn a_group_is_deleted_only_once_the_previous_group_has_gone_with_its_pods() {
    let mut run = delete(Cluster::serving().with(config().0, config().1), &[config(), (DEPLOYMENTS, release(1))]);
    assert_eq!(run.uids_being_deleted(), ["uid-web"]);
    run.accept_deletion().remove(DEPLOYMENTS, release(1));
    run.waits("it is gone, but 1 replicaset (web-1) remains; 1 pod (old) remains");
    assert_eq!(
        run.remove(REPLICA_SETS, replica_set(1)).at(300).waits("but 1 pod (old) remains").uids_being_deleted(),
        [""; 0]
    );
    assert_eq!(run.remove(PODS, pod_of(1, "old")).uids_being_deleted(), ["uid-settings"]);
    run.accept_deletion().remove(config().0, config().1).ends(Settled, &["settings: it is gone", "web: it is gone"]);
}

#[test]
fn a_pod_that_a_lagging_watch_has_not_shown_is_still_waited_for() {
    let cluster = Cluster::default().with(DEPLOYMENTS, release(1)).with(REPLICA_SETS, replica_set(1));
    let mut run = delete(cluster, &[(DEPLOYMENTS, release(1))]);
    run.lag(PODS).put(PODS, pod_of(1, "late")).accept_deletion();
    run.remove(DEPLOYMENTS, release(1)).remove(REPLICA_SETS, replica_set(1)).waits("1 pod (late) remains");
}

#[test]
fn dependents_that_are_orphaned_shared_or_owned_by_a_successor_are_not_waited_for() {
    let shared = json!([{"uid": "uid-web-1", "controller": true}, {"uid": "another"}]);
    let successor = release(1).set("/metadata/uid", "uid-successor");
    let start = || delete(Cluster::serving(), &[(DEPLOYMENTS, release(1))]);

    let orphan = replica_set(1).set("/metadata/ownerReferences", Json::Null);
    start()
        .accept_deletion()
        .put(REPLICA_SETS, orphan)
        .remove(DEPLOYMENTS, release(1))
        .ends(Settled, &["web: it is gone"]);

    let mut run = start();
    run.accept_deletion().put(PODS, pod("old").set("/metadata/ownerReferences", shared));
    run.remove(DEPLOYMENTS, release(1)).remove(REPLICA_SETS, replica_set(1)).ends(Settled, &["web: it is gone"]);

    let mut run = start();
    run.accept_deletion().put(DEPLOYMENTS, successor).waits("it is gone, but");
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
    run.accept_deletion().remove(cron.0.clone(), cron.1.clone()).remove(JOBS, job).waits("1 pod (a) remains");

    let mut again = delete(Cluster::default().with(PODS, member.clone()), &[cron]);
    again.waits("1 pod (a) remains").remove(PODS, member).ends(Settled, &["report: it was already gone"]);
}

#[test]
fn a_stuck_or_refused_deletion_says_what_was_left_alone() {
    let start = || delete(Cluster::serving().with(config().0, config().1), &[config(), (DEPLOYMENTS, release(1))]);
    let untouched = "settings: it was not deleted, as other objects must be deleted first";
    start()
        .reply_to_deletion(Reply::Refused("no".into()))
        .ends(Failed, &[untouched, "web: the deletion was refused: no"]);

    let held = terminating(pod_of(1, "old")).set("/metadata/finalizers", json!(["a/b", "c/d"]));
    let mut run = start();
    run.accept_deletion().remove(DEPLOYMENTS, release(1)).remove(REPLICA_SETS, replica_set(1)).put(PODS, held);
    run.at(DEADLINE)
        .ends(TimedOut, &[untouched, "web: it is gone, but 1 pod (old) remains, held by the finalizers a/b, c/d"]);
}

#[test]
fn a_wait_for_deletion_selects_once_and_losing_a_label_is_not_a_deletion() {
    let mut run = Cluster::default().with(PODS, pod("a")).start(wait_task(labelled(PODS, GONE)));
    let relabelled = pod("a").set("/metadata/labels/app", "db");
    run.put(PODS, pod("replacement")).put(PODS, relabelled.clone()).at(100).waits("it still exists");
    run.remove(PODS, relabelled).ends(Settled, &["a: it is gone"]);
    Cluster::default().start(wait_task(labelled(PODS, GONE))).ends(Settled, &[]);
}

#[test]
fn create_and_delete_together_wait_for_one_and_then_the_other() {
    let goal = || Goal::Gone { once_created: true };
    for subjects in [with_goal(&[(PODS, pod("a"))], goal()), labelled(PODS, goal())] {
        let mut run = Cluster::default().start(wait_task(subjects));
        run.waits("to appear").put(PODS, pod("a")).waits("it still exists");
        run.remove(PODS, pod("a")).ends(Settled, &["a: it is gone"]);
    }
}

#[test]
fn a_broken_watch_is_no_sign_that_an_object_has_gone() {
    let (resource, settings) = config();
    let mut run = delete(Cluster::default().with(resource.clone(), settings), &[config()]);
    run.accept_deletion().inject(resource, Observation::Disconnected("404".into())).at(DEADLINE);
    run.ends(TimedOut, &["settings: cannot read things: 404; last seen: it still exists"]);
}

proptest! {
    #![proptest_config(crate::seeded(500))]

    #[test]
    fn a_deletion_succeeds_only_once_all_has_gone_and_always_in_the_end(
        steps in prop::collection::vec(0..12u8, 0..30),
        recordings in Recordings::sampled(),
    ) {
        let mut run = delete(Cluster::serving().with_recordings(recordings), &[(DEPLOYMENTS, release(1))]);
        let kinds = [DEPLOYMENTS, REPLICA_SETS, PODS];
        // The last steps remove everything and let every stream catch up.
        for step in steps.into_iter().chain([0, 1, 2, 3, 4, 9, 10, 11]) {
            match step {
                0 if !run.deletions().is_empty() => run.accept_deletion(),
                1 => run.remove(DEPLOYMENTS, release(1)),
                2 => run.remove(REPLICA_SETS, replica_set(1)),
                3 => run.remove(PODS, pod_of(1, "old")),
                4 => run.remove(PODS, pod_of(1, "late")),
                5 if run.cluster.get(&REPLICA_SETS, "web-1").is_some() => run.put(PODS, pod_of(1, "late")),
                6..9 => run.lag(kinds[usize::from(step - 6)].clone()),
                9..12 => run.catch_up(kinds[usize::from(step - 9)].clone()),
                _ => &mut run,
            };
            if run.report.is_some() {
                prop_assert_eq!(run.cluster.object_count(), 0);
                break;
            }
        }
        run.ends(Settled, &["web: it is gone"]);
    }
}
