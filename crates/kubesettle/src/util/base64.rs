//! Base64 as the API server reads it.

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};

/// Line breaks are skipped, and unused bits in the last character can be anything.
pub fn decode_base64(text: &str) -> Option<Vec<u8>> {
    let lenient = GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
    let engine = GeneralPurpose::new(&base64::alphabet::STANDARD, lenient);
    // Removing line breaks takes longer than decoding, so it is done only if there are any.
    let has_line_breaks = memchr::memchr2(b'\r', b'\n', text.as_bytes()).is_some();
    if has_line_breaks { engine.decode(text.replace(['\r', '\n'], "")).ok() } else { engine.decode(text).ok() }
}
