//! Loads a user's client certificate and its key.
//!
//! rustls's own loader refuses an X.509 v1 certificate, which is what OpenSSL before 3.2 makes by default.

use kube::config::AuthInfo;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::PrivateKeyDer;
use rustls::sign::CertifiedKey;
use secrecy::ExposeSecret;

use super::certificate::Certificate;
use super::{certificates, data_or_file, pem_blocks};

/// As in kubectl, a key with no certificate is ignored.
pub fn load(user: &AuthInfo, provider: &CryptoProvider) -> Result<Option<CertifiedKey>, String> {
    let bad_certificate = |reason: String| format!("the client certificate cannot be used: {reason}");
    let bad_key = |reason: &str| format!("the client key cannot be used: {reason}");
    let chain = data_or_file(user.client_certificate_data.as_deref(), user.client_certificate.as_deref());
    let Some(chain) = chain.map_err(bad_certificate)? else { return Ok(None) };
    let chain = certificates(&chain).map_err(bad_certificate)?;
    let certificate = chain.first().and_then(|der| Certificate::parse(der));
    if certificate.as_ref().is_some_and(Certificate::has_p521_key) {
        return Err(bad_key("it is a P-521 key, which is not supported; use P-256, P-384, RSA or Ed25519"));
    }

    let key = data_or_file(user.client_key_data.as_ref().map(ExposeSecret::expose_secret), user.client_key.as_deref());
    let key = key.map_err(|reason| bad_key(&reason))?.ok_or("the client certificate has no client-key")?;
    let key = provider.key_provider.load_private_key(private_key(&key).map_err(bad_key)?).map_err(|_| {
        bad_key("only RSA of 2048 to 4096 bits, Ed25519, and P-256 or P-384 with its public part are supported")
    })?;
    // A certificate that does not parse here is left for the server to judge.
    if let Some(certificate) = certificate
        && key.public_key().as_deref() != certificate.public_key().as_deref()
    {
        return Err(bad_key("it does not belong to the client certificate"));
    }
    Ok(Some(CertifiedKey::new(chain.into_iter().map(Into::into).collect(), key)))
}

/// As in Go, the first key counts, and its content and not its label says whether it is PKCS #1, PKCS #8 or SEC 1.
fn private_key(text: &[u8]) -> Result<PrivateKeyDer<'static>, &'static str> {
    let block = pem_blocks(text).into_iter().find(|block| block.tag().ends_with("PRIVATE KEY"));
    let block = block.ok_or("it holds no private key in PEM")?;
    if block.tag().starts_with("ENCRYPTED") || block.headers().get("DEK-Info").is_some() {
        return Err("it is encrypted");
    }
    PrivateKeyDer::try_from(block.into_contents()).map_err(|_| "it is not in PKCS #1, PKCS #8 or SEC 1")
}
