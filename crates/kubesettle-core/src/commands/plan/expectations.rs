//! Gathers what a plan's steps have left in the cluster, for the final check.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::expected::{Applied, Expected, Scaled};
use crate::ObjectReport;
use crate::model::ownership::Ownership;
use crate::model::pin::Pin;
use crate::spec::target::TargetSpec;
use crate::task::Task;
use crate::task::apply::{ApplyMode, Planned};
use crate::tracker::selection::Subjects;

#[derive(Default)]
pub struct Expectations {
    /// The objects that are meant to stay.
    by_key: BTreeMap<String, Expected>,
    steps_begun: usize,
}

impl Expectations {
    /// Takes note of a step that begins.
    pub fn note_step(&mut self, step: usize, task: &Task) {
        self.steps_begun += 1;
        match task {
            Task::Apply { objects, ownership, .. } => self.note_writes(step, objects, ownership),
            Task::Scale { targets, .. } => {
                for target in targets {
                    self.note_scaling(step, target).must_settle = true;
                }
            }
            Task::Swap(order) => {
                self.note_scaling(step, &order.old);
                self.note_scaling(step, &order.new).must_settle = true;
            }
            Task::Delete { subjects: Subjects::Objects(targets), .. } => {
                for deleted in targets {
                    self.by_key.remove(&deleted.stored_key());
                    self.by_key.retain(|_, expected| !deleted.holds(&expected.target));
                }
            }
            _ => {}
        }
    }

    /// Takes note of the objects that a step is about to apply.
    pub fn note_writes(&mut self, step: usize, objects: &[Planned], ownership: &Ownership) {
        let ownership = Arc::new(ownership.clone());
        for planned in objects.iter().filter(|planned| planned.mode != ApplyMode::Nothing) {
            let target = &planned.target;
            let skips = target.wait_annotations.skips;
            let is_deleted_by_its_policy = planned.hook.is_some_and(|policy| policy.on_success);
            if target.runs_once() || is_deleted_by_its_policy || skips.create || skips.update {
                self.by_key.remove(&target.stored_key());
                continue;
            }
            let applied = Applied {
                step,
                body: planned.body.clone(),
                ownership: ownership.clone(),
                autoscaling: planned.autoscaling,
                pin: None,
            };
            let expected = Expected { applied: Some(applied), ..Expected::new(target, step) };
            self.by_key.insert(target.stored_key(), expected);
        }
    }

    fn note_scaling(&mut self, step: usize, target: &TargetSpec) -> &mut Expected {
        let unwritten = || Expected { must_settle: false, ..Expected::new(target, step) };
        let expected = self.by_key.entry(target.stored_key()).or_insert_with(unwritten);
        expected.target = target.clone();
        expected.step = step;
        expected.scaled = Some(Scaled { step, object: None });
        expected
    }

    /// Takes what a step has measured its objects against, once it has ended.
    pub fn note_pins(&mut self, step: usize, pins: Vec<(String, Pin)>) {
        for (key, pin) in pins {
            let Some(expected) = self.by_key.get_mut(&key).filter(|expected| expected.step == step) else { continue };
            match (&mut expected.scaled, &mut expected.applied) {
                (Some(scaled), _) => {
                    // A custom kind can have its replicas in any field, and our own scaling would pass for an undo.
                    if !pin.object.spec()["replicas"].is_number() {
                        expected.applied = None;
                    }
                    scaled.object = Some(pin.object);
                }
                (None, Some(applied)) => applied.pin = Some(pin),
                (None, None) => {}
            }
        }
    }

    /// The objects that the final check must compare. A single step has made its own last check.
    pub fn to_check(&self) -> Vec<Expected> {
        if self.steps_begun > 1 { self.by_key.values().cloned().collect() } else { Vec::new() }
    }

    /// The first step that wrote an object that has not settled, or else the last step that wrote any.
    pub fn step_to_blame(&self, objects: &[ObjectReport]) -> usize {
        let unsettled = objects.iter().filter(|report| !report.settled);
        let writers =
            unsettled.filter_map(|report| Some(self.by_key.get(&report.object.object_key().stored_text())?.step));
        let last = self.by_key.values().map(|expected| expected.step).max();
        writers.min().or(last).unwrap_or_default()
    }
}
