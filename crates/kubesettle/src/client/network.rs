//! Zarf's network waits, as its `src/pkg/wait/wait.go` and `src/pkg/packager/actions/actions.go` run them.

use std::time::Duration;

use kubesettle_core::internal::commands::{Endpoint, Probe};
use kubesettle_core::internal::session::Reply;
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use crate::net::web;
use crate::net::web::{ProxyVariables, WebUrl};

const PAUSE: Duration = Duration::from_secs(1);
/// Zarf gives a request 1 s, in which a slow server could never pass.
const ATTEMPT_LIMIT: Duration = Duration::from_secs(10);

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
