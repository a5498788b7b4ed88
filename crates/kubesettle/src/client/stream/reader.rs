//! One attempt at reading a stream's objects: a list, a read by name, or a watch.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use kubesettle_core::internal::json::{Json, text};
use kubesettle_core::internal::model::{Arrival, Detail, Filter, Interest, ResourceVersion};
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
pub struct Reading {
    /// Where to watch from. Empty if the server gives none.
    pub position: String,
    /// Whether its objects differ from those of the read before.
    pub has_changed: bool,
}

pub struct Reader<'a, F> {
    transport: &'a Transport,
    horizon: &'a LatestResourceVersions,
    pub interest: &'a Interest,
    observe: &'a F,
    /// Whether the server has dropped the snapshot between two pages. It could do so each time.
    has_lost_a_page: bool,
    /// Of the versions in the read under way, and in the last one.
    digests: (DefaultHasher, u64),
}

impl<'a, F: Fn(Observation)> Reader<'a, F> {
    pub fn new(
        transport: &'a Transport,
        horizon: &'a LatestResourceVersions,
        interest: &'a Interest,
        observe: &'a F,
    ) -> Self {
        Self { transport, horizon, interest, observe, has_lost_a_page: false, digests: Default::default() }
    }

    pub fn observe(&self, observation: Observation) {
        (self.observe)(observation);
    }

    /// No `resourceVersion` is sent, which makes the server answer with its newest state and not from a stale cache.
    pub async fn list(&mut self) -> Result<Reading, Failure> {
        let (resource, page_size) = (&self.interest.resource, if self.has_lost_a_page { "" } else { PAGE_SIZE });
        let (floor, mut token) = (self.horizon.of_lists(resource), String::new());
        self.observe(Observation::ListStarted);
        loop {
            let call = self.collection("PartialObjectMetadataList").query("limit", page_size).query("continue", &token);
            let page = self.transport.fetch_sieved(&call, self.arrival()).await;
            self.has_lost_a_page |= !token.is_empty() && page.as_ref().is_err_and(Failure::needs_new_list);
            let mut page = page?.body;
            floor.admit(&page)?;
            page["items"].as_array_mut().into_iter().flatten().for_each(|item| self.take(item.take()));
            match text(&page["metadata"]["continue"]) {
                "" => {
                    self.horizon.note_position(resource, &page);
                    return Ok(self.finish(text(&page["metadata"]["resourceVersion"])));
                }
                next if next == token => return Err(Failure::Garbled("the server repeats a page".to_owned())),
                next => token = next.to_owned(),
            }
        }
    }

    /// Stands in for the list of one name, for an account that may not list.
    pub async fn get(&mut self) -> Result<Reading, Failure> {
        let Interest { resource, namespace, .. } = self.interest;
        let (namespace, name) = (namespace.as_deref(), self.interest.name().unwrap_or_default());
        let call = self.in_detail(Call::get_resource(resource, namespace, Some(name)), "PartialObjectMetadata");
        let floor = self.horizon.of_object(resource, namespace, name);
        self.observe(Observation::ListStarted);
        match self.transport.fetch(&call).await {
            Ok(answer) => {
                floor.admit(&answer.body)?;
                self.horizon.note_object(resource, &answer.body);
                self.take(answer.body);
            }
            Err(failure) if failure.is_absence_of(name) => {}
            Err(failure) => return Err(failure),
        }
        Ok(self.finish(""))
    }

    /// Moves `position` along. With `resumes`, it says so once the server has agreed to go on from there.
    pub async fn watch(&self, position: &mut String, resumes: bool) -> Result<(), Failure> {
        let seconds = fastrand::u64(WATCH_SECONDS);
        let call = self.collection("PartialObjectMetadata").query("watch", "true").query("allowWatchBookmarks", "true");
        let call = call.query("resourceVersion", position).query("timeoutSeconds", &seconds.to_string());
        let mut lines = self.transport.lines(&call, Duration::from_secs(seconds) + SILENCE_MARGIN).await?;
        let began = Instant::now();
        if resumes {
            self.observe(Observation::Resumed);
        }
        while let Some(mut event) = self.transport.noting(lines.next(self.arrival()).await)? {
            let object = event.get_mut("object").map(Json::take).unwrap_or_default();
            let version = object["metadata"]["resourceVersion"].as_str().map(str::to_owned);
            self.horizon.note_position(&self.interest.resource, &object);
            match (event["type"].as_str(), &version) {
                (Some("ERROR"), _) => return Err(Failure::Rejected(Box::new(Rejection::in_stream(object)))),
                (Some("ADDED" | "MODIFIED"), Some(_)) => self.observe(Observation::Seen(self.interest.read(object))),
                (Some("DELETED"), Some(_)) => self.observe(Observation::Deleted(self.interest.read(object))),
                (Some("BOOKMARK"), Some(_)) => {}
                _ => return Err(Failure::Garbled("the watch sent something that is not an event".to_owned())),
            }
            *position = version.unwrap_or_default();
        }
        if began.elapsed() < STABLE_AFTER {
            return Err(Failure::Broken("the server closed the watch at once".to_owned()));
        }
        Ok(())
    }

    fn arrival(&self) -> Arrival {
        Arrival::of(&self.interest.resource, self.interest.detail)
    }

    fn take(&mut self, object: Json) {
        let object = self.interest.read(object);
        object.version().0.hash(&mut self.digests.0);
        self.observe(Observation::Seen(object));
    }

    fn finish(&mut self, position: &str) -> Reading {
        self.observe(Observation::ListEnded(ResourceVersion(position.to_owned())));
        let digest = std::mem::take(&mut self.digests.0).finish();
        Reading { position: position.to_owned(), has_changed: std::mem::replace(&mut self.digests.1, digest) != digest }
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
        self.in_detail(call, metadata_kind)
    }

    fn in_detail(&self, call: Call, metadata_kind: &str) -> Call {
        match self.interest.detail {
            Detail::Metadata => call.accepting_metadata(metadata_kind),
            Detail::Related | Detail::Full => call,
        }
    }
}
