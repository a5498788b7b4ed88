//! Typed views of JSON objects. Field names are spelled here, so that rules read as logic.
//!
//! Views are lenient: a field that is missing or of the wrong type reads as empty, as the API omits zero values.

pub mod autoscaler;
pub mod cluster;
pub mod event;
pub mod extension;
pub mod job;
pub mod pod;
pub mod probe;
mod quantity;
pub mod routing;
pub mod scale;
pub mod service;
pub mod storage;
pub mod workload;

use jiff::Timestamp;
use serde_json::Value;

use crate::jsonpath::as_text;

/// Empty for anything but a string.
pub fn text(json: &Value) -> &str {
    json.as_str().unwrap_or_default()
}

/// Empty for anything but an array.
pub fn items(json: &Value) -> &[Value] {
    json.as_array().map_or(&[], Vec::as_slice)
}

fn count(json: &Value) -> usize {
    json.as_u64().and_then(|count| count.try_into().ok()).unwrap_or_default()
}

pub fn timestamp(json: &Value) -> Option<Timestamp> {
    json.as_str()?.parse().ok()
}

/// The `reason` and `message` of a condition or state, whichever it has.
fn explanation(json: &Value) -> String {
    let parts = [text(&json["reason"]), text(&json["message"]).trim()];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
}

/// The generation that a status, or a condition in it, describes. `None` if it does not say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vintage(pub Option<i64>);

impl Vintage {
    /// Some controllers write the number as text. Other text is a hash, which cannot be compared.
    pub fn of(status: &Value) -> Self {
        let observed = &status["observedGeneration"];
        Self(observed.as_i64().or_else(|| text(observed).parse().ok()))
    }

    /// A condition's own generation counts before that of the status around it.
    pub fn within(self, condition: &Value) -> Self {
        Self(Self::of(condition).0.or(self.0))
    }
}

/// An entry of `status.conditions`.
#[derive(Clone, Copy, PartialEq)]
pub struct Condition<'a>(pub &'a Value);

impl<'a> Condition<'a> {
    pub fn find(status: &'a Value, name: &str) -> Option<Self> {
        items(&status["conditions"]).iter().find(|condition| condition["type"] == name).map(Self)
    }

    pub fn find_true(status: &'a Value, name: &str) -> Option<Self> {
        Self::find(status, name).filter(|condition| condition.is_true())
    }

    pub fn find_false(status: &'a Value, name: &str) -> Option<Self> {
        Self::find(status, name).filter(|condition| condition.is_false())
    }

    pub fn name(self) -> &'a str {
        text(&self.0["type"])
    }

    pub fn is_true(self) -> bool {
        self.0["status"] == true || text(&self.0["status"]).eq_ignore_ascii_case("true")
    }

    pub fn is_false(self) -> bool {
        self.0["status"] == "False"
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

    pub fn explanation(self) -> String {
        explanation(self.0)
    }

    /// Such as "condition Ready is False: Denied: no key fits".
    pub fn describe(self) -> String {
        let state = format!("condition {} is {}", self.name(), as_text(&self.0["status"]));
        with_reason(state, &self.explanation())
    }
}

/// Joins the two with a colon, unless there is no reason.
pub fn with_reason(statement: impl Into<String>, reason: &str) -> String {
    let statement = statement.into();
    if reason.is_empty() { statement } else { format!("{statement}: {reason}") }
}

/// The first address in `status.loadBalancer`, which a Service and an Ingress share.
pub fn load_balancer_address(status: &Value) -> Option<&str> {
    let entries = items(&status["loadBalancer"]["ingress"]).iter();
    entries.flat_map(|entry| [text(&entry["ip"]), text(&entry["hostname"])]).find(|address| !address.is_empty())
}
