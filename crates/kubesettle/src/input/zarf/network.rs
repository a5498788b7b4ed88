//! Reads a network wait of Zarf's.

use kubesettle_core::internal::commands::{Endpoint, Probe};

use crate::net::web::WebUrl;

/// An error does not quote the address, which can hold a password.
pub fn endpoint(protocol: &str, address: &str, code: Option<u16>) -> Result<Endpoint, String> {
    let protocol = protocol.to_lowercase();
    match protocol.as_str() {
        "tcp" => {
            let has_port = |(_, port): &(&str, &str)| matches!(port.parse::<u16>(), Ok(1..));
            let parts = address.rsplit_once(':').filter(has_port).filter(|(host, _)| !host.contains(['@', '/']));
            let (host, port) = parts.ok_or("address: expected HOST:PORT")?;
            // To Go's dialler, no host means this machine.
            let address = format!("{}:{port}", if host.is_empty() { "localhost" } else { host });
            Ok(Endpoint { name: format!("tcp://{address}"), probe: Probe::Tcp { address } })
        }
        "http" | "https" => {
            if address.starts_with("http://") || address.starts_with("https://") {
                return Err("address: leave out the scheme, as protocol gives it".to_owned());
            }
            let url = format!("{protocol}://{address}");
            let name = WebUrl::parse(&url).map_err(|fault| format!("address: {fault}"))?.to_string();
            let code = match code {
                None | Some(0) => 200,
                Some(code @ 100..600) => code,
                Some(other) => return Err(format!("code: {other} is not an HTTP status")),
            };
            Ok(Endpoint { name, probe: Probe::Http { url, code } })
        }
        _ => Err(format!("protocol: expected tcp, http or https, but found {protocol:?}")),
    }
}
