//! Keeps a client that is logged in, and renews its credentials when they expire or are refused.
//!
//! kube's own handling runs an exec plugin three times while blocking, and renews nothing on a 401.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::HeaderValue;
use http::header::USER_AGENT;
use jiff::Timestamp;
use kube::config::{AuthInfo, ExecConfig};
use kube::{Client, Config};
use tokio::sync::Mutex;

use super::{client, exec, root_cause};

/// The kubelet replaces a token file well over this long before the token in it expires.
const TOKEN_FILE_LIFE: Duration = Duration::from_secs(60);

/// What a source of credentials gives.
#[derive(Default)]
pub struct Grant {
    pub token: Option<String>,
    /// A client certificate and its key, in PEM.
    pub identity: Option<(String, String)>,
    pub expires: Option<Timestamp>,
}

pub struct Login {
    pub client: Client,
    pub authorization: Option<HeaderValue>,
    grant: Grant,
}

struct Failed {
    reason: String,
    at: Timestamp,
}

enum Source {
    /// The client holds them itself.
    Fixed,
    TokenFile(String),
    Plugin(Box<ExecConfig>),
}

pub struct Credentials {
    source: Source,
    /// `None` if the caller brought a client.
    config: Option<Config>,
    /// Held during a renewal, so that requests side by side run a plugin once. A failure is kept for the same reason.
    current: Mutex<Option<Result<Arc<Login>, Failed>>>,
}

impl Credentials {
    pub fn new(mut config: Config) -> Self {
        let agent = HeaderValue::from_static(concat!("kubesettle/", env!("CARGO_PKG_VERSION")));
        config.headers.push((USER_AGENT, agent));
        // As in kubectl, credentials never travel in the clear. `--as` must, or a proxy would act with its own rights.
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
        let user = &mut config.auth_info;
        let has_certificate = user.client_certificate.is_some() || user.client_certificate_data.is_some();
        let source = match (user.token_file.take().filter(|file| !file.is_empty()), user.exec.take()) {
            (Some(file), _) => {
                user.token = None;
                Source::TokenFile(file)
            }
            (None, Some(plugin)) if user.token.is_none() && user.username.is_none() && !has_certificate => {
                Source::Plugin(Box::new(plugin))
            }
            (None, _) => Source::Fixed,
        };
        Self { source, config: Some(config), current: Mutex::new(None) }
    }

    #[cfg(feature = "kube5")]
    pub fn of_client(client: Client) -> Self {
        let login = Login { client, authorization: None, grant: Grant::default() };
        Self { source: Source::Fixed, config: None, current: Mutex::new(Some(Ok(Arc::new(login)))) }
    }

    pub async fn login(&self) -> Result<Arc<Login>, String> {
        self.login_unless(|login| login.grant.expires.is_some_and(|expires| expires <= Timestamp::now())).await
    }

    /// Replaces a login that the server has refused. `None` if there can be no other.
    pub async fn renew(&self, refused: &Arc<Login>) -> Result<Option<Arc<Login>>, String> {
        match self.source {
            Source::Fixed => Ok(None),
            _ => self.login_unless(|login| Arc::ptr_eq(login, refused)).await.map(Some),
        }
    }

    async fn login_unless(&self, is_spent: impl Fn(&Arc<Login>) -> bool) -> Result<Arc<Login>, String> {
        let asked_at = Timestamp::now();
        let mut current = self.current.lock().await;
        let previous = match &*current {
            Some(Ok(login)) if !is_spent(login) => return Ok(login.clone()),
            Some(Err(failed)) if failed.at >= asked_at => return Err(failed.reason.clone()),
            other => other.as_ref().and_then(|it| it.as_deref().ok()),
        };
        let login = self.log_in(previous).await.map(Arc::new);
        *current = Some(login.clone().map_err(|reason| Failed { reason, at: Timestamp::now() }));
        login
    }

    async fn log_in(&self, previous: Option<&Login>) -> Result<Login, String> {
        let grant = match &self.source {
            Source::Fixed => Grant::default(),
            Source::Plugin(plugin) => exec::run(plugin).await?,
            Source::TokenFile(file) => Grant {
                // While the file is being replaced it can be missing or empty, and the last token may still be good.
                token: Some(
                    read_token(file).or_else(|fault| previous.and_then(|it| it.grant.token.clone()).ok_or(fault))?,
                ),
                identity: None,
                expires: Timestamp::now().checked_add(TOKEN_FILE_LIFE).ok(),
            },
        };
        let client = match previous {
            Some(previous) if previous.grant.identity == grant.identity => previous.client.clone(),
            _ => self.client(&grant)?,
        };
        Ok(Login { client, authorization: grant.token.as_deref().map(bearer).transpose()?, grant })
    }

    fn client(&self, grant: &Grant) -> Result<Client, String> {
        let mut config = self.config.clone().ok_or("the client cannot be built again")?;
        if let Some((certificate, key)) = &grant.identity {
            config.auth_info.client_certificate_data = Some(BASE64_STANDARD.encode(certificate));
            config.auth_info.client_key_data = Some(BASE64_STANDARD.encode(key).into());
        }
        client::build(&config)
            .map_err(|error| format!("a certificate, key or token is faulty: {}", root_cause(&*error)))
    }
}

fn read_token(file: &str) -> Result<String, String> {
    let token = std::fs::read_to_string(file).map_err(|error| format!("cannot read {file}: {error}"))?;
    if token.trim().is_empty() { Err(format!("there is no token in {file}")) } else { Ok(token) }
}

fn bearer(token: &str) -> Result<HeaderValue, String> {
    let mut header = HeaderValue::try_from(format!("Bearer {}", token.trim()))
        .map_err(|_| "the token has a character that no token can have")?;
    header.set_sensitive(true);
    Ok(header)
}
