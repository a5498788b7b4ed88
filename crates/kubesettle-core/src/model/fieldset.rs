//! Sets of fields in the server's `fieldsV1` notation.
//!
//! A set is a tree of JSON objects. `f:NAME` is a field, `k:{…}` the list item with those keys, `v:…` a list's
//! value, and `.` the parent itself. An empty object is a leaf.

use std::collections::BTreeSet;

use super::field_path::{FieldPath, Step};
use crate::json::{Json, Map, items};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FieldSet(BTreeSet<FieldPath>);

impl FieldSet {
    pub fn parse(notation: &Json) -> Self {
        let mut set = Self::default();
        set.add_below(&FieldPath::default(), notation);
        set
    }

    fn add_below(&mut self, parent: &FieldPath, notation: &Json) {
        for (step, child) in notation.as_object().into_iter().flatten() {
            let Some(step) = Step::parse(step) else { continue };
            let path = parent.join(step);
            self.add_below(&path, child);
            if is_leaf(child) || child.get(".").is_some() {
                self.0.insert(path);
            }
        }
    }

    pub fn notation(&self) -> Json {
        let paths: Vec<_> = self.0.iter().map(FieldPath::steps).collect();
        notation_of(&paths)
    }

    pub fn iter(&self) -> impl Iterator<Item = &FieldPath> {
        self.0.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, path: &FieldPath) -> bool {
        self.0.contains(path)
    }

    /// The members at this path or below it.
    pub fn within<'a>(&'a self, path: &'a FieldPath) -> impl Iterator<Item = &'a FieldPath> {
        self.0.range(path..).take_while(|member| member.starts_with(path))
    }

    /// Whether the path is a member, and nothing below it is.
    pub fn has_leaf(&self, path: &FieldPath) -> bool {
        self.contains(path) && self.within(path).nth(1).is_none()
    }

    pub fn remove(&mut self, path: &FieldPath) {
        self.0.remove(path);
    }

    /// Removes and returns the members that pass the test.
    pub fn extract(&mut self, test: impl Fn(&FieldPath) -> bool) -> Self {
        Self(self.0.extract_if(.., test).collect())
    }
}

impl FromIterator<FieldPath> for FieldSet {
    fn from_iter<Paths: IntoIterator<Item = FieldPath>>(paths: Paths) -> Self {
        Self(paths.into_iter().collect())
    }
}

impl Extend<FieldPath> for FieldSet {
    fn extend<Paths: IntoIterator<Item = FieldPath>>(&mut self, paths: Paths) {
        self.0.extend(paths);
    }
}

impl IntoIterator for FieldSet {
    type Item = FieldPath;
    type IntoIter = std::collections::btree_set::IntoIter<FieldPath>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

/// The paths must be sorted. An empty one is the parent itself.
fn notation_of(paths: &[&[Step]]) -> Json {
    if matches!(paths, [[]]) {
        return Map::default().into();
    }
    let child = |paths: &[&[Step]]| match paths[0].first() {
        Some(step) => (step.notation(), notation_of(&Vec::from_iter(paths.iter().map(|path| &path[1..])))),
        None => (".".to_owned(), Map::default().into()),
    };
    paths.chunk_by(|a, b| a.first() == b.first()).map(child).collect()
}

fn is_leaf(set: &Json) -> bool {
    set.as_object().is_none_or(Map::is_empty)
}

/// The path of the first field in `set` whose value `live` has changed or dropped. Added fields are no change.
pub fn first_change(set: &Json, pinned: &Json, live: &Json) -> Option<String> {
    if is_leaf(set) {
        return if is_within(pinned, live) { None } else { Some(String::new()) };
    }
    set.as_object()?.iter().find_map(|(step, child)| match step.split_once(':')? {
        ("f", name) => first_change(child, &pinned[name], &live[name]).map(|rest| format!(".{name}{rest}")),
        ("k", keys) => {
            let keys = serde_json::from_str::<Json>(keys).ok()?.as_object()?.clone();
            let has_keys = |item: &&Json| keys.iter().all(|(key, value)| item[key] == *value);
            let pinned = items(pinned).iter().find(has_keys)?;
            let rest = match items(live).iter().find(has_keys) {
                Some(live) => first_change(child, pinned, live)?,
                None => String::new(),
            };
            let label = keys.values().map(|key| key.to_string().replace('"', "")).collect::<Vec<_>>().join(",");
            Some(format!("[{label}]{rest}"))
        }
        ("v", value) => {
            let value = serde_json::from_str(value).ok()?;
            let was_removed = items(pinned).contains(&value) && !items(live).contains(&value);
            if was_removed { Some(String::new()) } else { None }
        }
        _ => None,
    })
}

/// Whether `live` has all that `pinned` has.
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
    use proptest::collection::vec;
    use proptest::proptest;

    use super::*;
    use crate::json::json;

    #[test]
    fn a_union_keeps_a_field_that_was_a_leaf() {
        let mut set = FieldSet::parse(&json!({"f:a": {}, "f:b": {"f:x": {}}, "f:c": {}}));
        set.extend(FieldSet::parse(&json!({"f:a": {"f:y": {}}, "f:b": {"f:z": {}}, "f:c": {}, "f:d": {}})));
        let expected = json!({"f:a": {".": {}, "f:y": {}}, "f:b": {"f:x": {}, "f:z": {}}, "f:c": {}, "f:d": {}});
        assert_eq!(set.notation(), expected);
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn any_set_is_read_back_from_its_notation(paths in vec(vec("[fkv]:[a.:]{0,2}", 1..4), 0..12)) {
            let path = |steps: &Vec<String>| {
                steps.iter().fold(FieldPath::default(), |path, step| path.join(Step::parse(step).unwrap()))
            };
            let set: FieldSet = paths.iter().map(path).collect();
            assert_eq!(FieldSet::parse(&set.notation()), set);
        }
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
