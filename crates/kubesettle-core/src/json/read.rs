//! Lenient readers of a value. One that is missing or of the wrong type reads as empty, as the API omits zero values.

use std::borrow::Cow;

use jiff::Timestamp;

use super::Json;

/// Empty for anything but a string.
pub fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

/// Empty for anything but an array.
pub fn items(json: &Json) -> &[Json] {
    json.as_array().unwrap_or_default()
}

pub fn timestamp(json: &Json) -> Option<Timestamp> {
    json.as_str()?.parse().ok()
}

/// As kubectl prints a value: text bare, and anything else as JSON.
pub fn as_text(value: &Json) -> Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Cow::from)
}
