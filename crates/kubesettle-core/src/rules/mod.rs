//! What "settled" means for each kind. To add a kind, write its file and give it a line in [`RULES`].

mod context;
mod daemon_set;
mod deployment;
mod existence;
mod job;
mod pod;
mod pod_health;
mod policy;
mod replica_set;
mod rollout;
mod service;
mod stateful_set;
mod verdict;

pub use context::{Backend, Context, History};
pub use policy::apply_policy;
use serde_json::Value;
pub use verdict::Verdict;

use crate::api::labels::Selector;
use crate::api::object::{Detail, Object};
use crate::api::resource::Resource;

/// Objects in the target's namespace that a rule reads. A rule names each resource at most once.
pub type Related = Vec<(Resource, Selector)>;

/// Everything that depends on a target's kind.
pub struct Rule {
    /// Called once the object is the pinned one, is not being deleted, and its related objects are in view.
    pub judge: fn(&Context<'_>) -> Verdict,
    /// What `judge` reads beside the object, given the live object and the pinned one.
    pub related: fn(&Object, &Object) -> Related,
    /// How much of the object itself `judge` reads.
    pub detail: Detail,
    /// The path to the fields that make up a release. Someone else's change to them supersedes our write.
    pub release: Option<&'static [&'static str]>,
    /// The labels of the pods that the object stands for.
    pub pod_labels: fn(&Object) -> Option<&Value>,
    /// Selects, by their pods' labels, the other targets that this one sends traffic to.
    pub backends: fn(&Object) -> Option<Selector>,
    /// Whether removal is the normal end of the object as it is now, so that its last state decides.
    pub expires: fn(&Object) -> bool,
}

impl Rule {
    /// A rule that reads only its own object.
    const fn new(judge: fn(&Context<'_>) -> Verdict) -> Self {
        Self {
            judge,
            related: |_, _| Vec::new(),
            detail: Detail::Full,
            release: None,
            pod_labels: |_| None,
            backends: |_| None,
            expires: |_| false,
        }
    }

    pub fn of(resource: &Resource) -> &'static Self {
        match RULES.iter().find(|(group, kind, _)| resource.is(group, kind)) {
            Some((.., rule)) => rule,
            None if resource.is_built_in() => &existence::RULE,
            None => &existence::UNKNOWN,
        }
    }
}

const RULES: &[(&str, &str, &Rule)] = &[
    ("", "Pod", &pod::RULE),
    ("", "ReplicationController", &replica_set::RULE),
    ("", "Service", &service::RULE),
    ("apps", "DaemonSet", &daemon_set::RULE),
    ("apps", "Deployment", &deployment::RULE),
    ("apps", "ReplicaSet", &replica_set::RULE),
    ("apps", "StatefulSet", &stateful_set::RULE),
    ("batch", "Job", &job::RULE),
    // These can exist without working, so existence must not be reported as readiness.
    ("", "Node", &existence::UNKNOWN),
    ("", "PersistentVolume", &existence::UNKNOWN),
    ("", "PersistentVolumeClaim", &existence::UNKNOWN),
    ("", "ResourceQuota", &existence::UNKNOWN),
    ("admissionregistration.k8s.io", "MutatingWebhookConfiguration", &existence::UNKNOWN),
    ("admissionregistration.k8s.io", "ValidatingWebhookConfiguration", &existence::UNKNOWN),
    ("apiextensions.k8s.io", "CustomResourceDefinition", &existence::UNKNOWN),
    ("apiregistration.k8s.io", "APIService", &existence::UNKNOWN),
    ("autoscaling", "HorizontalPodAutoscaler", &existence::UNKNOWN),
    ("networking.k8s.io", "Ingress", &existence::UNKNOWN),
    ("policy", "PodDisruptionBudget", &existence::UNKNOWN),
];
