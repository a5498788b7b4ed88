//! What is to be done to a release, which is a named set of objects with a history.

pub mod record;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use self::record::Record;
use super::apply::{ApplyMode, Planned, Precheck};
use super::delete::DeleteSettings;
use crate::HelmEvent;
use crate::spec::annotations::HookEvent;

/// Names a release.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ReleaseId {
    /// The namespace of its record and its Lease.
    pub namespace: String,
    /// Its name in that namespace.
    pub name: String,
}

impl ReleaseId {
    /// What [`Self::object_name`] begins with.
    pub const PREFIX: &str = "kubesettle-release-";

    /// The name of its Lease, and of the Secret that has its record.
    pub fn object_name(&self) -> String {
        format!("{}{}", Self::PREFIX, self.name)
    }

    /// The value of the annotation `kubesettle/release` on its members.
    pub fn mark(&self) -> String {
        format!("{}/{}", self.namespace, self.name)
    }
}

impl fmt::Display for ReleaseId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "release {} in namespace {}", self.name, self.namespace)
    }
}

/// A change to a release. Its manifests are asked for once the lock is held, as the record decides which hooks run.
#[derive(Clone)]
pub struct ReleaseSpec {
    /// Which release.
    pub id: ReleaseId,
    /// Names this process among all that may want the lock.
    pub runner: String,
    /// What to do.
    pub action: ReleaseAction,
    /// Set by the plan that this is a step of.
    pub(crate) step: Option<PlanStep>,
}

/// What a plan knows about the step that deploys a release.
#[derive(Clone)]
pub(crate) struct PlanStep {
    /// Names this run of the step, and stays the same until the step changes.
    pub run: String,
    /// Whether the step is complete, and is only checked again.
    pub is_complete: bool,
    /// Does no more for an object than the plan's steps have left to do. `None` when the step first runs.
    pub resume: Option<Resume>,
}

pub(crate) type Resume = Arc<dyn Fn(&mut Planned) + Send + Sync>;

impl ReleaseSpec {
    /// The change, as a command makes it.
    pub fn new(id: ReleaseId, runner: String, action: ReleaseAction) -> Self {
        Self { id, runner, action, step: None }
    }

    /// Whether it only checks a plan's complete step. It does not if someone has deployed, rolled back or deleted since.
    pub fn rechecks_a_complete_step(&self, record: &Record) -> bool {
        let Some(PlanStep { run, is_complete: true, .. }) = &self.step else { return false };
        let mut own = record.revisions.iter().rev().take_while(|revision| revision.plan_run.as_ref() == Some(run));
        !record.is_being_deleted && own.any(|revision| revision.status.has_settled())
    }

    /// Does no more for each object than a plan's step has left to do. The hooks run again unless the step is complete.
    pub fn resume(&self, objects: &mut [Planned], record: &Record) {
        let Some(PlanStep { resume: Some(resume), .. }) = &self.step else { return };
        let rechecks_a_complete_step = self.rechecks_a_complete_step(record);
        for planned in objects {
            if !planned.is_for_each_revision() {
                resume(planned);
            } else if rechecks_a_complete_step {
                planned.mode = ApplyMode::Nothing;
            }
            if planned.is_left_out() {
                planned.precheck = Precheck::Nothing;
            }
        }
    }

    /// Whether it writes nothing, and so takes no lock.
    pub fn is_dry_run(&self) -> bool {
        match &self.action {
            ReleaseAction::Deploy(settings) | ReleaseAction::Rollback { settings, .. } => settings.dry_run,
            ReleaseAction::Delete { settings, .. } => settings.dry_run || settings.read_only,
        }
    }
}

/// What is done to a release.
#[derive(Clone)]
pub enum ReleaseAction {
    /// Make the command's manifests a new revision.
    Deploy(DeploySettings),
    /// Make the manifests of an earlier revision a new one.
    Rollback {
        /// By default, the newest settled revision before the latest.
        to: Option<u32>,
        /// How.
        settings: DeploySettings,
    },
    /// Delete its members, and then its record.
    Delete {
        /// How.
        settings: DeleteSettings,
        /// Whether the hooks for a deletion run.
        runs_hooks: bool,
    },
}

/// How a revision is deployed.
#[derive(Clone, Copy, Default)]
pub struct DeploySettings {
    /// Which of Helm's hooks run, if the record is not to decide.
    pub event: Option<HelmEvent>,
    /// When the objects that have left the manifests are deleted.
    pub prune: Prune,
    /// Whether the test hooks run.
    pub runs_tests: bool,
    /// The time for a rollback after a failure. `None` if there is to be none.
    pub rollback_within: Option<Duration>,
    /// Whether the release's namespace is created if it does not exist.
    pub creates_namespace: bool,
    /// Whether the server should only check the writes.
    pub dry_run: bool,
}

impl DeploySettings {
    /// A deploy is an install until a revision has settled, so that the hooks of a failed install run again.
    pub fn event_for(&self, record: &Record) -> HookEvent {
        match (self.event, record.last_settled()) {
            (Some(event), _) => event.into(),
            (None, Some(_)) => HookEvent::Upgrade,
            (None, None) => HookEvent::Install,
        }
    }
}

/// When a release deletes the objects that have left its manifests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Prune {
    /// Once the new revision has settled and passed its tests.
    #[default]
    After,
    /// Before the first write, for an old object that is in a new one's way.
    First,
    /// Not in this run. The record still lists them, so a later run deletes them.
    Never,
}
