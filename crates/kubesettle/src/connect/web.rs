//! Requests to web servers other than the cluster. They get the system's certificates, and none of the kubeconfig.

use std::error::Error;
use std::fmt;

use bytes::Bytes;
use http::header::{ACCEPT, AUTHORIZATION, HOST, PROXY_AUTHORIZATION, USER_AGENT};
use http::{Request, Response, Uri};
use http_body_util::Empty;
use hyper::body::Incoming;
use hyper::client::conn::http1;
use kube::Config;
use tower::{BoxError, ServiceExt, service_fn};
use tower_http::follow_redirect::FollowRedirect;
use tower_http::follow_redirect::policy::{FilterCredentials, Limited, PolicyExt};
use url::{Position, Url};

use super::dial::{Offer, basic_authorization, dialler, is_socks};
use super::proxy;
pub use super::proxy::Variables as ProxyVariables;

/// After this many, the last redirect is the answer.
const MAX_REDIRECTS: usize = 20;

/// An `http` or `https` URL. It displays without its login, query and fragment, which can hold a password or a token.
pub struct WebUrl(Url);

impl WebUrl {
    /// An error does not quote the text, as there is no telling which part of it is secret.
    pub fn parse(text: &str) -> Result<Self, String> {
        let url = Url::parse(text).map_err(|error| error.to_string())?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err("it does not begin with http:// or https://".to_owned());
        }
        Ok(Self(url))
    }
}

impl fmt::Display for WebUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}", self.0.scheme(), &self.0[Position::BeforeHost..Position::AfterPath])
    }
}

/// Sends a GET and follows redirects. The URL's login goes only to the URL's own origin.
pub async fn get(WebUrl(url): &WebUrl, proxies: &ProxyVariables) -> Result<Response<Incoming>, BoxError> {
    let mut request = Request::get(format!("{}://{}", url.scheme(), &url[Position::BeforeHost..Position::AfterQuery]))
        .header(USER_AGENT, concat!("kubesettle/", env!("CARGO_PKG_VERSION")))
        .header(ACCEPT, "*/*");
    if let Some(authorization) = basic_authorization(&url[..Position::AfterPort].parse()?)? {
        request = request.header(AUTHORIZATION, authorization);
    }
    let proxies = proxies.clone();
    let policy = Limited::new(MAX_REDIRECTS).and::<_, Empty<Bytes>, BoxError>(FilterCredentials::new());
    let client = FollowRedirect::with_policy(service_fn(move |request| send(request, proxies.clone())), policy);
    client.oneshot(request.body(Empty::new())?).await
}

/// Sends one request, on a connection of its own.
async fn send(mut request: Request<Empty<Bytes>>, proxies: ProxyVariables) -> Result<Response<Incoming>, BoxError> {
    let url = request.uri().clone();
    if !matches!(url.scheme_str(), Some("http" | "https")) {
        return Err("it redirects to a URL that is neither http nor https".into());
    }
    request.headers_mut().insert(HOST, proxy::address(&url).parse()?);
    let (server, tunnel) = match proxies.choose(&url)? {
        // A proxy takes a plain request whole. Many allow a tunnel only to port 443.
        Some(proxy) if !is_https(&url) && !is_socks(&proxy) => {
            if let Some(authorization) = basic_authorization(&proxy)? {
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
    if !is_https(&server) {
        // Plain HTTP must also work on a system that has no certificates.
        config.root_cert = Some(Vec::new());
    }
    let socket = dialler(&config)?(Offer::Http1).oneshot(server).await?;
    let (mut sender, connection) = http1::handshake(socket).await?;
    // It ends once the response has been read or dropped.
    tokio::spawn(connection);
    Ok(sender.send_request(request).await?)
}

fn is_https(url: &Uri) -> bool {
    url.scheme_str() == Some("https")
}

/// The error with its causes, which say more than the error itself.
pub fn explain(error: &(dyn Error + 'static)) -> String {
    let mut causes: Vec<_> =
        std::iter::successors(Some(error), |&error| error.source()).map(|it| it.to_string()).collect();
    causes.dedup();
    causes.join(": ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_shown_without_its_credentials() {
        let shown = |text| WebUrl::parse(text).map(|url| url.to_string());
        assert_eq!(shown("https://me:p@w@a.test:8/b@1/c.yaml?token=x#y").unwrap(), "https://a.test:8/b@1/c.yaml");
        assert_eq!(shown("https://me:pass/word@a.test").unwrap_err(), "invalid port number");
    }
}
