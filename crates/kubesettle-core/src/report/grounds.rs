//! Which rule gave a verdict, and what it read.

use std::collections::HashSet;

use crate::status::Field;

/// Which rule gave a verdict, and what it read.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Grounds {
    /// The rule, as human-readable text, such as `the rule at rules.yaml:3: current is true`.
    pub rule: String,
    /// The fields of the object that the rule read.
    pub fields: Vec<Field>,
}

impl Grounds {
    /// Keeps only the first field with each path.
    pub(crate) fn new(rule: impl Into<String>, fields: impl IntoIterator<Item = Field>) -> Self {
        let mut seen_paths = HashSet::new();
        let fields = fields.into_iter().filter(|field| seen_paths.insert(field.path.clone())).collect();
        Self { rule: rule.into(), fields }
    }
}
