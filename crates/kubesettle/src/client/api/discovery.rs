//! Asks the server which kinds it serves, and no more of that than is needed.

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use kubesettle_core::internal::json::{Json, items, text};
use kubesettle_core::internal::model::{Resource, is_built_in_group};
use tokio::sync::mpsc::UnboundedSender;
use tokio::time::{Instant, sleep, timeout};

use super::{Backoff, Call, Failure, RetryContext, Transport, Unreachable, built_in, send_with_retries};

/// The media types of aggregated discovery. Servers before 1.30 have only `v2beta1`, which has the same fields.
const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
                          application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList";
const MAX_VERSIONS_AT_ONCE: usize = 16;
/// An extension server whose node is lost does not refuse, but hangs.
const EXTENSION_TIMEOUT: Duration = Duration::from_secs(10);

/// A resource with the other names that users can give it.
#[derive(Clone, Debug)]
pub struct ServedResource {
    pub resource: Resource,
    pub singular: String,
    pub short_names: Vec<String>,
    pub categories: Vec<String>,
}

/// All that the server serves: the core group first, and in each group the preferred version first.
#[derive(Default)]
pub struct DiscoveredResources {
    pub served: Vec<ServedResource>,
    /// The groups of extension servers that are down. Their kinds may exist even though they are not in `served`.
    pub groups_down: BTreeSet<String>,
    /// Set if the user is not permitted to read discovery. Only the built-in kinds are then known.
    pub refusal: Option<DiscoveryError>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum DiscoveryError {
    #[error("cannot read which kinds {server} serves: {failure}")]
    Refused { server: String, failure: Failure },
    #[error("cannot read which kinds {server} serves: it has no API at this address")]
    NoApi { server: String },
}

/// A kind that discovery does not have.
pub struct MissingKind<E> {
    error: E,
    /// The groups that could not be asked, and so may have the kind.
    groups_down: Vec<String>,
}

impl<E: Display> Display for MissingKind<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.error)?;
        if !self.groups_down.is_empty() {
            let down = self.groups_down.join(", ");
            write!(f, ", though the server of {down} is down and has not said which kinds it has")?;
        }
        Ok(())
    }
}

/// The reply to one discovery request.
enum Document {
    Found(Json),
    NotFound,
    Forbidden(Failure),
}

/// Why the command has not begun yet, and what is being done about that.
pub struct StartupDelay(pub String, pub &'static str);

#[derive(Clone)]
pub struct Discovery {
    transport: Arc<Transport>,
    delays: UnboundedSender<StartupDelay>,
}

impl Discovery {
    pub fn new(transport: Arc<Transport>, delays: UnboundedSender<StartupDelay>) -> Self {
        Self { transport, delays }
    }

    /// Tells the user why the command has not begun yet, and what is being done about that.
    pub fn report_delay(&self, reason: String, action: &'static str) {
        drop(self.delays.send(StartupDelay(reason, action)));
    }

    /// The resources of one API version. There are none if the server does not know it.
    pub async fn version(&self, group: &str, version: &str) -> Result<Vec<ServedResource>, Unreachable> {
        Ok(match self.read(&Call::get_in(group, version, [])).await? {
            Document::Found(list) => unaggregated_resources(group, version, &list),
            Document::NotFound => Vec::new(),
            Document::Forbidden(failure) => {
                let mut known = self.fall_back_to_built_in(failure).served;
                known.retain(|served| served.resource.group == group && served.resource.version == version);
                known
            }
        })
    }

    /// The resources of all groups and versions.
    pub async fn all_resources(&self) -> Result<DiscoveredResources, Unreachable> {
        let read_root = async |name| self.read(&Call::get([name]).accepting(AGGREGATED.to_owned())).await;
        let (core, named_groups) = tokio::try_join!(read_root("api"), read_root("apis"))?;
        let mut all = DiscoveredResources::default();
        for root in [core, named_groups] {
            match root {
                Document::Found(root) if root["kind"] == "APIGroupDiscoveryList" => all.add_aggregated(&root),
                Document::Found(root) => self.add_unaggregated(&mut all, &root).await?,
                Document::Forbidden(failure) => return Ok(self.fall_back_to_built_in(failure)),
                Document::NotFound => return Err(DiscoveryError::NoApi { server: self.transport.to_string() }.into()),
            }
        }
        Ok(all)
    }

    /// Polls discovery until `find` succeeds. Its error says what is missing.
    pub async fn until<T, E: Display>(
        &self,
        find: impl Fn(&[ServedResource]) -> Result<T, E>,
    ) -> Result<T, Unreachable> {
        let mut backoff = Backoff::default();
        loop {
            let began = Instant::now();
            match self.all_resources().await?.find(&find)? {
                Ok(found) => return Ok(found),
                Err(missing) => self.report_delay(missing.to_string(), "waiting for it to appear"),
            }
            sleep(backoff.next_delay(began.elapsed())).await;
        }
    }

    fn fall_back_to_built_in(&self, failure: Failure) -> DiscoveredResources {
        let notice = format!("no RBAC permission to read which kinds {} serves", self.transport);
        self.report_delay(notice, "assuming their usual names");
        DiscoveredResources {
            served: built_in::all().collect(),
            groups_down: BTreeSet::new(),
            refusal: Some(self.refused(failure)),
        }
    }

    async fn add_unaggregated(&self, all: &mut DiscoveredResources, root: &Json) -> Result<(), Unreachable> {
        let reads: Vec<_> =
            unaggregated_versions(root).map(|(group, version)| self.version_if_up(group, version)).collect();
        let found: Vec<_> = stream::iter(reads).buffered(MAX_VERSIONS_AT_ONCE).try_collect().await?;
        for ((group, _), served) in unaggregated_versions(root).zip(found) {
            match served {
                Some(served) => all.served.extend(served),
                None => {
                    all.groups_down.insert(group.to_owned());
                }
            }
        }
        Ok(())
    }

    /// An extension server that is down must not hold up a command that has nothing to do with it.
    async fn version_if_up(&self, group: &str, version: &str) -> Result<Option<Vec<ServedResource>>, Unreachable> {
        if !is_built_in_group(group) {
            match timeout(EXTENSION_TIMEOUT, self.transport.fetch(&Call::get_in(group, version, []))).await {
                Ok(Ok(response)) => return Ok(Some(unaggregated_resources(group, version, &response.body))),
                Ok(Err(failure)) if !failure.is_server_error() => {}
                Ok(Err(_)) | Err(_) => return Ok(None),
            }
        }
        self.version(group, version).await.map(Some)
    }

    async fn read(&self, call: &Call) -> Result<Document, Unreachable> {
        let context = RetryContext { is_read: true, ..RetryContext::default() };
        let on_retry = |reason| {
            self.report_delay(format!("cannot read which kinds {} serves: {reason}", self.transport), "trying again");
        };
        match send_with_retries(&self.transport, context, || self.transport.fetch(call), on_retry).await? {
            Ok(response) => Ok(Document::Found(response.body)),
            Err(failure) => match failure.code() {
                Some(404) => Ok(Document::NotFound),
                Some(403) => Ok(Document::Forbidden(failure)),
                _ => Err(self.refused(failure).into()),
            },
        }
    }

    fn refused(&self, failure: Failure) -> DiscoveryError {
        DiscoveryError::Refused { server: self.transport.to_string(), failure }
    }
}

impl DiscoveredResources {
    /// Runs `find`, whose error says what is missing. Without permission to read discovery, nothing counts as missing.
    pub fn find<T, E: Display>(
        &self,
        find: impl Fn(&[ServedResource]) -> Result<T, E>,
    ) -> Result<Result<T, MissingKind<E>>, Unreachable> {
        let missing = match find(&self.served) {
            Ok(found) => return Ok(Ok(found)),
            Err(missing) => missing,
        };
        if let Some(refusal) = &self.refusal {
            return Err(refusal.clone().into());
        }
        Ok(Err(MissingKind { error: missing, groups_down: self.groups_down.iter().cloned().collect() }))
    }

    fn add_aggregated(&mut self, root: &Json) {
        for entry in items(&root["items"]) {
            let group = text(&entry["metadata"]["name"]);
            for version in items(&entry["versions"]) {
                if version["freshness"] == "Stale" {
                    self.groups_down.insert(group.to_owned());
                }
                self.served.extend(items(&version["resources"]).iter().map(|entry| {
                    let names = [&entry["responseKind"]["kind"], &entry["resource"], &entry["singularResource"]];
                    parse_resource(group, text(&version["version"]), entry, names)
                }));
            }
        }
    }
}

/// Reads one resource of either form of discovery. The two forms keep its three names in different fields.
fn parse_resource(group: &str, version: &str, entry: &Json, [kind, plural, singular]: [&Json; 3]) -> ServedResource {
    let owned = |text: &str| text.to_owned().into();
    let names = |field: &str| items(&entry[field]).iter().map(|name| text(name).to_owned()).collect();
    ServedResource {
        resource: Resource {
            group: owned(group),
            version: owned(version),
            kind: owned(text(kind)),
            plural: owned(text(plural)),
            namespaced: entry["namespaced"] == true || entry["scope"] == "Namespaced",
        },
        singular: text(singular).to_owned(),
        short_names: names("shortNames"),
        categories: names("categories"),
    }
}

fn unaggregated_resources(group: &str, version: &str, list: &Json) -> Vec<ServedResource> {
    let without_subresources = items(&list["resources"]).iter().filter(|entry| !text(&entry["name"]).contains('/'));
    without_subresources
        .map(|entry| parse_resource(group, version, entry, [&entry["kind"], &entry["name"], &entry["singularName"]]))
        .collect()
}

fn unaggregated_versions(root: &Json) -> impl Iterator<Item = (&str, &str)> {
    let core = items(&root["versions"]).iter().map(|version| ("", text(version)));
    core.chain(items(&root["groups"]).iter().flat_map(|group| {
        items(&group["versions"]).iter().map(|version| (text(&group["name"]), text(&version["version"])))
    }))
}

#[cfg(test)]
mod tests {
    use kubesettle_core::internal::json::json;

    use super::*;

    #[test]
    fn a_server_without_aggregated_discovery_lists_its_versions() {
        let core = json!({"kind": "APIVersions", "versions": ["v1"]});
        let groups = json!({"groups": [{"name": "autoscaling", "versions": [{"version": "v2"}, {"version": "v1"}]}]});
        let versions: Vec<_> = unaggregated_versions(&core).chain(unaggregated_versions(&groups)).collect();
        assert_eq!(versions, [("", "v1"), ("autoscaling", "v2"), ("autoscaling", "v1")]);
    }
}
