//! Typed views of JSON objects. Field names are spelled here, so that rules read as logic.
//!
//! Views are lenient: a field that is missing or of the wrong type reads as empty, as the API omits zero values.

pub mod job;
pub mod pod;
pub mod service;
pub mod workload;

use jiff::Timestamp;
use serde_json::Value;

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

/// An entry of `status.conditions`.
#[derive(Clone, Copy, PartialEq)]
pub struct Condition<'a>(&'a Value);

impl<'a> Condition<'a> {
    fn find(status: &'a Value, name: &str) -> Option<Self> {
        items(&status["conditions"]).iter().find(|condition| condition["type"] == name).map(Self)
    }

    fn find_true(status: &'a Value, name: &str) -> Option<Self> {
        Self::find(status, name).filter(|condition| condition.is_true())
    }

    fn is_true(self) -> bool {
        self.0["status"] == "True"
    }

    fn reason(self) -> &'a str {
        text(&self.0["reason"])
    }

    pub fn explanation(self) -> String {
        explanation(self.0)
    }
}
