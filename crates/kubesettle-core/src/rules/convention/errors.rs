//! Fields that are no state or flag, and still say that something is wrong: errors, lists of unhealthy parts, and text.

use super::signal::{Meaning, Signal};
use super::states::{STATE_NAMES, words_outside_quotes};
use super::vocabulary::{Sentiment, Vocabulary};
use super::words::Words;
use crate::Field;
use crate::json::{Json, items};

const ERROR_NAMES: &str = "error errors err failure failures problem problems";
const TEXT_NAMES: &str = "message reason msg description details";
/// The value of such a field is a name or a setting, as in `failurePolicy: Fail`.
const LABEL_NAMES: &str = "name id key ref namespace kind policy mode level severity action strategy when on";

pub fn of_field(path: &str, name: &Words, value: &Json, vocabulary: &Vocabulary) -> Option<Signal> {
    if name.without(TEXT_NAMES).ends_in(ERROR_NAMES) || lists_unhealthy_parts(name, value, vocabulary) {
        if !has_error_text(value) {
            return None;
        }
        let explanations = [value, &value["message"], &value[0], &value[0]["message"]];
        let explanation = explanations.into_iter().find(|field| field.is_string()).unwrap_or(value);
        return Some(Signal::of_field(Meaning::PartNotReady, Field::new(path, explanation)));
    }
    let meaning = of_text(name, value.as_str()?, vocabulary)?;
    Some(Signal::of_field(meaning, Field::new(path, value)))
}

/// Whether a field with this name says in words how things stand, or what went wrong.
pub fn is_explanation(name: &str) -> bool {
    let name = Words::of(name);
    [STATE_NAMES, TEXT_NAMES, ERROR_NAMES].iter().any(|names| name.ends_in(names))
}

/// Whether the field is a list such as `failedNodes`, `unready` or `starting`.
fn lists_unhealthy_parts(name: &Words, value: &Json, vocabulary: &Vocabulary) -> bool {
    let lists_names = items(value).first().is_some_and(Json::is_string);
    let is_activity = name.count() == 1 && name.last().ends_with("ing") || name.has_any("pending");
    value.is_array() && names_unhealthy_parts(name)
        || lists_names && is_activity && vocabulary.sentiment(name) == Some(Sentiment::Busy)
}

/// Whether the name of a list or a count says that what it holds is unhealthy now.
pub fn names_unhealthy_parts(name: &Words) -> bool {
    name.has_any("failed failing errored unhealthy unready unavailable unreachable degraded missing invalid")
        || name.has_any("not") && name.has_any("ready healthy available synced")
}

/// Whether there is any text in the value, other than a word for nothing.
pub fn has_error_text(value: &Json) -> bool {
    const NOTHING: [&str; 9] = ["", "none", "nil", "null", "n/a", "ok", "success", "no error", "no errors"];
    match value {
        Json::String(text) => !NOTHING.iter().any(|word| text.trim().eq_ignore_ascii_case(word)),
        Json::Array(items) => items.iter().any(has_error_text),
        Json::Object(fields) => fields.values().any(has_error_text),
        _ => false,
    }
}

fn of_text(name: &Words, text: &str, vocabulary: &Vocabulary) -> Option<Meaning> {
    if name.has_any("last") || name.ends_in(LABEL_NAMES) {
        return None;
    }
    // Some operators never clear such text, so it counts only where nothing says that the object works.
    if name.ends_in(TEXT_NAMES) {
        let words = words_outside_quotes(text);
        let is_bad = vocabulary.sentiment(&words) == Some(Sentiment::Bad) || words.has_any("waiting");
        return if is_bad { Some(Meaning::Unfinished) } else { None };
    }
    // Anything with a digit, a dash or a dot is likely to be a name.
    if !text.chars().all(|character| character.is_ascii_alphabetic() || character == '_' || character == ' ') {
        return None;
    }
    let words = Words::of(text);
    // Elsewhere a noun can be a setting, as in `type: OnFailure`.
    let is_a_result = words.count() <= 3 && (words.last().ends_with("ed") || words.ends_in("unhealthy invalid"));
    if vocabulary.is_broken(&words) && (is_a_result || name.ends_in(STATE_NAMES)) {
        return Some(Meaning::PartBroken);
    }
    // Such as `compliant: NonCompliant`.
    let is_negation =
        vocabulary.polarity(name) == Some(Sentiment::Good) && vocabulary.sentiment(&words) == Some(Sentiment::Bad);
    if is_negation { Some(Meaning::PartNotReady) } else { None }
}
