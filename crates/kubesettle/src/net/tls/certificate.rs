//! The fields of an X.509 certificate that Go checks and rustls does not show.

use rustls::CertificateError;
use rustls::pki_types::{SignatureVerificationAlgorithm, UnixTime};
use x509_cert::Version;
use x509_cert::certificate::{CertificateInner, Raw};
use x509_cert::der::oid::db::rfc5280::{ANY_EXTENDED_KEY_USAGE, ID_KP_SERVER_AUTH};
use x509_cert::der::oid::db::rfc5912::SECP_521_R_1;
use x509_cert::der::{Decode, Encode, EncodeValue};
use x509_cert::ext::pkix::{BasicConstraints, ExtendedKeyUsage, KeyUsage, NameConstraints};
use x509_cert::spki::{AlgorithmIdentifierOwned, ObjectIdentifier};
use x509_cert::time::Time;

#[derive(Debug)]
pub struct Certificate(CertificateInner<Raw>);

impl Certificate {
    pub fn parse(der: &[u8]) -> Option<Self> {
        CertificateInner::from_der(der).ok().map(Self)
    }

    pub fn check_validity(&self, time: UnixTime) -> Result<(), CertificateError> {
        let validity = self.0.tbs_certificate().validity();
        let unix_time = |time: Time| UnixTime::since_unix_epoch(time.to_unix_duration());
        let not_before = unix_time(validity.not_before);
        let not_after = unix_time(validity.not_after);
        if time < not_before {
            return Err(CertificateError::NotValidYetContext { time, not_before });
        }
        if time > not_after {
            return Err(CertificateError::ExpiredContext { time, not_after });
        }
        Ok(())
    }

    pub fn allows_server_auth(&self) -> bool {
        match self.0.tbs_certificate().get_extension::<ExtendedKeyUsage>() {
            Ok(Some((_, ExtendedKeyUsage(usages)))) => {
                usages.contains(&ID_KP_SERVER_AUTH) || usages.contains(&ANY_EXTENDED_KEY_USAGE)
            }
            Ok(None) => true,
            Err(_) => false,
        }
    }

    pub fn is_marked_as_ca(&self) -> bool {
        let constraints = self.0.tbs_certificate().get_extension::<BasicConstraints>();
        matches!(constraints, Ok(Some((_, BasicConstraints { ca: true, .. }))))
    }

    /// The conditions are those of `CheckSignatureFrom` in Go's crypto/x509/x509.go.
    pub fn may_sign_certificates(&self) -> bool {
        let fields = self.0.tbs_certificate();
        let usage_allows = match fields.get_extension::<KeyUsage>() {
            Ok(Some((_, usage))) => usage.key_cert_sign(),
            Ok(None) => true,
            Err(_) => false,
        };
        let is_ca = match fields.get_extension::<BasicConstraints>() {
            Ok(Some((_, constraints))) => constraints.ca,
            Ok(None) => fields.version() != Version::V3,
            // The parser refuses a path length above 255, which Go takes and only a CA has.
            Err(_) => true,
        };
        usage_allows && is_ca
    }

    /// Whether a chain may have so many certificates between this one and the server's.
    pub fn allows_intermediates(&self, count: usize) -> bool {
        match self.0.tbs_certificate().get_extension::<BasicConstraints>() {
            Ok(Some((_, BasicConstraints { path_len_constraint: Some(limit), .. }))) => count <= limit.into(),
            _ => true,
        }
    }

    pub fn has_name_constraints(&self) -> bool {
        self.0.tbs_certificate().filter_extensions::<NameConstraints>().next().is_some()
    }

    pub fn names_as_issuer(&self, issuer: &Self) -> bool {
        self.0.tbs_certificate().issuer() == issuer.0.tbs_certificate().subject()
    }

    pub fn is_signed_by(&self, issuer: &Self, algorithms: &[&dyn SignatureVerificationAlgorithm]) -> bool {
        let key = issuer.0.tbs_certificate().subject_public_key_info();
        let Ok(signed) = self.0.tbs_certificate().to_der() else { return false };
        let signature = self.0.signature().raw_bytes();
        let verifies = |algorithm: &&dyn SignatureVerificationAlgorithm| {
            is_algorithm(self.0.signature_algorithm(), &algorithm.signature_alg_id())
                && is_algorithm(&key.algorithm, &algorithm.public_key_alg_id())
                && algorithm.verify_signature(key.subject_public_key.raw_bytes(), &signed, signature).is_ok()
        };
        self.names_as_issuer(issuer) && algorithms.iter().any(verifies)
    }

    /// The SubjectPublicKeyInfo, in DER.
    pub fn public_key(&self) -> Option<Vec<u8>> {
        self.0.tbs_certificate().subject_public_key_info().to_der().ok()
    }

    pub fn has_p521_key(&self) -> bool {
        let parameters = &self.0.tbs_certificate().subject_public_key_info().algorithm.parameters;
        parameters.as_ref().is_some_and(|curve| curve.decode_as::<ObjectIdentifier>() == Ok(SECP_521_R_1))
    }
}

/// rustls gives an identifier as the content of its DER sequence.
fn is_algorithm(identifier: &AlgorithmIdentifierOwned, expected: &[u8]) -> bool {
    let mut buffer = vec![0; expected.len()];
    let mut writer = x509_cert::der::SliceWriter::new(&mut buffer);
    identifier.encode_value(&mut writer).is_ok() && writer.finish() == Ok(expected)
}
