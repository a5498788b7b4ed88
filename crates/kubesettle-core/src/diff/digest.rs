//! What the digest of a diff covers. The library computes the hash.
//!
//! It covers what the manifests do to the live objects, as worked out on the client. So it needs no dry run, and is the
//! same for a reviewer who may only read. A status, or a field that the write leaves alone, has no part in it.
//!
//! A digest is published, so it must not let anyone test a guess at a Secret. The changes to an object that exists are
//! hashed with its UID, a random number that only its readers know. A new object has no such number, so its secrets are
//! left out, as they are in the diff.

use std::fmt;
use std::str::FromStr;

use super::content::{content, written_status};
use super::fields::changed_fields;
use super::masking::masked;
use crate::json::{Json, json};
use crate::model::annotations::CONFIG_STAMP;
use crate::model::resource::Resource;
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
    /// It can hold the values of Secrets.
    pub text: String,
    /// Whether it does, so that the hash must be a slow one. A recording has the UIDs of Secrets.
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
        if fields.is_empty() && status.is_none() && whole.is_none() {
            return Self::Nothing;
        }
        Self::Existing(json!([live["metadata"]["uid"], fields, status, whole]))
    }

    pub fn of_deletion(live: &Json) -> Self {
        Self::Existing(json!([live["metadata"]["uid"], "delete"]))
    }

    /// `redactor` must know the secrets of the manifests and no others, so that every user gets the same text.
    pub fn to_text(&self, redactor: &Redactor) -> Option<String> {
        match self {
            Self::Nothing => None,
            Self::New(manifest) => Some(masked(&Json::Null, manifest, redactor).1.to_string()),
            Self::Existing(change) => Some(change.to_string()),
        }
    }
}
