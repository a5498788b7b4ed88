//! Opens one connection to the server, through a proxy if there is one.

use std::sync::Arc;
use std::time::{Duration, Instant};

use http::Uri;
use hyper_rustls::builderstates::WantsProtocols1;
use hyper_rustls::{FixedServerNameResolver, HttpsConnectorBuilder, MaybeHttpsStream};
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::legacy::connect::{Connection, HttpConnector};
use hyper_util::rt::TokioIo;
use kube::Config;
use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use tokio::net::TcpStream;
use tower::timeout::Timeout;
use tower::timeout::error::Elapsed;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceExt, service_fn};
use tracing::debug;

use super::{address, root_cause, tls};

/// The time for the server, or a proxy on its behalf, to accept the connection.
const CONNECT_LIMIT: Duration = Duration::from_secs(5);
/// The time for the connection and the TLS handshake, to which kubectl gives 10 s.
pub const HANDSHAKE_LIMIT: Duration = Duration::from_secs(15);

#[derive(Debug, thiserror::Error)]
#[error("no connection was made within {CONNECT_LIMIT:?}")]
struct ConnectTimeout;

/// The server has accepted the connection, and has not finished the handshake.
#[derive(Debug, thiserror::Error)]
#[error("the TLS handshake has not finished")]
pub struct SlowHandshake;

/// A socket to the server or to a proxy. Only a socket to a proxy can have TLS of its own.
type Socket = MaybeHttpsStream<TokioIo<TcpStream>>;
pub type Connector = BoxCloneSyncService<Uri, MaybeHttpsStream<Socket>, BoxError>;
/// Makes a connector that offers the given versions of HTTP.
pub type Dialer = Arc<dyn Fn(HttpVersions) -> Connector + Send + Sync>;

/// The versions of HTTP that the server may choose from.
#[derive(Clone, Copy, PartialEq)]
pub enum HttpVersions {
    Http1,
    Both,
}

pub fn dialer(config: &Config) -> Result<Dialer, BoxError> {
    let tls = tls::client_config(config)?;
    let server_name = config.tls_server_name.clone().map(ServerName::try_from).transpose()?;
    let route = route(config, connector_builder(&tls, server_name.as_ref()));
    let route = Timeout::new(route, CONNECT_LIMIT)
        .map_err(|error: BoxError| if error.is::<Elapsed>() { ConnectTimeout.into() } else { error });
    Ok(Arc::new(move |versions| {
        let builder = connector_builder(&tls, server_name.as_ref());
        let secure = match versions {
            HttpVersions::Http1 => builder.enable_http1().wrap_connector(route.clone()),
            HttpVersions::Both => builder.enable_all_versions().wrap_connector(route.clone()),
        };
        let explain = |error: BoxError| if error.is::<Elapsed>() { SlowHandshake.into() } else { error };
        let connector = Connector::new(Timeout::new(secure, HANDSHAKE_LIMIT).map_err(explain));
        Connector::new(service_fn(move |url| connect_and_log(connector.clone(), url)))
    }))
}

fn connector_builder(tls: &ClientConfig, name: Option<&ServerName<'static>>) -> HttpsConnectorBuilder<WantsProtocols1> {
    let builder = HttpsConnectorBuilder::new().with_tls_config(tls.clone()).https_or_http();
    match name {
        Some(name) => builder.with_server_name_resolver(FixedServerNameResolver::new(name.clone())),
        None => builder,
    }
}

async fn connect_and_log(connector: Connector, url: Uri) -> Result<MaybeHttpsStream<Socket>, BoxError> {
    let began = Instant::now();
    let result = connector.oneshot(url.clone()).await;
    let host = address::host_and_port(&url);
    let ms = began.elapsed().as_millis();
    match &result {
        Ok(stream) => debug!(%host, http2 = stream.connected().is_negotiated_h2(), ms, "connected"),
        Err(error) => debug!(%host, ms, reason = root_cause(&**error), "cannot connect"),
    }
    result
}

/// Opens the socket, directly or through the proxy.
///
/// As in kubectl, a proxy that has TLS is verified with the server's settings, which `for_proxy` has.
fn route(
    config: &Config,
    for_proxy: HttpsConnectorBuilder<WantsProtocols1>,
) -> BoxCloneSyncService<Uri, Socket, BoxError> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    let Some(proxy) = config.proxy_url.clone() else {
        return BoxCloneSyncService::new(tcp.map_response(Socket::from).map_err(BoxError::from));
    };
    if is_socks(&proxy) {
        let socks = match address::login(&proxy) {
            Some((user, password)) => SocksV5::new(proxy, tcp).with_auth(user, password),
            None => SocksV5::new(proxy, tcp),
        };
        return BoxCloneSyncService::new(socks.map_response(Socket::from).map_err(BoxError::from));
    }
    let authorization = address::basic_authorization(&proxy);
    let tunnel = Tunnel::new(proxy, for_proxy.enable_http1().wrap_connector(tcp));
    let tunnel = match authorization {
        Some(authorization) => tunnel.with_auth(authorization),
        None => tunnel,
    };
    BoxCloneSyncService::new(tunnel.map_err(BoxError::from))
}

pub fn is_socks(proxy: &Uri) -> bool {
    matches!(proxy.scheme_str(), Some("socks5" | "socks5h"))
}
