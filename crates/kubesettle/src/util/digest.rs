//! Digests and unique names.

use std::num::NonZeroU32;

use ring::{digest, pbkdf2};

const PBKDF2_ROUNDS: NonZeroU32 = NonZeroU32::MIN.saturating_add(599_999);
const FINGERPRINT_BYTES: usize = 16;

pub fn sha256(content: &str) -> Vec<u8> {
    digest::digest(&digest::SHA256, content.as_bytes()).as_ref().to_vec()
}

/// A short digest. With a `salt` it is slow to compute, so that a secret in the content is slow to guess.
pub fn fingerprint(content: &str, salt: Option<&str>) -> String {
    let mut bytes = sha256(content);
    if let Some(salt) = salt {
        pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, PBKDF2_ROUNDS, salt.as_bytes(), &bytes.clone(), &mut bytes);
    }
    bytes.truncate(FINGERPRINT_BYTES);
    hex(&bytes)
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A unique name for one run of a command. It begins with the host's name, if that is known.
pub fn run_name() -> String {
    let host = ["HOSTNAME", "COMPUTERNAME"].into_iter().find_map(|name| std::env::var(name).ok()).unwrap_or_default();
    let host: String =
        host.chars().filter(|character| character.is_ascii_alphanumeric() || *character == '-').take(40).collect();
    format!("{}-{:012x}", if host.is_empty() { "kubesettle" } else { &host }, fastrand::u64(..1 << 48))
}
