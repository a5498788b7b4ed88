//! Classifies each field of a status by its name and value, as a state, a flag or an error.

use super::flags::flag;
use super::signal::{About, Meaning, Signal};
use super::states::{STATE_NAMES, of_state};
use super::vocabulary::{Sentiment, Vocabulary};
use super::words::Words;
use super::{errors, flags, states};
use crate::Field;
use crate::json::{Json, text, timestamp};
use crate::model::authorship::PAUSE_FIELDS;

/// A field with such a word is about what was, or what is to be.
pub const OTHER_TIMES: &str = "previous prev old desired target expected history next";

/// The signals of the fields at the top of a status.
pub fn of_status(status: &Json, vocabulary: &Vocabulary) -> Vec<Signal> {
    let mut signals = Vec::new();
    for (name, value) in status.as_object().into_iter().flatten() {
        let words = Words::of(name);
        if words.has_any(OTHER_TIMES) {
            continue;
        }
        let path = format!("status.{name}");
        let about = subject_of(&words, vocabulary);
        signals.extend(of_field(&path, &words, value, about, vocabulary));
        if about == About::Whole && words.ends_in(STATE_NAMES) {
            // As in `health: {status: …}`.
            signals.extend(of_summary_fields(&path, value, About::Whole, vocabulary));
        } else if words.has_any("last") {
            // As in `lastOperation: {state: …}`.
            signals.extend(of_summary_fields(&path, value, About::Part, vocabulary));
        }
    }
    signals.extend(other_version(status));
    signals
}

/// The signals of the fields of a component or the like, which is at `path`.
///
/// Apart from its summary fields they can be settings, so they count only if they are bad.
pub fn of_part(path: &str, part: &Json, vocabulary: &Vocabulary) -> Vec<Signal> {
    let mut signals = of_summary_fields(path, part, About::Part, vocabulary);
    let has_good_state = has_good_state(part, vocabulary);
    for (name, value) in part.as_object().into_iter().flatten() {
        let words = Words::of(name);
        if is_summary_field(&words, value) || words.has_any(OTHER_TIMES) || words.has_any("last") {
            continue;
        }
        let path = format!("{path}.{name}");
        signals.extend(match flag(value) {
            Some(is_set) => flags::of_part(&words, is_set, vocabulary)
                .map(|meaning| Signal::of_field(meaning, Field::new(path, value))),
            // The text of an error is often left in a part that has recovered.
            None => errors::of_field(&path, &words, value, vocabulary)
                .filter(|signal| signal.meaning == Meaning::PartBroken || !has_good_state),
        });
    }
    signals
}

fn has_good_state(part: &Json, vocabulary: &Vocabulary) -> bool {
    let mut fields = part.as_object().into_iter().flatten().filter(|(_, value)| value.is_string());
    fields.any(|(name, value)| {
        Words::of(name).ends_in(STATE_NAMES) && vocabulary.sentiment(&Words::of(text(value))) == Some(Sentiment::Good)
    })
}

/// Whether the field is one of those by which a map sums itself up.
fn is_summary_field(name: &Words, value: &Json) -> bool {
    if name.has_only(STATE_NAMES) {
        // An entry of a list of conditions has a status too, but its type says what that means.
        return flag(value).is_none();
    }
    name.ends_in("ready healthy available replicas errors")
}

fn of_summary_fields(path: &str, map: &Json, about: About, vocabulary: &Vocabulary) -> Vec<Signal> {
    let fields = map.as_object().into_iter().flatten().map(|(name, value)| (name, Words::of(name), value));
    fields
        .filter(|(_, words, value)| is_summary_field(words, value))
        .filter_map(|(name, words, value)| of_field(&format!("{path}.{name}"), &words, value, about, vocabulary))
        .collect()
}

fn subject_of(name: &Words, vocabulary: &Vocabulary) -> About {
    let rest = name.without("current observed provisioning sync message reason msg").without(STATE_NAMES);
    if vocabulary.is_about_the_whole(&rest) || !name.ends_in(STATE_NAMES) && vocabulary.main_word(&rest).is_some() {
        About::Whole
    } else {
        About::Part
    }
}

fn of_field(path: &str, name: &Words, value: &Json, about: About, vocabulary: &Vocabulary) -> Option<Signal> {
    let meaning = match (flag(value), value.as_str()) {
        (Some(is_set), _) => flags::meaning(name, is_set, about, vocabulary)?,
        (None, Some(state)) if name.ends_in(STATE_NAMES) => states::of_field(name, state, about, vocabulary)?,
        (None, Some(state)) if name.has_only("ready") || name.ends_in("replicas") => {
            of_state(state, about, vocabulary)?
        }
        _ => return errors::of_field(path, name, value, vocabulary),
    };
    // What went wrong the last time may be over.
    let is_past = meaning == Meaning::PartBroken && Words::of(path).has_any("last");
    Some(Signal::of_field(if is_past { Meaning::PartNotReady } else { meaning }, Field::new(path, value)))
}

/// A signal if the running version is not the desired one. The desired one can leave out the patch level.
fn other_version(status: &Json) -> Option<Signal> {
    let first_set = |names: [&'static str; 2]| names.into_iter().find(|name| !text(&status[name]).is_empty());
    let current = first_set(["currentVersion", "version"])?;
    let wanted = first_set(["targetVersion", "desiredVersion"])?;
    let number = |name: &str| text(&status[name]).trim_start_matches('v');
    if !number(wanted).starts_with(|first: char| first.is_ascii_digit()) || number(current).starts_with(number(wanted))
    {
        return None;
    }
    let [current, wanted] = [current, wanted].map(|name| Field::new(format!("status.{name}"), &status[name]));
    Some(Signal { statement: format!("{current}, and {wanted}"), ..Signal::of_field(Meaning::PartNotReady, current) })
}

/// Whether the status says when its work ended.
pub fn has_ended(status: &Json) -> bool {
    let is_end = |name: &str| {
        let rest = Words::of(name).without("time timestamp at date on");
        !rest.joined().is_empty() && rest.has_only("completion completed complete finish finished end ended")
    };
    status.as_object().into_iter().flatten().any(|(name, value)| timestamp(value).is_some() && is_end(name))
}

/// The field by which the spec asks for a pause.
pub fn pause(spec: &Json) -> Option<Field> {
    let name = PAUSE_FIELDS.into_iter().find(|name| spec[name] == true)?;
    Some(Field::new(format!("spec.{name}"), &spec[name]))
}

/// Whether the status has only the zero values that a controller's types give it before it is filled in.
pub fn is_blank(status: &Json) -> bool {
    match status {
        Json::Array(items) => items.is_empty(),
        Json::Object(fields) => fields.values().all(is_blank),
        other => other.is_null() || *other == "" || *other == 0,
    }
}
