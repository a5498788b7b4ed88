//! An error in a text whose file is not known yet.

use crate::{InputError, Location};

/// An error at a line. Its message never quotes a value, which may be a Secret's or a credential.
#[derive(Clone, Debug, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct LineError {
    pub line: usize,
    pub message: String,
}

impl LineError {
    pub fn new(line: usize, message: impl Into<String>) -> Self {
        Self { line, message: message.into() }
    }

    /// An error at the line that has this byte of the text.
    pub(super) fn at_offset(text: &str, offset: usize, message: impl Into<String>) -> Self {
        Self::new(text[..offset].matches('\n').count() + 1, message)
    }

    pub fn in_file(self, file: &str) -> InputError {
        InputError::at(Location::new(file, self.line), self.message)
    }
}
