//! Lists the fields in which two objects differ.

use std::collections::{BTreeSet, HashMap};

use crate::FieldChange;
use crate::json::Json;

/// It is empty if and only if the two are equal.
pub fn changed_fields(before: &Json, after: &Json) -> Vec<FieldChange> {
    let mut changes = Vec::new();
    compare(String::new(), Some(before), Some(after), &mut changes);
    changes
}

fn compare(path: String, before: Option<&Json>, after: Option<&Json>, changes: &mut Vec<FieldChange>) {
    match (before, after) {
        _ if before == after => {}
        (Some(Json::Object(old)), Some(Json::Object(new))) => {
            for name in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
                compare(field_path(&path, name), old.get(name), new.get(name), changes);
            }
        }
        (Some(Json::Array(old)), Some(Json::Array(new))) if let Some(pairs) = paired_by_name(old, new) => {
            for Pair { name, old, new } in pairs {
                compare(format!("{path}[name={name}]"), old, new, changes);
            }
        }
        (Some(Json::Array(old)), Some(Json::Array(new))) if old.len() == new.len() => {
            for (index, (old, new)) in old.iter().zip(new.iter()).enumerate() {
                compare(format!("{path}[{index}]"), Some(old), Some(new), changes);
            }
        }
        _ => changes.push(FieldChange { path, before: before.map(Into::into), after: after.map(Into::into) }),
    }
}

fn field_path(parent: &str, name: &str) -> String {
    let is_plain =
        !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
    match (is_plain, parent) {
        (true, "") => name.to_owned(),
        (true, _) => format!("{parent}.{name}"),
        (false, _) => format!("{parent}[{}]", Json::from(name)),
    }
}

struct Pair<'a> {
    name: &'a str,
    old: Option<&'a Json>,
    new: Option<&'a Json>,
}

/// `None` unless each item has a name of its own, and the items that both lists have are in the same order.
fn paired_by_name<'a>(old: &'a [Json], new: &'a [Json]) -> Option<Vec<Pair<'a>>> {
    let names = |list: &'a [Json]| list.iter().map(|item| item["name"].as_str()).collect::<Option<Vec<_>>>();
    let (old_names, new_names) = (names(old)?, names(new)?);
    let old_items: HashMap<_, _> = old_names.iter().copied().zip(old).collect();
    let new_items: HashMap<_, _> = new_names.iter().copied().zip(new).collect();
    let shared_in_old = old_names.iter().filter(|name| new_items.contains_key(*name));
    let shared_in_new = new_names.iter().filter(|name| old_items.contains_key(*name));
    if old_items.len() < old.len() || new_items.len() < new.len() || !shared_in_old.eq(shared_in_new) {
        return None;
    }
    let removed = old_names.iter().filter(|name| !new_items.contains_key(*name));
    let pair = |name: &&'a str| Pair { name, old: old_items.get(name).copied(), new: new_items.get(name).copied() };
    Some(removed.chain(&new_names).map(pair).collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::json::json;

    fn paths(before: Json, after: Json) -> Vec<String> {
        changed_fields(&before, &after).into_iter().map(|change| change.path).collect()
    }

    #[test]
    fn a_path_names_an_item_by_its_name_unless_the_order_has_changed() {
        let [a, b, c] = ["a", "b", "c"].map(|name| json!({"name": name}));
        assert_eq!(paths(json!({"env": [a, b]}), json!({"env": [c, a]})), ["env[name=b]", "env[name=c]"]);
        assert_eq!(paths(json!({"env": [a, b]}), json!({"env": [b, a]})), ["env[0].name", "env[1].name"]);
        assert_eq!(paths(json!({"args": [1]}), json!({"args": [1, 2]})), ["args"]);
        assert_eq!(paths(json!({"data": {}}), json!({"data": {"a.b": null}})), [r#"data["a.b"]"#]);
    }

    fn any_json() -> impl Strategy<Value = Json> {
        let leaf = prop_oneof![Just(Json::Null), "[ab]".prop_map(Json::from)];
        leaf.prop_recursive(3, 12, 3, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..3).prop_map(Json::from),
                prop::collection::vec(("name|x", inner), 0..3).prop_map(Json::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(crate::seeded(2048))]

        #[test]
        fn there_is_a_change_exactly_if_the_two_differ(before in any_json(), after in any_json()) {
            let changes = changed_fields(&before, &after);
            prop_assert_eq!(changes.is_empty(), before == after);
            prop_assert!(changes.iter().all(|change| change.before != change.after));
        }
    }
}
