//! Carries out one deletion.

use kubesettle_core::internal::json::json;
use kubesettle_core::internal::session::{DeleteRequest, Reply};

use crate::Cascade;
use crate::client::api::{Call, Circumstances, Failure, GaveUp, Retry, Throttle, Transport, Unreachable};

pub fn deletion(request: &DeleteRequest) -> Call {
    let propagation = match request.cascade {
        Cascade::Foreground => "Foreground",
        Cascade::Orphan => "Orphan",
        _ => "Background",
    };
    let options = json!({
        "propagationPolicy": propagation,
        "gracePeriodSeconds": request.grace_period,
        "preconditions": {"uid": request.uid},
        "dryRun": request.dry_run.then_some(["All"]),
    });
    Call::delete(&request.target, &options)
}

/// Gives `reply` any number of retries and warnings, and then one final answer.
///
/// The UID makes it safe to repeat after a lost reply: a later object of the same name is spared.
pub async fn delete(
    transport: &Transport,
    throttle: &Throttle,
    request: DeleteRequest,
    reply: impl Fn(Reply) + Sync,
) -> Result<(), Unreachable> {
    let call = deletion(&request);
    let mut retry = Retry::new(transport, Circumstances::default());
    let last = loop {
        let failure = match throttle.admit(transport.fetch(&call)).await {
            Ok(answer) => {
                answer.warnings.into_iter().for_each(|warning| reply(Reply::Warning(warning)));
                break Reply::Deleted;
            }
            Err(failure) if has_gone(&failure, request.uid.as_deref()) => break Reply::Deleted,
            Err(failure) => failure,
        };
        match retry.after(failure, |reason| reply(Reply::Retrying(reason))).await {
            Ok(()) => {}
            Err(GaveUp::Unreachable(unreachable)) => return Err(unreachable),
            Err(GaveUp::Refused(failure)) => break Reply::Refused(failure.to_string()),
        }
    };
    reply(last);
    Ok(())
}

/// Only the API's own word counts: a proxy can answer 404 too.
fn has_gone(failure: &Failure, uid: Option<&str>) -> bool {
    failure.rejection().is_some_and(|rejection| match rejection.status["reason"].as_str() {
        Some("NotFound") => true,
        Some("Conflict") => uid.is_some_and(|uid| rejection.message().contains(uid)),
        _ => false,
    })
}
