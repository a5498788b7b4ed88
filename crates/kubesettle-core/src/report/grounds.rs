//! Which rule gave a verdict, and what it read.

use std::collections::HashSet;

use crate::status::Field;

/// Which rule gave a verdict, and what it read.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Grounds {
    /// The rule, in words for people, such as `the rule at rules.yaml:3: current is true`.
    pub rule: String,
    /// The fields of the object that it went by.
    pub fields: Vec<Field>,
}

impl Grounds {
    pub(crate) fn new(rule: impl Into<String>, fields: impl IntoIterator<Item = Field>) -> Self {
        let mut paths = HashSet::new();
        Self {
            rule: rule.into(),
            fields: fields.into_iter().filter(|field| paths.insert(field.path.clone())).collect(),
        }
    }
}
