//! What "settled" means for each kind.
//!
//! A [`Rule`] is a set of pure functions. The main one, `judge`, takes a [`Context`] and returns a [`Verdict`]. It does
//! no I/O and reads no clock: the tracker watches the objects that the rule asks for, and calls it again when one of
//! them changes, or at the time that the verdict names.
//!
//! The first of these that has an opinion judges an object:
//!
//! 1. The user's conditions, such as `--for` ([`user_conditions`]).
//! 2. The user's rules, and then the catalogue's ([`rulebook`]).
//! 3. The kind's row in [`RULES`]. A built-in kind with no row only has to exist.
//! 4. The conventions that most operators follow ([`convention`]).
//!
//! [`apply_policy`] then decides whether a pass with warnings stands.
//!
//! # Adding a rule
//!
//! A custom resource needs no Rust, only a file in the crate's `catalogue` folder. For a built-in kind:
//!
//! 1. Write a file with a `judge` function and `pub const RULE: Rule = Rule::new(judge).reading(&["status.phase"])`.
//!    `job.rs` is a short example. Read the object through a view from `model::views`, return at the first check that
//!    is not met, and give each exit its own message.
//! 2. To read other objects, set [`Rule::related`] and call [`Context::related`]. A related object keeps only the
//!    fields that `model::trim` lists. To read the verdicts of other targets, set [`Rule::depends_on`].
//! 3. Add a `mod` line and a row in [`RULES`] to this file.
//! 4. End the file with a table test, which has a row for each exit.

mod autoscaler;
mod context;
mod convention;
mod crd;
pub mod criteria;
mod daemon_set;
mod debounce;
mod dependency;
mod deployment;
mod deployment_config;
mod drain;
mod followed_workloads;
mod freshness;
mod gateway;
mod history;
mod ingress;
mod job;
mod manifest;
mod phrases;
mod pod;
mod pod_health;
mod pods;
mod pvc;
mod replica_set;
mod rollout;
pub mod rulebook;
mod scaling;
mod service;
mod simple;
mod stateful_set;
mod uptime;
mod user_conditions;
mod verdict;
mod warning_policy;
mod webhook;

use std::sync::Arc;

pub use context::Context;
pub use convention::{Words, asks_for_a_pause, is_explanation, judge as by_conventions, may_signal, paused};
pub use debounce::debounce;
pub use dependency::{Dependency, DependencyStatus};
pub use deployment::judge_rollout_status;
pub use followed_workloads::{after_owned, after_rollouts, has_operator_acted};
pub use freshness::{failed_unless_old, pass_as_unknown, staleness, unless_stale};
pub use history::History;
pub use manifest::{Position, QUANTITIES, ValueCheck, awaited_field, is_stored_as};
pub use phrases::{counted, generation_mismatch, named};
pub use pod_health::{before_image_change, why_not_ready};
pub use pods::Pods;
pub use rollout::unobserved;
pub use scaling::{ReplicaCounts, ScaleDownOrder, Scaling};
pub use service::{related_to_former_selector, unless_cut_off};
pub use uptime::{PROBE_FAILURES, has_liveness_without_readiness_probe};
pub use user_conditions::judge_conditions;
pub use verdict::{RoutingError, Verdict};
pub use warning_policy::apply_policy;

use self::rulebook::WrittenRule;
use crate::json::Json;
use crate::model::interest::Filter;
use crate::model::object::{Detail, Object};
use crate::model::resource::Resource;
use crate::model::views::routing::GATEWAY_GROUP;
use crate::{Field, Grounds};

/// Objects that a rule reads, in the target's namespace if their kind has one. A rule names each resource at most once.
pub type Related = Vec<(Resource, Filter)>;

/// Sorts a target's pods into current, old and so on. Returns `None` if they cannot be read.
type PodSorter = for<'a> fn(&Context<'a>) -> Option<Pods<'a>>;

/// Everything that depends on a target's kind.
pub struct Rule {
    /// Called once the object is the pinned one, is not being deleted, and its related objects have been listed.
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
    /// The pods that a diagnosis covers, for a kind that has any.
    pub pods: Option<PodSorter>,
    /// The other targets whose verdicts `judge` reads.
    pub depends_on: fn(&Object) -> Option<Dependency>,
    /// Whether removal is the normal end of the object as it is now, so that its last state decides.
    pub expires: fn(&Object) -> bool,
    /// Where to find the objects that are garbage-collected with it. Owners come before what they own.
    pub dependents: fn(&Object) -> Related,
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
            depends_on: |_| None,
            expires: |_| false,
            dependents: |_| Vec::new(),
        }
    }

    const fn reading(self, reads: &'static [&'static str]) -> Self {
        Self { reads, ..self }
    }

    /// The rule for a kind: its built-in rule, or else the conventions.
    pub fn of(resource: &Resource) -> &'static Self {
        Self::built_in(resource).unwrap_or(&convention::RULE)
    }

    /// The verdict of the first written rule that has an opinion, or else of this rule.
    pub fn decide_after(&self, written: &[Arc<WrittenRule>], cx: &Context<'_>) -> Verdict {
        written.iter().find_map(|rule| rule.judge(cx)).unwrap_or_else(|| self.decide(cx))
    }

    /// The verdict of `judge`, with its grounds.
    pub fn decide(&self, cx: &Context<'_>) -> Verdict {
        let verdict = (self.judge)(cx);
        if verdict.grounds.is_some() {
            return verdict;
        }
        let mut rule = format!("the built-in rule for {}", cx.resource.kind);
        let related: Vec<_> = cx.related.iter().map(|(interest, _)| &*interest.resource.plural).collect();
        if !related.is_empty() {
            rule += &format!(", which also reads {}", related.join(", "));
        }
        let fields = self.reads.iter().flat_map(|path| Field::all_at(cx.object().json(), path));
        let basis = verdict.basis;
        verdict.with_grounds(basis, Grounds::new(rule, fields))
    }

    /// Whether the kind is a custom resource with no built-in rule.
    pub fn is_by_convention(resource: &Resource) -> bool {
        Self::built_in(resource).is_none()
    }

    fn built_in(resource: &Resource) -> Option<&'static Self> {
        match RULES.iter().find(|(group, kind, _)| resource.is(group, kind)) {
            Some((.., rule)) => Some(rule),
            None if resource.is_built_in() => Some(&simple::EXISTENCE),
            None => None,
        }
    }
}

/// The built-in rules, by API group and kind.
const RULES: &[(&str, &str, &Rule)] = &[
    ("", "Namespace", &simple::NAMESPACE),
    ("", "Node", &simple::NODE),
    ("", "PersistentVolume", &simple::VOLUME),
    ("", "PersistentVolumeClaim", &pvc::RULE),
    ("", "Pod", &pod::RULE),
    ("", "ReplicationController", &replica_set::RULE),
    ("", "ResourceQuota", &simple::QUOTA),
    ("", "Secret", &simple::SECRET),
    ("", "Service", &service::RULE),
    ("admissionregistration.k8s.io", "MutatingWebhookConfiguration", &webhook::CONFIGURATION),
    ("admissionregistration.k8s.io", "ValidatingWebhookConfiguration", &webhook::CONFIGURATION),
    ("apiextensions.k8s.io", "CustomResourceDefinition", &crd::RULE),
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
