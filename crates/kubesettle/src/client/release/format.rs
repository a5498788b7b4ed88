//! The Secrets of a release's record. docs/releases.md describes them, and every later version must read them.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use kubesettle_core::internal::json::{Json, json, text};
use kubesettle_core::internal::task::{Member, Parts, Record, ReleaseId};
use serde::{Deserialize, Serialize};

use crate::input::targets::is_path_segment;
use crate::util::base64::decode_base64;

/// The `type` of the Secret that has a record.
pub const RECORD_TYPE: &str = "kubesettle/release";
/// The `type` of a Secret that has a part of a revision's manifests.
pub const PART_TYPE: &str = "kubesettle/release-part";
const VERSION: u64 = 1;
/// Labels the Secret that has the record, with the release's name.
pub const RECORD_LABEL: &str = "kubesettle/record-of";
/// Labels each other Secret, with the release's name.
pub const PART_LABEL: &str = "kubesettle/part-of";
/// A Secret holds at most 1 MiB.
pub const MAX_PART_BYTES: usize = 900 << 10;
/// No input is this large, so only a damaged text expands to more.
const MAX_TEXT_BYTES: u64 = 1 << 30;

#[derive(Debug, thiserror::Error)]
pub enum FormatError {
    #[error("it has format {0}, and this version of kubesettle reads only format {VERSION}")]
    Later(u64),
    #[error("its key {0:?} is missing or invalid")]
    Key(&'static str),
    #[error("secret/{0} is missing")]
    MissingPart(String),
    #[error("it cannot be decompressed: {0}")]
    Compression(#[from] io::Error),
    /// serde's own message can quote the text.
    #[error("its JSON is invalid at column {}", .0.column())]
    Json(#[from] serde_json::Error),
    #[error("its revisions are out of order, or one has no manifests")]
    Revisions,
    #[error("a member has no valid kind or name")]
    Member,
}

/// The text of the key `record`, before it is compressed.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(Debug))]
pub struct Content {
    #[serde(flatten)]
    pub record: Record,
    pub fingerprints: BTreeMap<String, String>,
}

/// Where the compressed [`Content`] is.
pub enum Place {
    Inline(Vec<u8>),
    Split(Parts),
}

impl Content {
    pub fn encode(&self) -> Vec<u8> {
        // Only a map whose keys are not strings can fail, and there is none.
        compress(&serde_json::to_vec(self).unwrap_or_default())
    }

    pub fn decode(compressed: &[u8]) -> Result<Self, FormatError> {
        let content: Self = serde_json::from_slice(&decompress(compressed)?)?;
        let Record { revisions, members, .. } = &content.record;
        let is_in_order = revisions.is_sorted_by(|earlier, later| earlier.number < later.number);
        if !is_in_order || revisions.iter().any(|revision| revision.manifests.is_none()) {
            return Err(FormatError::Revisions);
        }
        // An empty name would address all the objects of a kind.
        let is_addressable = |member: &Member| {
            [&member.version, &member.kind, &member.name]
                .into_iter()
                .chain(&member.namespace)
                .all(|name| is_path_segment(name))
        };
        if !members.iter().all(is_addressable) {
            return Err(FormatError::Member);
        }
        Ok(content)
    }
}

pub fn compress(text: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::new(3));
    // Writing to memory cannot fail.
    encoder.write_all(text).and_then(|()| encoder.finish()).unwrap_or_default()
}

/// gzip's checksum shows whether anything is damaged or missing.
pub fn decompress(compressed: &[u8]) -> Result<Vec<u8>, FormatError> {
    let mut text = Vec::new();
    let mut decoder = GzDecoder::new(compressed).take(MAX_TEXT_BYTES);
    decoder.read_to_end(&mut text)?;
    // At the limit the checksum has not been read.
    if decoder.limit() == 0 {
        return Err(io::Error::from(io::ErrorKind::FileTooLarge).into());
    }
    Ok(text)
}

/// The Secret that has the record. `previous` is the one that it replaces, or null.
pub fn record_secret(id: &ReleaseId, writer: &str, place: &Place, previous: &Json) -> Json {
    let mut secret = secret(&id.object_name(), RECORD_TYPE, RECORD_LABEL, id);
    if previous.is_object() {
        secret["metadata"] = previous["metadata"].clone();
        secret["metadata"]["labels"][RECORD_LABEL] = id.name.as_str().into();
    }
    let (key, value) = match place {
        Place::Inline(compressed) => ("record", encode(compressed)),
        Place::Split(parts) => ("parts", encode(json!(parts).to_string())),
    };
    secret["data"] = json!({"format": encode(VERSION.to_string()), "writer": encode(writer), key: value});
    secret
}

/// Checks the format's version first, since a later one may have other keys.
pub fn place_in(secret: &Json) -> Result<Place, FormatError> {
    let version = str::from_utf8(&value(secret, "format")?).ok().and_then(|version| version.trim().parse().ok());
    match version {
        Some(VERSION) => {}
        Some(later) if later > VERSION => return Err(FormatError::Later(later)),
        _ => return Err(FormatError::Key("format")),
    }
    if secret["data"]["parts"].is_null() {
        return Ok(Place::Inline(value(secret, "record")?));
    }
    serde_json::from_slice(&value(secret, "parts")?).map(Place::Split).map_err(|_| FormatError::Key("parts"))
}

pub fn is_written_by(secret: &Json, writer: &str) -> bool {
    value(secret, "writer").is_ok_and(|found| found == writer.as_bytes())
}

/// What the names of all of a release's parts begin with.
pub fn part_prefix(id: &ReleaseId) -> String {
    format!("kubesettle-part-{}-", id.name)
}

pub fn part_names(id: &ReleaseId, parts: &Parts) -> impl Iterator<Item = String> + use<> {
    let prefix = format!("{}{}", part_prefix(id), parts.id);
    (0..parts.count).map(move |index| format!("{prefix}-{index}"))
}

pub fn part_secret(id: &ReleaseId, name: &str, bytes: &[u8]) -> Json {
    let mut secret = secret(name, PART_TYPE, PART_LABEL, id);
    secret["immutable"] = true.into();
    secret["data"]["part"] = encode(bytes).into();
    secret
}

pub fn part_in(secret: &Json) -> Result<Vec<u8>, FormatError> {
    value(secret, "part")
}

fn secret(name: &str, secret_type: &str, label: &str, id: &ReleaseId) -> Json {
    let labels = json!({"app.kubernetes.io/managed-by": "kubesettle", label: id.name});
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name, "labels": labels}, "type": secret_type})
}

fn encode(bytes: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(bytes)
}

fn value(secret: &Json, key: &'static str) -> Result<Vec<u8>, FormatError> {
    let bytes = decode_base64(text(&secret["data"][key])).filter(|bytes| !bytes.is_empty());
    bytes.ok_or(FormatError::Key(key))
}

#[cfg(test)]
mod tests {
    use kubesettle_core::internal::task::StoredRevision;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::Index;

    use super::*;

    fn id() -> ReleaseId {
        ReleaseId { namespace: "prod".to_owned(), name: "shop".to_owned() }
    }

    fn parts(count: usize) -> Parts {
        Parts { id: "0123456789ab".to_owned(), count }
    }

    fn member(name: String) -> Member {
        Member { version: "v1".to_owned(), kind: "ConfigMap".to_owned(), name, ..Member::default() }
    }

    fn revision(number: u32) -> StoredRevision {
        StoredRevision { number, manifests: Some(parts(1)), ..StoredRevision::default() }
    }

    fn content(revisions: Vec<StoredRevision>, members: Vec<Member>) -> Content {
        Content { record: Record { revisions, members, ..Record::default() }, ..Content::default() }
    }

    prop_compose! {
        fn any_member()(name in "[a-z:é]{1,20}", uid: Option<String>, since: u32, is_hook: bool, is_adopted: bool) -> Member {
            Member { uid, since, is_hook, is_adopted, ..member(name) }
        }
    }

    prop_compose! {
        fn any_content()(causes in vec(any::<Option<String>>(), 0..4), members in vec(any_member(), 0..4), hash: String) -> Content {
            let revisions = (1..).zip(causes).map(|(number, cause)| StoredRevision { cause, ..revision(number) });
            Content { fingerprints: [("uid".to_owned(), hash)].into(), ..content(revisions.collect(), members) }
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(128))]

        #[test]
        fn a_record_is_read_back_from_one_secret_or_from_its_parts(content in any_content(), part_bytes in 1..400_usize) {
            let compressed = content.encode();
            let inline = record_secret(&id(), "runner", &Place::Inline(compressed.clone()), &Json::Null);
            prop_assert!(matches!(place_in(&inline), Ok(Place::Inline(found)) if found == compressed));

            let chunks = compressed.chunks(part_bytes);
            let written = parts(chunks.len());
            let secrets: BTreeMap<_, _> = part_names(&id(), &written)
                .zip(chunks)
                .map(|(name, chunk)| (name.clone(), part_secret(&id(), &name, chunk)))
                .collect();
            let split = record_secret(&id(), "runner", &Place::Split(written), &inline);
            let Ok(Place::Split(found)) = place_in(&split) else { return Err(TestCaseError::fail("it is not split")) };
            let joined: Vec<_> = part_names(&id(), &found).flat_map(|name| part_in(&secrets[&name]).unwrap()).collect();
            let read = Content::decode(&joined).unwrap();
            prop_assert_eq!((read.record, read.fingerprints), (content.record, content.fingerprints));
        }

        /// gzip's header has bytes that say nothing about the text, such as a time.
        #[test]
        fn a_changed_byte_is_refused_or_changes_nothing(content in any_content(), at: Index, bits in 1..=u8::MAX) {
            let mut compressed = content.encode();
            let at = at.index(compressed.len());
            prop_assert!(Content::decode(&compressed[..at]).is_err());
            compressed[at] ^= bits;
            if let Ok(read) = Content::decode(&compressed) {
                prop_assert_eq!((read.record, read.fingerprints), (content.record, content.fingerprints));
            }
        }

        #[test]
        fn other_bytes_are_refused_under_any_key(bytes in vec(any::<u8>(), 0..40), key in "format|record|parts") {
            let mut secret = record_secret(&id(), "runner", &Place::Inline(Vec::new()), &Json::Null);
            secret["data"][&*key] = encode(&bytes).into();
            let is_read = match place_in(&secret) {
                Ok(Place::Inline(compressed)) => Content::decode(&compressed).is_ok(),
                other => other.is_ok(),
            };
            prop_assert!(!is_read && Content::decode(&compress(&bytes)).is_err());
        }
    }

    #[test]
    fn a_record_that_no_runner_writes_is_refused() {
        let decode = |revisions, members| Content::decode(&content(revisions, members).encode()).map(drop);
        let without_manifests = StoredRevision { manifests: None, ..revision(1) };
        for revisions in [vec![revision(2), revision(1)], vec![revision(1), revision(1)], vec![without_manifests]] {
            assert!(matches!(decode(revisions, Vec::new()), Err(FormatError::Revisions)));
        }
        for name in ["", "..", "a/b"] {
            assert!(matches!(decode(Vec::new(), vec![member(name.to_owned())]), Err(FormatError::Member)), "{name}");
        }
    }
}
