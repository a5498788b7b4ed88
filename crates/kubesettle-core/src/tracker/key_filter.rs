//! References between objects that no label selector can express, such as that of a pod to its PVCs.
//!
//! The server can send only all objects of such a kind. Index keys spare each target from going through them all,
//! and from being judged for each of their changes.

use super::target::Target;
use crate::json::text;
use crate::model::index_key::IndexKey;
use crate::model::interest::{Filter, Interest};
use crate::model::resource::{PODS, PVCS, SERVICES};
use crate::model::views::service::Service;

/// Which objects of an interest affect a target.
#[derive(PartialEq)]
pub enum KeyFilter {
    /// The objects that have any of these keys.
    Any(Vec<IndexKey>),
    /// The objects that have all of these keys.
    All(Vec<IndexKey>),
}

impl KeyFilter {
    pub fn keys(&self) -> &[IndexKey] {
        let (Self::Any(keys) | Self::All(keys)) = self;
        keys
    }
}

impl Target {
    /// The filter of the related interest at this position, as the target is subscribed to it.
    pub(super) fn key_filter_at(&self, position: usize) -> Option<&KeyFilter> {
        self.key_filters.iter().find(|(other, _)| *other == position).map(|(_, filter)| filter)
    }

    /// `None` if each object of this related interest affects the target.
    pub(super) fn key_filter_for(&self, interest: &Interest) -> Option<KeyFilter> {
        let resource = &self.spec.resource;
        let namespace = Some(self.spec.namespace.as_deref()?);
        if interest.filter != Filter::all() {
            return None;
        }
        if *resource == PVCS && interest.resource == PODS {
            let owner =
                self.object_or_manifest()?.controller().map(|pod| IndexKey::name(namespace, text(&pod["name"])));
            return Some(KeyFilter::Any(
                owner.into_iter().chain([IndexKey::pvc(namespace, &self.spec.name)]).collect(),
            ));
        }
        if self.spec.goal.is_gone() {
            let owners =
                self.pin.iter().map(|pin| pin.object.uid()).chain(&self.intermediate_owners).map(IndexKey::owner);
            return Some(KeyFilter::Any(owners.chain([IndexKey::family(namespace, &self.spec.name)]).collect()));
        }
        if *resource == SERVICES && interest.resource.built_in_kind().is_some_and(|kind| kind.rolls_out) {
            let selector = Service(&self.live.as_ref()?.object).selector()?;
            let keys: Vec<_> = selector.required_labels().map(|label| IndexKey::pod_label(namespace, label)).collect();
            return if keys.is_empty() { None } else { Some(KeyFilter::All(keys)) };
        }
        None
    }
}
