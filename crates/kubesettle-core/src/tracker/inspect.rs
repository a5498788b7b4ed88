//! The interface for a layer that explains verdicts and may give up on a target.
//!
//! That layer can read the targets, attach findings to their reports and fail them. It cannot make one settle.

use std::collections::BTreeSet;

use super::dependencies::DependencyGraph;
use super::streams::Streams;
use super::target::Target;
use super::targets::Targets;
use super::{Outbox, TargetId, Tracker};
use crate::model::time::Now;
use crate::rules::Verdict;
use crate::{Criteria, Finding};

/// A change to the targets that no verdict shows.
pub enum TargetEvent {
    /// The command has changed an object at this time.
    Changed(Now),
    /// The target has been removed, or moved to the background.
    Dropped(TargetId),
}

/// Read-only access to a tracker.
#[derive(Clone, Copy)]
pub struct TrackerView<'a> {
    pub criteria: &'a Criteria,
    /// Whether the command ends with the first verdicts.
    pub checks_once: bool,
    /// The streams that the verdicts rest on.
    pub streams: &'a Streams,
    targets: &'a Targets,
    graph: &'a DependencyGraph,
}

impl<'a> TrackerView<'a> {
    pub fn target(self, id: TargetId) -> Option<&'a Target> {
        self.targets.get(id)
    }

    pub fn targets(self) -> impl Iterator<Item = &'a Target> {
        self.targets.iter()
    }

    /// The targets that keep the command from succeeding.
    pub fn unsettled(self) -> &'a BTreeSet<TargetId> {
        self.targets.unsettled()
    }

    /// The other targets whose verdicts this target's rule reads.
    pub fn dependencies_of(self, id: TargetId) -> Vec<&'a Target> {
        self.graph.dependencies_of(id, self.targets)
    }

    /// The workloads that have been found for this target.
    pub fn workloads_of(self, id: TargetId) -> impl Iterator<Item = &'a Target> {
        self.targets.workloads_of(id)
    }
}

impl Tracker {
    /// Gives a view of the tracker, and its outbox for the caller's own streams and updates.
    pub fn inspect(&mut self) -> (TrackerView<'_>, &mut Outbox) {
        let view = TrackerView {
            criteria: &self.criteria,
            checks_once: self.checks_once,
            streams: &self.watches.streams,
            targets: &self.targets,
            graph: &self.graph,
        };
        (view, &mut self.outbox)
    }

    /// The events since the last call, in order.
    pub fn take_events(&mut self) -> Vec<TargetEvent> {
        std::mem::take(&mut self.events)
    }

    /// Sets the findings that the target's report carries while it is unsettled.
    pub fn set_findings(&mut self, id: TargetId, findings: Vec<Finding>) {
        if let Some(target) = self.targets.get_mut(id) {
            target.findings = findings;
        }
    }

    /// Fails the target for good. Its message is that of its last verdict, after the `prefix`.
    pub fn fail(&mut self, id: TargetId, prefix: &str) {
        let Some(target) = self.targets.get_mut(id) else { return };
        if target.may_be_outdated(&self.watches.streams) {
            if !target.has_deferred_failure {
                target.has_deferred_failure = true;
                self.queue.push(id);
            }
            return;
        }
        if let Some(verdict) = &mut target.verdict {
            *verdict = Verdict {
                basis: verdict.basis,
                ..Verdict::failed(format!("{prefix}{}", verdict.message)).quoting(verdict)
            };
        }
        target.is_out_of_patience = true;
        self.emit_verdict(id);
        self.count_verdict(id);
    }

    /// Ignores what the streams deliver from now on, as the outcome is decided.
    pub fn freeze(&mut self) {
        self.wait.is_frozen = true;
    }
}
