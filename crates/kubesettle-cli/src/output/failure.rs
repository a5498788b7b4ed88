//! Says why a command did not succeed: each object, and under it each cause with its evidence and next step.

use std::collections::HashMap;

use anstyle::Style;
use kubesettle::internal::{named, truncated};
use kubesettle::{Finding, ObjectReport, Outcome, Report};

use super::example_pod::short_message;
use super::line::{BAD, BOLD, FAINT, Line, PLAIN};
use super::names::Names;
use super::seconds;
use super::unsettled::Unsettled;

/// A longer piece of evidence is cut. `-o json` has all of it.
const MAX_EVIDENCE_CHARS: usize = 1000;
const MAX_PODS_NAMED: usize = 3;
/// More of these would push the causes off the screen.
const MAX_HELD_UP_NAMED: usize = 10;

/// Such as "timed out after 600.0s".
pub fn headline(report: &Report) -> String {
    let elapsed = seconds(report.elapsed);
    let headline = match (report.outcome, &report.cause) {
        (Outcome::Settled, _) => format!("settled in {elapsed}"),
        (Outcome::Unreachable, Some(cause)) => return cause.clone(),
        (Outcome::Unreachable, None) => "cannot read the cluster".to_owned(),
        (Outcome::Unsettled, _) => "not settled".to_owned(),
        (Outcome::TimedOut, _) => format!("timed out after {elapsed}"),
        (Outcome::Interrupted, _) => format!("interrupted after {elapsed}"),
        _ => format!("failed after {elapsed}"),
    };
    match &report.cause {
        Some(cause) => format!("{headline}: {cause}"),
        None => headline,
    }
}

pub fn explain(report: &Report, names: &Names) -> Vec<Line> {
    explain_under(&headline(report), report, names)
}

/// Says why the rollback after a failure has not settled either.
pub fn explain_rollback(rollback: &Report, names: &Names) -> Vec<Line> {
    explain_under(&format!("the rollback: {}", headline(rollback)), rollback, names)
}

fn explain_under(headline: &str, report: &Report, names: &Names) -> Vec<Line> {
    let mut lines = vec![Line::default().and(BAD.bold(), "error: ").and(BOLD, headline)];
    // The cause says it all, and would only be repeated for each object.
    if report.outcome == Outcome::Unreachable && report.cause.is_some() {
        return lines;
    }
    let Unsettled { causes, held_up } = Unsettled::of(report);
    for group in group_by_causes(causes) {
        lines.extend(group.iter().take(MAX_PODS_NAMED).map(|object| object_line(object, BOLD, names)));
        if group.len() > MAX_PODS_NAMED {
            lines.push(Line::plain(&format!("  and {} more with the same cause", group.len() - MAX_PODS_NAMED)));
        }
        for finding in merged_findings(&group) {
            lines.extend(finding_lines(&finding, "    "));
        }
    }
    lines.extend(held_up.iter().take(MAX_HELD_UP_NAMED).map(|object| object_line(object, PLAIN, names)));
    if held_up.len() > MAX_HELD_UP_NAMED {
        lines.push(Line::plain(&format!("  and {} more with no known problem", held_up.len() - MAX_HELD_UP_NAMED)));
    }
    lines
}

fn object_line(object: &ObjectReport, name_style: Style, names: &Names) -> Line {
    let location = object.location.as_ref().map(|location| format!(" ({location})")).unwrap_or_default();
    let name = Line::plain("  ").and(name_style, &names.of(&object.object));
    name.and(PLAIN, &format!("{location}: {}", message_above(&object.findings, object)))
}

/// The object's message, without what the findings below it would repeat.
fn message_above(findings: &[Finding], object: &ObjectReport) -> String {
    short_message(&object.message, object.example_pod().as_ref(), findings).to_owned()
}

/// Groups the Pods that have the same causes. Any other object is a group of its own.
pub fn group_by_causes(objects: Vec<&ObjectReport>) -> Vec<Vec<&ObjectReport>> {
    let mut groups: Vec<Vec<&ObjectReport>> = Vec::new();
    let mut index_by_causes = HashMap::new();
    for object in objects {
        let mut index = groups.len();
        if object.object.kind == "Pod" && !object.findings.is_empty() {
            let causes: Vec<_> = object.findings.iter().map(|finding| &finding.summary).collect();
            index = *index_by_causes.entry(causes).or_insert(index);
        }
        match groups.get_mut(index) {
            Some(group) => group.push(object),
            None => groups.push(vec![object]),
        }
    }
    groups
}

/// The findings of a group's first object, each with the pods of the whole group.
pub fn merged_findings(group: &[&ObjectReport]) -> Vec<Finding> {
    let Some((first, others)) = group.split_first() else { return Vec::new() };
    let mut findings = first.findings.clone();
    for object in others {
        for (merged, finding) in findings.iter_mut().zip(&object.findings) {
            merged.pods.extend_from_slice(&finding.pods);
        }
    }
    findings
}

/// The cause, its details and the next step.
pub fn finding_lines(finding: &Finding, margin: &str) -> Vec<Line> {
    let mut lines = vec![Line::plain(margin).and(BAD, "cause: ").and(BOLD, &finding.summary)];
    lines.extend(detail_lines(finding, &format!("{margin}  ")));
    lines.push(Line::plain(margin).and(BOLD, "  next: ").and(PLAIN, &finding.next_step));
    lines
}

/// The pods, the evidence and the log.
pub fn detail_lines(finding: &Finding, margin: &str) -> Vec<Line> {
    let line = |text: &str| Line::plain(&format!("{margin}{text}"));
    let mut lines = Vec::new();
    match &finding.pods[..] {
        [] => {}
        [only] => lines.push(line(&format!("in pod {only}"))),
        all => lines.push(line(&format!("in {}", named(all.iter().map(String::as_str), "pod")))),
    }
    for evidence in &finding.evidence {
        lines.push(line(&truncated(evidence, MAX_EVIDENCE_CHARS)));
    }
    if let Some(logs) = &finding.logs {
        lines.push(line(&format!("the end of the log of {}/{}:", logs.pod, logs.container)));
        for logged in &logs.lines {
            lines.push(Line::plain(margin).and(FAINT, "  |").and(PLAIN, &format!(" {logged}")));
        }
    }
    lines
}

/// Sanitized lines, for a format with no styles.
pub fn as_text(lines: &[Line]) -> String {
    lines.iter().map(Line::to_plain_text).collect::<Vec<_>>().join("\n")
}

/// An object's message, and these findings: its own, or those of its group of Pods.
pub fn describe(object: &ObjectReport, findings: &[Finding]) -> String {
    let mut lines = vec![Line::plain(&message_above(findings, object))];
    lines.extend(findings.iter().flat_map(|finding| finding_lines(finding, "")));
    as_text(&lines)
}
