//! Reads a network wait of Zarf's. No error quotes the address, which can hold a password.

use kubesettle_core::internal::task::{Endpoint, Probe};

use crate::InputError;
use crate::net::web::WebUrl;

pub fn endpoint(protocol: &str, address: &str, code: Option<u16>) -> Result<Endpoint, InputError> {
    let protocol = protocol.to_lowercase();
    match protocol.as_str() {
        "tcp" => tcp_endpoint(address),
        "http" | "https" => http_endpoint(&protocol, address, code),
        _ => Err(InputError::new(format!("protocol: expected tcp, http or https, but found {protocol:?}"))),
    }
}

fn tcp_endpoint(address: &str) -> Result<Endpoint, InputError> {
    match address.rsplit_once(':') {
        Some((host, port)) if !host.contains(['@', '/']) && matches!(port.parse::<u16>(), Ok(1..)) => {
            // To Go's dialer, no host means this machine.
            let address = format!("{}:{port}", if host.is_empty() { "localhost" } else { host });
            Ok(Endpoint { name: format!("tcp://{address}"), probe: Probe::Tcp { address } })
        }
        _ => Err(InputError::new("address: expected HOST:PORT")),
    }
}

fn http_endpoint(scheme: &str, address: &str, code: Option<u16>) -> Result<Endpoint, InputError> {
    if address.starts_with("http://") || address.starts_with("https://") {
        return Err(InputError::new("address: leave out the scheme, as protocol gives it"));
    }
    let url = format!("{scheme}://{address}");
    let name = WebUrl::parse(&url).map_err(|error| InputError::new(format!("address: {error}")))?.to_string();
    let code = match code {
        None | Some(0) => 200,
        Some(code @ 100..600) => code,
        Some(other) => return Err(InputError::new(format!("code: {other} is not an HTTP status"))),
    };
    Ok(Endpoint { name, probe: Probe::Http { url, code } })
}
