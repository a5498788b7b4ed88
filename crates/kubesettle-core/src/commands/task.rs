//! A command as plain data, before it begins.

use super::apply::Apply;
use super::apply::planned::{Forecast, Planned};
use super::delete::{Delete, DeleteSettings};
use super::forward::{Forward, RemotePort};
use super::network::{Endpoint, NetworkWait};
use super::plan::{Plan, PlanSpec};
use super::scale::{Scale, ScaleOrder};
use super::swap::{Swap, SwapOrder};
use super::wait::Wait;
use super::{Command, Machine, Settings};
use crate::json::Json;
use crate::model::ownership::Ownership;
use crate::model::resource::Resource;
use crate::model::time::Moment;
use crate::session::tracked::Tracked;
use crate::spec::target::TargetSpec;
use crate::tracker::selection::Subjects;

/// What is to be done.
pub enum Task {
    /// Write these objects and wait.
    Apply {
        /// In the order given.
        objects: Vec<Planned>,
        /// Whose fields the writes may take.
        ownership: Ownership,
        /// Whether the server should only check them.
        dry_run: bool,
    },
    /// Judge, with no write.
    Wait {
        /// Which objects.
        subjects: Subjects,
        /// Whether to end with the first verdicts.
        looks_once: bool,
    },
    /// Wait until this answers.
    Reach(Endpoint),
    /// Delete these objects and wait.
    Delete {
        /// Which objects.
        subjects: Subjects,
        /// How.
        settings: DeleteSettings,
    },
    /// Set the replicas of these objects and wait.
    Scale {
        /// Which objects.
        targets: Vec<TargetSpec>,
        /// To how many.
        order: ScaleOrder,
    },
    /// Move the replicas of one workload to another.
    Swap(Box<SwapOrder>),
    /// Run other tasks as steps.
    Plan(Box<PlanSpec>),
    /// Keep choosing the pods to send connections to.
    Forward {
        /// A Service, a workload or a Pod.
        target: Box<TargetSpec>,
        /// Its ports.
        ports: Vec<RemotePort>,
    },
}

impl Task {
    /// Whether it takes one look, and so needs no watch.
    pub fn looks_once(&self) -> bool {
        matches!(self, Self::Wait { looks_once: true, .. })
    }

    /// Whether it is an apply whose check has found a write that would be refused.
    pub fn would_be_refused(&self) -> bool {
        let Self::Apply { objects, .. } = self else { return false };
        objects.iter().any(|planned| matches!(planned.forecast, Forecast::Refused(_)))
    }

    /// The replies to the caller's own writes, which no read may fall behind.
    pub fn replies(&self) -> impl Iterator<Item = (&Resource, &Json)> {
        let targets = if let Self::Wait { subjects: Subjects::Objects(all), .. } = self { &all[..] } else { &[] };
        targets.iter().filter_map(|target| Some((&target.resource, target.written.as_ref()?)))
    }

    pub(super) fn start(self, settings: Settings, now: Moment) -> Box<dyn Machine> {
        fn tracked(command: impl Command + Send + 'static, settings: Settings, now: Moment) -> Box<dyn Machine> {
            Box::new(Tracked::new(command, settings, now))
        }
        match self {
            Self::Apply { objects, ownership, dry_run } => {
                tracked(Apply::new(objects, ownership, dry_run, settings.concurrency), settings, now)
            }
            Self::Wait { subjects, looks_once } => tracked(Wait::new(subjects, looks_once), settings, now),
            Self::Reach(endpoint) => Box::new(NetworkWait::new(endpoint, settings.deadline)),
            Self::Delete { subjects, settings: how } => {
                tracked(Delete::new(subjects, how, settings.concurrency), settings, now)
            }
            Self::Scale { targets, order } => tracked(Scale::new(targets, order), settings, now),
            Self::Swap(order) => Box::new(Swap::new(*order, settings, now)),
            Self::Plan(outline) => Box::new(Plan::new(*outline, settings)),
            Self::Forward { target, ports } => tracked(Forward::new(*target, ports), settings, now),
        }
    }
}
