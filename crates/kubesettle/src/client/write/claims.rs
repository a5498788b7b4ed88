//! The claims of a StatefulSet, which keep their size whatever becomes of its templates.

use kubesettle_core::internal::json::{Json, items, text};
use kubesettle_core::internal::model::{CLAIMS, amount};
use kubesettle_core::internal::rules::named;
use kubesettle_core::internal::spec::TargetSpec;

use crate::client::api::{Call, Failure, Transport};

fn size(claim: &Json) -> Option<f64> {
    let storage = &claim["spec"]["resources"]["requests"]["storage"];
    amount(storage).or(storage.as_f64())
}

/// What to do, if the manifest asks for larger claims than the StatefulSet has. Recreating it would not grow them.
pub async fn advice_on_growth(
    transport: &Transport,
    target: &TargetSpec,
    manifest: &Json,
    live: &Json,
) -> Result<Option<String>, Failure> {
    let has_grown = |new: &&Json| {
        let mut old = items(&live["spec"]["volumeClaimTemplates"]).iter();
        old.any(|old| old["metadata"]["name"] == new["metadata"]["name"] && size(old) < size(new))
    };
    let grown: Vec<_> = items(&manifest["spec"]["volumeClaimTemplates"]).iter().filter(has_grown).collect();
    if !target.resource.is("apps", "StatefulSet") || grown.is_empty() {
        return Ok(None);
    }
    let claims = match transport.fetch(&Call::get_collection(&CLAIMS, target.namespace.as_deref())).await {
        Ok(list) => list.body,
        Err(failure) if failure.is_final() => {
            return Ok(Some(format!(
                "a StatefulSet cannot grow its claims, and their sizes cannot be read: {failure}"
            )));
        }
        Err(failure) => return Err(failure),
    };
    let is_too_small = |claim: &&Json| {
        grown.iter().any(|template| {
            let prefix = format!("{}-{}-", text(&template["metadata"]["name"]), target.name);
            let ordinal = text(&claim["metadata"]["name"]).strip_prefix(&prefix);
            ordinal.is_some_and(|it| it.parse::<u32>().is_ok()) && size(claim) < size(template)
        })
    };
    let small: Vec<_> =
        items(&claims["items"]).iter().filter(is_too_small).map(|it| text(&it["metadata"]["name"])).collect();
    if small.is_empty() {
        return Ok(None);
    }
    Ok(Some(format!(
        "a StatefulSet cannot grow its claims, so first raise spec.resources.requests.storage on {}, \
         and then apply again",
        named(small, "claim")
    )))
}
