//! Lays out the live view, and the summary that stays in its place.

use std::time::Duration;

use anstyle::{AnsiColor, Style};
use kubesettle::internal::{Standing, counted};
use kubesettle::{ObjectReport, Report, State};

use super::Names;
use super::board::{Board, Row};
use super::failure::brief;
use super::screen::Size;
use super::terminal::Line;
use super::text::seconds;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const BAD: Style = AnsiColor::Red.on_default();
const GOOD: Style = AnsiColor::Green.on_default();
const BUSY: Style = AnsiColor::Yellow.on_default();

const SPINNER: [&str; 4] = ["|", "/", "-", "\\"];
/// Of more objects than this, the summary names only those that took notably longer than the rest.
const MAX_IN_SUMMARY: usize = 15;
const NOTABLY_LONGER: Duration = Duration::from_secs(1);

/// Each mark differs in shape, so that nothing is lost without colour.
fn mark(state: State, is_settled: bool, has_doubt: bool) -> Line {
    let (style, mark) = match (state, is_settled, has_doubt) {
        (State::Failed, ..) => (BAD, "✗ "),
        (_, true, false) => (GOOD, "✓ "),
        (_, true, true) => (BUSY, "? "),
        (_, false, true) => (BAD, "! "),
        (_, false, false) => (BUSY, "• "),
    };
    Line::default().and(style, mark)
}

pub fn frame(board: &Board, names: &Names, elapsed: Duration, room: Size) -> Vec<Line> {
    let (awaited, settled) = board.sorted();
    let spinner = SPINNER[(elapsed.as_millis() / 200 % 4) as usize];
    let headline = match (awaited.len() + settled.len(), &board.notice) {
        (0, Some(notice)) => notice.clone(),
        (0, None) => "reading the cluster".to_owned(),
        (all, _) => format!("{} of {} settled", settled.len(), counted(all, "object")),
    };
    let mut lines = vec![Line::default().and(FAINT, spinner).and(BOLD, &format!(" {}  {headline}", seconds(elapsed)))];

    // Rows go first to what is awaited, then to the details of that, and last to what has settled.
    let rows = room.rows.saturating_sub(1);
    let footer = usize::from(!settled.is_empty() || awaited.len() > rows);
    let shown = &awaited[..awaited.len().min(rows.saturating_sub(footer))];
    let shares = share(rows.saturating_sub(footer + shown.len()), shown.iter().map(|row| detail_count(row)).collect());
    let left = rows.saturating_sub(shown.len() + shares.iter().sum::<usize>());
    let is_all_shown = shown.len() == awaited.len() && settled.len() <= left;
    let done = &settled[..if is_all_shown { settled.len() } else { left.saturating_sub(1).min(settled.len()) }];

    let widest = shown.iter().chain(done).map(|row| names.of(&row.object).len()).max().unwrap_or_default();
    let name_columns = widest.min(room.columns / 2);
    let head = |row: &Row| {
        let name = format!("{:name_columns$}  ", end_of(&names.of(&row.object), name_columns));
        let has_doubt = row.has_warnings || !row.findings.is_empty();
        let line = mark(row.state, row.settled_after.is_some(), has_doubt);
        match row.settled_after {
            Some(after) => line.and(PLAIN, &name).and(FAINT, &format!("{}  {}", seconds(after), row.message)),
            None => line.and(BOLD, &name).and(PLAIN, brief(&row.message, &row.findings)),
        }
    };
    for (row, share) in shown.iter().zip(shares) {
        lines.push(head(row));
        lines.extend(details(row, share));
    }
    lines.extend(done.iter().map(|row| head(row)));
    if !is_all_shown {
        let hidden = [(awaited.len() - shown.len(), "awaited"), (settled.len() - done.len(), "settled")];
        let hidden = hidden.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} more {what}"));
        lines.push(Line::default().and(FAINT, &format!("… {}", hidden.collect::<Vec<_>>().join(", "))));
    }
    lines.truncate(room.rows);
    lines
}

/// A name is told from others by its end, so it is its kind that is cut.
fn end_of(name: &str, columns: usize) -> String {
    match name.chars().count().saturating_sub(columns) {
        0 => name.to_owned(),
        excess => ['…'].into_iter().chain(name.chars().skip(excess + 1)).collect(),
    }
}

/// Deals out the rows one at a time, to each that wants more.
fn share(mut rows: usize, wants: Vec<usize>) -> Vec<usize> {
    let mut shares = vec![0; wants.len()];
    while rows > 0 && shares != wants {
        for (share, _) in shares.iter_mut().zip(&wants).filter(|(share, want)| **share < **want).take(rows) {
            *share += 1;
            rows -= 1;
        }
    }
    shares
}

fn detail_count(row: &Row) -> usize {
    row.findings.len() + row.pods.len()
}

fn details(row: &Row, rows: usize) -> Vec<Line> {
    let findings = row.findings.iter().take(rows).map(|finding| match finding.pods.len() {
        0 | 1 => (BAD, finding.summary.clone()),
        pods => (BAD, format!("{} ({pods} pods)", finding.summary)),
    });
    let room = rows.saturating_sub(row.findings.len());
    let (named, others) =
        row.pods.split_at(if row.pods.len() <= room { row.pods.len() } else { room.saturating_sub(1) });
    let pods = named.iter().map(|pod| {
        let style = match pod.standing {
            Standing::Troubled => BAD,
            Standing::Busy => PLAIN,
            Standing::Leaving => FAINT,
            Standing::Ready => GOOD,
        };
        (style, pod.text.clone())
    });
    let rest = Some(others.iter().map(|line| line.pods).sum()).filter(|pods| room > 0 && *pods > 0);
    let rest = rest.map(|pods| counted(pods, if named.is_empty() { "pod" } else { "more pod" }));
    let texts: Vec<_> = findings.chain(pods).chain(rest.map(|rest| (FAINT, format!("… {rest}")))).collect();
    let branch = |index| if index + 1 < texts.len() { "  ├ " } else { "  └ " };
    texts
        .iter()
        .enumerate()
        .map(|(index, (style, text))| Line::default().and(FAINT, branch(index)).and(*style, text))
        .collect()
}

/// Each object that settled, with the time that it took. The others get a report of their own.
pub fn summary(report: &Report, names: &Names) -> Vec<Line> {
    let mut settled: Vec<_> = report.objects.iter().filter(|object| object.settled).collect();
    let mut lines = Vec::new();
    if settled.len() > MAX_IN_SUMMARY {
        settled.sort_by_key(|object| object.settled_after);
        let usual = settled[settled.len() - MAX_IN_SUMMARY].settled_after.map(|after| after + NOTABLY_LONGER);
        let quick: Vec<_> = settled.extract_if(.., |object| object.settled_after <= usual).collect();
        let within = seconds(quick.last().and_then(|object| object.settled_after).unwrap_or_default());
        lines.push(mark(State::Ready, true, false).and(PLAIN, &format!("{} objects, within {within}", quick.len())));
    }
    let widest = settled.iter().map(|object| names.of(&object.object).len()).max().unwrap_or_default();
    let line = |object: &&ObjectReport| {
        let after = object.settled_after.map(seconds).unwrap_or_default();
        let change = object.change.map(|change| format!("{change}; ")).unwrap_or_default();
        mark(object.state, true, !object.warnings.is_empty())
            .and(PLAIN, &format!("{:widest$}  {after:>6}  ", names.of(&object.object)))
            .and(FAINT, &format!("{change}{}", object.message))
    };
    lines.extend(settled.iter().map(line));
    lines
}
