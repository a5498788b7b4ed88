//! Whose fields a write may take.

use jiff::Timestamp;

use super::fieldset;
use crate::json::{Json, json};
use crate::views::{items, text, timestamp};

/// The managers that `kubectl apply` writes under, with and without `--server-side`.
const KUBECTL_APPLY: [&str; 2] = ["kubectl", "kubectl-client-side-apply"];

/// The manager of our writes that are not an apply, such as one to a scale.
pub const UPDATE_MANAGER: &str = "kubesettle-update";

/// Someone who has written to the object itself, as opposed to a subresource.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Manager {
    pub name: String,
    /// When it last changed something.
    pub wrote_at: Option<Timestamp>,
}

/// Our field manager and its standing towards the others.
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
        self.force || self.deploys(manager) || manager == UPDATE_MANAGER || manager.starts_with("kubectl-")
    }

    /// The object's `managedFields` with the taken-over managers folded into ours, or `None` if it has no such manager.
    ///
    /// Forcing conflicts is not enough: a field that the manifest no longer has would stay with its old owner for good.
    pub fn after_take_over(&self, live: &Json) -> Option<Vec<Json>> {
        let is_taken =
            |entry: &Json| is_main(entry) && self.deploys(text(&entry["manager"])) && !self.is_our_apply(entry);
        let all = entries(live);
        let mut ours = all
            .iter()
            .find(|entry| self.is_our_apply(entry))
            .or_else(|| all.iter().find(|entry| is_taken(entry)))?
            .clone();
        let mut fields = json!({});
        let mut kept = Vec::new();
        for entry in all {
            if is_taken(entry) || self.is_our_apply(entry) {
                fieldset::unite(&mut fields, &entry["fieldsV1"]);
            } else {
                kept.push(entry.clone());
            }
        }
        let changes = [("manager", json!(self.manager)), ("operation", json!("Apply")), ("fieldsV1", fields)];
        ours.as_object_mut()?.extend(changes.map(|(name, value)| (name.to_owned(), value)));
        kept.push(ours);
        all.iter().any(is_taken).then_some(kept)
    }

    /// The set of fields that our apply owns.
    pub(crate) fn our_fields<'a>(&self, live: &'a Json) -> &'a Json {
        entries(live).iter().find(|entry| self.is_our_apply(entry)).map_or(&Json::Null, |entry| &entry["fieldsV1"])
    }

    fn is_our_apply(&self, entry: &Json) -> bool {
        is_main(entry) && entry["manager"] == self.manager && entry["operation"] == "Apply"
    }
}

/// The set of fields that anyone has set, but for the stamp of a restart, which the next restart changes.
pub(crate) fn all_fields(live: &Json) -> Json {
    let mut all = json!({});
    let writers = entries(live).iter().filter(|entry| is_main(entry) && entry["manager"] != "kubectl-rollout");
    writers.for_each(|entry| fieldset::unite(&mut all, &entry["fieldsV1"]));
    all
}

pub(super) fn entries(live: &Json) -> &[Json] {
    items(&live["metadata"]["managedFields"])
}

/// `kubectl scale` also writes as `kubectl`, but through a subresource. Taking that over would reset the replicas.
pub(super) fn is_main(entry: &Json) -> bool {
    text(&entry["subresource"]).is_empty()
}

pub(super) fn managers(live: &Json) -> Vec<Manager> {
    let manager =
        |entry: &Json| Manager { name: text(&entry["manager"]).to_owned(), wrote_at: timestamp(&entry["time"]) };
    entries(live).iter().filter(|entry| is_main(entry)).map(manager).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ownership() -> Ownership {
        Ownership { manager: "kubesettle".into(), take_over: vec!["helm".into()], force: false }
    }

    fn entry(manager: &str, operation: &str, fields: &[&str]) -> Json {
        let fields: Json = fields.iter().map(|name| (format!("f:{name}"), json!({}))).collect();
        json!({"manager": manager, "operation": operation, "fieldsV1": fields})
    }

    #[test]
    fn taken_over_managers_are_folded_into_ours_and_the_rest_stay() {
        let mut scale = entry("kubectl", "Update", &["replicas"]);
        scale["subresource"] = json!("scale");
        let restart = entry("kubectl-rollout", "Update", &["restartedAt"]);
        let live = json!({"metadata": {"managedFields": [
            entry("kubectl-client-side-apply", "Update", &["a"]), scale, entry("kubesettle", "Apply", &["b"]),
            restart, entry("helm", "Update", &["c"]),
        ]}});
        let expected = vec![scale, restart, entry("kubesettle", "Apply", &["a", "b", "c"])];
        assert_eq!(ownership().after_take_over(&live), Some(expected.clone()));
        assert_eq!(ownership().after_take_over(&json!({"metadata": {"managedFields": expected}})), None);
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
