//! Undoes the ways in which a program can encode a value when it prints it.
//!
//! The text is decoded, and not the values encoded: each library escapes its own set of characters, and one encoding
//! can be applied to the result of another.

use std::borrow::Cow;
use std::ops::Range;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode;

/// Marks the place at which a long text was cut short.
pub const ELLIPSIS: &[u8] = "…".as_bytes();
/// Enough for a URL in a JSON text that a log line quotes.
const MAX_NESTED_ESCAPINGS: usize = 3;
/// Four bytes take this many characters in base64.
const MIN_BASE64_LENGTH: usize = 6;
const MIN_HEX_LENGTH: usize = 8;
const MAX_ENTITY_LENGTH: usize = 34;

/// A text, or a part of it, after any number of decodings.
pub struct Decoded<'a> {
    pub bytes: Cow<'a, [u8]>,
    /// For each byte, the part of the original text that it came from. `None` if this is the original text.
    origins: Option<Vec<Range<usize>>>,
}

/// The length of an escape sequence, and the bytes that it stands for.
type Escape = (usize, Vec<u8>);

/// Calls `visit` with the text itself, and with each result of undoing the escapes in it.
pub fn for_each_unescaping(text: &str, visit: &mut dyn FnMut(&Decoded<'_>)) {
    Decoded { bytes: text.as_bytes().into(), origins: None }.visit_unescapings(MAX_NESTED_ESCAPINGS, visit);
}

impl Decoded<'_> {
    /// The part of the original text that these bytes came from. The range must not be empty.
    pub fn origin(&self, range: Range<usize>) -> Range<usize> {
        match &self.origins {
            Some(origins) => origins[range.start].start..origins[range.end - 1].end,
            None => range,
        }
    }

    /// Calls `visit` with the bytes of each part that can be read as base64 or hex.
    pub fn for_each_encoded_part(&self, visit: &mut dyn FnMut(&Decoded<'_>)) {
        self.visit_base64(visit);
        self.visit_hex(visit);
    }

    fn visit_unescapings(&self, escapings_left: usize, visit: &mut dyn FnMut(&Decoded<'_>)) {
        visit(self);
        // Most texts have no byte that any of the escapings below begins with.
        let is_plain = |byte: &u8| matches!(byte, b' '..=b'~') && !matches!(byte, b'%' | b'+' | b'\\' | b'\'' | b'&');
        if escapings_left == 0 || self.bytes.iter().all(is_plain) {
            return;
        }
        let has = |byte| self.bytes.contains(&byte);
        let mut decodings = Vec::new();
        if self.bytes.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace()) {
            decodings.push(self.without_colours());
        }
        if !self.bytes.is_ascii() || has(b'\r') {
            decodings.push(self.unescaped(invisible_character));
        }
        if has(b'%') {
            decodings.push(self.unescaped(percent_escape));
        }
        if has(b'+') {
            decodings.push(self.unescaped(form_escape));
        }
        if has(b'\\') {
            decodings.push(self.unescaped(backslash_escape));
        }
        if has(b'\'') {
            decodings.push(self.unescaped(doubled_quote));
        }
        if has(b'&') {
            decodings.push(self.unescaped(html_entity));
        }
        for decoding in decodings.into_iter().filter(|decoding| decoding.bytes != self.bytes) {
            decoding.visit_unescapings(escapings_left - 1, visit);
        }
    }

    /// Makes a further decoding, from bytes that each come with their range in this one.
    fn derive(&self, bytes: impl IntoIterator<Item = (u8, Range<usize>)>) -> Decoded<'static> {
        let (bytes, origins): (Vec<_>, Vec<_>) =
            bytes.into_iter().map(|(byte, from)| (byte, self.origin(from))).unzip();
        Decoded { bytes: bytes.into(), origins: Some(origins) }
    }

    fn unescaped(&self, escape_at_start_of: fn(&[u8]) -> Option<Escape>) -> Decoded<'static> {
        let mut decoded = Vec::with_capacity(self.bytes.len());
        let mut at = 0;
        while at < self.bytes.len() {
            if let Some((length, unescaped)) = escape_at_start_of(&self.bytes[at..]) {
                decoded.extend(unescaped.into_iter().map(|byte| (byte, at..at + length)));
                at += length;
            } else {
                decoded.push((self.bytes[at], at..at + 1));
                at += 1;
            }
        }
        self.derive(decoded)
    }

    /// The command line removes escape sequences with the same library, which joins the text around them.
    fn without_colours(&self) -> Decoded<'static> {
        let visible = anstream::adapter::strip_bytes(&self.bytes).flat_map(|part| {
            let start = part.as_ptr().addr() - self.bytes.as_ptr().addr();
            (start..).zip(part).map(|(at, byte)| (*byte, at..at + 1))
        });
        self.derive(visible)
    }

    /// A word can stand right before the encoded text, so each of the four places at which a group may begin is tried.
    fn visit_base64(&self, visit: &mut dyn FnMut(&Decoded<'_>)) {
        const LENIENT: GeneralPurposeConfig = GeneralPurposeConfig::new()
            .with_decode_allow_trailing_bits(true)
            .with_decode_padding_mode(DecodePaddingMode::RequireNone);
        const ENGINE: GeneralPurpose = GeneralPurpose::new(&base64::alphabet::STANDARD, LENIENT);
        let from_url_alphabet = |byte: &u8| match byte {
            b'-' => b'+',
            b'_' => b'/',
            other => *other,
        };
        for run in self.runs(|byte| byte.is_ascii_alphanumeric() || b"+/-_".contains(byte), MIN_BASE64_LENGTH) {
            let padding = self.bytes[run.end..].iter().take(2).take_while(|byte| **byte == b'=').count();
            for start in (run.start..=run.end - MIN_BASE64_LENGTH).take(4) {
                let mut digits: Vec<_> = self.bytes[start..run.end].iter().map(from_url_alphabet).collect();
                if digits.len() % 4 == 1 {
                    digits.pop();
                }
                let bytes = ENGINE.decode(digits).unwrap_or_default();
                let range_of = |index: usize| {
                    let is_last = index + 1 == bytes.len();
                    let end = if is_last { run.end + padding } else { start + ((index + 1) * 4).div_ceil(3) };
                    start + index * 4 / 3..end
                };
                let decoded = bytes.iter().enumerate().map(|(index, byte)| (*byte, range_of(index)));
                visit(&self.derive(decoded.chain(self.ellipsis_at(run.end))));
            }
        }
    }

    fn visit_hex(&self, visit: &mut dyn FnMut(&Decoded<'_>)) {
        for run in self.runs(u8::is_ascii_hexdigit, MIN_HEX_LENGTH) {
            for start in [run.start, run.start + 1] {
                let byte_at = |at: usize| Some((number(&self.bytes[at..], 2, 16)?.try_into().ok()?, at..at + 2));
                let decoded = (start..run.end - 1).step_by(2).filter_map(byte_at);
                visit(&self.derive(decoded.chain(self.ellipsis_at(run.end))));
            }
        }
    }

    /// The ranges in which at least `min_length` digits follow each other.
    fn runs(&self, is_digit: fn(&u8) -> bool, min_length: usize) -> impl Iterator<Item = Range<usize>> {
        let mut start = 0;
        let ranges = self.bytes.split(move |byte| !is_digit(byte)).map(move |run| {
            let range = start..start + run.len();
            start = range.end + 1;
            range
        });
        ranges.filter(move |range| range.len() >= min_length)
    }

    fn ellipsis_at(&self, at: usize) -> impl Iterator<Item = (u8, Range<usize>)> + use<> {
        let found = if self.bytes[at..].starts_with(ELLIPSIS) { ELLIPSIS } else { &[] };
        found.iter().map(move |byte| (*byte, at..at + ELLIPSIS.len()))
    }
}

/// The number that the text begins with, if it has that many digits.
fn number(text: &[u8], digits: usize, radix: u32) -> Option<u32> {
    let digit = |byte: &u8| char::from(*byte).to_digit(radix);
    text.get(..digits)?.iter().try_fold(0, |sum: u32, byte| sum.checked_mul(radix)?.checked_add(digit(byte)?))
}

fn utf8(code: u32) -> Option<Vec<u8>> {
    Some(char::from_u32(code)?.to_string().into_bytes())
}

/// A character that takes no room, or that the command line leaves out.
fn invisible_character(text: &[u8]) -> Option<Escape> {
    let character = text.get(..4).unwrap_or(text).utf8_chunks().next()?.valid().chars().next()?;
    let is_invisible = matches!(
        character,
        '\r' | '\u{80}'..='\u{9f}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}'
            | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
    );
    if is_invisible { Some((character.len_utf8(), Vec::new())) } else { None }
}

fn percent_escape(text: &[u8]) -> Option<Escape> {
    let escape = text.get(..3).filter(|escape| escape[0] == b'%')?;
    let unescaped: Vec<_> = percent_decode(escape).collect();
    if unescaped.len() == 1 { Some((3, unescaped)) } else { None }
}

/// In a URL's query, a plus is a space.
fn form_escape(text: &[u8]) -> Option<Escape> {
    if text.starts_with(b"+") { Some((1, vec![b' '])) } else { percent_escape(text) }
}

/// An escape of JSON, of a shell, or of the quoted texts of Go, Python and Rust.
fn backslash_escape(text: &[u8]) -> Option<Escape> {
    let byte = |length, code: u32| Some((length, vec![code.try_into().ok()?]));
    match text.strip_prefix(b"\\")? {
        [b'u', b'{', rest @ ..] => {
            let digits = rest.iter().take(7).position(|byte| *byte == b'}')?;
            Some((digits + 4, utf8(number(rest, digits, 16)?)?))
        }
        [b'u', rest @ ..] => {
            let first = number(rest, 4, 16)?;
            if let Some(character) = utf8(first) {
                return Some((6, character));
            }
            let second = number(rest.get(4..)?.strip_prefix(b"\\u")?, 4, 16)?;
            let pair = [first.try_into().ok()?, second.try_into().ok()?];
            Some((12, String::from_utf16(&pair).ok()?.into_bytes()))
        }
        [b'U', rest @ ..] => Some((10, utf8(number(rest, 8, 16)?)?)),
        [b'x', rest @ ..] => byte(4, number(rest, 2, 16)?),
        octal @ [b'0'..=b'3', ..] => byte(4, number(octal, 3, 8)?),
        [b'a', ..] => byte(2, 0x07),
        [b'b', ..] => byte(2, 0x08),
        [b't', ..] => byte(2, 0x09),
        [b'n', ..] => byte(2, 0x0a),
        [b'v', ..] => byte(2, 0x0b),
        [b'f', ..] => byte(2, 0x0c),
        [b'r', ..] => byte(2, 0x0d),
        [b'e', ..] => byte(2, 0x1b),
        [other, ..] if !other.is_ascii_alphanumeric() => Some((2, vec![*other])),
        _ => None,
    }
}

/// SQL and YAML double a single quote inside a quoted text.
fn doubled_quote(text: &[u8]) -> Option<Escape> {
    if text.starts_with(b"''") { Some((2, vec![b'\''])) } else { None }
}

fn html_entity(text: &[u8]) -> Option<Escape> {
    let name_length = text.strip_prefix(b"&")?.iter().take(MAX_ENTITY_LENGTH).position(|byte| *byte == b';')?;
    let entity = str::from_utf8(&text[..name_length + 2]).ok()?;
    let unescaped = html_escape::decode_html_entities(entity);
    if unescaped == entity { None } else { Some((entity.len(), unescaped.into_owned().into_bytes())) }
}
