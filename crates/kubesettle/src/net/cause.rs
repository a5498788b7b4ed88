//! Describes the errors of the network libraries, which come in many layers.

use std::error::Error;
use std::io;

use super::tls;

/// The innermost error. The layers around it say little, such as "client error (Connect)".
pub fn root_cause(mut error: &(dyn Error + 'static)) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    // An I/O error does not give the error that it wraps as its source.
    while let Some(io_error) = error.downcast_ref::<io::Error>() {
        // The TLS library's own words for this are about its protocol, and send the reader to its manual.
        if io_error.kind() == io::ErrorKind::UnexpectedEof {
            return "the connection was closed".to_owned();
        }
        let Some(inner) = io_error.get_ref() else { break };
        error = inner;
    }
    error.downcast_ref().map_or_else(|| error.to_string(), tls::explain)
}

/// The error with all its causes, which say more than the error itself.
pub fn cause_chain(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    let mut causes: Vec<_> = chain.map(ToString::to_string).collect();
    causes.dedup();
    causes.join(": ")
}
