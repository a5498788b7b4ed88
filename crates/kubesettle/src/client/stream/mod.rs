//! Follows a set of objects through whatever goes wrong: by a list and a watch, or where that is all there is, by
//! polling.

pub mod logs;
mod reader;
mod served;
mod sources;

use std::sync::Arc;
use std::time::Duration;

use kubesettle_core::internal::json::Json;
use kubesettle_core::internal::model::{DISCOVERY, Interest};
use kubesettle_core::internal::tracker::Observation;
use tokio::time::{Instant, sleep, sleep_until};

use self::reader::{Reader, STABLE_AFTER};
pub use self::sources::Sources;
use self::sources::{Access, Source};
use super::api::{Backoff, EarlyExit, Failure, LatestResourceVersions, Retry, RetryContext, RetryError, Transport};
use crate::Outcome;

/// Polls are never closer together than this, and a slow one is followed by as long a pause as it took.
const MIN_POLL_INTERVAL: Duration = Duration::from_millis(200);
const WATCH_DELAY: Duration = Duration::from_millis(50);

/// Reports observations until it is dropped or the server refuses for good. Without `watches`, it ends after the list.
///
/// `first_list` is the reply to a list of these very objects, if there is a recent one to begin with.
pub async fn follow(
    transport: &Arc<Transport>,
    (latest_versions, source): (&LatestResourceVersions, &Source),
    interest: &Interest,
    first_list: Option<Json>,
    watches: bool,
    observe: impl Fn(Observation) + Sync,
) -> Result<(), EarlyExit> {
    if interest.resource == DISCOVERY {
        served::list(transport, interest, observe).await;
        return Ok(());
    }
    // The kind may be about to be served: its CRD can be among the manifests.
    let context = RetryContext { may_appear: true, is_read: true, ..RetryContext::default() };
    let mut stream = Stream {
        transport,
        source,
        reader: Reader::new(transport, latest_versions, interest, &observe),
        first_list,
        next: NextStep::Read,
        retry: Retry::new(transport, context),
        poll_backoff: Backoff::default(),
        read_at: Instant::now(),
        last_read_took: Duration::ZERO,
        list_refusal: None,
        watch_refusal: None,
        is_down: false,
        is_unserved: false,
    };
    while !matches!(stream.next, NextStep::Stop) && (watches || matches!(stream.next, NextStep::Read)) {
        let began = Instant::now();
        let result = stream.step().await;
        if began.elapsed() >= STABLE_AFTER {
            stream.retry.reset();
        }
        stream.is_down = result.is_err();
        if let Err(failure) = result {
            stream.recover(failure).await?;
        }
    }
    Ok(())
}

#[derive(Clone)]
enum NextStep {
    Read,
    /// Watch from this `resourceVersion`.
    Watch(String),
    /// Pause and read again, since watching is not possible for this reason.
    Poll(String),
    Stop,
}

struct Stream<'a, F> {
    transport: &'a Arc<Transport>,
    source: &'a Source,
    reader: Reader<'a, F>,
    first_list: Option<Json>,
    next: NextStep,
    retry: Retry<'a>,
    poll_backoff: Backoff,
    read_at: Instant,
    last_read_took: Duration,
    /// Why the list was refused, if the stream's one object is read by name instead.
    list_refusal: Option<String>,
    watch_refusal: Option<String>,
    is_down: bool,
    is_unserved: bool,
}

impl<F: Fn(Observation)> Stream<'_, F> {
    async fn step(&mut self) -> Result<(), Failure> {
        match self.next.clone() {
            NextStep::Read => self.read().await,
            NextStep::Watch(resource_version) => self.watch(resource_version).await,
            NextStep::Poll(reason) => {
                sleep(self.poll_backoff.next_delay(self.last_read_took.max(MIN_POLL_INTERVAL))).await;
                self.reader.observe(Observation::Polling(reason));
                self.read().await
            }
            NextStep::Stop => Ok(()),
        }
    }

    async fn read(&mut self) -> Result<(), Failure> {
        let _permit = self.source.read_permit().await;
        let began = Instant::now();
        let result = match self.first_list.take() {
            Some(list) => self.reader.begin_with(&list),
            None if self.list_refusal.is_some() => self.reader.get().await?,
            None => self.reader.list().await?,
        };
        self.source.note_allowed(self.access());
        self.read_at = Instant::now();
        self.last_read_took = began.elapsed();
        self.is_unserved = false;
        if result.has_changed {
            self.poll_backoff.reset();
        }
        let reason_to_poll =
            self.list_refusal.clone().or(self.watch_refusal.clone()).or(self.source.suspension_reason());
        self.next = match reason_to_poll {
            Some(reason) => NextStep::Poll(reason),
            None if result.resource_version.is_empty() => {
                NextStep::Poll("the server gives no resourceVersion to watch from".to_owned())
            }
            None => NextStep::Watch(result.resource_version),
        };
        Ok(())
    }

    fn access(&self) -> Access {
        let interest = self.reader.interest;
        Access {
            namespace: interest.namespace.clone(),
            name: interest.name().map(str::to_owned),
            is_list: self.list_refusal.is_none(),
        }
    }

    async fn watch(&mut self, mut resource_version: String) -> Result<(), Failure> {
        // Many commands end on their first lists. A watch that begins later still begins at the list's version.
        sleep_until(self.read_at + WATCH_DELAY).await;
        let began = Instant::now();
        let result = self.reader.watch(&mut resource_version, self.is_down).await;
        self.next = NextStep::Watch(resource_version);
        let Err(failure) = result else { return Ok(()) };
        // Where lists get through and watches keep failing, something between us and the server cannot stream.
        if self.source.note_failed_watch(began, &failure) {
            self.reader.observe(Observation::Disconnected(failure.to_string()));
            if self.read().await.is_ok() {
                self.source.suspend_watches(failure.to_string());
                self.next = NextStep::Poll(failure.to_string());
                return Ok(());
            }
        }
        Err(failure)
    }

    /// Reports the failure, chooses what to try next, and returns when it is time for that.
    async fn recover(&mut self, failure: Failure) -> Result<(), EarlyExit> {
        let interest = self.reader.interest;
        let was_unserved = self.is_unserved;
        self.is_unserved = failure.code() == Some(404)
            && (was_unserved || served::is_missing(self.transport, &interest.resource).await);
        if self.is_unserved && !was_unserved {
            self.reader.observe(Observation::Unserved);
        }
        if failure.needs_relist() || self.is_unserved {
            self.next = NextStep::Read;
        }
        self.retry.set_was_allowed(!matches!(self.next, NextStep::Watch(_)) && self.source.has_allowed(&self.access()));
        let on_retry = |reason| {
            if !self.is_unserved {
                self.reader.observe(Observation::Disconnected(reason));
            }
        };
        let refusal = match self.retry.wait_after(failure, on_retry).await {
            Ok(()) => return Ok(()),
            Err(RetryError::Unreachable(unreachable)) => return Err(unreachable.into()),
            Err(RetryError::Refused(refusal)) => refusal,
        };
        let can_get_by_name =
            interest.name().is_some() && (interest.namespace.is_some() || !interest.resource.namespaced);
        self.next = match self.next {
            NextStep::Watch(_) => {
                self.watch_refusal = Some(refusal.to_string());
                NextStep::Poll(refusal.to_string())
            }
            _ if refusal.code() == Some(400) && !interest.fields.is_empty() => {
                return Err(EarlyExit(Outcome::Failed, format!("the server refuses the field selector: {refusal}")));
            }
            _ if can_get_by_name && self.list_refusal.is_none() => {
                self.list_refusal = Some(refusal.to_string());
                NextStep::Read
            }
            _ => {
                self.reader.observe(Observation::Denied(self.list_refusal.take().unwrap_or(refusal.to_string())));
                NextStep::Stop
            }
        };
        Ok(())
    }
}
