//! Makes one attempt at a request, and remembers what the replies have shown of the server.

use std::error::Error;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT, ACCEPT_ENCODING, AUTHORIZATION, CONTENT_TYPE, DATE, RETRY_AFTER, WARNING};
use http::{HeaderMap, HeaderName, Response, StatusCode};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use jiff::Timestamp;
use kube::client::{Body, Connection};
use kubesettle_core::internal::json::{FieldFilter, Json, json};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::{Instant, timeout};
use tokio_tungstenite::WebSocketStream;
use tracing::{debug, trace};

use super::call::Call;
use super::failure::{Failure, Rejection};
use super::lines::Lines;
use crate::client::connect::{Credentials, HANDSHAKE_LIMIT, Login, SlowHandshake};
use crate::net::root_cause;
use crate::util::lock::locked;

/// The server gives up on a request after 60 s and says so. Silence beyond that is a dead connection.
const ATTEMPT_LIMIT: Duration = Duration::from_secs(70);
/// For how long after an outage the server may still be loading what it needs to authorize a request.
pub const WARM_UP: Duration = Duration::from_secs(10);
/// Far above any page of a list, and still within memory.
const LARGEST_REPLY: usize = 512 << 20;
/// The API server puts this header on each of its replies.
const AUDIT_ID: &str = "audit-id";

pub struct Transport {
    credentials: Credentials,
    /// Names the server and where its address came from.
    description: String,
    attempt_limit: Duration,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    /// Whether there has been a sign that the address is that of an API server.
    has_answered: bool,
    sends_audit_ids: bool,
    last_failure: Option<String>,
    /// When each request was sent that is still without a reply. They are noted only until the server has answered.
    unanswered: Vec<Weak<Instant>>,
    /// When a connection last failed, ours or a proxy's.
    outage: Option<Instant>,
    /// The server's clock read at least this, at that instant.
    clock: Option<(Timestamp, Instant)>,
}

impl Seen {
    fn note_unanswered(&mut self, sent_at: &Arc<Instant>) {
        self.unanswered.retain(|other| other.strong_count() > 0);
        if !self.has_answered {
            self.unanswered.push(Arc::downgrade(sent_at));
        }
    }

    fn server_time(&self) -> Option<Timestamp> {
        self.clock.and_then(|(time, at)| time.checked_add(at.elapsed()).ok())
    }
}

/// A successful reply.
pub struct Answer {
    pub created: bool,
    pub warnings: Vec<String>,
    pub body: Json,
}

impl Transport {
    pub fn new(credentials: Credentials, description: String, attempt_limit: Option<Duration>) -> Self {
        let attempt_limit = attempt_limit.filter(|limit| !limit.is_zero()).unwrap_or(ATTEMPT_LIMIT);
        Self { credentials, description, attempt_limit, seen: Mutex::default() }
    }

    /// Gets the credentials that the next request would need.
    pub async fn log_in(&self) -> Result<(), Failure> {
        self.credentials.login().await.map(drop).map_err(Failure::Login)
    }

    pub async fn fetch(&self, call: &Call) -> Result<Answer, Failure> {
        self.fetch_sieved(call, ()).await
    }

    pub async fn fetch_sieved(&self, call: &Call, sieve: impl FieldFilter) -> Result<Answer, Failure> {
        let attempt = async {
            let (head, body) = self.open(call, false).await?.into_parts();
            let body = parse(&self.whole(body).await?, sieve)
                .filter(|body| body["kind"].is_string())
                .ok_or_else(not_the_api)?;
            call.expected.check(&body)?;
            let warnings = head.headers.get_all(WARNING).iter().filter_map(|it| warning_text(it.as_bytes())).collect();
            Ok(Answer { created: head.status == StatusCode::CREATED, warnings, body })
        };
        self.noting(attempt.await)
    }

    /// For a reply that goes on, line after line.
    pub async fn lines(&self, call: &Call, longest_silence: Duration) -> Result<Lines, Failure> {
        Ok(Lines::new(self.noting(self.open(call, true).await)?.into_body(), longest_silence))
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
        let request = login
            .authorization
            .iter()
            .fold(http::Request::get(&call.path), |it, value| it.header(AUTHORIZATION, value));
        let request = request.body(Vec::new()).map_err(|error| Failure::Broken(error.to_string()))?;
        let connect = async {
            match login.client.connect(request).await {
                Err(kube::Error::Api(status)) => {
                    Ok(Err(Rejection::new(status.code, json!({"kind": "Status", "message": status.message}), None)))
                }
                other => other.map(Ok),
            }
        };
        let sent_at = Instant::now();
        let result = within(self.attempt_limit, connect).await;
        let status = |reply: &Result<_, Rejection>| reply.as_ref().map_or_else(|rejection| rejection.code, |_| 101);
        log_request(call, sent_at, result.as_ref().map(status));
        result?.map_err(|rejection| Failure::Rejected(Box::new(rejection)))
    }

    async fn open(&self, call: &Call, is_stream: bool) -> Result<Response<Body>, Failure> {
        let login = self.credentials.login().await.map_err(Failure::Login)?;
        let mut response = self.send(call, is_stream, &login).await?;
        if response.status() == StatusCode::UNAUTHORIZED
            && let Some(renewed) = self.credentials.renew(&login).await.map_err(Failure::Login)?
        {
            response = self.send(call, is_stream, &renewed).await?;
        }
        let has_audit_id = response.headers().contains_key(AUDIT_ID);
        self.seen().sends_audit_ids |= has_audit_id;
        if response.status().is_success() {
            self.note_date(response.headers());
            return Ok(response);
        }
        let (head, body) = response.into_parts();
        let body = self.whole(body).await?;
        let retry_after = header(&head.headers, RETRY_AFTER).and_then(|it| it.parse().ok()).map(Duration::from_secs);
        let mut rejection = Rejection::new(head.status.as_u16(), parse(&body, ()).unwrap_or_default(), retry_after);
        // For an unknown group the server has only these words, and a gateway may drop the header that marks them.
        let may_be_unmarked = body.starts_with(b"404 page not found") && !self.seen().sends_audit_ids;
        rejection.is_foreign = rejection.status.is_null() && !has_audit_id && !may_be_unmarked;
        Err(Failure::Rejected(Box::new(rejection)))
    }

    async fn whole(&self, body: Body) -> Result<Bytes, Failure> {
        match timeout(self.attempt_limit, Limited::new(body, LARGEST_REPLY).collect()).await {
            Ok(Ok(whole)) => Ok(whole.to_bytes()),
            Ok(Err(error)) if error.is::<LengthLimitError>() => {
                Err(Failure::Garbled(format!("the reply is larger than {} MiB", LARGEST_REPLY >> 20)))
            }
            Ok(Err(error)) => Err(Failure::Broken(root_cause(&*error))),
            Err(_) => Err(Failure::Silent(self.attempt_limit)),
        }
    }

    /// Remembers what the result shows of the server.
    pub fn noting<T>(&self, result: Result<T, Failure>) -> Result<T, Failure> {
        let mut seen = self.seen();
        let failure = result.as_ref().err();
        // A load balancer that has no server just now is at the right address. A web site's page is not.
        let is_from_there = |it: &Rejection| !it.status.is_null() || matches!(it.code, 408 | 429 | 500..);
        seen.has_answered |= seen.sends_audit_ids || failure.is_none_or(|it| it.rejection().is_some_and(is_from_there));
        let Some(failure) = failure else { return result };
        seen.last_failure = Some(failure.to_string());
        let has_no_backend = failure.rejection().is_some_and(|it| it.is_foreign && it.code > 500);
        if has_no_backend || matches!(failure, Failure::Broken(_) | Failure::Silent(_)) {
            seen.outage = Some(Instant::now());
        }
        result
    }

    async fn send(&self, call: &Call, is_stream: bool, login: &Login) -> Result<Response<Body>, Failure> {
        let mut request = http::Request::builder().method(&call.method).uri(&call.path).header(ACCEPT, &call.accept);
        if let Some(authorization) = &login.authorization {
            request = request.header(AUTHORIZATION, authorization);
        }
        if is_stream {
            // Newer servers compress a watch event by event, and the client would decode only the first.
            request = request.header(ACCEPT_ENCODING, "identity");
        }
        let request = match &call.body {
            Some((content_type, body)) => request.header(CONTENT_TYPE, *content_type).body(body.clone().into()),
            None => request.body(Body::empty()),
        };
        // Only an address of more than 64 KiB can cause this, and a server would say the same of it.
        let request = request.map_err(|_| Failure::Rejected(Box::new(Rejection::new(414, Json::Null, None))))?;
        let sent_at = Arc::new(Instant::now());
        self.seen().note_unanswered(&sent_at);
        trace!(method = %call.method, path = %call.logged_path(), "sending");
        let result = within(self.attempt_limit, login.client.send(request)).await;
        log_request(call, *sent_at, result.as_ref().map(|response| response.status().as_u16()));
        result
    }

    /// Whether a request from before this instant may yet be the first to get a reply.
    pub fn awaits_request_from_before(&self, instant: Instant) -> bool {
        self.seen().unanswered.iter().filter_map(Weak::upgrade).any(|sent_at| *sent_at < instant)
    }

    /// `Date` is rounded down and arrives late, so each is a lower bound and the latest bound is the best.
    fn note_date(&self, headers: &HeaderMap) {
        let date =
            header(headers, DATE).and_then(|it| jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(it).ok());
        let mut seen = self.seen();
        if date > seen.server_time() {
            seen.clock = date.map(|date| (date, Instant::now()));
        }
    }

    pub fn server_time(&self) -> Option<Timestamp> {
        self.seen().server_time()
    }

    /// Says so, and why, if no request has ever had a reply from the API.
    pub fn never_reached(&self) -> Option<String> {
        let seen = self.seen();
        let reason = seen.last_failure.as_deref().unwrap_or("no answer came in time");
        (!seen.has_answered).then(|| format!("cannot reach {self}: {reason}"))
    }

    pub fn is_just_back(&self) -> bool {
        self.seen().outage.is_some_and(|at| at.elapsed() < WARM_UP)
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        locked(&self.seen)
    }
}

impl fmt::Display for Transport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.description)
    }
}

/// The time is that until the head of the reply.
fn log_request(call: &Call, sent_at: Instant, status: Result<u16, &Failure>) {
    let method = &call.method;
    let ms = sent_at.elapsed().as_millis();
    match status {
        Ok(status) => debug!(%method, path = %call.logged_path(), status, ms, "request"),
        Err(failure) => debug!(%method, path = %call.logged_path(), ms, reason = failure.summary(), "request failed"),
    }
}

pub(super) async fn within<T>(limit: Duration, io: impl Future<Output = kube::Result<T>>) -> Result<T, Failure> {
    match timeout(limit, io).await {
        Ok(Err(error)) if is_a_slow_handshake(&error) => Err(Failure::Silent(HANDSHAKE_LIMIT)),
        Ok(result) => result.map_err(|error| Failure::Broken(root_cause(&error))),
        Err(_) => Err(Failure::Silent(limit)),
    }
}

fn is_a_slow_handshake(error: &(dyn Error + 'static)) -> bool {
    error.is::<SlowHandshake>() || error.source().is_some_and(is_a_slow_handshake)
}

/// Callers index into what this returns, which is safe only for an object.
pub(super) fn parse(body: &[u8], sieve: impl FieldFilter) -> Option<Json> {
    Json::parse(body, sieve).filter(Json::is_object)
}

pub(super) fn not_the_api() -> Failure {
    Failure::Garbled("the reply is not an object of the API; is this a Kubernetes API server?".to_owned())
}

fn header(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

/// The text of a header such as `299 - "it is \"old\""`.
fn warning_text(header: &[u8]) -> Option<String> {
    let quoted = header.strip_prefix(b"299 ")?.splitn(2, |byte| *byte == b' ').nth(1)?;
    serde_json::from_slice(quoted).ok()
}
