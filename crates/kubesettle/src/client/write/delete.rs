//! Carries out one deletion.

use kubesettle_core::internal::json::json;
use kubesettle_core::internal::session::{DeleteRequest, Reply};

use crate::Cascade;
use crate::client::api::{
    Call, Failure, RetryContext, StatusReason, Throttle, Transport, Unreachable, send_with_retries,
};

pub fn delete_call(request: &DeleteRequest) -> Call {
    let propagation = match request.cascade {
        Cascade::Foreground => "Foreground",
        Cascade::Orphan => "Orphan",
        _ => "Background",
    };
    let dry_run = if request.dry_run { Some(["All"]) } else { None };
    let options = json!({
        "propagationPolicy": propagation,
        "gracePeriodSeconds": request.grace_period,
        "preconditions": {"uid": request.uid},
        "dryRun": dry_run,
    });
    Call::delete(&request.target, &options)
}

/// Gives `reply` any number of retries and warnings, and then one final answer.
///
/// The UID makes it safe to repeat after a lost reply: a later object of the same name is not deleted.
pub async fn delete(
    transport: &Transport,
    throttle: &Throttle,
    request: DeleteRequest,
    reply: impl Fn(Reply) + Sync,
) -> Result<(), Unreachable> {
    let call = delete_call(&request);
    let attempt = || async {
        match throttle.run(transport.fetch(&call)).await {
            Ok(response) => Ok(response.warnings),
            Err(failure) if is_already_deleted(&failure, request.uid.as_deref()) => Ok(Vec::new()),
            Err(failure) => Err(failure),
        }
    };
    let on_retry = |reason| reply(Reply::Retrying(reason));
    match send_with_retries(transport, RetryContext::default(), attempt, on_retry).await? {
        Ok(warnings) => {
            for warning in warnings {
                reply(Reply::Warning(warning));
            }
            reply(Reply::Deleted);
        }
        Err(failure) => reply(Reply::Refused(failure.to_string())),
    }
    Ok(())
}

/// Goes by the status's reason and not its code, since a proxy can answer 404 too.
fn is_already_deleted(failure: &Failure, uid: Option<&str>) -> bool {
    failure.reason() == StatusReason::NotFound || uid.is_some_and(|uid| failure.is_uid_mismatch(uid))
}
