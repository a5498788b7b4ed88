//! A Deployment and its Service, whose controllers, kubelet and misfortunes take turns at random.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use crate::json::{Json, json};
use crate::model::resource::{DEPLOYMENTS, ENDPOINT_SLICES, PODS, REPLICA_SETS, Resource, SERVICES};
use crate::tests::fixtures::{Edit, replica_set, service, slice, stopping, unready};
use crate::tests::timelines::{pod_of, release};

/// The release that the command waits for. The one before it serves at the start.
pub const OURS: u32 = 2;

/// One change. Its version is its place in the log, counted from 1.
pub struct Event {
    pub resource: Resource,
    pub object: Json,
    pub is_deletion: bool,
    pub truth: Truth,
}

/// What held just after a change, worked out with none of the rules.
#[derive(Clone, Copy, Default)]
pub struct Truth {
    /// The status says that our release is rolled out, rightly or not.
    pub claims_success: bool,
    /// Just as many pods as are wanted run our release, and all are ready.
    pub has_our_pods: bool,
    pub routes_only_to_ours: bool,
    pub old_pod_serves: bool,
    pub old_pod_runs: bool,
}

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

#[derive(Clone, Copy)]
enum Chore {
    CreateReplicaSet,
    CreatePod,
    Change(usize, Pod),
    Remove(usize),
    /// A controller writes what it read earlier, which may no longer be so.
    ReadForStatus,
    WriteStatus,
    ReadForSlice,
    WriteSlice,
}

#[derive(Default)]
pub struct World {
    pub log: Vec<Event>,
    /// The place in the log of each object that exists.
    pub present: BTreeMap<(Resource, String), usize>,
    pub release: u32,
    pub has_service: bool,
    /// Whether old pods ignore being told to stop.
    pub has_stubborn_pods: bool,
    generation: u32,
    replicas: usize,
    newest_set: u32,
    pods: BTreeMap<usize, Pod>,
    /// Those that stay unready until they are told to recover.
    sick: BTreeSet<usize>,
    status: Status,
    next_status: Option<Status>,
    routes: Vec<(usize, Pod)>,
    next_routes: Option<Vec<(usize, Pod)>>,
}

impl World {
    pub fn serving(random: &mut Rng) -> Self {
        let mut world = Self { replicas: random.usize(1..=2), has_service: random.u8(..3) == 0, ..Self::default() };
        if world.has_service {
            world.record(SERVICES, service(), false);
        }
        world.deploy(OURS - 1);
        while world.work(random) {}
        world.has_stubborn_pods = random.u8(..10) == 0;
        world
    }

    /// Returns the object as it was stored.
    pub fn deploy(&mut self, release: u32) -> Json {
        (self.release, self.generation) = (release, self.generation + 1);
        self.store_deployment()
    }

    pub fn get(&self, resource: Resource) -> Json {
        self.log[self.present[&(resource, "web".to_owned())]].object.clone()
    }

    /// A pod fails its probe or is evicted, or an autoscaler acts.
    pub fn suffer(&mut self, random: &mut Rng) {
        match (random.u8(..4), random.choice(self.pods.clone())) {
            (0, _) => {
                (self.replicas, self.generation) = (3 - self.replicas, self.generation + 1);
                self.store_deployment();
            }
            (1, Some((id, pod))) => self.store_pod(id, Pod { is_stopping: true, ..pod }),
            (_, Some((id, pod))) => {
                self.sick.insert(id);
                self.store_pod(id, Pod { is_ready: false, ..pod });
            }
            (_, None) => {}
        }
    }

    /// Returns whether any pod was sick.
    pub fn recover(&mut self) -> bool {
        self.sick.pop_first().is_some()
    }

    /// Whether the controller is about to say that all is well. A misfortune now makes that untrue.
    pub fn is_about_to_claim_success(&self) -> bool {
        self.next_status.is_some_and(|status| self.is_success(status)) && self.count(|pod| pod.release != OURS) == 0
    }

    fn is_success(&self, Status { generation, release, total, updated, available }: Status) -> bool {
        (generation, release) == (self.generation, OURS) && [total, updated, available] == [self.replicas; 3]
    }

    /// Does one thing that is due. Returns whether there was any.
    pub fn work(&mut self, random: &mut Rng) -> bool {
        let Some(chore) = random.choice(self.chores()) else { return false };
        match chore {
            Chore::CreateReplicaSet => {
                self.newest_set = self.release;
                self.record(REPLICA_SETS, replica_set(self.release), false);
            }
            Chore::CreatePod => {
                self.store_pod(self.log.len(), Pod { release: self.release, is_ready: false, is_stopping: false })
            }
            Chore::Change(id, pod) => self.store_pod(id, pod),
            Chore::Remove(id) => {
                let pod = self.pods.remove(&id).unwrap();
                self.record(PODS, pod.to_json(id), true);
            }
            Chore::ReadForStatus => self.next_status = Some(self.true_status()),
            Chore::WriteStatus => {
                self.status = self.next_status.take().unwrap();
                self.store_deployment();
            }
            Chore::ReadForSlice => self.next_routes = Some(self.pods.clone().into_iter().collect()),
            Chore::WriteSlice => {
                self.routes = self.next_routes.take().unwrap();
                let routes: Vec<_> = self.routes.iter().map(|(id, pod)| (format!("p{id}"), pod.serves())).collect();
                let routes: Vec<_> = routes.iter().map(|(name, serves)| (name.as_str(), *serves)).collect();
                self.record(ENDPOINT_SLICES, slice(&routes), false);
            }
        }
        true
    }

    fn chores(&self) -> Vec<Chore> {
        let (mut chores, status) = (Vec::new(), self.true_status());
        let has_set = self.newest_set == self.release;
        chores.extend((!has_set).then_some(Chore::CreateReplicaSet));
        chores.extend((has_set && status.updated < self.replicas).then_some(Chore::CreatePod));
        for (&id, &pod) in &self.pods {
            let is_unwanted = has_set && (pod.release != self.release || status.updated > self.replicas);
            let is_stuck = self.has_stubborn_pods && pod.release < OURS;
            chores.extend((pod.is_stopping && !is_stuck).then_some(Chore::Remove(id)));
            chores.extend(
                (!pod.is_stopping && is_unwanted).then_some(Chore::Change(id, Pod { is_stopping: true, ..pod })),
            );
            chores.extend(
                (!pod.is_stopping && !pod.is_ready && !self.sick.contains(&id))
                    .then_some(Chore::Change(id, Pod { is_ready: true, ..pod })),
            );
        }
        chores.extend(match self.next_status {
            Some(_) => Some(Chore::WriteStatus),
            None => (has_set && status != self.status).then_some(Chore::ReadForStatus),
        });
        let is_listed = self.routes.iter().copied().eq(self.pods.iter().map(|(id, pod)| (*id, *pod)));
        chores.extend(match self.next_routes {
            Some(_) => Some(Chore::WriteSlice),
            None => (self.has_service && !is_listed).then_some(Chore::ReadForSlice),
        });
        chores
    }

    fn count(&self, counts: impl Fn(&Pod) -> bool) -> usize {
        self.pods.values().filter(|pod| counts(pod)).count()
    }

    fn true_status(&self) -> Status {
        Status {
            generation: self.generation,
            release: self.release,
            total: self.count(|pod| !pod.is_stopping),
            updated: self.count(|pod| !pod.is_stopping && pod.release == self.release),
            available: self.count(Pod::serves),
        }
    }

    fn store_deployment(&mut self) -> Json {
        let Status { generation, release: revision, total, updated, available } = self.status;
        let status = json!({"observedGeneration": generation, "replicas": total, "updatedReplicas": updated, "availableReplicas": available});
        let containers = json!({"f:containers": {r#"k:{"name":"app"}"#: {"f:image": {}}}});
        let fields = json!({"f:spec": {"f:template": {"f:spec": containers}}});
        let deployment = release(revision)
            .set("/spec/template/spec/containers/0/image", format!("web:{}", self.release))
            .set("/spec/replicas", self.replicas)
            .set("/metadata/generation", self.generation)
            .set("/metadata/managedFields", json!([{"manager": "us", "operation": "Apply", "fieldsV1": fields}]))
            .set("/status", status);
        self.record(DEPLOYMENTS, deployment, false);
        self.get(DEPLOYMENTS)
    }

    fn store_pod(&mut self, id: usize, pod: Pod) {
        self.pods.insert(id, pod);
        self.record(PODS, pod.to_json(id), false);
    }

    fn record(&mut self, resource: Resource, object: Json, is_deletion: bool) {
        let key = (resource.clone(), object["metadata"]["name"].as_str().unwrap().to_owned());
        if is_deletion {
            self.present.remove(&key)
        } else {
            self.present.insert(key, self.log.len())
        };
        let object = object.set("/metadata/resourceVersion", (self.log.len() + 1).to_string());
        self.log.push(Event { resource, object, is_deletion, truth: self.truth() });
    }

    fn truth(&self) -> Truth {
        let mut routed = self.routes.iter().filter(|(_, pod)| pod.serves()).peekable();
        let (ours, ready) = (
            self.count(|it| it.release == OURS && !it.is_stopping),
            self.count(|it| it.release == OURS && it.serves()),
        );
        Truth {
            claims_success: self.is_success(self.status),
            has_our_pods: ours > 0 && ours == ready,
            routes_only_to_ours: routed.peek().is_some() && routed.all(|(_, pod)| pod.release == OURS),
            old_pod_serves: self.count(|pod| pod.release < OURS && !pod.is_stopping) > 0,
            old_pod_runs: self.count(|pod| pod.release < OURS) > 0,
        }
    }
}

impl Pod {
    fn serves(&self) -> bool {
        self.is_ready && !self.is_stopping
    }

    fn to_json(self, id: usize) -> Json {
        let pod = pod_of(self.release, &format!("p{id}"));
        let pod = if self.is_ready { pod } else { unready(pod) };
        if self.is_stopping { stopping(pod, 0, 30) } else { pod }
    }
}
