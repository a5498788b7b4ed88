//! Where each object stands while the command runs, for the live tree and the heartbeat.

use std::collections::HashMap;
use std::time::Duration;

use kubesettle::internal::PodLine;
use kubesettle::{Finding, ObjectRef, State, Update};

pub struct Row {
    pub object: ObjectRef,
    pub state: State,
    /// `Some` while it has settled.
    pub settled_after: Option<Duration>,
    pub has_warnings: bool,
    pub message: String,
    pub findings: Vec<Finding>,
    pub pods: Vec<PodLine>,
    is_judged: bool,
    /// Its place in the order in which objects were first heard of.
    rank: usize,
}

#[derive(Default)]
pub struct Board {
    rows: HashMap<ObjectRef, Row>,
    ranks: usize,
    /// The last one that concerns no object.
    pub notice: Option<String>,
}

impl Board {
    pub fn take(&mut self, update: &Update, elapsed: Duration) {
        match update {
            Update::Written { object, change, .. } => self.row(object).message = change.to_string(),
            Update::Judged(report) => {
                let row = self.row(&report.object);
                (row.state, row.has_warnings, row.is_judged) = (report.state, !report.warnings.is_empty(), true);
                row.settled_after = report.settled.then(|| report.settled_after.unwrap_or(elapsed));
                row.message.clone_from(&report.message);
                if report.settled {
                    (row.findings, row.pods) = Default::default();
                }
            }
            Update::Notice { object: Some(object), message: text, .. } if !self.row(object).is_judged => {
                self.row(object).message.clone_from(text)
            }
            Update::Notice { object: None, message: text, .. } => self.notice = Some(text.clone()),
            Update::Diagnosed { object, findings, .. } => self.row(object).findings.clone_from(findings),
            // A Pod's own line already says where it stands.
            Update::Pods(object, pods) if object.kind != "Pod" => self.row(object).pods.clone_from(pods),
            Update::Unselected { object, .. } => drop(self.rows.remove(object)),
            _ => {}
        }
    }

    fn row(&mut self, object: &ObjectRef) -> &mut Row {
        self.rows.entry(object.clone()).or_insert_with(|| {
            self.ranks += 1;
            let (settled_after, has_warnings, message, findings, pods, is_judged) = Default::default();
            let (object, state, rank) = (object.clone(), State::Unknown, self.ranks);
            Row { object, state, settled_after, has_warnings, message, findings, pods, is_judged, rank }
        })
    }

    pub fn get(&self, object: &ObjectRef) -> Option<&Row> {
        self.rows.get(object)
    }

    /// Those that are awaited, with the troubled ones first, and those that have settled.
    pub fn sorted(&self) -> (Vec<&Row>, Vec<&Row>) {
        let mut rows: Vec<_> = self.rows.values().collect();
        rows.sort_by_key(|row| (row.state != State::Failed, row.findings.is_empty(), row.rank));
        rows.into_iter().partition(|row| row.settled_after.is_none())
    }
}
