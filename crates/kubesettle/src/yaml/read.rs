//! Parses a file's content, which can be JSON or YAML.

use std::borrow::Cow;

use kubesettle_core::internal::json::Json;

use super::node::RepeatedKeys;
use super::{Budget, LineError, Node, encoding, json, parallel, parser};

/// Ends the errors about `{{ }}`.
pub const TEMPLATE_HINT: &str = "is this a template that has not been rendered?";
const BYTE_ORDER_MARK_HINT: &str = "this line has a byte-order mark, as when files are joined; remove it";

/// All the documents in the content. A key that is repeated with another value is an error.
pub fn parse_documents(content: &[u8], budget: &mut Budget) -> Result<Vec<Node>, LineError> {
    parse_with(content, RepeatedKeys::Refuse, budget)
}

/// The first document, if the content is valid.
pub fn parse_value(content: &[u8]) -> Option<Json> {
    let documents = parse_documents(content, &mut Budget::default()).ok()?;
    documents.into_iter().next().map(Node::into_json)
}

/// The documents of a file that kubectl reads too, and in which it lets the last of two keys win.
pub fn parse_last_key_wins(content: &[u8]) -> Result<Vec<serde_json::Value>, LineError> {
    let documents = parse_with(content, RepeatedKeys::LastWins, &mut Budget::default())?;
    Ok(documents.into_iter().map(|node| serde_json::Value::from(&node.into_json())).collect())
}

fn parse_with(content: &[u8], repeated_keys: RepeatedKeys, budget: &mut Budget) -> Result<Vec<Node>, LineError> {
    let add = |documents: &mut Vec<Node>, document, _: &mut Budget| {
        documents.push(document);
        Ok(())
    };
    Ok(fold_documents(content, repeated_keys, budget, |error| error, add)?.into_iter().flatten().collect())
}

/// Has `add` add each document to a `T` as soon as it is parsed, since it takes several times the memory of its JSON.
///
/// Large content is divided among threads, and there is a `T` for each share, in order. `to_error` converts an error in
/// the syntax to the type of the errors of `add`.
pub fn fold_documents<T: Default + Send, E: Send>(
    content: &[u8],
    repeated_keys: RepeatedKeys,
    budget: &mut Budget,
    to_error: impl Fn(LineError) -> E + Sync,
    add: impl Fn(&mut T, Node, &mut Budget) -> Result<(), E> + Sync,
) -> Result<Vec<T>, E> {
    budget.count_input(content.len()).map_err(&to_error)?;
    let original = encoding::decode(content).map_err(&to_error)?;
    let text = with_line_feeds(&original);

    let mut json_error = None;
    if text.trim_start().starts_with('{') {
        let budget_before = *budget;
        match json::parse(&text, repeated_keys, budget) {
            Ok(documents) => {
                let mut all = T::default();
                documents.into_iter().try_for_each(|document| add(&mut all, document, budget))?;
                return Ok(vec![all]);
            }
            Err(error) => json_error = Some(error),
        }
        // YAML can begin with a brace too.
        *budget = budget_before;
    }
    check_line_ends(&original).map_err(&to_error)?;
    let syntax_error = |yaml_error: LineError| match &json_error {
        // The parser that got further has found the real error.
        Some(json_error) if json_error.line >= yaml_error.line => to_error(add_hint(json_error.clone(), &text)),
        _ => to_error(add_hint(yaml_error, &text)),
    };
    let parts: Vec<_> = parser::split(&text).collect();
    parallel::read_shares(&parts, parallel::thread_count(text.len()), budget, |parts, budget| {
        let mut share = T::default();
        for part in parts {
            for document in parser::parse(*part, repeated_keys, budget).map_err(syntax_error)? {
                add(&mut share, document, budget)?;
            }
        }
        Ok(share)
    })
}

/// In YAML, CR LF and a lone CR both stand for LF.
fn with_line_feeds(text: &str) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text.into() }
}

/// CR CR LF is two line ends in YAML and one to kubectl, so a value of several lines would differ between the two.
fn check_line_ends(text: &str) -> Result<(), LineError> {
    let Some(offset) = memchr::memmem::find(text.as_bytes(), b"\r\r\n") else { return Ok(()) };
    let message = "this line ends in two carriage returns; save the file with LF or CRLF line ends";
    Err(LineError::at_offset(text, offset, message))
}

/// Adds the likely cause to a syntax error, if its line shows one.
fn add_hint(error: LineError, text: &str) -> LineError {
    let line = text.lines().nth(error.line.saturating_sub(1)).unwrap_or_default();
    let hint = if line.starts_with('\u{feff}') {
        BYTE_ORDER_MARK_HINT
    } else if line.contains("{{") || line.contains("{%") {
        TEMPLATE_HINT
    } else {
        return error;
    };
    LineError::new(error.line, format!("{}; {hint}", error.message))
}
