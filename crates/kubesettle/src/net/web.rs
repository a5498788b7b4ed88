//! Requests to web servers other than the cluster. They get neither its credentials nor its authorities.

use std::fmt;
use std::time::Instant;

use bytes::Bytes;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HOST, PROXY_AUTHORIZATION, USER_AGENT};
use http::{HeaderValue, Method, Request, Response, Uri};
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::client::conn::http1;
use kube::Config;
use tower::{BoxError, ServiceExt, service_fn};
use tower_http::follow_redirect::FollowRedirect;
use tower_http::follow_redirect::policy::{FilterCredentials, Limited, PolicyExt};
use tracing::debug;
use url::{Position, Url};

use super::dial::{HttpVersions, dialer, is_socks};
use super::proxy::ProxyVariables;
use super::{USER_AGENT_VALUE, address};
use crate::util::redact::{has_unescaped_login, hide_tokens_in_path};

/// After this many redirects, the last redirect is the answer.
const MAX_REDIRECTS: usize = 20;

/// An `http` or `https` URL. It displays without its login, query and fragment, which can hold a password or a token.
#[derive(Clone)]
pub struct WebUrl(Url);

/// It does not quote the URL, as there is no telling which part of that is secret.
#[derive(Debug, thiserror::Error)]
pub enum WebUrlError {
    #[error(transparent)]
    Malformed(#[from] url::ParseError),
    #[error("it does not begin with http:// or https://")]
    WrongScheme,
}

#[derive(Debug, thiserror::Error)]
#[error("it redirects to a URL that is neither http nor https")]
struct UnsupportedRedirect;

impl WebUrl {
    pub fn parse(text: &str) -> Result<Self, WebUrlError> {
        let url = Url::parse(text)?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(WebUrlError::WrongScheme);
        }
        Ok(Self(url))
    }
}

/// Hides what `Display` hides.
impl fmt::Debug for WebUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for WebUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if has_unescaped_login(self.0.as_str()) {
            return write!(f, "{}://***", self.0.scheme());
        }
        let host = &self.0[Position::BeforeHost..Position::AfterPort];
        write!(f, "{}://{host}{}", self.0.scheme(), hide_tokens_in_path(self.0.path()))
    }
}

/// Sends a GET, and trusts the system's certificates.
pub async fn get(url: &WebUrl, proxies: &ProxyVariables) -> Result<Response<Incoming>, BoxError> {
    WebClient { proxies: proxies.clone(), authorities: None }.get(url).await
}

#[derive(Clone)]
pub struct WebClient {
    pub proxies: ProxyVariables,
    /// The certificates to trust in place of the system's, in DER.
    pub authorities: Option<Vec<Vec<u8>>>,
}

impl WebClient {
    /// Follows redirects. The URL's login goes only to the URL's own origin.
    pub async fn get(&self, url: &WebUrl) -> Result<Response<Incoming>, BoxError> {
        let mut request = request(Method::GET, url);
        if let Some(authorization) = address::basic_authorization(&url.0[..Position::AfterPort].parse()?) {
            request = request.header(AUTHORIZATION, authorization);
        }
        let client = self.clone();
        let policy = Limited::new(MAX_REDIRECTS).and::<_, Full<Bytes>, BoxError>(FilterCredentials::new());
        let service = FollowRedirect::with_policy(service_fn(move |request| send(request, client.clone())), policy);
        log_reply(Method::GET, url, service.oneshot(request.body(Full::default())?)).await
    }

    /// Follows no redirect, since the form can hold credentials.
    pub async fn post_form(
        &self,
        url: &WebUrl,
        form: String,
        authorization: Option<HeaderValue>,
    ) -> Result<Response<Incoming>, BoxError> {
        let mut request = request(Method::POST, url).header(CONTENT_TYPE, "application/x-www-form-urlencoded");
        if let Some(authorization) = authorization {
            request = request.header(AUTHORIZATION, authorization);
        }
        log_reply(Method::POST, url, send(request.body(form.into())?, self.clone())).await
    }
}

fn request(method: Method, WebUrl(url): &WebUrl) -> http::request::Builder {
    Request::builder()
        .method(method)
        .uri(format!("{}://{}", url.scheme(), &url[Position::BeforeHost..Position::AfterQuery]))
        .header(USER_AGENT, USER_AGENT_VALUE)
        .header(ACCEPT, "*/*")
}

async fn log_reply(
    method: Method,
    url: &WebUrl,
    reply: impl Future<Output = Result<Response<Incoming>, BoxError>>,
) -> Result<Response<Incoming>, BoxError> {
    let began = Instant::now();
    let result = reply.await;
    let ms = began.elapsed().as_millis();
    match &result {
        Ok(response) => debug!(%method, %url, status = response.status().as_u16(), ms, "request"),
        Err(_) => debug!(%method, %url, ms, "request failed"),
    }
    result
}

/// Sends one request, on a connection of its own.
async fn send(mut request: Request<Full<Bytes>>, client: WebClient) -> Result<Response<Incoming>, BoxError> {
    let url = request.uri().clone();
    if !matches!(url.scheme_str(), Some("http" | "https")) {
        return Err(UnsupportedRedirect.into());
    }
    request.headers_mut().insert(HOST, address::host_and_port(&url).parse()?);
    let proxy = client.proxies.choose(&url)?;
    if let Some(proxy) = &proxy {
        debug!(proxy = %address::redacted(proxy), "using a proxy");
    }
    let (server, tunnel) = match proxy {
        // A proxy takes a plain request whole. Many allow a tunnel only to port 443.
        Some(proxy) if !is_https(&url) && !is_socks(&proxy) => {
            if let Some(authorization) = address::basic_authorization(&proxy) {
                request.headers_mut().insert(PROXY_AUTHORIZATION, authorization);
            }
            (proxy, None)
        }
        tunnel => {
            *request.uri_mut() = url.path_and_query().map_or("/", |path| path.as_str()).parse()?;
            (url, tunnel)
        }
    };
    let mut config = Config::new(server.clone());
    config.proxy_url = tunnel;
    config.root_cert = client.authorities;
    if !is_https(&server) {
        // Plain HTTP must also work on a system that has no certificates.
        config.root_cert = Some(Vec::new());
    }
    let socket = dialer(&config)?(HttpVersions::Http1).oneshot(server).await?;
    let (mut sender, connection) = http1::handshake(socket).await?;
    // It ends once the response has been read or dropped.
    tokio::spawn(connection);
    Ok(sender.send_request(request).await?)
}

fn is_https(url: &Uri) -> bool {
    url.scheme_str() == Some("https")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_shown_without_its_credentials() {
        let shown = |text| WebUrl::parse(text).map(|url| url.to_string());
        assert_eq!(shown("https://me:p@w@a.test:8/b@1/c.yaml?token=x#y").unwrap(), "https://a.test:8/b@1/c.yaml");
        assert_eq!(shown("https://me:pass/word@a.test").unwrap_err().to_string(), "invalid port number");
        assert_eq!(shown("https://me:12/34@a.test").unwrap(), "https://***");
        assert_eq!(shown("https://a.test/Zm9vYmFyMTIzNDU2Nzg5MGFiY2RlZmdo/b").unwrap(), "https://a.test/***/b");
        assert_eq!(format!("{:?}", WebUrl::parse("https://me:pw@a.test/?token=x").unwrap()), "https://a.test/");
    }
}
