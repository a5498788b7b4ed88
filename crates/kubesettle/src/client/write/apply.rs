//! Writes one manifest, with as many attempts as it takes.

use kubesettle_core::internal::json::Json;
use kubesettle_core::internal::session::{Applied, ApplyRequest, Reply};
use kubesettle_core::internal::write::{WriteBlocker, clean_manifest};

use super::attempt::{AttemptOutcome, ManifestWrite};
use super::{Autoscalers, Refusal};
use crate::client::api::{
    ApiResponse, Failure, LatestResourceVersions, Retry, RetryContext, RetryError, Throttle, Transport, Unreachable,
};

/// What the writes of one command share.
#[derive(Clone, Copy)]
pub struct Writer<'a> {
    pub transport: &'a Transport,
    pub throttle: &'a Throttle,
    pub autoscalers: &'a Autoscalers,
}

/// What has become of a write.
pub enum WriteOutcome {
    Accepted(Applied),
    /// The server would accept the manifest only as a new object. This says what cannot be changed.
    Immutable(String),
    Refused(Refusal),
}

impl WriteOutcome {
    /// A refusal in the server's own words.
    pub(super) fn refused_by(failure: Failure) -> Self {
        Self::Refused(Refusal::from(failure))
    }
}

impl Writer<'_> {
    /// Gives `reply` any number of retries, warnings and notes, and then one final answer.
    pub async fn apply(
        self,
        latest_versions: &LatestResourceVersions,
        mut request: ApplyRequest,
        reply: impl Fn(Reply) + Sync,
    ) -> Result<(), Unreachable> {
        for warning in clean_manifest(&request.target.resource, &mut request.body) {
            reply(Reply::Note(format!("warning: {warning}")));
        }
        let resource = request.target.resource.clone();
        let may_be_uncheckable = request.dry_run && request.has_new_kind_or_namespace;
        let final_reply = match self.write(request, None, &reply, |_| false).await? {
            WriteOutcome::Accepted(applied) => {
                latest_versions.note_object(&resource, &applied.object);
                Reply::Applied(applied)
            }
            WriteOutcome::Immutable(fields) => Reply::Immutable(fields),
            WriteOutcome::Refused(refusal) if may_be_uncheckable && refusal.code() == Some(404) => Reply::Uncheckable,
            WriteOutcome::Refused(refusal) => Reply::Refused(refusal.reason),
        };
        reply(final_reply);
        Ok(())
    }

    /// Writes a body that has been through `clean_manifest`. Passing the `live` object saves a read. A failure for
    /// which `should_give_up` holds is not retried.
    pub async fn write(
        self,
        request: ApplyRequest,
        live: Option<Json>,
        reply: &(impl Fn(Reply) + Sync),
        should_give_up: impl Fn(&Failure) -> bool,
    ) -> Result<WriteOutcome, Unreachable> {
        let context = RetryContext {
            may_appear: request.has_new_kind_or_namespace && !request.dry_run,
            after_change: request.has_changed_crd_or_quota,
            was_refused_before: request.was_refused_before,
            has_precondition: request.body["metadata"]["resourceVersion"].is_string(),
            ..RetryContext::default()
        };
        let mut retry = Retry::new(self.transport, context);
        let on_retry = |reason| reply(Reply::Retrying(reason));
        let mut write = ManifestWrite::new(self, request, live);
        loop {
            let failure = match self.throttle.run(write.attempt()).await {
                Ok(AttemptOutcome::Accepted(ApiResponse { created, warnings, body })) => {
                    warnings.into_iter().map(Reply::Warning).for_each(reply);
                    write.notes.drain(..).map(Reply::Note).for_each(reply);
                    return Ok(WriteOutcome::Accepted(write.into_applied(body, created)));
                }
                Ok(AttemptOutcome::Blocked(WriteBlocker::Immutable(fields))) => {
                    return Ok(WriteOutcome::Immutable(fields));
                }
                Ok(AttemptOutcome::Blocked(WriteBlocker::CoOwned(reason))) => {
                    return Ok(WriteOutcome::Refused(Refusal::local(reason)));
                }
                Err(failure) => failure,
            };
            if should_give_up(&failure) {
                return Ok(WriteOutcome::refused_by(failure));
            }
            write.may_have_been_written |= failure.code().is_none_or(|code| code >= 500);
            let refusal = match retry.wait_after(failure, on_retry).await {
                Ok(()) => continue,
                Err(RetryError::Unreachable(unreachable)) => return Err(unreachable),
                Err(RetryError::Refused(refusal)) => refusal,
            };
            // The explanation takes requests of its own, and it decides whether the object is recreated.
            match write.explain(refusal).await {
                Ok(outcome) => return Ok(outcome),
                Err(failure) => match retry.wait_after(failure, on_retry).await {
                    Ok(()) => {}
                    Err(RetryError::Unreachable(unreachable)) => return Err(unreachable),
                    Err(RetryError::Refused(failure)) => {
                        return Ok(WriteOutcome::refused_by(failure));
                    }
                },
            }
        }
    }
}
