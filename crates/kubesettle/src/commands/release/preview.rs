//! What a deploy or a rollback would change. It takes the same steps as the release does, up to its first write.

use kubesettle_core::internal::commands::{ChangeSet, Decision};
use kubesettle_core::internal::diff::{CheckedWrite, EarlierManifests, ObjectChange, Preview, Settings, WriteContext};
use kubesettle_core::internal::json::Json;
use kubesettle_core::internal::ordering::Phase;
use kubesettle_core::internal::redaction::Redactor;
use kubesettle_core::internal::session::WritesRequest;
use kubesettle_core::internal::spec::HookEvent;
use kubesettle_core::internal::task::{DeploySettings, Record, ReleaseAction, ReleaseSpec};

use super::failure;
use super::tasks::ReleaseTasks;
use crate::client::api::Discovery;
use crate::client::check::{DryRuns, WriteCheck};
use crate::client::release::{StoreError, inspect};
use crate::client::resolve::ResolveError;
use crate::commands::preview::{RUN, check_digest, digest_of};
use crate::input::manifest::redactor;
use crate::util::lock::locked;
use crate::{DiffAction, DiffDigest, InputError, Prune};

/// A digest that was found to hold, with the record as it was then.
pub struct Approval {
    digest: DiffDigest,
    spec: ReleaseSpec,
    record: Record,
}

/// One preview of one release.
struct ReleasePreview<'a> {
    tasks: &'a ReleaseTasks,
    spec: &'a ReleaseSpec,
    check: &'a WriteCheck<'a>,
    dry_runs: DryRuns,
    record: Record,
    settings: DeploySettings,
    /// The revision whose manifests to take. `None` for those of the command.
    revision: Option<u32>,
}

impl ReleaseTasks {
    /// Reads the record for a diff. Returns the reason if the user may not, since all but the prune can still be shown.
    pub async fn read_for_diff(&self, discovery: &Discovery) -> Result<Option<String>, ResolveError> {
        let requests = self.requests(discovery);
        let (record, helm) = tokio::join!(self.store.load(requests), self.list_helm(requests));
        match record {
            Ok(record) => self.check_helm(helm, &record, requests).await.map(|_| None),
            Err(StoreError::Unreadable { failure, .. }) if failure.is_server_status(&[403]) => Ok(Some(format!(
                "what would be pruned is not known, as this user may not get secret/{}, the release's record",
                self.store.id.object_name()
            ))),
            Err(error) => Err(error.into()),
        }
    }

    /// The changes against the record as it was last read, and their digest. `unread` is from [`Self::read_for_diff`].
    pub async fn diff(
        &self,
        spec: &ReleaseSpec,
        unread: Option<String>,
        check: &WriteCheck<'_>,
    ) -> Result<(Preview, Option<DiffDigest>), ResolveError> {
        let release = ReleasePreview::new(self, spec, check, DryRuns::Always).await?;
        let preview = release.changes(unread).await?;
        // The dry run of a plan has no digest.
        let digest = if check.earlier_steps.is_none() { digest_of(&preview, &release.redactor().await?) } else { None };
        Ok((preview, digest))
    }

    /// Ends the command unless the changes are those of the digest. It comes before the lock, so that nothing is written.
    pub async fn approve(
        &self,
        spec: ReleaseSpec,
        digest: DiffDigest,
        discovery: &Discovery,
    ) -> Result<(), ResolveError> {
        let check = self.write_check(discovery);
        let release = ReleasePreview::new(self, &spec, &check, DryRuns::Never).await?;
        check_digest(&release.changes(None).await?, &release.redactor().await?, &digest)?;
        let record = release.record;
        *locked(&self.approval) = Some(Approval { digest, spec, record });
        Ok(())
    }

    /// Another runner may have deployed while this one was waiting for the lock. `record` was read under the lock.
    pub(super) async fn check_approval_again(
        &self,
        record: &Record,
        discovery: &Discovery,
    ) -> Result<(), ResolveError> {
        let approval = locked(&self.approval).take();
        if let Some(Approval { digest, spec, record: earlier }) = approval
            && earlier != *record
        {
            self.approve(spec, digest, discovery).await?;
            locked(&self.approval).take();
        }
        Ok(())
    }
}

impl<'a> ReleasePreview<'a> {
    async fn new(
        tasks: &'a ReleaseTasks,
        spec: &'a ReleaseSpec,
        check: &'a WriteCheck<'a>,
        dry_runs: DryRuns,
    ) -> Result<Self, ResolveError> {
        let record = tasks.store.record().await;
        let (revision, settings) = match spec.action {
            ReleaseAction::Deploy(settings) => (None, settings),
            ReleaseAction::Rollback { to, settings } => {
                let target = record.rollback_target(to).map_err(|error| failure(format!("{} {error}", spec.id)))?;
                (Some(target.number), settings)
            }
            ReleaseAction::Delete { .. } => return Err(InputError::new("a deletion has no diff").into()),
        };
        Ok(Self { tasks, spec, check, dry_runs, record, settings, revision })
    }

    /// Knows the secrets of the manifests that are deployed, and no others.
    async fn redactor(&self) -> Result<Redactor, ResolveError> {
        let (manifests, settings) = self.tasks.manifests_of(self.revision, self.check.discovery).await?;
        Ok(redactor([&manifests], settings.secret_values))
    }

    async fn changes(&self, unread: Option<String>) -> Result<Preview, ResolveError> {
        let event = if self.revision.is_some() { HookEvent::Rollback } else { self.settings.event_for(&self.record) };
        let (mut set, mut checked) = self.change_set(event, self.dry_runs).await?;
        if set.must_be_an_upgrade(&self.settings, &self.record) {
            (set, checked) = self.change_set(HookEvent::Upgrade, self.dry_runs).await?;
        }
        let runs_tests = self.settings.runs_tests && !self.spec.rechecks_a_complete_step(&self.record);
        let has_hooks = runs_tests || set.objects.iter().any(|planned| planned.is_for_each_revision());
        let needs_earlier = unread.is_none() && (has_hooks || !set.dropped.is_empty());
        let earlier = if needs_earlier { self.earlier_manifests().await } else { None };
        let context = WriteContext { ownership: &set.ownership, is_release: true, earlier: earlier.as_ref() };

        let mut changes = ObjectChange::of_writes(&set.objects, checked, &context);
        // A test may need what the deploy creates, even its kind, so the server cannot check it now.
        if runs_tests && let Ok((mut tests, checked)) = self.change_set(HookEvent::Test, DryRuns::Never).await {
            for planned in &mut tests.objects {
                planned.order.wave.phase = Phase::Post;
            }
            changes.extend(ObjectChange::of_writes(&tests.objects, checked, &context));
        }
        let mut dropped = self.prune(&set, &changes).await?;
        if let Some(earlier) = &earlier {
            dropped.iter_mut().for_each(|dropped| dropped.note_earlier_manifests(earlier, &changes));
        }
        changes.extend(dropped);
        let restored = set.restored_revision(&self.record, self.revision);
        Ok(Preview {
            changes,
            unread: Vec::from_iter(unread),
            effects: Vec::from_iter(self.revision.map(|number| format!("the release goes back to revision {number}"))),
            settings: Settings {
                prunes_first: self.settings.prune == Prune::First,
                restores_configuration_of: restored.and_then(|number| self.record.end_of_revision(number, None)),
            },
        })
    }

    async fn change_set(
        &self,
        event: HookEvent,
        dry_runs: DryRuns,
    ) -> Result<(ChangeSet, Vec<CheckedWrite>), ResolveError> {
        let request = WritesRequest { revision: self.revision, event, run: RUN.to_owned(), prune: self.settings.prune };
        let mut writes = self.tasks.unchecked_writes(&request, &self.record, self.check.discovery).await?;
        self.spec.resume(&mut writes.objects, &self.record);
        let release = self.tasks.release_check(&request, &self.record);
        let checked =
            self.check.preview_writes(&mut writes.objects, &writes.ownership, Some(&release), dry_runs).await?;
        Ok((ChangeSet::new(writes, event, &self.record), checked))
    }

    /// `None` if they are damaged.
    async fn earlier_manifests(&self) -> Option<EarlierManifests> {
        let Some(settled) = self.record.last_settled() else { return Some(EarlierManifests::default()) };
        let (manifests, _) = self.tasks.stored_manifests(settled.number, self.check.discovery).await.ok()?;
        Some(EarlierManifests(manifests.all().map(|manifest| manifest.body.clone()).collect()))
    }

    /// What happens to the members that the manifests no longer have.
    async fn prune(&self, set: &ChangeSet, written: &[ObjectChange]) -> Result<Vec<ObjectChange>, ResolveError> {
        let members = set.dropped_members(&self.record);
        let found = inspect(self.tasks.requests(self.check.discovery), &members).await?;
        let written = written.iter().map(|change| (change.target.reference(), &change.after));
        let decisions = set.decide_on_dropped(&self.record, found, &self.spec.id.mark(), written);

        let mut deleted = Vec::new();
        let mut others = Vec::new();
        for (member, decision) in members.iter().zip(decisions) {
            let target = member.target(member.guess_resource());
            let reason = match decision {
                Decision::AlreadyGone => continue,
                _ if self.settings.prune == Prune::Never => "this run does not prune".to_owned(),
                Decision::Keep(reason) => reason,
                Decision::InUse(pod) => format!("pod {pod} uses it"),
                Decision::Forget(reason) => format!("{reason}, so it leaves the release"),
                Decision::Unreadable(_) => {
                    others.push(ObjectChange::unknown(target));
                    continue;
                }
                Decision::Delete(resource, _) => {
                    deleted.push(member.target(resource));
                    continue;
                }
            };
            others.push(ObjectChange::kept(target, Json::Null, reason));
        }
        let mut changes = self.check.preview_deletions(deleted, DiffAction::Prune, self.dry_runs).await?;
        changes.extend(others);
        Ok(changes)
    }
}
