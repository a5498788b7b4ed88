//! What is remembered of one target from one examination to the next.

use std::collections::{BTreeMap, BTreeSet};

use crate::Cause;
use crate::diagnosis::Diagnosis;
use crate::diagnosis::problem::{Problem, Severity, fold};
use crate::model::interest::Interest;
use crate::model::time::Moment;
use crate::report::finding::PodLine;

/// More pods than this in the same state share a line.
const MAX_NAMED_ALIKE: usize = 3;

#[derive(Default)]
pub struct TargetState {
    pub unsettled_since: Option<Moment>,
    /// Whether it has settled after having been seen unsettled. Only the first time is progress.
    pub has_become_settled: bool,
    /// The evidence that is read for it.
    pub interests: BTreeSet<Interest>,
    pub pod_lines: Vec<PodLine>,
    pub last_errors: BTreeMap<String, String>,
    /// What a Job's pods showed when it last had any.
    last_pod_problems: Vec<Problem>,
    evictions: Vec<Problem>,
}

impl TargetState {
    /// Folds the problems, and adds those of pods that have gone since and taken their evidence with them.
    pub fn with_past_problems(&mut self, problems: Vec<Problem>, has_pods: bool, is_job: bool) -> Vec<Problem> {
        let mut problems = fold(problems);
        let as_past = |problem: &Problem| problem.clone().with_severity(Severity::MayResolve);
        let is_eviction = |problem: &&Problem| problem.finding.cause == Cause::Eviction;
        let evictions: Vec<_> = problems.iter().filter(is_eviction).map(as_past).collect();
        if is_job && has_pods {
            let of_pods = problems.iter().filter(|problem| !problem.finding.pods.is_empty() && !is_eviction(problem));
            self.last_pod_problems = of_pods.map(as_past).collect();
        } else if is_job {
            problems.extend(self.last_pod_problems.clone());
        }
        if evictions.is_empty() {
            problems.extend(self.evictions.clone());
        } else {
            self.evictions = evictions;
        }
        if problems.iter().any(|problem| problem.log.as_ref().is_some_and(|log| log.exit_code.is_some())) {
            problems.retain(|problem| problem.finding.cause != Cause::FailedJob);
        }
        fold(problems)
    }

    /// As of the last examination.
    pub fn pod_count(&self) -> usize {
        self.pod_lines.iter().map(|line| line.pods).sum()
    }

    /// Returns whether the lines have changed.
    pub fn update_pod_lines(&mut self, diagnosis: &Diagnosis<'_>) -> bool {
        let mut lines = Vec::new();
        for (&(state, ref message), names) in &diagnosis.standings {
            let pods = names.len();
            if pods > MAX_NAMED_ALIKE {
                lines.push(PodLine { state, text: format!("each of {pods} pods {message}"), pods });
            } else {
                lines.extend(names.iter().map(|name| PodLine { state, text: format!("{name} {message}"), pods: 1 }));
            }
        }
        let has_changed = self.pod_lines != lines;
        self.pod_lines = lines;
        has_changed
    }

    /// Forgets the problems of a target that has settled. Returns whether it has only now become settled.
    pub fn note_settled(&mut self) -> bool {
        let is_first_time = self.unsettled_since.is_some() && !self.has_become_settled;
        self.has_become_settled |= is_first_time;
        self.unsettled_since = None;
        self.pod_lines = Vec::new();
        self.last_pod_problems = Vec::new();
        self.evictions = Vec::new();
        is_first_time
    }
}
