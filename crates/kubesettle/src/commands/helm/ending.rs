//! What follows the outcome of a wait for Helm: the end of the user's command, and the part of the report about Helm.

use std::time::Duration;

use tokio::time::{Instant, timeout};

use super::follower::Follower;
use super::process::HelmProcess;
use super::standing::Wanted;
use crate::client::api::Discovery;
use crate::commands::operation::OnUpdate;
use crate::driver::Driver;
use crate::{HelmReport, HelmStatus, Interrupt, Outcome, Report, Update};

/// Helm gets this long to notice a failure itself. If it is stopped while it does, it rolls back twice.
const TIME_TO_NOTICE: Duration = Duration::from_secs(3);
/// The limit for each read of the record after the outcome.
const READ_LIMIT: Duration = Duration::from_secs(5);

pub struct Ending<'a> {
    follower: &'a Follower,
    discovery: Discovery,
    interrupt: &'a Interrupt,
    /// How long Helm may go on after the outcome.
    limit: Duration,
}

impl<'a> Ending<'a> {
    pub fn new(follower: &'a Follower, driver: &Driver, interrupt: &'a Interrupt) -> Self {
        Self { follower, discovery: driver.discovery(), interrupt, limit: driver.timeout() }
    }

    pub async fn complete(self, report: &mut Report, on_update: &mut OnUpdate) {
        let began = Instant::now();
        let mut helm = HelmReport::default();
        let mut is_running = false;
        if let Some(process) = &self.follower.process {
            if process.has_started().await && process.status().await.is_none() {
                helm.was_stopped = self.let_finish(process, report, on_update).await;
                is_running = process.status().await.is_none();
            }
            helm.exit_code = process.status().await.and_then(|status| status.code());
        }

        let history = &self.follower.history;
        let known = self.follower.known.lock().await;
        helm.name = history.id.name.clone();
        helm.namespace = history.id.namespace.clone();
        helm.revision = if let Wanted::Seen { number, .. } = known.wanted { Some(number) } else { None };
        helm.status = known.wanted.find(&known.revisions).map(|revision| revision.status);
        if is_running {
            report.add_to_cause("Helm was left running".to_owned());
        } else if let Some(pending) = known.revisions.last().filter(|latest| latest.status.is_pending())
            && report.outcome != Outcome::Settled
        {
            report.add_to_cause(format!(
                "if no Helm is running, one was killed and has left revision {} pending, and Helm refuses the next \
                 upgrade until you run `{}`",
                pending.number,
                history.way_out_of_pending(pending.number, &known.revisions)
            ));
        }
        report.helm = Some(Box::new(helm));
        report.elapsed += began.elapsed();
    }

    /// Stops Helm if that is of use, and waits for its end. Returns whether it was stopped.
    async fn let_finish(&self, process: &HelmProcess, report: &mut Report, on_update: &mut OnUpdate) -> bool {
        if report.outcome == Outcome::Failed {
            drop(timeout(TIME_TO_NOTICE, process.wait()).await);
        }
        let reason_to_leave = self.reason_not_to_stop(process, report.outcome).await;
        let was_stopped = reason_to_leave.is_none() && process.stop().await;
        if process.status().await.is_none() {
            let action = match reason_to_leave {
                Some(reason) => format!("Helm is not stopped, as {reason}"),
                None if was_stopped => "Helm has been told to stop".to_owned(),
                None => "Helm cannot be told to stop".to_owned(),
            };
            on_update(Update::notice(format!("the revision has not settled; {action}; waiting for it to end")));
            // The interrupt that has stopped Helm must not cut its rollback short.
            let was_interrupted = self.interrupt.is_triggered();
            tokio::select! {
                _ = timeout(self.limit, process.wait()) => {}
                () = self.interrupt.triggered(), if !was_interrupted => {}
            }
        }
        if report.outcome != Outcome::Unreachable
            && let Some(message) = self.look().await
        {
            report.cause = Some(if was_stopped { format!("Helm was told to stop; {message}") } else { message });
        }
        was_stopped
    }

    async fn reason_not_to_stop(&self, process: &HelmProcess, outcome: Outcome) -> Option<&'static str> {
        if outcome == Outcome::Unreachable {
            return Some("nothing is known against the revision");
        }
        self.look().await;
        let known = self.follower.known.lock().await;
        // After the signal, the upgrade's own wait goes on beside the rollback and ends once that has made the objects
        // ready. Helm 3.19 and 4.2 then go on with the hooks: see `releasingUpgrade` in `pkg/action/upgrade.go`.
        let would_run_hooks = process.may_roll_back && known.has_post_upgrade_hooks_ahead();
        match known.wanted.find(&known.revisions).map(|revision| revision.status) {
            Some(HelmStatus::PendingUpgrade) if would_run_hooks && outcome != Outcome::Interrupted => {
                Some("it would run the revision's post-upgrade hooks during a rollback")
            }
            Some(HelmStatus::PendingInstall | HelmStatus::PendingUpgrade) => None,
            Some(HelmStatus::PendingRollback) => Some("that would leave its rollback pending"),
            None if !matches!(known.wanted, Wanted::Seen { .. }) => None,
            _ => Some("it has already finished with the revision"),
        }
    }

    /// Reads the record again, and says how the revision stands.
    async fn look(&self) -> Option<String> {
        let ((_, message), _) = timeout(READ_LIMIT, self.follower.look(&self.discovery)).await.ok()?.ok()?;
        Some(message)
    }
}
