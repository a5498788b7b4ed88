//! Finds out whether Helm has a release of the same name, and takes it over if asked to.
//!
//! Helm's own record is left as it is. Ours notes which of Helm's revisions was the latest, so a later one is noticed.

use std::collections::BTreeMap;

use kubesettle_core::internal::model::ObjectKey;
use kubesettle_core::internal::session::Inspected;
use kubesettle_core::internal::task::{Member, Record, StoredRevision};

use super::failure;
use crate::client::helm::{HelmHistory, HelmRevision, HistoryError, last_deployed};
use crate::client::release::{Requests, inspect};
use crate::client::resolve::ResolveError;
use crate::input::manifest::StoredSettings;
use crate::{HelmStatus, Manifests, RevisionStatus};

/// Stands for Helm where a revision names the process that deployed it.
const RUNNER: &str = "helm";

/// Helm's release, as it is to be added to our record.
pub struct TakeOver {
    helm_record_uid: String,
    revision: StoredRevision,
    members: Vec<Member>,
    pub manifests: Manifests,
    pub settings: StoredSettings,
    /// What the user is to know about Helm's record.
    pub notice: String,
}

/// The revisions of Helm's release of the same name.
pub struct ListedByHelm {
    history: HelmHistory,
    revisions: Result<Vec<HelmRevision>, HistoryError>,
}

impl ListedByHelm {
    pub async fn list(history: HelmHistory, requests: Requests<'_>) -> Self {
        Self { revisions: history.list(requests).await, history }
    }

    /// `None` if Helm has nothing that `record` does not know of. `manager` is ours, if Helm may be taken over.
    pub async fn take_over(
        self,
        record: &Record,
        manager: Option<&str>,
        requests: Requests<'_>,
    ) -> Result<Option<TakeOver>, ResolveError> {
        let Self { history, revisions } = self;
        let revisions = match revisions {
            // A write that changes a field of Helm's is still refused, as a conflict.
            Err(HistoryError::Unreadable { .. }) if manager.is_none() => return Ok(None),
            listed => listed?,
        };
        let Some(latest) = revisions.last() else { return Ok(None) };
        if latest.status == HelmStatus::Uninstalled || record.helm_record_uid.as_ref() == Some(&latest.uid) {
            return Ok(None);
        }
        let HelmRevision { number, status, .. } = latest;
        let id = &history.id;
        let Some(manager) = manager else {
            return Err(failure(format!(
                "Helm has a {id}, at revision {number}, so nothing was written; --take-over helm adopts it"
            )));
        };
        if status.is_pending() || *status == HelmStatus::Uninstalling {
            return Err(failure(format!(
                "revision {number} of Helm's {id} is {status}, so Helm may still be at work and nothing was written; if \
                 no Helm is running, first run `{}`",
                history.way_out_of_pending(*number, &revisions)
            )));
        }
        TakeOver::read(&history, latest, &revisions, manager, requests).await.map(Some)
    }
}

impl TakeOver {
    async fn read(
        history: &HelmHistory,
        latest: &HelmRevision,
        revisions: &[HelmRevision],
        manager: &str,
        requests: Requests<'_>,
    ) -> Result<Self, ResolveError> {
        let deployed = last_deployed(revisions);
        let taken = deployed.unwrap_or(latest);
        let (manifests, settings) = read_revision(history, taken.number, requests).await?;
        let mut members = BTreeMap::new();
        add_members(&manifests, history, &mut members, requests).await?;
        // An upgrade that has failed since can have created objects too.
        for failed in revisions.iter().filter(|revision| revision.number > taken.number) {
            let (manifests, _) = read_revision(history, failed.number, requests).await?;
            add_members(&manifests, history, &mut members, requests).await?;
        }
        let members = members.into_values().map(|member| Member { is_adopted: deployed.is_none(), ..member });

        let revision = StoredRevision {
            number: taken.number,
            status: if deployed.is_some() { RevisionStatus::Settled } else { RevisionStatus::Failed },
            runner: RUNNER.to_owned(),
            field_manager: manager.to_owned(),
            started_at: taken.created_at.map(|time| time.to_string()),
            finished_at: taken.updated_at.map(|time| time.to_string()),
            ..StoredRevision::default()
        };
        let notice = format!(
            "taking over revision {} of Helm's release; Helm still lists it, and `helm uninstall` would delete its \
             objects; to make Helm forget it, run `{}`",
            taken.number,
            history.command_to_forget()
        );
        let members = owned_by_helm(members.collect(), history, requests).await?;
        Ok(Self { helm_record_uid: latest.uid.clone(), revision, members, manifests, settings, notice })
    }

    /// Does nothing if another runner has taken it over meanwhile.
    pub fn add_to(&self, record: &mut Record) {
        if record.helm_record_uid.as_ref() != Some(&self.helm_record_uid) {
            record.take_over_from_helm(self.helm_record_uid.clone(), self.revision.clone(), self.members.clone());
        }
    }

    /// Whether this is the revision that [`Self::add_to`] adds.
    pub fn is_its_revision(revision: &StoredRevision) -> bool {
        revision.runner == RUNNER
    }
}

async fn read_revision(
    history: &HelmHistory,
    number: u32,
    requests: Requests<'_>,
) -> Result<(Manifests, StoredSettings), ResolveError> {
    let name = format!("revision {number} of Helm's {}", history.id);
    let Some((_, record)) = history.read(requests, number).await? else {
        return Err(failure(format!("{name} has just been deleted")));
    };
    let manifests = record.manifests(&name).map_err(|error| failure(format!("cannot take over {name}: {error}")))?;
    let helm_values = record.config.filter(|values| !values.is_empty());
    Ok((manifests, StoredSettings { helm_values, ..StoredSettings::default() }))
}

/// Adds the objects other than hooks. A kind that is no longer served has none.
async fn add_members(
    manifests: &Manifests,
    history: &HelmHistory,
    members: &mut BTreeMap<ObjectKey, Member>,
    requests: Requests<'_>,
) -> Result<(), ResolveError> {
    let served = requests.discovery.all_resources().await?.served;
    for manifest in manifests.clone().lasting().all() {
        let Some(served) = served.iter().find(|served| served.resource.is(&manifest.group, &manifest.kind)) else {
            continue;
        };
        let namespace = manifest.namespace.as_ref().unwrap_or(&history.id.namespace);
        let member = Member {
            group: manifest.group.clone(),
            version: manifest.version.clone(),
            kind: manifest.kind.clone(),
            namespace: if served.resource.namespaced { Some(namespace.clone()) } else { None },
            name: manifest.name.clone(),
            ..Member::default()
        };
        members.insert(member.key(), member);
    }
    Ok(())
}

/// Those that exist and have the annotations of Helm's release, each with its UID.
async fn owned_by_helm(
    members: Vec<Member>,
    history: &HelmHistory,
    requests: Requests<'_>,
) -> Result<Vec<Member>, ResolveError> {
    let found = inspect(requests, &members).await?;
    let mut owned = Vec::new();
    for (member, found) in members.into_iter().zip(found) {
        match found {
            Inspected::Present(live) if live.helm_release == Some(history.id.mark()) => {
                owned.push(Member { uid: Some(live.uid().to_owned()), ..member });
            }
            Inspected::Present(_) | Inspected::Gone => {}
            Inspected::Unreadable(reason) => {
                return Err(failure(format!("cannot take over {} from Helm: {reason}", member.reference())));
            }
        }
    }
    Ok(owned)
}
