//! Writes one manifest, with as many attempts as it takes.

use kubesettle_core::internal::json::Json;
use kubesettle_core::internal::session::{Applied, ApplyRequest, Reply};
use kubesettle_core::internal::write::{Obstacle, clean_manifest};

use super::Autoscalers;
use super::attempt::{Attempted, Write};
use crate::client::api::{
    Answer, Circumstances, Failure, GaveUp, LatestResourceVersions, Retry, Throttle, Transport, Unreachable,
};

/// What the writes of one command share.
#[derive(Clone, Copy)]
pub struct Writer<'a> {
    pub transport: &'a Transport,
    pub throttle: &'a Throttle,
    pub autoscalers: &'a Autoscalers,
}

/// What has become of a write.
pub enum Ending {
    Accepted(Applied),
    /// The server would accept the manifest only as a new object. This says what cannot be changed.
    Immutable(String),
    Refused {
        /// With any advice.
        reason: String,
        /// `None` if the refusal is our own.
        failure: Option<Failure>,
    },
}

impl Ending {
    /// A refusal in the server's own words.
    pub fn refused_by(failure: Failure) -> Self {
        Self::Refused { reason: failure.to_string(), failure: Some(failure) }
    }
}

impl Writer<'_> {
    /// Gives `reply` any number of retries, warnings and notes, and then one final answer.
    pub async fn apply(
        self,
        horizon: &LatestResourceVersions,
        mut request: ApplyRequest,
        reply: impl Fn(Reply) + Sync,
    ) -> Result<(), Unreachable> {
        for warning in clean_manifest(&request.target.resource, &mut request.body) {
            reply(Reply::Note(format!("warning: {warning}")));
        }
        let resource = request.target.resource.clone();
        let may_be_uncheckable = request.dry_run && request.rests_on_this_run;
        let last = match self.write(request, None, &reply, |_| false).await? {
            Ending::Accepted(applied) => {
                horizon.note_object(&resource, &applied.object);
                Reply::Applied(applied)
            }
            Ending::Immutable(fields) => Reply::Immutable(fields),
            Ending::Refused { failure: Some(failure), .. } if may_be_uncheckable && failure.code() == Some(404) => {
                Reply::Uncheckable
            }
            Ending::Refused { reason, .. } => Reply::Refused(reason),
        };
        reply(last);
        Ok(())
    }

    /// The request's body must be clean. `live` saves a read. A failure for which `gives_up` holds is not retried.
    pub async fn write(
        self,
        request: ApplyRequest,
        live: Option<Json>,
        reply: &(impl Fn(Reply) + Sync),
        gives_up: impl Fn(&Failure) -> bool,
    ) -> Result<Ending, Unreachable> {
        let circumstances = Circumstances {
            may_appear: request.rests_on_this_run && !request.dry_run,
            after_change: request.follows_a_change,
            was_refused_before: request.was_refused_before,
            has_precondition: request.body["metadata"]["resourceVersion"].is_string(),
            ..Circumstances::default()
        };
        let mut retry = Retry::new(self.transport, circumstances);
        let announce = |reason| reply(Reply::Retrying(reason));
        let mut write = Write::new(self, request, live);
        loop {
            let failure = match self.throttle.admit(write.attempt()).await {
                Ok(Attempted::Accepted(Answer { created, warnings, body })) => {
                    warnings.into_iter().map(Reply::Warning).for_each(reply);
                    write.notes.drain(..).map(Reply::Note).for_each(reply);
                    return Ok(Ending::Accepted(write.into_applied(body, created)));
                }
                Ok(Attempted::Blocked(Obstacle::Immutable(fields))) => return Ok(Ending::Immutable(fields)),
                Ok(Attempted::Blocked(Obstacle::Shared(reason))) => {
                    return Ok(Ending::Refused { reason, failure: None });
                }
                Err(failure) => failure,
            };
            if gives_up(&failure) {
                return Ok(Ending::refused_by(failure));
            }
            write.may_have_landed |= failure.code().is_none_or(|code| code >= 500);
            let refusal = match retry.after(failure, announce).await {
                Ok(()) => continue,
                Err(GaveUp::Unreachable(unreachable)) => return Err(unreachable),
                Err(GaveUp::Refused(refusal)) => refusal,
            };
            // The explanation takes requests of its own, and it decides whether the object is recreated.
            match write.explain(refusal).await {
                Ok(ending) => return Ok(ending),
                Err(failure) => match retry.after(failure, announce).await {
                    Ok(()) => {}
                    Err(GaveUp::Unreachable(unreachable)) => return Err(unreachable),
                    Err(GaveUp::Refused(failure)) => {
                        return Ok(Ending::refused_by(failure));
                    }
                },
            }
        }
    }
}
