//! Reads a stream of JSON values. serde_json parses them but gives no positions, so [`ValueLines`] finds their lines.

use std::fmt;
use std::iter::Peekable;

use kubesettle_core::internal::json::Json;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::node::{Fields, RepeatedKeys, check_depth};
use super::{Budget, Content, LineError, Node, scalar};

pub fn parse(text: &str, repeated_keys: RepeatedKeys, budget: &mut Budget) -> Result<Vec<Node>, LineError> {
    let mut parser = serde_json::Deserializer::from_str(text);
    let lines = ValueLines { rest: text.as_bytes(), line: 1 }.peekable();
    let mut reader = Reader { lines, repeated_keys, budget, error: None };
    let mut documents = Vec::new();
    while reader.lines.peek().is_some() {
        let document = Seed { reader: &mut reader, depth: 0 }.deserialize(&mut parser);
        documents.push(document.map_err(|error| reader.error.take().unwrap_or_else(|| syntax_error(error)))?);
    }
    parser.end().map_err(syntax_error)?;
    Ok(documents)
}

fn syntax_error(error: serde_json::Error) -> LineError {
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or_default();
    LineError::new(error.line(), format!("invalid JSON: {cause}"))
}

/// The line of each key and value in a JSON text, in the order in which serde visits them. It checks no syntax.
struct ValueLines<'a> {
    rest: &'a [u8],
    line: usize,
}

impl Iterator for ValueLines<'_> {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        loop {
            match self.rest.split_off_first()? {
                b'\n' => self.line += 1,
                b' ' | b'\t' | b',' | b':' | b']' | b'}' => {}
                b'[' | b'{' => return Some(self.line),
                b'"' => {
                    self.skip_string();
                    return Some(self.line);
                }
                _ => {
                    self.skip_number_or_word();
                    return Some(self.line);
                }
            }
        }
    }
}

impl ValueLines<'_> {
    fn skip_string(&mut self) {
        while let Some(byte) = self.rest.split_off_first() {
            match byte {
                b'"' => return,
                b'\\' => self.rest = self.rest.get(1..).unwrap_or_default(),
                _ => {}
            }
        }
    }

    fn skip_number_or_word(&mut self) {
        let length = self.rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count();
        self.rest = &self.rest[length..];
    }
}

struct Reader<'a> {
    lines: Peekable<ValueLines<'a>>,
    repeated_keys: RepeatedKeys,
    budget: &'a mut Budget,
    /// An error of our own, which serde_json's error cannot carry.
    error: Option<LineError>,
}

impl Reader<'_> {
    /// Stops the parser if the result is an error.
    fn check<E: Error>(&mut self, result: Result<(), LineError>) -> Result<(), E> {
        result.map_err(|error| E::custom(self.error.insert(error)))
    }
}

/// Builds one node.
struct Seed<'r, 'a> {
    reader: &'r mut Reader<'a>,
    depth: usize,
}

impl<'a> Seed<'_, 'a> {
    /// Returns the line of the value that is being visited.
    fn begin<E: Error>(&mut self) -> Result<usize, E> {
        let line = self.reader.lines.next().unwrap_or(1);
        self.reader.check(check_depth(self.depth, line))?;
        Ok(line)
    }

    fn inner(&mut self) -> Seed<'_, 'a> {
        Seed { reader: self.reader, depth: self.depth + 1 }
    }

    fn finish<E: Error>(self, node: Node) -> Result<Node, E> {
        let counted = self.reader.budget.count_node(&node);
        self.reader.check(counted)?;
        Ok(node)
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
        let line = self.begin()?;
        let mut items = Vec::new();
        while let Some(item) = list.next_element_seed(self.inner())? {
            items.push(item);
        }
        items.shrink_to_fit();
        self.finish(Node { line, content: Content::List(items) })
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Node, A::Error> {
        let line = self.begin()?;
        let mut fields = Fields::new();
        while let Some(key) = map.next_key_seed(self.inner())? {
            let value = Node { line: key.line, ..map.next_value_seed(self.inner())? };
            let key = key.text().unwrap_or_default();
            if let Some(earlier) = fields.get(key) {
                self.reader.check(value.check_repeat(key, earlier, self.reader.repeated_keys))?;
            }
            fields.insert(key.into(), value);
        }
        self.finish(Node { line, content: Content::Map(fields) })
    }
}
