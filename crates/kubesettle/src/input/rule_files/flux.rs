//! Flux's `healthCheckExprs`.

use kubesettle_core::internal::rules::Entry;

use super::RuleSet;
use crate::InputError;
use crate::yaml::Document;

/// Whether the document is meant as a rule, even if it is invalid. A manifest has metadata.
pub fn is_rule(document: &Document) -> bool {
    let has_any = |keys: &[&str]| keys.iter().any(|key| document.field(key).is_some());
    let is_manifest = has_any(&["metadata", "items", "resources", "patches", "spec"]);
    let has_expression = has_any(&["current", "awaits", "inProgress", "failed"]);
    let names_a_group = has_any(&["group", "apiVersion"]);
    (has_expression && !is_manifest) || (names_a_group && has_only_text(document))
}

fn has_only_text(document: &Document) -> bool {
    let is_kustomize =
        document.text("apiVersion").is_some_and(|version| version.starts_with("kustomize.config.k8s.io/"));
    !is_kustomize
        && document.field("name").is_none()
        && document.as_map().is_some_and(|fields| fields.iter().all(|(_, value)| value.as_text().is_some()))
}

pub fn read_list(list: &Document, rule_set: &mut RuleSet) -> Result<(), InputError> {
    let items = list
        .as_list()
        .ok_or_else(|| list.error(format!("expected a list of rules, but this is {}", list.describe())))?;
    items.iter().try_for_each(|item| read_rule(item, rule_set))
}

pub fn read_rule(item: &Document, rule_set: &mut RuleSet) -> Result<(), InputError> {
    let locate = |key: Option<&str>| key.map_or_else(|| item.location(), |key| item.at(key).location());
    let source = item.parse::<Entry>()?.to_source(item.location().to_string());
    rule_set.add(source.map_err(|error| InputError::at(locate(error.key), error.message))?, |key, _| locate(key))
}
