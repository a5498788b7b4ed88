//! Whether a release may delete one of its members.

use std::collections::{HashMap, HashSet};

use crate::ObjectRef;
use crate::json::{Json, items, text};
use crate::model::resource::{JOBS, PODS, Resource};
use crate::model::views::run::{is_backup, is_custom_run};
use crate::session::release::{DeletionBlocker, Inspected, LiveMember};
use crate::task::delete::DeleteSettings;
use crate::task::release::record::Member;

/// Why members are to be deleted.
#[derive(Clone, Copy)]
pub enum Purpose {
    /// They have left the manifests.
    Prune,
    /// They have left the manifests, and may be in the way of the writes that follow.
    PruneFirst,
    /// The release is being deleted, or its first revision has failed.
    Delete(DeleteSettings),
    /// They are hooks whose delete policy asks for it.
    HookPolicy,
}

/// What is done with a member that is to be deleted.
#[derive(Debug, PartialEq)]
pub enum Decision {
    /// It leaves the record.
    AlreadyGone,
    /// It is no longer the release's, for this reason. It stays in the cluster and leaves the record.
    Forget(String),
    /// It stays in the cluster and in the record, for this reason.
    Keep(String),
    /// It is kept for as long as the pod of this name uses it.
    InUse(String),
    /// The command fails, and the next run tries again.
    Unreadable(String),
    /// The object with this UID is deleted, through this resource.
    Delete(Resource, String),
}

pub struct Context<'a> {
    pub purpose: Purpose,
    /// The release's value of the annotation `kubesettle/release`.
    pub mark: &'a str,
    /// The UIDs of the members that stay. One object can be served under two kinds.
    pub staying: HashSet<&'a str>,
}

/// Returns a decision for each member. `written` has the objects that this change has written and that stay.
pub fn decide_all<'a>(
    members: &[Member],
    found: &[Inspected],
    context: &Context<'_>,
    written: impl Iterator<Item = (ObjectRef, &'a Json)>,
) -> Vec<Decision> {
    let mut needed = HashMap::new();
    for (name, object) in written {
        for owner in items(&object["metadata"]["ownerReferences"]) {
            needed.insert(text(&owner["uid"]).to_owned(), name.to_string());
        }
    }
    let mut decisions: Vec<_> =
        members.iter().zip(found).map(|(member, found)| decide(member, found, context)).collect();
    keep_owners(members, found, &mut decisions, needed);
    decisions
}

pub fn decide(member: &Member, found: &Inspected, context: &Context<'_>) -> Decision {
    let live = match found {
        Inspected::Gone => return Decision::AlreadyGone,
        Inspected::Unreadable(reason) => return Decision::Unreadable(reason.clone()),
        Inspected::Present(live) => live,
    };
    if context.staying.contains(&*live.uid) {
        return Decision::AlreadyGone;
    }
    if let Some(reason) = reason_to_forget(member, live, context.mark) {
        return Decision::Forget(reason);
    }
    let resource = Resource::from_discovery_entry(&live.resource);
    if let Some(reason) = reason_to_keep(member, live, &resource, context.purpose) {
        return Decision::Keep(reason);
    }
    match &live.blocker {
        Some(DeletionBlocker::UsedBy(pod)) => Decision::InUse(pod.clone()),
        Some(DeletionBlocker::Owns(object)) => Decision::Keep(format!("deleting it would delete {object}")),
        Some(DeletionBlocker::Unknown(reason)) => Decision::Keep(reason.clone()),
        None => Decision::Delete(resource, live.uid.clone()),
    }
}

/// Keeps each member whose deletion would take an object that stays with it.
///
/// `needed` has, by the UID of each owner of such an object, that object's name. `found` and `decisions` are in step.
pub fn keep_owners(
    members: &[Member],
    found: &[Inspected],
    decisions: &mut [Decision],
    mut needed: HashMap<String, String>,
) {
    let mut has_changed = true;
    while has_changed {
        for ((member, found), decision) in members.iter().zip(found).zip(&*decisions) {
            if let (Inspected::Present(live), Decision::Keep(_) | Decision::Forget(_)) = (found, decision) {
                let name = member.reference().to_string();
                needed.extend(live.owners.iter().map(|owner| (owner.clone(), name.clone())));
            }
        }
        has_changed = false;
        for decision in decisions.iter_mut() {
            if let Decision::Delete(_, uid) = decision
                && let Some(owned) = needed.get(uid)
            {
                *decision = Decision::Keep(format!("deleting it would delete {owned}, which stays"));
                has_changed = true;
            }
        }
    }
}

/// The record, the UID and the annotation must all agree. Operators copy annotations, and names are used again.
fn reason_to_forget(member: &Member, live: &LiveMember, mark: &str) -> Option<String> {
    let is_our_write = member.pending_write.as_ref().is_some_and(|manager| live.managers.contains(manager));
    match live.mark.as_deref() {
        Some(other) if other != mark => Some(format!("it now belongs to release {other}")),
        _ if member.uid.as_ref() != Some(&live.uid) && !is_our_write => {
            Some("someone else has made the object that has this name".to_owned())
        }
        None if member.is_from_helm && live.helm_release.as_deref() == Some(mark) => None,
        None => Some("it does not have the release's annotation".to_owned()),
        Some(_) => None,
    }
}

fn reason_to_keep(member: &Member, live: &LiveMember, resource: &Resource, purpose: Purpose) -> Option<String> {
    let is_prune = matches!(purpose, Purpose::Prune | Purpose::PruneFirst);
    let is_asked_for = matches!(purpose, Purpose::HookPolicy);
    let runs_once = [JOBS, PODS].contains(resource) || is_custom_run(&resource.group, &resource.kind);
    let prune_marker = if is_prune { live.prune_marker.as_ref() } else { None };

    if resource.holds_data() || !resource.is_built_in() && is_backup(&resource.kind) {
        return Some(format!("deleting a {} can delete data", resource.kind));
    }
    if live.deletes_pvcs {
        return Some("its PersistentVolumeClaims would be deleted with it".to_owned());
    }
    if let Some(marker) = live.keep_marker.as_ref().or(prune_marker) {
        return Some(format!("it is marked {marker}"));
    }
    if member.is_adopted && !is_asked_for {
        return Some("it was there before the release, and no revision that has it has settled".to_owned());
    }
    // A chart can render a hook on install only, and rely on it to stay. A Secret may have the only copy of a password.
    if member.is_hook && !is_asked_for && !runs_once && (is_prune || resource.is("", "Secret")) {
        return Some("it is a hook, which its chart may expect to stay".to_owned());
    }
    None
}
