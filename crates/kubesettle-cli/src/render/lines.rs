//! Progress as plain lines, for a log: one for each change, and a heartbeat while nothing does.

use std::collections::HashSet;
use std::time::Duration;

use kubesettle::internal::counted;
use kubesettle::{Finding, ObjectRef, Update};

use super::board::Board;
use super::text::seconds;
use super::{Names, failure};

/// CI systems end a job that is silent for too long, and a person wants to know what it waits for.
pub const HEARTBEAT: Duration = Duration::from_secs(30);
const MOST_IN_HEARTBEAT: usize = 5;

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

impl Lines {
    /// `board` is as it was before the update.
    pub fn of(&mut self, update: &Update, board: &Board, names: &Names) -> Vec<String> {
        match update {
            Update::Written(object, change) => vec![format!("{} {change}", names.of(object))],
            Update::Judged(report) if self.is_verbose => vec![format!("{} ({})", names.verdict(report), report.basis)],
            Update::Judged(report) => vec![names.verdict(report)],
            Update::Notice(Some(object), text) => vec![format!("{}: {text}", names.of(object))],
            Update::Notice(None, text) => vec![text.clone()],
            Update::Unselected(object) => vec![format!("{}: no longer selected", names.of(object))],
            Update::Diagnosed(object, findings) => {
                findings.iter().flat_map(|it| self.finding(object, it, names)).collect()
            }
            Update::Logged(_, logs) => {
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
        let (awaited, settled) = board.sorted();
        if awaited.is_empty() {
            return vec![format!(
                "still waiting: {}",
                board.notice.as_deref().unwrap_or("the cluster has not answered")
            )];
        }
        let all = counted(awaited.len() + settled.len(), "object");
        let rows = awaited.iter().take(MOST_IN_HEARTBEAT).map(|row| {
            let reason = row.findings.first().map_or(&row.message, |finding| &finding.summary);
            format!("  {}: {reason}", names.of(&row.object))
        });
        let rest = awaited
            .len()
            .checked_sub(MOST_IN_HEARTBEAT)
            .filter(|rest| *rest > 0)
            .map(|rest| format!("  and {rest} more"));
        [format!("still waiting for {} of {all}", awaited.len())].into_iter().chain(rows).chain(rest).collect()
    }
}
