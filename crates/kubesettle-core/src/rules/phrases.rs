//! Pieces of text that many messages share.

use std::fmt::Display;

/// Continues "its status is …".
pub fn generation_mismatch(observed: impl Display, actual: u64) -> String {
    format!("for generation {observed}, and the object is at {actual}")
}

pub fn condition_not_reported(name: &str) -> String {
    format!("no controller has reported its {name} condition yet")
}

/// Such as "1 old pod" or "3 old pods".
pub fn counted(count: usize, noun: &str) -> String {
    let ending = if noun.ends_with('s') { "es" } else { "s" };
    format!("{count} {noun}{}", if count == 1 { "" } else { ending })
}

/// A count with the first few names, such as "4 old pods (a, b, c, …)".
pub fn named<'a>(names: impl IntoIterator<Item = &'a str>, noun: &str) -> String {
    const SHOWN: usize = 3;
    let mut names: Vec<_> = names.into_iter().collect();
    let count = names.len();
    if count > SHOWN {
        names.truncate(SHOWN);
        names.push("…");
    }
    format!("{} ({})", counted(count, noun), names.join(", "))
}
