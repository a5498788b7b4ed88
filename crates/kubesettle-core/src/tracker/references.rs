//! Ties between objects that no label selector can express, such as that of a pod to its claims.
//!
//! The server can send only all objects of such a kind. These marks spare each target from going through them all,
//! and from being judged for each of their changes.

use super::index::Mark;
use super::interest::{Filter, Interest};
use super::target::Target;
use crate::api::labels::pairs;
use crate::api::object::Object;
use crate::api::resource::{CLAIMS, DAEMON_SETS, DEPLOYMENTS, PODS, SERVICES, STATEFUL_SETS};
use crate::views::pod::Pod;
use crate::views::service::Service;
use crate::views::text;
use crate::views::workload::Workload;

/// The marks of all that this object refers to. One too many only gives a candidate too many.
pub fn marks_of(object: &Object) -> Vec<Mark> {
    let namespace = object.namespace();
    let mut marks: Vec<_> = Pod(object).claim_names().map(|claim| Mark::claim(namespace, claim)).collect();
    let pod_labels = pairs(Workload(object).template_labels()).chain(pairs(&object.spec()["selector"]));
    marks.extend(pod_labels.map(|label| Mark::pod_label(namespace, label)));
    let controller = object.controller().map(|owner| text(&owner["name"]));
    let families =
        controller.into_iter().chain(controller.and_then(without_suffix)).chain(without_suffix(object.name()));
    marks.extend(families.map(|name| Mark::family(namespace, name)));
    marks
}

/// A Deployment names each ReplicaSet after itself and a hash.
fn without_suffix(name: &str) -> Option<&str> {
    name.rsplit_once('-').map(|(stem, _)| stem)
}

/// Which objects of an interest concern a target.
#[derive(PartialEq)]
pub enum Concern {
    WithAnyMark(Vec<Mark>),
    WithAllMarks(Vec<Mark>),
}

impl Concern {
    pub fn marks(&self) -> &[Mark] {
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
            let owner = self.object_or_manifest()?.controller().map(|pod| Mark::name(namespace, text(&pod["name"])));
            return Some(Concern::WithAnyMark(
                owner.into_iter().chain([Mark::claim(namespace, &self.spec.name)]).collect(),
            ));
        }
        if self.spec.goal.is_gone() {
            let owners = self.pin.iter().map(|pin| pin.object.uid()).chain(&self.lineage).map(Mark::owner);
            return Some(Concern::WithAnyMark(owners.chain([Mark::family(namespace, &self.spec.name)]).collect()));
        }
        if *resource == SERVICES && [DEPLOYMENTS, STATEFUL_SETS, DAEMON_SETS].contains(&interest.resource) {
            let selector = Service(&self.live.as_ref()?.object).selector()?;
            let marks: Vec<_> = selector.required_labels().map(|label| Mark::pod_label(namespace, label)).collect();
            return if marks.is_empty() { None } else { Some(Concern::WithAllMarks(marks)) };
        }
        None
    }
}
