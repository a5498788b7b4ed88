//! The request for the containers that have read a ConfigMap or a Secret at start, and its reply.
//!
//! The driver goes through the pods, so that only those which matter reach the command or a recording.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::json::{Json, items, text};
use crate::model::views::pod::container_specs;
use crate::model::views::startup_config::{ConfigName, StartupRead, reads_of_container};

/// What a write has done to the values of a ConfigMap or a Secret.
#[derive(Clone, Debug)]
pub enum ConfigChange {
    Created,
    /// It has added, removed or changed these keys.
    Keys(BTreeSet<String>),
}

impl ConfigChange {
    pub(crate) fn affects(&self, read: &StartupRead) -> bool {
        match self {
            // A container that needs the object has waited for it.
            Self::Created => read.is_optional,
            Self::Keys(keys) => read.key.as_ref().is_none_or(|key| keys.contains(key)),
        }
    }
}

/// Asks which containers have started with what these changes are about.
#[derive(Clone)]
pub struct ReadersRequest {
    /// The namespace of the changed objects, and so of their readers.
    pub namespace: String,
    pub(crate) changes: BTreeMap<ConfigName, ConfigChange>,
}

/// One run of a container that has read a ConfigMap or a Secret at its start. Recordings store it as it is.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reader {
    /// What it has read, such as `configmap/settings`.
    pub(crate) config: String,
    /// What controls its pod, such as `deployment/web`.
    pub(crate) workload: Option<String>,
    pub(crate) pod: String,
    pub(crate) pod_uid: String,
    pub(crate) container: String,
    pub(crate) restarts: u64,
    pub(crate) started_at: Option<String>,
}

impl Reader {
    pub(crate) fn has_started_by(&self, time: Option<Timestamp>) -> bool {
        let started_at = self.started_at.as_ref().and_then(|text| text.parse::<Timestamp>().ok());
        started_at.zip(time).is_some_and(|(started_at, time)| started_at <= time)
    }
}

impl ReadersRequest {
    /// The readers among the containers of a pod, as the server has sent it.
    pub fn readers_in(&self, pod: &Json) -> Vec<Reader> {
        let (metadata, spec, status) = (&pod["metadata"], &pod["spec"], &pod["status"]);
        if metadata["deletionTimestamp"].is_string() || matches!(text(&status["phase"]), "Succeeded" | "Failed") {
            return Vec::new();
        }
        let mut readers = Vec::new();
        for container in container_specs(spec) {
            let Some((container_status, state)) = started_state(container, status) else { continue };
            let is_affected =
                |read: &StartupRead| self.changes.get(&read.config).is_some_and(|change| change.affects(read));
            let affected = reads_of_container(container, spec).into_iter().filter(is_affected);
            let configs: BTreeSet<_> = affected.map(|read| read.config).collect();
            readers.extend(configs.into_iter().map(|config| Reader {
                config: config.to_string(),
                workload: workload_of(metadata),
                pod: text(&metadata["name"]).to_owned(),
                pod_uid: text(&metadata["uid"]).to_owned(),
                container: text(&container["name"]).to_owned(),
                restarts: container_status["restartCount"].as_u64().unwrap_or_default(),
                started_at: state["startedAt"].as_str().map(str::to_owned),
            }));
        }
        readers
    }
}

/// The status and the state of a container that runs, or of an init container whose work the pod still rests on.
/// Any other container reads its configuration afresh if it starts again.
fn started_state<'a>(container: &Json, pod_status: &'a Json) -> Option<(&'a Json, &'a Json)> {
    let find = |list: &str| items(&pod_status[list]).iter().find(|status| status["name"] == container["name"]);
    let init_status = find("initContainerStatuses");
    let status = init_status.or_else(|| find("containerStatuses"))?;
    let (running, terminated) = (&status["state"]["running"], &status["state"]["terminated"]);
    if running.is_object() {
        return Some((status, running));
    }
    let runs_once = init_status.is_some() && container["restartPolicy"] != "Always";
    (runs_once && terminated["exitCode"] == 0u64).then_some((status, terminated))
}

/// A Deployment names its ReplicaSets after itself and their template's hash, so that none has to be read.
pub(crate) fn workload_of(metadata: &Json) -> Option<String> {
    let owner = items(&metadata["ownerReferences"]).iter().find(|owner| owner["controller"] == true)?;
    let (kind, name) = (text(&owner["kind"]), text(&owner["name"]));
    let hash = metadata["labels"]["pod-template-hash"].as_str().filter(|_| kind == "ReplicaSet");
    Some(match hash.and_then(|hash| name.strip_suffix(hash)?.strip_suffix('-')) {
        Some(deployment) => workload_name("Deployment", deployment),
        None => workload_name(kind, name),
    })
}

/// A workload as a [`Reader`] names it.
pub(crate) fn workload_name(kind: &str, name: &str) -> String {
    format!("{}/{name}", kind.to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::json;
    use crate::tests::fixtures::Edit;

    fn pod(containers: &str, statuses: &str, state: &Json) -> Json {
        let variable = json!({"valueFrom": {"configMapKeyRef": {"name": "settings", "key": "mode"}}});
        let owner = json!({"kind": "ReplicaSet", "name": "web-abc", "controller": true});
        json!({
            "metadata": {"name": "web-abc-1", "labels": {"pod-template-hash": "abc"}, "ownerReferences": [owner]},
            "spec": {containers: [{"name": "app", "env": [variable, variable]}]},
            "status": {"phase": "Running", statuses: [{"name": "app", "state": state}]},
        })
    }

    fn running() -> Json {
        pod("containers", "containerStatuses", &json!({"running": {}}))
    }

    fn readers(pod: &Json, change: ConfigChange) -> Vec<Reader> {
        let changes = [(ConfigName { is_secret: false, name: "settings".to_owned() }, change)].into();
        ReadersRequest { namespace: "default".to_owned(), changes }.readers_in(pod)
    }

    fn changed(key: &str) -> ConfigChange {
        ConfigChange::Keys([key.to_owned()].into())
    }

    #[test]
    fn only_a_container_that_has_started_in_a_pod_that_stays_is_a_reader() {
        let done = json!({"terminated": {"exitCode": 0}});
        for (pod, expected) in [
            (running(), 1),
            (running().set("/metadata/deletionTimestamp", "2030-01-01T00:00:00Z"), 0),
            (running().set("/status/phase", "Failed"), 0),
            (pod("containers", "containerStatuses", &json!({"waiting": {}})), 0),
            (pod("containers", "containerStatuses", &done), 0),
            (pod("initContainers", "initContainerStatuses", &done), 1),
            (pod("initContainers", "initContainerStatuses", &json!({"terminated": {"exitCode": 1}})), 0),
        ] {
            assert_eq!(readers(&pod, changed("mode")).len(), expected, "{pod}");
        }
    }

    #[test]
    fn a_change_counts_for_the_keys_that_are_read_and_a_creation_for_an_optional_reference() {
        let optional = running().set("/spec/containers/0/env/0/valueFrom/configMapKeyRef/optional", true);
        assert_eq!(readers(&running(), changed("other")), []);
        assert_eq!(readers(&running(), ConfigChange::Created), []);
        assert_eq!(readers(&optional, ConfigChange::Created).len(), 1);
    }

    #[test]
    fn a_reader_names_the_workload_that_the_user_wrote() {
        let workload = |pod: Json| readers(&pod, changed("mode")).remove(0).workload;
        assert_eq!(workload(running()).as_deref(), Some("deployment/web"));
        assert_eq!(workload(running().set("/metadata/labels", json!({}))).as_deref(), Some("replicaset/web-abc"));
        assert_eq!(workload(running().set("/metadata/ownerReferences", json!([]))), None);
    }
}
