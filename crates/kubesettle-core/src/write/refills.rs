//! Values that the server has derived from an earlier manifest, and that would outlive it.
//!
//! No manager owns them, so no apply removes them. Once they are ours they go, and the server derives them again.

use super::Subject;
use super::managers::{Entry, Managers};
use super::manifest::{CONTAINER_LISTS, pod_spec_names};
use crate::json::{Json, items, json, text};
use crate::model::field_path::{FieldPath, Step};
use crate::model::fieldset::FieldSet;

/// `dropped` has the fields that an earlier manifest set and this one does not, and `owned` those of all managers.
pub fn outdated(subject: &Subject<'_>, dropped: &FieldSet, managers: &Managers, owned: &FieldSet) -> FieldSet {
    let Subject { manifest, live, .. } = subject;
    let mut paths = aliases(subject, dropped, owned);
    paths.extend(rolling_updates(subject, owned));
    let defaults = pull_policies(subject).chain(empty_dirs(subject)).chain(derived_from_the_spec(subject));
    paths.extend(defaults.filter(|path| managers.owners(path).all(Entry::has_no_author)));
    paths.into_iter().filter(|path| path.is_set_in(live) && !path.is_set_in(manifest)).collect()
}

/// The server fills in either of two names for one value from the other.
fn aliases(subject: &Subject<'_>, dropped: &FieldSet, owned: &FieldSet) -> Vec<FieldPath> {
    let Subject { resource, manifest, live, .. } = subject;
    let (parent, names) = match pod_spec_names(resource) {
        Some(pod) => (FieldPath::of(pod), ["serviceAccountName", "serviceAccount"]),
        None if resource.is("", "PersistentVolumeClaim") => (FieldPath::of(&["spec"]), ["dataSourceRef", "dataSource"]),
        None => return Vec::new(),
    };
    let pair = names.map(|name| parent.field(name));
    let is_changed = |path: &FieldPath| {
        dropped.contains(path)
            || path.find(manifest).is_some_and(|asked| asked.is_string() && Some(asked) != path.find(live))
    };
    // A template's account that nobody owns was dropped by an earlier apply, and filled in again.
    let is_in_a_template = parent != FieldPath::of(&["spec"]);
    let is_left_over = is_in_a_template && !owned.is_empty() && !pair.iter().any(|path| owned.contains(path));
    if is_left_over || pair.iter().any(is_changed) { pair.into() } else { Vec::new() }
}

/// The server refuses the defaults of a rolling update beside another strategy.
fn rolling_updates(subject: &Subject<'_>, owned: &FieldSet) -> Vec<FieldPath> {
    let mut paths = Vec::new();
    for strategy in ["strategy", "updateStrategy"] {
        let asked = text(&subject.manifest["spec"][strategy]["type"]);
        if subject.resource.is_built_in() && matches!(asked, "Recreate" | "OnDelete") {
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
fn pull_policies<'a>(subject: &'a Subject<'_>) -> impl Iterator<Item = FieldPath> + 'a {
    let Subject { resource, manifest, live, .. } = subject;
    // A Pod's own policy cannot be changed.
    let pod = pod_spec_names(resource).filter(|names| names.contains(&"template")).map(FieldPath::of);
    let lists = pod.into_iter().flat_map(|pod| CONTAINER_LISTS.map(|name| pod.field(name)));
    lists.flat_map(move |list| {
        let containers = list.find(manifest).map(items).unwrap_or_default();
        containers.iter().filter_map(move |container| {
            let path = named_item(&list, container);
            let before = path.find(live)?;
            let default = if is_latest(container["image"].as_str()?) { "Always" } else { "IfNotPresent" };
            let is_outdated = container["image"] != before["image"] && before["imagePullPolicy"] != default;
            is_outdated.then(|| path.field("imagePullPolicy"))
        })
    })
}

/// A volume with no source gets `emptyDir`, which the server refuses beside a source that comes later.
fn empty_dirs(subject: &Subject<'_>) -> Vec<FieldPath> {
    let Some(pod) = pod_spec_names(subject.resource) else { return Vec::new() };
    let list = FieldPath::of(pod).field("volumes");
    let volumes = list.find(subject.manifest).map(items).unwrap_or_default();
    let with_a_source = volumes.iter().filter(|volume| volume.as_object().is_some_and(|fields| fields.len() > 1));
    with_a_source.map(|volume| named_item(&list, volume).field("emptyDir")).collect()
}

/// A default that is worked out from other fields, if those now call for another.
fn derived_from_the_spec(subject: &Subject<'_>) -> Option<FieldPath> {
    let spec = &subject.manifest["spec"];
    let (name, derived) = match (&*subject.resource.group, &*subject.resource.kind) {
        ("networking.k8s.io", "NetworkPolicy") if items(&spec["egress"]).is_empty() => {
            ("policyTypes", json!(["Ingress"]))
        }
        ("networking.k8s.io", "NetworkPolicy") => ("policyTypes", json!(["Ingress", "Egress"])),
        ("", "ReplicationController") => ("selector", spec["template"]["metadata"]["labels"].clone()),
        _ => return None,
    };
    (spec.is_object() && subject.live["spec"][name] != derived).then(|| FieldPath::of(&["spec", name]))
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
pub fn reset_ip_family_policy(subject: &Subject<'_>, dropped: &FieldSet, body: &mut Json) {
    let spec = &subject.live["spec"];
    let needs_both = items(&body["spec"]["ipFamilies"]).len() > 1 || items(&body["spec"]["clusterIPs"]).len() > 1;
    let has_another_default = spec["clusterIP"] == "None" && spec["selector"].is_null();
    if subject.resource.is("", "Service")
        && dropped.contains(&FieldPath::of(&["spec", "ipFamilyPolicy"]))
        && spec["ipFamilyPolicy"] != "SingleStack"
        && body["spec"]["type"] != "ExternalName"
        && !needs_both
        && !has_another_default
    {
        body["spec"]["ipFamilyPolicy"] = "SingleStack".into();
    }
}

/// Says so if the manifest has dropped a field that the server would keep without a word.
pub fn kept_by_the_server(subject: &Subject<'_>, dropped: &FieldSet) -> Option<String> {
    let Subject { resource, manifest, live, .. } = subject;
    let spec = &manifest["spec"];
    let was_headless = live["spec"]["clusterIP"] == "None"
        && (dropped.contains(&FieldPath::of(&["spec", "clusterIP"]))
            || dropped.contains(&FieldPath::of(&["spec", "clusterIPs"]))
            || spec["clusterIP"] == "");
    let needs_an_address =
        spec["type"] != "ExternalName" && spec["clusterIP"] != "None" && spec["clusterIPs"][0] != "None";
    (resource.is("", "Service") && was_headless && needs_an_address).then(|| {
        "spec.clusterIP: the manifest no longer has None, and a headless Service cannot get an address".to_owned()
    })
}
