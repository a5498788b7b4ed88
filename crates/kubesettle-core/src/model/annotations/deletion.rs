//! The markers by which other tools would keep an object, or its dependents, when they delete a release.

use super::{
    ARGO_HOOK, ARGO_OPTIONS, FLUX_APPLY, FLUX_PRUNE, FLUX_RECONCILE, HELM_HOOK, HELM_POLICY, KAPP_EXISTS, KAPP_NOOP,
    KAPP_STRATEGY, PULUMI_PROPAGATION,
};
use crate::json::{Json, text};
use crate::model::object::Object;
use crate::model::resource::{PVCS, Resource};

/// Flux takes each as a label or as an annotation.
const FLUX_MARKERS: [(&str, &str); 3] =
    [(FLUX_PRUNE, "disabled"), (FLUX_RECONCILE, "disabled"), (FLUX_APPLY, "Ignore")];

/// Whether these annotations make an object a hook of Helm's or Argo CD's.
pub fn is_hook(annotations: &Json) -> bool {
    [HELM_HOOK, ARGO_HOOK].iter().any(|key| !text(&annotations[key]).is_empty())
}

/// What exempts an object from `delete`, if anything does: a marker by which another tool would keep it.
pub fn keep_marker(object: &Object, resource: &Resource) -> Option<String> {
    let annotations = object.annotations();
    if let Some(marker) = argo_marker(object, &["Delete=false", "Delete=confirm"]) {
        return Some(marker);
    }
    for (key, word) in [(HELM_POLICY, "keep"), (KAPP_STRATEGY, "orphan")] {
        if is_word(&annotations[key], word) {
            return Some(format!("{key}: {word}"));
        }
    }
    for (key, word) in FLUX_MARKERS {
        if is_word(&annotations[key], word) || is_word(&object.labels()[key], word) {
            return Some(format!("{key}: {word}"));
        }
    }
    // kapp deletes no object that it has not created, and Helm no hook.
    let mut keys = vec![KAPP_EXISTS, KAPP_NOOP];
    if *resource == PVCS && is_hook(annotations) {
        keys.extend([HELM_HOOK, ARGO_HOOK]);
    }
    keys.into_iter().find(|key| annotations[key].is_string()).map(str::to_owned)
}

/// What exempts an object from a prune, though not from `delete`.
pub fn prune_marker(object: &Object) -> Option<String> {
    argo_marker(object, &["Prune=false", "Prune=confirm"])
}

/// The first of the object's sync options that is among `wanted`, with the annotation's name.
fn argo_marker(object: &Object, wanted: &[&str]) -> Option<String> {
    let mut options = text(&object.annotations()[ARGO_OPTIONS]).split(',').map(str::trim);
    let option = options.find(|option| wanted.contains(option))?;
    Some(format!("{ARGO_OPTIONS}: {option}"))
}

/// Whether Pulumi would leave what the object owns.
pub fn orphans_its_dependents(object: &Object) -> bool {
    is_word(&object.annotations()[PULUMI_PROPAGATION], "orphan")
}

fn is_word(value: &Json, word: &str) -> bool {
    text(value).trim().eq_ignore_ascii_case(word)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::json;
    use crate::model::object::Detail;
    use crate::model::resource::CONFIG_MAPS;

    #[test]
    fn an_object_is_kept_where_another_tool_would_keep_it() {
        for (resource, metadata, is_kept) in [
            (CONFIG_MAPS, json!({"annotations": {HELM_POLICY: "Keep "}}), true),
            (CONFIG_MAPS, json!({"annotations": {ARGO_OPTIONS: "Prune=false, Delete=false"}}), true),
            (CONFIG_MAPS, json!({"annotations": {ARGO_OPTIONS: "Delete=confirm"}}), true),
            (CONFIG_MAPS, json!({"annotations": {ARGO_OPTIONS: "Prune=false", HELM_POLICY: "delete"}}), false),
            (CONFIG_MAPS, json!({"annotations": {FLUX_PRUNE: "Disabled"}}), true),
            (CONFIG_MAPS, json!({"annotations": {FLUX_PRUNE: "enabled", FLUX_APPLY: "Merge"}}), false),
            (CONFIG_MAPS, json!({"labels": {FLUX_RECONCILE: "disabled"}}), true),
            (CONFIG_MAPS, json!({"annotations": {FLUX_APPLY: "Ignore"}}), true),
            (CONFIG_MAPS, json!({"annotations": {KAPP_STRATEGY: "orphan"}}), true),
            (CONFIG_MAPS, json!({"annotations": {KAPP_STRATEGY: ""}}), false),
            (CONFIG_MAPS, json!({"annotations": {KAPP_EXISTS: ""}}), true),
            (CONFIG_MAPS, json!({"annotations": {HELM_HOOK: "pre-install"}}), false),
            (PVCS, json!({"annotations": {HELM_HOOK: "pre-install"}}), true),
            (PVCS, json!({"annotations": {ARGO_HOOK: ""}}), false),
        ] {
            let object = Object::new(json!({"metadata": metadata}), &resource, Detail::Metadata);
            assert_eq!(keep_marker(&object, &resource).is_some(), is_kept, "{metadata}");
        }
    }
}
