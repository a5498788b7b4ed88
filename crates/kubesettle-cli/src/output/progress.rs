//! Progress as plain lines, for a log: one for each change, and a heartbeat while nothing changes.

use std::collections::HashSet;
use std::time::Duration;

use kubesettle::internal::counted;
use kubesettle::{Finding, ObjectRef, ObjectReport, State, Update};

use super::board::Board;
use super::example_pod::differ_only_in_pod;
use super::line::Line;
use super::names::Names;
use super::{failure, seconds, steps};

/// CI systems end a job that is silent for too long, and a person wants to know what it waits for.
pub const HEARTBEAT: Duration = Duration::from_secs(30);
const MAX_IN_HEARTBEAT: usize = 5;

pub struct ProgressLines {
    is_verbose: bool,
    /// The findings that have been printed, each with its object unless that is one of many Pods.
    printed_findings: HashSet<(Option<ObjectRef>, String)>,
    last_heartbeat: Duration,
}

pub fn with_elapsed(elapsed: Duration, text: &str) -> String {
    format!("{:>7}  {text}", seconds(elapsed))
}

/// A message names one pod as an example, and a change of that name does not deserve a line.
fn names_only_another_pod(board: &Board, report: &ObjectReport) -> bool {
    let Some(row) = board.get(&report.object) else { return false };
    row.state == report.state && differ_only_in_pod(row.example_pod.as_ref(), report.example_pod().as_ref())
}

impl ProgressLines {
    pub fn new(is_verbose: bool) -> Self {
        Self { is_verbose, printed_findings: HashSet::new(), last_heartbeat: Duration::ZERO }
    }

    /// `board` is as it was before the update.
    pub fn for_update(&mut self, update: &Update, board: &Board, names: &Names) -> Vec<String> {
        match update {
            Update::Written { object, change, .. } => vec![format!("{} {change}", names.of(object))],
            Update::Judged(report) if self.is_verbose => {
                vec![format!("{} ({})", names.with_verdict(report), report.basis)]
            }
            Update::Judged(report) if names_only_another_pod(board, report) => Vec::new(),
            Update::Judged(report) => vec![names.with_verdict(report)],
            Update::Notice { object: Some(object), message, .. } => vec![format!("{}: {message}", names.of(object))],
            Update::Notice { object: None, message, .. } => vec![message.clone()],
            Update::Step(step) => vec![steps::line(step)],
            Update::Stage { .. } => vec![update.to_string()],
            Update::Unselected { object, .. } => vec![format!("{}: no longer selected", names.of(object))],
            Update::Diagnosed { object, findings, .. } => {
                findings.iter().flat_map(|finding| self.for_finding(object, finding, names)).collect()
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

    /// A crash loop comes and goes with each restart, and is printed once.
    fn for_finding(&mut self, object: &ObjectRef, finding: &Finding, names: &Names) -> Vec<String> {
        let mut lines = vec![format!("{}: {}", names.of(object), finding.summary)];
        let mut key = finding.summary.clone();
        if self.is_verbose {
            lines.extend(failure::detail_lines(finding, "    ").iter().map(Line::to_plain_text));
            if finding.logs.is_some() {
                key += "\nwith logs";
            }
        }
        let owner = if object.kind == "Pod" { None } else { Some(object.clone()) };
        let is_new = self.printed_findings.insert((owner, key));
        if is_new { lines } else { Vec::new() }
    }

    /// Lists what has not settled yet, if a heartbeat is due.
    pub fn heartbeat(&mut self, board: &Board, names: &Names, elapsed: Duration) -> Vec<String> {
        if elapsed < self.last_heartbeat + HEARTBEAT {
            return Vec::new();
        }
        let beats = (elapsed - self.last_heartbeat).as_secs() / HEARTBEAT.as_secs();
        self.last_heartbeat += HEARTBEAT * u32::try_from(beats).unwrap_or(1);

        let (mut unsettled, settled) = board.sorted();
        let all = counted(unsettled.len() + settled.len(), "object");
        let failed = unsettled.extract_if(.., |row| row.state == State::Failed).count();
        if unsettled.is_empty() {
            let reason = board.notice.as_deref().unwrap_or("the cluster has not answered");
            return vec![format!("still waiting: {reason}")];
        }
        let failed = if failed > 0 { format!("; {failed} failed") } else { String::new() };
        let mut lines = vec![format!("still waiting for {} of {all}{failed}", unsettled.len())];
        for row in unsettled.iter().take(MAX_IN_HEARTBEAT) {
            let reason = row.findings.first().map_or(&row.message, |finding| &finding.summary);
            lines.push(format!("  {}: {reason}", names.of(&row.object)));
        }
        if unsettled.len() > MAX_IN_HEARTBEAT {
            lines.push(format!("  and {} more", unsettled.len() - MAX_IN_HEARTBEAT));
        }
        lines
    }
}
