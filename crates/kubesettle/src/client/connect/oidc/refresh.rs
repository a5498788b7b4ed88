//! One refresh, on a thread of its own, so that the end of a command cannot come between using a token and saving the
//! next.

use std::thread::{self, JoinHandle};
use std::time::Duration;

use futures::FutureExt;
use tokio::sync::oneshot;
use tokio::time::sleep;
use tracing::debug;

use super::OidcError;
use super::issuer::Issuer;
use super::store::Store;
use super::tokens::{ID_TOKEN, REFRESH_TOKEN, Settings};
use crate::util::runtime::block_on;

/// How long a command that has ended still waits for the reply to a refresh token that it has sent.
const GRACE_PERIOD: Duration = Duration::from_secs(5);

pub struct Refresh {
    result: oneshot::Receiver<Result<String, OidcError>>,
    /// Dropping it asks the thread to end.
    cancel: Option<oneshot::Sender<()>>,
    thread: Option<JoinHandle<()>>,
}

impl Refresh {
    pub fn start(store: Store, previous: Option<String>) -> Result<Self, OidcError> {
        let (result_sender, result) = oneshot::channel();
        let (cancel, cancelled) = oneshot::channel();
        let work = move || {
            let outcome = block_on(refresh(&store, previous.as_deref(), cancelled));
            drop(result_sender.send(outcome.map_err(OidcError::Runtime).flatten()));
        };
        let thread = thread::Builder::new().spawn(work).map_err(OidcError::Thread)?;
        Ok(Self { result, cancel: Some(cancel), thread: Some(thread) })
    }

    /// It must not be called again once it has returned.
    pub async fn id_token(&mut self) -> Result<String, OidcError> {
        (&mut self.result).await.map_err(|_| OidcError::Panicked)?
    }
}

/// The process must not end while the thread has tokens to save, or holds the lock.
impl Drop for Refresh {
    fn drop(&mut self) {
        self.cancel = None;
        if let Some(thread) = self.thread.take() {
            drop(thread.join());
        }
    }
}

async fn refresh(store: &Store, previous: Option<&str>, cancelled: oneshot::Receiver<()>) -> Result<String, OidcError> {
    let cancelled = cancelled.map(drop).shared();
    if let Some(id_token) = stored_id_token(&store.read()?, previous) {
        return Ok(id_token);
    }
    let lock = unless_cancelled(cancelled.clone(), store.lock()).await?;
    // Another process may have refreshed it while we waited for the lock.
    let settings = store.read()?;
    if let Some(id_token) = stored_id_token(&settings, previous) {
        return Ok(id_token);
    }
    let refresh_token = settings.require(REFRESH_TOKEN)?;
    let issuer = unless_cancelled(cancelled.clone(), Issuer::discover(&settings)).await?;
    let grace_period_ends = async {
        cancelled.await;
        debug!("waiting for the reply to the refresh token");
        sleep(GRACE_PERIOD).await;
    };
    let tokens = unless_cancelled(grace_period_ends, issuer.exchange(refresh_token)).await?;

    // A new refresh token must be saved even if it comes without an ID token.
    let new_values = [(ID_TOKEN, tokens.id_token.as_deref()), (REFRESH_TOKEN, tokens.refresh_token.as_deref())];
    let changes: Vec<_> = new_values.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
    store.save(&lock, &changes)?;
    debug!(file = %store.file.display(), "saved the refreshed OIDC tokens");
    tokens.id_token.ok_or(OidcError::NoIdToken)
}

/// The kubeconfig's ID token, if it is valid and there can be no better one.
fn stored_id_token(settings: &Settings, previous: Option<&str>) -> Option<String> {
    let id_token = settings.valid_id_token()?;
    if Some(id_token) == previous && settings.get(REFRESH_TOKEN).is_some() {
        return None;
    }
    Some(id_token.to_owned())
}

async fn unless_cancelled<T>(
    cancelled: impl Future,
    work: impl Future<Output = Result<T, OidcError>>,
) -> Result<T, OidcError> {
    tokio::select! {
        biased;
        _ = cancelled => Err(OidcError::Cancelled),
        result = work => result,
    }
}
