//! Counts under other names than those of replicas. They can only hold an object up.

use std::collections::BTreeMap;

use super::complaints::is_unwell;
use super::replicas::{PADDING, UNITS};
use super::signal::{Meaning, Signal};
use super::words::Words;
use crate::Field;
use crate::json::Json;

/// Each says how many there are to be.
const DESIRED: &str = "desired expected wanted";
/// Each says how many there are to work on.
const TOTAL: &str = "total all selected matched targeted";
/// Each must reach the total by itself.
const WELL: &str = "ready updated uptodate healthy";
/// Together these must reach the total, as some may still run while others have completed.
const DONE: &str = "running online up synced reconciled applied succeeded successful completed provisioned deployed \
    installed configured connected upgraded processed passed skipped";

struct Count {
    /// The words of its name that are in the lists above.
    qualifiers: Words,
    field: Field,
    value: u64,
}

/// `status` is at `path`. It can be that of a part.
pub fn of_status(path: &str, status: &Json) -> Vec<Signal> {
    let mut signals = Vec::new();
    let mut by_noun: BTreeMap<String, Vec<Count>> = BTreeMap::new();
    for (name, json) in status.as_object().into_iter().flatten() {
        let Some(value) = json.as_u64() else { continue };
        let (words, field) =
            (Words::of(name).without(PADDING).without("number of"), Field::new(format!("{path}.{name}"), json));
        if value > 0 {
            signals.extend(of_bad_count(&words).map(|meaning| Signal::of_field(meaning, field.clone())));
        }
        let noun = words.without(DESIRED).without(TOTAL).without(WELL).without(DONE).without("available").joined();
        by_noun.entry(noun.clone()).or_default().push(Count { qualifiers: words.without(&noun), field, value });
    }
    signals.extend(by_noun.values().filter_map(|counts| shortfall(counts)));
    signals
}

/// A count of members that are unwell is about now. One of errors or failed tries may never go back to zero.
fn of_bad_count(name: &Words) -> Option<Meaning> {
    if name.has_any("max min limit threshold allowed last time timestamp generation seconds") {
        None
    } else if is_unwell(name) && name.has_any(&UNITS.join(" ")) {
        Some(Meaning::Doubt)
    } else if is_unwell(name) || name.ends_in("error errors failure failures problems") {
        Some(Meaning::Misgiving)
    } else {
        None
    }
}

/// Of the counts of one noun, such as `matchedPods` and `updatedPods`.
fn shortfall(counts: &[Count]) -> Option<Signal> {
    let only =
        |list: &'static str| counts.iter().filter(move |it| it.qualifiers.count() > 0 && it.qualifiers.has_only(list));
    let plain = counts.iter().find(|it| it.qualifiers.count() == 0);
    let desired = counts.iter().find(|it| it.qualifiers.has_any(DESIRED) && !it.qualifiers.has_any("updated"));
    let whole = desired.or(only(TOTAL).next()).or(plain)?;
    // A partition leaves some as they are.
    let is_partitioned = counts.iter().any(|it| it.qualifiers.has_any(DESIRED) && it.qualifiers.has_any("updated"));
    let is_short =
        |count: &&Count| count.value < whole.value && !(is_partitioned && count.qualifiers.has_any("updated"));
    let done = only(DONE).fold(0, |sum: u64, it| sum.saturating_add(it.value));
    let short = match (only(WELL).next(), only(DONE).next()) {
        (Some(_), _) => only(WELL).find(is_short),
        (None, Some(first)) => (done < whole.value).then_some(first),
        // What is "available" may be free addresses, unless a number of them is desired.
        (None, None) if desired.is_some() => only("available").chain(plain).find(is_short),
        (None, None) => None,
    }?;
    Some(Signal {
        statement: format!("{}, and {}", short.field, whole.field),
        ..Signal::of_field(Meaning::Doubt, short.field.clone())
    })
}
