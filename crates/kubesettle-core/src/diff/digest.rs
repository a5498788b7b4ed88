//! What the digest of a diff covers. The library computes the hash.
//!
//! It covers what the manifests do to the live objects, as worked out on the client. So it needs no dry run, and is the
//! same for a reviewer who may only read. A status, or a field that the write leaves alone, has no part in it.
//!
//! A digest is published, so it must not let anyone test a guess at a Secret. The changes to an object that exists are
//! hashed with its UID, a random number that only its readers know. A new object has no such number, so the values of
//! Secrets are left out of it, as they are in the diff.

use std::fmt;
use std::str::FromStr;

use super::content::{content, written_status};
use super::fields::changed_fields;
use super::masking::{masked, without_secrets};
use crate::json::{Json, Map, items, json};
use crate::model::annotations::CONFIG_STAMP;
use crate::model::resource::{Resource, SECRETS};
use crate::redaction::Redactor;
use crate::{FieldChange, InputError};

const LENGTH: usize = 32;

/// Stands for the changes of one [`Diff`](crate::Diff). It is parsed from, and displays as, 32 hexadecimal digits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DiffDigest(String);

impl FromStr for DiffDigest {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let digits = text.trim();
        if digits.len() != LENGTH || !digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(InputError::new(format!("a digest is the {LENGTH} hexadecimal digits that diff prints last")));
        }
        Ok(Self(digits.to_ascii_lowercase()))
    }
}

impl fmt::Display for DiffDigest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// What a digest is to be made of.
pub struct DigestInput {
    /// The text to hash, which can hold the values of Secrets.
    pub text: String,
    /// Whether the text has such values, or what looks like a credential. The hash must then be slow, since the UID of a
    /// Secret can be known from a recording.
    pub has_secrets: bool,
}

/// The part of one object in the digest.
#[derive(Clone, Default)]
pub(super) enum DigestPart {
    #[default]
    Nothing,
    /// The manifest of an object that is created.
    New(Json),
    /// The UID of an object that exists, and what is done to it.
    Existing(Json),
}

impl DigestPart {
    /// `expected` is the live object with the manifest merged in.
    pub fn of_update(resource: &Resource, manifest: &Json, live: &Json, expected: &Json) -> Self {
        let (before, mut after) = (content(live), content(expected));
        let stamp = ["spec", "template", "metadata", "annotations", CONFIG_STAMP];
        // The stamp for a Secret that has no key yet is made with a new one each time.
        if let Some(new) = after.at_mut(&stamp)
            && *new != *stamp.iter().fold(&before, |json, name| &json[name])
        {
            *new = "changed".into();
        }
        let describe = |FieldChange { path, before, after }| json!([path, before.as_slice(), after.as_slice()]);
        let fields: Vec<_> = changed_fields(&before, &after).into_iter().map(describe).collect();
        let status = written_status(resource, manifest);
        // With no managedFields, only the server can say what the write removes.
        let whole = if live["metadata"]["managedFields"].is_array() { None } else { Some(before) };
        let emptied = emptied_maps(&content(manifest), live);
        if fields.is_empty() && status.is_none() && whole.is_none() && emptied.is_empty() {
            return Self::Nothing;
        }
        Self::Existing(json!([live["metadata"]["uid"], fields, status, whole, emptied]))
    }

    pub fn of_deletion(live: &Json) -> Self {
        Self::Existing(json!([live["metadata"]["uid"], "delete"]))
    }

    /// `redactor` must know the secrets of the manifests and no others, so that every user gets the same text.
    pub fn to_input(&self, resource: &Resource, redactor: &Redactor) -> Option<DigestInput> {
        match self {
            Self::Nothing => None,
            Self::New(manifest) => {
                // What only looks like a credential is often none, and a change to it must not get past the review.
                let covered = without_secrets(manifest, redactor);
                let has_secrets = covered != masked(&Json::Null, manifest, redactor).1;
                Some(DigestInput { text: covered.to_string(), has_secrets })
            }
            Self::Existing(change) => Some(DigestInput { text: change.to_string(), has_secrets: *resource == SECRETS }),
        }
    }
}

/// The names of the maps that are empty in the manifest, and not in the live object. Only a kind's schema says whether
/// the write empties them.
fn emptied_maps(manifest: &Json, live: &Json) -> Vec<String> {
    let mut names = Vec::new();
    for (index, item) in items(manifest).iter().enumerate() {
        names.extend(emptied_maps(item, &live[index]));
    }
    for (name, field) in manifest.as_object().into_iter().flatten() {
        if field.as_object().is_some_and(Map::is_empty) && live[name].as_object().is_some_and(|map| !map.is_empty()) {
            names.push(name.to_owned());
        }
        names.extend(emptied_maps(field, &live[name]));
    }
    names
}
