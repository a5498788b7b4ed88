//! `swap`: moves the replicas of one workload to another, and back if the new one does not come up.

pub mod pace;
mod preflight;
mod transfer;

use std::time::Duration;

use self::pace::SwapStrategy;
use self::transfer::{Transfer, Unfinished};
use crate::rules::counted;
use crate::session::{Session, Settings};
use crate::spec::target::TargetSpec;
use crate::{Criteria, ObjectReport, Outcome, Report, Update};

/// Holds the total of a swap that is unfinished.
pub const SWAP: &str = "kubesettle/swap";

/// What to swap, and how.
#[derive(Clone)]
pub struct SwapSpec {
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
    pub(super) is_still_complete: bool,
}

pub async fn swap(session: &Session, order: SwapSpec) -> Report {
    let (report, unfinished) = Transfer::forward(session, &order).await;
    let Some(unfinished) = unfinished else { return report };
    let has_failed = matches!(report.outcome, Outcome::Failed | Outcome::TimedOut) && !session.is_halted();
    match order.restore_within {
        Some(limit) if has_failed => restore(session, &order, unfinished, limit, report).await,
        _ => with_remark(report, "the swap is unfinished, and the same command goes on with it".to_owned()),
    }
}

/// Moves the replicas back. The failure keeps its outcome and evidence, whether or not that succeeds.
async fn restore(
    session: &Session,
    order: &SwapSpec,
    unfinished: Unfinished,
    limit: Duration,
    mut failure: Report,
) -> Report {
    let old = order.old.reference();
    let replicas = counted(unfinished.old_replicas(), "replica");
    session.notify(Update::notice(format!("the swap has not succeeded; restoring {old} to {replicas}")));
    let settings = Settings {
        criteria: Criteria { stable_for: Duration::ZERO, ..session.settings().criteria.clone() },
        deadline: session.now().moment + limit,
        follows_logs: false,
        ..*session.settings()
    };
    let restored = Transfer::back(&session.with_settings(settings), order, unfinished).await;

    if let (Some(before), Some(after)) = (failure.objects.first_mut(), restored.objects.first())
        && before.settled
    {
        *before = ObjectReport { change: before.change, ..after.clone() };
    }
    if restored.outcome == Outcome::Interrupted {
        failure.outcome = Outcome::Interrupted;
    }
    if restored.outcome == Outcome::Settled {
        return with_remark(failure, format!("{old} was restored to {replicas}"));
    }
    let mut reasons = Vec::from_iter(restored.cause);
    for object in restored.objects.iter().filter(|object| !object.settled) {
        reasons.push(format!("{}: {}", object.object, object.message));
    }
    with_remark(failure, format!("{old} was NOT restored ({}: {})", restored.outcome, reasons.join("; ")))
}

fn with_remark(mut report: Report, remark: String) -> Report {
    report.cause = Some(match report.cause {
        Some(cause) => format!("{cause}; {remark}"),
        None => remark,
    });
    report
}
