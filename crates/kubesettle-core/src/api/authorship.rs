//! What an object's `managedFields` show of the writes to its spec and its status.

use jiff::Timestamp;
use serde_json::Value;

use super::ownership::{entries, is_main};
use crate::views::timestamp;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Authorship {
    /// When someone who sets fields of the spec last changed anything.
    pub spec_written_at: Option<Timestamp>,
    pub status_written_at: Option<Timestamp>,
    /// Whether the status is written with the object itself, as where a CRD has no status subresource.
    pub status_moves_generation: bool,
}

impl Authorship {
    pub fn of(live: &Value) -> Self {
        let owners = |part: &'static str| entries(live).iter().filter(move |entry| entry["fieldsV1"][part].is_object());
        let last_write = |part| owners(part).filter_map(|entry| timestamp(&entry["time"])).max();
        Self {
            spec_written_at: last_write("f:spec"),
            status_written_at: last_write("f:status"),
            status_moves_generation: owners("f:status").any(is_main),
        }
    }

    /// The times are in whole seconds, so a status from the spec's own second gets the benefit of the doubt.
    pub fn status_is_older_than_spec(&self) -> bool {
        self.status_written_at.is_some() && self.status_written_at < self.spec_written_at
    }
}
