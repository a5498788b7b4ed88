//! What one run of a program may spend.

use std::time::{Duration, Instant};

/// The same as in Argo CD.
const LONGEST_RUN: Duration = Duration::from_secs(1);
const CHARGES_BETWEEN_LOOKS: u32 = 64;

/// Counted work is the limit that a program meets first, and it gives the same result on every machine. But one step
/// can be slow, such as compiling a pattern or comparing two long texts, so the clock backs it up. That is the only
/// clock that this crate reads, and a short program never gets to it.
#[derive(Debug, Default)]
pub struct Budget {
    left: u64,
    charges: u32,
    first_look: Option<Instant>,
}

impl Budget {
    pub fn of(work: u64) -> Self {
        Self { left: work, ..Self::default() }
    }

    /// Returns whether anything is left.
    pub fn charge(&mut self, work: u64) -> bool {
        self.left = self.left.saturating_sub(work);
        self.charges = self.charges.wrapping_add(1);
        if self.charges.is_multiple_of(CHARGES_BETWEEN_LOOKS)
            && self.first_look.get_or_insert_with(Instant::now).elapsed() > LONGEST_RUN
        {
            self.left = 0;
        }
        self.left > 0
    }

    pub fn left(&self) -> u64 {
        self.left
    }
}
