//! A cluster that answers requests and runs controllers by itself, in an order that a seed decides, with faults.

use std::time::Duration;

use super::{Cluster, Timeline, key};
use crate::Report;
use crate::commands::Input;
use crate::commands::task::Task;
use crate::json::{Json, json};
use crate::model::resource::{JOBS, PODS, REPLICATION_CONTROLLERS, Resource};
use crate::session::request::{Applied, PlainRequest, Reply, Request, RequestId, Verb};
use crate::spec::target::TargetSpec;
use crate::tests::fixtures::{Edit, NAMESPACE, object, pod, terminating, true_condition, unready, workload};

const BEAT: Duration = Duration::from_millis(20);

/// What befalls one attempt at a request.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// The process is killed, and the request never arrives.
    CrashBefore,
    /// The request is carried out, and the process is killed before it hears of that.
    CrashAfter,
    /// It is refused for now, and tried again.
    NotYet,
    /// It is carried out, and tried again as the reply is lost.
    LostReply,
    /// It is refused for good.
    Refusal,
}

pub const FAULTS: [Fault; 5] = [Fault::CrashBefore, Fault::CrashAfter, Fault::NotYet, Fault::LostReply, Fault::Refusal];

/// A ReplicationController with no status. The pods of one with the image `broken` never become ready.
pub fn controller(name: &str, replicas: u32, image: &str) -> Json {
    let spec = workload(replicas)["spec"]
        .clone()
        .set("/selector", json!({"app": name}))
        .set("/template/metadata/labels/app", name);
    object(name, json!({"spec": spec.set("/template/spec/containers/0/image", image)})).set("/metadata/generation", 1)
}

pub fn target(resource: Resource, name: &str) -> TargetSpec {
    TargetSpec::named(resource, NAMESPACE, name)
}

fn is_ready(pod: &Json) -> bool {
    pod["status"]["conditions"][0]["status"] == "True"
}

fn is_stopping(object: &Json) -> bool {
    object["metadata"]["deletionTimestamp"].is_string()
}

impl Cluster {
    pub(super) fn get(&self, resource: &Resource, name: &str) -> Option<&Json> {
        self.objects.get(&key(resource, &object(name, json!({}))))
    }

    fn all<'a>(&'a self, resource: &Resource) -> impl Iterator<Item = &'a Json> + use<'a> {
        let resource = resource.clone();
        self.objects.iter().filter(move |((of, _), _)| *of == resource).map(|(_, object)| object)
    }

    fn pods_of<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Json> {
        self.all(&PODS).filter(move |pod| pod["metadata"]["labels"]["app"] == name)
    }

    /// How many pods the controller has, and how many of them serve.
    pub(super) fn alive_and_ready(&self, name: &str) -> (usize, usize) {
        (self.pods_of(name).count(), self.pods_of(name).filter(|pod| is_ready(pod) && !is_stopping(pod)).count())
    }

    /// What the controllers and the kubelet could do next: each an object to store, or with `false` to remove.
    fn chores(&self) -> Vec<(Resource, Json, bool)> {
        let mut chores = Vec::new();
        for set in self.all(&REPLICATION_CONTROLLERS) {
            let (name, wanted) = (set["metadata"]["name"].as_str().unwrap(), set["spec"]["replicas"].as_u64().unwrap());
            let staying: Vec<_> = self.pods_of(name).filter(|pod| !is_stopping(pod)).collect();
            let (count, ready) = (staying.len() as u64, self.alive_and_ready(name).1);
            let status = json!({"observedGeneration": set["metadata"]["generation"], "replicas": count, "availableReplicas": ready});
            if count < wanted {
                let owner =
                    json!([{"kind": "ReplicationController", "uid": set["metadata"]["uid"], "controller": true}]);
                let new = unready(pod(&format!("{name}-{}", self.version))).set("/metadata/labels/app", name);
                let image = set["spec"]["template"]["spec"]["containers"][0]["image"].clone();
                chores.push((
                    PODS,
                    new.set("/metadata/ownerReferences", owner).set("/spec/containers/0/image", image),
                    true,
                ));
            } else if let Some(victim) = staying.iter().min_by_key(|pod| is_ready(pod)).filter(|_| count > wanted) {
                chores.push((PODS, terminating((*victim).clone()), true));
            }
            chores.extend(
                (set["status"] != status).then(|| (REPLICATION_CONTROLLERS, set.clone().set("/status", status), true)),
            );
        }
        for pod in self.all(&PODS) {
            if is_stopping(pod) {
                chores.push((PODS, pod.clone(), false));
            } else if !is_ready(pod) && pod["spec"]["containers"][0]["image"] != "broken" {
                chores.push((
                    PODS,
                    pod.clone().set("/status", crate::tests::fixtures::pod("")["status"].clone()),
                    true,
                ));
            }
        }
        let ending =
            |job: &Json| true_condition(if job["spec"]["fails"] == true { "Failed" } else { "Complete" }, "Ended");
        let running = self.all(&JOBS).filter(|job| job["status"]["conditions"].is_null());
        chores.extend(running.map(|job| (JOBS, job.clone().set("/status/conditions", json!([ending(job)])), true)));
        chores
    }

    /// Lets the controllers finish, with no command running.
    pub(super) fn at_rest(mut self) -> Self {
        while let Some((resource, object, stays)) = self.chores().pop() {
            self.store(&resource, object.clone());
            if !stays {
                self.objects.remove(&key(&resource, &object));
            }
        }
        self
    }
}

/// A JSON merge patch.
fn merge(json: &mut Json, patch: &Json) {
    match patch.as_object() {
        None => *json = patch.clone(),
        Some(fields) => {
            for (name, value) in fields {
                merge(&mut json[name], value);
                json.as_object_mut().unwrap().retain(|_, value| !value.is_null());
            }
        }
    }
}

/// What a test adds to the cluster.
pub trait Scenario {
    /// The task of a plan's step.
    fn task(&self, _step: usize, _run: &str) -> Task {
        panic!("this is not a plan")
    }

    /// Called after each change of the cluster.
    fn check(&mut self, cluster: &Cluster);

    /// For the attempt with this number, counted over all runs.
    fn fault(&mut self, attempt: usize, request: &Request) -> Option<Fault>;
}

pub struct Simulation<S> {
    pub cluster: Cluster,
    pub scenario: S,
    pub attempts: usize,
    seed: u64,
}

impl<S: Scenario> Simulation<S> {
    pub fn new(cluster: Cluster, scenario: S, seed: u64) -> Self {
        Self { cluster: cluster.at_rest(), scenario, attempts: 0, seed }
    }

    fn pick(&mut self, among: usize) -> usize {
        self.seed = self.seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.seed >> 33) as usize % among
    }

    /// `None` if the process was killed. A run that ends must also replay to the same.
    pub fn run(&mut self, task: Task) -> Option<Report> {
        let mut run = std::mem::take(&mut self.cluster).start(task);
        while run.report.is_none() && self.beat(&mut run) {
            self.scenario.check(&run.cluster);
        }
        self.scenario.check(&run.cluster);
        if let Some(report) = &run.report {
            run.run.assert_replays_as(&run.updates, report);
        }
        self.cluster = Cluster { age: run.cluster.age + run.moment.0, ..run.cluster };
        run.report
    }

    /// Lets one thing happen. Returns whether the process lives.
    fn beat(&mut self, run: &mut Timeline) -> bool {
        let writes = run.writes.drain(..).map(|(id, write)| (id, Request::Apply(write)));
        run.others.extend(writes.chain(run.deletions.drain(..).map(|(id, it)| (id, Request::Delete(it)))));
        let mut chores = run.cluster.chores();
        if run.others.is_empty() && chores.is_empty() && run.lagging.is_empty() {
            run.until(run.run.next_wake());
            return true;
        }
        match self.pick(8) {
            0 => drop(run.lag([PODS, REPLICATION_CONTROLLERS, JOBS][self.pick(3)].clone())),
            1 | 2 if let Some(resource) = run.lagging.pop() => drop(run.catch_up(resource)),
            3 | 4 if !chores.is_empty() => match chores.swap_remove(self.pick(chores.len())) {
                (resource, object, true) => drop(run.put(resource, object)),
                (resource, object, false) => drop(run.remove(resource, object)),
            },
            5.. if !run.others.is_empty() => {
                let (id, request) = run.others.remove(self.pick(run.others.len()));
                return self.attempt(run, id, request);
            }
            _ => {}
        }
        run.until(run.moment + BEAT);
        true
    }

    fn attempt(&mut self, run: &mut Timeline, id: RequestId, request: Request) -> bool {
        assert!(
            !request.needs_permit() || run.permit.is_none_or(|until| run.moment < until),
            "a write outlived the Lease"
        );
        self.attempts += 1;
        let fault = self.scenario.fault(self.attempts - 1, &request);
        let is_carried_out = matches!(fault, None | Some(Fault::CrashAfter | Fault::LostReply));
        let answer = is_carried_out.then(|| self.answer(run, &request));
        let reply = match fault {
            Some(Fault::CrashBefore | Fault::CrashAfter) => return false,
            Some(Fault::NotYet | Fault::LostReply) => {
                run.others.push((id, request));
                Reply::Retrying("not yet ready to handle request".into())
            }
            _ => answer.unwrap_or(Reply::Refused("denied".into())),
        };
        run.run.handle(Input::Replied(id, reply), run.now());
        run.advance();
        true
    }

    fn answer(&self, run: &mut Timeline, request: &Request) -> Reply {
        let Some(TargetSpec { resource, name, .. }) = request.target() else {
            let Request::Prepare { step, run, .. } = request else { unreachable!() };
            return Reply::Prepared(Box::new(self.scenario.task(*step, run)));
        };
        let live = run.cluster.get(resource, name).cloned();
        let mut write = |patch: &Json, replaces: bool| {
            let fresh = object(name, json!({})).set("/metadata/uid", format!("{name}-{}", run.cluster.version));
            let mut next = live.clone().filter(|_| !replaces).unwrap_or(fresh.clone());
            merge(&mut next, patch);
            let before = live.as_ref().unwrap_or(&fresh);
            let generation =
                before["metadata"]["generation"].as_u64().unwrap_or(0) + u64::from(before["spec"] != next["spec"]);
            let next =
                next.set("/metadata/uid", before["metadata"]["uid"].clone()).set("/metadata/generation", generation);
            if Some(&next) == live.as_ref() { next } else { run.change(resource, next) }
        };
        let is_stale = |body: &Json| {
            let expected = &body["metadata"]["resourceVersion"];
            expected.is_string() && live.as_ref().is_some_and(|live| live["metadata"]["resourceVersion"] != *expected)
        };
        let (verb, is_scale) = match request {
            Request::Plain(PlainRequest { verb, is_scale, .. }) => (verb, *is_scale),
            Request::Apply(apply) => {
                if apply.dry_run {
                    return Reply::Uncheckable;
                }
                let mut body = apply.body.clone();
                body.as_object_mut().unwrap().remove("status");
                return Reply::Applied(Applied { object: write(&body, false), created: live.is_none(), before: None });
            }
            Request::Delete(delete) => {
                if let Some(live) = live.filter(|live| live["metadata"]["uid"].as_str() == delete.uid.as_deref()) {
                    run.remove(resource.clone(), live);
                }
                return Reply::Deleted;
            }
            Request::Prepare { .. } | Request::Contents(_) | Request::Reach(_) => unreachable!(),
        };
        let object = match (verb, &live) {
            (Verb::List | Verb::ListByFields(_), _) => {
                return Reply::Answered(json!({"items": run.cluster.all(resource).collect::<Vec<_>>()}));
            }
            (Verb::Create(_), Some(_)) => return Reply::Conflict,
            (Verb::Create(body), None) => write(body, true),
            (_, None) => return Reply::Missing("not found".into()),
            (Verb::Get, Some(live)) => live.clone(),
            (Verb::Replace(body) | Verb::Patch(body), _) if is_stale(body) => return Reply::Conflict,
            (Verb::Replace(body), _) => write(body, true),
            (Verb::Patch(patch), _) => write(patch, false),
        };
        let scale = || json!({"metadata": object["metadata"], "spec": {"replicas": object["spec"]["replicas"]}});
        Reply::Answered(if is_scale { scale() } else { object })
    }
}
