//! Keeps a client that is logged in, and renews its credentials when they expire or are refused.
//!
//! kube's own handling runs an exec plugin three times while blocking, and renews nothing on a 401.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use http::HeaderValue;
use http::header::USER_AGENT;
use jiff::Timestamp;
use kube::config::{AuthInfo, ExecConfig};
use kube::{Client, Config};
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::Mutex;
use tracing::debug;

use super::exec::{self, ExecError};
use super::oidc::{Oidc, OidcError};
use super::{client, export};
use crate::net::{USER_AGENT_VALUE, root_cause};
use crate::util::redact::credential_path;

/// The kubelet replaces a token file well over this long before the token in it expires.
const TOKEN_FILE_REREAD_INTERVAL: Duration = Duration::from_secs(60);

/// Why there are no credentials to send. No variant holds a token or a key.
#[derive(Debug, thiserror::Error)]
pub enum LoginError {
    #[error(transparent)]
    Exec(#[from] ExecError),
    #[error("cannot refresh the OIDC login: {0}")]
    Oidc(OidcError),
    #[error("cannot read {file}: {reason}")]
    UnreadableTokenFile { file: String, reason: io::Error },
    #[error("there is no token in {file}")]
    EmptyTokenFile { file: String },
    #[error("the token has an invalid character")]
    InvalidToken,
    /// Only the text of the innermost cause is kept, as the errors of kube can hold credentials.
    #[error("{cause}")]
    Client { cause: String },
    #[error("the client cannot be built again")]
    CallersClient,
}

/// What a source of credentials gives.
#[derive(Default)]
pub struct Grant {
    pub token: Option<String>,
    /// A client certificate and its key, in PEM.
    pub identity: Option<(String, String)>,
    pub expires: Option<Timestamp>,
}

/// A client, and the header to send with each of its requests.
pub struct Login {
    pub client: Client,
    pub authorization: Option<HeaderValue>,
    grant: Grant,
}

struct FailedLogin {
    error: Arc<LoginError>,
    at: Timestamp,
}

enum Source {
    /// The client itself holds the credentials, if there are any.
    Fixed,
    Token(SecretString),
    TokenFile {
        file: String,
        /// The kubeconfig's `token`, for as long as the file cannot be read.
        fallback: Option<SecretString>,
    },
    Plugin(Box<ExecConfig>),
    Oidc(Box<Oidc>),
}

impl Source {
    /// Takes what kube is not to handle out of `user`. The order is kubectl's.
    fn take_from(user: &mut AuthInfo) -> Self {
        let token = user.token.take();
        let plugin = user.exec.take();
        let oidc = user.auth_provider.take_if(|provider| provider.name == "oidc");
        if token.is_some() || user.token_file.is_some() {
            user.auth_provider = None;
        }
        if let Some(file) = user.token_file.take() {
            return Self::TokenFile { file, fallback: token };
        }
        if let Some(token) = token {
            return Self::Token(token);
        }
        if user.username.is_some() {
            // kube sends a name only with a password.
            user.password.get_or_insert_default();
            return Self::Fixed;
        }
        match (oidc, plugin) {
            (Some(provider), _) => Self::Oidc(Box::new(Oidc::new(provider))),
            (None, Some(plugin)) if !has_certificate(user) => Self::Plugin(Box::new(plugin)),
            _ => Self::Fixed,
        }
    }

    /// The name of the source, for the debug log.
    fn kind(&self, user: &AuthInfo) -> &'static str {
        match self {
            Self::Token(_) => "token",
            Self::TokenFile { .. } => "tokenFile",
            Self::Plugin(_) => "exec",
            Self::Oidc(_) => "oidc",
            Self::Fixed if user.username.is_some() => "basic",
            Self::Fixed if user.auth_provider.is_some() => "auth-provider",
            Self::Fixed if has_certificate(user) => "client-certificate",
            Self::Fixed => "none",
        }
    }
}

fn has_certificate(user: &AuthInfo) -> bool {
    user.client_certificate.is_some() || user.client_certificate_data.is_some()
}

pub struct Credentials {
    source: Source,
    /// `None` if the caller brought a client.
    config: Option<Config>,
    /// Held during a renewal, so that concurrent requests run a plugin once. A failure is kept for the same reason.
    current: Mutex<Option<Result<Arc<Login>, FailedLogin>>>,
}

impl Credentials {
    pub fn new(mut config: Config) -> Self {
        config.headers.push((USER_AGENT, HeaderValue::from_static(USER_AGENT_VALUE)));
        // As in kubectl, credentials never travel in the clear. `--as` must, or a proxy would act with its own
        // permissions.
        if config.cluster_url.scheme_str() == Some("http") {
            let AuthInfo { impersonate, impersonate_uid, impersonate_groups, impersonate_user_extra, .. } =
                config.auth_info;
            config.auth_info = AuthInfo {
                impersonate,
                impersonate_uid,
                impersonate_groups,
                impersonate_user_extra,
                ..AuthInfo::default()
            };
        }
        let source = Source::take_from(&mut config.auth_info);
        debug!(
            kind = %source.kind(&config.auth_info),
            client_certificate = has_certificate(&config.auth_info),
            verifies_server = !config.accept_invalid_certs,
            "chose the login"
        );
        Self { source, config: Some(config), current: Mutex::new(None) }
    }

    #[cfg(feature = "kube5")]
    pub fn of_client(client: Client) -> Self {
        let login = Login { client, authorization: None, grant: Grant::default() };
        Self { source: Source::Fixed, config: None, current: Mutex::new(Some(Ok(Arc::new(login)))) }
    }

    /// The current login. It is renewed first if it has expired.
    pub async fn login(&self) -> Result<Arc<Login>, Arc<LoginError>> {
        self.current_or_renewed(|login| login.grant.expires.is_some_and(|expires| expires <= Timestamp::now())).await
    }

    /// Whether [`Self::export`] can work. A caller's client does not give its credentials away.
    pub fn can_be_exported(&self) -> bool {
        self.config.is_some()
    }

    /// A kubeconfig with the same cluster and the current login.
    pub async fn export(&self) -> Result<serde_json::Value, Arc<LoginError>> {
        let config = self.config.as_ref().ok_or(LoginError::CallersClient)?;
        Ok(export::to_kubeconfig(config, &self.login().await?.grant))
    }

    /// Replaces a login that the server has refused. `None` if there can be no other.
    pub async fn renew(&self, refused: &Arc<Login>) -> Result<Option<Arc<Login>>, Arc<LoginError>> {
        match self.source {
            Source::Fixed | Source::Token(_) => Ok(None),
            _ => self.current_or_renewed(|login| Arc::ptr_eq(login, refused)).await.map(Some),
        }
    }

    /// The requests that have waited for one renewal all share its login or its error.
    async fn current_or_renewed(&self, is_stale: impl Fn(&Arc<Login>) -> bool) -> Result<Arc<Login>, Arc<LoginError>> {
        let asked_at = Timestamp::now();
        let mut current = self.current.lock().await;
        let previous = match &*current {
            Some(Ok(login)) if !is_stale(login) => return Ok(login.clone()),
            Some(Err(failed)) if failed.at >= asked_at => return Err(failed.error.clone()),
            Some(Ok(login)) => Some(&**login),
            _ => None,
        };
        let login = self.log_in(previous).await.map(Arc::new).map_err(Arc::new);
        *current = Some(login.clone().map_err(|error| FailedLogin { error, at: Timestamp::now() }));
        login
    }

    async fn log_in(&self, previous: Option<&Login>) -> Result<Login, LoginError> {
        let previous_token = previous.and_then(|login| login.grant.token.as_deref());
        if previous.is_some() {
            debug!("renewing the credentials");
        }
        let began = Instant::now();
        let grant = match &self.source {
            Source::Fixed => Grant::default(),
            Source::Token(token) => Grant { token: Some(token.expose_secret().to_owned()), ..Grant::default() },
            Source::Plugin(plugin) => exec::run(plugin).await?,
            Source::Oidc(oidc) => oidc.grant(previous_token).await.map_err(LoginError::Oidc)?,
            Source::TokenFile { file, fallback } => {
                // While the file is being replaced it can be missing or empty, and the last token may still be good.
                let last_token = previous_token.or(fallback.as_ref().map(ExposeSecret::expose_secret));
                let token = read_token(file).or_else(|error| last_token.map(str::to_owned).ok_or(error))?;
                Grant {
                    token: Some(token),
                    identity: None,
                    expires: Timestamp::now().checked_add(TOKEN_FILE_REREAD_INTERVAL).ok(),
                }
            }
        };
        debug!(
            expires = grant.expires.map(tracing::field::display),
            ms = began.elapsed().as_millis(),
            "got the credentials"
        );
        let client = match previous {
            Some(previous) if previous.grant.identity == grant.identity => previous.client.clone(),
            _ => self.client(&grant)?,
        };
        Ok(Login { client, authorization: grant.token.as_deref().map(bearer).transpose()?, grant })
    }

    fn client(&self, grant: &Grant) -> Result<Client, LoginError> {
        let mut config = self.config.clone().ok_or(LoginError::CallersClient)?;
        if let Some((certificate, key)) = &grant.identity {
            config.auth_info.client_certificate_data = Some(BASE64_STANDARD.encode(certificate));
            config.auth_info.client_key_data = Some(BASE64_STANDARD.encode(key).into());
        }
        client::build(&config).map_err(|error| LoginError::Client { cause: root_cause(&*error) })
    }
}

fn read_token(path: &str) -> Result<String, LoginError> {
    let file = credential_path(path.as_ref());
    match std::fs::read_to_string(path) {
        Ok(token) if token.trim().is_empty() => Err(LoginError::EmptyTokenFile { file }),
        Ok(token) => Ok(token),
        Err(reason) => Err(LoginError::UnreadableTokenFile { file, reason }),
    }
}

fn bearer(token: &str) -> Result<HeaderValue, LoginError> {
    let mut header = HeaderValue::try_from(format!("Bearer {}", token.trim())).map_err(|_| LoginError::InvalidToken)?;
    header.set_sensitive(true);
    Ok(header)
}
