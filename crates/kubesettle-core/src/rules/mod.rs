//! What "settled" means for each kind. To add a kind, write its file and give it a line in [`RULES`].

mod autoscaler;
mod claim;
mod conditions;
mod context;
mod convention;
pub mod criteria;
mod daemon_set;
mod definition;
mod deployment;
mod deployment_config;
mod drain;
mod followed;
mod freshness;
mod gateway;
mod ingress;
mod job;
mod manifest;
mod pod;
mod pod_health;
mod policy;
mod replica_set;
mod rollout;
pub mod rulebook;
mod scaling;
mod service;
mod simple;
mod stateful_set;
mod steady;
mod uptime;
mod verdict;
mod webhook;

use std::sync::Arc;

pub use conditions::judge_conditions;
pub use context::{Backend, Context, History, Reliance};
pub use convention::{Words, asks_for_a_pause, is_explanation, judge as by_conventions, may_signal, paused};
pub use deployment::judge_rollout_status;
pub use followed::{after_owned, after_rollouts, has_operator_acted};
pub use freshness::{failed_unless_old, pass_as_unknown, staleness, unless_stale};
pub use manifest::{QUANTITIES, awaited_field};
pub use pod_health::{before_image_change, shortfall};
pub use policy::apply_policy;
pub use rollout::{Pods, unobserved};
pub use scaling::{ReplicaCounts, Scaling, Victims};
pub use service::{related_to_former_selector, unless_cut_off};
pub use steady::once_steady;
pub use uptime::{PROBE_FAILURES, has_liveness_without_readiness_probe};
pub use verdict::{RoutingFault, Verdict, counted, named};

use self::rulebook::WrittenRule;
use crate::json::Json;
use crate::model::interest::Filter;
use crate::model::object::{Detail, Object};
use crate::model::resource::Resource;
use crate::model::views::routing::GATEWAY_GROUP;
use crate::{Field, Grounds};

/// Objects that a rule reads, in the target's namespace if their kind has one. A rule names each resource at most once.
pub type Related = Vec<(Resource, Filter)>;

/// Sorts a target's pods by their part in it. It gives `None` if they cannot be read.
type Roster = for<'a> fn(&Context<'a>) -> Option<Pods<'a>>;

/// Everything that depends on a target's kind.
pub struct Rule {
    /// Called once the object is the pinned one, is not being deleted, and its related objects are in view.
    pub judge: fn(&Context<'_>) -> Verdict,
    /// The main fields of the object itself that `judge` reads, for `status -v`.
    pub reads: &'static [&'static str],
    /// What `judge` reads beside the object, given its resource, the live object and the pinned one.
    pub related: fn(&Resource, &Object, &Object) -> Related,
    /// How much of the object itself `judge` reads.
    pub detail: Detail,
    /// Whether this object's metadata shows that `judge` must read all of it after all.
    pub needs_content: fn(&Object) -> bool,
    /// The path to the fields that make up a release. Someone else's change to them supersedes our write.
    pub release: fn(&Object) -> Option<&'static [&'static str]>,
    /// The labels of the pods that the object stands for.
    pub pod_labels: fn(&Object) -> Option<&Json>,
    /// The pods that a diagnosis examines, for a kind that has any.
    pub pods: Option<Roster>,
    /// The other targets whose verdicts `judge` reads.
    pub relies_on: fn(&Object) -> Option<Reliance>,
    /// Whether removal is the normal end of the object as it is now, so that its last state decides.
    pub expires: fn(&Object) -> bool,
    /// Where to look for what must go with it when it is deleted, with owners before what they own.
    pub offspring: fn(&Object) -> Related,
}

impl Rule {
    /// A rule that reads only its own object.
    const fn new(judge: fn(&Context<'_>) -> Verdict) -> Self {
        Self {
            judge,
            reads: &[],
            related: |_, _, _| Vec::new(),
            detail: Detail::Full,
            needs_content: |_| false,
            release: |_| None,
            pod_labels: |_| None,
            pods: None,
            relies_on: |_| None,
            expires: |_| false,
            offspring: |_| Vec::new(),
        }
    }

    const fn reading(self, reads: &'static [&'static str]) -> Self {
        Self { reads, ..self }
    }

    pub fn of(resource: &Resource) -> &'static Self {
        Self::built_in(resource).unwrap_or(&convention::RULE)
    }

    /// The verdict of the first of the written rules that has an opinion, or else its own.
    pub fn decide_after(&self, written: &[Arc<WrittenRule>], cx: &Context<'_>) -> Verdict {
        written.iter().find_map(|rule| rule.judge(cx)).unwrap_or_else(|| self.decide(cx))
    }

    /// The verdict of `judge`, with its grounds.
    pub fn decide(&self, cx: &Context<'_>) -> Verdict {
        let verdict = (self.judge)(cx);
        if verdict.grounds.is_some() {
            return verdict;
        }
        let (basis, fields) =
            (verdict.basis, self.reads.iter().flat_map(|path| Field::all_at(cx.object().json(), path)));
        let mut rule = format!("the built-in rule for {}", cx.resource.kind);
        let related: Vec<_> = cx.related.iter().map(|(interest, _)| &*interest.resource.plural).collect();
        if !related.is_empty() {
            rule += &format!(", which also reads {}", related.join(", "));
        }
        verdict.resting_on(basis, Grounds::new(rule, fields))
    }

    /// Whether it is a custom resource that has no rule here.
    pub fn is_by_convention(resource: &Resource) -> bool {
        Self::built_in(resource).is_none()
    }

    fn built_in(resource: &Resource) -> Option<&'static Self> {
        let own = RULES.iter().find(|(group, kind, _)| resource.is(group, kind)).map(|(.., rule)| *rule);
        own.or_else(|| resource.is_built_in().then_some(&simple::EXISTENCE))
    }
}

const RULES: &[(&str, &str, &Rule)] = &[
    ("", "Namespace", &simple::NAMESPACE),
    ("", "Node", &simple::NODE),
    ("", "PersistentVolume", &simple::VOLUME),
    ("", "PersistentVolumeClaim", &claim::RULE),
    ("", "Pod", &pod::RULE),
    ("", "ReplicationController", &replica_set::RULE),
    ("", "ResourceQuota", &simple::QUOTA),
    ("", "Secret", &simple::SECRET),
    ("", "Service", &service::RULE),
    ("admissionregistration.k8s.io", "MutatingWebhookConfiguration", &webhook::CONFIGURATION),
    ("admissionregistration.k8s.io", "ValidatingWebhookConfiguration", &webhook::CONFIGURATION),
    ("apiextensions.k8s.io", "CustomResourceDefinition", &definition::RULE),
    ("apiregistration.k8s.io", "APIService", &webhook::API_SERVICE),
    ("apps", "DaemonSet", &daemon_set::RULE),
    ("apps", "Deployment", &deployment::RULE),
    ("apps", "ReplicaSet", &replica_set::RULE),
    ("apps", "StatefulSet", &stateful_set::RULE),
    ("apps.openshift.io", "DeploymentConfig", &deployment_config::RULE),
    ("autoscaling", "HorizontalPodAutoscaler", &autoscaler::RULE),
    ("batch", "CronJob", &simple::CRON_JOB),
    ("batch", "Job", &job::RULE),
    (GATEWAY_GROUP, "GRPCRoute", &gateway::ROUTE),
    (GATEWAY_GROUP, "Gateway", &gateway::GATEWAY),
    (GATEWAY_GROUP, "GatewayClass", &gateway::CLASS),
    (GATEWAY_GROUP, "HTTPRoute", &gateway::ROUTE),
    (GATEWAY_GROUP, "ReferenceGrant", &simple::EXISTENCE),
    (GATEWAY_GROUP, "TCPRoute", &gateway::ROUTE),
    (GATEWAY_GROUP, "TLSRoute", &gateway::ROUTE),
    (GATEWAY_GROUP, "UDPRoute", &gateway::ROUTE),
    ("networking.k8s.io", "Ingress", &ingress::RULE),
    ("policy", "PodDisruptionBudget", &simple::DISRUPTION_BUDGET),
];
