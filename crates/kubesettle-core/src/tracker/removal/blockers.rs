//! What keeps a namespace, a CRD, a PVC or a volume from going. It is read only to explain: no verdict waits for it.

use crate::model::interest::Interest;
use crate::model::object::{Detail, Object};
use crate::model::resource::{CRDS, DISCOVERY, PODS, Resource};
use crate::model::views::cluster::Namespace;
use crate::model::views::storage::bound_pvc;
use crate::rules::named;
use crate::tracker::streams::Streams;
use crate::tracker::target::Target;

fn terminating(target: &Target) -> Option<&Object> {
    target.existing_object().filter(|object| object.is_terminating())
}

pub fn interests(target: &Target, streams: &Streams) -> Vec<Interest> {
    let Some(object) = terminating(target) else { return Vec::new() };
    let resource = &target.spec.resource;
    if resource.is("", "PersistentVolumeClaim") {
        return vec![Interest::all(PODS, object.namespace(), Detail::Related)];
    }
    if *resource == CRDS {
        return Resource::defined_by(object.json())
            .into_iter()
            .take(1)
            .map(|defined| Interest::all(defined, None, Detail::Metadata))
            .collect();
    }
    let left: Vec<_> = Namespace(object).remaining_resources().collect();
    if !resource.is("", "Namespace") || left.is_empty() {
        return Vec::new();
    }
    let served = streams.served_kinds();
    let left = left
        .into_iter()
        .filter_map(|(plural, group)| served.iter().find(|kind| kind.plural == plural && kind.group == group));
    left.map(|resource| Interest::all(resource.clone(), Some(object.name()), Detail::Metadata))
        .chain([Interest::discovery()])
        .collect()
}

pub fn explain(target: &Target, streams: &Streams) -> Vec<String> {
    let Some(object) = terminating(target) else { return Vec::new() };
    if target.spec.resource.is("", "PersistentVolume") {
        return bound_pvc(object).map(|pvc| format!("it is bound to the PVC {pvc}")).into_iter().collect();
    }
    let interests = interests(target, streams);
    if target.spec.resource.is("", "PersistentVolumeClaim") {
        let pods = interests.iter().filter_map(|interest| streams.synced(interest).ok());
        let users: Vec<_> = pods.flat_map(|pods| pods.store.users_of(object)).map(|pod| pod.0.name()).collect();
        return if users.is_empty() { Vec::new() } else { vec![format!("it is used by {}", named(users, "pod"))] };
    }
    let listed = interests.iter().filter(|interest| interest.resource != DISCOVERY).filter_map(|interest| {
        let objects = streams.synced(interest).ok()?.store.of_interest(interest);
        Some((&interest.resource, objects.into_iter().map(|seen| &*seen.object).collect::<Vec<_>>()))
    });
    let listed: Vec<_> = listed.collect();
    let mut blockers = super::describe(&listed);
    if target.spec.resource.is("", "Namespace") {
        // The controller's own message gives only numbers, so it serves where the objects cannot be read.
        let has_names = !listed.is_empty() && listed.len() + 1 == interests.len();
        blockers.extend(Namespace(object).obstacles(!has_names).map(str::to_owned));
    }
    blockers
}
