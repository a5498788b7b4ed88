//! `wait` and `status`: the judgement alone, with no write.

use super::{Command, Output};
use crate::time::{Moment, Now};
use crate::tracker::Tracker;
use crate::tracker::pin::Write;
use crate::tracker::selection::Subjects;
use crate::tracker::spec::TargetSpec;
use crate::tracker::streams::Blind;
use crate::tracker::target::Origin;
use crate::{ObjectReport, Outcome};

/// The state of a wait.
pub struct Wait {
    subjects: Option<Subjects>,
    looks_once: bool,
}

impl Wait {
    /// With `looks_once` it ends as soon as each object has a verdict.
    pub fn new(subjects: Subjects, looks_once: bool) -> Self {
        Self { subjects: Some(subjects), looks_once }
    }
}

fn add(mut spec: TargetSpec, tracker: &mut Tracker, moment: Moment) {
    let reply = spec.written.take();
    let id = tracker.add(spec, if reply.is_some() { Origin::Written } else { Origin::Named }, false);
    if let Some((write, object)) = reply.and_then(|reply| Some((Write::of_caller(&reply), tracker.read(id, reply)?))) {
        tracker.pin(id, object, Some(write), Now { moment, server: None });
    }
}

impl Command for Wait {
    fn begin(&mut self, tracker: &mut Tracker, now: Moment) {
        tracker.is_one_look = self.looks_once;
        match self.subjects.take() {
            Some(Subjects::Objects(specs)) => specs.into_iter().for_each(|spec| add(spec, tracker, now)),
            Some(selected) => tracker.add_subjects(selected, false),
            None => {}
        }
        for id in tracker.targets().map(|(id, _)| id).collect::<Vec<_>>() {
            tracker.start_limit(id, now);
        }
    }

    fn step(&mut self, tracker: &mut Tracker, _outputs: &mut Vec<Output>, now: Now) -> Option<Outcome> {
        if self.looks_once || tracker.dead_end().is_some() {
            // What is about to be read belongs in the report, also beside a failure.
            let is_awaited =
                |blind: &Blind| *blind == Blind::Pending || self.looks_once && !matches!(blind, Blind::Denied(_));
            if tracker.has_work() || tracker.blind_spots().any(is_awaited) {
                return None;
            }
        }
        tracker.conclude(now).or((self.looks_once && !tracker.looks_settled()).then_some(Outcome::Unsettled))
    }

    fn reports(&self, tracker: &Tracker) -> Vec<ObjectReport> {
        tracker.reports()
    }
}
