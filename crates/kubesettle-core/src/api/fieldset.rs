//! Sets of fields in the server's `fieldsV1` notation.
//!
//! A set is a tree of JSON objects. `f:NAME` is a field, `k:{…}` the list item with those keys, `v:…` a list's
//! value, and `.` the parent itself. An empty object is a leaf.

use crate::json::{Json, Map};
use crate::views::items;

/// Adds the fields of `other` to `set`.
pub fn unite(set: &mut Json, other: &Json) {
    let (Some(ours), Some(theirs)) = (set.as_object_mut(), other.as_object()) else { return };
    for (step, their_child) in theirs {
        let Some(our_child) = ours.get_mut(step) else {
            ours.insert(step, their_child.clone());
            continue;
        };
        // A leaf stands for the field itself, which takes a `.` once the field has children.
        let needs_dot = is_leaf(our_child) != is_leaf(their_child);
        unite(our_child, their_child);
        if let (true, Some(children)) = (needs_dot, our_child.as_object_mut()) {
            children.insert(".", Map::default().into());
        }
    }
}

fn is_leaf(set: &Json) -> bool {
    set.as_object().is_none_or(Map::is_empty)
}

/// The path of the first field in `set` whose value `live` has changed or dropped. Added fields are no change.
pub fn first_change(set: &Json, pinned: &Json, live: &Json) -> Option<String> {
    if is_leaf(set) {
        return (!is_within(pinned, live)).then(String::new);
    }
    set.as_object()?.iter().find_map(|(step, child)| match step.split_once(':')? {
        ("f", name) => first_change(child, &pinned[name], &live[name]).map(|rest| format!(".{name}{rest}")),
        ("k", keys) => {
            let keys = serde_json::from_str::<Json>(keys).ok()?.as_object()?.clone();
            let has_keys = |item: &&Json| keys.iter().all(|(key, value)| item[key] == *value);
            let pinned = items(pinned).iter().find(has_keys)?;
            let rest = items(live)
                .iter()
                .find(has_keys)
                .map_or(Some(String::new()), |live| first_change(child, pinned, live))?;
            let label = keys.values().map(|key| key.to_string().replace('"', "")).collect::<Vec<_>>().join(",");
            Some(format!("[{label}]{rest}"))
        }
        ("v", value) => {
            let value = serde_json::from_str(value).ok()?;
            (items(pinned).contains(&value) && !items(live).contains(&value)).then(String::new)
        }
        _ => None,
    })
}

fn is_within(pinned: &Json, live: &Json) -> bool {
    match pinned {
        Json::Null => true,
        Json::Object(fields) => fields.iter().all(|(name, value)| is_within(value, &live[name])),
        Json::Array(pinned) => {
            pinned.len() == items(live).len() && pinned.iter().zip(items(live)).all(|(a, b)| is_within(a, b))
        }
        _ => pinned == live,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::json;

    #[test]
    fn a_union_keeps_a_field_that_was_a_leaf() {
        let mut set = json!({"f:a": {}, "f:b": {"f:x": {}}, "f:c": {}});
        unite(&mut set, &json!({"f:a": {"f:y": {}}, "f:b": {"f:z": {}}, "f:c": {}, "f:d": {}}));
        assert_eq!(set, json!({"f:a": {".": {}, "f:y": {}}, "f:b": {"f:x": {}, "f:z": {}}, "f:c": {}, "f:d": {}}));
    }

    #[test]
    fn only_a_change_to_a_field_in_the_set_counts() {
        let set =
            json!({"f:containers": {r#"k:{"name":"app"}"#: {".": {}, "f:image": {}, "f:args": {}, "f:resources": {}}}});
        let app = json!({"name": "app", "image": "v2", "args": ["a"], "resources": {}, "theirs": 1});
        let pinned = json!({"containers": [app]});
        let with = |field: &str, value: Json| {
            let mut live = pinned.clone();
            live["containers"][0][field] = value;
            live
        };
        for (live, expected) in [
            (with("image", json!("v1")), Some(".containers[app].image")),
            (with("args", json!(["a", "b"])), Some(".containers[app].args")),
            (with("args", Json::Null), Some(".containers[app].args")),
            (with("name", json!("other")), Some(".containers[app]")),
            (with("theirs", json!(2)), None),
            (with("resources", json!({"limits": {"cpu": "1"}})), None),
            (json!({"containers": [{"name": "proxy"}, app]}), None),
        ] {
            assert_eq!(first_change(&set, &pinned, &live).as_deref(), expected, "{live}");
        }
    }
}
