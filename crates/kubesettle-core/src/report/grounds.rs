//! Which rule gave a verdict, and what it read.

use std::collections::HashSet;
use std::fmt;

use crate::json::Json;
use crate::jsonpath::as_text;
use crate::views::{Condition, shortened, with_reason};

/// Which rule gave a verdict, and what it read.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Grounds {
    /// The rule, in words for people, such as `the rule at rules.yaml:3: current is true`.
    pub rule: String,
    /// The fields of the object that it went by.
    pub fields: Vec<Field>,
}

/// A field that a rule read.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field {
    /// Such as `status.phase`, or `status.conditions[Ready]` for the condition of that type.
    pub path: String,
    /// Its value as text, cut short if it is long. `None` if it is not set.
    pub value: Option<String>,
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

impl Field {
    /// Only the size of a list or map is given: they can hold anything, such as environment values.
    pub(crate) fn new(path: impl Into<String>, value: &Json) -> Self {
        let value = match value {
            Json::Null => None,
            Json::Array(items) => Some(format!("a list of {}", items.len())),
            Json::Object(fields) => Some(format!("a map of {}", fields.len())),
            scalar => Some(shortened(&as_text(scalar))),
        };
        Self { path: path.into(), value }
    }

    /// The field at a path with dots, such as `status.phase`.
    pub(crate) fn at(object: &Json, path: &str) -> Self {
        Self::new(path, path.split('.').fold(object, |json, name| &json[name]))
    }

    /// Each condition in a list of them, or else the field itself if it is set.
    pub(crate) fn all_at(object: &Json, path: &str) -> Vec<Self> {
        let Some(holder) = path.strip_suffix(".conditions") else {
            return Some(Self::at(object, path)).into_iter().filter(|field| field.value.is_some()).collect();
        };
        Condition::latest(&object[holder])
            .into_iter()
            .map(|it| Self::of_condition(holder, it.name(), Some(it)))
            .collect()
    }

    /// `holder` is the path of the map that has the list of conditions.
    pub(crate) fn of_condition(holder: &str, name: &str, condition: Option<Condition<'_>>) -> Self {
        let value = condition.map(|it| shortened(&with_reason(as_text(&it.0["status"]), it.reason())));
        Self { path: format!("{holder}.conditions[{name}]"), value }
    }
}

/// Such as `status.phase is Running`.
impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.value.as_deref() {
            None => write!(f, "{} is not set", self.path),
            Some("") => write!(f, "{} is empty", self.path),
            Some(value) => write!(f, "{} is {value}", self.path),
        }
    }
}
