//! Builders of manifests, and of the commands that deploy them.

use std::time::Duration;

use crate::json::{Json, json, text};
use crate::model::annotations::{ARGO_HOOK, HELM_HOOK, HELM_HOOK_POLICY};
use crate::model::resource::{CONFIG_MAPS, JOBS, PVCS, REPLICATION_CONTROLLERS, Resource};
use crate::task::delete::DeleteSettings;
use crate::task::release::{DeploySettings, Prune, ReleaseAction};
use crate::tests::fixtures::{Edit, NAMESPACE, ordering_annotations, replication_controller};

pub type Manifest = (Resource, Json);

pub fn name_of(object: &Json) -> &str {
    text(&object["metadata"]["name"])
}

pub fn is_hook(manifest: &Json) -> bool {
    ordering_annotations(manifest).hook.is_some()
}

fn manifest(resource: Resource, name: &str, fields: Json) -> Manifest {
    (resource, fields.set("/metadata", json!({"name": name, "namespace": NAMESPACE})))
}

pub fn config(name: &str, version: u32) -> Manifest {
    manifest(CONFIG_MAPS, name, json!({"data": {"version": version.to_string()}}))
}

pub fn pvc(name: &str) -> Manifest {
    manifest(PVCS, name, json!({"spec": {"volumeName": name}}))
}

pub fn job(name: &str, annotations: Json, fails: bool) -> Manifest {
    let (resource, job) = manifest(JOBS, name, json!({"spec": {"fails": fails}}));
    (resource, job.set("/metadata/annotations", annotations))
}

/// A Job that succeeds, and is then deleted.
pub fn helm_hook(name: &str, events: &str) -> Manifest {
    job(name, json!({HELM_HOOK: events, HELM_HOOK_POLICY: "hook-succeeded"}), false)
}

/// It fails a deploy once all else has been written.
pub fn failing_hook() -> Manifest {
    job("verify", json!({ARGO_HOOK: "PostSync"}), true)
}

pub fn volumes_with(config_map: &str) -> Json {
    json!([{"name": "config", "configMap": {"name": config_map}}])
}

/// A workload with one pod, which mounts this ConfigMap.
pub fn workload(name: &str, image: &str, config_map: &str) -> Manifest {
    let spec = replication_controller(name, 1, image)["spec"].clone();
    manifest(
        REPLICATION_CONTROLLERS,
        name,
        json!({"spec": spec.set("/template/spec/volumes", volumes_with(config_map))}),
    )
}

/// Each version changes `settings`, and has a workload and a ConfigMap that no other version has.
pub fn app(version: u32) -> Vec<Manifest> {
    let own_config = format!("config-{version}");
    vec![config("settings", version), config(&own_config, 0), workload(&format!("web-{version}"), "web:1", &own_config)]
}

#[derive(Clone)]
pub struct Command {
    pub action: ReleaseAction,
    pub manifests: Vec<Manifest>,
}

impl Command {
    pub fn deploy(manifests: Vec<Manifest>) -> Self {
        Self { action: ReleaseAction::Deploy(DeploySettings::default()), manifests }
    }

    pub fn rollback(to: Option<u32>) -> Self {
        Self { action: ReleaseAction::Rollback { to, settings: DeploySettings::default() }, manifests: Vec::new() }
    }

    pub fn delete() -> Self {
        let action = ReleaseAction::Delete { settings: DeleteSettings::default(), runs_hooks: true };
        Self { action, manifests: Vec::new() }
    }

    pub fn and(mut self, manifest: Manifest) -> Self {
        self.manifests.push(manifest);
        self
    }

    pub fn pruning(self, prune: Prune) -> Self {
        self.with_settings(|settings| settings.prune = prune)
    }

    pub fn with_tests(self) -> Self {
        self.with_settings(|settings| settings.runs_tests = true)
    }

    pub fn rolling_back_on_failure(self) -> Self {
        self.with_settings(|settings| settings.rollback_within = Some(Duration::from_secs(300)))
    }

    /// `None` for a delete.
    pub fn settings(&self) -> Option<DeploySettings> {
        match self.action {
            ReleaseAction::Deploy(settings) | ReleaseAction::Rollback { settings, .. } => Some(settings),
            ReleaseAction::Delete { .. } => None,
        }
    }

    fn with_settings(mut self, change: impl FnOnce(&mut DeploySettings)) -> Self {
        match &mut self.action {
            ReleaseAction::Deploy(settings) | ReleaseAction::Rollback { settings, .. } => change(settings),
            ReleaseAction::Delete { .. } => panic!("a delete has no such setting"),
        }
        self
    }
}
