//! What follows the outcome of a wait for Helm: the end of the user's command, and the part of the report about Helm.

use std::time::Duration;

use tokio::time::{Instant, timeout};

use super::process::HelmProcess;
use super::stopping::reason_to_leave_running;
use super::verdict::WantedRevision;
use super::watcher::RecordWatcher;
use crate::client::api::Discovery;
use crate::commands::operation::OnUpdate;
use crate::driver::Driver;
use crate::{HelmReport, Interrupt, Outcome, Report, Update};

/// Helm gets this long to notice a failure itself. If it is stopped while it does, it rolls back twice.
const TIME_TO_NOTICE: Duration = Duration::from_secs(3);
/// The limit for each read of the record after the outcome.
const READ_LIMIT: Duration = Duration::from_secs(5);

pub struct AfterWait<'a> {
    watcher: &'a RecordWatcher,
    discovery: Discovery,
    interrupt: &'a Interrupt,
    /// How long Helm may go on after the outcome.
    limit: Duration,
}

impl<'a> AfterWait<'a> {
    pub fn new(watcher: &'a RecordWatcher, driver: &Driver, interrupt: &'a Interrupt) -> Self {
        Self { watcher, discovery: driver.discovery(), interrupt, limit: driver.timeout() }
    }

    pub async fn complete(self, report: &mut Report, on_update: &mut OnUpdate) {
        let began = Instant::now();
        let mut helm = HelmReport::default();
        let mut is_running = false;
        if let Some(process) = &self.watcher.process {
            if process.has_started().await && process.status().await.is_none() {
                helm.was_stopped = self.stop(process, report, on_update).await;
                self.wait_for_end(process).await;
                self.update_cause(report, helm.was_stopped).await;
                is_running = process.status().await.is_none();
            }
            helm.exit_code = process.status().await.and_then(|status| status.code());
        }

        let history = &self.watcher.history;
        let last_read = self.watcher.last_read.lock().await;
        helm.name = history.id.name.clone();
        helm.namespace = history.id.namespace.clone();
        helm.revision = if let WantedRevision::Seen { number, .. } = last_read.wanted { Some(number) } else { None };
        helm.status = last_read.wanted.find(&last_read.revisions).map(|revision| revision.status);
        if is_running {
            report.add_to_cause("Helm was left running".to_owned());
        } else if let Some(pending) = last_read.revisions.last().filter(|latest| latest.status.is_pending())
            && report.outcome != Outcome::Settled
        {
            report.add_to_cause(format!(
                "if no Helm is running, one was killed and has left revision {} pending, and Helm refuses the next \
                 upgrade until you run `{}`",
                pending.number,
                history.command_to_clear_pending(pending.number, &last_read.revisions)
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
        let reason_to_leave = reason_to_leave_running(process, &*self.watcher.last_read.lock().await, report);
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

    /// Replaces what the cause says of the revision with its current status.
    async fn update_cause(&self, report: &mut Report, was_stopped: bool) {
        let message = self.read().await;
        if message.is_some() && report.cause == self.watcher.last_message().await {
            report.cause = None;
        }
        if was_stopped {
            report.add_to_cause("Helm was told to stop".to_owned());
        }
        if let Some(message) = message {
            report.add_to_cause(message);
        }
    }

    /// Reads the record again, and returns the message about the revision.
    async fn read(&self) -> Option<String> {
        Some(timeout(READ_LIMIT, self.watcher.read(&self.discovery)).await.ok()?.ok()?.verdict.message)
    }
}
