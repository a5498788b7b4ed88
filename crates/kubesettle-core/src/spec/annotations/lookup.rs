//! Finds the annotation that counts where several tools have a name for the same thing.

use super::{AnnotationCause, AnnotationError};
use crate::json::Json;

/// What an annotation means whose value is empty or only spaces.
#[derive(Clone, Copy)]
pub enum Blank {
    /// It is taken like any other value, so the later names are not tried.
    IsAValue,
    /// It is not set, since a template that has nothing to say leaves an empty value. Other values are trimmed.
    IsUnset,
}

/// An annotation that is set.
#[derive(Clone, Copy)]
pub struct Annotation<'a> {
    pub key: &'static str,
    pub value: &'a str,
}

impl Annotation<'_> {
    /// Parses its value, and adds its name to an error.
    pub fn parse<T>(self, parse: impl FnOnce(&str) -> Result<T, AnnotationCause>) -> Result<T, AnnotationError> {
        parse(self.value).map_err(|cause| AnnotationError { key: self.key.to_owned(), cause })
    }
}

/// The first of these annotations that is set. Callers put our own name first.
pub fn first_set<'a>(annotations: &'a Json, keys: &[&'static str], blank: Blank) -> Option<Annotation<'a>> {
    for &key in keys {
        let Some(value) = annotations[key].as_str() else { continue };
        match blank {
            Blank::IsAValue => return Some(Annotation { key, value }),
            Blank::IsUnset if value.trim().is_empty() => {}
            Blank::IsUnset => return Some(Annotation { key, value: value.trim() }),
        }
    }
    None
}
