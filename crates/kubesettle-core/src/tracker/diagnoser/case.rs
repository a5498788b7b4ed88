//! What is known of why one target has not settled.

use std::collections::{BTreeMap, BTreeSet};

use super::patience::Clock;
use crate::diagnosis::Diagnosis;
use crate::diagnosis::symptom::{Outlook, Symptom, fold};
use crate::model::interest::Interest;
use crate::model::time::Moment;
use crate::report::finding::PodLine;
use crate::tracker::TargetId;
use crate::{Cause, Finding};

/// More pods than this in the same state share a line.
const MAX_NAMED_ALIKE: usize = 3;

#[derive(Default)]
pub struct Case {
    pub unsettled_since: Option<Moment>,
    /// Whether it has settled after having been seen unsettled. Only the first time is progress.
    pub has_come_through: bool,
    pub evidence: BTreeSet<Interest>,
    pub clock: Clock,
    /// Whether the last examination could not be made, so that the clock must not run out on what came before.
    pub is_stale: bool,
    pub findings: Vec<Finding>,
    pub lines: Vec<PodLine>,
    pub last_errors: BTreeMap<String, String>,
    /// The other targets that the user has been told hold its clock.
    pub named_helpers: BTreeSet<TargetId>,
    /// What its pods showed when it last had any.
    last_of_pods: Vec<Symptom>,
    evictions: Vec<Symptom>,
}

impl Case {
    /// Folds the symptoms, and adds those of pods that have gone since and taken their evidence with them.
    pub fn recall(&mut self, symptoms: Vec<Symptom>, has_pods: bool, is_job: bool) -> Vec<Symptom> {
        let mut symptoms = fold(symptoms);
        let past = |symptom: &Symptom| symptom.clone().with_outlook(Outlook::MayResolve);
        let evictions: Vec<_> = symptoms.iter().filter(|it| it.finding.cause == Cause::Eviction).map(past).collect();
        if is_job && has_pods {
            let of_pods =
                symptoms.iter().filter(|it| !it.finding.pods.is_empty() && it.finding.cause != Cause::Eviction);
            self.last_of_pods = of_pods.map(past).collect();
        } else if is_job {
            symptoms.extend(self.last_of_pods.clone());
        }
        if evictions.is_empty() {
            symptoms.extend(self.evictions.clone());
        } else {
            self.evictions = evictions;
        }
        if symptoms.iter().any(|it| it.log.as_ref().is_some_and(|log| log.exit_code.is_some())) {
            symptoms.retain(|it| it.finding.cause != Cause::FailedJob);
        }
        fold(symptoms)
    }

    /// As of the last examination.
    pub fn pod_count(&self) -> usize {
        self.lines.iter().map(|line| line.pods).sum()
    }

    /// Returns whether they have changed.
    pub fn update_lines(&mut self, diagnosis: &Diagnosis<'_>) -> bool {
        let mut lines = Vec::new();
        for (&(standing, ref message), names) in &diagnosis.standings {
            match names.len() {
                pods if pods > MAX_NAMED_ALIKE => {
                    lines.push(PodLine { standing, text: format!("each of {pods} pods {message}"), pods });
                }
                _ => lines.extend(names.iter().map(|name| PodLine {
                    standing,
                    text: format!("{name} {message}"),
                    pods: 1,
                })),
            }
        }
        std::mem::replace(&mut self.lines, lines) != self.lines
    }

    /// Forgets the trouble that the target has come through, but not how far it has got.
    pub fn close(&mut self, now: Moment) {
        self.clock.note_symptoms(Vec::new(), false, now);
        (self.unsettled_since, self.findings, self.lines) = Default::default();
        (self.last_of_pods, self.evictions) = Default::default();
    }
}
