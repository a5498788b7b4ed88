//! Parses a reply as it arrives. The server takes about as long to send a large list as we take to parse it.

use std::collections::HashMap;

use serde::de::IgnoredAny;

use super::parse::parse_leading_items;
use super::{FieldAction, FieldFilter, Json, items};

/// What comes before the items of a list, as the API server writes it. Any other reply is parsed at its end.
const ITEMS_OPENING: &[u8] = br#""items":["#;
/// An item that is cut off is parsed in vain, so each attempt should find many whole ones.
const MIN_BYTES_PER_ATTEMPT: usize = 64 << 10;

/// Gives the same result as [`Json::parse`] on all the bytes.
pub struct ReplyParser<F> {
    filter: F,
    /// All that has arrived, except for the items that have been parsed.
    unparsed: Vec<u8>,
    parsed_items: Vec<Json>,
    min_bytes_per_attempt: usize,
    /// The length of `unparsed` at which to look for whole items again.
    next_attempt: usize,
}

impl<F: FieldFilter> ReplyParser<F> {
    /// A parser that leaves out the fields that the filter drops.
    pub fn new(filter: F) -> Self {
        Self::attempting_after(MIN_BYTES_PER_ATTEMPT, filter)
    }

    pub(super) fn attempting_after(bytes: usize, filter: F) -> Self {
        Self {
            filter,
            unparsed: Vec::new(),
            parsed_items: Vec::new(),
            min_bytes_per_attempt: bytes,
            next_attempt: bytes,
        }
    }

    /// Takes the next part of the reply.
    pub fn push(&mut self, bytes: &[u8]) {
        self.unparsed.extend_from_slice(bytes);
        if self.unparsed.len() >= self.next_attempt {
            self.parse_whole_items();
            // Doubling keeps the time linear when one item is very large.
            self.next_attempt = self.min_bytes_per_attempt.max(2 * self.unparsed.len());
        }
    }

    /// `None` if the reply is not one JSON value.
    pub fn finish(mut self) -> Option<Json> {
        let mut reply = Json::parse(&self.unparsed, self.filter)?;
        if !self.parsed_items.is_empty() {
            self.parsed_items.extend_from_slice(items(&reply["items"]));
            reply["items"] = Json::Array(self.parsed_items.into());
        }
        Some(reply)
    }

    fn parse_whole_items(&mut self) {
        let (Some(start), FieldAction::Filter(filter)) = (self.start_of_items(), self.filter.field("items")) else {
            return;
        };
        // If the bytes end in the middle of a character, the items are left for a later attempt.
        let Ok(text) = str::from_utf8(&self.unparsed[start..]) else { return };
        let (items, length) = parse_leading_items(text, filter);
        self.parsed_items.extend(items);
        self.unparsed.drain(start..start + length);
    }

    fn start_of_items(&self) -> Option<usize> {
        let start = memchr::memmem::find(&self.unparsed, ITEMS_OPENING)? + ITEMS_OPENING.len();
        // A field of that name inside another field, or a longer name that ends so, is not the list's.
        let closed = [&self.unparsed[..start], b"]}"].concat();
        let fields: HashMap<String, IgnoredAny> = serde_json::from_slice(&closed).ok()?;
        if fields.contains_key("items") { Some(start) } else { None }
    }
}
