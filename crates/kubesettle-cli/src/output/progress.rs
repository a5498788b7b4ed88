//! Progress as plain lines, for a log. Each piece of news is printed once, and a heartbeat shows that the wait goes on.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use kubesettle::internal::counted;
use kubesettle::{Change, Finding, ObjectRef, ObjectReport, State, Update};

use super::board::{Board, Row};
use super::line::Line;
use super::names::Names;
use super::unsettled::Relevance;
use super::{failure, seconds, steps};

/// CI systems end a job that is silent for too long, and a person wants to know what it waits for.
pub const HEARTBEAT: Duration = Duration::from_secs(30);
const MAX_IN_HEARTBEAT: usize = 5;

pub struct ProgressLines {
    is_verbose: bool,
    /// The findings that have been printed, each with its object unless that is one of many Pods.
    printed_findings: HashSet<(Option<ObjectRef>, String)>,
    /// What has been printed about each object since it was last settled.
    printed: HashMap<ObjectRef, Printed>,
    last_heartbeat: Duration,
    /// The objects and reasons that the last heartbeat has listed.
    last_reasons: Vec<String>,
}

#[derive(Default)]
struct Printed {
    /// Without the name of the example pod, since a change of that name does not deserve a line.
    verdicts: HashSet<String>,
    /// Whether a finding has said what is wrong with its pods.
    has_finding: bool,
}

pub fn with_elapsed(elapsed: Duration, text: &str) -> String {
    format!("{:>7}  {text}", seconds(elapsed))
}

impl ProgressLines {
    pub fn new(is_verbose: bool) -> Self {
        Self {
            is_verbose,
            printed_findings: HashSet::new(),
            printed: HashMap::new(),
            last_heartbeat: Duration::ZERO,
            last_reasons: Vec::new(),
        }
    }

    /// `board` is as it was before the update.
    pub fn for_update(&mut self, update: &Update, board: &Board, names: &Names) -> Vec<String> {
        match update {
            Update::Written { change: Change::Unchanged, .. } if !self.is_verbose => Vec::new(),
            Update::Written { object, change, .. } => vec![format!("{} {change}", names.of(object))],
            Update::Judged(report) if self.is_verbose => {
                vec![format!("{} ({})", names.with_verdict(report), report.basis)]
            }
            Update::Judged(report) => self.for_verdict(report, board, names).into_iter().collect(),
            Update::Notice { object: Some(object), message, .. } => vec![format!("{}: {message}", names.of(object))],
            Update::Notice { object: None, message, .. } => vec![message.clone()],
            Update::Step(step) => vec![steps::line(step)],
            Update::Stage { .. } => {
                // A rollback judges the same objects afresh.
                self.printed.clear();
                vec![update.to_string()]
            }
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

    fn for_verdict(&mut self, report: &ObjectReport, board: &Board, names: &Names) -> Option<String> {
        if report.settled {
            // The results name an object that is ready at once.
            let has_lines = self.printed.remove(&report.object).is_some();
            let was_awaited =
                board.get(&report.object).is_some_and(|row| row.was_changed_or_in_progress && row.is_awaited());
            return if has_lines || was_awaited { Some(names.with_verdict(report)) } else { None };
        }
        // If it has done nothing but wait, the objects that it waits for have the lines that matter.
        if report.waits_for_others() && !self.printed.contains_key(&report.object) {
            return None;
        }
        let printed = self.printed.entry(report.object.clone()).or_default();
        let (message, key) = match report.example_pod() {
            // A broken pod's state changes with each restart and each back-off, and its cause does not.
            Some(example) if printed.has_finding => (example.summary.clone(), example.summary),
            Some(example) => {
                printed.verdicts.insert(format!("{}: {}", report.state, example.summary));
                (report.message.clone(), format!("{}; {}", example.summary, example.reason))
            }
            None => (report.message.clone(), report.message.clone()),
        };
        let is_new = printed.verdicts.insert(format!("{}: {key}", report.state));
        if is_new { Some(format!("{} {}: {message}", names.of(&report.object), report.state)) } else { None }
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
        if !finding.pods.is_empty() && !self.is_verbose {
            self.printed.entry(object.clone()).or_default().has_finding = true;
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
        let headline = format!("still waiting for {} of {all}{failed}", unsettled.len());
        let reasons = reasons(&unsettled, names);
        if reasons == self.last_reasons {
            return vec![format!("{headline}, for the same reasons")];
        }
        self.last_reasons.clone_from(&reasons);
        [vec![headline], reasons].concat()
    }
}

/// `unsettled` has the most relevant first. Objects that only wait are named if there are no others.
fn reasons(unsettled: &[&Row], names: &Names) -> Vec<String> {
    let named = match unsettled.partition_point(|row| row.relevance() < Relevance::WaitsForOthers) {
        0 => unsettled.len().min(MAX_IN_HEARTBEAT),
        in_progress => in_progress.min(MAX_IN_HEARTBEAT),
    };
    let mut lines = Vec::new();
    for row in &unsettled[..named] {
        let reason = row.findings.first().map_or(&row.message, |finding| &finding.summary);
        lines.push(format!("  {}: {reason}", names.of(&row.object)));
    }
    if unsettled.len() > named {
        lines.push(format!("  and {} more", unsettled.len() - named));
    }
    lines
}
