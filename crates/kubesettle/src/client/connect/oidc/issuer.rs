//! The requests to an identity provider. No error quotes a reply, which may repeat a token.

use std::time::Duration;

use http::{Response, StatusCode};
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use serde_json::Value;
use tokio::time::timeout;
use tower::BoxError;
use url::form_urlencoded::{Serializer, byte_serialize};

use super::error::{OidcError, ReplyError};
use super::tokens::Settings;
use crate::net::proxy::ProxyVariables;
use crate::net::tls::{self, PemError};
use crate::net::web::{WebClient, WebUrl};
use crate::net::{address, root_cause};

const REQUEST_LIMIT: Duration = Duration::from_secs(30);
const MAX_REPLY_BYTES: usize = 1 << 20;
/// From RFC 6749, section 5.2.
const ERROR_CODES: [&str; 6] = [
    "invalid_request",
    "invalid_client",
    "invalid_grant",
    "unauthorized_client",
    "unsupported_grant_type",
    "invalid_scope",
];

pub struct Issuer<'a> {
    client: WebClient,
    token_endpoint: WebUrl,
    client_id: &'a str,
    client_secret: Option<&'a str>,
}

pub struct Tokens {
    pub id_token: Option<String>,
    pub refresh_token: Option<String>,
}

impl<'a> Issuer<'a> {
    pub async fn discover(settings: &'a Settings) -> Result<Self, OidcError> {
        let client_id = settings.require("client-id")?;
        let issuer = settings.require("idp-issuer-url")?.trim_end_matches('/');
        let url = WebUrl::parse(&format!("{issuer}/.well-known/openid-configuration"));
        let url = url.map_err(OidcError::IssuerUrl)?;
        let authorities = authorities(settings).map_err(OidcError::Authority)?;
        let client = WebClient { proxies: ProxyVariables::from_env(), authorities };

        let (status, metadata) = read_json(&url, client.get(&url)).await?;
        if !status.is_success() {
            return Err(ReplyError::Status(status).at(&url));
        }
        let token_endpoint = metadata["token_endpoint"].as_str().and_then(|text| WebUrl::parse(text).ok());
        let token_endpoint = token_endpoint.ok_or_else(|| ReplyError::NoTokenEndpoint.at(&url))?;
        Ok(Self { client, token_endpoint, client_id, client_secret: settings.get("client-secret") })
    }

    /// Providers differ in where they take the client's login. As in Go's oauth2, the header is tried first.
    pub async fn exchange(&self, refresh_token: &str) -> Result<Tokens, OidcError> {
        let url = &self.token_endpoint;
        let mut fields = vec![("grant_type", "refresh_token"), ("refresh_token", refresh_token)];
        let escape = |text: &str| byte_serialize(text.as_bytes()).collect::<String>();
        let login = address::basic(&escape(self.client_id), &escape(self.client_secret.unwrap_or_default()));
        let (mut status, mut reply) = read_json(url, self.client.post_form(url, form(&fields), login)).await?;
        if status.is_client_error() || reply["error"].is_string() {
            fields.push(("client_id", self.client_id));
            fields.extend(self.client_secret.map(|secret| ("client_secret", secret)));
            let (second_status, second_reply) = read_json(url, self.client.post_form(url, form(&fields), None)).await?;
            // If the provider wants the header, the first reply has the real cause.
            if second_reply["error"] != "invalid_client" {
                status = second_status;
                reply = second_reply;
            }
        }
        if let Some(code) = ERROR_CODES.iter().find(|code| reply["error"] == **code) {
            return Err(ReplyError::Refused { status, code }.at(url));
        }
        if !status.is_success() {
            return Err(ReplyError::Status(status).at(url));
        }
        let token = |name: &str| reply[name].as_str().filter(|token| !token.is_empty()).map(str::to_owned);
        Ok(Tokens { id_token: token("id_token"), refresh_token: token("refresh_token") })
    }
}

/// As in kubectl, a relative path starts at the working directory, and not at the kubeconfig's folder.
fn authorities(settings: &Settings) -> Result<Option<Vec<Vec<u8>>>, PemError> {
    let data = settings.get("idp-certificate-authority-data");
    let content = tls::data_or_file(data, settings.get("idp-certificate-authority"))?;
    content.as_deref().map(tls::certificates).transpose()
}

fn form(fields: &[(&str, &str)]) -> String {
    Serializer::new(String::new()).extend_pairs(fields).finish()
}

/// A body that is not JSON gives `Null`.
async fn read_json(
    url: &WebUrl,
    request: impl Future<Output = Result<Response<Incoming>, BoxError>>,
) -> Result<(StatusCode, Value), OidcError> {
    let read = async {
        let (head, body) = request.await?.into_parts();
        let body = Limited::new(body, MAX_REPLY_BYTES).collect().await?.to_bytes();
        Ok::<_, BoxError>((head.status, serde_json::from_slice(&body).unwrap_or_default()))
    };
    match timeout(REQUEST_LIMIT, read).await {
        Ok(reply) => {
            reply.map_err(|error| OidcError::Unreachable { url: Box::new(url.clone()), cause: root_cause(&*error) })
        }
        Err(_) => Err(ReplyError::TimedOut(REQUEST_LIMIT).at(url)),
    }
}
