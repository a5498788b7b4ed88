//! How far Flux has got with a Kustomization or a HelmRelease, and what the two share.
//!
//! The fields and the order of their writes are those of `internal/controller` in fluxcd's kustomize-controller,
//! helm-controller and source-controller.

pub mod helm_release;
pub mod kustomization;
mod source;
mod values;

use super::reading::{Inputs, Stage, quoted};
use crate::json::{items, text};
use crate::model::object::Object;
use crate::model::reference::ObjectKey;
use crate::status::{Condition, ObservedGeneration};

pub const CONTROLLER: &str = "Flux";

pub fn is_suspended(object: &Object) -> bool {
    object.spec()["suspend"] == true
}

/// The stage of a suspended object. `state` says what it has.
fn while_suspended(inputs: &Inputs<'_>, state: &str) -> Stage {
    if !inputs.is_named && inputs.object.authorship().is_paused_by_its_manifest {
        return Stage::SuspendedByManifest;
    }
    Stage::Paused(format!("it is suspended, so {CONTROLLER} waits for it to be resumed{state}"))
}

fn is_current(object: &Object, observed: ObservedGeneration) -> bool {
    observed.0.is_some_and(|observed| Some(i128::from(observed)) >= object.generation().map(i128::from))
}

/// The condition, if it is about the present spec. After a failure only the condition's own generation says so.
fn current_condition<'a>(object: &'a Object, name: &str) -> Option<Condition<'a>> {
    let condition = Condition::find(object.status(), name)?;
    Some(condition).filter(|_| is_current(object, ObservedGeneration::of(object.status()).within(condition.0)))
}

/// Whether its last run has succeeded and has been stored whole. Flux writes the conditions before the other fields.
fn has_finished(object: &Object) -> bool {
    current_condition(object, "Ready").is_some_and(Condition::is_true)
        && Condition::find_true(object.status(), "Reconciling").is_none()
        && is_current(object, ObservedGeneration::of(object.status()))
}

fn explain(condition: Condition<'_>) -> String {
    quoted(&condition.explanation())
}

/// What it says that it is doing.
fn activity(object: &Object) -> String {
    let condition = Condition::find_true(object.status(), "Reconciling").or(Condition::find(object.status(), "Ready"));
    condition.map(|condition| quoted(condition.message())).unwrap_or_default()
}

/// The name of what holds the kubeconfig, if the members are in another cluster.
fn destination(object: &Object) -> Option<String> {
    let kubeconfig = object.spec().get("kubeConfig").filter(|kubeconfig| kubeconfig.is_object())?;
    let name = kubeconfig["secretRef"]["name"].as_str().unwrap_or(text(&kubeconfig["configMapRef"]["name"]));
    Some(name.to_owned())
}

/// `None` if the status has no inventory.
fn inventory(object: &Object) -> Option<Vec<ObjectKey>> {
    let entries = items(&object.status().get("inventory")?["entries"]);
    Some(entries.iter().filter_map(|entry| parse_id(text(&entry["id"]))).collect())
}

/// Reads `NAMESPACE_NAME_GROUP_KIND`. Only the name can have an underscore.
pub(super) fn parse_id(id: &str) -> Option<ObjectKey> {
    let (namespace, rest) = id.split_once('_')?;
    let (rest, kind) = rest.rsplit_once('_')?;
    let (name, group) = rest.rsplit_once('_')?;
    let name = if group == "rbac.authorization.k8s.io" { name.replace("__", ":") } else { name.to_owned() };
    Some(ObjectKey::new(group, kind, Some(namespace).filter(|namespace| !namespace.is_empty()), &name))
}
