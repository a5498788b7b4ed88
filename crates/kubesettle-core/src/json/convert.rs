//! Converts [`Json`] to and from plain values and serde_json's value, compares it with them, and serializes it.

use serde::{Serialize, Serializer};
use serde_json::{Number, Value};

use super::{Json, Map, Text};

macro_rules! from_and_equals {
    ($($plain:ty, $view:ident => $make:expr;)*) => {$(
        impl From<$plain> for Json {
            fn from(plain: $plain) -> Self {
                $make(plain)
            }
        }

        impl PartialEq<$plain> for Json {
            fn eq(&self, plain: &$plain) -> bool {
                self.$view().is_some_and(|value| (*plain).try_into() == Ok(value))
            }
        }

        impl PartialEq<$plain> for &Json {
            fn eq(&self, plain: &$plain) -> bool {
                *self == plain
            }
        }
    )*};
}

fn integer(number: impl Into<Number>) -> Json {
    Json::Number(number.into())
}

from_and_equals! {
    bool, as_bool => Json::Bool;
    i32, as_i64 => integer;
    i64, as_i64 => integer;
    u32, as_u64 => integer;
    u64, as_u64 => integer;
    usize, as_u64 => integer;
}

/// Infinity and NaN become null.
impl From<f64> for Json {
    fn from(number: f64) -> Self {
        Number::from_f64(number).map_or(Self::Null, Self::Number)
    }
}

impl From<&str> for Json {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl From<String> for Json {
    fn from(text: String) -> Self {
        Self::String(text.into())
    }
}

impl From<Map> for Json {
    fn from(fields: Map) -> Self {
        Self::Object(fields)
    }
}

impl<Item: Into<Self>> From<Vec<Item>> for Json {
    fn from(items: Vec<Item>) -> Self {
        items.into_iter().collect()
    }
}

impl<Item: Into<Self>> FromIterator<Item> for Json {
    fn from_iter<Items: IntoIterator<Item = Item>>(items: Items) -> Self {
        Self::Array(items.into_iter().map(Into::into).collect())
    }
}

impl<Name: Into<Text>, Field: Into<Self>> FromIterator<(Name, Field)> for Json {
    fn from_iter<Fields: IntoIterator<Item = (Name, Field)>>(fields: Fields) -> Self {
        Self::Object(fields.into_iter().collect())
    }
}

impl PartialEq<str> for Json {
    fn eq(&self, text: &str) -> bool {
        self.as_str() == Some(text)
    }
}

impl PartialEq<&str> for Json {
    fn eq(&self, text: &&str) -> bool {
        self == *text
    }
}

impl PartialEq<String> for Json {
    fn eq(&self, text: &String) -> bool {
        self == text.as_str()
    }
}

impl From<Value> for Json {
    fn from(value: Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(flag) => Self::Bool(flag),
            Value::Number(number) => Self::Number(number),
            Value::String(text) => text.into(),
            Value::Array(items) => items.into(),
            Value::Object(fields) => fields.into_iter().collect(),
        }
    }
}

impl From<&Json> for Value {
    fn from(json: &Json) -> Self {
        serde_json::to_value(json).unwrap_or_default()
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(flag) => serializer.serialize_bool(*flag),
            Self::Number(number) => number.serialize(serializer),
            Self::String(text) => serializer.serialize_str(text),
            Self::Array(items) => serializer.collect_seq(items.iter()),
            Self::Object(fields) => serializer.collect_map(fields),
        }
    }
}
