//! A switch away from rolling updates, which a server-side apply cannot make by itself.
//!
//! The server fills in `rollingUpdate` with no owner, so no apply removes it, and then refuses it beside another type.

use kubesettle_core::internal::{Json, items, json};

use crate::api::Failure;

/// The merge patch that makes the switch, if that left-over field is all that the server objects to.
pub fn switch(failure: &Failure, manifest: &Json) -> Option<Json> {
    let [cause] = items(&failure.rejection().filter(|it| it.code == 422)?.status["details"]["causes"]) else {
        return None;
    };
    let field = cause["field"].as_str()?.strip_prefix("spec.")?.strip_suffix(".rollingUpdate")?;
    let asked = &manifest["spec"][field];
    let is_switch = matches!(asked["type"].as_str(), Some("Recreate" | "OnDelete")) && asked["rollingUpdate"].is_null();
    // The patch would move the version, and so break the user's precondition after having changed the object.
    let is_safe = manifest["metadata"]["resourceVersion"].is_null();
    (is_switch && is_safe).then(|| json!({"spec": {field: {"type": asked["type"], "rollingUpdate": null}}}))
}
