//! Removes the fields that the server does not know from a manifest that Helm has deployed.
//!
//! Helm 3 lets the server drop them. A server-side apply refuses them, so there would be no way back to that revision.

use kubesettle_core::internal::json::Json;
use kubesettle_core::internal::model::UPDATE_MANAGER;
use kubesettle_core::internal::spec::TargetSpec;

use super::field_error::field_errors;
use crate::client::api::{Call, Failure, Transport, WriteMode};

/// The server can stop at the first such field of a map, so it is asked until it names none.
pub async fn without_unknown_fields(transport: &Transport, target: &TargetSpec, mut body: Json) -> Json {
    loop {
        let dry_run = Call::apply(target, &body, UPDATE_MANAGER, WriteMode::DryRun);
        let Err(Failure::Rejected(rejection)) = transport.fetch(&dry_run).await else { return body };
        let errors = field_errors(rejection.message(), &body);
        let unknown: Vec<_> = errors.iter().filter(|error| error.is_unknown).map(|error| error.value).collect();
        let known = without(&body, &unknown);
        if known == body {
            return body;
        }
        body = known;
    }
}

/// `unwanted` are references into `value`.
fn without(value: &Json, unwanted: &[&Json]) -> Json {
    match value {
        Json::Array(items) => items.iter().map(|item| without(item, unwanted)).collect(),
        Json::Object(fields) => {
            let wanted = fields.iter().filter(|(_, field)| !unwanted.iter().any(|other| std::ptr::eq(*field, *other)));
            wanted.map(|(name, field)| (name, without(field, unwanted))).collect()
        }
        other => other.clone(),
    }
}
