//! `swap`: moves the replicas of one workload to another, and back if the new one does not come up.

pub mod pace;
mod preflight;
mod transfer;

use std::time::Duration;

use self::transfer::{Transfer, Unfinished};
use crate::rules::counted;
use crate::session::Session;
use crate::task::swap::SwapSpec;
use crate::{ObjectReport, Outcome, Report, Update};

pub async fn swap(session: &Session, spec: SwapSpec) -> Report {
    let (report, unfinished) = Transfer::forward(session, &spec).await;
    let Some(unfinished) = unfinished else { return report };
    let has_failed = matches!(report.outcome, Outcome::Failed | Outcome::TimedOut) && !session.is_halted();
    match spec.restore_within {
        Some(limit) if has_failed => restore(session, &spec, unfinished, limit, report).await,
        _ => with_remark(report, "the swap is unfinished, and the same command resumes it".to_owned()),
    }
}

/// Moves the replicas back. The failure keeps its outcome and evidence, whether or not that succeeds.
async fn restore(
    session: &Session,
    spec: &SwapSpec,
    unfinished: Unfinished,
    limit: Duration,
    mut failure: Report,
) -> Report {
    let old = spec.old.reference();
    let replicas = counted(unfinished.old_replicas(), "replica");
    session.notify(Update::notice(format!("the swap has not succeeded; restoring {old} to {replicas}")));
    let restored = Transfer::back(&session.for_going_back(limit), spec, unfinished).await;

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
    report.add_to_cause(remark);
    report
}
