//! Plain messages for the errors of rustls.

use rustls::{AlertDescription, CertificateError};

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
