//! Puts the reports of a plan's steps together.

use std::collections::HashMap;

use crate::rules::named;
use crate::{Change, ObjectReport, Outcome, State, StepStatus};

/// The last word on each object.
#[derive(Default)]
pub struct Summary {
    pub objects: Vec<ObjectReport>,
    places: HashMap<String, usize>,
}

impl Summary {
    /// What has not settled stays in the report, beside what was then done about it.
    pub fn add(&mut self, objects: Vec<ObjectReport>) {
        for object in objects {
            match self.places.get(&object.object.key()).map(|place| &mut self.objects[*place]).filter(|it| it.settled) {
                Some(known) => {
                    let change =
                        object.change.filter(|change| *change != Change::Unchanged).or(known.change).or(object.change);
                    let settled_after = if object.change.is_none() && object.settled {
                        known.settled_after
                    } else {
                        object.settled_after
                    };
                    *known = ObjectReport {
                        change,
                        settled_after,
                        location: object.location.clone().or(known.location.take()),
                        ..object
                    };
                }
                None => {
                    self.places.insert(object.object.key(), self.objects.len());
                    self.objects.push(object);
                }
            }
        }
    }
}

/// The status of a step that has ended so, and its message. That is stored, and so has only the objects' names.
pub fn status(outcome: Outcome, objects: &[ObjectReport]) -> (StepStatus, Option<String>) {
    let blamed = |state: Option<State>, verb: &str| {
        let unsettled = objects.iter().filter(|it| !it.settled && state.is_none_or(|state| it.state == state));
        match &unsettled.map(|it| it.object.to_string()).collect::<Vec<_>>()[..] {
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
