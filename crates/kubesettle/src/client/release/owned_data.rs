//! Finds the objects that hold data and would be deleted with a custom resource.
//!
//! An operator can make its resource the owner of a database's volumes, or of a tenant's namespace.

use std::collections::HashMap;

use kubesettle_core::internal::json::{Json, items, text};
use kubesettle_core::internal::model::{CRDS, NAMESPACES, PVCS, Resource, STATEFUL_SETS, VOLUMES};

use super::Requests;
use crate::client::api::{Call, Failure, Unreachable};

/// By the UID of each owner, one object that holds data and goes with it, as `KIND/NAME`.
pub type OwnedData = HashMap<String, String>;

/// For the owners in this namespace or, with `None`, for those that have no namespace. The inner error is a refused list.
pub async fn owned_data(
    requests: Requests<'_>,
    namespace: Option<&str>,
) -> Result<Result<OwnedData, Failure>, Unreachable> {
    let mut owned = OwnedData::new();
    let holders: &[Resource] = if namespace.is_some() { &[PVCS] } else { &[PVCS, VOLUMES, NAMESPACES, CRDS] };
    for resource in holders {
        let note = |object: &Json| {
            let name = format!("{}/{}", resource.kind.to_lowercase(), text(&object["metadata"]["name"]));
            note_owners(&mut owned, object, &name);
        };
        if let Err(failure) = list(requests, resource, namespace, note).await? {
            return Ok(Err(failure));
        }
    }
    if owned.is_empty() {
        return Ok(Ok(owned));
    }
    // A StatefulSet owns its PVCs if its retention policy deletes them.
    let note = |stateful_set: &Json| {
        if let Some(name) = owned.get(text(&stateful_set["metadata"]["uid"])).cloned() {
            note_owners(&mut owned, stateful_set, &name);
        }
    };
    Ok(list(requests, &STATEFUL_SETS, namespace, note).await?.map(|()| owned))
}

fn note_owners(owned: &mut OwnedData, object: &Json, name: &str) {
    for owner in items(&object["metadata"]["ownerReferences"]) {
        owned.insert(text(&owner["uid"]).to_owned(), name.to_owned());
    }
}

async fn list(
    requests: Requests<'_>,
    resource: &Resource,
    namespace: Option<&str>,
    visit: impl FnMut(&Json),
) -> Result<Result<(), Failure>, Unreachable> {
    let call = Call::get_collection(resource, namespace).accepting_metadata("PartialObjectMetadataList");
    requests.for_each_item(&call, &format!("list {}", resource.plural), visit).await
}
