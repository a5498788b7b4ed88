//! Asks the server which kinds it serves, and no more of that than is needed.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use kubesettle_core::internal::json::{Json, items, text};
use kubesettle_core::internal::model::{Resource, is_built_in_group};
use tokio::sync::mpsc::UnboundedSender;
use tokio::time::{Instant, timeout};

use super::{Call, Circumstances, Failure, GaveUp, Retry, Transport, Unreachable, built_in};

/// Servers before 1.30 have only the second. The two have the same fields.
const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
                          application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList";
const MAX_VERSIONS_AT_ONCE: usize = 16;
/// An extension server whose node is lost does not refuse, but hangs.
const EXTENSION_LIMIT: Duration = Duration::from_secs(10);

/// A resource with the other names that users can give it.
#[derive(Clone, Debug)]
pub struct Served {
    pub resource: Resource,
    pub singular: String,
    pub short_names: Vec<String>,
    pub categories: Vec<String>,
}

/// All that the server serves: the core group first, and in each group the preferred version first.
#[derive(Default)]
pub struct Survey {
    pub served: Vec<Served>,
    /// Those of extension servers that are down. What is missing of them may still exist.
    pub groups_down: BTreeSet<String>,
    /// Why the account may not ask. Only the kinds of Kubernetes itself are then known.
    pub refusal: Option<String>,
}

enum Document {
    Found(Json),
    Absent,
    Forbidden(String),
}

/// Why discovery has no answer yet, and what is done about that.
pub struct Trouble(pub String, pub &'static str);

#[derive(Clone)]
pub struct Discovery {
    transport: Arc<Transport>,
    troubles: UnboundedSender<Trouble>,
}

impl Discovery {
    pub fn new(transport: Arc<Transport>, troubles: UnboundedSender<Trouble>) -> Self {
        Self { transport, troubles }
    }

    /// Says why the command has not begun, and what is done about that.
    pub fn tell_of(&self, trouble: String, next: &'static str) {
        drop(self.troubles.send(Trouble(trouble, next)));
    }

    /// The resources of one API version. There are none if the server does not know it.
    pub async fn version(&self, group: &str, version: &str) -> Result<Vec<Served>, Unreachable> {
        Ok(match self.read(&Call::get_in(group, version, [])).await? {
            Document::Found(list) => plain_resources(group, version, &list),
            Document::Absent => Vec::new(),
            Document::Forbidden(reason) => {
                let mut known = self.by_convention(reason).served;
                known.retain(|it| it.resource.group == group && it.resource.version == version);
                known
            }
        })
    }

    pub async fn survey(&self) -> Result<Survey, Unreachable> {
        let root = async |name| self.read(&Call::get([name]).accepting(AGGREGATED.to_owned())).await;
        let mut survey = Survey::default();
        for root in <[_; 2]>::from(tokio::try_join!(root("api"), root("apis"))?) {
            match root {
                Document::Found(root) if root["kind"] == "APIGroupDiscoveryList" => survey.add_aggregated(&root),
                Document::Found(root) => self.add_version_by_version(&mut survey, &root).await?,
                Document::Forbidden(reason) => return Ok(self.by_convention(reason)),
                Document::Absent => return Err(Unreachable(self.explain("it has no API at this address"))),
            }
        }
        Ok(survey)
    }

    /// Reads everything again and again, until `find` no longer says what is missing.
    pub async fn until<T>(&self, find: impl Fn(&[Served]) -> Result<T, String>) -> Result<T, Unreachable> {
        let mut pace = Retry::new(&self.transport, Circumstances::default());
        loop {
            let began = Instant::now();
            match self.survey().await?.find(&find)? {
                Ok(found) => return Ok(found),
                Err(lack) => self.tell_of(lack, "waiting for it to appear"),
            }
            pace.pause(began.elapsed()).await;
        }
    }

    fn by_convention(&self, reason: String) -> Survey {
        let notice = format!("this account may not read which kinds {} serves", self.transport);
        self.tell_of(notice, "going by their usual names");
        Survey { served: built_in::all().collect(), groups_down: BTreeSet::new(), refusal: Some(self.explain(&reason)) }
    }

    async fn add_version_by_version(&self, survey: &mut Survey, root: &Json) -> Result<(), Unreachable> {
        let reads: Vec<_> = plain_versions(root).map(|(group, version)| self.version_if_up(group, version)).collect();
        let found: Vec<_> = stream::iter(reads).buffered(MAX_VERSIONS_AT_ONCE).try_collect().await?;
        for ((group, _), served) in plain_versions(root).zip(found) {
            match served {
                Some(served) => survey.served.extend(served),
                None => drop(survey.groups_down.insert(group.to_owned())),
            }
        }
        Ok(())
    }

    /// An extension server that is down must not hold up a command that has nothing to do with it.
    async fn version_if_up(&self, group: &str, version: &str) -> Result<Option<Vec<Served>>, Unreachable> {
        if !is_built_in_group(group) {
            match timeout(EXTENSION_LIMIT, self.transport.fetch(&Call::get_in(group, version, []))).await {
                Ok(Ok(answer)) => return Ok(Some(plain_resources(group, version, &answer.body))),
                Ok(Err(failure)) if failure.rejection().is_none_or(|it| it.is_foreign || it.code < 500) => {}
                Ok(Err(_)) | Err(_) => return Ok(None),
            }
        }
        self.version(group, version).await.map(Some)
    }

    async fn read(&self, call: &Call) -> Result<Document, Unreachable> {
        let mut retry = Retry::new(&self.transport, Circumstances { only_reads: true, ..Circumstances::default() });
        loop {
            let failure: Failure = match self.transport.fetch(call).await {
                Ok(answer) => return Ok(Document::Found(answer.body)),
                Err(failure) => failure,
            };
            match retry.after(failure, |reason| self.tell_of(self.explain(&reason), "trying again")).await {
                Ok(()) => {}
                Err(GaveUp::Refused(failure)) => match failure.code() {
                    Some(404) => return Ok(Document::Absent),
                    Some(403) => return Ok(Document::Forbidden(failure.to_string())),
                    _ => return Err(Unreachable(self.explain(&failure.to_string()))),
                },
                Err(GaveUp::Unreachable(unreachable)) => return Err(unreachable),
            }
        }
    }

    fn explain(&self, reason: &str) -> String {
        format!("cannot read which kinds {} serves: {reason}", self.transport)
    }
}

impl Survey {
    /// What `find` gives, or says is missing. A kind cannot be called missing by an account that may not ask.
    pub fn find<T>(&self, find: impl Fn(&[Served]) -> Result<T, String>) -> Result<Result<T, String>, Unreachable> {
        match (find(&self.served), &self.refusal) {
            (Err(_), Some(refusal)) => Err(Unreachable(refusal.clone())),
            (Err(lack), None) if !self.groups_down.is_empty() => {
                let down = Vec::from_iter(self.groups_down.iter().map(String::as_str)).join(", ");
                Ok(Err(format!("{lack}, though the server of {down} is down and has not said which kinds it has")))
            }
            (found, _) => Ok(found),
        }
    }

    fn add_aggregated(&mut self, root: &Json) {
        for entry in items(&root["items"]) {
            let group = text(&entry["metadata"]["name"]);
            for version in items(&entry["versions"]) {
                self.groups_down.extend((version["freshness"] == "Stale").then(|| group.to_owned()));
                self.served.extend(items(&version["resources"]).iter().map(|entry| {
                    let names = [&entry["responseKind"]["kind"], &entry["resource"], &entry["singularResource"]];
                    served(group, text(&version["version"]), entry, names)
                }));
            }
        }
    }
}

fn served(group: &str, version: &str, entry: &Json, [kind, plural, singular]: [&Json; 3]) -> Served {
    let owned = |text: &str| text.to_owned().into();
    let names = |field: &str| items(&entry[field]).iter().map(|name| text(name).to_owned()).collect();
    Served {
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

fn plain_resources(group: &str, version: &str, list: &Json) -> Vec<Served> {
    let main = items(&list["resources"]).iter().filter(|entry| !text(&entry["name"]).contains('/'));
    main.map(|entry| served(group, version, entry, [&entry["kind"], &entry["name"], &entry["singularName"]])).collect()
}

fn plain_versions(root: &Json) -> impl Iterator<Item = (&str, &str)> {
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
        let versions: Vec<_> = plain_versions(&core).chain(plain_versions(&groups)).collect();
        assert_eq!(versions, [("", "v1"), ("autoscaling", "v2"), ("autoscaling", "v1")]);
    }
}
