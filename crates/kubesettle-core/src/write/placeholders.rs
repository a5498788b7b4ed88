//! Empty values in a manifest that stand for something that is filled in later, such as a webhook's CA.

use super::WritePlanner;
use super::managed_fields::{Entry, ManagedFields};
use crate::json::Json;
use crate::model::field_path::FieldPath;
use crate::model::fieldset::FieldSet;
use crate::model::ownership::is_deploy_tool;
use crate::model::views::BLANK_CA;

/// The fields that the manifest leaves empty and that something other than a manifest has filled in.
///
/// `owned` has the fields of all managers, and `from_manifests` those that earlier manifests set.
pub fn filled_in(
    planner: &WritePlanner<'_>,
    managers: &ManagedFields,
    owned: &FieldSet,
    from_manifests: &FieldSet,
) -> FieldSet {
    let is_filled = |path: &FieldPath| {
        let is_empty_in = |object| path.find(object).map(|value| is_empty(path, value));
        is_empty_in(planner.manifest) == Some(true) && is_empty_in(planner.live) == Some(false) && owned.has_leaf(path)
    };
    let filled = owned.iter().filter(|path| !path.is_under(&["status"]) && is_filled(path));
    filled.filter(|path| is_a_placeholder(planner, path, managers, from_manifests)).cloned().collect()
}

fn is_a_placeholder(
    planner: &WritePlanner<'_>,
    path: &FieldPath,
    managers: &ManagedFields,
    from_manifests: &FieldSet,
) -> bool {
    let WritePlanner { resource, manifest, ownership, .. } = planner;
    let is_owned_by = |test: fn(&Entry) -> bool| managers.owners(path).any(test);
    if path.name() == Some("caBundle") {
        // Not even taking over the injector may wipe a CA: every call of the webhook would then fail.
        return !managers.owners(path).any(|entry| entry.manager() == ownership.manager);
    }
    if from_manifests.contains(path) || is_owned_by(|entry| is_deploy_tool(entry.manager())) {
        return false;
    }
    // A Secret's value may exist nowhere else, and an aggregated role's rules are never the manifest's.
    if resource.is("", "Secret") || (manifest["aggregationRule"].is_object() && path.is_under(&["rules"])) {
        return true;
    }
    // An empty list of rules is what takes a permission away, or closes a port.
    let restricts = resource.group == "rbac.authorization.k8s.io" || resource.kind == "NetworkPolicy";
    let may_be_drift = is_owned_by(|entry| entry.manager().starts_with("kubectl") || entry.has_unknown_author());
    !restricts && !may_be_drift && !ownership.force
}

fn is_empty(path: &FieldPath, value: &Json) -> bool {
    match value {
        Json::Null => true,
        Json::String(text) => text.is_empty() || (text == BLANK_CA && path.name() == Some("caBundle")),
        Json::Array(items) => items.is_empty(),
        _ => false,
    }
}
