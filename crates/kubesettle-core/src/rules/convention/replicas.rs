//! What a status's counts of replicas say.

use std::collections::BTreeSet;

use super::signal::{Meaning, Signal};
use super::words::{Rank, Words};
use crate::Field;
use crate::json::Json;

/// Any other noun counts only where it is said to be ready or updated: what is "available" may be free addresses.
pub const UNITS: [&str; 8] = ["replicas", "instances", "members", "nodes", "pods", "machines", "number", ""];
pub const PADDING: &str = "count num scheduled current";

/// The numbers at the top of a spec or status that count one unit, such as `readyReplicas` and `replicas`.
struct Counts<'a> {
    part: &'a str,
    /// Each with its name, and the words of that beside the unit.
    all: Vec<(&'a str, Words, u64)>,
    /// Some call their replicas so.
    size: Option<(Field, u64)>,
}

impl<'a> Counts<'a> {
    fn of(part: &'a str, map: &'a Json, unit: &str) -> Self {
        let count = |(name, value): (&'a str, &Json)| {
            let words = Words::of(name).without(PADDING);
            let has_no_unit = words.has_only("ready available healthy");
            (unit.is_empty() || has_no_unit || unit.split(' ').all(|word| words.has_any(word))).then_some((
                name,
                words.without(unit),
                value.as_u64()?,
            ))
        };
        let size = map["size"].as_u64().map(|size| (Field::new(format!("{part}.size"), &size.into()), size));
        Self { part, size, all: map.as_object().into_iter().flatten().filter_map(count).collect() }
    }

    /// The one that has the first of these qualifiers that any has.
    fn find(&self, qualifiers: &[&str]) -> Option<(Field, u64)> {
        let with = |qualifier: &&str| self.all.iter().find(|(_, words, _)| words.joined() == *qualifier);
        let (name, _, count) = qualifiers.iter().find_map(with)?;
        Some((Field::new(format!("{}.{name}", self.part), &(*count).into()), *count))
    }
}

/// `status` is at `path`. It can be that of a part, which has no spec.
pub fn of_status(path: &str, status: &Json, spec: &Json) -> Vec<Signal> {
    let numbers = status.as_object().into_iter().flatten().filter(|(_, value)| value.is_u64());
    let names: Vec<_> = numbers.map(|(name, _)| Words::of(name).without(PADDING)).collect();
    if names.is_empty() {
        return Vec::new();
    }
    let of = |unit: &str| of_unit(&Counts::of("spec", spec, unit), &Counts::of(path, status, unit));
    let main = UNITS.into_iter().map(of).find(|signals| !signals.is_empty());
    // Such as `readyWorkerReplicas` beside `desiredWorkerReplicas`. They can only hold it up.
    let qualified = names.iter().filter(|name| name.has_any("ready updated"));
    let others: BTreeSet<_> = qualified.map(|name| name.without("ready updated").joined()).collect();
    let others = others.iter().filter(|unit| !UNITS.contains(&unit.as_str())).flat_map(|unit| of(unit));
    let main = main.unwrap_or_else(|| Vec::from_iter(none_ready(path, status, spec)));
    main.into_iter().chain(others.filter(|signal| signal.meaning == Meaning::Veto)).collect()
}

/// A count of ready replicas that is zero, where nothing says how many are wanted. A part may just be unused.
fn none_ready(path: &str, status: &Json, spec: &Json) -> Option<Signal> {
    if path != "status" {
        return None;
    }
    let of_unit = |unit: &str| {
        let (spec, status) = (Counts::of("spec", spec, unit), Counts::of(path, status, unit));
        let says_how_many = spec.find(&[""]).or(status.find(&["", "total", "all", "desired", "expected"])).is_some();
        let (field, ready) = status.find(&["ready", "available"])?;
        let is_meant_to_be_empty = says_how_many || matches!(spec.size, Some((_, 0)));
        Some((field, ready == 0 && !is_meant_to_be_empty))
    };
    let counts: Vec<_> = UNITS.into_iter().filter_map(of_unit).collect();
    if counts.iter().any(|(_, is_short)| !is_short) {
        return None;
    }
    counts.into_iter().next().map(|(field, _)| Signal::of_field(Meaning::Misgiving, field))
}

fn of_unit(spec: &Counts<'_>, status: &Counts<'_>) -> Vec<Signal> {
    let (desired, total) = (status.find(&["desired", "expected"]), status.find(&["", "total", "all"]));
    let Some((source, wanted)) = desired.clone().or_else(|| spec.find(&[""])).or(total.clone()) else {
        return Vec::new();
    };
    // Counts of zero are also how one looks that has only just been created.
    match spec.find(&[""]).or(spec.size.clone()).filter(|_| wanted == 0) {
        Some((_, 0)) => {}
        Some((asked, _)) => {
            return vec![Signal {
                statement: format!("{source}, and {asked}"),
                ..Signal::of_field(Meaning::Doubt, source)
            }];
        }
        None if wanted == 0 => return Vec::new(),
        None => {}
    }
    let signal = |meaning, field: Field| Signal {
        statement: format!("{field}, and {source}"),
        ..Signal::of_field(meaning, field)
    };
    let compare =
        |(field, count): (Field, u64), enough| signal(if count < wanted { Meaning::Veto } else { enough }, field);
    let ready: Vec<_> = ["ready", "available", "healthy"].iter().filter_map(|it| status.find(&[it])).collect();
    // A partition leaves some as they are.
    let is_partitioned = |count: u64| status.find(&["expected updated"]).is_some_and(|(_, meant)| meant <= count);
    let updated = status.find(&["updated", "uptodate"]).filter(|(_, count)| !is_partitioned(*count));
    let mut signals: Vec<_> = ready.iter().cloned().map(|it| compare(it, Meaning::Good(Rank::Working(0)))).collect();
    if let Some((field, count)) = updated {
        if let Some((all, _)) = total.as_ref().filter(|(_, total)| count < *total) {
            signals.push(Signal { statement: format!("{field}, and {all}"), ..Signal::of_field(Meaning::Veto, field) });
        } else if count < wanted {
            signals.push(signal(Meaning::Veto, field));
        } else if ready.is_empty() && wanted > 0 {
            // A count of zero is left out, so whoever counts the updated ones and no ready ones may have none.
            signals.push(Signal {
                statement: format!("{field}, but none is ready"),
                ..Signal::of_field(Meaning::Doubt, field)
            });
        }
    }
    if let Some((field, 1..)) = desired.filter(|_| status.all.len() == 1) {
        let statement = format!("{field}, and none is reported as ready");
        signals.push(Signal { statement, ..Signal::of_field(Meaning::Doubt, field) });
    }
    let unavailable = status.find(&["unavailable"]).filter(|(_, count)| *count > 0);
    signals.extend(unavailable.map(|(field, _)| Signal::of_field(Meaning::Veto, field)));
    signals.extend(total.filter(|(_, total)| *total < wanted).map(|(field, _)| signal(Meaning::Doubt, field)));
    signals
}
