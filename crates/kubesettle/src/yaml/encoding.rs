//! The encodings of files and of the values in them.

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};

use super::node::Fault;

/// As the server reads it: line breaks are skipped, and unused bits in the last character can be anything.
pub fn decode_base64(text: &str) -> Option<Vec<u8>> {
    let lenient = GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
    let engine = GeneralPurpose::new(&base64::alphabet::STANDARD, lenient);
    // To remove them takes longer than to decode.
    let has_line_breaks = memchr::memchr2(b'\r', b'\n', text.as_bytes()).is_some();
    if has_line_breaks { engine.decode(text.replace(['\r', '\n'], "")).ok() } else { engine.decode(text).ok() }
}

/// Windows tools write a byte-order mark, and PowerShell writes UTF-16.
pub fn decode(content: &[u8]) -> Result<String, Fault> {
    let text = match content {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes)?,
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes)?,
        _ => {
            let content = content.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(content);
            let invalid = |error: std::str::Utf8Error| {
                after(&String::from_utf8_lossy(&content[..error.valid_up_to()]), "this is not UTF-8 text")
            };
            str::from_utf8(content).map_err(invalid)?.to_owned()
        }
    };
    // The parser would take a NUL for the end, and lose all that follows.
    match text.find('\0') {
        Some(at) => Err(after(&text[..at], "there is a NUL character; is this UTF-16 with no byte-order mark?")),
        None => Ok(text),
    }
}

/// With one kind of line end, and without the byte-order marks of files that have been joined.
pub fn normalize(mut text: String) -> String {
    // A file that was converted twice has two carriage returns.
    for odd in ["\r\r\n", "\r\n", "\r", "\n\u{feff}"] {
        if text.contains(odd) {
            text = text.replace(odd, "\n");
        }
    }
    text
}

fn utf16(content: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Fault> {
    let (pairs, odd_byte) = content.as_chunks();
    let mut text = String::new();
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(character.map_err(|_| after(&text, "this is not UTF-16 text"))?);
    }
    if odd_byte.is_empty() { Ok(text) } else { Err(after(&text, "the UTF-16 text breaks off")) }
}

fn after(text: &str, message: &str) -> Fault {
    Fault::new(text.matches('\n').count() + 1, message)
}
