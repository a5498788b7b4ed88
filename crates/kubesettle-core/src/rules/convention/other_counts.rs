//! Counts under other names than those of replicas. They can only hold an object up.

use std::collections::BTreeMap;

use super::errors::names_unhealthy_parts;
use super::replicas::{PADDING, UNITS};
use super::signal::{Meaning, Signal};
use super::words::Words;
use crate::Field;
use crate::json::Json;

/// Words for how many there should be.
const DESIRED: &str = "desired expected wanted";
/// Words for how many there are to work on.
const TOTAL: &str = "total all selected matched targeted";
/// Words for counts that must each reach the total.
const READY: &str = "ready updated uptodate healthy";
/// Words for counts that must reach the total together, as some may still run while others have completed.
const DONE: &str = "running online up synced reconciled applied succeeded successful completed provisioned deployed \
    installed configured connected upgraded processed passed skipped";

struct Count {
    /// The words of its name that are in the lists above.
    qualifiers: Words,
    field: Field,
    value: u64,
}

/// The signals of the counts in `status`, which is at `path`. It can be the status of a part.
pub fn of_status(path: &str, status: &Json) -> Vec<Signal> {
    let mut signals = Vec::new();
    let mut by_noun: BTreeMap<String, Vec<Count>> = BTreeMap::new();
    for (name, json) in status.as_object().into_iter().flatten() {
        let Some(value) = json.as_u64() else { continue };
        let words = Words::of(name).without(PADDING).without("number of");
        let field = Field::new(format!("{path}.{name}"), json);
        if value > 0 {
            signals.extend(of_bad_count(&words).map(|meaning| Signal::of_field(meaning, field.clone())));
        }
        let noun = words.without(DESIRED).without(TOTAL).without(READY).without(DONE).without("available").joined();
        by_noun.entry(noun.clone()).or_default().push(Count { qualifiers: words.without(&noun), field, value });
    }
    signals.extend(by_noun.values().filter_map(|counts| below_total(counts)));
    signals
}

/// A count of unhealthy members is about now. A count of errors or failed attempts may never go back to zero.
fn of_bad_count(name: &Words) -> Option<Meaning> {
    if name.has_any("max min limit threshold allowed last time timestamp generation seconds") {
        None
    } else if names_unhealthy_parts(name) && name.has_any(&UNITS.join(" ")) {
        Some(Meaning::PartNotReady)
    } else if names_unhealthy_parts(name) || name.ends_in("error errors failure failures problems") {
        Some(Meaning::Unfinished)
    } else {
        None
    }
}

/// A signal if one of the counts of a noun, such as `updatedPods`, is below its total, such as `matchedPods`.
fn below_total(counts: &[Count]) -> Option<Signal> {
    let only = |list: &'static str| {
        counts.iter().filter(move |count| count.qualifiers.count() > 0 && count.qualifiers.has_only(list))
    };
    let plain = counts.iter().find(|count| count.qualifiers.count() == 0);
    let desired = counts.iter().find(|count| count.qualifiers.has_any(DESIRED) && !count.qualifiers.has_any("updated"));
    let whole = desired.or(only(TOTAL).next()).or(plain)?;
    // A partition leaves some members as they are.
    let is_partitioned =
        counts.iter().any(|count| count.qualifiers.has_any(DESIRED) && count.qualifiers.has_any("updated"));
    let is_short =
        |count: &&Count| count.value < whole.value && !(is_partitioned && count.qualifiers.has_any("updated"));
    let done = only(DONE).fold(0, |sum: u64, count| sum.saturating_add(count.value));
    let short = match (only(READY).next(), only(DONE).next()) {
        (Some(_), _) => only(READY).find(is_short),
        (None, Some(first)) if done < whole.value => Some(first),
        // What is "available" may be free addresses, unless a number of them is desired.
        (None, None) if desired.is_some() => only("available").chain(plain).find(is_short),
        (None, _) => None,
    }?;
    Some(Signal {
        statement: format!("{}, and {}", short.field, whole.field),
        ..Signal::of_field(Meaning::PartNotReady, short.field.clone())
    })
}
