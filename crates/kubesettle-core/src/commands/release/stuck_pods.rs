//! An apply that also deletes the pods that keep a StatefulSet from going back.
//!
//! The controller replaces no pod while one is not ready, so a broken pod stays even when its template has been
//! restored. Kubernetes' own page on StatefulSets says so, under "Forced rollback".

use std::collections::HashSet;

use crate::commands::apply::Apply;
use crate::json::text;
use crate::model::object::{Object, Uid};
use crate::model::resource::{PODS, STATEFUL_SETS};
use crate::model::time::{Moment, Now};
use crate::model::views::pod::Pod;
use crate::model::views::workload::{StatefulSet, Workload, revision_hash};
use crate::session::reactive::{Command, CommandOutput};
use crate::session::request::{DeleteRequest, Reply, Request, RequestId};
use crate::spec::target::TargetSpec;
use crate::tracker::inspect::TrackerView;
use crate::tracker::target::Origin;
use crate::tracker::{TargetId, Tracker};
use crate::{Cascade, ObjectRef, ObjectReport, Outcome, Update};

pub struct FreeingStuckPods {
    apply: Apply,
    stateful_sets: Vec<TargetId>,
    /// The StatefulSet and the pod's name for each deletion. Its request's id follows those of the apply.
    deletions: Vec<(ObjectRef, String)>,
    deleted: HashSet<Uid>,
}

impl FreeingStuckPods {
    pub fn new(apply: Apply) -> Self {
        Self { apply, stateful_sets: Vec::new(), deletions: Vec::new(), deleted: HashSet::new() }
    }

    fn delete_stuck_pods(&mut self, id: TargetId, tracker: TrackerView<'_>, outputs: &mut Vec<CommandOutput>) {
        let Some(target) = tracker.target(id).filter(|target| !target.is_settled()) else { return };
        let Some(live) = target.existing_object() else { return };
        let Some(pods) = target.related.iter().find(|interest| interest.resource == PODS) else { return };
        let Ok(pods) = tracker.streams.synced(pods) else { return };
        for pod in pods.store.owned_by(live).map(|seen| &*seen.object).filter(|pod| is_stuck(pod, live)) {
            if !self.deleted.insert(pod.uid().clone()) {
                continue;
            }
            let request = DeleteRequest {
                target: TargetSpec::named(PODS, pod.namespace().unwrap_or_default(), pod.name()),
                uid: Some(text(&pod.metadata()["uid"]).to_owned()),
                cascade: Cascade::Background,
                grace_period: None,
                dry_run: false,
            };
            let id = RequestId(self.apply.object_count() + self.deletions.len());
            outputs.push(CommandOutput::Send(id, Box::new(Request::Delete(request))));
            self.deletions.push((target.spec.reference(), pod.name().to_owned()));
        }
    }
}

/// Whether the pod is not ready, and is of a revision that the controller is to replace.
fn is_stuck(pod: &Object, stateful_set: &Object) -> bool {
    let set = StatefulSet(stateful_set);
    // Until the controller has seen the restored template, it would make the broken pod again.
    let is_observed = stateful_set.generation() <= Some(Workload(stateful_set).observed_generation());
    let is_to_be_replaced = revision_hash(pod).is_some_and(|revision| revision != set.update_revision())
        && set.index_of(pod).is_some_and(|index| index >= set.partition());
    is_observed && is_to_be_replaced && !Pod(pod).is_ready() && !pod.is_terminating()
}

impl Command for FreeingStuckPods {
    fn begin(&mut self, tracker: &mut Tracker, now: Moment) {
        self.apply.begin(tracker, now);
        let written = tracker.targets().filter(|(_, target)| target.origin == Origin::Written);
        self.stateful_sets =
            written.filter(|(_, target)| target.spec.resource == STATEFUL_SETS).map(|(id, _)| id).collect();
    }

    fn on_reply(&mut self, id: RequestId, reply: Reply, tracker: &mut Tracker, now: Now) {
        let deletion = id.0.checked_sub(self.apply.object_count()).and_then(|index| self.deletions.get(index));
        let Some((stateful_set, pod)) = deletion else { return self.apply.on_reply(id, reply, tracker, now) };
        let notice = match reply {
            Reply::Deleted => format!("deleted pod {pod}, which is not ready and would block the rollback"),
            Reply::Refused(reason) => format!("pod {pod} blocks the rollback, and cannot be deleted: {reason}"),
            _ => return,
        };
        tracker.notify(Update::notice_about(stateful_set.clone(), notice));
    }

    fn step(&mut self, tracker: &mut Tracker, outputs: &mut Vec<CommandOutput>, now: Now) -> Option<Outcome> {
        let outcome = self.apply.step(tracker, outputs, now);
        if outcome.is_none() {
            let (view, _) = tracker.inspect();
            for id in self.stateful_sets.clone() {
                self.delete_stuck_pods(id, view, outputs);
            }
        }
        outcome
    }

    fn next_wake(&self, now: Moment) -> Option<Moment> {
        self.apply.next_wake(now)
    }

    fn reports(&self, tracker: &Tracker) -> Vec<ObjectReport> {
        self.apply.reports(tracker)
    }
}
