//! The TLS settings of a connection. They accept and refuse the certificates that kubectl does.

mod certificate;
mod client_certificate;
mod explain;
mod key_share;
mod pem_data;
mod verifier;

use std::sync::Arc;

use kube::Config;
use kube::client::ConfigExt;
use kube::config::AuthInfo;
use rustls::ClientConfig;
use rustls::sign::SingleCertAndKey;
use tower::BoxError;

pub(super) use self::explain::explain;
use self::key_share::PreferX25519;
pub use self::pem_data::{PemError, certificates, data_or_file};
use self::verifier::Verifier;

pub fn client_config(config: &Config) -> Result<ClientConfig, BoxError> {
    // kube sets up the system's certificates and `insecure-skip-tls-verify`. Its checks of the rest differ from Go's.
    let mut for_kube = config.clone();
    for_kube.auth_info = AuthInfo::default();
    if config.root_cert.is_some() {
        for_kube.root_cert = Some(Vec::new());
    }
    let mut tls = for_kube.rustls_client_config()?;
    tls.kx_selector = &PreferX25519;
    let provider = tls.crypto_provider().clone();
    if let Some(authorities) = &config.root_cert
        && !config.accept_invalid_certs
    {
        let verifier = Verifier::new(authorities, provider.signature_verification_algorithms);
        tls.dangerous().set_certificate_verifier(Arc::new(verifier));
    }
    if let Some(certified_key) = client_certificate::load(&config.auth_info, &provider)? {
        tls.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(certified_key));
    }
    Ok(tls)
}
