//! What `delete` must leave alone.

use std::collections::{BTreeSet, HashMap};

use crate::Cascade;
use crate::json::items;
use crate::model::annotations::{keep_marker, orphans_its_dependents};
use crate::model::object::Uid;
use crate::model::resource::{CRDS, NAMESPACES};
use crate::tracker::target::Target;

/// For each target, why it stays, if it does.
pub fn reasons_to_keep(targets: &[&Target], cascade: Cascade) -> Vec<Option<String>> {
    let marker = |target: &&Target| {
        let live = &target.live.as_ref()?.object;
        let marker = [live]
            .into_iter()
            .chain(&target.spec.manifest)
            .find_map(|object| keep_marker(object, &target.spec.resource))?;
        Some(format!("it is marked {marker}"))
    };
    let mut reasons: Vec<_> = targets.iter().map(marker).collect();
    let mut unvisited: Vec<_> = (0..targets.len()).filter(|index| reasons[*index].is_some()).collect();
    if unvisited.is_empty() {
        return reasons;
    }
    let holders = Holders::among(targets);
    while let Some(kept) = unvisited.pop().map(|index| targets[index]) {
        for index in holders.candidates(kept) {
            if reasons[index].is_none() && would_also_delete(targets[index], kept, cascade) {
                reasons[index] = Some(format!("deleting it would delete {}, which is kept", kept.spec.reference()));
                unvisited.push(index);
            }
        }
    }
    reasons
}

/// Finds the targets whose deletion may also delete another, by their index.
#[derive(Default)]
struct Holders<'a> {
    by_uid: HashMap<&'a Uid, Vec<usize>>,
    /// The namespaces and CRDs.
    by_name: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Holders<'a> {
    fn among(targets: &[&'a Target]) -> Self {
        let mut holders = Self::default();
        for (index, target) in targets.iter().enumerate() {
            if let Some(live) = &target.live {
                holders.by_uid.entry(live.object.uid()).or_default().push(index);
            }
            if [NAMESPACES, CRDS].contains(&target.spec.resource) {
                holders.by_name.entry(&target.spec.name).or_default().push(index);
            }
        }
        holders
    }

    fn candidates(&self, kept: &Target) -> BTreeSet<usize> {
        let owners = kept.live.iter().flat_map(|live| items(&live.object.metadata()["ownerReferences"]));
        let owners = owners.filter_map(|owner| self.by_uid.get(&Uid::read(&owner["uid"])?));
        let definition = kept.spec.resource.crd_name();
        let names = kept.spec.namespace.as_deref().into_iter().chain([&*definition]);
        owners.chain(names.filter_map(|name| self.by_name.get(name))).flatten().copied().collect()
    }
}

/// The command's cascade, unless the target asks that what it owns be left.
pub fn cascade_for(target: &Target, cascade: Cascade) -> Cascade {
    let mut known = target.live.iter().map(|live| &live.object).chain(&target.spec.manifest);
    if known.any(|object| orphans_its_dependents(object)) { Cascade::Orphan } else { cascade }
}

fn would_also_delete(deleted: &Target, kept: &Target, cascade: Cascade) -> bool {
    let is_owner = deleted.live.as_ref().zip(kept.live.as_ref()).is_some_and(|(owner, owned)| {
        let mut owners = items(&owned.object.metadata()["ownerReferences"]).iter();
        owners.any(|reference| Uid::read(&reference["uid"]).as_ref() == Some(owner.object.uid()))
    });
    is_owner && cascade_for(deleted, cascade) != Cascade::Orphan || deleted.spec.holds(&kept.spec)
}
