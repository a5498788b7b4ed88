//! What one run of a program may spend.

use std::time::{Duration, Instant};

/// Argo CD gives a health check the same time.
const MAX_RUN_TIME: Duration = Duration::from_secs(1);
/// A longer gap between two charges counts as this, so that one pause of the whole process fails no rule.
const MAX_GAP: Duration = Duration::from_millis(400);

/// Counted work is the limit that a program meets first, and it gives the same result on every machine. But one step
/// can be slow, such as compiling a pattern or comparing two long texts, so the clock backs it up. That is the only
/// clock that this crate reads.
#[derive(Debug, Default)]
pub struct Budget {
    left: u64,
    last_charge: Option<Instant>,
    time_taken: Duration,
}

impl Budget {
    pub fn of(work: u64) -> Self {
        Self { left: work, ..Self::default() }
    }

    /// Returns whether anything is left.
    pub fn charge(&mut self, work: u64) -> bool {
        let now = Instant::now();
        if let Some(last) = self.last_charge {
            self.time_taken += (now - last).min(MAX_GAP);
        }
        self.last_charge = Some(now);
        self.left = if self.time_taken > MAX_RUN_TIME { 0 } else { self.left.saturating_sub(work) };
        self.left > 0
    }

    pub fn left(&self) -> u64 {
        self.left
    }
}
