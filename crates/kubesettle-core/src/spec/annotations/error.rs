//! What can be wrong with an annotation.

use std::error::Error;
use std::fmt;

use crate::expr::jsonpath::SyntaxError;

/// An annotation that cannot be read.
#[derive(Debug, thiserror::Error)]
pub struct AnnotationError {
    /// The annotation's name.
    pub key: String,
    /// What is wrong with it.
    pub cause: AnnotationCause,
}

impl fmt::Display for AnnotationError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.cause {
            AnnotationCause::UnknownKey => write!(f, "{} {}", self.cause, self.key),
            _ => write!(f, "{}: {}", self.key, self.cause),
        }
    }
}

/// What is wrong with an annotation. A `String` is the part of its value that was not understood.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message says what the variant means")]
pub enum AnnotationCause {
    #[error("there is no annotation")]
    UnknownKey,
    #[error("this is not a JSON array of strings: {0}")]
    NotAnArrayOfStrings(serde_json::Error),
    #[error("the list has no condition")]
    NoCondition,
    #[error("{0}")]
    InvalidCondition(SyntaxError),
    #[error("delete cannot be what makes an object ready")]
    WaitsForDelete,
    #[error("expected true, false, or a list of create, update and delete, but found {0:?}")]
    UnknownOperation(String),
    #[error("there is no hook event {0:?}")]
    UnknownHookEvent(String),
    #[error("{0:?} is not KIND/NAME, GROUP/KIND/NAME or GROUP/namespaces/NAMESPACE/KIND/NAME")]
    InvalidDependency(String),
    #[error("expected an integer, but found {0:?}")]
    NotAnInteger(String),
    #[error("expected true or false, but found {0:?}")]
    NotABoolean(String),
    #[error("{0}")]
    NotADuration(Box<dyn Error + Send + Sync>),
    #[error("give a number of seconds")]
    NotSeconds,
    #[error("it must be longer than zero")]
    ZeroTimeout,
}
