//! Whether it is safe to stop Helm, once the wait has ended without a success.
//!
//! After the signal, `helm upgrade` records the failure and rolls back while the upgrade itself goes on: see
//! `releasingUpgrade` in Helm's `pkg/action/upgrade.go`. Helm 3.19 and 4.2 then write the new objects over the rollback
//! as soon as a hook ends, and run the `post-upgrade` hooks as soon as the rollback has made the objects ready.

use super::follower::Known;
use super::process::HelmProcess;
use super::standing::Wanted;
use crate::client::helm::{HelmRecord, HookRecord};
use crate::{HelmStatus, ObjectReport, Outcome, Report, State};

/// `None` if Helm is to be stopped.
pub fn reason_to_leave_running(process: &HelmProcess, known: &Known, report: &Report) -> Option<&'static str> {
    let is_interrupted = report.outcome == Outcome::Interrupted;
    let is_doomed = report.objects.iter().any(|object| object.state == State::Failed);
    let Some(revision) = known.wanted.find(&known.revisions) else {
        return match known.wanted {
            Wanted::Seen { .. } => Some("it has already finished with the revision"),
            _ if is_interrupted => None,
            _ => Some("it has added no revision, so it may be doing something else"),
        };
    };
    match (revision.status, known.record()) {
        (HelmStatus::PendingRollback, _) => Some("that would leave its rollback pending"),
        (status, _) if !status.is_pending() => Some("it has already finished with the revision"),
        _ if is_interrupted => None,
        _ if !is_doomed && report.outcome != Outcome::TimedOut => Some("nothing is known against the revision"),
        (HelmStatus::PendingUpgrade, Some(record)) if process.may_roll_back => hazard_of_a_rollback(record, report),
        _ => None,
    }
}

fn hazard_of_a_rollback(record: &HelmRecord, report: &Report) -> Option<&'static str> {
    let has_run_as_one = |hook: &HookRecord| hook.started_at().is_some() && !hook.is_for("pre-upgrade");
    if !record.hooks_for("post-upgrade").all(has_run_as_one) {
        return Some("it would run the revision's post-upgrade hooks during a rollback");
    }
    let report_on = |hook: &HookRecord| {
        report.objects.iter().find(|object| object.object.kind == hook.kind && object.object.name == hook.name)
    };
    let hooks: Vec<_> = record.hooks_for("pre-upgrade").filter(|hook| hook.is_awaited()).collect();
    let has_failed = |hook: &&HookRecord| report_on(hook).is_some_and(|hook| hook.state == State::Failed);
    let is_a_member = |object: &ObjectReport| !hooks.iter().any(|hook| report_on(hook) == Some(object));
    // A member is in the report only once Helm is past these hooks.
    let may_yet_write = !hooks.is_empty() && !hooks.iter().any(has_failed) && !report.objects.iter().any(is_a_member);
    if may_yet_write { Some("it would write the revision during a rollback, once its hook has ended") } else { None }
}
