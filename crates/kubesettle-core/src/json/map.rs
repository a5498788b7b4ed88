//! The fields of a JSON object.

use std::sync::Arc;

use super::{Json, Text};

/// Up to this many fields, a linear scan is faster than a binary search, since it mostly compares only lengths.
const MAX_SCANNED: usize = 16;

/// The fields of a JSON object, sorted by name.
///
/// Adding or removing one copies the others, so build a large map by collecting it.
#[derive(Clone, Debug, Default, Eq)]
pub struct Map(Arc<[(Text, Json)]>);

impl PartialEq for Map {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0 == other.0
    }
}

#[expect(missing_docs, reason = "each is as for any map")]
impl Map {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains_key(&self, name: &str) -> bool {
        self.position(name).is_some()
    }

    pub fn get(&self, name: &str) -> Option<&Json> {
        Some(&self.0[self.position(name)?].1)
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut Json> {
        self.position(name).map(|index| &mut Arc::make_mut(&mut self.0)[index].1)
    }

    pub fn iter(&self) -> Fields<'_> {
        self.0.iter().map(|(name, field)| (name, field))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&str, &mut Json)> {
        Arc::make_mut(&mut self.0).iter_mut().map(|(name, field)| (&**name, field))
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.iter().map(|(name, _)| name)
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = &Json> {
        self.iter().map(|(_, field)| field)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Json> {
        self.iter_mut().map(|(_, field)| field)
    }

    pub fn insert(&mut self, name: &str, field: Json) {
        *self.slot(name) = field;
    }

    pub fn remove(&mut self, name: &str) -> Option<Json> {
        let removed = self.get_mut(name)?.take();
        self.retain(|other, _| other != name);
        Some(removed)
    }

    pub fn retain(&mut self, mut keeps: impl FnMut(&str, &mut Json) -> bool) {
        let fields = Arc::make_mut(&mut self.0);
        let mut kept = 0;
        for index in 0..fields.len() {
            let (name, field) = &mut fields[index];
            if keeps(name, field) {
                fields.swap(kept, index);
                kept += 1;
            }
        }
        if kept < fields.len() {
            self.0 = fields[..kept].iter_mut().map(std::mem::take).collect();
        }
    }

    pub(super) fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    fn position(&self, name: &str) -> Option<usize> {
        if self.len() <= MAX_SCANNED {
            return self.0.iter().position(|(other, _)| other == name);
        }
        self.0.binary_search_by(|(other, _)| other.as_str().cmp(name)).ok()
    }

    /// The field of this name, which is added as null if it is missing.
    pub(super) fn slot(&mut self, name: &str) -> &mut Json {
        let index = self.0.binary_search_by(|(other, _)| other.as_str().cmp(name)).unwrap_or_else(|index| {
            let (before, after) = self.0.split_at(index);
            self.0 = before.iter().cloned().chain([(name.into(), Json::Null)]).chain(after.iter().cloned()).collect();
            index
        });
        &mut Arc::make_mut(&mut self.0)[index].1
    }

    /// Takes the fields from `start` on. Of two with one name, the later stays.
    pub(super) fn drain(fields: &mut Vec<(Text, Json)>, start: usize) -> Self {
        fields[start..].sort_by(|(a, _), (b, _)| a.cmp(b));
        if fields[start..].array_windows().all(|[(a, _), (b, _)]| a != b) {
            return Self(fields.drain(start..).collect());
        }
        let mut last_first: Vec<_> = fields.drain(start..).rev().collect();
        last_first.dedup_by(|(a, _), (b, _)| a == b);
        Self(last_first.into_iter().rev().collect())
    }
}

type Fields<'a> = std::iter::Map<std::slice::Iter<'a, (Text, Json)>, fn(&(Text, Json)) -> (&str, &Json)>;

impl<'a> IntoIterator for &'a Map {
    type Item = (&'a str, &'a Json);
    type IntoIter = Fields<'a>;

    fn into_iter(self) -> Fields<'a> {
        self.iter()
    }
}

impl<Name: Into<Text>, Field: Into<Json>> FromIterator<(Name, Field)> for Map {
    fn from_iter<Fields: IntoIterator<Item = (Name, Field)>>(fields: Fields) -> Self {
        Self::drain(&mut fields.into_iter().map(|(name, field)| (name.into(), field.into())).collect(), 0)
    }
}

impl<Name: Into<Text>> Extend<(Name, Json)> for Map {
    fn extend<Fields: IntoIterator<Item = (Name, Json)>>(&mut self, fields: Fields) {
        *self = self.0.iter().cloned().chain(fields.into_iter().map(|(name, field)| (name.into(), field))).collect();
    }
}
