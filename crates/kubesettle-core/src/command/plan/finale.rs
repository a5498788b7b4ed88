//! The last look of a plan. What an early step has left ready can fail while the later ones run.

use std::collections::BTreeMap;

use crate::command::apply::planned::Part;
use crate::command::child::{Child, Numbers};
use crate::command::task::Task;
use crate::command::{Output, Settings};
use crate::time::Now;
use crate::tracker::selection::Subjects;
use crate::tracker::spec::TargetSpec;
use crate::{Criteria, Report};

#[derive(Default)]
pub struct Finale {
    /// What is meant to stay, by its key, with the last step that has written it.
    standing: BTreeMap<String, (usize, TargetSpec)>,
    steps_begun: usize,
    pub child: Option<Child>,
    is_done: bool,
}

impl Finale {
    pub fn note(&mut self, step: usize, task: &Task) {
        self.steps_begun += 1;
        let mut keep =
            |target: &TargetSpec| drop(self.standing.insert(target.reference().key(), (step, target.clone())));
        match task {
            Task::Apply { objects, .. } => {
                let is_awaited =
                    |it: &&TargetSpec| !it.runs_once() && !it.directives.skips.create && !it.directives.skips.update;
                objects
                    .iter()
                    .filter(|it| it.part != Part::Nothing)
                    .map(|it| &it.target)
                    .filter(is_awaited)
                    .for_each(keep);
            }
            Task::Scale { targets, .. } => targets.iter().for_each(keep),
            Task::Swap(order) => keep(&order.new),
            Task::Delete { subjects: Subjects::Objects(targets), .. } => {
                for deleted in targets {
                    self.standing.remove(&deleted.reference().key());
                    self.standing.retain(|_, (_, it)| !deleted.holds(it));
                }
            }
            _ => {}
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
            // Admission may have changed the images that the manifests give.
            let criteria = Criteria { must_exist: true, any_revision: true, ..settings.criteria.clone() };
            let subjects = Subjects::Objects(self.standing.values().map(|(_, target)| target.clone()).collect());
            Child::new(
                Task::Wait { subjects, looks_once: false }.start(Settings { criteria, ..settings.clone() }, now.moment),
            )
        });
        let report = child.advance(numbers, outputs, now)?;
        (self.child, self.is_done) = (None, true);
        let unsettled =
            report.objects.iter().filter(|it| !it.settled).filter_map(|it| self.standing.get(&it.object.key()));
        let step = unsettled.map(|(step, _)| *step).min().or(self.standing.values().map(|(step, _)| *step).max());
        Some((report, step.unwrap_or_default()))
    }
}
