//! Spellings that kubectl's reader takes and YAML 1.2 does not. Each is respelled in place, on the same line.

use std::ops::Range;

use granit_parser::{ErrorKind, Parser, ScanError};

/// Text to put in place of these bytes.
pub struct Respelling(pub Range<usize>, pub String);

/// What kubectl would have read where the parser has stopped.
pub fn after_error(text: &str, error: &ScanError) -> Option<Respelling> {
    let at = error.marker().byte_offset()?;
    let (before, rest) = text.split_at_checked(at)?;
    let replace = |range, new: &str| Some(Respelling(range, new.to_owned()));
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
            replace(colon..colon, " ").filter(|_| after_name.starts_with(": ") || after_name.starts_with(":\n"))
        }
        // Between brackets, indentation means nothing. Elsewhere a tab is a fault to kubectl too.
        ErrorKind::TabInBlockIndentation if is_between_brackets(before) => {
            let indentation = before.trim_end_matches([' ', '\t']).len()..at;
            Some(Respelling(indentation.clone(), " ".repeat(indentation.len())))
        }
        _ => None,
    }
}

/// In `[done:]` the colon is part of the text. `span` is where the parser found this plain scalar.
pub fn with_final_colon(text: &str, span: Range<usize>, scalar: &str) -> Option<Respelling> {
    let after = text.get(span.end..)?.strip_prefix(':')?;
    let is_on_one_line = !span.is_empty() && text.get(span.clone()) == Some(scalar);
    (is_on_one_line && after.starts_with([',', ']', '}']))
        .then(|| Respelling(span.start..span.end + 1, format!("'{}:'", scalar.replace('\'', "''"))))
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
