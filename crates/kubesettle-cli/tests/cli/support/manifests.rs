//! Small manifests.

use serde_json::{Value, json};
use testkit::{Delay, Stage, exit_code_annotation, log_annotation};

pub trait Edit {
    /// Sets the field at a slash-separated path, creating the objects on the way.
    fn with(self, path: &str, value: impl Into<Value>) -> Value;
    fn annotated(self, key: &str, value: &str) -> Value;
    /// Adds an annotation that scripts a pod.
    fn scripted(self, annotation: (String, String)) -> Value;
    fn held_at(self, stage: Stage) -> Value;
}

impl Edit for Value {
    fn with(mut self, path: &str, value: impl Into<Value>) -> Value {
        let mut field = &mut self;
        for step in path.split('/') {
            field = if let Ok(index) = step.parse::<usize>() { &mut field[index] } else { &mut field[step] };
        }
        *field = value.into();
        self
    }

    fn annotated(mut self, key: &str, value: &str) -> Value {
        self["metadata"]["annotations"][key] = value.into();
        self
    }

    fn scripted(self, (key, value): (String, String)) -> Value {
        self.annotated(&key, &value)
    }

    fn held_at(self, stage: Stage) -> Value {
        self.scripted(stage.takes(Delay::Hold))
    }
}

pub fn object(api_version: &str, kind: &str, name: &str, fields: Value) -> Value {
    fields.with("apiVersion", api_version).with("kind", kind).with("metadata/name", name)
}

/// A pod template with a readiness probe.
pub fn template(image: &str) -> Value {
    let container =
        json!({"name": "app", "image": image, "readinessProbe": {"tcpSocket": {"port": 8080}, "periodSeconds": 1}});
    json!({"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [container]}})
}

/// A pod template whose container prints this and exits with 1, without ever being ready for long enough to count.
pub fn crashing(log: &str) -> Value {
    let unprobed = template("v1").with("spec/containers/0/readinessProbe", Value::Null);
    unprobed.scripted(Stage::Run.release()).scripted(exit_code_annotation(1)).scripted(log_annotation(log))
}

pub fn pod(name: &str, template: Value) -> Value {
    object("v1", "Pod", name, template)
}

pub fn workload(kind: &str, template: Value) -> Value {
    if kind == "ReplicationController" {
        return object("v1", kind, "web", json!({"spec": {"template": template}}));
    }
    object("apps/v1", kind, "web", json!({"spec": {"selector": {"matchLabels": {"app": "web"}}, "template": template}}))
}

pub fn deployment(template: Value) -> Value {
    workload("Deployment", template)
}

pub fn job(template: Value) -> Value {
    let template = template.with("spec/restartPolicy", "Never");
    object("batch/v1", "Job", "migrate", json!({"spec": {"backoffLimit": 0, "template": template}}))
}

pub fn service(name: &str) -> Value {
    object("v1", "Service", name, json!({"spec": {"selector": {"app": "web"}, "ports": [{"port": 8080}]}}))
}

pub fn config(name: &str, data: Value) -> Value {
    object("v1", "ConfigMap", name, json!({"data": data}))
}

/// The definition of a kind with any fields and a status subresource.
pub fn definition(group: &str, kind: &str) -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let version =
        json!({"name": "v1", "served": true, "storage": true, "schema": schema, "subresources": {"status": {}}});
    let plural = format!("{}s", kind.to_lowercase());
    let spec = json!({"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": [version]});
    object("apiextensions.k8s.io/v1", "CustomResourceDefinition", &format!("{plural}.{group}"), json!({"spec": spec}))
}

/// The definition of a kind `Note` in this group, and one such note.
pub fn custom(group: &str) -> (Value, Value) {
    (definition(group, "Note"), object(&format!("{group}/v1"), "Note", "one", json!({"spec": {"size": 1}})))
}

pub fn condition(name: &str, status: &str, generation: u32) -> Value {
    json!({"type": name, "status": status, "observedGeneration": generation})
}

pub fn finalized(object: Value) -> Value {
    object.with("metadata/finalizers", json!(["example.com/backup"]))
}

/// A plan with these steps in one phase, called `all`.
pub fn plan(name: &str, steps: Value) -> Value {
    json!({"apiVersion": "kubesettle/v1", "kind": "Plan", "name": name, "phases": [{"name": "all", "steps": steps}]})
}
