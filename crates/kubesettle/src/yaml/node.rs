//! A parsed document that remembers its lines.

use std::collections::BTreeMap;

use kubesettle_core::internal::json::{Json, Text};

use super::LineError;

/// Far deeper than any real CRD, and shallow enough for recursion and for reading the server's reply.
const MAX_DEPTH: usize = 100;

pub fn check_depth(depth: usize, line: usize) -> Result<(), LineError> {
    if depth > MAX_DEPTH { Err(too_deep(line)) } else { Ok(()) }
}

pub fn too_deep(line: usize) -> LineError {
    LineError::new(line, format!("it is nested more than {MAX_DEPTH} levels deep"))
}

/// The type of a value, in words that fit "but it is …".
pub fn describe_value(value: &Json) -> &'static str {
    match value {
        Json::Null => "empty",
        Json::Bool(_) => "a boolean",
        Json::Number(_) => "a number",
        Json::String(_) => "text",
        Json::Array(_) => "a list",
        Json::Object(_) => "a map",
    }
}

/// What to do if a map has one key twice, with different values.
#[derive(Clone, Copy, PartialEq)]
pub enum RepeatedKeys {
    Refuse,
    LastWins,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub line: usize,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Scalar(Json),
    List(Vec<Node>),
    Map(Fields),
}

pub type Fields = BTreeMap<Text, Node>;

/// Lines are not compared.
impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.content == other.content
    }
}

impl Node {
    pub fn is_null(&self) -> bool {
        matches!(self.content, Content::Scalar(Json::Null))
    }

    pub fn text(&self) -> Option<&str> {
        match &self.content {
            Content::Scalar(value) => value.as_str(),
            _ => None,
        }
    }

    /// A field that is present and not null.
    pub fn field(&self, name: &str) -> Option<&Self> {
        match &self.content {
            Content::Map(fields) => fields.get(name).filter(|field| !field.is_null()),
            _ => None,
        }
    }

    pub fn describe(&self) -> &'static str {
        match &self.content {
            Content::Scalar(value) => describe_value(value),
            Content::List(_) => "a list",
            Content::Map(_) => "a map",
        }
    }

    /// kubectl lets the last of two keys win, which silently drops a setting. A plain repeat loses nothing.
    pub fn check_repeat(&self, key: &str, earlier: &Self, repeated_keys: RepeatedKeys) -> Result<(), LineError> {
        if repeated_keys == RepeatedKeys::LastWins || self.content == earlier.content {
            return Ok(());
        }
        Err(LineError::new(self.line, format!("the key {key:?} is also on line {}, with another value", earlier.line)))
    }

    /// Adds the line of this node and of each node inside it, in the order in which its JSON has them.
    pub fn list_lines(&self, lines: &mut Vec<usize>) {
        lines.push(self.line);
        match &self.content {
            Content::Scalar(_) => {}
            Content::List(items) => items.iter().for_each(|item| item.list_lines(lines)),
            Content::Map(fields) => fields.values().for_each(|field| field.list_lines(lines)),
        }
    }

    /// Counts the lines as if the text began this many lines later.
    pub fn subtract_lines(&mut self, count: usize) {
        self.line = self.line.saturating_sub(count).max(1);
        match &mut self.content {
            Content::Scalar(_) => {}
            Content::List(items) => items.iter_mut().for_each(|item| item.subtract_lines(count)),
            Content::Map(fields) => fields.values_mut().for_each(|field| field.subtract_lines(count)),
        }
    }

    pub fn into_json(self) -> Json {
        match self.content {
            Content::Scalar(value) => value,
            Content::List(items) => items.into_iter().map(Self::into_json).collect(),
            Content::Map(fields) => fields.into_iter().map(|(name, field)| (name, field.into_json())).collect(),
        }
    }
}
