//! A blocking client for tests. It shares no code with the product, so it can serve as a witness.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use http::Method;
use hyper_util::client::legacy;
use hyper_util::rt::TokioExecutor;
use kube::client::ConfigExt;
use kube::config::Kubeconfig;
use kube::{Client, Config};
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};
use tower::Layer;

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
        let runtime = runtime()?;
        Ok(Self { client: client(&runtime, config(Kubeconfig::read_from(kubeconfig)?)?)?, runtime })
    }

    /// For timing, with a client certificate. kube's own stack compresses, retries, and delays a first request by 40 ms.
    pub fn connect_bare(kubeconfig: &Path) -> Result<Self> {
        let (runtime, config) = (runtime()?, config(Kubeconfig::read_from(kubeconfig)?)?);
        let mut tcp = legacy::connect::HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        let tls = config.rustls_https_connector_with_connector(tcp)?;
        let service = config.base_uri_layer().layer(legacy::Client::builder(TokioExecutor::new()).build(tls));
        Ok(Self { client: runtime.block_on(async { Client::new(service, "default") }), runtime })
    }

    /// Reads the reply to its end, and does not parse it.
    pub fn download(&self, path: &str) -> Result<String> {
        self.runtime.block_on(exchange(&self.client, http::Request::get(path), None))
    }

    /// Sends a server-side apply.
    pub fn apply(&self, path: &str, object: &Value) -> Result<()> {
        let request = http::Request::patch(format!("{path}?fieldManager=testkit"));
        let request = request.header("Content-Type", "application/apply-patch+yaml");
        self.runtime.block_on(exchange(&self.client, request, Some(object))).map(drop)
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

fn runtime() -> Result<Runtime> {
    Ok(Builder::new_multi_thread().worker_threads(1).enable_all().build()?)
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
    Ok(serde_json::from_str(&exchange(client, request, body).await?).unwrap_or_default())
}

async fn exchange(client: &Client, request: http::request::Builder, body: Option<&Value>) -> Result<String> {
    let request =
        request.header("User-Agent", "testkit").body(body.map(Value::to_string).unwrap_or_default().into())?;
    Ok(tokio::time::timeout(PATIENCE, client.request_text(request)).await??)
}
