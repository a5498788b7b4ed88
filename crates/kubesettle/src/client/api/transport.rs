//! Makes one attempt at a request, and remembers what the replies have shown of the server.

use std::error::Error;
use std::fmt;
use std::future::ready;
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::Duration;

use futures::TryStreamExt;
use http::header::{ACCEPT, ACCEPT_ENCODING, AUTHORIZATION, CONTENT_TYPE, DATE, RETRY_AFTER, WARNING};
use http::{HeaderMap, HeaderName, HeaderValue, Response, StatusCode};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use jiff::Timestamp;
use kube::client::{Body, Connection};
use kubesettle_core::internal::json::{FieldFilter, Json, ReplyParser, json};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::{Instant, timeout};
use tokio_tungstenite::WebSocketStream;
use tracing::{debug, trace};

use super::lines::Lines;
use super::{Call, Failure, Rejection, Unreachable};
use crate::client::connect::{Credentials, HANDSHAKE_LIMIT, Login, SlowHandshake};
use crate::net::root_cause;
use crate::util::lock::locked;

/// The server gives up on a request after 60 s and says so. Silence beyond that is a dead connection.
const DEFAULT_ATTEMPT_TIMEOUT: Duration = Duration::from_secs(70);
/// For how long after an outage the server may still be loading what it needs to authorize a request.
pub const WARM_UP: Duration = Duration::from_secs(10);
/// Far above any page of a list, and still within memory.
const MAX_REPLY_BYTES: usize = 512 << 20;
/// The API server puts this header on each of its replies.
const AUDIT_ID: &str = "audit-id";

pub struct Transport {
    credentials: Credentials,
    /// Names the server and where its address came from.
    description: String,
    attempt_timeout: Duration,
    state: Mutex<ServerState>,
}

/// What the replies so far have shown of the server.
#[derive(Default)]
struct ServerState {
    /// Whether there has been a sign that the address is that of an API server.
    has_answered: bool,
    sends_audit_ids: bool,
    last_failure: Option<String>,
    /// When each request was sent that is still without a reply. They are noted only until the server has answered.
    pending: Vec<Weak<Instant>>,
    /// When a connection last failed, ours or a proxy's.
    last_outage: Option<Instant>,
    /// The server's clock read at least this, at that instant.
    clock: Option<(Timestamp, Instant)>,
}

impl ServerState {
    fn note_pending(&mut self, sent_at: &Arc<Instant>) {
        self.pending.retain(|other| other.strong_count() > 0);
        if !self.has_answered {
            self.pending.push(Arc::downgrade(sent_at));
        }
    }

    fn server_time(&self) -> Option<Timestamp> {
        self.clock.and_then(|(time, at)| time.checked_add(at.elapsed()).ok())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum ReplyMode {
    Whole,
    Streamed,
}

/// A successful reply.
pub struct ApiResponse {
    pub created: bool,
    pub warnings: Vec<String>,
    pub body: Json,
}

impl Transport {
    pub fn new(credentials: Credentials, description: String, attempt_timeout: Option<Duration>) -> Self {
        let attempt_timeout = attempt_timeout.filter(|limit| !limit.is_zero()).unwrap_or(DEFAULT_ATTEMPT_TIMEOUT);
        Self { credentials, description, attempt_timeout, state: Mutex::default() }
    }

    pub fn credentials(&self) -> &Credentials {
        &self.credentials
    }

    /// Gets the credentials that the next request would need.
    pub async fn log_in(&self) -> Result<(), Failure> {
        self.credentials.login().await.map(drop).map_err(Failure::Login)
    }

    pub async fn fetch(&self, call: &Call) -> Result<ApiResponse, Failure> {
        self.fetch_filtered(call, ()).await
    }

    pub async fn fetch_filtered(&self, call: &Call, filter: impl FieldFilter) -> Result<ApiResponse, Failure> {
        let attempt = async {
            let (head, body) = self.open(call, ReplyMode::Whole).await?.into_parts();
            let mut parser = ReplyParser::new(filter);
            self.read_body(body, |part| parser.push(part)).await?;
            let body = parser.finish().filter(|body| body["kind"].is_string()).ok_or_else(not_an_api_object)?;
            call.expected.check(&body)?;
            let warnings = head.headers.get_all(WARNING).iter().filter_map(warning_text).collect();
            Ok(ApiResponse { created: head.status == StatusCode::CREATED, warnings, body })
        };
        self.record_result(attempt.await)
    }

    /// Opens a streamed reply, such as a watch or a log.
    pub async fn lines(&self, call: &Call, idle_timeout: Duration) -> Result<Lines, Failure> {
        let response = self.record_result(self.open(call, ReplyMode::Streamed).await)?;
        Ok(Lines::new(response.into_body(), idle_timeout))
    }

    /// Turns the connection into a WebSocket.
    pub async fn upgrade(
        &self,
        call: &Call,
    ) -> Result<WebSocketStream<impl AsyncRead + AsyncWrite + Unpin + use<>>, Failure> {
        let login = self.credentials.login().await.map_err(Failure::Login)?;
        let mut connection = self.connect(call, &login).await;
        if connection.as_ref().is_err_and(|failure| failure.code() == Some(401))
            && let Some(renewed) = self.credentials.renew(&login).await.map_err(Failure::Login)?
        {
            connection = self.connect(call, &renewed).await;
        }
        connection.map(Connection::into_stream)
    }

    async fn connect(&self, call: &Call, login: &Login) -> Result<Connection, Failure> {
        let mut request = http::Request::get(&call.path);
        if let Some(authorization) = &login.authorization {
            request = request.header(AUTHORIZATION, authorization);
        }
        let request = request.body(Vec::new()).map_err(|error| Failure::Connection(error.to_string()))?;
        let connect = async {
            match login.client.connect(request).await {
                Err(kube::Error::Api(status)) => {
                    Ok(Err(Rejection::new(status.code, json!({"kind": "Status", "message": status.message}), None)))
                }
                other => other.map(Ok),
            }
        };
        let sent_at = Instant::now();
        let result = with_timeout(self.attempt_timeout, connect).await;
        let status = |reply: &Result<_, Rejection>| reply.as_ref().map_or_else(|rejection| rejection.code, |_| 101);
        log_request(call, sent_at, result.as_ref().map(status));
        result?.map_err(Failure::from)
    }

    async fn open(&self, call: &Call, mode: ReplyMode) -> Result<Response<Body>, Failure> {
        let login = self.credentials.login().await.map_err(Failure::Login)?;
        let mut response = self.send(call, mode, &login).await?;
        if response.status() == StatusCode::UNAUTHORIZED
            && let Some(renewed) = self.credentials.renew(&login).await.map_err(Failure::Login)?
        {
            response = self.send(call, mode, &renewed).await?;
        }
        let has_audit_id = response.headers().contains_key(AUDIT_ID);
        self.state().sends_audit_ids |= has_audit_id;
        if response.status().is_success() {
            self.note_date(response.headers());
            return Ok(response);
        }
        let (head, unread) = response.into_parts();
        let mut body = Vec::new();
        self.read_body(unread, |part| body.extend_from_slice(part)).await?;
        let retry_after =
            header(&head.headers, RETRY_AFTER).and_then(|value| value.parse().ok()).map(Duration::from_secs);
        let mut rejection = Rejection::new(head.status.as_u16(), parse(&body, ()).unwrap_or_default(), retry_after);
        // For an unknown group the server sends only the plain text of Go's `http.NotFound`, and a gateway may drop the
        // audit ID that shows whose text it is.
        let may_be_unmarked = body.starts_with(b"404 page not found") && !self.state().sends_audit_ids;
        rejection.is_from_proxy = rejection.status.is_null() && !has_audit_id && !may_be_unmarked;
        Err(rejection.into())
    }

    /// Hands each part of the body to `take` as it arrives.
    async fn read_body(&self, body: Body, mut take: impl FnMut(&[u8])) -> Result<(), Failure> {
        let parts = Limited::new(body, MAX_REPLY_BYTES).into_data_stream();
        let read_all = parts.try_for_each(|part| {
            take(&part);
            ready(Ok(()))
        });
        match timeout(self.attempt_timeout, read_all).await {
            Ok(Ok(())) => Ok(()),
            Ok(Err(error)) if error.is::<LengthLimitError>() => {
                Err(Failure::InvalidReply(format!("the reply is larger than {} MiB", MAX_REPLY_BYTES >> 20)))
            }
            Ok(Err(error)) => Err(Failure::Connection(root_cause(&*error))),
            Err(_) => Err(Failure::Timeout(self.attempt_timeout)),
        }
    }

    /// Remembers what the result shows of the server.
    pub fn record_result<T>(&self, result: Result<T, Failure>) -> Result<T, Failure> {
        let mut state = self.state();
        state.has_answered |= state.sends_audit_ids || result.is_ok();
        let Err(failure) = &result else { return result };
        state.last_failure = Some(failure.to_string());
        let is_outage = match failure {
            Failure::Rejected(rejection) => {
                // A load balancer that has no server just now is at the right address. A web site's page is not.
                state.has_answered |= !rejection.status.is_null() || matches!(rejection.code, 408 | 429 | 500..);
                rejection.is_from_proxy && rejection.code > 500
            }
            Failure::Connection(_) | Failure::Timeout(_) => true,
            Failure::Login(_) | Failure::InvalidReply(_) => false,
        };
        if is_outage {
            state.last_outage = Some(Instant::now());
        }
        result
    }

    async fn send(&self, call: &Call, mode: ReplyMode, login: &Login) -> Result<Response<Body>, Failure> {
        let mut request = http::Request::builder().method(&call.method).uri(&call.path).header(ACCEPT, &call.accept);
        if let Some(authorization) = &login.authorization {
            request = request.header(AUTHORIZATION, authorization);
        }
        if mode == ReplyMode::Streamed {
            // Newer servers compress a watch event by event, and the client would decode only the first.
            request = request.header(ACCEPT_ENCODING, "identity");
        }
        let request = match &call.body {
            Some((content_type, body)) => request.header(CONTENT_TYPE, *content_type).body(body.clone().into()),
            None => request.body(Body::empty()),
        };
        // Only an address of more than 64 KiB can cause this, and a server would say the same of it.
        let request = request.map_err(|_| Rejection::new(414, Json::Null, None))?;
        let sent_at = Arc::new(Instant::now());
        self.state().note_pending(&sent_at);
        trace!(method = %call.method, path = %call.logged_path(), "sending");
        let result = with_timeout(self.attempt_timeout, login.client.send(request)).await;
        log_request(call, *sent_at, result.as_ref().map(|response| response.status().as_u16()));
        result
    }

    /// Whether a request from before this instant may yet be the first to get a reply.
    pub fn has_pending_request_from_before(&self, instant: Instant) -> bool {
        self.state().pending.iter().filter_map(Weak::upgrade).any(|sent_at| *sent_at < instant)
    }

    /// `Date` is rounded down and arrives late, so each is a lower bound and the latest bound is the best.
    fn note_date(&self, headers: &HeaderMap) {
        let parser = jiff::fmt::rfc2822::DateTimeParser::new();
        let date = header(headers, DATE).and_then(|value| parser.parse_timestamp(value).ok());
        let mut state = self.state();
        if date > state.server_time() {
            state.clock = date.map(|date| (date, Instant::now()));
        }
    }

    pub fn server_time(&self) -> Option<Timestamp> {
        self.state().server_time()
    }

    /// Fails if no request has ever had a reply from the API.
    pub fn check_has_answered(&self) -> Result<(), Unreachable> {
        let state = self.state();
        if state.has_answered {
            return Ok(());
        }
        Err(Unreachable::NeverAnswered { server: self.to_string(), last_failure: state.last_failure.clone() })
    }

    /// The cause for the report, if no request has ever had a reply from the API.
    pub fn never_reached(&self) -> Option<String> {
        self.check_has_answered().err().map(|error| error.to_string())
    }

    pub fn had_recent_outage(&self) -> bool {
        self.state().last_outage.is_some_and(|at| at.elapsed() < WARM_UP)
    }

    fn state(&self) -> MutexGuard<'_, ServerState> {
        locked(&self.state)
    }
}

impl fmt::Display for Transport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.description)
    }
}

/// Logs the time until the reply's headers came.
fn log_request(call: &Call, sent_at: Instant, status: Result<u16, &Failure>) {
    let method = &call.method;
    let ms = sent_at.elapsed().as_millis();
    match status {
        Ok(status) => debug!(%method, path = %call.logged_path(), status, ms, "request"),
        Err(failure) => debug!(%method, path = %call.logged_path(), ms, reason = failure.summary(), "request failed"),
    }
}

pub(super) async fn with_timeout<T>(limit: Duration, io: impl Future<Output = kube::Result<T>>) -> Result<T, Failure> {
    match timeout(limit, io).await {
        Ok(Err(error)) if is_slow_handshake(&error) => Err(Failure::Timeout(HANDSHAKE_LIMIT)),
        Ok(result) => result.map_err(|error| Failure::Connection(root_cause(&error))),
        Err(_) => Err(Failure::Timeout(limit)),
    }
}

fn is_slow_handshake(error: &(dyn Error + 'static)) -> bool {
    error.is::<SlowHandshake>() || error.source().is_some_and(is_slow_handshake)
}

/// Callers index into what this returns, which is safe only for an object.
pub(super) fn parse(body: &[u8], filter: impl FieldFilter) -> Option<Json> {
    Json::parse(body, filter).filter(Json::is_object)
}

pub(super) fn not_an_api_object() -> Failure {
    Failure::InvalidReply("the reply is not an object of the API; is this a Kubernetes API server?".to_owned())
}

fn header(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

/// The text of a header such as `299 - "it is \"old\""`.
fn warning_text(header: &HeaderValue) -> Option<String> {
    let quoted = header.as_bytes().strip_prefix(b"299 ")?.splitn(2, |byte| *byte == b' ').nth(1)?;
    serde_json::from_slice(quoted).ok()
}
