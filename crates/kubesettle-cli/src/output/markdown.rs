//! Puts any text into Markdown as code, so that it stays text.

use super::sanitize::one_line;

/// A run of backticks that is longer than any in the text, and at least this long.
fn fence_for(text: &str, min_length: usize) -> String {
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or_default();
    "`".repeat(min_length.max(longest_run + 1))
}

/// Not for a table, where a bar ends the cell even in code.
pub fn code_span(text: &str) -> String {
    let text = one_line(text);
    let fence = fence_for(&text, 1);
    format!("{fence} {text} {fence}")
}

/// The text must be sanitized already.
pub fn code_block(language: &str, text: &str) -> String {
    let fence = fence_for(text, 3);
    format!("{fence}{language}\n{text}\n{fence}\n")
}
