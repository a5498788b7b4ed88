//! What a status says of each parent, listener, member or component. None of these speaks for the whole object.

use super::signal::{Meaning, Signal};
use super::words::{Rank, Vocabulary, Words};
use super::{conditions, counts, fields};
use crate::json::Json;

/// What is kept under such a name is over, or is not this object's to answer for.
const BYGONE: &str = "history deprecated previous last conditions events backups snapshots runs revisions";

pub fn of_status(status: &Json, vocabulary: &Vocabulary) -> Vec<Signal> {
    let of_part = |(path, part): (String, &Json)| {
        let by_conditions = conditions::of_part(&path, part, vocabulary);
        let by_fields = fields::of_part(&path, part, vocabulary);
        [by_conditions, by_fields, counts::of_status(&path, part, &Json::Null)].concat()
    };
    let parts = parts(status).into_iter().filter(|(_, part)| !fields::has_ended(part));
    let demoted = |signal: Signal| match signal.meaning {
        Meaning::Good(_) => Signal { meaning: Meaning::Good(Rank::Partial), ..signal },
        graver => Signal { meaning: graver.max(Meaning::Doubt), ..signal },
    };
    parts.flat_map(of_part).map(demoted).collect()
}

/// The maps one and two levels down, each with its path.
fn parts(status: &Json) -> Vec<(String, &Json)> {
    let mut parts = Vec::new();
    for (name, value) in status.as_object().into_iter().flatten().filter(|(name, _)| !Words::of(name).has_any(BYGONE)) {
        parts.push((format!("status.{name}"), value));
        let items = value.as_array().into_iter().flatten().enumerate();
        parts.extend(items.map(|(index, item)| (format!("status.{name}[{index}]"), item)));
        let entries = value.as_object().into_iter().flatten().filter(|(key, _)| !Words::of(key).has_any(BYGONE));
        parts.extend(entries.map(|(key, entry)| (format!("status.{name}.{key}"), entry)));
    }
    parts.retain(|(_, part)| part.is_object());
    parts
}
