//! Finds the values of Secrets, which no output may show.

use kubesettle_core::internal::json::{Json, Map};
use kubesettle_core::internal::redaction::Redactor;

use super::Manifests;
use crate::util::base64::decode_base64;

/// A redactor that hides `other_secrets`, and the values of the Secrets in these manifests and their skipped hooks.
pub fn redactor<'a>(
    sets: impl IntoIterator<Item = &'a Manifests>,
    other_secrets: impl IntoIterator<Item = String>,
) -> Redactor {
    let redactor = Redactor::new(other_secrets.into_iter().map(Vec::from), &[]);
    for manifests in sets {
        manifests.hide_secrets_in(&redactor);
    }
    redactor
}

impl Manifests {
    /// Has the redactor learn the values of the Secrets among these.
    pub(crate) fn hide_secrets_in(&self, redactor: &Redactor) {
        let secrets = || self.all().filter(|manifest| manifest.is_core("Secret")).map(|manifest| &manifest.body);
        let mut names = Vec::new();
        for manifest in self.all() {
            names.push(manifest.name.as_str());
            names.extend(manifest.namespace.as_deref());
        }
        names.extend(secrets().flat_map(secret_keys));
        redactor.learn(secrets().flat_map(secret_values), &names);
    }
}

/// The keys of a Secret. They are not hidden, since messages name them, as when one is missing.
pub fn secret_keys(secret: &Json) -> impl Iterator<Item = &str> {
    ["data", "stringData"].into_iter().filter_map(|field| secret[field].as_object()).flat_map(Map::keys)
}

/// The values of a Secret, as a manifest or the server gives it.
pub fn secret_values(secret: &Json) -> Vec<Vec<u8>> {
    let texts = |field: &str| secret[field].as_object().into_iter().flat_map(Map::values).filter_map(Json::as_str);
    let mut values: Vec<_> = texts("stringData").map(Vec::from).collect();
    for encoded in texts("data") {
        let decoded = decode_base64(encoded);
        // The redactor decodes base64 in a text, but not one line out of several, and not what is malformed.
        if decoded.is_none() || encoded.trim_end().contains('\n') {
            values.push(encoded.into());
        }
        values.extend(decoded);
    }
    values
}
