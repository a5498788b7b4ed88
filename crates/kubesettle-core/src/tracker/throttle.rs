//! Limits how often a target with many pods is judged.
//!
//! Each pod of a rollout changes a few times. To go through all of them for each change would take quadratic time.

use std::time::Duration;

use super::streams::Streams;
use super::target::Target;
use super::{TargetId, Tracker};
use crate::model::resource::PODS;
use crate::model::time::Moment;

/// A target with up to this many pods is judged for each event.
const MAX_UNTHROTTLED_PODS: usize = 100;
const PAUSE_PER_POD: Duration = Duration::from_micros(100);
const MAX_PAUSE: Duration = Duration::from_secs(1);

/// For how long events do not have a target judged again. A settled target is never throttled, so throttling can delay
/// a success and never cause one.
pub fn pause_after_judging(target: &Target, streams: &Streams) -> Duration {
    if target.is_settled() {
        return Duration::ZERO;
    }
    let Some(pods) = target.related.iter().find(|interest| interest.resource == PODS) else { return Duration::ZERO };
    let count = streams.serving(pods).map_or(0, |stream| stream.store.cost_of(pods));
    if count <= MAX_UNTHROTTLED_PODS {
        return Duration::ZERO;
    }
    PAUSE_PER_POD.saturating_mul(count.try_into().unwrap_or(u32::MAX)).min(MAX_PAUSE)
}

impl Tracker {
    /// If the target is throttled, has it judged once that is over, and returns true.
    pub(super) fn defer_if_throttled(&mut self, id: TargetId, now: Moment) -> bool {
        let Some(target) = self.targets.get(id) else { return false };
        let until = target.throttled_until.min(self.deadlines.of_command());
        if until > now {
            self.queue.defer(id, until);
        }
        until > now
    }
}
