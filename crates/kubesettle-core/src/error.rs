//! The error for invalid input, which is found before anything is written.

use std::fmt;

/// The manifests, objects or arguments cannot be used. Nothing was written.
///
/// It displays as `FILE:LINE: MESSAGE`, or as the message alone if it has no location. The message is for people and
/// can change between releases, so a program should decide by [`kind`](Self::kind).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct InputError {
    /// Which kind of error it is.
    pub kind: InputErrorKind,
    /// Where the error is, if it is in a file.
    pub location: Option<Location>,
    /// What is wrong, as human-readable text.
    pub message: String,
}

/// What it takes to fix an [`InputError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InputErrorKind {
    /// The input itself must change.
    Invalid,
    /// A file or URL cannot be read, a recording cannot be created, or a Kustomization cannot be rendered.
    Inaccessible,
    /// The cluster does not serve a kind. The same input can work once its CRD is installed.
    UnknownKind,
}

#[doc(hidden)]
impl InputError {
    pub fn new(message: impl Into<String>) -> Self {
        Self { kind: InputErrorKind::Invalid, location: None, message: message.into() }
    }

    pub fn at(location: Location, message: impl Into<String>) -> Self {
        Self { location: Some(location), ..Self::new(message) }
    }

    pub fn inaccessible(message: impl Into<String>) -> Self {
        Self { kind: InputErrorKind::Inaccessible, ..Self::new(message) }
    }

    pub fn unknown_kind(message: impl Into<String>) -> Self {
        Self { kind: InputErrorKind::UnknownKind, ..Self::new(message) }
    }

    /// Adds this location, unless the error already has one.
    pub fn or_at(self, location: &Location) -> Self {
        Self { location: self.location.or_else(|| Some(location.clone())), ..self }
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.location {
            Some(location) => write!(f, "{location}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

/// A line of an input file. It displays as `FILE:LINE`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The file as the user named it.
    pub file: String,
    /// The line, counted from 1.
    pub line: usize,
}

impl Location {
    /// The given line of a file.
    pub fn new(file: impl Into<String>, line: usize) -> Self {
        Self { file: file.into(), line }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
