//! Ties between objects that no label selector can express, such as that of a pod to its claims.
//!
//! The server can send only all objects of such a kind. These marks spare each target from going through them all,
//! and from being judged for each of their changes.

use super::target::Target;
use crate::json::text;
use crate::model::index_key::IndexKey;
use crate::model::interest::{Filter, Interest};
use crate::model::resource::{CLAIMS, DAEMON_SETS, DEPLOYMENTS, PODS, SERVICES, STATEFUL_SETS};
use crate::model::views::service::Service;

/// Which objects of an interest concern a target.
#[derive(PartialEq)]
pub enum Concern {
    WithAnyMark(Vec<IndexKey>),
    WithAllMarks(Vec<IndexKey>),
}

impl Concern {
    pub fn marks(&self) -> &[IndexKey] {
        let (Self::WithAnyMark(marks) | Self::WithAllMarks(marks)) = self;
        marks
    }
}

impl Target {
    /// That of the related interest at this position, as the target is subscribed to it.
    pub(super) fn concern_at(&self, position: usize) -> Option<&Concern> {
        self.concerns.iter().find(|(other, _)| *other == position).map(|(_, concern)| concern)
    }

    /// `None` if each object of this related interest concerns the target.
    pub(super) fn concern_in(&self, interest: &Interest) -> Option<Concern> {
        let (resource, namespace) = (&self.spec.resource, Some(self.spec.namespace.as_deref()?));
        if interest.filter != Filter::all() {
            return None;
        }
        if *resource == CLAIMS && interest.resource == PODS {
            let owner =
                self.object_or_manifest()?.controller().map(|pod| IndexKey::name(namespace, text(&pod["name"])));
            return Some(Concern::WithAnyMark(
                owner.into_iter().chain([IndexKey::claim(namespace, &self.spec.name)]).collect(),
            ));
        }
        if self.spec.goal.is_gone() {
            let owners = self.pin.iter().map(|pin| pin.object.uid()).chain(&self.lineage).map(IndexKey::owner);
            return Some(Concern::WithAnyMark(owners.chain([IndexKey::family(namespace, &self.spec.name)]).collect()));
        }
        if *resource == SERVICES && [DEPLOYMENTS, STATEFUL_SETS, DAEMON_SETS].contains(&interest.resource) {
            let selector = Service(&self.live.as_ref()?.object).selector()?;
            let marks: Vec<_> = selector.required_labels().map(|label| IndexKey::pod_label(namespace, label)).collect();
            return if marks.is_empty() { None } else { Some(Concern::WithAllMarks(marks)) };
        }
        None
    }
}
