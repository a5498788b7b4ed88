//! Opens one connection to the server, through a proxy if there is one.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderValue, Uri};
use hyper_rustls::{FixedServerNameResolver, HttpsConnectorBuilder, MaybeHttpsStream};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::rt::TokioIo;
use kube::Config;
use kube::client::ConfigExt;
use percent_encoding::percent_decode_str;
use tokio::net::TcpStream;
use tower::timeout::Timeout;
use tower::timeout::error::Elapsed;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceExt};

/// For the server, or a proxy on its behalf, to accept the connection.
const CONNECT_LIMIT: Duration = Duration::from_secs(5);
/// For that and the TLS handshake, to which kubectl gives 10 s.
pub const HANDSHAKE_LIMIT: Duration = Duration::from_secs(15);

/// The server has accepted the connection, and has not finished the handshake.
#[derive(Debug, thiserror::Error)]
#[error("the TLS handshake has not finished")]
pub struct SlowHandshake;

/// To the server or to a proxy. Only one to a proxy can have TLS of its own.
type Socket = MaybeHttpsStream<TokioIo<TcpStream>>;
pub type Connector = BoxCloneSyncService<Uri, MaybeHttpsStream<Socket>, BoxError>;
pub type Dialler = Arc<dyn Fn(Offer) -> Connector + Send + Sync>;

/// The versions of HTTP that the server may choose from.
#[derive(Clone, Copy, PartialEq)]
pub enum Offer {
    Http1,
    Both,
}

pub fn dialler(config: &Config) -> Result<Dialler, BoxError> {
    let route = Timeout::new(route(config)?, CONNECT_LIMIT).map_err(|error: BoxError| {
        if error.is::<Elapsed>() { format!("no connection came about in {CONNECT_LIMIT:?}").into() } else { error }
    });
    let tls = config.rustls_client_config()?;
    let server_name = config.tls_server_name.clone().map(TryInto::try_into).transpose()?;
    Ok(Arc::new(move |offer| {
        let builder = HttpsConnectorBuilder::new().with_tls_config(tls.clone()).https_or_http();
        let builder = match server_name.clone() {
            Some(name) => builder.with_server_name_resolver(FixedServerNameResolver::new(name)),
            None => builder,
        };
        let secure = match offer {
            Offer::Http1 => builder.enable_http1().wrap_connector(route.clone()),
            Offer::Both => builder.enable_all_versions().wrap_connector(route.clone()),
        };
        let explain = |error: BoxError| if error.is::<Elapsed>() { SlowHandshake.into() } else { error };
        Connector::new(Timeout::new(secure, HANDSHAKE_LIMIT).map_err(explain))
    }))
}

fn route(config: &Config) -> Result<BoxCloneSyncService<Uri, Socket, BoxError>, BoxError> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    let Some(proxy) = config.proxy_url.clone() else {
        return Ok(BoxCloneSyncService::new(tcp.map_response(Socket::from).map_err(BoxError::from)));
    };
    if is_socks(&proxy) {
        let socks = match login(&proxy) {
            Some((user, password)) => SocksV5::new(proxy, tcp).with_auth(user, password),
            None => SocksV5::new(proxy, tcp),
        };
        return Ok(BoxCloneSyncService::new(socks.map_response(Socket::from).map_err(BoxError::from)));
    }
    let authorization = basic_authorization(&proxy)?;
    let tunnel = Tunnel::new(proxy, config.rustls_https_connector_with_connector(tcp)?);
    let tunnel = match authorization {
        Some(authorization) => tunnel.with_auth(authorization),
        None => tunnel,
    };
    Ok(BoxCloneSyncService::new(tunnel.map_err(BoxError::from)))
}

pub fn is_socks(proxy: &Uri) -> bool {
    matches!(proxy.scheme_str(), Some("socks5" | "socks5h"))
}

/// The user and the password that a URL has before its host.
fn login(url: &Uri) -> Option<(String, String)> {
    let (login, _) = url.authority()?.as_str().rsplit_once('@')?;
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    Some((decode(user), decode(password)))
}

/// The header value for the login in a URL, if it has one.
pub fn basic_authorization(url: &Uri) -> Result<Option<HeaderValue>, BoxError> {
    let Some((user, password)) = login(url) else { return Ok(None) };
    Ok(Some(HeaderValue::try_from(format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}"))))?))
}
