//! A lock on a Lease, which keeps two runners of one command apart.
//!
//! The holder stops writing well before anyone else may take the Lease, so the two need not share a clock.

use std::convert::Infallible;
use std::future::pending;
use std::time::Duration;

use super::request::{DeleteRequest, Reply, Request, RequestError, Verb};
use super::{Either, Output, Session, Shared, first};
use crate::json::{Json, json, text, timestamp};
use crate::model::time::Moment;
use crate::spec::target::TargetSpec;
use crate::{Cascade, ObjectRef, Update};

/// For how long after a renewal nobody else takes the Lease.
const LEASE_DURATION: Duration = Duration::from_secs(15);
/// For how long we write after sending a renewal that was accepted.
const VALID_FOR: Duration = Duration::from_secs(10);
const RENEW_INTERVAL: Duration = Duration::from_secs(3);
/// How often a Lease that another runner holds is read.
const POLL_INTERVAL: Duration = Duration::from_secs(1);

/// Why the lock will never be ours, or no longer is.
#[derive(Clone, Debug, thiserror::Error)]
pub enum LockError {
    #[error("{0} was deleted, so this runner has stopped")]
    Deleted(Box<ObjectRef>),
    #[error("{lease} was lost to {holder}, so this runner has stopped")]
    Lost { lease: Box<ObjectRef>, holder: String },
    /// The Lease cannot be created. This has the server's words.
    #[error("{0}")]
    NamespaceNotFound(String),
    #[error("cannot take {lease}: {error}")]
    Refused { lease: Box<ObjectRef>, error: RequestError },
}

/// One unbroken time for which the lock is held. If a renewal comes too late, another runner may have written meanwhile.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Term(u32);

/// [`Lock::keep`] must run for as long as the lock is used.
pub struct Lock {
    session: Session,
    lease: TargetSpec,
    /// Names this process among all that may want the lock.
    holder: String,
    state: Shared<State>,
}

#[derive(Default)]
struct State {
    /// `Some` once the Lease has been ours.
    valid_until: Option<Moment>,
    term: Term,
    /// The Lease as our last renewal returned it, unless a later request may have changed it.
    renewed: Option<Json>,
    is_request_under_way: bool,
    is_renewal_stopped: bool,
    obstacle: Option<String>,
    error: Option<LockError>,
}

impl Lock {
    pub fn new(session: &Session, lease: TargetSpec, holder: &str) -> Self {
        Self { session: session.clone(), lease, holder: holder.to_owned(), state: Shared::default() }
    }

    /// `None` unless the lock is held now.
    pub fn term(&self) -> Option<Term> {
        self.state.with(|state| {
            let is_held = state.error.is_none() && !self.session.has_reached(state.valid_until?);
            if is_held { Some(state.term) } else { None }
        })
    }

    /// Waits until that term is over.
    pub async fn lapsed(&self, term: Term) {
        self.session.until_true(|| self.term() != Some(term)).await;
    }

    pub fn error(&self) -> Option<LockError> {
        self.state.with(|state| state.error.clone())
    }

    /// What keeps us from having the lock.
    pub fn obstacle(&self) -> String {
        let obstacle = self.state.with(|state| state.obstacle.clone());
        obstacle.unwrap_or_else(|| format!("the server has not answered about {}", self.lease.reference()))
    }

    /// Takes the Lease and renews it. It ends only with an [error](Self::error).
    pub async fn keep(&self) {
        let Err(error) = self.take_and_renew().await;
        self.state.with(|state| state.error = Some(error));
    }

    /// A request that is under way still gets its reply.
    pub fn stop_renewing(&self) {
        self.state.with(|state| state.is_renewal_stopped = true);
    }

    pub fn is_renewal_stopped(&self) -> bool {
        self.state.with(|state| state.is_renewal_stopped)
    }

    /// Gives the Lease up, so that the next runner need not wait for it to expire. Stop renewing first.
    pub async fn release(&self) {
        if self.state.with(|state| state.valid_until.is_none()) {
            return;
        }
        self.session.until_true(|| !self.state.with(|state| state.is_request_under_way)).await;
        let mut renewed = self.state.with(|state| state.renewed.take());
        while self.error().is_none() {
            let lease = match renewed.take() {
                Some(lease) => lease,
                None => match self.send(Verb::Get).await {
                    Ok(lease) if lease["spec"]["holderIdentity"] == *self.holder => lease,
                    _ => return,
                },
            };
            let released = self.send(Verb::Replace(self.body(&lease["metadata"], json!({})))).await;
            if !matches!(released, Err(RequestError::Conflict)) {
                return;
            }
        }
    }

    /// Deletes the Lease, for what it has guarded has gone. Stop renewing first. Returns whether that has worked.
    pub async fn delete(&self) -> bool {
        self.session.until_true(|| !self.state.with(|state| state.is_request_under_way)).await;
        let Some(renewed) = self.state.with(|state| state.renewed.clone()) else { return false };
        let request = DeleteRequest {
            target: self.lease.clone(),
            uid: renewed["metadata"]["uid"].as_str().map(str::to_owned),
            cascade: Cascade::Background,
            grace_period: None,
            dry_run: false,
        };
        matches!(self.session.send(Request::Delete(request), drop).await, Reply::Deleted)
    }

    async fn take_and_renew(&self) -> Result<Infallible, LockError> {
        loop {
            let mut lease = self.wait_until_free().await?;
            loop {
                let sent_at = self.session.now().moment;
                let Some(renewed) = self.write(lease).await? else { break };
                self.note_renewal(&renewed, sent_at);
                lease = Some(renewed);
                self.session.sleep_until(sent_at + RENEW_INTERVAL).await;
            }
        }
    }

    /// Returns the Lease once it is ours or free to take, or `None` if it does not exist.
    async fn wait_until_free(&self) -> Result<Option<Json>, LockError> {
        // The version of another runner's Lease, and when we first saw it.
        let mut unchanged: Option<(Json, Moment)> = None;
        loop {
            let was_ours = self.state.with(|state| state.valid_until.is_some());
            let lease = match self.attempt(Verb::Get).await {
                None | Some(Err(RequestError::Conflict)) => continue,
                Some(Ok(lease)) => lease,
                Some(Err(RequestError::NotFound(_))) if was_ours => return Err(LockError::Deleted(self.reference())),
                Some(Err(RequestError::NotFound(_))) => return Ok(None),
                Some(Err(error)) => return Err(LockError::Refused { lease: self.reference(), error }),
            };
            let holder = text(&lease["spec"]["holderIdentity"]);
            if was_ours && holder != self.holder {
                let holder = if holder.is_empty() { "another runner" } else { holder };
                return Err(LockError::Lost { lease: self.reference(), holder: holder.to_owned() });
            }
            let now = self.session.now().moment;
            let version = &lease["metadata"]["resourceVersion"];
            let unchanged_since = unchanged.filter(|(seen, _)| seen == version).map_or(now, |(_, since)| since);
            if holder.is_empty() || holder == self.holder || self.has_expired(&lease["spec"], unchanged_since) {
                return Ok(Some(lease));
            }
            unchanged = Some((version.clone(), unchanged_since));
            self.note_obstacle(format!("another runner, {holder}, holds {}", self.lease.reference()));
            self.session.sleep_until(now + POLL_INTERVAL).await;
        }
    }

    /// Whether its duration has passed, by the server's clock or by ours.
    fn has_expired(&self, spec: &Json, unchanged_since: Moment) -> bool {
        let now = self.session.now();
        let duration = spec["leaseDurationSeconds"].as_u64().map_or(LEASE_DURATION, Duration::from_secs);
        let by_server = timestamp(&spec["renewTime"]).and_then(|renewed| now.when_server_passes(renewed, duration));
        by_server.is_some_and(|expiry| expiry <= now.moment) || unchanged_since + duration <= now.moment
    }

    /// Creates or renews the Lease. Returns `None` if it must be read again.
    async fn write(&self, lease: Option<Json>) -> Result<Option<Json>, LockError> {
        let spec = json!({
            "holderIdentity": self.holder,
            "leaseDurationSeconds": LEASE_DURATION.as_secs(),
            "renewTime": self.session.now().server.map(|time| format!("{time:.6}")),
        });
        let verb = match &lease {
            Some(lease) => Verb::Replace(self.body(&lease["metadata"], spec)),
            None => Verb::Create(self.body(&json!({"name": self.lease.name}), spec)),
        };
        match self.attempt(verb).await {
            Some(Ok(renewed)) => Ok(Some(renewed)),
            Some(Err(RequestError::NotFound(reason))) if lease.is_none() => Err(LockError::NamespaceNotFound(reason)),
            None | Some(Err(RequestError::Conflict | RequestError::NotFound(_))) => Ok(None),
            Some(Err(error)) => Err(LockError::Refused { lease: self.reference(), error }),
        }
    }

    fn note_renewal(&self, renewed: &Json, sent_at: Moment) {
        let has_lapsed = self.term().is_none();
        self.state.with(|state| {
            if has_lapsed {
                state.term.0 += 1;
            }
            state.valid_until = Some(sent_at + VALID_FOR);
            state.renewed = Some(renewed.clone());
            state.obstacle = None;
        });
        self.session.exchange.with(|exchange| exchange.permits.insert(self.lease.stored_key(), sent_at + VALID_FOR));
        self.emit_permit();
    }

    /// A plan's step that deploys a release holds two locks, and may write only while both are valid.
    fn emit_permit(&self) {
        if let Some(until) = self.session.exchange.with(|exchange| exchange.permits.values().min().copied()) {
            self.session.emit(Output::Permit(until));
        }
    }

    /// Returns `None` if the reply takes so long that it would be of no use.
    async fn attempt(&self, verb: Verb) -> Option<Result<Json, RequestError>> {
        self.session.all_inputs_handled().await;
        if self.is_renewal_stopped() {
            return pending().await;
        }
        self.state.with(|state| {
            state.renewed = None;
            state.is_request_under_way = true;
        });
        let limit = self.session.now().moment + VALID_FOR;
        let reply = first(self.send(verb), self.session.sleep_until(limit)).await;
        self.state.with(|state| state.is_request_under_way = false);
        match reply {
            Either::Left(reply) => Some(reply),
            Either::Right(()) => None,
        }
    }

    async fn send(&self, verb: Verb) -> Result<Json, RequestError> {
        let on_retry = |reason| self.note_obstacle(format!("cannot take {}: {reason}", self.lease.reference()));
        self.session.call(verb, &self.lease, on_retry).await
    }

    fn note_obstacle(&self, obstacle: String) {
        self.state.with(|state| {
            if state.obstacle.as_ref() != Some(&obstacle) && !state.is_renewal_stopped {
                self.session.notify(Update::notice(format!("{obstacle}; waiting")));
            }
            state.obstacle = Some(obstacle);
        });
    }

    fn body(&self, metadata: &Json, spec: Json) -> Json {
        json!({"apiVersion": self.lease.resource.api_version(), "kind": "Lease", "metadata": metadata, "spec": spec})
    }

    fn reference(&self) -> Box<ObjectRef> {
        Box::new(self.lease.reference())
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if self.session.exchange.with(|exchange| exchange.permits.remove(&self.lease.stored_key())).is_some() {
            self.emit_permit();
        }
    }
}
