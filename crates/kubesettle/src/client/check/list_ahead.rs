//! Reads the lists that the check of a release will need, before that check begins. [`RecentLists`] says why.
//!
//! The check repeats a list that has failed or grown old, so nothing here is an error.

use std::collections::HashMap;
use std::time::Instant;

use futures::{StreamExt, stream};
use kubesettle_core::internal::model::{BuiltInKind, Resource};
use kubesettle_core::internal::task::Planned;
use tokio::time::timeout;

use super::WriteCheck;
use super::live::{MIN_OBJECTS_TO_LIST, first_page};
use crate::Manifests;
use crate::client::api::RecentLists;

impl WriteCheck<'_> {
    /// Lists the built-in kinds among the manifests, which takes no discovery.
    pub async fn list_built_in_kinds_ahead(&self, manifests: &Manifests, default_namespace: &str) {
        let objects = manifests.all().filter_map(|manifest| {
            let kind = BuiltInKind::find(&manifest.group, &manifest.kind)?;
            let version = kind.versions.iter().find(|version| **version == manifest.version)?;
            let namespace = manifest.namespace.as_deref().unwrap_or(default_namespace);
            Some((Resource::of_built_in(kind, version), if kind.namespaced { Some(namespace) } else { None }))
        });
        self.list_kinds_of(objects.collect()).await;
    }

    /// Lists the kinds of these objects, except for those that have just been listed.
    pub async fn list_ahead(&self, objects: &[Planned]) {
        let targets = objects.iter().filter(|planned| !planned.kind_is_new).map(|planned| &planned.target);
        self.list_kinds_of(targets.map(|target| (target.resource.clone(), target.namespace.as_deref())).collect())
            .await;
    }

    /// `objects` has the resource and the namespace of each object.
    async fn list_kinds_of(&self, objects: Vec<(Resource, Option<&str>)>) {
        let Some(recent_lists) = self.recent_lists else { return };
        if objects.len() > RecentLists::MAX_ITEMS {
            return;
        }
        let mut counts = HashMap::<_, usize>::new();
        for object in objects {
            *counts.entry(object).or_default() += 1;
        }
        counts.retain(|(resource, namespace), count| {
            *count >= MIN_OBJECTS_TO_LIST && recent_lists.get(resource, *namespace).is_none()
        });
        let lists: Vec<_> = counts
            .into_iter()
            .map(|((resource, namespace), count)| async move {
                let sent_at = Instant::now();
                if let Ok(reply) = self.transport.fetch(&first_page(&resource, namespace, count)).await {
                    recent_lists.insert(&resource, namespace, &reply.body, sent_at);
                }
            })
            .collect();
        let all = stream::iter(lists).buffer_unordered(self.concurrency.get().into()).collect::<()>();
        drop(timeout(RecentLists::MAX_AGE, all).await);
    }
}
