//! Shares a few connections among all requests.

use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use http::header::UPGRADE;
use http::{Request, Response};
use hyper::body::{Frame, Incoming};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::capture_connection;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::client::Body;
use tokio::sync::OnceCell;
use tokio::time::Instant;
use tower::BoxError;

use crate::net::dial::{Connector, Dialer, HttpVersions};
use crate::util::lock::locked;

/// A server takes at least 100 requests on a connection, and one more would wait for a watch to end.
const MAX_REQUESTS_PER_CONNECTION: usize = 48;
/// A connection that has been quiet for longer may be dead, and a fresh read must not share the fate of the watch that
/// it checks.
const MAX_QUIET_TIME: Duration = Duration::from_secs(2);
/// With the usual 16 KiB, the server takes longer over a large list.
const MAX_FRAME_BYTES: u32 = 1 << 20;
const PING_AFTER: Duration = Duration::from_secs(10);
/// A ping can queue behind a large write on a slow link.
const PING_LIMIT: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub struct Pool {
    dialer: Dialer,
    versions: HttpVersions,
    connections: Arc<Mutex<Vec<Arc<PooledConnection>>>>,
}

/// One connection of HTTP/2, or as many of HTTP/1.1 as it needs. Each request that is under way holds a reference.
struct PooledConnection {
    client: Client<Connector, Body>,
    /// Set once its first request has a connection, or has failed to get one.
    has_dialed: OnceCell<()>,
    last_received_at: Mutex<Instant>,
}

impl Pool {
    pub fn new(dialer: Dialer, versions: HttpVersions) -> Self {
        Self { dialer, versions, connections: Arc::default() }
    }

    pub async fn send(self, mut request: Request<Body>) -> Result<Response<PooledBody>, BoxError> {
        // HTTP/2 has no upgrade, and a flood of short lines from a container makes h2 close the whole connection.
        let follows_a_log =
            request.uri().query().is_some_and(|query| query.split('&').any(|pair| pair == "follow=true"));
        let needs_own_connection = follows_a_log || request.headers().contains_key(UPGRADE);
        let connection =
            if needs_own_connection { self.new_connection(HttpVersions::Http1) } else { self.shared_connection() };
        let mut captured = capture_connection(&mut request);
        let mut pending = pin!(connection.client.request(request));
        let mut early = None;
        // Until the server has chosen a protocol, each request would open a connection of its own.
        let dial = async || {
            tokio::select! {
                biased;
                result = &mut pending => early = Some(result),
                _ = captured.wait_for_connection_metadata() => {}
            }
        };
        connection.has_dialed.get_or_init(dial).await;
        let response = match early {
            Some(result) => result?,
            None => pending.await?,
        };
        connection.note_received();
        Ok(response.map(|body| PooledBody { body, connection }))
    }

    /// A connection that is alive and has room, or else a new one.
    fn shared_connection(&self) -> Arc<PooledConnection> {
        let mut connections = locked(&self.connections);
        let requests_in = |connection: &Arc<PooledConnection>| Arc::strong_count(connection) - 1;
        connections.retain(|connection| connection.has_received_recently() || requests_in(connection) > 0);
        let open = connections
            .iter()
            .find(|connection| {
                connection.has_received_recently() && requests_in(connection) < MAX_REQUESTS_PER_CONNECTION
            })
            .cloned();
        open.unwrap_or_else(|| connections.push_mut(self.new_connection(self.versions)).clone())
    }

    fn new_connection(&self, versions: HttpVersions) -> Arc<PooledConnection> {
        let client = Client::builder(TokioExecutor::new())
            .timer(TokioTimer::new())
            .http2_max_frame_size(MAX_FRAME_BYTES)
            .http2_keep_alive_interval(PING_AFTER)
            .http2_keep_alive_timeout(PING_LIMIT)
            .build((self.dialer)(versions));
        Arc::new(PooledConnection { client, has_dialed: OnceCell::new(), last_received_at: Mutex::new(Instant::now()) })
    }
}

impl PooledConnection {
    fn note_received(&self) {
        *locked(&self.last_received_at) = Instant::now();
    }

    fn has_received_recently(&self) -> bool {
        locked(&self.last_received_at).elapsed() < MAX_QUIET_TIME
    }
}

/// The body of a reply. It keeps its place in the connection until it is dropped.
pub struct PooledBody {
    body: Incoming,
    connection: Arc<PooledConnection>,
}

impl hyper::body::Body for PooledBody {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<hyper::Result<Frame<Bytes>>>> {
        let frame = ready!(Pin::new(&mut self.body).poll_frame(context));
        if !matches!(frame, Some(Err(_))) {
            self.connection.note_received();
        }
        Poll::Ready(frame)
    }
}
