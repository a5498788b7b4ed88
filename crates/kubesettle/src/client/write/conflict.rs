//! What to do when an apply conflicts with fields that other managers own.

use kubesettle_core::internal::model::Ownership;
use kubesettle_core::internal::write::WritePlan;

use crate::client::api::Failure;

/// Whether the failure is a conflict, and all the fields in it may be taken by force.
pub fn may_force(failure: &Failure, ownership: &Ownership, plan: Option<&WritePlan>) -> bool {
    let conflicts = failure.field_conflicts();
    let forces_replicas = plan.is_some_and(|plan| plan.forces_replicas);
    let may_take = |(manager, fields): (&String, &Vec<&str>)| {
        ownership.wins_against(manager) || forces_replicas && *fields == ["spec.replicas"]
    };
    !conflicts.is_empty() && conflicts.iter().all(may_take)
}

/// Names the fields, their owners and the ways out, if the failure is such a conflict.
pub fn explain(failure: &Failure, ownership: &Ownership) -> Option<String> {
    let mut blocking = failure.field_conflicts();
    blocking.retain(|manager, _| !ownership.wins_against(manager));
    let first = blocking.keys().next()?;
    let owners: Vec<_> =
        blocking.iter().map(|(manager, fields)| format!("{manager:?} owns {}", fields.join(", "))).collect();
    Some(format!(
        "{}; remove that from the manifest, take it with --force-conflicts, or take all of that manager's fields with --take-over {first}",
        owners.join(" and ")
    ))
}
