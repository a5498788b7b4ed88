//! Manifests at a URL.

use std::thread;
use std::time::Duration;

use http_body_util::{BodyExt, LengthLimitError, Limited};

use crate::InputError;
use crate::net::web;
use crate::net::web::{ProxyVariables, WebUrl};
use crate::yaml::budget::MAX_INPUT_BYTES;
use crate::yaml::files::too_large;

const TIME_LIMIT: Duration = Duration::from_secs(120);

/// Blocks, as all reading of manifests does. It has a thread of its own, since the caller's may be running a runtime.
pub fn download(url: &WebUrl) -> Result<Vec<u8>, InputError> {
    let content = thread::scope(|scope| {
        let worker = thread::Builder::new().spawn_scoped(scope, || fetch_in_time(url));
        worker.map_err(|error| error.to_string())?.join().map_err(|_| "the download has crashed".to_owned())?
    });
    content.map_err(|reason| InputError::inaccessible(format!("cannot download {url}: {reason}")))
}

fn fetch_in_time(url: &WebUrl) -> Result<Vec<u8>, String> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| error.to_string())?;
    let content = runtime.block_on(async { tokio::time::timeout(TIME_LIMIT, fetch(url)).await });
    // A name lookup that hangs would otherwise hold the caller past the limit.
    runtime.shutdown_background();
    content.map_err(|_| format!("it has not arrived in {TIME_LIMIT:?}"))?
}

async fn fetch(url: &WebUrl) -> Result<Vec<u8>, String> {
    let response = web::get(url, &ProxyVariables::as_curl_reads_them()).await.map_err(|error| web::explain(&*error))?;
    let status = response.status();
    if status.is_redirection() {
        return Err(format!("the server answers {status}, and its redirects lead nowhere"));
    }
    if !status.is_success() {
        return Err(format!("the server answers {status}"));
    }
    let (mut body, mut content) = (Limited::new(response.into_body(), MAX_INPUT_BYTES), Vec::new());
    while let Some(frame) = body.frame().await {
        match frame {
            Ok(frame) => content.extend_from_slice(&frame.into_data().unwrap_or_default()),
            Err(error) if error.is::<LengthLimitError>() => return Err(too_large(MAX_INPUT_BYTES).to_string()),
            Err(error) => return Err(web::explain(&*error)),
        }
    }
    Ok(content)
}
