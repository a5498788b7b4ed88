//! Finds out, before the first write of an apply, whether any of its writes would be refused.
//!
//! The objects are read first. If none exists there is nothing to harm, and if none would change there is nothing to
//! leave half done. Otherwise the server is given every write as a dry run.
//!
//! In between, `restart` adds to the manifests what `restart-on-change` needs, which depends on the live objects.

mod cause;
mod earlier_writes;
mod live;
mod release;
mod restart;
mod stuck_hooks;

use std::num::NonZeroU16;
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};
use kubesettle_core::internal::commands::has_same_content;
use kubesettle_core::internal::json::Json;
use kubesettle_core::internal::model::{NAMESPACES, Ownership, config_content, deletes_pvcs};
use kubesettle_core::internal::session::{ApplyRequest, DeleteRequest, Reply};
use kubesettle_core::internal::task::{Planned, Precheck, Replacement, Task};
use kubesettle_core::internal::write::{Autoscaling, WritePlanner, clean_manifest};

use self::cause::RefusalCause;
use self::earlier_writes::{EarlierWrites, may_be_down_until_written};
use self::live::Live;
pub use self::release::ReleaseCheck;
use super::api::{Discovery, Failure, RetryContext, Throttle, Transport, Unreachable, send_with_retries};
use super::write::{Autoscalers, DryRunCreate, Refusal, WriteOutcome, Writer, delete_call};
use crate::Cascade;

/// What the dry runs have shown of one write.
enum DryRunResult {
    Unchanged,
    Created,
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

pub struct WriteCheck<'a> {
    pub transport: &'a Transport,
    /// Passes on the reason for each retry.
    pub discovery: &'a Discovery,
    pub concurrency: NonZeroU16,
}

impl WriteCheck<'_> {
    /// Gives each object of an apply its forecast. Any other task stays as it is.
    pub async fn run(&self, task: &mut Task) -> Result<(), Unreachable> {
        let Task::Apply { objects, ownership, dry_run } = task else { return Ok(()) };
        // A lone write is its own check, unless the object that it replaces is deleted first.
        let checks_itself = *dry_run || matches!(&objects[..], [only] if only.replacement == Replacement::Never);
        if checks_itself && !objects.iter().any(restart::is_asked_of) {
            return Ok(());
        }
        let live = self.read_all(objects).await?;
        let restart_errors = self.add_restart_annotations(objects, &live, ownership).await?;
        if !checks_itself {
            self.forecast(objects, live, ownership).await?;
        }
        for (index, error) in restart_errors {
            objects[index].precheck = Precheck::Refused(error.to_string());
        }
        Ok(())
    }

    /// Returns the index and the cause of each write that would be refused.
    async fn forecast(
        &self,
        objects: &mut [Planned],
        live: Vec<Live>,
        ownership: &Ownership,
    ) -> Result<Vec<(usize, RefusalCause)>, Unreachable> {
        let mut can_harm = false;
        let mut changes_anything = false;
        for (planned, live) in objects.iter_mut().zip(&live) {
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
        if !can_harm || !changes_anything {
            return Ok(Vec::new());
        }

        let throttle = Throttle::new(self.concurrency);
        let writer = Writer { transport: self.transport, throttle: &throttle, autoscalers: &Autoscalers::default() };
        let ownership = Arc::new(ownership.clone());
        let dry_runs: Vec<_> = objects
            .iter()
            .zip(live)
            .map(|(planned, live)| self.dry_run(writer, planned, live, &ownership, objects))
            .collect();
        let results: Vec<_> = stream::iter(dry_runs).buffered(self.concurrency.get().into()).try_collect().await?;

        let earlier_writes = EarlierWrites::new(objects, &results);
        let mut forecasts = Vec::new();
        let mut refused = Vec::new();
        for (index, result) in results.iter().enumerate() {
            let DryRunResult::Refused(cause, refusal) = result else { continue };
            if earlier_writes.may_fix(self.transport, index, *cause, refusal).await {
                forecasts.push((index, Precheck::NeedsEarlierWrite));
            } else {
                forecasts.push((index, Precheck::Refused(refusal.reason.clone())));
                refused.push((index, *cause));
            }
        }
        for (index, precheck) in forecasts {
            objects[index].precheck = precheck;
        }
        Ok(refused)
    }

    async fn dry_run(
        &self,
        writer: Writer<'_>,
        planned: &Planned,
        live: Live,
        ownership: &Arc<Ownership>,
        all: &[Planned],
    ) -> Result<DryRunResult, Unreachable> {
        if planned.kind_is_new {
            return Ok(DryRunResult::Created);
        }
        if planned.unchanged().is_some() {
            return Ok(DryRunResult::Unchanged);
        }
        let should_give_up = |failure: &Failure| may_be_down_until_written(failure, planned, all);
        let live = if let Live::Present(live) = live { Some(live) } else { None };
        let is_terminating = live.as_ref().is_some_and(|live| live["metadata"]["deletionTimestamp"].is_string());
        if let Some(live) = &live
            && (is_terminating || matches!(planned.replacement, Replacement::EachRun(_)))
        {
            return self.check_replacement(planned, live, ownership, should_give_up).await;
        }
        let request = ApplyRequest {
            target: planned.target.clone(),
            body: cleaned(planned),
            ownership: ownership.clone(),
            dry_run: true,
            read_first: live.is_some(),
            autoscaling: planned.autoscaling,
            has_new_kind_or_namespace: false,
            has_changed_crd_or_quota: false,
            was_refused_before: false,
        };
        // Warnings and notes are left to the real write.
        let reply = |reply| {
            if let Reply::Retrying(reason) = reply {
                self.report_retry(planned, &reason);
            }
        };
        Ok(match (writer.write(request, live.clone(), &reply, should_give_up).await?, live) {
            (WriteOutcome::Accepted(applied), _) if applied.created => DryRunResult::Created,
            (WriteOutcome::Accepted(applied), Some(live)) if has_same_content(&live, &applied.object) => {
                DryRunResult::Unchanged
            }
            (WriteOutcome::Accepted(_), live) => DryRunResult::Changed { before: live.unwrap_or_default() },
            (WriteOutcome::Immutable(fields), _) if planned.replacement == Replacement::Never => {
                DryRunResult::Refused(RefusalCause::Immutable, Refusal::local(planned.with_recreate_advice(&fields)))
            }
            (WriteOutcome::Immutable(_), Some(live)) => {
                self.check_replacement(planned, &live, ownership, should_give_up).await?
            }
            (WriteOutcome::Immutable(_), None) => DryRunResult::Changed { before: Json::Null },
            (WriteOutcome::Refused(refusal), None) if refusal.code() == Some(404) => {
                match self.validate_in_default_namespace(planned, ownership, should_give_up).await? {
                    Some(invalid) => DryRunResult::Refused(RefusalCause::Unfixable, invalid.into()),
                    None => DryRunResult::Refused(RefusalCause::Missing, refusal),
                }
            }
            (WriteOutcome::Refused(refusal), _) => DryRunResult::refused(refusal),
        })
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
        let mut body = cleaned(planned);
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
            let deletion = DeleteRequest {
                target: target.clone(),
                uid: None,
                cascade: Cascade::Background,
                grace_period: None,
                dry_run: true,
            };
            let call = delete_call(&deletion);
            if let Err(failure) = self.send(planned, &should_give_up, || self.transport.fetch(&call)).await?
                && !failure.is_not_found(&target.name)
            {
                let reason = format!("the existing object cannot be deleted: {failure}");
                return Ok(DryRunResult::refused(Refusal::new(reason, failure)));
            }
        }
        let body = cleaned(planned);
        let check = || DryRunCreate::send(self.transport, target, &body, &ownership.manager);
        Ok(match self.send(planned, &should_give_up, check).await? {
            Ok(DryRunCreate::Accepted) => DryRunResult::Created,
            Ok(DryRunCreate::Refused(failure)) | Err(failure) => DryRunResult::refused(failure.into()),
        })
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

fn cleaned(planned: &Planned) -> Json {
    let mut body = planned.body.clone();
    clean_manifest(&planned.target.resource, &mut body);
    body
}

/// Notes whether a plain apply will do, and returns whether the write may change anything. It takes no request.
fn forecast_offline(planned: &mut Planned, live: &Live, ownership: &Ownership) -> bool {
    let Live::Present(live) = live else { return true };
    let manifest = cleaned(planned);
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
