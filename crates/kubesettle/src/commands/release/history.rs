//! `history`: the releases, their revisions, and the manifests of one.

use kubesettle_core::internal::json::Json;
use kubesettle_core::internal::task::{Member, Record, ReleaseId, StoredRevision};
use serde_json::{Value, json};

use super::tasks::ReleaseTasks;
use super::{failure, not_found, release_id};
use crate::client::release::{ReleaseStore, Requests, StoreError, release_ids};
use crate::client::resolve::ResolveError;
use crate::commands::Cluster;
use crate::driver::{Driver, Prepared};
use crate::{Error, HistoryOptions, ObjectRef, RevisionStatus};

/// What the record of one release says.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Release {
    /// Its name.
    pub name: String,
    /// The namespace of its record.
    pub namespace: String,
    /// Oldest first. There are none once it has been deleted, though some of its objects were kept.
    pub revisions: Vec<Revision>,
    /// The objects that it has written and not seen go, with those that have left its manifests and were kept.
    pub objects: Vec<ObjectRef>,
    /// Why its record cannot be read. Only [`Cluster::releases`] returns such a release.
    pub error: Option<String>,
}

/// One attempt to deploy a set of manifests.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Revision {
    /// From 1.
    pub number: u32,
    /// How it ended.
    pub status: RevisionStatus,
    /// The revision whose manifests it has, if it is a rollback.
    pub rollback_to: Option<u32>,
    /// Who deployed it, if the API server has said.
    pub user: Option<String>,
    /// The process that deployed it. The name begins with that of its host.
    pub runner: String,
    /// When it began, by the server's clock and in RFC 3339.
    pub started_at: Option<String>,
    /// When it ended.
    pub finished_at: Option<String>,
    /// Why it has not settled, where no object shows that.
    pub cause: Option<String>,
    /// The first few objects that had not settled.
    pub failures: Vec<RevisionFailure>,
}

/// Why one object of a revision had not settled. Secrets' values were hidden before it was stored.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RevisionFailure {
    /// As kubectl prints it, such as `deployment.apps/web`.
    pub object: String,
    /// Its last verdict.
    pub message: String,
    /// The summary and the evidence of each finding.
    pub causes: Vec<String>,
    /// The end of a container's log.
    pub log: Vec<String>,
}

impl Cluster {
    /// The releases in a namespace, or in all.
    ///
    /// # Errors
    ///
    /// If the cluster cannot be read. A record that is damaged is no error, and has its [`Release::error`] set.
    pub async fn releases(&self, options: &HistoryOptions) -> Result<Vec<Release>, Error> {
        let (driver, resolver) = self.begin_without_conditions(&options.wait)?;
        let discovery = driver.discovery();
        let requests = Requests { transport: &self.transport, discovery: &discovery };
        let namespace = if options.all_namespaces { None } else { Some(resolver.namespace()) };
        read(driver, async {
            let mut releases = Vec::new();
            for id in release_ids(requests, namespace).await? {
                match ReleaseStore::new(id.clone(), String::new()).load_unlocked(requests).await {
                    Ok(record) => releases.push(Release::of(id, record, options)),
                    Err(error @ (StoreError::Damaged { .. } | StoreError::Later { .. })) => {
                        releases.push(Release {
                            error: Some(error.to_string()),
                            ..Release::of(id, Record::default(), options)
                        });
                    }
                    Err(error) => return Err(error.into()),
                }
            }
            Ok(releases)
        })
        .await
    }

    /// The revisions of one release.
    ///
    /// # Errors
    ///
    /// [`Error::Failed`] if there is no such release, or its record is damaged or of a later format.
    pub async fn history(&self, release: &str, options: &HistoryOptions) -> Result<Release, Error> {
        let (driver, resolver) = self.begin_without_conditions(&options.wait)?;
        let id = release_id(release, resolver.namespace())?;
        let tasks = ReleaseTasks::new(id.clone(), &driver, resolver);
        let discovery = driver.discovery();
        read(driver, async {
            let record = tasks.store.load_unlocked(tasks.requests(&discovery)).await?;
            if !tasks.store.exists().await {
                return Err(failure(not_found(&id)));
            }
            Ok(Release::of(id, record, options))
        })
        .await
    }

    /// The manifests of a revision, by default the latest, with its hooks. A Secret whose values are hidden has all its
    /// keys in `data`, so that the server refuses it.
    ///
    /// # Errors
    ///
    /// As for [`history`](Self::history), and if that revision is not kept or its manifests are damaged.
    pub async fn revision_manifests(
        &self,
        release: &str,
        revision: Option<u32>,
        options: &HistoryOptions,
    ) -> Result<Vec<Value>, Error> {
        let (driver, resolver) = self.begin_without_conditions(&options.wait)?;
        let id = release_id(release, resolver.namespace())?;
        let tasks = ReleaseTasks::new(id.clone(), &driver, resolver);
        let discovery = driver.discovery();
        let redactor = driver.redactor.clone();
        read(driver, async {
            let record = tasks.store.load(tasks.requests(&discovery)).await?;
            let Some(latest) = record.revisions.last() else { return Err(failure(not_found(&id))) };
            let (manifests, _) = tasks.stored_manifests(revision.unwrap_or(latest.number), &discovery).await?;
            let mut bodies: Vec<_> = manifests.all().map(|manifest| manifest.body.clone()).collect();
            if !options.show_secrets {
                for body in &mut bodies {
                    redactor.redact_manifest(body);
                    move_string_data_to_data(body);
                }
            }
            Ok(bodies.iter().map(|body| json!(body)).collect())
        })
        .await
    }
}

/// The server would store a hidden value of `stringData` as the Secret's new one. In `data` it refuses it, as it is not base64.
fn move_string_data_to_data(manifest: &mut Json) {
    if manifest["apiVersion"] != "v1" || manifest["kind"] != "Secret" {
        return;
    }
    let Some(values) = manifest.as_object_mut().and_then(|fields| fields.remove("stringData")) else { return };
    for (key, value) in values.as_object().into_iter().flatten() {
        manifest["data"][key] = value.clone();
    }
}

/// Awaits the reads within the command's deadline.
async fn read<T>(mut driver: Driver, reads: impl Future<Output = Result<T, ResolveError>>) -> Result<T, Error> {
    match driver.prepare(reads, &mut drop).await? {
        Prepared::Ready(value) => Ok(value),
        Prepared::Ended(report) => Err(Error::of(report)),
    }
}

impl Release {
    fn of(ReleaseId { namespace, name }: ReleaseId, record: Record, options: &HistoryOptions) -> Self {
        let revisions = record.revisions.into_iter().map(|revision| Revision::of(revision, options)).collect();
        Self {
            name,
            namespace,
            revisions,
            objects: record.members.iter().map(Member::reference).collect(),
            error: None,
        }
    }

    /// The release as `history -o json` prints it. Later versions may add fields.
    pub fn to_json(&self) -> Value {
        let object = |object: &ObjectRef| {
            let ObjectRef { api_version, kind, namespace, name, .. } = object;
            json!({"apiVersion": api_version, "kind": kind, "namespace": namespace, "name": name})
        };
        json!({
            "name": self.name,
            "namespace": self.namespace,
            "revisions": self.revisions.iter().map(Revision::to_json).collect::<Value>(),
            "objects": self.objects.iter().map(object).collect::<Value>(),
            "error": self.error,
        })
    }
}

impl Revision {
    fn of(stored: StoredRevision, options: &HistoryOptions) -> Self {
        let StoredRevision { number, status, rollback_to, runner, user, started_at, finished_at, cause, .. } = stored;
        let mut failures = Vec::new();
        for failure in stored.failures {
            // The evidence can quote a container too.
            let (causes, log) =
                if options.wait.no_logs { (Vec::new(), Vec::new()) } else { (failure.causes, failure.log) };
            failures.push(RevisionFailure { object: failure.object, message: failure.message, causes, log });
        }
        Self { number, status, rollback_to, user, runner, started_at, finished_at, cause, failures }
    }

    fn to_json(&self) -> Value {
        let failure = |failure: &RevisionFailure| {
            let RevisionFailure { object, message, causes, log } = failure;
            json!({"object": object, "message": message, "causes": causes, "log": log})
        };
        json!({
            "revision": self.number,
            "status": self.status.to_string(),
            "rollbackTo": self.rollback_to,
            "user": self.user,
            "runner": self.runner,
            "startedAt": self.started_at,
            "finishedAt": self.finished_at,
            "cause": self.cause,
            "failures": self.failures.iter().map(failure).collect::<Value>(),
        })
    }
}
