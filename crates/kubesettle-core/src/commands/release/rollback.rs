//! Going back to an earlier revision, when asked to or after a failure.

use std::collections::BTreeSet;
use std::time::Duration;

use super::Release;
use super::decision::Purpose;
use super::deploy::Source;
use crate::rules::Verdict;
use crate::session::Ending;
use crate::spec::annotations::HookEvent;
use crate::task::delete::DeleteSettings;
use crate::task::release::record::StoredRevision;
use crate::task::release::{DeploySettings, Prune};
use crate::{Change, ObjectReport, Outcome, Report, WarningName};

impl Release<'_> {
    pub(super) async fn roll_back(mut self, asked: Option<u32>, settings: &DeploySettings) -> Report {
        let StoredRevision { number, status, .. } = match self.record.rollback_target(asked) {
            Ok(target) => target.clone(),
            Err(error) => {
                let cause = format!("{} {error}", self.spec.id);
                return self.into_report(Err(Ending::new(Outcome::Failed, cause)));
            }
        };
        let remark = if status.has_settled() { String::new() } else { format!(", whose status is {status}") };
        self.notify(format!("rolling back to revision {number}{remark}"));
        self.rollback_to = Some(number);
        let source = Source { revision: Some(number), event: HookEvent::Rollback, prunes_after: None };
        let result = self.run_revision(source, settings).await;
        self.into_report(result)
    }

    /// Undoes this change, as a change of its own with its own time limit.
    pub(super) async fn undo_within(&mut self, limit: Duration, failed: u32, to: Option<u32>, prune: Prune) -> Report {
        let session = self.session.for_going_back(limit);
        let rollback = Release::new(&session, self.spec, std::mem::take(&mut self.record));
        let started_at = session.now().moment;
        let mut rollback = rollback.undo(failed, &self.objects, to, prune).await;
        rollback.elapsed = session.now().moment.0.saturating_sub(started_at.0);
        rollback
    }

    /// Goes back to the revision `to`. With none, it deletes what the `failed` revision has created.
    async fn undo(mut self, failed: u32, written: &[ObjectReport], to: Option<u32>, prune: Prune) -> Report {
        let result = if let Some(to) = to {
            self.notify(format!("revision {failed} has not settled; rolling back to revision {to}"));
            self.rollback_to = Some(to);
            let source = Source { revision: Some(to), event: HookEvent::Rollback, prunes_after: Some(to) };
            self.run_revision(source, &DeploySettings { prune, ..DeploySettings::default() }).await
        } else {
            self.notify(format!("revision {failed} has not settled, nor has any before; deleting what it created"));
            let created = self.members_where(|member| member.since == failed && !member.is_adopted);
            let result = self.remove(created, Purpose::Delete(DeleteSettings::default())).await;
            result.and(self.report_adopted(written)).and(self.calls().save_ending(&self.record).await.map(drop))
        };
        self.into_report(result)
    }

    /// Names the objects that a first revision has found and changed. No revision says what they were before.
    fn report_adopted(&mut self, written: &[ObjectReport]) -> Result<(), Ending> {
        let changed = written.iter().filter(|report| report.change.is_some_and(|change| change != Change::Unchanged));
        let changed: BTreeSet<_> = changed.map(|report| report.object.object_key()).collect();
        let reason = "it was there before the release, and there is no revision to take it back to";
        let mut result = Ok(());
        for member in self.members_where(|member| member.is_adopted && changed.contains(&member.key())) {
            let verdict = if member.target(member.guess_resource()).has_pods() {
                Verdict::failed(reason)
            } else {
                Verdict::unjudged("it was left as it is").warn(WarningName::NotRolledBack, reason)
            };
            let report = self.report_on(&member, verdict);
            if !report.settled {
                result = Err(Ending::without_cause(Outcome::Failed));
            }
            self.objects.push(report);
        }
        result
    }
}

/// The deploy keeps its outcome and its evidence, whether or not the rollback has settled.
pub fn with_rollback(mut report: Report, rollback: Report, to: Option<u32>) -> Report {
    let remark = match (rollback.outcome, to) {
        (Outcome::Settled, Some(to)) => format!("rolled back to revision {to}"),
        (Outcome::Settled, None) => "what the revision created was deleted, unless it is named as kept".to_owned(),
        (outcome, Some(to)) => format!("NOT rolled back to revision {to} ({outcome})"),
        (outcome, None) => format!("NOT rolled back ({outcome})"),
    };
    report.add_to_cause(remark);
    if rollback.outcome == Outcome::Interrupted {
        report.outcome = Outcome::Interrupted;
    }
    if let Some(release) = &mut report.release {
        release.rollback = Some(rollback);
    }
    report
}
