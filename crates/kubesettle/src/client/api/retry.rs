//! Retries a request. The command's deadline is the only limit on the number of attempts.

use std::time::Duration;

use tokio::time::{Instant, sleep};
use tracing::debug;

use super::classify::{FailureClass, RetryContext, classify};
use super::transport::{Transport, WARM_UP};
use super::{Backoff, Failure, Unreachable};

/// A server that has never answered is most likely the wrong one, so it gets only this long after its first failure.
const FIRST_CONTACT_LIMIT: Duration = Duration::from_millis(1500);
/// A server that accepts the connection and says nothing may be busy. kubectl gives it five tries of 32 s.
const FIRST_SILENCE_LIMIT: Duration = Duration::from_secs(180);
/// How long the server may take to act on a changed CRD, quota, role or policy.
const MAX_PROPAGATION_DELAY: Duration = Duration::from_secs(10);

/// Repeats `attempt` until it succeeds or fails permanently, and gives `on_retry` the reason for each retry.
///
/// The inner error is the server's refusal of this request. The outer error ends the command.
pub async fn send_with_retries<T, Attempt: Future<Output = Result<T, Failure>>>(
    transport: &Transport,
    context: RetryContext,
    attempt: impl Fn() -> Attempt,
    mut on_retry: impl FnMut(String),
) -> Result<Result<T, Failure>, Unreachable> {
    let mut retry = Retry::new(transport, context);
    loop {
        let failure = match attempt().await {
            Ok(value) => return Ok(Ok(value)),
            Err(failure) => failure,
        };
        match retry.wait_after(failure, &mut on_retry).await {
            Ok(()) => {}
            Err(RetryError::Refused(failure)) => return Ok(Err(failure)),
            Err(RetryError::Unreachable(error)) => return Err(error),
        }
    }
}

/// For a request that is not retried: fails if its failure must end the command, and otherwise backs off once.
pub async fn check_reachable(transport: &Transport, failure: Failure) -> Result<(), Unreachable> {
    match Retry::new(transport, RetryContext::default()).wait_after(failure, drop).await {
        Err(RetryError::Unreachable(error)) => Err(error),
        Ok(()) | Err(RetryError::Refused(_)) => Ok(()),
    }
}

/// Why there must be no further attempt.
pub enum RetryError {
    Refused(Failure),
    Unreachable(Unreachable),
}

/// The state of a retry loop. Use it directly only where a failure changes what the next attempt sends, as in a stream,
/// a paged list or an apply. Otherwise use [`send_with_retries`].
pub struct Retry<'a> {
    transport: &'a Transport,
    context: RetryContext,
    backoff: Backoff,
    began: Instant,
    attempt_began: Instant,
    first_failure: Option<Instant>,
    /// Since when every attempt has been answered with 401 or 403.
    denied_since: Option<Instant>,
    /// Whether the same request has been allowed before.
    was_allowed: bool,
}

impl<'a> Retry<'a> {
    pub fn new(transport: &'a Transport, context: RetryContext) -> Self {
        Self {
            transport,
            context,
            backoff: Backoff::default(),
            began: Instant::now(),
            attempt_began: Instant::now(),
            first_failure: None,
            denied_since: None,
            was_allowed: false,
        }
    }

    /// Forgets the failures so far.
    pub fn reset(&mut self) {
        self.backoff.reset();
        self.denied_since = None;
    }

    /// Permissions are seldom revoked during a command, so a 403 to a request that was allowed before more likely comes
    /// from a server that has just started.
    pub fn set_was_allowed(&mut self, was_allowed: bool) {
        self.was_allowed = was_allowed;
    }

    /// Gives `on_retry` the reason for another attempt, and returns when it is time for that attempt.
    pub async fn wait_after(&mut self, failure: Failure, on_retry: impl FnOnce(String)) -> Result<(), RetryError> {
        if matches!(failure.code(), Some(401 | 403)) {
            self.denied_since.get_or_insert_with(Instant::now);
        } else {
            self.denied_since = None;
        }
        match classify(&failure, self.current_context(&failure)) {
            FailureClass::Transient => {}
            FailureClass::Permanent => return Err(RetryError::Refused(failure)),
            FailureClass::NotLoggedIn => {
                let server = self.transport.to_string();
                return Err(RetryError::Unreachable(Unreachable::NotLoggedIn { server, failure }));
            }
        }
        match self.transport.check_has_answered() {
            Ok(()) => on_retry(failure.to_string()),
            Err(error) if self.is_wrong_server(&failure) => return Err(RetryError::Unreachable(error)),
            Err(_) if matches!(failure, Failure::Timeout(_)) => on_retry(failure.to_string()),
            Err(_) => {}
        }
        let retry_after = failure.rejection().and_then(|rejection| rejection.retry_after);
        let delay = self.backoff.next_delay(retry_after.unwrap_or_default());
        debug!(reason = failure.summary(), delay_ms = delay.as_millis(), "retrying");
        sleep(delay).await;
        self.attempt_began = Instant::now();
        Ok(())
    }

    /// The caller's context, with the parts that depend on time brought up to date.
    fn current_context(&self, failure: &Failure) -> RetryContext {
        let may_be_propagating = self.began.elapsed() < MAX_PROPAGATION_DELAY;
        let may_be_starting = self.transport.had_recent_outage() || self.was_allowed && failure.code() == Some(403);
        // On a link that breaks all the time there is always a recent outage, and a denial must still count in the end.
        let is_recent_denial = self.denied_since.is_some_and(|since| since.elapsed() < WARM_UP);
        RetryContext {
            after_outage: may_be_starting && is_recent_denial,
            after_change: self.context.after_change && may_be_propagating,
            was_refused_before: self.context.was_refused_before && may_be_propagating,
            ..self.context
        }
    }

    /// Whether a server that has never answered has had enough time.
    fn is_wrong_server(&mut self, failure: &Failure) -> bool {
        if matches!(failure, Failure::Timeout(_)) {
            return self.began.elapsed() >= FIRST_SILENCE_LIMIT;
        }
        self.first_failure.get_or_insert_with(Instant::now).elapsed() >= FIRST_CONTACT_LIMIT
            && !self.transport.has_pending_request_from_before(self.attempt_began)
    }
}
