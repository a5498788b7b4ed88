//! Puts kube's addressing and login on top of our own connections.
//!
//! kube's own stack has only HTTP/1.1, and leaves Nagle's algorithm on, which delays a new connection's request by 40
//! ms.

use std::env;

use http::Request;
use http::header::AUTHORIZATION;
use kube::client::{Body, ConfigExt};
use kube::{Client, Config};
use tower::{BoxError, ServiceBuilder};
use tower_http::decompression::DecompressionLayer;

use super::pool::Pool;
use crate::net::dial::{HttpVersions, dialer};
use crate::net::proxy::is_loopback;

#[derive(Debug, thiserror::Error)]
#[error("a user or group to impersonate has a character that is not allowed in a header")]
struct InvalidImpersonation;

pub fn build(config: &Config) -> Result<Client, BoxError> {
    // kubectl's switch, for a gateway that offers HTTP/2 and gets it wrong.
    let versions = if env::var_os("DISABLE_HTTP2").is_some_and(|value| !value.is_empty()) {
        HttpVersions::Http1
    } else {
        HttpVersions::Both
    };
    let pool = Pool::new(dialer(config)?, versions);
    // On loopback, compressing a list takes longer than sending it whole.
    let compresses = !config.disable_compression && !is_loopback(&config.cluster_url);
    let url_login = config.headers.iter().find(|(name, _)| name == AUTHORIZATION).map(|(_, value)| value.clone());
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .layer(DecompressionLayer::new().no_br().no_deflate().no_zstd().gzip(compresses))
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer().map_err(|_| InvalidImpersonation)?)
        .service_fn(move |mut request: Request<Body>| {
            // As in kubectl, a login in the server's URL is sent in place of the user's token.
            if let Some(login) = &url_login {
                request.headers_mut().insert(AUTHORIZATION, login.clone());
            }
            pool.clone().send(request)
        });
    Ok(Client::new(service, &config.default_namespace))
}
