//! Builds [`Json`] from what serde reads, without the parts that nobody wants.

use std::fmt;

use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::{Json, Map, Text};

/// Says what to keep of a map, or of each map in an array. To skip a part is many times faster than to build it.
pub trait FieldFilter: Copy {
    /// What becomes of the field with this name.
    fn field(self, name: &str) -> Part<Self>;
}

/// What becomes of a field.
pub enum Part<Inner> {
    /// It is left out.
    Dropped,
    /// Its value becomes an empty map.
    Hollow,
    /// This says what is kept of its value.
    Sieved(Inner),
}

/// Keeps everything.
impl FieldFilter for () {
    fn field(self, _name: &str) -> Part<()> {
        Part::Sieved(())
    }
}

impl Json {
    /// `None` if the bytes are not one JSON value.
    pub fn parse(bytes: &[u8], sieve: impl FieldFilter) -> Option<Self> {
        let mut parser = serde_json::Deserializer::from_str(str::from_utf8(bytes).ok()?);
        let json = Seed { sieve, unfinished: &mut Unfinished::default() }.deserialize(&mut parser).ok()?;
        parser.end().ok().map(|()| json)
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Seed { sieve: (), unfinished: &mut Unfinished::default() }.deserialize(deserializer)
    }
}

/// What has been read of the arrays and maps that have not ended. Each then gets one allocation, of its exact size.
#[derive(Default)]
struct Unfinished {
    items: Vec<Json>,
    fields: Vec<(Text, Json)>,
}

struct Seed<'a, S> {
    sieve: S,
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
        let Self { sieve, unfinished } = self;
        let start = unfinished.items.len();
        while let Some(item) = array.next_element_seed(Seed { sieve, unfinished })? {
            unfinished.items.push(item);
        }
        Ok(Json::Array(unfinished.items.drain(start..).collect()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Json, A::Error> {
        let Self { sieve, unfinished } = self;
        let start = unfinished.fields.len();
        while let Some(name) = map.next_key::<Text>()? {
            let field = match sieve.field(&name) {
                Part::Dropped => map.next_value().map(|IgnoredAny| None)?,
                Part::Hollow => map.next_value().map(|IgnoredAny| Some(Map::default().into()))?,
                Part::Sieved(sieve) => Some(map.next_value_seed(Seed { sieve, unfinished })?),
            };
            unfinished.fields.extend(field.map(|field| (name, field)));
        }
        Ok(Json::Object(Map::drain(&mut unfinished.fields, start)))
    }
}
