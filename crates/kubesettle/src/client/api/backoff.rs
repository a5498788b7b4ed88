//! Exponential back-off with jitter.

use std::time::Duration;

const INITIAL_DELAY: Duration = Duration::from_millis(50);
const MAX_DELAY: Duration = Duration::from_secs(2);

pub struct Backoff {
    step: Duration,
}

impl Default for Backoff {
    fn default() -> Self {
        Self { step: INITIAL_DELAY }
    }
}

impl Backoff {
    pub fn reset(&mut self) {
        self.step = INITIAL_DELAY;
    }

    /// Returns `minimum` plus 50 to 100% of the current step, and doubles the step.
    pub fn next_delay(&mut self, minimum: Duration) -> Duration {
        let jittered = self.step.mul_f64(0.5 + fastrand::f64() / 2.0);
        self.step = (self.step * 2).min(MAX_DELAY);
        minimum.saturating_add(jittered)
    }
}
