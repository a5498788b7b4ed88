//! Keeps the work in proportion to the events, where one look goes through many objects.
//!
//! Each pod of a rollout changes a few times. To go through all of them for each change would take quadratic time.

use std::time::Duration;

use super::streams::Streams;
use super::target::Target;
use super::{TargetId, Tracker};
use crate::model::resource::PODS;
use crate::model::time::Moment;

/// A target with up to this many pods is judged for each event.
const FEW_PODS: usize = 100;
const REST_FOR_EACH_POD: Duration = Duration::from_micros(100);
const LONGEST_REST: Duration = Duration::from_secs(1);
const REVIEW_PAUSE_FOR_EACH: Duration = Duration::from_millis(1);
const SHORTEST_REVIEW_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_REVIEW_PAUSE: Duration = Duration::from_secs(5);
const LIST_TIME_FOR_EACH: Duration = Duration::from_millis(1);

fn times(each: Duration, count: usize) -> Duration {
    each.saturating_mul(count.try_into().unwrap_or(u32::MAX))
}

/// For how long events leave a target alone that has just been judged. One that has settled never rests, so resting
/// can put off a success and never cause one.
pub fn rest(target: &Target, streams: &Streams) -> Duration {
    let pods = target.related.iter().find(|it| it.resource == PODS).filter(|_| !target.is_settled());
    let count = pods.and_then(|interest| Some(streams.serving(interest)?.store.cost_of(interest)));
    count.filter(|count| *count > FEW_PODS).map_or(Duration::ZERO, |it| times(REST_FOR_EACH_POD, it).min(LONGEST_REST))
}

/// How long a list of so many objects may take for its size alone.
pub fn of_list(objects: usize) -> Duration {
    times(LIST_TIME_FOR_EACH, objects)
}

/// The pause after this many targets and pods have been examined.
pub fn between_reviews(examined: usize) -> Duration {
    times(REVIEW_PAUSE_FOR_EACH, examined).clamp(SHORTEST_REVIEW_PAUSE, LONGEST_REVIEW_PAUSE)
}

impl Tracker {
    /// Has the target judged again for an event, as soon as its rest is over.
    pub(super) fn touch(&mut self, id: TargetId, now: Moment) {
        if !self.puts_off(id, now) {
            self.dirty.insert(id);
        }
    }

    /// If the target is resting, has it judged once that is over, and says so.
    pub(super) fn puts_off(&mut self, id: TargetId, now: Moment) -> bool {
        let until = self.target(id).map(|target| target.rests_until.min(self.deadline)).filter(|until| *until > now);
        self.resting.extend(until.map(|until| (until, id)));
        until.is_some()
    }

    pub(super) fn end_rests(&mut self, now: Moment) {
        while let Some(&(_, id)) = self.resting.first().filter(|(until, _)| *until <= now) {
            self.resting.pop_first();
            self.dirty.insert(id);
        }
    }
}
