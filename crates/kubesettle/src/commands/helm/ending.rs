//! What follows the outcome of a wait for Helm: the end of the user's command, and the part of the report about Helm.

use std::time::Duration;

use tokio::time::{Instant, timeout};

use super::follower::Follower;
use super::process::HelmProcess;
use super::standing::Wanted;
use super::stopping::reason_to_leave_running;
use crate::client::api::Discovery;
use crate::commands::operation::OnUpdate;
use crate::driver::Driver;
use crate::{HelmReport, Interrupt, Outcome, Report, Update};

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
                helm.was_stopped = self.stop(process, report, on_update).await;
                self.wait_for_end(process).await;
                self.update_cause(report, helm.was_stopped).await;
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

    /// Stops Helm if that is safe, and tells the user. Returns whether it was stopped.
    async fn stop(&self, process: &HelmProcess, report: &Report, on_update: &mut OnUpdate) -> bool {
        if report.outcome == Outcome::Failed {
            drop(timeout(TIME_TO_NOTICE, process.wait()).await);
        }
        if process.status().await.is_some() {
            return false;
        }
        self.read().await;
        let reason_to_leave = reason_to_leave_running(process, &*self.follower.known.lock().await, report);
        let was_stopped = reason_to_leave.is_none() && process.stop().await;
        let action = match reason_to_leave {
            Some(reason) => format!("Helm is not stopped, as {reason}"),
            None if was_stopped => "Helm has been told to stop".to_owned(),
            None => "Helm cannot be told to stop".to_owned(),
        };
        on_update(Update::notice(format!("the revision has not settled; {action}; waiting for it to end")));
        was_stopped
    }

    async fn wait_for_end(&self, process: &HelmProcess) {
        // The interrupt that has stopped Helm must not cut its rollback short.
        let was_interrupted = self.interrupt.is_triggered();
        tokio::select! {
            _ = timeout(self.limit, process.wait()) => {}
            () = self.interrupt.triggered(), if !was_interrupted => {}
        }
    }

    /// Replaces what the cause says of the revision with how it stands now.
    async fn update_cause(&self, report: &mut Report, was_stopped: bool) {
        let message = self.read().await;
        if message.is_some() && report.cause == self.follower.last_message().await {
            report.cause = None;
        }
        if was_stopped {
            report.add_to_cause("Helm was told to stop".to_owned());
        }
        if let Some(message) = message {
            report.add_to_cause(message);
        }
    }

    /// Reads the record again, and says how the revision stands.
    async fn read(&self) -> Option<String> {
        Some(timeout(READ_LIMIT, self.follower.read(&self.discovery)).await.ok()?.ok()?.verdict.message)
    }
}
