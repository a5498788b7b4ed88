//! `apply --release`, `rollback` and `delete --release`: changes to a named set of objects, under its lock.
//!
//! | module | job |
//! | --- | --- |
//! | `locking` | Takes the release's Lease, and gives it up |
//! | `deploy` | The stages of a new revision |
//! | `rollback` | Goes back to an earlier one, or deletes what a failed first revision has created |
//! | `uninstall` | The stages of a deletion |
//! | `change_set` | What a revision writes and what it drops, as a pure value |
//! | `writing` | Carries out the writes of one event, and the delete policies of its hooks |
//! | `stuck_pods` | Deletes the pods that keep a StatefulSet from going back |
//! | `decision` | Whether one member may be deleted |
//! | `removal` | Deletes the members that may be |
//! | `calls` | Asks the driver for the record and the manifests |
//!
//! One rule makes a killed run harmless: an object is in the stored record before it is written, and leaves the record
//! only once it has gone or is someone else's.

mod calls;
pub mod change_set;
pub mod decision;
mod deploy;
mod locking;
mod removal;
mod rollback;
mod stuck_pods;
mod uninstall;
mod writing;

use std::time::Duration;

use self::calls::Calls;
use crate::commands::apply::stale_config::StaleConfig;
use crate::session::{Ending, Session, Settings};
use crate::task::release::record::Record;
use crate::task::release::{ReleaseAction, ReleaseSpec};
use crate::{ObjectReport, Outcome, ReleaseReport, Report, Stage, StageReport, Update};

/// `plan_check` is that of a plan which names the pods on old configuration only after its last step.
pub async fn release(session: &Session, spec: ReleaseSpec, plan_check: Option<StaleConfig>) -> Report {
    let work = || async {
        let record = Calls::new(session, &spec).load().await?;
        let release = Release { plan_check: plan_check.clone(), ..Release::new(session, &spec, record) };
        Ok(match &spec.action {
            ReleaseAction::Deploy(settings) => release.deploy(settings).await,
            ReleaseAction::Rollback { to, settings } => release.roll_back(*to, settings).await,
            ReleaseAction::Delete { settings, runs_hooks } => release.uninstall(*settings, *runs_hooks).await,
        })
    };
    let result = if spec.is_dry_run() { work().await } else { locking::with_lock(session, &spec, work).await };
    result.unwrap_or_else(|ending| Release::new(session, &spec, Record::default()).into_report(Err(ending)))
}

/// One change to a release. The rollback after a failure is a change of its own.
///
/// A method that returns an [`Ending`] as its error has ended the change.
struct Release<'a> {
    session: Session,
    spec: &'a ReleaseSpec,
    /// The record with the changes that have yet to be saved.
    record: Record,
    /// The revision that this change has added.
    revision: Option<u32>,
    rollback_to: Option<u32>,
    stages: Vec<StageReport>,
    objects: Vec<ObjectReport>,
    plan_check: Option<StaleConfig>,
}

impl<'a> Release<'a> {
    fn new(session: &Session, spec: &'a ReleaseSpec, record: Record) -> Self {
        let session = session.clone();
        Self {
            session,
            spec,
            record,
            revision: None,
            rollback_to: None,
            stages: Vec::new(),
            objects: Vec::new(),
            plan_check: None,
        }
    }

    fn calls(&self) -> Calls<'a> {
        Calls::new(&self.session, self.spec)
    }

    /// A session for a stage that starts now.
    fn stage_session(&self) -> Session {
        self.session.with_settings(self.session.settings().clone())
    }

    /// Gives the stages that follow at least this long. The failure that they follow may have used up the timeout.
    fn allow_at_least(&mut self, limit: Duration) {
        let settings = self.session.settings();
        let deadline = settings.deadline.max(self.session.now().moment + limit);
        self.session = self.session.with_settings(Settings { deadline, ..settings.clone() });
    }

    async fn save(&mut self) -> Result<(), Ending> {
        if !self.spec.is_dry_run() {
            self.record = self.calls().save(&self.record).await?;
        }
        Ok(())
    }

    fn begin_stage(&self, stage: Stage) {
        self.announce(StageReport { stage, outcome: None });
    }

    fn end_stage(&mut self, stage: Stage, result: &Result<(), Ending>) {
        let outcome = result.as_ref().err().map_or(Outcome::Settled, |ending| ending.outcome);
        let report = StageReport { stage, outcome: Some(outcome) };
        self.announce(report);
        self.stages.push(report);
    }

    fn announce(&self, stage: StageReport) {
        self.session.notify(Update::Stage { release: self.spec.id.name.clone(), revision: self.revision, stage });
    }

    fn notify(&self, notice: String) {
        self.session.notify(Update::notice(notice));
    }

    fn into_report(self, result: Result<(), Ending>) -> Report {
        let release = ReleaseReport {
            name: self.spec.id.name.clone(),
            namespace: self.spec.id.namespace.clone(),
            revision: self.revision,
            rollback_to: self.rollback_to,
            stages: self.stages,
            rollback: None,
            notes: None,
        };
        let ending = result.err().unwrap_or(Ending::without_cause(Outcome::Settled));
        Report { release: Some(Box::new(release)), ..ending.into_report(self.objects, None) }
    }
}

/// How a stage that has ended with this report ends the change, if it does.
fn result_of(report: &Report) -> Result<(), Ending> {
    match report.outcome {
        Outcome::Settled => Ok(()),
        outcome => Err(Ending { outcome, cause: report.cause.clone() }),
    }
}
