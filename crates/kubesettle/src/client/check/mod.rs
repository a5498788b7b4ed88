//! Finds out, before the first write of an apply, whether any of its writes would be refused.
//!
//! The objects are read first. If none exists there is nothing to harm, and if none would change there is nothing to
//! leave half done. Otherwise the server is given every write as a dry run.

mod cure;
mod reading;

use std::num::NonZeroU16;
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};
use kubesettle_core::internal::commands::{Forecast, Planned, Replacement, Task, has_same_content};
use kubesettle_core::internal::json::Json;
use kubesettle_core::internal::model::{NAMESPACES, Ownership, deletes_claims};
use kubesettle_core::internal::session::{ApplyRequest, DeleteRequest, Reply};
use kubesettle_core::internal::write::{Autoscaling, Subject, clean_manifest};

use self::cure::{Cause, Cures};
use self::reading::Live;
use super::api::{Circumstances, Discovery, Failure, GaveUp, Retry, Throttle, Transport, Unreachable};
use super::write;
use super::write::{Autoscalers, Creation, Ending, Writer};
use crate::Cascade;

/// What the dry runs have shown of one write.
enum Finding {
    Unchanged,
    Created,
    Changed {
        /// Null if the object could not be read.
        before: Json,
    },
    Refused(Cause, String),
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
        let Task::Apply { objects, ownership, dry_run: false } = task else { return Ok(()) };
        // A lone write is its own check, unless the object that it replaces is deleted first.
        if matches!(&objects[..], [only] if only.replacement == Replacement::Never) {
            return Ok(());
        }
        let live = self.read_all(objects).await?;
        let mut can_harm = false;
        let mut changes_anything = false;
        for (planned, live) in objects.iter_mut().zip(&live) {
            let changes = foresee(planned, live, ownership);
            changes_anything |= changes;
            // A first install may well go into a namespace that is there already.
            can_harm |= *live != Live::Absent && (changes || planned.target.resource != NAMESPACES);
        }
        if !can_harm || !changes_anything {
            return Ok(());
        }

        let throttle = Throttle::new(self.concurrency);
        let writer = Writer { transport: self.transport, throttle: &throttle, autoscalers: &Autoscalers::default() };
        let ownership = Arc::new(ownership.clone());
        let dry_runs: Vec<_> = objects
            .iter()
            .zip(live)
            .map(|(planned, live)| self.dry_run(writer, planned, live, &ownership, objects))
            .collect();
        let findings: Vec<_> = stream::iter(dry_runs).buffered(self.concurrency.get().into()).try_collect().await?;

        let cures = Cures::among(objects, &findings);
        let mut forecasts = Vec::new();
        for (index, finding) in findings.iter().enumerate() {
            let Finding::Refused(cause, reason) = finding else { continue };
            if cures.may_cure(self.transport, index, *cause, reason).await {
                forecasts.push((index, Forecast::NeedsEarlierWrite));
            } else {
                forecasts.push((index, Forecast::Refused(reason.clone())));
            }
        }
        for (index, forecast) in forecasts {
            objects[index].forecast = forecast;
        }
        Ok(())
    }

    async fn dry_run(
        &self,
        writer: Writer<'_>,
        planned: &Planned,
        live: Live,
        ownership: &Arc<Ownership>,
        all: &[Planned],
    ) -> Result<Finding, Unreachable> {
        if planned.kind_is_new {
            return Ok(Finding::Created);
        }
        let gives_up = |failure: &Failure| cure::may_be_down_until_written(failure, planned, all);
        let live = if let Live::Present(live) = live { Some(live) } else { None };
        let is_going = live.as_ref().is_some_and(|live| live["metadata"]["deletionTimestamp"].is_string());
        if let Some(live) = &live
            && (is_going || matches!(planned.replacement, Replacement::EachRun(_)))
        {
            return self.replacement(planned, live, ownership, gives_up).await;
        }
        let request = ApplyRequest {
            target: planned.target.clone(),
            body: cleaned(planned),
            ownership: ownership.clone(),
            dry_run: true,
            read_first: live.is_some(),
            autoscaling: planned.autoscaling,
            rests_on_this_run: false,
            follows_a_change: false,
            was_refused_before: false,
        };
        let reply = |reply| self.tell_of(planned, reply);
        Ok(match (writer.write(request, live.clone(), &reply, gives_up).await?, live) {
            (Ending::Accepted(applied), _) if applied.created => Finding::Created,
            (Ending::Accepted(applied), Some(live)) if has_same_content(&live, &applied.object) => Finding::Unchanged,
            (Ending::Accepted(_), live) => Finding::Changed { before: live.unwrap_or_default() },
            (Ending::Immutable(fields), _) if planned.replacement == Replacement::Never => {
                Finding::Refused(Cause::Immutable, planned.with_recreate_advice(&fields))
            }
            (Ending::Immutable(_), Some(live)) => self.replacement(planned, &live, ownership, gives_up).await?,
            (Ending::Immutable(_), None) => Finding::Changed { before: Json::Null },
            (Ending::Refused { reason, failure: Some(failure) }, None) if failure.code() == Some(404) => {
                match self.invalid_elsewhere(planned, ownership, gives_up).await? {
                    Some(invalid) => Finding::Refused(Cause::Lasting, invalid),
                    None => Finding::Refused(Cause::Missing, reason),
                }
            }
            (Ending::Refused { reason, failure }, _) => Finding::Refused(Cause::of(failure.as_ref()), reason),
        })
    }

    /// Why an object whose namespace does not exist yet is invalid, if it is. Validation is the same in any namespace.
    async fn invalid_elsewhere(
        &self,
        planned: &Planned,
        ownership: &Ownership,
        gives_up: impl Fn(&Failure) -> bool,
    ) -> Result<Option<String>, Unreachable> {
        if planned.target.namespace.is_none() || !planned.target.resource.is_built_in() {
            return Ok(None);
        }
        let mut target = planned.target.clone();
        target.namespace = Some("default".to_owned());
        let mut body = cleaned(planned);
        body["metadata"]["namespace"] = "default".into();
        let check = || Creation::check(self.transport, &target, &body, &ownership.manager);
        Ok(match self.retried(planned, gives_up, check).await? {
            Ok(Creation::Refused(failure)) if !failure.invalid_fields().is_empty() && !failure.is_a_denial() => {
                Some(failure.to_string())
            }
            _ => None,
        })
    }

    /// Checks the deletion of the object that exists, and the creation of the new one.
    async fn replacement(
        &self,
        planned: &Planned,
        live: &Json,
        ownership: &Ownership,
        gives_up: impl Fn(&Failure) -> bool,
    ) -> Result<Finding, Unreachable> {
        let target = &planned.target;
        if live["metadata"]["deletionTimestamp"].is_null() {
            if deletes_claims(&live["spec"], "whenDeleted") {
                let reason = "it cannot be recreated, as deleting it would delete its volumes";
                return Ok(Finding::Refused(Cause::Lasting, reason.to_owned()));
            }
            let deletion = DeleteRequest {
                target: target.clone(),
                uid: None,
                cascade: Cascade::Background,
                grace_period: None,
                dry_run: true,
            };
            let call = write::deletion(&deletion);
            if let Err(failure) = self.retried(planned, &gives_up, || self.transport.fetch(&call)).await?
                && !failure.is_absence_of(&target.name)
            {
                let reason = format!("the one before cannot be deleted: {failure}");
                return Ok(Finding::Refused(Cause::of(Some(&failure)), reason));
            }
        }
        let body = cleaned(planned);
        let check = || Creation::check(self.transport, target, &body, &ownership.manager);
        Ok(match self.retried(planned, &gives_up, check).await? {
            Ok(Creation::Accepted) => Finding::Created,
            Ok(Creation::Refused(failure)) | Err(failure) => {
                Finding::Refused(Cause::of(Some(&failure)), failure.to_string())
            }
        })
    }

    /// The answer to a request about this object, or its last failure.
    async fn retried<T, Attempt: Future<Output = Result<T, Failure>>>(
        &self,
        planned: &Planned,
        gives_up: impl Fn(&Failure) -> bool,
        attempt: impl Fn() -> Attempt,
    ) -> Result<Result<T, Failure>, Unreachable> {
        let mut retry = Retry::new(self.transport, Circumstances::default());
        loop {
            let failure = match attempt().await {
                Err(failure) if !gives_up(&failure) => failure,
                last => return Ok(last),
            };
            match retry.after(failure, |reason| self.tell_of(planned, Reply::Retrying(reason))).await {
                Ok(()) => {}
                Err(GaveUp::Refused(failure)) => return Ok(Err(failure)),
                Err(GaveUp::Unreachable(unreachable)) => return Err(unreachable),
            }
        }
    }

    /// Warnings and notes are left to the real write.
    fn tell_of(&self, planned: &Planned, reply: Reply) {
        if let Reply::Retrying(reason) = reply {
            let trouble = format!("cannot check the write of {}: {reason}", planned.target.reference());
            self.discovery.tell_of(trouble, "trying again");
        }
    }
}

fn cleaned(planned: &Planned) -> Json {
    let mut body = planned.body.clone();
    clean_manifest(&planned.target.resource, &mut body);
    body
}

/// Notes whether a plain apply will do, and returns whether the write may change anything. It takes no request.
fn foresee(planned: &mut Planned, live: &Live, ownership: &Ownership) -> bool {
    let Live::Present(live) = live else { return true };
    let manifest = cleaned(planned);
    let subject = Subject { resource: &planned.target.resource, manifest: &manifest, live, ownership };
    if subject.may_change_replicas() {
        return true;
    }
    let plan = subject.plan(Autoscaling::Off);
    if plan.is_plain_for(&manifest) && live["metadata"]["managedFields"].is_array() {
        planned.forecast = Forecast::Plain;
    }
    let is_going = live["metadata"]["deletionTimestamp"].is_string();
    is_going || plan.managed_fields.is_some() || !has_same_content(live, &plan.expected)
}
