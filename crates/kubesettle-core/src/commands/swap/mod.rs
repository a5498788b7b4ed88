//! `swap`: moves the replicas of one workload to another, and back if the new one does not come up.

pub mod pace;
mod shift;
mod survey;

use std::time::Duration;

use self::pace::SwapStrategy;
use self::shift::Shift;
use super::{Input, Machine, Output, Settings};
use crate::model::pin::Pin;
use crate::model::time::{Moment, Now};
use crate::rules::counted;
use crate::session::child::{Child, Numbers};
use crate::session::tracked::Tracked;
use crate::spec::target::TargetSpec;
use crate::{Criteria, Outcome, Report};

/// Holds the total of a swap that is unfinished.
pub const SWAP: &str = "kubesettle/swap";

/// What to swap, and how.
#[derive(Clone)]
pub struct SwapOrder {
    /// The workload that gives up its replicas.
    pub old: TargetSpec,
    /// The one that gets them.
    pub new: TargetSpec,
    /// How they move.
    pub strategy: SwapStrategy,
    /// How many the new one is to end with, if not what the old one has.
    pub replicas: Option<u32>,
    /// Whether to go ahead in spite of an autoscaler or the like.
    pub force: bool,
    /// The time that the way back may take. `None` if a failure is left as it is.
    pub restore_within: Option<Duration>,
    /// What a plan remembers of this step.
    pub earlier: Option<Earlier>,
}

/// The last time that a plan's step made this swap.
#[derive(Clone, Copy)]
pub struct Earlier {
    pub(super) total: u32,
    /// Whether it was complete, and no earlier step has written the workloads since.
    pub(super) stands: bool,
}

pub struct Swap {
    order: SwapOrder,
    settings: Settings,
    numbers: Numbers,
    shift: Child<Tracked<Shift>>,
    is_halted: bool,
    /// While the old workload is restored: how the swap ended, and the replicas to go back to.
    failure: Option<(Report, u32)>,
}

impl Swap {
    pub fn new(order: SwapOrder, settings: Settings, now: Moment) -> Self {
        let shift = Child::new(Box::new(Tracked::new(Shift::forward(order.clone()), settings.clone(), now)));
        Self { order, settings, numbers: Numbers::default(), shift, is_halted: false, failure: None }
    }

    /// The failure keeps its outcome and evidence, whatever has become of the way back.
    fn after_restore(&self, mut failure: Report, replicas: u32, restore: Report) -> Report {
        let old = self.order.old.reference();
        let remark = if restore.outcome == Outcome::Settled {
            format!("{old} was restored to {}", counted(replicas as usize, "replica"))
        } else {
            let unsettled = restore.objects.iter().filter(|it| !it.settled);
            let reasons: Vec<_> =
                restore.cause.into_iter().chain(unsettled.map(|it| format!("{}: {}", it.object, it.message))).collect();
            format!("{old} was NOT restored ({}: {})", restore.outcome, reasons.join("; "))
        };
        if let (Some(before), Some(after)) =
            (failure.objects.first_mut().filter(|it| it.settled), restore.objects.first())
        {
            *before = crate::ObjectReport { change: before.change, ..after.clone() };
        }
        let outcome = if restore.outcome == Outcome::Interrupted { restore.outcome } else { failure.outcome };
        Report { outcome, elapsed: restore.elapsed, ..with_remark(failure, remark) }
    }
}

fn with_remark(report: Report, remark: String) -> Report {
    Report { cause: Some(report.cause.iter().fold(remark, |remark, cause| format!("{cause}; {remark}"))), ..report }
}

impl Machine for Swap {
    fn handle(&mut self, input: Input, now: Now) {
        self.is_halted |= matches!(self.shift.handle(input, now), Some(Input::Halted(..)));
    }

    fn advance(&mut self, now: Now) -> (Vec<Output>, Option<Report>) {
        let mut outputs = Vec::new();
        while let Some(report) = self.shift.advance(&mut self.numbers, &mut outputs, now) {
            if let Some((failure, before)) = self.failure.take() {
                return (outputs, Some(self.after_restore(failure, before, report)));
            }
            let Some((back, before)) = self.shift.machine.command.reversed() else { return (outputs, Some(report)) };
            let has_failed = matches!(report.outcome, Outcome::Failed | Outcome::TimedOut) && !self.is_halted;
            let Some(limit) = self.order.restore_within.filter(|_| has_failed) else {
                let remark = "the swap is unfinished, and the same command goes on with it";
                return (outputs, Some(with_remark(report, remark.to_owned())));
            };
            let (old, replicas) = (self.order.old.reference(), counted(before as usize, "replica"));
            outputs.push(Output::notice(format!("the swap has not succeeded; restoring {old} to {replicas}")));
            let criteria = Criteria { stable_for: Duration::ZERO, ..self.settings.criteria.clone() };
            let settings = Settings { criteria, deadline: now.moment + limit, follows_logs: false, ..self.settings };
            self.shift = Child::new(Box::new(Tracked::new(back, settings, now.moment)));
            self.failure = Some((report, before));
        }
        (outputs, None)
    }

    fn next_wake(&self) -> Moment {
        self.shift.machine.next_wake()
    }

    fn pins(&self) -> Vec<(String, Pin)> {
        self.shift.machine.pins()
    }
}
