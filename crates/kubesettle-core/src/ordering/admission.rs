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
        // What lives beside a webhook may be what it needs to start, such as its certificate.
        let is_beside = target.namespace.is_some()
            && webhook["clientConfig"]["service"]["namespace"].as_str() == target.namespace.as_deref();
        Selector::from_structured(&webhook["objectSelector"]).matches(labels)
            && items(&webhook["rules"]).iter().any(|rule| covers(rule, target, !is_beside))
    })
}

fn covers(rule: &Json, target: &TargetSpec, any_group_counts: bool) -> bool {
    let lists = |field: &str, words: &[&str]| items(&rule[field]).iter().any(|it| words.iter().any(|word| it == word));
    let resource = &target.resource;
    (lists("apiGroups", &[&resource.group]) || any_group_counts && lists("apiGroups", &["*"]))
        && lists("resources", &[&resource.plural, "*", "*/*"])
        && lists("operations", &["CREATE", "UPDATE", "*"])
        && rule["scope"] != if resource.namespaced { "Cluster" } else { "Namespaced" }
}
