//! `diff`, `--expect`, and the dry runs of a rollback and a plan.
//!
//! Each file has one subject. This one has the ways to read a diff that they share.

mod consequences;
mod expect;
mod fields;
mod outputs;
mod plans;
mod random_changes;
mod read_only;
mod releases;
mod secrets;

use serde_json::{Value, json};

use crate::releases::parse;
use crate::support::manifests::{Edit, deployment, job, object, template};
use crate::support::{Bench, CLUSTER, Invocation, name};

const NO_CHANGE: i32 = 0;
const CHANGE: i32 = 1;
const REFUSED: i32 = 5;

impl Bench<'_> {
    fn diff(&self, flags: &str, objects: &[&Value]) -> Invocation {
        self.manifest(objects);
        self.run(&format!("diff -f app.yaml {flags}"))
    }

    #[track_caller]
    fn json_diff(&self, flags: &str, objects: &[&Value], code: i32) -> JsonDiff {
        JsonDiff(parse(&self.diff(&format!("{flags} -o json"), objects).exits(code).stdout))
    }

    /// Flags for a user who may only read these resources of the namespace.
    fn reader_of(&self, resources: &[&str]) -> String {
        let rules = json!([{"apiGroups": ["*"], "resources": resources, "verbs": ["get", "list"]}]);
        self.file("reader", CLUSTER.kubeconfig_for(json!({"token": self.token_with("reader", &rules)})));
        "--kubeconfig reader".to_owned()
    }
}

/// What `-o json` has printed.
#[derive(Debug)]
struct JsonDiff(Value);

impl JsonDiff {
    fn objects(&self) -> &[Value] {
        self.0["objects"].as_array().unwrap()
    }

    /// Each object that counts as a change, as in `update web`.
    fn changes(&self) -> Vec<String> {
        let changed = self.objects().iter().filter(|object| object["changed"] == true);
        changed.map(|object| format!("{} {}", text(&object["action"]), text(&object["name"]))).collect()
    }

    /// Each changed field of this object, as in `data.a: "1" -> "2"`.
    fn fields(&self, manifest: &Value) -> Vec<String> {
        let is_it = |object: &&Value| object["kind"] == manifest["kind"] && object["name"] == name(manifest);
        let fields = self.objects().iter().filter(is_it).flat_map(|object| object["fields"].as_array().unwrap());
        fields.map(|field| format!("{}: {} -> {}", text(&field["path"]), field["before"], field["after"])).collect()
    }

    /// The messages of the consequences of this kind.
    fn lines(&self, kind: &str) -> Vec<&str> {
        let all = self.0["consequences"].as_array().unwrap().iter();
        all.filter(|line| line["kind"] == kind).map(|line| text(&line["message"])).collect()
    }

    fn digest(&self) -> &str {
        self.0["digest"].as_str().unwrap()
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

const NONE: [&str; 0] = [];

fn web(image: &str, replicas: u32) -> Value {
    deployment(template(image)).with("spec/replicas", replicas)
}

/// Sets a field of the workload's only container.
fn with_container(workload: Value, field: &str, value: Value) -> Value {
    workload.with(&format!("spec/template/spec/containers/0/{field}"), value)
}

fn secret(name: &str, values: Value) -> Value {
    object("v1", "Secret", name, json!({"stringData": values}))
}

/// A Job that succeeds at once.
fn quick_job(image: &str) -> Value {
    job(template(image).with("metadata/labels", json!({})).scripted(testkit::Stage::Run.release()))
}

fn helm_hook(manifest: Value, events: &str) -> Value {
    manifest.annotated("helm.sh/hook", events)
}

fn with_generated_name(manifest: Value, prefix: &str) -> Value {
    let mut manifest = manifest.with("metadata/generateName", prefix);
    manifest["metadata"].as_object_mut().unwrap().remove("name");
    manifest
}
