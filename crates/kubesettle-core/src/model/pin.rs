//! The version of a target that everything is measured against.

use std::sync::Arc;

use jiff::Timestamp;

use super::object::Object;
use super::ownership::Ownership;
use super::store::Seen;
use super::time::{Moment, Tick};
use super::{fieldset, ownership};
use crate::json::Json;

/// The object as our write returned it, or else as it was first read. Nothing older counts.
#[derive(Clone, Debug)]
pub struct Pin {
    pub object: Arc<Object>,
    pub at: Tick,
    pub moment: Moment,
    /// `None` for a wait with no write, which follows the newest spec.
    pub write: Option<Write>,
}

/// The write whose reply is the pin.
#[derive(Clone, Debug)]
pub struct Write {
    pub ownership: Arc<Ownership>,
    /// The fields that the write owns, in the server's notation. `Null` if the server did not say.
    pub fields: Json,
    /// The object just before the write, if it existed and we saw it.
    pub before: Option<Arc<Object>>,
    pub created: bool,
    /// Whether the caller has made it, so that only its reply is known.
    pub is_by_caller: bool,
}

impl Write {
    /// Nothing says whose the write was, so every field that had been set counts as part of it.
    pub fn of_caller(reply: &Json) -> Self {
        let ownership = Arc::new(Ownership { manager: String::new(), take_over: Vec::new(), force: false });
        let created = reply["metadata"]["generation"] == 1u64;
        Self { ownership, fields: ownership::all_fields(reply), before: None, created, is_by_caller: true }
    }
}

impl Pin {
    pub fn before(&self) -> Option<&Object> {
        self.write.as_ref()?.before.as_deref()
    }

    /// The version that our write replaced, with the time of the write. `None` if it changed nothing.
    pub fn replaced(&self) -> Option<Seen> {
        let before = self.write.as_ref()?.before.clone().filter(|before| before.version() != self.object.version())?;
        Some(Seen { object: before, at: self.moment })
    }

    /// Whether our write gave an existing object a new spec, so that the status in the reply is about the old one.
    pub fn changed_the_spec(&self) -> bool {
        self.before().is_some_and(|before| before.generation() != self.object.generation())
    }

    /// Whether it [changed the spec](Self::changed_the_spec), or is the caller's write and the status in its reply
    /// may be no newer than the spec.
    pub fn may_have_changed_the_spec(&self) -> bool {
        let authorship = self.object.authorship();
        self.changed_the_spec()
            || self.write.as_ref().is_some_and(|write| write.is_by_caller)
                && self.object.generation() > Some(1)
                && authorship.status_written_at <= authorship.spec_written_at
    }

    /// When our write was made, by the server's clock, if it changed the pod template.
    pub fn template_changed_at(&self) -> Option<Timestamp> {
        let has_changed = self.before()?.spec()["template"] != self.object.spec()["template"];
        if has_changed { self.our_last_write_time() } else { None }
    }

    /// When the server last saw our field manager change something, as of our write.
    pub fn our_last_write_time(&self) -> Option<Timestamp> {
        let ours = &self.write.as_ref()?.ownership.manager;
        self.object.managers().iter().find(|manager| manager.name == *ours)?.wrote_at
    }

    /// How someone else has undone or replaced the release that we wrote, if they have.
    ///
    /// `release` is the path of the part of the object that makes up a release, such as its pod template.
    pub fn superseded_by(&self, live: &Object, release: &[&str]) -> Option<String> {
        let Write { ownership, fields, .. } = self.write.as_ref()?;
        // Only the view can differ then: a watch from before a CRD's change still drops the fields that are new.
        if live.generation().is_some() && live.generation() == self.object.generation() {
            return None;
        }
        let mut later_writers = live.managers().iter().filter(|manager| !self.object.managers().contains(manager));
        let ours = descend(fields, release, "f:");
        let pinned = descend(self.object.json(), release, "");
        let live = descend(live.json(), release, "");
        if live == pinned {
            return None;
        }
        let pinned = without_replicas(pinned);
        let live = without_replicas(live);
        if live == pinned {
            return None;
        }
        // This also catches the undoing of a write that only removed a field, which looks like an addition.
        if self.before().is_some_and(|before| without_replicas(descend(before.json(), release, "")) == live) {
            return Some("someone else rolled it back".to_owned());
        }
        if let Some(field) = fieldset::first_change(ours, &pinned, &live) {
            return Some(format!("someone else changed {}{field}", release.join(".")));
        }
        // Fields were only added. From a restart or an injector that is still our release, but not from a deploy tool.
        let deployer = later_writers.find(|manager| ownership.deploys(&manager.name))?;
        Some(format!("someone else deployed another version, as field manager {}", deployer.name))
    }
}

/// The value at this path, where each field's name has this prefix.
fn descend<'a>(json: &'a Json, path: &[&str], prefix: &str) -> &'a Json {
    path.iter().fold(json, |json, field| &json[&format!("{prefix}{field}")])
}

/// A change of replicas is followed. They are part of the release only where that is a custom resource's whole spec.
fn without_replicas(release: &Json) -> Json {
    let mut release = release.clone();
    if let Some(fields) = release.as_object_mut() {
        fields.remove("replicas");
    }
    release
}
