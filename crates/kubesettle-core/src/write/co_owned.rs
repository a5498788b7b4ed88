//! Fields that the manifest has dropped and that another manager also owns, which an apply would leave in place.

use super::managed_fields::ManagedFields;
use super::previous_manifest::is_open_map;
use super::replicas;
use crate::json::Json;
use crate::model::field_path::FieldPath;
use crate::model::fieldset::FieldSet;
use crate::model::ownership::{Ownership, is_deploy_tool};

/// The messages about dropped fields that another manager keeps.
#[derive(Default)]
pub struct RemainingFields {
    /// One for each controller that keeps such a field.
    pub notes: Vec<String>,
    /// Why the write must not go ahead, if a deploy tool keeps one.
    pub refusal: Option<String>,
}

/// Takes the dropped fields from the managers that we win against. Our own entry must be empty.
///
/// A controller that shares a field has had it handed over. A deploy tool has only an older copy of the manifest.
pub fn take_from_other_owners(
    managers: &mut ManagedFields,
    dropped: &FieldSet,
    manifest: &Json,
    ownership: &Ownership,
) -> RemainingFields {
    let all = managers.all_fields();
    let is_dropped = |path: &FieldPath| {
        let is_in_a_dropped_item = path.ancestors().any(|item| item.name().is_none() && dropped.contains(&item));
        let is_a_value = all.has_leaf(path) || path.name().is_none();
        *path != replicas::path() && (is_in_a_dropped_item || (is_a_value && dropped.contains(path)))
    };
    let is_in_a_dropped_map = |path: &FieldPath| {
        let is_gone = |map: &FieldPath| !map.is_set_in(manifest) && dropped.within(map).next().is_some();
        // The items of a list are not part of each other.
        let mut maps = path.ancestors().take_while(|map| map.name().is_some());
        path.name().is_some() && maps.any(|map| !is_open_map(&map) && is_gone(&map))
    };
    let mut remaining = RemainingFields::default();
    for entry in managers.0.iter_mut().filter(|entry| entry.is_for_main_resource()) {
        let manager = entry.manager().to_owned();
        if ownership.wins_unforced_against(&manager) || (ownership.force && is_deploy_tool(&manager)) {
            let has_defaults = entry.has_unknown_author();
            let released = entry.fields.extract(|path| is_dropped(path) || (has_defaults && is_in_a_dropped_map(path)));
            // A manager that has made a map owns the map too, and would keep it as an empty one.
            for map in released.iter().flat_map(FieldPath::ancestors) {
                if entry.fields.has_leaf(&map) && !map.is_set_in(manifest) {
                    entry.fields.remove(&map);
                }
            }
            continue;
        }
        let Some(path) = entry.fields.iter().find(|path| dropped.contains(path) && is_dropped(path)) else { continue };
        let problem = format!("{path} is no longer in the manifest, but {manager:?} also owns it");
        if is_deploy_tool(&manager) {
            remaining.refusal = Some(format!(
                "{problem}; remove it with --force-conflicts, \
                 or take all of that manager's fields with --take-over {manager}"
            ));
        } else {
            remaining.notes.push(format!("{problem}, so it stays"));
        }
    }
    remaining
}
