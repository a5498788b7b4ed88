//! Reads the Secrets that a pod uses, so that their values are hidden in whatever the pod has printed.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use kubesettle_core::internal::model::SECRETS;
use kubesettle_core::internal::redaction::Redactor;
use tokio::time::{Instant, timeout_at};

use super::api::{Call, Circumstances, GaveUp, Retry, Transport};
use crate::input::manifest::{secret_keys, secret_values};
use crate::util::lock::locked;

/// What the command prints waits for the reads.
const TIME_LIMIT: Duration = Duration::from_secs(5);
const MAX_READS_AT_ONCE: usize = 8;

/// A Secret could not be read, for a reason other than a lack of rights. The pod's output must then not be shown.
#[derive(Debug, thiserror::Error)]
#[error("secret/{name}, whose values it may hold, cannot be read: {reason}")]
pub struct UnreadSecret {
    name: String,
    reason: String,
}

#[derive(Default)]
enum LastRead {
    #[default]
    Never,
    /// It began at this time, and gave the values or showed that there is no such Secret.
    Answered(Instant),
    /// It is not asked for again, since each refusal is an entry in the audit log.
    Forbidden,
}

/// By namespace and name. A lock is held during a read, so that many pods with one Secret share it.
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
        let deadline = asked_at + TIME_LIMIT;
        let mut last_read = timeout_at(deadline, last_read.lock()).await.map_err(|_| unread(no_answer()))?;
        match *last_read {
            LastRead::Forbidden => {}
            LastRead::Answered(began) if began > asked_at => {}
            _ => *last_read = self.read(namespace, name, deadline).await.map_err(unread)?,
        }
        Ok(())
    }

    async fn read(&self, namespace: &str, name: &str, deadline: Instant) -> Result<LastRead, String> {
        let call = Call::get_resource(&SECRETS, Some(namespace), Some(name));
        let mut retry = Retry::new(&self.transport, Circumstances { only_reads: true, ..Circumstances::default() });
        loop {
            let began = Instant::now();
            let failure = match timeout_at(deadline, self.transport.fetch(&call)).await.map_err(|_| no_answer())? {
                Ok(secret) => {
                    let names: Vec<_> = secret_keys(&secret.body).chain([name]).collect();
                    self.redactor.learn(secret_values(&secret.body), &names);
                    return Ok(LastRead::Answered(began));
                }
                Err(failure) if failure.is_absence_of(name) => return Ok(LastRead::Answered(began)),
                Err(failure) => failure,
            };
            let reason = failure.to_string();
            match timeout_at(deadline, retry.after(failure, drop)).await {
                Ok(Ok(())) => {}
                Ok(Err(GaveUp::Refused(refusal))) if refusal.is_the_servers(&[403]) => {
                    (self.notify)(format!(
                        "secret/{name} may not be read, so only what has the form of a credential is hidden in what \
                         its pods print; --no-logs shows none of that"
                    ));
                    return Ok(LastRead::Forbidden);
                }
                _ => return Err(reason),
            }
        }
    }
}

fn no_answer() -> String {
    format!("no answer came in {TIME_LIMIT:?}")
}
