//! Which ports to forward, in kubectl's syntax, and the sockets that listen on them.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::str::FromStr;

use kubesettle_core::internal::task::RemotePort;
use tokio::net::TcpListener;

use crate::InputError;

/// A port to forward, parsed from `[LOCAL:]REMOTE` as in `kubectl port-forward`.
///
/// `REMOTE` is a number or a name. An empty `LOCAL`, or 0, stands for any free port.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PortMapping {
    /// `None` for the number of the remote port.
    pub(crate) local: Option<u16>,
    pub(crate) remote: RemotePort,
}

impl FromStr for PortMapping {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let invalid = || InputError::new(format!("{text:?} is not [LOCAL:]REMOTE, such as 8080:80, :80 or http"));
        let (local, remote) = match text.split_once(':') {
            None => (None, text),
            Some(("", remote)) => (Some(0), remote),
            Some((local, remote)) => (Some(local.parse().map_err(|_| invalid())?), remote),
        };
        let is_name = remote.bytes().any(|byte| byte.is_ascii_lowercase())
            && remote.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-');
        let remote = match remote.parse() {
            Ok(number @ 1..) => RemotePort::Number(number),
            _ if is_name => RemotePort::Name(remote.to_owned()),
            _ => return Err(invalid()),
        };
        Ok(Self { local, remote })
    }
}

#[derive(Debug, thiserror::Error)]
#[error("cannot listen on {address}: {reason}")]
pub struct ListenError {
    address: SocketAddr,
    reason: io::Error,
}

/// With no addresses it listens on loopback, where IPv6 is optional. All get the same port, also when any will do.
pub async fn listen(addresses: &[IpAddr], mut port: u16) -> Result<Vec<TcpListener>, ListenError> {
    let loopback = [Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()];
    let is_any_port = port == 0;
    let mut listeners = Vec::new();
    for ip in if addresses.is_empty() { &loopback } else { addresses } {
        let address = SocketAddr::new(*ip, port);
        match TcpListener::bind(address).await.and_then(|listener| Ok((listener.local_addr()?.port(), listener))) {
            Ok((bound_port, listener)) => {
                listeners.push(listener);
                port = bound_port;
            }
            Err(reason) => {
                let is_optional = addresses.is_empty() && ip.is_ipv6();
                // If another program has the chosen port on IPv6, `localhost` would lead to that program.
                let is_taken = !is_any_port && reason.kind() == io::ErrorKind::AddrInUse;
                if !is_optional || is_taken {
                    return Err(ListenError { address, reason });
                }
            }
        }
    }
    Ok(listeners)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mapping_is_parsed_as_kubectl_parses_it() {
        let read =
            |text: &str| text.parse::<PortMapping>().ok().map(|mapping| (mapping.local, mapping.remote.to_string()));
        for (text, local, remote) in [("80", None, "80"), ("8080:http", Some(8080), "http"), (":80", Some(0), "80")] {
            assert_eq!(read(text), Some((local, remote.to_owned())));
        }
        for text in ["", ":", "0", "80:", "70000", "a:80", "1:2:3", "-1", "80:HTTP", "web/a"] {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
