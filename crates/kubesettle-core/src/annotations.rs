//! The annotations by which an object says how to wait for it and delete it, under our names and other tools'.

use crate::api::object::Object;
use crate::api::resource::{CLAIMS, Resource};
use crate::condition::Condition;
use crate::json::Json;
use crate::jsonpath::Dialect;
use crate::views::text;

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
/// Flux takes each as a label or as an annotation.
const FLUX_MARKERS: [(&str, &str); 3] =
    [(FLUX_PRUNE, "disabled"), (FLUX_RECONCILE, "disabled"), (FLUX_APPLY, "Ignore")];

/// Where the controller counts a Deployment's revisions.
pub const DEPLOYMENT_REVISION: &str = "deployment.kubernetes.io/revision";
/// Where the server counts the changes to a DaemonSet's template.
pub const TEMPLATE_GENERATION: &str = "deprecated.daemonset.template.generation";

/// Makes an object a hook of Helm's.
pub const HELM_HOOK: &str = "helm.sh/hook";
/// Makes an object a hook of Argo CD's.
pub const ARGO_HOOK: &str = "argocd.argoproj.io/hook";

/// The only kinds whose deletion Pulumi's annotation lets go unawaited.
const PULUMI_SKIPS_DELETE_OF: [&str; 7] =
    ["Namespace", "Pod", "ReplicationController", "DaemonSet", "Deployment", "StatefulSet", "Job"];

/// An annotation whose value cannot be read.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{key}: {message}")]
pub struct AnnotationError {
    /// Which annotation.
    pub key: &'static str,
    message: String,
}

impl AnnotationError {
    pub(crate) fn new(key: &'static str, message: String) -> Self {
        Self { key, message }
    }
}

/// The writes after which an object is not waited for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Skips {
    pub create: bool,
    pub update: bool,
    pub delete: bool,
}

/// What an object's annotations ask for.
#[derive(Clone, Debug, Default)]
pub struct Directives {
    /// These replace the rule of its kind.
    pub(crate) conditions: Vec<Condition>,
    pub(crate) skips: Skips,
}

impl Directives {
    /// Reads a map of annotations. Where both names are set, ours counts.
    pub fn read(annotations: &Json, kind: &str) -> Result<Self, AnnotationError> {
        let fault = |key| move |message| AnnotationError { key, message };
        let conditions = match [WAIT_FOR, PULUMI_WAIT_FOR].map(|key| annotations[key].as_str()) {
            [Some(ours), _] => conditions(ours, Dialect::ClientGo).map_err(fault(WAIT_FOR))?,
            [None, Some(theirs)] => conditions(theirs, Dialect::Rfc9535).map_err(fault(PULUMI_WAIT_FOR))?,
            [None, None] => Vec::new(),
        };
        let skips = match annotations[SKIP_WAIT].as_str() {
            Some(ours) => skips(ours).map_err(fault(SKIP_WAIT))?,
            None if annotations[PULUMI_SKIP_WAIT] == "true" => {
                Skips { create: true, update: true, delete: PULUMI_SKIPS_DELETE_OF.contains(&kind) }
            }
            None => Skips::default(),
        };
        Ok(Self { conditions, skips })
    }

    /// Those of an object in the cluster.
    pub(crate) fn of_live(metadata: &Json, resource: &Resource) -> Result<Self, AnnotationError> {
        // A Deployment copies its annotations to its ReplicaSets, for which they were not meant.
        let is_copy = resource.is("apps", "ReplicaSet") && metadata["ownerReferences"].is_array();
        if is_copy { Ok(Self::default()) } else { Self::read(&metadata["annotations"], &resource.kind) }
    }
}

/// The items of a JSON array, if the value is one.
fn listed(value: &str) -> Option<Result<Vec<String>, String>> {
    let read = || serde_json::from_str(value).map_err(|error| format!("this is not a JSON array of texts: {error}"));
    value.trim_start().starts_with('[').then(read)
}

fn conditions(value: &str, dialect: Dialect) -> Result<Vec<Condition>, String> {
    let sources = listed(value).unwrap_or_else(|| Ok(vec![value.to_owned()]))?;
    if sources.is_empty() {
        return Err("the list has no condition".to_owned());
    }
    let read = |source: &String| match Condition::read(source.trim(), dialect) {
        Ok(condition) if condition.is_delete() => Err("delete cannot be what makes an object ready".to_owned()),
        other => other.map_err(|error| error.to_string()),
    };
    sources.iter().map(read).collect()
}

fn skips(value: &str) -> Result<Skips, String> {
    let words = listed(value).unwrap_or_else(|| Ok(value.split(',').map(str::to_owned).collect()))?;
    words.iter().try_fold(Skips::default(), |skips, word| match word.trim() {
        "true" if words.len() == 1 => Ok(Skips { create: true, update: true, delete: true }),
        "false" if words.len() == 1 => Ok(skips),
        "create" => Ok(Skips { create: true, ..skips }),
        "update" => Ok(Skips { update: true, ..skips }),
        "delete" => Ok(Skips { delete: true, ..skips }),
        other => Err(format!("expected true, false, or a list of create, update and delete, but found {other:?}")),
    })
}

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
    use crate::api::object::Detail;
    use crate::api::resource::CONFIG_MAPS;
    use crate::json::json;

    /// The conditions and then the skipped waits, or the error's first line.
    fn read(kind: &str, annotations: Json) -> String {
        let Directives { conditions, skips } = match Directives::read(&annotations, kind) {
            Ok(directives) => directives,
            Err(error) => return error.to_string().lines().next().unwrap().to_owned(),
        };
        let skips = [(skips.create, "-create"), (skips.update, "-update"), (skips.delete, "-delete")];
        let skips = skips.into_iter().filter(|(is_set, _)| *is_set).map(|(_, name)| name.to_owned());
        conditions.iter().map(Condition::to_string).chain(skips).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn table() {
        for (annotations, expected) in [
            (json!({WAIT_FOR: "condition=A\n"}), "condition=A"),
            (json!({PULUMI_WAIT_FOR: r#" ["condition=A", "jsonpath={.b}"]"#}), "condition=A jsonpath={.b}"),
            (json!({WAIT_FOR: "condition=A", PULUMI_WAIT_FOR: "condition=B"}), "condition=A"),
            (json!({WAIT_FOR: "[]"}), "kubesettle/wait-for: the list has no condition"),
            (json!({WAIT_FOR: "delete"}), "kubesettle/wait-for: delete cannot be what makes an object ready"),
            (json!({PULUMI_WAIT_FOR: "jsonpath={.a"}), "pulumi.com/waitFor: expected } here"),
            (json!({SKIP_WAIT: "true"}), "-create -update -delete"),
            (json!({SKIP_WAIT: "create, delete"}), "-create -delete"),
            (json!({SKIP_WAIT: r#"["update"]"#}), "-update"),
            (json!({SKIP_WAIT: "false", PULUMI_SKIP_WAIT: "true"}), ""),
            (json!({PULUMI_SKIP_WAIT: "true"}), "-create -update"),
            (json!({PULUMI_SKIP_WAIT: "True"}), ""),
        ] {
            assert_eq!(read("Service", annotations), expected);
        }
        assert_eq!(read("Job", json!({PULUMI_SKIP_WAIT: "true"})), "-create -update -delete");
        assert!(read("Job", json!({SKIP_WAIT: "yes"})).ends_with(r#"but found "yes""#));
    }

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
