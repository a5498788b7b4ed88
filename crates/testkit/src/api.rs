//! A blocking client for tests. It shares no code with the product, so it is an independent check.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use http::Method;
use hyper_util::client::legacy;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::client::ConfigExt;
use kube::client::retry::RetryPolicy;
use kube::config::Kubeconfig;
use kube::{Client, Config};
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};
use tower::retry::RetryLayer;
use tower::{BoxError, ServiceBuilder};

/// Only a test that is failing waits this long.
const TIMEOUT: Duration = Duration::from_secs(120);
/// The API server closes a connection that has been idle for 90 s (`IdleTimeout` in apiserver's `secure_serving.go`).
/// With hyper's default, which is also 90 s, a request can go out just as the server closes its connection.
const MAX_IDLE: Duration = Duration::from_secs(30);

/// Repeats `check` until it returns `Some`.
pub fn eventually<T>(awaited: &str, mut check: impl FnMut() -> Option<T>) -> Result<T> {
    let began = Instant::now();
    while began.elapsed() < TIMEOUT {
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
        let config = Config::try_from(Kubeconfig::read_from(kubeconfig)?)?;
        Ok(Self { client: client(&runtime, &config, Retries::WhenServerIsBusy)?, runtime })
    }

    /// For timing: each request is sent exactly once.
    pub fn connect_bare(kubeconfig: &Path) -> Result<Self> {
        let runtime = runtime()?;
        let config = Config::try_from(Kubeconfig::read_from(kubeconfig)?)?;
        Ok(Self { client: client(&runtime, &config, Retries::Never)?, runtime })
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

#[derive(Clone, Copy)]
pub(crate) enum Retries {
    Never,
    /// After 429, 503 and 504.
    WhenServerIsBusy,
}

/// kube's own stack has no setting for [`MAX_IDLE`], and delays a first request by 40 ms. This one uses no proxy.
pub(crate) fn client(runtime: &Runtime, config: &Config, retries: Retries) -> Result<Client> {
    let _context = runtime.enter();
    let mut tcp = legacy::connect::HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    let http = legacy::Client::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .pool_idle_timeout(MAX_IDLE)
        .build(config.rustls_https_connector_with_connector(tcp)?);
    let retry = match retries {
        Retries::Never => None,
        Retries::WhenServerIsBusy => Some(RetryLayer::new(RetryPolicy::server_retry())),
    };
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(retry)
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(http);
    Ok(Client::new(service, "default"))
}

pub(crate) async fn send(client: &Client, method: Method, path: &str, body: Option<&Value>) -> Result<Value> {
    let content_type = if method == Method::PATCH { "application/merge-patch+json" } else { "application/json" };
    let request = http::Request::builder().method(method).uri(path).header("Content-Type", content_type);
    Ok(serde_json::from_str(&exchange(client, request, body).await?).unwrap_or_default())
}

async fn exchange(client: &Client, request: http::request::Builder, body: Option<&Value>) -> Result<String> {
    let request =
        request.header("User-Agent", "testkit").body(body.map(Value::to_string).unwrap_or_default().into())?;
    Ok(tokio::time::timeout(TIMEOUT, client.request_text(request)).await??)
}
