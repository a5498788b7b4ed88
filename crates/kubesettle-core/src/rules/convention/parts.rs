//! What a status says of each parent, listener, member or component. None of these speaks for the whole object.

use super::signal::{Meaning, Signal};
use super::vocabulary::{Rank, Vocabulary};
use super::words::Words;
use super::{conditions, fields, other_counts, replicas};
use crate::Field;
use crate::json::{Json, items, text};

/// What is kept under such a name is over, or is not this object's to answer for.
const PAST_NAMES: &str = "history deprecated previous last events backups snapshots runs revisions";
/// What is kept under a name that ends so was written by the user.
const USER_INPUT_NAMES: &str = "spec template values parameters labels annotations";
/// Below this many maps and lists, a good word is too far from the object to speak for it.
const MAX_DEPTH_OF_GOOD_SIGNALS: usize = 2;
const MAX_DEPTH: usize = 8;

/// The signals of all that is nested in a status, each weakened to what a part can say.
pub fn of_status(status: &Json, vocabulary: &Vocabulary) -> Vec<Signal> {
    let demoted = |signal: Signal| match signal.meaning {
        Meaning::Good(_) => Signal { meaning: Meaning::Good(Rank::Partial), ..signal },
        Meaning::Failed | Meaning::NotReady => Signal { meaning: Meaning::PartBroken, ..signal },
        Meaning::Paused => Signal { meaning: Meaning::PartNotReady, ..signal },
        _ => signal,
    };
    of_collection("status", status, 1, vocabulary).into_iter().map(demoted).collect()
}

/// The signals of all that is in the map or list at `path`, whose entries are at `depth`.
fn of_collection(path: &str, holder: &Json, depth: usize, vocabulary: &Vocabulary) -> Vec<Signal> {
    let mut signals = Vec::new();
    if depth > MAX_DEPTH {
        return signals;
    }
    for (index, item) in items(holder).iter().enumerate().filter(|(_, item)| item.is_object()) {
        signals.extend(of_part(&format!("{path}[{index}]"), item, depth, vocabulary));
    }
    for (name, value) in
        holder.as_object().into_iter().flatten().filter(|(_, value)| value.is_object() || value.is_array())
    {
        let words = Words::of(name);
        let path = format!("{path}.{name}");
        let is_the_usual_list = name == "conditions" && value.is_array();
        if is_the_usual_list || words.has_any(PAST_NAMES) || words.ends_in(USER_INPUT_NAMES) {
            continue;
        }
        signals.extend(if words.ends_in("conditions") {
            conditions::of_other_collection(&path, value, vocabulary)
        } else if value.is_array() {
            of_collection(&path, value, depth + 1, vocabulary)
        } else {
            of_part(&path, value, depth, vocabulary)
        });
    }
    if depth > MAX_DEPTH_OF_GOOD_SIGNALS {
        signals.retain(|signal| !signal.meaning.is_good());
    }
    signals
}

fn of_part(path: &str, part: &Json, depth: usize, vocabulary: &Vocabulary) -> Vec<Signal> {
    if part["enabled"] == false || part["disabled"] == true {
        return Vec::new();
    }
    if fields::has_ended(part) {
        // One of many attempts may have been followed by a better one. A step with a name of its own has not.
        let failures =
            fields::of_part(path, part, vocabulary).into_iter().filter(|signal| depth == 1 && signal.is_failure);
        return failures.map(|signal| Signal { meaning: Meaning::PartNotReady, ..signal }).collect();
    }
    let mut signals = Vec::from_iter(of_container_state(path, part, vocabulary));
    signals.extend(conditions::of_part(path, part, vocabulary));
    signals.extend(fields::of_part(path, part, vocabulary));
    signals.extend(replicas::of_status(path, part, &Json::Null));
    signals.extend(other_counts::of_status(path, part));
    signals.extend(of_collection(path, part, depth + 1, vocabulary));
    signals
}

/// Many operators copy the state of a container from its pod.
fn of_container_state(path: &str, state: &Json, vocabulary: &Vocabulary) -> Option<Signal> {
    let reason = &state["waiting"]["reason"];
    let exit_code = &state["terminated"]["exitCode"];
    if reason.is_string() {
        let meaning =
            if vocabulary.is_broken(&Words::of(text(reason))) { Meaning::PartBroken } else { Meaning::PartNotReady };
        Some(Signal::of_field(meaning, Field::new(format!("{path}.waiting.reason"), reason)))
    } else if exit_code.as_i64().is_some_and(|code| code != 0) {
        Some(Signal::of_field(Meaning::PartNotReady, Field::new(format!("{path}.terminated.exitCode"), exit_code)))
    } else {
        None
    }
}
