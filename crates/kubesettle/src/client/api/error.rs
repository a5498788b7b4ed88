//! Errors that end the whole command, and not just one request.

use super::Failure;
use super::discovery::DiscoveryError;
use crate::Outcome;

/// The cluster cannot be reached or logged in to.
#[derive(Debug, thiserror::Error)]
pub enum Unreachable {
    #[error("cannot log in to {server}: {failure}")]
    NotLoggedIn { server: String, failure: Failure },
    /// No request has ever had a reply from the API.
    #[error("cannot reach {server}: {}", last_failure.as_deref().unwrap_or("there was no answer in time"))]
    NeverAnswered { server: String, last_failure: Option<String> },
    #[error(transparent)]
    Discovery(#[from] DiscoveryError),
}

/// Ends the command with this outcome. The text becomes the report's cause.
pub struct EarlyExit(pub Outcome, pub String);

impl From<Unreachable> for EarlyExit {
    fn from(error: Unreachable) -> Self {
        Self(Outcome::Unreachable, error.to_string())
    }
}
