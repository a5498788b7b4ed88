//! What would happen to one object, with its secrets still in it.

use super::content::content;
use super::digest::DigestPart;
use super::hooks::EarlierManifests;
use crate::json::Json;
use crate::model::annotations::RUN;
use crate::ordering::Wave;
use crate::spec::target::TargetSpec;
use crate::task::apply::Live;
use crate::{DiffAction, ObjectRef};

/// The step of a plan that a change belongs to.
#[derive(Clone)]
pub struct StepName {
    /// Its position in the plan.
    pub index: usize,
    /// `PHASE/STEP`.
    pub key: String,
}

/// What would happen to one object.
#[derive(Clone)]
pub struct ObjectChange {
    /// Which object.
    pub target: TargetSpec,
    /// What is done to it.
    pub action: DiffAction,
    /// The object as the server has it. Null if it does not exist, or cannot be read.
    pub before: Json,
    /// The object afterwards. Null if it has gone by then.
    pub after: Json,
    /// Set in a plan.
    pub step: Option<StepName>,
    /// Why the server has not checked it.
    pub unchecked: Option<String>,
    /// What it depends on, and could not be read. It may then be another change than is shown.
    pub(super) unread: Option<String>,
    pub(super) reason: Option<String>,
    pub(super) notes: Vec<String>,
    pub(super) is_change: bool,
    /// Whether the last revision that settled has a manifest for it, and this one has none.
    pub(super) leaves_the_manifests: bool,
    /// The content before and after, if it differs.
    pub(super) shown: Option<(Json, Json)>,
    pub(super) wave: Wave,
    pub(super) digest_part: DigestPart,
}

impl ObjectChange {
    pub(super) fn new(target: TargetSpec, action: DiffAction, before: Json, after: Json) -> Self {
        Self {
            target,
            action,
            before,
            after,
            step: None,
            unchecked: None,
            unread: None,
            reason: None,
            notes: Vec::new(),
            is_change: action != DiffAction::Unchanged,
            leaves_the_manifests: false,
            shown: None,
            wave: Wave::default(),
            digest_part: DigestPart::Nothing,
        }
    }

    /// The deletion of this live object. `action` is `Prune` or `Delete`.
    pub fn of_deletion(target: TargetSpec, live: Json, action: DiffAction) -> Self {
        // Each deploy prunes the hooks that the one before has run under another name.
        let is_earlier_run = action == DiffAction::Prune && live["metadata"]["annotations"][RUN].is_string();
        let mut change = Self::new(target, action, live.clone(), Json::Null);
        if is_earlier_run {
            change.is_change = false;
        } else {
            change.shown = Some((content(&live), Json::Null));
            change.digest_part = DigestPart::of_deletion(&live);
        }
        change
    }

    /// An object that stays as it is, though it has left the manifests. `live` is null if it was not read.
    pub fn kept(target: TargetSpec, live: Json, reason: String) -> Self {
        Self { reason: Some(reason), is_change: false, ..Self::new(target, DiffAction::Keep, live.clone(), live) }
    }

    /// An object that may or may not change, since it cannot be read.
    pub fn unknown(target: TargetSpec) -> Self {
        Self::new(target, DiffAction::Unknown, Json::Null, Json::Null)
    }

    /// A change of an object's replicas, and of nothing else. `may_be_created` if an operator or a Job may yet create it.
    pub fn of_scaling(target: TargetSpec, live: Live, replicas: u64, may_be_created: bool) -> Self {
        let resource = &target.resource;
        let has_a_scale =
            ["Deployment", "StatefulSet", "ReplicaSet", "ReplicationController"].contains(&&*resource.kind);
        let refusal = match live {
            _ if resource.is_built_in() && !has_a_scale => "it has no replicas to scale",
            Live::Absent if !may_be_created => "it does not exist",
            // A custom kind can have its replicas in any field.
            Live::Present(live) if resource.is_built_in() || live["spec"]["replicas"].is_number() => {
                let mut after = live.clone();
                after["spec"]["replicas"] = replicas.into();
                if after == live {
                    return Self::new(target, DiffAction::Unchanged, live, after);
                }
                let shown = Some((content(&live), content(&after)));
                return Self { shown, ..Self::new(target, DiffAction::Update, live, after) };
            }
            _ => return Self::unknown(target),
        };
        Self { reason: Some(refusal.to_owned()), ..Self::new(target, DiffAction::Refuse, Json::Null, Json::Null) }
    }

    /// Makes it a change that would be refused. Its fields are still shown.
    pub fn refuse(&mut self, reason: String) {
        self.action = DiffAction::Refuse;
        self.reason = Some(reason);
        self.unchecked = None;
        self.is_change = true;
    }

    /// For an object that a release has dropped. One that is kept, or is the last run of a hook, is a change only for the
    /// deploy whose manifests first lack it. `written` are the changes of those manifests.
    pub fn note_earlier_manifests(&mut self, earlier: &EarlierManifests, written: &[Self]) {
        let is_renamed_hook = |other: &Self| {
            other.action == DiffAction::Hook
                && other.target.resource == self.target.resource
                && !earlier.have(&other.target)
        };
        let has_a_successor =
            self.action == DiffAction::Prune && !self.is_change && written.iter().any(is_renamed_hook);
        self.leaves_the_manifests = earlier.have(&self.target) && !has_a_successor;
        self.is_change |= self.leaves_the_manifests;
    }

    /// The object once it has settled, for a later step of a plan to begin with.
    pub fn settled_object(&self) -> Json {
        let mut object = self.after.clone();
        if self.target.resource.group == "apps" && self.target.resource.kind != "DaemonSet" && !object.is_null() {
            let replicas = object["spec"]["replicas"].as_u64().unwrap_or(1);
            object["status"]["replicas"] = replicas.into();
            object["status"]["updatedReplicas"] = replicas.into();
        }
        object
    }

    /// Its name for users. The rest of a generated name is not known yet.
    pub(super) fn reference(&self) -> ObjectRef {
        let mut reference = self.target.reference();
        if self.action == DiffAction::Hook
            && let Some(prefix) = self.after["metadata"]["generateName"].as_str()
        {
            reference.name = format!("{prefix}*");
        }
        reference
    }

    /// Changes are made in the order of this key.
    pub(super) fn step_and_wave(&self) -> (usize, Wave) {
        (self.step.as_ref().map_or(0, |step| step.index), self.wave)
    }
}
