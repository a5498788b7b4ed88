//! Judges objects that the caller has already read. They answer the tracker's lists in place of a cluster.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use serde::Serialize;

use crate::diagnoser::logs::LogEvent;
use crate::json::{Json, text};
use crate::model::interest::Interest;
use crate::model::object::ResourceVersion;
use crate::model::resource::{CRDS, Resource, WELL_KNOWN, group_of};
use crate::model::time::{Moment, Now};
use crate::session::{DEFAULT_CONCURRENCY, Input, Output, Run, Settings};
use crate::spec::goal::Goal;
use crate::spec::target::TargetSpec;
use crate::task::Task;
use crate::tracker::Effect;
use crate::tracker::selection::Subjects;
use crate::tracker::stream::Observation;
use crate::{Condition, Criteria, InputError, ObjectReport, Report};

/// One object as it was read from a cluster, and the related objects that its rule reads.
///
/// [`judge`](Self::judge) applies the rules of a wait to it once, with no I/O. Use it in code that must not wait, such
/// as an operator's reconcile loop.
///
/// Nothing is remembered from one snapshot to the next. So a crash loop is a finding that never turns into a failure,
/// and an old pod is waited for without limit.
///
/// # Examples
///
/// ```no_run
/// use std::time::SystemTime;
///
/// use kubesettle_core::{Criteria, InputError, Snapshot};
/// use serde_json::Value;
///
/// fn has_settled(deployment: &Value, replica_sets: &[Value], pods: &[Value]) -> Result<bool, InputError> {
///     let report = Snapshot::new(deployment)?
///         .with_related("apps/v1", "ReplicaSet", replica_sets)?
///         .with_related("v1", "Pod", pods)?
///         .judge(&Criteria::default(), SystemTime::now())?;
///     Ok(report.settled)
/// }
/// ```
#[derive(Clone)]
pub struct Snapshot {
    object: Json,
    kinds: Vec<Kind>,
    conditions: Vec<Condition>,
}

/// The objects of one kind that were given.
#[derive(Clone)]
pub struct Kind {
    /// Its group, which is empty for the core group.
    pub group: String,
    /// The kind, such as `Pod`.
    pub name: String,
    /// The objects, of which there can be none.
    pub objects: Vec<Json>,
    /// Whether an object that is not among them does not exist. Otherwise a list that finds none counts as refused.
    pub is_complete: bool,
}

impl Snapshot {
    /// Takes a snapshot of an object of any type that serializes with its `apiVersion`, `kind` and `metadata`.
    ///
    /// After a write, give the server's reply. A copy from a cache may be from before the write, and ready.
    ///
    /// # Errors
    ///
    /// If the object cannot be serialized as JSON, or lacks `apiVersion`, `kind` or `metadata.name`.
    pub fn new(object: &impl Serialize) -> Result<Self, InputError> {
        let object = to_json(object)?;
        let is_missing = |path: &&str| text(path.split('.').fold(&object, |json, field| &json[field])).is_empty();
        match ["apiVersion", "kind", "metadata.name"].into_iter().find(is_missing) {
            Some(missing) => Err(InputError::new(format!("the object has no {missing}"))),
            None => Ok(Self { object, kinds: Vec::new(), conditions: Vec::new() }),
        }
    }

    /// Adds objects of one kind that its rule reads, such as the ReplicaSets and Pods of a Deployment.
    ///
    /// Give all that may belong to it: the others are ignored, and an empty list means that it has none. For
    /// a kind that is not given, the status alone decides, with the warning `skipped-check`.
    ///
    /// # Errors
    ///
    /// If an object cannot be serialized as JSON, lacks `metadata`, or is of another kind.
    pub fn with_related(
        mut self,
        api_version: &str,
        kind: &str,
        objects: impl IntoIterator<Item = impl Serialize>,
    ) -> Result<Self, InputError> {
        let objects = objects.into_iter().map(|object| to_json(&object)).collect::<Result<Vec<_>, _>>()?;
        if let Some(other) = objects.iter().filter_map(|object| object["kind"].as_str()).find(|other| *other != kind) {
            return Err(InputError::new(format!("there is a {other} among the objects of kind {kind}")));
        }
        self.kinds.push(Kind {
            group: group_of(api_version).to_owned(),
            name: kind.to_owned(),
            objects,
            is_complete: true,
        });
        Ok(self)
    }

    /// Adds a condition. The conditions take the place of the object's annotations and its kind's rule.
    #[must_use]
    pub fn with_condition(mut self, condition: Condition) -> Self {
        self.conditions.push(condition);
        self
    }

    /// Reports the object's state. `now` is compared with the times in the objects, such as the start of a container.
    ///
    /// Time alone can settle an object, so check again in a few seconds even if nothing changes. An object that is
    /// unsettled or has failed is no error: the report says so.
    ///
    /// # Errors
    ///
    /// If `criteria` has a `stable_for`, which a single check cannot show, if `now` is out of range, or if the
    /// conditions cannot be combined.
    pub fn judge(&self, criteria: &Criteria, now: SystemTime) -> Result<ObjectReport, InputError> {
        if !criteria.stable_for.is_zero() {
            return Err(InputError::new("a single check cannot show that an object is stable"));
        }
        let now = Timestamp::try_from(now).map_err(|_| InputError::new("the time is out of range"))?;
        let resource = self.resource();
        let metadata = &self.object["metadata"];
        let namespace = metadata["namespace"].as_str().unwrap_or("default");
        let group = resource.group.to_string();
        let name = resource.kind.to_string();
        let mut target = TargetSpec::named(resource, namespace, text(&metadata["name"]));
        target.goal = Goal::of(&self.conditions)?;
        let mut object = self.object.clone();
        object["metadata"]["namespace"] = target.namespace.as_deref().map_or(Json::Null, Into::into);
        // It comes last, and so counts before any other version of it.
        let kinds = [&self.kinds[..], &[Kind { group, name, objects: vec![object], is_complete: false }]].concat();
        let report = judge_saved_objects(vec![target], &kinds, criteria, now).objects.pop();
        report.ok_or_else(|| InputError::new("the object could not be judged"))
    }

    fn resource(&self) -> Resource {
        let api_version = text(&self.object["apiVersion"]);
        let kind = text(&self.object["kind"]);
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let definitions = self.kinds.iter().filter(|given| CRDS.is(&given.group, &given.name));
        let defined = definitions.flat_map(|given| &given.objects).flat_map(Resource::defined_by);
        let mut known = WELL_KNOWN.iter().map(|(resource, _)| resource.clone()).chain(defined);
        known
            .find(|resource| resource.is(group, kind) && resource.version == version)
            .unwrap_or_else(|| Resource::guess(group, version, kind, self.object["metadata"]["namespace"].is_string()))
    }
}

/// Shows no content, which may be a Secret's.
impl std::fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let kind = text(&self.object["kind"]);
        let name = text(&self.object["metadata"]["name"]);
        f.debug_struct("Snapshot").field("kind", &kind).field("name", &name).finish_non_exhaustive()
    }
}

fn to_json(object: &impl Serialize) -> Result<Json, InputError> {
    match serde_json::to_value(object) {
        Ok(value) if value["metadata"].is_object() => Ok(value.into()),
        Ok(_) => Err(InputError::new("the object has no metadata")),
        Err(error) => Err(InputError::new(format!("the object cannot be written as JSON: {error}"))),
    }
}

/// Checks the targets once, in a cluster that holds these kinds and lets no other be read.
pub fn judge_saved_objects(targets: Vec<TargetSpec>, kinds: &[Kind], criteria: &Criteria, time: Timestamp) -> Report {
    let deadline = Moment(Duration::MAX);
    let criteria = Criteria { judges_saved_objects: true, ..criteria.clone() };
    let task = Task::Wait { subjects: Subjects::Objects(targets), checks_once: true };
    let mut run =
        Run::new(task, Settings { criteria, deadline, follows_logs: false, concurrency: DEFAULT_CONCURRENCY });
    let kinds = KindIndex::new(kinds);
    let mut now = Now::new(Moment::default(), Some(time));
    loop {
        let (outputs, report) = run.advance(now);
        if let Some(report) = report {
            return report;
        }
        if outputs.is_empty() {
            now.moment = deadline;
        }
        for output in outputs {
            match output {
                Output::Effect(Effect::Open(id, interest)) => {
                    for observation in kinds.list(&interest) {
                        run.handle(Input::Observed(id, observation), now);
                    }
                }
                Output::Effect(Effect::ReadLog(id, _)) => {
                    run.handle(Input::Logged(id, LogEvent::Unavailable("only objects were given".to_owned())), now);
                }
                _ => {}
            }
        }
    }
}

/// The objects that were given, by group and kind.
struct KindIndex<'a>(HashMap<(&'a str, &'a str), OfKind<'a>>);

#[derive(Default)]
struct OfKind<'a> {
    all: Vec<&'a Json>,
    by_namespace: HashMap<&'a str, Vec<&'a Json>>,
    is_complete: bool,
}

impl<'a> KindIndex<'a> {
    fn new(kinds: &'a [Kind]) -> Self {
        let mut index = HashMap::<_, OfKind<'_>>::new();
        for kind in kinds {
            let of_kind = index.entry((&*kind.group, &*kind.name)).or_default();
            of_kind.is_complete |= kind.is_complete;
            for object in &kind.objects {
                of_kind.all.push(object);
                of_kind.by_namespace.entry(text(&object["metadata"]["namespace"])).or_default().push(object);
            }
        }
        Self(index)
    }

    fn list(&self, interest: &Interest) -> Vec<Observation> {
        let of_kind = self.0.get(&(&*interest.resource.group, &*interest.resource.kind));
        let candidates = of_kind.and_then(|of_kind| match &interest.namespace {
            Some(namespace) => of_kind.by_namespace.get(&**namespace),
            None => Some(&of_kind.all),
        });
        let objects = candidates.into_iter().flatten().map(|json| interest.read((*json).clone()));
        let seen: Vec<_> = objects.filter(|object| interest.includes(object)).map(Observation::Seen).collect();
        if seen.is_empty() && !of_kind.is_some_and(|of_kind| of_kind.is_complete) {
            return vec![Observation::Denied("they are not among the objects that were given".to_owned())];
        }
        [vec![Observation::ListStarted], seen, vec![Observation::ListEnded(ResourceVersion::default())]].concat()
    }
}
