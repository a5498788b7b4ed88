//! A wait for a commit whose members' watches lag behind that of their Application.

use super::cluster::Cluster;
use super::fixtures::{Edit, false_condition, kind, labelled, object, pod_of, release, replica_set};
use super::timeline::{Start, Timeline};
use crate::json::{Json, json};
use crate::model::resource::{DEPLOYMENTS, PODS, REPLICA_SETS, Resource};
use crate::spec::goal::Goal;
use crate::task::Task;
use crate::task::gitops::{Commit, GitOpsWait};

fn applications() -> Resource {
    kind("argoproj.io", "Application")
}

/// It is synced at this version of a chart. Its member is the Deployment.
fn application(name: &str, version: &str) -> Json {
    let spec = json!({"source": {"chart": "shop"}, "destination": {"name": "in-cluster"}});
    let namespace = release(1)["metadata"]["namespace"].clone();
    let member =
        json!({"group": "apps", "kind": "Deployment", "namespace": namespace, "name": "web", "status": "Synced"});
    let status = json!({"sync": {"status": "Synced", "revision": version, "comparedTo": spec}, "resources": [member]});
    object(name, json!({"spec": spec, "status": status})).set("/metadata/labels/app", "web")
}

/// One Application has the version already, so the Deployment is being watched when the other gets it.
fn waiting_for_the_second() -> Timeline {
    let commit = Some(Commit { name: "2.0.0".to_owned(), hash: None, made_at: None });
    let subjects = labelled(applications(), Goal::Settled);
    let wait = GitOpsWait { subjects, checks_once: false, commit, refreshes: false, members_cluster: None };
    let first = application("first", "2.0.0").set("/status/sync/revision", "v2.0.0");
    let cluster = Cluster::serving().with(applications(), first).with(applications(), application("second", "1.0.0"));
    cluster.start(Task::GitOps(Box::new(wait)))
}

#[test]
fn a_member_that_a_lagging_watch_shows_as_it_was_does_not_pass() {
    let mut timeline = waiting_for_the_second();
    timeline.lag(DEPLOYMENTS).lag(REPLICA_SETS).lag(PODS);
    timeline
        .put(DEPLOYMENTS, release(2))
        .put(REPLICA_SETS, replica_set(2))
        .put(applications(), application("second", "2.0.0"));
    timeline.runs_until(30).put(PODS, pod_of(2, "new")).remove(PODS, pod_of(1, "old"));
    timeline.catch_up(REPLICA_SETS).catch_up(PODS).ends_settled();
}

#[test]
fn a_failure_that_a_lagging_watch_shows_from_before_the_sync_does_not_count() {
    let mut timeline = waiting_for_the_second();
    let stuck = json!([false_condition("Progressing", "ProgressDeadlineExceeded")]);
    timeline
        .lag(DEPLOYMENTS)
        .put(DEPLOYMENTS, release(1).set("/status/conditions", stuck))
        .put(DEPLOYMENTS, release(2));
    timeline.put(applications(), application("second", "2.0.0")).put(REPLICA_SETS, replica_set(2));
    timeline
        .catch_up(DEPLOYMENTS)
        .runs_until(30)
        .put(PODS, pod_of(2, "new"))
        .remove(PODS, pod_of(1, "old"))
        .ends_settled();
}

#[test]
fn a_member_may_be_deleted_and_made_again() {
    let mut timeline = waiting_for_the_second();
    timeline.remove(DEPLOYMENTS, release(1)).put(applications(), application("second", "2.0.0")).runs_until(100);
    timeline.put(DEPLOYMENTS, release(1)).ends_settled();
}
