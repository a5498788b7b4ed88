//! Finds out, before the first write of an apply, whether any of its writes would be refused. A diff makes the same check.
//!
//! The objects are read first. If none exists there is nothing to harm, and if none would change there is nothing to
//! leave half done. Otherwise, and always for a diff, the server is given every write as a dry run.
//!
//! In between, `restart` adds to the manifests what `restart-on-change` needs, which depends on the live objects.

mod cause;
mod crd_fields;
mod dry_run;
mod earlier_writes;
mod list_ahead;
mod live;
mod preview;
mod release;
mod restart;
mod stuck_hooks;

use std::collections::HashMap;
use std::num::NonZeroU16;

use kubesettle_core::internal::commands::has_same_content;
use kubesettle_core::internal::model::{NAMESPACES, Ownership, config_content};
use kubesettle_core::internal::task::{Live, Planned, Precheck, Replacement, Task};
use kubesettle_core::internal::write::{Autoscaling, WritePlanner};

pub use self::crd_fields::field_in_use;
use self::dry_run::{DryRun, DryRunResult};
use self::earlier_writes::EarlierWrites;
pub use self::preview::EarlierSteps;
pub use self::release::ReleaseCheck;
use self::restart::RestartError;
use super::api::{Discovery, Failure, RecentLists, RetryContext, Transport, Unreachable, send_with_retries};

/// Which dry runs a check makes.
#[derive(Clone, Copy, PartialEq)]
pub enum DryRuns {
    Never,
    /// Only if a refusal could leave the objects half changed.
    IfHarmful,
    /// All of them, and their results are kept.
    Always,
}

/// What a check has found out about each object, beyond what it notes in the object itself.
struct Findings {
    live: Vec<Live>,
    /// Empty if none were made.
    dry_runs: Vec<DryRun>,
    /// By the index of a workload, why it is not known whether its configuration has changed.
    unread: HashMap<usize, String>,
}

pub struct WriteCheck<'a> {
    pub transport: &'a Transport,
    /// Passes on the reason for each retry.
    pub discovery: &'a Discovery,
    pub concurrency: NonZeroU16,
    /// For the dry run of a plan.
    pub earlier_steps: Option<&'a EarlierSteps>,
    /// For the deploy of a release. The check uses these lists, and adds those that it reads.
    pub recent_lists: Option<&'a RecentLists>,
}

impl<'a> WriteCheck<'a> {
    pub fn new(transport: &'a Transport, discovery: &'a Discovery, concurrency: NonZeroU16) -> Self {
        Self { transport, discovery, concurrency, earlier_steps: None, recent_lists: None }
    }

    /// Gives each object of an apply its forecast. Any other task stays as it is.
    pub async fn run(&self, task: &mut Task) -> Result<(), Unreachable> {
        let Task::Apply { objects, ownership, dry_run } = task else { return Ok(()) };
        // A lone write is its own check, unless the object that it replaces is deleted first.
        let checks_itself = *dry_run || matches!(&objects[..], [only] if only.replacement == Replacement::Never);
        if checks_itself && !objects.iter().any(restart::is_asked_of) {
            return Ok(());
        }
        let dry_runs = if checks_itself { DryRuns::Never } else { DryRuns::IfHarmful };
        self.check(objects, ownership, None, dry_runs).await.map(drop)
    }

    /// Gives each object its presence and its forecast. An object that is unchanged gets no dry run.
    pub async fn run_for_release(
        &self,
        objects: &mut [Planned],
        ownership: &Ownership,
        release: &ReleaseCheck<'_>,
    ) -> Result<(), Unreachable> {
        let Findings { live, .. } = self.check(objects, ownership, Some(release), DryRuns::IfHarmful).await?;
        self.note_stuck_hooks(objects, &live).await
    }

    async fn check(
        &self,
        objects: &mut [Planned],
        ownership: &Ownership,
        release: Option<&ReleaseCheck<'_>>,
        which: DryRuns,
    ) -> Result<Findings, Unreachable> {
        let mut live = self.read_all(objects).await?;
        for (planned, live) in objects.iter_mut().zip(&live) {
            if let Live::Present(live) = live {
                planned.keep_scaled_replicas(live);
            }
        }
        let is_rollback = release.is_some_and(|release| release.is_rollback);
        if is_rollback {
            restart::extend_to_rollback(objects, &live);
        }
        let mut own_refusals = Vec::new();
        let mut unread = HashMap::new();
        for (index, error) in self.add_restart_annotations(objects, &live, ownership).await? {
            if matches!(error, RestartError::Unreadable(_) | RestartError::UnreadableOutside(_)) {
                unread.insert(index, error.to_string());
            }
            // It is better to go back without a restart than not at all.
            if !is_rollback && !matches!(error, RestartError::UnreadableOutside(_)) {
                own_refusals.push((index, error.to_string()));
            }
        }
        if let Some(release) = release {
            own_refusals.extend(release.note_presence(objects, &live, ownership));
        }

        let needs_dry_runs = match which {
            DryRuns::Never => false,
            DryRuns::IfHarmful => forecast_all_offline(objects, &live, ownership),
            DryRuns::Always => true,
        };
        let mut dry_runs = Vec::new();
        if needs_dry_runs {
            dry_runs = self.dry_run_all(objects, &mut live, ownership, which).await?;
            self.note_refusals(objects, &dry_runs, release).await;
        }
        for (index, reason) in own_refusals {
            objects[index].precheck = Precheck::Refused(reason);
        }
        Ok(Findings { live, dry_runs, unread })
    }

    async fn note_refusals(&self, objects: &mut [Planned], dry_runs: &[DryRun], release: Option<&ReleaseCheck<'_>>) {
        let earlier_writes = EarlierWrites::new(objects, dry_runs);
        let mut forecasts = Vec::new();
        for (index, DryRun { result, .. }) in dry_runs.iter().enumerate() {
            let DryRunResult::Refused(cause, refusal) = result else { continue };
            let may_be_fixed = self.earlier_steps.is_some_and(|steps| steps.may_fix(&objects[index], *cause))
                || earlier_writes.may_fix(self.transport, index, *cause, refusal).await;
            let precheck =
                if may_be_fixed { Precheck::NeedsEarlierWrite } else { Precheck::Refused(refusal.reason.clone()) };
            forecasts.push((index, precheck, *cause));
        }
        for (index, precheck, cause) in forecasts {
            objects[index].precheck = precheck;
            if let Some(release) = release {
                release.review_refusal(&mut objects[index], cause);
            }
        }
    }

    /// Sends a request about this object, with retries unless `should_give_up` holds for its failure.
    async fn send<T, Attempt: Future<Output = Result<T, Failure>>>(
        &self,
        planned: &Planned,
        should_give_up: impl Fn(&Failure) -> bool,
        attempt: impl Fn() -> Attempt,
    ) -> Result<Result<T, Failure>, Unreachable> {
        let attempt_or_give_up = || async {
            match attempt().await {
                Err(failure) if !should_give_up(&failure) => Err(failure),
                final_result => Ok(final_result),
            }
        };
        let on_retry = |reason: String| self.report_retry(planned, &reason);
        Ok(send_with_retries(self.transport, RetryContext::default(), attempt_or_give_up, on_retry).await?.flatten())
    }

    fn report_retry(&self, planned: &Planned, reason: &str) {
        let message = format!("cannot check the write of {}: {reason}", planned.target.reference());
        self.discovery.report_delay(message, "trying again");
    }
}

/// Returns whether a refusal could do harm: an object exists, and a write may change something.
fn forecast_all_offline(objects: &mut [Planned], live: &[Live], ownership: &Ownership) -> bool {
    let mut can_harm = false;
    let mut changes_anything = false;
    for (planned, live) in objects.iter_mut().zip(live) {
        let changes = planned.unchanged().is_none() && forecast_offline(planned, live, ownership);
        changes_anything |= changes;
        if let Live::Present(live) = live
            && changes
            && planned.checks_readers
        {
            planned.content_before = Some(config_content(live));
        }
        // A first install may well go into a namespace that is there already.
        can_harm |= *live != Live::Absent && (changes || planned.target.resource != NAMESPACES);
    }
    can_harm && changes_anything
}

/// Notes whether a plain apply will do, and returns whether the write may change anything. It takes no request.
fn forecast_offline(planned: &mut Planned, live: &Live, ownership: &Ownership) -> bool {
    let Live::Present(live) = live else { return true };
    let manifest = planned.cleaned_body();
    let subject = WritePlanner { resource: &planned.target.resource, manifest: &manifest, live, ownership };
    if subject.may_change_replicas() {
        return true;
    }
    let plan = subject.plan(Autoscaling::Off);
    if plan.is_plain_for(&manifest) && live["metadata"]["managedFields"].is_array() {
        planned.precheck = Precheck::Plain;
    }
    let is_terminating = live["metadata"]["deletionTimestamp"].is_string();
    is_terminating || plan.managed_fields.is_some() || !has_same_content(live, &plan.expected)
}
