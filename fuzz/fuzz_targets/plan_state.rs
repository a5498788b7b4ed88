//! The state that a plan keeps in its ConfigMap, and its report.

#![no_main]

use kubesettle_core::internal::commands::StoredPlan;
use kubesettle_core::internal::json::json;

libfuzzer_sys::fuzz_target!(|state: &str| {
    if let Ok(stored) = StoredPlan::read(&json!({"data": {"state": state}}), false) {
        stored.report("shop", &[("deploy".to_owned(), "web".to_owned())]);
    }
});
