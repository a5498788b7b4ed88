//! Syntax that kubectl accepts and YAML 1.2 does not. It is rewritten within its line, and the text is parsed again.

use std::ops::Range;

use granit_parser::{ErrorKind, Parser, ScanError};

/// A text to put in place of a range of bytes.
pub struct Rewrite {
    pub range: Range<usize>,
    pub text: String,
}

/// The rewrite that gives what kubectl reads at the place of this error, if kubectl accepts it.
pub fn after_error(text: &str, error: &ScanError) -> Option<Rewrite> {
    let at = error.marker().byte_offset()?;
    let (before, rest) = text.split_at_checked(at)?;
    let replace = |range, new: &str| Some(Rewrite { range, text: new.to_owned() });
    match error.kind() {
        // `[cat, -]`
        ErrorKind::PlainScalarStartsWithDashFlowIndicator if rest.starts_with('-') => replace(at..at + 1, "'-'"),
        // `"a"# note`
        ErrorKind::CommentNotSeparated if rest.starts_with('#') => replace(at..at, " "),
        // `"it\'s"`
        ErrorKind::UnknownQuotedScalarEscape => {
            let backslash = at + escaped_apostrophe(rest)?;
            replace(backslash..backslash + 1, "")
        }
        // `*name: value`
        ErrorKind::UnknownAnchor | ErrorKind::SimpleKeyExpected => {
            let after_name = rest.strip_prefix('*')?.trim_start_matches(is_in_anchor_name);
            let colon = text.len() - after_name.len();
            let is_key = after_name.starts_with(": ") || after_name.starts_with(":\n");
            if is_key { replace(colon..colon, " ") } else { None }
        }
        // Between brackets, indentation means nothing. Elsewhere a tab is an error to kubectl too.
        ErrorKind::TabInBlockIndentation if is_between_brackets(before) => {
            let indentation = before.trim_end_matches([' ', '\t']).len()..at;
            Some(Rewrite { text: " ".repeat(indentation.len()), range: indentation })
        }
        _ => None,
    }
}

/// In `[done:]` the colon is part of the text. `span` is where the parser found this plain scalar.
pub fn with_final_colon(text: &str, span: Range<usize>, scalar: &str) -> Option<Rewrite> {
    let after = text.get(span.end..)?.strip_prefix(':')?;
    let is_on_one_line = !span.is_empty() && text.get(span.clone()) == Some(scalar);
    if !is_on_one_line || !after.starts_with([',', ']', '}']) {
        return None;
    }
    Some(Rewrite { range: span.start..span.end + 1, text: format!("'{}:'", scalar.replace('\'', "''")) })
}

/// Whether a list or map in brackets is open at the end of this text.
fn is_between_brackets(text: &str) -> bool {
    Parser::new_from_str(text).find_map(Result::err).is_some_and(|error| {
        matches!(
            error.kind(),
            ErrorKind::UnclosedFlowCollection { .. }
                | ErrorKind::UnexpectedEofFlowSequence
                | ErrorKind::UnexpectedEofFlowMapping
                | ErrorKind::UnexpectedEofImplicitFlowMapping
        )
    })
}

fn is_in_anchor_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_-".contains(character)
}

/// Where the first `\'` is in the double-quoted scalar that this text begins with.
fn escaped_apostrophe(text: &str) -> Option<usize> {
    let mut characters = text.strip_prefix('"')?.char_indices();
    loop {
        match characters.next()? {
            (_, '"') => return None,
            (at, '\\') if characters.next()?.1 == '\'' => return Some(at + 1),
            _ => {}
        }
    }
}
