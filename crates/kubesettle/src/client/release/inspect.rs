//! Reads what decides whether a release's members may be deleted.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use futures::{StreamExt, TryStreamExt, stream};
use kubesettle_core::internal::json::{Json, text};
use kubesettle_core::internal::model::{Resource, WELL_KNOWN, is_pod_configuration, pod_references};
use kubesettle_core::internal::session::{DeletionBlocker, Inspected, LiveMember};
use kubesettle_core::internal::task::Member;

use super::Requests;
use super::owned_data::owned_data;
use crate::client::api::{Call, StatusReason, Unreachable};

const MAX_READS_AT_ONCE: usize = 16;
/// From this many members of one kind in one namespace, a list replaces the reads by name.
const MIN_MEMBERS_TO_LIST: usize = 50;

/// Where the objects of a kind are to be found now.
#[derive(Clone)]
enum Address {
    Served(Resource),
    /// The kind no longer exists, and so neither do its objects.
    NoSuchKind,
    Unknown(String),
}

/// Returns an item for each member.
pub async fn inspect(requests: Requests<'_>, members: &[Member]) -> Result<Vec<Inspected>, Unreachable> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (index, Member { group, version, kind, namespace, .. }) in members.iter().enumerate() {
        groups.entry((group, version, kind, namespace)).or_default().push(index);
    }
    let mut found = vec![Inspected::Gone; members.len()];
    let mut addresses = HashMap::new();
    let mut reads = Vec::new();
    for ((group, version, kind, _), indexes) in groups {
        let address = match addresses.get(&(group, version, kind)) {
            Some(known) => Address::clone(known),
            None => address_of(requests, &members[indexes[0]]).await?,
        };
        addresses.insert((group, version, kind), address.clone());
        match address {
            Address::NoSuchKind => {}
            Address::Unknown(reason) => {
                for index in indexes {
                    found[index] = Inspected::Unreadable(reason.clone());
                }
            }
            Address::Served(resource) => {
                if indexes.len() < MIN_MEMBERS_TO_LIST
                    || !list(requests, &resource, &indexes, members, &mut found).await?
                {
                    reads.extend(indexes.into_iter().map(|index| get(requests, resource.clone(), index, members)));
                }
            }
        }
    }
    let read: Vec<_> = stream::iter(reads).buffer_unordered(MAX_READS_AT_ONCE).try_collect().await?;
    for (index, inspected) in read {
        found[index] = inspected;
    }
    note_pods_that_use(requests, members, &mut found).await?;
    note_owned_data(requests, members, &mut found).await?;
    Ok(found)
}

async fn address_of(requests: Requests<'_>, member: &Member) -> Result<Address, Unreachable> {
    let is_its_kind = |resource: &&Resource| resource.is(&member.group, &member.kind);
    if let Some(resource) = WELL_KNOWN.iter().map(|(resource, _)| resource).find(is_its_kind) {
        return Ok(Address::Served(resource.clone()));
    }
    let all = requests.discovery.all_resources().await?;
    let mut versions = all.served.iter().map(|served| &served.resource).filter(is_its_kind);
    // The version that was written needs no conversion webhook, which may be about to go.
    let resource = versions.clone().find(|resource| resource.version == member.version).or_else(|| versions.next());
    Ok(match (resource, all.refusal) {
        (Some(resource), _) => Address::Served(resource.clone()),
        (None, Some(refusal)) => Address::Unknown(refusal.to_string()),
        (None, None) if all.groups_down.contains(&member.group) => {
            Address::Unknown(format!("the server of {} is down", member.group))
        }
        (None, None) => Address::NoSuchKind,
    })
}

/// Returns false if the list is refused.
async fn list(
    requests: Requests<'_>,
    resource: &Resource,
    indexes: &[usize],
    members: &[Member],
    found: &mut [Inspected],
) -> Result<bool, Unreachable> {
    let by_name: HashMap<_, _> = indexes.iter().map(|index| (&*members[*index].name, *index)).collect();
    let note = |object: &Json| {
        if let Some(index) = by_name.get(text(&object["metadata"]["name"])) {
            found[*index] = Inspected::Present(Box::new(LiveMember::of(object, resource)));
        }
    };
    let call = Call::get_collection(resource, members[indexes[0]].namespace.as_deref());
    Ok(requests.for_each_item(&call, &format!("list {}", resource.plural), note).await?.is_ok())
}

async fn get(
    requests: Requests<'_>,
    resource: Resource,
    index: usize,
    members: &[Member],
) -> Result<(usize, Inspected), Unreachable> {
    let target = members[index].target(resource);
    let inspected = match requests.read(&Call::get_object(&target), &format!("read {}", target.reference())).await? {
        Ok(object) => Inspected::Present(Box::new(LiveMember::of(&object, &target.resource))),
        Err(failure) if failure.reason() == StatusReason::NotFound => Inspected::Gone,
        Err(failure) => Inspected::Unreadable(failure.to_string()),
    };
    Ok((index, inspected))
}

/// The members that exist and for which `is_wanted` holds.
fn present<'a>(
    members: &'a [Member],
    found: &'a mut [Inspected],
    is_wanted: impl Fn(&Resource) -> bool,
) -> Vec<(&'a Member, &'a mut LiveMember)> {
    let all = members.iter().zip(found).filter(|(member, _)| is_wanted(&member.guess_resource()));
    all.filter_map(
        |(member, found)| if let Inspected::Present(live) = found { Some((member, &mut **live)) } else { None },
    )
    .collect()
}

async fn note_pods_that_use(
    requests: Requests<'_>,
    members: &[Member],
    found: &mut [Inspected],
) -> Result<(), Unreachable> {
    let mut configuration = present(members, found, is_pod_configuration);
    let namespaces: BTreeSet<_> = configuration.iter().map(|(member, _)| member.namespace.as_deref()).collect();
    for namespace in namespaces {
        let mut users = HashMap::new();
        let note = |pod: &Json| {
            for (kind, name) in pod_references(&pod["spec"]) {
                users.entry(format!("{kind}/{name}")).or_insert_with(|| text(&pod["metadata"]["name"]).to_owned());
            }
        };
        let call = Call::get_unfinished_pods(namespace);
        let listed = requests.for_each_item(&call, "list pods", note).await?;
        for (member, live) in configuration.iter_mut().filter(|(member, _)| member.namespace.as_deref() == namespace) {
            live.blocker = match &listed {
                Ok(()) => users.get(&format!("{}/{}", member.kind, member.name)).cloned().map(DeletionBlocker::UsedBy),
                Err(failure) => {
                    Some(DeletionBlocker::Unknown(format!("a pod may use it, and pods cannot be listed: {failure}")))
                }
            };
        }
    }
    Ok(())
}

async fn note_owned_data(
    requests: Requests<'_>,
    members: &[Member],
    found: &mut [Inspected],
) -> Result<(), Unreachable> {
    let mut custom = present(members, found, |resource| !resource.is_built_in());
    let namespaces: BTreeSet<_> = custom.iter().map(|(member, _)| member.namespace.as_deref()).collect();
    for namespace in namespaces {
        let owned = owned_data(requests, namespace).await?;
        for (_, live) in custom.iter_mut().filter(|(member, _)| member.namespace.as_deref() == namespace) {
            live.blocker = match &owned {
                Ok(owned) => owned.get(live.uid()).cloned().map(DeletionBlocker::Owns),
                Err(failure) => {
                    Some(DeletionBlocker::Unknown(format!("it may own data, which cannot be listed: {failure}")))
                }
            };
        }
    }
    Ok(())
}
