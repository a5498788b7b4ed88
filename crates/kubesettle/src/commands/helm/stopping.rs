//! Whether it is safe to stop Helm, once the wait has ended without a success.
//!
//! After the signal, `helm upgrade` records the failure and rolls back while the upgrade itself goes on: see
//! `releasingUpgrade` in Helm's `pkg/action/upgrade.go`. Helm 3.19 and 4.2 then write the new objects over the rollback
//! as soon as a hook ends, and run the `post-upgrade` hooks as soon as the rollback has made the objects ready.

use super::process::HelmProcess;
use super::verdict::WantedRevision;
use super::watcher::LastRead;
use crate::client::helm::{HelmRecord, HookRecord};
use crate::{HelmStatus, ObjectReport, Outcome, Report, State};

/// `None` if Helm is to be stopped.
pub fn reason_to_leave_running(process: &HelmProcess, last_read: &LastRead, report: &Report) -> Option<&'static str> {
    let is_interrupted = report.outcome == Outcome::Interrupted;
    let has_a_failed_object = report.objects.iter().any(|object| object.state == State::Failed);
    let Some(revision) = last_read.wanted.find(&last_read.revisions) else {
        return match last_read.wanted {
            WantedRevision::Seen { .. } => Some("it has already finished with the revision"),
            _ if is_interrupted => None,
            _ => Some("it has added no revision, so it may be doing something else"),
        };
    };
    match (revision.status, last_read.record()) {
        (HelmStatus::PendingRollback, _) => Some("that would leave its rollback pending"),
        (status, _) if !status.is_pending() => Some("it has already finished with the revision"),
        _ if is_interrupted => None,
        _ if !has_a_failed_object && report.outcome != Outcome::TimedOut => {
            Some("nothing is known against the revision")
        }
        (HelmStatus::PendingUpgrade, Some(record)) if process.may_roll_back => risk_during_a_rollback(record, report),
        _ => None,
    }
}

fn risk_during_a_rollback(record: &HelmRecord, report: &Report) -> Option<&'static str> {
    let has_started_after_the_writes = |hook: &HookRecord| hook.started_at().is_some() && !hook.is_for("pre-upgrade");
    if !record.hooks_for("post-upgrade").all(has_started_after_the_writes) {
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
