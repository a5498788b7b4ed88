//! Simulated controllers for ReplicationControllers, Jobs, PVCs and finalizers, a garbage collector and a kubelet. They
//! act on whatever the cluster holds.
//!
//! A pod with the image `broken` never becomes ready, and a Job with `spec.fails` fails.

use super::Cluster;
use crate::json::{Json, json, text};
use crate::model::resource::{CONFIG_MAPS, JOBS, PODS, PVCS, REPLICATION_CONTROLLERS, Resource};
use crate::tests::fixtures::{Edit, pod, terminating, true_condition, unready};

/// One write by a controller or the kubelet.
#[derive(Clone)]
pub enum Action {
    Put(Resource, Json),
    Remove(Resource, Json),
}

impl Action {
    pub fn perform(self, cluster: &mut Cluster) {
        match self {
            Self::Put(resource, object) => drop(cluster.put(&resource, object)),
            Self::Remove(resource, object) => cluster.remove(&resource, object),
        }
    }
}

/// Everything that could happen next.
pub fn due_actions(cluster: &Cluster) -> Vec<Action> {
    let mut actions = Vec::new();
    for controller in cluster.all(&REPLICATION_CONTROLLERS) {
        actions.extend(reconcile_replicas(cluster, controller));
    }
    actions.extend(cluster.all(&PODS).filter_map(run_pod));
    actions.extend(cluster.all(&JOBS).filter_map(finish_job));
    actions.extend(cluster.all(&PODS).filter_map(|pod| stop_if_ownerless(cluster, pod)));
    actions.extend(cluster.all(&PVCS).filter_map(bind));
    let finalized = cluster.all(&CONFIG_MAPS).filter(|config_map| is_terminating(config_map));
    actions.extend(finalized.map(|config_map| Action::Remove(CONFIG_MAPS, config_map.clone())));
    actions
}

/// Lets the controllers work until nothing is left to do.
pub fn run_until_idle(cluster: &mut Cluster) {
    while let Some(action) = due_actions(cluster).pop() {
        action.perform(cluster);
    }
}

/// How many pods the ReplicationController has, and how many of them serve.
pub fn alive_and_ready(cluster: &Cluster, name: &str) -> (usize, usize) {
    let alive = pods_of(cluster, name).count();
    let ready = pods_of(cluster, name).filter(|pod| is_ready(pod) && !is_terminating(pod)).count();
    (alive, ready)
}

fn reconcile_replicas(cluster: &Cluster, controller: &Json) -> Vec<Action> {
    let name = text(&controller["metadata"]["name"]);
    let wanted = controller["spec"]["replicas"].as_u64().unwrap() as usize;
    let active: Vec<_> = pods_of(cluster, name).filter(|pod| !is_terminating(pod)).collect();
    let mut actions = Vec::new();
    if active.len() < wanted {
        actions.push(Action::Put(PODS, new_replica(controller, &format!("{name}-{}", cluster.version()))));
    } else if active.len() > wanted {
        let least_ready = *active.iter().min_by_key(|pod| is_ready(pod)).unwrap();
        actions.push(Action::Put(PODS, terminating(least_ready.clone())));
    }
    let status = json!({
        "observedGeneration": controller["metadata"]["generation"],
        "replicas": active.len(),
        "availableReplicas": active.iter().filter(|pod| is_ready(pod)).count(),
    });
    if controller["status"] != status {
        actions.push(Action::Put(REPLICATION_CONTROLLERS, controller.clone().set("/status", status)));
    }
    actions
}

fn new_replica(controller: &Json, name: &str) -> Json {
    let metadata = &controller["metadata"];
    let owner = json!([{"kind": "ReplicationController", "uid": metadata["uid"], "controller": true}]);
    let template = &controller["spec"]["template"]["spec"];
    unready(pod(name))
        .set("/metadata/labels/app", metadata["name"].clone())
        .set("/metadata/ownerReferences", owner)
        .set("/spec/containers/0/image", template["containers"][0]["image"].clone())
        .set("/spec/volumes", template["volumes"].clone())
}

fn stop_if_ownerless(cluster: &Cluster, pod: &Json) -> Option<Action> {
    let owner = pod["metadata"]["ownerReferences"][0]["uid"].as_str()?;
    let has_owner = cluster.all(&REPLICATION_CONTROLLERS).any(|controller| controller["metadata"]["uid"] == owner);
    if has_owner || is_terminating(pod) { None } else { Some(Action::Put(PODS, terminating(pod.clone()))) }
}

fn bind(pvc: &Json) -> Option<Action> {
    if pvc["status"].is_null() { Some(Action::Put(PVCS, pvc.clone().set("/status/phase", "Bound"))) } else { None }
}

fn run_pod(live: &Json) -> Option<Action> {
    if is_terminating(live) {
        return Some(Action::Remove(PODS, live.clone()));
    }
    if is_ready(live) || live["spec"]["containers"][0]["image"] == "broken" {
        return None;
    }
    Some(Action::Put(PODS, live.clone().set("/status", pod("")["status"].clone())))
}

fn finish_job(job: &Json) -> Option<Action> {
    if !job["status"]["conditions"].is_null() {
        return None;
    }
    let result = if job["spec"]["fails"] == true { "Failed" } else { "Complete" };
    Some(Action::Put(JOBS, job.clone().set("/status/conditions", json!([true_condition(result, "Ended")]))))
}

fn pods_of<'a>(cluster: &'a Cluster, name: &'a str) -> impl Iterator<Item = &'a Json> {
    cluster.all(&PODS).filter(move |pod| pod["metadata"]["labels"]["app"] == name)
}

fn is_ready(pod: &Json) -> bool {
    pod["status"]["conditions"][0]["status"] == "True"
}

pub fn is_terminating(object: &Json) -> bool {
    object["metadata"]["deletionTimestamp"].is_string()
}
