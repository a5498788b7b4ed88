//! How a command ends, and the report that follows from it.

use crate::{ObjectReport, Outcome, Report};

/// How a command ends.
#[derive(Clone, Debug, PartialEq)]
pub struct Ending {
    pub outcome: Outcome,
    /// A cause that belongs to no single object.
    pub cause: Option<String>,
}

impl Ending {
    pub fn new(outcome: Outcome, cause: impl Into<String>) -> Self {
        let cause = Some(cause.into()).filter(|cause| !cause.is_empty());
        Self { outcome, cause }
    }

    pub fn without_cause(outcome: Outcome) -> Self {
        Self { outcome, cause: None }
    }

    /// `fallback_cause` counts if the command has not succeeded and the ending has no cause.
    pub fn into_report(self, objects: Vec<ObjectReport>, fallback_cause: Option<String>) -> Report {
        let cause = if self.outcome == Outcome::Settled { None } else { self.cause.or(fallback_cause) };
        Report { cause, objects, ..Report::without_objects(self.outcome, String::new()) }
    }
}
