//! The version of a target that everything is measured against.

use std::sync::Arc;

use serde_json::Value;

use super::Tick;
use crate::api::fieldset;
use crate::api::object::Object;

/// The object as our write returned it, or else as it was first read. Nothing older counts.
#[derive(Debug)]
pub struct Pin {
    pub object: Arc<Object>,
    pub at: Tick,
    /// `None` for a wait with no write, which follows the newest spec.
    pub write: Option<Write>,
}

#[derive(Debug)]
pub struct Write {
    /// The fields that the write owns, in the server's notation. `Null` if the server did not say.
    pub fields: Value,
    /// The object just before the write, if it existed and we saw it.
    pub before: Option<Arc<Object>>,
}

impl Pin {
    pub fn before(&self) -> Option<&Object> {
        self.write.as_ref()?.before.as_deref()
    }

    /// How someone else has undone or replaced the release that we wrote, if they have.
    pub fn superseded_by(&self, live: &Object, release: &[&str]) -> Option<String> {
        fn descend<'a>(json: &'a Value, path: &[&str], prefix: &str) -> &'a Value {
            path.iter().fold(json, |json, field| &json[format!("{prefix}{field}")])
        }
        let ours = descend(&self.write.as_ref()?.fields, release, "f:");
        let (pinned, live) = (descend(self.object.json(), release, ""), descend(live.json(), release, ""));
        if live == pinned {
            return None;
        }
        // This also catches the undoing of a write that only removed a field, which looks like an addition.
        if self.before().is_some_and(|before| descend(before.json(), release, "") == live) {
            return Some("someone else rolled it back".to_owned());
        }
        let field = fieldset::first_change(ours, pinned, live)?;
        Some(format!("someone else changed {}{field}", release.join(".")))
    }
}
