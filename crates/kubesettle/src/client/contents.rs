//! Reads what would be deleted with a namespace or a CRD.

use std::collections::HashSet;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use kubesettle_core::internal::json::{items, text};
use kubesettle_core::internal::model::{Detail, Object, Resource, TrimFilter};
use kubesettle_core::internal::rules::named;
use kubesettle_core::internal::session::{Content, Contents, ContentsRequest, Reply};
use tokio::time::Instant;

use super::api::{Call, Discovery, Retry, RetryContext, RetryError, Transport, Unreachable};

const PAGE_SIZE: &str = "500";
const MAX_LISTS_AT_ONCE: usize = 16;
/// An extension server or a conversion webhook may be down for good, even because it has been deleted first.
const EXTENSION_TIMEOUT: Duration = Duration::from_secs(10);

pub async fn read(
    transport: &Transport,
    discovery: &Discovery,
    request: ContentsRequest,
    reply: &(impl Fn(Reply) + Sync),
) -> Result<Contents, Unreachable> {
    match request {
        ContentsRequest::OfDefinition(_, Some(resource)) => list(transport, &resource, None, reply).await,
        ContentsRequest::OfDefinition(_, None) => {
            Ok(Contents { objects: Vec::new(), unread: Some("it serves no version".to_owned()) })
        }
        ContentsRequest::OfNamespace(namespace) => of_namespace(transport, discovery, &namespace.name, reply).await,
    }
}

async fn of_namespace(
    transport: &Transport,
    discovery: &Discovery,
    namespace: &str,
    reply: &(impl Fn(Reply) + Sync),
) -> Result<Contents, Unreachable> {
    let discovered = discovery.all_resources().await?;
    let mut known = HashSet::new();
    let mut resources = Vec::new();
    for resource in discovered.served.iter().map(|served| &served.resource) {
        // Each kind is listed once, in its preferred version.
        if resource.namespaced && resource.kind != "Event" && known.insert(resource.crd_name()) {
            resources.push(resource);
        }
    }
    let lists: Vec<_> = resources.iter().map(|resource| list(transport, resource, Some(namespace), reply)).collect();
    let lists: Vec<_> = stream::iter(lists).buffered(MAX_LISTS_AT_ONCE).try_collect().await?;
    let mut objects = Vec::new();
    let mut unread_kinds = Vec::new();
    for (resource, list) in resources.iter().zip(lists) {
        objects.extend(list.objects.into_iter().filter(Content::matters_to_its_namespace));
        if list.unread.is_some() {
            unread_kinds.push(&*resource.plural);
        }
    }
    let unread = if !unread_kinds.is_empty() {
        Some(format!("{} cannot be listed", named(unread_kinds, "kind")))
    } else if !discovered.groups_down.is_empty() {
        Some(format!("the server of {} is down", named(discovered.groups_down.iter().map(String::as_str), "API group")))
    } else {
        discovered.refusal.map(|error| error.to_string())
    };
    Ok(Contents { objects, unread })
}

/// Lists all pages. A failure can send it back to the first page, so it drives the `Retry` itself.
async fn list(
    transport: &Transport,
    resource: &Resource,
    namespace: Option<&str>,
    reply: &(impl Fn(Reply) + Sync),
) -> Result<Contents, Unreachable> {
    let mut retry = Retry::new(transport, RetryContext { is_read: true, ..RetryContext::default() });
    let began = Instant::now();
    let mut contents = Contents::default();
    let mut token = String::new();
    loop {
        let call = Call::get_collection(resource, namespace).accepting_metadata("PartialObjectMetadataList");
        let call = call.query("limit", PAGE_SIZE).query("continue", &token);
        let failure = match transport.fetch_filtered(&call, TrimFilter::of(resource, Detail::Metadata)).await {
            Ok(page) => {
                for item in items(&page.body["items"]) {
                    let object = Object::new(item.clone(), resource, Detail::Metadata);
                    contents.objects.push(Content::of(&object, resource));
                }
                token = text(&page.body["metadata"]["continue"]).to_owned();
                if token.is_empty() {
                    return Ok(contents);
                }
                continue;
            }
            // The kind is not served, or stores nothing.
            Err(failure) if failure.is_server_status(&[404, 405]) => return Ok(contents),
            Err(failure) => failure,
        };
        if failure.needs_relist() {
            contents.objects.clear();
            token.clear();
        }
        let is_down =
            !resource.is_built_in() && failure.is_server_status(&[500, 503]) && began.elapsed() > EXTENSION_TIMEOUT;
        if is_down {
            return Ok(Contents { unread: Some(failure.to_string()), ..contents });
        }
        match retry.wait_after(failure, |reason| reply(Reply::Retrying(reason))).await {
            Ok(()) => {}
            Err(RetryError::Refused(failure)) => return Ok(Contents { unread: Some(failure.to_string()), ..contents }),
            Err(RetryError::Unreachable(unreachable)) => return Err(unreachable),
        }
    }
}
