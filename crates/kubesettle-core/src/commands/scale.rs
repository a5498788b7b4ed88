//! `scale`: sets the replicas of each object, and waits until it has them.

use super::scaler::Scaler;
use super::{Command, Output};
use crate::model::time::{Moment, Now};
use crate::session::request::{Reply, RequestId};
use crate::spec::target::TargetSpec;
use crate::tracker::Tracker;
use crate::{ObjectReport, Outcome};

/// A number of replicas, and what must hold before it is set.
#[derive(Clone, Debug)]
pub struct ScaleOrder {
    /// The number to set.
    pub replicas: usize,
    /// The number that it must have now.
    pub current: Option<usize>,
    /// The `resourceVersion` that it must have now.
    pub version: Option<String>,
}

pub struct Scale {
    targets: Vec<TargetSpec>,
    order: ScaleOrder,
    scalers: Vec<Scaler>,
}

impl Scale {
    pub fn new(targets: Vec<TargetSpec>, order: ScaleOrder) -> Self {
        Self { targets, order, scalers: Vec::new() }
    }
}

impl Command for Scale {
    fn begin(&mut self, tracker: &mut Tracker, _now: Moment) {
        let begin = |(index, target)| Scaler::begin(target, RequestId(index), Some(self.order.clone()), false, tracker);
        self.scalers = self.targets.drain(..).enumerate().map(begin).collect();
    }

    fn on_reply(&mut self, id: RequestId, reply: Reply, tracker: &mut Tracker, now: Now) {
        if let Some(scaler) = self.scalers.get_mut(id.0) {
            scaler.on_reply(reply, tracker, now);
        }
    }

    fn step(&mut self, tracker: &mut Tracker, outputs: &mut Vec<Output>, now: Now) -> Option<Outcome> {
        self.scalers.iter_mut().for_each(|scaler| scaler.step(tracker, outputs));
        if self.scalers.iter().any(Scaler::awaits_answer) {
            return None;
        }
        if self.scalers.iter().any(|scaler| scaler.is_refused(tracker)) {
            return Some(Outcome::Failed);
        }
        if self.scalers.iter().all(Scaler::is_idle) { tracker.conclude(now) } else { tracker.dead_end() }
    }

    fn reports(&self, tracker: &Tracker) -> Vec<ObjectReport> {
        self.scalers.iter().map(|scaler| scaler.report(tracker)).collect()
    }
}
