//! Empty values in a manifest that stand for something that is filled in later, such as a webhook's CA.

use super::Subject;
use super::managers::{Entry, Managers};
use super::shared::is_a_deploy_tool;
use crate::api::field_path::FieldPath;
use crate::api::fieldset::FieldSet;
use crate::json::Json;

/// A newline in base64, which old servers demanded in place of an empty CA.
const BLANK_CA: &str = "Cg==";

/// The fields that the manifest leaves empty and that something other than a manifest has filled in.
///
/// `from_manifests` has the fields that earlier manifests set.
pub fn filled_in(subject: &Subject<'_>, managers: &Managers, from_manifests: &FieldSet) -> FieldSet {
    let Subject { resource, manifest, live, ownership } = subject;
    // An empty list of rules is what closes a port.
    if resource.kind == "NetworkPolicy" {
        return FieldSet::default();
    }
    let all = managers.all_fields();
    let is_filled = |path: &FieldPath| {
        let is_empty_in = |object| path.find(object).map(|value| is_empty(path, value));
        is_empty_in(manifest) == Some(true) && is_empty_in(live) == Some(false) && all.has_leaf(path)
    };
    let is_a_deployer = |entry: &Entry| {
        let manager = entry.manager();
        manager == ownership.manager || manager.starts_with("kubectl") || is_a_deploy_tool(manager)
    };
    let is_a_placeholder = |path: &FieldPath| {
        let is_from_a_manifest = from_manifests.contains(path);
        let is_deployed = managers.owners(path).any(is_a_deployer);
        if path.name() == Some("caBundle") {
            // Not even taking over the injector may wipe a CA: every call of the webhook would then fail.
            return !(is_from_a_manifest && is_deployed);
        }
        // Elsewhere than in a Secret, a value from kubectl is drift, which the manifest undoes.
        !is_from_a_manifest && (resource.is("", "Secret") || !is_deployed)
    };
    all.iter()
        .filter(|path| !path.is_under(&["status"]) && is_filled(path) && is_a_placeholder(path))
        .cloned()
        .collect()
}

fn is_empty(path: &FieldPath, value: &Json) -> bool {
    match value {
        Json::Null => true,
        Json::String(text) => text.is_empty() || text == BLANK_CA && path.name() == Some("caBundle"),
        Json::Array(items) => items.is_empty(),
        _ => false,
    }
}
