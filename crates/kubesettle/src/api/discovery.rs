//! Asks the server which kinds it serves, and no more of that than is needed.

use std::sync::Arc;
use std::time::Duration;

use futures::future::try_join_all;
use kubesettle_core::internal::{Resource, items, text};
use serde_json::Value;
use tokio::sync::mpsc::UnboundedSender;

use super::{Call, Circumstances, Failure, GaveUp, Retry, Transport, Unreachable};

const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

/// A resource with the other names that users can give it.
#[derive(Clone, Debug)]
pub struct Served {
    pub resource: Resource,
    pub singular: String,
    pub short_names: Vec<String>,
    pub categories: Vec<String>,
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
        Ok(plain_resources(group, version, &self.read(&Call::get_in(group, version, [])).await?))
    }

    /// Every resource: the core group first, and in each group the preferred version first.
    pub async fn everything(&self) -> Result<Vec<Served>, Unreachable> {
        let root = async |name| self.read(&Call::get([name]).accepting(AGGREGATED.to_owned())).await;
        let (core, groups) = tokio::try_join!(root("api"), root("apis"))?;
        let mut served = Vec::new();
        for root in [core, groups] {
            if root["kind"] == "APIGroupDiscoveryList" {
                served.extend(aggregated_resources(&root));
            } else {
                let versions = plain_versions(&root).map(|(group, version)| self.version_if_up(group, version));
                served.extend(try_join_all(versions.collect::<Vec<_>>()).await?.into_iter().flatten());
            }
        }
        Ok(served)
    }

    /// Reads everything again and again, until `find` no longer says what is missing.
    pub async fn until<T>(&self, find: impl Fn(&[Served]) -> Result<T, String>) -> Result<T, Unreachable> {
        let mut pace = Retry::new(&self.transport, Circumstances::default());
        loop {
            match find(&self.everything().await?) {
                Ok(found) => return Ok(found),
                Err(lack) => self.tell_of(lack, "waiting for it to appear"),
            }
            pace.pause(Duration::ZERO).await;
        }
    }

    /// An extension server that is down must not hold up a command that has nothing to do with it.
    async fn version_if_up(&self, group: &str, version: &str) -> Result<Vec<Served>, Unreachable> {
        match self.transport.fetch(&Call::get_in(group, version, [])).await {
            Ok(answer) => Ok(plain_resources(group, version, &answer.body)),
            Err(failure) if failure.code() == Some(503) => Ok(Vec::new()),
            Err(_) => self.version(group, version).await,
        }
    }

    /// Gives `Null` if there is no such document.
    async fn read(&self, call: &Call) -> Result<Value, Unreachable> {
        let explain = |reason: String| format!("cannot read which kinds {} serves: {reason}", self.transport);
        let mut retry = Retry::new(&self.transport, Circumstances::default());
        loop {
            let failure: Failure = match self.transport.fetch(call).await {
                Ok(answer) => return Ok(answer.body),
                Err(failure) => failure,
            };
            match retry.after(failure, |reason| self.tell_of(explain(reason), "trying again")).await {
                Ok(()) => {}
                Err(GaveUp::Refused(failure)) if failure.code() == Some(404) => return Ok(Value::Null),
                Err(GaveUp::Refused(failure)) => return Err(Unreachable(explain(failure.to_string()))),
                Err(GaveUp::Unreachable(unreachable)) => return Err(unreachable),
            }
        }
    }
}

fn served(group: &str, version: &str, entry: &Value, [kind, plural, singular]: [&Value; 3]) -> Served {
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

fn plain_resources(group: &str, version: &str, list: &Value) -> Vec<Served> {
    let main = items(&list["resources"]).iter().filter(|entry| !text(&entry["name"]).contains('/'));
    main.map(|entry| served(group, version, entry, [&entry["kind"], &entry["name"], &entry["singularName"]])).collect()
}

fn plain_versions(root: &Value) -> impl Iterator<Item = (&str, &str)> {
    let core = items(&root["versions"]).iter().map(|version| ("", text(version)));
    core.chain(items(&root["groups"]).iter().flat_map(|group| {
        items(&group["versions"]).iter().map(|version| (text(&group["name"]), text(&version["version"])))
    }))
}

fn aggregated_resources(root: &Value) -> impl Iterator<Item = Served> {
    items(&root["items"]).iter().flat_map(|group| {
        items(&group["versions"]).iter().flat_map(move |version| {
            items(&version["resources"]).iter().map(move |entry| {
                let names = [&entry["responseKind"]["kind"], &entry["resource"], &entry["singularResource"]];
                served(text(&group["metadata"]["name"]), text(&version["version"]), entry, names)
            })
        })
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_server_without_aggregated_discovery_lists_its_versions() {
        let core = json!({"kind": "APIVersions", "versions": ["v1"]});
        let groups = json!({"groups": [{"name": "autoscaling", "versions": [{"version": "v2"}, {"version": "v1"}]}]});
        let versions: Vec<_> = plain_versions(&core).chain(plain_versions(&groups)).collect();
        assert_eq!(versions, [("", "v1"), ("autoscaling", "v2"), ("autoscaling", "v1")]);
    }
}
