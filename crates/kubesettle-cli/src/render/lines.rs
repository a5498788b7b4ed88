//! Progress as plain lines, for a log: one for each change, and a heartbeat while nothing does.

use std::collections::HashSet;
use std::time::Duration;

use kubesettle::internal::counted;
use kubesettle::{Finding, ObjectRef, ObjectReport, State, Update};

use super::board::{Board, Row};
use super::text::seconds;
use super::{Names, failure, steps};

/// CI systems end a job that is silent for too long, and a person wants to know what it waits for.
pub const HEARTBEAT: Duration = Duration::from_secs(30);
const MAX_IN_HEARTBEAT: usize = 5;

#[derive(Default)]
pub struct Lines {
    pub is_verbose: bool,
    /// The findings that have been told, each with its object unless that is one of many Pods.
    told: HashSet<(Option<ObjectRef>, String)>,
    last_heartbeat: Duration,
}

pub fn stamped(elapsed: Duration, text: &str) -> String {
    format!("{:>7}  {text}", seconds(elapsed))
}

/// A message names one pod as an example, and which one that is does not deserve a line.
fn names_only_another_pod(row: &Row, report: &ObjectReport) -> bool {
    fn around_the_name(message: &str) -> Option<(&str, &str)> {
        let (counts, remark) = message.split_once("; pod ")?;
        Some((counts, remark.split_once(' ')?.1))
    }
    row.state == report.state
        && around_the_name(&row.message).is_some_and(|it| Some(it) == around_the_name(&report.message))
}

impl Lines {
    /// `board` is as it was before the update.
    pub fn of(&mut self, update: &Update, board: &Board, names: &Names) -> Vec<String> {
        match update {
            Update::Written { object, change, .. } => vec![format!("{} {change}", names.of(object))],
            Update::Judged(report) if self.is_verbose => vec![format!("{} ({})", names.verdict(report), report.basis)],
            Update::Judged(report)
                if board.get(&report.object).is_some_and(|row| names_only_another_pod(row, report)) =>
            {
                Vec::new()
            }
            Update::Judged(report) => vec![names.verdict(report)],
            Update::Notice { object: Some(object), message: text, .. } => vec![format!("{}: {text}", names.of(object))],
            Update::Notice { object: None, message: text, .. } => vec![text.clone()],
            Update::Step(step) => vec![steps::line(step)],
            Update::Unselected { object, .. } => vec![format!("{}: no longer selected", names.of(object))],
            Update::Diagnosed { object, findings, .. } => {
                findings.iter().flat_map(|it| self.finding(object, it, names)).collect()
            }
            Update::Logged { logs, .. } => {
                logs.lines.iter().map(|line| format!("{}/{} | {line}", logs.pod, logs.container)).collect()
            }
            Update::Pods(object, pods) if self.is_verbose && object.kind != "Pod" => {
                let changed = pods.iter().filter(|pod| board.get(object).is_none_or(|row| !row.pods.contains(pod)));
                changed.map(|pod| format!("{}: {}", names.of(object), pod.text)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// A crash loop comes and goes with each restart, and is told once.
    fn finding(&mut self, object: &ObjectRef, finding: &Finding, names: &Names) -> Vec<String> {
        let mut lines = vec![format!("{}: {}", names.of(object), finding.summary)];
        let mut key = finding.summary.clone();
        if self.is_verbose {
            lines.extend(failure::details(finding).into_iter().map(|line| format!("    {line}")));
            key += if finding.logs.is_some() { "\nwith logs" } else { "" };
        }
        let is_new = self.told.insert(((object.kind != "Pod").then(|| object.clone()), key));
        if is_new { lines } else { Vec::new() }
    }

    /// What is still awaited, if it is time to say.
    pub fn heartbeat(&mut self, board: &Board, names: &Names, elapsed: Duration) -> Vec<String> {
        if elapsed < self.last_heartbeat + HEARTBEAT {
            return Vec::new();
        }
        self.last_heartbeat +=
            HEARTBEAT * u32::try_from((elapsed - self.last_heartbeat).as_secs() / HEARTBEAT.as_secs()).unwrap_or(1);
        let (mut awaited, settled) = board.sorted();
        let all = counted(awaited.len() + settled.len(), "object");
        let failed = awaited.extract_if(.., |row| row.state == State::Failed).count();
        let failed = if failed > 0 { format!("; {failed} failed") } else { String::new() };
        if awaited.is_empty() {
            return vec![format!(
                "still waiting: {}",
                board.notice.as_deref().unwrap_or("the cluster has not answered")
            )];
        }
        let rows = awaited.iter().take(MAX_IN_HEARTBEAT).map(|row| {
            let reason = row.findings.first().map_or(&row.message, |finding| &finding.summary);
            format!("  {}: {reason}", names.of(&row.object))
        });
        let rest = awaited
            .len()
            .checked_sub(MAX_IN_HEARTBEAT)
            .filter(|rest| *rest > 0)
            .map(|rest| format!("  and {rest} more"));
        [format!("still waiting for {} of {all}{failed}", awaited.len())].into_iter().chain(rows).chain(rest).collect()
    }
}
