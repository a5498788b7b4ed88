//! What a status's counts of replicas say.

use std::collections::BTreeSet;

use super::signal::{Meaning, Signal};
use super::vocabulary::Rank;
use super::words::Words;
use crate::Field;
use crate::json::Json;

/// The nouns that replicas are counted in.
///
/// Any other noun counts only where it is said to be ready or updated: what is "available" may be free addresses.
pub const UNITS: [&str; 8] = ["replicas", "instances", "members", "nodes", "pods", "machines", "number", ""];
/// Words that add nothing to the name of a count.
pub const PADDING: &str = "count num scheduled current";

/// The numbers at the top of a spec or status that count one unit, such as `readyReplicas` and `replicas`.
struct Counts<'a> {
    part: &'a str,
    /// Each count's name, the words of that name other than the unit, and its value.
    all: Vec<(&'a str, Words, u64)>,
    /// The field `size`, as some operators call their number of replicas.
    size: Option<(Field, u64)>,
}

impl<'a> Counts<'a> {
    fn of(part: &'a str, map: &'a Json, unit: &str) -> Self {
        let count = |(name, value): (&'a str, &Json)| {
            let words = Words::of(name).without(PADDING);
            let has_no_unit = words.has_only("ready available healthy");
            let has_this_unit = unit.is_empty() || unit.split(' ').all(|word| words.has_any(word));
            if !has_this_unit && !has_no_unit {
                return None;
            }
            Some((name, words.without(unit), value.as_u64()?))
        };
        let size = map["size"].as_u64().map(|size| (Field::new(format!("{part}.size"), &size.into()), size));
        Self { part, size, all: map.as_object().into_iter().flatten().filter_map(count).collect() }
    }

    /// The count with one of these qualifiers, which are tried in order.
    fn find(&self, qualifiers: &[&str]) -> Option<(Field, u64)> {
        let with = |qualifier: &&str| self.all.iter().find(|(_, words, _)| words.joined() == *qualifier);
        let (name, _, count) = qualifiers.iter().find_map(with)?;
        Some((Field::new(format!("{}.{name}", self.part), &(*count).into()), *count))
    }
}

/// The signals of the replica counts in `status`, which is at `path`. For a part, `spec` is null.
pub fn of_status(path: &str, status: &Json, spec: &Json) -> Vec<Signal> {
    let numbers = status.as_object().into_iter().flatten().filter(|(_, value)| value.is_u64());
    let names: Vec<_> = numbers.map(|(name, _)| Words::of(name).without(PADDING)).collect();
    if names.is_empty() {
        return Vec::new();
    }
    let of = |unit: &str| of_unit(&Counts::of("spec", spec, unit), &Counts::of(path, status, unit));
    let main = UNITS.into_iter().map(of).find(|signals| !signals.is_empty());
    // Such as `readyWorkerReplicas` beside `desiredWorkerReplicas`. These counts can only hold the object up.
    let qualified = names.iter().filter(|name| name.has_any("ready updated"));
    let others: BTreeSet<_> = qualified.map(|name| name.without("ready updated").joined()).collect();
    let others = others.iter().filter(|unit| !UNITS.contains(&unit.as_str())).flat_map(|unit| of(unit));
    let main = main.unwrap_or_else(|| Vec::from_iter(none_ready(path, status, spec)));
    main.into_iter().chain(others.filter(|signal| signal.meaning == Meaning::NotReady)).collect()
}

/// A count of ready replicas that is zero, where nothing says how many are wanted. A part may just be unused.
fn none_ready(path: &str, status: &Json, spec: &Json) -> Option<Signal> {
    if path != "status" {
        return None;
    }
    let of_unit = |unit: &str| {
        let spec = Counts::of("spec", spec, unit);
        let status = Counts::of(path, status, unit);
        let says_how_many = spec.find(&[""]).or(status.find(&["", "total", "all", "desired", "expected"])).is_some();
        let (field, ready) = status.find(&["ready", "available"])?;
        let is_meant_to_be_empty = says_how_many || matches!(spec.size, Some((_, 0)));
        Some((field, ready == 0 && !is_meant_to_be_empty))
    };
    let counts: Vec<_> = UNITS.into_iter().filter_map(of_unit).collect();
    if counts.iter().any(|(_, is_short)| !is_short) {
        return None;
    }
    counts.into_iter().next().map(|(field, _)| Signal::of_field(Meaning::Unfinished, field))
}

fn of_unit(spec: &Counts<'_>, status: &Counts<'_>) -> Vec<Signal> {
    let desired = status.find(&["desired", "expected"]);
    let total = status.find(&["", "total", "all"]);
    let Some((source, wanted)) = desired.clone().or_else(|| spec.find(&[""])).or(total.clone()) else {
        return Vec::new();
    };
    // Counts of zero are also how an object looks that has only just been created.
    if wanted == 0 {
        let Some((in_spec, count)) = spec.find(&[""]).or(spec.size.clone()) else { return Vec::new() };
        if count > 0 {
            return vec![signal(Meaning::PartNotReady, source, &format!("and {in_spec}"))];
        }
    }
    let and_wanted = format!("and {source}");
    let mut signals = Vec::new();
    for qualifier in ["ready", "available", "healthy"] {
        if let Some((field, count)) = status.find(&[qualifier]) {
            let meaning = if count < wanted { Meaning::NotReady } else { Meaning::Good(Rank::Working(0)) };
            signals.push(signal(meaning, field, &and_wanted));
        }
    }
    let has_ready_count = !signals.is_empty();
    // A partition leaves some replicas as they are.
    let is_partitioned = |count: u64| status.find(&["expected updated"]).is_some_and(|(_, meant)| meant <= count);
    if let Some((field, count)) = status.find(&["updated", "uptodate"]).filter(|(_, count)| !is_partitioned(*count)) {
        if let Some((all, _)) = total.as_ref().filter(|(_, total)| count < *total) {
            signals.push(signal(Meaning::NotReady, field, &format!("and {all}")));
        } else if count < wanted {
            signals.push(signal(Meaning::NotReady, field, &and_wanted));
        } else if !has_ready_count && wanted > 0 {
            // A count of zero is left out, so whoever counts the updated ones and no ready ones may have none.
            signals.push(signal(Meaning::PartNotReady, field, "but none is ready"));
        }
    }
    if let Some((field, 1..)) = desired
        && status.all.len() == 1
    {
        signals.push(signal(Meaning::PartNotReady, field, "and none is reported as ready"));
    }
    if let Some((field, 1..)) = status.find(&["unavailable"]) {
        signals.push(Signal::of_field(Meaning::NotReady, field));
    }
    if let Some((field, count)) = total
        && count < wanted
    {
        signals.push(signal(Meaning::PartNotReady, field, &and_wanted));
    }
    signals
}

/// A signal whose statement is the field, followed by what it is compared with.
fn signal(meaning: Meaning, field: Field, comparison: &str) -> Signal {
    Signal { statement: format!("{field}, {comparison}"), ..Signal::of_field(meaning, field) }
}
