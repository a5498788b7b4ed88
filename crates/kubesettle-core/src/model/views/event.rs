//! Events, in the form of the core group. Those written through `events.k8s.io` are served there too.

use jiff::Timestamp;

use super::count;
use crate::json::{text, timestamp};
use crate::model::object::Object;

/// Drops the prefix that a reporter adds once it merges many messages.
pub fn without_merge_prefix(message: &str) -> &str {
    message.trim_start_matches("(combined from similar events): ")
}

#[derive(Clone, Copy)]
pub struct Event<'a>(pub &'a Object);

impl<'a> Event<'a> {
    pub fn is_warning(self) -> bool {
        self.0.json()["type"] == "Warning"
    }

    pub fn reason(self) -> &'a str {
        text(&self.0.json()["reason"])
    }

    pub fn message(self) -> &'a str {
        without_merge_prefix(text(&self.0.json()["message"])).trim()
    }

    /// When it last happened. Each generation of the API has its own field for that.
    pub fn last_seen(self) -> Option<Timestamp> {
        let json = self.0.json();
        let times = [&json["series"]["lastObservedTime"], &json["lastTimestamp"], &json["eventTime"]];
        times.into_iter().filter_map(timestamp).max().or_else(|| self.0.created_at())
    }

    /// How often it has happened.
    pub fn times(self) -> usize {
        count(&self.0.json()["series"]["count"]).max(count(&self.0.json()["count"])).max(1)
    }

    /// Whether it is about this container of its pod.
    pub fn concerns(self, container: &str) -> bool {
        let path = text(&self.0.json()["involvedObject"]["fieldPath"]);
        path.split_once('{').and_then(|(_, rest)| rest.strip_suffix('}')) == Some(container)
    }
}
