//! Gives the server each write as a dry run, through the code that makes the real one.

use std::sync::{Arc, Mutex};

use futures::{StreamExt, TryStreamExt, stream};
use kubesettle_core::internal::commands::has_same_content;
use kubesettle_core::internal::json::Json;
use kubesettle_core::internal::model::{Ownership, deletes_pvcs};
use kubesettle_core::internal::session::{ApplyRequest, DeleteRequest, Reply};
use kubesettle_core::internal::task::{BACKUP_HAS_RUN, Live, Planned, Replacement};

use super::cause::RefusalCause;
use super::earlier_writes::may_be_down_until_written;
use super::{DryRuns, WriteCheck};
use crate::Cascade;
use crate::client::api::{Failure, Throttle, Unreachable};
use crate::client::write::{Autoscalers, DryRunCreate, Refusal, WriteOutcome, Writer, delete_call};
use crate::util::lock::locked;

/// How often a diff reads an object that someone changes between the read and the dry run.
const MAX_READS: usize = 4;

/// What the dry runs have shown of one write.
pub struct DryRun {
    pub result: DryRunResult,
    /// The object that the write would leave. Only a diff keeps it.
    pub object: Option<Json>,
    /// The server's warnings, and our own remarks. An apply leaves them to the real write.
    pub notes: Vec<String>,
}

pub enum DryRunResult {
    Unchanged,
    Created,
    /// The object that exists is deleted first.
    Replaced,
    Changed {
        /// Null if the object could not be read.
        before: Json,
    },
    Refused(RefusalCause, Refusal),
}

impl DryRunResult {
    fn refused(refusal: Refusal) -> Self {
        let cause = refusal.failure.as_ref().map_or(RefusalCause::Unfixable, RefusalCause::of);
        Self::Refused(cause, refusal)
    }
}

impl From<DryRunResult> for DryRun {
    fn from(result: DryRunResult) -> Self {
        Self { result, object: None, notes: Vec::new() }
    }
}

impl WriteCheck<'_> {
    /// Returns an item for each object. For a diff, `live` then has the very version that each dry run was made on.
    pub(super) async fn dry_run_all(
        &self,
        objects: &[Planned],
        live: &mut [Live],
        ownership: &Ownership,
        which: DryRuns,
    ) -> Result<Vec<DryRun>, Unreachable> {
        let throttle = Throttle::new(self.concurrency);
        let writer = Writer { transport: self.transport, throttle: &throttle, autoscalers: &Autoscalers::default() };
        let ownership = &Arc::new(ownership.clone());
        let mut dry_runs = Vec::new();
        for (index, live) in live.iter_mut().enumerate() {
            // The future of a dry run takes kilobytes. The inner box is allocated only when the dry run starts.
            dry_runs.push(async move {
                Box::pin(async {
                    if which == DryRuns::Always {
                        return self.dry_run_for_diff(writer, index, live, ownership, objects).await;
                    }
                    Ok(self.dry_run(writer, &objects[index], live, ownership, objects).await?.result.into())
                })
                .await
            });
        }
        stream::iter(dry_runs).buffered(self.concurrency.get().into()).try_collect().await
    }

    async fn dry_run_for_diff(
        &self,
        writer: Writer<'_>,
        index: usize,
        live: &mut Live,
        ownership: &Arc<Ownership>,
        objects: &[Planned],
    ) -> Result<DryRun, Unreachable> {
        let mut dry_run = self.dry_run(writer, &objects[index], live, ownership, objects).await?;
        for _ in 1..MAX_READS {
            if !dry_run.may_show_changes_of_others() {
                break;
            }
            (_, *live) = self.get(index, objects).await?;
            dry_run = self.dry_run(writer, &objects[index], live, ownership, objects).await?;
        }
        if matches!(dry_run.result, DryRunResult::Unchanged) && objects[index].body["status"].is_null() {
            // The server's reply is dropped for the live object, so that thousands of objects are not held twice.
            dry_run.object = if let Live::Present(live) = live { Some(live.clone()) } else { None };
        }
        Ok(dry_run)
    }

    async fn dry_run(
        &self,
        writer: Writer<'_>,
        planned: &Planned,
        live: &Live,
        ownership: &Arc<Ownership>,
        all: &[Planned],
    ) -> Result<DryRun, Unreachable> {
        if planned.kind_is_new || self.is_written_by_an_earlier_step(planned) {
            return Ok(DryRunResult::Created.into());
        }
        if planned.unchanged().is_some() || planned.is_left_out() {
            return Ok(DryRunResult::Unchanged.into());
        }
        let should_give_up = |failure: &Failure| may_be_down_until_written(failure, planned, all);
        let live = if let Live::Present(live) = live { Some(live) } else { None };
        let is_terminating = live.is_some_and(|live| live["metadata"]["deletionTimestamp"].is_string());
        if let Some(live) = live
            && (is_terminating || matches!(planned.replacement, Replacement::EachRun(_)))
        {
            return Ok(self.check_replacement(planned, live, ownership, should_give_up).await?.into());
        }
        let request = ApplyRequest {
            target: planned.target.clone(),
            body: planned.cleaned_body(),
            ownership: ownership.clone(),
            dry_run: true,
            read_first: live.is_some(),
            autoscaling: planned.autoscaling,
            has_new_kind_or_namespace: false,
            has_changed_crd_or_quota: false,
            was_refused_before: false,
        };
        let notes = Mutex::new(Vec::new());
        let reply = |reply| match reply {
            Reply::Retrying(reason) => self.report_retry(planned, &reason),
            Reply::Warning(warning) => locked(&notes).push(format!("the server warns: {warning}")),
            Reply::Note(note) => locked(&notes).push(note),
            _ => {}
        };
        let outcome = writer.write(request, live.cloned(), &reply, should_give_up).await?;
        let object = if let WriteOutcome::Accepted(applied) = &outcome { Some(applied.object.clone()) } else { None };
        let result = match (outcome, live) {
            (WriteOutcome::Accepted(applied), _) if applied.created => DryRunResult::Created,
            (WriteOutcome::Accepted(applied), Some(live)) if has_same_content(live, &applied.object) => {
                DryRunResult::Unchanged
            }
            (WriteOutcome::Accepted(_), live) => DryRunResult::Changed { before: live.cloned().unwrap_or_default() },
            (WriteOutcome::Immutable(fields), _) if planned.replacement == Replacement::Never => {
                DryRunResult::Refused(RefusalCause::Immutable, Refusal::local(planned.with_recreate_advice(&fields)))
            }
            (WriteOutcome::Immutable(_), Some(live)) => {
                self.check_replacement(planned, live, ownership, should_give_up).await?
            }
            (WriteOutcome::Immutable(_), None) => DryRunResult::Changed { before: Json::Null },
            (WriteOutcome::Refused(refusal), None) if refusal.code() == Some(404) => {
                match self.validate_in_default_namespace(planned, ownership, should_give_up).await? {
                    Some(invalid) => DryRunResult::Refused(RefusalCause::Unfixable, invalid.into()),
                    None => DryRunResult::Refused(RefusalCause::Missing, refusal),
                }
            }
            (WriteOutcome::Refused(refusal), _) => DryRunResult::refused(refusal),
        };
        Ok(DryRun { result, object, notes: locked(&notes).clone() })
    }

    /// Why an object whose namespace does not exist yet is invalid, if it is. Validation is the same in any namespace.
    async fn validate_in_default_namespace(
        &self,
        planned: &Planned,
        ownership: &Ownership,
        should_give_up: impl Fn(&Failure) -> bool,
    ) -> Result<Option<Failure>, Unreachable> {
        if planned.target.namespace.is_none() || !planned.target.resource.is_built_in() {
            return Ok(None);
        }
        let mut target = planned.target.clone();
        target.namespace = Some("default".to_owned());
        let mut body = planned.cleaned_body();
        body["metadata"]["namespace"] = "default".into();
        let check = || DryRunCreate::send(self.transport, &target, &body, &ownership.manager);
        Ok(match self.send(planned, should_give_up, check).await? {
            Ok(DryRunCreate::Refused(failure))
                if !failure.invalid_fields().is_empty() && !failure.is_admission_denial() =>
            {
                Some(failure)
            }
            _ => None,
        })
    }

    /// Checks the deletion of the object that exists, and the creation of the new one.
    async fn check_replacement(
        &self,
        planned: &Planned,
        live: &Json,
        ownership: &Ownership,
        should_give_up: impl Fn(&Failure) -> bool,
    ) -> Result<DryRunResult, Unreachable> {
        let target = &planned.target;
        if live["metadata"]["deletionTimestamp"].is_null() {
            if deletes_pvcs(&live["spec"], "whenDeleted") {
                let reason = "it cannot be recreated, as deleting it would delete its volumes";
                return Ok(DryRunResult::Refused(RefusalCause::Unfixable, Refusal::local(reason.to_owned())));
            }
            if planned.would_replace_a_backup(live) {
                return Ok(DryRunResult::Refused(RefusalCause::Unfixable, Refusal::local(BACKUP_HAS_RUN.to_owned())));
            }
            if let Some(failure) = self.dry_run_deletion(planned, &should_give_up).await? {
                let reason = format!("the existing object cannot be deleted: {failure}");
                return Ok(DryRunResult::refused(Refusal::new(reason, failure)));
            }
        }
        let body = planned.cleaned_body();
        let check = || DryRunCreate::send(self.transport, target, &body, &ownership.manager);
        Ok(match self.send(planned, &should_give_up, check).await? {
            Ok(DryRunCreate::Accepted) => DryRunResult::Replaced,
            Ok(DryRunCreate::Refused(failure)) | Err(failure) => DryRunResult::refused(failure.into()),
        })
    }

    /// Why the server would not delete the object, if it would not.
    pub(super) async fn dry_run_deletion(
        &self,
        planned: &Planned,
        should_give_up: impl Fn(&Failure) -> bool,
    ) -> Result<Option<Failure>, Unreachable> {
        let target = planned.target.clone();
        let call = delete_call(&DeleteRequest {
            target,
            uid: None,
            cascade: Cascade::Background,
            grace_period: None,
            dry_run: true,
        });
        let failure = self.send(planned, should_give_up, || self.transport.fetch(&call)).await?.err();
        Ok(failure.filter(|failure| !failure.is_not_found(&planned.target.name)))
    }
}

impl DryRun {
    /// A dry run keeps the `resourceVersion`. So another one shows that the object has been written since it was read.
    fn may_show_changes_of_others(&self) -> bool {
        let (DryRunResult::Changed { before }, Some(after)) = (&self.result, &self.object) else { return false };
        !before.is_null() && before["metadata"]["resourceVersion"] != after["metadata"]["resourceVersion"]
    }
}
