//! Typed views of JSON objects. Field names are spelled here, so that rules read as logic.
//!
//! Views are lenient: a field that is missing or of the wrong type reads as empty, as the API omits zero values.

pub mod autoscaler;
pub mod cluster;
pub mod container_output;
pub mod event;
pub mod extension;
pub mod job;
pub mod pod;
pub mod probe;
pub mod quantity;
pub mod routing;
pub mod run;
pub mod scale;
pub mod service;
pub mod storage;
pub mod workload;

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::json::Json;
use crate::jsonpath::as_text;

/// A newline in base64, which old servers demanded in place of an empty `caBundle`.
pub const BLANK_CA: &str = "Cg==";

/// Empty for anything but a string.
pub fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

/// Empty for anything but an array.
pub fn items(json: &Json) -> &[Json] {
    json.as_array().unwrap_or_default()
}

fn count(json: &Json) -> usize {
    json.as_u64().and_then(|count| count.try_into().ok()).unwrap_or_default()
}

pub fn timestamp(json: &Json) -> Option<Timestamp> {
    json.as_str()?.parse().ok()
}

/// The `reason` and `message` of a condition or state, whichever it has.
fn explanation(json: &Json) -> String {
    let parts = [text(&json["reason"]), text(&json["message"]).trim()];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
}

/// What a status says in words beside its phase.
pub fn remark(status: &Json) -> Option<String> {
    let others = ["errorMessage", "failureMessage", "phaseReason", "description", "error"].map(|it| text(&status[it]));
    let own = explanation(status);
    [&*own].into_iter().chain(others).map(str::trim).find(|it| !it.is_empty()).map(str::to_owned)
}

/// Cuts a value that is quoted in a message.
pub fn shortened(value: &str) -> String {
    const LONGEST: usize = 80;
    let start: String = value.chars().take(LONGEST).collect();
    if start.len() < value.len() { start + "…" } else { start }
}

/// The generation that a status, or a condition in it, describes. `None` if it does not say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vintage(pub Option<i64>);

impl Vintage {
    /// Some controllers write the number as text. Other text is a hash, which cannot be compared.
    pub fn of(status: &Json) -> Self {
        let observed = &status["observedGeneration"];
        Self(observed.as_i64().or_else(|| text(observed).parse().ok()))
    }

    /// The latest that the status or any of its conditions names.
    pub fn newest_in(status: &Json) -> Self {
        Self(items(&status["conditions"]).iter().chain([status]).filter_map(|it| Self::of(it).0).max())
    }

    /// A condition's own generation counts before that of the status around it.
    pub fn within(self, condition: &Json) -> Self {
        Self(Self::of(condition).0.or(self.0))
    }
}

/// An entry of `status.conditions`.
#[derive(Clone, Copy, PartialEq)]
pub struct Condition<'a>(pub &'a Json);

impl<'a> Condition<'a> {
    pub fn find(status: &'a Json, name: &str) -> Option<Self> {
        items(&status["conditions"]).iter().find(|condition| condition["type"] == name).map(Self)
    }

    /// One of each type. Some operators keep the earlier ones as a history, in either order.
    pub fn latest(status: &'a Json) -> Vec<Self> {
        let mut latest: BTreeMap<&str, (usize, Self)> = BTreeMap::new();
        for (place, condition) in items(&status["conditions"]).iter().map(Self).enumerate() {
            let replace_if_older = |(_, kept): &mut (usize, Self)| {
                if kept.changed_at().zip(condition.changed_at()).is_none_or(|(kept, next)| kept <= next) {
                    *kept = condition;
                }
            };
            latest.entry(condition.name()).and_modify(replace_if_older).or_insert((place, condition));
        }
        let mut latest: Vec<_> = latest.into_values().collect();
        latest.sort_by_key(|(place, _)| *place);
        latest.into_iter().map(|(_, condition)| condition).collect()
    }

    pub fn find_true(status: &'a Json, name: &str) -> Option<Self> {
        Self::find(status, name).filter(|condition| condition.is_true())
    }

    pub fn find_false(status: &'a Json, name: &str) -> Option<Self> {
        Self::find(status, name).filter(|condition| condition.is_false())
    }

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

/// Joins the two with a colon, unless there is no reason.
pub fn with_reason(statement: impl Into<String>, reason: &str) -> String {
    let statement = statement.into();
    if reason.is_empty() { statement } else { format!("{statement}: {reason}") }
}

/// The first address in `status.loadBalancer`, which a Service and an Ingress share.
pub fn load_balancer_address(status: &Json) -> Option<&str> {
    let entries = items(&status["loadBalancer"]["ingress"]).iter();
    entries.flat_map(|entry| [text(&entry["ip"]), text(&entry["hostname"])]).find(|address| !address.is_empty())
}
