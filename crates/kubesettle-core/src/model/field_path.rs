//! The path from the top of an object to one of its fields, as `managedFields` records it.

use std::fmt;

use crate::json::{Json, Text, as_text, items};

/// One step, in the server's `fieldsV1` notation.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    /// The field of this name.
    Field(Text),
    /// The list item that has the fields of this JSON object.
    Key(Text),
    /// The list item that equals this JSON value.
    Value(Text),
}

impl Step {
    pub fn parse(notation: &str) -> Option<Self> {
        match notation.split_once(':')? {
            ("f", name) => Some(Self::Field(name.into())),
            ("k", keys) => Some(Self::Key(keys.into())),
            ("v", value) => Some(Self::Value(value.into())),
            _ => None,
        }
    }

    pub fn notation(&self) -> String {
        match self {
            Self::Field(name) => format!("f:{name}"),
            Self::Key(keys) => format!("k:{keys}"),
            Self::Value(value) => format!("v:{value}"),
        }
    }

    /// The index of the item that this step means. Of several with one key the last counts, as in a container's `env`.
    pub fn position_in(&self, list: &[Json]) -> Option<usize> {
        match self {
            Self::Field(_) => None,
            Self::Value(value) => {
                let value = parse(value);
                list.iter().rposition(|item| *item == value)
            }
            Self::Key(keys) => {
                let keys = parse(keys);
                let keys = keys.as_object()?;
                let is_exact = |item: &Json| keys.iter().all(|(name, value)| item[name] == *value);
                let matches_with_defaults = |item: &Json| {
                    keys.iter().any(|(name, value)| item[name] == *value)
                        && keys.iter().all(|(name, value)| item[name] == *value || is_left_out(item, name, value))
                };
                list.iter().rposition(is_exact).or_else(|| list.iter().rposition(matches_with_defaults))
            }
        }
    }

    fn find<'a>(&self, parent: &'a Json) -> Option<&'a Json> {
        match self {
            Self::Field(name) => parent.get(name),
            _ => items(parent).get(self.position_in(items(parent))?),
        }
    }

    fn find_mut<'a>(&self, parent: &'a mut Json) -> Option<&'a mut Json> {
        match self {
            Self::Field(name) => parent.get_mut(name),
            _ => {
                let index = self.position_in(items(parent))?;
                parent.as_array_mut()?.get_mut(index)
            }
        }
    }
}

/// A manifest may leave out a key that has a default. Only the default of a port's protocol is known without a schema.
fn is_left_out(item: &Json, name: &str, value: &Json) -> bool {
    item[name].is_null() && (name != "protocol" || *value == "TCP")
}

fn parse(json: &str) -> Json {
    serde_json::from_str(json).unwrap_or_default()
}

/// Paths sort so that each comes just before those below it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct FieldPath(Vec<Step>);

impl FieldPath {
    pub fn of(names: &[&str]) -> Self {
        Self(names.iter().map(|name| Step::Field((*name).into())).collect())
    }

    pub fn join(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    pub fn field(&self, name: &str) -> Self {
        self.join(Step::Field(name.into()))
    }

    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    /// The name of the field that it ends in. `None` for a list item.
    pub fn name(&self) -> Option<&str> {
        match self.0.last()? {
            Step::Field(name) => Some(name),
            _ => None,
        }
    }

    /// The paths above it, nearest first, without the object itself.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> {
        (1..self.0.len()).rev().map(|length| Self(self.0[..length].to_vec()))
    }

    pub fn starts_with(&self, other: &Self) -> bool {
        self.0.starts_with(&other.0)
    }

    /// Whether it starts with the fields of these names.
    pub fn is_under(&self, names: &[&str]) -> bool {
        self.starts_with(&Self::of(names))
    }

    /// Whether it is one of the fields that identify a list item, and so can be removed only with that item.
    pub fn is_list_key(&self) -> bool {
        matches!(&self.0[..], [.., Step::Key(keys), Step::Field(name)] if parse(keys).get(name).is_some())
    }

    pub fn find<'a>(&self, object: &'a Json) -> Option<&'a Json> {
        self.0.iter().try_fold(object, |parent, step| step.find(parent))
    }

    /// Whether the object has a value here. A null does not count.
    pub fn is_set_in(&self, object: &Json) -> bool {
        self.find(object).is_some_and(|value| !value.is_null())
    }

    pub fn remove_from(&self, object: &mut Json) {
        let Some((last, above)) = self.0.split_last() else { return };
        let Some(parent) = above.iter().try_fold(object, |parent, step| step.find_mut(parent)) else { return };
        if let (Step::Field(name), Some(fields)) = (last, parent.as_object_mut()) {
            fields.remove(name);
        }
        while let Some(index) = last.position_in(items(parent)) {
            let mut list = items(parent).to_vec();
            list.remove(index);
            *parent = list.into();
        }
    }
}

/// Such as `spec.containers[app].image`.
impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, step) in self.0.iter().enumerate() {
            match step {
                Step::Field(name) if index == 0 => f.write_str(name)?,
                Step::Field(name) => write!(f, ".{name}")?,
                Step::Value(value) => write!(f, "[{}]", as_text(&parse(value)))?,
                Step::Key(keys) => {
                    let keys = parse(keys);
                    let values: Vec<_> = keys.as_object().into_iter().flatten().map(|(_, key)| as_text(key)).collect();
                    write!(f, "[{}]", values.join(","))?;
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::json;

    fn port(protocol: &str) -> FieldPath {
        FieldPath::of(&["ports"]).join(Step::Key(json!({"port": 53, "protocol": protocol}).to_string().into()))
    }

    #[test]
    fn a_port_with_no_protocol_is_the_tcp_one() {
        let service = json!({"ports": [{"port": 53, "name": "a"}, {"port": 54, "protocol": "UDP"}]});
        assert_eq!(port("TCP").field("name").find(&service), Some(&json!("a")));
        assert_eq!(port("UDP").find(&service), None);
        assert_eq!(port("UDP").field("name").to_string(), "ports[53,UDP].name");
    }

    #[test]
    fn every_item_of_a_key_is_removed() {
        let mut service = json!({"ports": [{"port": 53}, {"port": 53, "protocol": "UDP"}, {"port": 53}]});
        port("TCP").remove_from(&mut service);
        assert_eq!(service, json!({"ports": [{"port": 53, "protocol": "UDP"}]}));
    }
}
