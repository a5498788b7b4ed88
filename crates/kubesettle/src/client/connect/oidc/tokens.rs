//! The `config` of an `oidc` auth-provider, and the tokens in it.

use std::collections::HashMap;
use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::Timestamp;
use serde_json::Value;

use super::OidcError;

pub const ID_TOKEN: &str = "id-token";
pub const REFRESH_TOKEN: &str = "refresh-token";

/// As in kubectl, a token counts as expired this much earlier, since clocks differ.
const EXPIRY_MARGIN: Duration = Duration::from_secs(10);

pub struct Settings(pub HashMap<String, String>);

impl Settings {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    pub fn require(&self, key: &'static str) -> Result<&str, OidcError> {
        self.get(key).ok_or(OidcError::MissingSetting { key })
    }

    /// A token whose expiry cannot be read is left for the server to check.
    pub fn valid_id_token(&self) -> Option<&str> {
        self.get(ID_TOKEN).filter(|token| expiry(token).is_none_or(|expiry| expiry > Timestamp::now()))
    }
}

/// When to stop using an ID token, going by its `exp` claim.
pub fn expiry(id_token: &str) -> Option<Timestamp> {
    let payload = BASE64_URL_SAFE_NO_PAD.decode(id_token.split('.').nth(1)?.trim_end_matches('=')).ok()?;
    let claims: Value = serde_json::from_slice(&payload).ok()?;
    Timestamp::from_second(claims["exp"].as_f64()? as i64).ok()?.checked_sub(EXPIRY_MARGIN).ok()
}
