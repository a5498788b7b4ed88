//! Verifies a server's certificate against a kubeconfig's authorities, as `Verify` in Go's crypto/x509/verify.go does.
//!
//! rustls alone differs in both directions. It does not trust a certificate for being among the authorities, and
//! refuses a server's that is marked as a CA. And it lets any authority sign, even one that has expired or is no CA.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, OtherError, RootCertStore, SignatureScheme};

use super::certificate::Certificate;

/// rustls builds no chain with more intermediates than this.
const MAX_INTERMEDIATES: usize = 6;

#[derive(Debug)]
pub struct Verifier {
    authorities: Vec<Authority>,
    algorithms: WebPkiSupportedAlgorithms,
}

#[derive(Debug)]
struct Authority {
    der: CertificateDer<'static>,
    /// `None` if it has something that only Go and rustls can parse, such as a date before 1970.
    certificate: Option<Certificate>,
}

/// Why an authority cannot be used to verify a server.
#[derive(Clone, Copy, Debug, thiserror::Error)]
enum Defect {
    #[error("has expired or is not valid yet")]
    NotValidNow,
    #[error("is not allowed to sign certificates")]
    MayNotSign,
    #[error("is not for server authentication")]
    NotForServers,
    #[error("has a P-521 key, which is not supported")]
    P521Key,
}

/// The reasons to refuse a server's certificate that rustls has no error for.
#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error("its certificate authority {0}")]
    Authority(Defect),
    #[error("it is marked as a CA, and is neither among the authorities nor signed by one")]
    UntrustedCa,
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::Other(OtherError(Arc::new(refusal)))
    }
}

impl Authority {
    fn defect(&self, now: UnixTime) -> Option<Defect> {
        let certificate = self.certificate.as_ref()?;
        if certificate.check_validity(now).is_err() {
            return Some(Defect::NotValidNow);
        }
        if !certificate.may_sign_certificates() {
            return Some(Defect::MayNotSign);
        }
        if !certificate.allows_server_auth() {
            return Some(Defect::NotForServers);
        }
        if certificate.has_p521_key() {
            return Some(Defect::P521Key);
        }
        None
    }
}

impl Verifier {
    pub fn new(authorities: &[Vec<u8>], algorithms: WebPkiSupportedAlgorithms) -> Self {
        let parse = |der: &Vec<u8>| Authority { certificate: Certificate::parse(der), der: der.clone().into() };
        Self { authorities: authorities.iter().map(parse).collect(), algorithms }
    }

    fn usable_authorities(&self, now: UnixTime) -> impl Iterator<Item = &Authority> {
        self.authorities.iter().filter(move |authority| authority.defect(now).is_none())
    }

    /// Whether the certificate is trusted with no chain that rustls would accept.
    fn trusts_directly(&self, der: &CertificateDer<'_>, certificate: &Certificate, now: UnixTime) -> bool {
        if self.authorities.iter().any(|authority| authority.der == *der) {
            return true;
        }
        // `openssl req -x509 -CA` marks what it issues as a CA. Only rustls can apply name constraints.
        let mut issuers = self.usable_authorities(now).filter_map(|authority| authority.certificate.as_ref());
        certificate.is_marked_as_ca()
            && issuers
                .any(|issuer| !issuer.has_name_constraints() && certificate.is_signed_by(issuer, self.algorithms.all))
    }

    /// rustls ignores the path length of an authority, so each is tried only with as many intermediates as it allows.
    fn verify_chain(
        &self,
        end_entity: &ParsedCertificate<'_>,
        intermediates: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<(), Error> {
        let verify_with = |count: usize| {
            let allows = |authority: &&Authority| {
                authority.certificate.as_ref().is_none_or(|certificate| certificate.allows_intermediates(count))
            };
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(
                self.usable_authorities(now).filter(allows).map(|authority| authority.der.clone()),
            );
            let intermediates = &intermediates[..count];
            verify_server_cert_signed_by_trust_anchor(end_entity, &roots, intermediates, now, self.algorithms.all)
        };
        if (0..intermediates.len().min(MAX_INTERMEDIATES + 1)).any(|count| verify_with(count).is_ok()) {
            return Ok(());
        }
        verify_with(intermediates.len())
    }

    /// Names the defect of the authority that the chain leads to, which rustls has not been given.
    fn explain(&self, error: Error, chain: &[Certificate], now: UnixTime) -> Error {
        let is_named = |authority: &&Authority| {
            let Some(issuer) = &authority.certificate else { return false };
            chain.iter().any(|certificate| certificate.names_as_issuer(issuer))
        };
        let defects: Option<Vec<_>> =
            self.authorities.iter().filter(is_named).map(|authority| authority.defect(now)).collect();
        match defects.as_deref() {
            Some([defect, ..]) => Refusal::Authority(*defect).into(),
            _ if chain.first().is_some_and(Certificate::is_marked_as_ca) => Refusal::UntrustedCa.into(),
            _ => error,
        }
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        end_entity: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        server_name: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        // This also refuses a critical extension that is not known.
        let parsed = ParsedCertificate::try_from(end_entity)?;
        match Certificate::parse(end_entity) {
            Some(certificate) if self.trusts_directly(end_entity, &certificate, now) => {
                certificate.check_validity(now)?;
                if !certificate.allows_server_auth() {
                    return Err(CertificateError::InvalidPurpose.into());
                }
            }
            certificate => {
                if let Err(error) = self.verify_chain(&parsed, intermediates, now) {
                    let issuers = intermediates.iter().filter_map(|der| Certificate::parse(der));
                    let chain: Vec<_> = certificate.into_iter().chain(issuers).collect();
                    return Err(self.explain(error, &chain, now));
                }
            }
        }
        verify_server_name(&parsed, server_name)?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
