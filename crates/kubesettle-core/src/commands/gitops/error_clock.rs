//! Says when a controller's errors have outlasted the patience.

use std::time::Duration;

use crate::model::time::Moment;
use crate::tracker::Round;

/// How many retries each start the patience anew. Argo CD can spend one on deleting the hook that has failed.
const RETRIES_WITH_NEW_PATIENCE: usize = 2;

/// Later retries do not stop the clock, or a controller that retries without end would never fail.
#[derive(Default)]
pub struct ErrorClock {
    since: Option<Moment>,
    /// When the last error gave way to a retry.
    retried_at: Option<Moment>,
    retries: usize,
    /// The reads that come before a failure.
    pub round: Round,
}

impl ErrorClock {
    /// When the patience runs out, if there is an error now.
    pub fn note(&mut self, is_failing: bool, patience: Duration, now: Moment) -> Option<Moment> {
        if !is_failing {
            if self.since.is_some() {
                self.retried_at.get_or_insert(now);
            }
            self.round = Round::default();
            return None;
        }
        if let Some(retried_at) = self.retried_at.take() {
            self.retries += 1;
            let has_retried_for_long = retried_at + patience <= now;
            if self.retries <= RETRIES_WITH_NEW_PATIENCE || has_retried_for_long {
                self.since = None;
            }
        }
        Some(*self.since.get_or_insert(now) + patience)
    }
}
