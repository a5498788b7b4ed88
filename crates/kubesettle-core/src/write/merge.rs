//! Works out on the client what a server-side apply makes of an object, before the server adds its defaults.
//!
//! No schema is read. The fields that managers own show which lists have keys, and which maps are replaced whole.

use crate::json::{Json, items};
use crate::model::field_path::{FieldPath, Step};
use crate::model::fieldset::FieldSet;

/// The fields that go when `dropped` leaves our apply, given all that other managers own.
///
/// The server also removes a map above a dropped field once nobody owns anything in it.
pub fn removed(dropped: &FieldSet, manifest: &Json, others: &FieldSet) -> FieldSet {
    let maps_above = dropped.iter().flat_map(FieldPath::ancestors).filter(|path| path.name().is_some());
    let is_kept = |path: &FieldPath| match path.name() {
        Some(_) => path.is_list_key() || others.within(path).next().is_some(),
        None => others.contains(path),
    };
    dropped.iter().cloned().chain(maps_above).filter(|path| !path.is_set_in(manifest) && !is_kept(path)).collect()
}

/// The live object without the `removed` fields, and with the manifest merged in.
///
/// `owned` has the fields of all managers.
pub fn merged(live: &Json, removed: &FieldSet, manifest: &Json, owned: &FieldSet) -> Json {
    let mut object = live.clone();
    for path in removed.iter() {
        path.remove_from(&mut object);
    }
    merge(&mut object, manifest, &FieldPath::default(), owned);
    object
}

fn merge(value: &mut Json, desired: &Json, path: &FieldPath, owned: &FieldSet) {
    // An empty map is owned as a leaf too, and what admission has put in it stays. A selector is always replaced whole.
    let is_a_selector = || path.name().is_some_and(|name| name == "selector" || name.ends_with("Selector"));
    match desired {
        Json::Object(fields)
            if value.is_object() && (!owned.has_leaf(path) || fields.is_empty() && !is_a_selector()) =>
        {
            for (name, field) in fields.iter().filter(|(_, field)| !field.is_null()) {
                merge(&mut value[name], field, &path.field(name), owned);
            }
        }
        Json::Array(desired) => *value = merged_list(items(value), desired, path, owned).into(),
        _ => value.clone_from(desired),
    }
}

fn merged_list(live: &[Json], desired: &[Json], path: &FieldPath, owned: &FieldSet) -> Vec<Json> {
    let mut steps: Vec<&Step> = owned.within(path).filter_map(|field| field.steps().get(path.steps().len())).collect();
    steps.dedup();
    if steps.is_empty() {
        return desired.to_vec();
    }
    let mut ours = desired.to_vec();
    // For each live item, the manifest's item that replaces it.
    let mut replacements = vec![None; live.len()];
    for step in steps {
        let Some(index) = step.position_in(desired) else { continue };
        for (position, item) in live.iter().enumerate() {
            if step.position_in(std::slice::from_ref(item)).is_some() {
                ours[index] = item.clone();
                merge(&mut ours[index], &desired[index], &path.join(step.clone()), owned);
                replacements[position] = Some(index);
            }
        }
    }
    // The manifest decides the order of its own items. The items of other managers keep their places between them.
    let mut ours = ours.into_iter().enumerate().peekable();
    let mut list = Vec::new();
    for (item, replacement) in live.iter().zip(replacements) {
        match replacement {
            None if !desired.contains(item) => list.push(item.clone()),
            None => {}
            Some(last) => {
                while let Some((_, item)) = ours.next_if(|(index, _)| *index <= last) {
                    list.push(item);
                }
            }
        }
    }
    list.extend(ours.map(|(_, item)| item));
    list
}
