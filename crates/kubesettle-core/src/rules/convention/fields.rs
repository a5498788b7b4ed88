//! What a status's phases, flags and error fields say.

use super::signal::{Meaning, Signal};
use super::words::{Rank, Tone, Vocabulary, Words, is_failure, is_only_a_beginning, is_preliminary};
use crate::Field;
use crate::json::Json;
use crate::views::{text, timestamp};

pub const STATE_NAMES: &str = "phase state status health stage result progress";
const ERROR_NAMES: &str = "error errors err failure";
/// A field with such a word is about what was, or what is to be.
const OTHER_TIMES: &str = "previous prev old desired target expected history next";

pub fn of_status(status: &Json, vocabulary: &Vocabulary) -> Vec<Signal> {
    let mut signals = Vec::new();
    for (name, value) in status.as_object().into_iter().flatten() {
        let (words, path) = (Words::of(name), format!("status.{name}"));
        if words.has_any(OTHER_TIMES) {
            continue;
        }
        let is_overall = is_overall(&words, vocabulary);
        signals.extend(of_field(&path, &words, value, is_overall, vocabulary));
        // As in `health: {status: …}` and `lastOperation: {state: …}`.
        let is_overall = is_overall && words.ends_in(STATE_NAMES);
        if is_overall || words.has_any("last") {
            signals.extend(states(&path, value, is_overall, vocabulary));
        }
    }
    signals
}

/// Of a component or the like, which is at `path`.
pub fn of_part(path: &str, part: &Json, vocabulary: &Vocabulary) -> Vec<Signal> {
    states(path, part, false, vocabulary).collect()
}

fn states(path: &str, map: &Json, is_overall: bool, vocabulary: &Vocabulary) -> impl Iterator<Item = Signal> {
    map.as_object().into_iter().flatten().filter_map(move |(name, value)| {
        let words = Words::of(name);
        let is_state = words.has_only(STATE_NAMES) || words.ends_in("ready healthy available replicas errors");
        // An entry of a list of conditions has a status too, but its type says what that means.
        let is_bare_flag = words.has_only(STATE_NAMES) && flag(value).is_some();
        (is_state && !is_bare_flag)
            .then(|| of_field(&format!("{path}.{name}"), &words, value, is_overall, vocabulary))?
    })
}

fn is_overall(name: &Words, vocabulary: &Vocabulary) -> bool {
    let rest = name.without("current observed provisioning sync message reason msg").without(STATE_NAMES);
    vocabulary.is_about_the_whole(&rest) || !name.ends_in(STATE_NAMES) && vocabulary.gist(&rest).is_some()
}

fn of_field(path: &str, name: &Words, value: &Json, is_overall: bool, vocabulary: &Vocabulary) -> Option<Signal> {
    let meaning = if name.ends_in(STATE_NAMES) && value.is_string() && flag(value).is_none() {
        match text(value).trim() {
            "" => name.has_only("phase state").then_some(Meaning::Doubt).filter(|_| is_overall)?,
            // A feature that is switched off.
            state if !is_overall && vocabulary.tone(&Words::of(state)) == Some(Tone::Paused) => return None,
            state if name.has_any("terminal") && is_failure(state) => Meaning::Final,
            state => of_state(state, is_overall || name.ends_in("progress"), vocabulary)?,
        }
    } else if let Some(is_set) = flag(value) {
        let rank = vocabulary.rank(name);
        match (vocabulary.polarity(name)?, is_set) {
            (Tone::Good, false) if !matches!(rank, Rank::Conclusive(_)) => Meaning::Doubt,
            (Tone::Good, false) => Meaning::of(Tone::Busy, is_overall, rank),
            (Tone::Busy, true) if is_preliminary(name) => Meaning::Doubt,
            (tone, true) => Meaning::of(tone, is_overall, rank),
            (_, false) => return None,
        }
    } else if is_for_errors(name, value) && says_something(value) {
        let explanation =
            [value, &value["message"], &value[0], &value[0]["message"]].into_iter().find(|it| it.is_string());
        return Some(Signal::of_field(Meaning::Doubt, Field::new(path, explanation.unwrap_or(value))));
    } else if name.has_only("ready") || name.ends_in("replicas") {
        of_state(value.as_str()?, is_overall, vocabulary)?
    } else if ["degraded", "faulted", "unhealthy"].iter().any(|word| text(value).eq_ignore_ascii_case(word))
        && !name.has_any("last")
    {
        Meaning::Doubt
    } else {
        return None;
    };
    Some(Signal::of_field(meaning, Field::new(path, value)))
}

fn is_for_errors(name: &Words, value: &Json) -> bool {
    name.without("message reason msg description details").ends_in(ERROR_NAMES)
        || name.has_any("failed") && value.is_array()
}

/// Of a word such as `Running`, or a share such as `2/3`.
pub fn of_state(state: &str, is_overall: bool, vocabulary: &Vocabulary) -> Option<Meaning> {
    let number = |text: &str| text.trim().parse::<u64>().ok();
    if let Some((ready, wanted)) = state.split_once('/').and_then(|(ready, wanted)| number(ready).zip(number(wanted))) {
        // 0/0 is also how one looks that has only just been created.
        return (wanted > 0)
            .then(|| Meaning::of(if ready < wanted { Tone::Busy } else { Tone::Good }, is_overall, Rank::Partial));
    }
    let words = Words::of(state);
    match vocabulary.tone(&words) {
        Some(tone) => Some(Meaning::of(tone, is_overall, vocabulary.rank(&words.without(STATE_NAMES)))),
        None => is_only_a_beginning(&words).then_some(Meaning::Misgiving),
    }
}

/// Some write a boolean as text.
pub fn flag(value: &Json) -> Option<bool> {
    value.as_bool().or_else(|| text(value).to_ascii_lowercase().parse().ok())
}

/// Whether there is any text in it, other than a word for nothing.
pub fn says_something(value: &Json) -> bool {
    match value {
        Json::String(text) => !["", "none", "nil", "null", "n/a"].iter().any(|it| text.trim().eq_ignore_ascii_case(it)),
        Json::Array(items) => items.iter().any(says_something),
        Json::Object(fields) => fields.values().any(says_something),
        _ => false,
    }
}

/// Whether it says when its work ended.
pub fn has_ended(status: &Json) -> bool {
    let is_end = |name: &str| {
        let rest = Words::of(name).without("time timestamp at date on");
        !rest.joined().is_empty() && rest.has_only("completion completed complete finish finished end ended")
    };
    status.as_object().into_iter().flatten().any(|(name, value)| timestamp(value).is_some() && is_end(name))
}

/// The field by which the spec asks for a pause.
pub fn pause(spec: &Json) -> Option<Field> {
    let name = ["suspend", "suspended", "paused", "pause"].into_iter().find(|name| spec[name] == true)?;
    Some(Field::new(format!("spec.{name}"), &spec[name]))
}

/// Whether it has only the zeros that a controller's types give to a status that has not been filled in.
pub fn is_blank(status: &Json) -> bool {
    match status {
        Json::Array(items) => items.is_empty(),
        Json::Object(fields) => fields.values().all(is_blank),
        other => other.is_null() || *other == "" || *other == 0,
    }
}
