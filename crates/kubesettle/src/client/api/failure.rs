//! The ways in which one attempt at a request can fail.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use kubesettle_core::internal::json::{Json, items, text};

use super::Phrase;
use crate::client::connect::LoginError;

#[derive(Clone, Debug)]
pub enum Failure {
    /// There are no credentials to send.
    Login(Arc<LoginError>),
    /// The connection could not be made, or broke.
    Connection(String),
    /// Nothing came for this long.
    Timeout(Duration),
    /// The reply has a success code, but is not what the API would send.
    InvalidReply(String),
    Rejected(Box<Rejection>),
}

/// An error status from the server, or from a proxy in front of it.
#[derive(Clone, Debug)]
pub struct Rejection {
    pub code: u16,
    /// The API's own `Status` object. `Null` for any other body, such as a proxy's error page.
    pub(super) status: Json,
    /// The known phrases in the status's message.
    pub(super) phrases: Vec<Phrase>,
    pub retry_after: Option<Duration>,
    /// Whether it comes from something in front of the API server, and so says nothing of objects or permissions.
    pub is_from_proxy: bool,
}

/// The `reason` of a `Status`. Unlike a status code, it can only come from the API server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatusReason {
    NotFound,
    Conflict,
    AlreadyExists,
    Other,
}

impl Rejection {
    pub fn new(code: u16, body: Json, retry_after: Option<Duration>) -> Self {
        let status = if body["kind"] == "Status" { body } else { Json::Null };
        let retry_after = retry_after.or(status["details"]["retryAfterSeconds"].as_u64().map(Duration::from_secs));
        let phrases = Phrase::find_all(text(&status["message"]));
        Self { code, status, phrases, retry_after, is_from_proxy: false }
    }

    /// Reads the object of a watch's `ERROR` event.
    pub fn from_watch_event(status: Json) -> Self {
        let code = status["code"].as_u64().and_then(|code| code.try_into().ok());
        Self::new(code.unwrap_or(500), status, None)
    }

    pub(super) fn reason(&self) -> StatusReason {
        match text(&self.status["reason"]) {
            "NotFound" => StatusReason::NotFound,
            "Conflict" => StatusReason::Conflict,
            "AlreadyExists" => StatusReason::AlreadyExists,
            _ => StatusReason::Other,
        }
    }

    pub fn message(&self) -> &str {
        text(&self.status["message"])
    }

    pub fn causes<'a>(&'a self, reason: &'a str) -> impl Iterator<Item = &'a Json> {
        items(&self.status["details"]["causes"]).iter().filter(move |cause| cause["reason"] == reason)
    }
}

impl From<Rejection> for Failure {
    fn from(rejection: Rejection) -> Self {
        Self::Rejected(Box::new(rejection))
    }
}

impl Failure {
    pub fn rejection(&self) -> Option<&Rejection> {
        match self {
            Self::Rejected(rejection) => Some(rejection),
            _ => None,
        }
    }

    pub fn code(&self) -> Option<u16> {
        self.rejection().map(|rejection| rejection.code)
    }

    pub fn reason(&self) -> StatusReason {
        self.rejection().map_or(StatusReason::Other, Rejection::reason)
    }

    /// A description for the debug log. It has none of the server's words, which can repeat a Secret's value.
    pub fn summary(&self) -> String {
        match self {
            Self::Login(_) => "there are no credentials".to_owned(),
            Self::Connection(_) => "the connection failed".to_owned(),
            Self::Timeout(time) => format!("no answer in {time:?}"),
            Self::InvalidReply(_) => "the reply is not what the API would send".to_owned(),
            Self::Rejected(rejection) if rejection.is_from_proxy => format!("status {} from a proxy", rejection.code),
            Self::Rejected(rejection) => format!("status {}", rejection.code),
        }
    }

    /// Whether the API server itself, and not a proxy, has answered with one of these codes.
    pub fn is_server_status(&self, codes: &[u16]) -> bool {
        self.rejection().is_some_and(|rejection| !rejection.is_from_proxy && codes.contains(&rejection.code))
    }

    /// Whether the API server itself, and not a proxy, has answered with 500 or above.
    pub fn is_server_error(&self) -> bool {
        self.rejection().is_some_and(|rejection| !rejection.is_from_proxy && rejection.code >= 500)
    }

    /// The `field` and `message` of each validation error.
    pub fn invalid_fields(&self) -> &[Json] {
        match self.rejection() {
            Some(rejection) if rejection.code == 422 => items(&rejection.status["details"]["causes"]),
            _ => &[],
        }
    }

    /// Whether resuming the watch or the paged list would fail again, or miss a change.
    pub fn needs_relist(&self) -> bool {
        match self {
            Self::InvalidReply(_) => true,
            Self::Rejected(rejection) => {
                rejection.code == 410 || rejection.causes("ResourceVersionTooLarge").next().is_some()
            }
            _ => false,
        }
    }

    /// Whether the server says that this very object does not exist, and not just that it has no such path.
    pub fn is_not_found(&self, name: &str) -> bool {
        self.rejection().is_some_and(|rejection| {
            rejection.reason() == StatusReason::NotFound && rejection.status["details"]["name"] == name
        })
    }
}

impl std::error::Error for Failure {}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Login(error) => fmt::Display::fmt(error, f),
            Self::Connection(text) | Self::InvalidReply(text) => f.write_str(text),
            Self::Rejected(rejection) if !rejection.message().is_empty() => f.write_str(rejection.message()),
            Self::Rejected(rejection) => {
                let who = if rejection.is_from_proxy { "something other than the API server" } else { "the server" };
                match http::StatusCode::from_u16(rejection.code) {
                    Ok(code) => write!(f, "{who} answered {code}"),
                    Err(_) => write!(f, "{who} answered {}", rejection.code),
                }
            }
            Self::Timeout(time) => write!(f, "the server has been silent for {time:?}"),
        }
    }
}
