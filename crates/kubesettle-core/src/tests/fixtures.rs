//! Builders of objects for tests. Each gives a healthy object, which a test then edits.

use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use crate::Criteria;
use crate::json::{Json, json};
use crate::model::interest::{Filter, Interest};
use crate::model::object::{Detail, Object};
use crate::model::ownership::Ownership;
use crate::model::pin::{Pin, Write};
use crate::model::resource::{DEPLOYMENTS, Resource, namespaced};
use crate::model::store::{Seen, Store};
use crate::model::time::{Moment, Now, Tick};
use crate::recording::Mask;
use crate::rules::rulebook::WrittenRule;
use crate::rules::{Backend, Context, History, Rule, Verdict};
use crate::spec::target::TargetSpec;

pub const NAMESPACE: &str = "shop";
/// The server's time when a test begins.
pub const START: Timestamp = Timestamp::constant(1_900_000_000, 0);

pub trait Edit {
    /// Sets the field at a slash-separated path, creating the objects on the way.
    fn set(self, path: &str, value: impl Into<Json>) -> Json;
}

impl Edit for Json {
    fn set(mut self, path: &str, value: impl Into<Json>) -> Json {
        *path.split('/').skip(1).fold(&mut self, |json, step| match step.parse::<usize>() {
            Ok(index) => &mut json[index],
            Err(_) => &mut json[step],
        }) = value.into();
        self
    }
}

pub fn ago(seconds: i64) -> String {
    (START - SignedDuration::from_secs(seconds)).to_string()
}

pub fn object(name: &str, fields: Json) -> Json {
    fields.set(
        "/metadata",
        json!({"name": name, "namespace": NAMESPACE, "uid": format!("uid-{name}"), "labels": {"app": "web"}}),
    )
}

pub fn owned(object: Json, kind: &str, owner: &str) -> Json {
    object.set("/metadata/ownerReferences", json!([{"kind": kind, "uid": format!("uid-{owner}"), "controller": true}]))
}

pub fn terminating(object: Json) -> Json {
    object.set("/metadata/deletionTimestamp", ago(0))
}

/// Told to stop this many seconds after the start.
pub fn stopping(pod: Json, second: i64, grace_period: i64) -> Json {
    pod.set("/metadata/deletionTimestamp", ago(-second - grace_period))
        .set("/metadata/deletionGracePeriodSeconds", grace_period)
}

pub fn true_condition(name: &str, reason: &str) -> Json {
    json!({"type": name, "status": "True", "reason": reason})
}

pub fn pod(name: &str) -> Json {
    object(
        name,
        json!({
            "spec": {"containers": [{"name": "app", "image": "web:1", "readinessProbe": {}}]},
            "status": {
                "phase": "Running",
                "podIP": "192.0.2.1",
                "conditions": [true_condition("Ready", "")],
                "containerStatuses": [{
                    "name": "app", "image": "web:1", "containerID": "first", "ready": true,
                    "state": {"running": {"startedAt": ago(100)}},
                }],
            },
        }),
    )
}

pub fn unready(pod: Json) -> Json {
    pod.set("/status/conditions/0/status", "False").set("/status/containerStatuses/0/ready", false)
}

/// A workload called `web` whose status says that generation 2 is fully rolled out.
pub fn workload(replicas: u32) -> Json {
    let template =
        json!({"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [{"name": "app", "image": "web:1"}]}});
    object("web", json!({
        "spec": {"replicas": replicas, "selector": {"matchLabels": {"app": "web"}}, "template": template},
        "status": {"observedGeneration": 2, "replicas": replicas, "updatedReplicas": replicas, "availableReplicas": replicas},
    }))
    .set("/metadata/generation", 2)
}

fn at_revision(object: Json, revision: u32) -> Json {
    object.set("/metadata/annotations", json!({"deployment.kubernetes.io/revision": revision.to_string()}))
}

pub fn deployment(revision: u32, replicas: u32) -> Json {
    at_revision(workload(replicas), revision)
}

pub fn replica_set(revision: u32) -> Json {
    at_revision(owned(object(&format!("web-{revision}"), json!({})), "Deployment", "web"), revision)
}

pub fn job() -> Json {
    object("migrate", json!({"spec": {}, "status": {}}))
}

pub fn service() -> Json {
    object(
        "web",
        json!({"spec": {"selector": {"app": "web"}, "ports": [{"port": 80, "targetPort": 8080, "protocol": "TCP"}]}}),
    )
}

/// The slice of [`service`], with each pod's name and readiness.
pub fn slice(pods: &[(&str, bool)]) -> Json {
    let endpoint = |(name, ready): &(&str, bool)| json!({"conditions": {"ready": ready}, "targetRef": {"name": name, "uid": format!("uid-{name}")}});
    let fields = json!({
        "ports": [{"name": "", "port": 8080, "protocol": "TCP"}],
        "endpoints": pods.iter().map(endpoint).collect::<Vec<_>>(),
    });
    owned(object("web-slice", fields), "Service", "web")
        .set("/metadata/labels", json!({"kubernetes.io/service-name": "web"}))
}

pub fn false_condition(name: &str, reason: &str) -> Json {
    true_condition(name, reason).set("/status", "False")
}

/// A kind for which the plural does not matter.
pub fn kind(group: &'static str, kind: &'static str) -> Resource {
    namespaced(group, "v1", kind, "things")
}

/// Another target, called `web`.
pub fn backend(resource: Resource, verdict: Verdict) -> Backend {
    let (object, verdict) = (TargetSpec::named(resource, NAMESPACE, "web").reference(), Some(verdict));
    let (refusal, live, is_aside, is_skipped, is_rolling_out, settled_at, draining_since) = Default::default();
    Backend {
        object,
        verdict,
        refusal,
        live,
        replaced: None,
        is_aside,
        is_skipped,
        is_rolling_out,
        settled_at,
        draining_since,
    }
}

pub fn ownership() -> Ownership {
    Ownership { manager: "us".into(), take_over: Vec::new(), force: false }
}

/// Such as `pods/a` or `pods app=web`.
pub fn describe(interest: &Interest) -> String {
    match &interest.filter {
        Filter::Name(name) => format!("{}/{name}", interest.resource.plural),
        Filter::Labels(selector) => format!("{} {selector}", interest.resource.plural).trim_end().to_owned(),
    }
}

/// What one call of a rule is given.
#[derive(Clone)]
pub struct Scene {
    resource: Resource,
    live: Json,
    pinned: Option<Json>,
    before: Option<Json>,
    manifest: Option<Json>,
    related: Vec<(Resource, Vec<Json>)>,
    backends: Vec<Backend>,
    history: History,
    criteria: Criteria,
    elapsed: Duration,
}

impl Scene {
    pub fn of(resource: Resource, live: Json) -> Self {
        let (related, backends, history, criteria, elapsed) = Default::default();
        Self {
            resource,
            live,
            pinned: None,
            before: None,
            manifest: None,
            related,
            backends,
            history,
            criteria,
            elapsed,
        }
    }

    /// The objects are trimmed as real ones are, so a rule that reads a dropped field fails its test.
    pub fn with(mut self, resource: Resource, objects: impl IntoIterator<Item = Json>) -> Self {
        self.related.push((resource, Vec::from_iter(objects)));
        self
    }

    pub fn by(self, criteria: Criteria) -> Self {
        Self { criteria, ..self }
    }

    pub fn pinned(self, pinned: Json) -> Self {
        Self { pinned: Some(pinned), ..self }
    }

    pub fn before(self, before: Json) -> Self {
        Self { before: Some(before), ..self }
    }

    pub fn manifest(self, manifest: Json) -> Self {
        Self { manifest: Some(manifest), ..self }
    }

    pub fn backend(self, settled: bool) -> Self {
        self.relying_on(backend(DEPLOYMENTS, if settled { Verdict::ready("up") } else { Verdict::progressing("down") }))
    }

    pub fn relying_on(mut self, backend: Backend) -> Self {
        self.backends.push(backend);
        self
    }

    /// This long after the pin.
    pub fn after(self, seconds: u64) -> Self {
        Self { elapsed: Duration::from_secs(seconds), ..self }
    }

    /// It has been seen so in between.
    pub fn by_way_of(mut self, earlier: Json) -> Self {
        let read = |json: &Json| Object::new(json.clone(), &self.resource, Detail::Full);
        self.history.note(&read(&earlier), &read(self.pinned.as_ref().unwrap_or(&self.live)));
        self
    }

    pub fn after_a_working_pod(mut self) -> Self {
        self.history.had_working_pod = true;
        self
    }

    pub fn verdict(self) -> Verdict {
        let read = |json: Json| Arc::new(Object::new(json, &self.resource, Detail::Full));
        let (before, at) = (self.before.map(read), Moment::default());
        let write = Write {
            ownership: Arc::new(ownership()),
            fields: Json::Null,
            created: before.is_none(),
            before,
            is_the_callers: false,
        };
        let object = read(self.pinned.unwrap_or(self.live.clone()));
        let pin = Pin { object, at: Tick::default(), moment: at, write: Some(write) };
        let live = Seen { object: read(self.live), at };
        let manifest = self.manifest.map(read);
        let mut history = self.history;
        history.note(&live.object, &pin.object);
        let rule = Rule::of(&self.resource);
        let asked_for = (rule.related)(&self.resource, &live.object, &pin.object).into_iter();
        let asked_for: Vec<_> =
            asked_for.map(|(it, filter)| Interest::new(it, None, filter, Detail::Related)).collect();
        let mut stores = Vec::new();
        for (resource, objects) in self.related {
            let mut store = Store::default();
            objects
                .into_iter()
                .for_each(|json| drop(store.insert(Arc::new(Object::new(json, &resource, Detail::Related)), at)));
            stores.push((resource, store));
        }
        let store = |interest: &Interest| stores.iter().find(|(resource, _)| *resource == interest.resource);
        let cx = Context {
            resource: &self.resource,
            live: &live,
            pin: &pin,
            manifest: manifest.as_deref(),
            history,
            related: asked_for.iter().filter_map(|interest| Some((interest, &store(interest)?.1))).collect(),
            backends: &self.backends,
            criteria: &self.criteria,
            is_one_look: false,
            now: Now::new(Moment(self.elapsed), Some(START + self.elapsed)),
        };
        rule.decide_after(&WrittenRule::all_for(&self.resource, &self.criteria), &cx)
    }

    /// With its objects as a recording without details has them.
    pub fn recorded(mut self) -> Self {
        let mut mask = Mask::new(Arc::default(), false, self.criteria.clone());
        let versions = [&mut self.pinned, &mut self.before, &mut self.manifest].into_iter().flatten();
        versions.chain([&mut self.live]).for_each(|json| *json = mask.object(json, &self.resource));
        for (resource, objects) in &mut self.related {
            objects.iter_mut().for_each(|json| *json = mask.object(json, resource));
        }
        self
    }

    /// Checks the verdict, written as `STATE: MESSAGE [WARNING]…`, and that a replay would come to the same state.
    #[track_caller]
    pub fn gives(self, expected: &str) {
        let (verdict, replayed) = (self.clone().verdict(), self.recorded().verdict());
        let warnings: String = verdict.warnings.iter().map(|warning| format!(" [{}]", warning.name)).collect();
        assert_eq!(format!("{}: {}{warnings}", verdict.state, verdict.message), expected);
        assert_eq!(verdict.settled, expected.starts_with("ready") || expected.ends_with(']'), "{expected}");
        assert_eq!(
            (replayed.state, replayed.settled),
            (verdict.state, verdict.settled),
            "replay: {}",
            replayed.message
        );
    }
}
