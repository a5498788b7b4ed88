//! Loads a user's client certificate and its key.
//!
//! rustls's own loader refuses an X.509 v1 certificate, which is what OpenSSL before 3.2 makes by default.

use kube::config::AuthInfo;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::PrivateKeyDer;
use rustls::sign::CertifiedKey;
use secrecy::ExposeSecret;

use super::certificate::Certificate;
use super::pem_data::{PemError, certificates, data_or_file, pem_blocks};

#[derive(Debug, thiserror::Error)]
pub enum ClientCertificateError {
    #[error("the client certificate cannot be used: {0}")]
    Certificate(PemError),
    #[error("the client certificate has no client-key")]
    NoKey,
    #[error("the client key cannot be used: {0}")]
    Key(KeyError),
}

#[derive(Debug, thiserror::Error)]
pub enum KeyError {
    #[error(transparent)]
    Pem(#[from] PemError),
    #[error("it holds no private key in PEM")]
    Missing,
    #[error("it is encrypted")]
    Encrypted,
    #[error("it is not in PKCS #1, PKCS #8 or SEC 1")]
    UnknownFormat,
    #[error("it is a P-521 key, which is not supported; use P-256, P-384, RSA or Ed25519")]
    P521,
    #[error("only RSA of 2048 to 4096 bits, Ed25519, and P-256 or P-384 with its public part are supported")]
    UnsupportedAlgorithm,
    #[error("it does not belong to the client certificate")]
    Mismatch,
}

/// By hand, as `#[from]` would make the `KeyError` a source, and only the innermost source is shown.
impl From<KeyError> for ClientCertificateError {
    fn from(error: KeyError) -> Self {
        Self::Key(error)
    }
}

/// As in kubectl, a key with no certificate is ignored.
pub fn load(user: &AuthInfo, provider: &CryptoProvider) -> Result<Option<CertifiedKey>, ClientCertificateError> {
    let chain = data_or_file(user.client_certificate_data.as_deref(), user.client_certificate.as_deref());
    let Some(chain) = chain.map_err(ClientCertificateError::Certificate)? else { return Ok(None) };
    let chain = certificates(&chain).map_err(ClientCertificateError::Certificate)?;
    let certificate = chain.first().and_then(|der| Certificate::parse(der));
    if certificate.as_ref().is_some_and(Certificate::has_p521_key) {
        return Err(KeyError::P521.into());
    }

    let key = data_or_file(user.client_key_data.as_ref().map(ExposeSecret::expose_secret), user.client_key.as_deref());
    let key = key.map_err(KeyError::Pem)?.ok_or(ClientCertificateError::NoKey)?;
    let key = provider.key_provider.load_private_key(private_key(&key)?).map_err(|_| KeyError::UnsupportedAlgorithm)?;
    // A certificate that does not parse here is left for the server to check.
    if let Some(certificate) = certificate
        && key.public_key().as_deref() != certificate.public_key().as_deref()
    {
        return Err(KeyError::Mismatch.into());
    }
    Ok(Some(CertifiedKey::new(chain.into_iter().map(Into::into).collect(), key)))
}

/// As in Go, the first key counts, and its content and not its label says whether it is PKCS #1, PKCS #8 or SEC 1.
fn private_key(text: &[u8]) -> Result<PrivateKeyDer<'static>, KeyError> {
    let block = pem_blocks(text).into_iter().find(|block| block.tag().ends_with("PRIVATE KEY"));
    let block = block.ok_or(KeyError::Missing)?;
    if block.tag().starts_with("ENCRYPTED") || block.headers().get("DEK-Info").is_some() {
        return Err(KeyError::Encrypted);
    }
    PrivateKeyDer::try_from(block.into_contents()).map_err(|_| KeyError::UnknownFormat)
}
