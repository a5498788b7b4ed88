//! The ways in which one attempt at a request can fail.

use std::fmt;
use std::time::Duration;

use kubesettle_core::internal::json::{Json, items, text};

#[derive(Debug)]
pub enum Failure {
    /// There are no credentials to send.
    Login(String),
    /// The connection could not be made, or broke.
    Broken(String),
    /// Nothing came for this long.
    Silent(Duration),
    /// The reply claims success, but is not what the API would send.
    Garbled(String),
    Rejected(Box<Rejection>),
}

/// An error status from the server, or from a proxy in front of it.
#[derive(Debug)]
pub struct Rejection {
    pub code: u16,
    /// The API's own `Status` object. `Null` for any other body, such as a proxy's error page.
    pub status: Json,
    pub retry_after: Option<Duration>,
    /// Whether it comes from something in front of the API server, and so says nothing of objects or rights.
    pub is_foreign: bool,
}

impl Rejection {
    pub fn new(code: u16, body: Json, retry_after: Option<Duration>) -> Self {
        let status = if body["kind"] == "Status" { body } else { Json::Null };
        let asked = status["details"]["retryAfterSeconds"].as_u64().map(Duration::from_secs);
        Self { code, retry_after: retry_after.or(asked), status, is_foreign: false }
    }

    /// An `ERROR` event of a watch.
    pub fn in_stream(status: Json) -> Self {
        let code = status["code"].as_u64().and_then(|code| code.try_into().ok());
        Self::new(code.unwrap_or(500), status, None)
    }

    pub fn message(&self) -> &str {
        text(&self.status["message"])
    }

    pub fn causes<'a>(&'a self, reason: &'a str) -> impl Iterator<Item = &'a Json> {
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

    /// For the debug log. It has none of the server's words, which can repeat a Secret's value.
    pub fn summary(&self) -> String {
        match self {
            Self::Login(_) => "there are no credentials".to_owned(),
            Self::Broken(_) => "the connection failed".to_owned(),
            Self::Silent(time) => format!("no answer in {time:?}"),
            Self::Garbled(_) => "the reply is not what the API would send".to_owned(),
            Self::Rejected(rejection) if rejection.is_foreign => format!("status {} from a proxy", rejection.code),
            Self::Rejected(rejection) => format!("status {}", rejection.code),
        }
    }

    /// Whether the API server itself has answered with one of these.
    pub fn is_the_servers(&self, codes: &[u16]) -> bool {
        self.rejection().is_some_and(|it| !it.is_foreign && codes.contains(&it.code))
    }

    /// Whether the server's message has one of these phrases.
    pub fn says(&self, phrases: &[&str]) -> bool {
        self.rejection().is_some_and(|it| phrases.iter().any(|phrase| it.message().contains(phrase)))
    }

    /// Whether a webhook or an admission policy has refused. Each chooses its own code.
    pub fn is_a_denial(&self) -> bool {
        self.says(&["denied the request", "denied request"])
    }

    /// The `field` and `message` of each thing that validation has found.
    pub fn invalid_fields(&self) -> &[Json] {
        match self.rejection() {
            Some(rejection) if rejection.code == 422 => items(&rejection.status["details"]["causes"]),
            _ => &[],
        }
    }

    /// Whether going on from the position that a watch or a page asked for would fail again, or lose a change.
    pub fn needs_new_list(&self) -> bool {
        matches!(self, Self::Garbled(_))
            || self
                .rejection()
                .is_some_and(|it| it.code == 410 || it.causes("ResourceVersionTooLarge").next().is_some())
    }

    /// Whether the server says that this very object does not exist, and not just that it has no such address.
    pub fn is_absence_of(&self, name: &str) -> bool {
        self.rejection().is_some_and(|it| it.status["reason"] == "NotFound" && it.status["details"]["name"] == name)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Login(text) | Self::Broken(text) | Self::Garbled(text) => f.write_str(text),
            Self::Rejected(rejection) if !rejection.message().is_empty() => f.write_str(rejection.message()),
            Self::Rejected(rejection) => {
                let who = if rejection.is_foreign { "something other than the API server" } else { "the server" };
                match http::StatusCode::from_u16(rejection.code) {
                    Ok(code) => write!(f, "{who} answered {code}"),
                    Err(_) => write!(f, "{who} answered {}", rejection.code),
                }
            }
            Self::Silent(time) => write!(f, "the server has been silent for {time:?}"),
        }
    }
}
