//! API versions that a CRD no longer has, and that an object's `managedFields` still name.
//!
//! The server then fails every apply to that object, until those entries name a version that it has.

use kubesettle_core::internal::json::Json;
use kubesettle_core::internal::write::WritePlan;

use crate::client::api::Failure;

#[derive(Default)]
pub struct RemovedVersions(Vec<String>);

impl RemovedVersions {
    /// Remembers the removed version that the failure names, and returns whether it is a new one.
    pub fn learn_from(&mut self, failure: &Failure) -> bool {
        let Some(version) = failure.removed_version() else { return false };
        if self.is_cause_of(failure) {
            return false;
        }
        self.0.push(version.to_owned());
        true
    }

    /// Whether the failure is due to a removed version that is already known.
    pub fn is_cause_of(&self, failure: &Failure) -> bool {
        failure.removed_version().is_some_and(|version| self.0.iter().any(|known| known == version))
    }

    /// Makes the plan move the `managedFields` entries of removed versions to the manifest's version.
    pub fn relabel(&self, plan: &mut WritePlan, live: &Json) {
        let mut entries = plan.managed_fields.as_ref().unwrap_or(&live["metadata"]["managedFields"]).clone();
        let mut has_changed = false;
        for entry in entries.as_array_mut().unwrap_or_default() {
            if self.0.iter().any(|version| entry["apiVersion"] == *version) {
                entry["apiVersion"] = plan.body["apiVersion"].clone();
                has_changed = true;
            }
        }
        if has_changed {
            plan.managed_fields = Some(entries);
        }
    }
}
