//! Reads a stream of JSON values. serde_json does the parsing; each value's place in the text gives its line.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::node::{Content, Fault, Fields, Node, check_depth};
use super::scalar;

pub fn parse(text: &str) -> Result<Vec<Node>, Fault> {
    let reader = Reader { text, line_ends: text.match_indices('\n').map(|(at, _)| at).collect() };
    let values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    values.map(|raw| reader.node(raw.map_err(|error| fault(&error, 1))?, 0)).collect()
}

/// `first_line` is where the text that was being parsed begins.
fn fault(error: &serde_json::Error, first_line: usize) -> Fault {
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or_default();
    Fault::new(first_line + error.line().saturating_sub(1), format!("invalid JSON: {cause}"))
}

struct Reader<'a> {
    text: &'a str,
    line_ends: Vec<usize>,
}

impl<'a> Reader<'a> {
    fn node(&self, raw: &'a RawValue, depth: usize) -> Result<Node, Fault> {
        let raw = raw.get();
        let offset = raw.as_ptr().addr() - self.text.as_ptr().addr();
        let line = self.line_ends.partition_point(|end| *end < offset) + 1;
        check_depth(depth, line)?;
        let invalid = |error| fault(&error, line);
        let content = if raw.starts_with('{') {
            let mut fields = Fields::new();
            for (key, value) in serde_json::from_str::<Entries<'a>>(raw).map_err(invalid)?.0 {
                let value = self.node(value, depth + 1)?;
                fields.get(&key).map(|earlier| value.check_repeat(&key, earlier)).transpose()?;
                fields.insert(key, value);
            }
            Content::Map(fields)
        } else if raw.starts_with('[') {
            let items: Vec<&RawValue> = serde_json::from_str(raw).map_err(invalid)?;
            Content::List(items.into_iter().map(|item| self.node(item, depth + 1)).collect::<Result<_, _>>()?)
        } else {
            let value: serde_json::Value = serde_json::from_str(raw).map_err(invalid)?;
            Content::Scalar(value.as_f64().filter(|_| value.is_f64()).map_or(value, scalar::from_float))
        };
        Ok(Node { line, content })
    }
}

/// The fields of an object, repeats included.
struct Entries<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Entries<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Entries<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
