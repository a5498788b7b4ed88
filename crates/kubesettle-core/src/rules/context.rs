//! All that a rule may look at.

use crate::api::object::Object;
use crate::api::resource::Resource;
use crate::time::{Moment, Now};
use crate::tracker::pin::Pin;
use crate::tracker::store::{Seen, Store};
use crate::{Criteria, ObjectRef};

pub struct Context<'a> {
    pub resource: &'a Resource,
    /// The target's newest version that is not older than its pin.
    pub live: &'a Seen,
    pub pin: &'a Pin,
    /// What the user's file says, if the target came from one.
    pub manifest: Option<&'a Object>,
    pub history: History,
    pub related: Vec<(&'a Resource, &'a Store)>,
    pub backends: &'a [Backend],
    pub criteria: &'a Criteria,
    pub now: Now,
}

impl<'a> Context<'a> {
    pub fn object(&self) -> &'a Object {
        &self.live.object
    }

    /// The objects of a related resource, among which may be other targets' too. `None` if we may not read them.
    pub fn related(&self, resource: &Resource) -> Option<&'a Store> {
        self.related.iter().find(|(related, _)| *related == resource).map(|(_, store)| *store)
    }
}

/// What earlier verdicts on a target have shown since it was pinned.
#[derive(Clone, Copy, Debug, Default)]
pub struct History {
    pub had_working_pod: bool,
    /// Since when only old pods that are stopping have kept it from settling.
    pub draining_since: Option<Moment>,
}

/// Another target of the same command, whose pods this one selects.
pub struct Backend {
    pub object: ObjectRef,
    pub settled: bool,
    pub draining_since: Option<Moment>,
}
