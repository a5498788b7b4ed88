//! The ways in which one attempt at a request can fail.

use std::fmt;
use std::time::Duration;

use kubesettle_core::internal::{items, text};
use serde_json::Value;

#[derive(Debug)]
pub enum Failure {
    /// There are no credentials to send.
    Login(String),
    /// The connection could not be made, broke or went silent.
    Broken(String),
    /// The reply claims success, but is not what the API would send.
    Garbled(String),
    Rejected(Box<Rejection>),
}

/// An error status from the server, or from a proxy in front of it.
#[derive(Debug)]
pub struct Rejection {
    pub code: u16,
    /// The API's own `Status` object. `Null` for any other body, such as a proxy's error page.
    pub status: Value,
    pub retry_after: Option<Duration>,
}

impl Rejection {
    pub fn new(code: u16, body: Value, retry_after: Option<Duration>) -> Self {
        let status = if body["kind"] == "Status" { body } else { Value::Null };
        let asked = status["details"]["retryAfterSeconds"].as_u64().map(Duration::from_secs);
        Self { code, retry_after: retry_after.or(asked), status }
    }

    /// An `ERROR` event of a watch.
    pub fn in_stream(status: Value) -> Self {
        let code = status["code"].as_u64().and_then(|code| code.try_into().ok());
        Self::new(code.unwrap_or(500), status, None)
    }

    pub fn message(&self) -> &str {
        text(&self.status["message"])
    }

    pub fn causes<'a>(&'a self, reason: &'a str) -> impl Iterator<Item = &'a Value> {
        items(&self.status["details"]["causes"]).iter().filter(move |cause| cause["reason"] == reason)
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

    /// Whether the server cannot go on from the position that a watch or a page asked for.
    pub fn needs_new_list(&self) -> bool {
        self.rejection().is_some_and(|it| it.code == 410 || it.causes("ResourceVersionTooLarge").next().is_some())
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Login(text) | Self::Broken(text) | Self::Garbled(text) => f.write_str(text),
            Self::Rejected(rejection) if !rejection.message().is_empty() => f.write_str(rejection.message()),
            Self::Rejected(rejection) => match http::StatusCode::from_u16(rejection.code) {
                Ok(code) => write!(f, "the server answered {code}"),
                Err(_) => write!(f, "the server answered {}", rejection.code),
            },
        }
    }
}
