//! The targets of the members. One object has one target, however many list it.
//!
//! A member begins in the background. It counts for the outcome once it has been read, so that one which we may not
//! read does not make the cluster count as unreachable.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::questions::ClusterObject;
use crate::Update;
use crate::model::cluster::{ClusterId, PerCluster};
use crate::session::two_clusters::Trackers;
use crate::spec::target::TargetSpec;
use crate::tracker::target::{Origin, Role, Target};
use crate::tracker::{TargetId, Tracker};

/// A target in one of the two trackers.
pub type ClusterTarget = (ClusterId, TargetId);

/// An object that must be a member.
#[derive(Clone)]
pub struct Wanted {
    pub spec: TargetSpec,
    /// For which revision it has been written, by each object that lists it.
    pub revisions: Vec<String>,
    /// It counts only once it has been written since then.
    pub written_since: Option<Timestamp>,
}

#[derive(Default)]
pub struct MemberTargets {
    by_key: BTreeMap<ClusterObject, (TargetId, Vec<String>)>,
    /// The members that do not count yet, each with its `written_since`.
    in_background: BTreeMap<ClusterTarget, Option<Timestamp>>,
}

impl MemberTargets {
    pub fn id(&self, key: &ClusterObject) -> Option<TargetId> {
        self.by_key.get(key).map(|(id, _)| *id)
    }

    /// Makes these the members. Returns the targets that are new, or have been written anew.
    pub fn replace(&mut self, wanted: Vec<(ClusterObject, Wanted)>, trackers: &mut Trackers<'_>) -> Vec<ClusterTarget> {
        let mut former = std::mem::take(&mut self.by_key);
        let mut written = PerCluster::<Vec<TargetId>>::default();
        for (key, Wanted { spec, revisions, written_since }) in wanted {
            let cluster = key.0;
            let (id, is_written_anew) = match former.remove(&key) {
                Some((id, earlier)) => (id, revisions.iter().any(|revision| !earlier.contains(revision))),
                None => (trackers[cluster].add_target(spec, Origin::Member, Role::Background), true),
            };
            if is_written_anew {
                written[cluster].push(id);
                if written_since.is_some() {
                    trackers[cluster].move_to_background(id);
                }
            }
            if trackers[cluster].target(id).is_some_and(Target::is_background) {
                self.in_background.insert((cluster, id), written_since);
            }
            self.by_key.insert(key, (id, revisions));
        }
        for ((cluster, _), (id, _)) in former {
            self.in_background.remove(&(cluster, id));
            remove(trackers[cluster], id);
        }
        let mut all = Vec::new();
        for cluster in ClusterId::ALL {
            trackers[cluster].note_written(&written[cluster]);
            all.extend(written[cluster].iter().map(|id| (cluster, *id)));
        }
        all
    }

    /// Lets the members that have been read count for the outcome.
    pub fn move_read_ones_to_foreground(&mut self, trackers: &mut Trackers<'_>) {
        self.in_background.retain(|&(cluster, id), written_since| {
            let Some(target) = trackers[cluster].target(id) else { return false };
            let counts = match written_since {
                Some(since) => target.existing_object().is_some_and(|live| live.last_written_at() >= Some(*since)),
                None => target.pin.is_some() || target.not_synced.is_none(),
            };
            if counts {
                trackers[cluster].move_to_foreground(id);
            }
            !counts
        });
    }
}

fn remove(tracker: &mut Tracker, id: TargetId) {
    let was_reported = tracker.target(id).is_some_and(|target| !target.is_background());
    if let Some(spec) = tracker.remove_target(id).filter(|_| was_reported) {
        tracker.notify(Update::Unselected { object: spec.reference() });
    }
}
