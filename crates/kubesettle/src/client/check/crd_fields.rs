//! Whether a new version of a CRD drops a field that one of its objects has.
//!
//! The server prunes such a field from every object that it reads or writes, so the data would be lost. A chart's
//! `crds` folder is shared by all releases of the chart, and one of them may still be at an older version.

use kubesettle_core::internal::json::{Json, items, text};
use kubesettle_core::internal::model::Resource;
use kubesettle_core::internal::task::Planned;

use crate::client::api::{Call, Unreachable};
use crate::client::release::Requests;

/// A step from a value to those inside it.
#[derive(Clone, Copy)]
enum Step<'a> {
    Field(&'a str),
    /// Each item of a list, or each value of a map.
    Each,
}

/// Says which field would be lost, if any would or may.
pub async fn field_in_use(requests: Requests<'_>, crd: &Planned) -> Result<Option<String>, Unreachable> {
    let name = crd.target.reference();
    let Ok(live) = requests.read(&Call::get_object(&crd.target), &format!("read {name}")).await? else {
        return Ok(None);
    };
    for resource in Resource::defined_by(&live) {
        let mut dropped = Vec::new();
        find_dropped(schema_of(&live, &resource), schema_of(&crd.body, &resource), &[], &mut dropped);
        let Some(first) = dropped.first() else { continue };
        let mut in_use = None;
        let note = |object: &Json| {
            if let Some(path) = dropped.iter().find(|path| has_field(object, path)) {
                in_use.get_or_insert(format!("{}, which {} has", display(path), describe(object, &resource)));
            }
        };
        let list = Call::get_collection(&resource, None);
        if requests.for_each_item(&list, &format!("list {}", resource.plural), note).await?.is_err() {
            in_use = Some(format!("{}, and its objects in all namespaces cannot be listed", display(first)));
        }
        if let Some(field) = in_use {
            return Ok(Some(format!("{name} would lose the field {field}")));
        }
    }
    Ok(None)
}

/// Null if the CRD does not have that version.
fn schema_of<'a>(crd: &'a Json, resource: &Resource) -> &'a Json {
    let version = items(&crd["spec"]["versions"]).iter().find(|version| version["name"] == *resource.version);
    version.map_or(&Json::Null, |version| &version["schema"]["openAPIV3Schema"])
}

/// Adds the path of each field that the old schema keeps and the new one does not.
fn find_dropped<'a>(old: &'a Json, new: &Json, path: &[Step<'a>], dropped: &mut Vec<Vec<Step<'a>>>) {
    if new.is_null() {
        return;
    }
    let keeps_any_field = new["x-kubernetes-preserve-unknown-fields"] == true || !new["additionalProperties"].is_null();
    for (name, old_field) in old["properties"].as_object().into_iter().flat_map(|fields| fields.iter()) {
        // The server keeps these whatever the schema says, and a controller writes the status again.
        if path.is_empty() && ["apiVersion", "kind", "metadata", "status"].contains(&name) {
            continue;
        }
        let path = [path, &[Step::Field(name)]].concat();
        match new["properties"].get(name) {
            Some(new_field) => find_dropped(old_field, new_field, &path, dropped),
            None if keeps_any_field => {}
            None => dropped.push(path),
        }
    }
    for inner in ["items", "additionalProperties"].into_iter().filter(|inner| old[*inner].is_object()) {
        find_dropped(&old[inner], &new[inner], &[path, &[Step::Each]].concat(), dropped);
    }
}

fn has_field(value: &Json, path: &[Step<'_>]) -> bool {
    match path.split_first() {
        None => !value.is_null(),
        Some((Step::Field(name), rest)) => has_field(&value[*name], rest),
        Some((Step::Each, rest)) => {
            let values = value.as_object().into_iter().flat_map(|fields| fields.values());
            items(value).iter().chain(values).any(|inner| has_field(inner, rest))
        }
    }
}

fn display(path: &[Step<'_>]) -> String {
    let names: Vec<_> = path.iter().map(|step| if let Step::Field(name) = step { name } else { "*" }).collect();
    names.join(".")
}

fn describe(object: &Json, resource: &Resource) -> String {
    let name = format!("{} {}", resource.kind, text(&object["metadata"]["name"]));
    match object["metadata"]["namespace"].as_str() {
        Some(namespace) => format!("{name} in namespace {namespace}"),
        None => name,
    }
}
