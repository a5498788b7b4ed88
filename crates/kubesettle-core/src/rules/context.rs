//! All that a rule may look at.

use std::sync::Arc;

use super::Verdict;
use crate::api::labels::Selector;
use crate::api::object::Object;
use crate::api::resource::Resource;
use crate::rulebook::Dependencies;
use crate::time::{Moment, Now};
use crate::tracker::pin::Pin;
use crate::tracker::store::{Seen, Store};
use crate::tracker::streams::Held;
use crate::views::Condition;
use crate::{Criteria, ObjectRef};

pub struct Context<'a> {
    pub resource: &'a Resource,
    /// The target's newest version that is not older than its pin.
    pub live: &'a Seen,
    pub pin: &'a Pin,
    /// What the user's file says, if the target came from one.
    pub manifest: Option<&'a Object>,
    pub history: History,
    pub related: Vec<Held<'a>>,
    pub backends: &'a [Backend],
    pub criteria: &'a Criteria,
    /// Whether the command will not look again, so that nothing can be given time.
    pub is_one_look: bool,
    pub now: Now,
}

impl<'a> Context<'a> {
    pub fn object(&self) -> &'a Object {
        &self.live.object
    }

    /// The objects of a related resource, among which may be other targets' too. `None` if we may not read them.
    pub fn related(&self, resource: &Resource) -> Option<&'a Store> {
        self.related.iter().find(|(interest, _)| interest.resource == *resource).map(|(_, store)| *store)
    }
}

/// What earlier verdicts on a target have shown since it was pinned.
#[derive(Clone, Copy, Debug, Default)]
pub struct History {
    pub had_working_pod: bool,
    /// Since when only old pods that are stopping have kept it from settling.
    pub draining_since: Option<Moment>,
    /// Since when its verdict has been a provisional one.
    pub provisional_since: Option<Moment>,
    /// Whether they have differed from the pin's, even if they are the same again by now.
    pub status_has_moved: bool,
    pub conditions_have_moved: bool,
    pub has_had_ready: bool,
}

impl History {
    /// Takes note of a version of the object, before it is judged.
    pub fn note(&mut self, live: &Object, pinned: &Object) {
        let (now, then) = (live.status(), pinned.status());
        self.status_has_moved = self.status_has_moved || now != then;
        self.conditions_have_moved = self.conditions_have_moved || now["conditions"] != then["conditions"];
        self.has_had_ready |= [now, then].into_iter().any(|status| Condition::find(status, "Ready").is_some());
    }
}

/// Which other targets a verdict depends on.
pub enum Reliance {
    /// Those in its namespace whose pods have these labels.
    Pods(Selector),
    /// All that run pods, since any of them may be its controller.
    AnyWorkload,
    /// Those of these Services that are among the targets.
    Services(Vec<Link>),
    /// This workload, whether or not it is among the targets.
    Workload(Link),
    /// What a rule of the catalogue reads beside its own object.
    Dependencies(Dependencies),
}

/// One object's reference to another.
#[derive(PartialEq)]
pub struct Link {
    pub group: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

/// Another target, on which this one relies.
pub struct Backend {
    pub object: ObjectRef,
    /// `None` while it cannot be judged.
    pub verdict: Option<Verdict>,
    /// Why we may not read it, if we may not.
    pub refusal: Option<String>,
    pub live: Option<Arc<Object>>,
    /// The version that our write replaced, and when it did.
    pub replaced: Option<Seen>,
    /// Whether the command does not report on it, so that this target must speak for it.
    pub is_aside: bool,
    pub is_skipped: bool,
    /// When it settled, unless it already had when we first looked.
    pub settled_at: Option<Moment>,
    pub draining_since: Option<Moment>,
}

impl Backend {
    pub fn is_settled(&self) -> bool {
        self.verdict.as_ref().is_some_and(|verdict| verdict.settled)
    }
}
