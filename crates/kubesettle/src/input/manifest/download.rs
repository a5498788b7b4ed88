//! Manifests at a URL.

use std::time::Duration;
use std::{io, thread};

use http::StatusCode;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use tower::BoxError;

use crate::InputError;
use crate::net::cause_chain;
use crate::net::proxy::ProxyVariables;
use crate::net::web::{self, WebUrl};
use crate::util::runtime::block_on;
use crate::yaml::{MAX_INPUT_BYTES, too_large};

const TIME_LIMIT: Duration = Duration::from_secs(120);

#[derive(Debug, thiserror::Error)]
enum DownloadError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the download has crashed")]
    Panicked,
    #[error("it did not finish within {TIME_LIMIT:?}")]
    TimedOut,
    #[error("{}", cause_chain(&**.0))]
    Network(BoxError),
    #[error("the server answers {0}, and its redirects do not end")]
    Redirects(StatusCode),
    #[error("the server answers {0}")]
    Status(StatusCode),
}

/// Blocks, as all reading of manifests does.
pub fn download(url: &WebUrl) -> Result<Vec<u8>, InputError> {
    fetch_blocking(url).map_err(|error| InputError::inaccessible(format!("cannot download {url}: {error}")))
}

/// It has a thread of its own, since the caller's may be running a runtime.
fn fetch_blocking(url: &WebUrl) -> Result<Vec<u8>, DownloadError> {
    let fetch_in_time =
        async { tokio::time::timeout(TIME_LIMIT, fetch(url)).await.map_err(|_| DownloadError::TimedOut)? };
    thread::scope(|scope| {
        let worker = thread::Builder::new().spawn_scoped(scope, || block_on(fetch_in_time)?)?;
        worker.join().map_err(|_| DownloadError::Panicked)?
    })
}

async fn fetch(url: &WebUrl) -> Result<Vec<u8>, DownloadError> {
    let response = web::get(url, &ProxyVariables::as_curl_reads_them()).await.map_err(DownloadError::Network)?;
    let status = response.status();
    if status.is_redirection() {
        return Err(DownloadError::Redirects(status));
    }
    if !status.is_success() {
        return Err(DownloadError::Status(status));
    }
    let mut body = Limited::new(response.into_body(), MAX_INPUT_BYTES);
    let mut content = Vec::new();
    while let Some(frame) = body.frame().await {
        match frame {
            Ok(frame) => content.extend_from_slice(&frame.into_data().unwrap_or_default()),
            Err(error) if error.is::<LengthLimitError>() => return Err(too_large(MAX_INPUT_BYTES).into()),
            Err(error) => return Err(DownloadError::Network(error)),
        }
    }
    Ok(content)
}
