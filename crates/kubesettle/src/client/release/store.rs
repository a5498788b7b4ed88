//! Reads and writes the Secrets of one release.
//!
//! Only the Secret with the record is ever changed, and each change names the version before it. Whatever does not fit
//! there is first written as new parts. So a runner that is killed leaves the old record or the new one, and at worst
//! some parts that nothing refers to.

use std::collections::HashSet;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use kubesettle_core::internal::json::{Json, json, text};
use kubesettle_core::internal::model::{LEASES, SECRETS, UPDATE_MANAGER};
use kubesettle_core::internal::spec::TargetSpec;
use kubesettle_core::internal::task::{Parts, Record, ReleaseId, StoredRevision};
use tokio::sync::Mutex;

use super::format::{self, Content, FormatError, Place};
use super::{Fingerprints, Requests};
use crate::client::api::{Call, EarlyExit, Failure, StatusReason, Unreachable, WriteMode};
use crate::client::resolve::ResolveError;
use crate::{Outcome, RevisionStatus};

const MAX_PARTS_AT_ONCE: usize = 4;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(transparent)]
    Unreachable(#[from] Unreachable),
    #[error("cannot {purpose}: {failure}")]
    Unreadable { purpose: String, failure: Failure },
    #[error("cannot {purpose}: {failure}")]
    Refused { purpose: String, failure: Failure },
    #[error("the record of {id} is from a later version of kubesettle: {cause}")]
    Later { id: ReleaseId, cause: FormatError },
    #[error(
        "the record of {id} is damaged: {cause}; restore secret/{} from a backup, or delete it to start a new history \
         that knows none of the old objects",
        id.object_name()
    )]
    Damaged { id: ReleaseId, cause: FormatError },
    #[error("the manifests of revision {revision} of {id} are damaged: {cause}")]
    DamagedManifests { id: ReleaseId, revision: u32, cause: FormatError },
    #[error("someone else has changed the record of {0}, so this runner has stopped")]
    ChangedByOthers(ReleaseId),
}

impl From<StoreError> for ResolveError {
    fn from(error: StoreError) -> Self {
        let outcome = match error {
            StoreError::Unreachable(_) | StoreError::Unreadable { .. } => Outcome::Unreachable,
            _ => Outcome::Failed,
        };
        Self::Cluster(EarlyExit(outcome, error.to_string()))
    }
}

pub struct ReleaseStore {
    pub id: ReleaseId,
    pub fingerprints: Fingerprints,
    /// Names this process among all that may write the record.
    writer: String,
    /// It stays locked during a save and a cleaning, so that no part is deleted before the record refers to it.
    last: Mutex<LastSeen>,
}

/// The record as it was last read or written.
#[derive(Default)]
struct LastSeen {
    /// Null if there is none.
    secret: Json,
    record: Record,
}

impl ReleaseStore {
    pub fn new(id: ReleaseId, writer: String) -> Self {
        Self { id, fingerprints: Fingerprints::default(), writer, last: Mutex::default() }
    }

    /// The record as it was last read or written.
    pub async fn record(&self) -> Record {
        self.last.lock().await.record.clone()
    }

    /// Changes the record as it was last read, and returns it. Only a save stores the change.
    pub async fn amend(&self, change: impl FnOnce(&mut Record)) -> Record {
        let mut last = self.last.lock().await;
        change(&mut last.record);
        last.record.clone()
    }

    /// The record is empty if there is none.
    pub async fn load(&self, requests: Requests<'_>) -> Result<Record, StoreError> {
        let mut secret = self.get(requests, &self.id.object_name()).await?;
        let content = loop {
            let cause = match self.content_of(requests, &secret).await? {
                Ok(content) => break content,
                Err(cause @ FormatError::Later(_)) => return Err(StoreError::Later { id: self.id.clone(), cause }),
                Err(cause) => cause,
            };
            // Without the lock, a deploy can replace the parts while they are read.
            let newest = self.get(requests, &self.id.object_name()).await?;
            if newest["data"] == secret["data"] {
                return Err(StoreError::Damaged { id: self.id.clone(), cause });
            }
            secret = newest;
        };
        self.fingerprints.replace(content.fingerprints);
        *self.last.lock().await = LastSeen { secret, record: content.record.clone() };
        Ok(content.record)
    }

    /// For a command that does not take the lock. A revision whose runner no longer holds it counts as interrupted.
    pub async fn load_unlocked(&self, requests: Requests<'_>) -> Result<Record, StoreError> {
        let record = self.load(requests).await?;
        let Some(running) = record.revisions.last().filter(|latest| latest.status == RevisionStatus::InProgress) else {
            return Ok(record);
        };
        if self.may_hold_the_lock(requests, &running.runner).await? {
            return Ok(record);
        }
        // It may have finished between the two reads.
        let mut newest = self.load(requests).await?;
        if let Some(latest) = newest.revisions.last_mut().filter(|latest| *latest == running) {
            latest.status = RevisionStatus::Interrupted;
        }
        Ok(newest)
    }

    /// Replaces the record that was last read or written, and returns it as stored.
    ///
    /// `manifests_of` gives the text for a revision whose manifests have not been stored yet.
    pub async fn save(
        &self,
        requests: Requests<'_>,
        mut record: Record,
        manifests_of: impl Fn(&StoredRevision) -> Vec<u8>,
    ) -> Result<Record, StoreError> {
        let mut last = self.last.lock().await;
        for revision in record.revisions.iter_mut().filter(|revision| revision.manifests.is_none()) {
            let compressed = format::compress(&manifests_of(revision));
            revision.manifests = Some(self.write_parts(requests, &compressed).await?);
        }
        let content = Content { fingerprints: self.fingerprints.of_members(&record), record };
        let compressed = content.encode();
        let place = if compressed.len() <= format::MAX_PART_BYTES {
            Place::Inline(compressed)
        } else {
            Place::Split(self.write_parts(requests, &compressed).await?)
        };

        let purpose = format!("save the record of {}", self.id);
        let target = self.target(&self.id.object_name());
        loop {
            let secret = format::record_secret(&self.id, &self.writer, &place, &last.secret);
            let exists = last.secret.is_object();
            let call = if exists { Call::replace(&target, &secret) } else { Call::create(&target, &secret) };
            match requests.write(&call.written_by(UPDATE_MANAGER, WriteMode::Persist), &purpose).await? {
                Ok(secret) => {
                    *last = LastSeen { secret, record: content.record.clone() };
                    return Ok(content.record);
                }
                Err(failure) if is_conflict(&failure) || exists && failure.is_not_found(&target.name) => {}
                Err(failure) => return Err(StoreError::Refused { purpose, failure }),
            }
            // The conflict may be with a write of our own whose reply was lost, or with a new label.
            let found = self.get(requests, &target.name).await?;
            let is_harmless = format::is_written_by(&found, &self.writer) || found["data"] == last.secret["data"];
            if !is_harmless || found == last.secret {
                return Err(StoreError::ChangedByOthers(self.id.clone()));
            }
            last.secret = found;
        }
    }

    /// The text that was stored for this revision.
    pub async fn manifests(&self, requests: Requests<'_>, revision: u32, parts: &Parts) -> Result<Vec<u8>, StoreError> {
        let text = self.read_parts(requests, parts).await?.and_then(|compressed| format::decompress(&compressed));
        text.map_err(|cause| StoreError::DamagedManifests { id: self.id.clone(), revision, cause })
    }

    /// Deletes the parts that the record does not refer to.
    pub async fn clean(&self, requests: Requests<'_>) -> Result<(), StoreError> {
        let last = self.last.lock().await;
        let own = if let Ok(Place::Split(parts)) = format::place_in(&last.secret) { Some(parts) } else { None };
        let manifests = last.record.revisions.iter().filter_map(|revision| revision.manifests.as_ref());
        let needed: HashSet<_> = manifests.chain(&own).map(|parts| &parts.id).collect();

        let purpose = format!("delete the old manifests of {}", self.id);
        let prefix = format::part_prefix(&self.id);
        let mut unneeded = Vec::new();
        let note_if_unneeded = |secret: &Json| {
            let name = text(&secret["metadata"]["name"]);
            let id = name.strip_prefix(&prefix).and_then(|rest| rest.split_once('-')).map(|(id, _)| id.to_owned());
            if id.is_some_and(|id| !needed.contains(&id)) {
                unneeded.push(secret.clone());
            }
        };
        let list = list_call(Some(&self.id.namespace), &format!("{}={}", format::PART_LABEL, self.id.name));
        if let Err(failure) = requests.for_each_item(&list, &purpose, note_if_unneeded).await? {
            return Err(StoreError::Refused { purpose, failure });
        }
        let deletions: Vec<_> = unneeded.iter().map(|secret| self.delete(requests, secret, &purpose)).collect();
        stream::iter(deletions).buffer_unordered(MAX_PARTS_AT_ONCE).try_collect().await
    }

    /// Deletes a record that is empty. It goes last, so that a killed run leaves something to delete the parts by.
    pub async fn remove(&self, requests: Requests<'_>) -> Result<(), StoreError> {
        self.clean(requests).await?;
        let secret = std::mem::take(&mut *self.last.lock().await).secret;
        if secret.is_null() {
            return Ok(());
        }
        self.delete(requests, &secret, &format!("delete the record of {}", self.id)).await
    }

    /// Whether the record's Secret existed when it was last read or written.
    pub async fn exists(&self) -> bool {
        self.last.lock().await.secret.is_object()
    }

    async fn content_of(
        &self,
        requests: Requests<'_>,
        secret: &Json,
    ) -> Result<Result<Content, FormatError>, StoreError> {
        if secret.is_null() {
            return Ok(Ok(Content::default()));
        }
        let compressed = match format::place_in(secret) {
            Ok(Place::Inline(compressed)) => Ok(compressed),
            Ok(Place::Split(parts)) => self.read_parts(requests, &parts).await?,
            Err(error) => Err(error),
        };
        Ok(compressed.and_then(|compressed| Content::decode(&compressed)))
    }

    async fn read_parts(
        &self,
        requests: Requests<'_>,
        parts: &Parts,
    ) -> Result<Result<Vec<u8>, FormatError>, StoreError> {
        let mut bytes = Vec::new();
        for name in format::part_names(&self.id, parts) {
            let secret = self.get(requests, &name).await?;
            let part = if secret.is_null() { Err(FormatError::MissingPart(name)) } else { format::part_in(&secret) };
            match part {
                Ok(part) => bytes.extend(part),
                Err(error) => return Ok(Err(error)),
            }
        }
        Ok(Ok(bytes))
    }

    async fn write_parts(&self, requests: Requests<'_>, bytes: &[u8]) -> Result<Parts, StoreError> {
        let chunks = bytes.chunks(format::MAX_PART_BYTES);
        let parts = Parts { id: format!("{:012x}", fastrand::u64(..1 << 48)), count: chunks.len() };
        let names = format::part_names(&self.id, &parts);
        let writes: Vec<_> = names.zip(chunks).map(|(name, chunk)| self.write_part(requests, name, chunk)).collect();
        stream::iter(writes).buffer_unordered(MAX_PARTS_AT_ONCE).try_collect::<()>().await?;
        Ok(parts)
    }

    async fn write_part(&self, requests: Requests<'_>, name: String, bytes: &[u8]) -> Result<(), StoreError> {
        let purpose = format!("save the record of {}", self.id);
        let call = Call::create(&self.target(&name), &format::part_secret(&self.id, &name, bytes));
        match requests.write(&call.written_by(UPDATE_MANAGER, WriteMode::Persist), &purpose).await? {
            // The name is random, so only an attempt of our own can have created it.
            Err(failure) if !is_conflict(&failure) => Err(StoreError::Refused { purpose, failure }),
            _ => Ok(()),
        }
    }

    /// Null if there is no such Secret.
    async fn get(&self, requests: Requests<'_>, name: &str) -> Result<Json, StoreError> {
        let purpose = format!("read the record of {}", self.id);
        match requests.read(&Call::get_object(&self.target(name)), &purpose).await? {
            Ok(secret) => Ok(secret),
            Err(failure) if failure.reason() == StatusReason::NotFound => Ok(Json::Null),
            Err(failure) => Err(StoreError::Unreadable { purpose, failure }),
        }
    }

    async fn delete(&self, requests: Requests<'_>, secret: &Json, purpose: &str) -> Result<(), StoreError> {
        let metadata = &secret["metadata"];
        let options = json!({"preconditions": {"uid": metadata["uid"]}});
        match requests.write(&Call::delete(&self.target(text(&metadata["name"])), &options), purpose).await? {
            Err(failure) if failure.reason() != StatusReason::NotFound => {
                Err(StoreError::Refused { purpose: purpose.to_owned(), failure })
            }
            _ => Ok(()),
        }
    }

    /// It may, if the Lease cannot be read.
    async fn may_hold_the_lock(&self, requests: Requests<'_>, runner: &str) -> Result<bool, Unreachable> {
        let call = Call::get_resource(&LEASES, Some(&self.id.namespace), Some(&self.id.object_name()));
        let spec = match requests.read(&call, &format!("read the Lease of {}", self.id)).await? {
            Ok(lease) => lease["spec"].clone(),
            Err(failure) => return Ok(failure.reason() != StatusReason::NotFound),
        };
        let duration = Duration::from_secs(spec["leaseDurationSeconds"].as_u64().unwrap_or_default());
        let renewed = text(&spec["renewTime"]).parse::<jiff::Timestamp>().ok();
        let expiry = renewed.and_then(|renewed| renewed.checked_add(duration).ok());
        let has_expired = expiry.zip(requests.transport.server_time()).is_some_and(|(expiry, now)| expiry <= now);
        Ok(spec["holderIdentity"] == runner && !has_expired)
    }

    fn target(&self, name: &str) -> TargetSpec {
        TargetSpec::named(SECRETS, &self.id.namespace, name)
    }
}

/// The releases in a namespace, or in all.
pub async fn release_ids(requests: Requests<'_>, namespace: Option<&str>) -> Result<Vec<ReleaseId>, StoreError> {
    let mut ids = Vec::new();
    let note = |secret: &Json| {
        let metadata = &secret["metadata"];
        if let Some(name) = text(&metadata["name"]).strip_prefix(ReleaseId::PREFIX) {
            ids.push(ReleaseId { namespace: text(&metadata["namespace"]).to_owned(), name: name.to_owned() });
        }
    };
    let purpose = "list the releases".to_owned();
    match requests.for_each_item(&list_call(namespace, format::RECORD_LABEL), &purpose, note).await? {
        Ok(()) => Ok(ids),
        Err(failure) => Err(StoreError::Unreadable { purpose, failure }),
    }
}

fn list_call(namespace: Option<&str>, labels: &str) -> Call {
    let call = Call::get_collection(&SECRETS, namespace).query("labelSelector", labels);
    call.accepting_metadata("PartialObjectMetadataList")
}

fn is_conflict(failure: &Failure) -> bool {
    matches!(failure.reason(), StatusReason::Conflict | StatusReason::AlreadyExists) && !failure.is_admission_denial()
}
