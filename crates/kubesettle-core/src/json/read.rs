//! Lenient readers of a JSON value.
//!
//! The API omits zero values, so a value that is missing or of the wrong type reads as empty.

use std::borrow::Cow;

use jiff::Timestamp;

use super::Json;

/// The text of a string. It is empty for any other value.
pub fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

/// The items of an array. There are none for any other value.
pub fn items(json: &Json) -> &[Json] {
    json.as_array().unwrap_or_default()
}

/// The time in an RFC 3339 string, such as a `creationTimestamp`.
pub fn timestamp(json: &Json) -> Option<Timestamp> {
    json.as_str()?.parse().ok()
}

/// A value as kubectl prints it: a string without quotes, and anything else as JSON.
pub fn as_text(json: &Json) -> Cow<'_, str> {
    match json.as_str() {
        Some(text) => Cow::Borrowed(text),
        None => Cow::Owned(json.to_string()),
    }
}
