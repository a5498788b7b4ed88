//! Which pods a port-forward sends connections to.

use super::cluster::Cluster;
use super::fixtures::{Edit, pod_of, release, replica_set, service, target, terminating, unready};
use super::timeline::{DEADLINE, Start, Timeline};
use crate::Outcome;
use crate::Outcome::{Failed, TimedOut};
use crate::json::Json;
use crate::model::resource::{DEPLOYMENTS, PODS, REPLICA_SETS, Resource, SERVICES};
use crate::task::Task;
use crate::task::forward::RemotePort;

/// A pod with the owner's name and the template hash, by which its Deployment is found.
fn replica(revision: u32, name: &str) -> Json {
    let pod = pod_of(revision, name).set("/metadata/ownerReferences/0/name", format!("web-{revision}"));
    pod.set("/metadata/labels/pod-template-hash", revision.to_string())
}

fn forward(cluster: Cluster, resource: Resource, name: &str, port: u16) -> Timeline {
    let target = Box::new(target(resource, name));
    cluster.with(SERVICES, service()).start(Task::Forward { target, ports: vec![RemotePort::Number(port)] })
}

fn serving() -> Cluster {
    Cluster::serving().with(PODS, replica(1, "old"))
}

impl Timeline {
    fn pods_in_use(&self) -> Option<Vec<&str>> {
        Some(self.routes.as_ref()?.iter().map(|route| &*route.pod).collect())
    }

    fn failure(&self) -> (Outcome, &str) {
        self.report.as_ref().map(|report| (report.outcome, &*report.objects[0].message)).unwrap()
    }
}

#[test]
fn an_old_pod_serves_until_a_new_one_is_ready_and_never_once_it_is_stopping() {
    for (resource, remote) in [(SERVICES, 8080), (DEPLOYMENTS, 80)] {
        let mut run = forward(serving(), resource, "web", 80);
        assert_eq!(run.routes.as_ref().unwrap()[0].ports, [(80, remote)]);
        run.at(2 * DEADLINE).put(DEPLOYMENTS, release(2)).put(REPLICA_SETS, replica_set(2));
        assert_eq!(run.put(PODS, unready(replica(2, "young"))).pods_in_use().unwrap(), ["old"]);
        assert_eq!(run.put(PODS, replica(2, "young")).pods_in_use().unwrap(), ["young", "old"]);
        // The pod in use is kept, whatever the order of the names.
        assert_eq!(
            run.put(PODS, replica(2, "a")).put(PODS, terminating(replica(1, "old"))).pods_in_use().unwrap(),
            ["young", "a"]
        );
        assert_eq!(run.report, None);
    }
}

#[test]
fn it_begins_only_with_a_pod_of_the_newest_spec() {
    for resource in [SERVICES, DEPLOYMENTS] {
        let unseen = release(1).set("/metadata/generation", 2);
        let mut run = forward(serving().with(DEPLOYMENTS, unseen), resource, "web", 80);
        assert_eq!(run.put(DEPLOYMENTS, release(2)).put(REPLICA_SETS, replica_set(2)).pods_in_use(), None);
        let (outcome, message) = run.at(DEADLINE).failure();
        assert!(
            outcome == TimedOut && message.starts_with("there is no ready pod of the current revision"),
            "{message}"
        );
    }
}

#[test]
fn a_named_pod_is_used_until_it_goes() {
    let mut run = forward(serving(), PODS, "old", 80);
    assert_eq!(run.put(PODS, unready(replica(1, "old"))).pods_in_use().unwrap(), ["old"]);
    assert_eq!(run.put(PODS, terminating(replica(1, "old"))).failure(), (Failed, "it was deleted"));
}

#[test]
fn a_service_that_is_created_again_is_followed() {
    let mut run = forward(serving(), SERVICES, "web", 80);
    assert_eq!(run.remove(SERVICES, service()).pods_in_use().unwrap(), [""; 0]);
    assert_eq!(run.put(SERVICES, service().set("/metadata/uid", "second")).pods_in_use().unwrap(), ["old"]);
}

#[test]
fn a_port_that_the_service_lacks_fails_at_once() {
    assert_eq!(forward(Cluster::default(), SERVICES, "web", 81).failure(), (Failed, "it has no TCP port 81"));
}
