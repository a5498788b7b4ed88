//! The goal of being gone: the pinned UID has left the cluster, and so have its descendants.

mod clues;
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
    [offspring(target, streams), clues::interests(target, streams)].concat()
}

/// Owners come before what they own.
fn offspring(target: &Target, streams: &Streams) -> Vec<Interest> {
    // Pods can outlive an object that had gone before we looked. With no selector to go by, all are read.
    let known = target.object_or_manifest();
    let was_absent = known.is_none() && (target.verdict.is_some() || streams.in_view(&target.own).is_ok());
    let stub = was_absent
        .then(|| Object::new(json!({"metadata": {"name": target.spec.name}}), &target.spec.resource, Detail::Metadata));
    let object = known.or(stub.as_ref()).filter(|_| target.spec.resource.namespaced);
    let offspring = object.map(target.rule.offspring).unwrap_or_default().into_iter();
    offspring.map(|(resource, filter)| target.interest_beside(resource, filter, Detail::Metadata)).collect()
}

pub fn judge(target: &mut Target, streams: &Streams) -> Result<Verdict, NotSynced> {
    let interests = offspring(target, streams);
    let (stores, refusals) = streams.stores(&interests)?;
    let own = streams.in_view(&target.own)?;
    let has_namesake = target.held(own).is_some();
    let remaining = descendants::remaining(target, &stores, has_namesake);
    let remains = describe(&remaining);

    let message = match target.live.as_ref().filter(|_| !target.is_gone) {
        Some(live) if !live.object.is_terminating() => return Ok(Verdict::progressing("it still exists")),
        Some(live) => [vec![being_deleted(&live.object)], clues::explain(target, streams), remains].concat().join("; "),
        None if !remains.is_empty() => format!("it is gone, but {}", remains.join("; ")),
        None if target.pin.is_none() && own.health == Health::Unserved => {
            let doubt =
                format!("the cluster does not serve {}; check the spelling if it should", target.spec.resource.kind);
            return Ok(gone("it was already gone").warn(WarningName::Unknown, doubt));
        }
        None => {
            let message = match (target.pin.is_some(), has_namesake) {
                (true, true) => "it is gone, and a new object has its name",
                (true, false) => "it is gone",
                (false, _) => "it was already gone",
            };
            return Ok(gone(message).without_checks(refusals));
        }
    };
    Ok(Verdict::unsettled(State::Terminating, message))
}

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
