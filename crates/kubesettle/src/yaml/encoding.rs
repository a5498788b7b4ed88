//! Turns the bytes of a file into text. It is UTF-8, unless a byte-order mark says UTF-16, as PowerShell writes it.

use std::borrow::Cow;

use encoding_rs::UTF_8;

use super::LineError;
use crate::InputError;

/// The text, without its byte-order mark.
pub fn decode(content: &[u8]) -> Result<Cow<'_, str>, LineError> {
    let (text, encoding, is_malformed) = UTF_8.decode(content);
    if is_malformed {
        let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default();
        return Err(LineError::at_offset(&text, offset, format!("this is not {} text", encoding.name())));
    }
    // The YAML parser would take a NUL for the end, and lose all that follows.
    if let Some(offset) = text.find('\0') {
        let message = "there is a NUL character; is this UTF-16 with no byte-order mark?";
        return Err(LineError::at_offset(&text, offset, message));
    }
    Ok(text)
}

/// The text of a file that is neither YAML nor JSON, such as a script.
pub fn decode_text(file: &str, content: &[u8]) -> Result<String, InputError> {
    decode(content).map(Cow::into_owned).map_err(|error| error.in_file(file))
}

/// The text with U+FFFD for whatever is malformed. It is good only for searching.
pub fn decode_lossy(content: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(content).0
}
