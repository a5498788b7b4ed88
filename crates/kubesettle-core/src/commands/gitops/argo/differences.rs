//! Why an Application is out of sync.

use super::status::{Application, Operation, key_of};
use crate::json::Json;
use crate::model::reference::ObjectKey;

/// The objects that keep an Application from being Synced.
#[derive(Default)]
pub struct Differences {
    pub changed: Vec<ObjectKey>,
    pub to_prune: Vec<ObjectKey>,
    /// They have left Git, and Argo CD is told not to prune them.
    pub kept: Vec<ObjectKey>,
    /// A Job that has been applied differs only once it has gone, as after its `ttlSecondsAfterFinished`.
    expired_jobs: Vec<ObjectKey>,
}

impl Differences {
    pub fn of(application: Application<'_>, operation: Option<Operation<'_>>) -> Self {
        let with_result = |status| operation.map(|operation| operation.objects_with(status)).unwrap_or_default();
        let unpruned = with_result("PruneSkipped");
        let applied = with_result("Synced");
        let never_prunes = application.syncs_automatically() && !application.prunes_automatically();
        let mut differences = Self::default();
        for resource in application.resources().filter(|resource| resource["status"] != "Synced") {
            let key = key_of(resource);
            // The result of a sync gives a namespace to objects of every kind.
            let is_same = |other: &ObjectKey| other.kind == key.kind && other.name == key.name;
            let list = match is_left_over(resource) {
                true if never_prunes || unpruned.iter().any(is_same) => &mut differences.kept,
                true => &mut differences.to_prune,
                false if key.group == "batch" && key.kind == "Job" && applied.contains(&key) => {
                    &mut differences.expired_jobs
                }
                false => &mut differences.changed,
            };
            list.push(key);
        }
        differences
    }

    pub fn are_all_deliberate(&self) -> bool {
        self.changed.is_empty() && self.to_prune.is_empty() && !(self.kept.is_empty() && self.expired_jobs.is_empty())
    }
}

pub fn is_left_over(resource: &Json) -> bool {
    resource["requiresPruning"] == true
}
