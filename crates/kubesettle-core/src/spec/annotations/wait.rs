//! The annotations that say how to wait for an object, under our names and Pulumi's.

use super::lookup::{Blank, first_set};
use super::{AnnotationCause, AnnotationError};
use crate::expr::condition::Condition;
use crate::expr::jsonpath::Dialect;
use crate::json::Json;
use crate::model::annotations::{PULUMI_SKIP_WAIT, PULUMI_WAIT_FOR, SKIP_WAIT, WAIT_FOR};
use crate::model::kinds::BuiltInKind;
use crate::model::resource::Resource;

/// The writes after which an object is not waited for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Skips {
    pub create: bool,
    pub update: bool,
    pub delete: bool,
}

/// What an object's annotations say about the wait for it.
#[derive(Clone, Debug, Default)]
pub struct WaitAnnotations {
    /// These replace the rule of its kind.
    pub(crate) conditions: Vec<Condition>,
    pub(crate) skips: Skips,
}

impl WaitAnnotations {
    /// Reads a map of annotations. Where both names are set, ours counts.
    pub fn read(annotations: &Json, kind: &str) -> Result<Self, AnnotationError> {
        let mut read = Self::default();
        if let Some(found) = first_set(annotations, &[WAIT_FOR, PULUMI_WAIT_FOR], Blank::IsAValue) {
            let dialect = if found.key == WAIT_FOR { Dialect::ClientGo } else { Dialect::Rfc9535 };
            read.conditions = found.parse(|value| parse_conditions(value, dialect))?;
        }
        if let Some(found) = first_set(annotations, &[SKIP_WAIT, PULUMI_SKIP_WAIT], Blank::IsAValue) {
            read.skips =
                if found.key == SKIP_WAIT { found.parse(parse_skips)? } else { pulumi_skips(found.value, kind) };
        }
        Ok(read)
    }

    /// Reads the annotations of an object in the cluster.
    pub(crate) fn of_live(metadata: &Json, resource: &Resource) -> Result<Self, AnnotationError> {
        // A Deployment copies its annotations to its ReplicaSets, for which they were not meant.
        if resource.is("apps", "ReplicaSet") && metadata["ownerReferences"].is_array() {
            return Ok(Self::default());
        }
        Self::read(&metadata["annotations"], &resource.kind)
    }
}

/// The items of a JSON array. `None` if the value does not begin as one.
fn parse_array(value: &str) -> Result<Option<Vec<String>>, AnnotationCause> {
    if !value.trim_start().starts_with('[') {
        return Ok(None);
    }
    serde_json::from_str(value).map(Some).map_err(AnnotationCause::NotAnArrayOfStrings)
}

fn parse_conditions(value: &str, dialect: Dialect) -> Result<Vec<Condition>, AnnotationCause> {
    let sources = parse_array(value)?.unwrap_or_else(|| vec![value.to_owned()]);
    if sources.is_empty() {
        return Err(AnnotationCause::NoCondition);
    }
    let mut conditions = Vec::with_capacity(sources.len());
    for source in sources {
        let condition = Condition::read(source.trim(), dialect).map_err(AnnotationCause::InvalidCondition)?;
        if condition.is_delete() {
            return Err(AnnotationCause::WaitsForDelete);
        }
        conditions.push(condition);
    }
    Ok(conditions)
}

fn parse_skips(value: &str) -> Result<Skips, AnnotationCause> {
    let words = parse_array(value)?.unwrap_or_else(|| value.split(',').map(str::to_owned).collect());
    let mut skips = Skips::default();
    for word in &words {
        match word.trim() {
            "true" if words.len() == 1 => skips = Skips { create: true, update: true, delete: true },
            "false" if words.len() == 1 => {}
            "create" => skips.create = true,
            "update" => skips.update = true,
            "delete" => skips.delete = true,
            other => return Err(AnnotationCause::UnknownOperation(other.to_owned())),
        }
    }
    Ok(skips)
}

/// Any value but `true` is ignored, and is not an error.
fn pulumi_skips(value: &str, kind: &str) -> Skips {
    if value != "true" {
        return Skips::default();
    }
    let delete = BuiltInKind::named(kind).is_some_and(|kind| kind.pulumi_skips_delete);
    Skips { create: true, update: true, delete }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::json;

    /// The conditions and then the skipped waits, or the error's first line.
    fn read(kind: &str, annotations: Json) -> String {
        let WaitAnnotations { conditions, skips } = match WaitAnnotations::read(&annotations, kind) {
            Ok(read) => read,
            Err(error) => return error.to_string().lines().next().unwrap().to_owned(),
        };
        let skips = [(skips.create, "-create"), (skips.update, "-update"), (skips.delete, "-delete")];
        let skips = skips.into_iter().filter(|(is_set, _)| *is_set).map(|(_, name)| name.to_owned());
        conditions.iter().map(Condition::to_string).chain(skips).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn conditions_and_skips_are_read_under_both_names() {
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
