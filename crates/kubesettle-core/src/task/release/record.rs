//! What a release remembers: its revisions, and each object that it may have written.
//!
//! These types are part of two stored formats, the release's record and a recording. A new field needs a default, and a
//! new Rust name needs a `serde(rename)` that keeps the stored one. docs/releases.md describes the record.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::reference::ObjectKey;
use crate::model::resource::Resource;
use crate::spec::target::TargetSpec;
use crate::{ObjectRef, ObjectReport, RevisionStatus, State};

/// How many revisions are kept. The last that settled is always among them.
const MAX_REVISIONS: usize = 10;
/// How many of a failed revision's objects are described.
const MAX_FAILURES: usize = 5;
const MAX_FINDINGS: usize = 3;

/// The history and the members of one release. It is empty for a release that does not exist.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    /// Oldest first.
    pub revisions: Vec<StoredRevision>,
    /// Ordered by their keys.
    pub members: Vec<Member>,
    /// Whether a deletion has got past its first hooks, which may need what it has deleted since.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_being_deleted: bool,
    /// The UID of the newest object of Helm's record, as of when Helm's release of the same name was taken over.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub helm_record_uid: Option<String>,
}

/// One attempt to deploy a set of manifests.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredRevision {
    /// From 1.
    pub number: u32,
    /// How it ended.
    #[serde(with = "crate::report::release::StoredStatus")]
    pub status: RevisionStatus,
    /// The revision whose manifests it has, if it is a rollback.
    pub rollback_to: Option<u32>,
    /// The process that deployed it.
    pub runner: String,
    /// Names the run of the plan's step that deployed it, if one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan_run: Option<String>,
    /// The name by which the API server knew that process. The driver fills it in.
    pub user: Option<String>,
    /// The field manager that it wrote as.
    pub field_manager: String,
    /// By the server's clock, in RFC 3339.
    pub started_at: Option<String>,
    /// By the server's clock, in RFC 3339.
    pub finished_at: Option<String>,
    /// Where its manifests are. In a request to save the record, `None` stands for those that the command has read.
    pub manifests: Option<Parts>,
    /// Why it has not settled, where no object shows that.
    pub cause: Option<String>,
    /// The objects that kept it from settling.
    pub failures: Vec<StoredFailure>,
}

/// The Secrets that hold one compressed text between them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parts {
    /// A random text that their names share.
    pub id: String,
    /// How many there are.
    pub count: usize,
}

/// Why one object had not settled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredFailure {
    /// As kubectl prints it.
    pub object: String,
    /// Its verdict.
    pub message: String,
    /// The summary and the evidence of each finding.
    pub causes: Vec<String>,
    /// The end of a container's log.
    pub log: Vec<String>,
}

/// An object that the release has written, or was about to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Member {
    /// Empty for the core group.
    pub group: String,
    /// The version in which it was last written. It is no part of its identity.
    pub version: String,
    /// Such as `Deployment`.
    pub kind: String,
    /// `None` for a kind that has no namespaces.
    pub namespace: Option<String>,
    /// Its name.
    pub name: String,
    /// `None` until it has been seen to exist.
    pub uid: Option<String>,
    /// The field manager of a write whose result is not known, so that the object may have another UID by now.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pending_write: Option<String>,
    /// The revision that added it.
    pub since: u32,
    /// Members of a higher tier are deleted first.
    pub tier: usize,
    /// Whether someone else made it, and no revision that has it has settled yet.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_adopted: bool,
    /// Whether it is only a hook.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_hook: bool,
    /// Whether it was taken over from Helm and has not been written since, so that it still has Helm's annotations.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_from_helm: bool,
}

impl Record {
    /// Whether there is nothing to remember.
    pub fn is_empty(&self) -> bool {
        self.revisions.is_empty() && self.members.is_empty()
    }

    /// The revision with this number, if it is still kept.
    pub fn revision(&self, number: u32) -> Option<&StoredRevision> {
        self.revisions.iter().find(|revision| revision.number == number)
    }

    /// The newest revision whose objects settled.
    pub fn last_settled(&self) -> Option<&StoredRevision> {
        self.revisions.iter().rfind(|revision| revision.status.has_settled())
    }

    /// The revision that a rollback goes back to: `asked`, or else the newest settled one before the latest.
    ///
    /// If the latest is a rollback that has not settled, it is tried again. Otherwise a pipeline's retry would deploy the
    /// very revision that it was leaving.
    pub fn rollback_target(&self, asked: Option<u32>) -> Result<&StoredRevision, NoSuchRevision> {
        let Some((latest, earlier)) = self.revisions.split_last() else { return Err(NoSuchRevision::NoneAtAll) };
        let unfinished = if latest.status.has_settled() { None } else { latest.rollback_to };
        match asked.or(unfinished) {
            Some(number) => self.kept_revision(number),
            None => {
                let settled = earlier.iter().rfind(|revision| revision.status.has_settled());
                settled.ok_or(NoSuchRevision::NoneSettledBefore(latest.number))
            }
        }
    }

    /// Like [`Self::revision`], with an error that lists those that there are.
    pub fn kept_revision(&self, number: u32) -> Result<&StoredRevision, NoSuchRevision> {
        if self.revisions.is_empty() {
            return Err(NoSuchRevision::NoneAtAll);
        }
        self.revision(number).ok_or_else(|| {
            let kept: Vec<_> = self.revisions.iter().map(|revision| revision.number.to_string()).collect();
            NoSuchRevision::NotKept { number, kept: kept.join(", ") }
        })
    }

    /// The last time at which the cluster is known to have had this revision. `own` is the one that the caller has added.
    pub fn end_of_revision(&self, number: u32, own: Option<u32>) -> Option<Timestamp> {
        let restored = self.revision(number)?;
        let next = self.revision(restored.number.checked_add(1)?).filter(|next| Some(next.number) != own);
        next.and_then(|next| next.started_at.as_ref()).or(restored.finished_at.as_ref())?.parse().ok()
    }

    /// Adds a revision of Helm's release, with its objects. The revision keeps its number unless that is in use.
    pub fn take_over_from_helm(&mut self, helm_record_uid: String, revision: StoredRevision, members: Vec<Member>) {
        let since = self.add_revision(revision);
        let taken = members.into_iter().map(|member| Member { since, is_from_helm: true, ..member });
        let by_key: BTreeMap<_, _> = self.members.drain(..).chain(taken).map(|member| (member.key(), member)).collect();
        self.members = by_key.into_values().collect();
        self.helm_record_uid = Some(helm_record_uid);
    }

    /// The number that the next revision gets.
    pub fn next_number(&self) -> u32 {
        self.revisions.last().map_or(1, |latest| latest.number.saturating_add(1))
    }

    /// Adds the next revision, and drops the oldest that neither settled last nor is being restored. Returns its number.
    pub(crate) fn add_revision(&mut self, revision: StoredRevision) -> u32 {
        // Only the holder of the lock adds one, so the runner of an unfinished revision has stopped.
        for earlier in self.revisions.iter_mut().filter(|earlier| earlier.status == RevisionStatus::InProgress) {
            earlier.status = RevisionStatus::Interrupted;
        }
        let number = self.next_number().max(revision.number);
        let last_settled = self.last_settled().map(|settled| settled.number);
        let mut excess = (self.revisions.len() + 1).saturating_sub(MAX_REVISIONS);
        self.revisions.retain(|earlier| {
            let is_dropped = excess > 0 && ![last_settled, revision.rollback_to].contains(&Some(earlier.number));
            if is_dropped {
                excess -= 1;
            }
            !is_dropped
        });
        self.revisions.push(StoredRevision { number, ..revision });
        self.is_being_deleted = false;
        number
    }
}

/// Why a release has no revision of the kind that was asked for. It continues a sentence about the release.
#[derive(Debug, thiserror::Error)]
pub enum NoSuchRevision {
    #[error("has no revision")]
    NoneAtAll,
    #[error("has no settled revision before revision {0}")]
    NoneSettledBefore(u32),
    #[error("has no revision {number}; it has {kept}")]
    NotKept { number: u32, kept: String },
}

impl StoredRevision {
    /// Keeps why it has not settled.
    pub(crate) fn note_diagnosis(&mut self, cause: Option<&str>, objects: &[ObjectReport]) {
        let mut unsettled: Vec<_> = objects.iter().filter(|object| !object.settled).collect();
        unsettled
            .sort_by_key(|object| (object.state != State::Failed, object.findings.is_empty(), object.change.is_none()));
        self.failures = unsettled.into_iter().take(MAX_FAILURES).map(StoredFailure::of).collect();
        self.cause = cause.map(str::to_owned);
    }

    /// The texts that can quote the cluster or a container.
    pub fn diagnosis_texts(&mut self) -> impl Iterator<Item = &mut String> {
        let failures = self
            .failures
            .iter_mut()
            .flat_map(|StoredFailure { message, causes, log, .. }| [message].into_iter().chain(causes).chain(log));
        self.cause.iter_mut().chain(failures)
    }
}

impl StoredFailure {
    fn of(report: &ObjectReport) -> Self {
        let mut causes = Vec::new();
        for finding in report.findings.iter().take(MAX_FINDINGS) {
            causes.push(finding.summary.clone());
            causes.extend_from_slice(&finding.evidence);
        }
        let logs = report.findings.iter().find_map(|finding| finding.logs.as_ref());
        let log = logs.map(|logs| logs.lines.clone()).unwrap_or_default();
        Self { object: report.object.to_string(), message: report.message.clone(), causes, log }
    }
}

impl Member {
    /// An entry that only names the object.
    pub fn of(target: &TargetSpec) -> Self {
        let ObjectKey { group, kind, namespace, name } = target.object_key();
        let version = target.resource.version.to_string();
        Self { group: group.into(), version, kind: kind.into(), namespace, name, ..Self::default() }
    }

    /// Its identity.
    pub fn key(&self) -> ObjectKey {
        ObjectKey::new(&self.group, &self.kind, self.namespace.as_deref(), &self.name)
    }

    /// Its resource as it was last written. The plural is a guess, so only discovery can give an address.
    pub fn guess_resource(&self) -> Resource {
        Resource::guess(&self.group, &self.version, &self.kind, self.namespace.is_some())
    }

    /// Its name for users.
    pub fn reference(&self) -> ObjectRef {
        self.target(self.guess_resource()).reference()
    }

    /// The object, addressed through this version of its kind.
    pub fn target(&self, resource: Resource) -> TargetSpec {
        TargetSpec::named(resource, self.namespace.as_deref().unwrap_or_default(), &self.name)
    }
}
