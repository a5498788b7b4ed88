//! The meaning of a YAML scalar. kubectl's reader is close to YAML 1.1, and where they differ we follow kubectl.

use granit_parser::ScalarStyle;
use kubesettle_core::internal::json::Json;

use crate::util::base64::decode_base64;

#[derive(Debug, thiserror::Error)]
pub enum ScalarError {
    #[error("this !!binary value is not base64")]
    NotBase64,
    #[error("this value is not a !!{tag}")]
    WrongType { tag: String },
    #[error("Kubernetes has no infinity or NaN; quote the value if it is text")]
    NotFinite,
    #[error("this value begins with !, so YAML reads it as a tag with no value; put it in quotes")]
    OnlyATag,
}

/// `tag` is the name after `!!`, or empty for any other tag.
pub fn resolve(text: &str, style: ScalarStyle, tag: Option<&str>) -> Result<Json, ScalarError> {
    let Some(tag) = tag else {
        return if style == ScalarStyle::Plain { plain(text) } else { Ok(text.into()) };
    };
    let has_type: fn(&Json) -> bool = match tag {
        "null" => Json::is_null,
        "bool" => Json::is_boolean,
        "int" => |value| value.as_i64().is_some() || value.is_u64(),
        "float" => Json::is_number,
        "binary" => return binary(text),
        // kubectl would write an empty text in place of a password such as `!abc`.
        _ if tag != "str" && text.is_empty() && style == ScalarStyle::Plain => return Err(ScalarError::OnlyATag),
        _ => return Ok(text.into()),
    };
    let value = plain(text)?;
    if has_type(&value) { Ok(value) } else { Err(ScalarError::WrongType { tag: tag.to_owned() }) }
}

fn binary(text: &str) -> Result<Json, ScalarError> {
    let bytes = decode_base64(text).ok_or(ScalarError::NotBase64)?;
    let mut decoded = String::new();
    for chunk in bytes.utf8_chunks() {
        decoded.push_str(chunk.valid());
        // Go replaces each byte that is not UTF-8, and not each run of them.
        decoded.extend(std::iter::repeat_n(char::REPLACEMENT_CHARACTER, chunk.invalid().len()));
    }
    Ok(decoded.into())
}

fn plain(text: &str) -> Result<Json, ScalarError> {
    Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => Json::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => true.into(),
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => false.into(),
        _ if [".nan", ".NaN", ".NAN"].contains(&text) || [".inf", ".Inf", ".INF"].contains(&unsigned(text)) => {
            return Err(ScalarError::NotFinite);
        }
        _ if text.starts_with('.') && has_stray_underscore(text) => text.into(),
        _ if may_be_a_number(text) => {
            let digits = text.replace('_', "");
            integer(&digits).or_else(|| float(&digits)).unwrap_or_else(|| text.into())
        }
        _ => text.into(),
    })
}

fn may_be_a_number(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit() || matches!(first, '+' | '-' | '.'))
}

/// After a leading point, kubectl takes an underscore only between two digits. Elsewhere it drops them all.
fn has_stray_underscore(text: &str) -> bool {
    let is_digit = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_digit);
    text.match_indices('_')
        .any(|(at, _)| !is_digit(text.as_bytes()[..at].last()) || !is_digit(text.as_bytes().get(at + 1)))
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

fn integer(text: &str) -> Option<Json> {
    let magnitude = unsigned(text).to_ascii_lowercase();
    let prefixed = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find(|(prefix, _)| magnitude.starts_with(prefix));
    let (digits, radix) = match prefixed {
        Some((prefix, radix)) => (&magnitude[prefix.len()..], radix),
        None => (&*magnitude, if magnitude.starts_with('0') { 8 } else { 10 }),
    };
    // Rust would accept a second sign.
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = u64::from_str_radix(digits, radix).ok()?;
    if text.starts_with('-') { 0i64.checked_sub_unsigned(magnitude).map(Json::from) } else { Some(magnitude.into()) }
}

fn float(text: &str) -> Option<Json> {
    text.parse::<f64>().ok().filter(|number| number.is_finite()).map(from_float)
}

/// kubectl sends `1.0` as `1`, which an integer field accepts.
pub fn from_float(number: f64) -> Json {
    // By its shortest digits, as Go writes it, which past 2^53 are not those of its exact value.
    if number.fract() == 0.0
        && let Ok(whole) = number.to_string().parse::<i64>()
    {
        return whole.into();
    }
    number.into()
}

/// The text of a plain key that is a float. kubectl rounds it to 32 bits, and writes it with Go's `%g`.
pub fn float_key(text: &str) -> Option<String> {
    if !may_be_a_number(text) {
        return None;
    }
    let number = plain(text).ok()?.as_f64()? as f32;
    if integer(&text.replace('_', "")).is_some() {
        return None;
    }
    let scientific = format!("{number:e}");
    let (digits, exponent) = scientific.split_once('e')?;
    let exponent: i32 = exponent.parse().ok()?;
    Some(if (-4..6).contains(&exponent) { number.to_string() } else { format!("{digits}e{exponent:+03}") })
}
