//! The parts and variants of a value that a text can have.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode;

use super::credentials;

/// Anything shorter is hidden only where it is quoted, or the message itself would be lost.
pub const MIN_BARE_LENGTH: usize = 4;
/// A longer value is searched for in parts of this length, which bounds the cost of each comparison.
pub const MAX_PATTERN_LENGTH: usize = 128;
/// A larger value is a file, which is taken apart only into its lines.
const MAX_SETTINGS_SIZE: usize = 4 << 10;
/// A larger value that is not text is a key store or an archive, which no program prints as it is.
const MAX_BINARY_PASSWORD_SIZE: usize = 256;
const MIN_TOKEN_LENGTH: usize = 16;

/// Secrets also hold settings. Hiding these would garble our own sentences, and so give the value away.
const COMMON_WORDS: [&str; 14] = [
    "true", "false", "null", "none", "enabled", "disabled", "default", "ready", "failed", "error", "warning", "warn",
    "info", "debug",
];

pub fn is_common_word(text: &[u8]) -> bool {
    COMMON_WORDS.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes()))
}

/// Calls `add` with each text to search for.
pub fn for_each(value: &[u8], add: &mut dyn FnMut(&[u8])) {
    let trimmed = value.trim_ascii();
    match str::from_utf8(trimmed) {
        _ if trimmed.is_empty() => {}
        _ if trimmed.len() < MIN_BARE_LENGTH => {
            add(&[b"\"", trimmed, b"\""].concat());
            add(BASE64_STANDARD.encode(value).as_bytes());
            add(BASE64_STANDARD.encode(trimmed).as_bytes());
        }
        Ok(text) if text.len() > MAX_SETTINGS_SIZE => add_lines(text, add),
        Ok(text) => {
            add_in_parts(trimmed, add);
            add_lines(text, add);
            add_variants(text, add);
            add_inner_credentials(text, add);
        }
        Err(_) => {
            add_in_parts(trimmed, add);
            if trimmed.len() <= MAX_BINARY_PASSWORD_SIZE {
                add_lines(&without_control_characters(&String::from_utf8_lossy(trimmed)), add);
            }
        }
    }
}

/// A log is read without them, so a value in a log has none either.
fn without_control_characters(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

fn add_variants(text: &str, add: &mut dyn FnMut(&[u8])) {
    if text.bytes().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace()) {
        add_lines(&without_control_characters(text), add);
    }
    // Python writes `ö` as `\xf6`, and Java may print it as that one byte.
    if !text.is_ascii()
        && let Ok(latin1) = text.chars().map(u8::try_from).collect::<Result<Vec<_>, _>>()
    {
        add_in_parts(&latin1, add);
    }
}

/// A program can print the password of a URL, or a token from a settings file, on its own.
fn add_inner_credentials(text: &str, add: &mut dyn FnMut(&[u8])) {
    for range in credentials::find(text) {
        let credential = &text[range];
        add_in_parts(credential.as_bytes(), add);
        add_in_parts(&Vec::from_iter(percent_decode(credential.as_bytes())), add);
        // In a connection string of .NET or JDBC, a semicolon ends it.
        if let Some((first, _)) = credential.split_once(';') {
            add_in_parts(first.as_bytes(), add);
        }
    }
    let words = text.split(|character: char| character.is_whitespace() || "\"'=:,;".contains(character));
    for word in words.filter(|word| is_like_a_token(word)) {
        add_in_parts(word.as_bytes(), add);
    }
}

/// A host's name or a path does not count as a token, since a diagnosis needs those.
fn is_like_a_token(word: &str) -> bool {
    word.len() >= MIN_TOKEN_LENGTH
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_+".contains(&byte))
        && word.bytes().filter(u8::is_ascii_digit).count() > 2
}

/// A line with only the key of a YAML map, such as `server:`, holds no value.
fn add_lines(text: &str, add: &mut dyn FnMut(&[u8])) {
    let is_a_key =
        |line: &str| line.strip_suffix(':').is_some_and(|key| key.bytes().all(|byte| byte.is_ascii_alphabetic()));
    for line in text.lines().map(str::trim_ascii).filter(|line| !is_a_key(line)) {
        add_in_parts(line.as_bytes(), add);
    }
}

fn add_in_parts(text: &[u8], add: &mut dyn FnMut(&[u8])) {
    if text.len() < MIN_BARE_LENGTH || is_common_word(text) {
        return;
    }
    // The last part overlaps the one before, as a short remainder could match anywhere.
    let length = text.len().min(MAX_PATTERN_LENGTH);
    let last = text.len() - length;
    for start in (0..last).step_by(length).chain([last]) {
        add(&text[start..start + length]);
    }
}
