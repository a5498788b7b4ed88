//! Finds the hooks that are no part of a deploy. `helm template` prints them with everything else.

use kubesettle_core::internal::{ARGO_HOOK, HELM_HOOK};

use super::node::Node;

/// Each annotation, with those of its events that no deploy has. Argo CD lets its own override Helm's.
const HOOKS: [(&str, &[&str]); 2] = [
    (ARGO_HOOK, &["SyncFail", "PreDelete", "PostDelete", "Skip"]),
    (
        HELM_HOOK,
        &["test", "test-success", "test-failure", "pre-delete", "post-delete", "pre-rollback", "post-rollback"],
    ),
];

/// A note for the user, if the object is such a hook. It need not be a valid manifest.
pub fn why_skipped(object: &Node) -> Option<String> {
    let metadata = object.field("metadata")?;
    let annotation = |key| metadata.field("annotations")?.field(key)?.text().filter(|events| !events.trim().is_empty());
    let (key, events, skipped) = HOOKS.into_iter().find_map(|(key, known)| Some((key, annotation(key)?, known)))?;
    if !events.split(',').all(|event| skipped.iter().any(|known| known.eq_ignore_ascii_case(event.trim()))) {
        return None;
    }
    let name = metadata.field("name").or(metadata.field("generateName")).and_then(Node::text).unwrap_or_default();
    let kind = object.field("kind").and_then(Node::text).unwrap_or_default();
    Some(format!("skipped {kind} {name}, as \"{key}: {events}\" is no part of a deploy"))
}
