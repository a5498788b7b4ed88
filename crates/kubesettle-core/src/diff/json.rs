//! A diff for other programs. A field, once it is here, keeps its name and meaning.
//!
//! The published schema is made from these types, so the comments on them are written for its readers.

use serde::Serialize;
use serde_json::Value;

use crate::report::json::{Identity, LocationJson};
use crate::{Consequence, Diff, FieldChange, ObjectDiff};

impl Diff {
    /// The diff as `-o json` prints it. Later versions may add fields, but a field keeps its name and meaning.
    pub fn to_json(&self) -> Value {
        serde_json::to_value(DiffJson::from(self)).unwrap_or_default()
    }
}

/// What `kubesettle diff -o json` prints. Later versions may add fields, and values to those that list theirs.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Diff", title = "kubesettle diff"))]
struct DiffJson<'a> {
    #[cfg_attr(test, schemars(extend("const" = 1)))]
    version: u32,
    /// `unchanged`, `changed` or `refused`.
    outcome: &'static str,
    /// For `--expect`. Null if a change would be refused or is not known, and for a plan.
    digest: Option<String>,
    /// Whether something could not be read, so that there may be changes which are not listed.
    incomplete: bool,
    objects: Vec<ObjectJson<'a>>,
    consequences: Vec<ConsequenceJson<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Object"))]
struct ObjectJson<'a> {
    #[serde(flatten)]
    identity: Identity<'a>,
    location: Option<LocationJson<'a>>,
    /// The step of a plan, as `PHASE/STEP`.
    step: Option<&'a str>,
    /// `create`, `update`, `adopt`, `recreate`, `hook`, `prune`, `delete`, `keep`, `refuse`, `unknown` or `unchanged`.
    action: String,
    /// Whether it counts as a change.
    changed: bool,
    /// Why it is kept or would be refused.
    reason: Option<&'a str>,
    /// Why the server has not checked the write.
    unchecked: Option<&'a str>,
    /// The object without its status, bookkeeping and secrets. Null if it does not exist or no field changes.
    before: Option<&'a Value>,
    /// The object as it would be. Null if it would not exist or no field changes.
    after: Option<&'a Value>,
    /// The fields that differ, if there is both a `before` and an `after`.
    fields: Vec<FieldJson<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Field"))]
struct FieldJson<'a> {
    /// Such as `spec.template.spec.containers[name=app].image`.
    path: &'a str,
    /// Null if it is added.
    before: Option<&'a Value>,
    /// Null if it is removed.
    after: Option<&'a Value>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Consequence"))]
struct ConsequenceJson<'a> {
    /// `effect`, `note`, `unchecked`, `risk` or `refusal`.
    kind: String,
    /// Null if it is about several objects.
    object: Option<Identity<'a>>,
    message: &'a str,
}

impl<'a> From<&'a Diff> for DiffJson<'a> {
    fn from(diff: &'a Diff) -> Self {
        let outcome = match (diff.is_refused(), diff.has_changes()) {
            (true, _) => "refused",
            (false, true) => "changed",
            (false, false) => "unchanged",
        };
        Self {
            version: 1,
            outcome,
            digest: diff.digest.as_ref().map(ToString::to_string),
            incomplete: diff.is_incomplete,
            objects: diff.objects.iter().map(Into::into).collect(),
            consequences: diff.consequences.iter().map(Into::into).collect(),
        }
    }
}

impl<'a> From<&'a ObjectDiff> for ObjectJson<'a> {
    fn from(diff: &'a ObjectDiff) -> Self {
        Self {
            identity: (&diff.object).into(),
            location: diff.location.as_ref().map(Into::into),
            step: diff.step.as_deref(),
            action: diff.action.to_string(),
            changed: diff.is_change,
            reason: diff.reason.as_deref(),
            unchecked: diff.unchecked.as_deref(),
            before: diff.before.as_ref(),
            after: diff.after.as_ref(),
            fields: diff.fields.iter().map(Into::into).collect(),
        }
    }
}

impl<'a> From<&'a FieldChange> for FieldJson<'a> {
    fn from(FieldChange { path, before, after }: &'a FieldChange) -> Self {
        Self { path, before: before.as_ref(), after: after.as_ref() }
    }
}

impl<'a> From<&'a Consequence> for ConsequenceJson<'a> {
    fn from(Consequence { kind, object, message }: &'a Consequence) -> Self {
        Self { kind: kind.to_string(), object: object.as_ref().map(Into::into), message }
    }
}

#[cfg(test)]
mod tests {
    use crate::report::json::tests::assert_published;

    #[test]
    fn the_published_schema_is_that_of_the_output() {
        assert_published::<super::DiffJson<'_>>("diff.schema.json");
    }
}
