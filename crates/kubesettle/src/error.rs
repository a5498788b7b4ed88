//! The faults that stop a command before it begins. What happens later is in its report.

use std::fmt;

use kubesettle_core::internal::Redactor;

use crate::Location;

/// The manifests or the arguments are faulty. Nothing was written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub struct InputError {
    /// Where the fault is, if it is in a file.
    pub location: Option<Location>,
    /// What is wrong.
    pub message: String,
}

impl InputError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { location: None, message: message.into() }
    }

    pub(crate) fn at(location: Location, message: impl Into<String>) -> Self {
        Self { location: Some(location), message: message.into() }
    }

    /// Gives it a place, unless it has one.
    pub(crate) fn or_at(self, location: &Location) -> Self {
        Self { location: self.location.or_else(|| Some(location.clone())), ..self }
    }

    pub(crate) fn redacted(mut self, redactor: &Redactor) -> Self {
        redactor.hide(&mut self.message);
        self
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

/// No usable cluster is configured.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConnectError(pub(crate) String);
