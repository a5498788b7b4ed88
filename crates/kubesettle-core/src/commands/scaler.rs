//! Sets the replicas of one workload through its `scale` subresource, and has the tracker judge it by them.
//!
//! Each write names the version that was just read, so one whose reply is lost or that arrives late does no harm.

use std::sync::Arc;

use crate::json::{Json, json, text};
use crate::model::authorship::owners_of_replicas;
use crate::model::object::{Object, ResourceVersion};
use crate::model::ownership::{KEPT_MANAGER, UPDATE_MANAGER};
use crate::model::views::scale::Scale;
use crate::rules::{ReplicaCounts, ScaleDownOrder, Scaling, Verdict};
use crate::session::request::{PlainRequest, RequestError, Unanswered, Verb};
use crate::session::tracking::Tracking;
use crate::session::{Ending, Shared, alongside, join_all};
use crate::spec::target::TargetSpec;
use crate::task::scale::ScaleSpec;
use crate::tracker::removal::gone;
use crate::tracker::target::{Origin, Role};
use crate::tracker::{Existing, TargetId, Tracker};
use crate::{Change, ObjectReport, Outcome, Update};

static NO_PODS: ReplicaCounts = ReplicaCounts {
    wanted: 0,
    staying: 0,
    stopping: 0,
    ready: 0,
    scale_down_order: ScaleDownOrder::Unknown,
    is_from_pods: true,
};

/// What the command wants of a workload.
#[derive(Clone, Copy, PartialEq)]
pub enum Intent {
    /// Its pods must become ready.
    Staying,
    /// Its pods are on their way out, so only their number counts.
    Leaving,
    /// It is leaving, and if someone has deleted it, it counts as having no pods.
    LeavingOrDeleted,
}

/// Why a workload cannot be scaled.
#[derive(Clone, Debug, thiserror::Error)]
enum ScaleError {
    /// The workload or its `scale` subresource does not exist.
    #[error("it does not exist")]
    NotFound,
    #[error("it cannot be read: {0}")]
    Unreadable(RequestError),
    #[error("the scaling was refused: {0}")]
    Refused(RequestError),
    #[error("it was not scaled: expected replicas to be {expected}, but it has {found}")]
    OtherReplicas { expected: usize, found: usize },
    #[error("it was not scaled: expected resource version {expected}, but it is at {found}")]
    OtherVersion { expected: String, found: String },
    #[error("it was deleted, and a new object has its name")]
    Replaced,
}

#[derive(Clone)]
enum Status {
    Idle,
    Reading,
    /// The scale is read, to check the preconditions of a write.
    PreparingWrite,
    Writing,
    /// It does not exist, and the intent allows that.
    Deleted,
    Failed(ScaleError),
}

/// One workload of a command. Its errors are not returned: [`supervise`] ends the command, and the report has them.
pub struct Scaler<'a> {
    pub target: TargetSpec,
    pub id: TargetId,
    tracking: &'a Tracking,
    intent: Intent,
    status: Shared<Status>,
    unanswered: Shared<Unanswered>,
    scaling: Shared<Scaling>,
    change: Shared<Change>,
    was_set_by_others: Shared<bool>,
}

/// Runs a command's `work` on these workloads. It stops early if one cannot be scaled, or `early_outcome` gives an outcome.
pub async fn supervise(
    tracking: &Tracking,
    scalers: &[Scaler<'_>],
    early_outcome: impl Fn(&Tracker) -> Option<Outcome>,
    work: impl Future<Output = Outcome>,
) -> Ending {
    let stopped = tracking.until(|tracker, _| {
        // The report must say whether a write that is under way was accepted.
        if scalers.iter().any(Scaler::awaits_write) {
            return None;
        }
        if scalers.iter().any(|scaler| scaler.has_failed(tracker)) {
            Some(Outcome::Failed)
        } else {
            early_outcome(tracker)
        }
    });
    let stop_early = async { tracking.finish(stopped.await) };
    let follow_scales = join_all(scalers.iter().map(Scaler::follow_scale).collect());
    tracking.run(alongside(follow_scales, alongside(stop_early, work))).await
}

impl<'a> Scaler<'a> {
    pub fn new(tracking: &'a Tracking, target: TargetSpec, intent: Intent) -> Self {
        Self {
            id: tracking.with_tracker(|tracker| tracker.add_target(target.clone(), Origin::Written, Role::Reported)),
            target,
            tracking,
            intent,
            status: Shared::new(Status::Reading),
            unanswered: Shared::default(),
            scaling: Shared::new(Scaling { is_leaving: intent != Intent::Staying, ..Scaling::default() }),
            change: Shared::new(Change::Unchanged),
            was_set_by_others: Shared::default(),
        }
    }

    /// Has the tracker judge the workload by the replicas that it has now.
    pub async fn read(&self) {
        let read = async {
            let scale = self.get(Verb::Get.of_scale(&self.target)).await?;
            self.pin(&scale, Scale(&scale).wanted()).await
        };
        self.end(read.await);
    }

    /// Sets the replicas, and has the tracker judge the workload by them.
    pub async fn scale(&self, spec: ScaleSpec) {
        let scale = async {
            let scale = self.write(&spec).await?;
            // Admission can change the number, and the verdict must then say so.
            self.pin(&scale, spec.replicas).await
        };
        self.end(scale.await);
    }

    /// Scales the workload, provided that it still has the replicas that we left it with.
    pub async fn scale_further(&self, replicas: usize) {
        self.update_scaling(|scaling| scaling.next = Some(replicas));
        self.scale(ScaleSpec { replicas, current: Some(self.scaling.get().wanted), version: None }).await;
    }

    /// Returns the scale once it has the replicas of the spec.
    async fn write(&self, spec: &ScaleSpec) -> Result<Json, ScaleError> {
        // An attempt can be carried out although its reply is lost.
        let mut may_have_written = false;
        loop {
            self.status.set(Status::PreparingWrite);
            let scale = self.get(Verb::Get.of_scale(&self.target)).await?;
            let has_the_replicas = Scale(&scale).wanted() == spec.replicas;
            if has_the_replicas && may_have_written {
                self.note_scaled();
                return Ok(scale);
            }
            check_preconditions(spec, Scale(&scale))?;
            if has_the_replicas {
                return Ok(scale);
            }
            self.status.set(Status::Writing);
            let patch =
                json!({"metadata": {"resourceVersion": Scale(&scale).version()}, "spec": {"replicas": spec.replicas}});
            match self.send(Verb::Patch(patch).of_scale(&self.target)).await {
                Ok(scale) => {
                    self.note_scaled();
                    return Ok(scale);
                }
                Err(RequestError::Conflict) => may_have_written |= self.is_retrying(),
                Err(RequestError::NotFound(_)) => return Err(ScaleError::NotFound),
                Err(error) => return Err(ScaleError::Refused(error)),
            }
        }
    }

    /// The workload itself is read, since a scale does not give the generation.
    async fn pin(&self, scale: &Json, wanted: usize) -> Result<(), ScaleError> {
        self.status.set(Status::Reading);
        let object = self.get(Verb::Get.of(&self.target)).await?;
        let uid = &scale["metadata"]["uid"];
        if uid.is_string() && *uid != object["metadata"]["uid"] {
            return Err(ScaleError::Replaced);
        }
        self.was_set_by_others.set(others_own_replicas(&object));
        let now = self.tracking.session().now();
        self.tracking.with_tracker(|tracker| {
            if let Some(object) = tracker.read(self.id, object) {
                tracker.pin(self.id, object, None, now);
            }
        });
        self.update_scaling(|scaling| {
            scaling.wanted = wanted;
            scaling.next = None;
            if !self.target.has_pods() {
                scaling.reading = Some((scale.clone(), ResourceVersion(Scale(scale).version().to_owned())));
            }
        });
        Ok(())
    }

    /// A custom resource is judged by its scale, which cannot be watched. So that is read again whenever the object changes.
    async fn follow_scale(&self) {
        loop {
            let version = self.tracking.until(|tracker, _| self.version_with_unread_scale(tracker)).await;
            self.status.set(Status::Reading);
            let scale = self.get(Verb::Get.of_scale(&self.target)).await;
            self.end(scale.map(|scale| self.update_scaling(|scaling| scaling.reading = Some((scale, version)))));
        }
    }

    fn version_with_unread_scale(&self, tracker: &Tracker) -> Option<ResourceVersion> {
        let (_, read_at) = self.scaling.get().reading?;
        let version = self.live(tracker)?.version();
        if self.is_idle() && *version != read_at { Some(version.clone()) } else { None }
    }

    async fn get(&self, request: PlainRequest) -> Result<Json, ScaleError> {
        self.send(request).await.map_err(|error| match error {
            RequestError::NotFound(_) => ScaleError::NotFound,
            other => ScaleError::Unreadable(other),
        })
    }

    async fn send(&self, request: PlainRequest) -> Result<Json, RequestError> {
        self.tracking.send(request, &self.target, &self.unanswered).await
    }

    fn end(&self, result: Result<(), ScaleError>) {
        self.status.set(match result {
            Ok(()) => Status::Idle,
            Err(ScaleError::NotFound) if self.intent == Intent::LeavingOrDeleted => {
                self.tracking.with_tracker(|tracker| tracker.remove_target(self.id));
                Status::Deleted
            }
            Err(error) => Status::Failed(error),
        });
    }

    fn update_scaling(&self, change: impl FnOnce(&mut Scaling)) {
        self.scaling.with(change);
        self.tracking.with_tracker(|tracker| tracker.expect_replicas(self.id, self.scaling.get()));
    }

    fn note_scaled(&self) {
        self.change.set(Change::Scaled);
        let update = Update::Written { object: self.target.reference(), change: Change::Scaled };
        self.tracking.with_tracker(|tracker| tracker.notify(update));
    }

    pub fn is_idle(&self) -> bool {
        matches!(self.status.get(), Status::Idle)
    }

    pub fn is_deleted(&self) -> bool {
        matches!(self.status.get(), Status::Deleted)
    }

    /// Whether its replicas, as it was last read, had been set by a manifest or by hand, and not by a scaling of ours.
    pub fn was_set_by_others(&self) -> bool {
        self.was_set_by_others.get()
    }

    fn is_retrying(&self) -> bool {
        self.unanswered.with(|unanswered| unanswered.is_retrying())
    }

    /// Whether a write is under way that may yet be accepted, and is not just being retried.
    fn awaits_write(&self) -> bool {
        matches!(self.status.get(), Status::Writing) && !self.is_retrying()
    }

    /// After a 404, only the list can tell whether the workload or its `scale` subresource is missing.
    fn has_failed(&self, tracker: &Tracker) -> bool {
        match self.status.get() {
            Status::Failed(ScaleError::NotFound) => !matches!(tracker.existing(&self.target), Existing::NotYetListed),
            status => matches!(status, Status::Failed(_)),
        }
    }

    pub fn live<'t>(&self, tracker: &'t Tracker) -> Option<&'t Arc<Object>> {
        Some(&tracker.target(self.id)?.live.as_ref()?.object)
    }

    /// `None` while anything about the workload is being read or written.
    pub fn counts<'t>(&self, tracker: &'t Tracker) -> Option<&'t ReplicaCounts> {
        if self.is_deleted() {
            return Some(&NO_PODS);
        }
        let target = tracker.target(self.id)?;
        if !self.is_idle() || target.not_synced.is_some() {
            return None;
        }
        target.verdict.as_ref()?.replica_counts.as_deref()
    }

    pub fn report(&self) -> ObjectReport {
        let change = self.change.get();
        self.tracking.with_tracker(|tracker| {
            let exists = matches!(tracker.existing(&self.target), Existing::Present(_));
            let verdict = match (self.status.get(), tracker.target(self.id)) {
                (Status::Idle | Status::Reading, Some(target)) => {
                    return ObjectReport { change: Some(change), ..target.report() };
                }
                (Status::Failed(ScaleError::NotFound), _) if exists => {
                    Verdict::failed("its kind has no scale subresource")
                }
                (Status::Failed(error), _) => Verdict::failed(error.to_string()),
                (Status::Deleted, _) => gone("it does not exist"),
                _ => self.unanswered.with(|unanswered| unanswered.verdict("scaling")),
            };
            let change = if change == Change::Scaled { Some(change) } else { None };
            ObjectReport { change, ..self.target.report(verdict) }
        })
    }
}

fn check_preconditions(spec: &ScaleSpec, scale: Scale<'_>) -> Result<(), ScaleError> {
    if let Some(expected) = spec.current
        && expected != scale.wanted()
    {
        return Err(ScaleError::OtherReplicas { expected, found: scale.wanted() });
    }
    if let Some(expected) = &spec.version
        && expected != scale.version()
    {
        return Err(ScaleError::OtherVersion { expected: expected.clone(), found: scale.version().to_owned() });
    }
    Ok(())
}

fn others_own_replicas(object: &Json) -> bool {
    let managers: Vec<_> = owners_of_replicas(object).map(|entry| text(&entry["manager"])).collect();
    !managers.is_empty() && !managers.contains(&UPDATE_MANAGER) && !managers.contains(&KEPT_MANAGER)
}
