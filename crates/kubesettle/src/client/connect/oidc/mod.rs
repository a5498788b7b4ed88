//! The `oidc` auth-provider, which follows client-go's plugin/pkg/client/auth/oidc/oidc.go.
//!
//! An identity provider may accept a refresh token only once. So one is sent only when the kubeconfig is locked and
//! can be written, and the reply is saved before it is used.

mod edit;
mod error;
mod issuer;
mod refresh;
mod store;
mod tokens;

use std::path::Path;

use jiff::Timestamp;
use kube::config::AuthProviderConfig;
use tokio::sync::Mutex;

pub use self::error::OidcError;
use self::refresh::Refresh;
use self::store::Store;
use self::tokens::{Settings, expiry};
use super::credentials::Grant;

const ORIGIN_FILE: &str = "kubesettle/file";
const ORIGIN_USER: &str = "kubesettle/user";

/// Notes where the provider is defined. The note stays with it while kubeconfigs are merged.
pub fn set_origin(provider: &mut AuthProviderConfig, file: &Path, user: &str) {
    let file = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
    provider.other.insert(ORIGIN_FILE.to_owned(), file.to_string_lossy().into());
    provider.other.insert(ORIGIN_USER.to_owned(), user.into());
}

pub struct Oidc {
    /// The settings as they were when the kubeconfig was first read.
    settings: Settings,
    store: Store,
    /// A refresh outlives the request that has started it, and the next request takes its result.
    pending: Mutex<Option<Refresh>>,
}

impl Oidc {
    pub fn new(provider: AuthProviderConfig) -> Self {
        let origin = |key| provider.other.get(key).and_then(|value| value.as_str()).unwrap_or_default();
        let store = Store { file: origin(ORIGIN_FILE).into(), user: origin(ORIGIN_USER).to_owned() };
        Self { settings: Settings(provider.config), store, pending: Mutex::new(None) }
    }

    /// `previous` is the ID token that has expired or been refused, if there is one.
    pub async fn grant(&self, previous: Option<&str>) -> Result<Grant, OidcError> {
        let id_token = match (self.settings.valid_id_token(), previous) {
            (Some(id_token), None) => id_token.to_owned(),
            _ => self.refresh(previous).await?,
        };
        // If our clock is ahead, every token seems expired. The server's 401 then says when it is.
        let expires = expiry(&id_token).filter(|expiry| *expiry > Timestamp::now());
        Ok(Grant { token: Some(id_token), identity: None, expires })
    }

    async fn refresh(&self, previous: Option<&str>) -> Result<String, OidcError> {
        let mut pending = self.pending.lock().await;
        let refresh = match &mut *pending {
            Some(refresh) => refresh,
            None => pending.insert(Refresh::start(self.store.clone(), previous.map(str::to_owned))?),
        };
        let id_token = refresh.id_token().await;
        *pending = None;
        id_token
    }
}
