//! The reads that a wait for Argo CD or Flux needs beside its streams.

use std::collections::BTreeSet;

use kubesettle_core::internal::json::Text;
use kubesettle_core::internal::model::{ObjectKey, Resource};
use kubesettle_core::internal::session::Reply;
use kubesettle_core::internal::task::ReleaseId;

use super::api::{Discovery, Unreachable};
use super::helm::{HelmHistory, HistoryError};
use super::release::Requests;

/// The preferred version of each kind that is served.
pub async fn find_kinds(discovery: &Discovery, kinds: &BTreeSet<(Text, Text)>) -> Result<Reply, Unreachable> {
    let discovered = discovery.all_resources().await?;
    let find = |(group, kind): &(Text, Text)| {
        discovered.served.iter().map(|served| &served.resource).find(|resource| resource.is(group, kind)).cloned()
    };
    let found: Vec<Resource> = kinds.iter().filter_map(find).collect();
    Ok(match &discovered.refusal {
        Some(refusal) if found.len() < kinds.len() => Reply::Refused(refusal.to_string()),
        _ => Reply::Kinds(found),
    })
}

/// The objects of a revision that Flux has had Helm deploy. Only their names leave the record.
pub async fn helm_objects(requests: Requests<'_>, id: ReleaseId, revision: u32) -> Result<Reply, Unreachable> {
    let history = HelmHistory::in_secrets(id);
    let name = history.name_of(revision);
    let record = match history.read(requests, revision).await {
        Ok(Some((_, record))) => record,
        Ok(None) => return Ok(Reply::Refused(format!("there is no record of {name}"))),
        Err(HistoryError::Unreachable(unreachable)) => return Err(unreachable),
        Err(error) => return Ok(Reply::Refused(error.to_string())),
    };
    // The cause can quote a manifest.
    let unreadable = Reply::Refused(format!("cannot read the manifests of {name}"));
    let Ok(members) = record.members(&name, &record.namespace) else { return Ok(unreadable) };
    let Ok(objects) = members.objects() else { return Ok(unreadable) };
    let keys = objects.iter().filter(|object| !object.is_nameless).map(|object| {
        let namespace = object.namespace.as_deref().unwrap_or(&record.namespace);
        ObjectKey::new(&object.group, &object.kind, Some(namespace), &object.name)
    });
    Ok(Reply::Objects(keys.collect()))
}
