//! What the status of any kind has in common: conditions, an observed generation, a reason and a message.

use std::collections::BTreeMap;
use std::fmt;

use jiff::Timestamp;

use crate::json::{Json, as_text, items, text, timestamp};

/// The generation that a status, or a condition in it, describes. `None` if it does not say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ObservedGeneration(pub Option<i64>);

impl ObservedGeneration {
    /// Reads the `observedGeneration` of a status or a condition.
    ///
    /// Some controllers write the number as text. Other text is a hash, which cannot be compared.
    pub fn of(status: &Json) -> Self {
        let observed = &status["observedGeneration"];
        Self(observed.as_i64().or_else(|| text(observed).parse().ok()))
    }

    /// The newest generation that the status or any of its conditions names.
    pub fn newest_in(status: &Json) -> Self {
        let parts = items(&status["conditions"]).iter().chain([status]);
        Self(parts.filter_map(|part| Self::of(part).0).max())
    }

    /// The generation of a condition in this status. If the condition names its own, that one counts.
    pub fn within(self, condition: &Json) -> Self {
        Self(Self::of(condition).0.or(self.0))
    }
}

/// An entry of `status.conditions`.
#[derive(Clone, Copy, PartialEq)]
pub struct Condition<'a>(pub &'a Json);

impl<'a> Condition<'a> {
    /// The first condition of this type.
    pub fn find(status: &'a Json, name: &str) -> Option<Self> {
        items(&status["conditions"]).iter().find(|condition| condition["type"] == name).map(Self)
    }

    /// The latest condition of each type. Some operators keep the earlier ones as a history, in either order.
    pub fn latest(status: &'a Json) -> Vec<Self> {
        // Each type keeps the position at which it first appears.
        let mut latest: BTreeMap<&str, (usize, Self)> = BTreeMap::new();
        for (position, condition) in items(&status["conditions"]).iter().map(Self).enumerate() {
            latest
                .entry(condition.name())
                .and_modify(|(_, kept)| {
                    if !condition.is_older_than(*kept) {
                        *kept = condition;
                    }
                })
                .or_insert((position, condition));
        }
        let mut latest: Vec<_> = latest.into_values().collect();
        latest.sort_by_key(|(position, _)| *position);
        latest.into_iter().map(|(_, condition)| condition).collect()
    }

    pub fn find_true(status: &'a Json, name: &str) -> Option<Self> {
        Self::find(status, name).filter(|condition| condition.is_true())
    }

    pub fn find_false(status: &'a Json, name: &str) -> Option<Self> {
        Self::find(status, name).filter(|condition| condition.is_false())
    }

    /// Its `type`.
    pub fn name(self) -> &'a str {
        text(&self.0["type"])
    }

    pub fn is_true(self) -> bool {
        self.0["status"] == true || text(&self.0["status"]).eq_ignore_ascii_case("true")
    }

    pub fn is_false(self) -> bool {
        self.0["status"] == false || text(&self.0["status"]).eq_ignore_ascii_case("false")
    }

    pub fn reason(self) -> &'a str {
        text(&self.0["reason"])
    }

    pub fn message(self) -> &'a str {
        text(&self.0["message"]).trim()
    }

    pub fn changed_at(self) -> Option<Timestamp> {
        timestamp(&self.0["lastTransitionTime"])
    }

    /// False if either has no time.
    fn is_older_than(self, other: Self) -> bool {
        self.changed_at().zip(other.changed_at()).is_some_and(|(ours, theirs)| ours < theirs)
    }

    /// Its reason and message, whichever it has.
    pub fn explanation(self) -> String {
        explanation(self.0)
    }

    /// Such as "condition Ready is False: Denied: no key fits".
    pub fn describe(self) -> String {
        with_reason(self.state(), &self.explanation())
    }

    /// Such as "condition Ready is False".
    pub fn state(self) -> String {
        format!("condition {} is {}", self.name(), as_text(&self.0["status"]))
    }
}

/// The `reason` and `message` of a condition or state, whichever it has.
pub fn explanation(json: &Json) -> String {
    let parts = [text(&json["reason"]), text(&json["message"]).trim()];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
}

/// What a status says in words beside its phase.
pub fn remark(status: &Json) -> Option<String> {
    let own = explanation(status);
    let others = ["errorMessage", "failureMessage", "phaseReason", "description", "error"];
    let candidates = [own.as_str()].into_iter().chain(others.map(|field| text(&status[field])));
    candidates.map(str::trim).find(|candidate| !candidate.is_empty()).map(str::to_owned)
}

/// The text, or its first characters and an ellipsis if it has more than `max_chars`.
pub fn truncated(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Cuts a value that is quoted in a message.
pub fn shortened(value: &str) -> String {
    const MAX_CHARS: usize = 80;
    truncated(value, MAX_CHARS)
}

/// Joins a statement and its reason with a colon. With an empty reason, it gives the statement alone.
pub fn with_reason(statement: impl Into<String>, reason: &str) -> String {
    let statement = statement.into();
    if reason.is_empty() { statement } else { format!("{statement}: {reason}") }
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
        let Some(parent) = path.strip_suffix(".conditions") else {
            let field = Self::at(object, path);
            return if field.value.is_some() { vec![field] } else { Vec::new() };
        };
        let conditions = Condition::latest(&object[parent]).into_iter();
        conditions.map(|condition| Self::of_condition(parent, condition.name(), Some(condition))).collect()
    }

    /// The field for the condition of this type. `parent` is the path of the map that has the list of conditions.
    pub(crate) fn of_condition(parent: &str, name: &str, condition: Option<Condition<'_>>) -> Self {
        let value = condition.map(|found| shortened(&with_reason(as_text(&found.0["status"]), found.reason())));
        Self { path: format!("{parent}.conditions[{name}]"), value }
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
