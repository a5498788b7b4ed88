//! Writes our cluster and our login as a kubeconfig, for another program.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::AUTHORIZATION;
use kube::Config;
use serde_json::{Value, json};

use super::credentials::Grant;

/// The kubeconfig has our current credentials, so the other program runs no plugin and uses up no OIDC refresh token.
pub fn to_kubeconfig(config: &Config, grant: &Grant) -> Value {
    let as_pem = |der: &Vec<u8>| pem::encode(&pem::Pem::new("CERTIFICATE", der.clone()));
    let authority =
        config.root_cert.as_ref().map(|all| BASE64_STANDARD.encode(String::from_iter(all.iter().map(as_pem))));
    let cluster = json!({
        "server": config.cluster_url.to_string(),
        "certificate-authority-data": authority,
        "insecure-skip-tls-verify": config.accept_invalid_certs,
        "tls-server-name": config.tls_server_name,
        "proxy-url": config.proxy_url.as_ref().map(ToString::to_string),
        "disable-compression": config.disable_compression,
    });

    let mut user = json!(config.auth_info);
    if let Some((certificate, key)) = &grant.identity {
        user["client-certificate-data"] = BASE64_STANDARD.encode(certificate).into();
        user["client-key-data"] = BASE64_STANDARD.encode(key).into();
    }
    if let Some((name, password)) = login_in_url(config) {
        user["username"] = name.into();
        user["password"] = password.into();
    } else if let Some(token) = &grant.token {
        user["token"] = token.trim().into();
    }
    json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "kubesettle",
        "contexts": [{"name": "kubesettle", "context": {"cluster": "kubesettle", "user": "kubesettle"}}],
        "clusters": [{"name": "kubesettle", "cluster": cluster}],
        "users": [{"name": "kubesettle", "user": user}],
    })
}

/// The name and password that the server's URL had. They have become a header.
fn login_in_url(config: &Config) -> Option<(String, String)> {
    let (_, header) = config.headers.iter().find(|(name, _)| name == AUTHORIZATION)?;
    let login = BASE64_STANDARD.decode(header.to_str().ok()?.strip_prefix("Basic ")?).ok()?;
    let (name, password) = str::from_utf8(&login).ok()?.split_once(':')?;
    Some((name.to_owned(), password.to_owned()))
}
