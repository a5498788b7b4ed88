//! What an object's `managedFields` show of the writes to its spec and its status.

use jiff::Timestamp;

use super::ownership::{KUBECTL_APPLY, Manager, entries, is_deploy_tool, is_for_main_resource};
use crate::json::{Json, text, timestamp};

/// The fields of a spec that ask for a pause if they are true.
pub const PAUSE_FIELDS: [&str; 4] = ["suspend", "suspended", "paused", "pause"];

/// What is kept of an object's `managedFields` to tell whether its status is current.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Authorship {
    /// When someone who sets fields of the spec last changed anything.
    pub spec_written_at: Option<Timestamp>,
    pub status_written_at: Option<Timestamp>,
    /// Whether the status is written with the object itself, as where a CRD has no status subresource.
    pub status_moves_generation: bool,
    /// Whether the spec was written after the object's creation. This is read only for a pod that has no generation.
    pub spec_was_written_again: bool,
    /// Whether `spec.replicas` was set on its own, as by an autoscaler, and not with the rest of the spec.
    pub replicas_are_scaled: bool,
    /// Whether a tool that writes whole manifests has set the field that pauses or suspends it.
    pub is_paused_by_its_manifest: bool,
    /// The last use of kubectl that has set a field of the pod template, other than a restart.
    pub template_edit: Option<Box<Manager>>,
}

impl Authorship {
    pub fn of(live: &Json) -> Self {
        let last_write = |part| owners(live, part).filter_map(|entry| timestamp(&entry["time"])).max();
        Self {
            spec_written_at: last_write("f:spec"),
            status_written_at: last_write("f:status"),
            status_moves_generation: owners(live, "f:status").any(is_for_main_resource),
            ..Self::default()
        }
    }

    pub fn of_pod_without_generation(live: &Json) -> Self {
        let created_at = timestamp(&live["metadata"]["creationTimestamp"]);
        let mut writes =
            owners(live, "f:spec").filter(|entry| is_for_main_resource(entry)).map(|entry| timestamp(&entry["time"]));
        Self {
            spec_was_written_again: writes.next().flatten() > created_at || writes.next().is_some(),
            ..Self::default()
        }
    }

    /// The times are in whole seconds, so a status from the same second as the spec does not count as older.
    pub fn status_is_older_than_spec(&self) -> bool {
        self.status_written_at.is_some() && self.status_written_at < self.spec_written_at
    }
}

/// The entries of `managedFields` that own `spec.replicas`.
pub fn owners_of_replicas(live: &Json) -> impl Iterator<Item = &Json> {
    entries(live).iter().filter(|entry| entry["fieldsV1"]["f:spec"]["f:replicas"].is_object())
}

/// See [`Authorship::replicas_are_scaled`].
pub fn replicas_are_scaled(live: &Json) -> bool {
    let mut owners = owners_of_replicas(live).peekable();
    if owners.peek().is_none() {
        // A scale to zero leaves the field with no owner.
        return live["spec"]["replicas"] == 0u64 && !entries(live).is_empty();
    }
    owners.all(|entry| {
        let manager = text(&entry["manager"]);
        let owns_nothing_else = entry["fieldsV1"]["f:spec"].as_object().is_some_and(|fields| fields.len() == 1);
        !is_for_main_resource(entry)
            || owns_nothing_else && !is_deploy_tool(manager) && !KUBECTL_APPLY.contains(&manager)
    })
}

/// See [`Authorship::is_paused_by_its_manifest`].
pub fn is_paused_by_its_manifest(live: &Json) -> bool {
    let mut pauses = PAUSE_FIELDS.into_iter().filter(|field| live["spec"][*field] == true);
    pauses.any(|field| {
        let mut tools = entries(live).iter().filter(|entry| is_deploy_tool(text(&entry["manager"])));
        tools.any(|entry| entry["fieldsV1"]["f:spec"][&*format!("f:{field}")].is_object())
    })
}

/// See [`Authorship::template_edit`].
pub fn last_template_edit(live: &Json) -> Option<Box<Manager>> {
    let is_edit = |entry: &&Json| {
        let manager = text(&entry["manager"]);
        let owns_a_field = entry["fieldsV1"]["f:spec"]["f:template"].is_object();
        owns_a_field && manager.starts_with("kubectl") && manager != "kubectl-rollout"
    };
    entries(live).iter().filter(is_edit).map(Manager::of).max_by_key(|manager| manager.wrote_at).map(Box::new)
}

fn owners<'a>(live: &'a Json, part: &'a str) -> impl Iterator<Item = &'a Json> {
    entries(live).iter().filter(move |entry| entry["fieldsV1"][part].is_object())
}
