//! Makes one attempt at a request, and remembers what the replies have shown of the server.

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT, ACCEPT_ENCODING, AUTHORIZATION, CONTENT_TYPE, DATE, RETRY_AFTER, WARNING};
use http::{HeaderMap, HeaderName, Response, StatusCode};
use http_body_util::BodyExt;
use jiff::Timestamp;
use kube::client::{Body, Connection};
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::{Instant, timeout};
use tokio_tungstenite::WebSocketStream;

use super::call::Call;
use super::failure::{Failure, Rejection};
use crate::connect::{Credentials, Login, root_cause};

/// The server gives up on a request after 60 s and says so. Silence beyond that is a dead connection.
const ATTEMPT_LIMIT: Duration = Duration::from_secs(70);
/// For how long after an outage the server may still be loading what it needs to authorize a request.
const WARM_UP: Duration = Duration::from_secs(10);

pub struct Transport {
    credentials: Credentials,
    /// Names the server and where its address came from.
    description: String,
    attempt_limit: Duration,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    has_answered: bool,
    /// When a connection last failed, and how.
    outage: Option<(Instant, String)>,
    /// The server's clock read at least this, at that instant.
    clock: Option<(Timestamp, Instant)>,
}

impl Seen {
    fn server_time(&self) -> Option<Timestamp> {
        self.clock.and_then(|(time, at)| time.checked_add(at.elapsed()).ok())
    }
}

/// A successful reply.
pub struct Answer {
    pub created: bool,
    pub warnings: Vec<String>,
    pub body: Value,
}

impl Transport {
    pub fn new(credentials: Credentials, description: String, attempt_limit: Option<Duration>) -> Self {
        let attempt_limit = attempt_limit.filter(|limit| !limit.is_zero()).unwrap_or(ATTEMPT_LIMIT);
        Self { credentials, description, attempt_limit, seen: Mutex::default() }
    }

    pub async fn fetch(&self, call: &Call) -> Result<Answer, Failure> {
        let (head, body) = self.open(call, false).await?.into_parts();
        let body = within(self.attempt_limit, body.collect_bytes()).await?;
        let warnings = head.headers.get_all(WARNING).iter().filter_map(|it| warning_text(it.as_bytes())).collect();
        Ok(Answer { created: head.status == StatusCode::CREATED, warnings, body: parse(&body)? })
    }

    /// For a reply that goes on, line after line.
    pub async fn lines(&self, call: &Call, longest_silence: Duration) -> Result<Lines, Failure> {
        Ok(Lines { body: self.open(call, true).await?.into_body(), buffer: Vec::new(), taken: 0, longest_silence })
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
        within(self.attempt_limit, connect).await?.map_err(|rejection| Failure::Rejected(Box::new(rejection)))
    }

    async fn open(&self, call: &Call, is_stream: bool) -> Result<Response<Body>, Failure> {
        let login = self.credentials.login().await.map_err(Failure::Login)?;
        let mut response = self.send(call, is_stream, &login).await?;
        if response.status() == StatusCode::UNAUTHORIZED
            && let Some(renewed) = self.credentials.renew(&login).await.map_err(Failure::Login)?
        {
            response = self.send(call, is_stream, &renewed).await?;
        }
        if response.status().is_success() {
            self.note_date(response.headers());
            return Ok(response);
        }
        let (head, body) = response.into_parts();
        let body = parse(&within(self.attempt_limit, body.collect_bytes()).await?).unwrap_or_default();
        let retry_after = header(&head.headers, RETRY_AFTER).and_then(|it| it.parse().ok()).map(Duration::from_secs);
        Err(Failure::Rejected(Box::new(Rejection::new(head.status.as_u16(), body, retry_after))))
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
        let request = request.map_err(|_| Failure::Rejected(Box::new(Rejection::new(414, Value::Null, None))))?;
        let response = within(self.attempt_limit, login.client.send(request)).await;
        match &response {
            Ok(_) => self.seen().has_answered = true,
            Err(failure) => self.seen().outage = Some((Instant::now(), failure.to_string())),
        }
        response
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

    /// Says so, and why, if no request has ever had a reply.
    pub fn never_reached(&self) -> Option<String> {
        let seen = self.seen();
        let reason = seen.outage.as_ref().map_or("no answer came in time", |(_, reason)| reason);
        (!seen.has_answered).then(|| format!("cannot reach {self}: {reason}"))
    }

    pub fn is_just_back(&self) -> bool {
        self.seen().outage.as_ref().is_some_and(|(at, _)| at.elapsed() < WARM_UP)
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Display for Transport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.description)
    }
}

pub struct Lines {
    body: Body,
    buffer: Vec<u8>,
    /// How much of the buffer has been given out.
    taken: usize,
    longest_silence: Duration,
}

impl Lines {
    /// The next bytes as they come, for a reply that is plain text.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Failure> {
        let frame = within(self.longest_silence, async { self.body.frame().await.transpose() }).await?;
        Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
    }

    /// The JSON value on the next line.
    pub async fn next(&mut self) -> Result<Option<Value>, Failure> {
        let mut searched = self.taken;
        loop {
            if let Some(offset) = self.buffer[searched..].iter().position(|byte| *byte == b'\n') {
                let line = self.taken..searched + offset + 1;
                self.taken = line.end;
                return parse(&self.buffer[line]).map(Some);
            }
            self.buffer.drain(..std::mem::take(&mut self.taken));
            searched = self.buffer.len();
            match self.chunk().await? {
                Some(chunk) => self.buffer.extend_from_slice(&chunk),
                None if self.buffer.is_empty() => return Ok(None),
                None => return Err(Failure::Broken("the reply broke off in the middle of a line".to_owned())),
            }
        }
    }
}

async fn within<T>(limit: Duration, io: impl Future<Output = kube::Result<T>>) -> Result<T, Failure> {
    match timeout(limit, io).await {
        Ok(result) => result.map_err(|error| Failure::Broken(root_cause(&error))),
        Err(_) => Err(Failure::Broken(format!("the server has been silent for {limit:?}"))),
    }
}

/// Callers index into what this returns, which is safe only for an object.
fn parse(body: &[u8]) -> Result<Value, Failure> {
    let object = serde_json::from_slice(body).ok().filter(Value::is_object);
    object
        .ok_or_else(|| Failure::Garbled("the reply is not a JSON object; is this a Kubernetes API server?".to_owned()))
}

fn header(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

/// The text of a header such as `299 - "it is \"old\""`.
fn warning_text(header: &[u8]) -> Option<String> {
    let quoted = header.strip_prefix(b"299 ")?.splitn(2, |byte| *byte == b' ').nth(1)?;
    serde_json::from_slice(quoted).ok()
}
