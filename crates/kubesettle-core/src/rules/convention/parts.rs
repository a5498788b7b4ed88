//! What a status says of each parent, listener, member or component. None of these speaks for the whole object.

use super::signal::{Meaning, Signal};
use super::words::{Rank, Vocabulary, Words};
use super::{conditions, fields, other_counts, replicas};
use crate::Field;
use crate::json::{Json, items, text};

/// What is kept under such a name is over, or is not this object's to answer for.
const BYGONE: &str = "history deprecated previous last events backups snapshots runs revisions";
/// What is kept under a name that ends so was written by the user.
const COPIES: &str = "spec template values parameters labels annotations";
/// Below this many maps and lists, a good word is too far from the object to speak for it.
const MAX_DEPTH_OF_GOOD_SIGNALS: usize = 2;
const MAX_DEPTH: usize = 8;

pub fn of_status(status: &Json, vocabulary: &Vocabulary) -> Vec<Signal> {
    let demoted = |signal: Signal| match signal.meaning {
        Meaning::Good(_) => Signal { meaning: Meaning::Good(Rank::Partial), ..signal },
        Meaning::Final | Meaning::Veto => Signal { meaning: Meaning::Trouble, ..signal },
        Meaning::Paused => Signal { meaning: Meaning::Doubt, ..signal },
        _ => signal,
    };
    below("status", status, 1, vocabulary).into_iter().map(demoted).collect()
}

/// Of all that is in the map or list at `path`, whose entries are at `depth`.
fn below(path: &str, holder: &Json, depth: usize, vocabulary: &Vocabulary) -> Vec<Signal> {
    let mut signals = Vec::new();
    if depth > MAX_DEPTH {
        return signals;
    }
    for (index, item) in items(holder).iter().enumerate().filter(|(_, item)| item.is_object()) {
        signals.extend(of_part(&format!("{path}[{index}]"), item, depth, vocabulary));
    }
    for (name, value) in holder.as_object().into_iter().flatten().filter(|(_, it)| it.is_object() || it.is_array()) {
        let (words, path) = (Words::of(name), format!("{path}.{name}"));
        let is_the_usual_list = name == "conditions" && value.is_array();
        if is_the_usual_list || words.has_any(BYGONE) || words.ends_in(COPIES) {
            continue;
        }
        signals.extend(if words.ends_in("conditions") {
            conditions::of_other_collection(&path, value, vocabulary)
        } else if value.is_array() {
            below(&path, value, depth + 1, vocabulary)
        } else {
            of_part(&path, value, depth, vocabulary)
        });
    }
    if depth > MAX_DEPTH_OF_GOOD_SIGNALS {
        signals.retain(|signal| !matches!(signal.meaning, Meaning::Good(_)));
    }
    signals
}

fn of_part(path: &str, part: &Json, depth: usize, vocabulary: &Vocabulary) -> Vec<Signal> {
    if part["enabled"] == false || part["disabled"] == true {
        return Vec::new();
    }
    if fields::has_ended(part) {
        // One of many tries may have been followed by a better one. A step with a name of its own has not.
        let failures = fields::of_part(path, part, vocabulary).into_iter().filter(|it| depth == 1 && it.is_failure);
        return failures.map(|signal| Signal { meaning: Meaning::Doubt, ..signal }).collect();
    }
    let mut signals = Vec::from_iter(of_container_state(path, part, vocabulary));
    signals.extend(conditions::of_part(path, part, vocabulary));
    signals.extend(fields::of_part(path, part, vocabulary));
    signals.extend(replicas::of_status(path, part, &Json::Null));
    signals.extend(other_counts::of_status(path, part));
    signals.extend(below(path, part, depth + 1, vocabulary));
    signals
}

/// Many operators copy the state of a container from its pod.
fn of_container_state(path: &str, state: &Json, vocabulary: &Vocabulary) -> Option<Signal> {
    let (reason, exit_code) = (&state["waiting"]["reason"], &state["terminated"]["exitCode"]);
    if reason.is_string() {
        let meaning = if vocabulary.is_broken(&Words::of(text(reason))) { Meaning::Trouble } else { Meaning::Doubt };
        Some(Signal::of_field(meaning, Field::new(format!("{path}.waiting.reason"), reason)))
    } else if exit_code.as_i64().is_some_and(|code| code != 0) {
        Some(Signal::of_field(Meaning::Doubt, Field::new(format!("{path}.terminated.exitCode"), exit_code)))
    } else {
        None
    }
}
