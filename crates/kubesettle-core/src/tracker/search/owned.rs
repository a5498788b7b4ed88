//! Finds the workloads and pods that a custom resource owns. Nothing says which labels an operator gives to those.

use std::collections::BTreeSet;

use crate::model::interest::Interest;
use crate::model::object::{Detail, Uid};
use crate::model::resource::{DAEMON_SETS, DEPLOYMENTS, PODS, REPLICA_SETS, Resource, STATEFUL_SETS};
use crate::model::store::{InterestAndStore, Seen};
use crate::model::views::pod::Pod;
use crate::spec::target::TargetSpec;
use crate::tracker::streams::Streams;
use crate::tracker::target::{Origin, Target};
use crate::tracker::{TargetId, Tracker};

#[derive(Default)]
struct Owned {
    owners: BTreeSet<Uid>,
    workloads: Vec<TargetSpec>,
    pods: Vec<Seen>,
}

impl Tracker {
    pub(super) fn search_owned(&mut self, id: TargetId) {
        let Some(target) = self.target(id) else { return };
        // Before a write the lists can begin early. In a wait they must follow that of the target itself.
        if target.pin.is_none() && target.origin != Origin::Written {
            return;
        }
        // What it has once wanted it keeps, since each new stream costs a list.
        let mut interests = target.found.interests.clone();
        interests.extend(workloads_and_pods(target.spec.namespace.as_deref()));
        interests.extend(kinds_in_between(target, &interests, &self.watches.streams));
        let root = target.live.as_ref().map(|live| live.object.uid().clone());
        let mut owners: BTreeSet<_> = target.found.owners.iter().cloned().chain(root.clone()).collect();
        let mut pods = None;
        if let Some(root) = root
            && let Ok((stores, _)) = self.watches.streams.stores(&interests)
        {
            let owned = descend(root, &stores);
            owners = owned.owners;
            pods = Some(owned.pods);
            self.follow_workloads(id, owned.workloads);
        }
        let Some(target) = self.targets.get_mut(id) else { return };
        if let Some(pods) = pods {
            target.found.pods = pods;
        }
        self.watches.set_owned(target, interests, owners);
    }
}

/// The built-in kinds among which to look for what a custom resource owns.
///
/// Pods are never read across the cluster.
pub fn workloads_and_pods(namespace: Option<&str>) -> Vec<Interest> {
    let mut interests = Vec::from(
        [DEPLOYMENTS, STATEFUL_SETS, DAEMON_SETS].map(|kind| Interest::all(kind, namespace, Detail::Metadata)),
    );
    if namespace.is_some() {
        interests.extend([REPLICA_SETS, PODS].map(|kind| Interest::all(kind, namespace, Detail::Related)));
    }
    interests
}

/// The kinds of the same project that own something in the namespace, as a Kafka's StrimziPodSets own its pods.
///
/// Another project's kind is not read: trouble with that operator must not hold up this target.
fn kinds_in_between(target: &Target, interests: &BTreeSet<Interest>, streams: &Streams) -> Vec<Interest> {
    let own = &target.spec.resource;
    let Some(namespace) = target.spec.namespace.as_deref() else { return Vec::new() };
    let stores = interests.iter().filter_map(|interest| streams.serving(interest)).map(|stream| &stream.store);
    let is_read = |group: &str, kind: &str| interests.iter().any(|interest| interest.resource.is(group, kind));
    let mut unread: BTreeSet<_> = stores
        .flat_map(|store| store.custom_owner_kinds(namespace))
        .filter(|(group, kind)| domain(group).eq(domain(&own.group)) && !is_read(group, kind))
        .collect();
    let all_of = |resource: &Resource| Interest::all(resource.clone(), Some(namespace), Detail::Metadata);
    let mut wanted = Vec::new();
    if unread.remove(&(&*own.group, &*own.kind)) {
        wanted.push(all_of(own));
    }
    if !unread.is_empty() {
        let served = streams.served_kinds();
        let find = |(group, kind): &(&str, &str)| {
            served.iter().find(|resource| resource.namespaced && resource.is(group, kind))
        };
        wanted.extend(unread.iter().filter_map(find).map(all_of));
        wanted.push(Interest::discovery());
    }
    wanted
}

/// The last two parts of a group's name.
fn domain(group: &str) -> impl Iterator<Item = &str> {
    group.rsplit('.').take(2)
}

fn descend(root: Uid, stores: &[InterestAndStore<'_>]) -> Owned {
    let mut owned = Owned { owners: [root.clone()].into(), ..Owned::default() };
    let mut unvisited = vec![root];
    while let Some(owner) = unvisited.pop() {
        for (Interest { resource, .. }, store) in stores {
            for seen in store.related_to(&owner) {
                let object = &seen.object;
                if *resource == PODS {
                    // Whether work that runs once has gone well is for the operator to say.
                    if !Pod(object).runs_to_completion() && !Pod(object).has_ended() {
                        owned.pods.push(seen.clone());
                    }
                } else if !resource.is_built_in() {
                    if owned.owners.insert(object.uid().clone()) {
                        unvisited.push(object.uid().clone());
                    }
                } else if !object.is_terminating() {
                    let namespace = object.namespace().unwrap_or_default();
                    owned.workloads.push(TargetSpec::named(resource.clone(), namespace, object.name()));
                }
            }
        }
    }
    owned
}
