//! Finds a target's pods, and sorts them into current and old ones.

use super::Context;
use crate::model::object::Object;
use crate::model::resource::{PODS, Resource};
use crate::model::store::Seen;
use crate::model::views::pod::Pod;
use crate::model::views::workload::Workload;

/// What a pod that has not ended and is not being deleted is to its workload.
pub enum Role {
    /// Of the current revision.
    Current,
    /// Of an earlier revision, and meant to stay so.
    Kept,
    /// Of an earlier revision, and the controller has yet to delete it.
    Old,
    /// Of an earlier revision, where the controller may never delete it.
    Stray,
}

/// A target's pods, by [`Role`].
#[derive(Default)]
pub struct Pods<'a> {
    pub current: Vec<&'a Seen>,
    pub kept: Vec<&'a Seen>,
    pub old: Vec<&'a Seen>,
    /// The pods that are being deleted, and the stray ones.
    pub draining: Vec<&'a Seen>,
    /// The pods of the current revision that have ended. No verdict rests on them.
    pub ended: Vec<&'a Seen>,
    /// The child that holds the current revision, where there is one.
    pub set: Option<(&'a Resource, &'a Object)>,
}

impl<'a> Pods<'a> {
    pub fn sort(pods: impl IntoIterator<Item = &'a Seen>, mut role: impl FnMut(&Object) -> Role) -> Self {
        let mut sorted = Self::default();
        let (ended, others): (Vec<_>, Vec<_>) = pods.into_iter().partition(|pod| Pod(&pod.object).has_ended());
        for pod in others {
            if pod.object.is_terminating() {
                sorted.draining.push(pod);
                continue;
            }
            match role(&pod.object) {
                Role::Current => sorted.current.push(pod),
                Role::Kept => sorted.kept.push(pod),
                Role::Old => sorted.old.push(pod),
                Role::Stray => sorted.draining.push(pod),
            }
        }
        for pod in ended {
            // A pod that is being deleted was asked to stop, so its end is expected.
            let is_expected = pod.object.is_terminating() && Pod(&pod.object).disruption().is_none();
            if !is_expected && matches!(role(&pod.object), Role::Current) {
                sorted.ended.push(pod);
            }
        }
        sorted
    }

    /// Sorts the pods of a target that has only one revision.
    pub fn all_current(pods: impl IntoIterator<Item = &'a Seen>) -> Self {
        Self::sort(pods, |_| Role::Current)
    }

    /// Sorts pods that no controller replaces, so that each is either current or kept.
    pub fn current_or_kept(pods: impl IntoIterator<Item = &'a Seen>, is_current: impl Fn(&Object) -> bool) -> Self {
        Self::sort(pods, |pod| if is_current(pod) { Role::Current } else { Role::Kept })
    }
}

/// The pods that a workload owns directly, and those still stopping of one that it has replaced under the same name.
pub fn own_pods<'a>(cx: &Context<'a>) -> Option<impl Iterator<Item = &'a Seen> + use<'a>> {
    let pods = cx.related(&PODS)?;
    let workload = cx.object();
    let mut left_over = pods.select(workload.namespace(), &Workload(workload).selector());
    left_over.retain(|Seen { object: pod, .. }| {
        pod.is_terminating()
            && pod.controller_uid().as_ref() != Some(workload.uid())
            && pod
                .controller()
                .is_some_and(|owner| owner["kind"] == *cx.resource.kind && owner["name"] == workload.name())
    });
    Some(pods.owned_by(workload).chain(left_over))
}

/// The pods of a workload that keeps each revision in a child of the kind `sets`. `None` if we may not read them.
pub fn pods_through<'a>(
    sets: &Resource,
    cx: &Context<'a>,
    current: impl FnOnce(Vec<&'a Object>) -> Option<&'a Object>,
) -> Option<Pods<'a>> {
    let all_sets = cx.related(sets)?;
    let pods = cx.related(&PODS)?;
    let ours = || all_sets.owned_by(cx.object()).map(|set| &*set.object);
    let set = current(ours().collect());
    let current = set.map(|set| set.uid().clone());
    // With a short revision history an old set is deleted while its pods are still stopping.
    let is_orphan = |pod: &Object| {
        pod.is_terminating()
            && pod.controller().is_some_and(|owner| owner["kind"] == *sets.kind)
            && pod.controller_uid().is_some_and(|owner| !all_sets.contains(&owner))
    };
    let selector = Workload(cx.object()).selector();
    let orphans = pods.select(cx.object().namespace(), &selector).into_iter().filter(|pod| is_orphan(&pod.object));
    let all = ours().flat_map(|set| pods.owned_by(set)).chain(orphans);
    let pods = Pods::sort(all, |pod| if pod.controller_uid() == current { Role::Current } else { Role::Old });
    let kind = cx.related.iter().map(|(interest, _)| &interest.resource).find(|resource| *resource == sets);
    Some(Pods { set: kind.zip(set), ..pods })
}
