//! After exit 0 the cluster has what the manifests say, and nothing else was lost.

mod accepted;
mod checked;
mod dropped;
mod kept;
mod random_pasts;
mod refusals;

use serde_json::{Value, json};

use crate::support::manifests::{Edit, custom, deployment, object, template};
use crate::support::{Bench, until};

/// A Deployment that has no pods to wait for.
fn idle(template: Value) -> Value {
    deployment(template).with("spec/replicas", 0)
}

fn with_env(env: Value) -> Value {
    idle(template("v1").with("spec/containers/0/env", env))
}

fn secret(values: Value) -> Value {
    object("v1", "Secret", "login", json!({"stringData": values}))
}

impl Bench<'_> {
    /// Gives the objects to a kubectl command that takes `-f`.
    fn kubectl_with(&self, command: &str, objects: &[&Value]) {
        self.manifest(objects);
        self.kubectl(&format!("{command} -f app.yaml"));
    }

    fn patch_as(&self, manager: &str, object: &Value, patch: Value) {
        self.api.patch(&format!("{}?fieldManager={manager}", self.path(object)), &patch).unwrap();
    }

    fn clear_managed_fields(&self, object: &Value) {
        self.patch(object, json!({"metadata": {"managedFields": [{}]}}));
    }

    fn pod_spec(&self) -> Value {
        self.live(&idle(template("")))["spec"]["template"]["spec"].clone()
    }

    /// Installs a kind whose spec has this schema, and gives an object of it that has no spec yet.
    fn note_with_schema(&self, spec: Value) -> Value {
        let (notes, note) = custom(&self.group());
        let schema = json!({"type": "object", "properties": {"spec": spec}});
        self.create(&notes.with("spec/versions/0/schema/openAPIV3Schema", schema));
        let collection = self.collection(&format!("{}/v1", self.group()), "Note");
        until("notes are served", || {
            self.api.get(&collection).is_ok() && self.api.get(&format!("/apis/{}/v1", self.group())).is_ok()
        });
        note.with("spec", json!({}))
    }
}
