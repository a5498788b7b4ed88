//! Which ports to forward, in kubectl's syntax, and the sockets that listen on them.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use kubesettle_core::internal::commands::RemotePort;
use tokio::net::TcpListener;

use crate::InputError;

/// `[LOCAL:]REMOTE`. `REMOTE` is a number or a name. An empty `LOCAL`, or 0, stands for any free port.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PortMapping {
    /// `None` for the number of the remote port.
    pub(crate) local: Option<u16>,
    pub(crate) remote: RemotePort,
}

impl FromStr for PortMapping {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let fault = || InputError::new(format!("{text:?} is not [LOCAL:]REMOTE, such as 8080:80, :80 or http"));
        let (local, remote) = text.split_once(':').map_or((None, text), |(local, remote)| (Some(local), remote));
        let local =
            local.map(|local| if local.is_empty() { Ok(0) } else { local.parse() }).transpose().map_err(|_| fault())?;
        let is_name = remote.contains(|it: char| it.is_ascii_lowercase())
            && remote.chars().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || it == '-');
        let remote = match remote.parse() {
            Ok(number @ 1..) => RemotePort::Number(number),
            _ if is_name => RemotePort::Name(remote.to_owned()),
            _ => return Err(fault()),
        };
        Ok(Self { local, remote })
    }
}

/// With no addresses it listens on loopback, where IPv6 is a bonus. All get the same port, also when any will do.
pub async fn listen(addresses: &[IpAddr], mut port: u16) -> Result<Vec<TcpListener>, String> {
    let loopback = [Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()];
    let (mut listeners, is_any) = (Vec::new(), port == 0);
    for address in if addresses.is_empty() { &loopback } else { addresses } {
        match TcpListener::bind((*address, port)).await.and_then(|it| Ok((it.local_addr()?.port(), it))) {
            Ok((bound, listener)) => {
                listeners.push(listener);
                port = bound;
            }
            // Where another program has the port, `localhost` would lead to that.
            Err(error)
                if addresses.is_empty()
                    && address.is_ipv6()
                    && (is_any || error.kind() != io::ErrorKind::AddrInUse) => {}
            Err(error) => {
                return Err(format!("cannot listen on {}: {error}", std::net::SocketAddr::new(*address, port)));
            }
        }
    }
    Ok(listeners)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn table() {
        let read = |text: &str| text.parse::<PortMapping>().ok().map(|it| (it.local, it.remote.to_string()));
        for (text, local, remote) in [("80", None, "80"), ("8080:http", Some(8080), "http"), (":80", Some(0), "80")] {
            assert_eq!(read(text), Some((local, remote.to_owned())));
        }
        for text in ["", ":", "0", "80:", "70000", "a:80", "1:2:3", "-1", "80:HTTP", "web/a"] {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
