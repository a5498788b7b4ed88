//! Why no cluster could be chosen. No error quotes a value of a kubeconfig that may be a credential.

use kube::config::KubeconfigError;

use super::kubeconfig_file::ReadError;
use crate::ConnectError;
use crate::net::address::AddressError;
use crate::net::proxy::ProxyError;
use crate::net::tls::PemError;

#[derive(Debug, thiserror::Error)]
pub enum FindError {
    #[error("there is no kubeconfig at {places}; use --kubeconfig or KUBECONFIG")]
    NoKubeconfig { places: String },
    #[error("{setting} seems to hold {found}, but must name a file; write the kubeconfig to a file and give its path")]
    NotAPath { setting: &'static str, found: &'static str },
    #[error(transparent)]
    Read(#[from] ReadError),
    /// `origin` is the subject of the sentence, such as "the command line".
    #[error("{origin} {reason}")]
    Config { origin: String, reason: ConfigError },
    #[error(transparent)]
    Proxy(#[from] ProxyError),
}

/// The public error keeps only the text, so that it is `Clone` and has no type of a dependency in it.
impl From<FindError> for ConnectError {
    fn from(error: FindError) -> Self {
        Self(error.to_string())
    }
}

/// What is wrong with a configuration. Each text continues a sentence whose subject is the configuration's origin.
#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("is not usable: {0}")]
    Kube(Box<KubeconfigError>),
    #[error("is not usable: {0}")]
    ServiceAccount(serde_json::Error),
    #[error("has no current context{}", context_advice(known))]
    NoCurrentContext { known: Vec<String> },
    #[error("has no context {name:?}{}", context_advice(known))]
    NoContext { name: String, known: Vec<String> },
    #[error("has no cluster {name:?}")]
    NoCluster { name: String },
    #[error("has no user {name:?}")]
    NoUser { name: String },
    #[error("impersonates no user, which --as-uid, --as-group and --as-user-extra need; add --as")]
    NoImpersonatedUser,
    #[error("gives no server")]
    NoServer,
    #[error("gives a server that {0}")]
    Server(AddressError),
    #[error("has a proxy-url that {0}")]
    ProxyUrl(AddressError),
    #[error("has a certificate authority for {server} that cannot be used: {reason}")]
    Authority { server: String, reason: PemError },
    #[error("has both a certificate authority and insecure-skip-tls-verify for {server}; remove one")]
    AuthorityAndInsecure { server: String },
}

impl ConfigError {
    pub fn with_origin(self, origin: impl Into<String>) -> FindError {
        FindError::Config { origin: origin.into(), reason: self }
    }
}

fn context_advice(known: &[String]) -> String {
    if known.is_empty() {
        return String::new();
    }
    format!("; choose one with --context (it has: {})", known.join(", "))
}
