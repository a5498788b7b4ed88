//! The TLS settings of a connection. They accept and refuse the certificates that kubectl does.

mod certificate;
mod client_certificate;
mod verifier;

use std::path::Path;
use std::sync::Arc;

use kube::Config;
use kube::client::ConfigExt;
use kube::config::AuthInfo;
use rustls::sign::SingleCertAndKey;
use rustls::{AlertDescription, CertificateError, ClientConfig};
use tower::BoxError;

use self::verifier::Verifier;
use crate::util::redact::credential_path;
use crate::yaml::{decode_base64, read_stream};

pub fn client_config(config: &Config) -> Result<ClientConfig, BoxError> {
    // kube sets up the system's certificates and `insecure-skip-tls-verify`. Its checks of the rest differ from Go's.
    let mut for_kube = config.clone();
    for_kube.auth_info = AuthInfo::default();
    if config.root_cert.is_some() {
        for_kube.root_cert = Some(Vec::new());
    }
    let mut tls = for_kube.rustls_client_config()?;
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

/// The content of a pair of fields such as `client-key-data` and `client-key`. The data wins over the file.
pub fn data_or_file(data: Option<&str>, file: Option<&str>) -> Result<Option<Vec<u8>>, String> {
    match (data, file.map(Path::new)) {
        (Some(data), _) => decode_base64(data).map(Some).ok_or_else(|| "its data is not base64".to_owned()),
        (None, Some(file)) => match std::fs::File::open(file).and_then(read_stream) {
            Ok(content) => Ok(Some(content)),
            Err(error) => Err(format!("cannot read {}: {error}", credential_path(file))),
        },
        (None, None) => Ok(None),
    }
}

/// The certificates in some PEM, in DER. There is at least one.
pub fn certificates(text: &[u8]) -> Result<Vec<Vec<u8>>, String> {
    let blocks = pem_blocks(text).into_iter().filter(|block| block.tag() == "CERTIFICATE");
    let all: Vec<_> = blocks.map(pem::Pem::into_contents).collect();
    if all.is_empty() { Err("it holds no certificate in PEM".to_owned()) } else { Ok(all) }
}

/// As in Go, a damaged block is skipped.
fn pem_blocks(text: &[u8]) -> Vec<pem::Pem> {
    let starts = memchr::memmem::find_iter(text, b"-----BEGIN ");
    let ends = starts.clone().skip(1).chain([text.len()]);
    starts.zip(ends).filter_map(|(start, end)| pem::parse(&text[start..end]).ok()).collect()
}

/// Says what rustls means, where its own words do not lead to the cause.
pub fn explain(error: &rustls::Error) -> String {
    match error {
        rustls::Error::Other(reason) => format!("invalid peer certificate: {reason}"),
        rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer) => {
            "invalid peer certificate: it is signed by an unknown authority".to_owned()
        }
        rustls::Error::InvalidCertificate(CertificateError::InvalidPurpose) => {
            "invalid peer certificate: it is not for server authentication".to_owned()
        }
        rustls::Error::InvalidCertificate(CertificateError::BadSignature) => {
            "invalid peer certificate: a signature is wrong, as from another authority of the same name, \
             or is by an RSA key of under 2048 bits"
                .to_owned()
        }
        rustls::Error::InvalidCertificate(
            CertificateError::UnsupportedSignatureAlgorithmContext { .. }
            | CertificateError::UnsupportedSignatureAlgorithmForPublicKeyContext { .. },
        ) => "invalid peer certificate: its chain has a signature that is not supported, \
              such as one with SHA-1, by a P-521 key, or ECDSA with SHA-512"
            .to_owned(),
        // The server ends the handshake before it shows a certificate that we have no algorithm for.
        rustls::Error::AlertReceived(AlertDescription::HandshakeFailure) => {
            "the server refused the TLS handshake; it may need a client certificate, \
             or have a P-521 key, which is not supported"
                .to_owned()
        }
        other => other.to_string(),
    }
}
