//! Shows that a member is still as the last write of the same manifest has left it, so that it needs no write.
//!
//! A fingerprint would let its reader test a guess at a Secret. So it is stored only in the record, which is a Secret,
//! and the core never gets one.

use std::collections::{BTreeMap, HashSet};
use std::sync::Mutex;

use kubesettle_core::internal::commands::written_content;
use kubesettle_core::internal::json::{Json, text};
use kubesettle_core::internal::model::Ownership;
use kubesettle_core::internal::task::Record;

use crate::util::digest::fingerprint;
use crate::util::lock::locked;

/// The fingerprint of each member, by its UID.
#[derive(Default)]
pub struct Fingerprints(Mutex<BTreeMap<String, String>>);

impl Fingerprints {
    /// `written` is the object as the apply of this manifest has returned it.
    pub fn note_write(&self, manifest: &Json, ownership: &Ownership, written: &Json) {
        locked(&self.0).insert(uid(written).to_owned(), of(manifest, ownership, written));
    }

    pub fn is_unchanged(&self, manifest: &Json, ownership: &Ownership, live: &Json) -> bool {
        let stored = locked(&self.0).get(uid(live)).cloned();
        stored.is_some_and(|stored| stored == of(manifest, ownership, live))
    }

    pub(super) fn replace(&self, stored: BTreeMap<String, String>) {
        *locked(&self.0) = stored;
    }

    /// Those that are to be stored with this record.
    pub(super) fn of_members(&self, record: &Record) -> BTreeMap<String, String> {
        let uids: HashSet<_> = record.members.iter().filter_map(|member| member.uid.as_ref()).collect();
        let mut all = locked(&self.0).clone();
        all.retain(|uid, _| uids.contains(uid));
        all
    }
}

fn uid(object: &Json) -> &str {
    text(&object["metadata"]["uid"])
}

/// A write as another manager, or one that takes over more, can change an object though the manifest is the same.
fn of(manifest: &Json, Ownership { manager, take_over, .. }: &Ownership, object: &Json) -> String {
    fingerprint(&format!("{manager}\n{}\n{manifest}\n{}", take_over.join(","), written_content(object)), None)
}
