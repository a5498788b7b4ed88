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

use crate::net::dial::{Connector, Dialler, Offer};
use crate::util::lock::locked;

/// A server takes at least 100 on a connection, and one more would wait for a watch to end.
const MAX_REQUESTS_IN_A_LANE: usize = 48;
/// A lane that has been quiet for longer may be dead, and a fresh read must not share the fate of the watch that it checks.
const TRUSTED_FOR: Duration = Duration::from_secs(2);
/// With the usual 16 KiB, the server takes longer over a large list.
const LARGEST_FRAME: u32 = 1 << 20;
const PING_AFTER: Duration = Duration::from_secs(10);
/// A ping can queue behind a large write on a slow link.
const PING_LIMIT: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub struct Pool {
    dialler: Dialler,
    offer: Offer,
    lanes: Arc<Mutex<Vec<Arc<PooledConnection>>>>,
}

/// One connection of HTTP/2, or as many of HTTP/1.1 as it needs. Each request that is under way holds a reference.
struct PooledConnection {
    client: Client<Connector, Body>,
    /// Set once its first request has a connection, or has failed to get one.
    has_dialled: OnceCell<()>,
    heard_at: Mutex<Instant>,
}

impl Pool {
    pub fn new(dialler: Dialler, offer: Offer) -> Self {
        Self { dialler, offer, lanes: Arc::default() }
    }

    pub async fn send(self, mut request: Request<Body>) -> Result<Response<Reply>, BoxError> {
        // HTTP/2 has no upgrade, and a flood of short lines from a container makes h2 close the whole connection.
        let follows_a_log = request.uri().query().is_some_and(|query| query.split('&').any(|it| it == "follow=true"));
        let goes_alone = follows_a_log || request.headers().contains_key(UPGRADE);
        let lane = if goes_alone { self.new_lane(Offer::Http1) } else { self.lane() };
        let mut connection = capture_connection(&mut request);
        let (mut pending, mut early) = (pin!(lane.client.request(request)), None);
        // Until the server has chosen a protocol, each request would open a connection of its own.
        let dial = async || {
            tokio::select! {
                biased;
                result = &mut pending => early = Some(result),
                _ = connection.wait_for_connection_metadata() => {}
            }
        };
        lane.has_dialled.get_or_init(dial).await;
        let response = match early {
            Some(result) => result?,
            None => pending.await?,
        };
        lane.hear();
        Ok(response.map(|body| Reply { body, lane }))
    }

    fn lane(&self) -> Arc<PooledConnection> {
        let mut lanes = locked(&self.lanes);
        let requests_in = |lane: &Arc<PooledConnection>| Arc::strong_count(lane) - 1;
        lanes.retain(|lane| lane.is_trusted() || requests_in(lane) > 0);
        let open = lanes.iter().find(|lane| lane.is_trusted() && requests_in(lane) < MAX_REQUESTS_IN_A_LANE).cloned();
        open.unwrap_or_else(|| lanes.push_mut(self.new_lane(self.offer)).clone())
    }

    fn new_lane(&self, offer: Offer) -> Arc<PooledConnection> {
        let client = Client::builder(TokioExecutor::new())
            .timer(TokioTimer::new())
            .http2_max_frame_size(LARGEST_FRAME)
            .http2_keep_alive_interval(PING_AFTER)
            .http2_keep_alive_timeout(PING_LIMIT)
            .build((self.dialler)(offer));
        Arc::new(PooledConnection { client, has_dialled: OnceCell::new(), heard_at: Mutex::new(Instant::now()) })
    }
}

impl PooledConnection {
    fn hear(&self) {
        *locked(&self.heard_at) = Instant::now();
    }

    fn is_trusted(&self) -> bool {
        locked(&self.heard_at).elapsed() < TRUSTED_FOR
    }
}

/// The body of a reply. It keeps its place in the lane until it is dropped.
pub struct Reply {
    body: Incoming,
    lane: Arc<PooledConnection>,
}

impl hyper::body::Body for Reply {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<hyper::Result<Frame<Bytes>>>> {
        let frame = ready!(Pin::new(&mut self.body).poll_frame(context));
        if !matches!(frame, Some(Err(_))) {
            self.lane.hear();
        }
        Poll::Ready(frame)
    }
}
