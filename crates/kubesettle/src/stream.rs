//! Lists a set of objects and then watches it, through whatever goes wrong.

use std::sync::Arc;
use std::time::Duration;

use kubesettle_core::internal::{DISCOVERY, Detail, Filter, Interest, Observation, Resource, ResourceVersion, text};
use serde_json::Value;
use tokio::sync::mpsc::unbounded_channel;
use tokio::time::Instant;

use crate::Outcome;
use crate::api::{
    Call, Circumstances, Discovery, Failure, GaveUp, Halt, Rejection, Retry, Served, Transport, Unreachable,
};

const PAGE_SIZE: &str = "500";
/// The server is asked to end each watch after about this many seconds, so that silence beyond it means a dead link.
const WATCH_SECONDS: std::ops::Range<u64> = 30..45;
const SILENCE_MARGIN: Duration = Duration::from_secs(5);
/// A watch that ends sooner than this counts as a failure, so that reconnecting backs off.
const STABLE_AFTER: Duration = Duration::from_secs(2);

/// Reports observations until it is dropped or the server refuses for good. Without `watches`, it ends after the list.
pub async fn follow(
    transport: &Arc<Transport>,
    interest: &Interest,
    watches: bool,
    observe: impl Fn(Observation) + Sync,
) -> Result<(), Halt> {
    if interest.resource == DISCOVERY {
        list_served(transport, interest, observe).await;
        return Ok(());
    }
    let mut stream = Stream { transport, interest, observe: &observe, position: None };
    // The kind may be about to be served: its CRD can be among the manifests.
    let mut retry = Retry::new(transport, Circumstances { may_appear: true, ..Circumstances::default() });
    let (mut is_down, mut is_unserved) = (false, false);
    loop {
        let began = Instant::now();
        let result = match stream.position.clone() {
            None => stream.list().await,
            Some(position) if watches => stream.watch(&position, is_down).await,
            Some(_) => return Ok(()),
        };
        if began.elapsed() >= STABLE_AFTER {
            retry.reset();
        }
        is_down = result.is_err();
        let Err(failure) = result else {
            is_unserved = false;
            continue;
        };
        let was_unserved = is_unserved;
        is_unserved = failure.code() == Some(404) && (was_unserved || is_missing(transport, &interest.resource).await);
        if is_unserved && !was_unserved {
            observe(Observation::Unserved);
        }
        if failure.needs_new_list() || is_unserved {
            stream.position = None;
        }
        let announce = |reason| {
            if !is_unserved {
                observe(Observation::Disconnected(reason));
            }
        };
        match retry.after(failure, announce).await {
            Ok(()) => {}
            Err(GaveUp::Unreachable(unreachable)) => return Err(unreachable.into()),
            Err(GaveUp::Refused(failure)) if failure.code() == Some(400) && !interest.fields.is_empty() => {
                return Err(Halt(Outcome::Failed, format!("the server refuses the field selector: {failure}")));
            }
            Err(GaveUp::Refused(failure)) => {
                observe(Observation::Denied(failure.to_string()));
                return Ok(());
            }
        }
    }
}

async fn served(transport: &Arc<Transport>) -> Result<Vec<Served>, Unreachable> {
    Discovery::new(transport.clone(), unbounded_channel().0).everything().await
}

/// A 404 alone could be a proxy's, and must not be taken to mean that every object has gone.
async fn is_missing(transport: &Arc<Transport>, resource: &Resource) -> bool {
    let lacks_it = |all: Vec<Served>| {
        let mut all = all.iter().map(|served| &served.resource);
        all.clone().any(|it| !it.group.is_empty()) && !all.any(|it| it.is(&resource.group, &resource.kind))
    };
    !resource.is_built_in() && served(transport).await.is_ok_and(lacks_it)
}

async fn list_served(transport: &Arc<Transport>, interest: &Interest, observe: impl Fn(Observation)) {
    match served(transport).await {
        Err(Unreachable(reason)) => observe(Observation::Denied(reason)),
        Ok(all) => {
            observe(Observation::ListStarted);
            all.iter().for_each(|it| observe(Observation::Seen(interest.read(it.resource.to_discovery_entry()))));
            observe(Observation::ListEnded(ResourceVersion::default()));
        }
    }
}

struct Stream<'a, F> {
    transport: &'a Transport,
    interest: &'a Interest,
    observe: &'a F,
    /// Where to watch from. `None` until a list has ended.
    position: Option<String>,
}

impl<F: Fn(Observation)> Stream<'_, F> {
    fn call(&self, metadata_kind: &str) -> Call {
        let Interest { resource, namespace, filter, detail, fields, .. } = self.interest;
        let call = Call::get_collection(resource, namespace.as_deref());
        let call = match filter {
            Filter::Name(name) => call.with_name(name),
            Filter::Labels(selector) => {
                call.query("labelSelector", &selector.to_string()).query("fieldSelector", fields)
            }
        };
        match detail {
            Detail::Metadata => call.accepting(format!("application/json;as={metadata_kind};g=meta.k8s.io;v=v1")),
            Detail::Related | Detail::Full => call,
        }
    }

    /// No `resourceVersion` is sent, which makes the server answer with its newest state and not from a stale cache.
    async fn list(&mut self) -> Result<(), Failure> {
        (self.observe)(Observation::ListStarted);
        let mut next_page = String::new();
        loop {
            let call = self.call("PartialObjectMetadataList").query("limit", PAGE_SIZE).query("continue", &next_page);
            let mut page = self.transport.fetch(&call).await?.body;
            // Anything else must not pass for an empty list, from which the absence of old pods would be concluded.
            if !text(&page["kind"]).ends_with("List") {
                return Err(Failure::Garbled("the reply is not a list".to_owned()));
            }
            for item in page["items"].as_array_mut().into_iter().flatten() {
                (self.observe)(Observation::Seen(self.interest.read(item.take())));
            }
            let field = |name: &str| text(&page["metadata"][name]).to_owned();
            next_page = field("continue");
            if next_page.is_empty() {
                (self.observe)(Observation::ListEnded(ResourceVersion(field("resourceVersion"))));
                self.position = Some(field("resourceVersion"));
                return Ok(());
            }
        }
    }

    async fn watch(&mut self, position: &str, resumes: bool) -> Result<(), Failure> {
        let seconds = fastrand::u64(WATCH_SECONDS);
        let call = self.call("PartialObjectMetadata").query("watch", "true").query("allowWatchBookmarks", "true");
        let call = call.query("resourceVersion", position).query("timeoutSeconds", &seconds.to_string());
        let mut lines = self.transport.lines(&call, Duration::from_secs(seconds) + SILENCE_MARGIN).await?;
        let began = Instant::now();
        if resumes {
            (self.observe)(Observation::Resumed);
        }
        while let Some(mut event) = lines.next().await? {
            let object = event.get_mut("object").map(Value::take).unwrap_or_default();
            let position = object["metadata"]["resourceVersion"].as_str().map(str::to_owned);
            match (event["type"].as_str(), &position) {
                (Some("ERROR"), _) => return Err(Failure::Rejected(Box::new(Rejection::in_stream(object)))),
                (Some("ADDED" | "MODIFIED"), Some(_)) => (self.observe)(Observation::Seen(self.interest.read(object))),
                (Some("DELETED"), Some(_)) => (self.observe)(Observation::Deleted(self.interest.read(object))),
                (Some("BOOKMARK"), Some(_)) => {}
                _ => return Err(Failure::Garbled("the watch sent something that is not an event".to_owned())),
            }
            self.position = position;
        }
        if began.elapsed() < STABLE_AFTER {
            return Err(Failure::Broken("the server closed the watch at once".to_owned()));
        }
        Ok(())
    }
}
