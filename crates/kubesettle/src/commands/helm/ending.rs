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
        let was_stopped = self.should_stop(report.outcome).await && process.stop().await;
        if process.status().await.is_none() {
            let action = if was_stopped { "has been told to stop" } else { "is still at work" };
            on_update(Update::notice(format!(
                "the revision has not settled, and Helm {action}; waiting for it to end"
            )));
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

    /// Only `helm install` and `helm upgrade` handle the signal. It would kill `helm rollback` and leave it pending.
    async fn should_stop(&self, outcome: Outcome) -> bool {
        // That we cannot read the cluster says nothing of the release.
        if outcome == Outcome::Unreachable {
            return false;
        }
        self.look().await;
        let known = self.follower.known.lock().await;
        match known.wanted.find(&known.revisions) {
            Some(revision) => matches!(revision.status, HelmStatus::PendingInstall | HelmStatus::PendingUpgrade),
            None => !matches!(known.wanted, Wanted::Seen { .. }),
        }
    }

    /// Reads the record again, and says how the revision stands.
    async fn look(&self) -> Option<String> {
        let ((_, message), _) = timeout(READ_LIMIT, self.follower.look(&self.discovery)).await.ok()?.ok()?;
        Some(message)
    }
}
