//! Reads the objects that an apply is about to write, with their `managedFields`.

use std::collections::HashMap;
use std::time::Instant;

use futures::{StreamExt, TryStreamExt, stream};
use kubesettle_core::internal::json::{Json, items, text};
use kubesettle_core::internal::model::Resource;
use kubesettle_core::internal::spec::TargetSpec;
use kubesettle_core::internal::task::{Live, Planned};

use super::{WriteCheck, earlier_writes};
use crate::client::api::{Call, Failure, Unreachable};

/// From this many objects of one kind in one namespace, one list replaces the reads by name.
pub(super) const MIN_OBJECTS_TO_LIST: usize = 10;

impl WriteCheck<'_> {
    pub(super) async fn read_all(&self, objects: &[Planned]) -> Result<Vec<Live>, Unreachable> {
        let groups = by_kind_and_namespace(objects);
        let concurrency = self.concurrency.get().into();
        let mut live = vec![Live::Absent; objects.len()];
        let lists: Vec<_> = groups.iter().map(|group| self.list(group, objects)).collect();
        let listed: Vec<_> = stream::iter(lists).buffer_unordered(concurrency).try_collect().await?;
        for (index, found) in listed.into_iter().flatten() {
            live[index] = found;
        }
        let unknown = (0..objects.len()).filter(|index| live[*index] == Live::Unknown);
        let reads: Vec<_> = unknown.map(|index| self.get(index, objects)).collect();
        let read: Vec<_> = stream::iter(reads).buffer_unordered(concurrency).try_collect().await?;
        for (index, found) in read {
            live[index] = found;
        }
        for (planned, live) in objects.iter().zip(&mut live) {
            if let Some(written) = self.earlier_steps.and_then(|steps| steps.object(&planned.target)) {
                *live = written;
            }
        }
        Ok(live)
    }

    async fn list(&self, group: &[usize], objects: &[Planned]) -> Result<Vec<(usize, Live)>, Unreachable> {
        let mut page = Json::Null;
        let first = &objects[group[0]];
        let TargetSpec { resource, namespace, .. } = &first.target;
        if let Some(recent) = self.recent_lists.and_then(|lists| lists.get(resource, namespace.as_deref())) {
            page = recent;
        } else if group.len() >= MIN_OBJECTS_TO_LIST {
            let call = first_page(resource, namespace.as_deref(), group.len());
            let sent_at = Instant::now();
            if let Ok(list) = self.read(&call, first, objects).await? {
                if let Some(lists) = self.recent_lists {
                    lists.insert(resource, namespace.as_deref(), &list, sent_at);
                }
                page = list;
            }
        }
        let is_complete = page.is_object() && text(&page["metadata"]["continue"]).is_empty();
        let by_name: HashMap<_, _> =
            items(&page["items"]).iter().map(|item| (text(&item["metadata"]["name"]), item)).collect();
        let find = |index: &usize| {
            let Planned { target, body, .. } = &objects[*index];
            let Some(mut object) = by_name.get(&*target.name).copied().cloned() else {
                return (*index, if is_complete { Live::Absent } else { Live::Unknown });
            };
            // The items of a list do not repeat their type.
            object["apiVersion"] = body["apiVersion"].clone();
            object["kind"] = body["kind"].clone();
            (*index, Live::Present(object))
        };
        Ok(group.iter().map(find).collect())
    }

    pub(super) async fn get(&self, index: usize, objects: &[Planned]) -> Result<(usize, Live), Unreachable> {
        let planned = &objects[index];
        let live = match self.read(&Call::get_object(&planned.target), planned, objects).await? {
            Ok(object) => Live::Present(object),
            Err(failure) if failure.is_server_status(&[404]) => Live::Absent,
            Err(_) => Live::Unknown,
        };
        Ok((index, live))
    }

    async fn read(
        &self,
        call: &Call,
        planned: &Planned,
        all: &[Planned],
    ) -> Result<Result<Json, Failure>, Unreachable> {
        let should_give_up = |failure: &Failure| earlier_writes::may_be_down_until_written(failure, planned, all);
        let response = self.send(planned, should_give_up, || self.transport.fetch(call)).await?;
        Ok(response.map(|response| response.body))
    }
}

/// The indices of the objects that can be read now, in groups that one list would serve.
fn by_kind_and_namespace(objects: &[Planned]) -> Vec<Vec<usize>> {
    let mut groups = HashMap::<_, Vec<_>>::new();
    for (index, planned) in objects.iter().enumerate().filter(|(_, planned)| !planned.kind_is_new) {
        groups.entry((&planned.target.resource, &planned.target.namespace)).or_default().push(index);
    }
    groups.into_values().collect()
}

/// One page only, as the namespace may hold far more objects of the kind than the apply does.
pub(super) fn first_page(resource: &Resource, namespace: Option<&str>, object_count: usize) -> Call {
    Call::get_collection(resource, namespace).query("limit", &(2 * object_count).to_string())
}
