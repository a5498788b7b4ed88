//! Finds out whether Helm has a release of the same name, and takes it over if asked to.
//!
//! Helm's own record is left as it is. Ours notes which of Helm's revisions was the latest, so a later one is noticed.

use std::collections::BTreeMap;

use kubesettle_core::internal::model::{HELM_MANAGER, Ownership};
use kubesettle_core::internal::session::Inspected;
use kubesettle_core::internal::spec::TargetSpec;
use kubesettle_core::internal::task::{Member, Record, StoredRevision};
use serde_json::{Map, Value};

use super::failure;
use super::tasks::ReleaseTasks;
use crate::client::helm::{HelmHistory, HelmRevision, HistoryError, last_deployed};
use crate::client::release::{Requests, inspect};
use crate::client::resolve::ResolveError;
use crate::client::schema::without_unknown_fields;
use crate::input::manifest::{Manifest, StoredSettings};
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

impl ReleaseTasks {
    /// `None` unless Helm keeps its records in the cluster.
    pub(super) async fn list_helm(&self, requests: Requests<'_>) -> Option<ListedByHelm> {
        let history = HelmHistory::new(self.store.id.clone()).ok()?;
        Some(ListedByHelm { revisions: history.list(requests).await, history })
    }

    /// Ends the command if Helm has the release and is not to be taken over. Returns the record, with what is taken over.
    pub(super) async fn check_helm(
        &self,
        helm: Option<ListedByHelm>,
        record: &Record,
        requests: Requests<'_>,
    ) -> Result<Record, ResolveError> {
        match (helm, &self.ownership) {
            (Some(helm), Some(ownership)) if takes_over_helm(ownership) => {
                if let Some(take_over) = helm.take_over(record, &ownership.manager, requests).await? {
                    self.take_over.get_or_init(|| take_over).manifests.hide_secrets_in(&self.redactor);
                }
            }
            (Some(helm), _) => helm.refuse_if_helms(record)?,
            (None, _) => {}
        }
        Ok(self.record_with_take_over().await)
    }

    pub(super) async fn record_with_take_over(&self) -> Record {
        match self.take_over.get() {
            Some(take_over) => self.store.amend(|record| take_over.add_to(record)).await,
            None => self.store.record().await,
        }
    }
}

pub fn takes_over_helm(ownership: &Ownership) -> bool {
    ownership.take_over.iter().any(|manager| manager == HELM_MANAGER)
}

impl ListedByHelm {
    /// Helm's latest revision, unless `record` knows of it or Helm has no such release.
    fn unknown_revision(&self, record: &Record) -> Option<&HelmRevision> {
        let latest = self.revisions.as_ref().ok()?.last()?;
        let is_known = record.helm_record_uid.as_ref() == Some(&latest.uid);
        if is_known || latest.status == HelmStatus::Uninstalled { None } else { Some(latest) }
    }

    /// Ends the command if Helm has a revision that `record` does not know of, since the objects are then Helm's.
    ///
    /// The command goes on if Helm's record cannot be listed. A write that changes a field of Helm's is still refused, as a conflict.
    fn refuse_if_helms(&self, record: &Record) -> Result<(), ResolveError> {
        match self.unknown_revision(record) {
            Some(HelmRevision { number, .. }) => Err(failure(format!(
                "Helm has a {}, at revision {number}, so nothing was written; apply with --take-over helm adopts it",
                self.history.id
            ))),
            None => Ok(()),
        }
    }

    /// `None` if Helm has nothing that `record` does not know of. `manager` is our field manager.
    async fn take_over(
        self,
        record: &Record,
        manager: &str,
        requests: Requests<'_>,
    ) -> Result<Option<TakeOver>, ResolveError> {
        let latest = self.unknown_revision(record).cloned();
        let Self { history, revisions } = self;
        let revisions = revisions?;
        let Some(latest @ HelmRevision { number, status, .. }) = &latest else { return Ok(None) };
        if status.is_pending() || *status == HelmStatus::Uninstalling {
            return Err(failure(format!(
                "{} is {status}, so Helm may still be at work and nothing was written; if \
                 no Helm is running, first run `{}`",
                history.name_of(*number),
                history.command_to_clear_pending(*number, &revisions)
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
        let served = requests.discovery.all_resources().await?.served;
        let namespace = &history.id.namespace;
        let target_of = |manifest: &Manifest| {
            let mut resources = served.iter().map(|served| &served.resource);
            let resource = resources.clone().find(|resource| manifest.is(resource));
            let resource =
                resource.or_else(|| resources.find(|resource| resource.is(&manifest.group, &manifest.kind)))?;
            Some(TargetSpec::named(resource.clone(), manifest.namespace.as_ref().unwrap_or(namespace), &manifest.name))
        };

        let HelmManifests { all: mut manifests, members: own_members, values } =
            read_revision(history, taken.number, requests).await?;
        let targets: Vec<_> = manifests.all().map(target_of).collect();
        for (body, target) in manifests.bodies_mut().zip(targets) {
            if let Some(target) = target {
                *body = without_unknown_fields(requests.transport, &target, body.take()).await;
            }
        }
        let settings = StoredSettings { helm_values: values, ..StoredSettings::default() };

        let mut all_members = vec![own_members];
        // An upgrade that has failed since can have created objects too.
        for failed in revisions.iter().filter(|revision| revision.number > taken.number) {
            all_members.push(read_revision(history, failed.number, requests).await?.members);
        }
        // A kind that is no longer served has no objects.
        let members =
            all_members.iter().flat_map(Manifests::all).filter_map(target_of).map(|target| Member::of(&target));
        let members: BTreeMap<_, _> = members.map(|member| (member.key(), member)).collect();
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
    fn add_to(&self, record: &mut Record) {
        if record.helm_record_uid.as_ref() != Some(&self.helm_record_uid) {
            record.take_over_from_helm(self.helm_record_uid.clone(), self.revision.clone(), self.members.clone());
        }
    }
}

pub fn was_deployed_by_helm(revision: &StoredRevision) -> bool {
    revision.runner == RUNNER
}

/// What one of Helm's revisions has.
struct HelmManifests {
    all: Manifests,
    members: Manifests,
    /// `None` if the user has given none.
    values: Option<Map<String, Value>>,
}

async fn read_revision(
    history: &HelmHistory,
    number: u32,
    requests: Requests<'_>,
) -> Result<HelmManifests, ResolveError> {
    let name = history.name_of(number);
    let Some((_, record)) = history.read(requests, number).await? else {
        return Err(failure(format!("{name} has just been deleted")));
    };
    let unreadable = |error| failure(format!("cannot take over {name}: {error}"));
    Ok(HelmManifests {
        all: record.manifests(&name).map_err(unreadable)?.without_repeats(&history.id.namespace),
        members: record.members(&name, &history.id.namespace).map_err(unreadable)?,
        values: record.config.filter(|values| !values.is_empty()),
    })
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
