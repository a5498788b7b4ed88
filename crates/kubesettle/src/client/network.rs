//! Zarf's network waits, as its `src/pkg/wait/wait.go` and `src/pkg/packager/actions/actions.go` run them.

use std::io;
use std::time::Duration;

use http::StatusCode;
use kubesettle_core::internal::session::Reply;
use kubesettle_core::internal::task::{Endpoint, Probe};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};
use tower::BoxError;

use crate::net::cause_chain;
use crate::net::proxy::ProxyVariables;
use crate::net::web::{self, WebUrl, WebUrlError};

const RETRY_INTERVAL: Duration = Duration::from_secs(1);
/// Zarf gives a request 1 s, in which a slow server could never pass.
const ATTEMPT_LIMIT: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
enum ProbeError {
    #[error(transparent)]
    Connect(#[from] io::Error),
    #[error(transparent)]
    Url(#[from] WebUrlError),
    #[error("{}", cause_chain(&**.0))]
    Request(BoxError),
    #[error("it answers {status}, but {expected} is expected")]
    WrongStatus { status: StatusCode, expected: u16 },
    #[error("no answer within {ATTEMPT_LIMIT:?}")]
    TimedOut,
}

/// Gives `reply` the reason for each attempt that fails, until one succeeds.
pub async fn reach(endpoint: &Endpoint, reply: impl Fn(Reply)) {
    loop {
        match timeout(ATTEMPT_LIMIT, attempt(&endpoint.probe)).await.unwrap_or(Err(ProbeError::TimedOut)) {
            Ok(()) => return reply(Reply::Reached),
            Err(error) => reply(Reply::Retrying(error.to_string())),
        }
        sleep(RETRY_INTERVAL).await;
    }
}

async fn attempt(probe: &Probe) -> Result<(), ProbeError> {
    match probe {
        Probe::Tcp { address } => drop(TcpStream::connect(address).await?),
        Probe::Http { url, code } => {
            let response = web::get(&WebUrl::parse(url)?, &ProxyVariables::from_env()).await;
            let status = response.map_err(ProbeError::Request)?.status();
            if status != *code {
                return Err(ProbeError::WrongStatus { status, expected: *code });
            }
        }
    }
    Ok(())
}
