//! The goal of being gone: the pinned UID has left the cluster, and so have its descendants.

mod blockers;
mod descendants;

use super::stream::Health;
use super::streams::{NotSynced, Streams};
use super::target::Target;
use crate::json::json;
use crate::model::interest::Interest;
use crate::model::object::{Detail, Object};
use crate::model::resource::Resource;
use crate::rules::{Verdict, named};
use crate::{State, WarningName};

pub fn interests(target: &Target, streams: &Streams) -> Vec<Interest> {
    [descendant_interests(target, streams), blockers::interests(target, streams)].concat()
}

/// Where the target's descendants are. Owners come before what they own.
fn descendant_interests(target: &Target, streams: &Streams) -> Vec<Interest> {
    if !target.spec.resource.namespaced {
        return Vec::new();
    }
    let kinds = match target.object_or_manifest() {
        Some(object) => (target.rule.dependents)(object),
        // Pods can outlive an object that had gone before the first read. With no selector to go by, all are read.
        None if target.verdict.is_some() || streams.synced(&target.own).is_ok() => {
            let stub = json!({"metadata": {"name": target.spec.name}});
            (target.rule.dependents)(&Object::new(stub, &target.spec.resource, Detail::Metadata))
        }
        None => Vec::new(),
    };
    kinds
        .into_iter()
        .map(|(resource, filter)| target.interest_in_namespace(resource, filter, Detail::Metadata))
        .collect()
}

pub fn judge(target: &mut Target, streams: &Streams) -> Result<Verdict, NotSynced> {
    let interests = descendant_interests(target, streams);
    let (stores, refusals) = streams.stores(&interests)?;
    let own = streams.synced(&target.own)?;
    let is_name_in_use = target.stored_in(own).is_some();
    let remaining = descendants::remaining(target, &stores, is_name_in_use);
    let remains = describe(&remaining);

    let message = match target.existing_object() {
        Some(live) if !live.is_terminating() => return Ok(Verdict::progressing("it still exists")),
        Some(live) => [vec![being_deleted(live)], blockers::explain(target, streams), remains].concat().join("; "),
        None if !remains.is_empty() => format!("it is gone, but {}", remains.join("; ")),
        None if target.pin.is_none() && own.health == Health::Unserved => {
            let warning =
                format!("the cluster does not serve {}; check the spelling if it should", target.spec.resource.kind);
            return Ok(gone("it was already gone").warn(WarningName::Unknown, warning));
        }
        None => {
            let message = match (target.pin.is_some(), is_name_in_use) {
                (true, true) => "it is gone, and a new object has its name",
                (true, false) => "it is gone",
                (false, _) => "it was already gone",
            };
            return Ok(gone(message).with_skipped_checks(refusals));
        }
    };
    Ok(Verdict::unsettled(State::Terminating, message))
}

/// The verdict on a target that has reached its goal of being gone.
pub fn gone(message: &str) -> Verdict {
    Verdict { state: State::Absent, ..Verdict::ready(message) }
}

/// Says that the object is being deleted, and which finalizers hold it.
pub fn being_deleted(object: &Object) -> String {
    format!("it is being deleted{}", held_by([object]))
}

fn held_by<'a>(objects: impl IntoIterator<Item = &'a Object>) -> String {
    let mut finalizers: Vec<_> = objects.into_iter().flat_map(Object::finalizers).collect();
    finalizers.sort_unstable();
    finalizers.dedup();
    match finalizers[..] {
        [] => String::new(),
        [only] => format!(", held by the finalizer {only}"),
        _ => format!(", held by the finalizers {}", finalizers.join(", ")),
    }
}

/// Such as "2 pods (a, b) remain, held by the finalizer x", for each kind of which any do.
fn describe(remaining: &[(&Resource, Vec<&Object>)]) -> Vec<String> {
    let remaining = remaining.iter().filter(|(_, objects)| !objects.is_empty());
    let describe = |(resource, objects): &(&Resource, Vec<&Object>)| {
        let names = named(objects.iter().map(|object| object.name()), &resource.kind.to_lowercase());
        let verb = if objects.len() == 1 { "remains" } else { "remain" };
        format!("{names} {verb}{}", held_by(objects.iter().copied()))
    };
    remaining.map(describe).collect()
}
