//! Reads a stream of JSON values in one pass. serde_json does the parsing, and how far it has read gives the line.

use std::cell::Cell;
use std::{fmt, io};

use kubesettle_core::internal::json::Json;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::budget::Budget;
use super::node::{Content, Fault, Fields, Node, RepeatedKeys, check_depth};
use super::scalar;

pub fn parse(text: &str, repeated_keys: RepeatedKeys, budget: &mut Budget) -> Result<Vec<Node>, Fault> {
    let position = Cell::new(0);
    let mut parser = serde_json::Deserializer::from_reader(Source { text: text.as_bytes(), position: &position });
    let mut reader =
        Reader { text: text.as_bytes(), position: &position, counted: (0, 1), repeated_keys, budget, fault: None };
    let mut documents = Vec::new();
    while parser.end().is_err() {
        let document = Seed { reader: &mut reader, depth: 0 }.deserialize(&mut parser);
        documents.push(document.map_err(|error| reader.fault.take().unwrap_or_else(|| invalid(&error)))?);
    }
    Ok(documents)
}

fn invalid(error: &serde_json::Error) -> Fault {
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or_default();
    Fault::new(error.line(), format!("invalid JSON: {cause}"))
}

/// Gives one byte at a time, so that the parser is never more than one ahead.
struct Source<'a> {
    text: &'a [u8],
    position: &'a Cell<usize>,
}

impl io::Read for Source<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let ([place, ..], Some(byte)) = (buffer, self.text.get(self.position.get())) else { return Ok(0) };
        *place = *byte;
        self.position.update(|position| position + 1);
        Ok(1)
    }
}

struct Reader<'a> {
    text: &'a [u8],
    position: &'a Cell<usize>,
    /// A position and its line.
    counted: (usize, usize),
    repeated_keys: RepeatedKeys,
    budget: &'a mut Budget,
    /// One of our own, which the parser's error cannot carry.
    fault: Option<Fault>,
}

impl Reader<'_> {
    /// That of the last byte that was read.
    fn line(&mut self) -> usize {
        let ((from, line), to) = (self.counted, self.position.get().saturating_sub(1));
        self.counted = (to, line + self.text[from..to].iter().filter(|byte| **byte == b'\n').count());
        self.counted.1
    }

    fn check<E: Error>(&mut self, result: Result<(), Fault>) -> Result<(), E> {
        result.map_err(|fault| E::custom(&self.fault.insert(fault).message))
    }
}

struct Seed<'r, 'a> {
    reader: &'r mut Reader<'a>,
    depth: usize,
}

impl<'a> Seed<'_, 'a> {
    fn begin<E: Error>(&mut self) -> Result<usize, E> {
        let line = self.reader.line();
        self.reader.check(check_depth(self.depth, line)).map(|()| line)
    }

    fn inner(&mut self) -> Seed<'_, 'a> {
        Seed { reader: self.reader, depth: self.depth + 1 }
    }

    fn finish<E: Error>(self, node: Node) -> Result<Node, E> {
        let kept = self.reader.budget.keep(&node);
        self.reader.check(kept).map(|()| node)
    }

    fn scalar<E: Error>(mut self, value: impl Into<Json>) -> Result<Node, E> {
        let line = self.begin()?;
        self.finish(Node { line, content: Content::Scalar(value.into()) })
    }
}

impl<'de> DeserializeSeed<'de> for Seed<'_, '_> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Seed<'_, '_> {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E: Error>(self) -> Result<Node, E> {
        self.scalar(Json::Null)
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<Node, E> {
        self.scalar(value)
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<Node, E> {
        self.scalar(value)
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<Node, E> {
        self.scalar(value)
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<Node, E> {
        self.scalar(scalar::from_float(value))
    }

    fn visit_str<E: Error>(self, value: &str) -> Result<Node, E> {
        self.scalar(value)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Node, A::Error> {
        let (line, mut items) = (self.begin()?, Vec::new());
        while let Some(item) = list.next_element_seed(self.inner())? {
            items.push(item);
        }
        items.shrink_to_fit();
        self.finish(Node { line, content: Content::List(items) })
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Node, A::Error> {
        let (line, mut fields) = (self.begin()?, Fields::new());
        while let Some(key) = map.next_key_seed(self.inner())? {
            let value = Node { line: key.line, ..map.next_value_seed(self.inner())? };
            let key = key.text().unwrap_or_default();
            if let Some(earlier) = fields.get(key) {
                self.reader.check(value.check_repeat(key, earlier, self.reader.repeated_keys))?;
            }
            fields.insert(key.to_owned(), value);
        }
        self.finish(Node { line, content: Content::Map(fields) })
    }
}
