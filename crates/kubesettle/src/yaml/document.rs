//! A file that is not a manifest, such as a plan. It is read by the same rules, and its errors have lines too.

use std::path::Path;

use kubesettle_core::internal::json::Json;
use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;

use super::{Budget, Content, Node, Parameters, SecretUse, parse_documents, read_file};
use crate::{InputError, Location};

/// A whole document, or any value inside one, with its file and line.
#[derive(Clone)]
pub struct Document {
    file: String,
    node: Node,
}

impl Document {
    /// Reads a file that must hold exactly one map. `what` names it in errors, such as "a plan".
    pub fn read(path: &Path, what: &str, budget: &mut Budget) -> Result<Self, InputError> {
        let mut all = Self::parse_all(&path.display().to_string(), &read_file(path)?, budget)?.into_iter();
        match (all.next(), all.next()) {
            (Some(only @ Self { node: Node { content: Content::Map(_), .. }, .. }), None) => Ok(only),
            (Some(_), Some(second)) => Err(second.error(format!("{what} is one document, and this is a second"))),
            (Some(other), None) => Err(other.error(format!("expected {what}, but this is {}", other.describe()))),
            (None, _) => {
                let start = Location::new(path.display().to_string(), 1);
                Err(InputError::at(start, format!("expected {what}, but the file is empty")))
            }
        }
    }

    /// The documents in a file's content, without the empty ones.
    pub fn parse_all(file: &str, content: &[u8], budget: &mut Budget) -> Result<Vec<Self>, InputError> {
        let all = parse_documents(content, budget).map_err(|error| error.in_file(file))?;
        Ok(all.into_iter().filter(|node| !node.is_null()).map(|node| Self { file: file.to_owned(), node }).collect())
    }

    /// Where its text begins. A text with line breaks is taken to be a `|` block, which begins below its key.
    pub fn start_of_text(&self) -> Location {
        let is_block = self.as_text().is_some_and(|text| text.contains('\n'));
        Location::new(&self.file, if is_block { self.node.line + 1 } else { self.node.line })
    }

    /// Parses this text as YAML, and keeps the lines of the outer file.
    pub fn embedded(&self, budget: &mut Budget) -> Result<Vec<Self>, InputError> {
        let text =
            self.as_text().ok_or_else(|| self.error(format!("expected text, but this is {}", self.describe())))?;
        let lines_above = "\n".repeat(self.start_of_text().line.saturating_sub(1));
        Self::parse_all(&self.file, (lines_above + text).as_bytes(), budget)
    }

    pub fn describe(&self) -> &'static str {
        self.node.describe()
    }

    pub fn as_text(&self) -> Option<&str> {
        self.node.text()
    }

    pub fn as_list(&self) -> Option<Vec<Self>> {
        let Content::List(items) = &self.node.content else { return None };
        Some(items.iter().map(|node| self.child(node)).collect())
    }

    pub fn as_map(&self) -> Option<Vec<(&str, Self)>> {
        let Content::Map(fields) = &self.node.content else { return None };
        Some(fields.iter().map(|(name, node)| (&**name, self.child(node))).collect())
    }

    pub fn location(&self) -> Location {
        Location::new(&self.file, self.node.line)
    }

    pub fn error(&self, message: impl Into<String>) -> InputError {
        InputError::at(self.location(), message)
    }

    /// Where an error about this field should point: at the field, or if it is not set, at this value.
    pub fn at(&self, name: &str) -> Self {
        self.field(name).unwrap_or_else(|| self.clone())
    }

    pub fn field(&self, name: &str) -> Option<Self> {
        self.node.field(name).map(|node| self.child(node))
    }

    fn child(&self, node: &Node) -> Self {
        Self { file: self.file.clone(), node: node.clone() }
    }

    /// The items of the list in this field. There are none if it is anything else.
    pub fn items(&self, name: &str) -> Vec<Self> {
        self.field(name).and_then(|field| field.as_list()).unwrap_or_default()
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.node.field(name)?.text()
    }

    pub fn to_json(&self) -> Json {
        self.node.clone().into_json()
    }

    /// Fills in the parameters, none of which may be secret.
    pub fn with_parameters(mut self, parameters: &Parameters, budget: &mut Budget) -> Result<Self, InputError> {
        parameters.fill(&mut self.node, SecretUse::Refused, budget).map_err(|error| error.in_file(&self.file))?;
        Ok(self)
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, InputError> {
        let value = serde_json::Value::from(&self.to_json());
        serde_path_to_error::deserialize(value).map_err(|error| self.locate(&error))
    }

    /// Gives serde's error the line and the name of the field that it is about.
    fn locate(&self, error: &serde_path_to_error::Error<serde_json::Error>) -> InputError {
        let mut node = &self.node;
        let mut field = None;
        for segment in error.path() {
            let inner = match (segment, &node.content) {
                (Segment::Seq { index }, Content::List(items)) => items.get(*index),
                (Segment::Map { key }, Content::Map(fields)) => {
                    field = Some(key);
                    fields.get(key.as_str())
                }
                _ => None,
            };
            node = inner.unwrap_or(node);
        }
        let mut message = error.inner().to_string().replace('`', "").replace("sequence", "list");
        // serde names an unknown field itself.
        if let Some(field) = field
            && !message.starts_with("unknown field")
        {
            message = format!("{field}: {message}");
        }
        InputError::at(Location::new(&self.file, node.line), message)
    }
}
