//! Whose fields a write may take.

use jiff::Timestamp;

use super::fieldset::FieldSet;
use crate::json::{Json, items, text, timestamp};

/// The managers that `kubectl apply` writes under, with and without `--server-side`.
pub(super) const KUBECTL_APPLY: [&str; 2] = ["kubectl", "kubectl-client-side-apply"];

/// The manager that Helm writes under, in every version.
pub const HELM_MANAGER: &str = "helm";

/// The managers of other tools that write whole manifests. A name may have a suffix, such as a stack's id.
const DEPLOY_TOOLS: [&str; 7] =
    [HELM_MANAGER, "argocd", "kustomize-controller", "kapp", "pulumi-kubernetes", "Terraform", "HashiCorp"];

/// The manager of our writes that are not an apply, such as one to a scale.
pub const UPDATE_MANAGER: &str = "kubesettle-update";

/// Holds the fields that an apply of ours has left in place though no manifest has them, such as an autoscaler's count.
pub(crate) const KEPT_MANAGER: &str = "kubesettle-kept";

/// The server's name for whoever wrote an object that had no `managedFields`.
pub(crate) const UNKNOWN_MANAGER: &str = "before-first-apply";

/// Someone who has written to the object itself, as opposed to a subresource.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Manager {
    pub name: String,
    /// When it last changed something.
    pub wrote_at: Option<Timestamp>,
}

impl Manager {
    /// Reads an entry of `managedFields`.
    pub(super) fn of(entry: &Json) -> Self {
        Self { name: text(&entry["manager"]).to_owned(), wrote_at: timestamp(&entry["time"]) }
    }
}

/// Our field manager and which other managers it takes fields from.
#[derive(Clone, Debug)]
pub struct Ownership {
    /// The name that we write under.
    pub manager: String,
    /// Managers, besides `kubectl apply`, whose fields all become ours.
    pub take_over: Vec<String>,
    /// Whether we win every conflict.
    pub force: bool,
}

impl Ownership {
    pub(crate) fn takes_over(&self, manager: &str) -> bool {
        manager != self.manager
            && (KUBECTL_APPLY.contains(&manager) || self.take_over.iter().any(|name| name == manager))
    }

    /// Whether this manager writes whole releases of the object, as we do.
    pub(crate) fn deploys(&self, manager: &str) -> bool {
        manager == self.manager || self.takes_over(manager)
    }

    /// Whether a field that conflicts with this manager becomes ours.
    pub fn wins_against(&self, manager: &str) -> bool {
        self.force || self.wins_unforced_against(manager)
    }

    pub(crate) fn wins_unforced_against(&self, manager: &str) -> bool {
        self.deploys(manager)
            || [UPDATE_MANAGER, KEPT_MANAGER, UNKNOWN_MANAGER].contains(&manager)
            || manager.starts_with("kubectl-")
    }

    /// The set of fields that our apply owns.
    pub fn our_fields<'a>(&self, live: &'a Json) -> &'a Json {
        entries(live).iter().find(|entry| self.is_our_apply(entry)).map_or(&Json::Null, |entry| &entry["fieldsV1"])
    }

    fn is_our_apply(&self, entry: &Json) -> bool {
        is_for_main_resource(entry) && entry["manager"] == self.manager && entry["operation"] == "Apply"
    }
}

pub(crate) fn is_deploy_tool(manager: &str) -> bool {
    DEPLOY_TOOLS.iter().any(|tool| manager.starts_with(tool))
}

/// The set of fields that anyone has set, except the annotation of a restart, which the next restart changes.
pub(crate) fn all_fields(live: &Json) -> Json {
    let writers =
        entries(live).iter().filter(|entry| is_for_main_resource(entry) && entry["manager"] != "kubectl-rollout");
    writers.flat_map(|entry| FieldSet::parse(&entry["fieldsV1"])).collect::<FieldSet>().notation()
}

/// The entries of `managedFields`.
pub(crate) fn entries(live: &Json) -> &[Json] {
    items(&live["metadata"]["managedFields"])
}

/// Whether an entry of `managedFields` is for the object itself, and not for a subresource.
///
/// `kubectl scale` also writes as `kubectl`, but through a subresource. Taking that over would reset the replicas.
pub(crate) fn is_for_main_resource(entry: &Json) -> bool {
    text(&entry["subresource"]).is_empty()
}

pub(super) fn managers(live: &Json) -> Vec<Manager> {
    entries(live).iter().filter(|entry| is_for_main_resource(entry)).map(Manager::of).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ownership() -> Ownership {
        Ownership { manager: "kubesettle".into(), take_over: vec!["helm".into()], force: false }
    }

    #[test]
    fn conflicts_are_won_only_against_kubectl_and_those_named() {
        for (manager, wins) in
            [("kubectl", true), ("kubectl-edit", true), ("helm", true), ("kubectlx", false), ("argocd", false)]
        {
            assert_eq!(ownership().wins_against(manager), wins, "{manager}");
        }
    }
}
