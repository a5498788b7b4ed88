//! Lists the pods of a namespace, to find the containers that have read a ConfigMap or a Secret at start.

use std::time::Duration;

use kubesettle_core::internal::json::{items, text};
use kubesettle_core::internal::session::Reply;
use kubesettle_core::internal::task::ReadersRequest;
use tokio::time::timeout;

use super::api::{Call, RetryContext, Throttle, Transport, Unreachable, send_with_retries};

const PAGE_SIZE: &str = "500";
/// The list is only for a warning, and the later writes wait for it.
const PAGE_TIMEOUT: Duration = Duration::from_secs(10);

/// Returns the final reply.
pub async fn list(transport: &Transport, throttle: &Throttle, request: &ReadersRequest) -> Result<Reply, Unreachable> {
    let context = RetryContext { is_read: true, ..RetryContext::default() };
    let mut readers = Vec::new();
    let mut token = String::new();
    loop {
        let call =
            Call::get_unfinished_pods(Some(&request.namespace)).query("limit", PAGE_SIZE).query("continue", &token);
        let read = send_with_retries(transport, context, || throttle.run(transport.fetch(&call)), drop);
        let Ok(answer) = timeout(PAGE_TIMEOUT, read).await else {
            return Ok(Reply::Refused(format!("pods could not be listed within {PAGE_TIMEOUT:?}")));
        };
        let page = match answer? {
            Ok(response) => response.body,
            Err(failure) => return Ok(Reply::Refused(format!("pods cannot be listed: {failure}"))),
        };
        readers.extend(items(&page["items"]).iter().flat_map(|pod| request.readers_in(pod)));
        token = text(&page["metadata"]["continue"]).to_owned();
        if token.is_empty() {
            return Ok(Reply::Readers(readers));
        }
    }
}
