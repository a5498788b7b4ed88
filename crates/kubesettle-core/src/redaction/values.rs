//! The values to hide, kept in a sorted list, so that each takes little memory and a search is a bisection.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::ops::Range;

use super::decoding::ELLIPSIS;
use super::patterns::{self, MAX_PATTERN_LENGTH, MIN_BARE_LENGTH};

/// The length of the longest escape sequence, such as `\uD83D\uDE00`.
const MAX_ESCAPE_LENGTH: usize = 12;
/// A value of so few lower-case letters is likely to be a user's name, such as `admin`.
const MAX_WORD_LENGTH: usize = 10;

#[derive(Clone, Default)]
pub struct Values {
    /// All patterns, one after the other.
    bytes: Vec<u8>,
    /// The patterns, in the order of their bytes.
    sorted: Vec<Pattern>,
    /// The first bytes of each pattern. They rule out most places of a text at once.
    prefixes: HashSet<[u8; 3]>,
}

#[derive(Clone)]
struct Pattern {
    /// Its first bytes as numbers. Most comparisons end there, with no read of `bytes`.
    key: [u64; 2],
    range: Range<usize>,
}

fn key_of(pattern: &[u8]) -> [u64; 2] {
    let mut first = [0; 16];
    let length = pattern.len().min(first.len());
    first[..length].copy_from_slice(&pattern[..length]);
    let number = u128::from_be_bytes(first);
    [(number >> 64) as u64, number as u64]
}

impl Values {
    pub fn is_empty(&self) -> bool {
        self.sorted.is_empty()
    }

    pub fn add(&mut self, values: impl IntoIterator<Item = Vec<u8>>) {
        let mut added = Vec::new();
        for value in values {
            patterns::for_each(&value, &mut |pattern| {
                // A Secret is read again for each log, and seldom has changed.
                if self.last_pattern_up_to(pattern) != Some(pattern) {
                    added.push(Pattern {
                        key: key_of(pattern),
                        range: self.bytes.len()..self.bytes.len() + pattern.len(),
                    });
                    self.bytes.extend_from_slice(pattern);
                }
            });
        }
        if added.is_empty() {
            return;
        }
        added.sort_unstable_by(|one, other| self.compare(one, other));
        // Neighbours often begin alike, and one of each group is enough. The shift leaves the first three bytes.
        let groups = added.chunk_by(|one, other| one.key[0] >> 40 == other.key[0] >> 40);
        self.prefixes.extend(groups.filter_map(|group| self.bytes[group[0].range.clone()].first_chunk()));
        if !self.sorted.is_empty() {
            // This sort merges two sorted runs in one pass.
            added.append(&mut self.sorted);
            added.sort_by(|one, other| self.compare(one, other));
        }
        self.sorted = added;
    }

    /// Where the text has a value, or the beginning of one right before it was cut short. The ranges can overlap.
    pub fn find_in(&self, text: &[u8]) -> impl Iterator<Item = Range<usize>> {
        (0..text.len()).filter_map(move |start| {
            let rest = &text[start..];
            if !self.prefixes.contains(rest.first_chunk::<3>()?) {
                return None;
            }
            let length = self.longest_pattern_at_start_of(rest).max(self.truncated_pattern_at_start_of(rest))?;
            let range = start..start + length;
            if is_inside_a_longer_word(text, &range) { None } else { Some(range) }
        })
    }

    fn longest_pattern_at_start_of(&self, mut text: &[u8]) -> Option<usize> {
        // A pattern that the text begins with is also a beginning of each pattern that sorts between the two.
        loop {
            let before = self.last_pattern_up_to(text)?;
            if text.starts_with(before) {
                return Some(before.len());
            }
            text = &text[..common_prefix_length(text, before)];
        }
    }

    fn truncated_pattern_at_start_of(&self, text: &[u8]) -> Option<usize> {
        let cut = text.windows(ELLIPSIS.len()).take(MAX_PATTERN_LENGTH).position(|window| window == ELLIPSIS)?;
        let kept = &text[..cut];
        let neighbours = self.sorted.iter().skip(self.count_up_to(kept).saturating_sub(1)).take(2);
        let matched = neighbours.map(|pattern| common_prefix_length(kept, self.bytes_of(pattern))).max()?;
        // The cut can fall inside an escape sequence, which is then not decoded.
        let rest = &kept[matched..];
        let reaches_the_cut = rest.first().is_none_or(|byte| b"%\\&".contains(byte)) && rest.len() < MAX_ESCAPE_LENGTH;
        if matched >= MIN_BARE_LENGTH && reaches_the_cut { Some(cut) } else { None }
    }

    fn last_pattern_up_to(&self, text: &[u8]) -> Option<&[u8]> {
        Some(self.bytes_of(&self.sorted[self.count_up_to(text).checked_sub(1)?]))
    }

    /// How many patterns sort before the text or are equal to it.
    fn count_up_to(&self, text: &[u8]) -> usize {
        self.sorted.partition_point(|pattern| self.bytes_of(pattern) <= text)
    }

    fn compare(&self, one: &Pattern, other: &Pattern) -> Ordering {
        one.key.cmp(&other.key).then_with(|| self.bytes_of(one).cmp(self.bytes_of(other)))
    }

    fn bytes_of(&self, pattern: &Pattern) -> &[u8] {
        &self.bytes[pattern.range.clone()]
    }
}

fn common_prefix_length(one: &[u8], other: &[u8]) -> usize {
    one.iter().zip(other).take_while(|(one, other)| one == other).count()
}

/// To hide `admin` in `administrator` would only give it away. One letter before it can be a flag, as in `mysql -psecret`.
fn is_inside_a_longer_word(text: &[u8], found: &Range<usize>) -> bool {
    let is_word = |bytes: &[u8]| bytes.iter().all(u8::is_ascii_lowercase);
    let has_a_suffix = text.get(found.end).is_some_and(u8::is_ascii_lowercase);
    let has_a_prefix = text[..found.start].last_chunk::<2>().is_some_and(|before| is_word(before));
    found.len() <= MAX_WORD_LENGTH && is_word(&text[found.clone()]) && (has_a_suffix || has_a_prefix)
}
