//! The last look of a plan. What an early step has left ready can fail or be undone while the later ones run.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::expected::{Applied, Expected, Scaled};
use super::final_check::FinalCheck;
use crate::commands::apply::planned::Part;
use crate::commands::task::Task;
use crate::commands::{Output, Settings};
use crate::model::pin::Pin;
use crate::model::time::Now;
use crate::session::child::{Child, Numbers};
use crate::session::tracked::Tracked;
use crate::spec::target::TargetSpec;
use crate::tracker::selection::Subjects;
use crate::{Criteria, Report};

#[derive(Default)]
pub struct Finale {
    /// What is meant to stay, by its key.
    standing: BTreeMap<String, Expected>,
    steps_begun: usize,
    pub child: Option<Child<Tracked<FinalCheck>>>,
    is_done: bool,
}

impl Finale {
    /// Takes note of a step that begins.
    pub fn note(&mut self, step: usize, task: &Task) {
        self.steps_begun += 1;
        match task {
            Task::Apply { objects, ownership, .. } => {
                let ownership = Arc::new(ownership.clone());
                for planned in objects.iter().filter(|planned| planned.part != Part::Nothing) {
                    let (target, skips) = (&planned.target, planned.target.directives.skips);
                    if target.runs_once() || skips.create || skips.update {
                        self.standing.remove(&target.reference().key());
                        continue;
                    }
                    let (body, autoscaling) = (planned.body.clone(), planned.autoscaling);
                    let applied = Applied { step, body, ownership: ownership.clone(), autoscaling, pin: None };
                    let expected = Expected { applied: Some(applied), ..Expected::new(target, step) };
                    self.standing.insert(target.reference().key(), expected);
                }
            }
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
                    self.standing.remove(&deleted.reference().key());
                    self.standing.retain(|_, expected| !deleted.holds(&expected.target));
                }
            }
            _ => {}
        }
    }

    fn note_scaling(&mut self, step: usize, target: &TargetSpec) -> &mut Expected {
        let unwritten = || Expected { must_settle: false, ..Expected::new(target, step) };
        let expected = self.standing.entry(target.reference().key()).or_insert_with(unwritten);
        expected.target = target.clone();
        expected.step = step;
        expected.scaled = Some(Scaled { step, object: None });
        expected
    }

    /// Takes what a step has measured its objects against, once it has ended.
    pub fn note_pins(&mut self, step: usize, pins: Vec<(String, Pin)>) {
        for (key, pin) in pins {
            let Some(expected) = self.standing.get_mut(&key).filter(|expected| expected.step == step) else { continue };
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

    /// Whether it has yet to give its report. A single step has taken its own last look.
    pub fn is_due(&self) -> bool {
        !self.is_done && self.steps_begun > 1 && !self.standing.is_empty()
    }

    /// With its report comes the step to blame, if it has not succeeded.
    pub fn advance(
        &mut self,
        settings: &Settings,
        numbers: &mut Numbers,
        outputs: &mut Vec<Output>,
        now: Now,
    ) -> Option<(Report, usize)> {
        let child = self.child.get_or_insert_with(|| {
            outputs.push(Output::notice("checking that all is still settled"));
            // Admission may have changed what the manifests give, so objects are compared with what was written.
            let criteria = Criteria { must_exist: true, any_revision: true, ..settings.criteria.clone() };
            let check = FinalCheck::new(self.standing.values().cloned().collect());
            Child::new(Box::new(Tracked::new(check, Settings { criteria, ..settings.clone() }, now.moment)))
        });
        let report = child.advance(numbers, outputs, now)?;
        let undone = child.machine.command.first_undone_step();
        (self.child, self.is_done) = (None, true);
        let unsettled =
            report.objects.iter().filter(|it| !it.settled).filter_map(|it| self.standing.get(&it.object.key()));
        let last = self.standing.values().map(|expected| expected.step).max();
        let step = undone.or(unsettled.map(|expected| expected.step).min()).or(last);
        Some((report, step.unwrap_or_default()))
    }
}
