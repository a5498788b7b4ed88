//! A command as plain data, before it begins.

use super::Command;
use super::apply::{Apply, Planned};
use super::delete::{Delete, DeleteSettings};
use super::wait::Wait;
use crate::api::ownership::Ownership;
use crate::tracker::selection::Subjects;

/// What is to be done.
pub enum Task {
    /// Write these objects and wait.
    Apply {
        /// In the order given.
        objects: Vec<Planned>,
        /// Whose fields the writes may take.
        ownership: Ownership,
        /// Whether the server should only check them.
        dry_run: bool,
    },
    /// Judge, with no write.
    Wait {
        /// Which objects.
        subjects: Subjects,
        /// Whether to end with the first verdicts.
        looks_once: bool,
    },
    /// Delete these objects and wait.
    Delete {
        /// Which objects.
        subjects: Subjects,
        /// How.
        settings: DeleteSettings,
    },
}

impl Task {
    /// Whether it takes one look, and so needs no watch.
    pub fn looks_once(&self) -> bool {
        matches!(self, Self::Wait { looks_once: true, .. })
    }

    pub(super) fn into_command(self) -> Box<dyn Command + Send> {
        match self {
            Self::Apply { objects, ownership, dry_run } => Box::new(Apply::new(objects, ownership, dry_run)),
            Self::Wait { subjects, looks_once } => Box::new(Wait::new(subjects, looks_once)),
            Self::Delete { subjects, settings } => Box::new(Delete::new(subjects, settings)),
        }
    }
}
