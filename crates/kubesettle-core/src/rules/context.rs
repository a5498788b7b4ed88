//! All that a rule may look at.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use super::Verdict;
use super::rulebook::Dependencies;
use super::steady::Steady;
use crate::model::labels::Selector;
use crate::model::object::Object;
use crate::model::pin::Pin;
use crate::model::reference::Link;
use crate::model::resource::Resource;
use crate::model::store::{Held, Seen, Store};
use crate::model::time::{Moment, Now, ROUNDING};
use crate::status::{Condition, with_reason};
use crate::{Criteria, ObjectRef, State};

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

    /// When the cluster's clock is sure to be `wait` past `start`, for a wait that must not be cut short.
    ///
    /// A gateway writes the `Date` header by a clock of its own. So the header counts only as far as this machine's
    /// clock, and the time that the server gave to our write, bear it out.
    pub fn when_surely_past(&self, start: Timestamp, wait: Duration) -> Option<Moment> {
        let lead = self.now.server_lead.max(self.lead_over_our_write().unwrap_or_default());
        self.now.when_server_passes(start, wait.saturating_add(lead))
    }

    fn lead_over_our_write(&self) -> Option<Duration> {
        let is_stamped = self.pin.write.as_ref()?.created || self.pin.changed_the_spec();
        let stamp = self.pin.our_stamp().filter(|_| is_stamped)?;
        let lead = Duration::try_from(self.now.server_time_at(self.pin.moment)?.duration_since(stamp)).ok()?;
        lead.checked_sub(ROUNDING)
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
    /// Whether a rollout has been seen under way, and it has not settled since.
    pub is_rolling_out: bool,
    /// Whether our write has been seen to leave it with no pod. Those that it had may have gone since.
    pub was_cut_off: bool,
    /// Whether something that it owns has shown that its operator has seen the change of spec.
    pub has_operator_acted: bool,
    /// Whether `once_steady` has seen a verdict. Only the first can count as steady by the age of its status.
    pub was_judged: bool,
    /// The success or failure of the last verdict, if that must hold before it counts.
    pub steady: Option<Steady>,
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

/// Another target, on which this one relies.
#[derive(Clone)]
pub struct Backend {
    pub object: ObjectRef,
    /// `None` while it cannot be judged.
    pub verdict: Option<Verdict>,
    /// Why we may not read it, if we may not.
    pub refusal: Option<String>,
    pub live: Option<Arc<Object>>,
    /// The version that our write replaced, and when it did.
    pub replaced: Option<Seen>,
    /// Whether the command does not report on it, so that its failure and warnings become this target's.
    pub is_aside: bool,
    pub is_skipped: bool,
    pub is_rolling_out: bool,
    /// When it settled, unless it already had when we first looked.
    pub settled_at: Option<Moment>,
    pub draining_since: Option<Moment>,
}

impl Backend {
    pub fn is_settled(&self) -> bool {
        self.verdict.as_ref().is_some_and(|verdict| verdict.settled)
    }

    /// The verdict on a target that waits for this one, whether or not this one has failed.
    pub fn verdict_of_waiting(&self) -> Verdict {
        let reason = self.verdict.as_ref().map_or("", |verdict| &verdict.message);
        Verdict::progressing(with_reason(format!("waiting for {}", self.object), reason))
    }

    /// The verdict on a target that waits for this one, and fails if this one has.
    pub fn verdict_of_dependent(&self) -> Verdict {
        match &self.verdict {
            Some(own) if own.state == State::Failed => Verdict::failed(format!("{}: {}", self.object, own.message)),
            _ => self.verdict_of_waiting(),
        }
    }
}
