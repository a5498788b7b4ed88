//! Paces the attempts at one request. The command's deadline is the only limit on their number.

use std::time::Duration;

use tokio::time::{Instant, sleep};
use tracing::debug;

use super::classify::{Circumstances, Class, classify};
use super::failure::Failure;
use super::transport::{Transport, WARM_UP};
use crate::Outcome;

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// A server that has never answered is most likely the wrong one, so it gets only this long after its first failure.
const FIRST_CONTACT: Duration = Duration::from_millis(1500);
/// One that accepts the connection and says nothing may be busy. kubectl gives that five tries of 32 s.
const FIRST_SILENCE: Duration = Duration::from_secs(180);
/// How long the server may take to act on a changed CRD, quota, role or policy.
const CHANGE_TAKES_HOLD: Duration = Duration::from_secs(10);

/// The cluster cannot be reached or logged in to, for this reason. That ends the command.
pub struct Unreachable(pub String);

/// The command must end in this way, for this reason.
pub struct Halt(pub Outcome, pub String);

impl From<Unreachable> for Halt {
    fn from(Unreachable(reason): Unreachable) -> Self {
        Self(Outcome::Unreachable, reason)
    }
}

pub enum GaveUp {
    Refused(Failure),
    Unreachable(Unreachable),
}

pub struct Retry<'a> {
    transport: &'a Transport,
    circumstances: Circumstances,
    began: Instant,
    pause: Duration,
    attempt_began: Instant,
    first_failure: Option<Instant>,
    /// Since when every attempt has been refused for lack of a login or of rights.
    refused_since: Option<Instant>,
    /// Whether the same request has been allowed before.
    was_allowed: bool,
}

impl<'a> Retry<'a> {
    pub fn new(transport: &'a Transport, circumstances: Circumstances) -> Self {
        Self {
            transport,
            circumstances,
            began: Instant::now(),
            pause: FIRST_PAUSE,
            attempt_began: Instant::now(),
            first_failure: None,
            refused_since: None,
            was_allowed: false,
        }
    }

    /// Forgets the failures so far.
    pub fn reset(&mut self) {
        (self.pause, self.refused_since) = (FIRST_PAUSE, None);
    }

    /// Rights are seldom taken away during a command, so a 403 is then more likely from a server that has just started.
    pub fn set_was_allowed(&mut self, was_allowed: bool) {
        self.was_allowed = was_allowed;
    }

    /// Returns when it is time for the next attempt, having told `announce` why there is one.
    pub async fn after(&mut self, failure: Failure, announce: impl FnOnce(String)) -> Result<(), GaveUp> {
        let unreachable = |reason| Err(GaveUp::Unreachable(Unreachable(reason)));
        let is_early = self.began.elapsed() < CHANGE_TAKES_HOLD;
        let after_change = self.circumstances.after_change && is_early;
        let was_refused_before = self.circumstances.was_refused_before && is_early;
        // On a link that breaks all the time, a refusal must still come to be believed.
        self.refused_since =
            matches!(failure.code(), Some(401 | 403)).then(|| self.refused_since.unwrap_or_else(Instant::now));
        let may_be_starting = self.transport.is_just_back() || self.was_allowed && failure.code() == Some(403);
        let after_outage = may_be_starting && self.refused_since.is_some_and(|it| it.elapsed() < WARM_UP);
        let circumstances = Circumstances { after_outage, after_change, was_refused_before, ..self.circumstances };
        match (classify(&failure, circumstances), self.transport.never_reached()) {
            (Class::Final, _) => return Err(GaveUp::Refused(failure)),
            (Class::NotLoggedIn, _) => return unreachable(format!("cannot log in to {}: {failure}", self.transport)),
            (Class::Passing, Some(reason)) if self.is_the_wrong_server(&failure) => return unreachable(reason),
            (Class::Passing, Some(_)) if matches!(failure, Failure::Silent(_)) => announce(failure.to_string()),
            (Class::Passing, Some(_)) => {}
            (Class::Passing, None) => announce(failure.to_string()),
        }
        let delay = self.delay(failure.rejection().and_then(|rejection| rejection.retry_after).unwrap_or_default());
        debug!(reason = failure.summary(), delay_ms = delay.as_millis(), "retrying");
        self.back_off(delay).await;
        Ok(())
    }

    fn is_the_wrong_server(&mut self, failure: &Failure) -> bool {
        if matches!(failure, Failure::Silent(_)) {
            return self.began.elapsed() >= FIRST_SILENCE;
        }
        self.first_failure.get_or_insert_with(Instant::now).elapsed() >= FIRST_CONTACT
            && !self.transport.awaits_request_from_before(self.attempt_began)
    }

    /// Sleeps for the next step of the back-off, and for what the server has asked beyond that.
    pub async fn pause(&mut self, asked: Duration) {
        self.back_off(self.delay(asked)).await;
    }

    fn delay(&self, asked: Duration) -> Duration {
        asked.saturating_add(self.pause.mul_f64(0.5 + fastrand::f64() / 2.0))
    }

    async fn back_off(&mut self, delay: Duration) {
        sleep(delay).await;
        self.pause = (self.pause * 2).min(LONGEST_PAUSE);
        self.attempt_began = Instant::now();
    }
}
