//! Takes Secrets' values out of all of a command's output, wherever the cluster has echoed them.
//!
//! `patterns` derives the texts to search for from a value, `values` searches for them, and `decoding` undoes the
//! encodings of the text that is searched. `credentials` finds what looks like a credential though no Secret has it.

mod credentials;
mod decoding;
mod outputs;
mod patterns;
#[cfg(test)]
mod tests;
mod values;

use std::collections::HashSet;
use std::ops::Range;
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use self::decoding::Decoded;
use self::values::Values;
use crate::json::Json;

pub(crate) const HIDDEN: &str = "[hidden]";

/// The fields that hold an object's identity or the API's own words. Hiding part of one would change its meaning.
pub const STRUCTURAL_FIELDS: [&str; 13] = [
    "apiVersion",
    "kind",
    "name",
    "namespace",
    "uid",
    "resourceVersion",
    "type",
    "status",
    "phase",
    "restartPolicy",
    "operator",
    "operation",
    "manager",
];

/// Returns the text to put in place of a value.
pub type Replacer<'a> = &'a mut dyn FnMut(&str) -> String;

/// Hides the values that it has learned, plain or encoded. It can learn more while it is in use.
#[derive(Default)]
pub struct Redactor(RwLock<Known>);

#[derive(Clone, Default)]
struct Known {
    values: Values,
    /// A value that is part of one of these is printed anyway, and hiding it would only point it out.
    names: HashSet<String>,
}

impl Redactor {
    /// Knows these values, as after [`Self::learn`].
    pub fn new(values: impl IntoIterator<Item = Vec<u8>>, names: &[&str]) -> Self {
        let redactor = Self::default();
        redactor.learn(values, names);
        redactor
    }

    /// Hides these values from now on. `names` are what the command prints anyway, such as the names of objects.
    pub fn learn(&self, values: impl IntoIterator<Item = Vec<u8>>, names: &[&str]) {
        let mut known = self.0.write().unwrap_or_else(PoisonError::into_inner);
        known.values.add(values);
        known.names.extend(names.iter().map(ToString::to_string));
    }

    /// A copy that does not learn what this one learns later.
    pub(crate) fn snapshot(&self) -> Self {
        Self(RwLock::new(self.known().clone()))
    }

    /// Hides the values in this text, and whatever has the form of a credential.
    pub fn hide(&self, text: &mut String) {
        self.replace_in_message(text, &mut |_| HIDDEN.to_owned());
    }

    /// Replaces the values and whatever has the form of a credential, in a text for people.
    pub(crate) fn replace_in_message(&self, text: &mut String, replacer: Replacer<'_>) {
        let mut ranges = self.find(text);
        ranges.extend(find_credentials(text));
        replace_ranges(text, ranges, replacer);
    }

    /// Like [`Self::hide`], for a text with shell commands. `PASSWORD=$(…)` and `--password $PASSWORD` stay as they are.
    pub fn hide_in_commands(&self, text: &mut String) {
        let mut ranges = find_credentials(text);
        ranges.retain(|range| !text.get(range.clone()).is_some_and(is_shell_expansion));
        ranges.extend(self.find(text));
        replace_ranges(text, ranges, &mut |_| HIDDEN.to_owned());
    }

    /// Replaces only the values, in a text that a program may read.
    pub(crate) fn replace(&self, text: &mut String, replacer: Replacer<'_>) {
        replace_ranges(text, self.find(text), replacer);
    }

    /// Replaces only the values, in each string of an object other than its structural fields.
    pub(crate) fn replace_within(&self, json: &mut Json, replacer: Replacer<'_>) {
        match json {
            _ if !self.knows_values() => {}
            Json::String(text) if text.parse::<jiff::Timestamp>().is_err() => {
                let mut replaced = text.to_string();
                self.replace(&mut replaced, replacer);
                *text = replaced.into();
            }
            Json::Array(_) => {
                for item in json.as_array_mut().into_iter().flatten() {
                    self.replace_within(item, replacer);
                }
            }
            Json::Object(fields) => {
                for (name, value) in fields.iter_mut() {
                    if !value.as_str().is_some_and(|text| is_structural(name, text)) {
                        self.replace_within(value, replacer);
                    }
                }
            }
            _ => {}
        }
    }

    /// Whether a variable's name and value together have the form of a credential.
    pub(crate) fn is_a_credential(name: &str, value: &str) -> bool {
        // Kubernetes replaces `$(NAME)` with another variable.
        !value.starts_with("$(")
            && credentials::find(&format!("{name}={value}")).iter().any(|found| found.start == name.len() + 1)
    }

    fn knows_values(&self) -> bool {
        !self.known().values.is_empty()
    }

    /// The ranges of the text that hold a known value, plain or encoded.
    fn find(&self, text: &str) -> Vec<Range<usize>> {
        let known = self.known();
        let mut ranges = Vec::new();
        if !known.values.is_empty() {
            let mut search = |decoded: &Decoded<'_>| {
                ranges.extend(known.values.find_in(&decoded.bytes).map(|range| decoded.origin(range)));
            };
            decoding::for_each_unescaping(text, &mut |unescaped| {
                search(unescaped);
                unescaped.for_each_encoded_part(&mut search);
            });
        }
        ranges.retain(|range| !text.get(range.clone()).is_some_and(|found| known.is_part_of_a_name(found)));
        ranges
    }

    fn known(&self) -> RwLockReadGuard<'_, Known> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Known {
    fn is_part_of_a_name(&self, text: &str) -> bool {
        self.names.contains(text) || self.names.iter().any(|name| name.contains(text))
    }
}

fn find_credentials(text: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    decoding::for_each_unescaping(text, &mut |unescaped| {
        let credentials = credentials::find(str::from_utf8(&unescaped.bytes).unwrap_or_default());
        ranges.extend(credentials.into_iter().map(|range| unescaped.origin(range)));
    });
    ranges
}

fn is_shell_expansion(text: &str) -> bool {
    let Some(rest) = text.trim_matches('"').strip_prefix('$') else { return false };
    rest.starts_with(['(', '{']) || rest.chars().all(|character| character.is_ascii_uppercase() || character == '_')
}

fn is_structural(field: &str, text: &str) -> bool {
    let is_word = !text.contains(char::is_whitespace);
    let is_reason = text.chars().all(char::is_alphabetic) && text.starts_with(char::is_uppercase);
    (is_word && STRUCTURAL_FIELDS.contains(&field)) || (is_reason && field == "reason")
}

/// Ranges that overlap or touch get one placeholder.
fn replace_ranges(text: &mut String, mut ranges: Vec<Range<usize>>, replacer: Replacer<'_>) {
    if ranges.is_empty() {
        return;
    }
    // A part of a long value can begin or end inside a character.
    for range in &mut ranges {
        *range = text.floor_char_boundary(range.start)..text.ceil_char_boundary(range.end);
    }
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|later, earlier| {
        let touches = later.start <= earlier.end;
        if touches {
            earlier.end = earlier.end.max(later.end);
        }
        touches
    });
    let mut replaced = String::new();
    let mut end = 0;
    for range in ranges {
        replaced += &text[end..range.start];
        end = range.end;
        replaced += &replacer(&text[range]);
    }
    *text = replaced + &text[end..];
}
