//! Plain lines: progress and the reasons for a failure on stderr, and the results on stdout.

mod kubectl;
mod results;
mod terminal;

use std::collections::HashMap;
use std::time::Instant;

use kubesettle::{ObjectRef, ObjectReport, Outcome, Report, State, Update};

use self::terminal::note;
use crate::args::{DryRun, Format};
use crate::{Exit, Stop};

/// Which lines stdout gets.
#[derive(Clone, Copy)]
pub enum Style {
    /// Each object's change and state.
    Plain { is_dry_run: bool },
    /// Each object's state, with its reason.
    Status,
    /// Those of `kubectl wait`, with this many conditions.
    Met { conditions: usize },
    /// Those of `kubectl rollout status`.
    RolledOut,
    /// Those of `kubectl delete`.
    Deleted { is_forced: bool, dry_run: DryRun },
}

impl Style {
    pub fn is_drop_in(self) -> bool {
        matches!(self, Self::Met { .. } | Self::RolledOut)
    }

    fn has_waited(self) -> bool {
        !matches!(
            self,
            Self::Status
                | Self::Plain { is_dry_run: true }
                | Self::Deleted { dry_run: DryRun::Client | DryRun::Server, .. }
        )
    }
}

pub struct Printer {
    began: Instant,
    /// The namespace that goes without saying.
    namespace: String,
    style: Style,
    format: Option<Format>,
    /// The last of kubectl's lines for each workload.
    rollout_lines: HashMap<ObjectRef, String>,
}

impl Printer {
    pub fn new(namespace: &str, style: Style, format: Option<Format>) -> Self {
        Self { began: Instant::now(), namespace: namespace.to_owned(), style, format, rollout_lines: HashMap::new() }
    }

    pub fn progress(&mut self, update: &Update) {
        let text = match update {
            Update::Written(object, change) => format!("{} {change}", self.name(object)),
            Update::Judged(_) if matches!(self.style, Style::Status) => return,
            Update::Judged(report) => {
                self.rollout_progress(report);
                self.verdict(report)
            }
            Update::Notice(Some(object), text) => format!("{}: {text}", self.name(object)),
            Update::Notice(None, text) => text.clone(),
            _ => return,
        };
        note(&format!("{:>7}  {text}", self.elapsed()));
    }

    /// The line that announces a success is kept for the end, since readiness can still be taken back.
    fn rollout_progress(&mut self, report: &ObjectReport) {
        let is_due = matches!(self.style, Style::RolledOut)
            && self.format.is_none()
            && !report.settled
            && report.state != State::Failed;
        if let Some(line) = is_due.then(|| kubectl::rollout(report)).flatten()
            && self.rollout_lines.insert(report.object.clone(), line.clone()).as_ref() != Some(&line)
        {
            terminal::result(&line);
        }
    }

    pub fn conclude(&self, report: &Report) -> Result<Exit, Stop> {
        self.results(report)?;
        for object in &report.objects {
            for warning in &object.warnings {
                note(&format!("warning [{}]: {}: {}", warning.name, self.name(&object.object), warning.message));
            }
        }
        self.summary(report);
        Ok(match report.outcome {
            Outcome::Settled => Exit::Settled,
            Outcome::TimedOut | Outcome::Unsettled if !self.style.is_drop_in() => Exit::NotYet,
            Outcome::Unreachable => Exit::Unreachable,
            _ => Exit::Failed,
        })
    }

    fn summary(&self, report: &Report) {
        let headline = match (report.outcome, &report.cause) {
            (Outcome::Settled, _) if self.style.has_waited() => return note(&format!("settled in {}", self.elapsed())),
            (Outcome::Settled, _) => return,
            // The cause says it all, and would only be repeated for each object.
            (Outcome::Unreachable, Some(cause)) => return note(&format!("error: {cause}")),
            (Outcome::Unreachable, None) => "cannot read the cluster".to_owned(),
            // Each line of a status has its reason.
            (_, None) if matches!(self.style, Style::Status) && self.format.is_none() => return,
            (Outcome::Unsettled, _) => "not settled".to_owned(),
            (Outcome::TimedOut, _) => format!("timed out after {}", self.elapsed()),
            _ => format!("failed after {}", self.elapsed()),
        };
        note(&report.cause.iter().fold(format!("error: {headline}"), |headline, cause| format!("{headline}: {cause}")));

        // The failures come last, where a long log ends.
        let mut unsettled: Vec<_> = report.objects.iter().filter(|object| !object.settled).collect();
        unsettled.sort_by_key(|object| (object.state == State::Failed, object.state != State::Unknown));
        for object in unsettled {
            let place = object.location.as_ref().map(|location| format!(" ({location})")).unwrap_or_default();
            note(&format!("  {}{place}: {}", self.name(&object.object), object.message));
        }
    }

    fn verdict(&self, report: &ObjectReport) -> String {
        format!("{} {}{}: {}", self.name(&report.object), report.state, warning_names(report), report.message)
    }

    fn name(&self, object: &ObjectRef) -> String {
        match &object.namespace {
            Some(namespace) if *namespace != self.namespace => format!("{object} in {namespace}"),
            _ => object.to_string(),
        }
    }

    fn elapsed(&self) -> String {
        format!("{:.1}s", self.began.elapsed().as_secs_f64())
    }
}

fn warning_names(object: &ObjectReport) -> String {
    let mut names: Vec<_> = object.warnings.iter().map(|warning| format!(" [{}]", warning.name)).collect();
    names.dedup();
    names.concat()
}

/// The later lines quote the input, and get a margin so that none of it can start a line.
pub fn input_error(message: &str) {
    for (index, line) in message.split('\n').enumerate() {
        note(&format!("{}{line}", if index == 0 { "error: " } else { "  | " }));
    }
}
