//! Carries out one call whose answer the command reads itself.

use kubesettle_core::internal::model::UPDATE_MANAGER;
use kubesettle_core::internal::session::{PlainRequest, Reply, Verb};

use crate::client::api::{
    Call, Circumstances, GaveUp, LatestResourceVersions, Retry, Throttle, Transport, Unreachable,
};

/// Gives `reply` any number of retries and warnings, and then one final answer.
pub async fn plain(
    transport: &Transport,
    horizon: &LatestResourceVersions,
    throttle: Option<&Throttle>,
    PlainRequest { target, is_scale, verb }: &PlainRequest,
    mut reply: impl FnMut(Reply) + Send,
) -> Result<(), Unreachable> {
    let call = match verb {
        Verb::Get => Call::get_object(target),
        Verb::List => Call::get_collection(&target.resource, target.namespace.as_deref()),
        Verb::ListByFields(fields) => {
            Call::get_collection(&target.resource, target.namespace.as_deref()).query("fieldSelector", fields)
        }
        Verb::Create(object) => Call::create(target, object),
        Verb::Replace(object) => Call::replace(target, object),
        Verb::Patch(patch) => Call::patch(target, "application/merge-patch+json", patch),
    };
    let call = if *is_scale { call.subresource("scale") } else { call };
    let only_reads = matches!(verb, Verb::Get | Verb::List | Verb::ListByFields(_));
    let call = call.query("fieldManager", if only_reads { "" } else { UPDATE_MANAGER });
    let has_precondition = match verb {
        Verb::Patch(patch) => patch["metadata"]["resourceVersion"].is_string(),
        _ => true,
    };
    let mut retry = Retry::new(transport, Circumstances { has_precondition, only_reads, ..Circumstances::default() });
    let floor = match verb {
        Verb::List | Verb::ListByFields(_) => horizon.of_lists(&target.resource),
        _ => horizon.of_object(&target.resource, target.namespace.as_deref(), &target.name),
    };
    let last = loop {
        // A plan's Lease must not wait behind other writes.
        let answer = match throttle.filter(|_| *is_scale) {
            Some(throttle) => throttle.admit(transport.fetch(&call)).await,
            None => transport.fetch(&call).await,
        };
        let failure = match answer {
            Ok(answer) if only_reads && let Err(older) = floor.admit(&answer.body) => older,
            Ok(answer) => {
                horizon.note_object(&target.resource, &answer.body);
                answer.warnings.into_iter().for_each(|warning| reply(Reply::Warning(warning)));
                break Reply::Answered(answer.body);
            }
            Err(failure) => failure,
        };
        match retry.after(failure, |reason| reply(Reply::Retrying(reason))).await {
            Ok(()) => {}
            Err(GaveUp::Unreachable(unreachable)) => return Err(unreachable),
            // Only the API's own word counts: a proxy can answer 404 too, and a webhook chooses its code.
            Err(GaveUp::Refused(failure)) => match failure.rejection().and_then(|it| it.status["reason"].as_str()) {
                _ if failure.to_string().contains("denied the request") => break Reply::Refused(failure.to_string()),
                Some("NotFound") => break Reply::Missing(failure.to_string()),
                Some("Conflict" | "AlreadyExists") => break Reply::Conflict,
                _ => break Reply::Refused(failure.to_string()),
            },
        }
    };
    reply(last);
    Ok(())
}
