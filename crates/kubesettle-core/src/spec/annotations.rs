//! The annotations by which an object says how to wait for it and delete it, under our names and other tools'.

use crate::expr::condition::Condition;
use crate::expr::jsonpath::Dialect;
use crate::json::Json;
use crate::model::annotations::{PULUMI_SKIP_WAIT, PULUMI_WAIT_FOR, SKIP_WAIT, WAIT_FOR};
use crate::model::resource::Resource;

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
pub struct WaitAnnotations {
    /// These replace the rule of its kind.
    pub(crate) conditions: Vec<Condition>,
    pub(crate) skips: Skips,
}

impl WaitAnnotations {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::json;

    /// The conditions and then the skipped waits, or the error's first line.
    fn read(kind: &str, annotations: Json) -> String {
        let WaitAnnotations { conditions, skips } = match WaitAnnotations::read(&annotations, kind) {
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
}
