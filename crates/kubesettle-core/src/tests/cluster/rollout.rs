//! Simulated controllers for one Deployment and its Service, which act in a random order and on stale reads.
//!
//! They keep their own model of the pods and write it to the cluster. So they can say what was true after each
//! change, with none of the code that is under test.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::Cluster;
use crate::json::{Json, json};
use crate::model::resource::{DEPLOYMENTS, ENDPOINT_SLICES, PODS, REPLICA_SETS, Resource, SERVICES};
use crate::tests::fixtures::{Edit, applied_by_us, pod_of, release, replica_set, service, slice, stopping, unready};

/// The release that the command waits for. The previous release serves at the start.
pub const OUR_RELEASE: u32 = 2;

/// What was true just after a change.
#[derive(Clone, Copy)]
pub struct Facts {
    /// The status says that our release is rolled out, rightly or not.
    pub status_shows_success: bool,
    /// Our release has pods that are not stopping, and all of those are ready.
    pub our_pods_are_ready: bool,
    pub routes_only_to_our_pods: bool,
    pub old_pod_serves: bool,
    pub old_pod_runs: bool,
}

type PodId = usize;

#[derive(Clone, Copy, PartialEq)]
struct Pod {
    release: u32,
    is_ready: bool,
    is_stopping: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Status {
    generation: u32,
    release: u32,
    total: usize,
    updated: usize,
    available: usize,
}

/// A controller reads and writes in separate actions, so what it writes may no longer be true.
#[derive(Clone, Copy)]
enum Action {
    CreateReplicaSet,
    CreatePod,
    UpdatePod(PodId, Pod),
    RemovePod(PodId),
    ReadForStatus,
    WriteStatus,
    ReadForSlice,
    WriteSlice,
}

#[derive(Default)]
pub struct Rollout {
    /// One entry for each change of the cluster.
    pub facts: Vec<Facts>,
    /// The release in the Deployment's spec.
    pub release: u32,
    pub has_service: bool,
    pub old_pods_never_stop: bool,
    generation: u32,
    replicas: usize,
    newest_replica_set: u32,
    pods: BTreeMap<PodId, Pod>,
    /// The pods that stay unready until [`Self::recover_a_pod`].
    failing_probes: BTreeSet<PodId>,
    status: Status,
    pending_status: Option<Status>,
    endpoints: BTreeMap<PodId, Pod>,
    pending_endpoints: Option<BTreeMap<PodId, Pod>>,
}

impl Rollout {
    /// Rolls out the release before ours, to its end.
    pub fn serving(cluster: &mut Cluster, random: &mut Rng) -> Self {
        let mut rollout = Self { replicas: random.usize(1..=2), has_service: random.u8(..3) == 0, ..Self::default() };
        if rollout.has_service {
            rollout.put(cluster, SERVICES, service());
        }
        rollout.deploy(cluster, OUR_RELEASE - 1);
        while rollout.act(cluster, random) {}
        rollout.old_pods_never_stop = random.u8(..10) == 0;
        rollout
    }

    /// Writes this release into the Deployment's spec.
    pub fn deploy(&mut self, cluster: &mut Cluster, release: u32) {
        self.release = release;
        self.generation += 1;
        self.put_deployment(cluster);
    }

    /// An autoscaler acts, a pod is evicted, or a pod fails its probe.
    pub fn disrupt(&mut self, cluster: &mut Cluster, random: &mut Rng) {
        match (random.u8(..4), random.choice(self.pods.clone())) {
            (0, _) => {
                self.replicas = if self.replicas == 1 { 2 } else { 1 };
                self.generation += 1;
                self.put_deployment(cluster);
            }
            (1, Some((id, pod))) => self.put_pod(cluster, id, Pod { is_stopping: true, ..pod }),
            (_, Some((id, pod))) => {
                self.failing_probes.insert(id);
                self.put_pod(cluster, id, Pod { is_ready: false, ..pod });
            }
            (_, None) => {}
        }
    }

    /// Lets one pod pass its probe again. Returns whether any was failing it.
    pub fn recover_a_pod(&mut self) -> bool {
        self.failing_probes.pop_first().is_some()
    }

    /// Whether the next status will show success. A disruption at this point makes that status untrue.
    pub fn is_about_to_show_success(&self) -> bool {
        self.pending_status.is_some_and(|status| self.shows_success(status))
            && self.count_pods(|pod| pod.release != OUR_RELEASE) == 0
    }

    /// Performs one action that is due. Returns whether there was any.
    pub fn act(&mut self, cluster: &mut Cluster, random: &mut Rng) -> bool {
        let Some(action) = random.choice(self.due_actions()) else { return false };
        match action {
            Action::CreateReplicaSet => {
                self.newest_replica_set = self.release;
                self.put(cluster, REPLICA_SETS, replica_set(self.release));
            }
            Action::CreatePod => {
                let id = cluster.version();
                self.put_pod(cluster, id, Pod { release: self.release, is_ready: false, is_stopping: false });
            }
            Action::UpdatePod(id, pod) => self.put_pod(cluster, id, pod),
            Action::RemovePod(id) => {
                let pod = self.pods.remove(&id).unwrap();
                cluster.remove(&PODS, pod.to_json(id));
                self.record_facts();
            }
            Action::ReadForStatus => self.pending_status = Some(self.true_status()),
            Action::WriteStatus => {
                self.status = self.pending_status.take().unwrap();
                self.put_deployment(cluster);
            }
            Action::ReadForSlice => self.pending_endpoints = Some(self.pods.clone()),
            Action::WriteSlice => {
                self.endpoints = self.pending_endpoints.take().unwrap();
                self.put_slice(cluster);
            }
        }
        true
    }

    fn due_actions(&self) -> Vec<Action> {
        let status = self.true_status();
        let has_replica_set = self.newest_replica_set == self.release;
        let mut actions = Vec::new();
        if !has_replica_set {
            actions.push(Action::CreateReplicaSet);
        } else if status.updated < self.replicas {
            actions.push(Action::CreatePod);
        }
        for (&id, &pod) in &self.pods {
            if pod.is_stopping {
                let is_stuck = self.old_pods_never_stop && pod.release < OUR_RELEASE;
                if !is_stuck {
                    actions.push(Action::RemovePod(id));
                }
                continue;
            }
            if has_replica_set && (pod.release != self.release || status.updated > self.replicas) {
                actions.push(Action::UpdatePod(id, Pod { is_stopping: true, ..pod }));
            }
            if !pod.is_ready && !self.failing_probes.contains(&id) {
                actions.push(Action::UpdatePod(id, Pod { is_ready: true, ..pod }));
            }
        }
        if self.pending_status.is_some() {
            actions.push(Action::WriteStatus);
        } else if has_replica_set && status != self.status {
            actions.push(Action::ReadForStatus);
        }
        if self.pending_endpoints.is_some() {
            actions.push(Action::WriteSlice);
        } else if self.has_service && self.endpoints != self.pods {
            actions.push(Action::ReadForSlice);
        }
        actions
    }

    fn count_pods(&self, matches: impl Fn(&Pod) -> bool) -> usize {
        self.pods.values().filter(|pod| matches(pod)).count()
    }

    fn true_status(&self) -> Status {
        Status {
            generation: self.generation,
            release: self.release,
            total: self.count_pods(|pod| !pod.is_stopping),
            updated: self.count_pods(|pod| !pod.is_stopping && pod.release == self.release),
            available: self.count_pods(Pod::serves),
        }
    }

    fn shows_success(&self, Status { generation, release, total, updated, available }: Status) -> bool {
        generation == self.generation && release == OUR_RELEASE && [total, updated, available] == [self.replicas; 3]
    }

    fn put_deployment(&mut self, cluster: &mut Cluster) {
        let status = json!({
            "observedGeneration": self.status.generation,
            "replicas": self.status.total,
            "updatedReplicas": self.status.updated,
            "availableReplicas": self.status.available,
        });
        // The controller writes the revision annotation, so it goes with the status and not with the spec.
        let deployment = applied_by_us(release(self.status.release))
            .set("/spec/template/spec/containers/0/image", format!("web:{}", self.release))
            .set("/spec/replicas", self.replicas)
            .set("/metadata/generation", self.generation)
            .set("/status", status);
        self.put(cluster, DEPLOYMENTS, deployment);
    }

    fn put_pod(&mut self, cluster: &mut Cluster, id: PodId, pod: Pod) {
        self.pods.insert(id, pod);
        self.put(cluster, PODS, pod.to_json(id));
    }

    fn put_slice(&mut self, cluster: &mut Cluster) {
        let endpoints: Vec<_> = self.endpoints.iter().map(|(id, pod)| (pod_name(*id), pod.serves())).collect();
        let endpoints: Vec<_> = endpoints.iter().map(|(name, serves)| (name.as_str(), *serves)).collect();
        self.put(cluster, ENDPOINT_SLICES, slice(&endpoints));
    }

    fn put(&mut self, cluster: &mut Cluster, resource: Resource, object: Json) {
        cluster.put(&resource, object);
        self.record_facts();
    }

    fn record_facts(&mut self) {
        let routed: Vec<_> = self.endpoints.values().filter(|pod| pod.serves()).collect();
        let ours = self.count_pods(|pod| pod.release == OUR_RELEASE && !pod.is_stopping);
        let ours_ready = self.count_pods(|pod| pod.release == OUR_RELEASE && pod.serves());
        self.facts.push(Facts {
            status_shows_success: self.shows_success(self.status),
            our_pods_are_ready: ours > 0 && ours == ours_ready,
            routes_only_to_our_pods: !routed.is_empty() && routed.iter().all(|pod| pod.release == OUR_RELEASE),
            old_pod_serves: self.count_pods(|pod| pod.release < OUR_RELEASE && !pod.is_stopping) > 0,
            old_pod_runs: self.count_pods(|pod| pod.release < OUR_RELEASE) > 0,
        });
    }
}

fn pod_name(id: PodId) -> String {
    format!("p{id}")
}

impl Pod {
    fn serves(&self) -> bool {
        self.is_ready && !self.is_stopping
    }

    fn to_json(self, id: PodId) -> Json {
        let pod = pod_of(self.release, &pod_name(id));
        let pod = if self.is_ready { pod } else { unready(pod) };
        if self.is_stopping { stopping(pod, 0, 30) } else { pod }
    }
}
