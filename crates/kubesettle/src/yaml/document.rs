//! A file that is not a manifest, such as a plan. It is read by the same rules, and its faults have lines too.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;

use super::node::{Content, Node};
use super::{Budget, Parameters, content_of, documents};
use crate::{InputError, Location};

/// One part of such a file.
#[derive(Clone)]
pub struct Document {
    file: String,
    node: Node,
}

impl Document {
    /// `what` says what the file should hold.
    pub fn read(path: &Path, what: &str, budget: &mut Budget) -> Result<Self, InputError> {
        let mut all = Self::parse_all(&path.display().to_string(), &content_of(path)?, budget)?.into_iter();
        match (all.next(), all.next()) {
            (Some(only @ Self { node: Node { content: Content::Map(_), .. }, .. }), None) => Ok(only),
            (Some(_), Some(second)) => Err(second.fault(format!("{what} is one document, and this is a second"))),
            (Some(other), None) => Err(other.fault(format!("expected {what}, but this is {}", other.describe()))),
            (None, _) => {
                let start = Location::new(path.display().to_string(), 1);
                Err(InputError::at(start, format!("expected {what}, but the file is empty")))
            }
        }
    }

    /// The documents in a file's content, without the empty ones.
    pub fn parse_all(file: &str, content: &[u8], budget: &mut Budget) -> Result<Vec<Self>, InputError> {
        let all = documents(content, budget)
            .map_err(|fault| InputError::at(Location::new(file, fault.line), fault.message))?;
        Ok(all.into_iter().filter(|node| !node.is_null()).map(|node| Self { file: file.to_owned(), node }).collect())
    }

    /// Where its text begins. One with line breaks is taken to be a `|` block, which begins below its key.
    pub fn start_of_text(&self) -> Location {
        Location::new(&self.file, self.node.line + usize::from(self.as_text().is_some_and(|text| text.contains('\n'))))
    }

    /// The YAML that this text holds.
    pub fn embedded(&self, budget: &mut Budget) -> Result<Vec<Self>, InputError> {
        let text =
            self.as_text().ok_or_else(|| self.fault(format!("expected text, but this is {}", self.describe())))?;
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
        Some(items.iter().map(|node| Self { file: self.file.clone(), node: node.clone() }).collect())
    }

    pub fn as_map(&self) -> Option<Vec<(&str, Self)>> {
        let Content::Map(fields) = &self.node.content else { return None };
        Some(
            fields.iter().map(|(name, node)| (&**name, Self { file: self.file.clone(), node: node.clone() })).collect(),
        )
    }

    pub fn location(&self) -> Location {
        Location::new(&self.file, self.node.line)
    }

    pub fn fault(&self, message: impl Into<String>) -> InputError {
        InputError::at(self.location(), message)
    }

    /// A field, or if that is not set the part itself, which is then the place to point at.
    pub fn at(&self, name: &str) -> Self {
        self.field(name).unwrap_or_else(|| self.clone())
    }

    pub fn field(&self, name: &str) -> Option<Self> {
        Some(Self { file: self.file.clone(), node: self.node.field(name)?.clone() })
    }

    /// The items of the list in this field. There are none if it is anything else.
    pub fn items(&self, name: &str) -> Vec<Self> {
        self.field(name).and_then(|field| field.as_list()).unwrap_or_default()
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.node.field(name)?.text()
    }

    pub fn to_json(&self) -> kubesettle_core::internal::json::Json {
        self.node.clone().into_json()
    }

    /// With its parameters, none of which may be secret.
    pub fn filled(mut self, parameters: &Parameters, budget: &mut Budget) -> Result<Self, InputError> {
        match parameters.fill(&mut self.node, false, budget) {
            Ok(_) => Ok(self),
            Err(fault) => Err(InputError::at(Location::new(self.file, fault.line), fault.message)),
        }
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, InputError> {
        serde_path_to_error::deserialize(serde_json::Value::from(&self.to_json())).map_err(|error| {
            let (mut node, mut field) = (&self.node, None);
            for segment in error.path() {
                node = match (segment, &node.content) {
                    (Segment::Seq { index }, Content::List(items)) => items.get(*index),
                    (Segment::Map { key }, Content::Map(fields)) => fields.get(*field.insert(key)),
                    _ => None,
                }
                .unwrap_or(node);
            }
            let message = error.inner().to_string().replace('`', "").replace("sequence", "list");
            let field = field.filter(|_| !message.starts_with("unknown field")).map(|name| format!("{name}: "));
            InputError::at(Location::new(&self.file, node.line), field.unwrap_or_default() + &message)
        })
    }
}
