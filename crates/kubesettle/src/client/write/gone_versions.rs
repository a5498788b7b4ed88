//! API versions that a CRD no longer has, and that an object's `managedFields` still name.
//!
//! The server then fails every apply to that object, until those entries name a version that it has.

use kubesettle_core::internal::json::Json;
use kubesettle_core::internal::write::WritePlan;

use crate::client::api::Failure;

#[derive(Default)]
pub struct GoneVersions(Vec<String>);

fn version_in(failure: &Failure) -> Option<&str> {
    Some(failure.rejection()?.message().split_once("request to convert CR to an invalid group/version: ")?.1.trim())
}

impl GoneVersions {
    /// Returns whether the failure names one that was not known.
    pub fn learn_from(&mut self, failure: &Failure) -> bool {
        let Some(version) = version_in(failure) else { return false };
        if self.explain(failure) {
            return false;
        }
        self.0.push(version.to_owned());
        true
    }

    /// Whether the failure is due to one that is known.
    pub fn explain(&self, failure: &Failure) -> bool {
        version_in(failure).is_some_and(|version| self.0.iter().any(|known| known == version))
    }

    /// Has the plan record their entries under the manifest's version.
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
