//! The stages of a release's deletion.

use super::Release;
use super::decision::Purpose;
use crate::session::Ending;
use crate::spec::annotations::HookEvent;
use crate::task::delete::DeleteSettings;
use crate::{Report, Stage};

impl Release<'_> {
    pub(super) async fn uninstall(mut self, settings: DeleteSettings, runs_hooks: bool) -> Report {
        let result = if self.spec.is_dry_run() {
            self.remove(self.members_where(|_| true), Purpose::Delete(settings)).await
        } else {
            self.delete_all(settings, runs_hooks).await
        };
        self.into_report(result)
    }

    async fn delete_all(&mut self, settings: DeleteSettings, runs_hooks: bool) -> Result<(), Ending> {
        let latest = self.record.revisions.last().map(|revision| revision.number);
        let hooks_from = if runs_hooks { latest } else { None };
        if hooks_from.is_some() && !self.record.is_being_deleted {
            self.run_hooks(hooks_from, HookEvent::PreDelete, Stage::PreDeleteHooks).await?;
        }
        self.record.is_being_deleted = true;
        self.save().await?;
        self.remove(self.members_where(|_| true), Purpose::Delete(settings)).await?;

        if hooks_from.is_some()
            && self.run_hooks(hooks_from, HookEvent::PostDelete, Stage::PostDeleteHooks).await?.is_some()
        {
            self.remove(self.members_where(|member| member.is_hook), Purpose::Delete(settings)).await?;
        }

        // The manifests go in any case, as they have the values of Secrets. What was kept stays listed.
        self.record.revisions.clear();
        for member in &mut self.record.members {
            member.since = 0;
        }
        self.save().await?;
        if self.record.is_empty() {
            return self.calls().remove().await;
        }
        self.calls().clean().await;
        Ok(())
    }
}
