//! Lists and reads the objects in which Helm keeps the revisions of one release.

use std::env;

use jiff::Timestamp;
use kubesettle_core::internal::json::{Json, items, text, timestamp};
use kubesettle_core::internal::model::{CONFIG_MAPS, Detail, Filter, Interest, Resource, SECRETS, Selector};
use kubesettle_core::internal::task::ReleaseId;

use super::record::{HelmRecord, RecordError};
use crate::client::api::{Call, EarlyExit, Failure, StatusReason, Unreachable};
use crate::client::release::Requests;
use crate::client::resolve::ResolveError;
use crate::util::base64::decode_base64;
use crate::{HelmStatus, InputError, Outcome};

#[derive(Debug, thiserror::Error)]
pub enum HistoryError {
    #[error(transparent)]
    Unreachable(#[from] Unreachable),
    #[error("cannot {purpose}: {failure}")]
    Unreadable { purpose: String, failure: Failure },
    #[error("Helm's record {object} is damaged: {cause}")]
    Damaged { object: String, cause: RecordError },
}

impl From<HistoryError> for ResolveError {
    fn from(error: HistoryError) -> Self {
        let outcome =
            if matches!(error, HistoryError::Damaged { .. }) { Outcome::Failed } else { Outcome::Unreachable };
        Self::Cluster(EarlyExit(outcome, error.to_string()))
    }
}

/// What the metadata of a revision's object says.
#[derive(Clone, Debug, PartialEq)]
pub struct HelmRevision {
    pub number: u32,
    pub status: HelmStatus,
    /// Numbers are used again after an uninstall.
    pub uid: String,
    pub resource_version: String,
    pub created_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
}

impl HelmRevision {
    fn of(object: &Json) -> Option<Self> {
        let metadata = &object["metadata"];
        Some(Self {
            number: text(&metadata["labels"]["version"]).parse().ok()?,
            status: HelmStatus::parse(text(&metadata["labels"]["status"])),
            uid: text(&metadata["uid"]).to_owned(),
            resource_version: text(&metadata["resourceVersion"]).to_owned(),
            created_at: timestamp(&metadata["creationTimestamp"]),
            updated_at: items(&metadata["managedFields"]).iter().filter_map(|entry| timestamp(&entry["time"])).max(),
        })
    }
}

pub struct HelmHistory {
    pub id: ReleaseId,
    /// Secrets or ConfigMaps.
    resource: Resource,
}

impl HelmHistory {
    /// As for Helm, `$HELM_DRIVER` says where the record is. It is an error if that is not in the cluster.
    pub fn new(id: ReleaseId) -> Result<Self, InputError> {
        let resource = match &*env::var("HELM_DRIVER").unwrap_or_default() {
            "" | "secret" | "secrets" => SECRETS,
            "configmap" | "configmaps" => CONFIG_MAPS,
            other => {
                return Err(InputError::new(format!(
                    "HELM_DRIVER is {other:?}, and Helm's record can be read only from Secrets or ConfigMaps"
                )));
            }
        };
        Ok(Self { id, resource })
    }

    /// For a release of Flux's, whatever our own environment says.
    pub fn in_secrets(id: ReleaseId) -> Self {
        Self { id, resource: SECRETS }
    }

    /// Oldest first. Only the metadata is asked for.
    pub async fn list(&self, requests: Requests<'_>) -> Result<Vec<HelmRevision>, HistoryError> {
        let call =
            Call::get_collection(&self.resource, Some(&self.id.namespace)).query("labelSelector", &self.labels());
        let call = call.accepting_metadata("PartialObjectMetadataList");
        let purpose = format!("list the revisions of Helm's {}", self.id);
        let mut revisions = Vec::new();
        let listed = requests.for_each_item(&call, &purpose, |object| revisions.extend(HelmRevision::of(object)));
        listed.await?.map_err(|failure| HistoryError::Unreadable { purpose, failure })?;
        revisions.sort_by_key(|revision| revision.number);
        Ok(revisions)
    }

    /// `None` if Helm has deleted it. The metadata may be newer than that of the list.
    pub async fn read(
        &self,
        requests: Requests<'_>,
        number: u32,
    ) -> Result<Option<(HelmRevision, HelmRecord)>, HistoryError> {
        let call = Call::get_resource(&self.resource, Some(&self.id.namespace), Some(&self.object_name(number)));
        let purpose = format!("read {}", self.name_of(number));
        let object = match requests.read(&call, &purpose).await? {
            Ok(object) => object,
            Err(failure) if failure.reason() == StatusReason::NotFound => return Ok(None),
            Err(failure) => return Err(HistoryError::Unreadable { purpose, failure }),
        };
        let damaged = |cause| HistoryError::Damaged { object: self.object(number), cause };
        let record = self.decode(&object).map_err(damaged)?;
        Ok(HelmRevision::of(&object).map(|revision| (revision, record)))
    }

    fn decode(&self, object: &Json) -> Result<HelmRecord, RecordError> {
        let stored = object["data"]["release"].as_str().ok_or(RecordError::Encoding)?;
        if self.resource == CONFIG_MAPS {
            return HelmRecord::decode(stored);
        }
        HelmRecord::decode(&String::from_utf8_lossy(&decode_base64(stored).ok_or(RecordError::Encoding)?))
    }

    /// The name of a revision in messages.
    pub fn name_of(&self, number: u32) -> String {
        format!("revision {number} of Helm's {}", self.id)
    }

    /// What to watch in order to learn of a change.
    pub fn interest(&self) -> Option<Interest> {
        let filter = Filter::Labels(Selector::from_query(&self.labels()).ok()?);
        Some(Interest::new(self.resource.clone(), Some(&self.id.namespace), filter, Detail::Metadata))
    }

    /// The command that makes Helm forget the release, and leaves its objects.
    pub fn command_to_forget(&self) -> String {
        format!("kubectl delete {} -n {} -l {}", self.resource.plural, self.id.namespace, self.labels())
    }

    /// The command after which Helm accepts an upgrade again, if it was killed during this revision.
    pub fn command_to_clear_pending(&self, pending: u32, revisions: &[HelmRevision]) -> String {
        let ReleaseId { namespace, name } = &self.id;
        match last_deployed(revisions) {
            Some(deployed) => format!("helm rollback {name} {} -n {namespace}", deployed.number),
            // `helm uninstall` would work too, but deletes the objects and their data.
            None => format!("kubectl delete {} -n {namespace}", self.object(pending)),
        }
    }

    fn labels(&self) -> String {
        format!("owner=helm,name={}", self.id.name)
    }

    fn object_name(&self, number: u32) -> String {
        format!("sh.helm.release.v1.{}.v{number}", self.id.name)
    }

    fn object(&self, number: u32) -> String {
        format!("{}/{}", self.resource.kind.to_lowercase(), self.object_name(number))
    }
}

/// The newest revision that Helm has deployed. After a failed rollback, none may have the status `deployed`.
pub fn last_deployed(revisions: &[HelmRevision]) -> Option<&HelmRevision> {
    let newest_with = |status| revisions.iter().rfind(|revision| revision.status == status);
    newest_with(HelmStatus::Deployed).or_else(|| newest_with(HelmStatus::Superseded))
}
