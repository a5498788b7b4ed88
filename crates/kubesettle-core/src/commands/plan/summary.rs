//! Puts the reports of a plan's steps together.

use std::collections::HashMap;

use crate::model::reference::ObjectKey;
use crate::rules::named;
use crate::{Change, ObjectReport, Outcome, ReleaseReport, State, StepStatus, WarningName};

/// The latest report on each object.
#[derive(Default)]
pub struct Summary {
    pub objects: Vec<ObjectReport>,
    /// What was done to the release of the step that has failed, if it has one.
    pub failed_release: Option<Box<ReleaseReport>>,
    /// The index of each object's latest report.
    indexes: HashMap<ObjectKey, usize>,
}

impl Summary {
    /// What has not settled stays in the report, beside what was then done about it.
    pub fn add(&mut self, reports: Vec<ObjectReport>) {
        for report in reports {
            let key = report.object.object_key();
            match self.indexes.get(&key).map(|index| &mut self.objects[*index]) {
                Some(earlier) if earlier.settled => *earlier = merge(earlier, report),
                _ => {
                    self.indexes.insert(key, self.objects.len());
                    self.objects.push(report);
                }
            }
        }
    }
}

/// A step that only checks an object, or leaves it unchanged, does not hide what an earlier step did to it.
fn merge(earlier: &ObjectReport, mut later: ObjectReport) -> ObjectReport {
    if later.change.is_none() && later.settled {
        later.settled_after = earlier.settled_after;
        // Only the step that has written the object can know of this one.
        later
            .warnings
            .extend(earlier.warnings.iter().filter(|warning| warning.name == WarningName::StaleConfig).cloned());
    }
    if later.change.is_none_or(|change| change == Change::Unchanged) {
        later.change = earlier.change.or(later.change);
    }
    later.location = later.location.or_else(|| earlier.location.clone());
    later
}

/// The status of a step with this outcome, and its message. The message is stored, and so has only the objects' names.
pub fn status(outcome: Outcome, objects: &[ObjectReport]) -> (StepStatus, Option<String>) {
    let blamed = |state: Option<State>, verb: &str| {
        let unsettled =
            objects.iter().filter(|report| !report.settled && state.is_none_or(|state| report.state == state));
        match &unsettled.map(|report| report.object.to_string()).collect::<Vec<_>>()[..] {
            [] => None,
            [only] => Some(format!("{only} has {verb}")),
            all => Some(format!("{} have {verb}", named(all.iter().map(String::as_str), "object"))),
        }
    };
    match outcome {
        Outcome::Settled => (StepStatus::Complete, None),
        Outcome::Interrupted => (StepStatus::Error, Some("it was stopped, as another step had failed".to_owned())),
        Outcome::Failed => (StepStatus::FatalError, blamed(Some(State::Failed), "failed")),
        Outcome::Unreachable => (StepStatus::Error, Some("the cluster could not be read".to_owned())),
        _ => (StepStatus::Error, blamed(None, "not settled in time")),
    }
}
