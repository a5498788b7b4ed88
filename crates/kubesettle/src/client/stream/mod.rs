//! Follows a set of objects through whatever goes wrong: by a list and a watch, or where that is all there is, by polling.

pub mod logs;
mod reader;
mod served;
mod sources;

use std::sync::Arc;
use std::time::Duration;

use kubesettle_core::internal::model::{DISCOVERY, Interest};
use kubesettle_core::internal::tracker::Observation;
use tokio::time::{Instant, sleep_until};

use self::reader::{Reader, STABLE_AFTER};
pub use self::sources::Sources;
use self::sources::{Access, Source};
use super::api::{Circumstances, Failure, GaveUp, Halt, LatestResourceVersions, Retry, Transport};
use crate::Outcome;

/// Polls are never closer together than this, and a slow one is followed by as long a rest as it took.
const SHORTEST_POLL_PAUSE: Duration = Duration::from_millis(200);
const WATCH_AFTER: Duration = Duration::from_millis(50);

/// Reports observations until it is dropped or the server refuses for good. Without `watches`, it ends after the list.
pub async fn follow(
    transport: &Arc<Transport>,
    (horizon, source): (&LatestResourceVersions, &Source),
    interest: &Interest,
    watches: bool,
    observe: impl Fn(Observation) + Sync,
) -> Result<(), Halt> {
    if interest.resource == DISCOVERY {
        served::list(transport, interest, observe).await;
        return Ok(());
    }
    // The kind may be about to be served: its CRD can be among the manifests.
    let circumstances = Circumstances { may_appear: true, only_reads: true, ..Circumstances::default() };
    let mut stream = Stream {
        transport,
        source,
        reader: Reader::new(transport, horizon, interest, &observe),
        next: Next::Read,
        retry: Retry::new(transport, circumstances),
        poll_pace: Retry::new(transport, circumstances),
        read_at: Instant::now(),
        last_read_took: Duration::ZERO,
        list_refusal: None,
        watch_refusal: None,
        is_down: false,
        is_unserved: false,
    };
    while !matches!(stream.next, Next::Nothing) && (watches || matches!(stream.next, Next::Read)) {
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
enum Next {
    Read,
    /// From this position.
    Watch(String),
    /// Rest and read again, since no watch can be had for this reason.
    Poll(String),
    Nothing,
}

struct Stream<'a, F> {
    transport: &'a Arc<Transport>,
    source: &'a Source,
    reader: Reader<'a, F>,
    next: Next,
    retry: Retry<'a>,
    poll_pace: Retry<'a>,
    read_at: Instant,
    last_read_took: Duration,
    /// Why its one object is read by name.
    list_refusal: Option<String>,
    watch_refusal: Option<String>,
    is_down: bool,
    is_unserved: bool,
}

impl<F: Fn(Observation)> Stream<'_, F> {
    async fn step(&mut self) -> Result<(), Failure> {
        match self.next.clone() {
            Next::Read => self.read().await,
            Next::Watch(position) => self.watch(position).await,
            Next::Poll(reason) => {
                self.poll_pace.pause(self.last_read_took.max(SHORTEST_POLL_PAUSE)).await;
                self.reader.observe(Observation::Polling(reason));
                self.read().await
            }
            Next::Nothing => Ok(()),
        }
    }

    async fn read(&mut self) -> Result<(), Failure> {
        let _turn = self.source.turn().await;
        let began = Instant::now();
        let reading = if self.list_refusal.is_some() { self.reader.get().await? } else { self.reader.list().await? };
        self.source.note_allowed(self.access());
        (self.read_at, self.last_read_took, self.is_unserved) = (Instant::now(), began.elapsed(), false);
        if reading.has_changed {
            self.poll_pace.reset();
        }
        let obstacle = self.list_refusal.clone().or(self.watch_refusal.clone()).or(self.source.watch_trouble());
        self.next = match obstacle {
            Some(reason) => Next::Poll(reason),
            None if reading.position.is_empty() => Next::Poll("their server keeps no history".to_owned()),
            None => Next::Watch(reading.position),
        };
        Ok(())
    }

    fn access(&self) -> Access {
        let interest = self.reader.interest;
        let (namespace, name) = (interest.namespace.clone(), interest.name().map(str::to_owned));
        Access { namespace, name, is_list: self.list_refusal.is_none() }
    }

    async fn watch(&mut self, mut position: String) -> Result<(), Failure> {
        // Many commands end on their first lists. A watch that begins later still begins at the list's position.
        sleep_until(self.read_at + WATCH_AFTER).await;
        let began = Instant::now();
        let result = self.reader.watch(&mut position, self.is_down).await;
        self.next = Next::Watch(position);
        let Err(failure) = result else { return Ok(()) };
        // Where lists get through and watches keep failing, something between us and the server cannot stream.
        if self.source.note_failed_watch(began, &failure) {
            self.reader.observe(Observation::Disconnected(failure.to_string()));
            if self.read().await.is_ok() {
                self.source.suspend_watches(failure.to_string());
                self.next = Next::Poll(failure.to_string());
                return Ok(());
            }
        }
        Err(failure)
    }

    /// Tells of the failure, chooses what to try next, and returns when it is time for that.
    async fn recover(&mut self, failure: Failure) -> Result<(), Halt> {
        let interest = self.reader.interest;
        let was_unserved = self.is_unserved;
        self.is_unserved = failure.code() == Some(404)
            && (was_unserved || served::is_missing(self.transport, &interest.resource).await);
        if self.is_unserved && !was_unserved {
            self.reader.observe(Observation::Unserved);
        }
        if failure.needs_new_list() || self.is_unserved {
            self.next = Next::Read;
        }
        self.retry.set_was_allowed(!matches!(self.next, Next::Watch(_)) && self.source.has_allowed(&self.access()));
        let announce = |reason| {
            if !self.is_unserved {
                self.reader.observe(Observation::Disconnected(reason));
            }
        };
        let refusal = match self.retry.after(failure, announce).await {
            Ok(()) => return Ok(()),
            Err(GaveUp::Unreachable(unreachable)) => return Err(unreachable.into()),
            Err(GaveUp::Refused(refusal)) => refusal,
        };
        let has_an_address =
            interest.name().is_some() && (interest.namespace.is_some() || !interest.resource.namespaced);
        self.next = match self.next {
            Next::Watch(_) => Next::Poll(self.watch_refusal.insert(refusal.to_string()).clone()),
            _ if refusal.code() == Some(400) && !interest.fields.is_empty() => {
                return Err(Halt(Outcome::Failed, format!("the server refuses the field selector: {refusal}")));
            }
            _ if has_an_address && self.list_refusal.is_none() => {
                self.list_refusal = Some(refusal.to_string());
                Next::Read
            }
            _ => {
                self.reader.observe(Observation::Denied(self.list_refusal.take().unwrap_or(refusal.to_string())));
                Next::Nothing
            }
        };
        Ok(())
    }
}
