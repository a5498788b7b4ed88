//! When targets are examined although they have not been judged.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::model::time::Moment;
use crate::tracker::TargetId;

/// The last evidence is asked for this long before the deadline, so that the report is not late.
const FINAL_CHECK_MARGIN: Duration = Duration::from_secs(1);
const PAUSE_PER_OBJECT: Duration = Duration::from_millis(1);
const MIN_PAUSE: Duration = Duration::from_millis(250);
const MAX_PAUSE: Duration = Duration::from_secs(5);

pub struct Schedule {
    final_check_at: Moment,
    next_review: Option<Moment>,
    /// However busy a namespace is, there is no review before then.
    paused_until: Moment,
    /// When time alone calls for a target to be examined.
    timers: BTreeSet<(Moment, TargetId)>,
}

impl Schedule {
    pub fn new(deadline: Moment) -> Self {
        let final_check_at = Moment(deadline.0.saturating_sub(FINAL_CHECK_MARGIN.min(deadline.0 / 2)));
        Self {
            final_check_at,
            next_review: Some(final_check_at),
            paused_until: Moment::default(),
            timers: BTreeSet::new(),
        }
    }

    pub fn is_deadline_near(&self, now: Moment) -> bool {
        self.final_check_at <= now
    }

    pub fn next_wake(&self) -> Option<Moment> {
        self.next_review.into_iter().chain(self.next_timer()).min()
    }

    pub fn review_by(&mut self, due: Moment) {
        self.next_review = Some(self.next_review.map_or(due, |next| next.min(due)));
    }

    pub fn review_after_pause(&mut self, now: Moment) {
        self.review_by(now.max(self.paused_until));
    }

    pub fn is_review_due(&self, now: Moment) -> bool {
        self.next_review.is_some_and(|due| due <= now)
    }

    /// Notes a review of this many targets and pods.
    pub fn note_review(&mut self, objects: usize, now: Moment) {
        self.next_review = if self.is_deadline_near(now) { None } else { Some(self.final_check_at) };
        self.pause(objects, now);
    }

    fn pause(&mut self, objects: usize, now: Moment) {
        let pause = PAUSE_PER_OBJECT.saturating_mul(objects.try_into().unwrap_or(u32::MAX));
        self.paused_until = now + pause.clamp(MIN_PAUSE, MAX_PAUSE);
    }

    pub fn examine_at(&mut self, id: TargetId, due: Moment) {
        self.timers.insert((due, id));
    }

    fn next_timer(&self) -> Option<Moment> {
        self.timers.first().map(|(due, _)| self.paused_until.max(*due))
    }

    /// The targets whose timers have run out. They come in batches, at the pace of the reviews.
    pub fn take_due_targets(&mut self, now: Moment) -> BTreeSet<TargetId> {
        if self.next_timer().is_none_or(|due| due > now) {
            return BTreeSet::new();
        }
        let later = self.timers.split_off(&(now + Duration::from_nanos(1), TargetId::FIRST));
        let due = std::mem::replace(&mut self.timers, later);
        self.pause(due.len(), now);
        due.into_iter().map(|(_, id)| id).collect()
    }
}
