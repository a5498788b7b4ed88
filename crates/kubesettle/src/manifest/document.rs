//! A file that is not a manifest, such as a plan. It is read by the same rules, and its faults have lines too.

use std::fs;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;

use super::node::{Content, Fault, Node};
use super::{Parameters, documents, unreadable};
use crate::{InputError, Location};

/// One part of such a file.
#[derive(Clone)]
pub struct Document {
    file: String,
    node: Node,
}

impl Document {
    /// `what` says what the file should hold.
    pub fn read(path: &Path, what: &str) -> Result<Self, InputError> {
        let file = path.display().to_string();
        let fault = |fault: Fault| InputError::at(Location::new(&file, fault.line), fault.message);
        let all = documents(&fs::read(path).map_err(|error| unreadable(path, &error))?).map_err(fault)?;
        let mut all = all.into_iter().filter(|document| !document.is_null());
        match (all.next(), all.next()) {
            (Some(node @ Node { content: Content::Map(_), .. }), None) => Ok(Self { file, node }),
            (Some(_), Some(second)) => {
                Err(fault(Fault::new(second.line, format!("{what} is one document, and this is a second"))))
            }
            (Some(other), None) => {
                Err(fault(Fault::new(other.line, format!("expected {what}, but this is {}", other.describe()))))
            }
            (None, _) => Err(fault(Fault::new(1, format!("expected {what}, but the file is empty")))),
        }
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
        let Some(Content::List(items)) = self.node.field(name).map(|field| &field.content) else { return Vec::new() };
        items.iter().map(|node| Self { file: self.file.clone(), node: node.clone() }).collect()
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.node.field(name)?.text()
    }

    pub fn to_json(&self) -> serde_json::Value {
        self.node.clone().into_json()
    }

    /// With its parameters, none of which may be secret.
    pub fn filled(mut self, parameters: &Parameters) -> Result<Self, InputError> {
        match parameters.fill(&mut self.node, false) {
            Ok(_) => Ok(self),
            Err(fault) => Err(InputError::at(Location::new(self.file, fault.line), fault.message)),
        }
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, InputError> {
        serde_path_to_error::deserialize(self.to_json()).map_err(|error| {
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
