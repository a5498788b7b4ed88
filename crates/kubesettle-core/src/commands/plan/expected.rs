//! What a plan's steps have left of an object, and whether a later version of it still has that.

use std::sync::Arc;

use crate::commands::change::has_same_content;
use crate::json::Json;
use crate::model::object::Object;
use crate::model::ownership::Ownership;
use crate::model::pin::Pin;
use crate::rules::Rule;
use crate::session::request::{ApplyRequest, Reply};
use crate::spec::target::TargetSpec;
use crate::write::Autoscaling;

/// What a plan's steps have left of one object.
#[derive(Clone)]
pub struct Expected {
    pub target: TargetSpec,
    /// The last step that has written it.
    pub step: usize,
    /// Otherwise it is the old workload of a swap, which only has to stay at zero or go.
    pub must_settle: bool,
    pub applied: Option<Applied>,
    /// If it was scaled after its last apply.
    pub scaled: Option<Scaled>,
}

#[derive(Clone)]
pub struct Applied {
    pub step: usize,
    pub body: Json,
    pub ownership: Arc<Ownership>,
    pub autoscaling: Option<Autoscaling>,
    /// Known once the step has ended.
    pub pin: Option<Pin>,
}

#[derive(Clone)]
pub struct Scaled {
    pub step: usize,
    /// As it was read after the scaling. Known once the step has ended.
    pub object: Option<Arc<Object>>,
}

/// A step whose work has been undone, and how.
pub type Undone = (usize, String);

/// What one version of an object shows by itself.
pub enum Comparison {
    Kept,
    Undone(Undone),
    /// It has other replicas, which is right only if an autoscaler has set them.
    Rescaled(Undone),
    /// It has been written to, and only a dry run of the manifest can show whether that matters.
    Edited(Box<ApplyRequest>),
}

impl Expected {
    pub fn new(target: &TargetSpec, step: usize) -> Self {
        Self { target: target.clone(), step, must_settle: true, applied: None, scaled: None }
    }

    pub fn compare(&self, live: &Object) -> Comparison {
        let release = (Rule::of(&self.target.resource).release)(live);
        if let Some(applied @ Applied { step, pin: Some(pin), .. }) = &self.applied {
            if live.uid() != pin.object.uid() {
                return Comparison::Undone((*step, "it was deleted, and a new object has its name".to_owned()));
            }
            if let Some(how) = release.and_then(|release| pin.superseded_by(live, release)) {
                return Comparison::Undone((*step, format!("superseded: {how}")));
            }
            let has_same_spec = live.generation().is_some() && live.generation() == pin.object.generation();
            if release.is_none() && self.scaled.is_none() && !has_same_spec && live.version() != pin.object.version() {
                return Comparison::Edited(Box::new(applied.dry_run(&self.target)));
            }
        }
        if let Some(Scaled { step, object: Some(scaled) }) = &self.scaled {
            let ours = &scaled.spec()["replicas"];
            let present = &live.spec()["replicas"];
            if ours != present {
                let how = format!("superseded: someone else scaled it from {ours} to {present}");
                return Comparison::Rescaled((*step, how));
            }
        }
        Comparison::Kept
    }

    /// What the answer to the dry run of its manifest shows.
    pub fn after_dry_run(&self, reply: Reply, live: &Object) -> Option<Undone> {
        let Applied { step, pin, .. } = self.applied.as_ref()?;
        let has_other_writers = pin.as_ref().is_some_and(|pin| pin.object.managers() != live.managers());
        let how = match reply {
            Reply::Applied(dry_run) if !has_same_content(dry_run.before.as_ref()?, &dry_run.object) => {
                "someone else changed what its manifest sets".to_owned()
            }
            // With no other writer, the refusal is that of a policy which a later step has brought.
            Reply::Refused(reason) | Reply::Immutable(reason) if has_other_writers => {
                format!("someone else changed it, and its manifest would now be refused: {reason}")
            }
            _ => return None,
        };
        Some((*step, format!("superseded: {how}")))
    }
}

impl Applied {
    fn dry_run(&self, target: &TargetSpec) -> ApplyRequest {
        ApplyRequest {
            target: target.clone(),
            body: self.body.clone(),
            ownership: self.ownership.clone(),
            dry_run: true,
            read_first: true,
            autoscaling: self.autoscaling,
            has_new_kind_or_namespace: false,
            has_changed_crd_or_quota: false,
            was_refused_before: false,
        }
    }
}
