//! Finds what the garbage collector has yet to remove because of a target's deletion.

use std::collections::BTreeSet;

use crate::json::{items, text};
use crate::model::index_key::IndexKey;
use crate::model::interest::Filter;
use crate::model::object::{Object, Uid};
use crate::model::resource::{PODS, Resource, group_of};
use crate::model::store::InterestAndStore;
use crate::spec::target::TargetSpec;
use crate::tracker::target::Target;

/// The descendants of each kind. `stores` must have owners before what they own.
pub fn remaining<'a>(
    target: &mut Target,
    stores: &[InterestAndStore<'a>],
    is_name_in_use: bool,
) -> Vec<(&'a Resource, Vec<&'a Object>)> {
    // An owner that still exists is found afresh, since it may have been orphaned or adopted.
    target.intermediate_owners.retain(|uid| !stores.iter().any(|(_, store)| store.contains(uid)));
    let root = target.pin.as_ref().map(|pin| pin.object.uid().clone());
    let mut remaining = Vec::new();
    for (interest, store) in stores {
        let owners: BTreeSet<&Uid> = root.iter().chain(&target.intermediate_owners).collect();
        let by_uid = owners.iter().flat_map(|owner| store.owned_by_uid(owner)).map(|seen| &*seen.object);
        let candidates = match &interest.filter {
            _ if is_name_in_use => Vec::new(),
            Filter::Labels(selector) if selector.is_empty() => {
                let namespace = interest.namespace.as_deref();
                let mut similarly_named = store.referring_to_any([IndexKey::family(namespace, &target.spec.name)]);
                similarly_named.retain(|seen| seen.object.namespace() == namespace);
                similarly_named
            }
            Filter::Labels(selector) => store.select(interest.namespace.as_deref(), selector),
            Filter::Name(name) => Vec::from_iter(store.get(interest.namespace.as_deref(), name)),
        };
        let by_name = candidates.into_iter().map(|seen| &*seen.object).filter(|object| {
            object.controller_uid().is_some_and(|owner| !owners.contains(&owner))
                && is_left_over(object, &target.spec, stores)
        });
        // The collector spares an object that has another owner.
        let will_be_collected =
            |object: &&Object| object.is_terminating() || items(&object.metadata()["ownerReferences"]).len() == 1;
        let mut found: Vec<_> = by_uid.chain(by_name).filter(will_be_collected).collect();
        found.sort_by_key(|object| object.name());
        if interest.resource != PODS {
            target.intermediate_owners.extend(found.iter().map(|object| object.uid().clone()));
        }
        remaining.push((&interest.resource, found));
    }
    remaining
}

/// Whether its owner has gone and, by its name, was the target or a child of it. A name only makes the wait longer.
fn is_left_over(object: &Object, target: &TargetSpec, stores: &[InterestAndStore<'_>]) -> bool {
    let (Some(owner), Some(uid)) = (object.controller(), object.controller_uid()) else { return false };
    let is_a = |resource: &Resource| resource.is(group_of(text(&owner["apiVersion"])), text(&owner["kind"]));
    match text(&owner["name"]).strip_prefix(&*target.name) {
        Some("") => is_a(&target.resource),
        Some(suffix) => {
            suffix.strip_prefix('-').is_some_and(|hash| !hash.contains('-'))
                && stores.iter().any(|(interest, store)| is_a(&interest.resource) && !store.contains(&uid))
        }
        None => false,
    }
}
