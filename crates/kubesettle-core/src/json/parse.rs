//! Builds [`Json`] from what serde reads, without the fields that a filter drops.

use std::fmt;

use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::{Json, Map, Text};

/// Says what to keep of a map, or of each map in an array. To skip a part is many times faster than to build it.
pub trait FieldFilter: Copy {
    /// What to do with the field of this name.
    fn field(self, name: &str) -> FieldAction<Self>;
}

/// What to do with a field.
pub enum FieldAction<Inner> {
    /// Leave it out.
    Drop,
    /// Replace its value with an empty map.
    Empty,
    /// Apply this filter to its value.
    Filter(Inner),
}

/// Keeps everything.
impl FieldFilter for () {
    fn field(self, _name: &str) -> FieldAction<()> {
        FieldAction::Filter(())
    }
}

impl Json {
    /// `None` if the bytes are not one JSON value.
    pub fn parse(bytes: &[u8], filter: impl FieldFilter) -> Option<Self> {
        let mut parser = serde_json::Deserializer::from_str(str::from_utf8(bytes).ok()?);
        let json = Seed { filter, unfinished: &mut Unfinished::default() }.deserialize(&mut parser).ok()?;
        parser.end().ok()?;
        Some(json)
    }
}

/// Parses the items of an array that has arrived in part. Returns them, and the length of the text that they took.
///
/// An item is taken only if `,{` follows it, so that the remaining text still begins with an item.
pub fn parse_leading_items(text: &str, filter: impl FieldFilter) -> (Vec<Json>, usize) {
    let unfinished = &mut Unfinished::default();
    let mut items = Vec::new();
    let mut rest = text;
    loop {
        let mut parser = serde_json::Deserializer::from_str(rest);
        let Ok(item) = (Seed { filter, unfinished }).deserialize(&mut parser) else { break };
        let length = parser.into_iter::<IgnoredAny>().byte_offset();
        let next = rest.get(length..).and_then(|after| after.strip_prefix(','));
        let Some(next) = next.filter(|next| next.starts_with('{')) else { break };
        items.push(item);
        rest = next;
    }
    (items, text.len() - rest.len())
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Seed { filter: (), unfinished: &mut Unfinished::default() }.deserialize(deserializer)
    }
}

/// What has been read of the arrays and maps that have not ended. Each then gets one allocation, of its exact size.
#[derive(Default)]
struct Unfinished {
    items: Vec<Json>,
    fields: Vec<(Text, Json)>,
}

struct Seed<'a, S> {
    filter: S,
    unfinished: &'a mut Unfinished,
}

impl<'de, S: FieldFilter> DeserializeSeed<'de> for Seed<'_, S> {
    type Value = Json;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Json, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de, S: FieldFilter> Visitor<'de> for Seed<'_, S> {
    type Value = Json;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_unit<E>(self) -> Result<Json, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Json, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Json, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Json, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Json, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Json, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<Json, A::Error> {
        let Self { filter, unfinished } = self;
        let start = unfinished.items.len();
        while let Some(item) = array.next_element_seed(Seed { filter, unfinished })? {
            unfinished.items.push(item);
        }
        Ok(Json::Array(unfinished.items.drain(start..).collect()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Json, A::Error> {
        let Self { filter, unfinished } = self;
        let start = unfinished.fields.len();
        while let Some(name) = map.next_key::<Text>()? {
            let field = match filter.field(&name) {
                FieldAction::Drop => {
                    map.next_value::<IgnoredAny>()?;
                    continue;
                }
                FieldAction::Empty => {
                    map.next_value::<IgnoredAny>()?;
                    Map::default().into()
                }
                FieldAction::Filter(filter) => map.next_value_seed(Seed { filter, unfinished })?,
            };
            unfinished.fields.push((name, field));
        }
        Ok(Json::Object(Map::drain(&mut unfinished.fields, start)))
    }
}
