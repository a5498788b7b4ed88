//! An OIDC identity provider that accepts each refresh token only once.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use tokio::sync::watch;

use crate::tls::Exchange;
use crate::{Api, Identity, tls};

/// Its refresh tokens are `refresh-0`, `refresh-1` and so on.
///
/// It has two clients with the secret `hunter2`: `basic` logs in with a header, and `form` with fields of the form.
pub struct IdentityProvider {
    port: u16,
    shared: Arc<Shared>,
}

struct Shared {
    id_token: String,
    refreshes: AtomicUsize,
    holds_replies: watch::Sender<bool>,
}

impl IdentityProvider {
    pub(crate) fn start(api: &Api, identity: &Identity, id_token: &str) -> Result<Self> {
        let shared = Arc::new(Shared {
            id_token: id_token.to_owned(),
            refreshes: AtomicUsize::new(0),
            holds_replies: watch::Sender::new(false),
        });
        let for_requests = shared.clone();
        Ok(Self { port: tls::serve(api, identity, move |exchange| answer(exchange, for_requests.clone()))?, shared })
    }

    /// The `idp-issuer-url` for a kubeconfig.
    pub fn url(&self) -> String {
        format!("https://127.0.0.1:{}", self.port)
    }

    /// How many refresh tokens have been spent.
    pub fn refreshes(&self) -> usize {
        self.shared.refreshes.load(Ordering::SeqCst)
    }

    /// From now on a refresh token is spent at once, and the reply waits for [`Self::release_replies`].
    pub fn hold_replies(&self) {
        self.shared.holds_replies.send_replace(true);
    }

    /// Sends the replies that have been held.
    pub fn release_replies(&self) {
        self.shared.holds_replies.send_replace(false);
    }
}

async fn answer(mut exchange: Exchange, shared: Arc<Shared>) -> Result<()> {
    if exchange.head.starts_with("GET /.well-known/openid-configuration ") {
        let metadata =
            json!({"token_endpoint": format!("https://{}/token", exchange.header("Host").unwrap_or_default())});
        return exchange.reply("application/json", &metadata.to_string()).await;
    }
    let form = String::from_utf8(exchange.body().await?)?;
    let has_field = |field: &str| form.split('&').any(|pair| pair == field);
    let refusal = |code: &str| json!({"error": code, "error_description": form}).to_string();
    let basic = format!("Basic {}", BASE64_STANDARD.encode("basic:hunter2"));
    let is_form_client = has_field("client_id=form") && has_field("client_secret=hunter2");
    if exchange.header("Authorization") != Some(&basic) && !is_form_client {
        return exchange.respond(401, "", &refusal("invalid_client")).await;
    }
    let spend = |count| {
        let is_current = has_field("grant_type=refresh_token") && has_field(&format!("refresh_token=refresh-{count}"));
        if is_current { Some(count + 1) } else { None }
    };
    let Ok(spent) = shared.refreshes.try_update(Ordering::SeqCst, Ordering::SeqCst, spend) else {
        return exchange.respond(400, "", &refusal("invalid_grant")).await;
    };
    shared.holds_replies.subscribe().wait_for(|holds| !holds).await?;
    let refresh_token = format!("refresh-{}", spent + 1);
    let tokens = json!({"access_token": "unused", "id_token": shared.id_token, "refresh_token": refresh_token});
    exchange.reply("application/json", &tokens.to_string()).await
}
