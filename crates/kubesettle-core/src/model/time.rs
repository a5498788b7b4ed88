//! Time as the driver reports it. The core has no clock of its own to wait on.
//!
//! Our own deadlines are [`Moment`]s. The times in objects are on the server's clock, and [`Now`] converts between them.

use std::ops::Add;
use std::time::Duration;

use jiff::Timestamp;

/// The times in objects are rounded down to whole seconds, so each can be this much too early.
pub const ROUNDING: Duration = Duration::from_secs(1);

/// Monotonic time since the command began.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(pub Duration);

impl Add<Duration> for Moment {
    type Output = Self;

    fn add(self, later: Duration) -> Self {
        Self(self.0.saturating_add(later))
    }
}

/// The present, on both clocks.
#[derive(Clone, Copy, Debug, Default)]
pub struct Now {
    /// Our own monotonic clock.
    pub moment: Moment,
    /// The earliest that the server's clock can read, once a reply has told us.
    pub server: Option<Timestamp>,
    /// How far that is ahead of this machine's clock. One of the two is then wrong.
    pub server_lead: Duration,
}

impl Now {
    /// The present, for a server whose clock is not ahead of this machine's.
    pub(crate) fn new(moment: Moment, server: Option<Timestamp>) -> Self {
        Self { moment, server, server_lead: Duration::ZERO }
    }

    /// The moment at which the server's clock read this time. `None` if that has not come, or the clock is not known.
    pub(crate) fn when_server_read(self, time: Timestamp) -> Option<Moment> {
        let age = Duration::try_from(self.server?.duration_since(time)).ok()?;
        Some(Moment(self.moment.0.saturating_sub(age)))
    }

    /// What the server's clock read at that moment of the past.
    pub(crate) fn server_time_at(self, moment: Moment) -> Option<Timestamp> {
        self.server?.checked_sub(self.moment.0.saturating_sub(moment.0)).ok()
    }

    /// Whether the server's clock has gone at least this far past that time, or either is not known.
    pub(crate) fn is_past(self, time: Option<Timestamp>, by: Duration) -> bool {
        time.and_then(|time| self.when_server_passes(time, by)).is_none_or(|due| due <= self.moment)
    }

    /// When the server's clock will be `wait` past `start`. That is now, if it already is.
    pub(crate) fn when_server_passes(self, start: Timestamp, wait: Duration) -> Option<Moment> {
        let due = start.checked_add(wait).ok()?;
        Some(self.moment + Duration::try_from(due.duration_since(self.server?)).unwrap_or_default())
    }
}

/// A counter that orders what happens inside the tracker, where two things can share a moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tick(pub u64);

impl Tick {
    /// Advances the counter, and returns its new value.
    pub fn next(&mut self) -> Self {
        self.0 += 1;
        *self
    }
}
