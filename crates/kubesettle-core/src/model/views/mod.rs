//! Typed views of JSON objects. Field names are spelled here, so that rules read as logic.
//!
//! Views are lenient: a field that is missing or of the wrong type reads as empty, as the API omits zero values.

pub mod autoscaler;
pub mod cluster;
pub mod container_output;
pub mod event;
pub mod extension;
pub mod job;
pub mod pod;
pub mod pod_references;
pub mod probe;
pub mod quantity;
pub mod routing;
pub mod run;
pub mod scale;
pub mod service;
pub mod startup_config;
pub mod storage;
pub mod workload;

use crate::json::{Json, items, text};

/// A newline in base64, which old servers demanded in place of an empty `caBundle`.
pub const BLANK_CA: &str = "Cg==";

fn count(json: &Json) -> usize {
    json.as_u64().and_then(|count| count.try_into().ok()).unwrap_or_default()
}

/// The first address in `status.loadBalancer`, which a Service and an Ingress share.
pub fn load_balancer_address(status: &Json) -> Option<&str> {
    let entries = items(&status["loadBalancer"]["ingress"]).iter();
    entries.flat_map(|entry| [text(&entry["ip"]), text(&entry["hostname"])]).find(|address| !address.is_empty())
}
