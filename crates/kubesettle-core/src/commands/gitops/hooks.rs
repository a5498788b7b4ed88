//! Watches the hooks of one of Argo CD's syncs, for their diagnosis and their logs.
//!
//! A hook keeps its name from one sync or attempt to the next. So that name is only read, and each object that has it
//! and is of this sync gets a target of its own.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::links::Links;
use super::questions::{ClusterObject, Questions};
use super::reading::Hooks;
use crate::json::json;
use crate::model::annotations::ARGO_HOOK;
use crate::model::cluster::ClusterId;
use crate::model::object::{Detail, Object, Uid};
use crate::session::two_clusters::Trackers;
use crate::spec::target::TargetSpec;
use crate::tracker::target::{Origin, Role};
use crate::tracker::{TargetId, Tracker};
use crate::{ObjectReport, Update};

#[derive(Default)]
pub struct HookWatch {
    started_at: Option<Timestamp>,
    /// The latest run of each hook.
    runs: BTreeMap<ClusterObject, (Uid, TargetId)>,
    /// The reports of those that have succeeded in a sync that is over.
    pub finished: Vec<ObjectReport>,
}

impl HookWatch {
    /// Follows the hooks of the sync that is under way or has failed. With `None`, there is no such sync.
    pub fn update(
        &mut self,
        hooks: Option<(ClusterId, &Hooks)>,
        trackers: &mut Trackers<'_>,
        links: &mut Links,
        questions: &mut Questions,
    ) {
        let started_at = hooks.and_then(|(_, hooks)| hooks.started_at);
        if started_at != self.started_at {
            self.end(trackers);
            self.started_at = started_at;
        }
        let Some((cluster, hooks)) = hooks.filter(|_| started_at.is_some()) else { return };
        self.finished.clear();
        for key in hooks.objects.iter().map(|key| (cluster, key.clone())) {
            let Ok(Some(live)) = links.read(&key, trackers, questions) else { continue };
            let Ok(Some(spec)) = questions.resolve(&key) else { continue };
            let is_new = self.runs.get(&key).is_none_or(|(uid, _)| uid != live.uid());
            if is_new && live.created_at() >= started_at {
                let id = trackers[cluster].add_target(as_hook(spec), Origin::Hook, Role::Reported);
                if let Some((_, earlier)) = self.runs.insert(key, (live.uid().clone(), id)) {
                    trackers[cluster].remove_target(earlier);
                }
            }
        }
    }

    pub fn targets(&self) -> impl Iterator<Item = (ClusterId, TargetId)> {
        self.runs.iter().map(|((cluster, _), (_, id))| (*cluster, *id))
    }

    /// Argo CD has judged the hooks by now, so none counts for the outcome any longer.
    pub fn end(&mut self, trackers: &mut Trackers<'_>) {
        for ((cluster, _), (_, id)) in std::mem::take(&mut self.runs) {
            self.finished.extend(remove(trackers[cluster], id));
        }
    }
}

/// A manifest with the hook's annotation makes its removal a normal end.
fn as_hook(spec: TargetSpec) -> TargetSpec {
    let manifest = json!({"metadata": {"annotations": {ARGO_HOOK: "Sync"}}});
    let manifest = Object::new(manifest, &spec.resource, Detail::Metadata);
    TargetSpec { manifest: Some(Arc::new(manifest)), keeps_its_log: true, ..spec }
}

/// Returns the hook's report if it has succeeded.
fn remove(tracker: &mut Tracker, id: TargetId) -> Option<ObjectReport> {
    let report = tracker.target(id)?.report();
    tracker.remove_target(id);
    if report.settled {
        return Some(report);
    }
    tracker.notify(Update::Unselected { object: report.object });
    None
}
