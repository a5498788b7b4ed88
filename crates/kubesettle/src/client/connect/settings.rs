//! Turns a kubeconfig's cluster and user into the client's settings.
//!
//! kube can do that too, but it also chooses the proxy: it lets `NO_PROXY` overrule `proxy-url`, and fails on entries
//! in `NO_PROXY` that kubectl accepts.

use http::Uri;
use http::header::AUTHORIZATION;
use kube::Config;
use kube::config::{AuthInfo, Cluster, ExecAuthCluster};

use super::error::ConfigError;
use crate::net::address::{self, AddressError};
use crate::net::{proxy, tls};

pub fn to_config(mut cluster: Cluster, mut user: AuthInfo, namespace: Option<String>) -> Result<Config, ConfigError> {
    let server = cluster.server.as_deref().ok_or(ConfigError::NoServer)?;
    let mut config = for_server(server).map_err(ConfigError::Server)?;
    config.accept_invalid_certs = cluster.insecure_skip_tls_verify.unwrap_or_default();

    let server = address::redacted(&config.cluster_url);
    let bad_authority = |reason| ConfigError::Authority { server: server.clone(), reason };
    let data = cluster.certificate_authority_data.take();
    let file = cluster.certificate_authority.take();
    let mut authority = tls::data_or_file(data.as_deref(), file.as_deref()).map_err(bad_authority)?;
    // As in kubectl, an empty file leaves the system's certificates in force.
    authority.take_if(|content| content.is_empty());
    config.root_cert = authority.as_deref().map(tls::certificates).transpose().map_err(bad_authority)?;
    if authority.is_some() && config.accept_invalid_certs && config.cluster_url.scheme_str() == Some("https") {
        return Err(ConfigError::AuthorityAndInsecure { server });
    }

    if let Some(plugin) = user.exec.as_mut().filter(|plugin| plugin.provide_cluster_info) {
        let mut for_plugin = ExecAuthCluster::try_from(&cluster).map_err(|error| ConfigError::Kube(Box::new(error)))?;
        for_plugin.certificate_authority_data = authority;
        plugin.cluster = Some(for_plugin);
    }
    let proxy = cluster.proxy_url.as_deref().map(proxy::parse).transpose();
    config.proxy_url = proxy.map_err(ConfigError::ProxyUrl)?;
    config.default_namespace = namespace.unwrap_or(config.default_namespace);
    config.disable_compression = cluster.disable_compression.unwrap_or_default();
    config.tls_server_name = cluster.tls_server_name;
    config.auth_info = user;
    Ok(config)
}

/// The URL of the result has no login and no query.
fn for_server(server: &str) -> Result<Config, AddressError> {
    let url = address::parse(server)?;
    let Some(scheme @ ("https" | "http")) = url.scheme_str() else {
        return Err(AddressError::WrongScheme { expected: "https://" });
    };
    let bare = Uri::builder().scheme(scheme).authority(address::host_and_port(&url)).path_and_query(url.path());
    let mut config = Config::new(bare.build().map_err(|_| AddressError::Malformed)?);
    config.headers.extend(address::basic_authorization(&url).map(|value| (AUTHORIZATION, value)));
    Ok(config)
}
