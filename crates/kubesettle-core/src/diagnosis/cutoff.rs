//! The time before which an event or a pod is no evidence about the present release.

use jiff::Timestamp;

use crate::model::object::Object;
use crate::model::views::event::Event;
use crate::rules::Context;

/// A second on the server's clock, before which nothing counts. `None` lets everything count.
#[derive(Clone, Copy)]
pub struct Cutoff(Option<i64>);

impl Cutoff {
    /// The last change to the target's spec, whoever made it.
    pub fn at_spec_change(cx: &Context<'_>) -> Self {
        let object = cx.object();
        let changed_at =
            object.authorship().spec_written_at.or_else(|| object.last_written_at()).map(Timestamp::as_second);
        if cx.pin.write.is_none() {
            return Self(changed_at);
        }
        // A controller that writes to the object after us, as to add a finalizer, must not hide what came between.
        Self(changed_at.min(Self::at_our_write(cx).0))
    }

    /// Our own write, even one that changed nothing. With no write, the last change to the spec.
    pub fn at_our_write(cx: &Context<'_>) -> Self {
        let Some(write) = &cx.pin.write else { return Self::at_spec_change(cx) };
        if write.created {
            return Self(None);
        }
        let replied_at = cx.now.server_time_at(cx.pin.moment).map(Timestamp::as_second);
        let stamped = cx.pin.our_last_write_time().map(Timestamp::as_second);
        // The stamp is exact, but only a write that changes one of our fields moves it.
        Self(if cx.pin.changed_the_spec() { stamped.or(replied_at) } else { stamped.max(replied_at) })
    }

    /// Whether something that happened at this time counts.
    pub fn admits(self, time: Option<Timestamp>) -> bool {
        time.map(Timestamp::as_second) >= self.0
    }

    /// All events of an object that is itself new count, so that a node's clock cannot hide them.
    pub fn admits_event(self, event: Event<'_>, about: &Object) -> bool {
        self.admits(event.last_seen()) || about.created_at().is_some() && self.admits(about.created_at())
    }
}
