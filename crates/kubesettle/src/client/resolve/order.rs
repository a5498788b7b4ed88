//! Gives the objects of an apply their names and their order, and those of a delete the reverse of that.

use std::collections::HashMap;

use kubesettle_core::internal::ordering::{ApplyOrder, IfMissing, OrderInput, OrderingError, compute_order, tiers};
use kubesettle_core::internal::spec::TargetSpec;
use kubesettle_core::internal::task::Planned;
use kubesettle_core::internal::write::ScaleTarget;

use super::manifests::Resolved;
use crate::InputError;
use crate::input::manifest::Manifest;
use crate::util::digest::sha256;

/// As the server does, so that the name still fits in a label.
const MAX_PREFIX_LENGTH: usize = 58;
const SUFFIX_LETTERS: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";

/// The name for a manifest that has only a `generateName`. The server could choose one, but a write whose reply was
/// lost would then be repeated under another.
pub fn generated_name(manifest: &Manifest, run: &str, index: usize) -> String {
    let digest = sha256(&format!("{run}/{index}"));
    let suffix =
        digest.iter().take(5).map(|byte| char::from(SUFFIX_LETTERS[usize::from(*byte) % SUFFIX_LETTERS.len()]));
    manifest.name.chars().take(MAX_PREFIX_LENGTH).chain(suffix).collect()
}

fn orders(objects: &[Resolved<'_>], if_missing: IfMissing) -> Result<Vec<ApplyOrder>, InputError> {
    let unplaced: Vec<_> = objects
        .iter()
        .map(|object| OrderInput {
            target: &object.planned.target,
            ordering_annotations: &object.ordering_annotations,
            phase: object.phase,
        })
        .collect();
    compute_order(&unplaced, if_missing).map_err(|OrderingError(index, message)| {
        InputError::at(objects[index].manifest.location.clone(), message.to_string())
    })
}

/// `run` names this apply.
pub fn for_writing(objects: Vec<Resolved<'_>>, run: &str, if_missing: IfMissing) -> Result<Vec<Planned>, InputError> {
    let orders = orders(&objects, if_missing)?;
    let autoscaler =
        |object: &Resolved<'_>| ScaleTarget::of_autoscaler(&object.planned.target.resource, &object.planned.body);
    let autoscaled: HashMap<_, _> = objects.iter().filter_map(autoscaler).collect();
    let place = |(Resolved { mut planned, manifest, ordering_annotations, .. }, place): (Resolved<'_>, ApplyOrder)| {
        planned.order = place;
        let TargetSpec { resource, namespace, name, .. } = &planned.target;
        let as_target = ScaleTarget::new(resource, namespace.as_deref().unwrap_or_default(), name);
        planned.autoscaling = autoscaled.get(&as_target).copied();
        let decided = planned.replace_as_asked(&ordering_annotations, manifest.is_nameless, run);
        decided.map(|()| planned).map_err(|error| InputError::at(manifest.location.clone(), error.to_string()))
    };
    objects.into_iter().zip(orders).map(place).collect()
}

/// Objects that have no order, and so were never applied by it, are deleted by their kinds.
pub fn set_tiers(objects: &mut [Resolved<'_>]) {
    let Ok(orders) = orders(objects, IfMissing::Ignore) else { return };
    let tiers = tiers(&objects.iter().map(|object| &object.planned.target).collect::<Vec<_>>(), &orders);
    objects.iter_mut().zip(tiers).for_each(|(object, tier)| object.planned.target.tier = tier);
}
