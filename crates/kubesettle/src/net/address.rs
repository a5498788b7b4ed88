//! The URL of a server or a proxy, which can hold a login.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderValue, Uri};
use percent_encoding::percent_decode_str;

use crate::util::redact::{has_unescaped_login, hide_tokens_in_path, looks_like_content};

/// What is wrong with a URL. Each text continues a sentence whose subject is the URL.
///
/// None quotes the URL, as there is no telling which part of it is secret.
#[derive(Debug, thiserror::Error)]
pub enum AddressError {
    #[error("has an @ after its host; in a password, write / as %2F, ? as %3F and # as %23")]
    UnescapedLogin,
    #[error("is not a URL")]
    Malformed,
    #[error("seems to be a token or a file's content, and is not a URL")]
    LooksLikeContent,
    #[error("has a port that is not a number up to 65535")]
    InvalidPort,
    #[error("does not begin with {expected}")]
    WrongScheme { expected: &'static str },
}

pub fn parse(text: &str) -> Result<Uri, AddressError> {
    if has_unescaped_login(text) {
        return Err(AddressError::UnescapedLogin);
    }
    let url: Uri = text.parse().map_err(|_| AddressError::Malformed)?;
    if looks_like_content(url.host().unwrap_or_default()) {
        return Err(AddressError::LooksLikeContent);
    }
    // `Uri` takes any text for a port, such as the password of a URL that lacks its host.
    let port = host_and_port(&url).strip_prefix(url.host().unwrap_or_default()).unwrap_or_default();
    if !matches!(port, "" | ":") && url.port_u16().is_none() {
        return Err(AddressError::InvalidPort);
    }
    Ok(url)
}

pub fn host_and_port(url: &Uri) -> &str {
    url.authority().and_then(|authority| authority.as_str().rsplit('@').next()).unwrap_or_default()
}

/// The URL for a message: without its login, its query and any token in its path.
pub fn redacted(url: &Uri) -> String {
    let path = hide_tokens_in_path(url.path().trim_end_matches('/'));
    format!("{}://{}{path}", url.scheme_str().unwrap_or_default(), host_and_port(url))
}

/// The user and the password that a URL has before its host.
pub fn login(url: &Uri) -> Option<(String, String)> {
    let (login, _) = url.authority()?.as_str().rsplit_once('@')?;
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    Some((decode(user), decode(password)))
}

/// The header value for the login in a URL, if it has one.
pub fn basic_authorization(url: &Uri) -> Option<HeaderValue> {
    let (user, password) = login(url)?;
    basic(&user, &password)
}

/// The header value for basic authentication.
pub fn basic(user: &str, password: &str) -> Option<HeaderValue> {
    let encoded = BASE64_STANDARD.encode(format!("{user}:{password}"));
    let mut value = HeaderValue::try_from(format!("Basic {encoded}")).ok()?;
    value.set_sensitive(true);
    Some(value)
}
