//! Zarf's network waits, as its `src/pkg/wait/wait.go` and `src/pkg/packager/actions/actions.go` run them.

use std::time::Duration;

use kubesettle_core::internal::{Endpoint, Probe, Reply};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use crate::connect::web::{self, ProxyVariables, WebUrl};

const PAUSE: Duration = Duration::from_secs(1);
/// Zarf gives a request 1 s, in which a slow server could never pass.
const ATTEMPT_LIMIT: Duration = Duration::from_secs(10);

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

/// Gives `reply` the reason for each attempt that fails, until one succeeds.
pub async fn reach(endpoint: &Endpoint, reply: impl Fn(Reply)) {
    loop {
        match timeout(ATTEMPT_LIMIT, attempt(&endpoint.probe)).await {
            Ok(Ok(())) => return reply(Reply::Reached),
            Ok(Err(reason)) => reply(Reply::Retrying(reason)),
            Err(_) => reply(Reply::Retrying(format!("no answer came in {ATTEMPT_LIMIT:?}"))),
        }
        sleep(PAUSE).await;
    }
}

async fn attempt(probe: &Probe) -> Result<(), String> {
    match probe {
        Probe::Tcp { address } => TcpStream::connect(address).await.map(drop).map_err(|error| error.to_string()),
        Probe::Http { url, code } => {
            let response = web::get(&WebUrl::parse(url)?, &ProxyVariables::of_this_process()).await;
            let status = response.map_err(|error| web::explain(&*error))?.status();
            if status == *code { Ok(()) } else { Err(format!("it answers {status}, and {code} is awaited")) }
        }
    }
}
