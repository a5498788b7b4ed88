//! Decides whether an earlier write of the same apply may remove the reason for a refusal.
//!
//! A wrong "no" would block a good deploy for ever, so a write counts whenever its kind bears on the reason.

use std::collections::HashMap;

use kubesettle_core::internal::commands::Planned;
use kubesettle_core::internal::json::{Json, items};
use kubesettle_core::internal::model::{CLAIMS, DEFINITIONS, NAMESPACES, Resource};

use super::Finding;
use crate::client::api::{Call, Failure, Transport};

const ADMISSION: &str = "admissionregistration.k8s.io";
const RBAC: &str = "rbac.authorization.k8s.io";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    /// The server could not give an answer. The real write will show more.
    Unchecked,
    /// Its namespace or kind does not exist.
    Missing,
    /// It does not fit its schema, or the rules of its kind.
    Invalid,
    Immutable,
    /// Another Service has its port or address.
    Allocated,
    Rights,
    Quota,
    /// An admission plugin of the server's own.
    Admission,
    /// A ValidatingAdmissionPolicy.
    Policy,
    Webhook,
    /// No other object has a bearing on it.
    Lasting,
}

impl Cause {
    pub fn of(failure: Option<&Failure>) -> Self {
        let Some(failure) = failure else { return Self::Lasting };
        match failure.code() {
            _ if !failure.is_final() || failure.says(&["does not support dry run", "dryRun is not supported"]) => {
                Self::Unchecked
            }
            _ if failure.says(&["ValidatingAdmissionPolicy"]) => Self::Policy,
            _ if failure.is_a_denial() => Self::Webhook,
            _ if failure.says(&["already allocated"]) => Self::Allocated,
            Some(404) => Self::Missing,
            Some(403) if failure.says(&[r#"is forbidden: User ""#, "attempting to grant RBAC permissions"]) => {
                Self::Rights
            }
            Some(403) if failure.says(&["exceeded quota", "failed quota", "insufficient quota"]) => Self::Quota,
            Some(403) => Self::Admission,
            Some(400 | 422 | 500) => Self::Invalid,
            _ => Self::Lasting,
        }
    }
}

/// Whether the failure is that of a webhook or an extension server which this apply may be about to mend.
pub fn may_be_down_until_written(failure: &Failure, planned: &Planned, all: &[Planned]) -> bool {
    if !failure.says(&["failed calling webhook"]) {
        let is_the_servers = failure.rejection().is_some_and(|it| !it.is_foreign && it.code >= 500);
        return is_the_servers && !planned.target.resource.is_built_in();
    }
    all.iter().any(|other| {
        let may_serve_it = other.target.namespace.as_ref().is_some_and(|it| failure.says(&[&format!(".{it}.svc")]));
        other.target.resource.group == ADMISSION || may_serve_it
    })
}

/// The objects of an apply, each with what its dry run has shown.
pub struct Cures<'a> {
    objects: &'a [Planned],
    findings: &'a [Finding],
    /// The index of each Namespace and CRD, by its name.
    foundations: HashMap<&'a str, usize>,
}

impl<'a> Cures<'a> {
    pub fn among(objects: &'a [Planned], findings: &'a [Finding]) -> Self {
        let targets = objects.iter().map(|planned| &planned.target).enumerate();
        let foundations = targets.filter(|(_, target)| [NAMESPACES, DEFINITIONS].contains(&target.resource));
        let foundations = foundations.map(|(index, target)| (&*target.name, index)).collect();
        Self { objects, findings, foundations }
    }

    pub async fn may_cure(&self, transport: &Transport, index: usize, cause: Cause, reason: &str) -> bool {
        let refused = &self.objects[index];
        let parameters =
            if cause == Cause::Policy { parameters_of_binding(transport, reason).await } else { Json::Null };
        // Each object of a new namespace is refused, so the likely cures are tried before all others.
        let definition = refused.target.resource.definition_name();
        let names = refused.target.namespace.as_deref().into_iter().chain([&*definition]);
        let likely: Vec<_> = names.filter_map(|name| self.foundations.get(name).copied()).collect();
        let mut earlier = likely.into_iter().chain(0..self.objects.len()).filter(|other| {
            *other != index
                && !matches!(self.findings[*other], Finding::Unchanged)
                && self.objects[*other].may_precede(refused)
        });
        match cause {
            Cause::Unchecked => true,
            Cause::Lasting => false,
            Cause::Invalid if refused.target.resource.is_built_in() => false,
            Cause::Immutable if self.has_a_hook_that_may_delete(refused) => true,
            _ => earlier.any(|other| self.bears_on(other, refused, cause, reason, &parameters)),
        }
    }

    fn bears_on(&self, index: usize, refused: &Planned, cause: Cause, reason: &str, parameters: &Json) -> bool {
        let earlier = &self.objects[index];
        let (ours, theirs) = (&refused.target, &earlier.target);
        let kind = &*theirs.resource.kind;
        let is_new = matches!(self.findings[index], Finding::Created | Finding::Refused(..));
        let is_beside = theirs.namespace == ours.namespace;
        let is_its_namespace = theirs.resource == NAMESPACES && ours.namespace.as_ref() == Some(&theirs.name);
        let is_its_definition = theirs.resource == DEFINITIONS && theirs.name == ours.resource.definition_name();
        let is_admission = theirs.resource.group == ADMISSION;
        // An operator or a Job can change anything once it runs, and so can the controller of a custom resource.
        let acts_first = earlier.may_settle_before(refused) && (theirs.has_pods() || !theirs.resource.is_built_in());
        match cause {
            Cause::Unchecked => true,
            Cause::Lasting => false,
            // A binding is refused with 404 too, if its role is missing and the account may not bind just any.
            Cause::Missing => {
                is_its_namespace || is_its_definition || acts_first || is_new && is_named(reason, &theirs.name)
            }
            Cause::Invalid | Cause::Immutable => !ours.resource.is_built_in() && (is_its_definition || acts_first),
            Cause::Allocated => match &self.findings[index] {
                Finding::Changed { before } if kind == "Service" => holds_a_port_or_address_in(before, reason),
                _ => false,
            },
            Cause::Rights => theirs.resource.group == RBAC || is_its_namespace && is_new,
            Cause::Quota => {
                let may_free_some = !is_new
                    && (theirs.has_pods() && ours.resource.kind == "Pod"
                        || kind == "Service" && ours.resource.kind == "Service");
                is_beside && (kind == "ResourceQuota" || kind == "LimitRange" || may_free_some)
            }
            Cause::Admission => match kind {
                "LimitRange" => is_beside,
                "StorageClass" => ours.resource == CLAIMS,
                "IngressClass" => ours.resource.kind == "Ingress",
                "ServiceAccount" | "PriorityClass" | "RuntimeClass" => is_named(reason, &theirs.name),
                _ => is_its_namespace,
            },
            Cause::Policy => {
                let is_a_parameter = parameters["name"] == theirs.name || parameters["selector"].is_object();
                is_admission || is_its_namespace || is_a_parameter
            }
            Cause::Webhook => {
                let may_be_a_policy = !theirs.resource.is_built_in();
                let is_an_operator = acts_first && !theirs.runs_once();
                is_admission
                    || is_its_namespace
                    || is_its_definition
                    || may_be_a_policy
                    || is_an_operator
                    || is_named(reason, &theirs.name) && (is_new || theirs.name != ours.name)
            }
        }
    }

    /// Some charts get past an immutable field with a hook that deletes the object. Such a hook brings its own role.
    fn has_a_hook_that_may_delete(&self, refused: &Planned) -> bool {
        let earlier = || self.objects.iter().filter(|other| other.place.wave < refused.place.wave);
        let lists = |list: &Json, word: &str| items(list).iter().any(|item| item == word || item == "*");
        let allows_it = |rule: &Json| {
            let Resource { group, plural, .. } = &refused.target.resource;
            lists(&rule["verbs"], "delete") && lists(&rule["apiGroups"], group) && lists(&rule["resources"], plural)
        };
        earlier().any(|other| other.target.runs_once())
            && earlier()
                .any(|other| other.target.resource.group == RBAC && items(&other.body["rules"]).iter().any(allows_it))
    }
}

fn holds_a_port_or_address_in(service: &Json, reason: &str) -> bool {
    let spec = &service["spec"];
    let ports = items(&spec["ports"]).iter().map(|port| &port["nodePort"]).chain([&spec["healthCheckNodePort"]]);
    ports.filter_map(Json::as_u64).any(|port| is_named(reason, &port.to_string()))
        || items(&spec["clusterIPs"]).iter().filter_map(Json::as_str).any(|address| is_named(reason, address))
}

fn is_named(reason: &str, name: &str) -> bool {
    let is_part_of_a_name = |it: char| it.is_alphanumeric() || "-.:".contains(it);
    reason.split(|it| !is_part_of_a_name(it)).any(|word| word.trim_end_matches(['.', ':']) == name)
}

/// The `paramRef` of the binding that a policy's denial names. Null if there is none, or it cannot be read.
async fn parameters_of_binding(transport: &Transport, reason: &str) -> Json {
    let name = reason.split_once("with binding '").and_then(|(_, rest)| rest.split_once('\''));
    let Some((name, _)) = name else { return Json::Null };
    let binding = transport.fetch(&Call::get_in(ADMISSION, "v1", ["validatingadmissionpolicybindings", name])).await;
    binding.map(|answer| answer.body["spec"]["paramRef"].clone()).unwrap_or_default()
}
