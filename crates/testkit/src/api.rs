//! A blocking client for tests. It shares no code with the product, so it can serve as a witness.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use http::Method;
use kube::config::Kubeconfig;
use kube::{Client, Config};
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};

/// Only a test that is failing waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// Repeats `check` until it gives something.
pub fn eventually<T>(awaited: &str, mut check: impl FnMut() -> Option<T>) -> Result<T> {
    let began = Instant::now();
    while began.elapsed() < PATIENCE {
        if let Some(found) = check() {
            return Ok(found);
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    bail!("gave up waiting until {awaited}")
}

/// Makes requests by their path. Any status but success is an error.
pub struct Api {
    pub(crate) client: Client,
    pub(crate) runtime: Runtime,
}

impl Api {
    /// Uses the current context of this file, and nothing else.
    pub fn connect(kubeconfig: &Path) -> Result<Self> {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        Ok(Self { client: client(&runtime, config(Kubeconfig::read_from(kubeconfig)?)?)?, runtime })
    }

    /// A reply that is not JSON gives `Null`.
    pub fn get(&self, path: &str) -> Result<Value> {
        self.runtime.block_on(send(&self.client, Method::GET, path, None))
    }

    /// Creates an object in a collection.
    pub fn create(&self, path: &str, object: &Value) -> Result<Value> {
        self.runtime.block_on(send(&self.client, Method::POST, path, Some(object)))
    }

    /// Sends a JSON merge patch.
    pub fn patch(&self, path: &str, patch: &Value) -> Result<Value> {
        self.runtime.block_on(send(&self.client, Method::PATCH, path, Some(patch)))
    }

    /// Asks for a deletion, and does not wait for it.
    pub fn delete(&self, path: &str) -> Result<Value> {
        self.runtime.block_on(send(&self.client, Method::DELETE, path, None))
    }
}

pub(crate) fn config(kubeconfig: Kubeconfig) -> Result<Config> {
    let mut config = Config::try_from(kubeconfig)?;
    if config.cluster_url.host() == Some("127.0.0.1") {
        config.proxy_url = None;
    }
    Ok(config)
}

pub(crate) fn client(runtime: &Runtime, config: Config) -> Result<Client> {
    Ok(runtime.block_on(async { Client::try_from(config) })?)
}

pub(crate) async fn send(client: &Client, method: Method, path: &str, body: Option<&Value>) -> Result<Value> {
    let content_type = if method == Method::PATCH { "application/merge-patch+json" } else { "application/json" };
    let request = http::Request::builder().method(method).uri(path).header("Content-Type", content_type);
    let request =
        request.header("User-Agent", "testkit").body(body.map(Value::to_string).unwrap_or_default().into())?;
    let reply = tokio::time::timeout(PATIENCE, client.request_text(request)).await??;
    Ok(serde_json::from_str(&reply).unwrap_or_default())
}
