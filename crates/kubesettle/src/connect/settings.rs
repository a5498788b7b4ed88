//! Turns a kubeconfig's cluster and user into the client's settings.
//!
//! kube can do that too, but it also chooses the proxy: it lets `NO_PROXY` overrule `proxy-url`, and fails on entries
//! in `NO_PROXY` that kubectl accepts.

use http::Uri;
use kube::Config;
use kube::config::{AuthInfo, Cluster, ExecAuthCluster};

use super::proxy;

/// An error continues a sentence about the kubeconfig.
pub fn of(cluster: Cluster, mut user: AuthInfo, namespace: Option<String>) -> Result<Config, String> {
    let address = cluster.server.as_deref().ok_or("gives no server")?;
    let server: Uri =
        address.parse().map_err(|error| format!("gives the server {address}, which is no URL: {error}"))?;
    if !matches!(server.scheme_str(), Some("https" | "http")) {
        return Err(format!("gives the server {server}, which does not begin with https://"));
    }
    let bad_authority =
        |fault: String| format!("has a certificate authority for {address} that cannot be used: {fault}");
    // This also reads the certificates, from the file or from the kubeconfig itself.
    let for_plugins = ExecAuthCluster::try_from(&cluster).map_err(|error| bad_authority(causes(&error)))?;
    let mut config = Config::new(server);
    config.root_cert =
        for_plugins.certificate_authority_data.as_deref().map(certificates).transpose().map_err(bad_authority)?;
    if let Some(plugin) = user.exec.as_mut().filter(|plugin| plugin.provide_cluster_info) {
        plugin.cluster = Some(for_plugins);
    }
    let proxy = cluster.proxy_url.as_deref().filter(|url| !url.is_empty());
    config.proxy_url = proxy.map(proxy::parse).transpose().map_err(|fault| format!("has a proxy-url that {fault}"))?;
    config.default_namespace = namespace.unwrap_or(config.default_namespace);
    config.accept_invalid_certs = cluster.insecure_skip_tls_verify.unwrap_or_default();
    config.disable_compression = cluster.disable_compression.unwrap_or_default();
    (config.tls_server_name, config.auth_info) = (cluster.tls_server_name.filter(|name| !name.is_empty()), user);
    Ok(config)
}

/// The outermost error says only that loading failed, and the next names the file.
fn causes(error: &dyn std::error::Error) -> String {
    error.source().unwrap_or(error).to_string()
}

fn certificates(bundle: &[u8]) -> Result<Vec<Vec<u8>>, String> {
    let blocks = pem::parse_many(bundle).map_err(|error| error.to_string())?;
    let all: Vec<_> = blocks.into_iter().filter(|it| it.tag() == "CERTIFICATE").map(pem::Pem::into_contents).collect();
    if all.is_empty() { Err("it holds no certificate in PEM".to_owned()) } else { Ok(all) }
}
