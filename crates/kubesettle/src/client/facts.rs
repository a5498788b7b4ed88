//! Answers the questions that the consequences of a diff have about the cluster. It only reads, and makes dry runs.

use kubesettle_core::internal::diff::{Answer, Obstacle, Question};
use kubesettle_core::internal::json::Json;
use kubesettle_core::internal::model::{PODS, Resource};
use kubesettle_core::internal::spec::TargetSpec;

use super::api::{Call, Failure, Phrase, RetryContext, Unreachable, WriteMode, send_with_retries};
use super::release::Requests;
use crate::input::targets::is_path_segment;

pub async fn answer(requests: Requests<'_>, question: &Question) -> Result<Answer, Unreachable> {
    match question {
        Question::Object { resource, namespace, name } => {
            get(requests, &TargetSpec::named(resource.clone(), namespace, name)).await
        }
        Question::List { resource, namespace } => list(requests, resource, namespace).await,
        Question::Pod { namespace, name, manifest } => {
            let manifest = serde_json::from_str::<serde_json::Value>(manifest).unwrap_or_default().into();
            admit(requests, &TargetSpec::named(PODS, namespace, name), manifest).await
        }
    }
}

async fn get(requests: Requests<'_>, target: &TargetSpec) -> Result<Answer, Unreachable> {
    if !is_path_segment(&target.name) {
        return Ok(Ok(Json::Null));
    }
    Ok(match requests.read(&Call::get_object(target), &format!("read {}", target.reference())).await? {
        Ok(object) => Ok(object),
        Err(failure) if failure.is_not_found(&target.name) => Ok(Json::Null),
        Err(failure) => Err(unchecked(&failure, &format!("get {}", target.resource.plural))),
    })
}

async fn list(requests: Requests<'_>, resource: &Resource, namespace: &str) -> Result<Answer, Unreachable> {
    let call = if *resource == PODS {
        Call::get_unfinished_pods(Some(namespace))
    } else {
        Call::get_collection(resource, Some(namespace))
    };
    let mut objects = Vec::new();
    let keep = |object: &Json| {
        let mut object = object.clone();
        // The managedFields are about half of a pod, and a namespace can have thousands of pods.
        object["metadata"]["managedFields"].take();
        objects.push(object);
    };
    let purpose = format!("list {}", resource.plural);
    let listed = requests.for_each_item(&call, &purpose, keep).await?;
    Ok(listed.map(|()| objects.into()).map_err(|failure| unchecked(&failure, &purpose)))
}

async fn admit(requests: Requests<'_>, pod: &TargetSpec, manifest: Json) -> Result<Answer, Unreachable> {
    let Requests { transport, discovery } = requests;
    let call = Call::create(pod, &manifest).written_by("kubesettle", WriteMode::DryRun);
    // This is only advice, so it does not wait for a webhook that is down.
    let is_final = |failure: &Failure| failure.says(Phrase::WebhookCallFailed) || failure.says(Phrase::QuotaExceeded);
    let attempt = || async {
        match transport.fetch(&call).await {
            Err(failure) if !is_final(&failure) => Err(failure),
            final_result => Ok(final_result),
        }
    };
    let on_retry = |reason| discovery.report_delay(format!("cannot check a new pod: {reason}"), "trying again");
    let failure = match send_with_retries(transport, RetryContext::default(), attempt, on_retry).await?.flatten() {
        Ok(created) => return Ok(Ok(created.body)),
        Err(failure) => failure,
    };
    // The pod's name is our own, and would only puzzle the reader.
    let reason = failure.to_string().replace(&format!("pods {:?} is forbidden: ", pod.name), "");
    Ok(match failure.code() {
        _ if failure.is_admission_denial() => Err(Obstacle::Refused(reason)),
        _ if failure.says(Phrase::QuotaExceeded) => Err(Obstacle::OverQuota(reason)),
        // The server checks the name last.
        Some(409) => Ok(manifest),
        Some(403 | 422) if failure.is_permanent() && !failure.says(Phrase::UserForbidden) => {
            Err(Obstacle::Refused(reason))
        }
        _ => Err(unchecked(&failure, "create pods")),
    })
}

/// `purpose` is a verb and a resource.
fn unchecked(failure: &Failure, purpose: &str) -> Obstacle {
    Obstacle::Unchecked(if failure.says(Phrase::UserForbidden) {
        format!("this user may not {purpose}")
    } else {
        format!("the request to {purpose} has failed: {failure}")
    })
}
