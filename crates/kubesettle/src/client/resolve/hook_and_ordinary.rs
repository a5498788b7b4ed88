//! One object that has two manifests, a hook's and an ordinary one.
//!
//! Charts do that for a ServiceAccount or a Secret that a hook needs before the other objects are written.

use std::collections::{HashMap, HashSet};

use kubesettle_core::internal::json::Json;
use kubesettle_core::internal::model::{ARGO_HOOK, ARGO_WAVE, HELM_HOOK};
use kubesettle_core::internal::spec::TargetSpec;

use super::manifests::{Purpose, Resolved};

const HOOK_ANNOTATIONS: [&str; 3] = [HELM_HOOK, ARGO_HOOK, ARGO_WAVE];

/// Leaves the object as its ordinary manifest has it, and lets it exist as early as the hook asks.
pub fn reconcile<'a>(mut objects: Vec<Resolved<'a>>, purpose: Purpose<'_>) -> Vec<Resolved<'a>> {
    let is_write = matches!(purpose, Purpose::Write { .. });
    let key = |object: &Resolved<'_>| {
        let TargetSpec { resource, namespace, name, .. } = &object.planned.target;
        (resource.crd_name(), namespace.clone(), name.clone())
    };
    // A Job is run for each of its manifests.
    let can_pair = |index: &usize| !(is_write && objects[*index].planned.target.runs_once());
    let (hooks, others): (Vec<_>, Vec<_>) =
        (0..objects.len()).filter(can_pair).partition(|index| objects[*index].ordering_annotations.hook.is_some());
    let hooks: HashMap<_, _> = hooks.into_iter().map(|index| (key(&objects[index]), index)).collect();
    let mut needless = HashSet::new();
    for ordinary in others {
        let Some(&hook) = hooks.get(&key(&objects[ordinary])) else { continue };
        let turn = |index: usize| (objects[index].phase, objects[index].ordering_annotations.number);
        if !is_write || turn(hook) >= turn(ordinary) {
            needless.insert(hook);
        } else if without_hook_annotations(&objects[hook]) == without_hook_annotations(&objects[ordinary]) {
            objects[ordinary].phase = objects[hook].phase;
            objects[ordinary].ordering_annotations.number = objects[hook].ordering_annotations.number;
            needless.insert(hook);
        } else {
            objects[hook].planned.is_written_again = true;
        }
    }
    objects.into_iter().enumerate().filter(|(index, _)| !needless.contains(index)).map(|(_, object)| object).collect()
}

fn without_hook_annotations(object: &Resolved<'_>) -> Json {
    let mut body = object.planned.body.clone();
    let annotations = &mut body["metadata"]["annotations"];
    let is_other = |(key, _): &(&str, &Json)| !HOOK_ANNOTATIONS.iter().any(|prefix| key.starts_with(prefix));
    let others = annotations.as_object().into_iter().flatten().filter(is_other);
    *annotations = others.map(|(key, value)| (key, value.clone())).collect();
    body
}
