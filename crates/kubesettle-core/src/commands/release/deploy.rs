//! The stages of a new revision.

use std::collections::BTreeSet;
use std::time::Duration;

use super::change_set::ChangeSet;
use super::decision::Purpose;
use super::rollback::with_rollback;
use super::writing::hooks_of;
use super::{Release, result_of};
use crate::model::reference::ObjectKey;
use crate::session::{Ending, Progress, join};
use crate::spec::annotations::HookEvent;
use crate::task::release::record::StoredRevision;
use crate::task::release::{DeploySettings, Prune};
use crate::{Report, RevisionStatus, Stage};

/// The time for the hooks that follow a failure, if less than that is left.
const FAILURE_HOOKS_LIMIT: Duration = Duration::from_secs(300);

/// Which manifests a revision has, and what it may prune.
pub struct Source {
    /// The revision whose manifests to take. `None` for those of the command.
    pub revision: Option<u32>,
    pub event: HookEvent,
    /// Only the members that revisions after this one have added are pruned.
    pub prunes_after: Option<u32>,
}

impl Release<'_> {
    pub(super) async fn deploy(mut self, settings: &DeploySettings) -> Report {
        let mut settings = *settings;
        if self.spec.rechecks_a_complete_step(&self.record) {
            // There is nothing new to test, and a rollback would only undo what later steps have done.
            settings.runs_tests = false;
            settings.rollback_within = None;
        }
        let last_settled = self.record.last_settled().map(|revision| revision.number);
        let event = settings.event_for(&self.record);
        let result = self.run_revision(Source { revision: None, event, prunes_after: None }, &settings).await;

        let (Some(failed), Some(limit)) = (self.failed_revision(), settings.rollback_within) else {
            return self.into_report(result);
        };
        let rollback = self.undo_within(limit, failed, last_settled, settings.prune).await;
        with_rollback(self.into_report(result), rollback, last_settled)
    }

    /// The revision that this change has added, if it has failed and the command may still write.
    fn failed_revision(&self) -> Option<u32> {
        let revision = self.record.revision(self.revision?)?;
        let has_failed = matches!(revision.status, RevisionStatus::Failed | RevisionStatus::TimedOut);
        if has_failed && !self.session.is_halted() { Some(revision.number) } else { None }
    }

    async fn changes_of(&self, source: &Source, settings: &DeploySettings) -> Result<ChangeSet, Ending> {
        let mut changes = self.change_set(source.revision, source.event, settings.prune).await?;
        if changes.must_be_an_upgrade(settings, &self.record) {
            changes = self.change_set(source.revision, HookEvent::Upgrade, settings.prune).await?;
        }
        if source.revision.is_none() {
            self.spec.resume(&mut changes.objects, &self.record);
        }
        Ok(changes)
    }

    pub(super) async fn run_revision(&mut self, source: Source, settings: &DeploySettings) -> Result<(), Ending> {
        let changes = self.changes_of(&source, settings).await?;
        if changes.is_refused() {
            return result_of(&self.write(changes, Stage::Apply).await);
        }
        if settings.dry_run {
            let dropped = changes.dropped.clone();
            let checked = result_of(&self.write(changes, Stage::Apply).await);
            return checked.and(self.prune(&dropped, settings.prune).await);
        }

        self.begin_revision(&changes, source.revision).await?;
        let mut to_prune = changes.dropped.clone();
        if let Some(settled) = source.prunes_after {
            for member in self.record.members.iter().filter(|member| member.since <= settled) {
                to_prune.remove(&member.key());
            }
        }
        let calls = self.calls();
        let stages = self.run_stages(changes, &to_prune, source.revision, settings);
        let ((status, mut result), ()) = join(stages, calls.clean()).await;

        let saved = self.finish_revision(status, &result).await;
        if self.failed_revision().is_some() {
            self.run_failure_hooks(source.revision).await;
        }
        match (&mut result, saved) {
            (Err(_), Err(unsaved)) => self.notify(unsaved.cause.unwrap_or_default()),
            (Ok(()), saved) => result = saved,
            (Err(_), Ok(())) => {}
        }
        result
    }

    /// Saves the attempt, with every object that it may write.
    async fn begin_revision(&mut self, changes: &ChangeSet, from: Option<u32>) -> Result<(), Ending> {
        let step = if from.is_none() { self.spec.step.as_ref() } else { None };
        let revision = StoredRevision {
            plan_run: step.map(|step| step.run.clone()),
            rollback_to: from,
            runner: self.spec.runner.clone(),
            field_manager: changes.ownership.manager.clone(),
            started_at: self.server_time(),
            manifests: from.and_then(|number| self.record.revision(number)?.manifests.clone()),
            ..StoredRevision::default()
        };
        let number = self.record.add_revision(revision);
        changes.add_members(&mut self.record, number);
        self.save().await?;
        self.revision = Some(number);
        Ok(())
    }

    async fn run_stages(
        &mut self,
        changes: ChangeSet,
        to_prune: &BTreeSet<ObjectKey>,
        hooks_from: Option<u32>,
        settings: &DeploySettings,
    ) -> (RevisionStatus, Result<(), Ending>) {
        let failed = |ending: Ending| (RevisionStatus::of(ending.outcome), Err(ending));
        if settings.prune == Prune::First {
            let members = self.members_where(|member| to_prune.contains(&member.key()));
            if let Err(ending) = self.remove(members, Purpose::PruneFirst).await {
                return failed(ending);
            }
        }

        let hooks = hooks_of(&changes);
        let dropped = changes.dropped.clone();
        self.session.report_progress(|| Progress::Writing(changes.objects.clone(), changes.ownership.clone()));
        let report = self.write(changes, Stage::Apply).await;
        let mut cleanups = self.follow_delete_policies(&hooks, &report).await;
        if let Err(ending) = result_of(&report) {
            return failed(ending);
        }
        if settings.runs_tests {
            match self.run_hooks(hooks_from, HookEvent::Test, Stage::Test).await {
                Ok(None) => self.notify("the manifests have no test hook".to_owned()),
                Ok(Some(cleanup)) => cleanups = cleanups.and(cleanup),
                Err(ending) => return failed(ending),
            }
        }

        // What the revision has, and has written, is the release's own from now on.
        for member in self.record.members.iter_mut().filter(|member| !dropped.contains(&member.key())) {
            member.is_adopted &= member.pending_write.is_some();
        }
        // The revision serves from here on, so an object that will not go is no reason to roll it back.
        let result = cleanups.and(self.prune(to_prune, settings.prune).await);
        (if result.is_ok() { RevisionStatus::Settled } else { RevisionStatus::Unpruned }, result)
    }

    async fn prune(&mut self, dropped: &BTreeSet<ObjectKey>, when: Prune) -> Result<(), Ending> {
        let members = self.members_where(|member| dropped.contains(&member.key()));
        if when != Prune::Never {
            return self.remove(members, Purpose::Prune).await;
        }
        for member in members {
            self.objects.push(self.kept(&member, "it has left the manifests, and this run does not prune"));
        }
        Ok(())
    }

    async fn finish_revision(&mut self, status: RevisionStatus, result: &Result<(), Ending>) -> Result<(), Ending> {
        let finished_at = self.server_time();
        if let Some(revision) = self.record.revisions.last_mut() {
            revision.status = status;
            revision.finished_at = finished_at;
            if let Err(ending) = result {
                revision.note_diagnosis(ending.cause.as_deref(), &self.objects);
            }
        }
        self.record = self.calls().save_ending(&self.record).await?;
        Ok(())
    }

    /// Their own failure changes nothing, as the deploy has failed already. Its stage and its objects show it.
    async fn run_failure_hooks(&mut self, from: Option<u32>) {
        self.allow_at_least(FAILURE_HOOKS_LIMIT);
        let result = self.run_hooks(from, HookEvent::Failure, Stage::FailureHooks).await;
        if let Err(Ending { cause: Some(cause), .. }) = result {
            self.notify(format!("the hooks for a failure have not succeeded: {cause}"));
        }
    }

    fn server_time(&self) -> Option<String> {
        self.session.now().server.map(|time| format!("{time:.0}"))
    }
}
