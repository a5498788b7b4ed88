//! A cluster to measure on, and the objects that are put there.

use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::{Result, anyhow};
use serde_json::{Value, json};
use testkit::{Api, LocalCluster, eventually};

use super::measure::Cost;

/// As many as kubesettle writes at once.
const WRITERS: usize = 16;

pub struct Testbed {
    pub cluster: LocalCluster,
    kubesettle: PathBuf,
    files: tempfile::TempDir,
    names: AtomicUsize,
}

impl Testbed {
    pub fn new(kubesettle: PathBuf) -> Result<Self> {
        Ok(Self { cluster: LocalCluster::start()?, kubesettle, files: tempfile::tempdir()?, names: 0.into() })
    }

    fn new_name(&self) -> String {
        format!("bench-{}", self.names.fetch_add(1, Ordering::Relaxed))
    }

    pub fn namespace(&self) -> Result<String> {
        let name = self.new_name();
        let api = self.cluster.api();
        api.create("/api/v1/namespaces", &json!({"metadata": {"name": name}}))?;
        eventually("it has its ServiceAccount", || {
            api.get(&format!("/api/v1/namespaces/{name}/serviceaccounts/default")).ok()
        })?;
        Ok(name)
    }

    /// Writes the objects as one stream of documents, and gives its path.
    pub fn file(&self, objects: &[Value]) -> Result<String> {
        let path = self.files.path().join(self.new_name()).with_extension("yaml");
        std::fs::write(&path, String::from_iter(objects.iter().map(|object| format!("---\n{object}\n"))))?;
        Ok(path.display().to_string())
    }

    pub fn kubesettle(&self, words: &str) -> Command {
        let mut command = Command::new(&self.kubesettle);
        command.env_clear().env("KUBECONFIG", self.cluster.kubeconfig()).args(words.split(' '));
        command
    }

    pub fn kubectl(&self, words: &str) -> Command {
        let mut command = self.cluster.kubectl();
        // `kubectl diff` runs the system's `diff`.
        command.env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command.args(words.split(' '));
        command
    }

    /// The floor: the requests alone, on new connections, with no process to start.
    pub fn bare<T>(&self, requests: impl FnOnce(&Api) -> Result<T>) -> Result<Cost> {
        let api = Api::connect_bare(&self.cluster.kubeconfig())?;
        let began = Instant::now();
        requests(&api).map(|_| Cost { elapsed: began.elapsed(), ..Cost::default() })
    }
}

pub fn collection(namespace: &str, object: &Value) -> String {
    let [version, kind] = ["apiVersion", "kind"].map(|field| object[field].as_str().unwrap_or_default());
    let root = if version.contains('/') { "apis" } else { "api" };
    format!("/{root}/{version}/namespaces/{namespace}/{}s", kind.to_lowercase())
}

pub fn address(namespace: &str, object: &Value) -> String {
    format!("{}/{}", collection(namespace, object), object["metadata"]["name"].as_str().unwrap_or_default())
}

pub fn write_all(api: &Api, namespace: &str, objects: &[Value]) -> Result<()> {
    let next = AtomicUsize::new(0);
    let write = || {
        let mut ours = std::iter::from_fn(|| objects.get(next.fetch_add(1, Ordering::Relaxed)));
        ours.try_for_each(|object| api.apply(&address(namespace, object), object))
    };
    std::thread::scope(|scope| {
        let writers: Vec<_> = (0..WRITERS).map(|_| scope.spawn(write)).collect();
        writers.into_iter().try_for_each(|writer| writer.join().map_err(|_| anyhow!("a writer has panicked"))?)
    })
}

/// Returns once the controller has seen each Deployment of the namespace.
pub fn until_observed(api: &Api, namespace: &str) -> Result<()> {
    let is_observed = |deployment: &Value| deployment["status"]["observedGeneration"].is_u64();
    eventually("the Deployments are observed", || {
        let list = api.get(&format!("/apis/apps/v1/namespaces/{namespace}/deployments")).ok()?;
        list["items"].as_array()?.iter().all(is_observed).then_some(())
    })
}

pub fn object(api_version: &str, kind: &str, name: &str, mut fields: Value) -> Value {
    fields["apiVersion"] = api_version.into();
    fields["kind"] = kind.into();
    fields["metadata"] = json!({"name": name});
    fields
}

pub fn pod_spec(version: u32) -> Value {
    let command = ["server", "--listen", ":8080", "--config", "/etc/server/config.toml"];
    let probe = json!({"tcpSocket": {"port": 8080}, "periodSeconds": 1});
    json!({"containers": [{"name": "app", "image": format!("web:{version}"), "command": command, "readinessProbe": probe}]})
}

pub fn deployment(name: &str, replicas: usize, version: u32) -> Value {
    let template = json!({"metadata": {"labels": {"app": name}}, "spec": pod_spec(version)});
    let spec = json!({"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template});
    object("apps/v1", "Deployment", name, json!({"spec": spec}))
}

pub fn deployments(count: usize, replicas: usize) -> Vec<Value> {
    (0..count).map(|number| deployment(&format!("app-{number}"), replicas, 1)).collect()
}

pub fn service(name: &str) -> Value {
    object(
        "v1",
        "Service",
        name,
        json!({"spec": {"selector": {"app": name}, "clusterIP": "None", "ports": [{"port": 80}]}}),
    )
}

/// A pod that is never scheduled.
pub fn gated_pod(name: &str) -> Value {
    let mut spec = pod_spec(1);
    spec["schedulingGates"] = json!([{"name": "example.com/never"}]);
    object("v1", "Pod", name, json!({"spec": spec}))
}
