//! The values to hide, kept so that neither adding one nor a search depends on the size of the others.

use std::collections::{BTreeSet, HashSet};
use std::ops::{Bound, Range};

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;

use super::credentials;
use super::decoding::ELLIPSIS;

/// Anything shorter is hidden only where it is quoted, or the message itself would be lost.
const MIN_BARE_LENGTH: usize = 4;
/// A longer value is searched for in parts of this length, which bounds the cost of each comparison.
const MAX_PATTERN_LENGTH: usize = 128;
/// A larger value is a file, which is not taken apart any further than into its lines.
const MAX_SETTING_SIZE: usize = 16 << 10;
/// That of `\uD83D\uDE00`.
const MAX_ESCAPE_LENGTH: usize = 12;

/// Secrets also hold settings. Hiding these would garble our own sentences, and so give the value away.
const COMMON_WORDS: [&str; 14] = [
    "true", "false", "null", "none", "enabled", "disabled", "default", "ready", "failed", "error", "warning", "warn",
    "info", "debug",
];

pub fn is_common_word(text: &[u8]) -> bool {
    COMMON_WORDS.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes()))
}

#[derive(Clone, Default)]
pub struct Values {
    /// Most are slices that share the memory of their value.
    patterns: BTreeSet<Bytes>,
    /// The first bytes of each pattern. They rule out most places of a text at once.
    beginnings: HashSet<[u8; 3]>,
}

impl Values {
    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    pub fn add(&mut self, values: impl IntoIterator<Item = Vec<u8>>) {
        let mut patterns = Vec::new();
        for value in values {
            add_patterns(&Bytes::from(value), &mut patterns);
        }
        self.beginnings.extend(patterns.iter().filter_map(|pattern| pattern.first_chunk()));
        // Building a set at once is several times faster than inserting into one.
        if self.patterns.is_empty() {
            self.patterns = BTreeSet::from_iter(patterns);
        } else {
            self.patterns.extend(patterns);
        }
    }

    /// Where the text has a value, or the beginning of one right before it was cut short. The ranges can overlap.
    pub fn find_in(&self, text: &[u8]) -> impl Iterator<Item = Range<usize>> {
        (0..text.len()).filter_map(move |start| {
            let rest = &text[start..];
            if !self.beginnings.contains(rest.first_chunk()?) {
                return None;
            }
            let length = self.longest_pattern_at_start_of(rest).max(self.cut_pattern_at_start_of(rest))?;
            Some(start..start + length)
        })
    }

    fn longest_pattern_at_start_of(&self, mut text: &[u8]) -> Option<usize> {
        // A pattern that the text begins with is also a beginning of each pattern that sorts between the two.
        loop {
            let before = self.last_pattern_up_to(text)?;
            if text.starts_with(before) {
                return Some(before.len());
            }
            text = &text[..common_length(text, before)];
        }
    }

    fn cut_pattern_at_start_of(&self, text: &[u8]) -> Option<usize> {
        let cut = text.windows(ELLIPSIS.len()).take(MAX_PATTERN_LENGTH).position(|window| window == ELLIPSIS)?;
        let kept = &text[..cut];
        let after = self.patterns.range::<[u8], _>((Bound::Included(kept), Bound::Unbounded)).next();
        let neighbours = after.into_iter().chain(self.last_pattern_up_to(kept));
        let matched = neighbours.map(|pattern| common_length(kept, pattern)).max()?;
        // The cut can fall inside an escape sequence, which is then not decoded.
        let rest = &kept[matched..];
        let reaches_the_cut = rest.first().is_none_or(|byte| b"%\\&".contains(byte)) && rest.len() < MAX_ESCAPE_LENGTH;
        if matched >= MIN_BARE_LENGTH && reaches_the_cut { Some(cut) } else { None }
    }

    fn last_pattern_up_to(&self, text: &[u8]) -> Option<&Bytes> {
        self.patterns.range::<[u8], _>((Bound::Unbounded, Bound::Included(text))).next_back()
    }
}

fn common_length(one: &[u8], other: &[u8]) -> usize {
    one.iter().zip(other).take_while(|(one, other)| one == other).count()
}

fn add_patterns(value: &Bytes, patterns: &mut Vec<Bytes>) {
    let trimmed = value.slice_ref(value.trim_ascii());
    if trimmed.is_empty() {
        return;
    }
    if trimmed.len() < MIN_BARE_LENGTH {
        patterns.push([b"\"", &trimmed[..], b"\""].concat().into());
        patterns.extend([value, &trimmed].map(|bytes| Bytes::from(BASE64_STANDARD.encode(bytes))));
        return;
    }
    add_with_its_lines(&trimmed, patterns);
    if trimmed.len() > MAX_SETTING_SIZE {
        return;
    }
    // A log is read as text without control characters, so a value that has other bytes is changed on its way.
    let text = String::from_utf8_lossy(&trimmed);
    let as_logged = anstream::adapter::strip_str(&text).to_string();
    if as_logged.as_bytes() != trimmed {
        add_with_its_lines(&Bytes::from(as_logged), patterns);
    }
    // A program can print the password of a URL or a settings file on its own.
    for range in credentials::find(&text) {
        add_in_parts(&Bytes::copy_from_slice(&text.as_bytes()[range]), patterns);
    }
}

fn add_with_its_lines(value: &Bytes, patterns: &mut Vec<Bytes>) {
    add_in_parts(value, patterns);
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', value).chain([value.len()]) {
        if end - start < value.len() {
            add_in_parts(&value.slice_ref(value[start..end].trim_ascii()), patterns);
        }
        start = end + 1;
    }
}

fn add_in_parts(text: &Bytes, patterns: &mut Vec<Bytes>) {
    if text.len() < MIN_BARE_LENGTH || is_common_word(text) {
        return;
    }
    // The last part overlaps the one before, as a short rest could be anywhere.
    let length = text.len().min(MAX_PATTERN_LENGTH);
    let last = text.len() - length;
    patterns.extend((0..last).step_by(length).chain([last]).map(|start| text.slice(start..start + length)));
}
