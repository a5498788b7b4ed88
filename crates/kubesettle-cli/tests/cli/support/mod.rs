//! One test's namespace, and the ways to act on it.

mod invocation;
pub mod manifests;
pub mod project;
mod service_accounts;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

pub use invocation::Invocation;
use serde_json::{Value, json};
use tempfile::TempDir;
use testkit::{Api, LocalCluster, Stage};

use self::manifests::object;

pub static CLUSTER: LazyLock<LocalCluster> = LazyLock::new(|| LocalCluster::start().unwrap());

/// For a test that waits until a namespace has gone. The controller of [`CLUSTER`] is busy deleting the namespaces of
/// finished tests, and can take over a minute to get to another.
pub fn cluster_with_idle_namespace_controller() -> LocalCluster {
    LocalCluster::start().unwrap()
}

/// Times for events, whose order to any write of a test is certain.
pub const LONG_AGO: &str = "2001-01-01T00:00:00Z";
pub const FAR_AHEAD: &str = "2201-01-01T00:00:00Z";

pub fn until(awaited: &str, mut holds: impl FnMut() -> bool) {
    testkit::eventually(awaited, || holds().then_some(())).unwrap();
}

pub fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

pub fn is_ready(pod: &Value) -> bool {
    pod["status"]["conditions"]
        .as_array()
        .into_iter()
        .flatten()
        .any(|condition| condition["type"] == "Ready" && condition["status"] == "True")
}

pub struct Bench<'a> {
    pub api: &'a Api,
    pub namespace: String,
    pub kubeconfig: PathBuf,
    folder: TempDir,
}

impl Bench<'static> {
    pub fn new() -> Self {
        Bench::on(CLUSTER.api(), CLUSTER.kubeconfig())
    }

    /// For a test that needs a namespace of a certain name, which no other test may use.
    pub fn in_namespace(name: &str) -> Self {
        Bench::create_namespace(CLUSTER.api(), CLUSTER.kubeconfig(), json!({"name": name}))
    }
}

impl<'a> Bench<'a> {
    pub fn on(api: &'a Api, kubeconfig: PathBuf) -> Self {
        Self::create_namespace(api, kubeconfig, json!({"generateName": "kubesettle-"}))
    }

    fn create_namespace(api: &'a Api, kubeconfig: PathBuf, metadata: Value) -> Self {
        let namespace = api.create("/api/v1/namespaces", &json!({"metadata": metadata})).unwrap();
        let namespace = name(&namespace).to_owned();
        let bench = Self { api, namespace, kubeconfig, folder: tempfile::tempdir().unwrap() };
        until("pods can be created", || bench.exists(&object("v1", "ServiceAccount", "default", json!({}))));
        bench
    }

    pub fn file(&self, name: &str, content: impl ToString) -> PathBuf {
        self.write(name, content.to_string())
    }

    /// For a name or a content that need not be text.
    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    /// Writes `app.yaml`, with the objects on lines 2, 4, 6 and so on.
    pub fn manifest(&self, objects: &[&Value]) -> PathBuf {
        self.file("app.yaml", objects.iter().map(|object| format!("---\n{object}\n")).collect::<String>())
    }

    /// The binary in the test's folder, with nothing of the developer's environment and no namespace.
    pub fn command(&self, program: impl AsRef<Path>, words: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear().env("HOME", self.folder.path()).env("KUBECONFIG", &self.kubeconfig);
        command.current_dir(&self.folder).stdin(Stdio::null()).args(words.split_whitespace());
        command
    }

    pub fn kubesettle(&self, words: &str) -> Command {
        self.command(env!("CARGO_BIN_EXE_kubesettle"), words)
    }

    pub fn run(&self, words: &str) -> Invocation {
        Invocation::start(self.kubesettle(words).args(["-n", &self.namespace]))
    }

    pub fn apply(&self, objects: &[&Value]) -> Invocation {
        self.apply_with("", objects)
    }

    pub fn apply_with(&self, flags: &str, objects: &[&Value]) -> Invocation {
        self.manifest(objects);
        self.run(&format!("apply -f app.yaml {flags}"))
    }

    /// Only for the shared cluster.
    pub fn kubectl(&self, words: &str) -> String {
        let mut kubectl = CLUSTER.kubectl();
        kubectl.current_dir(&self.folder).args(words.split_whitespace()).args(["-n", &self.namespace]);
        let output = kubectl.output().unwrap();
        assert!(output.status.success(), "kubectl {words}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn collection(&self, api_version: &str, kind: &str) -> String {
        let root = if api_version == "v1" { "api" } else { "apis" };
        let plural = format!("{}s", kind.to_lowercase())
            .replace("policys", "policies")
            .replace("torys", "tories")
            .replace("sss", "sses");
        let is_global = ["Validating", "Mutating", "Custom", "Namespace", "APIService"]
            .iter()
            .any(|prefix| kind.starts_with(prefix))
            || kind.ends_with("Class")
            || kind == "PersistentVolume";
        let scope = if is_global { String::new() } else { format!("/namespaces/{}", self.namespace) };
        format!("/{root}/{api_version}{scope}/{plural}")
    }

    fn collection_of(&self, object: &Value) -> String {
        // The items of a list carry no type, and the only ones that tests act on are pods.
        self.collection(object["apiVersion"].as_str().unwrap_or("v1"), object["kind"].as_str().unwrap_or("Pod"))
    }

    pub fn path(&self, object: &Value) -> String {
        format!("{}/{}", self.collection_of(object), name(object))
    }

    pub fn create(&self, object: &Value) {
        self.api.create(&self.collection_of(object), object).unwrap();
    }

    pub fn exists(&self, object: &Value) -> bool {
        self.api.get(&self.path(object)).is_ok()
    }

    pub fn live(&self, object: &Value) -> Value {
        self.api.get(&self.path(object)).unwrap()
    }

    pub fn patch(&self, object: &Value, patch: Value) {
        self.api.patch(&self.path(object), &patch).unwrap();
    }

    /// Writes the status, as a controller would.
    pub fn report(&self, object: &Value, status: Value) {
        self.api.patch(&format!("{}/status", self.path(object)), &json!({"status": status})).unwrap();
    }

    /// Records a Warning event about it, as a controller would, that last happened at this time.
    pub fn warn_about(&self, object: &Value, reason: &str, message: &str, time: &str) {
        let uid = &self.live(object)["metadata"]["uid"];
        let involved = json!({"kind": object["kind"], "namespace": self.namespace, "name": name(object), "uid": uid});
        let event = json!({
            "metadata": {"generateName": "event-"}, "involvedObject": involved,
            "type": "Warning", "reason": reason, "message": message, "lastTimestamp": time,
        });
        self.api.create(&self.collection("v1", "Event"), &event).unwrap();
    }

    pub fn remove_finalizers(&self, object: &Value) {
        self.patch(object, json!({"metadata": {"finalizers": null}}));
    }

    /// A group for custom resources that no other test uses.
    pub fn group(&self) -> String {
        format!("{}.example.com", self.namespace)
    }

    pub fn delete(&self, object: &Value) {
        self.api.delete(&self.path(object)).unwrap();
    }

    pub fn list(&self, api_version: &str, kind: &str) -> Vec<Value> {
        self.api.get(&self.collection(api_version, kind)).unwrap()["items"].as_array().unwrap().clone()
    }

    /// Each pod that has not ended, as its image and whether it is stopping or unready. Sorted.
    pub fn pods(&self) -> Vec<String> {
        let describe = |pod: &Value| {
            let is_stopping = pod["metadata"]["deletionTimestamp"].is_string();
            let state = if is_stopping {
                " stopping"
            } else if is_ready(pod) {
                ""
            } else {
                " unready"
            };
            format!("{}{state}", pod["spec"]["containers"][0]["image"].as_str().unwrap())
        };
        let has_ended = |pod: &Value| matches!(pod["status"]["phase"].as_str(), Some("Succeeded" | "Failed"));
        let mut pods: Vec<_> = self.list("v1", "Pod").iter().filter(|pod| !has_ended(pod)).map(describe).collect();
        pods.sort();
        pods
    }

    /// Ends the hold on this stage for the pods that exist now.
    pub fn release(&self, stage: Stage) {
        let (key, value) = stage.release();
        for pod in self.list("v1", "Pod") {
            // A pod that has gone since the list needs no release.
            let _ = self.api.patch(&self.path(&pod), &json!({"metadata": {"annotations": {&key: value}}}));
        }
    }

    /// Makes admission answer 403 to writes of the sample's kind for which `rule` is false. Deleting the result undoes that.
    pub fn admit_only(&self, rule: &str, sample: &Value, message: &str) -> Value {
        let collection = self.collection_of(sample);
        let plural = collection.rsplit('/').next().unwrap();
        let resources = json!({
            "apiGroups": ["*"], "apiVersions": ["*"], "operations": ["CREATE", "UPDATE"],
            "resources": [plural, format!("{plural}/scale")],
        });
        let version = if CLUSTER.minor_version() < 30 { "v1beta1" } else { "v1" };
        let admission = |kind, spec| {
            object(&format!("admissionregistration.k8s.io/{version}"), kind, &self.namespace, json!({"spec": spec}))
        };
        self.create(&admission(
            "ValidatingAdmissionPolicy",
            json!({
                "matchConstraints": {"namespaceSelector": self.namespace_selector(), "resourceRules": [resources]},
                "validations": [{"expression": rule, "message": message, "reason": "Forbidden"}],
            }),
        ));
        let binding = json!({"policyName": self.namespace, "validationActions": ["Deny"]});
        let binding = admission("ValidatingAdmissionPolicyBinding", binding);
        self.create(&binding);
        self.until_refused(sample, message);
        binding
    }

    pub fn namespace_selector(&self) -> Value {
        json!({"matchLabels": {"kubernetes.io/metadata.name": self.namespace}})
    }

    /// Admission learns of a change from a cache.
    pub fn until_refused(&self, sample: &Value, message: &str) {
        let probe = format!("{}?dryRun=All", self.collection_of(sample));
        until("admission refuses", || {
            self.api.create(&probe, sample).is_err_and(|error| error.to_string().contains(message))
        });
    }

    /// From here on kubesettle logs in to the shared cluster with this entry of a kubeconfig's `users`.
    pub fn log_in_with(&mut self, user: Value) {
        self.kubeconfig = self.file("kubeconfig", CLUSTER.kubeconfig_for(user));
    }
}

impl Drop for Bench<'_> {
    fn drop(&mut self) {
        let _ = self.api.delete(&format!("/api/v1/namespaces/{}", self.namespace));
    }
}
