//! `wait`: the wait alone, with no write.

use super::{Command, Output};
use crate::api::labels::Selector;
use crate::api::resource::Resource;
use crate::time::Now;
use crate::tracker::Tracker;
use crate::tracker::spec::TargetSpec;
use crate::tracker::target::PinnedBy;
use crate::{ObjectReport, Outcome};

/// What to wait for.
pub enum Wait {
    /// These objects.
    Objects(Vec<TargetSpec>),
    /// Whatever matches, as it comes and goes.
    Selection {
        /// Of these kinds.
        resources: Vec<Resource>,
        /// In this namespace, for the kinds that have one.
        namespace: String,
        /// With these labels.
        selector: Selector,
    },
}

impl Command for Wait {
    fn begin(&mut self, tracker: &mut Tracker) {
        match self {
            Self::Objects(targets) => {
                for target in targets.drain(..) {
                    tracker.add(target, PinnedBy::FirstRead);
                }
            }
            Self::Selection { resources, namespace, selector } => {
                for resource in resources.drain(..) {
                    tracker.select(resource, namespace, selector.clone());
                }
            }
        }
    }

    fn step(&mut self, tracker: &mut Tracker, _outputs: &mut Vec<Output>, now: Now) -> Option<Outcome> {
        tracker.conclude(now)
    }

    fn reports(&self, tracker: &Tracker) -> Vec<ObjectReport> {
        tracker.reports()
    }
}
