//! Sends a single get, list, create, replace or patch, whose reply the command reads itself.

use kubesettle_core::internal::model::UPDATE_MANAGER;
use kubesettle_core::internal::session::{PlainRequest, Reply, Verb};

use crate::client::api::{
    Call, Failure, LatestResourceVersions, Phrase, RetryContext, StatusReason, Throttle, Transport, Unreachable,
    send_with_retries,
};

/// Gives `reply` any number of retries and warnings, and then one final answer.
pub async fn send_request(
    transport: &Transport,
    latest_versions: &LatestResourceVersions,
    throttle: Option<&Throttle>,
    request: &PlainRequest,
    mut reply: impl FnMut(Reply) + Send,
) -> Result<(), Unreachable> {
    let PlainRequest { target, is_scale, verb } = request;
    let call = to_call(request);
    let has_precondition = match verb {
        Verb::Patch(patch) => patch["metadata"]["resourceVersion"].is_string(),
        _ => true,
    };
    let context = RetryContext { has_precondition, is_read: is_read(verb), ..RetryContext::default() };
    let min_version = match verb {
        Verb::List | Verb::ListByFields(_) => latest_versions.min_for_list(&target.resource),
        _ => latest_versions.min_for_object(&target.resource, target.namespace.as_deref(), &target.name),
    };
    let attempt = || async {
        let response = match throttle {
            // Only scaling is throttled, since a plan's Lease must not wait behind other writes.
            Some(throttle) if *is_scale => throttle.run(transport.fetch(&call)).await?,
            _ => transport.fetch(&call).await?,
        };
        if is_read(verb) {
            min_version.check(&response.body)?;
        }
        Ok(response)
    };
    match send_with_retries(transport, context, attempt, |reason| reply(Reply::Retrying(reason))).await? {
        Ok(response) => {
            latest_versions.note_object(&target.resource, &response.body);
            for warning in response.warnings {
                reply(Reply::Warning(warning));
            }
            reply(Reply::Answered(response.body));
        }
        Err(failure) => reply(to_reply(&failure)),
    }
    Ok(())
}

fn is_read(verb: &Verb) -> bool {
    matches!(verb, Verb::Get | Verb::List | Verb::ListByFields(_))
}

fn to_call(PlainRequest { target, is_scale, verb }: &PlainRequest) -> Call {
    let mut call = match verb {
        Verb::Get => Call::get_object(target),
        Verb::List => Call::get_collection(&target.resource, target.namespace.as_deref()),
        Verb::ListByFields(fields) => {
            Call::get_collection(&target.resource, target.namespace.as_deref()).query("fieldSelector", fields)
        }
        Verb::Create(object) => Call::create(target, object),
        Verb::Replace(object) => Call::replace(target, object),
        Verb::Patch(patch) => Call::patch(target, "application/merge-patch+json", patch),
    };
    if *is_scale {
        call = call.subresource("scale");
    }
    if is_read(verb) { call } else { call.query("fieldManager", UPDATE_MANAGER) }
}

/// Goes by the status's reason and not its code, since a proxy can answer 404 too.
fn to_reply(failure: &Failure) -> Reply {
    // A webhook chooses the reason of its denial.
    if failure.says(Phrase::WebhookDenied) {
        return Reply::Refused(failure.to_string());
    }
    match failure.reason() {
        StatusReason::NotFound => Reply::Missing(failure.to_string()),
        StatusReason::Conflict | StatusReason::AlreadyExists => Reply::Conflict,
        StatusReason::Other => Reply::Refused(failure.to_string()),
    }
}
