//! One refresh, on a thread of its own, so that the end of a command cannot come between spending and saving a token.

use std::thread::{self, JoinHandle};
use std::time::Duration;

use futures::FutureExt;
use tokio::sync::oneshot;
use tokio::time::sleep;
use tracing::debug;

use super::issuer::Issuer;
use super::store::Store;
use super::tokens::{ID_TOKEN, REFRESH_TOKEN, Settings};

/// How long a command that has ended still waits for the reply to a refresh token that it has sent.
const GRACE_PERIOD: Duration = Duration::from_secs(5);

pub struct Refresh {
    result: oneshot::Receiver<Result<String, String>>,
    /// Dropping it asks the thread to end.
    cancel: Option<oneshot::Sender<()>>,
    thread: Option<JoinHandle<()>>,
}

impl Refresh {
    pub fn start(store: Store, previous: Option<String>) -> Result<Self, String> {
        let (result_sender, result) = oneshot::channel();
        let (cancel, cancelled) = oneshot::channel();
        let work = move || drop(result_sender.send(refresh_blocking(&store, previous.as_deref(), cancelled)));
        let thread = thread::Builder::new().spawn(work).map_err(|error| format!("cannot start a thread: {error}"))?;
        Ok(Self { result, cancel: Some(cancel), thread: Some(thread) })
    }

    /// It must not be called again once it has returned.
    pub async fn id_token(&mut self) -> Result<String, String> {
        (&mut self.result).await.map_err(|_| "the refresh has crashed")?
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

fn refresh_blocking(store: &Store, previous: Option<&str>, cancelled: oneshot::Receiver<()>) -> Result<String, String> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| error.to_string())?;
    let id_token = runtime.block_on(refresh(store, previous, cancelled));
    // A name lookup that hangs would otherwise hold the thread.
    runtime.shutdown_background();
    id_token
}

async fn refresh(store: &Store, previous: Option<&str>, cancelled: oneshot::Receiver<()>) -> Result<String, String> {
    let cancelled = cancelled.map(drop).shared();
    if let Some(id_token) = stored_id_token(&store.read()?, previous) {
        return Ok(id_token);
    }
    let lock = unless(cancelled.clone(), store.lock()).await?;
    // Another process may have refreshed it while we waited for the lock.
    let settings = store.read()?;
    if let Some(id_token) = stored_id_token(&settings, previous) {
        return Ok(id_token);
    }
    let refresh_token = settings.require(REFRESH_TOKEN)?;
    let issuer = unless(cancelled.clone(), Issuer::discover(&settings)).await?;
    let grace_period_ends = async {
        cancelled.await;
        debug!("waiting for the reply to the refresh token");
        sleep(GRACE_PERIOD).await;
    };
    let tokens = unless(grace_period_ends, issuer.exchange(refresh_token)).await?;

    // A new refresh token must be saved even if it comes without an ID token.
    let new_values = [(ID_TOKEN, tokens.id_token.as_deref()), (REFRESH_TOKEN, tokens.refresh_token.as_deref())];
    let changes: Vec<_> = new_values.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
    store.save(&lock, &changes)?;
    debug!(file = %store.file.display(), "saved the refreshed OIDC tokens");
    tokens.id_token.ok_or_else(|| "the identity provider's reply has no id_token".to_owned())
}

/// The kubeconfig's ID token, if it is valid and there can be no better one.
fn stored_id_token(settings: &Settings, previous: Option<&str>) -> Option<String> {
    let id_token = settings.valid_id_token()?;
    if Some(id_token) == previous && settings.get(REFRESH_TOKEN).is_some() {
        return None;
    }
    Some(id_token.to_owned())
}

async fn unless<T>(cancelled: impl Future, work: impl Future<Output = Result<T, String>>) -> Result<T, String> {
    tokio::select! {
        biased;
        _ = cancelled => Err("the command has ended".to_owned()),
        result = work => result,
    }
}
