//! Sets the replicas of one workload through its `scale` subresource, and has the tracker judge it by them.
//!
//! Each write names the version that was just read, so one whose reply is lost or that arrives late does no harm.

use std::sync::Arc;

use super::Output;
use super::scale::ScaleOrder;
use crate::json::{Json, json, text};
use crate::model::authorship::owners_of_replicas;
use crate::model::object::{Object, ResourceVersion};
use crate::model::ownership::{KEPT_MANAGER, UPDATE_MANAGER};
use crate::model::time::Now;
use crate::model::views::scale::Scale;
use crate::rules::{ReplicaCounts, Scaling, Verdict, Victims};
use crate::session::request::{Reply, RequestId, Unanswered, Verb};
use crate::spec::target::TargetSpec;
use crate::tracker::removal::gone;
use crate::tracker::target::{Origin, Target};
use crate::tracker::{Existing, TargetId, Tracker};
use crate::{Change, ObjectReport, Update};

static NO_PODS: ReplicaCounts =
    ReplicaCounts { wanted: 0, staying: 0, stopping: 0, ready: 0, victims: Victims::Unknown, is_from_pods: true };

enum Stage {
    Idle,
    /// Its scale is read, to check the order against.
    Checking,
    Writing,
    /// The object is read, since a scale does not give the generation.
    Pinning,
    /// The scale of a custom resource is read again, as the object has changed to this version.
    Rereading(ResourceVersion),
    /// It or its scale does not exist.
    Missing,
    Refused(String),
    /// It does not exist, and counts as having no pods.
    WrittenOff,
}

pub struct Scaler {
    pub target: TargetSpec,
    pub id: TargetId,
    request: RequestId,
    stage: Stage,
    /// Whether the stage's request has yet to be sent.
    is_due: bool,
    order: Option<ScaleOrder>,
    /// Whether an attempt at the order may have been carried out although we had no word of it.
    may_have_written: bool,
    scale: Json,
    scaling: Scaling,
    unanswered: Unanswered,
    change: Change,
    /// Whether its replicas, as it was last read, had been set by a manifest or by hand, and not by a scaling of ours.
    pub was_set_by_others: bool,
}

impl Scaler {
    /// With no order it only reads where the workload stands.
    pub fn begin(
        target: TargetSpec,
        request: RequestId,
        order: Option<ScaleOrder>,
        is_leaving: bool,
        tracker: &mut Tracker,
    ) -> Self {
        Self {
            id: tracker.add(target.clone(), Origin::Written, false),
            target,
            request,
            stage: Stage::Checking,
            is_due: true,
            order,
            may_have_written: false,
            scale: Json::Null,
            scaling: Scaling { is_leaving, ..Scaling::default() },
            unanswered: Unanswered::default(),
            change: Change::Unchanged,
            was_set_by_others: false,
        }
    }

    /// Scales it on from where we have left it. Call only while it has a census.
    pub fn set(&mut self, replicas: usize, tracker: &mut Tracker) {
        self.order = Some(ScaleOrder { replicas, current: Some(self.scaling.wanted), version: None });
        (self.may_have_written, self.scaling.next) = (false, Some(replicas));
        tracker.expect_replicas(self.id, self.scaling.clone());
        self.enter(Stage::Checking);
    }

    fn enter(&mut self, stage: Stage) {
        self.is_due = !matches!(stage, Stage::Idle | Stage::Missing | Stage::WrittenOff | Stage::Refused(_));
        self.stage = stage;
    }

    pub fn is_idle(&self) -> bool {
        matches!(self.stage, Stage::Idle)
    }

    /// Whether a write is out that may yet be accepted, and is not just being retried.
    pub fn awaits_answer(&self) -> bool {
        matches!(self.stage, Stage::Writing) && !self.unanswered.is_retrying()
    }

    /// Whether it cannot go on, and knows why.
    pub fn is_refused(&self, tracker: &Tracker) -> bool {
        match self.stage {
            Stage::Missing => !matches!(tracker.existing(&self.target), Existing::NotYetListed),
            _ => matches!(self.stage, Stage::Refused(_)),
        }
    }

    /// Does without it if it has turned out not to exist, and says whether it has.
    pub fn write_off(&mut self, tracker: &mut Tracker) -> bool {
        let is_missing = matches!(self.stage, Stage::Missing);
        if is_missing {
            tracker.retire(self.id);
            self.enter(Stage::WrittenOff);
        }
        is_missing
    }

    pub fn live<'a>(&self, tracker: &'a Tracker) -> Option<&'a Arc<Object>> {
        Some(&tracker.target(self.id)?.live.as_ref()?.object)
    }

    /// `None` while anything about it is being read or written.
    pub fn census<'a>(&self, tracker: &'a Tracker) -> Option<&'a ReplicaCounts> {
        if matches!(self.stage, Stage::WrittenOff) {
            return Some(&NO_PODS);
        }
        let target = tracker.target(self.id).filter(|target| self.is_idle() && target.blind.is_none())?;
        target.verdict.as_ref()?.census.as_deref()
    }

    pub fn step(&mut self, tracker: &Tracker, outputs: &mut Vec<Output>) {
        if let (Stage::Idle, Some((_, read_at)), Some(live)) = (&self.stage, &self.scaling.reading, self.live(tracker))
            && read_at != live.version()
        {
            self.enter(Stage::Rereading(live.version().clone()));
        }
        if !std::mem::take(&mut self.is_due) {
            return;
        }
        outputs.push(match (&self.stage, &self.order) {
            (Stage::Pinning, _) => Verb::Get.on(&self.target, self.request),
            (Stage::Writing, Some(order)) => {
                let metadata = json!({"resourceVersion": Scale(&self.scale).version()});
                let patch = json!({"metadata": metadata, "spec": {"replicas": order.replicas}});
                Verb::Patch(patch).on_scale(&self.target, self.request)
            }
            _ => Verb::Get.on_scale(&self.target, self.request),
        });
    }

    pub fn on_reply(&mut self, reply: Reply, tracker: &mut Tracker, now: Now) {
        self.may_have_written |= matches!((&self.stage, &reply), (Stage::Writing, Reply::Retrying(_)));
        let Some(reply) = self.unanswered.hear(reply, &self.target, tracker) else { return };
        let next = match (&self.stage, reply) {
            (Stage::Checking, Reply::Answered(scale)) => {
                self.scale = scale;
                self.check(tracker)
            }
            (Stage::Writing, Reply::Answered(scale)) => {
                self.scale = scale;
                self.written(tracker)
            }
            (Stage::Writing, Reply::Conflict) => Stage::Checking,
            (Stage::Pinning, Reply::Answered(object)) => self.pin(object, tracker, now),
            (Stage::Rereading(version), Reply::Answered(scale)) => {
                self.scaling.reading = Some((scale, version.clone()));
                tracker.expect_replicas(self.id, self.scaling.clone());
                Stage::Idle
            }
            (_, Reply::Missing(_)) => Stage::Missing,
            (Stage::Writing, other) => Stage::Refused(format!("the scaling was refused: {}", other.into_refusal())),
            (_, other) => Stage::Refused(format!("it cannot be read: {}", other.into_refusal())),
        };
        self.enter(next);
    }

    fn check(&mut self, tracker: &mut Tracker) -> Stage {
        let (present, version) = (Scale(&self.scale).wanted(), Scale(&self.scale).version());
        match &self.order {
            None => Stage::Pinning,
            Some(order) if self.may_have_written && present == order.replicas => self.written(tracker),
            Some(ScaleOrder { current: Some(expected), .. }) if *expected != present => {
                Stage::Refused(format!("it was not scaled: expected replicas to be {expected}, but it has {present}"))
            }
            Some(ScaleOrder { version: Some(expected), .. }) if expected != version => Stage::Refused(format!(
                "it was not scaled: expected resource version {expected}, but it is at {version}"
            )),
            Some(order) if present == order.replicas => Stage::Pinning,
            Some(_) => Stage::Writing,
        }
    }

    fn written(&mut self, tracker: &mut Tracker) -> Stage {
        self.change = Change::Scaled;
        tracker.notify(Update::Written { object: self.target.reference(), change: self.change });
        Stage::Pinning
    }

    fn pin(&mut self, object: Json, tracker: &mut Tracker, now: Now) -> Stage {
        let uid = &self.scale["metadata"]["uid"];
        if uid.is_string() && *uid != object["metadata"]["uid"] {
            return Stage::Refused("it was deleted, and a new object has its name".to_owned());
        }
        self.was_set_by_others = others_own_replicas(&object);
        // Admission can change the number, and the verdict must then say so.
        let wanted = self.order.take().map_or(Scale(&self.scale).wanted(), |order| order.replicas);
        let read_at = ResourceVersion(Scale(&self.scale).version().to_owned());
        let reading = (!self.target.has_pods()).then(|| (self.scale.clone(), read_at));
        self.scaling = Scaling { wanted, next: None, reading, ..self.scaling };
        self.unanswered = Unanswered::default();
        if let Some(object) = tracker.read(self.id, object) {
            tracker.pin(self.id, object, None, now);
        }
        tracker.expect_replicas(self.id, self.scaling.clone());
        Stage::Idle
    }

    pub fn report(&self, tracker: &Tracker) -> ObjectReport {
        let verdict = match (&self.stage, tracker.existing(&self.target)) {
            (Stage::Refused(reason), _) => Some(Verdict::failed(reason)),
            (Stage::Missing, Existing::Present(_)) => Some(Verdict::failed("its kind has no scale subresource")),
            (Stage::WrittenOff, _) => Some(gone("it does not exist")),
            (Stage::Missing, _) => Some(Verdict::failed("it does not exist")),
            (Stage::Checking | Stage::Writing, _) if self.order.is_some() => Some(self.unanswered.verdict("scaling")),
            _ => None,
        };
        let is_written = self.change == Change::Scaled || verdict.is_none();
        let report = verdict.map(|it| self.target.report(it)).or_else(|| tracker.target(self.id).map(Target::report));
        let report = report.unwrap_or_else(|| self.target.report(self.unanswered.verdict("scaling")));
        ObjectReport { change: is_written.then_some(self.change), ..report }
    }
}

fn others_own_replicas(object: &Json) -> bool {
    let managers: Vec<_> = owners_of_replicas(object).map(|entry| text(&entry["manager"])).collect();
    !managers.is_empty() && !managers.contains(&UPDATE_MANAGER) && !managers.contains(&KEPT_MANAGER)
}
