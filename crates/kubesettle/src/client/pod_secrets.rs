//! Reads the Secrets that a pod uses, so that their values are hidden in whatever the pod has printed.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use kubesettle_core::internal::model::SECRETS;
use kubesettle_core::internal::redaction::Redactor;
use tokio::time::{Instant, timeout_at};

use super::api::{Call, Failure, RetryContext, Transport, send_with_retries};
use crate::input::manifest::{secret_keys, secret_values};
use crate::util::lock::locked;

/// It is short because the command's output waits for the reads.
const READ_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_READS_AT_ONCE: usize = 8;

/// A Secret could not be read, for a reason other than a lack of permission. The pod's output must then not be shown.
#[derive(Debug, thiserror::Error)]
#[error("it may contain values of secret/{name}, which cannot be read: {reason}")]
pub struct UnreadSecret {
    name: String,
    reason: ReadError,
}

#[derive(Debug, thiserror::Error)]
enum ReadError {
    #[error("no answer within {READ_TIMEOUT:?}")]
    TimedOut,
    #[error(transparent)]
    Failed(Failure),
}

#[derive(Default)]
enum LastRead {
    #[default]
    Never,
    /// The read began at this time, and gave the values or showed that there is no such Secret.
    Answered(Instant),
    /// The Secret is not asked for again, since each refusal is an entry in the audit log.
    Forbidden,
}

/// The last read of each Secret, by namespace and name. A lock is held during a read, so that many pods with one Secret
/// share it.
type Reads = HashMap<(String, String), Arc<tokio::sync::Mutex<LastRead>>>;

pub struct PodSecrets {
    transport: Arc<Transport>,
    redactor: Arc<Redactor>,
    reads: Mutex<Reads>,
    /// Tells the user of a Secret that may not be read.
    notify: Box<dyn Fn(String) + Send + Sync>,
}

impl PodSecrets {
    pub fn new(
        transport: Arc<Transport>,
        redactor: Arc<Redactor>,
        notify: impl Fn(String) + Send + Sync + 'static,
    ) -> Self {
        Self { transport, redactor, reads: Mutex::default(), notify: Box::new(notify) }
    }

    /// Has the redactor learn the present values. An earlier read does not count, since an operator can create or
    /// change a Secret during the command.
    pub async fn learn(&self, namespace: &str, pod: &str, secrets: &BTreeSet<String>) -> Result<(), UnreadSecret> {
        let asked_at = Instant::now();
        self.redactor.learn([], &[namespace, pod]);
        let reads: Vec<_> = secrets.iter().map(|name| self.learn_one(namespace, name, asked_at)).collect();
        stream::iter(reads).buffer_unordered(MAX_READS_AT_ONCE).try_collect().await
    }

    async fn learn_one(&self, namespace: &str, name: &str, asked_at: Instant) -> Result<(), UnreadSecret> {
        let last_read = locked(&self.reads).entry((namespace.to_owned(), name.to_owned())).or_default().clone();
        let unread = |reason| UnreadSecret { name: name.to_owned(), reason };
        let deadline = asked_at + READ_TIMEOUT;
        let mut last_read = timeout_at(deadline, last_read.lock()).await.map_err(|_| unread(ReadError::TimedOut))?;
        match *last_read {
            LastRead::Forbidden => {}
            LastRead::Answered(began) if began > asked_at => {}
            _ => *last_read = self.read(namespace, name, deadline).await.map_err(unread)?,
        }
        Ok(())
    }

    async fn read(&self, namespace: &str, name: &str, deadline: Instant) -> Result<LastRead, ReadError> {
        let call = Call::get_resource(&SECRETS, Some(namespace), Some(name));
        // What to report if the read ends now: a timeout during an attempt, and that attempt's failure after it.
        let error = Mutex::new(ReadError::TimedOut);
        let attempt = || async {
            *locked(&error) = ReadError::TimedOut;
            self.read_once(&call, name)
                .await
                .inspect_err(|failure| *locked(&error) = ReadError::Failed(failure.clone()))
        };
        let context = RetryContext { is_read: true, ..RetryContext::default() };
        match timeout_at(deadline, send_with_retries(&self.transport, context, attempt, drop)).await {
            Ok(Ok(Ok(read))) => Ok(read),
            Ok(Ok(Err(failure))) if failure.is_server_status(&[403]) => {
                (self.notify)(format!(
                    "no RBAC permission to read secret/{name}, so only text that looks like a credential is hidden in its pods' output; --no-logs hides all of it"
                ));
                Ok(LastRead::Forbidden)
            }
            _ => Err(std::mem::replace(&mut locked(&error), ReadError::TimedOut)),
        }
    }

    async fn read_once(&self, call: &Call, name: &str) -> Result<LastRead, Failure> {
        let began = Instant::now();
        match self.transport.fetch(call).await {
            Ok(secret) => {
                let names: Vec<_> = secret_keys(&secret.body).chain([name]).collect();
                self.redactor.learn(secret_values(&secret.body), &names);
            }
            Err(failure) if failure.is_not_found(name) => {}
            Err(failure) => return Err(failure),
        }
        Ok(LastRead::Answered(began))
    }
}
