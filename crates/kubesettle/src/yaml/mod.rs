//! Reads YAML and JSON as kubectl does, into documents that know their lines.

pub mod budget;
pub mod document;
pub mod encoding;
pub mod files;
pub mod json;
pub mod leniency;
pub mod node;
pub mod parameters;
pub mod parser;
pub mod scalar;

use kubesettle_core::internal::json::Json;

pub use self::budget::Budget;
pub use self::document::Document;
pub use self::encoding::decode_base64;
pub use self::files::{
    content_of, content_up_to, entries_by_name, is_subfolder, is_yaml_or_json, read_stream, unreadable,
};
pub use self::node::describe_value;
use self::node::{Fault, Node, RepeatedKeys};
pub use self::parameters::{Parameter, Parameters, unknown as unknown_parameter};
use crate::{InputError, Location};

pub fn documents(content: &[u8], budget: &mut Budget) -> Result<Vec<Node>, Fault> {
    documents_with(content, RepeatedKeys::Refuse, budget)
}

fn documents_with(content: &[u8], repeated_keys: RepeatedKeys, budget: &mut Budget) -> Result<Vec<Node>, Fault> {
    budget.read(content.len())?;
    let text = encoding::normalize(encoding::decode(content)?);
    let parsed = if text.trim_start().starts_with('{') {
        let unspent = *budget;
        // It may yet be YAML. If it is neither, the reader that got further has found the real fault.
        json::parse(&text, repeated_keys, budget).or_else(|as_json| {
            *budget = unspent;
            parser::parse(&text, repeated_keys, budget)
                .map_err(|as_yaml| if as_yaml.line > as_json.line { as_yaml } else { as_json })
        })
    } else {
        parser::parse(&text, repeated_keys, budget)
    };
    parsed.map_err(|fault| mention_template(fault, &text))
}

/// The text of a file that holds no manifests, in any of the encodings that those may have.
pub fn decode_text(name: &str, content: &[u8]) -> Result<String, InputError> {
    encoding::decode(content).map_err(|fault| InputError::at(Location::new(name, fault.line), fault.message))
}

/// The first document of some YAML or JSON that is not a manifest.
pub fn parse_value(content: &[u8]) -> Option<Json> {
    documents(content, &mut Budget::default()).ok()?.into_iter().next().map(Node::into_json)
}

/// The documents of a file that is written for kubectl, where the last of two keys wins. An error quotes no value.
pub fn parse_leniently(content: &[u8]) -> Result<Vec<serde_json::Value>, String> {
    let documents = documents_with(content, RepeatedKeys::LastWins, &mut Budget::default());
    let documents = documents.map_err(|fault| format!("line {}: {}", fault.line, fault.message))?;
    Ok(documents.into_iter().map(|node| serde_json::Value::from(&node.into_json())).collect())
}

/// Ends the errors about `{{ }}`.
pub const TEMPLATE_HINT: &str = "is this a template that has not been rendered?";

/// Adds the likely cause to a fault of syntax, if its line has a template's marks.
fn mention_template(fault: Fault, text: &str) -> Fault {
    match text.lines().nth(fault.line.saturating_sub(1)) {
        Some(line) if line.contains("{{") || line.contains("{%") => {
            Fault::new(fault.line, format!("{}; {TEMPLATE_HINT}", fault.message))
        }
        _ => fault,
    }
}
