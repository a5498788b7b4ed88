//! Says why a command did not succeed: each object, and under it each cause with its evidence and next step.

use kubesettle::internal::named;
use kubesettle::{Finding, ObjectReport, Outcome, Report, State};

use super::Names;
use super::terminal::Line;
use super::text::seconds;
use super::tree::{BAD, BOLD, FAINT, PLAIN};

/// A longer piece of evidence is cut. `-o json` has all of it.
const LONGEST_EVIDENCE: usize = 1000;
const MAX_PODS_NAMED: usize = 3;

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
    report.cause.iter().fold(headline, |headline, cause| format!("{headline}: {cause}"))
}

pub fn explain(report: &Report, names: &Names) -> Vec<Line> {
    let mut lines = vec![Line::default().and(BAD.bold(), "error: ").and(BOLD, &headline(report))];
    // The cause says it all, and would only be repeated for each object.
    if report.outcome == Outcome::Unreachable && report.cause.is_some() {
        return lines;
    }
    // The failures come last, where a long log ends.
    let mut unsettled: Vec<_> = report.objects.iter().filter(|object| !object.settled).collect();
    unsettled.sort_by_key(|it| (it.state == State::Failed, !it.findings.is_empty(), it.state != State::Unknown));
    for group in alike(unsettled) {
        for object in group.iter().take(MAX_PODS_NAMED) {
            let place = object.location.as_ref().map(|location| format!(" ({location})")).unwrap_or_default();
            let name = Line::plain("  ").and(BOLD, &names.of(&object.object));
            lines.push(name.and(PLAIN, &format!("{place}: {}", brief(&object.message, &object.findings))));
        }
        let rest = group.len().saturating_sub(MAX_PODS_NAMED);
        lines.extend((rest > 0).then(|| Line::plain(&format!("  and {rest} more with the same cause"))));
        lines.extend(merged(&group).iter().flat_map(|finding| block(finding, "    ")));
    }
    lines
}

/// The message, without its remark on a pod of which a finding says more.
pub fn brief<'a>(message: &'a str, findings: &[Finding]) -> &'a str {
    let is_covered = |pod| findings.iter().any(|finding| finding.pods.iter().any(|name| name == pod));
    match message.split_once("; pod ") {
        Some((counts, remark)) if remark.split(' ').next().is_some_and(is_covered) => counts,
        _ => message,
    }
}

/// Groups the Pods that have the same causes. Any other object is a group of its own.
pub fn alike(objects: Vec<&ObjectReport>) -> Vec<Vec<&ObjectReport>> {
    let causes = |object: &ObjectReport| -> Option<Vec<String>> {
        let summaries = object.findings.iter().map(|finding| finding.summary.clone());
        (object.object.kind == "Pod" && !object.findings.is_empty()).then(|| summaries.collect())
    };
    let (mut groups, mut places) = (Vec::<Vec<_>>::new(), std::collections::HashMap::new());
    for object in objects {
        match causes(object).map_or(groups.len(), |causes| *places.entry(causes).or_insert(groups.len())) {
            known if known < groups.len() => groups[known].push(object),
            _ => groups.push(vec![object]),
        }
    }
    groups
}

/// The findings of a group's first object, with the pods of all.
pub fn merged(group: &[&ObjectReport]) -> Vec<Finding> {
    let mut findings = group.first().map(|first| first.findings.clone()).unwrap_or_default();
    for (finding, other) in findings.iter_mut().zip(0..) {
        let others = group.iter().skip(1).filter_map(|object| object.findings.get(other));
        finding.pods.extend(others.flat_map(|other| other.pods.clone()));
    }
    findings
}

pub fn block(finding: &Finding, margin: &str) -> Vec<Line> {
    let cause = Line::plain(margin).and(BAD, "cause: ").and(BOLD, &finding.summary);
    let details = details(finding).into_iter().map(|line| match line.strip_prefix("  |") {
        Some(logged) => Line::plain(margin).and(FAINT, "    |").and(PLAIN, logged),
        None => Line::plain(&format!("{margin}  {line}")),
    });
    let next = Line::plain(margin).and(BOLD, "  next: ").and(PLAIN, &finding.next_step);
    [cause].into_iter().chain(details).chain([next]).collect()
}

/// The pods, the evidence and the log.
pub fn details(finding: &Finding) -> Vec<String> {
    let pods = match &finding.pods[..] {
        [] => None,
        [only] => Some(format!("in pod {only}")),
        all => Some(format!("in {}", named(all.iter().map(String::as_str), "pod"))),
    };
    let evidence = finding.evidence.iter().map(|line| match line.char_indices().nth(LONGEST_EVIDENCE) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.clone(),
    });
    let logs = finding.logs.iter().flat_map(|logs| {
        let title = format!("the end of the log of {}/{}:", logs.pod, logs.container);
        [title].into_iter().chain(logs.lines.iter().map(|line| format!("  | {line}")))
    });
    pods.into_iter().chain(evidence).chain(logs).collect()
}

/// Harmless lines, for a format with no styles.
pub fn as_text(lines: impl IntoIterator<Item = Line>) -> String {
    lines.into_iter().map(|line| line.render(usize::MAX, false)).collect::<Vec<_>>().join("\n")
}

/// The message and the findings of one object, or of a group of Pods.
pub fn of_object(message: &str, findings: &[Finding]) -> String {
    as_text(
        [Line::plain(brief(message, findings))]
            .into_iter()
            .chain(findings.iter().flat_map(|finding| block(finding, ""))),
    )
}
