//! Carries out the writes of one event, and then the delete policies of its hooks.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::change_set::{ChangeSet, note_writes};
use super::decision::Purpose;
use super::stuck_pods::FreeingStuckPods;
use super::{Release, result_of};
use crate::commands::apply::Apply;
use crate::model::reference::ObjectKey;
use crate::rules::{History, Verdict, apply_policy};
use crate::session::release::WritesRequest;
use crate::session::{Ending, Session, reactive};
use crate::spec::annotations::{DeletePolicy, HookEvent};
use crate::task::apply::{ApplyMode, Planned, Precheck};
use crate::task::release::{DeploySettings, Prune, ReleaseAction};
use crate::{ObjectReport, Outcome, Report, Stage, State, WarningName};

/// The time for deleting hooks, if less than that is left.
const CLEANUP_LIMIT: Duration = Duration::from_secs(30);

impl Release<'_> {
    /// `revision` is the one whose manifests to take, or `None` for those of the command.
    pub(super) async fn change_set(
        &self,
        revision: Option<u32>,
        event: HookEvent,
        prune: Prune,
    ) -> Result<ChangeSet, Ending> {
        let run = format!("{}-{event}", self.spec.runner);
        let writes = self.calls().prepare(WritesRequest { revision, event, run, prune }).await?;
        Ok(ChangeSet::new(writes, event, &self.record))
    }

    /// Runs the hooks of an event that has no other objects. If there were any and they have succeeded, it returns how
    /// the deletions that their policies ask for have ended.
    pub(super) async fn run_hooks(
        &mut self,
        revision: Option<u32>,
        event: HookEvent,
        stage: Stage,
    ) -> Result<Option<Result<(), Ending>>, Ending> {
        let changes = self.change_set(revision, event, Prune::Never).await?;
        if changes.objects.is_empty() {
            return Ok(None);
        }
        if !changes.is_refused() {
            changes.add_members(&mut self.record, self.revision.unwrap_or_default());
            self.save().await?;
        }
        let hooks = hooks_of(&changes);
        let report = self.write(changes, stage).await;
        let cleanup = self.follow_delete_policies(&hooks, &report).await;
        result_of(&report).map(|()| Some(cleanup))
    }

    /// Writes the objects and waits for them. The stored record must list them by now, unless a write is refused.
    pub(super) async fn write(&mut self, changes: ChangeSet, stage: Stage) -> Report {
        let restored = changes.restored_revision(&self.record, self.rollback_to);
        let ChangeSet { mut objects, ownership, .. } = changes;
        self.begin_stage(stage);
        let session = self.stage_session();
        let left: Vec<_> = objects.iter_mut().filter_map(|planned| leave_if_unchangeable(planned, &session)).collect();
        // The time from which containers count as stale is this release's alone.
        let plan_check = if restored.is_none() { self.plan_check.as_ref() } else { None };
        let stale_config = plan_check.cloned().unwrap_or_default();
        if let Some(time) = restored.and_then(|number| self.record.end_of_revision(number, self.revision)) {
            stale_config.ignore_containers_started_by(time);
        }
        let mut apply = Apply::new(objects, ownership, self.spec.is_dry_run(), session.settings().concurrency)
            .noting_readers_in(&stale_config);
        if let ReleaseAction::Deploy(DeploySettings { creates_namespace: true, dry_run: true, .. }) = self.spec.action {
            apply.expect_namespace(&self.spec.id.namespace);
        }
        let mut report = match self.rollback_to {
            Some(_) => reactive::run(&session, &mut FreeingStuckPods::new(apply)).await,
            None => reactive::run(&session, &mut apply).await,
        };
        if plan_check.is_none() {
            stale_config.check(&session, &mut report).await;
        }
        note_writes(&mut self.record, &report.objects);
        if report.outcome == Outcome::Settled && left.iter().any(|object| !object.settled) {
            report.outcome = Outcome::Failed;
        }
        report.objects.extend(left);
        self.objects.extend_from_slice(&report.objects);
        self.end_stage(stage, &result_of(&report));
        report
    }

    /// Deletes the hooks that ask for it. The report has their logs by now.
    pub(super) async fn follow_delete_policies(&mut self, hooks: &Hooks, report: &Report) -> Result<(), Ending> {
        let has_ended = matches!(report.outcome, Outcome::Settled | Outcome::Failed | Outcome::TimedOut);
        if !has_ended || self.spec.is_dry_run() {
            return Ok(());
        }
        let mut due = BTreeSet::new();
        // A hook of two phases has two reports, and the later one decides.
        for object in report.objects.iter().filter(|object| object.change.is_some()) {
            let key = object.object.object_key();
            let Some(policy) = hooks.get(&key) else { continue };
            let is_due = if object.settled {
                policy.on_success && (report.outcome == Outcome::Settled || !policy.needs_whole_success)
            } else {
                policy.on_failure && (object.state == State::Failed || report.outcome == Outcome::TimedOut)
            };
            if is_due {
                due.insert(key);
            } else {
                due.remove(&key);
            }
        }
        let due = self.members_where(|member| member.is_hook && due.contains(&member.key()));
        let session = self.session.clone();
        self.allow_at_least(CLEANUP_LIMIT);
        let result = self.remove(due, Purpose::HookPolicy).await;
        self.session = session;
        result
    }
}

pub type Hooks = BTreeMap<ObjectKey, DeletePolicy>;

pub fn hooks_of(changes: &ChangeSet) -> Hooks {
    changes.objects.iter().filter_map(|planned| Some((planned.target.object_key(), planned.hook?))).collect()
}

/// Takes an object that cannot go back out of a rollback, so that the others still do. Returns its report.
fn leave_if_unchangeable(planned: &mut Planned, session: &Session) -> Option<ObjectReport> {
    let Precheck::Unchangeable(reason) = &planned.precheck else { return None };
    planned.mode = ApplyMode::Nothing;
    let target = &planned.target;
    let verdict = if planned.may_stay_in_a_rollback() {
        Verdict::unjudged("it was left as it is").warn(WarningName::NotRolledBack, reason)
    } else {
        Verdict::failed(format!("it cannot go back, and was left as it is: {reason}"))
    };
    let strictness = &session.settings().criteria.strictness;
    Some(target.report(apply_policy(verdict, strictness, &mut History::default(), session.now().moment)))
}
