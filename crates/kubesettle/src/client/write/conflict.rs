//! Reads the server's account of fields that other managers own.

use std::collections::BTreeMap;

use kubesettle_core::internal::json::text;
use kubesettle_core::internal::model::Ownership;
use kubesettle_core::internal::write::WritePlan;

use crate::client::api::Failure;

/// The contested fields, by their manager.
fn conflicts(failure: &Failure) -> BTreeMap<String, Vec<&str>> {
    let mut by_manager = BTreeMap::<_, Vec<_>>::new();
    for cause in failure.rejection().into_iter().flat_map(|rejection| rejection.causes("FieldManagerConflict")) {
        // Such as `conflict with "helm" using apps/v1`. Words that we cannot read name a manager that we never beat.
        let message = text(&cause["message"]);
        let quoted = message.strip_prefix("conflict with ").unwrap_or_default();
        let manager = serde_json::Deserializer::from_str(quoted).into_iter::<String>().next().and_then(Result::ok);
        let field = text(&cause["field"]).trim_start_matches('.');
        by_manager.entry(manager.unwrap_or_else(|| message.to_owned())).or_default().push(field);
    }
    by_manager
}

pub fn is_ours_to_win(failure: &Failure, ownership: &Ownership, plan: Option<&WritePlan>) -> bool {
    let conflicts = conflicts(failure);
    let wins_replicas = plan.is_some_and(|plan| plan.wins_replicas);
    let is_won = |(manager, fields): (&String, &Vec<&str>)| {
        ownership.wins_against(manager) || wins_replicas && *fields == ["spec.replicas"]
    };
    !conflicts.is_empty() && conflicts.iter().all(is_won)
}

/// Names the fields, their owners and the ways out, if the failure is such a conflict.
pub fn explain(failure: &Failure, ownership: &Ownership) -> Option<String> {
    let mut lost = conflicts(failure);
    lost.retain(|manager, _| !ownership.wins_against(manager));
    let first = lost.keys().next()?;
    let owners: Vec<_> =
        lost.iter().map(|(manager, fields)| format!("{manager:?} owns {}", fields.join(", "))).collect();
    Some(format!(
        "{}; leave that out of the manifest, take it with --force-conflicts, \
         or take all that its owner wrote with --take-over {first}",
        owners.join(" and ")
    ))
}
