//! Reads the PEM that a kubeconfig holds or names.

use std::fs::File;
use std::io;

use crate::util::base64::decode_base64;
use crate::util::redact::credential_path;
use crate::yaml::read_stream;

#[derive(Debug, thiserror::Error)]
pub enum PemError {
    #[error("its data is not base64")]
    NotBase64,
    /// `file` has been through [`credential_path`], as it can be a key that was given in place of a path.
    #[error("cannot read {file}: {reason}")]
    Unreadable { file: String, reason: io::Error },
    #[error("it holds no certificate in PEM")]
    NoCertificate,
}

/// The content of a pair of fields such as `client-key-data` and `client-key`. The data wins over the file.
pub fn data_or_file(data: Option<&str>, file: Option<&str>) -> Result<Option<Vec<u8>>, PemError> {
    match (data, file) {
        (Some(data), _) => decode_base64(data).map(Some).ok_or(PemError::NotBase64),
        (None, Some(file)) => match File::open(file).and_then(read_stream) {
            Ok(content) => Ok(Some(content)),
            Err(reason) => Err(PemError::Unreadable { file: credential_path(file.as_ref()), reason }),
        },
        (None, None) => Ok(None),
    }
}

/// The certificates in some PEM, in DER. There is at least one.
pub fn certificates(text: &[u8]) -> Result<Vec<Vec<u8>>, PemError> {
    let blocks = pem_blocks(text).into_iter().filter(|block| block.tag() == "CERTIFICATE");
    let certificates: Vec<_> = blocks.map(pem::Pem::into_contents).collect();
    if certificates.is_empty() { Err(PemError::NoCertificate) } else { Ok(certificates) }
}

/// As in Go, a damaged block is skipped.
pub fn pem_blocks(text: &[u8]) -> Vec<pem::Pem> {
    let starts = memchr::memmem::find_iter(text, b"-----BEGIN ");
    let ends = starts.clone().skip(1).chain([text.len()]);
    starts.zip(ends).filter_map(|(start, end)| pem::parse(&text[start..end]).ok()).collect()
}
