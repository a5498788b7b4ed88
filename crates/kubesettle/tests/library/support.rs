//! One test's namespace and client.

use std::sync::LazyLock;

use kube::config::Kubeconfig;
use kubesettle::{Cluster, Error, Manifests, Operation, Report};
use serde_json::{Value, json};
use testkit::{Api, Delay, LocalCluster, Stage};
use tokio::runtime::{Builder, Runtime};

pub static LOCAL: LazyLock<LocalCluster> = LazyLock::new(|| LocalCluster::start().unwrap());

pub struct Fixture {
    pub namespace: String,
    pub runtime: Runtime,
    pub api: &'static Api,
}

impl Fixture {
    pub fn new() -> Self {
        let api = LOCAL.api();
        let created = api.create("/api/v1/namespaces", &json!({"metadata": {"generateName": "library-"}})).unwrap();
        let namespace = created["metadata"]["name"].as_str().unwrap().to_owned();
        let service_account = format!("/api/v1/namespaces/{namespace}/serviceaccounts/default");
        testkit::eventually("pods can be created", || api.get(&service_account).ok()).unwrap();
        Self { namespace, runtime: Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap(), api }
    }

    pub fn config(&self) -> kube::Config {
        let mut config = kube::Config::try_from(Kubeconfig::read_from(LOCAL.kubeconfig()).unwrap()).unwrap();
        config.proxy_url = None;
        config.default_namespace = self.namespace.clone();
        config
    }

    pub fn client(&self) -> kube::Client {
        let _entered = self.runtime.enter();
        kube::Client::try_from(self.config()).unwrap()
    }

    pub fn cluster(&self) -> Cluster {
        Cluster::from_kube5(self.client())
    }

    pub fn finish(&self, operation: Operation) -> Result<Report, Error> {
        self.runtime.block_on(operation)
    }

    pub fn deploy(&self, object: &Value) {
        self.finish(self.cluster().apply(&manifests(object), &Default::default())).unwrap();
    }

    /// Reads updates until one contains this text.
    #[track_caller]
    pub fn wait_for_update(&self, operation: &mut Operation, text: &str) {
        let mut seen = Vec::new();
        while let Some(update) = self.runtime.block_on(operation.next_update()) {
            seen.push(update.to_string());
            if update.to_string().contains(text) {
                return;
            }
        }
        panic!("it ended without saying {text:?}: {seen:#?}");
    }

    /// A path in the test's namespace. `rest` is such as `deployments/web`.
    pub fn path(&self, api_version: &str, rest: &str) -> String {
        let root = if api_version == "v1" { "api" } else { "apis" };
        format!("/{root}/{api_version}/namespaces/{}/{rest}", self.namespace)
    }

    pub fn list(&self, api_version: &str, plural: &str) -> Vec<Value> {
        self.api.get(&self.path(api_version, plural)).unwrap()["items"].as_array().unwrap().clone()
    }

    /// The images of the pods that have not ended.
    pub fn images(&self) -> Vec<Value> {
        let pods = self.list("v1", "pods").into_iter().filter(|pod| pod["status"]["phase"] != "Succeeded");
        pods.map(|pod| pod["spec"]["containers"][0]["image"].clone()).collect()
    }

    /// Ends the hold on this stage for the pods that exist now.
    pub fn release(&self, stage: Stage) {
        let (key, value) = stage.release();
        for pod in self.list("v1", "pods") {
            let path = self.path("v1", &format!("pods/{}", pod["metadata"]["name"].as_str().unwrap()));
            drop(self.api.patch(&path, &json!({"metadata": {"annotations": {&key: value}}})));
        }
    }

    /// Creates the Backup `nightly`, with this status. Gives its path.
    pub fn backup(&self, status: Value) -> String {
        static DEFINED: LazyLock<()> = LazyLock::new(|| {
            let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
            let version = json!({"name": "v1", "served": true, "storage": true, "schema": schema, "subresources": {"status": {}}});
            let definition = json!({
                "metadata": {"name": "backups.example.com"},
                "spec": {
                    "group": "example.com", "scope": "Namespaced", "versions": [version],
                    "names": {"kind": "Backup", "plural": "backups"},
                },
            });
            LOCAL.api().create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &definition).unwrap();
            testkit::eventually("it is in discovery", || LOCAL.api().get("/apis/example.com/v1").ok()).unwrap();
        });
        LazyLock::force(&DEFINED);
        let backup =
            json!({"apiVersion": "example.com/v1", "kind": "Backup", "metadata": {"name": "nightly"}, "spec": {}});
        let all = self.path("example.com/v1", "backups");
        testkit::eventually("a Backup can be created", || self.api.create(&all, &backup).ok()).unwrap();
        self.set_status(&format!("{all}/nightly"), status);
        format!("{all}/nightly")
    }

    /// Writes the status, as a controller would.
    pub fn set_status(&self, path: &str, status: Value) {
        self.api.patch(&format!("{path}/status"), &json!({"status": status})).unwrap();
    }
}

pub fn manifests(object: &Value) -> Manifests {
    let mut manifests = Manifests::default();
    manifests.add_object(object).unwrap();
    manifests
}

/// The Deployment `web`, whose one pod stays at these stages until it is released.
pub fn web(image: &str, holds: &[Stage]) -> Value {
    let labels = json!({"app": "web"});
    let annotations = Value::from_iter(holds.iter().map(|stage| stage.takes(Delay::Hold)));
    let container = json!({"name": "web", "image": image, "readinessProbe": {"tcpSocket": {"port": 80}}});
    let template =
        json!({"metadata": {"labels": labels, "annotations": annotations}, "spec": {"containers": [container]}});
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web", "labels": labels},
        "spec": {"selector": {"matchLabels": labels}, "template": template},
    })
}
