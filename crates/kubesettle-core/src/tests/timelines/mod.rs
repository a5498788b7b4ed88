//! Whole commands, run against an in-memory cluster on a clock that the test owns.

mod costs;
mod deleting;
mod diagnoses;
mod forwarding;
mod goals;
mod growth;
mod histories;
mod old_pods;
mod operators;
mod ordering;
mod patience;
mod plans;
mod probes;
mod reading;
mod recorded;
mod rollouts;
mod services;
mod simulation;
mod swaps;
mod trouble;
mod writing;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use self::recorded::RecordedRun;
use super::fixtures::{Edit, NAMESPACE, START, deployment, describe, owned, ownership, pod, replica_set};
use crate::commands::apply::planned::Planned;
use crate::commands::forward::Routes;
use crate::commands::task::Task;
use crate::commands::{Input, Output, Settings};
use crate::json::{Json, json};
use crate::model::interest::Interest;
use crate::model::object::{Object, ResourceVersion};
use crate::model::resource::{DEPLOYMENTS, PODS, REPLICA_SETS, Resource};
use crate::model::time::{Moment, Now};
use crate::ordering::annotations::{Hook, OrderingAnnotations, Precedence};
use crate::ordering::{IfMissing, Unplaced, arrange};
use crate::session::request::{Applied, ApplyRequest, DeleteRequest, Reply, Request, RequestId};
use crate::spec::annotations::WaitAnnotations;
use crate::spec::goal::Goal;
use crate::spec::target::TargetSpec;
use crate::tracker::Effect;
use crate::tracker::diagnoser::logs::{LogNews, LogRequest};
use crate::tracker::selection::{Scope, Subjects};
use crate::tracker::stream::{Observation, StreamId};
use crate::{Criteria, Location, Outcome, Report, Update};

const DEADLINE: u64 = 600;

/// The cluster before the command begins.
#[derive(Default)]
struct Cluster {
    objects: BTreeMap<(Resource, String), Json>,
    version: u64,
    /// The time that earlier commands have taken.
    age: Duration,
    denied: Vec<String>,
    criteria: Criteria,
    dry_run: bool,
    follows_logs: bool,
    /// What each pod's containers have printed, by the pod's name.
    logs: BTreeMap<String, Vec<String>>,
}

fn key(resource: &Resource, object: &Json) -> (Resource, String) {
    (resource.clone(), format!("{}/{}", object["metadata"]["namespace"], object["metadata"]["name"]))
}

fn spec(resource: &Resource, object: &Json) -> TargetSpec {
    let field = |name: &str| object["metadata"][name].as_str().unwrap_or_default();
    TargetSpec::named(resource.clone(), field("namespace"), field("name"))
}

fn from_manifest(resource: &Resource, manifest: &Json) -> TargetSpec {
    let mut target = spec(resource, manifest).with_manifest(manifest, Location::new("app.yaml", 1));
    target.directives = WaitAnnotations::read(&manifest["metadata"]["annotations"], &resource.kind).unwrap();
    target
}

/// In the order that their annotations ask for, for the run of this name.
fn planned(manifests: impl IntoIterator<Item = (Resource, Json)>, run: &str) -> Vec<Planned> {
    let plan = |(resource, body)| Planned::new(from_manifest(&resource, &body), body, false);
    let mut objects: Vec<_> = manifests.into_iter().map(plan).collect();
    let cues: Vec<_> = objects
        .iter()
        .map(|it| OrderingAnnotations::read(&it.body["metadata"]["annotations"], Precedence::Argo).unwrap())
        .collect();
    let phase = |cues: &OrderingAnnotations| cues.hook.as_ref().map(Hook::earliest_phase).unwrap_or_default();
    let unplaced =
        objects.iter().zip(&cues).map(|(it, cues)| Unplaced { target: &it.target, cues, phase: phase(cues) });
    let places = arrange(&unplaced.collect::<Vec<_>>(), IfMissing::Refuse).unwrap();
    for ((planned, place), cues) in objects.iter_mut().zip(places).zip(&cues) {
        planned.place = place;
        planned.replace_as_asked(cues, false, run).unwrap();
    }
    objects
}

/// The objects with the label `app=web`.
fn labelled(resource: Resource, goal: Goal) -> Subjects {
    let scope = Scope { namespace: Some(NAMESPACE.into()), labels: "app=web".parse().unwrap(), ..Scope::default() };
    Subjects::Selected(vec![resource], scope, goal)
}

/// Revision `n` of the Deployment, at generation `n` with image `web:n`, and a status that says it is done.
fn release(n: u32) -> Json {
    let image = format!("web:{n}");
    let at_generation = deployment(n, 1).set("/metadata/generation", n).set("/status/observedGeneration", n);
    at_generation.set("/spec/template/spec/containers/0/image", image)
}

fn pod_of(revision: u32, name: &str) -> Json {
    owned(pod(name), "ReplicaSet", &format!("web-{revision}"))
}

impl Cluster {
    /// With release 1 fully rolled out, on the pod `old`.
    fn serving() -> Self {
        Self::default().with(DEPLOYMENTS, release(1)).with(REPLICA_SETS, replica_set(1)).with(PODS, pod_of(1, "old"))
    }

    fn with(mut self, resource: Resource, object: Json) -> Self {
        self.store(&resource, object);
        self
    }

    /// Refuses to list this plural, or with `*/` before it, to do so across namespaces.
    fn denying(mut self, plural: &str) -> Self {
        self.denied.push(plural.to_owned());
        self
    }

    fn store(&mut self, resource: &Resource, object: Json) -> (Json, Option<Json>) {
        self.version += 1;
        let object = object.set("/metadata/resourceVersion", self.version.to_string());
        (object.clone(), self.objects.insert(key(resource, &object), object))
    }

    fn apply(self, manifests: impl IntoIterator<Item = (Resource, Json)>) -> Timeline {
        let (objects, dry_run) = (planned(manifests, "now"), self.dry_run);
        self.start(Task::Apply { objects, ownership: ownership(), dry_run })
    }

    fn wait(self, resource: Resource, name: &str) -> Timeline {
        self.wait_for(vec![TargetSpec::named(resource, NAMESPACE, name)])
    }

    fn wait_for(self, targets: Vec<TargetSpec>) -> Timeline {
        self.start(Task::Wait { subjects: Subjects::Objects(targets), looks_once: false })
    }

    fn settings(&self) -> Settings {
        let deadline = Moment(Duration::from_secs(DEADLINE));
        Settings {
            criteria: self.criteria.clone(),
            deadline,
            follows_logs: self.follows_logs,
            concurrency: crate::commands::DEFAULT_CONCURRENCY,
        }
    }

    fn start(self, task: Task) -> Timeline {
        let run = RecordedRun::new(task, self.settings());
        let (moment, watches, lagging, writes, deletions, updates, lists, report) = Default::default();
        let (others, permit, routes) = Default::default();
        let mut timeline = Timeline {
            cluster: self,
            run,
            moment,
            watches,
            lagging,
            writes,
            deletions,
            others,
            permit,
            routes,
            updates,
            lists,
            report,
        };
        timeline.advance();
        timeline
    }
}

struct Watch {
    interest: Interest,
    backlog: Vec<Observation>,
}

impl Watch {
    fn read(&self, resource: &Resource, json: &Json) -> Option<Arc<Object>> {
        let has_fields = self.interest.fields.split_once('=').is_none_or(|(field, value)| json[field] == value);
        has_fields
            .then(|| self.interest.read(json.clone()))
            .filter(|it| self.interest.resource == *resource && self.interest.includes(it))
    }
}

/// A command under way. Lists are answered at once with the truth; events wait while their resource lags.
struct Timeline {
    cluster: Cluster,
    run: RecordedRun,
    moment: Moment,
    watches: BTreeMap<StreamId, Watch>,
    lagging: Vec<Resource>,
    /// Those not answered yet.
    writes: Vec<(RequestId, ApplyRequest)>,
    deletions: Vec<(RequestId, DeleteRequest)>,
    others: Vec<(RequestId, Request)>,
    permit: Option<Moment>,
    routes: Option<Routes>,
    updates: Vec<Update>,
    lists: Vec<String>,
    report: Option<Report>,
}

impl Timeline {
    fn now(&self) -> Now {
        Now::new(self.moment, Some(START + self.cluster.age + self.moment.0))
    }

    fn advance(&mut self) -> &mut Self {
        let mut has_news = true;
        while has_news && self.report.is_none() {
            let now = self.now();
            let flowing = self.watches.iter_mut().filter(|(_, it)| !self.lagging.contains(&it.interest.resource));
            for (id, watch) in flowing {
                watch.backlog.drain(..).for_each(|event| self.run.handle(Input::Observed(*id, event), now));
            }
            let outputs;
            (outputs, self.report) = self.run.advance(now);
            has_news = !outputs.is_empty();
            for output in outputs {
                match output {
                    Output::Effect(Effect::Open(id, interest)) => self.list(id, *interest),
                    Output::Effect(Effect::Close(id)) => drop(self.watches.remove(&id)),
                    Output::Effect(Effect::ReadSecrets(_)) => {}
                    Output::Effect(Effect::ReadLog(id, request)) => self.read_log(id, &request),
                    Output::Effect(Effect::Update(update)) => self.updates.push(update),
                    Output::Send(id, request) => match *request {
                        Request::Apply(apply) => self.writes.push((id, apply)),
                        Request::Delete(delete) => self.deletions.push((id, delete)),
                        other => self.others.push((id, other)),
                    },
                    Output::Swapping(_) | Output::JobEnded { .. } => {}
                    Output::Cancel(id) => self.forget(id),
                    Output::Permit(until) => self.permit = Some(until),
                    Output::Route(routes) => self.routes = Some(routes),
                }
            }
        }
        self
    }

    fn forget(&mut self, id: RequestId) {
        self.writes.retain(|(sent, _)| *sent != id);
        self.deletions.retain(|(sent, _)| *sent != id);
        self.others.retain(|(sent, _)| *sent != id);
    }

    fn list(&mut self, id: StreamId, interest: Interest) {
        self.lists.push(describe(&interest));
        let plural = &interest.resource.plural;
        let is_denied = |it: &String| it == plural || interest.namespace.is_none() && *it == format!("*/{plural}");
        if self.cluster.denied.iter().any(is_denied) {
            return self.run.handle(Input::Observed(id, Observation::Denied("forbidden".into())), self.now());
        }
        let watch = Watch { interest, backlog: Vec::new() };
        let items = self.cluster.objects.iter().filter_map(|((resource, _), json)| watch.read(resource, json));
        let end = Observation::ListEnded(ResourceVersion(self.cluster.version.to_string()));
        for observation in [Observation::ListStarted].into_iter().chain(items.map(Observation::Seen)).chain([end]) {
            self.run.handle(Input::Observed(id, observation), self.now());
        }
        self.watches.insert(id, watch);
    }

    fn read_log(&mut self, id: StreamId, request: &LogRequest) {
        self.lists.push(format!("logs/{}{}", request.pod, if request.previous { " previous" } else { "" }));
        let news = match self.cluster.logs.get(&request.pod) {
            Some(lines) => vec![LogNews::Lines(lines.clone()), LogNews::Ended],
            None => vec![LogNews::Unavailable("no such pod".into())],
        };
        news.into_iter().for_each(|news| self.run.handle(Input::Logged(id, news), self.now()));
    }

    /// Moves the clock, and wakes the command only when it has asked to be woken.
    fn at(&mut self, seconds: u64) -> &mut Self {
        self.until(Moment(Duration::from_secs(seconds)))
    }

    fn until(&mut self, until: Moment) -> &mut Self {
        while self.report.is_none() && self.run.next_wake() <= until {
            self.moment = self.run.next_wake();
            self.advance();
        }
        self.moment = until;
        self
    }

    fn change(&mut self, resource: &Resource, object: Json) -> Json {
        let (object, previous) = self.cluster.store(resource, object);
        for watch in self.watches.values_mut() {
            let has_left = previous.as_ref().is_some_and(|previous| watch.read(resource, previous).is_some());
            match watch.read(resource, &object) {
                Some(seen) => watch.backlog.push(Observation::Seen(seen)),
                None if has_left => {
                    let last = Object::new(object.clone(), resource, watch.interest.detail);
                    watch.backlog.push(Observation::Deleted(Arc::new(last)));
                }
                None => {}
            }
        }
        object
    }

    fn put(&mut self, resource: Resource, object: Json) -> &mut Self {
        self.change(&resource, object);
        self.advance()
    }

    /// Deletes it, with this as its last state.
    fn remove(&mut self, resource: Resource, object: Json) -> &mut Self {
        let (object, _) = self.cluster.store(&resource, object);
        self.cluster.objects.remove(&key(&resource, &object));
        for watch in self.watches.values_mut() {
            watch.backlog.extend(watch.read(&resource, &object).map(Observation::Deleted));
        }
        self.advance()
    }

    fn lag(&mut self, resource: Resource) -> &mut Self {
        self.lagging.push(resource);
        self
    }

    fn catch_up(&mut self, resource: Resource) -> &mut Self {
        self.lagging.retain(|lagging| *lagging != resource);
        self.advance()
    }

    fn tell(&mut self, resource: Resource, observation: Observation) -> &mut Self {
        for (id, _) in self.watches.iter().filter(|(_, watch)| watch.interest.resource == resource) {
            self.run.handle(Input::Observed(*id, observation.clone()), self.now());
        }
        self.advance()
    }

    fn unanswered(&self) -> Vec<String> {
        self.writes.iter().map(|(_, write)| write.target.reference().to_string()).collect()
    }

    /// Replies to the oldest write that has no final answer.
    fn reply(&mut self, reply: Reply) -> &mut Self {
        let id = self.writes[0].0;
        if !matches!(reply, Reply::Retrying(_) | Reply::Warning(_)) {
            self.writes.remove(0);
        }
        self.run.handle(Input::Replied(id, reply), self.now());
        self.advance()
    }

    /// Stores the result of the oldest write, and gives the reply, which owns the image of the container `app`.
    fn commit(&mut self, result: Json) -> Reply {
        let resource = self.writes[0].1.target.resource.clone();
        let created = !self.cluster.objects.contains_key(&key(&resource, &result));
        let containers = json!({"f:containers": {r#"k:{"name":"app"}"#: {"f:image": {}}}});
        let fields = json!({"f:spec": {"f:template": {"f:spec": containers}}});
        let managed = json!([{"manager": "us", "operation": "Apply", "fieldsV1": fields}]);
        let object = self.change(&resource, result.set("/metadata/managedFields", managed));
        Reply::Applied(Applied { object, created, before: None })
    }

    fn accept(&mut self, result: Json) -> &mut Self {
        let reply = self.commit(result);
        self.reply(reply)
    }

    /// The command goes on, and the last thing that it told the user contains this.
    #[track_caller]
    fn waits(&mut self, for_what: &str) -> &mut Self {
        assert_eq!(self.report, None);
        let last = self.updates.iter().rev().find_map(|update| match update {
            Update::Judged(report) => Some(&*report.message),
            Update::Notice { message: text, .. } => Some(text),
            Update::Unselected { .. } => Some("no longer selected"),
            _ => None,
        });
        assert!(last.is_some_and(|last| last.contains(for_what)), "expected {for_what:?}, but it last said {last:?}");
        self
    }

    /// Checks the report, with each object written as `NAME: MESSAGE [WARNING]…`.
    #[track_caller]
    fn ends(&mut self, outcome: Outcome, objects: &[&str]) -> &Report {
        let Some(report) = &self.report else { panic!("it has not ended; it last said {:?}", self.updates.last()) };
        let lines = report.objects.iter().map(|it| {
            let warnings: String = it.warnings.iter().map(|warning| format!(" [{}]", warning.name)).collect();
            format!("{}: {}{warnings}", it.object.name, it.message)
        });
        assert_eq!((report.outcome, lines.collect::<Vec<_>>().join("\n")), (outcome, objects.join("\n")));
        self.run.assert_replays_as(&self.updates, report);
        report
    }
}
