//! Advice for a StatefulSet whose `volumeClaimTemplates` have grown. Its PVCs keep their size whatever the templates
//! say.

use kubesettle_core::internal::json::{Json, items, text};
use kubesettle_core::internal::model::{PVCS, amount};
use kubesettle_core::internal::rules::named;
use kubesettle_core::internal::spec::TargetSpec;

use crate::client::api::{Call, Failure, Transport};

fn size(pvc: &Json) -> Option<f64> {
    let storage = &pvc["spec"]["resources"]["requests"]["storage"];
    amount(storage).or(storage.as_f64())
}

/// What to do, if the manifest asks for larger PVCs than the StatefulSet has. Recreating it would not grow them.
pub async fn advice(
    transport: &Transport,
    target: &TargetSpec,
    manifest: &Json,
    live: &Json,
) -> Result<Option<String>, Failure> {
    let has_grown = |new: &&Json| {
        let mut old_templates = items(&live["spec"]["volumeClaimTemplates"]).iter();
        old_templates.any(|old| old["metadata"]["name"] == new["metadata"]["name"] && size(old) < size(new))
    };
    let grown: Vec<_> = items(&manifest["spec"]["volumeClaimTemplates"]).iter().filter(has_grown).collect();
    if !target.resource.is("apps", "StatefulSet") || grown.is_empty() {
        return Ok(None);
    }
    let pvcs = match transport.fetch(&Call::get_collection(&PVCS, target.namespace.as_deref())).await {
        Ok(list) => list.body,
        Err(failure) if failure.is_permanent() => {
            return Ok(Some(format!(
                "a StatefulSet cannot resize its PVCs, and their sizes cannot be read: {failure}"
            )));
        }
        Err(failure) => return Err(failure),
    };
    let is_too_small = |pvc: &&Json| {
        grown.iter().any(|template| {
            let prefix = format!("{}-{}-", text(&template["metadata"]["name"]), target.name);
            let ordinal = text(&pvc["metadata"]["name"]).strip_prefix(&prefix);
            ordinal.is_some_and(|ordinal| ordinal.parse::<u32>().is_ok()) && size(pvc) < size(template)
        })
    };
    let too_small: Vec<_> =
        items(&pvcs["items"]).iter().filter(is_too_small).map(|pvc| text(&pvc["metadata"]["name"])).collect();
    if too_small.is_empty() {
        return Ok(None);
    }
    Ok(Some(format!(
        "a StatefulSet cannot resize its PVCs, so first raise spec.resources.requests.storage on {}, \
         and then apply again",
        named(too_small, "PVC")
    )))
}
