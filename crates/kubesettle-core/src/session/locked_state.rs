//! Runs work that holds a lock and keeps its state in the cluster, so that a later run can resume it.

use std::time::Duration;

use super::lock::{Lock, LockError, Term};
use super::store::{StateStore, StoreError, Stored};
use super::{Either, Ending, Session, alongside, first};
use crate::model::resource::LEASES;
use crate::spec::target::TargetSpec;
use crate::{Outcome, Update};

/// Once the work has ended, saving the state and releasing the lock get this long.
const CLEANUP_LIMIT: Duration = Duration::from_secs(5);
/// Past the deadline or after an interrupt, each reply gets only this long. If one does not come, the next run goes on
/// from an earlier state, once the Lease has expired.
const LATE_REPLY_LIMIT: Duration = Duration::from_secs(1);

/// Why the work was not started, or was stopped.
pub enum LockedStateError {
    Lock(LockError),
    Store(StoreError),
    /// The command timed out or was halted before it had the lock and the state.
    GaveUp(Ending),
}

/// A store, and the lock on the Lease of the same name.
pub struct LockedState<T> {
    session: Session,
    lock: Lock,
    store: StateStore<T>,
}

impl<T: Stored> LockedState<T> {
    /// `runner` names this process among all that may want the lock.
    pub fn new(session: &Session, object: TargetSpec, runner: &str) -> Self {
        let lease = TargetSpec::named(LEASES, object.namespace.as_deref().unwrap_or_default(), &object.name);
        let lock = Lock::new(session, lease, runner);
        Self { session: session.clone(), lock, store: StateStore::new(session, object, runner) }
    }

    pub fn store(&self) -> &StateStore<T> {
        &self.store
    }

    /// Takes the lock, reads the object, runs `work`, saves its last changes and releases the lock.
    ///
    /// A lock that has lapsed may be someone else's, so the work is dropped at once. If the lock turns out to be still
    /// ours, the object is read again and `work` is called again, as it would be after a crash.
    pub async fn run<F: Future>(&self, work: impl FnMut() -> F) -> Result<F::Output, LockedStateError> {
        let work_and_cleanup = async {
            let result = match first(self.session.until(|| self.error()), self.run_while_held(work)).await {
                Either::Left(error) => Err(error),
                Either::Right(result) => result,
            };
            self.clean_up().await;
            result
        };
        alongside(self.lock.keep(), alongside(self.keep_store(), work_and_cleanup)).await
    }

    fn error(&self) -> Option<LockedStateError> {
        self.lock.error().map(LockedStateError::Lock).or_else(|| self.store.error().map(LockedStateError::Store))
    }

    /// The object is read and written only while the lock is held.
    async fn keep_store(&self) {
        while self.store.error().is_none() {
            let term = self.session.until(|| self.lock.term()).await;
            first(self.lock.lapsed(term), self.store.keep()).await;
            // Work that is still running starts again from what is stored. Work that has ended does not, so say so.
            if self.lock.is_renewal_stopped() && self.store.error().is_none() {
                self.report_unsaved();
            }
            self.store.reset();
        }
    }

    async fn run_while_held<F: Future>(&self, mut work: impl FnMut() -> F) -> Result<F::Output, LockedStateError> {
        loop {
            let term = self.session.until(|| self.check_opened()).await.map_err(LockedStateError::GaveUp)?;
            // Changes that the work makes at one moment go into one save.
            if let Either::Right(output) = first(self.lock.lapsed(term), self.session.eagerly(work())).await {
                return Ok(output);
            }
            let notice = "the Lease was not renewed in time, so nothing is written until it has been";
            self.session.notify(Update::notice(notice));
        }
    }

    /// `None` while the lock or the object is still waited for.
    fn check_opened(&self) -> Option<Result<Term, Ending>> {
        let obstacle = match self.lock.term() {
            Some(term) if self.store.is_saved() => return Some(Ok(term)),
            Some(_) => self.store.obstacle().unwrap_or_default(),
            None => self.lock.obstacle(),
        };
        if self.session.is_halted() {
            return Some(Err(Ending::new(Outcome::Interrupted, obstacle)));
        }
        if self.session.has_reached(self.session.settings().deadline) {
            return Some(Err(Ending::new(Outcome::TimedOut, obstacle)));
        }
        None
    }

    async fn clean_up(&self) {
        self.lock.stop_renewing();
        let is_saving = || self.lock.term().is_some() && !self.store.is_saved() && self.store.error().is_none();
        let save_and_release = async {
            self.session.until_true(|| !is_saving()).await;
            self.lock.release().await;
        };
        if let Either::Left(()) = first(self.cleanup_timeout(), save_and_release).await
            && is_saving()
        {
            self.report_unsaved();
        }
    }

    fn report_unsaved(&self) {
        if let Some(obstacle) = self.store.obstacle() {
            self.session.notify(Update::notice(obstacle));
        }
    }

    async fn cleanup_timeout(&self) {
        let session = &self.session;
        if session.halt().is_some_and(|halt| halt.outcome == Outcome::Unreachable) {
            return;
        }
        let started_at = session.now().moment;
        let is_over = || {
            let silent_since = session.exchange.with(|exchange| exchange.last_reply_at).max(started_at);
            let late_since =
                if session.is_halted() { silent_since } else { silent_since.max(session.settings().deadline) };
            session.has_reached((started_at + CLEANUP_LIMIT).min(late_since + LATE_REPLY_LIMIT))
        };
        session.until_true(is_over).await;
    }
}
