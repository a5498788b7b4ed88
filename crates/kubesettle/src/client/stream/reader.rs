//! One attempt at reading a stream's objects: a list, a read by name, or a watch.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use kubesettle_core::internal::json::{Json, items, text};
use kubesettle_core::internal::model::{Detail, Filter, Interest, ResourceVersion, TrimFilter};
use kubesettle_core::internal::tracker::Observation;
use tokio::time::Instant;

use crate::client::api::{Call, Failure, LatestResourceVersions, Rejection, Transport};

const PAGE_SIZE: &str = "500";
/// The server is asked to end each watch after about this many seconds, so that silence beyond it means a dead link.
const WATCH_SECONDS: std::ops::Range<u64> = 30..45;
const SILENCE_MARGIN: Duration = Duration::from_secs(5);
/// A watch that ends sooner than this counts as a failure, so that reconnecting backs off.
pub const STABLE_AFTER: Duration = Duration::from_secs(2);

/// What a complete read has shown beside its objects.
pub struct ReadResult {
    /// Where to watch from. Empty if the server gives none.
    pub resource_version: String,
    /// Whether its objects differ from those of the read before.
    pub has_changed: bool,
}

pub struct Reader<'a, F> {
    transport: &'a Transport,
    latest_versions: &'a LatestResourceVersions,
    pub interest: &'a Interest,
    observe: &'a F,
    /// Whether the server has dropped the snapshot between two pages. It could do so each time, so lists are then not
    /// paged.
    continue_has_expired: bool,
    /// Hashes the objects' versions in the read under way.
    hasher: DefaultHasher,
    /// The hash of the last complete read.
    last_digest: u64,
}

impl<'a, F: Fn(Observation)> Reader<'a, F> {
    pub fn new(
        transport: &'a Transport,
        latest_versions: &'a LatestResourceVersions,
        interest: &'a Interest,
        observe: &'a F,
    ) -> Self {
        Self {
            transport,
            latest_versions,
            interest,
            observe,
            continue_has_expired: false,
            hasher: DefaultHasher::new(),
            last_digest: 0,
        }
    }

    pub fn observe(&self, observation: Observation) {
        (self.observe)(observation);
    }

    /// No `resourceVersion` is sent, which makes the server answer with its newest state and not from a stale cache.
    pub async fn list(&mut self) -> Result<ReadResult, Failure> {
        let resource = &self.interest.resource;
        let page_size = if self.continue_has_expired { "" } else { PAGE_SIZE };
        let min_version = self.latest_versions.min_for_list(resource);
        let mut token = String::new();
        self.observe(Observation::ListStarted);
        loop {
            let call = self.collection("PartialObjectMetadataList").query("limit", page_size).query("continue", &token);
            let page = self.transport.fetch_filtered(&call, self.arrival()).await;
            self.continue_has_expired |= !token.is_empty() && page.as_ref().is_err_and(Failure::needs_relist);
            let mut page = page?.body;
            min_version.check(&page)?;
            for item in page["items"].as_array_mut().unwrap_or_default() {
                self.emit_object(item.take());
            }
            match text(&page["metadata"]["continue"]) {
                "" => {
                    self.latest_versions.note_collection(resource, &page);
                    return Ok(self.finish(text(&page["metadata"]["resourceVersion"])));
                }
                next if next == token => return Err(Failure::InvalidReply("the server repeats a page".to_owned())),
                next => token = next.to_owned(),
            }
        }
    }

    /// Like [`Self::list`], for a whole list that has been read already.
    pub fn begin_with(&mut self, list: &Json) -> ReadResult {
        self.observe(Observation::ListStarted);
        for item in items(&list["items"]) {
            self.emit_object(item.clone());
        }
        self.latest_versions.note_collection(&self.interest.resource, list);
        self.finish(text(&list["metadata"]["resourceVersion"]))
    }

    /// Reads the one object by name, for a user who is not permitted to list.
    pub async fn get(&mut self) -> Result<ReadResult, Failure> {
        let Interest { resource, namespace, .. } = self.interest;
        let namespace = namespace.as_deref();
        let name = self.interest.name().unwrap_or_default();
        let call = self.with_detail(Call::get_resource(resource, namespace, Some(name)), "PartialObjectMetadata");
        let min_version = self.latest_versions.min_for_object(resource, namespace, name);
        self.observe(Observation::ListStarted);
        match self.transport.fetch(&call).await {
            Ok(response) => {
                min_version.check(&response.body)?;
                self.latest_versions.note_object(resource, &response.body);
                self.emit_object(response.body);
            }
            Err(failure) if failure.is_not_found(name) => {}
            Err(failure) => return Err(failure),
        }
        Ok(self.finish(""))
    }

    /// Watches from `resource_version`, and advances it. With `is_resuming`, emits `Resumed` once the watch is open.
    pub async fn watch(&self, resource_version: &mut String, is_resuming: bool) -> Result<(), Failure> {
        let seconds = fastrand::u64(WATCH_SECONDS);
        let call = self.collection("PartialObjectMetadata").query("watch", "true").query("allowWatchBookmarks", "true");
        let call = call.query("resourceVersion", resource_version).query("timeoutSeconds", &seconds.to_string());
        let mut lines = self.transport.lines(&call, Duration::from_secs(seconds) + SILENCE_MARGIN).await?;
        let began = Instant::now();
        if is_resuming {
            self.observe(Observation::Resumed);
        }
        while let Some(mut event) = self.transport.record_result(lines.next(self.arrival()).await)? {
            let object = event.get_mut("object").map(Json::take).unwrap_or_default();
            let version = object["metadata"]["resourceVersion"].as_str().map(str::to_owned);
            self.latest_versions.note_collection(&self.interest.resource, &object);
            match (event["type"].as_str(), &version) {
                (Some("ERROR"), _) => return Err(Rejection::from_watch_event(object).into()),
                (Some("ADDED" | "MODIFIED"), Some(_)) => self.observe(Observation::Seen(self.interest.read(object))),
                (Some("DELETED"), Some(_)) => self.observe(Observation::Deleted(self.interest.read(object))),
                (Some("BOOKMARK"), Some(_)) => {}
                _ => return Err(Failure::InvalidReply("the watch sent something that is not an event".to_owned())),
            }
            *resource_version = version.unwrap_or_default();
        }
        if began.elapsed() < STABLE_AFTER {
            return Err(Failure::Connection("the server closed the watch at once".to_owned()));
        }
        Ok(())
    }

    fn arrival(&self) -> TrimFilter {
        TrimFilter::of(&self.interest.resource, self.interest.detail)
    }

    fn emit_object(&mut self, object: Json) {
        let object = self.interest.read(object);
        object.version().0.hash(&mut self.hasher);
        self.observe(Observation::Seen(object));
    }

    fn finish(&mut self, resource_version: &str) -> ReadResult {
        self.observe(Observation::ListEnded(ResourceVersion(resource_version.to_owned())));
        let digest = std::mem::take(&mut self.hasher).finish();
        let has_changed = digest != self.last_digest;
        self.last_digest = digest;
        ReadResult { resource_version: resource_version.to_owned(), has_changed }
    }

    fn collection(&self, metadata_kind: &str) -> Call {
        let Interest { resource, namespace, filter, fields, .. } = self.interest;
        let call = Call::get_collection(resource, namespace.as_deref());
        let call = match filter {
            Filter::Name(name) => call.with_name(name),
            Filter::Labels(selector) => {
                call.query("labelSelector", &selector.to_string()).query("fieldSelector", fields)
            }
        };
        self.with_detail(call, metadata_kind)
    }

    fn with_detail(&self, call: Call, metadata_kind: &str) -> Call {
        match self.interest.detail {
            Detail::Metadata => call.accepting_metadata(metadata_kind),
            Detail::Related | Detail::Full => call,
        }
    }
}
