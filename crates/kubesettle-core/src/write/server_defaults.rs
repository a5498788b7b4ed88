//! Values that the server has derived from an earlier manifest, and that would outlive it.
//!
//! No manager owns them, so no apply removes them. Once they are ours they go, and the server derives them again.

use super::WritePlanner;
use super::clean::{CONTAINER_LISTS, pod_spec_path};
use super::managed_fields::{Entry, ManagedFields};
use crate::json::{Json, items, json, text};
use crate::model::field_path::{FieldPath, Step};
use crate::model::fieldset::FieldSet;

/// The defaults that no longer fit the manifest.
///
/// `dropped` has the fields that an earlier manifest set and this one does not, and `owned` those of all managers.
pub fn outdated(
    planner: &WritePlanner<'_>,
    dropped: &FieldSet,
    managers: &ManagedFields,
    owned: &FieldSet,
) -> FieldSet {
    let WritePlanner { manifest, live, .. } = planner;
    let mut paths = aliases(planner, dropped, owned);
    paths.extend(rolling_updates(planner, owned));
    let defaults = pull_policies(planner).into_iter().chain(empty_dirs(planner)).chain(derived_from_the_spec(planner));
    paths.extend(defaults.filter(|path| managers.owners(path).all(Entry::has_unknown_author)));
    paths.into_iter().filter(|path| path.is_set_in(live) && !path.is_set_in(manifest)).collect()
}

/// The server fills in either of two names for one value from the other.
fn aliases(planner: &WritePlanner<'_>, dropped: &FieldSet, owned: &FieldSet) -> Vec<FieldPath> {
    let WritePlanner { resource, manifest, live, .. } = planner;
    let (parent, names) = match pod_spec_path(resource) {
        Some(pod) => (FieldPath::of(pod), ["serviceAccountName", "serviceAccount"]),
        None if resource.is("", "PersistentVolumeClaim") => (FieldPath::of(&["spec"]), ["dataSourceRef", "dataSource"]),
        None => return Vec::new(),
    };
    let pair = names.map(|name| parent.field(name));
    let is_changed = |path: &FieldPath| {
        dropped.contains(path)
            || path.find(manifest).is_some_and(|desired| desired.is_string() && Some(desired) != path.find(live))
    };
    // A template's ServiceAccount that nobody owns was dropped by an earlier apply, and filled in again.
    let is_in_a_template = parent != FieldPath::of(&["spec"]);
    let is_left_over = is_in_a_template && !owned.is_empty() && !pair.iter().any(|path| owned.contains(path));
    if is_left_over || pair.iter().any(is_changed) { pair.into() } else { Vec::new() }
}

/// The server refuses the defaults of a rolling update beside another strategy.
fn rolling_updates(planner: &WritePlanner<'_>, owned: &FieldSet) -> Vec<FieldPath> {
    let mut paths = Vec::new();
    for strategy in ["strategy", "updateStrategy"] {
        let desired = text(&planner.manifest["spec"][strategy]["type"]);
        if planner.resource.is_built_in() && matches!(desired, "Recreate" | "OnDelete") {
            let path = FieldPath::of(&["spec", strategy, "rollingUpdate"]);
            paths.extend(owned.within(&path).cloned());
            paths.push(path);
        }
    }
    paths
}

/// The default policy is `Always` for the tag `latest`, and `IfNotPresent` for any other.
///
/// Only a new image brings it up to date, so that an unchanged manifest starts no rollout.
fn pull_policies(planner: &WritePlanner<'_>) -> Vec<FieldPath> {
    let WritePlanner { resource, manifest, live, .. } = planner;
    let Some(pod) = pod_spec_path(resource) else { return Vec::new() };
    // A Pod's own policy cannot be changed.
    if !pod.contains(&"template") {
        return Vec::new();
    }
    let mut paths = Vec::new();
    for name in CONTAINER_LISTS {
        let list = FieldPath::of(pod).field(name);
        for container in list.find(manifest).map(items).unwrap_or_default() {
            let path = named_item(&list, container);
            let Some(before) = path.find(live) else { continue };
            let Some(image) = container["image"].as_str() else { continue };
            let default = if is_latest(image) { "Always" } else { "IfNotPresent" };
            if container["image"] != before["image"] && before["imagePullPolicy"] != default {
                paths.push(path.field("imagePullPolicy"));
            }
        }
    }
    paths
}

/// A volume with no source gets `emptyDir`, which the server refuses beside a source that comes later.
fn empty_dirs(planner: &WritePlanner<'_>) -> Vec<FieldPath> {
    let Some(pod) = pod_spec_path(planner.resource) else { return Vec::new() };
    let list = FieldPath::of(pod).field("volumes");
    let volumes = list.find(planner.manifest).map(items).unwrap_or_default();
    let with_a_source = volumes.iter().filter(|volume| volume.as_object().is_some_and(|fields| fields.len() > 1));
    with_a_source.map(|volume| named_item(&list, volume).field("emptyDir")).collect()
}

/// A default that is worked out from other fields, if those now call for another.
fn derived_from_the_spec(planner: &WritePlanner<'_>) -> Option<FieldPath> {
    let spec = &planner.manifest["spec"];
    let (name, derived) = match (&*planner.resource.group, &*planner.resource.kind) {
        ("networking.k8s.io", "NetworkPolicy") if items(&spec["egress"]).is_empty() => {
            ("policyTypes", json!(["Ingress"]))
        }
        ("networking.k8s.io", "NetworkPolicy") => ("policyTypes", json!(["Ingress", "Egress"])),
        ("", "ReplicationController") => ("selector", spec["template"]["metadata"]["labels"].clone()),
        _ => return None,
    };
    let is_outdated = spec.is_object() && planner.live["spec"][name] != derived;
    if is_outdated { Some(FieldPath::of(&["spec", name])) } else { None }
}

fn named_item(list: &FieldPath, item: &Json) -> FieldPath {
    list.join(Step::Key(json!({"name": item["name"]}).to_string().into()))
}

fn is_latest(image: &str) -> bool {
    let name = image.rsplit('/').next().unwrap_or_default();
    match name.split_once('@') {
        Some((tagged, _)) => tagged.ends_with(":latest"),
        None => name.ends_with(":latest") || !name.contains(':'),
    }
}

/// The server keeps a Service's IP family policy unless a write names another, so this names the default.
pub fn reset_ip_family_policy(planner: &WritePlanner<'_>, dropped: &FieldSet, body: &mut Json) {
    let spec = &planner.live["spec"];
    let needs_both = items(&body["spec"]["ipFamilies"]).len() > 1 || items(&body["spec"]["clusterIPs"]).len() > 1;
    let has_another_default = spec["clusterIP"] == "None" && spec["selector"].is_null();
    if planner.resource.is("", "Service")
        && dropped.contains(&FieldPath::of(&["spec", "ipFamilyPolicy"]))
        && spec["ipFamilyPolicy"] != "SingleStack"
        && body["spec"]["type"] != "ExternalName"
        && !needs_both
        && !has_another_default
    {
        body["spec"]["ipFamilyPolicy"] = "SingleStack".into();
    }
}

/// Describes the problem if the manifest has dropped an immutable field that the server would silently keep.
pub fn dropped_immutable_field(planner: &WritePlanner<'_>, dropped: &FieldSet) -> Option<String> {
    let WritePlanner { resource, manifest, live, .. } = planner;
    let spec = &manifest["spec"];
    let was_headless = live["spec"]["clusterIP"] == "None"
        && (dropped.contains(&FieldPath::of(&["spec", "clusterIP"]))
            || dropped.contains(&FieldPath::of(&["spec", "clusterIPs"]))
            || spec["clusterIP"] == "");
    let needs_an_address =
        spec["type"] != "ExternalName" && spec["clusterIP"] != "None" && spec["clusterIPs"][0] != "None";
    if resource.is("", "Service") && was_headless && needs_an_address {
        let problem = "spec.clusterIP: the manifest no longer has None, and a headless Service cannot get an address";
        return Some(problem.to_owned());
    }
    None
}
