//! Whether a live object is the one that a revision of Helm's has written.

use jiff::Timestamp;

use crate::model::object::Object;
use crate::model::ownership::HELM_MANAGER;
use crate::model::resource::Resource;
use crate::rules::{ValueCheck, Verdict, awaited_field};

/// When Helm has written the objects of one revision. The times are the server's.
#[derive(Debug)]
pub struct HelmWrite {
    /// The release, as `NAMESPACE/NAME`.
    pub release: String,
    pub began_at: Option<Timestamp>,
    pub progress: WriteProgress,
    /// Whether it is the rollback after a failed upgrade, which can have gone on writing beside it.
    pub follows_a_failure: bool,
    /// Whether the revision has one of KEDA's ScaledObjects, which scale an idle workload to zero.
    pub may_scale_to_zero: bool,
}

#[derive(Debug)]
pub enum WriteProgress {
    /// An object that differs from its manifest may yet be written.
    UnderWay,
    /// Helm has written all objects by this time.
    Over(Option<Timestamp>),
}

impl HelmWrite {
    pub fn is_over(&self) -> bool {
        matches!(self.progress, WriteProgress::Over(_))
    }

    /// Whether the object has been created or changed since Helm began.
    pub fn may_have_written(&self, live: &Object) -> bool {
        live.last_written_at().max(live.created_at()) >= self.began_at
    }

    /// `None` if the object is this revision's.
    pub fn verdict_on_difference(&self, resource: &Resource, manifest: &Object, live: &Object) -> Option<Verdict> {
        let difference = self.difference(resource, manifest, live)?;
        Some(if self.is_over() {
            Verdict::failed(format!("it is no longer as Helm's revision has it: {difference}"))
        } else {
            Verdict::progressing("Helm has not written it yet")
        })
    }

    fn difference(&self, resource: &Resource, manifest: &Object, live: &Object) -> Option<String> {
        if let Some(other) = live.helm_release().filter(|release| *release != self.release) {
            return Some(format!("it now belongs to Helm's release {other}"));
        }
        // Helm 3 patches a custom resource only where two manifests differ, so a failed revision's value can stay in it.
        let sets_every_field = resource.is_built_in() && !self.follows_a_failure;
        let values =
            if sets_every_field && self.is_only_write_to(live) { ValueCheck::MayDiffer } else { ValueCheck::MustAgree };
        if let Some(field) = awaited_field(resource, manifest, live, values) {
            return Some(field);
        }
        let has_no_replicas = |object: &Object| object.spec()["replicas"] == 0u64;
        if resource.is_built_in() && has_no_replicas(live) && !has_no_replicas(manifest) && !self.may_scale_to_zero {
            return Some("it has been scaled to zero; --any-revision would accept that".to_owned());
        }
        // A comparison with the manifest misses what was added, as when `kubectl rollout undo` brings back a variable.
        let edit = live.authorship().template_edit.as_ref()?;
        if self.is_over() && edit.wrote_at >= self.began_at {
            return Some(format!("{} has changed its pod template; --any-revision would accept that", edit.name));
        }
        None
    }

    /// Whether all its fields are Helm's, and were not written for another revision.
    fn is_only_write_to(&self, live: &Object) -> bool {
        let managers = live.managers();
        let is_only_helms = !managers.is_empty() && managers.iter().all(|manager| manager.name == HELM_MANAGER);
        let is_of_this_revision = match self.progress {
            WriteProgress::UnderWay => self.may_have_written(live),
            // Helm does not write an object whose manifest has not changed, so an earlier time counts too.
            WriteProgress::Over(ended_at) => live.last_written_at() <= ended_at,
        };
        is_only_helms && is_of_this_revision
    }
}
