//! The names of the annotations that we read, ours and other tools', and the markers among them.

use super::object::Object;
use super::resource::{CLAIMS, Resource};
use crate::json::{Json, text};

/// Holds one condition, or a JSON array of them.
pub const WAIT_FOR: &str = "kubesettle/wait-for";
/// Holds `true`, or some of `create`, `update` and `delete`.
pub const SKIP_WAIT: &str = "kubesettle/skip-wait";
pub const PULUMI_WAIT_FOR: &str = "pulumi.com/waitFor";
pub const PULUMI_SKIP_WAIT: &str = "pulumi.com/skipAwait";
pub const HELM_POLICY: &str = "helm.sh/resource-policy";
pub const ARGO_OPTIONS: &str = "argocd.argoproj.io/sync-options";
pub const PULUMI_PROPAGATION: &str = "pulumi.com/deletionPropagationPolicy";
pub const KAPP_STRATEGY: &str = "kapp.k14s.io/delete-strategy";
pub const KAPP_EXISTS: &str = "kapp.k14s.io/exists";
pub const KAPP_NOOP: &str = "kapp.k14s.io/noop";
pub const FLUX_PRUNE: &str = "kustomize.toolkit.fluxcd.io/prune";
pub const FLUX_RECONCILE: &str = "kustomize.toolkit.fluxcd.io/reconcile";
pub const FLUX_APPLY: &str = "kustomize.toolkit.fluxcd.io/ssa";

/// Where the controller counts a Deployment's revisions.
pub const DEPLOYMENT_REVISION: &str = "deployment.kubernetes.io/revision";

/// Where the server counts the changes to a DaemonSet's template.
pub const TEMPLATE_GENERATION: &str = "deprecated.daemonset.template.generation";

/// Makes an object a hook of Helm's.
pub const HELM_HOOK: &str = "helm.sh/hook";

/// Makes an object a hook of Argo CD's.
pub const ARGO_HOOK: &str = "argocd.argoproj.io/hook";

/// Flux takes each as a label or as an annotation.
const FLUX_MARKERS: [(&str, &str); 3] =
    [(FLUX_PRUNE, "disabled"), (FLUX_RECONCILE, "disabled"), (FLUX_APPLY, "Ignore")];

pub fn is_hook(annotations: &Json) -> bool {
    [HELM_HOOK, ARGO_HOOK].iter().any(|key| !text(&annotations[key]).is_empty())
}

/// What exempts an object from `delete`, if anything does: a marker by which another tool would keep it.
pub fn keep_marker(object: &Object, resource: &Resource) -> Option<String> {
    let annotations = object.annotations();
    let is = |value: &Json, word: &str| text(value).trim().eq_ignore_ascii_case(word);
    let mut argo_options = text(&annotations[ARGO_OPTIONS]).split(',').map(str::trim);
    if let Some(option) = argo_options.find(|option| ["Delete=false", "Delete=confirm"].contains(option)) {
        return Some(format!("{ARGO_OPTIONS}: {option}"));
    }
    let is_flux_marker = |(key, word): &&(&str, &str)| is(&annotations[key], word) || is(&object.labels()[key], word);
    let marker =
        [(HELM_POLICY, "keep"), (KAPP_STRATEGY, "orphan")].into_iter().find(|(key, word)| is(&annotations[key], word));
    if let Some((key, word)) = marker.or(FLUX_MARKERS.iter().find(is_flux_marker).copied()) {
        return Some(format!("{key}: {word}"));
    }
    // kapp deletes no object that it has not created, and Helm no hook.
    let mut keys = vec![KAPP_EXISTS, KAPP_NOOP];
    if *resource == CLAIMS && is_hook(annotations) {
        keys.extend([HELM_HOOK, ARGO_HOOK]);
    }
    keys.into_iter().find(|key| annotations[key].is_string()).map(str::to_owned)
}

/// Whether Pulumi would leave what the object owns.
pub fn orphans_its_dependents(object: &Object) -> bool {
    text(&object.annotations()[PULUMI_PROPAGATION]).trim().eq_ignore_ascii_case("orphan")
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
            (CLAIMS, json!({"annotations": {HELM_HOOK: "pre-install"}}), true),
            (CLAIMS, json!({"annotations": {ARGO_HOOK: ""}}), false),
        ] {
            let object = Object::new(json!({"metadata": metadata}), &resource, Detail::Metadata);
            assert_eq!(keep_marker(&object, &resource).is_some(), is_kept, "{metadata}");
        }
    }
}
