//! The state of each object while the command runs, for the live tree and the heartbeat.

use std::collections::HashMap;
use std::time::Duration;

use kubesettle::internal::ExamplePod;
use kubesettle::internal::PodLine;
use kubesettle::{Change, Finding, ObjectRef, Stage, State, Update};

use super::unsettled::Relevance;

pub struct Row {
    pub object: ObjectRef,
    pub state: State,
    /// `Some` while it has settled.
    pub settled_after: Option<Duration>,
    pub has_warnings: bool,
    pub message: String,
    pub example_pod: Option<ExamplePod>,
    pub findings: Vec<Finding>,
    pub pods: Vec<PodLine>,
    /// Whether this command has changed the object, or has seen it unsettled other than by waiting for other objects.
    pub was_changed_or_in_progress: bool,
    waits_for_others: bool,
    has_verdict: bool,
    /// Its position in the order in which objects first appeared.
    rank: usize,
}

impl Row {
    pub fn relevance(&self) -> Relevance {
        Relevance::new(self.state, !self.findings.is_empty(), self.waits_for_others)
    }

    /// Whether it has been judged, and had not settled then.
    pub fn is_awaited(&self) -> bool {
        self.has_verdict && self.settled_after.is_none()
    }

    fn set_message(&mut self, message: String) {
        self.message = message;
        self.example_pod = None;
    }
}

#[derive(Default)]
pub struct Board {
    rows: HashMap<ObjectRef, Row>,
    last_rank: usize,
    /// The last notice that is not about an object.
    pub notice: Option<String>,
    /// The stage of a release that is running.
    pub stage: Option<Stage>,
}

impl Board {
    pub fn handle(&mut self, update: &Update, elapsed: Duration) {
        match update {
            Update::Written { object, change, .. } => {
                let row = self.row(object);
                row.set_message(change.to_string());
                row.was_changed_or_in_progress |= *change != Change::Unchanged;
            }
            Update::Judged(report) => {
                let row = self.row(&report.object);
                row.state = report.state;
                row.has_warnings = !report.warnings.is_empty();
                row.has_verdict = true;
                row.waits_for_others = report.waits_for_others();
                row.was_changed_or_in_progress |= !report.settled && !row.waits_for_others;
                row.settled_after = None;
                row.message.clone_from(&report.message);
                row.example_pod = report.example_pod();
                if report.settled {
                    row.settled_after = Some(report.settled_after.unwrap_or(elapsed));
                    row.findings = Vec::new();
                    row.pods = Vec::new();
                }
            }
            Update::Notice { object: Some(object), message, .. } if !self.row(object).has_verdict => {
                self.row(object).set_message(message.clone())
            }
            Update::Notice { object: None, message, .. } => self.notice = Some(message.clone()),
            Update::Diagnosed { object, findings, .. } => self.row(object).findings.clone_from(findings),
            // A Pod's own line already shows its state.
            Update::Pods(object, pods) if object.kind != "Pod" => self.row(object).pods.clone_from(pods),
            // Each stage has objects of its own, and a rollback judges the same ones afresh.
            Update::Stage { stage, .. } if stage.outcome.is_none() => {
                self.rows.clear();
                self.stage = Some(stage.stage);
            }
            Update::Stage { .. } => self.stage = None,
            Update::Unselected { object, .. } => drop(self.rows.remove(object)),
            _ => {}
        }
    }

    fn row(&mut self, object: &ObjectRef) -> &mut Row {
        self.rows.entry(object.clone()).or_insert_with(|| {
            self.last_rank += 1;
            Row {
                object: object.clone(),
                state: State::Unknown,
                settled_after: None,
                has_warnings: false,
                message: String::new(),
                example_pod: None,
                findings: Vec::new(),
                pods: Vec::new(),
                was_changed_or_in_progress: false,
                waits_for_others: false,
                has_verdict: false,
                rank: self.last_rank,
            }
        })
    }

    pub fn get(&self, object: &ObjectRef) -> Option<&Row> {
        self.rows.get(object)
    }

    /// The rows that have not settled, with the most relevant first, and the rows that have.
    pub fn sorted(&self) -> (Vec<&Row>, Vec<&Row>) {
        let mut rows: Vec<_> = self.rows.values().collect();
        rows.sort_by_key(|row| (row.relevance(), row.rank));
        rows.into_iter().partition(|row| row.settled_after.is_none())
    }
}
