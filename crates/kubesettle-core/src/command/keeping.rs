//! What `delete` must leave alone.

use crate::annotations::keep_marker;
use crate::api::resource::DEFINITIONS;
use crate::tracker::spec::TargetSpec;
use crate::tracker::target::Target;

/// For each target, why it stays, if it does.
pub fn reasons_to_keep(targets: &[&Target]) -> Vec<Option<String>> {
    let marker = |target: &Target| {
        let live = &target.live.as_ref()?.object;
        [live].into_iter().chain(&target.spec.manifest).find_map(|object| keep_marker(object.annotations()))
    };
    let marked: Vec<_> = targets.iter().filter(|target| marker(target).is_some()).map(|target| &target.spec).collect();
    let reason = |target: &&Target| match marker(target) {
        Some(marker) => Some(format!("it is marked {marker}")),
        None => {
            let kept = marked.iter().find(|kept| would_take_along(&target.spec, kept))?;
            Some(format!("deleting it would delete {}, which is marked to be kept", kept.reference()))
        }
    };
    targets.iter().map(reason).collect()
}

fn would_take_along(deleted: &TargetSpec, other: &TargetSpec) -> bool {
    deleted.resource.is("", "Namespace") && other.namespace.as_ref() == Some(&deleted.name)
        || deleted.resource == DEFINITIONS && deleted.name == other.resource.definition_name()
}
