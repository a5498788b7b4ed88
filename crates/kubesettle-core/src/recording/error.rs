//! Why a recording cannot be read.

use crate::InputError;
use crate::expr::jsonpath::SyntaxError;
use crate::json::Json;
use crate::model::labels::SelectorError;
use crate::rules::rulebook::RuleError;

/// A recording cannot be read, because of this line.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct RecordingError {
    /// Counted from 1.
    pub line: usize,
    /// What is wrong, as human-readable text.
    pub message: String,
}

/// What is wrong with one line of a recording.
#[derive(Debug, thiserror::Error)]
pub enum LineError {
    #[error("this line of the recording is damaged at column {}: {}", .0.column(), without_position(.0))]
    Json(#[from] serde_json::Error),
    #[error("this is not a recording; make one with --record FILE")]
    NotARecording,
    #[error("this recording has format {version}, from kubesettle {producer}; upgrade to read it")]
    UnknownVersion { version: u64, producer: Json },
    #[error("the recording names no object")]
    NoObjects,
    #[error("this step of the recording is earlier than the previous step")]
    StepOutOfOrder,
    #[error("the server's time {text:?} is not a time")]
    InvalidServerTime { text: String },
    #[error("an object or step in the recording depends on one that is not in it")]
    UnknownDependency,
    #[error("the rule from {origin} cannot be used: {}", .error.message)]
    InvalidRule { origin: String, error: RuleError },
    #[error(transparent)]
    InvalidSelector(#[from] SelectorError),
    #[error(transparent)]
    InvalidCondition(#[from] SyntaxError),
    #[error(transparent)]
    InvalidSetting(#[from] InputError),
}

impl LineError {
    pub fn at_line(self, line: usize) -> RecordingError {
        RecordingError { line, message: self.to_string() }
    }
}

/// serde_json sees one line at a time, so the position that it appends would always say line 1.
fn without_position(error: &serde_json::Error) -> String {
    let message = error.to_string();
    match message.rsplit_once(" at line ") {
        Some((cause, _)) => cause.to_owned(),
        None => message,
    }
}
