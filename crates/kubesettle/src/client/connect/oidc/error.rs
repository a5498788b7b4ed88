//! Why the tokens could not be refreshed. No error quotes a token, or a reply that may repeat one.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use http::StatusCode;

use crate::client::connect::kubeconfig_file::ReadError;
use crate::net::tls::PemError;
use crate::net::web::{WebUrl, WebUrlError};
use crate::yaml::LineError;

#[derive(Debug, thiserror::Error)]
pub enum OidcError {
    #[error(transparent)]
    Kubeconfig(#[from] ReadError),
    #[error("new tokens cannot be saved in {}: {reason}", file.display())]
    CannotSave { file: PathBuf, reason: SaveError },
    #[error("the auth-provider has no {key}")]
    MissingSetting { key: &'static str },
    #[error("idp-issuer-url is invalid: {0}")]
    IssuerUrl(WebUrlError),
    #[error("idp-certificate-authority cannot be used: {0}")]
    Authority(PemError),
    #[error("{url} {reason}")]
    Reply { url: Box<WebUrl>, reason: ReplyError },
    #[error("cannot reach {url}: {cause}")]
    Unreachable { url: Box<WebUrl>, cause: String },
    #[error("the identity provider's reply has no id_token")]
    NoIdToken,
    #[error("the command has ended")]
    Cancelled,
    #[error("cannot start a thread: {0}")]
    Thread(io::Error),
    #[error(transparent)]
    Runtime(io::Error),
    #[error("the refresh has crashed")]
    Panicked,
}

/// Each text continues a sentence whose subject is a URL of the identity provider.
#[derive(Debug, thiserror::Error)]
pub enum ReplyError {
    #[error("answers {0}")]
    Status(StatusCode),
    #[error("answers {status} ({code}); log in again")]
    Refused { status: StatusCode, code: &'static str },
    #[error("gives no token_endpoint")]
    NoTokenEndpoint,
    #[error("has not answered in {0:?}")]
    TimedOut(Duration),
}

impl ReplyError {
    pub fn at(self, url: &WebUrl) -> OidcError {
        OidcError::Reply { url: Box::new(url.clone()), reason: self }
    }
}

/// Why the kubeconfig cannot be written.
#[derive(Debug, thiserror::Error)]
pub enum SaveError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Syntax(#[from] LineError),
    #[error("it is not a regular file")]
    NotAFile,
    #[error("the user's auth-provider has been removed")]
    ProviderRemoved,
    #[error("cannot create {}: {reason}", lock.display())]
    CannotLock { lock: PathBuf, reason: io::Error },
    #[error("it is locked by {}; remove it if no other program is writing the kubeconfig", lock.display())]
    Locked { lock: PathBuf },
}
