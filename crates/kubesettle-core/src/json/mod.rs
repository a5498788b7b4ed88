//! JSON that is small and cheap to copy, since a command can hold tens of thousands of objects.
//!
//! serde_json's own value gives each map room for eleven fields and each key an allocation, which takes several
//! times the memory. Here short texts are inline, maps have their exact size, and copies share until one is changed.
//! serde_json still does the parsing and printing, and the methods have its names and meanings.

mod convert;
mod map;
mod parse;
mod read;
mod reply;
#[cfg(test)]
mod tests;

use std::fmt;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

pub use map::Map;
pub use parse::{FieldAction, FieldFilter};
pub use read::{as_text, items, text, timestamp};
pub use reply::ReplyParser;
use serde_json::Number;
pub use smol_str::SmolStr as Text;

/// serde_json's macro, for our own type.
#[doc(hidden)]
#[macro_export]
macro_rules! __json {
    ($($json:tt)+) => { $crate::internal::json::Json::from(::serde_json::json!($($json)+)) };
}
pub use __json as json;

/// Any JSON value. Indexing never fails: what is missing reads as null.
#[derive(Clone, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "they are JSON's own types")]
pub enum Json {
    #[default]
    Null,
    Bool(bool),
    Number(Number),
    String(Text),
    Array(Arc<[Json]>),
    Object(Map),
}

static NULL: Json = Json::Null;

#[expect(missing_docs, reason = "each is as in serde_json")]
impl Json {
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn is_boolean(&self) -> bool {
        matches!(self, Self::Bool(_))
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Number(_))
    }

    pub fn is_u64(&self) -> bool {
        self.as_u64().is_some()
    }

    pub fn is_string(&self) -> bool {
        matches!(self, Self::String(_))
    }

    pub fn is_array(&self) -> bool {
        matches!(self, Self::Array(_))
    }

    pub fn is_object(&self) -> bool {
        matches!(self, Self::Object(_))
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(flag) = self { Some(*flag) } else { None }
    }

    pub fn as_number(&self) -> Option<&Number> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    pub fn as_i64(&self) -> Option<i64> {
        self.as_number()?.as_i64()
    }

    pub fn as_u64(&self) -> Option<u64> {
        self.as_number()?.as_u64()
    }

    pub fn as_f64(&self) -> Option<f64> {
        self.as_number()?.as_f64()
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn as_array(&self) -> Option<&[Self]> {
        if let Self::Array(items) = self { Some(items) } else { None }
    }

    pub fn as_array_mut(&mut self) -> Option<&mut [Self]> {
        if let Self::Array(items) = self { Some(Arc::make_mut(items)) } else { None }
    }

    pub fn as_object(&self) -> Option<&Map> {
        if let Self::Object(fields) = self { Some(fields) } else { None }
    }

    pub fn as_object_mut(&mut self) -> Option<&mut Map> {
        if let Self::Object(fields) = self { Some(fields) } else { None }
    }

    pub fn get(&self, name: &str) -> Option<&Self> {
        self.as_object()?.get(name)
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut Self> {
        self.as_object_mut()?.get_mut(name)
    }

    pub fn take(&mut self) -> Self {
        std::mem::take(self)
    }
}

impl Json {
    /// The field at the end of these names, if it is there.
    pub fn at_mut(&mut self, path: &[&str]) -> Option<&mut Self> {
        path.iter().try_fold(self, |json, name| json.get_mut(name))
    }

    /// The fields of the map at the end of these names. There are none if it is not there.
    pub(crate) fn fields_at_mut<'a>(
        &'a mut self,
        path: &[&str],
    ) -> impl Iterator<Item = (&'a str, &'a mut Self)> + use<'a> {
        self.at_mut(path).and_then(Self::as_object_mut).into_iter().flat_map(Map::iter_mut)
    }

    /// Saves memory by replacing each part that equals one of `other` with a reference to that part.
    pub(crate) fn share_with(&mut self, other: &Self) {
        if self == other {
            return self.clone_from(other);
        }
        // What is shared already would have to be copied first.
        match (self, other) {
            (Self::Object(ours), Self::Object(theirs)) if !ours.is_shared() => {
                for (name, field) in ours.iter_mut() {
                    if let Some(their_field) = theirs.get(name) {
                        field.share_with(their_field);
                    }
                }
            }
            (Self::Array(ours), Self::Array(theirs)) => {
                let Some(ours) = Arc::get_mut(ours) else { return };
                for (item, their_item) in ours.iter_mut().zip(theirs.iter()) {
                    item.share_with(their_item);
                }
            }
            _ => {}
        }
    }
}

impl<Name: AsRef<str> + ?Sized> Index<&Name> for Json {
    type Output = Self;

    fn index(&self, name: &Name) -> &Self {
        self.get(name.as_ref()).unwrap_or(&NULL)
    }
}

impl Index<usize> for Json {
    type Output = Self;

    fn index(&self, index: usize) -> &Self {
        self.as_array().and_then(|items| items.get(index)).unwrap_or(&NULL)
    }
}

/// Adds the field if it is missing, and replaces anything but a map with one.
impl<Name: AsRef<str> + ?Sized> IndexMut<&Name> for Json {
    fn index_mut(&mut self, name: &Name) -> &mut Self {
        match self {
            Self::Object(fields) => fields.slot(name.as_ref()),
            _ => {
                *self = Self::Object(Map::default());
                &mut self[name]
            }
        }
    }
}

#[cfg(test)]
impl Json {
    pub(crate) fn push(&mut self, item: Self) {
        *self = self.as_array().unwrap().iter().cloned().chain([item]).collect();
    }
}

#[cfg(test)]
impl IndexMut<usize> for Json {
    fn index_mut(&mut self, index: usize) -> &mut Self {
        &mut self.as_array_mut().unwrap()[index]
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
