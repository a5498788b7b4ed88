//! Which writes a webhook configuration wants to see.

use crate::json::{Json, items};
use crate::model::labels::Selector;
use crate::model::object::Object;
use crate::spec::target::TargetSpec;

/// Whether the write of `target` should wait until the configuration's webhooks can be called.
///
/// Namespace selectors and match conditions are taken to match, which costs only a wait that comes in the end anyway.
pub fn awaits(configuration: &Object, target: &TargetSpec) -> bool {
    let labels = target.manifest.as_ref().map_or(&Json::Null, |manifest| manifest.labels());
    items(&configuration.json()["webhooks"]).iter().any(|webhook| {
        // An object in the webhook's own namespace may be what the webhook needs to start, such as its certificate.
        let shares_namespace = target.namespace.is_some()
            && webhook["clientConfig"]["service"]["namespace"].as_str() == target.namespace.as_deref();
        Selector::from_structured(&webhook["objectSelector"]).matches(labels)
            && items(&webhook["rules"]).iter().any(|rule| covers(rule, target, !shares_namespace))
    })
}

fn covers(rule: &Json, target: &TargetSpec, wildcard_group_counts: bool) -> bool {
    let lists =
        |field: &str, words: &[&str]| items(&rule[field]).iter().any(|item| words.iter().any(|word| item == word));
    let resource = &target.resource;
    let other_scope = if resource.namespaced { "Cluster" } else { "Namespaced" };
    (lists("apiGroups", &[&resource.group]) || wildcard_group_counts && lists("apiGroups", &["*"]))
        && lists("resources", &[&resource.plural, "*", "*/*"])
        && lists("operations", &["CREATE", "UPDATE", "*"])
        && rule["scope"] != other_scope
}
