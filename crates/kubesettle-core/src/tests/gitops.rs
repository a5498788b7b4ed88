//! A wait for a commit whose members' watches lag behind that of their Application.

use super::cluster::Cluster;
use super::fixtures::{Edit, job, kind, labelled, object, pod_of, release, renamed, replica_set, true_condition};
use super::timeline::{Start, Timeline};
use crate::Outcome;
use crate::json::{Json, json};
use crate::model::resource::{DEPLOYMENTS, JOBS, PODS, REPLICA_SETS, Resource};
use crate::spec::goal::Goal;
use crate::task::Task;
use crate::task::gitops::{Commit, GitOpsWait};

fn applications() -> Resource {
    kind("argoproj.io", "Application")
}

fn member(resource: &Resource, name: &str) -> Json {
    let namespace = release(1)["metadata"]["namespace"].clone();
    json!({"group": resource.group, "kind": resource.kind, "namespace": namespace, "name": name, "status": "Synced"})
}

/// It is synced at this version of a chart. Its member is the Deployment.
fn application(name: &str, version: &str) -> Json {
    let spec = json!({"source": {"chart": "shop"}, "destination": {"name": "in-cluster"}});
    let sync = json!({"status": "Synced", "revision": version, "comparedTo": spec});
    let status = json!({"sync": sync, "resources": [member(&DEPLOYMENTS, "web")]});
    object(name, json!({"spec": spec, "status": status})).set("/metadata/labels/app", "web")
}

/// Waits for a version that the first Application has, and that the second has yet to get.
fn wait_for_both(cluster: Cluster, first: Json) -> Timeline {
    let commit = Some(Commit { name: "2.0.0".to_owned(), hash: None, made_at: None });
    let subjects = labelled(applications(), Goal::Settled);
    let wait = GitOpsWait { subjects, checks_once: false, commit, refreshes: false, members_cluster: None };
    let cluster = cluster.with(applications(), first).with(applications(), application("second", "1.0.0"));
    cluster.start(Task::GitOps(Box::new(wait)))
}

/// The Deployment is a member of both Applications, so it is being watched when the second gets the version.
fn waiting_for_the_second() -> Timeline {
    wait_for_both(Cluster::serving(), application("first", "2.0.0").set("/status/sync/revision", "v2.0.0"))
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
    // With so many Jobs among the members, one watch is open for all Jobs of the namespace.
    let others: Vec<_> = (0..10).map(|n| member(&JOBS, &format!("other-{n}"))).collect();
    let first = application("first", "2.0.0").set("/status/resources", others);
    let failed = |job: Json| job.set("/status/conditions", json!([true_condition("Failed", "BackoffLimitExceeded")]));
    let (old, new) = (renamed(job(), "migrate"), renamed(job(), "migrate").set("/metadata/uid", "new"));
    let mut timeline = wait_for_both(Cluster::serving().with(JOBS, failed(old.clone())), first);

    timeline.lag(JOBS).remove(JOBS, failed(old)).put(JOBS, new.clone());
    let second = application("second", "2.0.0").set("/status/resources", json!([member(&JOBS, "migrate")]));
    timeline.put(applications(), second).runs_until(30);

    timeline.catch_up(JOBS).put(JOBS, failed(new));
    assert_eq!(timeline.at(40).outcome(), Some(Outcome::Failed));
}

#[test]
fn a_member_may_be_deleted_and_made_again() {
    let mut timeline = waiting_for_the_second();
    timeline.remove(DEPLOYMENTS, release(1)).put(applications(), application("second", "2.0.0")).runs_until(100);
    timeline.put(DEPLOYMENTS, release(1)).ends_settled();
}
