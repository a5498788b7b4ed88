//! Connections to any server: proxies, TLS, and plain web requests.

pub mod address;
pub mod dial;
pub mod proxy;
pub mod tls;
pub mod web;

use std::error::Error;
use std::io;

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
