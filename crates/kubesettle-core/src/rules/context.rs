//! The input of a rule.

use std::time::Duration;

use jiff::Timestamp;

use super::{DependencyStatus, History};
use crate::Criteria;
use crate::model::object::Object;
use crate::model::pin::Pin;
use crate::model::resource::Resource;
use crate::model::store::{InterestAndStore, Seen, Store};
use crate::model::time::{Moment, Now, ROUNDING};

/// All that a rule may read.
pub struct Context<'a> {
    pub resource: &'a Resource,
    /// The target's newest version that is not older than its pin.
    pub live: &'a Seen,
    /// The object as our write returned it, or else as it was first read.
    pub pin: &'a Pin,
    /// What the user's file says, if the target came from one.
    pub manifest: Option<&'a Object>,
    pub history: History,
    /// The objects that `Rule::related` asked for.
    pub related: Vec<InterestAndStore<'a>>,
    /// The targets that `Rule::depends_on` asked for.
    pub dependencies: &'a [DependencyStatus],
    pub criteria: &'a Criteria,
    /// Whether the command checks once and does not wait, so that nothing can be given time.
    pub checks_once: bool,
    pub now: Now,
}

impl<'a> Context<'a> {
    /// The live object.
    pub fn object(&self) -> &'a Object {
        &self.live.object
    }

    /// The objects of a related resource, among which may be other targets' too. `None` if we may not read them.
    pub fn related(&self, resource: &Resource) -> Option<&'a Store> {
        self.related.iter().find(|(interest, _)| interest.resource == *resource).map(|(_, store)| *store)
    }

    pub fn was_created_by_our_write(&self) -> bool {
        self.pin.write.as_ref().is_some_and(|write| write.created)
    }

    /// When the cluster's clock is sure to be `wait` past `start`, for a wait that must not be cut short.
    ///
    /// A gateway writes the `Date` header by a clock of its own. So the header counts only as far as this machine's
    /// clock, and the time that the server gave to our write, confirm it.
    pub fn when_surely_past(&self, start: Timestamp, wait: Duration) -> Option<Moment> {
        let lead = self.now.server_lead.max(self.lead_over_our_write().unwrap_or_default());
        self.now.when_server_passes(start, wait.saturating_add(lead))
    }

    /// How far the `Date` header is ahead of the time that the server gave to our write.
    fn lead_over_our_write(&self) -> Option<Duration> {
        let write = self.pin.write.as_ref()?;
        if !write.created && !self.pin.changed_the_spec() {
            return None;
        }
        let stamp = self.pin.our_last_write_time()?;
        let lead = Duration::try_from(self.now.server_time_at(self.pin.moment)?.duration_since(stamp)).ok()?;
        lead.checked_sub(ROUNDING)
    }
}
