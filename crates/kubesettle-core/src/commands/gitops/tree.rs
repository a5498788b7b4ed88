//! Walks from the objects that the user has named to all their members, through the deployers among those.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::deployer::{Deployer, ListedMembers};
use super::members::{ClusterTarget, MemberTargets, Wanted};
use super::questions::{ClusterObject, Questions};
use super::reading::Stage;
use crate::model::cluster::ClusterId;
use crate::model::reference::ObjectKey;
use crate::model::time::Now;
use crate::session::two_clusters::Trackers;
use crate::task::gitops::MembersCluster;
use crate::tracker::streams::NotSynced;

pub type Deployers = BTreeMap<ClusterTarget, Deployer>;

/// Which destination is the cluster of the members.
pub struct Destinations {
    is_given: bool,
    /// One cluster cannot stand for several, since their objects would have the same names.
    of_members: BTreeSet<String>,
}

impl Destinations {
    pub fn new(deployers: &Deployers, cluster: Option<&MembersCluster>) -> Self {
        let Some(cluster) = cluster else { return Self { is_given: false, of_members: BTreeSet::new() } };
        let in_own_cluster = deployers.values().filter(|deployer| deployer.target.0 == ClusterId::Own);
        let mut all: BTreeSet<_> = in_own_cluster.filter_map(|deployer| deployer.reading.destination.clone()).collect();
        if all.len() > 1 {
            all.retain(|name| *name == cluster.context || name == cluster.server.trim_end_matches('/'));
        }
        Self { is_given: true, of_members: all }
    }

    /// Where the deployer's members are, or why they cannot be checked.
    pub fn cluster_of(&self, deployer: &Deployer) -> Result<ClusterId, String> {
        let Some(name) = &deployer.reading.destination else { return Ok(deployer.target.0) };
        if deployer.target.0 == ClusterId::Own && self.of_members.contains(name) {
            return Ok(ClusterId::Members);
        }
        let hint = if self.is_given { "--members-context stands for another" } else { "--members-context can name it" };
        Err(format!("they are in the cluster {name}, and {hint}"))
    }
}

/// Brings the members' targets up to date. Returns those that are new, or have been written anew.
pub fn update_members(
    deployers: &mut Deployers,
    members: &mut MemberTargets,
    destinations: &Destinations,
    questions: &mut Questions,
    trackers: &mut Trackers<'_>,
    now: Now,
) -> Vec<ClusterTarget> {
    let users_targets = trackers.own.targets().filter(|(_, target)| target.origin.is_given_by_the_user());
    let users_targets: BTreeMap<_, _> =
        users_targets.map(|(id, target)| ((ClusterId::Own, target.spec.object_key()), id)).collect();

    let mut unvisited: VecDeque<_> = deployers.values().filter(|it| it.is_named).map(|it| it.target).collect();
    let mut wanted: Vec<(ClusterObject, Wanted)> = Vec::new();
    // The position of each in `wanted`. An object is walked to only once, which ends any cycle.
    let mut positions = BTreeMap::<ClusterObject, usize>::new();
    let mut listed = Vec::new();
    questions.next_discovery = None;
    while let Some(target) = unvisited.pop_front() {
        let Some(deployer) = deployers.get_mut(&target) else { continue };
        let mut keys = Vec::new();
        for (key, member) in resolve_members(deployer, destinations, questions, now) {
            if let Some(position) = positions.get(&key) {
                wanted[*position].1.revisions.extend(member.revisions);
            } else if !users_targets.contains_key(&key) {
                unvisited.extend(members.id(&key).map(|id| (key.0, id)));
                positions.insert(key.clone(), wanted.len());
                wanted.push((key.clone(), member));
            }
            keys.push(key);
        }
        listed.push((target, keys));
    }

    let written = members.replace(wanted, trackers);
    for (target, keys) in listed {
        let target_of = |key: &ClusterObject| Some((key.0, members.id(key).or(users_targets.get(key).copied())?));
        if let Some(deployer) = deployers.get_mut(&target) {
            deployer.members.targets = keys.iter().filter_map(target_of).collect();
        }
    }
    written
}

/// The members that can be targets. The deployer is told why the others cannot.
fn resolve_members(
    deployer: &mut Deployer,
    destinations: &Destinations,
    questions: &mut Questions,
    now: Now,
) -> BTreeMap<ClusterObject, Wanted> {
    let mut resolved = BTreeMap::new();
    deployer.members = ListedMembers::default();
    let (cluster, objects) = match listed_objects(deployer, destinations, questions) {
        Ok(listed) => listed,
        Err(reason) => {
            deployer.members.note(reason);
            return resolved;
        }
    };
    for key in objects.into_iter().map(|key| (cluster, key)) {
        match questions.resolve(&key) {
            Ok(Some(spec)) => {
                let key = (cluster, spec.object_key());
                let revisions = vec![deployer.reading.revision.clone()];
                resolved.insert(key, Wanted { spec, revisions, written_since: deployer.reading.members.written_since });
            }
            Ok(None) => {
                questions.discover_again(&key, now.moment);
                let unserved =
                    format!("the cluster does not serve the kind {} of its member {}", key.1.kind, key.1.name);
                deployer.members.unresolved = Some(Stage::Waiting(unserved));
            }
            Err(reason) => deployer.members.note(reason),
        }
    }
    resolved
}

fn listed_objects(
    deployer: &Deployer,
    destinations: &Destinations,
    questions: &mut Questions,
) -> Result<(ClusterId, Vec<ObjectKey>), NotSynced> {
    let cluster = destinations.cluster_of(deployer).map_err(NotSynced::Denied)?;
    match &deployer.reading.members.helm_record {
        Some((id, revision)) => Ok((cluster, questions.helm_objects(cluster, id, *revision)?)),
        None => Ok((cluster, deployer.reading.members.objects.clone())),
    }
}

impl ListedMembers {
    fn note(&mut self, reason: NotSynced) {
        match reason {
            NotSynced::Denied(reason) => self.unchecked = Some(reason),
            other => self.unresolved = Some(Stage::while_unsynced(other)),
        }
    }
}
