//! Decides whether an earlier write of the same apply may fix the cause of a refusal.
//!
//! A wrong "no" would block a good deploy for ever, so a write counts whenever its kind could affect the cause.

use std::collections::HashMap;

use kubesettle_core::internal::json::{Json, items};
use kubesettle_core::internal::model::{CRDS, NAMESPACES, PVCS, Resource};
use kubesettle_core::internal::task::Planned;

use super::cause::RefusalCause;
use super::dry_run::{DryRun, DryRunResult};
use crate::client::api::{Call, Failure, Phrase, Transport};
use crate::client::write::Refusal;

const ADMISSION: &str = "admissionregistration.k8s.io";
const RBAC: &str = "rbac.authorization.k8s.io";

/// Whether the failure is that of a webhook or an extension server which this apply may be about to fix.
pub fn may_be_down_until_written(failure: &Failure, planned: &Planned, all: &[Planned]) -> bool {
    if !failure.says(Phrase::WebhookCallFailed) {
        return failure.is_server_error() && !planned.target.resource.is_built_in();
    }
    all.iter().any(|other| {
        let namespace = other.target.namespace.as_deref();
        let may_serve_webhook = namespace.is_some_and(|namespace| failure.mentions_service_in(namespace));
        other.target.resource.group == ADMISSION || may_serve_webhook
    })
}

/// The objects of an apply, each with the result of its dry run.
pub struct EarlierWrites<'a> {
    objects: &'a [Planned],
    dry_runs: &'a [DryRun],
    /// The index of each Namespace and CRD, by its name.
    namespaces_and_crds: HashMap<&'a str, usize>,
}

impl<'a> EarlierWrites<'a> {
    pub fn new(objects: &'a [Planned], dry_runs: &'a [DryRun]) -> Self {
        let mut namespaces_and_crds = HashMap::new();
        for (index, Planned { target, .. }) in objects.iter().enumerate() {
            if [NAMESPACES, CRDS].contains(&target.resource) {
                namespaces_and_crds.insert(&*target.name, index);
            }
        }
        Self { objects, dry_runs, namespaces_and_crds }
    }

    /// Whether any write before that of the object at `index` may fix its refusal.
    pub async fn may_fix(&self, transport: &Transport, index: usize, cause: RefusalCause, refusal: &Refusal) -> bool {
        let refused = &self.objects[index];
        let param_ref =
            if cause == RefusalCause::Policy { read_param_ref(transport, refusal).await } else { Json::Null };
        // Each object of a new namespace is refused, so its Namespace and its CRD are tried before all other objects.
        let definition = refused.target.resource.crd_name();
        let names = refused.target.namespace.as_deref().into_iter().chain([&*definition]);
        let likely: Vec<_> = names.filter_map(|name| self.namespaces_and_crds.get(name).copied()).collect();
        let mut earlier = likely.into_iter().chain(0..self.objects.len()).filter(|other| {
            *other != index
                && !matches!(self.dry_runs[*other].result, DryRunResult::Unchanged)
                && self.objects[*other].may_precede(refused)
        });
        match cause {
            RefusalCause::Unchecked => true,
            RefusalCause::Unfixable => false,
            RefusalCause::Invalid if refused.target.resource.is_built_in() => false,
            RefusalCause::Immutable if self.has_hook_that_may_delete(refused) => true,
            _ => earlier.any(|other| self.may_be_fixed_by(other, refused, cause, refusal, &param_ref)),
        }
    }

    /// Whether the write of the object at `index` may fix the refusal.
    fn may_be_fixed_by(
        &self,
        index: usize,
        refused: &Planned,
        cause: RefusalCause,
        refusal: &Refusal,
        param_ref: &Json,
    ) -> bool {
        let earlier = &self.objects[index];
        let ours = &refused.target;
        let theirs = &earlier.target;
        let kind = &*theirs.resource.kind;
        let is_new = matches!(
            self.dry_runs[index].result,
            DryRunResult::Created | DryRunResult::Replaced | DryRunResult::Refused(..)
        );
        let is_same_namespace = theirs.namespace == ours.namespace;
        let is_its_namespace = theirs.resource == NAMESPACES && ours.namespace.as_ref() == Some(&theirs.name);
        let is_its_definition = theirs.resource == CRDS && theirs.name == ours.resource.crd_name();
        let is_admission = theirs.resource.group == ADMISSION;
        // An operator or a Job can change anything once it runs, and so can the controller of a custom resource.
        let runs_first = earlier.may_settle_before(refused) && (theirs.has_pods() || !theirs.resource.is_built_in());
        match cause {
            RefusalCause::Unchecked => true,
            RefusalCause::Unfixable => false,
            // A binding is refused with 404 too, if its role is missing and the user may not bind every role.
            RefusalCause::Missing => {
                is_its_namespace || is_its_definition || runs_first || is_new && refusal.mentions(&theirs.name)
            }
            RefusalCause::Invalid | RefusalCause::Immutable => {
                !ours.resource.is_built_in() && (is_its_definition || runs_first)
            }
            RefusalCause::Allocated => match &self.dry_runs[index].result {
                DryRunResult::Changed { before } if kind == "Service" => has_refused_port_or_address(before, refusal),
                _ => false,
            },
            RefusalCause::Rbac => theirs.resource.group == RBAC || is_its_namespace && is_new,
            RefusalCause::Quota => {
                let may_free_quota = !is_new
                    && (theirs.has_pods() && ours.resource.kind == "Pod"
                        || kind == "Service" && ours.resource.kind == "Service");
                is_same_namespace && (kind == "ResourceQuota" || kind == "LimitRange" || may_free_quota)
            }
            RefusalCause::Admission => match kind {
                "LimitRange" => is_same_namespace,
                "StorageClass" => ours.resource == PVCS,
                "IngressClass" => ours.resource.kind == "Ingress",
                "ServiceAccount" | "PriorityClass" | "RuntimeClass" => refusal.mentions(&theirs.name),
                _ => is_its_namespace,
            },
            RefusalCause::Policy => {
                let is_parameter = param_ref["name"] == theirs.name || param_ref["selector"].is_object();
                is_admission || is_its_namespace || is_parameter
            }
            RefusalCause::Webhook => {
                let may_be_policy = !theirs.resource.is_built_in();
                let is_operator = runs_first && !theirs.runs_once();
                is_admission
                    || is_its_namespace
                    || is_its_definition
                    || may_be_policy
                    || is_operator
                    || refusal.mentions(&theirs.name) && (is_new || theirs.name != ours.name)
            }
        }
    }

    /// Some charts get past an immutable field with a hook that deletes the object. Such a hook brings its own role.
    fn has_hook_that_may_delete(&self, refused: &Planned) -> bool {
        let earlier = || self.objects.iter().filter(|other| other.order.wave < refused.order.wave);
        let lists = |list: &Json, word: &str| items(list).iter().any(|item| item == word || item == "*");
        let allows_deletion = |rule: &Json| {
            let Resource { group, plural, .. } = &refused.target.resource;
            lists(&rule["verbs"], "delete") && lists(&rule["apiGroups"], group) && lists(&rule["resources"], plural)
        };
        earlier().any(|other| other.target.runs_once())
            && earlier().any(|other| {
                other.target.resource.group == RBAC && items(&other.body["rules"]).iter().any(allows_deletion)
            })
    }
}

fn has_refused_port_or_address(service: &Json, refusal: &Refusal) -> bool {
    let spec = &service["spec"];
    let ports = items(&spec["ports"]).iter().map(|port| &port["nodePort"]).chain([&spec["healthCheckNodePort"]]);
    ports.filter_map(Json::as_u64).any(|port| refusal.mentions(&port.to_string()))
        || items(&spec["clusterIPs"]).iter().filter_map(Json::as_str).any(|address| refusal.mentions(address))
}

/// The `paramRef` of the binding that a policy's denial names. Null if there is none, or it cannot be read.
async fn read_param_ref(transport: &Transport, refusal: &Refusal) -> Json {
    let Some(name) = refusal.policy_binding() else { return Json::Null };
    let binding = transport.fetch(&Call::get_in(ADMISSION, "v1", ["validatingadmissionpolicybindings", name])).await;
    binding.map(|response| response.body["spec"]["paramRef"].clone()).unwrap_or_default()
}
