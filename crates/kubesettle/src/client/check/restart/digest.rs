//! The digest of what a workload reads from one ConfigMap or Secret.
//!
//! Whoever can read the workload sees it. So that of a Secret is an HMAC, whose random key only the Secret has.

use kubesettle_core::internal::json::{Json, json};
use kubesettle_core::internal::model::{StartupRead, config_values};
use ring::hmac;
use ring::rand::{SecureRandom, SystemRandom};

use crate::util::digest::hex;

const KEY_BYTES: usize = 32;
const DIGEST_BYTES: usize = 16;

/// `None` if the system has no source of randomness.
pub fn new_key() -> Option<String> {
    let mut bytes = [0; KEY_BYTES];
    SystemRandom::new().fill(&mut bytes).ok()?;
    Some(hex(&bytes))
}

/// Whether the text has the form of a key from [`new_key`].
pub fn is_key(text: &str) -> bool {
    text.len() == 2 * KEY_BYTES && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// `config` is null if it does not exist. Returns `None` if it lacks something without which no pod starts.
pub fn of(config: &Json, reads: &[StartupRead], hmac_key: &str) -> Option<String> {
    let mut values = config_values(config);
    let is_missing =
        |read: &StartupRead| config.is_null() || read.key.as_deref().is_some_and(|key| !values.contains_key(key));
    if reads.iter().any(|read| !read.is_optional && is_missing(read)) {
        return None;
    }
    values.retain(|key, _| reads.iter().any(|read| read.key.as_deref().is_none_or(|read| read == *key)));
    // The server stores base64 without line breaks, and a manifest may have them.
    let is_base64 = |key: &str| reads.iter().any(|read| read.config.is_secret) || config["data"].get(key).is_none();
    let entry = |(key, value): (&str, &str)| {
        if is_base64(key) { json!([key, value.replace(['\r', '\n'], "")]) } else { json!([key, value]) }
    };
    let content: Json = values.into_iter().map(entry).collect();
    let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, hmac_key.as_bytes()), content.to_string().as_bytes());
    tag.as_ref().get(..DIGEST_BYTES).map(hex)
}

#[cfg(test)]
mod tests {
    use kubesettle_core::internal::model::ConfigName;

    use super::*;

    fn read(key: Option<&str>, is_optional: bool) -> [StartupRead; 1] {
        let config = ConfigName { is_secret: true, name: "login".to_owned() };
        [StartupRead { config, key: key.map(str::to_owned), is_optional }]
    }

    #[test]
    fn it_depends_on_the_key_and_on_the_values_that_are_read() {
        let digest = |data: Json, key| of(&json!({"data": data}), &read(Some("a"), false), key).unwrap();
        let first = digest(json!({"a": "MTIz", "b": "MQ=="}), "key");
        assert_eq!(first, digest(json!({"a": "MT\nIz"}), "key"));
        assert_ne!(first, digest(json!({"a": "MQ=="}), "key"));
        assert_ne!(first, digest(json!({"a": "MTIz"}), "other key"));
    }

    #[test]
    fn there_is_none_while_a_pod_could_not_start() {
        assert_eq!(of(&Json::Null, &read(None, false), ""), None);
        assert_eq!(of(&json!({"data": {}}), &read(Some("a"), false), ""), None);
        assert!(of(&Json::Null, &read(Some("a"), true), "").is_some());
    }

    #[test]
    fn each_new_key_is_different() {
        let [first, second] = [new_key().unwrap(), new_key().unwrap()];
        assert!(is_key(&first) && first != second && !is_key("chosen by hand"));
    }
}
