//! Reads YAML and JSON as kubectl does, into documents that know their lines.
//!
//! `files` reads the bytes, `encoding` turns them into text, and `read` hands the text to `json` or `parser`. Both give
//! a tree of [`Node`]s. Manifests use that tree directly, and other files use it through [`Document`].

mod budget;
mod document;
mod encoding;
mod error;
mod files;
mod json;
mod leniency;
mod node;
mod parallel;
mod parameters;
mod parser;
mod read;
mod scalar;

pub use self::budget::{Budget, MAX_INPUT_BYTES};
pub use self::document::Document;
pub use self::encoding::{decode, decode_lossy, decode_text};
pub use self::error::LineError;
pub use self::files::{
    entries_by_name, expand_glob, is_subfolder, is_yaml_or_json, read_error, read_file, read_file_up_to, read_stream,
    too_large,
};
pub use self::node::{Content, Node, RepeatedKeys, describe_value};
pub use self::parameters::{Parameter, Parameters, SecretUse, unknown_parameter};
pub use self::read::{TEMPLATE_HINT, fold_documents, parse_documents, parse_last_key_wins, parse_value};
