//! Lays out the live view, and the summary that stays in its place.

use std::time::Duration;

use kubesettle::internal::{PodLineState, counted};
use kubesettle::{Change, ObjectReport, Report, State};

use super::board::{Board, Row};
use super::example_pod::short_message;
use super::line::{BAD, BOLD, BUSY, FAINT, GOOD, Line, PLAIN};
use super::names::Names;
use super::screen::Size;
use super::seconds;
use super::unsettled::Relevance::WaitsForOthers;

const SPINNER: [&str; 4] = ["|", "/", "-", "\\"];
/// With more objects than this, the summary names only the pruned and the notably slow objects. It also names the changed
/// objects, unless they too exceed this number.
const MAX_IN_SUMMARY: usize = 15;
const NOTABLY_LONGER: Duration = Duration::from_secs(1);

/// The symbol before an object. Each differs in shape, so that nothing is lost without colour.
#[derive(Clone, Copy)]
enum Symbol {
    Failed,
    Settled,
    SettledWithWarning,
    Unsettled,
    UnsettledWithProblem,
}

impl Symbol {
    fn of(state: State, is_settled: bool, has_problem: bool) -> Self {
        match (is_settled, has_problem) {
            _ if state == State::Failed => Self::Failed,
            (true, false) => Self::Settled,
            (true, true) => Self::SettledWithWarning,
            (false, false) => Self::Unsettled,
            (false, true) => Self::UnsettledWithProblem,
        }
    }

    fn line(self) -> Line {
        let (style, text) = match self {
            Self::Failed => (BAD, "✗ "),
            Self::Settled => (GOOD, "✓ "),
            Self::SettledWithWarning => (BUSY, "? "),
            Self::Unsettled => (BUSY, "• "),
            Self::UnsettledWithProblem => (BAD, "! "),
        };
        Line::default().and(style, text)
    }
}

pub fn frame(board: &Board, names: &Names, elapsed: Duration, size: Size) -> Vec<Line> {
    let (unsettled, settled) = board.sorted();
    let spinner = SPINNER[(elapsed.as_millis() / 200 % 4) as usize];
    let headline = match (unsettled.len() + settled.len(), &board.notice) {
        (0, Some(notice)) => notice.clone(),
        (0, None) => "reading the cluster".to_owned(),
        (all, _) => format!("{} of {} settled", settled.len(), counted(all, "object")),
    };
    let stage = board.stage.map(|stage| format!("{stage}: ")).unwrap_or_default();
    let mut lines =
        vec![Line::default().and(FAINT, spinner).and(BOLD, &format!(" {}  {stage}{headline}", seconds(elapsed)))];

    // Rows go first to the objects that are in progress, then to their details, then to the objects that wait for them,
    // and last to those that have settled. An object that was ready from the start is only counted.
    let (active, waiting) = unsettled.split_at(unsettled.partition_point(|row| row.relevance() < WaitsForOthers));
    let finished = settled.iter().filter(|row| row.was_changed_or_in_progress || row.has_warnings);
    let others: Vec<_> = waiting.iter().chain(finished).copied().collect();
    let all = unsettled.len() + settled.len();

    let rows = size.rows.saturating_sub(1);
    let footer_rows = usize::from(active.len() < all || active.len() > rows);
    let shown_active = &active[..active.len().min(rows.saturating_sub(footer_rows))];
    let wanted_details: Vec<_> = shown_active.iter().map(|row| row.findings.len() + row.pods.len()).collect();
    let detail_rows = distribute(rows.saturating_sub(footer_rows + shown_active.len()), &wanted_details);
    let rows_left = rows.saturating_sub(shown_active.len() + detail_rows.iter().sum::<usize>());
    let is_all_shown = shown_active.len() + others.len() == all && others.len() <= rows_left;
    let other_rows = if is_all_shown { rows_left } else { rows_left.saturating_sub(1) };
    let shown_others = &others[..others.len().min(other_rows)];

    let name_widths = shown_active.iter().chain(shown_others).map(|row| names.of(&row.object).len());
    let name_columns = name_widths.max().unwrap_or_default().min(size.columns / 2);
    for (row, rows) in shown_active.iter().zip(detail_rows) {
        lines.push(object_line(row, names, name_columns));
        lines.extend(detail_lines(row, rows));
    }
    lines.extend(shown_others.iter().map(|row| object_line(row, names, name_columns)));
    if !is_all_shown {
        let shown_waiting = shown_others.len().min(waiting.len());
        let shown_settled = shown_others.len() - shown_waiting;
        lines.push(footer(unsettled.len() - shown_active.len() - shown_waiting, settled.len() - shown_settled));
    }
    lines.truncate(size.rows);
    lines
}

fn object_line(row: &Row, names: &Names, name_columns: usize) -> Line {
    let name = format!("{:name_columns$}  ", truncate_start(&names.of(&row.object), name_columns));
    let has_problem = row.has_warnings || !row.findings.is_empty();
    let line = Symbol::of(row.state, row.settled_after.is_some(), has_problem).line();
    match row.settled_after {
        Some(after) => line.and(PLAIN, &name).and(FAINT, &format!("{}  {}", seconds(after), row.message)),
        None => line.and(BOLD, &name).and(PLAIN, short_message(&row.message, row.example_pod.as_ref(), &row.findings)),
    }
}

/// Counts the objects that did not fit.
fn footer(unsettled: usize, settled: usize) -> Line {
    let mut counts = Vec::new();
    if unsettled > 0 {
        counts.push(format!("{unsettled} more unsettled"));
    }
    if settled > 0 {
        counts.push(format!("{settled} more settled"));
    }
    Line::default().and(FAINT, &format!("… {}", counts.join(", ")))
}

/// Names differ most at their end, so the kind at the start is what is cut.
fn truncate_start(name: &str, columns: usize) -> String {
    match name.chars().count().saturating_sub(columns) {
        0 => name.to_owned(),
        excess => ['…'].into_iter().chain(name.chars().skip(excess + 1)).collect(),
    }
}

/// Gives out the rows one at a time, to each object that wants more.
fn distribute(mut rows: usize, wanted: &[usize]) -> Vec<usize> {
    let mut given = vec![0; wanted.len()];
    while rows > 0 && given != wanted {
        for (given, wanted) in given.iter_mut().zip(wanted) {
            if rows > 0 && *given < *wanted {
                *given += 1;
                rows -= 1;
            }
        }
    }
    given
}

/// An object's findings and then its pods, in at most so many rows.
fn detail_lines(row: &Row, rows: usize) -> Vec<Line> {
    let mut details = Vec::new();
    for finding in row.findings.iter().take(rows) {
        match finding.pods.len() {
            0 | 1 => details.push((BAD, finding.summary.clone())),
            pods => details.push((BAD, format!("{} ({pods} pods)", finding.summary))),
        }
    }

    let pod_rows = rows.saturating_sub(row.findings.len());
    let shown_count = if row.pods.len() <= pod_rows { row.pods.len() } else { pod_rows.saturating_sub(1) };
    let (shown, hidden) = row.pods.split_at(shown_count);
    for pod in shown {
        let style = match pod.state {
            PodLineState::Troubled => BAD,
            PodLineState::Busy => PLAIN,
            PodLineState::Leaving => FAINT,
            PodLineState::Ready => GOOD,
        };
        details.push((style, pod.text.clone()));
    }
    let hidden_pods = hidden.iter().map(|line| line.pods).sum();
    if pod_rows > 0 && hidden_pods > 0 {
        let noun = if shown.is_empty() { "pod" } else { "more pod" };
        details.push((FAINT, format!("… {}", counted(hidden_pods, noun))));
    }

    let mut lines = Vec::new();
    for (index, (style, text)) in details.iter().enumerate() {
        let branch = if index + 1 < details.len() { "  ├ " } else { "  └ " };
        lines.push(Line::default().and(FAINT, branch).and(*style, text));
    }
    lines
}

/// Each object that settled, with the time that it took. The others are in the report of the failure.
pub fn summary(report: &Report, names: &Names) -> Vec<Line> {
    let mut settled: Vec<_> = report.objects.iter().filter(|object| object.settled).collect();
    let mut lines = Vec::new();
    if settled.len() > MAX_IN_SUMMARY {
        settled.sort_by_key(|object| object.settled_after);
        let usual = settled[settled.len() - MAX_IN_SUMMARY].settled_after.map(|after| after + NOTABLY_LONGER);
        let is_changed = |object: &ObjectReport| object.change.is_some_and(|change| change != Change::Unchanged);
        let has_few_changes = settled.iter().filter(|object| is_changed(object)).count() <= MAX_IN_SUMMARY;
        let is_usual = |object: &mut &ObjectReport| {
            let is_named = object.change == Some(Change::Pruned) || (has_few_changes && is_changed(object));
            object.settled_after <= usual && !is_named
        };
        let quick: Vec<_> = settled.extract_if(.., is_usual).collect();
        let within = seconds(quick.last().and_then(|object| object.settled_after).unwrap_or_default());
        if !quick.is_empty() {
            let count = counted(quick.len(), "object");
            lines.push(Symbol::Settled.line().and(PLAIN, &format!("{count}, within {within}")));
        }
    }
    let widest = settled.iter().map(|object| names.of(&object.object).len()).max().unwrap_or_default();
    for object in settled {
        let after = object.settled_after.map(seconds).unwrap_or_default();
        let change = object.change.map(|change| format!("{change}; ")).unwrap_or_default();
        let line = Symbol::of(object.state, object.settled, !object.warnings.is_empty())
            .line()
            .and(PLAIN, &format!("{:widest$}  {after:>6}  ", names.of(&object.object)))
            .and(FAINT, &format!("{change}{}", object.message));
        lines.push(line);
    }
    lines
}
