//! An object to write, with all that was decided about it before the first write.

use serde::{Deserialize, Serialize};

use crate::json::{Json, text};
use crate::model::annotations::{RECREATE, RUN};
use crate::model::views::run::is_backup;
use crate::ordering::group::WriteGroup;
use crate::ordering::{ApplyOrder, Phase, Wave};
use crate::spec::annotations::{DeletePolicy, Hook, OrderingAnnotations};
use crate::spec::target::TargetSpec;
use crate::write::{Autoscaling, clean_manifest};

/// In a [`Planned::job_key`], it comes before the stamp of a hook, which can run once in each phase.
pub const STAMP_MARK: char = '#';

/// Why a hook that makes a backup is not run a second time under the same name.
pub const BACKUP_HAS_RUN: &str =
    "it has run before, and deleting it to run it again could delete data; give it a generateName";

/// When an object that exists is deleted, to be created again.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Replacement {
    /// It never is.
    #[default]
    Never,
    /// When the server refuses to change one of its fields.
    IfImmutable,
    /// Unless the run of this name wrote it, and it has not failed.
    EachRun(String),
}

impl Replacement {
    /// The value of the annotation `kubesettle/run`. A hook of two phases runs in each.
    pub fn stamp(run: &str, phase: Phase) -> String {
        format!("{run}/{}", phase.stored_name()).to_lowercase()
    }
}

/// How much of the usual an apply does for an object. A plan does less for what it has done before.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ApplyMode {
    #[default]
    WriteAndWait,
    /// Write and wait, with the replicas that the object has.
    AllButReplicas,
    WriteOnly,
    Nothing,
}

/// What the check before the first write has found out about one write.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Precheck {
    /// Nothing that changes how it is written.
    #[default]
    Nothing,
    /// The object exists, and a plain apply does all that is needed.
    Plain,
    /// The server refuses it now, for a reason that an earlier write may remove.
    NeedsEarlierWrite,
    /// It would be refused for this reason, so nothing is written.
    Refused(String),
    /// A rollback cannot take the object back to this manifest, for this reason. The other objects are still written.
    Unchangeable(String),
}

/// An object as it is in the cluster, with its `managedFields`.
#[derive(Clone, PartialEq)]
pub enum Live {
    /// It exists.
    Present(Json),
    /// It does not exist.
    Absent,
    /// It could not be read.
    Unknown,
}

/// What the check of a release has found under an object's name.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Presence {
    /// It was not read, or could not be.
    #[default]
    Unknown,
    /// There is no such object.
    Absent,
    /// There is one.
    Present {
        /// Its UID.
        uid: String,
        /// Whether it has this release's annotation.
        is_marked: bool,
        /// Set if it needs no write.
        unchanged: Option<Unchanged>,
    },
}

/// An object that is as the last write of this very manifest has left it.
#[derive(Clone, Debug, PartialEq)]
pub struct Unchanged {
    /// The `resourceVersion` at which that was so.
    pub version: String,
    /// The fields that our apply owns, in the server's notation.
    pub fields: Json,
}

/// The annotation that asks for an object to be recreated is on a kind that holds data.
#[derive(Debug, thiserror::Error)]
#[error("a {kind} is never recreated, as that can delete data")]
pub struct RecreateError {
    kind: String,
}

/// An object to write.
#[derive(Clone)]
pub struct Planned {
    /// Which object.
    pub target: TargetSpec,
    /// Its manifest.
    pub body: Json,
    /// Whether a CRD of this same command will make the server serve its kind.
    pub kind_is_new: bool,
    /// When it is written.
    pub order: ApplyOrder,
    /// When an object that exists is deleted first.
    pub replacement: Replacement,
    /// Whether it is a hook that is written again later as an ordinary object, and only then waited for.
    pub is_written_again: bool,
    /// How an autoscaler among the command's objects scales it, if one does.
    pub autoscaling: Option<Autoscaling>,
    /// What a check has found out about the write.
    pub precheck: Precheck,
    /// What a release's check has found under its name.
    pub presence: Presence,
    /// The `resourceVersion` at which its earlier run had no container running, so that it need not be waited for.
    pub stuck_at: Option<String>,
    /// Its delete policy, if it is a hook. Only a release follows it.
    pub hook: Option<DeletePolicy>,
    /// Whether the command asks that workloads restart when their configuration changes. An annotation comes first.
    pub restarts_on_change: bool,
    /// Whether it is a ConfigMap or a Secret, and pods that keep its old content are to be named.
    pub checks_readers: bool,
    /// The values that the check has found in a ConfigMap or a Secret, if the write may change the object.
    pub content_before: Option<Json>,
    /// Whether it is from a chart's `crds` folder. Releases can share such an object, so none has it as a member.
    pub is_from_crds_folder: bool,
    pub(crate) mode: ApplyMode,
    /// What an earlier run of a plan has started from this manifest, and has not seen to succeed.
    pub(crate) started: Option<Started>,
}

impl Planned {
    /// An object that waits for no other.
    pub fn new(target: TargetSpec, body: Json, kind_is_new: bool) -> Self {
        Self {
            target,
            body,
            kind_is_new,
            order: ApplyOrder::default(),
            replacement: Replacement::Never,
            is_written_again: false,
            autoscaling: None,
            precheck: Precheck::Nothing,
            presence: Presence::Unknown,
            stuck_at: None,
            hook: None,
            restarts_on_change: false,
            checks_readers: false,
            content_before: None,
            is_from_crds_folder: false,
            mode: ApplyMode::WriteAndWait,
            started: None,
        }
    }

    /// Decides when it is deleted, in the run of this name. Call it once `order` is set.
    pub fn replace_as_asked(
        &mut self,
        annotations: &OrderingAnnotations,
        is_nameless: bool,
        run: &str,
    ) -> Result<(), RecreateError> {
        self.hook = annotations.hook.as_ref().map(Hook::delete_policy);
        if self.target.runs_once() && (annotations.hook.is_some() || is_nameless) {
            self.body["metadata"]["annotations"][RUN] = Replacement::stamp(run, self.order.wave.phase).into();
            self.replacement = Replacement::EachRun(run.to_owned());
        } else if annotations.recreates && self.target.resource.holds_data() {
            return Err(RecreateError { kind: self.target.resource.kind.to_string() });
        } else if annotations.recreates {
            self.replacement = Replacement::IfImmutable;
        }
        Ok(())
    }

    /// Whether the object exists outside the release that is about to write it.
    pub fn is_adopted(&self) -> bool {
        matches!(self.presence, Presence::Present { is_marked: false, .. }) && !self.is_from_crds_folder
    }

    /// Its manifest as it is sent.
    pub fn cleaned_body(&self) -> Json {
        let mut body = self.body.clone();
        clean_manifest(&self.target.resource, &mut body);
        body
    }

    /// Whether a resumed plan has nothing left to do for it.
    pub fn is_left_out(&self) -> bool {
        self.mode == ApplyMode::Nothing
    }

    /// Gives the manifest the replicas of the live object, if a later step of its plan has scaled that.
    pub fn keep_scaled_replicas(&mut self, live: &Json) {
        // Leaving the field out would reset it, if ours is the only manager that has set it.
        if let (ApplyMode::AllButReplicas, Some(asked)) = (self.mode, self.body.at_mut(&["spec", "replicas"])) {
            *asked = live["spec"]["replicas"].as_u64().unwrap_or(1).into();
        }
    }

    /// What serves requests must be as the revision had it. A volume that has grown, or a Job that has run, need not.
    pub(crate) fn may_stay_in_a_rollback(&self) -> bool {
        self.target.resource.holds_data() || self.target.runs_once()
    }

    /// Whether it may be written before the other, or beside it.
    pub fn may_precede(&self, other: &Self) -> bool {
        self.rank() <= other.rank() || self.may_settle_before(other)
    }

    /// Whether the other's write may wait until this one has settled.
    pub fn may_settle_before(&self, other: &Self) -> bool {
        self.order.wave < other.order.wave || self.order.wave == other.order.wave && !other.order.after.is_empty()
    }

    /// Adds, to the reason why the object cannot be changed, the way to have it replaced, if there is one.
    pub fn with_recreate_advice(&self, reason: &str) -> String {
        if self.target.resource.holds_data() {
            return reason.to_owned();
        }
        format!("{reason}; with the annotation {RECREATE}: \"true\" it would be deleted and created again")
    }

    /// Whether it is a hook, and this live object is the backup that it has made in another run.
    pub fn would_replace_a_backup(&self, live: &Json) -> bool {
        let Replacement::EachRun(run) = &self.replacement else { return false };
        let is_of = |phase| text(&live["metadata"]["annotations"][RUN]) == Replacement::stamp(run, phase);
        let is_of_this_run = self.started.is_some() || [Phase::Pre, Phase::Main, Phase::Post].into_iter().any(is_of);
        is_backup(&self.target.resource.kind) && !is_of_this_run
    }

    /// The name by which a plan's state knows this run of it.
    pub(crate) fn job_key(&self) -> String {
        let key = self.target.stored_key();
        match &self.replacement {
            Replacement::EachRun(run) => format!("{key}{STAMP_MARK}{}", Replacement::stamp(run, self.order.wave.phase)),
            _ => key,
        }
    }

    /// Set if it needs no write.
    pub fn unchanged(&self) -> Option<&Unchanged> {
        if let Presence::Present { unchanged, .. } = &self.presence { unchanged.as_ref() } else { None }
    }

    /// Whether it is a hook, or runs under a generated name, so that a release runs it for each revision.
    pub fn is_for_each_revision(&self) -> bool {
        self.hook.is_some() || matches!(self.replacement, Replacement::EachRun(_))
    }

    pub(crate) fn rank(&self) -> (Wave, WriteGroup) {
        (self.order.wave, WriteGroup::of(&self.target.resource))
    }
}

/// A Job that an earlier run of a plan has started. This is part of a plan's stored state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Started {
    pub uid: String,
    /// Whether a run has reported it as failed, so that whoever runs the plan again wants another attempt.
    pub has_failed: bool,
}
